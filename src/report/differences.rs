//! The words for the two sides of a comparison and for each difference between them, in every format.

use std::path::Path;

use super::figures::{self, count, listed};
use super::standings::MEASURES;
use super::terminal::{Cell, Tone};
use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::score::compare::{Comparison, DimensionRow, DimensionStanding, Direction, MetricChange, Obstacle, Side};
use crate::support::names::name_of;

/// A share that moves this far is worth a reader's notice, even with no verdict.
pub const LARGE_CHANGE: f64 = 0.1;

/// A metric's change, with the mode for the latency and cost of replays.
pub type Changed<'a> = (Option<Mode>, Metric, &'a MetricChange);

/// The shortest names that tell the sides apart.
pub struct SideNames {
    pub first: String,
    pub second: String,
}

impl SideNames {
    pub fn of(comparison: &Comparison) -> SideNames {
        let namings: [fn(&Side) -> String; 3] = [
            |side| side.arm.clone(),
            |side| format!("{}:{}", Path::new(&side.run).file_name().unwrap_or_default().display(), side.arm),
            |side| format!("{}:{}", side.run, side.arm),
        ];
        let mut names = namings.into_iter().map(|name| (name(&comparison.first), name(&comparison.second)));
        let itself = || (comparison.first.arm.clone(), format!("{} (again)", comparison.second.arm));
        let (first, second) = names.find(|(first, second)| first != second).unwrap_or_else(itself);
        SideNames { first, second }
    }
}

