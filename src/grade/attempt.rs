//! The grade of one attempt.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::findings::{CaseGrader, Detection, ReviewGrade};
use crate::protocol::call::Failure;
use crate::protocol::{Review, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Clean,
    ChangesRequired,
    /// With the reviewer's reason, if it gave one.
    Blocked(Option<String>),
    Failed(Failure),
    Missing,
}

impl Status {
    pub fn verdict(&self) -> Option<Verdict> {
        match self {
            Status::Clean => Some(Verdict::Clean),
            Status::ChangesRequired => Some(Verdict::ChangesRequired),
            Status::Blocked(_) => Some(Verdict::Blocked),
            Status::Failed(_) | Status::Missing => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptGrade {
    pub expected: Verdict,
    pub status: Status,
    pub review: ReviewGrade,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub panel: Option<Box<super::panel::PanelGrade>>,
}

impl AttemptGrade {
    /// `reply` is `None` for an attempt that is missing.
    pub fn of(grader: &CaseGrader<'_>, snapshot: &str, reply: Option<Result<&Review, Failure>>) -> AttemptGrade {
        let expected = grader.expectation(snapshot).verdict();
        let (status, findings) = match reply {
            None => (Status::Missing, &[][..]),
            Some(Err(failure)) => (Status::Failed(failure), &[][..]),
            Some(Ok(review)) => match review.verdict {
                Verdict::Clean => (Status::Clean, &review.findings[..]),
                Verdict::ChangesRequired => (Status::ChangesRequired, &review.findings[..]),
                // Findings beside a refusal to judge are not a review.
                Verdict::Blocked => (Status::Blocked(review.reason.clone()), &[][..]),
            },
        };
        let mut grade = AttemptGrade { expected, status, review: grader.grade(snapshot, findings), panel: None };
        if grade.is_unknown() {
            grade.review.defects.values_mut().for_each(|detection| *detection = Detection::Undecided);
        }
        grade
    }

    /// The key holds the snapshot clean, and an assessor has found that the reviewer was right to block it.
    pub fn blocks_for_a_real_defect(&self) -> bool {
        self.expected == Verdict::Clean && self.review.findings.iter().any(|graded| graded.is_real)
    }

    /// Failed, missing or wrongly blocked: it shows nothing about the reviewer's judgement.
    pub fn is_unknown(&self) -> bool {
        self.status.verdict().is_none_or(|verdict| verdict == Verdict::Blocked && self.expected != Verdict::Blocked)
    }
}
