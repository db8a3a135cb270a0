//! Estimates that narrow a metric's bounds: the graders' best guess, and its correction by a random sample of rulings.
//!
//! A `prediction` for each finding -> a `frame` of them -> a `draw` -> a `reading` of each attempt -> its arm's `rate`.

pub mod draw;
pub mod frame;
pub mod outline;
pub mod outlook;
mod prediction;
pub mod rate;
mod reading;
#[cfg(test)]
mod simulation;
pub mod summary;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::metrics::{self, Scope};
use super::sample::{Measure, Range};
use super::series::RatePart;
use super::stats::rates::Fraction;
use crate::experiment::metric::Metric;

const TWO_SIDED_95: f64 = 0.975;

/// The likely value of a metric.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MetricEstimate {
    pub value: f64,
    /// A two-sided 95% interval that covers both sampling and chance; null unless the basis is `audit`.
    pub ci: Option<(f64, f64)>,
    pub basis: EstimateBasis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EstimateBasis {
    /// An unchecked guess from the matcher's grades and probabilities.
    Matcher,
    /// The same, with the answers of a judge or an assessor.
    Judge,
    /// That guess, corrected by rulings on a random sample.
    Audit,
}

/// The metrics that have an estimate. Arrays by metric are in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum AuditedMetric {
    Recall,
    Precision,
    #[value(name = "false_positive_rate", alias = "false_positives")]
    FalsePositives,
}

impl AuditedMetric {
    pub const ALL: [AuditedMetric; 3] =
        [AuditedMetric::Recall, AuditedMetric::Precision, AuditedMetric::FalsePositives];

    pub fn of(metric: Metric) -> Option<AuditedMetric> {
        AuditedMetric::ALL.into_iter().find(|audited| audited.metric() == metric)
    }

    pub fn metric(self) -> Metric {
        [Metric::Recall, Metric::Precision, Metric::FalsePositiveRate][self as usize]
    }

    fn applies_to(self, attempt: &Attempt) -> bool {
        self != AuditedMetric::Recall || attempt.is_defective()
    }

    /// What one wrong grade changes in an attempt's part of it, on a snapshot with so many defects.
    fn of_one_error(self, defects: usize) -> f64 {
        if self == AuditedMetric::Recall { (defects.max(1) as f64).recip() } else { 1.0 }
    }

    /// What an attempt adds to it by its grades alone. One that gave no review stands for `unanswered` findings.
    fn bounds_of(self, attempt: &Attempt, unanswered: f64) -> RatePart {
        match self {
            AuditedMetric::Recall => metrics::recall(attempt).into(),
            AuditedMetric::Precision => metrics::precision(attempt, unanswered),
            AuditedMetric::FalsePositives => Range::of(attempt.has_false_finding()).into(),
        }
    }
}

impl Scope<'_> {
    /// The metric as a report gives it, with its estimate. `None` with no data.
    pub fn measure(&self, metric: Metric) -> Option<Measure> {
        Some(self.with_estimate(metric, self.sample(metric)?.measure()))
    }

    pub fn with_estimate(&self, metric: Metric, measure: Measure) -> Measure {
        let estimate = AuditedMetric::of(metric).and_then(|metric| match self.audit {
            Some(_) => self.corrected(metric),
            None => self.best_guess(metric, measure),
        });
        Measure { estimate, ..measure }
    }

    /// The metric, if an audit decides the claims about it.
    pub fn under_audit(&self, metric: Metric) -> Option<AuditedMetric> {
        self.audit.and(AuditedMetric::of(metric))
    }

    fn corrected(&self, metric: AuditedMetric) -> Option<MetricEstimate> {
        let rate = self.audited(metric, None)?.0;
        let ci = rate.limits(TWO_SIDED_95, 1.0).map(|limits| (limits.low, limits.high));
        Some(MetricEstimate { value: rate.value, ci, basis: EstimateBasis::Audit })
    }

    /// What an attempt that gave no review adds to the metric's denominator.
    fn unanswered_size(&self, metric: AuditedMetric) -> f64 {
        if metric == AuditedMetric::Precision { self.most_findings().into() } else { 1.0 }
    }

    /// An attempt that gave no review counts at the middle of its bounds. With only those there is no guess.
    fn best_guess(&self, metric: AuditedMetric, bounds: Measure) -> Option<MetricEstimate> {
        self.attempts().find(|attempt| metric.applies_to(attempt) && !attempt.result.is_unknown)?;
        let unanswered = self.unanswered_size(metric);
        let part = |attempt: &Attempt| match attempt.result.is_unknown {
            true => Fraction { hits: unanswered / 2.0, of: unanswered },
            false => attempt.review.guess.part(metric, attempt.result.detections.len()),
        };
        let series = self.by_snapshot(|attempt| metric.applies_to(attempt).then(|| part(attempt)));
        let parts = series.iter().flat_map(|series| series.values.iter().map(|part| (series.weight, part)));
        let (hits, of) = parts.fold((0.0, 0.0), |sum, (weight, it)| (sum.0 + weight * it.hits, sum.1 + weight * it.of));
        let by_model = self.attempts().any(|attempt| attempt.result.for_audit.rests_on_a_model(metric));
        (of > 0.0).then(|| MetricEstimate {
            value: (hits / of).max(bounds.low).min(bounds.high.unwrap_or(1.0)),
            ci: None,
            basis: if by_model { EstimateBasis::Judge } else { EstimateBasis::Matcher },
        })
    }
}
