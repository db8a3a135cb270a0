//! The one best thing to do about a result that is inconclusive.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::audit::AuditedMetric;
use super::audit::outlook::{UnruledFindings, rows_needed};
use super::forecast::least_that;
use super::gates::{self, GateVerdict};
use super::metrics::Scope;
use super::sample::Range;
use super::stats;
use super::subject::GateSubject;
use super::tally::{SEPARATE_MODES, Tally, total_cost};
use crate::experiment::Experiment;
use crate::experiment::gate::Gate;
use crate::experiment::metric::Metric;
use crate::grade::Cost;
use crate::support::names::name_of;

/// A question that needs more than this many times the attempts is not worth going after.
const MOST_GROWTH: f64 = 10.0;
/// A small run may still grow to this many attempts an arm, whatever multiple that is.
const FEW_ATTEMPTS: f64 = 200.0;
/// Beyond this many repeats, other cases teach more than the same ones again.
const MOST_USEFUL_REPEATS: u64 = 200;
/// More open findings than this are sampled, even if no sample is likely to settle the question.
const MOST_OPEN_FINDINGS: u64 = 100;
/// Such a sample has this many rows for each arm.
const ROWS_AN_ARM: u64 = 30;
/// Sizes are chosen to give a verdict this often, if the truth is as it was seen.
pub const POWER: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum NextStep {
    /// Make the calls that failed or are missing.
    Resume { attempts: u64 },
    /// Rule on what the graders left open, which calls no model.
    Audit {
        open_findings: u64,
        /// The rows of a random sample to rule on; null if it is less work to rule on every open finding.
        sample: Option<u64>,
        /// The metric to weight it for, if only one is in question.
        metric: Option<Metric>,
        /// Whether so many would likely settle it, if the truth is as it is estimated.
        is_enough: bool,
    },
    /// Grow the run to so many repeats. The cost is of the added calls, and null if a call was unpriced.
    Extend { repeats: u64, calls: u64, cost_usd: Option<f64> },
    /// Add so many cases.
    MoreCases { cases: u64, calls: u64, cost_usd: Option<f64> },
    /// No size within reason would settle it.
    Nothing,
}

impl NextStep {
    /// The command that takes this step on the run in `folder`, as words.
    pub fn command(self, folder: &str) -> Option<Vec<String>> {
        let words = |words: &[&str]| Some(["blindrun"].iter().chain(words).map(|word| (*word).to_owned()).collect());
        match self {
            NextStep::Resume { .. } => words(&["resume", folder, "--retry-failed"]),
            NextStep::Audit { sample: Some(rows), metric, .. } => {
                let (rows, metric) = (rows.to_string(), metric.map(|metric| name_of(&metric)));
                let metric = Vec::from_iter(metric.iter().flat_map(|metric| ["--metric", metric]));
                words(&[&["adjudicate", folder, "--sample", &rows][..], &metric, &["--export", "sample.csv"]].concat())
            }
            NextStep::Audit { .. } => words(&["adjudicate", folder, "--export", "open.csv"]),
            NextStep::Extend { repeats, .. } => words(&["extend", folder, "--repeats", &repeats.to_string()]),
            // Recordings are read when a run starts.
            NextStep::MoreCases { calls: 0, .. } => words(&["run"]),
            NextStep::MoreCases { .. } => words(&["extend", folder, "--cases", "*"]),
            NextStep::Nothing => None,
        }
    }
}

/// How much a run holds, over all its arms.
#[derive(Clone, Copy, Debug)]
pub struct RunSize {
    /// `None` if an arm that matters is recorded, and so cannot be repeated at will.
    pub repeats: Option<u32>,
    pub cases: u64,
    /// Of the largest arm.
    pub attempts: u64,
    pub cost: Cost,
    pub unanswered: u64,
    pub open_findings: u64,
    pub unruled: UnruledFindings,
}

