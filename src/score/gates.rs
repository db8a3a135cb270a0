//! Holds metrics to their gates. A gate passes at its worst bound, fails at its best, and is otherwise inconclusive.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::metrics::Scope;
use super::sample::Range;
use super::subject::GateSubject;
use super::tally::Tally;
use crate::corpus;
use crate::experiment::gate::Gate;
use crate::experiment::metric::Metric;
use crate::experiment::{Experiment, Mode};

/// Sums of thirds must still meet a bound that they equal.
const ROUNDING: f64 = 1e-9;

/// In order from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GateVerdict {
    Fail,
    Inconclusive,
    Pass,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GateResult {
    pub verdict: GateVerdict,
    /// The gate in words.
    pub description: String,
    pub gate: Gate,
    /// Each bound that was checked: per arm, and per mode, case and alternative where the gate has those.
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub verdict: GateVerdict,
    pub metric: Metric,
    pub arm: String,
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    /// With an arm here, `low` and `high` limit the difference from it, or the ratio to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<String>,
    /// The range that was held to the bound; both ends are null with no data, and either if it is unbounded.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// They are limits of the audit's estimate, which allow for its sampling, and not the metric's bounds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_audited: bool,
}

/// Gives the range that a gate's bound is held to, from the arm's scope and that of `against`.
pub type RangeReader<'a> = &'a dyn Fn(&Gate, Metric, &Scope<'_>, Option<&Scope<'_>>) -> Option<Range>;

pub fn evaluate(gate: &Gate, experiment: &Experiment, tally: &Tally) -> GateResult {
    evaluate_by(gate, experiment, tally, &observed)
}

pub fn evaluate_by(gate: &Gate, experiment: &Experiment, tally: &Tally, read: RangeReader<'_>) -> GateResult {
    let mut gauge = Gauge { experiment, tally, read, checks: Vec::new() };
    let verdict = all(gate.arms(experiment).into_iter().map(|arm| gauge.on_arm(gate, arm, None)));
    GateResult { verdict, description: gate.to_string(), gate: gate.clone(), checks: gauge.checks }
}

/// Whether `gate` passes only because undecided matches were credited.
pub fn passes_only_by_combined_recall(result: &GateResult, experiment: &Experiment, tally: &Tally) -> bool {
    fn strict(gate: &Gate) -> Gate {
        let metric = gate.metric.map(|metric| if metric == Metric::CombinedRecall { Metric::Recall } else { metric });
        Gate { metric, any: gate.any.iter().map(strict).collect(), ..gate.clone() }
    }
    let strict = strict(&result.gate);
    result.verdict == GateVerdict::Pass
        && strict != result.gate
        && evaluate(&strict, experiment, tally).verdict != GateVerdict::Pass
}

fn observed(gate: &Gate, metric: Metric, scope: &Scope<'_>, baseline: Option<&Scope<'_>>) -> Option<Range> {
    GateSubject::of(metric, scope, baseline)?.range(gate, scope.analysis)
}

/// The worst verdict. Nothing checked is nothing shown.
fn all(verdicts: impl IntoIterator<Item = GateVerdict>) -> GateVerdict {
    verdicts.into_iter().min().unwrap_or(GateVerdict::Inconclusive)
}

pub fn hold(range: Option<Range>, min: Option<f64>, max: Option<f64>) -> GateVerdict {
    let Some(Range { low, high }) = range else { return GateVerdict::Inconclusive };
    let (min, max) = (min.unwrap_or(f64::NEG_INFINITY), max.unwrap_or(f64::INFINITY));
    let (min, max) = (min - ROUNDING * min.abs(), max + ROUNDING * max.abs());
    if high < min || low > max {
        GateVerdict::Fail
    } else if low >= min && high <= max {
        GateVerdict::Pass
    } else {
        GateVerdict::Inconclusive
    }
}

struct Gauge<'a> {
    experiment: &'a Experiment,
    tally: &'a Tally,
    read: RangeReader<'a>,
    checks: Vec<Check>,
}

