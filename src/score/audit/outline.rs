//! What a tally keeps of one review for the best guess and the audit. It does not depend on any draw.

use sha2::{Digest as _, Sha256};

use super::AuditedMetric;
use super::prediction::{Doubt, Extreme, Prediction, ReviewTotals};
use crate::grade::findings::{DecidedBy, FindingGrade, ReviewGrade};

#[derive(Clone, Debug, Default)]
pub struct ReviewOutline {
    /// The same for equal reviews of one snapshot, whichever arm or repeat made them.
    pub id: u64,
    pub guess: ReviewTotals,
    /// With all that no person has ruled on at its worst, and at its best.
    pub extremes: [ReviewTotals; 2],
    pub ruled: Box<[RuledFinding]>,
    pub doubts: [DoubtSums; 3],
    pub is_judged: bool,
    pub is_assessed: bool,
}

#[derive(Clone, Debug)]
pub struct RuledFinding {
    /// Its position in the review.
    pub at: usize,
    pub guess: Prediction,
    /// With what the ruling leaves open at its worst, and at its best.
    pub extremes: [Prediction; 2],
}

/// For the findings that a grader decided, and then for the open ones: how many matter to a metric, and their doubt.
#[derive(Clone, Copy, Debug, Default)]
pub struct DoubtSums {
    pub count: [f32; 2],
    pub size: [f32; 2],
}

impl ReviewOutline {
    pub fn of(case: &str, review: &ReviewGrade, is_exhaustive: bool) -> ReviewOutline {
        let each = |predict: &dyn Fn(&FindingGrade) -> Prediction| Vec::from_iter(review.findings.iter().map(predict));
        let guess = each(&|graded| Prediction::of(graded, review, is_exhaustive));
        let extremes =
            [Extreme::Worst, Extreme::Best].map(|it| each(&|graded| Prediction::extreme(graded, review, it)));
        let ruled = (0..guess.len()).filter(|at| review.findings[*at].is_ruled()).map(|at| RuledFinding {
            at,
            guess: guess[at].clone(),
            extremes: extremes.each_ref().map(|all| all[at].clone()),
        });
        let mut doubts = [DoubtSums::default(); 3];
        for finding in Doubt::of_each(&Vec::from_iter(&guess)) {
            for (sums, doubt) in doubts.iter_mut().zip(finding).filter(|(_, doubt)| doubt.size() > 0.0) {
                sums.count[usize::from(doubt.is_open)] += 1.0;
                sums.size[usize::from(doubt.is_open)] += doubt.size() as f32;
            }
        }
        ReviewOutline {
            id: review_id(case, review),
            guess: ReviewTotals::of(&guess, |_| true),
            extremes: extremes.each_ref().map(|all| ReviewTotals::of(all, |_| true)),
            ruled: ruled.collect(),
            doubts,
            is_judged: review.findings.iter().any(is_judged),
            is_assessed: review.findings.iter().any(|graded| graded.decided_by == DecidedBy::Assessor),
        }
    }

    pub fn ruling_at(&self, at: usize) -> Option<&RuledFinding> {
        self.ruled.binary_search_by_key(&at, |ruled| ruled.at).ok().map(|found| &self.ruled[found])
    }

    /// Whether a model's answer counts in `metric`.
    pub fn rests_on_a_model(&self, metric: AuditedMetric) -> bool {
        self.is_judged || (self.is_assessed && metric != AuditedMetric::Recall)
    }
}

/// Whether a judge, rather than the matcher alone, decided what it states.
pub fn is_judged(graded: &FindingGrade) -> bool {
    graded.decided_by == DecidedBy::Judge || (graded.decided_by == DecidedBy::Assessor && !graded.judged.is_empty())
}

/// Stored draws name reviews by this, so it must not change.
pub fn review_id(case: &str, review: &ReviewGrade) -> u64 {
    let mut hash = Sha256::new();
    let mut add = |text: &str| {
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    };
    [case, &review.snapshot].into_iter().for_each(&mut add);
    for FindingGrade { finding, .. } in &review.findings {
        [finding.text.as_str(), if finding.blocking { "blocking" } else { "" }].into_iter().for_each(&mut add);
        let parts = [&finding.file, &finding.contract, &finding.trigger, &finding.consequence];
        parts.into_iter().for_each(|part| add(part.as_deref().unwrap_or_default()));
    }
    hash.finalize().iter().take(8).fold(0, |id, byte| id << 8 | u64::from(*byte))
}
