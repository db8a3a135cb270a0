//! Metrics across runs or commits: a line for each arm, which breaks wherever two neighbours are not comparable.

mod steps;
pub mod text;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::run_summary::{ArmFigures, ListedRun, RunState, RunSummary};
use super::{RunVerdict, figures};
use crate::experiment::matrix::is_named;
use crate::experiment::metric::Metric;
use crate::run::arm_setup::ReviewerCommit;
use crate::score::compare::Dimension;
use crate::score::sample::Measure;
use crate::support::error::{Problem, suggest, unless};
use crate::support::names::name_of;
pub use steps::TrendStep;

/// What is shown beside the primary metric unless others are asked for.
const USUAL_METRICS: [Metric; 3] = [Metric::Precision, Metric::FalseAlarmRate, Metric::CostPerAttempt];

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum TrendAxis {
    /// Each arm, over the runs that have an arm of its name
    Run,
    /// Each reviewer, over the commits that `rev` took it from
    Commit,
}

pub struct TrendChoice {
    /// The default is `commit` for a single run that has several, and otherwise `run`.
    pub by: Option<TrendAxis>,
    pub metrics: Vec<Metric>,
    pub arms: Vec<String>,
    /// Differences that are intended, and break no line.
    pub treatments: Vec<Dimension>,
    /// Keeps only the points that are comparable with the last of their line.
    pub only_comparable: bool,
}

#[derive(Serialize)]
pub struct Trend {
    pub by: TrendAxis,
    pub metrics: Vec<Metric>,
    pub lines: Vec<TrendLine>,
    pub left_out: Vec<RunLeftOut>,
    /// Whether `--by commit` would have a line to show.
    #[serde(skip)]
    pub has_commits: bool,
}

#[derive(Serialize)]
pub struct TrendLine {
    pub name: String,
    /// Oldest first.
    pub points: Vec<TrendPoint>,
    /// The points that `--comparable` took out.
    pub not_comparable: usize,
}

#[derive(Serialize)]
pub struct TrendPoint {
    pub run: String,
    pub arm: String,
    pub time: String,
    pub verdict: RunVerdict,
    /// Null for a reviewer from the working tree, or with no files.
    pub commit: Option<ReviewerCommit>,
    pub cases: usize,
    pub repeats: u32,
    pub incomplete: bool,
    pub simulated: bool,
    pub reused_from: Option<String>,
    /// Null with no data.
    pub metrics: BTreeMap<Metric, Option<Measure>>,
    #[serde(flatten)]
    pub step: TrendStep,
}

#[derive(Serialize)]
pub struct RunLeftOut {
    pub run: String,
    pub reason: String,
}

/// One arm of one run.
#[derive(Clone, Copy)]
struct Source<'a> {
    run: &'a ListedRun,
    summary: &'a RunSummary,
    arm: &'a str,
    figures: &'a ArmFigures,
}

impl Trend {
    /// `runs` are oldest first.
    pub fn of(runs: &[ListedRun], choice: &TrendChoice) -> Result<Trend, Vec<Problem>> {
        let sources = chosen_sources(runs, &choice.arms)?;
        let Some(newest) = sources.last() else {
            let remedy = "make one with `blindrun run`; `blindrun runs` says what is stored";
            return Err(Problem::new("there is no finished run to show", remedy).into());
        };
        let by_commit = lines_by_commit(&sources);
        let has_commits = by_commit.iter().any(|(_, line)| line.len() > 1);
        let is_one_run = std::ptr::eq(sources[0].run, newest.run);
        let by = choice.by.unwrap_or(if is_one_run && has_commits { TrendAxis::Commit } else { TrendAxis::Run });
        let lines = if by == TrendAxis::Commit { by_commit } else { lines_by_run(&sources) };
        if lines.is_empty() {
            let remedy = "give its arm a `matrix: {rev: [...]}` and run it, or use `--by run`";
            return Err(Problem::new("no reviewer of these runs was taken from a commit", remedy).into());
        }
        let has_data = |metric: &Metric| {
            let mut measures = sources.iter().filter_map(|source| source.figures.metrics.get(metric));
            // A cost says nothing if it is always 0, or always unknown.
            measures.any(|measure| metric.is_share() || measure.low > 0.0)
        };
        let mut metrics = match choice.metrics.is_empty() {
            true => {
                Vec::from_iter([newest.summary.primary].into_iter().chain(USUAL_METRICS.into_iter().filter(has_data)))
            }
            false => choice.metrics.clone(),
        };
        let mut seen = BTreeSet::new();
        metrics.retain(|metric| seen.insert(*metric));
        let lines = lines.into_iter().map(|(name, line)| TrendLine::of(name, line, &metrics, choice)).collect();
        Ok(Trend { by, metrics, lines, left_out: runs.iter().filter_map(RunLeftOut::of).collect(), has_commits })
    }
}

fn chosen_sources<'a>(runs: &'a [ListedRun], arms: &[String]) -> Result<Vec<Source<'a>>, Vec<Problem>> {
    let mut sources = Vec::new();
    for (run, summary) in runs.iter().filter_map(|run| Some((run, run.summary()?))) {
        sources.extend(summary.arms.iter().map(|(arm, figures)| Source { run, summary, arm, figures }));
    }
    let known = BTreeSet::from_iter(sources.iter().map(|source| source.arm));
    let unknown = arms.iter().filter(|name| !known.is_empty() && !known.iter().any(|arm| is_named(arm, name)));
    let problems = unknown.map(|name| Problem::new(format!("no run has an arm `{name}`"), suggest(name, &known)));
    sources.retain(|source| arms.is_empty() || arms.iter().any(|name| is_named(source.arm, name)));
    unless(problems.collect(), sources)
}

