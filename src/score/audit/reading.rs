//! What one attempt adds to an audited metric: its predictions, with the rulings on its drawn findings put in.

use super::AuditedMetric;
use super::frame::{Audit, SampleStanding, SummedReview, Undrawn};
use super::prediction::{Extreme, Prediction, ReviewTotals};
use crate::grade::findings::Detection;
use crate::score::attempt::Attempt;
use crate::score::series::RatePart;
use crate::score::stats::rates::Fraction;

/// Every quantity is worked out three times: with what is unknown at the metric's low end, at its high end, and as
/// is likely. These are their positions.
pub const LOW: usize = 0;
pub const HIGH: usize = 1;
pub const LIKELY: usize = 2;

pub struct AttemptReading {
    pub parts: [Fraction; 3],
    /// The lowest and highest that it could come to, whatever the rulings that are still to be made.
    pub possible: [Fraction; 2],
    /// Its findings that were drawn by chance, the likeliest first.
    pub steps: Vec<DrawnStep>,
    pub undrawn: Undrawn,
    pub later: LaterRulings,
}

/// Rulings that were made after the draw on findings outside the sample.
#[derive(Clone, Copy, Default)]
pub struct LaterRulings {
    pub change: Fraction,
    /// The doubt of the findings that they settle.
    pub size: f64,
}

/// What one ruling changed, given those before it.
pub struct DrawnStep {
    pub probability: f64,
    /// How far it was expected to.
    pub size: f64,
    pub change: [Fraction; 3],
}

/// An attempt at a snapshot that has these defects.
#[derive(Clone, Copy)]
pub struct AttemptAt<'a> {
    pub attempt: &'a Attempt,
    pub defects: &'a [String],
}

impl AuditedMetric {
    /// Which extreme gives its low end, and its high end.
    fn ends(self) -> [Extreme; 2] {
        if self.metric().higher_is_better() { [Extreme::Worst, Extreme::Best] } else { [Extreme::Best, Extreme::Worst] }
    }
}

impl AttemptReading {
    /// One that no ruling can change.
    fn fixed(low: Fraction, high: Fraction, likely: Fraction) -> AttemptReading {
        AttemptReading {
            parts: [low, high, likely],
            possible: [low, high],
            steps: Vec::new(),
            undrawn: Undrawn::default(),
            later: LaterRulings::default(),
        }
    }

    pub fn exactly(part: Fraction) -> AttemptReading {
        AttemptReading::fixed(part, part, part)
    }

    pub fn of_bounds(RatePart { hits, of }: RatePart) -> AttemptReading {
        let [low, high, likely] = [hits.low, hits.high, hits.low.midpoint(hits.high)].map(|hits| Fraction { hits, of });
        AttemptReading::fixed(low, high, likely)
    }
}

