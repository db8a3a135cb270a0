//! All that a report says of a run beside its grades, as plain values.

use std::collections::BTreeMap;

use super::Run;
use super::assessing::AssessorReport;
use super::gradebook::{GradeSetHead, Occasion};
use super::judge_transcript::JudgeReport;
use super::manifest::Manifest;
use super::splitting::SplitterReport;
use crate::experiment::ExperimentFile;
use crate::experiment::gate::Gate;
use crate::experiment::plan::schedule::NotApplicable;
use crate::grade::change::GradeChange;
use crate::grade::standard::Standard;
use crate::protocol::recorded::PassedOver;
use crate::support::error::Problem;

#[derive(Clone)]
pub struct RunFacts {
    pub manifest: Manifest,
    pub not_applicable: Vec<NotApplicable>,
    pub left_out: BTreeMap<String, Vec<PassedOver>>,
    /// What the run began with.
    pub frozen_standard: Standard,
    /// Every set of grades, oldest first, and the latest if no call or ruling has come since.
    pub grade_sets: Vec<GradeSetHead>,
    pub current_set: Option<GradeSetHead>,
    pub changed_by_regrade: Vec<GradeChange>,
    pub changed_by_rulings: Vec<GradeChange>,
    pub judge: Option<JudgeReport>,
    pub assessor: Option<AssessorReport>,
    pub splitter: Option<SplitterReport>,
    pub earlier_runs_of_lock: u64,
    /// The gates that a preregistered run's experiment file has now. A file that is gone or unreadable has none.
    pub gates_now: Vec<Gate>,
}

impl RunFacts {
    /// `standard` is the one in force.
    pub fn read(run: &Run, standard: &Standard) -> Result<RunFacts, Problem> {
        let path = run.manifest.preregistration.as_ref().and(run.source_paths().map(|[_, experiment]| experiment));
        let file = path.filter(|path| path.is_file()).and_then(|path| ExperimentFile::read(&path).ok());
        let grades = run.grades();
        Ok(RunFacts {
            manifest: run.manifest.clone(),
            not_applicable: run.schedule.not_applicable.clone(),
            left_out: run.schedule.left_out(),
            frozen_standard: Standard::of_cases(run.inputs.grader.clone(), run.inputs.cases.values())?,
            grade_sets: grades.grade_sets()?.into_iter().map(|(_, head)| head).collect(),
            current_set: grades.current_grade_set()?.map(|(_, head)| head),
            changed_by_regrade: grades.changes_by(Occasion::Regrade)?,
            changed_by_rulings: grades.changes_by(Occasion::Rulings)?,
            splitter: SplitterReport::of(run)?,
            judge: JudgeReport::of(run, standard.grader.rubric())?,
            assessor: AssessorReport::of(run)?,
            earlier_runs_of_lock: super::neighbours::earlier_runs_of_its_lock(run),
            gates_now: file.map(|file| file.experiment.gates).unwrap_or_default(),
        })
    }

    /// Brings them up to date where nothing but rulings has come between these two sets of grades.
    pub fn follow_rulings(&mut self, run: &Run, sets: [i64; 2]) -> Result<(), Problem> {
        self.grade_sets = run.grades().grade_sets()?.into_iter().map(|(_, head)| head).collect();
        self.current_set = self.grade_sets.last().cloned();
        self.changed_by_rulings = run.grades().changes_between(sets)?;
        // It takes a pass over all the grades, which only a ruling on a real finding calls for.
        if self.changed_by_rulings.iter().any(GradeChange::is_of_a_real_finding) {
            self.assessor = AssessorReport::of(run)?;
        }
        Ok(())
    }
}
