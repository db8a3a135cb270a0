//! The one sentence that a report or a comparison opens on.

use serde::Serialize;

use super::arms::Figure;
use super::differences::{self, LARGE_CHANGE, SideNames};
use super::figures::{self, count, listed};
use super::results::{RunQuestion, RunResults};
use super::terminal::{Cell, Tone};
use crate::experiment::metric::Metric;
use crate::score::compare::ranking::RankedArm;
use crate::score::compare::{Comparison, Direction, MetricChange, Obstacle};
use crate::support::names::name_of;

/// A sentence names this many arms, and counts the rest.
const MOST_ARMS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Headline {
    pub verdict: Cell,
    pub sentence: String,
}

impl Headline {
    /// `None` for a run with nothing to compare, which opens on its gates.
    pub fn of_run(results: &RunResults) -> Option<Headline> {
        match (results.question, results.leading()) {
            (RunQuestion::Ranking, _) => Headline::of_ranking(results),
            (_, []) => None,
            (_, [only]) => Some(Headline::of(only)),
            (_, several) => Some(Headline::of_twins(several)),
        }
    }

    pub fn of(comparison: &Comparison) -> Headline {
        let SideNames { first, second } = SideNames::of(comparison);
        let [better, worse] =
            [Direction::Better, Direction::Worse].map(|verdict| metrics_that_are(verdict, comparison));
        let sentence = match (better, worse) {
            _ if !comparison.comparable => {
                let dimensions = comparison.differences.iter().map(|row| name_of(&row.dimension));
                format!("{second} and {first} also differ in {}.", listed(dimensions, usize::MAX))
            }
            (Some(better), Some(worse)) => {
                format!("{second} is better than {first} in {better}, but worse in {worse}.")
            }
            (None, Some(worse)) => format!("{second} is worse than {first} in {worse}."),
            (Some(better), None) if lacks_primary_gain(comparison) => {
                let (primary, rise) = (primary_values(comparison), possible_rise(comparison).unwrap_or_default());
                format!("No gain in {primary} is shown. {second} is better than {first} only in {better}.{rise}")
            }
            (Some(better), None) => {
                format!("{second} is better than {first} in {better}, and nothing is shown to be worse.")
            }
            (None, None) => {
                let (why, rise) = (why_not(comparison), possible_rise(comparison).unwrap_or_default());
                format!("{second} is not shown to be better or worse than {first}{why}.{rise}")
            }
        };
        Headline { verdict: verdict_of(std::slice::from_ref(comparison)), sentence }
    }

    fn of_twins(comparisons: &[Comparison]) -> Headline {
        let outcomes = [
            ("WORSE", "worse"),
            ("MIXED", "both better and worse"),
            ("BETTER", "better"),
            ("INCONCLUSIVE", "not shown to be better or worse overall"),
            ("NOT COMPARABLE", "not comparable"),
        ];
        let parts = outcomes.into_iter().filter_map(|(verdict, words)| {
            let alike = comparisons.iter().filter(|it| verdict_of(std::slice::from_ref(it)).text == verdict);
            let arms: Vec<&String> = alike.map(|comparison| &comparison.second.arm).collect();
            let verb = if arms.len() == 1 { "is" } else { "are" };
            (!arms.is_empty()).then(|| format!("{} {verb} {words}", listed(&arms, MOST_ARMS)))
        });
        let sentence = format!("Against the earlier commit, {}.", parts.collect::<Vec<_>>().join("; "));
        Headline { verdict: verdict_of(comparisons), sentence }
    }

    /// It goes by the ranking, which allows for every pair of arms, and not by the comparison of the first two.
    fn of_ranking(results: &RunResults) -> Option<Headline> {
        let ranking = results.report.design.ranking.as_ref()?;
        let arms: Vec<&RankedArm> = ranking.arms.iter().filter(|it| results.order.contains(&it.arm)).collect();
        let (best, rest) = arms.split_first().filter(|(_, rest)| !rest.is_empty())?;
        let rivals: Vec<&String> =
            rest.iter().map(|it| &it.arm).filter(|arm| !best.better_than.contains(arm)).collect();
        let (name, metric) = (&best.arm, figures::metric_in_words(ranking.metric));
        let value = Figure::of(ranking.metric, Some(best.value)).in_a_sentence();
        if rivals.is_empty() {
            let others = if rest.len() == 2 { "both other arms".into() } else { format!("all {} others", rest.len()) };
            let sentence = format!("{name} has the best {metric} ({value}), and is shown to be better than {others}.");
            return Some(Headline { verdict: Cell::new("CLEAR BEST", Tone::Good), sentence });
        }
        let sentence = if arms.iter().all(|it| !it.better_than.iter().any(|arm| results.order.contains(arm))) {
            let arms = count(arms.len(), "arm");
            format!("{name} ranks first in {metric} ({value}), but none of the {arms} is shown to beat another.")
        } else {
            let rivals = listed(&rivals, MOST_ARMS);
            format!("{name} ranks first in {metric} ({value}), but is not shown to be better than {rivals}.")
        };
        Some(Headline { verdict: Cell::new("NO CLEAR BEST", Tone::Unsure), sentence })
    }
}

