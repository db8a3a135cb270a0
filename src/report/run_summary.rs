//! The little that `runs` and `trend` need of a run, kept in a file beside its store.
//!
//! The file names the state of the store that it was made from. One that is stale, damaged or missing is made again,
//! so nothing that changes a run can leave a wrong one in use.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::{RunReport, RunVerdict};
use crate::experiment::metric::Metric;
use crate::grade::{Cost, matcher};
use crate::run::arm_setup::ArmSetup;
use crate::run::listing::FoundRun;
use crate::run::{Access, Run};
use crate::score::sample::Measure;
use crate::support::digest::to_json;
use crate::support::error::{Error, Problem};

const SUMMARY_FILE: &str = "summary.json";
/// To be raised when a field changes its meaning.
const SUMMARY_FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct RunSummary {
    made_from: String,
    pub verdict: RunVerdict,
    /// The word that heads its report, which for a run with nothing to pass is not its verdict.
    pub headline: String,
    pub preregistered: bool,
    pub baseline_eligible: bool,
    pub simulated: bool,
    pub cases: usize,
    pub repeats: u32,
    pub primary: Metric,
    pub arms: IndexMap<String, ArmFigures>,
}

#[derive(Serialize, Deserialize)]
pub struct ArmFigures {
    /// Those with data. One that several modes have is that of the first.
    pub metrics: BTreeMap<Metric, Measure>,
    pub cost: Cost,
    /// Whether any of its attempts failed or is missing.
    pub is_incomplete: bool,
    /// The run that its attempts were taken from, if any were.
    pub reused_from: Option<String>,
    pub setup: ArmSetup,
}

/// A run that was found, and what can be said of it.
pub struct ListedRun {
    pub found: FoundRun,
    pub state: RunState,
}

pub enum RunState {
    Stored(RunSummary),
    InProgress,
    Unreadable(Problem),
}

impl ListedRun {
    pub fn of(found: FoundRun) -> ListedRun {
        let state = match found.is_being_written() {
            true => RunState::InProgress,
            false => RunSummary::read(&found).map_or_else(RunState::Unreadable, RunState::Stored),
        };
        ListedRun { found, state }
    }

    pub fn summary(&self) -> Option<&RunSummary> {
        if let RunState::Stored(summary) = &self.state { Some(summary) } else { None }
    }
}

impl RunSummary {
    /// Writes the summary of a run that this process has just changed, and still holds.
    pub fn keep(run: &Run, report: &RunReport) {
        if let Ok(summary) = RunSummary::of(run, report, &FoundRun::at(run.folder())) {
            summary.write(run.folder());
        }
    }

    fn read(found: &FoundRun) -> Result<RunSummary, Problem> {
        let kept = std::fs::read(found.folder.join(SUMMARY_FILE)).ok().filter(|_| found.revision.is_some());
        let kept = kept.and_then(|bytes| serde_json::from_slice::<RunSummary>(&bytes).ok());
        if let Some(summary) = kept.filter(|summary| summary.made_from == state_of(found)) {
            return Ok(summary);
        }
        let run = Run::open(&found.folder, Access::Read).map_err(|error| match error {
            Error::Rejected(mut problems) if !problems.is_empty() => problems.swap_remove(0),
            Error::Internal(problem) => problem,
            other => Problem::new(other.to_string(), "try again"),
        })?;
        // `found` is older than the report, so a change in between makes this summary stale, and never wrong.
        RunSummary::of(&run, &RunReport::of(&run)?, found).inspect(|summary| summary.write(&found.folder))
    }

    fn of(run: &Run, report: &RunReport, found: &FoundRun) -> Result<RunSummary, Problem> {
        let answers = report.agents.iter().flat_map(|(name, agent)| agent.answered_by.iter().map(move |it| (name, it)));
        let models = BTreeSet::from_iter(answers.map(|(agent, model)| (agent.clone(), model.clone())));
        let mut arms = IndexMap::new();
        for (name, arm) in &report.arms {
            let measured = arm.modes.values().rev().flat_map(|mode| &mode.metrics).chain(&arm.metrics);
            let figures = ArmFigures {
                metrics: measured.filter_map(|(metric, measure)| Some((*metric, (*measure)?))).collect(),
                cost: arm.cost,
                is_incomplete: arm.attempts.missing > 0
                    || !arm.failures.is_empty()
                    || (arm.attempts.planned == 0 && report.owed > 0),
                reused_from: report.design.reused.get(name).map(|reused| reused.run.clone()),
                setup: ArmSetup::of(run, name, &Vec::from_iter(arm.cases.keys()), &models)?,
            };
            arms.insert(name.clone(), figures);
        }
        Ok(RunSummary {
            made_from: state_of(found),
            verdict: report.verdict,
            headline: Outline::of(report).verdict.text,
            preregistered: report.preregistered,
            baseline_eligible: report.baseline_eligible,
            simulated: report.simulated,
            cases: report.keys.len(),
            repeats: report.repeats,
            primary: report.design.primary,
            arms,
        })
    }

    /// It only saves time, so a folder that cannot be written is no error.
    fn write(&self, folder: &Path) {
        let path = folder.join(SUMMARY_FILE);
        // A run may come from elsewhere, and what has this name in it may be a link.
        let _ = std::fs::remove_file(&path);
        let _ = std::fs::File::create_new(&path).and_then(|mut file| file.write_all(to_json(self).as_bytes()));
    }
}

/// All that a summary depends on. A run whose grades are not stored is graded by today's matcher.
fn state_of(found: &FoundRun) -> String {
    let (version, revision) = (env!("CARGO_PKG_VERSION"), found.revision.as_deref().unwrap_or_default());
    format!("{SUMMARY_FORMAT} {version} {} {} {revision}", matcher::version(), found.time)
}
