//! What an audit of some size would likely show, before it is drawn.

use std::collections::HashSet;

use super::AuditedMetric;
use super::rate::{CountedAttempt, RateWithParts};
use super::reading::AttemptReading;
use super::summary::AuditSummary;
use crate::experiment::Mode;
use crate::score::attempt::Attempt;
use crate::score::metrics::Scope;
use crate::score::sample::Range;
use crate::score::stats::bisect;
use crate::score::stats::sampling::SamplingError;
use crate::score::tally::Tally;

/// A forecast is rough, so it is given as one of these times a power of ten.
const ROUND_SIZES: [u64; 6] = [10, 15, 20, 30, 50, 75];

/// The findings of a run that nobody has ruled on, and the state of its audit.
#[derive(Clone, Copy, Debug, Default)]
pub struct UnruledFindings {
    /// By metric, for the decided findings and for the open ones: how many there are, and how far they may move it.
    counts: [[f64; 2]; 3],
    sizes: [[f64; 2]; 3],
    pub arms: u64,
    /// Of its audit.
    pub draws: u32,
    pub blank_rows: u64,
    pub attempts_outside: u64,
}

/// A sample that is yet to be drawn: the probability of a decided finding and of an open one, by metric.
#[derive(Clone, Copy)]
pub struct PlannedSample {
    probabilities: [[f64; 2]; 3],
    draws: u32,
}

impl UnruledFindings {
    pub fn of(tally: &Tally) -> UnruledFindings {
        let (mut unruled, mut seen) =
            (UnruledFindings { arms: tally.arms.len() as u64, ..UnruledFindings::default() }, HashSet::new());
        for scope in tally.arms.values().map(|arm| tally.scope(arm.cases.values(), Mode::Single)) {
            let totals = AuditedMetric::ALL.map(|metric| {
                let counted = scope.attempts().filter(|attempt| metric.applies_to(attempt));
                counted.map(|attempt| attempt.review.guess.part(metric, 1).of).sum::<f64>().max(1.0)
            });
            for Attempt { result, review, .. } in scope.attempts() {
                let is_new = seen.insert(review.id);
                for (metric, class) in (0..3).flat_map(|metric| [(metric, 0), (metric, 1)]) {
                    unruled.counts[metric][class] +=
                        f64::from(is_new) * f64::from(result.for_audit.doubted[metric][class]);
                    unruled.sizes[metric][class] += f64::from(review.doubt[metric][class]) / totals[metric];
                }
            }
        }
        match AuditSummary::of(tally) {
            Some(AuditSummary { draws, blank, attempts_outside, .. }) => {
                UnruledFindings { draws, blank_rows: blank, attempts_outside, ..unruled }
            }
            None => unruled,
        }
    }

    /// For two runs that would each have a sample: the larger, with what either's audit lacks.
    pub fn and(self, other: UnruledFindings) -> UnruledFindings {
        let all = |it: &UnruledFindings| it.findings(&AuditedMetric::ALL);
        UnruledFindings {
            draws: self.draws.max(other.draws),
            blank_rows: self.blank_rows.max(other.blank_rows),
            attempts_outside: self.attempts_outside + other.attempts_outside,
            ..if all(&self) >= all(&other) { self } else { other }
        }
    }

    /// How many findings a ruling could still change in any of `metrics`.
    pub fn findings(&self, metrics: &[AuditedMetric]) -> u64 {
        metrics.iter().map(|metric| self.counts[*metric as usize].iter().sum::<f64>() as u64).max().unwrap_or(0)
    }

    /// The blocking findings that may yet be true or false.
    pub fn open_findings(&self) -> u64 {
        self.counts[AuditedMetric::Precision as usize][1] as u64
    }