impl<'a> Gauge<'a> {
    /// With `only`, an enclosing `per: case` has already chosen the case.
    fn on_arm(&mut self, gate: &Gate, arm: &str, only: Option<&str>) -> GateVerdict {
        let arm = gate.arm.as_deref().unwrap_or(arm);
        if gate.per.is_some() && only.is_none() {
            let mut cases = self.cases(gate, arm, None);
            cases.retain(|case| self.applies(gate, arm, case));
            return all(cases.into_iter().map(|case| self.on_arm(gate, arm, Some(case))));
        }
        let Some(metric) = gate.metric else {
            let verdicts = gate.alternatives().map(|inner| self.on_arm(&inner, arm, only));
            return verdicts.max().unwrap_or(GateVerdict::Inconclusive);
        };
        let mut modes = gate.modes(metric, self.experiment);
        modes.retain(|mode| self.scope(gate, arm, only, *mode).efforts().next().is_some());
        all(modes.into_iter().map(|mode| {
            let baseline = gate.against.as_ref().map(|against| self.scope(gate, against, only, mode));
            let scope = self.scope(gate, arm, only, mode);
            let range = (self.read)(gate, metric, &scope, baseline.as_ref());
            let (min, max) = gate.allowed(metric);
            let verdict = hold(range, min, max);
            let (low, high) = range.map_or((None, None), Range::finite);
            self.checks.push(Check {
                verdict,
                metric,
                arm: arm.to_owned(),
                mode,
                case: only.map(str::to_owned),
                against: gate.against.clone(),
                low,
                high,
                is_audited: scope.under_audit(metric).is_some(),
            });
            verdict
        }))
    }

    fn applies(&self, gate: &Gate, arm: &str, case: &str) -> bool {
        match gate.metric {
            Some(metric) => gate
                .modes(metric, self.experiment)
                .into_iter()
                .any(|mode| self.scope(gate, arm, Some(case), mode).applies(metric)),
            None => gate.alternatives().any(|inner| self.applies(&inner, arm, case)),
        }
    }

    fn cases(&self, gate: &Gate, arm: &str, only: Option<&str>) -> Vec<&'a str> {
        let Some(arm) = self.tally.arms.get(arm) else { return Vec::new() };
        let is_wanted = |name: &&String| only.is_none_or(|only| only == *name);
        let names: Vec<&String> = arm.cases.keys().filter(is_wanted).collect();
        let selected = corpus::select(&names, &gate.cases, &mut Vec::new());
        selected.into_iter().filter_map(|name| Some(arm.cases.get_key_value(name)?.0.as_str())).collect()
    }

    fn scope(&self, gate: &Gate, arm: &str, only: Option<&str>, mode: Mode) -> Scope<'a> {
        let cases =
            self.cases(gate, arm, only).into_iter().filter_map(|name| self.tally.arms.get(arm)?.cases.get(name));
        let scope = self.tally.scope(cases, mode);
        Scope { audit: scope.audit.filter(|_| only.is_none()), ..scope }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::plan::Inputs;

    /// Of ten attempts on defective snapshots, eight find the defect, one misses it and one crashes.
    fn verdict(gate: &str) -> GateVerdict {
        let inputs = Inputs::sample(&format!("repeats: 5\ngates: [{{metric: recall, arm: new, {gate}}}]"));
        let tally = Tally::sample(&inputs, |unit| match (unit.case.as_str(), unit.repeat) {
            ("one", 1) => None,
            ("one", 2) => Some(false),
            _ => Some(true),
        });
        evaluate(&inputs.experiment.gates[0], &inputs.experiment, &tally).verdict
    }

    #[test]
    fn a_gate_passes_at_its_worst_bound_and_fails_at_its_best() {
        let verdicts = ["min: 0.8", "min: 0.85", "min: 0.91"].map(verdict);
        assert_eq!(verdicts, [GateVerdict::Pass, GateVerdict::Inconclusive, GateVerdict::Fail]);
    }

    #[test]
    fn a_gate_for_each_case_takes_the_worst() {
        assert_eq!(verdict("min: 0.9, cases: [two]"), GateVerdict::Pass);
        assert_eq!(verdict("min: 0.9, per: case"), GateVerdict::Fail);
    }
}
