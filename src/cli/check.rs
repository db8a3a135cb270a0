//! `blindrun check`

mod tries;

use std::collections::BTreeMap;
use std::path::PathBuf;

use futures::StreamExt;
use serde::Serialize;

use super::exit::Exit;
use super::output::{note, print_json, say};
use super::session::{CallFlags, has_terminal, until_interrupted};
use crate::agent::Profile;
use crate::corpus::oracle;
use crate::experiment::ExperimentFile;
use crate::experiment::plan::Plan;
use crate::experiment::plan::lock::LockFile;
use crate::experiment::plan::schedule::NotApplicable;
use crate::grade::soundness;
use crate::protocol::recorded::{self, PassedOver};
use crate::run::open_agents::Conditions;
use crate::sandbox::scratch::Scratch;
use crate::score::forecast::{Shortfall, shortfalls};
use crate::support::error::{Error, Problem, unless};
use crate::support::names::name_of;
use tries::ReviewerTry;

/// Validate an experiment, audit it for leaks and probe isolation. No model is called without `--try`
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  blindrun check --oracles\n  blindrun check --try --yes")]
pub struct CheckArguments {
    #[arg(value_name = "EXP", default_value = "blindrun.yaml")]
    experiment: PathBuf,
    /// Also prove each key against its oracle, in the sandbox
    #[arg(long)]
    oracles: bool,
    /// Instead, test the capability in this folder against the contract, by calling it on a sample change
    #[arg(long, value_name = "DIR", conflicts_with = "oracles")]
    capability: Option<PathBuf>,
    /// Also call each reviewer once, and show what was sent, what came back and how it was read
    #[arg(long = "try", conflicts_with = "capability")]
    tries: bool,
    /// With --try: call models without asking first
    #[arg(long, short)]
    yes: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Findings {
    ok: bool,
    problems: Vec<Problem>,
    /// What does not stop a run, but weakens what it shows.
    warnings: Vec<Problem>,
    cases: usize,
    snapshots: usize,
    agents: BTreeMap<String, Profile>,
    not_applicable: Vec<NotApplicable>,
    /// By arm: the comments and passages of its recordings that are no findings.
    left_out: BTreeMap<String, Vec<PassedOver>>,
    /// With `--oracles`: the cases whose keys were proved, and those that have no oracle.
    proved: Vec<String>,
    unproved: Vec<String>,
    /// With `--try`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tries: Vec<ReviewerTry>,
}

impl CheckArguments {
    pub fn run(self) -> Result<Exit, Error> {
        if let Some(folder) = &self.capability {
            return super::conformance::check(folder, &self.experiment, self.json);
        }
        let mut findings = Findings::default();
        match until_interrupted(self.examine(&mut findings)) {
            Ok(()) => findings.ok = !findings.tries.iter().any(ReviewerTry::has_failed),
            Err(Error::Rejected(problems)) => findings.problems = problems,
            Err(error) => return Err(error),
        }
        findings.warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
        if self.json {
            print_json(&findings)?;
        } else if findings.problems.is_empty() {
            say(&self.summary(&findings))?;
        }
        Ok(unless(findings.problems, if findings.ok { Exit::Success } else { Exit::Incomplete })?)
    }

