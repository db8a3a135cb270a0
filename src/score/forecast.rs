//! What a size can show: the gates that cannot pass at it however well the reviewer does, and the least gain it can see.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::advice::POWER;
use super::analysis::Analysis;
use super::attempt::{Attempt, AttemptResult};
use super::compare::{PRIMARY_SHARE, level_for};
use super::copies;
use super::effort::Effort;
use super::gates::{self, GateVerdict};
use super::metrics::Scope;
use super::sample::{Range, Sample};
use super::series::Series;
use super::stats::means::{Amounts, MeanDifference};
use super::stats::quantiles::{QuantileDifference, Sorted};
use super::stats::rates::RateDifference;
use super::stats::strata::{Stratum, each_arm, mean_and_variance};
use super::stats::{bisect, normal_quantile};
use super::subject::GateSubject;
use super::tally::{ReplayRow, Tally};
use crate::experiment::Mode;
use crate::experiment::gate::Gate;
use crate::experiment::metric::Metric;
use crate::experiment::plan::Plan;
use crate::grade::findings::Detection;
use crate::grade::unit::Work;

/// Two, since the stability metrics have no data with one.
const MODEL_REPEATS: u64 = 2;
const MOST_REPEATS: u64 = 1 << 17;
/// More timings than this change no forecast, and would only take memory.
const MOST_TIMINGS: u64 = 100_000;
/// The same for each arm of a pair.
const MOST_PAIRED: u64 = 2_000;
/// The variance of the difference between two attempts, when each is a coin's toss.
const MOST_NOISE: f64 = 0.5;

#[derive(Clone, Debug, Serialize)]
pub struct Shortfall {
    pub gate: String,
    /// The fewest repeats with which it could pass; null if no number is enough.
    pub repeats_needed: Option<u64>,
    pub message: String,
}

pub fn shortfalls(plan: &Plan) -> Vec<Shortfall> {
    let experiment = &plan.inputs.experiment;
    let gates = experiment.all_gates();
    if gates.is_empty() {
        return Vec::new();
    }
    let (tally, repeats) = flawless(plan);
    let shortfall = |gate: &Gate| {
        let passes = |repeats: u64| {
            let analysis = Analysis::planned(experiment, repeats as u32);
            let read = |gate: &Gate, metric, scope: &Scope<'_>, _: Option<&Scope<'_>>| {
                best(gate, metric, scope, analysis, repeats)
            };
            gates::evaluate_by(gate, experiment, &tally, &read).verdict == GateVerdict::Pass
        };
        if passes(repeats) {
            return None;
        }
        let repeats_needed = least_that(repeats, MOST_REPEATS, passes);
        let has_margin = gate.flattened().iter().any(|gate| gate.margin.is_some());
        let premise =
            if has_margin { "if the arms are alike, even both flawless" } else { "even with flawless results" };
        let remedy = repeats_needed
            .map_or("no number of repeats is enough".to_owned(), |needed| format!("it takes at least {needed}"));
        let message = format!("gate `{gate}` cannot pass with `repeats: {repeats}`, {premise}; {remedy}");
        Some(Shortfall { gate: gate.to_string(), repeats_needed, message })
    };
    gates.iter().filter_map(shortfall).collect()
}

/// The least number above `too_few`, and `most` at most, for which `is_enough` holds.
pub fn least_that(mut too_few: u64, most: u64, is_enough: impl Fn(u64) -> bool) -> Option<u64> {
    let doubled = |size: &u64| (*size < most).then(|| size.saturating_mul(2).min(most));
    let mut enough = std::iter::successors(doubled(&too_few.max(1)), doubled).find(|size| is_enough(*size))?;
    while enough - too_few > 1 {
        let middle = enough.midpoint(too_few);
        *if is_enough(middle) { &mut enough } else { &mut too_few } = middle;
    }
    Some(enough)
}

