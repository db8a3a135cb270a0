//! From an experiment file to frozen inputs and a checked list of work. Nothing is spent before all of it holds.

pub mod agents;
mod grants;
pub mod lock;
pub mod oracles;
pub mod schedule;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::agent::spec::Definition;
use crate::corpus::audit::{Secrets, leaks_in_case};
use crate::corpus::{self, Case};
use crate::experiment::{Experiment, ExperimentFile};
use crate::files::paths::real_path;
use crate::files::yaml;
use crate::grade::matcher::Grader;
use crate::support::error::{Problem, unless};
use schedule::Schedule;

/// All that a run is made from. A run stores it whole.
#[derive(Clone)]
pub struct Inputs {
    pub experiment: Experiment,
    pub cases: BTreeMap<String, Case>,
    /// The agents that the experiment uses.
    pub agents: BTreeMap<String, Definition>,
    /// The text of the grader's profile.
    pub grader: String,
}

impl Inputs {
    /// Two sample cases, with the arms `old` and `new` and these further settings.
    #[cfg(test)]
    pub fn sample(settings: &str) -> Inputs {
        let arms = "agents: {rules: {kind: builtin}}\narms: {old: {reviewer: rules}, new: {reviewer: rules}}";
        let experiment: Experiment =
            yaml::parse(&format!("format: 1\n{arms}\n{settings}"), Path::new("sample")).unwrap();
        let defined = |(name, entry): (&String, &_)| {
            (name.clone(), Definition::new(Clone::clone(entry), Default::default(), None))
        };
        Inputs {
            agents: experiment.agents.iter().map(defined).collect(),
            cases: ["one", "two"].map(|name| (name.to_owned(), Case::sample(name))).into(),
            grader: Grader::DEFAULT.to_owned(),
            experiment,
        }
    }

    /// The agents under evaluation that are shown packets. A recording was made beforehand, and is shown nothing.
    pub fn shown_agents(&self) -> impl Iterator<Item = (&String, &Definition)> {
        let evaluated = self.experiment.evaluated_agents();
        self.agents.iter().filter(move |(name, agent)| evaluated.contains(name) && !agent.entry.is_recording())
    }

    /// Those, and the assessor: all that are shown packets and must not learn a key.
    pub fn blind_agents(&self) -> impl Iterator<Item = (&String, &Definition)> {
        let assessor = self.experiment.assessor.as_ref().filter(|name| self.shown_agents().all(|(it, _)| it != *name));
        self.shown_agents().chain(assessor.and_then(|name| self.agents.get_key_value(name)))
    }

    /// The agents that help to grade.
    pub fn graders(&self) -> impl Iterator<Item = (&String, &Definition)> {
        self.experiment.graders().filter_map(|name| self.agents.get_key_value(name))
    }
}

pub struct Plan {
    pub inputs: Inputs,
    pub schedule: Schedule,
    /// Where the corpus and the experiment are, which no agent may read.
    pub corpus: PathBuf,
    pub experiment: PathBuf,
    /// The lock that it has been shown to match.
    pub preregistration: Option<lock::Preregistration>,
}

