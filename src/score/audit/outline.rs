//! What a tally keeps of one review for the best guess and the audit. It does not depend on any draw.

use std::hash::{Hash, Hasher};

use sha2::{Digest as _, Sha256};

use super::AuditedMetric;
use super::prediction::{Doubt, Extreme, Prediction, ReviewTotals};
use crate::grade::findings::{DecidedBy, FindingGrade, ReviewGrade};

/// The part that turns on a review's wording.
#[derive(Clone, Debug, Default)]
pub struct ReviewOutline {
    /// The same for equal reviews of one snapshot, whichever arm or repeat made them.
    pub id: u64,
    pub guess: ReviewTotals,
    /// The summed doubt of the findings in [`ReviewCounts::doubted`].
    pub doubt: [[f32; 2]; 3],
}

/// The part that many reviews have in common.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReviewCounts {
    /// With all that no person has ruled on at its worst, and at its best.
    pub extremes: [ReviewTotals; 2],
    pub ruled: Box<[RuledFinding]>,
    /// By metric, the findings that matter to it: those that a grader decided, and the open ones.
    pub doubted: [[u32; 2]; 3],
    pub is_judged: bool,
    pub is_assessed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuledFinding {
    /// Its position in the review.
    pub at: usize,
    pub guess: Prediction,
    /// With what the ruling leaves open at its worst, and at its best.
    pub extremes: [Prediction; 2],
}

impl ReviewOutline {
    pub fn of(case: &str, review: &ReviewGrade, is_exhaustive: bool) -> (ReviewOutline, ReviewCounts) {
        let each = |predict: &dyn Fn(&FindingGrade) -> Prediction| Vec::from_iter(review.findings.iter().map(predict));
        let guess = each(&|graded| Prediction::of(graded, review, is_exhaustive));
        let extremes =
            [Extreme::Worst, Extreme::Best].map(|it| each(&|graded| Prediction::extreme(graded, review, it)));
        let ruled = (0..guess.len()).filter(|at| review.findings[*at].is_ruled()).map(|at| RuledFinding {
            at,
            guess: guess[at].clone(),
            extremes: extremes.each_ref().map(|all| all[at].clone()),
        });
        let (mut doubted, mut doubt) = ([[0; 2]; 3], [[0.0; 2]; 3]);
        for finding in Doubt::of_each(&Vec::from_iter(&guess)) {
            for (metric, own) in finding.into_iter().enumerate().filter(|(_, own)| own.size() > 0.0) {
                doubted[metric][usize::from(own.is_open)] += 1;
                doubt[metric][usize::from(own.is_open)] += own.size() as f32;
            }
        }
        let counts = ReviewCounts {
            extremes: extremes.each_ref().map(|all| ReviewTotals::of(all, |_| true)),
            ruled: ruled.collect(),
            doubted,
            is_judged: review.findings.iter().any(is_judged),
            is_assessed: review.findings.iter().any(|graded| graded.decided_by == DecidedBy::Assessor),
        };
        (ReviewOutline { id: review_id(case, review), guess: ReviewTotals::of(&guess, |_| true), doubt }, counts)
    }
}

/// Its floats are probabilities and their sums, and so never NaN.
impl Eq for ReviewCounts {}

impl Hash for ReviewCounts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.doubted.hash(state);
        self.ruled.iter().for_each(|ruled| ruled.at.hash(state));
    }
}

impl ReviewCounts {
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
