//! The list of stored runs, for programs and for a terminal.

use indexmap::IndexMap;
use serde::Serialize;

use super::run_summary::{ListedRun, RunState, RunSummary};
use super::terminal::{Cell, Screen, Tone};
use super::{RunVerdict, figures};
use crate::experiment::metric::Metric;
use crate::grade::Cost;
use crate::score::sample::Measure;
use crate::support::error::Problem;
use crate::support::names::name_of;

#[derive(Serialize)]
pub struct RunList<'a> {
    /// Newest first.
    runs: Vec<RunLine<'a>>,
}

#[derive(Serialize)]
struct RunLine<'a> {
    path: String,
    time: String,
    /// Null unless `state` is `stored`.
    verdict: Option<RunVerdict>,
    state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<&'a Problem>,
    #[serde(flatten)]
    facts: Option<RunLineFacts<'a>>,
}

#[derive(Serialize)]
struct RunLineFacts<'a> {
    #[serde(skip)]
    headline: &'a str,
    preregistered: bool,
    baseline_eligible: bool,
    simulated: bool,
    cases: usize,
    repeats: u32,
    /// Of the arms' calls.
    cost: Cost,
    primary: Metric,
    /// The primary metric, by arm.
    arms: IndexMap<&'a str, Option<&'a Measure>>,
}

impl<'a> RunList<'a> {
    /// `runs` are oldest first.
    pub fn of(runs: &'a [ListedRun]) -> RunList<'a> {
        let line = |run: &'a ListedRun| {
            let (state, problem) = match &run.state {
                RunState::Stored(_) => ("stored", None),
                RunState::InProgress => ("in_progress", None),
                RunState::Unreadable(problem) => ("unreadable", Some(problem)),
            };
            RunLine {
                path: run.found.folder.to_string_lossy().into_owned(),
                time: format!("{:.3}", run.found.time),
                verdict: run.summary().map(|summary| summary.verdict),
                state,
                problem,
                facts: run.summary().map(RunLineFacts::of),
            }
        };
        RunList { runs: runs.iter().rev().map(line).collect() }
    }

    pub fn render(&self, mut screen: Screen) -> String {
        let head = ["run", "began (UTC)", "verdict", "cases", "cost", "primary metric"];
        let head = head.map(|title| Cell::new(title, Tone::Faint)).into();
        let rows = Vec::from_iter(std::iter::once(head).chain(self.runs.iter().map(RunLine::cells)));
        screen.unbroken_table(&rows);
        for problem in self.runs.iter().filter_map(|run| run.problem) {
            screen.blank();
            problem.to_string().lines().for_each(|line| screen.paragraph(0, line));
        }
        screen.finish()
    }
}

impl<'a> RunLineFacts<'a> {
    fn of(summary: &'a RunSummary) -> RunLineFacts<'a> {
        RunLineFacts {
            headline: &summary.headline,
            preregistered: summary.preregistered,
            baseline_eligible: summary.baseline_eligible,
            simulated: summary.simulated,
            cases: summary.cases,
            repeats: summary.repeats,
            cost: summary.arms.values().map(|arm| arm.cost).sum(),
            primary: summary.primary,
            arms: summary.arms.iter().map(|(name, arm)| (name.as_str(), arm.metrics.get(&summary.primary))).collect(),
        }
    }

    /// One arm's figure or two, or the span of more.
    fn result(&self) -> String {
        let shown = |measure: Option<&Measure>| {
            measure.map_or(figures::NO_DATA.to_owned(), |it| figures::bounds(self.primary, it.low, it.high))
        };
        let known = || self.arms.values().flatten().copied();
        let figures = match (self.arms.len(), known().map(|it| it.low).reduce(f64::min)) {
            (3.., Some(low)) => {
                let high = known().try_fold(0.0, |most, it| Some(it.high?.max(most)));
                format!("{} in {} arms", figures::bounds(self.primary, low, high), self.arms.len())
            }
            _ => Vec::from_iter(self.arms.values().take(2).map(|measure| shown(*measure))).join(", "),
        };
        format!("{} {figures}", name_of(&self.primary))
    }
}

impl RunLine<'_> {
    fn cells(&self) -> Vec<Cell> {
        let mut cells = vec![self.path.as_str().into(), minute_of(&self.time).into()];
        let Some((facts, verdict)) = self.facts.as_ref().zip(self.verdict) else {
            let tone = if self.problem.is_some() { Tone::Bad } else { Tone::Faint };
            cells.push(Cell::new(self.state.replace('_', " "), tone));
            return cells;
        };
        let tone = match verdict {
            RunVerdict::Pass if facts.headline.eq_ignore_ascii_case(&name_of(&verdict)) => Tone::Good,
            RunVerdict::Pass => Tone::Plain,
            RunVerdict::Fail => Tone::Bad,
            RunVerdict::Inconclusive | RunVerdict::Incomplete => Tone::Unsure,
        };
        let marks = [(facts.preregistered, "preregistered"), (facts.simulated, "simulated")];
        let marks = Vec::from_iter(marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)));
        cells.extend([
            Cell::new(facts.headline, tone),
            format!("{} x{}", facts.cases, facts.repeats).into(),
            cost_of(&facts.cost).into(),
            facts.result().into(),
            Cell::new(marks.join(", "), Tone::Faint),
        ]);
        cells
    }
}

fn cost_of(cost: &Cost) -> String {
    match cost.calls {
        0 => figures::NO_DATA.to_owned(),
        _ => figures::bounds(Metric::CostPerAttempt, cost.usd, (cost.unpriced_calls == 0).then_some(cost.usd)),
    }
}

/// "2026-01-31 09:30", of a time in RFC 3339 form.
pub fn minute_of(time: &str) -> String {
    format!("{time:.16}").replace('T', " ")
}
