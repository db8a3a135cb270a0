//! What came of one attempt, replay or loop, in a word.

use serde::Serialize;

use super::Outcome;
use super::attempt::{AttemptGrade, Status};
use super::findings::Detection;
use super::repair_loop::LoopResult;
use super::sequence::SequenceResult;
use crate::review::replay::sequential::ReplayEnding;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Passed,
    /// Right so far, with a blocking finding that waits for a ruling.
    Open,
    Undecided,
    Missed,
    FalseFinding,
    WrongVerdict,
    Failed,
    /// It gave no verdict where the packet allowed one.
    Blocked,
    CallFailed,
    Missing,
}

impl Mark {
    pub fn of(outcome: &Outcome) -> Mark {
        match outcome {
            Outcome::Attempt(attempt) => Mark::of_attempt(attempt),
            Outcome::Sequence(sequence) => match (sequence.result, &sequence.ending) {
                (SequenceResult::Passed, _) => Mark::Passed,
                (SequenceResult::Missed, _) => Mark::Missed,
                (SequenceResult::Failed, _) => Mark::Failed,
                (SequenceResult::Undecided, ReplayEnding::Owed) => Mark::Missing,
                (SequenceResult::Undecided, ReplayEnding::Failed(_)) => Mark::CallFailed,
                (SequenceResult::Undecided, ReplayEnding::Blocked) => Mark::Blocked,
                (SequenceResult::Undecided, _) => Mark::Undecided,
            },
            Outcome::Loop(grade) => match grade.result {
                LoopResult::Passed => Mark::Passed,
                LoopResult::Failed => Mark::Failed,
                LoopResult::Undecided if grade.course.failure.is_some() => Mark::CallFailed,
                LoopResult::Undecided if grade.oracle.is_none() => Mark::Missing,
                LoopResult::Undecided => Mark::Undecided,
            },
        }
    }

    /// The worst that is known of it.
    fn of_attempt(attempt: &AttemptGrade) -> Mark {
        let has = |wanted| attempt.review.defects.values().any(|detection| *detection == wanted);
        let blocking = || attempt.review.findings.iter().filter(|graded| graded.finding.blocking);
        match &attempt.status {
            Status::Missing => Mark::Missing,
            Status::Failed(_) => Mark::CallFailed,
            _ if attempt.is_unknown() => Mark::Blocked,
            Status::Blocked(_) => Mark::Passed,
            _ if has(Detection::Missed) => Mark::Missed,
            _ if blocking().any(|graded| graded.is_false) => Mark::FalseFinding,
            status if status.verdict() != Some(attempt.expected) && !attempt.blocks_for_a_real_defect() => {
                Mark::WrongVerdict
            }
            _ if has(Detection::Undecided) => Mark::Undecided,
            _ if blocking().any(|graded| graded.is_open()) => Mark::Open,
            _ => Mark::Passed,
        }
    }

    /// Without what would tell a defective snapshot from a clean one.
    pub fn redacted(self) -> Mark {
        match self {
            Mark::Missed | Mark::FalseFinding | Mark::WrongVerdict => Mark::Failed,
            Mark::Open => Mark::Undecided,
            mark => mark,
        }
    }
}
