//! What a report says of how its verdicts were reached: the statistics, the ranking, and how the run got its size.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figures::{self, count};
use crate::experiment::gate::Gate;
use crate::experiment::metric::Metric;
use crate::experiment::plan::lock::STATISTICS;
use crate::experiment::{Experiment, StopRule};
use crate::run::design::{Amendment, EarlyStop};
use crate::run::manifest::Manifest;
use crate::run::reuse::ReusedArm;
use crate::score::advice::{self, NextStep};
use crate::score::audit::summary::AuditSummary;
use crate::score::compare::ranking::Ranking;
use crate::score::escalation::{EscalationResult, EscalationVerdict};
use crate::score::gates::{GateResult, GateVerdict};
use crate::score::stopping::StopReason;
use crate::score::tally::Tally;
use crate::support::printable::abridged;

const LONGEST_LIST: usize = 160;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DesignReport {
    /// The version of the statistics that decided the gates.
    pub statistics: u32,
    pub primary: Metric,
    /// With more than two arms.
    pub ranking: Option<Ranking>,
    /// What would decide the gates that are inconclusive; with no gates, a sample that would narrow the primary metric.
    pub advice: Option<NextStep>,
    /// Once someone has begun to rule on a sample.
    pub audit: Option<AuditSummary>,
    pub stopped_early: Option<EarlyStop>,
    /// Each use of `extend`, oldest first.
    pub amendments: Vec<Amendment>,
    /// By arm, the attempts that `--reuse` took from an earlier run.
    pub reused: BTreeMap<String, ReusedArm>,
    /// Cases with the same content. Each list counts as one case.
    pub copies: Vec<Vec<String>>,
    /// All of that which limits a claim, as sentences.
    pub design_notes: Vec<String>,
}

impl DesignReport {
    pub fn of(
        manifest: &Manifest,
        tally: &Tally,
        gates: &[GateResult],
        escalation: Option<&EscalationResult>,
    ) -> DesignReport {
        let (experiment, copies) = (&manifest.experiment, tally.copies());
        let undecided = escalation.filter(|it| it.verdict == EscalationVerdict::Inconclusive);
        let gates =
            gates.iter().chain(undecided.iter().flat_map(|it| it.baseline_gates.iter().chain(&it.proposal_gates)));
        let open: Vec<&Gate> = gates.filter(|it| it.verdict == GateVerdict::Inconclusive).map(|it| &it.gate).collect();
        let is_called = tally.efforts().any(|effort| effort.is_called);
        let of_copies = copies.iter().map(|names| {
            format!(
                "{} count as one, being copies: {}.",
                count(names.len(), "case"),
                abridged(&names.join(", "), LONGEST_LIST)
            )
        });
        let notes = statistics_note(manifest, tally.analysis.version).into_iter().chain(stop_note(manifest));
        let notes = notes.chain(manifest.amendments.iter().map(amendment_note)).chain(reuse_notes(manifest, tally));
        let audit = AuditSummary::of(tally);
        DesignReport {
            statistics: tally.analysis.version,
            primary: experiment.primary().1,
            ranking: Ranking::of(experiment, tally, |arm| super::is_control(manifest, arm)),
            advice: advice::for_gates(experiment, tally, &open, is_called.then_some(experiment.repeats))
                .or_else(|| advice::without_gates(experiment, tally)),
            stopped_early: manifest.stopped_early.clone(),
            amendments: manifest.amendments.clone(),
            reused: manifest.reused.clone(),
            design_notes: audit.iter().flat_map(super::audit::sentences).chain(notes).chain(of_copies).collect(),
            audit,
            copies,
        }
    }
}

fn statistics_note(manifest: &Manifest, version: u32) -> Option<String> {
    let locked = manifest.preregistration.as_ref().map(|lock| lock.statistics);
    if version < STATISTICS {
        Some(format!(
            "This run keeps the statistics that it was graded with (version {version}). blindrun's own are newer, \
             and pair the arms by case; `regrade` applies them."
        ))
    } else {
        locked.filter(|locked| *locked < version).map(|locked| {
            format!("blindrun's statistics (version {version}) are newer than those of the lock (version {locked}).")
        })
    }
}

