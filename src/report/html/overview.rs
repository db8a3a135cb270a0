//! All that a page shows before a cell is opened.

use serde::Serialize;

use super::grid::GridRow;
use crate::experiment::metric::Metric;
use crate::report::comparison::ComparisonOutline;
use crate::report::headline::Headline;
use crate::report::next::Next;
use crate::report::outline::Outline;
use crate::report::results::{RunQuestion, RunResults};
use crate::report::standings::Standings;
use crate::report::terminal::List;
use crate::report::{AgentReport, RunReport, figures, history};
use crate::score::sample::Measure;
use crate::support::names::name_of;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Overview {
    Run(Box<RunOverview>),
    Comparison(Box<ComparisonOverview>),
    /// The page asks the viewer for a run's overview, again and again.
    Live,
}

#[derive(Serialize)]
pub struct RunOverview {
    started: String,
    outline: Outline,
    headline: Option<Headline>,
    standings: Standings,
    /// Whether the ranking comes before the comparisons.
    is_ranking: bool,
    comparisons: Vec<ComparisonOutline>,
    /// How many of those the page opens on.
    leading: usize,
    next: Option<Next>,
    /// The arms best first, and then the controls.
    arms: Vec<String>,
    controls: Vec<String>,
    points: Vec<Point>,
    provenance: Vec<List>,
    grid: Vec<GridRow>,
    is_redacted: bool,
    /// Cells whose evidence the file had no room for.
    pub left_out: u64,
}

/// The page of `compare`. Its grid goes by the names of the two sides.
#[derive(Serialize)]
pub struct ComparisonOverview {
    pub started: String,
    pub comparisons: [ComparisonOutline; 1],
    pub arms: [String; 2],
    pub grid: Vec<GridRow>,
    pub is_redacted: bool,
    pub left_out: u64,
}

/// An arm in the plots of recall against cost and latency.
#[derive(Serialize)]
struct Point {
    arm: String,
    recall: Option<Coordinate>,
    cost: Option<Coordinate>,
    latency: Option<Coordinate>,
}

#[derive(Serialize)]
struct Coordinate {
    #[serde(flatten)]
    measure: Measure,
    text: String,
}

impl RunOverview {
    /// `folder` is the run's, as its next command names it.
    pub fn of(results: &RunResults, folder: &str, grid: Vec<GridRow>) -> RunOverview {
        let report = &results.report;
        let points = results.order.iter().map(|arm| {
            let along = |metric| {
                let measure = report.measure(arm, metric)?;
                Some(Coordinate { measure, text: figures::bounds(metric, measure.low, measure.high) })
            };
            let (recall, cost, latency) =
                (along(Metric::Recall), along(Metric::CostPerAttempt), along(Metric::LatencyP50));
            Point { arm: arm.clone(), recall, cost, latency }
        });
        RunOverview {
            started: report.started.clone(),
            outline: Outline::of(report),
            headline: Headline::of_run(results),
            standings: Standings::of(results),
            is_ranking: results.question == RunQuestion::Ranking,
            comparisons: results.comparisons.iter().map(|it| ComparisonOutline::within_run(it, results)).collect(),
            leading: results.leading().len(),
            next: Next::of_run(results, folder),
            arms: [&results.order[..], &report.controls].concat(),
            controls: report.controls.clone(),
            points: points.collect(),
            provenance: provenance(report),
            grid,
            is_redacted: report.redacted,
            left_out: 0,
        }
    }
}

fn provenance(report: &RunReport) -> Vec<List> {
    let lock = report.preregistration.as_ref();
    let run = [
        ("Started", Some(report.started.clone())),
        ("Isolation", Some(name_of(&report.isolation))),
        ("Grader", Some(report.grader.to_string())),
        ("Lock", lock.map(|lock| lock.lock.to_string())),
        ("Lock's commit", lock.and_then(|lock| lock.commit.clone())),
    ];
    let run = run.into_iter().filter_map(|(name, fact)| Some(vec![name.into(), fact?.into()]));
    let agents = report.agents.iter().map(|(name, agent)| vec![name.into(), describe(agent).into()]);
    let keys = report.keys.iter().map(|(case, key)| vec![case.into(), key.to_string().into()]);
    let lists = [
        List::new("Run", &["Fact", "Value"], run),
        List::new("Agents", &["Agent", "Identity"], agents),
        history::rulings(report),
        List::new("Keys", &["Case", "Digest"], keys),
    ];
    lists.into_iter().filter(|list| !list.rows.is_empty()).collect()
}

fn describe(agent: &AgentReport) -> String {
    let parts = [
        Some(name_of(&agent.kind)),
        agent.simulated.then(|| "simulated".to_owned()),
        agent.model.as_ref().map(|model| format!("model {model}")),
        (!agent.answered_by.is_empty()).then(|| format!("answered by {}", agent.answered_by.join(", "))),
        agent.version.as_ref().map(|version| format!("version {version}")),
        Some(format!("files {}", agent.files.short())),
        agent.commit.as_ref().map(|commit| format!("commit {commit}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
