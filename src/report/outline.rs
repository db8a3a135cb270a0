//! What a report says to a person, in the order of reading. The terminal, Markdown and HTML only lay it out.

use serde::Serialize;

use super::arms::{self, Section};
use super::figures::{self, count};
use super::terminal::{Cell, List, Tone};
use super::{RunReport, RunVerdict, history};
use crate::agent::entry::AgentKind;
use crate::experiment::Mode;
use crate::experiment::gate::Gate;
use crate::experiment::metric::Metric;
use crate::run::splitting::SplitterReport;
use crate::sandbox::AgentIsolation;
use crate::score::difficulty::Difficulty;
use crate::score::gates::{Check, GateResult, GateVerdict};
use crate::score::summary::CaseSummary;
use crate::support::names::name_of;
use crate::support::printable::shortened;

const LONGEST_MESSAGE: usize = 300;

#[derive(Clone, Debug, Serialize)]
pub struct Outline {
    pub verdict: Cell,
    pub reason: String,
    /// The size of the run, in one line.
    pub scope: String,
    /// What limits the claim that the run can make.
    pub caveats: Vec<String>,
    pub gates: Vec<GateLine>,
    /// Those that never change the verdict.
    pub further_gates: Vec<GateGroup>,
    pub arms: Vec<String>,
    pub sections: Vec<Section>,
    /// One message for each arm and kind of failure.
    pub failures: Vec<Remark>,
    /// Worst first.
    pub looks: Vec<Remark>,
    /// The grades that regrading and rulings changed.
    pub changes: Vec<List>,
}

#[derive(Clone, Debug, Serialize)]
pub struct GateGroup {
    pub title: String,
    pub note: String,
    pub gates: Vec<GateLine>,
}