pub fn side(side: &Side) -> String {
    let facts = [
        Some(format!("{}:{}", side.run, side.arm)),
        side.commit.as_ref().map(|commit| format!("commit {commit:.12}")),
        Some(count(side.units, "attempt")),
        (side.unanswered > 0).then(|| format!("{} failed or missing", side.unanswered)),
        side.simulated.then(|| "simulated".to_owned()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// What was meant to differ, for arms that are comparable.
pub fn treatment(comparison: &Comparison) -> String {
    let named = |row: &DimensionRow| {
        let what =
            if row.details.is_empty() { format!("{} → {}", row.first, row.second) } else { listed(&row.details, 1) };
        let what = what.replace("(settings)", "its settings");
        let regraded = if row.standing == DimensionStanding::Regraded { ", graded again alike" } else { "" };
        format!("{} ({what}{regraded})", name_of(&row.dimension))
    };
    let unlike = comparison.dimensions.iter().filter(|row| row.standing != DimensionStanding::Same);
    match listed(unlike.map(named), usize::MAX) {
        none if none.is_empty() => "The two set-ups are the same.".to_owned(),
        some => format!("They differ only in {some}."),
    }
}

/// The primary metric first.
pub fn in_order(comparison: &Comparison) -> Vec<Changed<'_>> {
    let mut changes: Vec<Changed<'_>> = comparison.changes().collect();
    changes.sort_by_key(|(_, metric, _)| *metric != comparison.primary);
    changes
}

/// Whether the shortest formats show it: it is one that readers come for, it has a verdict, or it says that one side
/// blocks far more changes.
pub fn is_main(comparison: &Comparison, (mode, metric, change): &Changed<'_>) -> bool {
    let is_known = [change.first, change.second].iter().any(|it| it.low > 0.0 || it.high > Some(0.0));
    let is_looked_for = mode.is_none() && MEASURES.iter().any(|(measure, _)| measure == metric);
    let ends = [(change.first.low, change.second.low)].into_iter().chain(change.first.high.zip(change.second.high));
    let has_moved_far = ends.map(|(before, after)| (after - before).abs()).any(|moved| moved >= LARGE_CHANGE);
    *metric == comparison.primary
        || (matches!(metric, Metric::FalseCleanRate | Metric::FalseAlarmRate) && has_moved_far)
        || change.verdict != Direction::Inconclusive
        || matches!(metric, Metric::SequencePassRate | Metric::LoopPassRate)
        || (is_looked_for && (is_known || metric.is_share()))
}

/// What a metric counts, where its name does not say.
pub fn gloss(metric: Metric) -> Option<&'static str> {
    match metric {
        Metric::FalseCleanRate => Some("defective changes let through"),
        Metric::FalseAlarmRate => Some("clean changes blocked"),
        Metric::PairPassRate => Some("defects told from their fixes"),
        _ => None,
    }
}

pub fn label(mode: Option<Mode>, metric: Metric) -> String {
    mode.map_or(name_of(&metric), |mode| format!("{} {}", name_of(&mode), name_of(&metric)))
}

pub fn label_in_words(mode: Option<Mode>, metric: Metric) -> String {
    let metric = figures::metric_in_words(metric);
    mode.map_or(metric.clone(), |mode| format!("{} {metric}", name_of(&mode)))
}

/// The size of a difference, with its unit.
pub fn amount(metric: Metric, size: f64) -> String {
    let figure = figures::value(metric, size);
    figure.strip_suffix('%').map_or(figure.clone(), |points| format!("{points} points"))
}

pub fn margin(comparison: &Comparison) -> Option<String> {
    let (check, metric) = (comparison.margin?, comparison.primary);
    let loss = format!("A loss of more than {} in {}", amount(metric, check.margin), figures::metric_in_words(metric));
    Some(match check.largest_loss {
        _ if check.is_ruled_out => format!("{loss} is ruled out."),
        Some(largest) => format!("{loss} is not ruled out: it may be {}.", amount(metric, largest)),
        None => format!("{loss} is not ruled out: nothing bounds it."),
    })
}

/// A difference with its sign. That of a share is in percentage points.
fn signed(metric: Metric, difference: f64) -> String {
    let sign = match difference {
        0.0 => "",
        ..0.0 => "-",
        _ => "+",
    };
    let size = difference.abs();
    let points = || figures::decimal(size * 100.0, if size < 0.0005 { 3 } else { 1 });
    format!("{sign}{}", if metric.is_share() { points() } else { figures::value(metric, size) })
}

pub fn interval(metric: Metric, change: &MetricChange) -> String {
    match change.ci {
        None => String::new(),
        Some((None, None)) => "unbounded".to_owned(),
        Some((Some(low), None)) => format!("{} or more", signed(metric, low)),
        Some((None, Some(high))) => format!("{} or less", signed(metric, high)),
        Some((Some(low), Some(high))) => format!("{} to {}", signed(metric, low), signed(metric, high)),
    }
}

pub fn difference(metric: Metric, change: &MetricChange) -> String {
    match (change.difference, change.bounds) {
        (None, _) => "unknown".to_owned(),
        (Some(audited), _) if change.is_audited => signed(metric, audited),
        (Some(_), (Some(low), Some(high))) if signed(metric, low) != signed(metric, high) => {
            format!("{} to {}", signed(metric, low), signed(metric, high))
        }
        (Some(least), (Some(_), Some(_))) => signed(metric, least),
        (Some(least), _) => format!("{} at least", signed(metric, least)),
    }
}

pub fn verdict(change: &MetricChange) -> Cell {
    match change.verdict {
        Direction::Better => Cell::new("better", Tone::Good),
        Direction::Worse => Cell::new("worse", Tone::Bad),
        Direction::Inconclusive if change.obstacle == Some(Obstacle::Descriptive) => {
            Cell::new("descriptive", Tone::Faint)
        }
        Direction::Inconclusive => Cell::new("inconclusive", Tone::Unsure),
    }
}

/// What an inconclusive result waits for, or how far a settled one reaches.
pub fn remark(change: &MetricChange) -> Option<String> {
    let Some(obstacle) = change.obstacle else {
        let test = change.across_cases?;
        let reach =
            if test.verdict == change.verdict { "it holds for cases like these" } else { "shown for this corpus only" };
        let p = if test.p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {}", figures::decimal(test.p, 3)) };
        return Some(format!(
            "{} better and {} worse of {}, {p}: {reach}",
            test.better,
            test.worse,
            count(test.cases, "case")
        ));
    };
    matches!(obstacle, Obstacle::Chance | Obstacle::Correction).then(|| obstacle.in_words().to_owned())
}

pub fn levels(comparison: &Comparison) -> String {
    let primary = figures::metric_in_words(comparison.primary);
    format!(
        "Intervals are 95% or wider: the metrics share one 5% chance of a false verdict, and {primary} has most of it."
    )
}

/// The cases that only one side has.
pub fn left_out(comparison: &Comparison) -> Vec<String> {
    let SideNames { first, second } = SideNames::of(comparison);
    let sides = [(first, &comparison.cases.only_first), (second, &comparison.cases.only_second)];
    let sentences = sides.into_iter().filter(|(_, only)| !only.is_empty()).map(|(name, only)| {
        format!("Left out, being only in {name}: {} ({}).", count(only.len(), "case"), listed(only, 5))
    });
    sentences.collect()
}
