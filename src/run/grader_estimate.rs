//! What a judge and an assessor are likely to cost.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::Run;
use super::assessing::{AssessorQuestion, AssessorTranscript};
use super::judge_transcript::Transcript;
use super::judging::{JudgeAgenda, JudgeTerms};
use super::reuse::Reuse;
use crate::agent::entry::AgentEntry;
use crate::corpus::Case;
use crate::experiment::Experiment;
use crate::experiment::plan::Plan;
use crate::grade::attempt::AttemptGrade;
use crate::grade::findings::CaseGrader;
use crate::grade::judge::expected_of;
use crate::grade::standard::Standard;
use crate::grade::unit::{Unit, Work};
use crate::grade::{Cost, Outcome};
use crate::protocol::Role;
use crate::protocol::packet::Packet;
use crate::provider::money::{Price, Tokens};
use crate::support::error::Problem;

const BYTES_PER_TOKEN: f64 = 3.5;
/// The instructions, the rubric, the schema and a task of a few sentences.
const PROMPT_BYTES: f64 = 3_500.0;
pub const FINDING_BYTES: f64 = 350.0;
/// For a review that has not been made yet.
const FINDINGS_PER_REVIEW: f64 = 4.0;
/// A group in which the judge names a match is asked once more.
const JUDGE_CALLS_PER_GROUP: f64 = 1.5;
const JUDGE_REPLY_TOKENS: f64 = 300.0;
const ASSESSOR_REPLY_TOKENS: f64 = 600.0;
/// Of a large packet an assessor reads about this much beside the diff, over all its turns.
const MOST_READ_BYTES: u64 = 256 << 10;

/// Calls, and the tokens that they take in all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Workload {
    pub calls: f64,
    input: f64,
    output: f64,
}

impl Workload {
    /// Adds a group of findings and defects whose texts take `bytes`.
    pub fn add_judged(&mut self, bytes: f64) {
        self.add(JUDGE_CALLS_PER_GROUP, bytes, JUDGE_REPLY_TOKENS);
    }

    fn add_assessed(&mut self, packet: &Packet) {
        let shown = packet.diff.len() as u64 + packet.files.bytes().min(MOST_READ_BYTES);
        self.add(1.0, shown as f64 + FINDING_BYTES, ASSESSOR_REPLY_TOKENS);
    }

    fn add(&mut self, calls: f64, bytes: f64, reply_tokens: f64) {
        self.calls += calls;
        self.input += calls * (PROMPT_BYTES + bytes) / BYTES_PER_TOKEN;
        self.output += calls * reply_tokens;
    }

    pub fn usd(&self, price: &Price) -> f64 {
        price.of(&Tokens { fresh: self.input as u64, output: self.output as u64, ..Tokens::default() })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct GraderEstimate {
    pub agent: String,
    pub calls: u64,
    /// Null for a program that no earlier run has priced.
    pub usd: Option<f64>,
    /// The run whose price of a call it goes by; null if it goes by the size of the prompts.
    pub from: Option<String>,
}

/// By `judge` and `assessor`, for those that the plan has. `earlier` gives stored runs, the latest first.
pub fn of_graders<I: Iterator<Item = Run>>(
    plan: &Plan,
    reuse: Option<&Reuse>,
    earlier: impl Fn() -> I,
) -> Result<BTreeMap<&'static str, GraderEstimate>, Problem> {
    let experiment = &plan.inputs.experiment;
    if experiment.judge.is_none() && experiment.assessor.is_none() {
        return Ok(BTreeMap::new());
    }
    let [judged, assessed] = workloads(plan, reuse)?;
    let mut estimates = BTreeMap::new();
    for (label, role, workload) in [("judge", Role::Judge, judged), ("assessor", Role::Assess, assessed)] {
        let named = experiment.grader_for(role).and_then(|name| plan.inputs.agents.get_key_value(name));
        let Some((name, agent)) = named else { continue };
        let (usd, from) = if agent.spec.is_free() || workload.calls == 0.0 {
            (Some(0.0), None)
        } else if let Some((each, run)) = earlier().find_map(|run| price_of_a_call(&run, role, &agent.entry)) {
            (Some(each * workload.calls), Some(run))
        } else {
            (price_of(experiment, &agent.entry).map(|price| workload.usd(price)), None)
        };
        estimates.insert(label, GraderEstimate { agent: name.clone(), calls: workload.calls.ceil() as u64, usd, from });
    }
    Ok(estimates)
}

pub fn price_of<'a>(experiment: &'a Experiment, agent: &AgentEntry) -> Option<&'a Price> {
    experiment.prices.get(agent.model.as_ref()?)
}

