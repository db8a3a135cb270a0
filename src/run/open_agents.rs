//! The agents of a run, opened and ready. Those under evaluation and those that grade are kept apart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::admission::Admission;
use super::{Run, spend};
use crate::agent::spec::Definition;
use crate::agent::{self, Agent, Histories, History, Profile, Runtime, Workers};
use crate::corpus::private_to;
use crate::corpus::reference::Repositories;
use crate::experiment::Experiment;
use crate::experiment::plan::{Inputs, Plan, oracles};
use crate::protocol::Role;
use crate::provider::Providers;
use crate::provider::money::Budget;
use crate::sandbox::Isolation;
use crate::sandbox::scratch::Scratch;
use crate::sandbox::stage::{Stage, StageSettings};
use crate::support::error::{Problem, unless};

/// What agents are opened with, beside the experiment's own settings.
#[derive(Clone)]
pub struct Conditions {
    pub jobs: usize,
    pub isolation: Option<Isolation>,
    pub private: Vec<PathBuf>,
    pub budget_usd: Option<f64>,
    pub spent_usd: f64,
    pub calls_made: u64,
    pub retries_failed: bool,
    /// Who calls the agents under evaluation, if this machine does not.
    pub workers: Option<Arc<dyn Workers>>,
    pub histories: Histories,
}

pub struct OpenAgents {
    pub admission: Admission,
    pub scratch: Scratch,
    evaluated: AgentPool,
    graders: AgentPool,
}

type AgentPool = BTreeMap<String, OpenAgent>;

pub struct OpenAgent {
    pub agent: Box<dyn Agent>,
    /// Whether a call that never ends is known to have cost nothing.
    pub is_free: bool,
    pub reviews_in_text: bool,
}

impl Conditions {
    pub fn fresh(experiment: &Experiment, jobs: usize, private: Vec<PathBuf>) -> Conditions {
        Conditions {
            jobs,
            isolation: experiment.isolation.fixed(),
            private,
            budget_usd: experiment.budget_usd,
            spent_usd: 0.0,
            calls_made: 0,
            retries_failed: false,
            workers: None,
            histories: Histories::new(),
        }
    }

    /// `out` is the run's folder to be.
    pub fn of_plan(plan: &Plan, out: &Path, jobs: usize) -> Conditions {
        let private = vec![plan.corpus.clone(), plan.experiment.clone(), out.to_owned()];
        Conditions::fresh(&plan.inputs.experiment, jobs, private)
    }

    /// For more calls: the isolation that the run began with, and its spend so far.
    pub fn of_run(run: &Run, jobs: usize) -> Result<Conditions, Problem> {
        let fresh = Conditions::fresh(run.experiment(), jobs, run.private_paths());
        Ok(Conditions {
            isolation: fresh.isolation.or(run.manifest.agents.values().find_map(|agent| agent.profile.isolation)),
            spent_usd: spend::spent_usd(run)?,
            calls_made: run.store.call_count()?,
            ..fresh
        })
    }

    /// Opens all that `inputs` call, which shows that each agent can be isolated and called, and each oracle run.
    pub async fn open_all(mut self, inputs: &Inputs) -> Result<OpenAgents, Vec<Problem>> {
        self.prepare_for(inputs)?;
        let agents = self.open(&inputs.experiment, inputs.shown_agents(), inputs.graders()).await?;
        oracles::check_runnable(inputs, &agents.scratch).await.map(|()| agents)
    }

    /// Opens only these of the agents that grade.
    pub async fn open_graders(mut self, inputs: &Inputs, names: &[&String]) -> Result<OpenAgents, Vec<Problem>> {
        if inputs.experiment.assessor.as_ref().is_some_and(|assessor| names.contains(&assessor)) {
            self.prepare_for(inputs)?;
        }
        self.open(&inputs.experiment, [], inputs.graders().filter(|(name, _)| names.contains(name))).await
    }

    /// Gets ready for agents that are shown the cases' packets.
    fn prepare_for(&mut self, inputs: &Inputs) -> Result<(), Problem> {
        if inputs.blind_agents().any(|(_, agent)| agent.entry.history) {
            self.find_histories(inputs)?;
        }
        self.private.extend(private_to(inputs.cases.values()));
        Ok(())
    }

