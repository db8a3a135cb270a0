//! The list of work: every attempt and replay of a run, and the order in which they are made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Inputs;
use crate::agent::spec::AgentSpec;
use crate::corpus::Case;
use crate::experiment::Mode;
use crate::experiment::gate::Gate;
use crate::grade::unit::{Unit, Work};
use crate::protocol::recorded::{self, Names, PassedOver, Recording, Recordings};
use crate::support::error::{Problem, unless};

/// A case that lacks what a mode needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct NotApplicable {
    pub case: String,
    pub mode: Mode,
    /// What its key would need.
    pub lacks: String,
}

pub struct Schedule {
    /// What each arm does in each repeat, by case.
    work: Vec<(String, Work)>,
    /// Each arm, with its recordings if it is not called.
    arms: Vec<(String, Option<Recordings>)>,
    repeats: u32,
    seed: u64,
    pub not_applicable: Vec<NotApplicable>,
}

impl Schedule {
    /// `resolve` turns the experiment's paths into the ones to name in messages.
    pub fn of(inputs: &Inputs, resolve: impl Fn(&Path) -> PathBuf) -> Result<Schedule, Vec<Problem>> {
        let experiment = &inputs.experiment;
        let (mut work, mut not_applicable, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        for (name, case) in &inputs.cases {
            for mode in &experiment.modes {
                match work_of(case, *mode) {
                    Ok(found) => work.extend(found.into_iter().map(|work| (name.clone(), work))),
                    Err(lacks) => {
                        not_applicable.push(NotApplicable { case: name.clone(), mode: *mode, lacks: lacks.to_owned() })
                    }
                }
            }
        }
        work.sort();
        work.dedup();
        if let Some(first) = not_applicable.first().filter(|_| work.is_empty()) {
            problems.push(Problem::new(
                "no case has what these modes need",
                format!("add {} to a case's key.yaml", first.lacks),
            ));
        }
        let mut arms = Vec::new();
        for (name, arm) in &experiment.arms {
            let recordings = inputs.agents.get(&arm.reviewer).and_then(|agent| {
                let AgentSpec::Recorded { file } = &agent.spec else { return None };
                Some(
                    recorded::read(&agent.files, &resolve(file), &names_in(inputs, agent.entry.optional))
                        .map_err(|found| problems.extend(found)),
                )
            });
            arms.push((name.clone(), recordings.map(Result::unwrap_or_default)));
        }
        let schedule = Schedule { work, arms, repeats: experiment.repeats, seed: experiment.seed, not_applicable };
        let (calls, most) = (schedule.least_calls(inputs), experiment.limits.calls);
        if calls > most {
            let cause = format!("the run needs {calls} calls, over the limit of {most}");
            problems.push(Problem::new(cause, "lower `repeats`, or raise `limits.calls`"));
        }
        unless(problems, schedule)
    }

    fn called_arms(&self) -> impl Iterator<Item = &String> {
        self.arms.iter().filter(|(_, recordings)| recordings.is_none()).map(|(arm, _)| arm)
    }

    /// How often an arm was set to repeat its work; `None` if it is not called, and so cannot be repeated at will.
    pub fn repeats_of(&self, arm: &str) -> Option<u32> {
        self.called_arms().any(|called| called == arm).then_some(self.repeats)
    }

    /// The number of units that make calls.
    pub fn called_units(&self) -> u64 {
        (self.work.len() as u64).saturating_mul(self.called_arms().count() as u64).saturating_mul(self.repeats.into())
    }

    /// The reviewers' turns if every replay runs to its end. Validations, probes and panels add to them.
    pub fn least_calls(&self, inputs: &Inputs) -> u64 {
        let turns = |(case, work): &(String, Work)| match (work, inputs.cases.get(case)) {
            (Work::Sequence, Some(case)) => case.key.sequence.len() as u64,
            _ => 1,
        };
        let each = self.work.iter().map(turns).sum::<u64>();
        each.saturating_mul(self.called_arms().count() as u64).saturating_mul(self.repeats.into())
    }

    /// Every unit, in the order of a report. A snapshot that nobody recorded is one missing attempt.
    pub fn units(&self) -> impl Iterator<Item = Unit> + Send {
        self.arms.iter().flat_map(move |(arm, recordings)| {
            self.work.iter().flat_map(move |(case, work)| {
                let repeats =
                    recordings.as_ref().map_or(self.repeats, |all| recorded_for(all, case, work).len().max(1) as u32);
                (1..=repeats).map(move |repeat| Unit {
                    arm: arm.clone(),
                    case: case.clone(),
                    work: work.clone(),
                    repeat,
                })
            })
        })
    }

    /// The units that make calls, in a seeded order that keeps the arms side by side, so that drift hits all alike.
    pub fn interleaved(&self) -> impl Iterator<Item = Unit> + Send {
        let mut random = fastrand::Rng::with_seed(self.seed);
        (1..=self.repeats).take_while(|_| self.called_arms().next().is_some()).flat_map(move |repeat| {
            let (mut work, mut arms) = (Vec::from_iter(&self.work), Vec::from_iter(self.called_arms()));
            random.shuffle(&mut work);
            let mut units = Vec::new();
            for (case, work) in work {
                random.shuffle(&mut arms);
                units.extend(arms.iter().map(|arm| Unit {
                    arm: (*arm).clone(),
                    case: case.clone(),
                    work: work.clone(),
                    repeat,
                }));
            }
            units
        })
    }

    /// Each arm that is not called, with its recordings.
    pub fn recorded_arms(&self) -> impl Iterator<Item = (&String, &Recordings)> {
        self.arms.iter().filter_map(|(arm, recordings)| Some((arm, recordings.as_ref()?)))
    }

    /// The arms whose recordings are `optional` and lack some of the work. None, if no arm would remain.
    pub fn uncovered_arms(&self, inputs: &Inputs) -> Vec<String> {
        let experiment = &inputs.experiment;
        let gates = experiment.all_gates();
        let named =
            Vec::from_iter(gates.iter().flat_map(Gate::flattened).flat_map(|it| it.arm.iter().chain(&it.against)));
        let is_optional =
            |arm: &String| inputs.agents[&experiment.arms[arm].reviewer].entry.optional && !named.contains(&arm);
        let lacks_some =
            |recordings| self.work.iter().any(|(case, work)| recorded_for(recordings, case, work).is_empty());
        let uncovered = self.recorded_arms().filter(|(arm, recordings)| is_optional(arm) && lacks_some(*recordings));
        Some(Vec::from_iter(uncovered.map(|(arm, _)| arm.clone())))
            .filter(|it| it.len() < self.arms.len())
            .unwrap_or_default()
    }

    /// By arm, what its recordings hold that is no finding.
    pub fn left_out(&self) -> BTreeMap<String, Vec<PassedOver>> {
        let arms = self.recorded_arms().filter(|(_, recordings)| !recordings.left_out.is_empty());
        arms.map(|(arm, recordings)| (arm.clone(), recordings.left_out.clone())).collect()
    }

    /// For a unit of a recorded arm, its recording if there is one; `None` for an arm that is called.
    pub fn recording(&self, unit: &Unit) -> Option<Option<&Recording>> {
        let recordings = self.arms.iter().find(|(arm, _)| *arm == unit.arm)?.1.as_ref()?;
        Some(recorded_for(recordings, &unit.case, &unit.work).get(unit.repeat as usize - 1).and_then(Option::as_ref))
    }
}

fn recorded_for<'a>(recordings: &'a Recordings, case: &str, work: &Work) -> &'a [Option<Recording>] {
    let Work::Attempt(snapshot) = work else { return &[] };
    recordings.reviews.get(&(case.to_owned(), snapshot.clone())).map_or(&[], Vec::as_slice)
}

