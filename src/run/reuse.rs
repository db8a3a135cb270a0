//! Takes the attempts of unchanged arms, and the answers of an unchanged judge or assessor, from a stored run into a
//! new one, so that they are not paid for again.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::adjudication::sample;
use super::grader_calls::{ASSESSOR_UNITS, JUDGE_UNITS, request_of};
use super::store::Store;
use super::store::calls::{Callee, Record, StoredCall};
use super::{Access, Run};
use crate::agent::Profile;
use crate::agent::entry::AgentEntry;
use crate::corpus::Case;
use crate::corpus::ruling::Ruling;
use crate::experiment::plan::{Inputs, Plan};
use crate::experiment::{Arm, Mode};
use crate::files::tree::{Blob, BlobSource};
use crate::grade::unit::{Unit, Work};
use crate::grade::{Graded, Outcome};
use crate::protocol::packet::Packet;
use crate::protocol::{Review, Role};
use crate::support::digest::{Digest, to_json};
use crate::support::error::{Error, Problem};

/// The attempts that one arm takes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReusedArm {
    /// The name of the run's folder, and of the arm there.
    pub run: String,
    pub arm: String,
    pub attempts: u64,
    /// When the oldest was made.
    pub made: String,
    /// What they cost then, which this run does not pay.
    pub calls: u64,
    pub usd: f64,
}

/// Which stored unit stands for which of a plan's.
pub struct Reuse {
    source: Run,
    units: Vec<(Unit, Unit)>,
    pub arms: BTreeMap<String, ReusedArm>,
    /// By grader's role, the units whose answers the plan may need.
    answers: BTreeMap<Role, Vec<String>>,
}

