//! Asks the assessor whether the blocking findings that the key does not list are true.
//!
//! A question is made of a packet and one finding, so it has no place for a key, an arm or another finding.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use super::adjudication::ItemId;
use super::grader_calls::{self, ASSESSOR_UNITS, GraderBill, MAY_BE_QUOTED, Watch, step_for};
use super::ledger::Ledger;
use super::open_agents::OpenAgents;
use crate::corpus::ruling::subject_of;
use crate::experiment::plan::Inputs;
use crate::grade::assessor::{RUBRIC, is_left_to_it, question};
use crate::grade::judge::anonymous;
use crate::grade::standard::Standard;
use crate::grade::{Graded, Outcome};
use crate::protocol::packet::Packet;
use crate::protocol::reply::Reply;
use crate::protocol::{AssessDecision, AssessRequest, ClaimAssessment, Finding, Request, RoleRequest};
use crate::review::caller::{Answer, Ask, Caller, Halt};
use crate::review::probing::Probing;
use crate::support::digest::Digest;
use crate::support::error::Problem;

/// Whether `claim` is true of `packet`.
pub struct AssessorQuestion<'a> {
    pub id: Digest,
    pub packet: &'a Packet,
    claim: Finding,
}

impl<'a> AssessorQuestion<'a> {
    /// One for each finding of `outcome` that is left to an assessor.
    pub fn all_in(inputs: &'a Inputs, case: &str, outcome: &Outcome) -> Vec<AssessorQuestion<'a>> {
        let left = outcome.findings().into_iter().filter(|(_, graded)| is_left_to_it(graded));
        let questions = left.filter_map(|(snapshot, graded)| {
            let packet = inputs.cases.get(case)?.packets.get(snapshot)?;
            Some(AssessorQuestion { id: question(packet, &graded.finding), packet, claim: anonymous(&graded.finding) })
        });
        questions.collect()
    }

    /// Makes the calls and runs the probes, but for those that are stored.
    async fn put(self, assessor: &str, run: &Run, agents: &OpenAgents) -> Result<Answer, Halt> {
        let asks = RoleRequest::Assess(AssessRequest { claim: self.claim, rubric: RUBRIC.to_owned() });
        let limits = run.experiment().limits;
        let ledger = Ledger::open(&run.store, format!("{ASSESSOR_UNITS}{}", self.id), limits, Some(agents))?;
        let caller = Probing { inner: &ledger, most_batches: limits.probe_batches };
        caller.ask(Ask::fresh(step_for(RUBRIC), assessor, Request::new(self.packet, asks))).await
    }
}

/// What a run's store holds of the assessor's work.
#[derive(Default)]
pub struct AssessorTranscript {
    /// An answer, or why there is none.
    endings: BTreeMap<Digest, Result<ClaimAssessment, String>>,
    pub bill: GraderBill,
}

impl AssessorTranscript {
    /// A run with no assessor is spared the search.
    pub fn read(run: &Run) -> Result<AssessorTranscript, Problem> {
        if run.experiment().assessor.is_none() {
            return Ok(AssessorTranscript::default());
        }
        let (mut endings, most_batches) = (BTreeMap::new(), run.experiment().limits.probe_batches);
        let bill = grader_calls::read(run, ASSESSOR_UNITS, RUBRIC, |call| {
            let (Ok(id), RoleRequest::Assess(asks)) = (call.unit.parse(), &call.request.asks) else { return };
            let ending = match &call.reply {
                Ok(Reply::ClaimAssessment(_)) if call.may_quote(&asks.claim) => {
                    Ok(ClaimAssessment { decision: AssessDecision::Unsure, reason: MAY_BE_QUOTED.to_owned() })
                }
                Ok(Reply::ClaimAssessment(answer)) => Ok(answer.clone()),
                Ok(Reply::Probes { .. }) => match Probing::refusal(call.step, most_batches) {
                    Some(failure) => Err(failure.to_string()),
                    None => return drop(endings.remove(&id)),
                },
                other => Err(Reply::failure_of(other).to_string()),
            };
            endings.insert(id, ending);
        })?;
        Ok(AssessorTranscript { endings, bill })
    }

