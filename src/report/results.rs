//! A run's report with the comparisons that say whether a change helped, and which arm is best.

use std::collections::BTreeSet;

use super::RunReport;
use super::redact::Disclosure;
use crate::agent::entry::AgentKind;
use crate::experiment::Experiment;
use crate::run::Run;
use crate::run::comparing::within_run;
use crate::run::facts::RunFacts;
use crate::score::compare::{Comparison, Dimension, Direction, Options, Side};
use crate::score::sample::Measure;
use crate::score::tally::Tally;
use crate::support::error::Problem;

/// Stands for the run's folder in the commands of a report that is the same wherever the run is.
pub const ANY_RUN: &str = "RUN";

/// Arms that were written side by side in one experiment differ in these on purpose. A twin never should.
const CHOSEN_BY_ARM: [Dimension; 5] =
    [Dimension::Runtime, Dimension::Model, Dimension::Endpoint, Dimension::Isolation, Dimension::Simulation];

pub struct RunResults {
    pub report: RunReport,
    pub question: RunQuestion,
    /// The arms that are no controls, best first.
    pub order: Vec<String>,
    /// Those that the report opens on come first.
    pub comparisons: Vec<Comparison>,
    /// The arms that are read from recordings, and those marked `reference`.
    pub recorded: BTreeSet<String>,
    pub references: BTreeSet<String>,
    pub budget_usd: Option<f64>,
}

/// What a run is taken to ask.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunQuestion {
    /// How good is its one arm?
    Alone,
    /// Did the change help? It has two arms, or was made with `--against`.
    Change,
    /// Which arm is best?
    Ranking,
}

impl RunResults {
    pub fn read(run: &Run) -> Result<RunResults, Problem> {
        let (standard, tally) = (run.grades().standard()?, run.grades().tally()?);
        RunResults::new(run, RunReport::new(RunFacts::read(run, &standard)?, &standard, &tally), tally)
    }

    /// `tally` is the one that `report` was made from.
    pub fn new(run: &Run, report: RunReport, tally: Tally) -> Result<RunResults, Problem> {
        let experiment = run.experiment();
        let (order, twins) = (order_of(&report), experiment.twins());
        let (question, pairs) = match &order[..] {
            _ if !twins.is_empty() => (RunQuestion::Change, twins.iter().map(|it| [&it.before, &it.now]).collect()),
            [] | [_] => (RunQuestion::Alone, Vec::new()),
            [_, _] => {
                let baseline = baseline(experiment, &order);
                let baseline = baseline.or_else(|| experiment.arms.keys().find(|arm| order.contains(arm)));
                (RunQuestion::Change, baseline.map_or(Vec::new(), |baseline| against(baseline, &order)))
            }
            [best, rest @ ..] => {
                let with_best = || rest.iter().map(|other| [other, best]).collect();
                (RunQuestion::Ranking, baseline(experiment, &order).map_or_else(with_best, |it| against(it, &order)))
            }
        };
        let treatments = if twins.is_empty() { CHOSEN_BY_ARM.to_vec() } else { Vec::new() };
        let mut comparisons = within_run(run, tally, &pairs, &Options { treatments, regrade: false })?;
        if question == RunQuestion::Change {
            comparisons.sort_by_key(|it| (!it.has(Direction::Worse), !it.has(Direction::Better)));
        }
        let arms_that = |holds: &dyn Fn(&crate::experiment::Arm) -> bool| {
            experiment.arms.iter().filter(|(_, arm)| holds(arm)).map(|(name, _)| name.clone()).collect()
        };
        Ok(RunResults {
            recorded: arms_that(&|arm| {
                report.agents.get(&arm.reviewer).is_some_and(|it| it.kind == AgentKind::Recorded)
            }),
            references: arms_that(&|arm| arm.reference),
            budget_usd: experiment.budget_usd,
            report,
            question,
            order,
            comparisons,
        })
    }

    pub fn disclosed(mut self, disclosure: Disclosure) -> RunResults {
        self.report = disclosure.apply(self.report);
        self.comparisons = self.comparisons.into_iter().map(|it| disclosure.apply_to_comparison(it)).collect();
        self
    }

    /// A pair that was picked from a ranking can show a difference that the ranking, which is stricter, does not.
    pub fn caution(&self, comparison: &Comparison) -> Option<String> {
        let ranking = self.report.design.ranking.as_ref().filter(|_| self.question == RunQuestion::Ranking)?;
        let beats = |one: &Side, other: &Side| {
            ranking.arms.iter().any(|it| it.arm == one.arm && it.better_than.contains(&other.arm))
        };
        let is_apart = beats(&comparison.first, &comparison.second) || beats(&comparison.second, &comparison.first);
        let has_verdict = comparison.has(Direction::Better) || comparison.has(Direction::Worse);
        let caution =
            "These verdicts take the pair alone. The ranking allows for all pairs, and does not tell the two apart.";
        (has_verdict && !is_apart).then(|| caution.to_owned())
    }

    /// The comparisons that the report opens on.
    pub fn leading(&self) -> &[Comparison] {
        let count = if self.question == RunQuestion::Ranking { 1 } else { self.comparisons.len() };
        self.comparisons.get(..count).unwrap_or_default()
    }
}

/// The arm that the experiment says others are measured against.
fn baseline<'a>(experiment: &'a Experiment, arms: &[String]) -> Option<&'a String> {
    let references = experiment.arms.iter().filter(|(_, arm)| arm.reference).map(|(name, _)| name);
    let gated = experiment.gates.iter().flat_map(|gate| gate.flattened()).filter_map(|gate| gate.against.as_ref());
    let escalated = experiment.escalation.iter().map(|escalation| &escalation.baseline);
    references.chain(gated).chain(escalated).find(|name| arms.contains(name))
}

fn against<'a>(baseline: &'a String, arms: &'a [String]) -> Vec<[&'a String; 2]> {
    arms.iter().filter(|arm| *arm != baseline).map(|arm| [baseline, arm]).collect()
}

/// The ranking's order where there is one. Arms with no data come last.
fn order_of(report: &RunReport) -> Vec<String> {
    let (primary, ranked) = (report.design.primary, report.design.ranking.iter().flat_map(|ranking| &ranking.arms));
    let ranked: Vec<&String> = ranked.map(|place| &place.arm).collect();
    let badness = |arm: &String| {
        let value = report.measure(arm, primary).map(|measure| likeliest(&measure));
        value.map_or(f64::INFINITY, |value| if primary.higher_is_better() { -value } else { value })
    };
    let place = |arm: &String| ranked.iter().position(|it| *it == arm).unwrap_or(usize::MAX);
    let mut arms: Vec<String> = report.arms.keys().filter(|arm| !report.controls.contains(arm)).cloned().collect();
    arms.sort_by(|a, b| place(a).cmp(&place(b)).then(badness(a).total_cmp(&badness(b))));
    arms
}

fn likeliest(measure: &Measure) -> f64 {
    measure.estimate.map_or(f64::midpoint(measure.low, measure.high.unwrap_or(f64::INFINITY)), |it| it.value)
}