fn verdict_of(comparisons: &[Comparison]) -> Cell {
    let has = |verdict| comparisons.iter().any(|comparison| comparison.has(verdict));
    match (has(Direction::Better), has(Direction::Worse)) {
        _ if comparisons.iter().all(|comparison| !comparison.comparable) => Cell::new("NOT COMPARABLE", Tone::Bad),
        (true, true) => Cell::new("MIXED", Tone::Bad),
        (false, true) => Cell::new("WORSE", Tone::Bad),
        (true, false) if !comparisons.iter().all(lacks_primary_gain) => Cell::new("BETTER", Tone::Good),
        (_, false) => Cell::new("INCONCLUSIVE", Tone::Unsure),
    }
}

/// A reviewer that only complains more does better on some metrics, so those alone do not show that a change helped.
fn lacks_primary_gain(comparison: &Comparison) -> bool {
    let primary = comparison.primary_change().filter(|change| change.obstacle != Some(Obstacle::Descriptive));
    !comparison.has(Direction::Better) || primary.is_some_and(|change| change.verdict != Direction::Better)
}

fn primary_values(comparison: &Comparison) -> String {
    let shown = |measure| figures::shown(comparison.primary, measure);
    let values = comparison.primary_change().map(|it| format!(" ({} → {})", shown(&it.first), shown(&it.second)));
    figures::metric_in_words(comparison.primary) + &values.unwrap_or_default()
}

/// A large rise in the best guess at false positives, which has no verdict while the findings are open.
fn possible_rise(comparison: &Comparison) -> Option<String> {
    let change = comparison.metrics.get(&Metric::FalsePositiveRate).filter(|change| !change.is_audited)?;
    let (before, after) = (change.first.estimate?.value, change.second.estimate?.value);
    let [from, to] = [before, after].map(figures::rough_percent);
    (after - before >= LARGE_CHANGE)
        .then(|| format!(" Its false positives may have risen ({from} → {to} by an unchecked guess)."))
}

/// The first of them with its two values, and then the others in brief. The primary metric comes first.
fn metrics_that_are(verdict: Direction, comparison: &Comparison) -> Option<String> {
    let mut changes = differences::in_order(comparison);
    changes.retain(|(_, _, change)| change.verdict == verdict);
    let ((mode, metric, change), others) = changes.split_first()?;
    let [first, second] = [&change.first, &change.second].map(|measure| figures::shown(*metric, measure));
    let others = match others {
        [] => String::new(),
        [(mode, metric, _)] => format!(" and {}", differences::label_in_words(*mode, *metric)),
        _ => format!(" and {}", count(others.len(), "other metric")),
    };
    Some(format!("{} ({first} → {second}){others}", differences::label_in_words(*mode, *metric)))
}

/// What the primary metric did, and why that settles nothing.
fn why_not(comparison: &Comparison) -> String {
    let Some(MetricChange { first, second, obstacle, is_audited, .. }) = comparison.primary_change() else {
        return String::new();
    };
    let finds_nothing = comparison.primary == Metric::Recall && !is_audited && first.low.max(second.low) == 0.0;
    let metric = figures::metric_in_words(comparison.primary);
    let [first, second] = [first, second].map(|measure| figures::shown(comparison.primary, measure));
    match obstacle {
        Some(Obstacle::NoDifference) if first == second => {
            format!(": {metric} is {first} in both, which does not show that they are alike")
        }
        Some(Obstacle::Unknowns) if finds_nothing => {
            format!(": neither is credited with any defect so far, and {metric} is {first} → {second}")
        }
        Some(Obstacle::Unknowns) => format!(": too much of {metric} is still unknown ({first} → {second})"),
        Some(Obstacle::Chance | Obstacle::Correction) => {
            format!(": the change in {metric} ({first} → {second}) may be chance")
        }
        _ => format!(" in {metric} ({first} → {second})"),
    }
}
