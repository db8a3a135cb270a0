//! Decides what to ask the judge next, in as few calls as will settle each pair, and asks it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Run;
use super::grader_calls::{self, Watch};
use super::judge_question::JudgeQuestion;
use super::judge_transcript::{Transcript, Unfinished, is_program};
use super::open_agents::OpenAgents;
use crate::corpus::Case;
use crate::experiment::plan::Inputs;
use crate::grade::Outcome;
use crate::grade::judge::{JudgeScope, WantedPair, wanted_pairs};
use crate::grade::standard::{RuledKey, Standard};
use crate::support::digest::Digest;
use crate::support::error::Problem;

/// A model loses track of longer lists, so a longer review takes several calls.
const MOST_CLAIMS: usize = 30;
const MOST_EXPECTED: usize = 20;
/// Among this few, halving saves no call over asking about each.
const FEW_CLAIMS: usize = 4;

/// What a judge is asked about, and how.
#[derive(Clone, Copy)]
pub struct JudgeTerms {
    scope: JudgeScope,
    by_pair: bool,
    is_program: bool,
    retries_failed: bool,
}

impl JudgeTerms {
    pub fn of(inputs: &Inputs) -> JudgeTerms {
        let experiment = &inputs.experiment;
        JudgeTerms {
            scope: if experiment.judge_checks_finds { JudgeScope::EveryDefect } else { JudgeScope::NotFound },
            by_pair: experiment.judge_by_pair,
            is_program: is_program(inputs),
            retries_failed: false,
        }
    }

    pub fn retrying(self, retries_failed: bool) -> JudgeTerms {
        JudgeTerms { retries_failed, ..self }
    }

    /// For the rest of a run. One that the first release began ends as it would have then, until it is regraded.
    pub fn to_go_on(run: &Run) -> Result<JudgeTerms, Problem> {
        let terms = JudgeTerms::of(&run.inputs);
        let is_released = !super::design::analysis(run)?.is_paired();
        Ok(if is_released { JudgeTerms { scope: JudgeScope::Undecided, by_pair: true, ..terms } } else { terms })
    }
}

/// The pairs that reviews want settled. Equal reviews are held once, in an order that owes nothing to arms.
pub struct JudgeAgenda<'a> {
    terms: JudgeTerms,
    keys: BTreeMap<&'a str, (&'a Case, RuledKey)>,
    reviews: BTreeMap<Digest, (&'a Case, Vec<WantedPair>)>,
}

impl<'a> JudgeAgenda<'a> {
    pub fn new(inputs: &'a Inputs, standard: &Standard, terms: JudgeTerms) -> JudgeAgenda<'a> {
        let keys =
            inputs.cases.iter().filter_map(|(name, case)| Some((name.as_str(), (case, standard.ruled_key(name)?))));
        JudgeAgenda { terms, keys: keys.collect(), reviews: BTreeMap::new() }
    }

    pub fn add(&mut self, case: &str, outcome: &Outcome) {
        let Some((case, ruled)) = self.keys.get(case) else { return };
        for pairs in wanted_pairs(&case.name, ruled, outcome, self.terms.scope) {
            self.reviews.insert(Digest::of_json(&Vec::from_iter(pairs.iter().map(|pair| pair.id))), (case, pairs));
        }
    }

    /// The calls that can be made now. Their answers may call for more.
    pub fn questions(&self, transcript: &Transcript) -> Vec<JudgeQuestion> {
        let (mut questions, mut taken) = (BTreeMap::new(), HashSet::new());
        for (case, pairs) in self.reviews.values() {
            let mut review = ReviewQuestions { case, terms: self.terms, ready: Vec::new() };
            review.go_on(pairs.iter().filter(|pair| taken.insert(pair.id)), transcript);
            questions.extend(review.ready.into_iter().map(|question| (question.name(), question)));
        }
        questions.into_values().collect()
    }
}

/// The next calls about one review.
struct ReviewQuestions<'a> {
    case: &'a Case,
    terms: JudgeTerms,
    ready: Vec<JudgeQuestion>,
}