    /// A run stores no history, so for a stored one each repository is found anew, from the corpus's place.
    fn find_histories(&mut self, inputs: &Inputs) -> Result<(), Problem> {
        let (repositories, corpus) = (Repositories::default(), self.private.first().cloned().unwrap_or_default());
        for case in inputs.cases.values() {
            let name = case.packets.values().find_map(|packet| packet.base.history);
            let Some((reference, name)) = case.reference.as_ref().zip(name) else { continue };
            let checkout = match &case.checkout {
                Some(checkout) => checkout.clone(),
                None => {
                    reference.load(&case.key, &corpus.join(&case.name), &repositories, &inputs.experiment.limits)?.1
                }
            };
            let repository = checkout.repository.root().to_owned();
            self.histories.extend(checkout.base.map(|commit| (name, History { repository, commit })));
            self.private.extend(checkout.private.into_iter().filter(|path| !case.private.contains(path)));
        }
        Ok(())
    }

    pub async fn open<'a>(
        self,
        experiment: &Experiment,
        evaluated: impl IntoIterator<Item = (&'a String, &'a Definition)>,
        graders: impl IntoIterator<Item = (&'a String, &'a Definition)>,
    ) -> Result<OpenAgents, Vec<Problem>> {
        let workers = self.workers.as_deref();
        let settings = StageSettings {
            isolation: self.isolation,
            private: self.private.into_iter().chain(workers.and_then(Workers::folder)).collect(),
            timeout: experiment.timeout.0,
            limits: experiment.limits,
        };
        let runtime = Runtime {
            stage: Arc::new(Stage::new(settings)),
            prices: experiment.prices.clone(),
            budget: Arc::new(Budget::new(self.budget_usd, self.spent_usd)),
            jobs: self.jobs,
            providers: Providers::new(experiment.retries),
            histories: Arc::new(self.histories),
        };
        let mut problems = Vec::new();
        let agents = OpenAgents {
            evaluated: open_pool(evaluated, &runtime, workers, &mut problems).await,
            // They are shown keys, so they stay on this machine.
            graders: open_pool(graders, &runtime, None, &mut problems).await,
            admission: Admission::new(&runtime, self.calls_made, self.retries_failed),
            scratch: Scratch::new(Arc::clone(&runtime.stage)),
        };
        unless(problems, agents)
    }
}

async fn open_pool<'a>(
    definitions: impl IntoIterator<Item = (&'a String, &'a Definition)>,
    runtime: &Runtime,
    workers: Option<&dyn Workers>,
    problems: &mut Vec<Problem>,
) -> AgentPool {
    let mut pool = AgentPool::new();
    for (name, definition) in definitions {
        let opened = match workers.filter(|_| definition.spec.is_called()) {
            Some(workers) => workers.open(definition, runtime).await.map(Some),
            None => agent::open(definition, runtime).await,
        };
        let (is_free, reviews_in_text) = (definition.spec.is_free(), definition.entry.reviews_in_text());
        match opened {
            Ok(agent) => pool.extend(agent.map(|agent| (name.clone(), OpenAgent { agent, is_free, reviews_in_text }))),
            Err(problem) => problems.push(Problem { cause: format!("agent `{name}`: {}", problem.cause), ..problem }),
        }
    }
    pool
}

impl OpenAgents {
    pub fn profiles(&self) -> BTreeMap<String, Profile> {
        self.graders.iter().chain(&self.evaluated).map(|(name, open)| (name.clone(), open.agent.profile())).collect()
    }

    /// The role chooses the pool, so no name can lead a request that holds key text to an agent under evaluation.
    pub fn serving(&self, role: Role, name: &str) -> Result<&OpenAgent, Problem> {
        let pool = if role.grades() { &self.graders } else { &self.evaluated };
        pool.get(name)
            .ok_or_else(|| Problem::new(format!("agent `{name}` cannot be called"), "name an agent of another kind"))
    }
}