fn lines_by_run<'a>(sources: &[Source<'a>]) -> Vec<(String, Vec<Source<'a>>)> {
    let mut lines = IndexMap::<&str, Vec<Source<'a>>>::new();
    sources.iter().for_each(|source| lines.entry(source.arm).or_default().push(*source));
    // The arms with a history come first, and among them those of the newest run.
    lines.sort_by_cached_key(|_, line| Reverse((line.len() > 1, line.last().map(|source| source.run.found.time))));
    lines.into_iter().map(|(name, line)| (name.to_owned(), line)).collect()
}

/// A commit that was run twice has two points. The working tree comes last, if the line's newest run has it.
fn lines_by_commit<'a>(sources: &[Source<'a>]) -> Vec<(String, Vec<Source<'a>>)> {
    let mut lines = IndexMap::<_, Vec<Source<'a>>>::new();
    sources.iter().for_each(|source| lines.entry(source.figures.setup.lineage).or_default().push(*source));
    let commit = |source: &Source<'a>| source.figures.setup.commit.as_ref();
    let ordered = lines.into_values().filter_map(|mut line| {
        let newest = line.iter().rfind(|source| commit(source).is_some())?.run;
        line.retain(|source| commit(source).is_some() || std::ptr::eq(source.run, newest));
        line.sort_by_key(|source| (commit(source).is_none(), commit(source).map(|it| (it.time, it.depth))));
        Some((shared_name(&line), line))
    });
    ordered.collect()
}

/// What the names of the arms have in common, such as `mine@terse` of `mine@v1+terse` and `mine@v2+terse`.
fn shared_name(line: &[Source<'_>]) -> String {
    let parts = |source: &Source<'_>| Vec::from_iter(source.arm.split(['@', '+']).map(str::to_owned));
    let mut shared = line.first().map(parts).unwrap_or_default();
    shared.retain(|part| line.iter().all(|source| parts(source).contains(part)));
    match shared.split_first() {
        Some((arm, [])) => arm.clone(),
        Some((arm, settings)) => format!("{arm}@{}", settings.join("+")),
        None => Vec::from_iter(indexmap::IndexSet::<_>::from_iter(line.iter().map(|source| source.arm))).join(", "),
    }
}

impl TrendLine {
    fn of(name: String, mut line: Vec<Source<'_>>, metrics: &[Metric], choice: &TrendChoice) -> TrendLine {
        let step = |from: &Source<'_>, to: &Source<'_>| {
            TrendStep::between(&from.figures.setup, &to.figures.setup, &choice.treatments)
        };
        let all = line.len();
        if let Some(last) = line.last().copied().filter(|_| choice.only_comparable) {
            line.retain(|source| step(source, &last).breaks.is_empty());
        }
        let points = line.iter().enumerate().map(|(at, source @ Source { run, summary, arm, figures })| TrendPoint {
            run: run.found.folder.to_string_lossy().into_owned(),
            arm: (*arm).to_owned(),
            time: format!("{:.3}", run.found.time),
            verdict: summary.verdict,
            commit: figures.setup.commit.clone(),
            cases: figures.setup.case_count,
            repeats: summary.repeats,
            incomplete: figures.is_incomplete,
            simulated: summary.simulated,
            reused_from: figures.reused_from.clone(),
            metrics: metrics.iter().map(|metric| (*metric, figures.metrics.get(metric).copied())).collect(),
            step: at.checked_sub(1).map(|before| step(&line[before], source)).unwrap_or_default(),
        });
        TrendLine { name, points: points.collect(), not_comparable: all - line.len() }
    }
}

impl TrendPoint {
    /// Where it stands on the axis.
    pub fn label(&self, by: TrendAxis) -> String {
        match (by, &self.commit) {
            (TrendAxis::Run, _) => self.run.strip_prefix("reports/").unwrap_or(&self.run).to_owned(),
            (TrendAxis::Commit, None) => "working tree".to_owned(),
            (TrendAxis::Commit, Some(commit)) => {
                format!("{:.8} {}", commit.hash, commit.subject.as_deref().unwrap_or_default()).trim_end().to_owned()
            }
        }
    }

    /// What a reader should know before taking it at face value.
    pub fn remarks(&self) -> Vec<String> {
        let states = [(self.incomplete, "incomplete"), (self.simulated, "simulated")];
        let states = states.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned());
        let reused = self.reused_from.iter().map(|run| format!("reuses attempts of {run}"));
        states.chain(reused).chain(self.step.changes.iter().cloned()).collect()
    }

    pub fn measure(&self, metric: Metric) -> Option<&Measure> {
        self.metrics.get(&metric)?.as_ref()
    }
}

impl RunLeftOut {
    fn of(run: &ListedRun) -> Option<RunLeftOut> {
        let reason = match &run.state {
            RunState::Stored(_) => return None,
            RunState::InProgress => "it is in progress".to_owned(),
            RunState::Unreadable(problem) => problem.cause.clone(),
        };
        Some(RunLeftOut { run: run.found.folder.to_string_lossy().into_owned(), reason })
    }
}

/// A measure's best guess in words, if it has one that says more than its bounds.
pub fn best_guess(metric: Metric, measure: &Measure) -> Option<String> {
    let estimate = measure.estimate.filter(|it| it.ci.is_some() || measure.high != Some(measure.low))?;
    let interval = estimate.ci.map(|(low, high)| format!(", {}", figures::bounds(metric, low, Some(high))));
    Some(format!(
        "{} ({}{})",
        figures::value(metric, estimate.value),
        name_of(&estimate.basis),
        interval.unwrap_or_default()
    ))
}

/// What every format says under a trend.
pub const HOW_TO_READ: &str = "A range spans the grades that are still unknown. An interval adds chance, at 95% for that point alone. \
                               To test a difference, use `blindrun compare`, which pairs the cases.";
