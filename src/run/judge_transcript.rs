//! What a run's stored calls say of each pair of a finding and a defect.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use super::grader_calls::{self, GraderBill, GraderCall, JUDGE_UNITS, MAY_BE_QUOTED};
use super::judge_question::{JudgeQuestion, REVERSED};
use crate::agent::entry::AgentKind;
use crate::experiment::plan::Inputs;
use crate::grade::judge::question;
use crate::protocol::reply::Reply;
use crate::protocol::{GroupJudgement, JudgeDecision, JudgeRequest, Judgement, RoleRequest};
use crate::support::digest::Digest;
use crate::support::error::Problem;

/// What a run's store holds of the judge's work under one rubric.
#[derive(Default)]
pub struct Transcript {
    pub pairs: HashMap<Digest, PairHistory>,
    first_failure: Option<String>,
    pub bill: GraderBill,
}

/// All that the judge has said of one pair.
#[derive(Default)]
pub struct PairHistory {
    /// When it was asked about this pair alone; `Some(None)` if that call failed.
    pub alone: Option<Option<Judgement>>,
    /// When it went through the pairs of a group. Answers that differ make it unsure.
    named: Option<Judgement>,
    /// When a model said no to a whole group, and named no pairs.
    denied: Option<Judgement>,
    /// The group that has left it open, and why.
    pub left_by: Option<(Unfinished, Arc<JudgeQuestion>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfinished {
    /// It was named as a match in one order, and is still to be asked in the other.
    Unconfirmed,
    ConfirmationFailed,
    /// Some pair of the group may match, and the judge did not say which.
    Unnamed,
    /// A program said no to the whole group, with no `matches` to show that it had read the pairs apart.
    DeniedByProgram,
    Failed,
}

/// The answer to one call.
enum Said {
    Failed,
    /// Of the question as a whole.
    Whole(Judgement),
    /// The pairs that match or may. All others do not.
    Pairs(HashMap<Digest, Judgement>),
}

/// A group, with its answers in the two orders.
struct GroupCalls {
    question: Arc<JudgeQuestion>,
    first: Option<Said>,
    reversed: Option<Said>,
}

/// Whether the judge writes its own prompts. It may then have been made for one pair at a time.
pub fn is_program(inputs: &Inputs) -> bool {
    let judge = inputs.experiment.judge.as_ref().and_then(|name| inputs.agents.get(name));
    judge.is_some_and(|judge| judge.entry.kind == AgentKind::Command)
}

impl Transcript {
    /// A run with no judge is spared the search.
    pub fn read(run: &Run, rubric: &str) -> Result<Transcript, Problem> {
        let (mut transcript, mut groups) = (Transcript::default(), BTreeMap::new());
        if run.experiment().judge.is_none() {
            return Ok(transcript);
        }
        let bill = grader_calls::read(run, JUDGE_UNITS, rubric, |call| {
            let RoleRequest::Judge(asks) = &call.request.asks else { return };
            let (id, case) = call.unit.split_once(':').unwrap_or((call.unit, ""));
            let Ok(id) = id.parse::<Digest>() else { return };
            if let Err(failure) = &call.reply {
                transcript.first_failure.get_or_insert_with(|| failure.to_string());
            }
            let said = Said::in_call(&call, asks, case);
            if !asks.is_group() {
                let answer = if let Said::Whole(judgement) = said { Some(judgement) } else { None };
                transcript.pairs.entry(id).or_default().alone = Some(answer);
                return;
            }
            let group = groups.entry(id).or_insert_with(|| {
                let expected = asks.defects.iter().map(|defect| &defect.text);
                let question = JudgeQuestion::new(case, &call.request.task, &asks.claims, expected);
                GroupCalls { question: question.into(), first: None, reversed: None }
            });
            *(if call.step == REVERSED { &mut group.reversed } else { &mut group.first }) = Some(said);
        })?;
        let is_program = is_program(&run.inputs);
        for group in groups.values() {
            group
                .question
                .pairs()
                .for_each(|pair| transcript.pairs.entry(pair).or_default().add(pair, group, is_program));
        }
        Ok(Transcript { bill, ..transcript })
    }

    /// The answer for each pair that has one.
    pub fn answers(&self) -> HashMap<Digest, Judgement> {
        self.pairs.iter().filter_map(|(id, history)| Some((*id, history.answer()?.clone()))).collect()
    }
}

fn judgement(decision: JudgeDecision, reason: &str) -> Judgement {
    Judgement { decision, reason: reason.to_owned() }
}

impl Said {
    fn in_call(call: &GraderCall<'_>, asks: &JudgeRequest, case: &str) -> Said {
        match &call.reply {
            Err(_) => Said::Failed,
            Ok(_) if call.may_quote(&asks.claim) => Said::Whole(judgement(JudgeDecision::Unsure, MAY_BE_QUOTED)),
            Ok(Reply::Judgement(whole)) => Said::Whole(whole.clone()),
            Ok(Reply::GroupJudgement(group)) if group.names_its_pairs() => Said::Pairs(named_in(group, asks, case)),
            Ok(Reply::GroupJudgement(group)) => Said::Whole(judgement(group.decision, &group.reason)),
            Ok(_) => Said::Whole(judgement(JudgeDecision::Unsure, "it gave no decision")),
        }
    }
}

fn named_in(group: &GroupJudgement, asks: &JudgeRequest, case: &str) -> HashMap<Digest, Judgement> {
    let pairs = group.matches.iter().filter_map(|pair| {
        let claim = asks.claims.iter().find(|claim| claim.id == pair.claim)?;
        let defect = asks.defects.iter().find(|defect| defect.id == pair.defect)?;
        Some((question(case, &defect.text, claim), judgement(pair.decision, &pair.reason)))
    });
    pairs.collect()
}

impl PairHistory {
    /// The more closely the judge looked at the pair, the more its answer counts.
    pub fn answer(&self) -> Option<&Judgement> {
        self.alone.iter().flatten().chain(&self.named).chain(&self.denied).next()
    }

    fn awaits_confirmation(&self) -> bool {
        self.alone.is_none() && matches!(self.left_by, Some((Unfinished::Unconfirmed, _)))
    }

    fn has_failed(&self) -> bool {
        match (&self.alone, &self.left_by) {
            (Some(Some(_)), _) => false,
            (_, Some((Unfinished::ConfirmationFailed, _))) => true,
            (Some(None), _) | (_, Some((Unfinished::Failed, _))) => self.answer().is_none(),
            _ => false,
        }
    }

    fn add(&mut self, pair: Digest, group: &GroupCalls, is_program: bool) {
        let among = |named: &HashMap<Digest, Judgement>| {
            named.get(&pair).cloned().unwrap_or_else(|| judgement(JudgeDecision::No, ""))
        };
        match (&group.first, &group.reversed) {
            (None, _) => {}
            (Some(Said::Failed), _) => self.leave(Unfinished::Failed, group),
            (Some(Said::Whole(whole)), _) if whole.decision == JudgeDecision::No => match is_program {
                true => self.leave(Unfinished::DeniedByProgram, group),
                false => self.denied = Some(whole.clone()),
            },
            (Some(Said::Whole(_)), _) => self.leave(Unfinished::Unnamed, group),
            (Some(Said::Pairs(first)), Some(Said::Pairs(reversed))) => {
                self.name(among(first));
                self.name(among(reversed));
            }
            (Some(Said::Pairs(first)), _) if among(first).decision != JudgeDecision::Yes => self.name(among(first)),
            (Some(Said::Pairs(_)), reversed) => {
                self.name(judgement(JudgeDecision::Unsure, "it named this match, and has not confirmed it"));
                match reversed {
                    None => self.leave(Unfinished::Unconfirmed, group),
                    Some(Said::Failed) => self.leave(Unfinished::ConfirmationFailed, group),
                    Some(_) => {}
                }
            }
        }
    }

    fn name(&mut self, answer: Judgement) {
        match &self.named {
            None => self.named = Some(answer),
            Some(earlier) if earlier.decision == answer.decision => {}
            Some(_) => {
                let reason = "its answer changed with the order or the company in which it was shown the finding";
                self.named = Some(judgement(JudgeDecision::Unsure, reason));
            }
        }
    }

    /// A match that awaits its confirmation comes first, and then the smallest group, which was asked last.
    fn leave(&mut self, why: Unfinished, group: &GroupCalls) {
        let rank = |why, question: &JudgeQuestion| {
            (!matches!(why, Unfinished::Unconfirmed | Unfinished::ConfirmationFailed), question.size())
        };
        if self.left_by.as_ref().is_none_or(|(earlier, question)| rank(why, &group.question) < rank(*earlier, question))
        {
            self.left_by = Some((why, Arc::clone(&group.question)));
        }
    }
}

/// The judge's part in a run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JudgeReport {
    pub agent: String,
    #[serde(flatten)]
    pub bill: GraderBill,
    /// Pairs of a finding and a defect, by its answer under the rubric in force.
    pub yes: u64,
    pub no: u64,
    pub unsure: u64,
    pub failed: u64,
    /// Why a call failed, or why the calls stopped early.
    pub trouble: Option<String>,
}

impl JudgeReport {
    pub fn of(run: &Run, rubric: &str) -> Result<Option<JudgeReport>, Problem> {
        let Some(agent) = run.experiment().judge.clone() else { return Ok(None) };
        let Transcript { pairs, first_failure, bill } = Transcript::read(run, rubric)?;
        let count = |wanted| {
            let settled = pairs.values().filter(|history| !history.has_failed() && !history.awaits_confirmation());
            let answers = settled.filter_map(PairHistory::answer);
            answers.filter(|answer| answer.decision == wanted).count() as u64
        };
        let failed = pairs.values().filter(|history| history.has_failed()).count() as u64;
        Ok(Some(JudgeReport {
            agent,
            bill,
            yes: count(JudgeDecision::Yes),
            no: count(JudgeDecision::No),
            unsure: count(JudgeDecision::Unsure),
            failed,
            trouble: grader_calls::stop_of(run)?.or(first_failure.filter(|_| failed > 0)),
        }))
    }
}
