//! One metric in two arms, paired by snapshot: the limits of its difference, second minus first, and of its ratio.

use super::audit::AuditedMetric;
use super::audit::outlook::PlannedSample;
use super::audit::rate::{AuditedLead, RateWithParts};
use super::ends::{self, Ends};
use super::metrics::Scope;
use super::sample::{Range, Sample};
use super::series::{RatePart, paired};
use super::stats::means::{Amounts, MeanDifference};
use super::stats::moments::Moments;
use super::stats::quantiles::QuantileDifference;
use super::stats::rates::RateDifference;
use super::stats::strata::Stratum;
use crate::experiment::metric::Metric;

/// Sums of the same shares in another order may differ by this much.
pub const ROUNDING: f64 = 1e-9;
/// Starting a process varies by about this many seconds, so a smaller change of latency gets no verdict.
pub const LEAST_SECONDS: f64 = 0.1;

pub struct Contrast {
    pub first: Sample,
    pub second: Sample,
    /// How far the second lies above the first, and the first above the second.
    leads: [Lead; 2],
    /// Whether any attempt differs from another at the same snapshot, in either arm.
    pub varies: bool,
    /// Under an audit, the difference by the grades alone.
    pub unaudited: Option<Range>,
}

/// How far one arm lies above the other, with all that is unknown set against it.
enum Lead {
    Rate(RateDifference),
    Audited(AuditedLead),
    Cost(MeanDifference, Vec<Stratum<Amounts>>),
    Latency(QuantileDifference),
    /// A difference with no method for its limits.
    Described(f64),
}

impl Contrast {
    /// The scopes must hold the same cases in the same order. `None` unless both have data.
    pub fn of(first: &Scope<'_>, second: &Scope<'_>, metric: Metric) -> Option<Contrast> {
        let contrast = Contrast::of_grades(first, second, metric)?;
        match first.under_audit(metric).or(second.under_audit(metric)) {
            Some(metric) => {
                contrast.with_audit(first.audited(metric, Some(second))?, second.audited(metric, Some(first))?)
            }
            None => Some(contrast),
        }
    }

    /// For a contrast of latency, that of another quantile. The two share their values, which take much memory.
    pub fn at_quantile(&self, share: f64) -> Option<Contrast> {
        let [Lead::Latency(up), Lead::Latency(down)] = &self.leads else { return None };
        let [first, second] = [&self.first, &self.second].map(|sample| sample.at_quantile(share));
        let leads = [up.at(share)?, down.at(share)?].map(Lead::Latency);
        Some(Contrast { first: first?, second: second?, leads, ..*self })
    }