#[derive(Clone, Debug, Serialize)]
pub struct GateLine {
    pub verdict: Cell,
    pub description: String,
    /// Worst first.
    pub checks: Vec<CheckLine>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckLine {
    pub verdict: Cell,
    pub text: String,
}

/// Something to say of one arm, about a case or a kind of failure.
#[derive(Clone, Debug, Serialize)]
pub struct Remark {
    pub arm: String,
    pub subject: String,
    pub text: String,
}

impl Outline {
    pub fn of(report: &RunReport) -> Outline {
        Outline {
            verdict: verdict(report),
            reason: reason(report),
            scope: scope(report),
            caveats: caveats(report),
            gates: report.gates.iter().map(GateLine::of).collect(),
            further_gates: further_gates(report),
            arms: report.arms.keys().cloned().collect(),
            sections: arms::sections(report),
            failures: failures(report),
            looks: looks(report),
            changes: history::changes(report),
        }
    }
}

impl GateLine {
    pub fn of(gate: &GateResult) -> GateLine {
        let mut checks: Vec<&Check> = gate.checks.iter().collect();
        checks.sort_by_key(|check| check.verdict);
        let line =
            |check: &Check| CheckLine { verdict: gate_verdict(check.verdict), text: check_text(check, &gate.gate) };
        GateLine {
            verdict: gate_verdict(gate.verdict),
            description: gate.description.clone(),
            checks: checks.into_iter().map(line).collect(),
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

fn gate_verdict(verdict: GateVerdict) -> Cell {
    let tone = match verdict {
        GateVerdict::Pass => Tone::Good,
        GateVerdict::Fail => Tone::Bad,
        GateVerdict::Inconclusive => Tone::Unsure,
    };
    Cell::new(name_of(&verdict), tone)
}

/// In the units in which gates are written, so that the two can be compared by eye.
fn check_text(check: &Check, gate: &Gate) -> String {
    let number = |value| figures::decimal(value, if check.metric == Metric::CostPerAttempt { 6 } else { 4 });
    let range = match (check.low.map(number), check.high.map(number)) {
        (None, None) => "has no data".to_owned(),
        (None, Some(high)) => format!("is at most {high}"),
        (Some(low), None) if low == "0" => "is unknown".to_owned(),
        (Some(low), None) => format!("is at least {low}, with no upper bound"),
        (Some(low), Some(high)) if low == high => format!("is {low}"),
        (Some(low), Some(high)) => format!("is between {low} and {high}"),
    };
    let case = check.case.as_ref().map(|case| format!(" on {case}")).unwrap_or_default();
    let is_implied = check.mode == Mode::Single || check.metric.own_mode().is_some();
    let mode = if is_implied { String::new() } else { format!(" in {} mode", name_of(&check.mode)) };
    let rules: Vec<Gate> = std::iter::once(gate.clone()).chain(gate.alternatives()).collect();
    let rule = rules.iter().find(|rule| rule.metric == Some(check.metric) && rule.against == check.against);
    let relation = check.against.as_ref().map_or(String::new(), |other| match rule {
        Some(rule) if rule.ratio.is_some() => format!(" divided by {other}'s"),
        Some(_) => format!(" minus {other}'s"),
        None => format!(" against {other}'s"),
    });
    let level = rule.and_then(Gate::level).filter(|_| check.low.or(check.high).is_some());
    let level = level.map(|level| format!(", by one-sided {} limits", figures::percent(level))).unwrap_or_default();
    format!("{}{case}{mode}: {}{relation} {range}{level}", check.arm, name_of(&check.metric))
}

fn further_gates(report: &RunReport) -> Vec<GateGroup> {
    let post_hoc = (!report.post_hoc_gates.is_empty()).then(|| GateGroup {
        title: "Post hoc gates".to_owned(),
        note: "These were added or changed after the run, and never change its verdict.".to_owned(),
        gates: report.post_hoc_gates.iter().map(GateLine::of).collect(),
    });
    let escalation = report.escalation.as_ref().map(|escalation| GateGroup {
        title: format!("Escalation: {}", name_of(&escalation.verdict).replace('_', " ")),
        note: escalation.summary.clone(),
        gates: escalation.baseline_gates.iter().chain(&escalation.proposal_gates).map(GateLine::of).collect(),
    });
    post_hoc.into_iter().chain(escalation).collect()
}

fn verdict(report: &RunReport) -> Cell {
    let tone = match report.verdict {
        RunVerdict::Pass if report.gates.is_empty() => return Cell::new("DONE", Tone::Strong),
        RunVerdict::Pass => Tone::Good,
        RunVerdict::Fail => Tone::Bad,
        RunVerdict::Inconclusive | RunVerdict::Incomplete => Tone::Unsure,
    };
    Cell::new(name_of(&report.verdict).to_uppercase(), tone)
}

fn reason(report: &RunReport) -> String {
    let gates_that = |verdict, did: &str| {
        let gates: Vec<_> = report.gates.iter().filter(|gate| gate.verdict == verdict).collect();
        let first = gates.first()?;
        let more = if gates.len() > 1 { format!(", and {} more", gates.len() - 1) } else { String::new() };
        Some(format!("{} of {} {did}: {}{more}.", gates.len(), count(report.gates.len(), "gate"), first.description))
    };
    let sentences = [
        gates_that(GateVerdict::Fail, "failed"),
        (report.failed > 0).then(|| format!("{} ended in a failed call.", count(report.failed, "attempt"))),
        (report.owed > 0).then(|| format!("{} still to be made.", count(report.owed, "attempt"))),
        report.stop.as_ref().map(|stop| format!("Stopped early: {}.", shortened(&stop.to_string(), LONGEST_MESSAGE))),
        gates_that(GateVerdict::Inconclusive, "could not be decided"),
    ];
    let sentences: Vec<String> = sentences.into_iter().flatten().collect();
    let reason = match report.gates.len() {
        _ if !sentences.is_empty() => sentences.join(" "),
        0 => "The run is complete. It has no gates, so this says nothing of how good the reviews were.".to_owned(),
        1 => "The gate holds at its worst bound.".to_owned(),
        gates => format!("All {gates} gates hold at their worst bounds."),
    };
    match report.retried_failures {
        0 => reason,
        retried => format!("{reason} {} failed first, and got another try.", count(retried, "call")),
    }
}

fn scope(report: &RunReport) -> String {
    let isolation = match report.isolation {
        AgentIsolation::PacketOnly => "agents got only the packet".to_owned(),
        isolation => format!("isolation: {}", name_of(&isolation)),
    };
    let modes: Vec<String> = report.modes.iter().map(name_of).collect();
    let mut parts = vec![
        count(report.arms.len(), "arm"),
        count(report.keys.len(), "case"),
        count(report.repeats, "repeat"),
        modes.join(", "),
        isolation,
    ];
    parts.extend((!report.rulings.is_empty()).then(|| count(report.rulings.len(), "ruling")));
    parts.extend(report.preregistration.as_ref().map(|lock| match &lock.commit {
        Some(commit) if lock.committed => format!("preregistered in commit {commit:.12}"),
        _ => "preregistered".to_owned(),
    }));
    let earlier = report.earlier_runs_of_lock;
    parts.extend((earlier > 0).then(|| format!("after {} of this lock", count(earlier, "earlier run"))));
    parts.extend(report.baseline_eligible.then(|| "baseline-eligible".to_owned()));
    parts.join(" · ")
}

fn caveats(report: &RunReport) -> Vec<String> {
    let named = |is_wanted: &dyn Fn(&super::AgentReport) -> bool| {
        let names: Vec<&str> =
            report.agents.iter().filter(|(_, agent)| is_wanted(agent)).map(|(name, _)| name.as_str()).collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    let is_modelless = report.agents.values().all(|agent| matches!(agent.kind, AgentKind::Builtin | AgentKind::Panel));
    let not_applicable = report.modes.iter().filter_map(|mode| {
        let cases: Vec<_> = report.not_applicable.iter().filter(|case| case.mode == *mode).collect();
        let names = cases.iter().map(|case| case.case.as_str()).collect::<Vec<_>>().join(", ");
        let (size, mode) = (count(cases.len(), "case"), name_of(mode));
        Some(format!(
            "{size} not applicable in {mode} mode, lacking {}: {}",
            cases.first()?.lacks,
            shortened(&names, 120)
        ))
    });
    let caveats = [
        is_modelless.then(|| "No model was involved: every agent is built in.".to_owned()),
        named(&|agent| agent.simulated).map(|names| {
            format!("Simulated agents ({names}): their replies are scripted and show nothing about a model.")
        }),
        named(&|agent| agent.kind == AgentKind::Command && !agent.simulated)
            .map(|names| format!("Command agents ({names}) may or may not call a model; blindrun cannot tell.")),
        named(&|agent| agent.kind == AgentKind::Recorded)
            .map(|names| format!("Recorded agents ({names}) were not called, so nothing shows that they were blind.")),
        (!report.preregistered).then(|| "Exploratory: the experiment was not frozen before it ran.".to_owned()),
        report
            .preregistration
            .as_ref()
            .filter(|lock| !lock.committed)
            .map(|_| "The lock was not committed before the run, so nothing shows when it was written.".to_owned()),
        (report.earlier_runs_of_lock > 0).then(|| "This lock was run before. A gate that is tried until it passes no longer holds its error rate.".to_owned()),
(!report.unaudited_paths.is_empty()).then(|| format!("Agents could read these paths, which were not audited for leaks: {}.", report.unaudited_paths.join(", "))),
report.difficulty.is_saturated.then(|| {
let Difficulty { cases, always_found, never_found, .. } = &report.difficulty;
format!("This corpus can hardly tell these reviewers apart: of {}, {always_found} were always found and {never_found} never.", count(cases.len(), "defective case"))
}),
report.regraded.then(|| "Regraded: these grades were made after the first results were known.".to_owned()),
        (!report.baseline_eligible)
            .then(|| format!("Not baseline-eligible: {}.", report.ineligible_because.join("; "))),
    ];
    let caveats =
        caveats.into_iter().flatten().chain(report.grading_changes.iter().chain(&report.design.design_notes).cloned());
    caveats
        .chain(report.splitter.as_ref().map(splitter))
        .chain(super::graders::notes(report))
        .chain(not_applicable)
        .collect()
}

fn splitter(splitter: &SplitterReport) -> String {
    let SplitterReport { agent, cost, split, failed, trouble } = splitter;
    if cost.calls == 0 {
        return format!("The splitter ({agent}) was asked nothing.");
    }
    let trouble = trouble.as_ref().map(|why| format!(" {}", shortened(why, LONGEST_MESSAGE))).unwrap_or_default();
    let (asked, cost) = (split + failed, figures::cost(cost));
    format!("The splitter ({agent}) read {split} of {asked} reviews. Its cost, which is in no arm's: {cost}.{trouble}")
}

fn failures(report: &RunReport) -> Vec<Remark> {
    let remarks = report.arms.iter().flat_map(|(name, arm)| {
        arm.failures.iter().map(|(kind, failures)| Remark {
            arm: name.clone(),
            subject: format!("{} ×{}", name_of(kind), failures.count),
            text: shortened(&failures.example, LONGEST_MESSAGE),
        })
    });
    remarks.collect()
}

fn looks(report: &RunReport) -> Vec<Remark> {
    let mut looks = Vec::new();
    for (arm, summary) in &report.arms {
        let is_at_stake = |case: &String| {
            let mut checks =
                report.gates.iter().filter(|gate| gate.verdict != GateVerdict::Pass).flat_map(|gate| &gate.checks);
            checks.any(|check| {
                check.verdict != GateVerdict::Pass
                    && check.arm == *arm
                    && check.case.as_ref().is_none_or(|only| only == case)
            })
        };
        for (case, summary) in &summary.cases {
            let troubles = troubles(summary);
            let weight: u64 = troubles.iter().map(|(count, _)| count).sum();
            let difficulty = report
                .difficulty
                .cases
                .get(case)
                .map(|missed| format!("difficulty {}", figures::bounds(Metric::Recall, missed.low, missed.high)));
            let text = troubles.into_iter().map(|(_, words)| words).chain(difficulty).collect::<Vec<_>>().join(", ");
            if weight > 0 {
                looks.push(((is_at_stake(case), weight), Remark { arm: arm.clone(), subject: case.clone(), text }));
            }
        }
    }
    looks.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    looks.into_iter().map(|(_, remark)| remark).collect()
}

/// What went wrong on one case, each with how often.
fn troubles(case: &CaseSummary) -> Vec<(u64, String)> {
    let surely = |metric| {
        let measure = case.metrics.get(&metric).copied().flatten();
        measure.map_or(0, |measure| (measure.low * measure.n as f64).round() as u64)
    };
    let of = |some: u64, all: u64, what: &str| (some, format!("{some}/{all} {what}"));
    let (defects, attempts, sequences) = (case.defects, case.attempts, case.sequences);
    let troubles = [
        of(defects.missed, defects.expected, "defects missed"),
        of(surely(Metric::FalsePositiveRate), attempts.planned, "with a false finding"),
        (surely(Metric::FalseAlarmRate), count(surely(Metric::FalseAlarmRate), "false alarm")),
        (surely(Metric::MissedBlockRate), count(surely(Metric::MissedBlockRate), "missed block")),
        of(attempts.failed, attempts.planned, "attempts failed"),
        of(defects.undecided, defects.expected, "defects undecided"),
        of(sequences.missed + sequences.failed, sequences.total(), "sequences missed or failed"),
        of(sequences.undecided, sequences.total(), "sequences undecided"),
        of(case.loops.failed, case.loops.total(), "loops failed"),
        (case.loops.false_clears, count(case.loops.false_clears, "false clear")),
        of(case.loops.undecided, case.loops.total(), "loops undecided"),
    ];
    troubles.into_iter().filter(|(count, _)| *count > 0).collect()
}
