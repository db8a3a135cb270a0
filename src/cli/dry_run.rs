//! `blindrun run --dry-run`

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::output::{note, print_json, say};
use crate::experiment::StopRule;
use crate::experiment::plan::Plan;
use crate::report::design::age;
use crate::report::figures::{count, usd};
use crate::run::estimate::{Estimate, earlier_noise, earlier_runs, estimates};
use crate::run::grader_estimate::{GraderEstimate, of_graders};
use crate::run::reuse::ReusedArm;
use crate::run::start::PlannedRun;
use crate::score::forecast::{Shortfall, VisibleGain, shortfalls};
use crate::support::error::Error;
use crate::support::names::name_of;

#[derive(Serialize)]
struct Preview {
    /// The reviewers' turns. Validations, probes and panels add to them.
    calls: u64,
    preregistered: bool,
    budget_usd: Option<f64>,
    /// Of the arms and the graders; null unless each has an estimate.
    estimated_cost_usd: Option<f64>,
    arms: BTreeMap<String, Option<Estimate>>,
    /// The `judge` and the `assessor`, where the experiment has them.
    graders: BTreeMap<&'static str, GraderEstimate>,
    /// By arm, the attempts that `--reuse` takes, which are in neither the calls nor the cost.
    reused: BTreeMap<String, ReusedArm>,
    smallest_gain: Option<VisibleGain>,
    warnings: Vec<Shortfall>,
}

pub fn show(planned: &PlannedRun, json: bool) -> Result<(), Error> {
    let (plan, out) = (&planned.plan, &planned.out);
    let beside = |path: &Path| Path::new(".").join(path.parent().unwrap_or(path));
    let project = beside(&plan.experiment);
    let folders = [project.join("reports"), project, beside(out)];
    let mut arms = estimates(plan, &folders);
    for (name, estimate) in &mut arms {
        let reused = planned.reuse().map_or(0, |reuse| reuse.attempts_of(name));
        let all = plan.schedule.units().filter(|unit| unit.arm == *name).count() as u64;
        match estimate {
            _ if reused == all => *estimate = Some(Estimate { usd: 0.0, from: None }),
            Some(estimate) => estimate.usd *= 1.0 - reused as f64 / all as f64,
            None => {}
        }
    }
    let graders = of_graders(plan, planned.reuse(), || earlier_runs(&folders))?;
    let of_arms = arms.values().map(|estimate| Some(estimate.as_ref()?.usd));
    let preview = Preview {
        calls: planned.calls(),
        reused: planned.reuse().map(|reuse| reuse.arms.clone()).unwrap_or_default(),
        smallest_gain: VisibleGain::of(plan, earlier_noise(plan, &folders)),
        preregistered: plan.preregistration.is_some(),
        budget_usd: plan.inputs.experiment.budget_usd,
        estimated_cost_usd: of_arms.chain(graders.values().map(|estimate| estimate.usd)).sum(),
        arms,
        graders,
        warnings: shortfalls(plan),
    };
    if json {
        warn(&preview.warnings);
        return print_json(&preview);
    }
    say(&preview.text(plan))
}

pub fn warn(shortfalls: &[Shortfall]) {
    shortfalls.iter().for_each(|shortfall| note(&format!("warning: {}", shortfall.message)));
}

impl Preview {
    fn text(&self, plan: &Plan) -> String {
        let experiment = &plan.inputs.experiment;
        let size = [
            count(experiment.arms.len(), "arm"),
            count(plan.inputs.cases.len(), "case"),
            count(experiment.repeats, "repeat"),
        ];
        let standing = if self.preregistered { "preregistered" } else { "exploratory" };
        let budget = self.budget_usd.map(|budget| format!(", against a budget of {}", usd(budget)));
        let mut lines = vec![
            format!("{}: {}; {standing}", count(self.calls, "call"), size.join(", ")),
            "Panels, validations, repairs, probes and graders add calls to those.".to_owned(),
            format!(
                "Estimated cost: {}{}",
                self.estimated_cost_usd.map_or("unknown".into(), usd),
                budget.unwrap_or_default()
            ),
        ];
        lines.extend(self.arms.iter().filter_map(|(arm, estimate)| match estimate {
            Some(estimate) => Some(format!("  {arm}: {}, going by {}", usd(estimate.usd), estimate.from.as_ref()?)),
            None => Some(format!("  {arm}: no earlier run has priced its agents")),
        }));
        lines.extend(self.graders.iter().map(|(part, estimate)| grader_line(part, estimate)));
        lines.extend(self.reused.iter().map(|(arm, ReusedArm { run, attempts, made, .. })| {
            let age = age(made, &crate::support::clock::now());
            format!("  {arm}: reuses {} of run {run}, {age} old", count(*attempts, "attempt"))
        }));
        if experiment.stop == StopRule::Early {
            lines.push("That is the most: with `stop: early`, the run ends once its question is settled.".to_owned());
        }
        lines.extend(self.smallest_gain.as_ref().map(smallest_gain));
        if self.estimated_cost_usd.zip(self.budget_usd).is_some_and(|(cost, budget)| cost > budget) {
            lines.push("warning: the budget is likely to run out before the run ends".to_owned());
        }
        lines.extend(self.warnings.iter().map(|shortfall| format!("warning: {}", shortfall.message)));
        lines.join("\n")
    }
}

fn grader_line(part: &str, GraderEstimate { agent, calls, usd: cost, from }: &GraderEstimate) -> String {
    let cost = match (cost, from) {
        _ if *calls == 0 => return format!("  the {part} ({agent}): nothing to ask it so far"),
        (Some(cost), Some(run)) => format!("{}, going by {run}", usd(*cost)),
        (Some(cost), None) => format!("{}, going by the size of its prompts", usd(*cost)),
        (None, _) => "which no earlier run has priced".to_owned(),
    };
    format!("  the {part} ({agent}): about {}, {cost}", count(*calls, "call"))
}

fn smallest_gain(VisibleGain { metric, gain, power, from }: &VisibleGain) -> String {
    let metric = name_of(metric);
    let Some(gain) = gain else {
        return format!("This size is too small to show any gain in {metric} over another arm; add cases or repeats.");
    };
    let basis =
        from.as_ref().map_or("at worst, since no earlier run shows how hard these cases are".to_owned(), |run| {
            format!("going by how attempts varied in {run}")
        });
    let (points, power) = ((gain * 100.0).ceil(), power * 100.0);
    format!("Smallest gain in {metric} that this size can see, {power:.0}% of the time: {points} points, {basis}.")
}
