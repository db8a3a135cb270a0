//! The data behind one metric, and the bounds and intervals that follow from it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::audit::MetricEstimate;
use super::series::{RatePart, Series};
use super::stats::means::Chance;
use super::stats::{self, Bootstrap};

/// `low` and `high` take all that is unknown at its two extremes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Measure {
    pub low: f64,
    /// Null if nothing bounds it, as with an unpriced call.
    pub high: Option<f64>,
    pub n: u64,
    /// A two-sided 95% interval around those bounds; null with no method. An end that the data cannot bound is null.
    pub ci: Option<(f64, Option<f64>)>,
    /// Only recall, precision and the false positive rate have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<MetricEstimate>,
}

/// A range of values. An upper end of infinity is unbounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const UNKNOWN_SHARE: Range = Range { low: 0.0, high: 1.0 };

    pub fn exactly(value: f64) -> Range {
        Range { low: value, high: value }
    }

    /// These limits around `bounds`, as they would be with so many times the data.
    pub fn nearer_to(self, bounds: Range, growth: f64) -> Range {
        let nearer = |limit: f64, bound: f64| match limit.is_finite() && growth != 1.0 {
            true => bound + (limit - bound) / growth.sqrt(),
            false => limit,
        };
        Range { low: nearer(self.low, bounds.low), high: nearer(self.high, bounds.high) }
    }

    /// 1 for yes, 0 for no, and both for unknown.
    pub fn of(answer: Option<bool>) -> Range {
        answer.map_or(Range::UNKNOWN_SHARE, |yes| Range::exactly(f64::from(yes)))
    }

    /// Each end, unless it is unbounded.
    pub fn finite(self) -> (Option<f64>, Option<f64>) {
        (self.low.is_finite().then_some(self.low), self.finite_high())
    }

    pub fn finite_high(self) -> Option<f64> {
        self.high.is_finite().then_some(self.high)
    }
}

#[derive(Clone, Debug)]
pub enum Sample {
    /// A share of `n` things, which came from `trials` independent attempts.
    Rate { share: Range, n: u64, trials: f64 },
    /// A share with no method for an interval.
    Descriptive { share: Range, n: u64 },
    /// Sorted seconds, with the unknown ones at their least and at their most.
    Quantile { share: f64, least: Arc<[f64]>, most: Arc<[f64]> },
    /// The mean USD of `n` units.
    Cost { mean: Range, n: u64, chance: Option<CostChance> },
}

#[derive(Clone, Debug)]
pub enum CostChance {
    Formula(Chance),
    /// As version 1 of the statistics has it.
    Resampled(Bootstrap),
}

