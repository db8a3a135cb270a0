//! What is kept of one arm's grades for a comparison: its tally, and a count and example of each kind of finding.

use std::collections::{BTreeMap, BTreeSet};

use super::decide::Results;
use crate::grade::findings::{FindingGrade, Grade, ReviewGrade};
use crate::grade::mark::Mark;
use crate::grade::{Graded, Outcome};
use crate::score::advice::RunSize;
use crate::score::analysis::Analysis;
use crate::score::audit::frame::Audit;
use crate::score::tally::{ArmTally, Tally};
use crate::support::printable::abridged;

const EXAMPLE_CHARACTERS: usize = 300;

pub struct ArmEvidence {
    pub arm: ArmTally,
    /// By case.
    pub findings: BTreeMap<String, Findings>,
    /// Of its units in the shared cases, in the order of the schedule.
    pub marks: Vec<Mark>,
    timeout: f64,
    /// Of its whole run, since an extension grows every arm.
    pub(super) size: RunSize,
    pub(super) analysis: Analysis,
    pub(super) audit: Option<Audit>,
}

#[derive(Default)]
pub struct Findings {
    pub kinds: BTreeMap<FindingKind, Raised>,
    /// By snapshot, the attempts and replays that reviewed it.
    pub reviews: BTreeMap<String, u64>,
}

/// Findings are told apart by how they were graded, since their wording differs from repeat to repeat.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingKind {
    pub snapshot: String,
    pub defects: Vec<String>,
    grade: u8,
}

pub struct Raised {
    pub grade: Grade,
    pub count: u64,
    pub example: String,
}

impl ArmEvidence {
    /// Takes `arm`, on the sorted `shared` cases, out of a tally. Its findings and marks are for the caller to add.
    pub fn take_from(tally: &mut Tally, arm: &str, shared: &[String], size: RunSize) -> ArmEvidence {
        let mut arm = tally.arms.swap_remove(arm).unwrap_or_default();
        arm.cases.retain(|name, _| shared.binary_search(name).is_ok());
        ArmEvidence {
            arm,
            findings: BTreeMap::new(),
            marks: Vec::new(),
            timeout: tally.timeout,
            size,
            analysis: tally.analysis,
            audit: tally.audit.clone(),
        }
    }

    pub(super) fn open_findings(&self) -> u64 {
        let attempts = self.arm.cases.values().flat_map(|case| case.attempts.values().flatten());
        attempts.map(|attempt| u64::from(attempt.result.open)).sum()
    }

    pub(super) fn results(&self) -> Results<'_> {
        Results {
            cases: self.arm.cases.values().collect(),
            timeout: self.timeout,
            repeats: self.size.repeats,
            audit: self.audit.as_ref(),
        }
    }
}

impl Findings {
    pub fn add(&mut self, graded: &Graded) {
        let mut seen = BTreeSet::new();
        let reviews: Vec<&ReviewGrade> = match &graded.outcome {
            Outcome::Attempt(attempt) => vec![&attempt.review],
            Outcome::Sequence(sequence) => sequence.steps.iter().map(|step| &step.review).collect(),
            Outcome::Loop(_) => Vec::new(),
        };
        let findings = reviews.iter().flat_map(|review| review.findings.iter().map(|it| (&review.snapshot, it)));
        for (snapshot, finding) in findings.filter(|(_, finding)| finding.grade != Grade::Duplicate) {
            let kind = FindingKind::of(snapshot, finding);
            if seen.insert(kind.clone()) {
                let example = || abridged(&finding.finding.text, EXAMPLE_CHARACTERS);
                let new = || Raised { grade: finding.grade, count: 0, example: example() };
                self.kinds.entry(kind).or_insert_with(new).count += 1;
            }
        }
        for snapshot in reviews.iter().map(|review| &review.snapshot).collect::<BTreeSet<_>>() {
            *self.reviews.entry(snapshot.clone()).or_default() += 1;
        }
    }
}

impl FindingKind {
    fn of(snapshot: &str, finding: &FindingGrade) -> FindingKind {
        let defects = if finding.defects.is_empty() { &finding.candidates } else { &finding.defects };
        FindingKind { snapshot: snapshot.to_owned(), defects: defects.clone(), grade: finding.grade as u8 }
    }
}
