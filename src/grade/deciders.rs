//! The chain that decides what a finding states. Each link may revise what those before it decided.

use std::collections::BTreeMap;

use super::findings::{DecidedBy, FindingGrade, Grade, JudgedPair};
use super::judge::{expected_of, question};
use super::matcher::{Match, MatchDecision};
use super::standard::{RuledKey, Standard};
use crate::corpus::Case;
use crate::corpus::ruling::{Decision, subject_of};
use crate::protocol::{AssessDecision, ClaimAssessment, Finding, JudgeDecision};
use crate::support::names::name_of;
use crate::support::printable::shortened;

/// The store keeps all of a model's reason; a grade keeps this many characters.
const LONGEST_REASON: usize = 500;

/// From the cheapest to the one whose word is final.
const CHAIN: [fn(&FindingInContext<'_>, &mut Decided); 3] = [matcher, judge, person];

pub struct FindingInContext<'a> {
    pub standard: &'a Standard,
    pub case: &'a Case,
    pub ruled: &'a RuledKey,
    pub snapshot: &'a str,
    pub finding: &'a Finding,
    /// The matcher's comparison with each defect, and then with each of the key's remarks.
    pub matches: &'a [&'a Match],
}

pub struct Decided {
    /// Whether it states each defect, and each of the key's remarks, in the order of the key.
    pub defects: Vec<MatchDecision>,
    pub remarks: Vec<MatchDecision>,
    pub is_tolerated: bool,
    pub repeats_false_claim: bool,
    /// Whether it is untrue of this snapshot, whatever it states.
    pub is_false: bool,
    pub by: DecidedBy,
    pub evidence: String,
    pub judged: BTreeMap<String, JudgedPair>,
}

pub fn decide(context: &FindingInContext<'_>) -> Decided {
    let mut decided = Decided {
        defects: Vec::new(),
        remarks: Vec::new(),
        repeats_false_claim: false,
        is_tolerated: false,
        is_false: false,
        by: DecidedBy::Matcher,
        evidence: "the key lists nothing".to_owned(),
        judged: BTreeMap::new(),
    };
    CHAIN.iter().for_each(|decider| decider(context, &mut decided));
    let mut states = decided.remarks.iter().map(|decision| *decision == MatchDecision::Yes);
    decided.is_tolerated |=
        states.by_ref().take(context.ruled.key.tolerated.len()).filter(|states| *states).count() > 0;
    decided.repeats_false_claim = states.any(|states| states);
    decided
}

fn matcher(context: &FindingInContext<'_>, decided: &mut Decided) {
    decided.defects = context.matches.iter().map(|found| found.decision).collect();
    decided.remarks = decided.defects.split_off(context.ruled.key.defects.len());
    if let Some(nearest) = context.matches.iter().max_by(|a, b| a.probability.total_cmp(&b.probability)) {
        decided.evidence.clone_from(&nearest.evidence);
    }
}

/// Replaces what the matcher said, but for its finds unless those are to be checked too.
fn judge(context: &FindingInContext<'_>, decided: &mut Decided) {
    let FindingInContext { standard, case, ruled, finding, matches, .. } = context;
    if standard.judged.is_empty() {
        return;
    }
    let defects = ruled.key.defects.iter().map(|(id, defect)| (Some(id), expected_of(defect)));
    let expectations = defects.chain(ruled.key.remarks().map(|remark| (None, remark.clone())));
    let decisions = decided.defects.iter_mut().chain(&mut decided.remarks);
    let (mut answers, mut has_unchecked_find, mut has_changed) = (Vec::new(), false, false);
    for ((decision, found), (id, expected)) in decisions.zip(*matches).zip(expectations) {
        let is_unchecked_find = *decision == MatchDecision::Yes && !standard.judge_checks_finds;
        has_unchecked_find |= is_unchecked_find;
        let answer = standard.judged.get(&question(&case.name, &expected, finding));
        let Some(answer) = answer.filter(|_| !is_unchecked_find) else { continue };
        let pair = JudgedPair { matcher: *decision, probability: found.probability, judge: answer.decision };
        decided.judged.extend(id.map(|id| (id.clone(), pair)));
        *decision = match answer.decision {
            JudgeDecision::Yes => MatchDecision::Yes,
            JudgeDecision::No => MatchDecision::No,
            JudgeDecision::Unsure => MatchDecision::Unsure,
        };
        has_changed |= *decision != pair.matcher;
        answers.push(answer);
    }
    let has_decided = answers.iter().any(|answer| answer.decision != JudgeDecision::Unsure);
    if has_changed || (has_decided && !has_unchecked_find) {
        answers.sort_by_key(|answer| (answer.decision == JudgeDecision::No, answer.reason.is_empty()));
        answers.dedup_by(|later, earlier| {
            later.decision == earlier.decision && (later.reason.is_empty() || later.reason == earlier.reason)
        });
        let said = answers.iter().map(|answer| {
            format!("the judge said {}. {}", name_of(&answer.decision), shortened(&answer.reason, LONGEST_REASON))
        });
        decided.by = DecidedBy::Judge;
        decided.evidence = Vec::from_iter(said).join("\n").trim_end().to_owned();
    }
}