    async fn examine(&self, findings: &mut Findings) -> Result<(), Error> {
        let mut file = ExperimentFile::read(&self.experiment)?;
        let lock = LockFile::read(&file.path)?;
        lock.iter().for_each(|lock| drop(lock.pin(&mut file.experiment)));
        for change in lock.iter().flat_map(|lock| file.experiment.keep_listed_prices(&lock.lock.experiment)) {
            note(&change);
        }
        let flags = CallFlags::one_at_a_time(self.yes);
        // Reading a large corpus takes a while, and would only lead to this refusal.
        if self.tries && !has_terminal() {
            tries::consent(&file.experiment, &flags).await?;
        }
        let out = crate::run::start::default_folder(&file);
        let unavailable = file.unavailable_providers();
        let plan = Plan::check(&file, &out)?;
        unless(unavailable, ())?;
        findings.warnings.extend(file.catalogue().problems());
        findings.warnings.extend(crate::experiment::plan::oracles::warnings(&plan.inputs));
        findings.warnings.extend(file.experiment.unaudited_paths().into_iter().map(|path| {
            let cause = format!("`read` opens {path} to an agent, and it was searched but not audited in full");
            file.document.problem(&["agents"], cause, "keep corpora, runs and reports out of it")
        }));
        findings.cases = plan.inputs.cases.len();
        findings.snapshots = plan.inputs.cases.values().map(|case| case.packets.len()).sum();
        findings.not_applicable = plan.schedule.not_applicable.clone();
        findings.left_out = plan.schedule.left_out();
        findings.warnings.extend(plan.schedule.recorded_arms().flat_map(|(arm, recordings)| recordings.warnings(arm)));
        findings.warnings.extend(crate::score::copies::warnings(&plan.inputs.cases));
        findings.warnings.extend(soundness::warnings(&plan.inputs.grader, &plan.inputs.cases)?);
        let agents = Conditions::of_plan(&plan, &out, 1)
            .open_all(&plan.inputs)
            .await
            .map_err(|problems| file.at_agents(problems))?;
        findings.agents = agents.profiles();
        let drift = lock.and_then(|lock| lock.check(&plan.inputs, Some(&findings.agents)).err());
        findings.warnings.extend(drift.into_iter().flatten());
        let too_small = |shortfall: Shortfall| Problem::new(shortfall.message, "raise `repeats`, or loosen the gate");
        findings.warnings.extend(shortfalls(&plan).into_iter().map(too_small));
        if self.oracles {
            prove_keys(&plan, &agents.scratch, findings).await?;
        }
        if self.tries {
            findings.tries = tries::make(&plan.inputs, agents, &flags).await?;
        }
        Ok(())
    }

    fn summary(&self, findings: &Findings) -> String {
        let mut lines = vec![format!("ok: {} cases, {} snapshots, no leak found", findings.cases, findings.snapshots)];
        for (name, profile) in &findings.agents {
            let isolated = match profile.isolation {
                None => "is handed only the packet".to_owned(),
                Some(crate::sandbox::Isolation::None) => "runs with NO isolation".to_owned(),
                Some(isolation) => format!("passed the canary probe under {isolation}"),
            };
            lines.push(format!("  agent {name} {isolated}"));
        }
        for mode in
            findings.not_applicable.iter().map(|skipped| skipped.mode).collect::<std::collections::BTreeSet<_>>()
        {
            let count = findings.not_applicable.iter().filter(|skipped| skipped.mode == mode).count();
            lines.push(format!("  mode {} does not apply to {count} of the cases", name_of(&mode)));
        }
        lines.extend(
            findings.left_out.values().flat_map(|left_out| recorded::summary(left_out)).map(|line| format!("  {line}")),
        );
        if self.oracles {
            lines.push(format!("  keys proved by their oracles: {}", findings.proved.len()));
            lines.extend(
                (!findings.unproved.is_empty())
                    .then(|| format!("  no oracle, so not proved: {}", findings.unproved.join(", "))),
            );
        }
        lines.extend(
            findings.tries.iter().enumerate().map(|(at, tried)| format!("\n{}", tried.text(&findings.tries[..at]))),
        );
        if findings.ok && !findings.tries.is_empty() {
            lines.push(
                "\nEvery reviewer answered. If that was read as you meant it, the experiment is ready to run.".into(),
            );
        }
        lines.join("\n")
    }
}

async fn prove_keys(plan: &Plan, scratch: &Scratch, findings: &mut Findings) -> Result<(), Vec<Problem>> {
    let mut proofs = Vec::new();
    for (name, case) in &plan.inputs.cases {
        match &case.oracle {
            Some(oracle) => proofs.extend(
                case.packets
                    .keys()
                    .map(move |snapshot| async move { (name, oracle::prove(case, oracle, snapshot, scratch).await) }),
            ),
            None => findings.unproved.push(name.clone()),
        }
    }
    let at_once = std::thread::available_parallelism().map_or(1, usize::from);
    let results: Vec<_> = futures::stream::iter(proofs).buffered(at_once).collect().await;
    let cases = results.chunk_by(|a, b| a.0 == b.0);
    findings.proved =
        cases.filter(|case| case.iter().all(|(_, proof)| proof.is_ok())).map(|case| case[0].0.clone()).collect();
    unless(results.into_iter().filter_map(|(_, proof)| proof.err()).collect(), ())
}
