//! A row for each arm, best first, with the few measures that a reader comes for.

use serde::Serialize;

use super::arms::{Figure, meaning};
use super::figures::{self, count, listed};
use super::results::RunResults;
use super::terminal::{Cell, Tone};
use crate::experiment::metric::Metric;
use crate::score::sample::Measure;

/// Recall, false positives, stability, latency and cost, by their short names.
pub const MEASURES: [(Metric, &str); 5] = [
    (Metric::Recall, "recall"),
    (Metric::FalsePositiveRate, "false positives"),
    (Metric::VerdictStability, "stability"),
    (Metric::LatencyP50, "latency"),
    (Metric::CostPerAttempt, "cost"),
];

#[derive(Debug, Serialize)]
pub struct Standings {
    pub title: String,
    /// The primary metric comes first. One that no arm has a value for is named in `unmeasured` instead.
    pub columns: Vec<MeasureColumn>,
    pub rows: Vec<StandingsRow>,
    pub unmeasured: Option<String>,
    /// All that is said of the control arms.
    pub controls: Option<Cell>,
}

#[derive(Debug, Serialize)]
pub struct MeasureColumn {
    pub metric: Metric,
    pub name: String,
    pub meaning: &'static str,
    pub higher_is_better: bool,
}

#[derive(Debug, Serialize)]
pub struct StandingsRow {
    pub arm: String,
    pub is_reference: bool,
    /// With a ranking: the arm's place, and any that it is shown to be better than.
    pub place: Option<usize>,
    pub beats: Option<Cell>,
    /// One for each column.
    pub figures: Vec<Figure>,
}

impl Standings {
    pub fn of(results: &RunResults) -> Standings {
        let (report, primary) = (&results.report, results.report.design.primary);
        let short_name = |metric| MEASURES.iter().find(|(it, _)| *it == metric).map(|(_, name)| (*name).to_owned());
        let name = |metric| short_name(metric).unwrap_or_else(|| figures::metric_in_words(metric));
        let is_known = |measure: Measure| measure.high.is_some() || measure.low > 0.0;
        let others = MEASURES.into_iter().map(|(metric, _)| metric).filter(|metric| *metric != primary);
        let (metrics, unmeasured): (Vec<Metric>, Vec<Metric>) = std::iter::once(primary)
            .chain(others)
            .partition(|metric| results.order.iter().any(|arm| report.measure(arm, *metric).is_some_and(is_known)));
        let row = |arm: &String| {
            let (place, beats) = place_of(arm, results).map_or((None, None), |(place, beats)| (Some(place), beats));
            let figures = metrics.iter().map(|metric| Figure::of(*metric, report.measure(arm, *metric))).collect();
            StandingsRow { arm: arm.clone(), is_reference: results.references.contains(arm), place, beats, figures }
        };
        let rows: Vec<StandingsRow> = results.order.iter().map(row).collect();
        let column = |metric: &Metric| MeasureColumn {
            metric: *metric,
            name: name(*metric),
            meaning: meaning(*metric),
            higher_is_better: metric.higher_is_better(),
        };
        Standings {
            title: match rows.len() {
                _ if rows.iter().any(|row| row.place.is_some()) => {
                    format!("Ranking by {}", figures::metric_in_words(primary))
                }
                1 => "The arm".to_owned(),
                _ => "The arms".to_owned(),
            },
            columns: metrics.iter().map(column).collect(),
            rows,
            unmeasured: (!unmeasured.is_empty())
                .then(|| format!("Not measured: {}.", listed(unmeasured.into_iter().map(name), usize::MAX))),
            controls: controls(results),
        }
    }
}

fn place_of(arm: &String, results: &RunResults) -> Option<(usize, Option<Cell>)> {
    let ranking = results.report.design.ranking.as_ref().filter(|_| results.order.len() > 2)?;
    let ranked: Vec<_> = ranking.arms.iter().filter(|it| results.order.contains(&it.arm)).collect();
    let at = ranked.iter().position(|it| it.arm == *arm)?;
    let places = ranked.iter().zip(1..).filter(|(other, _)| ranked[at].better_than.contains(&other.arm));
    let beaten: Vec<usize> = places.map(|(_, place)| place).collect();
    let beats = match beaten.len() {
        0 => return Some((at + 1, None)),
        _ if beaten.iter().copied().eq(at + 2..=ranked.len()) => Cell::new("all below", Tone::Good),
        _ => {
            let runs = beaten.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
                [first, .., last] => format!("{first}–{last}"),
                _ => run[0].to_string(),
            });
            format!("no. {}", runs.collect::<Vec<_>>().join(", ")).into()
        }
    };
    Some((at + 1, Some(beats)))
}

fn controls(results: &RunResults) -> Option<Cell> {
    let report = &results.report;
    let defects = || report.controls.iter().filter_map(|arm| Some(report.arms.get(arm)?.defects));
    let (found, undecided) = defects().map(|it| (it.found, it.undecided)).reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
    let names = report.controls.join(", ");
    Some(match (found, undecided) {
        (0, 0) => {
            Cell::new(format!("The controls ({names}) were credited with no defect, as they should be."), Tone::Faint)
        }
        (0, _) => {
            let open = count(undecided, "defect");
            Cell::new(format!("The controls ({names}) should find nothing, but have {open} undecided."), Tone::Unsure)
        }
        _ => {
            let found = count(found, "defect");
            Cell::new(format!("The controls ({names}) were credited with {found}: check the keys."), Tone::Bad)
        }
    })
}