    /// As it would likely be once each arm's sample is ruled on.
    pub fn foreseen(
        [first, second]: [&Scope<'_>; 2],
        metric: AuditedMetric,
        samples: [PlannedSample; 2],
    ) -> Option<Contrast> {
        let rates =
            (first.foreseen(metric, Some(second), samples[0])?, second.foreseen(metric, Some(first), samples[1])?);
        Contrast::of_grades(first, second, metric.metric())?.with_audit(rates.0, rates.1)
    }

    fn with_audit(self, first: RateWithParts<'_>, second: RateWithParts<'_>) -> Option<Contrast> {
        let leads = AuditedLead::both_ways(first, second)?.map(Lead::Audited);
        let varies = self.varies || leads.iter().any(|lead| lead.value().abs() > ROUNDING);
        Some(Contrast { unaudited: Some(self.bounds()), leads, varies, ..self })
    }

    fn of_grades(first: &Scope<'_>, second: &Scope<'_>, metric: Metric) -> Option<Contrast> {
        if let Some(parts) = first.rate_parts(metric) {
            let (before, first) = (Sample::rate(&parts)?, ends::of_rates(parts));
            let parts = second.rate_parts(metric)?;
            return Contrast::of_rates([before, Sample::rate(&parts)?], &paired(first, ends::of_rates(parts)));
        }
        let (before, after) = (first.sample(metric)?, second.sample(metric)?);
        let (leads, varies) = match before {
            Sample::Cost { .. } => {
                let strata = paired(ends::of_costs(first.costs()), ends::of_costs(second.costs()));
                (ends::leads(&strata).map(|it| Lead::Cost(MeanDifference::of(&it), it)), ends::vary(&strata))
            }
            Sample::Quantile { share, .. } => {
                let strata = paired(
                    ends::of_latencies(first.seconds(f64::INFINITY)),
                    ends::of_latencies(second.seconds(f64::INFINITY)),
                );
                let ([up, down], lead) = (ends::leads(&strata), |it| QuantileDifference::of(it, share, LEAST_SECONDS));
                let up = lead(up)?;
                let down = if ends::are_known(&strata) { up.reversed() } else { lead(down) }?;
                ([up, down].map(Lead::Latency), ends::vary(&strata))
            }
            _ => {
                let (before, after) = (before.bounds(), after.bounds());
                ([after.low - before.high, before.low - after.high].map(Lead::Described), false)
            }
        };
        Some(Contrast { first: before, second: after, leads, varies, unaudited: None })
    }

    /// Each arm's rate is given as the test weighs it, which differs from its own only where repeats are uneven.
    fn of_rates(mut samples: [Sample; 2], strata: &[Stratum<Ends<RatePart, Moments>>]) -> Option<Contrast> {
        let [up, down] = ends::leads(strata).map(|strata| RateDifference::of(&strata));
        let (up, down) = (up?, down?);
        let weighed = [Range { low: down.second, high: up.first }, Range { low: up.second, high: down.first }];
        for (sample, weighed) in samples.iter_mut().zip(weighed) {
            if let Sample::Rate { share, .. } = sample {
                *share = weighed;
            }
        }
        let [first, second] = samples;
        Some(Contrast { first, second, leads: [up, down].map(Lead::Rate), varies: ends::vary(strata), unaudited: None })
    }

    /// The difference with all that is unknown at its two extremes, and no allowance for chance.
    pub fn bounds(&self) -> Range {
        Range { low: self.leads[0].value(), high: 0.0 - self.leads[1].value() }
    }

    /// The bounds, which under an audit are widened to one-sided limits that allow for its sampling.
    pub fn without_chance(&self, level: f64) -> Range {
        let [up, down] = self.leads.each_ref().map(|lead| match lead {
            Lead::Audited(lead) => lead.lower_without_chance(level),
            _ => lead.value(),
        });
        Range { low: up, high: 0.0 - down }
    }

    /// One-sided confidence limits of the difference.
    pub fn limits(&self, level: f64) -> Option<Range> {
        self.limits_if_grown(level, 1.0)
    }

    /// The limits if both arms had so many times their attempts, and the same results.
    pub fn limits_if_grown(&self, level: f64, growth: f64) -> Option<Range> {
        Some(Range { low: self.leads[0].lower(level, growth)?, high: 0.0 - self.leads[1].lower(level, growth)? })
    }

    /// The limits that decide a verdict, which is that they leave out zero. Those of latency are wider by the least
    /// change that counts.
    pub fn interval(&self, level: f64, growth: f64) -> Option<Range> {
        let slack = if matches!(self.leads[0], Lead::Latency(_)) { LEAST_SECONDS } else { 0.0 };
        self.limits_if_grown(level, growth).map(|limits| Range { low: limits.low - slack, high: limits.high + slack })
    }

    pub fn is_of_rates(&self) -> bool {
        matches!(self.leads[0], Lead::Rate(_) | Lead::Audited(_))
    }

    /// Whether the interval leaves out zero.
    pub fn is_clear(&self, level: f64) -> bool {
        self.leads.iter().any(|lead| match lead {
            Lead::Latency(difference) => difference.exceeds_pivot(level),
            _ => lead.value() > ROUNDING && lead.lower(level, 1.0).is_some_and(|limit| limit > ROUNDING),
        })
    }

    /// The second over the first, with no allowance for chance.
    pub fn ratio_bounds(&self) -> Range {
        let [up, down] = self.leads.each_ref().map(Lead::ratio);
        Range { low: up, high: down.recip() }
    }

    /// One-sided confidence limits of the second over the first.
    pub fn ratio_limits(&self, level: f64) -> Option<Range> {
        Some(Range { low: self.leads[0].least_ratio(level)?, high: self.leads[1].least_ratio(level)?.recip() })
    }
}

impl Lead {
    fn value(&self) -> f64 {
        match self {
            Lead::Rate(difference) => difference.value(),
            Lead::Audited(lead) => lead.value(),
            Lead::Cost(difference, _) => difference.value(),
            Lead::Latency(difference) => difference.value(),
            Lead::Described(value) => *value,
        }
    }

    fn lower(&self, level: f64, growth: f64) -> Option<f64> {
        let limit = match self {
            Lead::Rate(difference) => return Some(difference.grown(growth).lower(level)),
            Lead::Audited(lead) => return Some(lead.lower(level, growth)),
            Lead::Cost(difference, _) => difference.value() - difference.reach_below(level),
            Lead::Latency(difference) => difference.lower(level),
            Lead::Described(_) => return None,
        };
        Some(Range::exactly(limit).nearer_to(Range::exactly(self.value()), growth).low)
    }

    fn ratio(&self) -> f64 {
        let (first, second) = match self {
            Lead::Rate(RateDifference { first, second, .. })
            | Lead::Cost(MeanDifference { first, second, .. }, _)
            | Lead::Latency(QuantileDifference { first, second, .. }) => (*first, *second),
            Lead::Audited(_) | Lead::Described(_) => return 0.0,
        };
        if first == 0.0 && second == 0.0 { 1.0 } else { (second / first).max(0.0) }
    }

    fn least_ratio(&self, level: f64) -> Option<f64> {
        let ratio = self.ratio();
        match self {
            Lead::Cost(..) if ratio == 0.0 => Some(0.0),
            // Against an arm that is free, all turns on whether the other is shown to cost anything.
            Lead::Cost(difference, _) if difference.first == 0.0 => {
                Some(if difference.reach_below(level) <= difference.second { ratio } else { 0.0 })
            }
            // With the first arm scaled up to the second, what differs is the chance in the ratio's logarithm.
            Lead::Cost(difference, strata) => {
                let scaled: Vec<_> = strata.iter().map(|it| it.map(|usd| usd.times(ratio), |usd| *usd)).collect();
                Some(ratio * (-MeanDifference::of(&scaled).reach_below(level) / difference.second).exp())
            }
            Lead::Latency(difference) => Some(difference.of_logarithms()?.lower(level).exp()),
            Lead::Rate(_) | Lead::Audited(_) | Lead::Described(_) => None,
        }
    }
}