impl ReviewQuestions<'_> {
    fn go_on<'p>(&mut self, pairs: impl Iterator<Item = &'p WantedPair>, transcript: &Transcript) {
        let JudgeTerms { by_pair, is_program, retries_failed, .. } = self.terms;
        let (mut unasked, mut unnamed) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for pair in pairs {
            let Some(history) = transcript.pairs.get(&pair.id) else {
                if by_pair {
                    self.ask(&[pair])
                } else {
                    unasked.push(pair)
                }
                continue;
            };
            match (&history.alone, &history.left_by) {
                (Some(None), _) if retries_failed => self.ask(&[pair]),
                (Some(_), _) | (_, None) => {}
                (_, Some((Unfinished::Unconfirmed, group))) => self.ready.push(group.reversed()),
                (_, Some((Unfinished::ConfirmationFailed, group))) => {
                    self.ready.extend(retries_failed.then(|| group.reversed()))
                }
                _ if history.answer().is_some() => {}
                (_, Some((Unfinished::DeniedByProgram, _))) if pair.is_miss => {}
                (_, Some((Unfinished::DeniedByProgram, _))) => self.ask(&[pair]),
                (_, Some((Unfinished::Unnamed, _))) => unnamed.entry(&pair.expected).or_default().push(pair),
                (_, Some((Unfinished::Failed, _))) if is_program => self.ask(&[pair]),
                (_, Some((Unfinished::Failed, group))) => self.ready.extend(retries_failed.then(|| (**group).clone())),
            }
        }
        self.ask_in_few_calls(&unasked);
        unnamed.values().for_each(|pairs| self.narrow(pairs, transcript));
    }

    fn ask(&mut self, pairs: &[&WantedPair]) {
        let (claims, expected) = (pairs.iter().map(|pair| &*pair.claim), pairs.iter().map(|pair| &pair.expected));
        self.ready.push(JudgeQuestion::new(&self.case.name, &self.case.task, claims, expected));
    }

    fn ask_in_few_calls(&mut self, pairs: &[&WantedPair]) {
        let claims = BTreeSet::from_iter(pairs.iter().map(|pair| pair.claim_id));
        let expected = BTreeSet::from_iter(pairs.iter().map(|pair| &pair.expected));
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for pair in pairs {
            let row = claims.range(..pair.claim_id).count() / MOST_CLAIMS;
            let column = expected.range::<&String, _>(..&pair.expected).count() / MOST_EXPECTED;
            parts.entry((row, column)).or_default().push(*pair);
        }
        parts.values().for_each(|part| self.ask(part));
    }

    /// Looks for the matches of one defect among `pairs`, always in a smaller group than any that has left them open.
    fn narrow(&mut self, pairs: &[&WantedPair], transcript: &Transcript) {
        let groups = pairs.iter().filter_map(|pair| transcript.pairs.get(&pair.id)?.left_by.as_ref());
        let smallest = groups.map(|(_, group)| group.size()).min().unwrap_or(1);
        let size = if smallest <= FEW_CLAIMS { 1 } else { smallest.div_ceil(2) };
        pairs.chunks(size).for_each(|part| self.ask(part));
    }
}

/// The questions that can be put now under `standard`.
pub fn open_questions(run: &Run, standard: &Standard, terms: JudgeTerms) -> Result<Vec<JudgeQuestion>, Problem> {
    if run.experiment().judge.is_none() {
        return Ok(Vec::new());
    }
    let mut agenda = JudgeAgenda::new(&run.inputs, standard, terms);
    run.grades().each_grade_under(standard, |graded| agenda.add(&graded.unit.case, &graded.outcome))?;
    Ok(agenda.questions(&Transcript::read(run, standard.grader.rubric())?))
}

/// Puts questions until none is left or the calls stop, and adds the answers to `standard`. Gives how many it put.
pub async fn consult_judge(
    run: &Run,
    standard: &mut Standard,
    terms: JudgeTerms,
    agents: &OpenAgents,
    watch: Watch<'_>,
) -> Result<u64, Problem> {
    let Some(judge) = &run.experiment().judge else { return Ok(0) };
    let rubric = standard.grader.rubric().to_owned();
    let terms = terms.retrying(agents.admission.retries_failed);
    let (mut made, mut put) = (0, HashSet::new());
    // An answer can call for a closer look, or let a stored replay be read further, which brings more findings.
    while agents.admission.stop().is_none() {
        let mut questions = open_questions(run, standard, terms)?;
        questions.retain(|question| put.insert(question.name()));
        if questions.is_empty() {
            break;
        }
        let calls = questions.into_iter().map(|question| question.put(judge, &rubric, run, agents));
        made += grader_calls::make_all(calls, agents, &|done, total| watch(made + done, made + total)).await?;
        standard.judged = Transcript::read(run, &rubric)?.answers();
    }
    Ok(made)
}
