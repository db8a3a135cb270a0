//! What a finding is taken to say, as probabilities, and what a review's findings then come to.

use serde::{Deserialize, Serialize};

use super::AuditedMetric;
use crate::grade::findings::{DecidedBy, FindingGrade, Grade, ReviewGrade};
use crate::grade::matcher::MatchDecision;
use crate::score::stats::rates::Fraction;

/// The matcher has doubts about an undecided pair that its probability leaves out, so that is kept within these.
const UNDECIDED: (f32, f32) = (0.15, 0.9);
/// The chance that a finding which states one defect also states another that it resembles.
const SECOND_DEFECT: f32 = 0.25;
/// Nothing shows whether an unlisted finding is true.
const EVEN: f32 = 0.5;

/// How often a grader's decisions are expected to be wrong. These only steer a draw, and are set well above what the
/// matcher is known to do, since the point of an audit is not to trust it.
const MATCHER_ERRS: f32 = 0.04;
const MODEL_ERRS: f32 = 0.1;
/// A miss by the matcher is doubted more, the nearer its probability comes to that of an undecided pair.
const MISS_ERRS: (f32, f32) = (0.015, 0.06);
/// A finding matters this much to a defect or a review that another finding has already settled.
const ALREADY_SETTLED: f32 = 0.05;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub blocking: bool,
    /// That it states each defect of the snapshot.
    pub states: Vec<f32>,
    /// That it is true, if it is not the match of a defect.
    pub real: f32,
    /// That it is false, if it states none of the snapshot's defects.
    pub wrong: f32,
    /// That the grader erred where it decided on a find, on a miss, and on whether the finding is true.
    pub errs: [f32; 3],
}

/// The two ends of what is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extreme {
    Worst,
    Best,
}

impl Prediction {
    /// Decided grades are taken as they are. `is_exhaustive` says that the key makes an unlisted finding false.
    pub fn of(graded: &FindingGrade, review: &ReviewGrade, is_exhaustive: bool) -> Prediction {
        // The probability is that of the nearest defect, which is just one of its candidates.
        let likelihood = match graded.defects.is_empty() {
            true => (graded.probability as f32).clamp(UNDECIDED.0, UNDECIDED.1) / graded.candidates.len().max(1) as f32,
            false => SECOND_DEFECT,
        };
        let states = review.defects.keys().map(|id| match graded.judged.get(id) {
            _ if graded.defects.contains(id) => 1.0,
            _ if !graded.candidates.contains(id) => 0.0,
            Some(pair) => (pair.probability as f32).clamp(UNDECIDED.0, UNDECIDED.1),
            None => likelihood,
        });
        let may_be_refuted = graded.candidates.iter().any(|id| !review.defects.contains_key(id));
        let (real, wrong) = match graded.grade {
            _ if graded.is_false => (0.0, 1.0),
            _ if graded.is_real => (1.0, 0.0),
            Grade::Unlisted | Grade::Undecided if is_exhaustive => (0.0, 1.0),
            Grade::Unlisted | Grade::Undecided => {
                let real = if may_be_refuted { EVEN * (1.0 - likelihood) } else { EVEN };
                (real, 1.0 - real)
            }
            Grade::Matched | Grade::Duplicate | Grade::Tolerated | Grade::Refuted => (0.0, 0.0),
        };
        Prediction { blocking: graded.finding.blocking, states: states.collect(), real, wrong, errs: errs(graded) }
    }

    /// With all that no person has ruled on at one extreme, whatever the graders decided.
    pub fn extreme(graded: &FindingGrade, review: &ReviewGrade, extreme: Extreme) -> Prediction {
        let graded_as = Prediction::of(graded, review, false);
        let mut prediction = graded_as.unknown(extreme);
        for (states, graded_as) in prediction.states.iter_mut().zip(&graded_as.states) {
            *states = if graded.is_ruled() && graded_as.fract() == 0.0 { *graded_as } else { *states };
        }
        if graded.decided_by == DecidedBy::Ruling && !graded.is_open() {
            (prediction.real, prediction.wrong) = (graded_as.real, graded_as.wrong);
        }
        prediction
    }

    /// The same finding if it said the worst that it can, or the best.
    pub fn unknown(&self, extreme: Extreme) -> Prediction {
        let is_best = f32::from(extreme == Extreme::Best);
        Prediction { states: vec![is_best; self.states.len()], real: is_best, wrong: 1.0 - is_best, ..*self }
    }

    /// Whether a ruling, rather than a grader, said what it states.
    pub fn rests_on_a_ruling(&self) -> bool {
        self.errs[0] == 0.0
    }

    fn states_nothing(&self) -> f32 {
        self.states.iter().map(|states| 1.0 - states).product()
    }

    fn is_false(&self) -> f32 {
        if self.blocking { self.states_nothing() * self.wrong } else { 0.0 }
    }
}

