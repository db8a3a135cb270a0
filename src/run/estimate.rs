//! What a plan is likely to cost, going by earlier runs of the same agents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Run;
use crate::experiment::plan::Plan;
use crate::experiment::{Arm, Experiment};
use crate::grade::unit::Work;
use crate::run::store::Access;
use crate::support::digest::to_json;

/// Opening a run reads its inputs, so only the latest are tried.
const MOST_RUNS_TRIED: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct Estimate {
    pub usd: f64,
    /// The run that it goes by; null for an arm that is free.
    pub from: Option<String>,
}

/// By arm; null where no earlier run priced its agents. Runs are looked for in `folders`.
pub fn estimates(plan: &Plan, folders: &[PathBuf]) -> BTreeMap<String, Option<Estimate>> {
    let experiment = &plan.inputs.experiment;
    let is_free = |arm| {
        experiment
            .agents_of(arm)
            .into_iter()
            .filter_map(|name| plan.inputs.agents.get(name))
            .all(|agent| agent.spec.is_free())
    };
    let free = |(name, arm)| (String::clone(name), is_free(arm).then_some(Estimate { usd: 0.0, from: None }));
    let mut estimates: BTreeMap<_, _> = experiment.arms.iter().map(free).collect();
    let mut earlier = earlier_runs(folders);
    while estimates.values().any(Option::is_none) {
        let Some(run) = earlier.next() else { break };
        for (name, estimate) in estimates.iter_mut().filter(|(_, estimate)| estimate.is_none()) {
            *estimate = estimate_from(&run, plan, name);
        }
    }
    estimates
}

/// The latest run in `folders` that shows how much attempts at the plan's cases vary, with that variance.
pub fn earlier_noise(plan: &Plan, folders: &[PathBuf]) -> Option<(String, f64)> {
    earlier_runs(folders).find_map(|run| {
        let noise = crate::score::forecast::noise(plan, &run.grades().tally().ok()?)?;
        Some((run.folder.to_string_lossy().into_owned(), noise))
    })
}

/// The latest runs in `folders`, each opened only when it is reached.
pub fn earlier_runs(folders: &[PathBuf]) -> impl Iterator<Item = Run> {
    latest_first(folders).filter_map(|folder| Run::open(&folder, Access::Read).ok()).take(MOST_RUNS_TRIED)
}

fn latest_first(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let entries = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let changed = |path: &Path| path.metadata().ok().filter(|facts| facts.is_dir())?.modified().ok();
    let mut runs: Vec<_> = entries.filter_map(|entry| Some((changed(&entry.path())?, entry.path()))).collect();
    runs.sort();
    runs.dedup();
    runs.into_iter().rev().map(|(_, path)| path)
}

/// What decides the price of an arm's work. Its agents' files may have changed since.
fn makeup(experiment: &Experiment, arm: &Arm) -> Vec<String> {
    let entries = experiment.agents_of(arm).into_iter().filter_map(|name| experiment.agents.get(name));
    let mut makeup: Vec<String> = entries
        .map(|entry| to_json(&(entry.kind, &entry.model, &entry.command, &entry.dir, entry.explorer_parts().len())))
        .collect();
    makeup.sort();
    makeup
}

/// Prices each unit at the mean of the earlier ones of its kind: on the same case if there were any, else on all.
fn estimate_from(run: &Run, plan: &Plan, arm: &str) -> Option<Estimate> {
    let (then, now) = (&run.inputs.experiment, &plan.inputs.experiment);
    let wanted = makeup(now, now.arms.get(arm)?);
    let alike = then.arms.iter().filter(|(_, arm)| makeup(then, arm) == wanted).map(|(name, _)| name);
    let earlier = alike.max_by_key(|name| *name == arm)?;
    let kind = |work: &Work| if matches!(work, Work::Attempt(_)) { None } else { Some(work.clone()) };
    let (mut sums, mut is_priced) = (BTreeMap::<_, (f64, f64)>::new(), true);
    let add = |graded: crate::grade::Graded| {
        let Some(cost) = graded.cost.filter(|_| graded.unit.arm == *earlier && graded.seconds.is_some()) else {
            return;
        };
        is_priced &= cost.unpriced_calls == 0;
        for case in [Some(graded.unit.case), None] {
            let (usd, count) = sums.entry((kind(&graded.unit.work), case)).or_default();
            (*usd, *count) = (*usd + cost.usd, *count + 1.0);
        }
    };
    run.grades().each_grade(add).ok().filter(|()| is_priced)?;
    let units = plan.schedule.units().filter(|unit| unit.arm == arm && unit.repeat == 1);
    let each = units.map(|unit| {
        let (usd, count) = [Some(unit.case), None].into_iter().find_map(|case| sums.get(&(kind(&unit.work), case)))?;
        Some(usd / count)
    });
    let usd = each.sum::<Option<f64>>()? * f64::from(now.repeats);
    Some(Estimate { usd, from: Some(run.folder.to_string_lossy().into_owned()) })
}
