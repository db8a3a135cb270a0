//! What a report says to a person, in the order of reading. The terminal, Markdown and HTML only lay it out.

use serde::Serialize;

use super::arms::{self, Section};
use super::figures::{self, count};
use super::gate_lines::{GateLine, description, is_routine};
use super::redact::REDACTED;
use super::terminal::{Cell, List, Tone};
use super::{RunReport, RunVerdict, history, looks};
use crate::agent::entry::AgentKind;
use crate::run::splitting::SplitterReport;
use crate::sandbox::AgentIsolation;
use crate::score::difficulty::Difficulty;
use crate::score::gates::GateVerdict;
use crate::support::names::name_of;
use crate::support::printable::abridged;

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
            gates: report.gates.iter().map(|gate| GateLine::of(gate, report)).collect(),
            further_gates: further_gates(report),
            arms: report.arms.keys().cloned().collect(),
            sections: arms::sections(report),
            failures: failures(report),
            looks: looks::of(report),
            changes: history::changes(report),
        }
    }
}

fn further_gates(report: &RunReport) -> Vec<GateGroup> {
    let line = |gate| GateLine::of(gate, report);
    let post_hoc = (!report.post_hoc_gates.is_empty()).then(|| GateGroup {
        title: "Post hoc gates".to_owned(),
        note: "These were added or changed after the run, and never change its verdict.".to_owned(),
        gates: report.post_hoc_gates.iter().map(line).collect(),
    });
    let escalation = report.escalation.as_ref().map(|escalation| GateGroup {
        title: format!("Escalation: {}", name_of(&escalation.verdict).replace('_', " ")),
        note: escalation.summary.clone(),
        gates: escalation.baseline_gates.iter().chain(&escalation.proposal_gates).map(line).collect(),
    });
    post_hoc.into_iter().chain(escalation).collect()
}

fn verdict(report: &RunReport) -> Cell {
    let tone = match report.verdict {
        RunVerdict::Pass if report.gates.iter().all(|gate| is_routine(gate, report)) => {
            return Cell::new("DONE", Tone::Strong);
        }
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
        Some(format!(
            "{} of {} {did}: {}{more}.",
            gates.len(),
            count(report.gates.len(), "gate"),
            description(&first.gate)
        ))
    };
    let sentences = [
        gates_that(GateVerdict::Fail, "failed"),
        (report.failed > 0).then(|| format!("{} ended in a failed call.", count(report.failed, "attempt"))),
        (report.owed > 0).then(|| format!("{} still to be made.", count(report.owed, "attempt"))),
        report.stop.as_ref().map(|stop| format!("Stopped early: {}.", abridged(&stop.to_string(), LONGEST_MESSAGE))),
        gates_that(GateVerdict::Inconclusive, "could not be decided"),
    ];
    let sentences: Vec<String> = sentences.into_iter().flatten().collect();
    let reason = match report.gates.len() {
        _ if !sentences.is_empty() => sentences.join(" "),
        0 => "The run is complete. It has no gates, so it neither passes nor fails.".to_owned(),
        _ if report.gates.iter().all(|gate| is_routine(gate, report)) => {
            "The run is complete. Its only gates are on the controls, and they hold.".to_owned()
        }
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
        count(report.arms.len() - report.controls.len(), "arm"),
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
        (!names.is_empty()).then(|| figures::listed(names, 3))
    };
    let is_modelless = report.agents.values().all(|agent| matches!(agent.kind, AgentKind::Builtin | AgentKind::Panel));
    let not_applicable = report.modes.iter().filter_map(|mode| {
        let cases: Vec<_> = report.not_applicable.iter().filter(|case| case.mode == *mode).collect();
        let names = figures::listed(cases.iter().map(|case| &case.case), 2);
        let (size, mode) = (count(cases.len(), "case"), name_of(mode));
        Some(format!("{size} not applicable in {mode} mode, lacking {}: {names}.", cases.first()?.lacks))
    });
    let caveats = [
        report.redacted.then(|| REDACTED.to_owned()),
        is_modelless.then(|| "No model was involved: every agent is built in.".to_owned()),
        named(&|agent| agent.simulated).map(|names| {
            format!("Simulated agents ({names}): their replies are scripted and show nothing about a model.")
        }),
        named(&|agent| agent.kind == AgentKind::Command && !agent.simulated && agent.answered_by.is_empty())
            .map(|names| format!("Command agents ({names}) may or may not call a model; blindrun cannot tell.")),
        named(&|agent| agent.kind == AgentKind::Recorded)
            .map(|names| format!("Recorded agents ({names}) were not called, so nothing shows that they were blind.")),
        (!report.preregistered)
            .then(|| "Exploratory: the experiment was not frozen before it ran, as `blindrun freeze` does.".to_owned()),
        report
            .preregistration
            .as_ref()
            .filter(|lock| !lock.committed)
            .map(|_| "The lock was not committed before the run, so nothing shows when it was written.".to_owned()),
        (report.earlier_runs_of_lock > 0).then(|| {
            "This lock was run before. A gate that is tried until it passes no longer holds its error rate.".to_owned()
        }),
        (!report.unaudited_paths.is_empty()).then(|| {
            let paths = report.unaudited_paths.join(", ");
            format!("Agents could read these paths, which were not audited for leaks: {paths}.")
        }),
        report.difficulty.is_saturated.then(|| saturation(&report.difficulty)),
        report.regraded.then(|| "Regraded: these grades were made after the first results were known.".to_owned()),
        (!report.baseline_eligible).then(|| {
            let remedy =
                if report.has_draft_keys() { " Check each key, and then run `blindrun case confirm`." } else { "" };
            format!("Not baseline-eligible: {}.{remedy}", report.ineligible_because.join("; "))
        }),
    ];
    let caveats =
        caveats.into_iter().flatten().chain(report.grading_changes.iter().chain(&report.design.design_notes).cloned());
    caveats
        .chain(report.splitter.as_ref().map(splitter))
        .chain(super::graders::notes(report))
        .chain(not_applicable)
        .collect()
}

fn saturation(Difficulty { cases, always_found, never_found, .. }: &Difficulty) -> String {
    format!(
        "This corpus can hardly tell these reviewers apart by recall: of {}, {always_found} were always found and \
         {never_found} never.",
        count(cases.len(), "defective case")
    )
}

fn splitter(splitter: &SplitterReport) -> String {
    let SplitterReport { agent, cost, split, failed, trouble } = splitter;
    if cost.calls == 0 {
        return format!("The splitter ({agent}) was asked nothing.");
    }
    let trouble = trouble.as_ref().map(|why| format!(" {}", abridged(why, LONGEST_MESSAGE))).unwrap_or_default();
    let (asked, cost) = (split + failed, figures::cost(cost));
    format!("The splitter ({agent}) read {split} of {asked} reviews. Its cost, which is in no arm's: {cost}.{trouble}")
}

fn failures(report: &RunReport) -> Vec<Remark> {
    let remarks = report.arms.iter().flat_map(|(name, arm)| {
        arm.failures.iter().map(|(kind, failures)| Remark {
            arm: name.clone(),
            subject: format!("{} ×{}", name_of(kind), failures.count),
            text: abridged(&failures.example, LONGEST_MESSAGE),
        })
    });
    remarks.collect()
}