/// What decides an arm's answers and their price, by the words in which a difference is named.
type Makeup = [(&'static str, String); 7];

impl Reuse {
    /// Without `profiles` the runtimes are not yet known, and are taken to be as they were.
    pub fn find(folder: &Path, plan: &Plan, profiles: Option<&BTreeMap<String, Profile>>) -> Result<Reuse, Error> {
        let source = Run::open(folder, Access::Read)?;
        // A sample speaks only for the run that it was drawn from, and a copy would be a second try at a first draw.
        if sample::in_force(&source)?.is_some() {
            let cause = "it has an audit by sample, whose corrections a new run would lose";
            let remedy = "drop `--reuse`, run only the arms that changed, and `compare` them with this run's; \
                          or `extend` or `regrade` this run";
            return Err(Problem::new(cause, remedy).in_file(folder).into());
        }
        let (mut units, mut arms) = (Vec::new(), BTreeMap::new());
        let answers = graders_answers(&source, plan, profiles)?;
        // With only recorded arms, what graders said is all that there is to take.
        let takes_only_answers = plan.schedule.called_units() == 0 && !answers.is_empty();
        let matching = if takes_only_answers { Vec::new() } else { matching_arms(&source, plan, profiles)? };
        for (name, stored) in matching {
            // A stored unit stands for one at most, however many cases show the same.
            let mut free = BTreeMap::<_, VecDeque<Unit>>::new();
            for unit in source.schedule.units().filter(|unit| unit.arm == stored) {
                free.entry((content(&source.inputs, &unit), unit.repeat)).or_default().push_back(unit);
            }
            let (run, made) = (folder_name(folder), crate::support::clock::now());
            let mut reused = ReusedArm { run, arm: stored, attempts: 0, made, calls: 0, usd: 0.0 };
            for unit in plan.schedule.units().filter(|unit| unit.arm == name) {
                let alike = free.get_mut(&(content(&plan.inputs, &unit), unit.repeat));
                let Some(earlier) = alike.and_then(VecDeque::pop_front) else { continue };
                // A failure is taken like an answer, or reuse would keep only the arm's good days.
                let calls = source.calls().of(&earlier)?;
                if calls.iter().all(|call| call.record.failure.as_ref().is_some_and(|it| it.kind.is_still_owed())) {
                    continue;
                }
                let cost = super::units::cost_of(&calls);
                reused.made = calls.iter().map(|call| call.record.started.clone()).fold(reused.made, Ord::min);
                (reused.attempts, reused.calls) = (reused.attempts + 1, reused.calls + cost.calls);
                reused.usd += cost.usd;
                units.push((earlier, unit));
            }
            arms.extend((reused.attempts > 0).then_some((name, reused)));
        }
        if units.is_empty() && !takes_only_answers {
            let cause = "its unchanged arms made no attempt at these cases, so there is nothing to reuse";
            return Err(Problem::new(cause, "name a run on the same corpus, or drop `--reuse`").in_file(folder).into());
        }
        Ok(Reuse { source, units, arms, answers })
    }

    /// The reviewers' turns that `plan` is spared.
    pub fn calls(&self, plan: &Plan) -> u64 {
        let turns = |(_, unit): &(Unit, Unit)| match (&unit.work, plan.inputs.cases.get(&unit.case)) {
            (Work::Sequence, Some(case)) => case.key.sequence.len() as u64,
            _ => 1,
        };
        self.units.iter().map(turns).sum()
    }

    /// The units of `arm` that need no call.
    pub fn attempts_of(&self, arm: &str) -> u64 {
        self.arms.get(arm).map_or(0, |reused| reused.attempts)
    }

    /// The stored run, if it gives answers in this grader's role.
    pub fn source_of_answers(&self, role: Role) -> Option<&Run> {
        self.answers.contains_key(&role).then_some(&self.source)
    }

    /// By the plan's unit that is spared: the findings of the attempt, or `None` for a replay.
    pub fn reviews(&self) -> Result<BTreeMap<String, Option<Review>>, Problem> {
        let taken = BTreeMap::from_iter(self.units.iter().map(|(earlier, unit)| (earlier.to_string(), unit)));
        let mut reviews = BTreeMap::new();
        self.source.grades().each_grade(|Graded { unit, outcome, .. }| {
            let review = match outcome {
                Outcome::Attempt(attempt) => {
                    Some(Review::of(attempt.review.findings.into_iter().map(|graded| graded.finding).collect()))
                }
                _ => None,
            };
            reviews.extend(taken.get(&unit.to_string()).map(|unit| (unit.to_string(), review)));
        })?;
        Ok(reviews)
    }

    /// Copies the calls, with all that they refer to, and the rulings into a store that is not yet sealed.
    pub(super) fn copy_to(&self, store: &Store, plan: &Plan) -> Result<(), Problem> {
        let (then, now) = (self.source.experiment(), &plan.inputs.experiment);
        for (earlier, unit) in &self.units {
            let names = then.arms.get(&earlier.arm).zip(now.arms.get(&unit.arm));
            let names = names.map(|(was, is)| (&was.reviewer, &is.reviewer));
            let calls = self.source.calls().of(earlier)?;
            calls.iter().try_for_each(|call| self.copy(call, &unit.to_string(), names, store))?;
        }
        for (role, unit) in self.answers.iter().flat_map(|(role, units)| units.iter().map(move |unit| (*role, unit))) {
            let names = then.grader_for(role).zip(now.grader_for(role));
            // A grader's failure says nothing of any arm, so its question is put anew.
            let answered = self.source.store.calls_of(unit)?.into_iter().filter(|call| call.record.failure.is_none());
            answered.into_iter().try_for_each(|call| self.copy(&call, unit, names, store))?;
        }
        store.add_rulings(&self.rulings(plan)?)
    }

    /// The stored run's rulings, under the plan's names for their cases. Without them an overruled grade would count again.
    fn rulings(&self, plan: &Plan) -> Result<Vec<(String, Ruling)>, Problem> {
        let (then, now) = (&self.source.inputs.cases, &plan.inputs.cases);
        let mut names = BTreeMap::<&String, BTreeSet<&String>>::new();
        let reused = self.units.iter().map(|(earlier, unit)| (&earlier.case, &unit.case));
        let same_task = now.iter().filter(|(name, case)| then.get(*name).is_some_and(|was| was.task == case.task));
        for (was, is) in reused.chain(same_task.map(|(name, _)| (name, name))) {
            names.entry(was).or_default().insert(is);
        }
        let mut rulings = Vec::new();
        for (case, ruling) in self.source.store.rulings::<Ruling>()? {
            for name in names.get(&case).into_iter().flatten() {
                let carried = then.get(&case).zip(now.get(*name)).and_then(|(was, is)| carried(&ruling, was, is));
                rulings.extend(carried.map(|ruling| ((*name).clone(), ruling)));
            }
        }
        Ok(rulings)
    }

    /// `names` are an agent's in the stored run and in the new one.
    fn copy(
        &self,
        call: &StoredCall,
        unit: &str,
        names: Option<(&String, &String)>,
        store: &Store,
    ) -> Result<(), Problem> {
        let (from, mut record) = (&self.source.store, call.record.clone());
        for digest in
            [Some(record.request), record.wire, record.context.map(|(digest, _)| digest)].into_iter().flatten()
        {
            store.put(&Blob::new(from.get(digest)?))?;
        }
        record.files.map(|digest| store.put_tree(&from.tree(digest)?)).transpose()?;
        if let (Callee::Agent { agent, .. }, Some((was, is))) = (&mut record.callee, names)
            && agent == was
        {
            agent.clone_from(is);
        }
        let reused_from = record.reused_from.or_else(|| Some(folder_name(&self.source.folder)));
        let record = Record { reused_from, ticket: None, ..record };
        store.end_call(store.begin_call(unit, &call.step, &record)?, &record, &from.output(call)?)
    }
}

/// A ruling in the case that `was`, for the case that `is`. `None` if the corpus holds it or a later one, or if it is
/// about code that has changed.
fn carried(ruling: &Ruling, was: &Case, is: &Case) -> Option<Ruling> {
    if is.precedents.iter().any(|kept| kept.is_on(&ruling.subject()) && kept.at >= ruling.at) {
        return None;
    }
    let seen = Vec::from_iter(ruling.snapshots.iter().filter_map(|name| was.packets.get(name)).map(Packet::identity));
    let unchanged = is.packets.iter().filter(|(_, packet)| seen.contains(&packet.identity()));
    let snapshots = Vec::from_iter(unchanged.map(|(name, _)| name.clone()));
    (!snapshots.is_empty() || !ruling.decision.depends_on_snapshot()).then(|| Ruling { snapshots, ..ruling.clone() })
}

/// For the judge and the assessor, if unchanged: the stored units that are about the plan's tasks and packets.
fn graders_answers(
    source: &Run,
    plan: &Plan,
    profiles: Option<&BTreeMap<String, Profile>>,
) -> Result<BTreeMap<Role, Vec<String>>, Problem> {
    let cases = || plan.inputs.cases.values();
    let tasks = cases().map(|case| Packet::of_task(case.task.clone()).identity());
    let shown = BTreeSet::from_iter(tasks.chain(cases().flat_map(|case| case.packets.values().map(Packet::identity))));
    let mut answers = BTreeMap::new();
    for (role, prefix) in [(Role::Judge, JUDGE_UNITS), (Role::Assess, ASSESSOR_UNITS)] {
        if !is_same_grader(role, source, &plan.inputs, profiles) {
            continue;
        }
        let mut units = BTreeSet::new();
        source.store.each_call(|call| {
            let is_answer = matches!(call.record.callee, Callee::Agent { .. }) && call.record.failure.is_none();
            if is_answer
                && call.unit.starts_with(prefix)
                && shown.contains(&request_of(&call, &source.store)?.candidate)
            {
                units.insert(call.unit);
            }
            Ok::<_, Problem>(())
        })?;
        answers.extend((!units.is_empty()).then(|| (role, Vec::from_iter(units))));
    }
    Ok(answers)
}

fn is_same_grader(role: Role, source: &Run, now: &Inputs, profiles: Option<&BTreeMap<String, Profile>>) -> bool {
    let Some((was, is)) = source.experiment().grader_for(role).zip(now.experiment.grader_for(role)) else {
        return false;
    };
    let makeup = |inputs: &Inputs, name| inputs.agents.get(name).map(|it| (settings_of(&it.entry), it.files.digest()));
    let profile = source.manifest.agents.get(was).map(|agent| &agent.profile);
    makeup(&source.inputs, was) == makeup(now, is) && profiles.is_none_or(|all| all.get(is) == profile)
}

/// Each of the plan's arms that is unchanged, with the stored arm that it is. No stored arm is given twice.
fn matching_arms(
    source: &Run,
    plan: &Plan,
    profiles: Option<&BTreeMap<String, Profile>>,
) -> Result<Vec<(String, String)>, Problem> {
    let then = source.manifest.agents.iter().map(|(name, agent)| (name.clone(), agent.profile.clone())).collect();
    let called = |inputs: &Inputs, is_called: &dyn Fn(&str) -> bool, profiles| -> Vec<(String, Makeup)> {
        let arms = inputs.experiment.arms.iter().filter(|(name, _)| is_called(name));
        arms.map(|(name, arm)| (name.clone(), makeup(inputs, arm, profiles))).collect()
    };
    let stored = called(&source.inputs, &|arm| source.schedule.repeats_of(arm).is_some(), profiles.and(Some(&then)));
    let planned = called(&plan.inputs, &|arm| plan.schedule.repeats_of(arm).is_some(), profiles);
    let mut pairs: Vec<_> = planned.iter().flat_map(|ours| stored.iter().map(move |theirs| (ours, theirs))).collect();
    pairs.sort_by_key(|(ours, theirs)| ours.0 != theirs.0);

    let (mut given, mut taken) = (BTreeSet::new(), BTreeMap::new());
    for (ours, theirs) in pairs.iter().filter(|(ours, theirs)| ours.1 == theirs.1) {
        if !taken.contains_key(&ours.0) && given.insert(&theirs.0) {
            taken.insert(ours.0.clone(), theirs.0.clone());
        }
    }
    if !taken.is_empty() {
        return Ok(taken.into_iter().collect());
    }
    let differences = pairs.iter().map(|(ours, theirs)| {
        let differing = ours.1.iter().zip(&theirs.1).filter(|(now, then)| now != then).map(|((what, _), _)| *what);
        (differing.collect::<Vec<_>>(), &ours.0, &theirs.0)
    });
    let nearest = differences.min_by_key(|(what, ..)| what.len()).map(|(what, ours, theirs)| {
        format!("; the nearest is its `{theirs}`, from which `{ours}` differs in {}", what.join(" and in "))
    });
    let cause = format!("no arm that is called is unchanged since this run{}", nearest.unwrap_or_default());
    Err(Problem::new(cause, "name another run, or drop `--reuse`").in_file(&source.folder))
}

/// The names of an arm and of its reviewer, and where its files lay, make no difference to what it answers.
fn makeup(inputs: &Inputs, arm: &Arm, profiles: Option<&BTreeMap<String, Profile>>) -> Makeup {
    let experiment = &inputs.experiment;
    let names = experiment.agents_of(arm);
    let of_each = |part: &dyn Fn(&String) -> String| {
        let parts = names.iter().map(|name| ((**name != arm.reviewer).then_some(*name), part(name)));
        to_json(&parts.collect::<BTreeSet<_>>())
    };
    let entry = |name: &String| inputs.agents.get(name).map(|agent| &agent.entry);
    let price = |name: &String| entry(name).and_then(|entry| experiment.prices.get(entry.model.as_ref()?));
    let of_loops = (experiment.allowance.and(arm.allowance), &experiment.checks, &arm.provisions);
    let roles = (&arm.validator, &arm.author, experiment.modes.contains(&Mode::Loop).then_some(of_loops));
    let limits = crate::support::limits::Limits { calls: 0, ..experiment.limits };
    [
        ("its agents' files", of_each(&|name| to_json(&inputs.agents.get(name).map(|agent| agent.files.digest())))),
        ("its agents' settings", of_each(&|name| to_json(&entry(name).map(settings_of)))),
        (
            "runtime or isolation",
            of_each(&|name| to_json(&profiles.map(|all| all.get(name).cloned().unwrap_or_default()))),
        ),
        ("`prices`", of_each(&|name| to_json(&price(name)))),
        ("its validator, author or loop", to_json(&roles)),
        ("`timeout`", to_json(&experiment.timeout)),
        ("`limits`", to_json(&limits)),
    ]
}

/// The settings that bear on what an agent answers.
fn settings_of(entry: &AgentEntry) -> AgentEntry {
    let base_url = entry.base_url.as_deref().map(without_loopback_port);
    AgentEntry { dir: None, rev: None, api_key_env: None, base_url, ..entry.clone() }
}

/// A local server is the same one on another port.
fn without_loopback_port(address: &str) -> String {
    let Ok(mut url) = reqwest::Url::parse(address) else { return address.to_owned() };
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        let _ = url.set_port(None);
    }
    url.into()
}

/// What a unit's agents are shown. A replay's course also depends on its key and oracle, so its whole case counts.
fn content(inputs: &Inputs, unit: &Unit) -> Option<Digest> {
    let case: &Case = inputs.cases.get(&unit.case)?;
    Some(match &unit.work {
        Work::Attempt(snapshot) => Digest::of_json(&(case.packets.get(snapshot)?.identity(), case.base.digest())),
        replay => Digest::of_json(&(replay, case.source.digest())),
    })
}

fn folder_name(folder: &Path) -> String {
    let folder = crate::files::paths::real_path(folder);
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether two arms hold a call in common, as an arm and the one that reused it do.
pub fn share_calls(sides: [(&Run, &str); 2]) -> Result<bool, Problem> {
    if sides.iter().all(|(run, arm)| !run.manifest.reused.contains_key(*arm)) {
        return Ok(false);
    }
    let mut seen = [BTreeSet::new(), BTreeSet::new()];
    for ((run, arm), seen) in sides.into_iter().zip(&mut seen) {
        let prefix = format!("{arm}/");
        run.calls().each(|call| {
            let Record { request, started, seconds, .. } = call.record;
            seen.extend(call.unit.starts_with(&prefix).then(|| (request, started, seconds.to_bits())));
            Ok::<_, Problem>(())
        })?;
    }
    Ok(!seen[0].is_disjoint(&seen[1]))
}
