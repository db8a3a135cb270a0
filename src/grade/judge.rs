//! What a judge is asked, in words that tell nothing of the arm that raised it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Outcome;
use super::findings::{Detection, FindingGrade, ReviewGrade};
use super::standard::RuledKey;
use crate::corpus::key::Defect;
use crate::corpus::ruling::subject_of;
use crate::protocol::Finding;
use crate::support::digest::Digest;

/// The identity of "does this finding state this?", whichever arm or repeat raised it.
pub fn question(case: &str, expected: &str, finding: &Finding) -> Digest {
    Digest::of_json(&(case, expected, anonymous(finding)))
}

/// A finding without what could tell its author, or has no bearing on what it says.
pub fn anonymous(finding: &Finding) -> Finding {
    Finding { id: "claim".to_owned(), blocking: true, severity: None, caused_by: None, ..finding.clone() }
}

/// A defect as a judge is told it.
pub fn expected_of(defect: &Defect) -> String {
    let mut lines = vec![defect.description.clone()];
    lines.extend(defect.also.iter().map(|wording| format!("In other words: {wording}")));
    let places = [&defect.files[..], &defect.symbols].concat();
    lines.extend((!places.is_empty()).then(|| format!("Where: {}", places.join(", "))));
    lines.join("\n")
}

/// How much a judge is asked about. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JudgeScope {
    /// The pairs that the matcher left undecided.
    Undecided,
    /// Every finding with each defect that its review did not find, since a paraphrase can be a confident miss.
    NotFound,
    EveryDefect,
}

/// A finding, and a defect or remark that it may state.
pub struct WantedPair {
    pub id: Digest,
    pub claim_id: Digest,
    pub claim: Arc<Finding>,
    pub expected: String,
    /// As it is graded so far, the finding neither states it nor may.
    pub is_miss: bool,
}

/// For each review of `outcome`, the pairs that are the judge's to settle, in an order that rests on their content.
pub fn wanted_pairs(case: &str, ruled: &RuledKey, outcome: &Outcome, scope: JudgeScope) -> Vec<Vec<WantedPair>> {
    let findings = outcome.findings();
    let of_review = |review: &ReviewGrade| {
        let mut pairs = BTreeMap::new();
        // A panel's rejected candidates are on the same snapshot, and go into the same call.
        for (_, graded) in findings.iter().filter(|(snapshot, _)| *snapshot == review.snapshot) {
            let wanted = wanted_of(case, ruled, review, graded, scope);
            pairs.extend(wanted.into_iter().map(|pair| (pair.id, pair)));
        }
        Vec::from_iter(pairs.into_values())
    };
    match outcome {
        Outcome::Attempt(attempt) => vec![of_review(&attempt.review)],
        Outcome::Sequence(sequence) => sequence.steps.iter().map(|step| of_review(&step.review)).collect(),
        Outcome::Loop(_) => Vec::new(),
    }
}

fn wanted_of(
    case: &str,
    ruled: &RuledKey,
    review: &ReviewGrade,
    graded: &FindingGrade,
    scope: JudgeScope,
) -> Vec<WantedPair> {
    if ruled.rulings.get(&subject_of(&graded.finding)).is_some_and(|rulings| !rulings.is_empty()) {
        return Vec::new();
    }
    let is_miss = |id: &String| !graded.defects.contains(id) && !graded.candidates.contains(id);
    let is_wanted = |id: &String| {
        let (detection, is_stated) = (review.defects.get(id), graded.defects.contains(id));
        let is_in_scope = match scope {
            JudgeScope::Undecided => false,
            JudgeScope::NotFound => !is_stated && detection.is_some_and(|it| *it != Detection::Found),
            JudgeScope::EveryDefect => is_stated || detection.is_some(),
        };
        is_in_scope || graded.candidates.contains(id)
    };
    let defects = ruled.key.defects.iter().filter(|(id, _)| is_wanted(id));
    let defects = defects.map(|(id, defect)| (expected_of(defect), is_miss(id)));
    let remarks = graded.remarks.iter().filter_map(|at| ruled.key.remarks().nth(*at)).map(|text| (text.clone(), false));
    let claim = Arc::new(anonymous(&graded.finding));
    let claim_id = Digest::of_json(&*claim);
    let pair = |(expected, is_miss): (String, bool)| WantedPair {
        id: question(case, &expected, &claim),
        claim_id,
        claim: Arc::clone(&claim),
        expected,
        is_miss,
    };
    defects.chain(remarks).map(pair).collect()
}