impl RunSize {
    pub fn of(tally: &Tally, repeats: Option<u32>) -> RunSize {
        let arms = || tally.arms.values();
        let attempts = arms().map(|arm| arm.cases.values().flat_map(|case| case.all_efforts()).count());
        let reviews = arms().flat_map(|arm| arm.cases.values()).flat_map(|case| case.attempts.values().flatten());
        RunSize {
            repeats,
            cases: arms().map(|arm| arm.cases.len()).max().unwrap_or(0) as u64,
            attempts: attempts.max().unwrap_or(0) as u64,
            cost: total_cost(arms().flat_map(|arm| arm.cases.values()), &SEPARATE_MODES),
            unanswered: tally
                .efforts()
                .filter(|effort| effort.is_called && (effort.is_owed || effort.has_failed))
                .count() as u64,
            open_findings: reviews.map(|attempt| u64::from(attempt.result.open)).sum(),
            unruled: UnruledFindings::of(tally),
        }
    }

    /// Two runs that would grow together.
    pub fn and(self, other: RunSize) -> RunSize {
        RunSize {
            repeats: self.repeats.zip(other.repeats).map(|(ours, theirs)| ours.max(theirs)),
            cases: self.cases.max(other.cases),
            attempts: self.attempts.max(other.attempts),
            cost: [self.cost, other.cost].into_iter().sum(),
            unanswered: self.unanswered + other.unanswered,
            open_findings: self.open_findings + other.open_findings,
            unruled: self.unruled.and(other.unruled),
        }
    }

    /// The rulings to make on `metrics`, if any would help. `is_enough` says whether a sample of so many rows would
    /// likely give a verdict.
    pub fn audit_step(&self, metrics: &[AuditedMetric], is_enough: impl Fn(u64) -> bool) -> Option<NextStep> {
        let (UnruledFindings { arms, draws, blank_rows, attempts_outside, .. }, open_findings) =
            (self.unruled, self.open_findings);
        // A sheet holds the findings of every arm, also of those that are not in question.
        let (findings, all_open) = (self.unruled.findings(metrics), self.unruled.open_findings());
        let needed = if blank_rows > 0 { None } else { rows_needed(findings, is_enough) };
        let sample = match needed {
            _ if metrics.is_empty() => None,
            _ if blank_rows > 0 => Some(blank_rows),
            Some(rows) if draws > 0 || rows < all_open => Some(rows),
            None if attempts_outside > 0 || (draws == 0 && all_open > MOST_OPEN_FINDINGS) => {
                Some(findings.min(ROWS_AN_ARM * arms).max(1))
            }
            None if draws > 0 => return None,
            _ => None,
        };
        let metric = if let [only] = metrics { sample.and(Some(only.metric())) } else { None };
        (sample.is_some() || open_findings > 0).then_some(NextStep::Audit {
            open_findings,
            sample,
            metric,
            is_enough: needed.is_some(),
        })
    }

    /// `is_mostly_unknown` says that unknowns, more than chance, stand in the way.
    /// `is_settled` says whether so many times the attempts would likely give a verdict.
    pub fn next_step(
        &self,
        is_mostly_unknown: bool,
        audit: impl FnOnce() -> Option<NextStep>,
        is_settled: impl Fn(f64) -> bool,
    ) -> NextStep {
        if is_mostly_unknown && self.unanswered > 0 {
            return NextStep::Resume { attempts: self.unanswered };
        } else if let Some(step) = is_mostly_unknown.then(audit).flatten() {
            return step;
        }
        let grow = |now: u64, most: u64| {
            let growth = |size: u64| size as f64 / now as f64;
            let most = most.min((now as f64 * most_growth(self.attempts)) as u64);
            let size = least_that(now, most, |size| is_settled(growth(size)))?;
            let (added, Cost { usd, calls, unpriced_calls, .. }) = (growth(size) - 1.0, self.cost);
            Some((size, (calls as f64 * added).round() as u64, (unpriced_calls == 0).then_some(usd * added)))
        };
        let by_repeats = self.repeats.and_then(|repeats| grow(repeats.into(), MOST_USEFUL_REPEATS));
        let by_repeats = by_repeats.map(|(repeats, calls, cost_usd)| NextStep::Extend { repeats, calls, cost_usd });
        let more_cases = |(size, calls, cost_usd)| NextStep::MoreCases { cases: size - self.cases, calls, cost_usd };
        by_repeats.or_else(|| grow(self.cases, u64::MAX).map(more_cases)).unwrap_or(NextStep::Nothing)
    }
}