impl Plan {
    /// Reads and checks everything that `file` names, and reports all problems together.
    /// `out` is where the run would be written.
    pub fn check(file: &ExperimentFile, out: &Path) -> Result<Plan, Vec<Problem>> {
        let (experiment, document) = (&file.experiment, &file.document);
        let corpus = file.resolve(&experiment.corpus);
        let mut problems = file.check();
        if real_path(out).starts_with(real_path(&corpus)) {
            let cause = "this is inside the corpus, where a later run would show it to agents";
            problems.push(
                Problem::new(cause, "choose an `--out` elsewhere, and give the corpus a folder of its own")
                    .in_file(out),
            );
        }
        let mut note = |path: &[&str], found: Vec<Problem>| {
            problems.extend(found.into_iter().map(|one| document.locate(path, one)))
        };

        let patterns = experiment.cases.as_deref().unwrap_or_default();
        let cases = corpus::load(&corpus, patterns, &experiment.limits)
            .map_err(|found| note(&["cases"], found))
            .unwrap_or_default();
        let grader = read_grader(experiment.grader.as_ref().map(|path| file.resolve(path)).as_deref());
        let grader = grader.map_err(|problem| note(&["grader"], vec![problem])).unwrap_or_default();
        let names = experiment.used_agents().map(|(name, _)| name);
        let repositories = corpus::private_to(&cases);
        let private = Vec::from_iter([&corpus, out].into_iter().chain(repositories.iter().map(PathBuf::as_path)));
        let (agents, found) = agents::freeze_all(file, names, &private);
        note(&["agents"], found);

        let names: Vec<&str> = cases.iter().map(|case| case.name.as_str()).collect();
        for (at, gate) in experiment.all_gates().iter().enumerate().filter(|_| !cases.is_empty()) {
            let mut unmatched = Vec::new();
            for gate in gate.flattened() {
                corpus::select(&names, &gate.cases, &mut unmatched);
            }
            note(&[if at < experiment.gates.len() { "gates" } else { "escalation" }, &at.to_string()], unmatched);
        }
        let cases = cases.into_iter().map(|case| (case.name.clone(), case)).collect();
        let inputs = Inputs { experiment: experiment.clone().without_unused_prices(), cases, agents, grader };
        problems.extend(audit(&inputs, &inputs.cases, Some(file)));
        // The arms of a matrix share their lines, and so their mistakes.
        let mut seen = std::collections::BTreeSet::new();
        problems.retain(|problem| seen.insert(problem.to_string()));
        let mut inputs = unless(problems, inputs)?;
        let schedule_of = |inputs: &Inputs| {
            Schedule::of(inputs, |path| file.resolve(path)).map_err(|found| {
                found.into_iter().map(|problem| document.locate(&["modes"], problem)).collect::<Vec<_>>()
            })
        };
        let mut schedule = schedule_of(&inputs)?;
        let uncovered = schedule.uncovered_arms(&inputs);
        if !uncovered.is_empty() {
            inputs.experiment.arms.retain(|arm, _| !uncovered.contains(arm));
            inputs.agents.retain(|name, _| inputs.experiment.used_agents().any(|(used, _)| used == name));
            schedule = schedule_of(&inputs)?;
        }
        unless(schedule.recorded_arms().flat_map(|(_, recordings)| recordings.doubts.clone()).collect(), ())?;
        Ok(Plan { inputs, schedule, corpus, experiment: file.path.clone(), preregistration: None })
    }
}

/// The text of a valid grader profile; with no path, the built-in one.
pub fn read_grader(path: Option<&Path>) -> Result<String, Problem> {
    let Some(path) = path else { return Ok(Grader::DEFAULT.to_owned()) };
    let text = yaml::read_text(path)?;
    Grader::parse(&text, path).map(|_| text)
}

/// Leaks of the keys of `cases`: in their packets, and in all else that the agents of `inputs` are shown.
/// `file` is where those agents were defined, if it is at hand.
pub fn audit(inputs: &Inputs, cases: &BTreeMap<String, Case>, file: Option<&ExperimentFile>) -> Vec<Problem> {
    let called: Vec<_> = inputs.blind_agents().collect();
    if called.is_empty() {
        return Vec::new();
    }
    let mut problems: Vec<Problem> = cases.values().flat_map(leaks_in_case).collect();
    let secrets = Secrets::of(cases.values());
    for (name, agent) in called {
        let dir = agent.entry.dir.as_deref();
        let origin = match file {
            Some(file) => file.resolve(dir.unwrap_or(Path::new(""))),
            None => dir.unwrap_or(Path::new(name)).to_owned(),
        };
        problems.extend(secrets.leaks_in_files(&agent.files, &origin));
        problems.extend(agent.entry.read.iter().filter_map(|granted| grants::leak_under(granted, &secrets)));
        for (setting, words) in agent.entry.shown_settings() {
            problems.extend(secrets.leak_in(&words, &origin).map(|leak| match file {
                Some(file) => file.document.problem(&["agents", name, setting], leak.cause, leak.remedy),
                None => leak,
            }));
        }
    }
    if inputs.shown_agents().next().is_some() {
        problems.extend(cases.values().filter_map(nothing_to_review));
    }
    problems.dedup();
    problems
}

fn nothing_to_review(case: &Case) -> Option<Problem> {
    let is_empty = case.packets.values().any(|packet| packet.files.is_empty() && packet.diff.trim().is_empty());
    let remedy = "add snapshots/ or change.diff, or use only `recorded` agents on this case";
    is_empty.then(|| Problem::new("the case has no files and no diff to review", remedy).in_file(&case.origin))
}
