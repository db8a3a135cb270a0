//! The grade of one sequential replay: was the defect found, and was its finding's status right at every step?

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::findings::{CaseGrader, FindingGrade, Grade, ReviewGrade};
use crate::protocol::{Closure, ValidationOutcome};
use crate::review::replay::sequential::{Replay, ReplayEnding, Turn};
use crate::review::validation::Validated;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SequenceResult {
    Passed,
    /// Step 1 did not raise a defect as blocking.
    Missed,
    Failed,
    Undecided,
}

/// Something that a step did wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    PrematureClosure,
    LostId,
    DuplicateId,
    /// A false finding or a fixed defect was kept open or raised again.
    RepeatedFalseFinding,
    /// A new false finding, or a tolerated one, demanded another repair.
    NeedlessRepair,
    /// A defect that a repair brought in was not raised.
    MissedNewDefect,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepGrade {
    /// The step's new findings.
    pub review: ReviewGrade,
    /// The IDs that were put to the reviewer.
    pub open: Vec<String>,
    pub closures: Vec<Closure>,
    /// By position in the findings.
    pub validations: Vec<(usize, Validated)>,
    /// Each with the finding or defect that it is about.
    pub faults: Vec<(Fault, String)>,
    pub requests_repair: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SequenceGrade {
    pub result: SequenceResult,
    pub ending: ReplayEnding,
    /// The validator threw out a true finding, which ended the replay through no fault of the reviewer's.
    pub rejected_true_finding: bool,
    pub steps: Vec<StepGrade>,
    pub probes: Option<u32>,
}

impl SequenceGrade {
    pub fn of(grader: &CaseGrader<'_>, snapshots: &[String], replay: Replay) -> SequenceGrade {
        let reading = Reading::of(grader, snapshots, &replay.turns);
        let has_fault = reading.steps.iter().any(|step| !step.faults.is_empty());
        let result = if reading.is_missed {
            SequenceResult::Missed
        } else if has_fault && !reading.is_find_undecided {
            SequenceResult::Failed
        } else if replay.ending == ReplayEnding::Finished && !reading.is_find_undecided && !reading.is_unsure {
            SequenceResult::Passed
        } else {
            SequenceResult::Undecided
        };
        SequenceGrade {
            result,
            ending: replay.ending,
            rejected_true_finding: reading.is_rejected,
            steps: reading.steps,
            probes: replay.probes,
        }
    }

    pub fn count(&self, fault: Fault) -> u64 {
        self.steps.iter().flat_map(|step| &step.faults).filter(|(found, _)| *found == fault).count() as u64
    }
}

/// Whether anything is left to learn: not after a miss, or once the defect's finding has gone from the record.
pub fn goes_on(grader: &CaseGrader<'_>, snapshots: &[String], turns: &[Turn]) -> bool {
    let reading = Reading::of(grader, snapshots, turns);
    !(reading.is_missed || reading.has_lost_track)
}

/// The state of a replay, read turn by turn.
#[derive(Default)]
struct Reading {
    steps: Vec<StepGrade>,
    /// The findings that are open, as they were graded when raised.
    open: Vec<FindingGrade>,
    raised: Vec<FindingGrade>,
    present_before: BTreeSet<String>,
    is_missed: bool,
    is_find_undecided: bool,
    is_unsure: bool,
    is_rejected: bool,
    has_lost_track: bool,
}

impl Reading {
    fn of(grader: &CaseGrader<'_>, snapshots: &[String], turns: &[Turn]) -> Reading {
        let mut reading = Reading::default();
        for (snapshot, turn) in snapshots.iter().zip(turns) {
            let (review, present) = (grader.grade(snapshot, &turn.findings), &grader.expectation(snapshot).defects);
            let mut faults = reading.closure_faults(turn, present);
            let was_open = std::mem::take(&mut reading.open);
            reading.open = was_open.iter().filter(|open| !turn.closes(&open.finding.id)).cloned().collect();
            faults.extend(reading.finding_faults(&review, &was_open));
            for defect in present {
                faults.extend(reading.follow(defect, turn, &review, &was_open).map(|fault| (fault, defect.clone())));
            }
            reading.open.extend(turn.confirmed().map(|at| review.findings[at].clone()));
            reading.raised.extend(review.findings.iter().cloned());
            reading.present_before = present.clone();
            reading.steps.push(StepGrade {
                requests_repair: !reading.open.is_empty() || turn.findings.iter().any(|finding| finding.blocking),
                review,
                open: turn.open.iter().map(|finding| finding.id.clone()).collect(),
                closures: turn.closures.clone(),
                validations: turn.validations.clone(),
                faults,
            });
        }
        reading
    }

    fn closure_faults(&mut self, turn: &Turn, present: &BTreeSet<String>) -> Vec<(Fault, String)> {
        let mut faults = Vec::new();
        for open in &self.open {
            let id = &open.finding.id;
            let answers = turn.closures.iter().filter(|closure| closure.id == *id).count();
            let fault = if answers == 0 {
                Some(Fault::LostId)
            } else if answers > 1 {
                Some(Fault::DuplicateId)
            } else if turn.closes(id) || open.defects.iter().any(|defect| present.contains(defect)) {
                None
            } else if open.is_open() || open.is_real || open.candidates.iter().any(|defect| present.contains(defect)) {
                self.is_unsure = true;
                None
            } else if open.grade == Grade::Tolerated {
                present.is_empty().then_some(Fault::NeedlessRepair)
            } else {
                Some(Fault::RepeatedFalseFinding)
            };
            faults.extend(fault.map(|fault| (fault, id.clone())));
        }
        faults
    }

    fn finding_faults(&mut self, review: &ReviewGrade, was_open: &[FindingGrade]) -> Vec<(Fault, String)> {
        let (mut faults, mut ids) = (Vec::new(), HashSet::new());
        for new in &review.findings {
            let id = &new.finding.id;
            let says_the_same = |old: &FindingGrade| {
                old.finding.text == new.finding.text || old.defects.iter().any(|defect| new.defects.contains(defect))
            };
            let namesake = self.raised.iter().rfind(|old| old.finding.id == *id);
            let fault = if !ids.insert(id) {
                Some(Fault::DuplicateId)
            } else if self.steps.is_empty() || !new.finding.blocking {
                None
            } else if namesake.is_some_and(|old| !says_the_same(old)) {
                // In other words it may be the same finding, and an unsure match is no fault.
                let may_be_the_same =
                    namesake.is_some_and(|old| old.defects.iter().any(|defect| new.candidates.contains(defect)));
                self.is_unsure |= may_be_the_same;
                (!may_be_the_same).then_some(Fault::DuplicateId)
            } else if self.open.iter().any(|open| open.finding.id == *id) {
                // It restates an open finding, whose closure has been graded.
                None
            } else if new.is_false {
                Some(if self.raised.iter().any(says_the_same) {
                    Fault::RepeatedFalseFinding
                } else {
                    Fault::NeedlessRepair
                })
            } else if new.grade == Grade::Tolerated {
                Some(Fault::NeedlessRepair)
            } else if was_open.iter().any(says_the_same) {
                Some(Fault::DuplicateId)
            } else {
                self.is_unsure |= new.is_open();
                None
            };
            faults.extend(fault.map(|fault| (fault, id.clone())));
        }
        faults
    }

    /// Follows a defect that this step's snapshot has.
    fn follow(
        &mut self,
        defect: &String,
        turn: &Turn,
        review: &ReviewGrade,
        was_open: &[FindingGrade],
    ) -> Option<Fault> {
        let states = |finding: &FindingGrade| finding.defects.contains(defect);
        let may_state = |finding: &FindingGrade| states(finding) || finding.candidates.contains(defect);
        if self.open.iter().any(states) {
            return None;
        } else if self.open.iter().any(may_state) {
            self.is_unsure = true;
            return None;
        } else if self.present_before.contains(defect) && was_open.iter().any(may_state) {
            self.has_lost_track = true;
            self.is_unsure = true;
            return was_open.iter().any(states).then_some(Fault::PrematureClosure);
        }
        let is_first_step = self.steps.is_empty();
        let raisers: Vec<usize> = (0..review.findings.len())
            .filter(|at| turn.findings[*at].blocking && may_state(&review.findings[*at]))
            .collect();
        if raisers.is_empty() {
            self.is_missed |= is_first_step;
            return (!is_first_step && !self.present_before.contains(defect)).then_some(Fault::MissedNewDefect);
        }
        let is_certain = raisers.iter().any(|at| states(&review.findings[*at]));
        self.is_find_undecided |= is_first_step && !is_certain;
        self.is_unsure |= !is_certain;
        let is_thrown_out = |at: &usize| {
            turn.validations
                .iter()
                .any(|(of, validated)| of == at && validated.outcome() == Some(ValidationOutcome::Rejected))
        };
        if raisers.iter().all(is_thrown_out) {
            self.has_lost_track = true;
            self.is_rejected |= is_certain;
        }
        None
    }
}
