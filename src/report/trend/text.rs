//! A trend for a terminal.

use indexmap::IndexSet;

use super::{HOW_TO_READ, Trend, TrendAxis, TrendPoint, best_guess};
use crate::experiment::metric::Metric;
use crate::report::figures::{self, count};
use crate::report::terminal::{Cell, Screen, Tone};
use crate::score::sample::Measure;
use crate::support::names::name_of;
use crate::support::printable::shortened;

/// A character for every 5 points, from 0 to 100%.
const BAR_STEPS: usize = 20;
const LONGEST_COMMIT: usize = 26;
const METRICS_ABREAST: usize = 3;

pub fn render(trend: &Trend, mut screen: Screen) -> String {
    let Some((&first, others)) = trend.metrics.split_first() else { return screen.finish() };
    screen.unbroken_table(&in_full(trend, first));
    for (at, remark) in remarks(trend).iter().enumerate() {
        screen.paragraph(2, Cell::new(format!("[{}] {remark}", at + 1), Tone::Faint));
    }
    for metrics in others.chunks(METRICS_ABREAST) {
        let cells = |point: &TrendPoint| metrics.iter().map(|metric| figure(point, *metric)).collect();
        screen.blank();
        screen.unbroken_table(&rows(trend, metrics.iter().map(name_of).collect(), cells));
    }
    screen.blank();
    for left_out in &trend.left_out {
        screen.paragraph(0, Cell::new(format!("{} is left out: {}", left_out.run, left_out.reason), Tone::Unsure));
    }
    let commits = (trend.by == TrendAxis::Run && trend.has_commits).then_some(" `--by commit` follows the commits.");
    let hints = format!("{HOW_TO_READ} `--format html` gives a page.{}", commits.unwrap_or_default());
    screen.paragraph(0, Cell::new(hints, Tone::Faint));
    screen.finish()
}

fn points(trend: &Trend) -> impl Iterator<Item = &TrendPoint> {
    trend.lines.iter().flat_map(|line| &line.points)
}

/// Each is given once, and the points refer to it by its number.
fn remarks(trend: &Trend) -> IndexSet<String> {
    points(trend).flat_map(TrendPoint::remarks).collect()
}

/// One metric with its interval, any best guess, and a bar.
fn in_full(trend: &Trend, metric: Metric) -> Vec<Vec<Cell>> {
    let guess = |point: &TrendPoint| point.measure(metric).and_then(|it| best_guess(metric, it));
    let (has_guess, remarks) = (points(trend).any(|point| guess(point).is_some()), remarks(trend));
    let mut head = vec![name_of(&metric), "interval".to_owned()];
    head.extend(has_guess.then(|| "best guess".to_owned()));
    head.extend(metric.is_share().then(|| format!("0%{:>1$}", "100%", BAR_STEPS - 1)));
    rows(trend, head, |point| {
        let measure = point.measure(metric);
        let interval = measure.and_then(|it| figures::interval(metric, it)).unwrap_or_default();
        let mut cells = vec![figure(point, metric), Cell::new(interval, Tone::Faint)];
        cells.extend(has_guess.then(|| guess(point).unwrap_or_default().into()));
        cells.extend(metric.is_share().then(|| measure.map(bar).unwrap_or_default().into()));
        let numbers = point.remarks().into_iter().filter_map(|remark| remarks.get_index_of(&remark));
        cells.push(Cell::new(String::from_iter(numbers.map(|at| format!("[{}]", at + 1))), Tone::Faint));
        cells
    })
}

/// A row for each point, under the name of its line and after any break.
fn rows(trend: &Trend, head: Vec<String>, cells: impl Fn(&TrendPoint) -> Vec<Cell>) -> Vec<Vec<Cell>> {
    let head = std::iter::once(format!("{}, oldest first", name_of(&trend.by))).chain(head);
    let mut rows = vec![Vec::from_iter(head.map(|title| Cell::new(title, Tone::Faint)))];
    let longest = if trend.by == TrendAxis::Commit { LONGEST_COMMIT } else { usize::MAX };
    for line in &trend.lines {
        rows.push(vec![Cell::new(&line.name, Tone::Strong)]);
        if line.not_comparable > 0 {
            let left_out = count(line.not_comparable, "earlier point");
            rows.push(vec![Cell::new(format!("  -- left out as not comparable: {left_out}"), Tone::Faint)]);
        }
        for point in &line.points {
            let why = point.step.why_broken();
            rows.extend(why.map(|why| vec![Cell::new(format!("  -- not comparable: {why}"), Tone::Unsure)]));
            let label = format!("  {}", shortened(&point.label(trend.by), longest));
            rows.push(std::iter::once(label.into()).chain(cells(point)).collect());
        }
    }
    rows
}

fn figure(point: &TrendPoint, metric: Metric) -> Cell {
    let bounds = |measure: &Measure| figures::bounds(metric, measure.low, measure.high).into();
    point.measure(metric).map_or(Cell::new(figures::NO_DATA, Tone::Faint), bounds)
}

/// The bounds of a share as a block, on a rule for its interval.
fn bar(share: &Measure) -> String {
    let place = |share: f64| (share * BAR_STEPS as f64).round() as usize;
    let span = |low, high: Option<f64>| place(low)..=place(high.unwrap_or(1.0));
    let (bounds, interval) = (span(share.low, share.high), share.ci.map(|(low, high)| span(low, high)));
    let mark = |at| match &interval {
        _ if bounds.contains(&at) => '█',
        Some(interval) if interval.contains(&at) => '─',
        _ => '·',
    };
    (0..=BAR_STEPS).map(mark).collect()
}
