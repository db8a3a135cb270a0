//! Makes the calls that a run still owes, and grades them.

use std::collections::BTreeSet;

use futures::StreamExt;

use super::design::EarlyStop;
use super::gradebook::{GradeSetHead, Occasion};
use super::judging::{self, JudgeTerms};
use super::manifest::Manifest;
use super::units::UnitRunner;
use super::{Run, assessing, rounds, splitting};
use crate::experiment::Mode;
use crate::grade::standard::Standard;
use crate::grade::unit::Unit;
use crate::run::open_agents::OpenAgents;
use crate::support::error::{Error, Problem};

/// How far the calls have got.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// Attempts and replays.
    pub done: u64,
    pub total: u64,
    pub failed_calls: u64,
    pub usd: f64,
}

/// Makes every call that is owed, asks the graders, and grades. Dropping the future stops it, and loses no finished call.
pub async fn execute(run: &mut Run, agents: &OpenAgents, watch: &dyn Fn(Progress)) -> Result<(), Error> {
    let failed_earlier = super::spend::failed_calls(run)?;
    let watch =
        &|progress: Progress| watch(Progress { failed_calls: failed_earlier + progress.failed_calls, ..progress });
    let mut standard = run.grades().standard().map_err(Error::Internal)?;
    if let Some(stop) = make_all(run, &mut standard, agents, watch).await.map_err(Error::Internal)? {
        let mut manifest = run.manifest.clone();
        manifest.experiment.repeats = stop.repeats;
        run.amend(Manifest { stopped_early: Some(stop), ..manifest })?;
    }
    let stop = agents.admission.stop().cloned();
    // A failed call whose reply can be read today is not made again, so only grading shows that it no longer fails.
    let is_stale = |head: GradeSetHead| head.stop != stop || agents.admission.retries_failed;
    if run.grades().current_grade_set().map_err(Error::Internal)?.is_none_or(|(_, head)| is_stale(head)) {
        run.grades().record_grades(&standard, Occasion::Calls, stop).map_err(Error::Internal)?;
    }
    Ok(())
}

async fn make_all(
    run: &Run,
    standard: &mut Standard,
    agents: &OpenAgents,
    watch: &dyn Fn(Progress),
) -> Result<Option<EarlyStop>, Problem> {
    collect_calls(run, standard, agents).await?;
    if super::design::may_stop_early(run) {
        return rounds::make_rounds(run, standard, agents, watch).await;
    }
    make_and_judge(run, standard, agents, || run.schedule.interleaved(), 0, watch).await.map(|()| None)
}

/// Makes the calls that `units` owe, and asks the judge and then the assessor. `done` units came before them.
pub(super) async fn make_and_judge<I: Iterator<Item = Unit>>(
    run: &Run,
    standard: &mut Standard,
    agents: &OpenAgents,
    units: impl Fn() -> I,
    done: u64,
    watch: &dyn Fn(Progress),
) -> Result<(), Problem> {
    let mut progress = make_calls(run, standard, agents, units(), done, watch).await?;
    splitting::consult_splitter(run, agents).await?;
    let terms = JudgeTerms::to_go_on(run)?;
    loop {
        let judging = |done, total| {
            let (done, total) = (progress.done + done, progress.total + total);
            watch(Progress {
                done,
                total,
                failed_calls: agents.admission.failed_calls(),
                usd: agents.admission.budget.spent(),
            })
        };
        let asked = judging::consult_judge(run, standard, terms, agents, &judging).await?;
        // An answer can let a replay go on that had stopped. Failed calls have had their one retry.
        if asked == 0 || agents.admission.retries_failed || !run.inputs.experiment.modes.contains(&Mode::Sequential) {
            return assessing::consult_assessor(run, standard, agents, &judging).await;
        }
        progress = make_calls(run, standard, agents, units(), done, watch).await?;
    }
}

/// Collects what an earlier process left with workers. It comes first, so that the budget knows what they spent.
async fn collect_calls(run: &Run, standard: &Standard, agents: &OpenAgents) -> Result<(), Problem> {
    let waiting = BTreeSet::from_iter(run.store.units_in_flight()?);
    if waiting.is_empty() {
        return Ok(());
    }
    let runner = &UnitRunner::new(run, standard);
    let units = run.schedule.interleaved().filter(|unit| waiting.contains(&unit.to_string()));
    let plays = units.map(|unit| async move { runner.make(&unit, agents).await });
    agents.admission.collecting(futures::future::try_join_all(plays)).await?;
    run.store.abandon_flights()
}

async fn make_calls(
    run: &Run,
    standard: &Standard,
    agents: &OpenAgents,
    units: impl Iterator<Item = Unit>,
    done: u64,
    watch: &dyn Fn(Progress),
) -> Result<Progress, Problem> {
    let runner = UnitRunner::new(run, standard);
    let mut progress = Progress {
        done,
        total: run.schedule.called_units(),
        usd: agents.admission.budget.spent(),
        ..Progress::default()
    };
    watch(progress);
    let units = units.take_while(|_| agents.admission.stop().is_none());
    let runner = &runner;
    let mut made = futures::stream::iter(units)
        .map(|unit| async move { runner.make(&unit, agents).await })
        .buffer_unordered(agents.admission.jobs);
    while let Some(result) = made.next().await {
        result?;
        progress = Progress {
            done: progress.done + 1,
            failed_calls: agents.admission.failed_calls(),
            usd: agents.admission.budget.spent(),
            ..progress
        };
        watch(progress);
        // Built-in agents never wait, and an interrupt must still be heard.
        tokio::task::consume_budget().await;
    }
    Ok(progress)
}