/// A ruling replaces all that came before it.
fn person(context: &FindingInContext<'_>, decided: &mut Decided) {
    let FindingInContext { ruled, snapshot, finding, matches, .. } = context;
    let rulings = if ruled.rulings.is_empty() { None } else { ruled.rulings.get(&subject_of(finding)) };
    let Some(ruling) = rulings.and_then(|all| all.iter().rfind(|ruling| ruling.speaks_of(snapshot)).or(all.last()))
    else {
        return;
    };
    let decision = |(id, found): (&String, &&Match)| match (found.decision, ruling.decision) {
        _ if ruling.defects.contains(id) => MatchDecision::Yes,
        _ if ruling.considers(id) => MatchDecision::No,
        // A defect that the key gained afterwards is an open question again, unless the matcher rules it out.
        (MatchDecision::No, _) => MatchDecision::No,
        (MatchDecision::Yes, Decision::NoMatch | Decision::Match) => MatchDecision::Yes,
        _ => MatchDecision::Unsure,
    };
    *decided = Decided {
        defects: ruled.key.defects.keys().zip(*matches).map(decision).collect(),
        remarks: Vec::new(),
        repeats_false_claim: false,
        is_tolerated: ruling.decision == Decision::Tolerated,
        is_false: ruling.decision == Decision::False && ruling.speaks_of(snapshot),
        by: DecidedBy::Ruling,
        evidence: format!("ruled by {} at {}. {}", ruling.by, ruling.at, ruling.note).trim_end().to_owned(),
        judged: std::mem::take(&mut decided.judged),
    };
}

/// Follows the chain, for a finding that it left with nothing said of its truth. So the key and a person outrank it.
pub fn assessor(context: &FindingInContext<'_>, graded: &mut FindingGrade) {
    let FindingInContext { standard, case, snapshot, finding, .. } = context;
    let packet = case.packets.get(*snapshot).filter(|_| finding.blocking && !standard.assessed.is_empty());
    let answer = packet.and_then(|packet| standard.assessed.get(&super::assessor::question(packet, finding)));
    let Some(ClaimAssessment { reason, decision }) = answer else { return };
    let reason = shortened(reason, LONGEST_REASON);
    if super::assessor::is_left_to_it(graded) {
        let said = format!("the assessor said {}. {reason}", name_of(decision)).trim_end().to_owned();
        match decision {
            AssessDecision::Real => graded.is_real = true,
            AssessDecision::False => graded.is_false = true,
            AssessDecision::Minor => graded.grade = Grade::Tolerated,
            AssessDecision::Unsure => {}
        }
        if graded.is_open() {
            graded.evidence += &format!("\n{said}");
        } else {
            let offer = if graded.is_real { "\nRule `new_defect` to add it to the key." } else { "" };
            graded.is_ruled_in_part = graded.decided_by == DecidedBy::Ruling;
            (graded.decided_by, graded.evidence) = (DecidedBy::Assessor, said + offer);
        }
    }
    graded.assessed = Some(ClaimAssessment { reason, decision: *decision });
}