impl AttemptAt<'_> {
    pub fn guess(self, metric: AuditedMetric) -> Fraction {
        self.attempt.review.guess.part(metric, self.defects.len())
    }

    /// Whether a person has ruled on each of its findings that was open when it was framed.
    pub fn has_no_open_finding(self, audit: &Audit, metric: AuditedMetric) -> bool {
        let doubts = audit.review(self.attempt.review.id, self.defects).into_iter().flat_map(|it| &it.doubts);
        doubts.enumerate().all(|(at, doubts)| {
            !doubts[metric as usize].is_open || self.attempt.result.for_audit.ruling_at(at).is_some()
        })
    }

    /// `are_open_known` says that every open finding of the arm has a ruling, so that none needs to stand for others.
    pub fn read(self, audit: &Audit, metric: AuditedMetric, are_open_known: bool) -> AttemptReading {
        let counts = &self.attempt.result.for_audit;
        let [low, high] = metric.ends().map(|end| counts.extremes[end as usize].part(metric, self.defects.len()));
        let mut reading = AttemptReading::fixed(low, high, self.guess(metric));
        let Some(summed) = audit.review(self.attempt.review.id, self.defects) else { return reading };
        let [decided, open] = &summed.undrawn[metric as usize];
        reading.undrawn = *decided;
        if !are_open_known {
            reading.undrawn.add(open, 1.0);
        }
        if summed.is_undrawn && counts.ruled.is_empty() && !are_open_known && summed.review.defects == self.defects {
            reading.parts = [summed.predicted.part(metric, self.defects.len()); 3];
        } else {
            self.put_in_rulings(summed, metric, are_open_known, &mut reading);
        }
        reading
    }

    fn put_in_rulings(
        self,
        summed: &SummedReview,
        metric: AuditedMetric,
        are_open_known: bool,
        into: &mut AttemptReading,
    ) {
        let (review, doubt) = (&summed.review, |at: usize| summed.doubts[at][metric as usize]);
        let framed_at: Vec<Option<usize>> =
            self.defects.iter().map(|id| review.defects.iter().position(|framed| framed == id)).collect();
        let predicted = review.findings.iter().map(|finding| {
            let states = framed_at.iter().map(|at| at.map_or(0.0, |at| finding.prediction.states[at]));
            Prediction { states: states.collect(), ..finding.prediction }
        });
        let predicted: Vec<Prediction> = predicted.collect();
        let mut views = [predicted.clone(), predicted.clone(), predicted];
        let probability = |at: usize| match &review.findings[at] {
            _ if are_open_known && doubt(at).is_open => Some(1.0),
            // No sample checks what a ruling had settled, so it is read as it stands: it may be changed or withdrawn.
            finding if finding.prediction.rests_on_a_ruling() && doubt(at).size() == 0.0 => Some(1.0),
            finding => (finding.standing != SampleStanding::Undrawn).then(|| finding.probability_in(metric)),
        };
        let mut drawn: Vec<(usize, f64)> =
            (0..review.findings.len()).filter_map(|at| Some((at, probability(at)?))).collect();
        drawn.sort_by(|a, b| b.1.total_cmp(&a.1));

        let parts =
            |views: &[Vec<Prediction>; 3]| [LOW, HIGH, LIKELY].map(|it| self.part(&views[it], &framed_at, metric, it));
        let put_in = |views: &mut [Vec<Prediction>; 3], at: usize| {
            let outcomes = self.outcomes(at, &views[LIKELY][at], metric);
            views.iter_mut().zip(outcomes).for_each(|(view, outcome)| view[at] = outcome);
        };
        let (certain, by_chance) = drawn.split_at(drawn.partition_point(|(_, probability)| *probability >= 1.0));
        certain.iter().for_each(|(at, _)| put_in(&mut views, *at));
        into.parts = parts(&views);
        for &(at, probability) in by_chance {
            put_in(&mut views, at);
            let (before, after) = (into.parts, parts(&views));
            let change = [LOW, HIGH, LIKELY].map(|it| after[it].plus(before[it], -1.0));
            into.steps.push(DrawnStep { probability, size: doubt(at).size(), change });
            into.parts = after;
        }

        for ruled in self.attempt.result.for_audit.ruled.iter().filter(|ruled| probability(ruled.at).is_none()) {
            let [worst, best] = &ruled.extremes;
            let is_settled = if metric == AuditedMetric::Recall { worst.states == best.states } else { worst == best };
            into.later.size += if is_settled { doubt(ruled.at).size() } else { 0.0 };
            views[LIKELY][ruled.at] = ruled.guess.clone();
        }
        into.later.change = self.part(&views[LIKELY], &framed_at, metric, LIKELY).plus(into.parts[LIKELY], -1.0);
    }

    /// What a drawn finding turned out to say. A blank row may have said anything, and is likely at its worst.
    fn outcomes(self, at: usize, predicted: &Prediction, metric: AuditedMetric) -> [Prediction; 3] {
        let [low, high] = metric.ends();
        match self.attempt.result.for_audit.ruling_at(at) {
            Some(ruled) => {
                [&ruled.extremes[low as usize], &ruled.extremes[high as usize], &ruled.guess].map(Clone::clone)
            }
            None => [low, high, Extreme::Worst].map(|extreme| predicted.unknown(extreme)),
        }
    }

    /// A defect that a person accepted after the draw counts by its grades. It is in the key only because its finding
    /// was drawn, so that finding cannot stand for others.
    fn part(
        self,
        findings: &[Prediction],
        framed_at: &[Option<usize>],
        metric: AuditedMetric,
        view: usize,
    ) -> Fraction {
        let mut totals = ReviewTotals::of(findings, |at| framed_at[at].is_some());
        for (detection, _) in
            self.attempt.result.detections.iter().zip(framed_at).filter(|(_, framed)| framed.is_none())
        {
            totals.found += match detection {
                Detection::Found => 1.0,
                Detection::Undecided => [0.0, 1.0, 0.5][view],
                Detection::Missed => 0.0,
            };
        }
        totals.part(metric, self.defects.len())
    }
}