/// The mean that `run` paid such an agent in this role, with the run's folder.
fn price_of_a_call(run: &Run, role: Role, agent: &AgentEntry) -> Option<(f64, String)> {
    let then = run.experiment().agents.get(run.experiment().grader_for(role)?)?;
    if (then.kind, &then.model, &then.command, &then.dir) != (agent.kind, &agent.model, &agent.command, &agent.dir) {
        return None;
    }
    let bill = if role == Role::Judge {
        Transcript::read(run, "").ok()?.bill
    } else {
        AssessorTranscript::read(run).ok()?.bill
    };
    let Cost { usd, calls, unpriced_calls, .. } = bill.cost;
    (calls > 0 && unpriced_calls == 0).then(|| (usd / calls as f64, run.folder().to_string_lossy().into_owned()))
}

/// The judge's and the assessor's. Reviews that are recorded or reused are graded, and the others are assumed.
fn workloads(plan: &Plan, reuse: Option<&Reuse>) -> Result<[Workload; 2], Problem> {
    let inputs = &plan.inputs;
    let mut standard = Standard::of_cases(inputs.grader.clone(), inputs.cases.values())?;
    let source = |role| reuse.and_then(|reuse| reuse.source_of_answers(role));
    let transcript = source(Role::Judge).map(|run| Transcript::read(run, standard.grader.rubric())).transpose()?;
    let transcript = transcript.unwrap_or_default();
    standard.judged = transcript.answers();
    standard.assessed = source(Role::Assess).map(AssessorTranscript::read).transpose()?.unwrap_or_default().answers();
    standard.judge_checks_finds = inputs.experiment.judge_checks_finds;

    let reused = reuse.map(Reuse::reviews).transpose()?.unwrap_or_default();
    let mut agenda = JudgeAgenda::new(inputs, &standard, JudgeTerms::of(inputs));
    let ([mut judged, mut assessed], mut unlisted) = ([Workload::default(); 2], HashMap::new());
    let mut graders = HashMap::new();
    for unit in plan.schedule.units() {
        let Some(case) = inputs.cases.get(&unit.case) else { continue };
        let recorded = plan.schedule.recording(&unit).map(|it| it.and_then(|it| it.review.as_ref().ok()));
        let known = recorded.or(reused.get(&unit.to_string()).map(Option::as_ref));
        let (review, snapshot) = match (known, &unit.work) {
            (Some(Some(review)), Work::Attempt(snapshot)) => (review, snapshot),
            (Some(_), _) => continue,
            (None, _) => {
                assume(case, &unit, &mut judged, &mut assessed);
                continue;
            }
        };
        if !graders.contains_key(&case.name) {
            graders.insert(&case.name, CaseGrader::new(&standard, case)?);
        }
        let outcome = Outcome::Attempt(AttemptGrade::of(&graders[&case.name], snapshot, Some(Ok(review))));
        agenda.add(&case.name, &outcome);
        unlisted.extend(AssessorQuestion::all_in(inputs, &case.name, &outcome).iter().map(|it| (it.id, it.packet)));
    }
    agenda.questions(&transcript).iter().for_each(|question| judged.add_judged(question.bytes() as f64));
    unlisted.retain(|id, _| !standard.assessed.contains_key(id));
    unlisted.values().for_each(|packet| assessed.add_assessed(packet));
    Ok([judged, assessed])
}

/// Takes each review of `unit` to miss the defects that its snapshot has, and to make one unlisted blocking finding.
fn assume(case: &Case, unit: &Unit, judged: &mut Workload, assessed: &mut Workload) {
    let snapshots = match &unit.work {
        Work::Attempt(snapshot) => std::slice::from_ref(snapshot),
        Work::Sequence => case.key.sequence.get(..1).unwrap_or_default(),
        Work::Loop => &[],
    };
    for snapshot in snapshots {
        let present = case.key.snapshots.get(snapshot).into_iter().flat_map(|listed| &listed.defects);
        let bytes: usize = present.filter_map(|id| case.key.defects.get(id)).map(|it| expected_of(it).len()).sum();
        if bytes > 0 {
            judged.add_judged(bytes as f64 + FINDINGS_PER_REVIEW * FINDING_BYTES);
        }
        case.packets.get(snapshot).filter(|_| !case.key.exhaustive).inspect(|packet| assessed.add_assessed(packet));
    }
}
