//! The one thing to do next, with its command.

use serde::Serialize;

use super::design::step_in_words;
use super::differences::amount;
use super::figures::{self, count, listed};
use super::results::{RunQuestion, RunResults};
use super::{RunReport, RunVerdict};
use crate::experiment::metric::Metric;
use crate::protocol::call::FailureKind;
use crate::score::advice::NextStep;
use crate::score::compare::{Advice, Comparison, Dimension, DimensionStanding};
use crate::score::escalation::EscalationVerdict;
use crate::score::gates::GateVerdict;
use crate::score::summary::ArmSummary;
use crate::support::names::name_of;
use crate::support::printable::shell_word;

const READ_MOVED: &str = "Read the cases that moved, and correct any grade that is wrong.";
const READ_ALL: &str = "Read the reviews and their grades.";

#[derive(Clone, Debug, Serialize)]
pub struct Next {
    pub text: String,
    /// Each as words that are quoted for a shell.
    pub commands: Vec<Vec<String>>,
}

impl Next {
    /// What is missing comes first, then what is unsettled. A redacted report is not sent to the evidence.
    pub fn of_run(results: &RunResults, folder: &str) -> Option<Next> {
        let report = &results.report;
        let has_open_gate = report.gates.iter().any(|gate| gate.verdict == GateVerdict::Inconclusive)
            || report.escalation.as_ref().is_some_and(|it| it.verdict == EscalationVerdict::Inconclusive);
        let for_gates = || {
            let step = report.design.advice?;
            let text = match step {
                NextStep::Nothing => "No run of a reasonable size would settle the gates.".to_owned(),
                _ if !has_open_gate => {
                    format!("To narrow {}, {}.", figures::metric_in_words(report.design.primary), step_in_words(step))
                }
                _ => format!("To settle the gates, {}.", step_in_words(step)),
            };
            Some(Next::new(text, step.command(folder)))
        };
        let for_comparison = || {
            let (comparison, advice) = results.leading().iter().find_map(|it| Some((it, it.advice.as_ref()?)))?;
            let is_recorded =
                [&comparison.first, &comparison.second].iter().any(|it| results.recorded.contains(&it.arm));
            let step = match advice.step {
                // The calls that it counts are those of other arms, and `extend` reads no recordings.
                NextStep::MoreCases { cases, .. } if is_recorded => {
                    NextStep::MoreCases { cases, calls: 0, cost_usd: None }
                }
                step => step,
            };
            Some(Next::new(advice_in_words(comparison.primary, advice, step), step.command(folder)))
        };
        let is_comparison = results.question == RunQuestion::Change && !has_open_gate;
        let first_step =
            || if is_comparison { for_comparison().or_else(for_gates) } else { for_gates().or_else(for_comparison) };
        let to_settle = || first_step().filter(|_| report.verdict != RunVerdict::Fail);
        let next = unfinished_calls(results, folder)
            .or_else(|| absent_recordings(results))
            .or_else(|| doubtful_keys(results, folder))
            .or_else(to_settle);
        Next::or_view(next, (!report.redacted).then(|| what_to_read(results)), folder)
    }

    pub fn of_comparison(comparison: &Comparison) -> Option<Next> {
        if !comparison.comparable {
            return Some(make_comparable(comparison));
        }
        let to_settle = comparison
            .advice
            .as_ref()
            .map(|advice| Next::new(advice_in_words(comparison.primary, advice, advice.step), advice.commands.clone()));
        let text = if comparison.moved.is_empty() { READ_ALL } else { READ_MOVED };
        Next::or_view(to_settle, (!comparison.redacted).then_some(text), &comparison.second.run)
    }

    /// A step that has no command of its own goes on to the viewer, for the reason `to_read`.
    fn or_view(next: Option<Next>, to_read: Option<&str>, folder: &str) -> Option<Next> {
        let view = |text: String| Some(Next::new(text, [words(&["view", folder])]));
        match (next, to_read) {
            (Some(next), Some(to_read)) if next.commands.is_empty() => view(format!("{} {to_read}", next.text)),
            (None, Some(to_read)) => view(to_read.to_owned()),
            (next, _) => next,
        }
    }

    fn new(text: impl Into<String>, commands: impl IntoIterator<Item = Vec<String>>) -> Next {
        let quoted = |command: Vec<String>| command.iter().map(|word| shell_word(word)).collect();
        Next { text: text.into(), commands: commands.into_iter().map(quoted).collect() }
    }
}

fn words(arguments: &[&str]) -> Vec<String> {
    ["blindrun"].iter().chain(arguments).map(|word| (*word).to_owned()).collect()
}

/// The attempts of a recorded arm that have no recording, and those whose recording could not be read.
fn unrecorded(arm: &ArmSummary) -> (u64, u64) {
    (arm.attempts.missing, arm.failures.values().map(|failures| failures.count).sum())
}