fn errs(graded: &FindingGrade) -> [f32; 3] {
    let is_elsewhere = !graded.defects.is_empty() || !graded.candidates.is_empty();
    let nearness = if is_elsewhere { 0.0 } else { (graded.probability as f32 / UNDECIDED.0).min(1.0) };
    let miss = MISS_ERRS.0 + nearness * (MISS_ERRS.1 - MISS_ERRS.0);
    let is_contested = graded.judged.values().any(|pair| pair.matcher != MatchDecision::No);
    match graded.decided_by {
        DecidedBy::Ruling => [0.0; 3],
        DecidedBy::Matcher => [MATCHER_ERRS, miss, MATCHER_ERRS],
        DecidedBy::Assessor if graded.is_ruled() => [0.0, 0.0, MODEL_ERRS],
        DecidedBy::Judge | DecidedBy::Assessor => {
            [MODEL_ERRS, if is_contested { MODEL_ERRS } else { miss }, MODEL_ERRS]
        }
    }
}

/// What a review is expected to come to. If every prediction is 0 or 1, these are its exact counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReviewTotals {
    pub found: f32,
    /// Blocking findings that are true, and false.
    right: f32,
    wrong: f32,
    any_wrong: f32,
}

impl ReviewTotals {
    /// `found` covers the defects for whose position `is_counted` holds.
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Prediction>, is_counted: impl Fn(usize) -> bool) -> Self {
        let mut findings: Vec<&Prediction> = findings.into_iter().collect();
        // As in grading, a finding that blocks and states most is the match, and later ones are its duplicates.
        let rank = |it: &Prediction| (!it.blocking, it.real == 1.0, it.states.iter().filter(|it| **it < 1.0).count());
        findings.sort_by_key(|finding| rank(finding));
        let mut unclaimed = vec![1.0; findings.first().map_or(0, |finding| finding.states.len())];
        let (mut totals, mut none_wrong) = (ReviewTotals::default(), 1.0);
        for finding in findings {
            let mut unmatched = 1.0;
            for (unclaimed, states) in unclaimed.iter_mut().zip(&finding.states) {
                unmatched *= 1.0 - states * *unclaimed;
                *unclaimed *= 1.0 - states;
            }
            totals.right += if finding.blocking { 1.0 - unmatched * (1.0 - finding.real) } else { 0.0 };
            totals.wrong += finding.is_false();
            none_wrong *= 1.0 - finding.is_false();
        }
        totals.found = unclaimed.iter().enumerate().filter(|(at, _)| is_counted(*at)).map(|(_, it)| 1.0 - it).sum();
        ReviewTotals { any_wrong: 1.0 - none_wrong, ..totals }
    }

    /// What they add to `metric`, on a snapshot with so many defects.
    pub fn part(self, metric: AuditedMetric, defects: usize) -> Fraction {
        match metric {
            AuditedMetric::Recall => Fraction { hits: f64::from(self.found) / defects.max(1) as f64, of: 1.0 },
            AuditedMetric::Precision => Fraction { hits: self.right.into(), of: (self.right + self.wrong).into() },
            AuditedMetric::FalsePositives => Fraction { hits: self.any_wrong.into(), of: 1.0 },
        }
    }
}

/// How far a ruling on one finding is expected to move what its review adds to a metric.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubt {
    /// The variance that is owed to a fall, and to a rise.
    pub variance: [f32; 2],
    /// No grader decided it.
    pub is_open: bool,
}

impl Doubt {
    pub fn size(self) -> f64 {
        f64::from(self.variance[0] + self.variance[1]).sqrt()
    }

    /// For each of a review's findings, by metric.
    pub fn of_each(findings: &[&Prediction]) -> Vec<[Doubt; 3]> {
        let defects = findings.first().map_or(0, |finding| finding.states.len());
        let unclaimed: Vec<f32> =
            (0..defects).map(|at| findings.iter().map(|it| 1.0 - it.states[at]).product()).collect();
        let none_wrong: f32 = findings.iter().map(|finding| 1.0 - finding.is_false()).product();
        let doubts = findings.iter().map(|finding| {
            let [find_errs, miss_errs, truth_errs] = finding.errs;
            let mut recall = Doubt::default();
            for (states, unclaimed) in finding.states.iter().zip(&unclaimed) {
                let errs = if *states == 1.0 { find_errs } else { miss_errs };
                recall.add(*states, errs, matters(*states, *unclaimed) / (defects * defects) as f32);
            }
            let (mut precision, mut false_positives) = (Doubt::default(), Doubt::default());
            if finding.blocking {
                precision.add(1.0 - finding.is_false(), truth_errs, 1.0);
                false_positives.add(finding.is_false(), truth_errs, matters(finding.is_false(), none_wrong));
            }
            [recall, precision, false_positives]
        });
        doubts.collect()
    }

    /// Adds a question whose answer is yes with this `chance`, or was decided by a grader that `errs` so often.
    fn add(&mut self, chance: f32, errs: f32, weight: f32) {
        let is_open = chance.fract() != 0.0;
        let variance = weight * if is_open { chance * (1.0 - chance) } else { errs };
        self.variance = [self.variance[0] + variance * chance, self.variance[1] + variance * (1.0 - chance)];
        self.is_open |= is_open;
    }
}

/// The chance that no other finding brings about what this one does with `chance`, given the chance that `none` does.
fn matters(chance: f32, none: f32) -> f32 {
    if chance == 1.0 { 1.0 } else { (none / (1.0 - chance)).max(ALREADY_SETTLED) }
}