/// The range that the gate would be held to with the results that suit it best.
fn best(gate: &Gate, metric: Metric, scope: &Scope<'_>, analysis: Analysis, repeats: u64) -> Option<Range> {
    let shape = scope.sample(metric)?;
    let (growth, scaled) = (repeats as f64 / MODEL_REPEATS as f64, shape.n() / MODEL_REPEATS * repeats);
    if gate.against.is_some() {
        let level = analysis.level(gate.level()?);
        let lead = match shape {
            Sample::Rate { trials, .. } => {
                let lead = f64::from(gate.gain.is_some());
                RateDifference::foreseen(lead, 0.0, trials * growth, repeats as f64).lower(level)
            }
            _ => can_be_bounded(&shape, scope, repeats, level).then_some(f64::MAX)?,
        };
        let as_difference = if metric.higher_is_better() { lead } else { -lead };
        return Some(Range::exactly(if gate.ratio.is_some() { 0.0 } else { as_difference }));
    }
    let value = match (gate.min, gate.max) {
        (Some(min), Some(max)) => min.midpoint(max),
        (Some(min), None) => min.max(1.0),
        (None, _) => 0.0,
    };
    let share = Range::exactly(value);
    let sample = match shape {
        Sample::Rate { trials, .. } => Sample::Rate { share, n: scaled, trials: trials * growth },
        Sample::Descriptive { n, .. } => (repeats > 1).then_some(Sample::Descriptive { share, n })?,
        Sample::Quantile { share, .. } => {
            let seconds = vec![value; scaled.min(MOST_TIMINGS) as usize];
            let seconds: std::sync::Arc<[f64]> = seconds.into();
            Sample::Quantile { share, least: seconds.clone(), most: seconds }
        }
        Sample::Cost { .. } => {
            let priced = |series| Series { values: vec![share; repeats.min(2) as usize], ..series };
            Sample::cost(&scope.bills().into_iter().map(priced).collect::<Vec<_>>())?
        }
    };
    GateSubject::Own(sample).range(gate, analysis)
}

/// Whether so many repeats can bound a difference in cost or latency at all. If they can, a large enough one passes.
fn can_be_bounded(shape: &Sample, scope: &Scope<'_>, repeats: u64, level: f64) -> bool {
    let series = scope.bills();
    let each = repeats.min(MOST_PAIRED.div_ceil(series.len().max(1) as u64).max(2));
    // Timings never tie.
    let stratum = |(at, series): (usize, &Series<'_, Range>)| {
        let first: Vec<f64> = (0..each).map(|repeat| 1.0 + (at as u64 * each + repeat) as f64 * 1e-9).collect();
        Stratum { second: first.iter().map(|value| value + 1.0).collect(), first, weight: series.weight }
    };
    let strata: Vec<Stratum<Vec<f64>>> = series.iter().enumerate().map(stratum).collect();
    match shape {
        Sample::Quantile { share, .. } => {
            let sorted = each_arm(&strata, |values| Sorted::of(values.iter().copied()));
            QuantileDifference::of(sorted, *share, 0.0).is_some_and(|lead| lead.exceeds_pivot(level))
        }
        _ => {
            let amounts = each_arm(&strata, |values| Amounts::of(values.iter().copied()));
            MeanDifference::of(&amounts).reach_below(level).is_finite()
        }
    }
}

/// The least gain in the primary metric that a comparison of two arms would likely call better.
#[derive(Clone, Debug, Serialize)]
pub struct VisibleGain {
    pub metric: Metric,
    /// Null if even the largest would not be.
    pub gain: Option<f64>,
    /// How often a gain of that size would be.
    pub power: f64,
    /// The run whose cases showed how much attempts vary. With none, they are taken to vary as much as they can.
    pub from: Option<String>,
}