fn stop_note(manifest: &Manifest) -> Option<String> {
    let Some(EarlyStop { reason, repeats, most_repeats, calls_saved, usd_saved }) = &manifest.stopped_early else {
        let Experiment { stop, repeats, .. } = manifest.experiment;
        let note = "With `stop: early`, verdicts allow for a look after each round.";
        return (stop == StopRule::Early && repeats > 1).then(|| note.to_owned());
    };
    let why = match reason {
        StopReason::Settled => "the question was settled",
        StopReason::Futile => "the rest could no longer settle the question",
    };
    let money = usd_saved.map(|usd| format!(" and about {}", figures::usd(usd))).unwrap_or_default();
    let saved = format!(" That saved {}{money}.", count(*calls_saved, "call"));
    let saved = if manifest.amendments.is_empty() { &saved } else { "" };
    Some(format!("Stopped early, after {repeats} of {most_repeats} repeats: {why}.{saved}"))
}

fn amendment_note(Amendment { at, repeats_before, repeats, cases_added, .. }: &Amendment) -> String {
    let names = abridged(&cases_added.join(", "), LONGEST_LIST);
    let changes = [
        (repeats > repeats_before).then(|| format!("from {repeats_before} to {repeats} repeats")),
        (!cases_added.is_empty()).then(|| format!("by {} ({names})", count(cases_added.len(), "case"))),
    ];
    let changes = changes.into_iter().flatten().collect::<Vec<_>>().join(" and ");
    format!(
        "Amended on {at:.10}: extended {changes} after its results were seen. Verdicts are stricter to allow for it."
    )
}

fn reuse_notes(manifest: &Manifest, tally: &Tally) -> Vec<String> {
    // Agents that ask for the same model, or failing that run the same command, should be answered by the same one.
    let asked = |agent: &String| {
        let entry = &manifest.agents.get(agent)?.entry;
        Some(entry.model.clone().unwrap_or_else(|| entry.command.join(" ")))
    };
    let answering = |models: &mut dyn Iterator<Item = &(String, String)>| {
        let mut by_asked = BTreeMap::<_, BTreeSet<String>>::new();
        models.for_each(|(agent, model)| by_asked.entry(asked(agent)).or_default().extend([model.clone()]));
        by_asked
    };
    let now = answering(&mut tally.arms.values().flat_map(|arm| &arm.fresh_models));
    let mut notes = Vec::new();
    for (name, ReusedArm { run, attempts, made, .. }) in &manifest.reused {
        notes.push(format!(
            "Arm {name} reuses {} of run {run}, made {} before this one. They were not paid for again, \
             and get no latency verdict.",
            count(*attempts, "attempt"),
            age(made, &manifest.started),
        ));
        for (asked, then) in answering(&mut tally.arms.get(name).into_iter().flat_map(|arm| &arm.models)) {
            let Some(now) = now.get(&asked).filter(|now| !then.is_subset(now)) else { continue };
            let [then, now] = [&(&then - now), now].map(|models| Vec::from_iter(models.iter().cloned()).join(", "));
            notes.push(format!(
                "The model that answers has changed since: {then} answered for {name}, and {now} does now. \
                 A difference may be the model's, so run again without `--reuse`."
            ));
        }
    }
    notes
}

/// From one RFC 3339 time to another, in the largest unit that fits.
pub fn age(from: &str, to: &str) -> String {
    let seconds = |time: &str| time.parse::<jiff::Timestamp>().map_or(0, |time| time.as_second());
    let apart = (seconds(to) - seconds(from)).max(0);
    let (unit, name) = [(86_400, "day"), (3_600, "hour"), (60, "minute")]
        .into_iter()
        .find(|(unit, _)| apart >= *unit)
        .unwrap_or((1, "second"));
    count(apart / unit, name)
}

/// What to do, as the start of a sentence.
pub fn step_in_words(step: NextStep) -> String {
    let price = |calls: u64, usd: Option<f64>| {
        let usd = usd.map_or("an unknown cost".to_owned(), |usd| format!("about {}", figures::usd(usd)));
        if calls == 0 { String::new() } else { format!(", for {} at {usd}", count(calls, "more call")) }
    };
    match step {
        NextStep::Resume { attempts } => format!("make the {} that failed or are missing", count(attempts, "attempt")),
        NextStep::Audit { sample: Some(rows), is_enough, .. } => {
            let outlook = if is_enough { "and is likely enough" } else { "but may not be enough" };
            format!("rule on a random sample of {}, which calls no model {outlook}", count(rows, "finding"))
        }
        NextStep::Audit { open_findings, .. } => {
            format!("rule on the {}, which calls no model", count(open_findings, "open finding"))
        }
        NextStep::Extend { repeats, calls, cost_usd } => {
            format!("extend to {repeats} repeats{}", price(calls, cost_usd))
        }
        NextStep::MoreCases { cases, calls, cost_usd } => {
            format!("add about {} to the corpus{}", count(cases, "case"), price(calls, cost_usd))
        }
        NextStep::Nothing => "no run of a reasonable size would settle this".to_owned(),
    }
}
