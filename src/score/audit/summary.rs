//! How far an audit has come, and how often it found each grader wrong.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TWO_SIDED_95;
use super::frame::{FramedFinding, FramedReview, SampleStanding};
use super::outline::RuledFinding;
use crate::score::stats::{rate_lower, rate_upper};
use crate::score::tally::Tally;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AuditSummary {
    /// Each draw after the first makes the limits stricter.
    pub draws: u32,
    /// The sample's rows that have a ruling, and those that count at their worst for want of one.
    pub ruled: u64,
    pub blank: u64,
    /// Attempts that were made, or whose key gained a defect, after the last draw. They count at their worst too.
    pub attempts_outside: u64,
    /// Each grader that decided a drawn finding.
    pub graders: BTreeMap<AuditedGrader, GraderErrors>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuditedGrader {
    /// These two are wrong if a finding states other defects than they said.
    Matcher,
    Judge,
    /// It is wrong if a finding is not real, false or minor as it said.
    Assessor,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GraderErrors {
    /// The rows of the sample that it had decided, and how many of those a person overruled.
    pub checked: u64,
    pub wrong: u64,
    /// The share of all its decisions that are wrong, with each row weighted by the inverse of its probability.
    pub rate: f64,
    /// A two-sided 95% interval.
    pub ci: (f64, f64),
}

impl AuditSummary {
    /// `None` unless an audit is in force.
    pub fn of(tally: &Tally) -> Option<AuditSummary> {
        let audit = tally.audit.as_ref()?;
        let (mut ruled, mut blank, mut attempts_outside) = (BTreeSet::new(), BTreeSet::new(), 0);
        let mut checks = BTreeMap::<AuditedGrader, BTreeMap<&String, (f64, bool)>>::new();
        for case in tally.arms.values().flat_map(|arm| arm.cases.values()) {
            for (defects, attempts) in case.defects.values().zip(case.attempts.values()) {
                for attempt in attempts.iter().filter(|attempt| attempt.result.findings > 0) {
                    let Some(summed) = audit.review(attempt.review.id, defects) else {
                        attempts_outside +=
                            u64::from(attempt.result.for_audit.ruled.len() < attempt.result.findings as usize);
                        continue;
                    };
                    for (at, finding) in summed.review.findings.iter().enumerate() {
                        match (finding.standing, attempt.result.for_audit.ruling_at(at)) {
                            (_, None) if finding.prediction.rests_on_a_ruling() => blank.extend([&finding.id]),
                            (SampleStanding::Undrawn, _) | (SampleStanding::Known, Some(_)) => {}
                            (_, None) => blank.extend([&finding.id]),
                            (SampleStanding::Drawn, Some(ruling)) => {
                                ruled.insert(&finding.id);
                                for (grader, is_wrong) in verdicts(&summed.review, finding, ruling, defects) {
                                    let check = (finding.overall_probability().recip(), is_wrong);
                                    checks.entry(grader).or_default().insert(&finding.id, check);
                                }
                            }
                        }
                    }
                }
            }
        }
        let graders = checks.into_iter().map(|(grader, checks)| (grader, GraderErrors::of(checks.into_values())));
        let (ruled, blank) = (ruled.len() as u64, blank.len() as u64);
        Some(AuditSummary { draws: audit.draws, ruled, blank, attempts_outside, graders: graders.collect() })
    }
}

/// Each grader that had decided something that the ruling settles, and whether it was wrong.
fn verdicts(
    review: &FramedReview,
    finding: &FramedFinding,
    ruling: &RuledFinding,
    defects: &[String],
) -> impl Iterator<Item = (AuditedGrader, bool)> {
    let (predicted, [worst, best]) = (&finding.prediction, &ruling.extremes);
    let pairs = review.defects.iter().zip(&predicted.states).filter_map(|(id, said)| {
        let at = defects.iter().position(|defect| defect == id).filter(|at| worst.states[*at] == best.states[*at])?;
        Some((*said, worst.states[at]))
    });
    let pairs: Vec<(f32, f32)> = pairs.collect();
    let has_decided =
        !pairs.is_empty() && !predicted.rests_on_a_ruling() && pairs.iter().all(|(said, _)| said.fract() == 0.0);
    let grader = if finding.is_judged { AuditedGrader::Judge } else { AuditedGrader::Matcher };
    let of_defects = has_decided.then(|| (grader, pairs.iter().any(|(said, is)| said != is)));

    let states_a_defect = worst.states.contains(&1.0);
    let truth = if states_a_defect { (1.0, 0.0) } else { (worst.real, worst.wrong) };
    let is_settled = finding.is_assessed && (states_a_defect || worst.wrong == best.wrong);
    of_defects
        .into_iter()
        .chain(is_settled.then_some((AuditedGrader::Assessor, truth != (predicted.real, predicted.wrong))))
}

impl GraderErrors {
    /// From each row's weight, and whether the grader was wrong. Unequal weights leave fewer trials, by Kish's formula.
    fn of(checks: impl Iterator<Item = (f64, bool)>) -> GraderErrors {
        let (mut checked, mut wrong, mut weights, mut squares, mut errors) = (0, 0, 0.0, 0.0, 0.0);
        for (weight, is_wrong) in checks {
            (checked, wrong) = (checked + 1, wrong + u64::from(is_wrong));
            (weights, squares, errors) =
                (weights + weight, squares + weight * weight, errors + weight * f64::from(is_wrong));
        }
        let (rate, trials) = (errors / weights, weights * weights / squares);
        let ci = (rate_lower(rate * trials, trials, TWO_SIDED_95), rate_upper(rate * trials, trials, TWO_SIDED_95));
        GraderErrors { checked, wrong, rate, ci }
    }
}
