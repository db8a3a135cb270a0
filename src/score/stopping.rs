//! Whether a run with `stop: early` has its answer after a round, or can no longer get one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::compare::ranking::{RankedPair, Ranking};
use super::gates::{self, GateVerdict};
use super::metrics::Scope;
use super::sample::Range;
use super::subject::GateSubject;
use super::tally::Tally;
use crate::experiment::Experiment;
use crate::experiment::gate::Gate;
use crate::experiment::metric::Metric;

/// A gate without `confidence` ends a run early only once it would hold at this one.
const CONFIDENCE_TO_STOP: f64 = 0.95;
/// The level of the limits that stand for the best that the rounds to come could plausibly bring.
const HOPE: f64 = 0.975;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// The gates, or without gates the primary metric, have their verdict.
    Settled,
    /// The remaining rounds could not plausibly bring one.
    Futile,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Prospect {
    Settled,
    Futile,
    Open,
}

/// Why to stop, if at all, when `tally` holds `made` of the experiment's repeats.
pub fn after_round(experiment: &Experiment, tally: &Tally, made: u32) -> Option<StopReason> {
    let growth = f64::from(experiment.repeats) / f64::from(made);
    let gates = experiment.all_gates();
    let verdicts: Vec<GateVerdict> =
        gates.iter().map(|gate| gates::evaluate_by(gate, experiment, tally, &sure).verdict).collect();
    // One failed gate settles the run's verdict. An escalation's gates come after its own, and settle nothing alone.
    if verdicts.iter().take(experiment.gates.len()).any(|verdict| *verdict == GateVerdict::Fail) {
        return Some(StopReason::Settled);
    }
    let prospect = if gates.is_empty() {
        let ((ranking, pairs), twins) = (Ranking::with_pairs(experiment, tally, |_| true), experiment.twins());
        // With `--against` the question is about each arm and its twin, and otherwise about neighbours.
        let is_asked = |pair: &&RankedPair| {
            let names = [pair.places.0, pair.places.1].map(|place| &ranking.arms[place].arm);
            let are_twins = twins.iter().any(|twins| names.contains(&&twins.before) && names.contains(&&twins.now));
            if twins.is_empty() { pair.places.1 == pair.places.0 + 1 } else { are_twins }
        };
        pairs.iter().filter(is_asked).map(|pair| of_pair(pair, growth)).max()
    } else {
        let prospect = |(gate, verdict)| match verdict {
            GateVerdict::Inconclusive => of_open_gate(gate, experiment, tally, growth),
            _ => Prospect::Settled,
        };
        gates.iter().zip(verdicts).map(prospect).max()
    };
    match prospect? {
        Prospect::Settled => Some(StopReason::Settled),
        Prospect::Futile => Some(StopReason::Futile),
        Prospect::Open => None,
    }
}

fn sure(gate: &Gate, metric: Metric, scope: &Scope<'_>, baseline: Option<&Scope<'_>>) -> Option<Range> {
    let level = scope.analysis.level(gate.level().unwrap_or(CONFIDENCE_TO_STOP));
    GateSubject::of(metric, scope, baseline)?.limits(gate, level, 1.0)
}

fn of_pair(pair: &RankedPair, growth: f64) -> Prospect {
    let RankedPair { contrast, level, is_apart, .. } = pair;
    let at_best =
        || Some(at_best(contrast.bounds(), contrast.limits(HOPE)?, contrast.interval(*level, growth)?, growth));
    match at_best() {
        _ if *is_apart => Prospect::Settled,
        Some((rise, fall)) if rise <= 0.0 && fall >= 0.0 => Prospect::Futile,
        _ => Prospect::Open,
    }
}

fn of_open_gate(gate: &Gate, experiment: &Experiment, tally: &Tally, growth: f64) -> Prospect {
    let could_be = |wanted: GateVerdict| {
        let read = |gate: &Gate, metric, scope: &Scope<'_>, baseline: Option<&Scope<'_>>| {
            let (rise, fall) = final_limits(gate, metric, scope, baseline, growth).unwrap_or((f64::MAX, f64::MIN));
            let (min, max) = gate.allowed(metric);
            let (min, max) = (min.unwrap_or(f64::MIN), max.unwrap_or(f64::MAX));
            // A value that `hold` gives the wanted verdict, if the limits could come to it.
            match wanted {
                GateVerdict::Pass => (rise >= min && fall <= max).then(|| Range::exactly(0.0_f64.max(min).min(max))),
                _ if rise > max => Some(Range::exactly(f64::INFINITY)),
                _ => (fall < min).then(|| Range::exactly(f64::NEG_INFINITY)),
            }
        };
        gates::evaluate_by(gate, experiment, tally, &read).verdict == wanted
    };
    if could_be(GateVerdict::Pass) || could_be(GateVerdict::Fail) { Prospect::Open } else { Prospect::Futile }
}

/// `None` where nothing can be ruled out, as for a gate without `confidence`, which the last round always decides.
fn final_limits(
    gate: &Gate,
    metric: Metric,
    scope: &Scope<'_>,
    baseline: Option<&Scope<'_>>,
    growth: f64,
) -> Option<(f64, f64)> {
    let (level, subject) = (scope.analysis.level(gate.level()?), GateSubject::of(metric, scope, baseline)?);
    Some(at_best(subject.bounds(gate), subject.limits(gate, HOPE, 1.0)?, subject.limits(gate, level, growth)?, growth))
}

/// The highest that the lower limit could plausibly be after the last round, and the lowest that the upper one could:
/// with the truth at the far end of `plausible`, luck on its side, and all that is unknown settled in its favour.
fn at_best(bounds: Range, plausible: Range, at_the_end: Range, growth: f64) -> (f64, f64) {
    let (made, left) = (growth.recip(), 1.0 - growth.recip());
    let drift = left + (made * left).sqrt();
    let rise = bounds.high + drift * (plausible.high - bounds.high) - (bounds.low - at_the_end.low);
    let fall = bounds.low - drift * (bounds.low - plausible.low) + (at_the_end.high - bounds.high);
    if rise.is_finite() && fall.is_finite() { (rise, fall) } else { (f64::MAX, f64::MIN) }
}
