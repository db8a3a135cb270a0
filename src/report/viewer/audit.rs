//! What the page is told of the audit by sample.

use serde::{Deserialize, Serialize};

use crate::experiment::metric::Metric;
use crate::report::audit;
use crate::report::results::RunResults;
use crate::run::Run;
use crate::run::adjudication::sample::{self, SampleRow};
use crate::score::advice::NextStep;
use crate::score::audit::AuditedMetric;
use crate::support::error::Problem;
use crate::support::names::name_of;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SampleOrder {
    rows: std::num::NonZeroU32,
    metric: Option<Metric>,
}

#[derive(Serialize)]
pub struct AuditState {
    /// The sample and what it was weighted for; both are empty before a draw.
    rows: Vec<SampleRow>,
    metrics: Vec<Metric>,
    arms: usize,
    /// Empty until the audit is in force.
    intervals: Vec<AuditedInterval>,
    remarks: Vec<String>,
    advised: Option<AdvisedSample>,
}

#[derive(Serialize)]
struct AuditedInterval {
    arm: String,
    metric: Metric,
    value: f64,
    ci: (f64, f64),
}

#[derive(Serialize)]
struct AdvisedSample {
    rows: u64,
    metric: Option<Metric>,
    is_enough: bool,
}

impl SampleOrder {
    /// Gives the number of rows that are then blank.
    pub fn draw(self, run: &Run) -> Result<usize, Problem> {
        let audited = |metric| {
            let cause = format!("a sample cannot estimate `{}`", name_of(&metric));
            AuditedMetric::of(metric).ok_or_else(|| Problem::new(cause, "use recall, precision or false_positive_rate"))
        };
        Ok(sample::draw(run, self.rows.get() as usize, self.metric.map(audited).transpose()?)?.blank.len())
    }
}

impl AuditState {
    pub fn of(run: &Run, results: &RunResults) -> Result<AuditState, Problem> {
        let report = &results.report;
        let (rows, metrics) = sample::progress(run)?.map(|it| (it.rows, it.metrics)).unwrap_or_default();
        let intervals = report.arms.iter().flat_map(|(arm, summary)| {
            summary.metrics.iter().filter_map(|(metric, measure)| {
                let estimate = measure.as_ref()?.estimate?;
                Some(AuditedInterval { arm: arm.clone(), metric: *metric, value: estimate.value, ci: estimate.ci? })
            })
        });
        // Gates decide the verdict, so they come first. With none, the comparison is the question.
        let of_comparison = results.leading().iter().filter_map(|it| Some(it.advice.as_ref()?.step));
        let of_gates = report.design.advice.filter(|_| !report.gates.is_empty());
        let advised =
            of_gates.into_iter().chain(of_comparison).chain(report.design.advice).find_map(|step| match step {
                NextStep::Audit { sample: Some(rows), metric, is_enough, .. } => {
                    Some(AdvisedSample { rows, metric, is_enough })
                }
                _ => None,
            });
        let remarks = report.design.audit.iter().flat_map(audit::sentences).collect();
        Ok(AuditState { rows, metrics, arms: report.arms.len(), intervals: intervals.collect(), remarks, advised })
    }
}