fn unfinished_calls(results: &RunResults, folder: &str) -> Option<Next> {
    let RunResults { report, recorded, .. } = results;
    let (read, called): (Vec<_>, Vec<_>) = report.arms.iter().partition(|(name, _)| recorded.contains(*name));
    let is_owed = report.owed > read.iter().map(|(_, arm)| unrecorded(arm).0).sum();
    let has_failed = called.iter().any(|(_, arm)| !arm.failures.is_empty());
    let calls = match (has_failed, is_owed) {
        (false, false) => return None,
        (true, false) => "the failed calls again",
        (false, true) => "the calls that are still owed",
        (true, true) => "the calls that failed or are still owed",
    };
    let mut command = words(&["resume", folder]);
    command.extend(has_failed.then(|| "--retry-failed".to_owned()));
    let text = match report.stop.as_ref().map(|stop| stop.kind) {
        Some(FailureKind::BudgetExhausted) => {
            command.extend(["--budget-usd".to_owned(), doubled_budget(report, results.budget_usd)]);
            format!("Raise the budget, here to twice as much, and make {calls}.")
        }
        Some(kind) if kind.stops_the_run() => format!("Mend what stopped the run, and then make {calls}."),
        _ => format!("Make {calls}."),
    };
    Some(Next::new(text, [command]))
}

/// An earlier `resume` may have raised the budget, so what was spent counts too.
fn doubled_budget(report: &RunReport, budget_usd: Option<f64>) -> String {
    let spent: f64 = report.arms.values().map(|arm| arm.cost.usd).sum();
    figures::decimal((200.0 * spent.max(budget_usd.unwrap_or(0.0))).ceil().max(1.0) / 100.0, 2)
}

/// Recordings are read when a run starts, so `resume` would change nothing.
fn absent_recordings(results: &RunResults) -> Option<Next> {
    let arms = results.report.arms.iter().filter(|(name, _)| results.recorded.contains(*name));
    let arms: Vec<_> = arms.map(|(name, arm)| (name, unrecorded(arm))).filter(|(_, gaps)| *gaps != (0, 0)).collect();
    let (absent, unread) = arms.iter().map(|(_, gaps)| *gaps).reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
    let what = match (absent, unread) {
        (_, 0) => format!("Add the {}", count(absent, "missing recording")),
        (0, _) => format!("Mend the {}", count(unread, "unreadable recording")),
        _ => format!("Add the {} and mend the {}", count(absent, "missing recording"), count(unread, "unreadable one")),
    };
    let arms = listed(arms.iter().map(|(name, _)| name), 3);
    Some(Next::new(format!("{what} of {arms}, and then run the experiment again."), [words(&["run"])]))
}

/// When no arm finds anything that drafted keys list, the keys are the first suspect, and more calls would not help.
fn doubtful_keys(results: &RunResults, folder: &str) -> Option<Next> {
    let report = &results.report;
    let arms = || results.order.iter().filter_map(|arm| report.arms.get(arm));
    let finds_nothing = arms().all(|arm| arm.defects.found == 0 && arm.defects.expected > 0);
    let mut text = "No arm is credited with any defect, and the keys are drafts. Read the reviews beside them: \
                    reword a key that is off, delete a case that has no bug, or name a model as the experiment's `judge`."
        .to_owned();
    if let open @ 1.. = arms().map(|arm| arm.open_findings).sum::<u64>() {
        let open = count(open, "open finding");
        text += &format!(" To settle false positives, rule on the {open}, or on a sample of them.");
    }
    (finds_nothing && report.has_draft_keys() && !report.redacted).then(|| Next::new(text, [words(&["view", folder])]))
}

fn what_to_read(results: &RunResults) -> &'static str {
    let mut arms = results.order.iter().filter_map(|arm| results.report.arms.get(arm));
    if results.report.verdict == RunVerdict::Fail {
        "Read the reviews that failed a gate, and correct any grade that is wrong."
    } else if arms.any(|arm| arm.open_findings > 0) {
        "Read the reviews, and rule on the open findings to narrow the ranges."
    } else if results.leading().iter().any(|comparison| !comparison.moved.is_empty()) {
        READ_MOVED
    } else {
        READ_ALL
    }
}

/// How large the primary metric's difference can be, and the step that would settle it.
fn advice_in_words(metric: Metric, advice: &Advice, step: NextStep) -> String {
    let below = advice.difference_below.filter(|below| *below < 1.0 || !metric.is_share());
    let name = figures::metric_in_words(metric);
    let size = below.map(|below| format!("Any difference in {name} is smaller than {}. ", amount(metric, below)));
    let (size, action) = (size.unwrap_or_default(), step_in_words(step));
    match step {
        NextStep::Nothing => format!("{size}No run of a reasonable size is likely to show one."),
        NextStep::Resume { .. } | NextStep::Audit { .. } => format!("To narrow {name}, {action}."),
        _ => format!("{size}To show it, if it is as large as it seems, {action}."),
    }
}

fn make_comparable(comparison: &Comparison) -> Next {
    let differs = |dimension| comparison.differences.iter().any(|row| row.dimension == dimension);
    if differs(Dimension::Packets) {
        return Next::new("Run both arms on the same corpus.", []);
    }
    let [first, second] = [&comparison.first, &comparison.second].map(|side| format!("{}:{}", side.run, side.arm));
    let mut command = words(&["compare", &first, &second]);
    let unlike = comparison.dimensions.iter().filter(|row| row.standing != DimensionStanding::Same);
    let (graded, others): (Vec<_>, Vec<_>) = unlike
        .map(|row| row.dimension)
        .filter(|dimension| *dimension != Dimension::Agent)
        .partition(|dimension| matches!(dimension, Dimension::Keys | Dimension::Grader));
    command.extend((!graded.is_empty()).then(|| "--regrade".to_owned()));
    if others.is_empty() {
        return Next::new("Grade both arms alike.", [command]);
    }
    command.extend(["--treatment".to_owned(), others.iter().map(name_of).collect::<Vec<_>>().join(",")]);
    Next::new("Run both arms alike or, if they are meant to differ so, declare it.", [command])
}