    /// A draw of so many rows that is aimed at `metrics`, each of which is taken to profit only from its own share.
    pub fn plan(&self, rows: u64, metrics: &[AuditedMetric]) -> PlannedSample {
        let probabilities = [0, 1, 2].map(|metric| {
            let (counts, sizes) = (self.counts[metric], self.sizes[metric]);
            let at = |scale: f64| [0, 1].map(|it| (scale.exp() * sizes[it] / counts[it].max(1.0)).min(1.0));
            let drawn =
                |scale| at(scale).iter().zip(counts).map(|(probability, count)| probability * count).sum::<f64>();
            let share = rows as f64 / metrics.len().max(1) as f64;
            if rows >= self.findings(metrics) {
                [1.0; 2]
            } else {
                at(bisect(-40.0, 40.0, |scale| drawn(scale) <= share))
            }
        });
        PlannedSample { probabilities, draws: self.draws + 1 }
    }
}

/// The smallest round number of rows, or else all `findings`, that `is_enough`.
pub fn rows_needed(findings: u64, is_enough: impl Fn(u64) -> bool) -> Option<u64> {
    let round = (0..12).flat_map(|power| ROUND_SIZES.map(|size| size * 10_u64.pow(power)));
    let sizes: Vec<u64> = round.take_while(|size| *size < findings).chain([findings]).collect();
    (findings > 0 && is_enough(findings)).then(|| sizes[sizes[..sizes.len() - 1].partition_point(|it| !is_enough(*it))])
}

impl<'a> Scope<'a> {
    /// The metric once `sample` is ruled on, if the truth is as it is estimated and the graders err as is expected.
    pub fn foreseen(
        &self,
        metric: AuditedMetric,
        other: Option<&Scope<'_>>,
        sample: PlannedSample,
    ) -> Option<RateWithParts<'a>> {
        let (counted, unanswered) = (self.counted(metric, other), self.unanswered_size(metric));
        let read = |counted: &CountedAttempt<'_>| match counted.at.attempt.result.is_unknown {
            true => AttemptReading::of_bounds(metric.bounds_of(counted.at.attempt, unanswered)),
            false => AttemptReading::exactly(counted.shared.unwrap_or_else(|| counted.at.guess(metric))),
        };
        let RateWithParts(mut rate, parts) = RateWithParts::of(&counted, read, 0)?;

        // For the decided findings and the open ones: their number, variance, and what each error would change.
        let (mut counts, mut variances, mut changes, mut total) = ([0.0; 2], [0.0; 2], [0.0; 2], 0.0);
        for counted in counted.iter().flat_map(|series| &series.values) {
            total += counted.weight * read(counted).parts[0].of;
            let Attempt { result, review, .. } = counted.at.attempt;
            let (doubted, doubt) = (result.for_audit.doubted[metric as usize], review.doubt[metric as usize]);
            let change = metric.of_one_error(counted.at.defects.len());
            for class in (0..2).filter(|class| doubted[*class] > 0 && counted.shared.is_none()) {
                let (count, size) = (f64::from(doubted[class]), counted.weight * f64::from(doubt[class]));
                counts[class] += count;
                variances[class] += size * size / count;
                changes[class] += count * counted.weight * change;
            }
        }
        let others = sample.probabilities[metric as usize].map(|it| (1.0 - it) / it.max(f64::EPSILON));
        let hiding = usize::from(counts[0] == 0.0);
        let error = SamplingError {
            seen: Vec::new(),
            unseen: vec![others[hiding] * changes[hiding] / counts[hiding].max(1.0) / total],
            variance: (others[0] * variances[0] + others[1] * variances[1]) / (total * total),
            draws: sample.draws,
        };
        let corrected = self.audit.and_then(|_| self.audited(metric, other)).map_or(rate.value, |it| it.0.value);
        let moved = |end: f64| (end + corrected - rate.value).clamp(0.0, 1.0);
        rate.range = Range { low: moved(rate.range.low), high: moved(rate.range.high) };
        rate.possible = Range::UNKNOWN_SHARE;
        rate.smoothed = variances[1] / (total * total);
        rate.errors = [error.clone(), error];
        Some(RateWithParts(rate, parts))
    }
}
