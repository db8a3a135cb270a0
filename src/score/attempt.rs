//! What a tally keeps of one attempt. A large run has very many, so each is small.

use std::collections::HashSet;
use std::sync::Arc;

use super::audit::outline::{ReviewCounts, ReviewOutline};
use super::effort::Effort;
use crate::grade::attempt::AttemptGrade;
use crate::grade::findings::{Detection, Grade};
use crate::protocol::Verdict;

#[derive(Clone, Debug)]
pub struct Attempt {
    pub result: Arc<AttemptResult>,
    pub review: ReviewOutline,
    pub effort: Effort,
}

/// All that was counted in a review. Reviews in different words come to few results, so attempts share them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttemptResult {
    pub expected: Verdict,
    pub verdict: Option<Verdict>,
    /// Failed, missing or wrongly blocked.
    pub is_unknown: bool,
    pub detections: Box<[Detection]>,
    /// Blocking findings that are matched, false, and neither yet.
    pub matched: u32,
    pub wrong: u32,
    pub open: u32,
    /// Blocking findings that the key lacks and an assessor holds to be real defects.
    pub real: u32,
    /// All its findings, blocking or not.
    pub findings: u32,
    /// Whether a finding, blocking or not, asserts a defect that the snapshot lacks; `None` while one may.
    pub asserts_absent_defect: Option<bool>,
    /// Nobody has shown that its snapshot has no defect, as with real code.
    pub is_presumed_clean: bool,
    pub for_audit: ReviewCounts,
}

/// Each result that has been seen, once.
#[derive(Clone, Default)]
pub struct SharedResults(HashSet<Arc<AttemptResult>, foldhash::fast::RandomState>);

impl SharedResults {
    pub fn share(&mut self, result: AttemptResult) -> Arc<AttemptResult> {
        self.0.get(&result).cloned().unwrap_or_else(|| {
            let new = Arc::new(result);
            self.0.insert(Arc::clone(&new));
            new
        })
    }
}

impl AttemptResult {
    pub fn of(grade: &AttemptGrade, is_real_code: bool, for_audit: ReviewCounts) -> AttemptResult {
        let all = &grade.review.findings;
        let is_refuted = all.iter().any(|graded| graded.grade == Grade::Refuted);
        let blocking = || all.iter().filter(|graded| graded.finding.blocking);
        AttemptResult {
            expected: grade.expected,
            verdict: grade.status.verdict(),
            is_unknown: grade.is_unknown(),
            detections: grade.review.defects.values().copied().collect(),
            matched: blocking().filter(|graded| graded.grade == Grade::Matched).count() as u32,
            wrong: blocking().filter(|graded| graded.is_false).count() as u32,
            open: blocking().filter(|graded| graded.is_open()).count() as u32,
            real: blocking().filter(|graded| graded.is_real).count() as u32,
            findings: all.len() as u32,
            asserts_absent_defect: (is_refuted || all.iter().all(|graded| graded.candidates.is_empty()))
                .then_some(is_refuted),
            is_presumed_clean: is_real_code && grade.expected == Verdict::Clean,
            for_audit,
        }
    }
}

impl Attempt {
    pub fn count(&self, detection: Detection) -> usize {
        self.result.detections.iter().filter(|found| **found == detection).count()
    }

    /// The findings that precision counts.
    pub fn in_precision(&self) -> u32 {
        self.result.matched + self.result.real + self.result.wrong + self.result.open
    }

    /// Whether recall applies to it.
    pub fn is_defective(&self) -> bool {
        !self.result.detections.is_empty() && self.result.expected != Verdict::Blocked
    }

    /// Whether every defect was found; `None` while that is undecided.
    pub fn found_all(&self) -> Option<bool> {
        if self.count(Detection::Missed) > 0 {
            Some(false)
        } else {
            (self.count(Detection::Undecided) == 0).then_some(true)
        }
    }

    /// `None` while that is unknown. To block real code is no false alarm if a blocking finding may yet prove true.
    pub fn has_wrong_verdict(&self) -> Option<bool> {
        if self.result.real > 0 && self.result.expected == Verdict::Clean {
            return Some(false);
        }
        let may_be_right = self.result.is_presumed_clean && self.result.open > 0;
        (!self.result.is_unknown && !may_be_right).then_some(self.result.verdict != Some(self.result.expected))
    }

    /// Whether a blocking finding is false; `None` while one may be.
    pub fn has_false_finding(&self) -> Option<bool> {
        if self.result.wrong > 0 {
            Some(true)
        } else {
            (self.result.open == 0 && !self.result.is_unknown).then_some(false)
        }
    }
}