impl VisibleGain {
    /// `None` unless the primary metric is a rate that the plan measures. `earlier` is a run with its [`noise`].
    pub fn of(plan: &Plan, earlier: Option<(String, f64)>) -> Option<VisibleGain> {
        let (experiment, (tally, repeats)) = (&plan.inputs.experiment, flawless(plan));
        let (mode, metric) = experiment.primary();
        let sample = tally.scope(tally.arms.values().next()?.cases.values(), mode).sample(metric)?;
        let Sample::Rate { trials, .. } = sample else { return None };
        let trials = trials / MODEL_REPEATS as f64 * repeats as f64;
        let level = level_for(Analysis::planned(experiment, repeats as u32), PRIMARY_SHARE);
        let (from, noise) = earlier.unzip();
        let is_seen = |gain: f64| {
            // Where attempts never varied, those that make up the gain still will.
            let noise = noise.map_or(MOST_NOISE * (1.0 - gain * gain), |noise| noise.max(gain * (1.0 - gain)));
            let unlucky = gain - normal_quantile(POWER) * (noise / trials).sqrt();
            RateDifference::foreseen(unlucky, noise, trials, repeats as f64).is_above(0.0, level)
        };
        Some(VisibleGain { metric, gain: is_seen(1.0).then(|| bisect(1.0, 0.0, is_seen)), power: POWER, from })
    }
}

/// The variance of the difference between two attempts at one snapshot, going by an earlier run's tally of the cases
/// that `plan` has too. Repeats show it; without them arms do, and without those the cases' own spread must.
pub fn noise(plan: &Plan, earlier: &Tally) -> Option<f64> {
    let (mode, metric) = plan.inputs.experiment.primary();
    let contents: BTreeSet<_> = plan.inputs.cases.values().map(copies::content).collect();
    let (mut repeats, mut arms) = (Vec::new(), BTreeMap::<_, Vec<f64>>::new());
    for arm in earlier.arms.values() {
        let shared = arm.cases.values().filter(|case| case.content.is_some_and(|it| contents.contains(&it)));
        for series in earlier.scope(shared, mode).rate_parts(metric)? {
            // An attempt of which nothing is known shows nothing of how attempts vary.
            let known = series.values.iter().filter(|part| part.hits.high - part.hits.low < part.of);
            let shares: Vec<f64> = known.map(|part| part.hits.low.midpoint(part.hits.high) / part.of).collect();
            arms.entry(series.place).or_default().extend(&shares);
            repeats.push(shares);
        }
    }
    let all = vec![repeats.concat()];
    [repeats, arms.into_values().collect(), all].into_iter().find_map(|groups| {
        let variance = |group: &Vec<f64>| mean_and_variance(group.iter().copied()).1 * group.len() as f64;
        let variances: Vec<f64> = groups.iter().filter(|group| group.len() > 1).map(variance).collect();
        (!variances.is_empty()).then(|| (2.0 * variances.iter().sum::<f64>() / variances.len() as f64).min(MOST_NOISE))
    })
}

/// A tally in which every arm got everything right, and the most repeats that any arm has.
fn flawless(plan: &Plan) -> (Tally, u64) {
    let (mut tally, mut repeats) = (Tally::new(&plan.inputs, Analysis::FIXED_SIZE), 1);
    let effort = Effort::FREE;
    for unit in plan.schedule.units().inspect(|unit| repeats = unit.repeat.max(repeats)).filter(|unit| unit.repeat == 1)
    {
        let case = tally.arms.get_mut(&unit.arm).and_then(|arm| arm.cases.get_mut(&unit.case));
        let Some((case, source)) = case.zip(plan.inputs.cases.get(&unit.case)) else { continue };
        let Work::Attempt(snapshot) = unit.work else {
            let mode = if unit.work == Work::Loop { Mode::Loop } else { Mode::Sequential };
            case.replays.insert(mode, vec![ReplayRow { passed: Some(true), effort }; MODEL_REPEATS as usize]);
            continue;
        };
        let Some(expectation) = source.key.snapshots.get(&snapshot) else { continue };
        let result = AttemptResult {
            expected: expectation.verdict(),
            verdict: Some(expectation.verdict()),
            is_unknown: false,
            detections: expectation.defects.iter().map(|_| Detection::Found).collect(),
            matched: expectation.defects.len() as u32,
            real: 0,
            wrong: 0,
            open: 0,
            findings: 0,
            asserts_absent_defect: Some(false),
            is_presumed_clean: false,
            for_audit: Default::default(),
        };
        let attempt = Attempt { result: result.into(), review: Default::default(), effort };
        case.attempts.insert(snapshot, vec![attempt; MODEL_REPEATS as usize]);
    }
    (tally, repeats.into())
}