/// The most that it is reasonable for an arm of so many attempts to grow by.
pub fn most_growth(attempts: u64) -> f64 {
    MOST_GROWTH.max(FEW_ATTEMPTS / attempts.max(1) as f64)
}

/// A stricter level, which a size must meet on the results so far for chance to leave it its verdict at `level`.
pub fn with_room_for_chance(level: f64) -> f64 {
    stats::normal_level(stats::normal_quantile(level) + stats::normal_quantile(POWER))
}

/// Whether unknowns make up at least a third of the width of `limits`.
pub fn is_mostly_unknown(bounds: Range, limits: Range) -> bool {
    bounds.high > bounds.low && 3.0 * (bounds.high - bounds.low) >= limits.high - limits.low
}

/// The sample that would narrow the primary metric of a run with no gates, if much is open or its audit is unfinished.
pub fn without_gates(experiment: &Experiment, tally: &Tally) -> Option<NextStep> {
    let metric = AuditedMetric::of(experiment.primary().1).filter(|_| experiment.all_gates().is_empty())?;
    let step = RunSize::of(tally, None).audit_step(&[metric], |_| false);
    step.filter(|step| matches!(step, NextStep::Audit { sample: Some(_), .. }))
}

/// What would decide the gates that are inconclusive, an escalation's among them; `None` if none is.
pub fn for_gates(experiment: &Experiment, tally: &Tally, open: &[&Gate], repeats: Option<u32>) -> Option<NextStep> {
    let are_decided = |read: gates::RangeReader<'_>| {
        open.iter().all(|gate| gates::evaluate_by(gate, experiment, tally, read).verdict != GateVerdict::Inconclusive)
    };
    let is_settled = |growth: f64| {
        let analysis = tally.analysis.extended(growth);
        are_decided(&|gate, metric, scope, baseline| {
            let [scope, baseline] = [Some(scope), baseline].map(|it| it.map(|it| Scope { analysis, ..it.clone() }));
            let subject = GateSubject::of(metric, &scope?, baseline.as_ref())?;
            let Some(confidence) = gate.level() else { return Some(subject.bounds(gate)) };
            subject.limits(gate, with_room_for_chance(subject.level(gate, confidence, analysis, growth)), growth)
        })
    };
    let shown = |gate: &Gate, metric, scope: &Scope<'_>, baseline: Option<&Scope<'_>>| {
        Some(GateSubject::of(metric, scope, baseline)?.bounds(gate))
    };
    let size = (!open.is_empty()).then(|| RunSize::of(tally, repeats))?;
    // A sample says nothing of a single case.
    let on_arms = open.iter().filter(|gate| gate.per.is_none()).flat_map(|gate| gate.flattened());
    let metrics = on_arms.filter_map(|gate| AuditedMetric::of(gate.metric?)).collect::<BTreeSet<_>>();
    let metrics = Vec::from_iter(metrics);
    let is_enough = |rows| {
        let sample = size.unruled.plan(rows, &metrics);
        are_decided(&|gate, metric, scope, baseline| {
            GateSubject::foreseen(metric, scope, baseline, sample)?.range(gate, scope.analysis)
        })
    };
    // A gate that the bounds themselves leave open is one that no size would decide.
    Some(size.next_step(!are_decided(&shown), || size.audit_step(&metrics, is_enough), is_settled))
}