    pub fn answers(self) -> HashMap<Digest, ClaimAssessment> {
        self.endings.into_iter().filter_map(|(id, ending)| Some((id, ending.ok()?))).collect()
    }
}

/// The questions that are still to be put under `standard`, each once. Those about one packet come together, so that a
/// provider's cache can serve it, and their order owes nothing to arms.
pub fn open_questions<'a>(
    run: &'a Run,
    standard: &Standard,
    retries_failed: bool,
) -> Result<Vec<AssessorQuestion<'a>>, Problem> {
    if run.experiment().assessor.is_none() {
        return Ok(Vec::new());
    }
    let (endings, mut open) = (AssessorTranscript::read(run)?.endings, BTreeMap::new());
    run.grades().each_grade_under(standard, |graded| {
        for question in AssessorQuestion::all_in(&run.inputs, &graded.unit.case, &graded.outcome) {
            if endings.get(&question.id).is_none_or(|ending| ending.is_err() && retries_failed) {
                open.insert((question.packet.identity(), question.id), question);
            }
        }
    })?;
    Ok(open.into_values().collect())
}

/// Puts the open questions until the calls stop, and adds the answers to `standard`.
pub async fn consult_assessor(
    run: &Run,
    standard: &mut Standard,
    agents: &OpenAgents,
    watch: Watch<'_>,
) -> Result<(), Problem> {
    let Some(assessor) = &run.experiment().assessor else { return Ok(()) };
    let questions = open_questions(run, standard, agents.admission.retries_failed)?;
    let calls = questions.into_iter().map(|question| question.put(assessor, run, agents));
    if grader_calls::make_all(calls, agents, watch).await? > 0 {
        standard.assessed = AssessorTranscript::read(run)?.answers();
    }
    Ok(())
}

/// The assessor's part in a run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AssessorReport {
    pub agent: String,
    #[serde(flatten)]
    pub bill: GraderBill,
    /// Different findings, by its answer. The last two stay unknown.
    pub real: u64,
    pub r#false: u64,
    pub minor: u64,
    pub unsure: u64,
    pub failed: u64,
    /// Why a call failed, or why the calls stopped early.
    pub trouble: Option<String>,
    /// The real ones that nobody has accepted or overruled. The keys do not have them.
    pub new_defects: Vec<OfferedDefect>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OfferedDefect {
    /// Its row in the sheet of `adjudicate`.
    pub id: String,
    pub case: String,
    pub snapshots: BTreeSet<String>,
    pub text: String,
    pub file: Option<String>,
    pub reason: String,
}

impl AssessorReport {
    pub fn of(run: &Run) -> Result<Option<AssessorReport>, Problem> {
        let Some(agent) = run.experiment().assessor.clone() else { return Ok(None) };
        let AssessorTranscript { endings, bill } = AssessorTranscript::read(run)?;
        // Counted from the grades, since answers that were reused may be about findings that this run lacks.
        let mut seen = AssessedFindings::default();
        run.grades().each_grade(|graded| seen.add(&run.inputs, &graded))?;
        let count = |wanted| seen.decisions.values().filter(|decision| **decision == wanted).count() as u64;
        let failures = || endings.values().filter_map(|ending| ending.as_ref().err());
        Ok(Some(AssessorReport {
            agent,
            bill,
            real: count(AssessDecision::Real),
            r#false: count(AssessDecision::False),
            minor: count(AssessDecision::Minor),
            unsure: count(AssessDecision::Unsure),
            failed: failures().count() as u64,
            trouble: grader_calls::stop_of(run)?.or(failures().next().cloned()),
            new_defects: seen.offered.into_values().collect(),
        }))
    }
}

#[derive(Default)]
struct AssessedFindings {
    decisions: HashMap<Digest, AssessDecision>,
    /// By case and ID.
    offered: BTreeMap<(String, String), OfferedDefect>,
}

impl AssessedFindings {
    fn add(&mut self, inputs: &Inputs, graded: &Graded) {
        let case = &graded.unit.case;
        for (snapshot, found) in graded.outcome.findings() {
            let packet = inputs.cases.get(case).and_then(|case| case.packets.get(snapshot));
            let Some((answer, packet)) = found.assessed.as_ref().zip(packet) else { continue };
            self.decisions.insert(question(packet, &found.finding), answer.decision);
            if found.is_real {
                let subject = subject_of(&found.finding);
                let (id, (text, file), reason) =
                    (ItemId::of(case, &subject).to_string(), subject, answer.reason.clone());
                let offer = OfferedDefect { id, case: case.clone(), snapshots: BTreeSet::new(), text, file, reason };
                let offer = self.offered.entry((case.clone(), offer.id.clone())).or_insert(offer);
                offer.snapshots.insert(snapshot.to_owned());
            }
        }
    }
}
