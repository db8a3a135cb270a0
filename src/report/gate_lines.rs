//! Gates for people: in the units of the tables beside them, and with the cases that stand in a gate's way.

use serde::Serialize;

use super::RunReport;
use super::figures::{self, decimal};
use super::terminal::{Cell, Tone};
use crate::corpus;
use crate::experiment::Mode;
use crate::experiment::gate::{Gate, Quantity};
use crate::experiment::metric::Metric;
use crate::score::gates::{Check, GateResult, GateVerdict};
use crate::score::summary::CaseSummary;
use crate::support::names::name_of;

/// Enough to write any limit that a person would type.
const ALL_PLACES: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct GateLine {
    pub verdict: Cell,
    pub description: String,
    /// Worst first.
    pub checks: Vec<CheckLine>,
    /// It holds, and only of control arms, so a reader need not see it.
    pub is_routine: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckLine {
    pub verdict: Cell,
    pub text: String,
    pub arm: String,
    /// Those that make it fail or leave it undecided, worst first.
    pub cases: Vec<String>,
}

impl GateLine {
    pub fn of(gate: &GateResult, report: &RunReport) -> GateLine {
        let mut checks: Vec<&Check> = gate.checks.iter().collect();
        checks.sort_by_key(|check| check.verdict);
        let line = |check: &Check| {
            let rule = rule_of(check, &gate.gate);
            CheckLine {
                verdict: gate_verdict(check.verdict),
                text: check_text(check, &rule),
                arm: check.arm.clone(),
                cases: cases_at_fault(check, &rule, report),
            }
        };
        GateLine {
            verdict: gate_verdict(gate.verdict),
            description: description(&gate.gate),
            checks: checks.into_iter().map(line).collect(),
            is_routine: is_routine(gate, report),
        }
    }

    /// The checks that explain the verdict, `most` at most, and how many others there are.
    pub fn evidence(&self, most: usize) -> (Vec<&CheckLine>, usize) {
        let explains = |check: &&CheckLine| match self.verdict.tone {
            Tone::Good => check.verdict.tone == Tone::Good,
            _ => check.verdict.tone != Tone::Good,
        };
        let shown: Vec<_> = self.checks.iter().filter(explains).take(most).collect();
        let others = self.checks.len() - shown.len();
        (shown, others)
    }
}

impl CheckLine {
    /// Its text, and then `most` of its cases.
    pub fn with_cases(&self, most: usize) -> String {
        match self.cases.len() {
            0 => self.text.clone(),
            _ => format!("{}; see {}", self.text, figures::listed(&self.cases, most)),
        }
    }
}

pub fn is_routine(gate: &GateResult, report: &RunReport) -> bool {
    gate.verdict == GateVerdict::Pass && gate.checks.iter().all(|check| report.controls.contains(&check.arm))
}

pub fn description(gate: &Gate) -> String {
    gate.in_words(&|quantity, number| match quantity {
        Quantity::Value(metric) => in_full(metric, number, "%"),
        Quantity::Difference(metric) => in_full(metric, number, " points"),
        Quantity::Confidence => figures::percent(number),
    })
}

fn in_full(metric: Metric, number: f64, of_a_share: &str) -> String {
    match metric {
        Metric::CostPerAttempt => format!("${}", decimal(number, ALL_PLACES)),
        _ if metric.is_share() => format!("{}{of_a_share}", decimal(number * 100.0, ALL_PLACES - 2)),
        _ => format!("{}s", decimal(number, ALL_PLACES)),
    }
}

fn gate_verdict(verdict: GateVerdict) -> Cell {
    let tone = match verdict {
        GateVerdict::Pass => Tone::Good,
        GateVerdict::Fail => Tone::Bad,
        GateVerdict::Inconclusive => Tone::Unsure,
    };
    Cell::new(name_of(&verdict), tone)
}

/// The gate, or the one of its alternatives, that `check` was made for.
fn rule_of(check: &Check, gate: &Gate) -> Gate {
    let is_its = |rule: &Gate| rule.metric == Some(check.metric) && rule.against == check.against;
    let inner = || gate.alternatives().map(|inner| rule_of(check, &inner)).find(is_its);
    if is_its(gate) { gate.clone() } else { inner().unwrap_or_else(|| gate.clone()) }
}

fn check_text(check: &Check, rule: &Gate) -> String {
    let metric = check.metric;
    let is_difference = check.against.is_some() && rule.ratio.is_none();
    let (least, most) = rule.allowed(metric);
    let number = |value: f64| {
        let rounded = |it: f64| figures::value(metric, it.abs());
        // A value is never rounded onto the limit that it misses.
        let looks_like = |limit: &f64| (value - limit).abs() > 1e-9 && rounded(value) == rounded(*limit);
        let size = match least.iter().chain(&most).any(looks_like) {
            _ if rule.ratio.is_some() => decimal(value, 4),
            true => in_full(metric, value.abs(), "%"),
            false => rounded(value),
        };
        let sign = if value < 0.0 { "-" } else { ["", "+"][usize::from(is_difference && value > 0.0)] };
        format!("{sign}{}", if is_difference { size.trim_end_matches('%') } else { &size })
    };
    let unit = if is_difference && metric.is_share() { " points" } else { "" };
    let range = match (check.low.map(number), check.high.map(number)) {
        (None, None) => "has no data".to_owned(),
        (None, Some(high)) => format!("is at most {high}{unit}"),
        (Some(_), None) if check.low == Some(0.0) => "is unknown".to_owned(),
        (Some(low), None) => format!("is at least {low}{unit}, with no upper bound"),
        (Some(low), Some(high)) if low == high => format!("is {low}{unit}"),
        (Some(low), Some(high)) => format!("is between {low} and {high}{unit}"),
    };
    let case = check.case.as_ref().map(|case| format!(" on {case}")).unwrap_or_default();
    let is_implied = check.mode == Mode::Single || metric.own_mode().is_some();
    let mode = if is_implied { String::new() } else { format!(" in {} mode", name_of(&check.mode)) };
    let relation = check
        .against
        .as_ref()
        .map_or(String::new(), |other| format!(" {} {other}'s", if is_difference { "minus" } else { "divided by" }));
    let level = rule.level().filter(|_| check.low.or(check.high).is_some());
    let level = match level.map(figures::percent) {
        Some(level) if check.is_audited => format!(", by the audit's one-sided {level} limits"),
        Some(level) => format!(", by one-sided {level} limits"),
        None if check.is_audited => ", by the audit".to_owned(),
        None => String::new(),
    };
    format!("{}{case}{mode}: {}{relation} {range}{level}", check.arm, name_of(&metric))
}

/// A share on one case, at its two extremes.
fn share_on(case: &CaseSummary, metric: Metric) -> Option<(f64, f64)> {
    let of = |passed: u64, undecided: u64, all: u64| {
        (all > 0).then(|| (passed as f64 / all as f64, (passed + undecided) as f64 / all as f64))
    };
    match metric {
        Metric::SequencePassRate => of(case.sequences.passed, case.sequences.undecided, case.sequences.total()),
        Metric::LoopPassRate => of(case.loops.passed, case.loops.undecided, case.loops.total()),
        _ => case.metrics.get(&metric)?.map(|measure| (measure.low, measure.high.unwrap_or(1.0))),
    }
}

/// For a gate that failed, the cases that surely pull the wrong way. For one that is undecided, those that may.
fn cases_at_fault(check: &Check, rule: &Gate, report: &RunReport) -> Vec<String> {
    let metric = check.metric;
    let is_by_case = metric.is_share() && (check.mode == Mode::Single || metric.own_mode().is_some());
    let is_wanted = is_by_case && check.verdict != GateVerdict::Pass && check.case.is_none();
    let Some(arm) = report.arms.get(&check.arm).filter(|_| is_wanted) else { return Vec::new() };
    let (least, most) = rule.allowed(metric);
    let is_too_low = least.is_some_and(|least| most.is_none() || check.low.is_some_and(|low| low < least));
    // As shortfalls from the best value, the surest first.
    let shortfall = |(low, high): (f64, f64)| if is_too_low { (1.0 - high, 1.0 - low) } else { (low, high) };
    let fault = |name: &str| {
        let (sure, possible) = shortfall(share_on(arm.cases.get(name)?, metric)?);
        let baseline = match &check.against {
            Some(other) => shortfall(share_on(report.arms.get(other)?.cases.get(name)?, metric)?),
            None => (0.0, 0.0),
        };
        let fault = if check.verdict == GateVerdict::Fail { sure - baseline.1 } else { possible - baseline.0 };
        (fault > 1e-9).then(|| (fault, name.to_owned()))
    };
    let names: Vec<&String> = arm.cases.keys().collect();
    let mut cases: Vec<_> =
        corpus::select(&names, &rule.cases, &mut Vec::new()).into_iter().filter_map(fault).collect();
    cases.sort_by(|a, b| b.0.total_cmp(&a.0));
    cases.into_iter().map(|(_, name)| name).collect()
}