impl Sample {
    /// `None` with nothing to take a rate of.
    pub fn rate(series: &[Series<'_, RatePart>]) -> Option<Sample> {
        let (mut low, mut high, mut all, mut n, mut trials) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for (weight, part) in weighted(series).filter(|(_, part)| part.of > 0.0) {
            (low, high) = (low + weight * part.hits.low, high + weight * part.hits.high);
            (all, n, trials) = (all + weight * part.of, n + part.of, trials + weight);
        }
        (n > 0.0).then(|| Sample::Rate { share: Range { low: low / all, high: high / all }, n: n as u64, trials })
    }

    pub fn descriptive(ranges: impl Iterator<Item = Range>) -> Option<Sample> {
        mean(ranges).map(|(share, n)| Sample::Descriptive { share, n })
    }

    /// `None` with no units.
    pub fn cost(series: &[Series<'_, Range>]) -> Option<Sample> {
        let all = weighted(series).map(|(weight, _)| weight).sum::<f64>();
        let total = |end: fn(&Range) -> f64| weighted(series).map(|(weight, usd)| weight * end(usd)).sum::<f64>();
        let mean = Range { low: total(|usd| usd.low).min(f64::MAX) / all, high: total(|usd| usd.high) / all };
        let known = |usd: &Range| if mean.high.is_finite() { usd.high } else { usd.low };
        let groups: Vec<_> = series.iter().map(|it| (it.weight, it.values.iter().map(known).collect())).collect();
        let chance = Chance::of_mean(&groups).map(CostChance::Formula);
        (!series.is_empty()).then(|| Sample::Cost { mean, n: weighted(series).count() as u64, chance })
    }

    /// From the known USD of each unit, by case.
    pub fn resampled_cost(by_case: &[Vec<f64>], is_whole: bool) -> Sample {
        let n = by_case.iter().map(Vec::len).sum::<usize>() as u64;
        let low = by_case.iter().flatten().sum::<f64>().min(f64::MAX) / n as f64;
        let mean = Range { low, high: if is_whole { low } else { f64::INFINITY } };
        Sample::Cost { mean, n, chance: Bootstrap::of(by_case).map(CostChance::Resampled) }
    }

    /// Where cases are copies, one value stands for as many as make up a whole weight.
    pub fn quantile(series: &[Series<'_, Range>], share: f64) -> Sample {
        let sorted = |end: fn(&Range) -> f64| {
            let mut values = Vec::with_capacity(series.iter().map(|it| it.values.len()).sum());
            values.extend(weighted(series).map(|(weight, it)| (end(it), weight)));
            values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let mut owed = 0.5 + 1e-9;
            values.retain(|(_, weight)| {
                let is_kept = owed + weight >= 1.0;
                owed += weight - f64::from(is_kept);
                is_kept
            });
            values.into_iter().map(|(value, _)| value).collect()
        };
        let least: Arc<[f64]> = sorted(|seconds| seconds.low);
        let are_known = weighted(series).all(|(_, seconds)| seconds.low == seconds.high);
        let most = if are_known { Arc::clone(&least) } else { sorted(|seconds| seconds.high) };
        Sample::Quantile { share, least, most }
    }

    /// For a quantile, another of the same values.
    pub fn at_quantile(&self, share: f64) -> Option<Sample> {
        let Sample::Quantile { least, most, .. } = self else { return None };
        Some(Sample::Quantile { share, least: Arc::clone(least), most: Arc::clone(most) })
    }

    pub fn n(&self) -> u64 {
        match self {
            Sample::Rate { n, .. } | Sample::Descriptive { n, .. } | Sample::Cost { n, .. } => *n,
            Sample::Quantile { least, .. } => least.len() as u64,
        }
    }

    /// What was shown, with no allowance for chance.
    pub fn bounds(&self) -> Range {
        match self {
            Sample::Rate { share, .. } | Sample::Descriptive { share, .. } => *share,
            Sample::Quantile { share, least, most } => Range {
                low: stats::quantile(least, *share).unwrap_or(0.0),
                high: stats::quantile(most, *share).unwrap_or(f64::INFINITY),
            },
            Sample::Cost { mean, .. } => *mean,
        }
    }

    /// One-sided confidence limits at `level`, below the low bound and above the high one.
    pub fn limits(&self, level: f64) -> Option<Range> {
        match self {
            Sample::Rate { share, trials, .. } => {
                let trials = *trials;
                let (low, high) = (
                    stats::rate_lower(share.low * trials, trials, level),
                    stats::rate_upper(share.high * trials, trials, level),
                );
                Some(Range { low, high })
            }
            Sample::Descriptive { .. } => None,
            Sample::Quantile { share, least, most } => {
                let (lower, upper) = stats::quantile_ranks(least.len(), *share, level);
                Some(Range { low: lower.map_or(0.0, |at| least[at]), high: upper.map_or(f64::INFINITY, |at| most[at]) })
            }
            Sample::Cost { mean, chance, .. } => {
                let (below, above) = match chance.as_ref()? {
                    CostChance::Formula(chance) => chance.reach(level),
                    CostChance::Resampled(chance) => chance.reach(level),
                };
                Some(Range { low: (mean.low - below).max(0.0), high: mean.high + above })
            }
        }
    }

    /// The limits with so many times the attempts, and the same results.
    pub fn limits_if_grown(&self, level: f64, growth: f64) -> Option<Range> {
        match *self {
            Sample::Rate { share, n, trials } => Sample::Rate { share, n, trials: trials * growth }.limits(level),
            _ => Some(self.limits(level)?.nearer_to(self.bounds(), growth)),
        }
    }

    pub fn measure(&self) -> Measure {
        let bounds = self.bounds();
        let ci = self.limits(0.975).map(|limits| (limits.low, limits.finite_high()));
        Measure { low: bounds.low, high: bounds.finite_high(), n: self.n(), ci, estimate: None }
    }
}

fn weighted<'a, T>(series: &'a [Series<'_, T>]) -> impl Iterator<Item = (f64, &'a T)> {
    series.iter().flat_map(|series| series.values.iter().map(|value| (series.weight, value)))
}

fn mean(ranges: impl Iterator<Item = Range>) -> Option<(Range, u64)> {
    let (low, high, n) =
        ranges.fold((0.0, 0.0, 0), |(low, high, n), range| (low + range.low, high + range.high, n + 1));
    (n > 0).then(|| (Range { low: low / n as f64, high: high / n as f64 }, n))
}