fn work_of(case: &Case, mode: Mode) -> Result<Vec<Work>, &'static str> {
    let key = &case.key;
    match mode {
        Mode::Single => Ok(key.snapshots.keys().cloned().map(Work::Attempt).collect()),
        Mode::Paired | Mode::Loop if key.pair.is_empty() => Err("`pair`"),
        Mode::Paired => Ok(key.pair.iter().cloned().map(Work::Attempt).collect()),
        Mode::Sequential if key.sequence.is_empty() => Err("`sequence`"),
        Mode::Sequential => Ok(vec![Work::Sequence]),
        Mode::Loop if key.oracle.is_none() => Err("`oracle`"),
        Mode::Loop => Ok(vec![Work::Loop]),
    }
}

fn names_in(inputs: &Inputs, is_optional: bool) -> Names<'_> {
    let cases =
        inputs.cases.iter().map(|(name, case)| (name.as_str(), case.packets.keys().map(String::as_str).collect()));
    Names { cases: cases.collect(), is_selection: is_optional || inputs.experiment.cases.is_some() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(settings: &str) -> Result<Schedule, Vec<Problem>> {
        Schedule::of(&Inputs::sample(settings), Path::to_owned)
    }

    #[test]
    fn every_unit_is_called_once_with_its_other_arm_beside_it() {
        let schedule = schedule("repeats: 3\nmodes: [single, paired]").unwrap();
        let (mut called, mut reported): (Vec<Unit>, Vec<Unit>) =
            (schedule.interleaved().collect(), schedule.units().collect());
        assert_eq!(called.len(), 2 * 2 * 2 * 3);
        assert!(called.is_sorted_by_key(|unit| unit.repeat));
        for pair in called.chunks(2) {
            assert_eq!(Unit { arm: pair[1].arm.clone(), ..pair[0].clone() }, pair[1]);
        }
        called.sort();
        reported.sort();
        assert_eq!(called, reported);
    }

    #[test]
    fn the_seed_alone_decides_the_order() {
        let order = |seed| schedule(&format!("repeats: 3\nseed: {seed}")).unwrap().interleaved().collect::<Vec<_>>();
        assert_eq!(order(1), order(1));
        assert_ne!(order(1), order(2));
    }

    #[test]
    fn a_mode_that_no_case_has_and_too_many_calls_are_refused() {
        assert!(schedule("modes: [sequential]").is_err_and(|problems| problems[0].remedy.contains("`sequence`")));
        assert!(schedule("limits: {calls: 7}").is_err_and(|problems| problems[0].cause.contains("8 calls")));
    }
}
