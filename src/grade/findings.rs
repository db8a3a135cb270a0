//! Grades one list of findings against one snapshot.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::deciders::{self, Decided, FindingInContext};
use super::judge::anonymous;
pub use super::matcher::Detection;
use super::standard::{RuledKey, Standard};
use crate::corpus::Case;
use crate::corpus::key::Expectation;
use crate::corpus::ruling::Ruling;
use crate::grade::matcher::{Match, MatchDecision, Matcher, Target};
use crate::protocol::{ClaimAssessment, Finding, JudgeDecision};
use crate::support::digest::Digest;
use crate::support::error::Problem;

/// The most file text that the matcher is given for telling echoes, beside the diffs.
const MOST_SHOWN_BYTES: u64 = 16 << 20;
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Matched,
    Duplicate,
    Tolerated,
    /// It asserts a defect that this snapshot is known not to have, or repeats a false claim.
    Refuted,
    Unlisted,
    Undecided,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecidedBy {
    Matcher,
    Judge,
    /// It states nothing in the key, and an assessor has said whether it is true.
    Assessor,
    Ruling,
}

/// What the matcher and then the judge said of whether a finding states one defect.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JudgedPair {
    pub matcher: MatchDecision,
    /// The matcher's.
    pub probability: f64,
    pub judge: JudgeDecision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FindingGrade {
    pub finding: Finding,
    pub grade: Grade,
    /// Refuted; or unlisted and then ruled or assessed false, or under an exhaustive key.
    pub is_false: bool,
    /// Unlisted, and assessed as a real defect.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_real: bool,
    /// The defects that it states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<String>,
    /// The defects that it may state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    /// The tolerated remarks and false claims that it may state, by position in the key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<usize>,
    pub decided_by: DecidedBy,
    pub evidence: String,
    /// The matcher's probability for the nearest defect or remark.
    pub probability: f64,
    /// By defect, where the judge has answered. It is kept when a ruling overrules it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub judged: BTreeMap<String, JudgedPair>,
    /// What the assessor said. It counts only if that is who decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessed: Option<ClaimAssessment>,
    /// A person ruled on what it states, and left to the assessor whether it is true.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_ruled_in_part: bool,
}

impl FindingGrade {
    pub fn is_ruled(&self) -> bool {
        self.decided_by == DecidedBy::Ruling || self.is_ruled_in_part
    }

    /// Whether it may yet turn out true or false.
    pub fn is_open(&self) -> bool {
        matches!(self.grade, Grade::Unlisted | Grade::Undecided) && !self.is_false && !self.is_real
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewGrade {
    pub snapshot: String,
    /// Each defect that the snapshot has.
    pub defects: BTreeMap<String, Detection>,
    /// In the order of the reply.
    pub findings: Vec<FindingGrade>,
}

/// A standard made ready for one case.
pub struct CaseGrader<'a> {
    standard: &'a Standard,
    case: &'a Case,
    pub ruled: RuledKey,
    matcher: Matcher,
    unlisted_snapshot: Expectation,
}

impl<'a> CaseGrader<'a> {
    pub fn new(standard: &'a Standard, case: &'a Case) -> Result<CaseGrader<'a>, Problem> {
        let no_key =
            || Problem::new(format!("there is no key for case `{}`", case.name), "grade with a corpus that has it");
        let (ruled, answers) =
            standard.ruled_key(&case.name).zip(standard.answers.get(&case.name)).ok_or_else(no_key)?;
        let standing: Vec<&Ruling> =
            ruled.rulings.values().flatten().filter(|ruling| answers.precedents.contains(ruling)).collect();
        let texts = |keep: &dyn Fn(&Ruling) -> bool| {
            standing.iter().filter(|ruling| keep(ruling)).map(|ruling| ruling.text.clone()).collect()
        };
        let defects = ruled.key.defects.iter().map(|(id, defect)| Target {
            wordings: defect.wordings().cloned().collect(),
            files: defect.files.clone(),
            symbols: defect.symbols.clone(),
            accepted: texts(&|ruling| ruling.defects.contains(id)),
            rejected: texts(&|ruling| ruling.considers(id) && !ruling.defects.contains(id)),
            tolerated: false,
        });
        let remarks = ruled.key.remarks().map(|remark| Target {
            wordings: vec![remark.clone()],
            tolerated: true,
            ..Target::default()
        });
        let targets: Vec<Target> = defects.chain(remarks).collect();
        let shown = shown_texts(case)?;
        let matcher = standard.grader.prepare(
            &targets,
            &case.task.texts(),
            &shown.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        Ok(CaseGrader { standard, case, ruled, matcher, unlisted_snapshot: Expectation::default() })
    }

    pub fn expectation(&self, snapshot: &str) -> &Expectation {
        self.ruled.key.snapshots.get(snapshot).unwrap_or(&self.unlisted_snapshot)
    }

    pub fn grade(&self, snapshot: &str, findings: &[Finding]) -> ReviewGrade {
        let present = &self.expectation(snapshot).defects;
        let matches = if findings.is_empty() { Vec::new() } else { self.matcher.compare(findings) };
        let grade = |(at, finding)| {
            self.grade_one(snapshot, finding, matches.iter().map(|target: &Vec<Match>| &target[at]).collect())
        };
        let mut findings: Vec<FindingGrade> = findings.iter().enumerate().map(grade).collect();
        mark_duplicates(&mut findings, present);
        mark_repeated_real(&mut findings);
        let detection = |id: &String| {
            if findings.iter().any(|finding| finding.defects.contains(id)) {
                Detection::Found
            } else if findings.iter().any(|finding| finding.candidates.contains(id)) {
                Detection::Undecided
            } else {
                Detection::Missed
            }
        };
        let defects = present.iter().map(|id| (id.clone(), detection(id))).collect();
        ReviewGrade { snapshot: snapshot.to_owned(), defects, findings }
    }

    /// `matches` has an entry for each defect and then for each tolerated remark.
    fn grade_one(&self, snapshot: &str, finding: &Finding, matches: Vec<&Match>) -> FindingGrade {
        let context = FindingInContext {
            standard: self.standard,
            case: self.case,
            ruled: &self.ruled,
            snapshot,
            finding,
            matches: &matches,
        };
        let decided = deciders::decide(&context);
        let defects = |wanted| {
            let ids = self.ruled.key.defects.keys().zip(&decided.defects);
            ids.filter(|(_, decision)| **decision == wanted).map(|(id, _)| id.clone()).collect()
        };
        let mut graded = FindingGrade {
            finding: finding.clone(),
            grade: Grade::Unlisted,
            is_false: false,
            is_real: false,
            defects: defects(MatchDecision::Yes),
            candidates: defects(MatchDecision::Unsure),
            remarks: (0..decided.remarks.len()).filter(|at| decided.remarks[*at] == MatchDecision::Unsure).collect(),
            decided_by: decided.by,
            evidence: decided.evidence.clone(),
            probability: matches.iter().map(|found| found.probability).fold(0.0, f64::max),
            judged: decided.judged.clone(),
            assessed: None,
            is_ruled_in_part: false,
        };
        (graded.grade, graded.is_false) = self.classify(snapshot, &graded, &decided);
        deciders::assessor(&context, &mut graded);
        graded
    }

    fn classify(&self, snapshot: &str, graded: &FindingGrade, decided: &Decided) -> (Grade, bool) {
        let Decided { is_tolerated, repeats_false_claim, is_false: is_ruled_false, .. } = *decided;
        let present = &self.expectation(snapshot).defects;
        let has_present = |ids: &[String]| ids.iter().any(|id| present.contains(id));
        let has_absent = |ids: &[String]| ids.iter().any(|id| !self.ruled.accepted.contains(id));
        let (states_absent, may_state_absent) =
            (repeats_false_claim || has_absent(&graded.defects), has_absent(&graded.candidates));
        if has_present(&graded.defects) {
            (Grade::Matched, false)
        } else if has_present(&graded.candidates) || (is_tolerated && (states_absent || may_state_absent)) {
            (Grade::Undecided, false)
        } else if states_absent {
            (Grade::Refuted, true)
        } else if is_tolerated {
            (Grade::Tolerated, false)
        } else if may_state_absent || !graded.remarks.is_empty() {
            // Refuted or unlisted: an exhaustive key makes it false either way.
            (Grade::Undecided, self.ruled.key.exhaustive && graded.remarks.is_empty())
        } else {
            (Grade::Unlisted, is_ruled_false || self.ruled.key.exhaustive)
        }
    }
}

/// Leaves one match for each defect. The choice rests on the findings' content, never on their order.
fn mark_duplicates(findings: &mut [FindingGrade], present: &BTreeSet<String>) {
    let mut matched: Vec<&mut FindingGrade> =
        findings.iter_mut().filter(|finding| finding.grade == Grade::Matched).collect();
    matched.sort_by(|a, b| {
        let strength = (b.finding.blocking, b.defects.len()).cmp(&(a.finding.blocking, a.defects.len()));
        strength
            .then(b.probability.total_cmp(&a.probability))
            .then((&a.finding.text, &a.finding.id).cmp(&(&b.finding.text, &b.finding.id)))
    });
    let mut unclaimed = present.clone();
    for finding in matched {
        if finding.defects.iter().filter(|id| unclaimed.remove(*id)).count() == 0 {
            finding.grade = Grade::Duplicate;
        }
    }
}

/// To say a real thing twice earns nothing. Only equal findings are known to be the same, since no key names it.
fn mark_repeated_real(findings: &mut [FindingGrade]) {
    let mut real: Vec<&mut FindingGrade> = findings.iter_mut().filter(|graded| graded.is_real).collect();
    real.sort_by(|a, b| a.finding.id.cmp(&b.finding.id));
    let mut seen = HashSet::new();
    for graded in real {
        if !seen.insert(Digest::of_json(&anonymous(&graded.finding))) {
            (graded.grade, graded.is_real) = (Grade::Duplicate, false);
        }
    }
}

fn shown_texts(case: &Case) -> Result<Vec<String>, Problem> {
    let mut texts: Vec<String> = case.packets.values().map(|packet| packet.diff.to_string()).collect();
    let (mut seen, mut room) = (HashSet::new(), MOST_SHOWN_BYTES);
    for (_, entry) in case.packets.values().flat_map(|packet| packet.files.iter()) {
        if let Some(left) = room.checked_sub(entry.blob.size()).filter(|_| seen.insert(entry.blob.digest())) {
            room = left;
            texts.extend(entry.blob.text()?);
        }
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::judge::{expected_of, question};
    use crate::grade::matcher::Grader;
    use crate::protocol::{JudgeDecision, Judgement};

    /// The matcher reads only English, so it leaves this to the others.
    const FOREIGN: &str = "Die Funktion page_count rundet ab, sodass die letzte unvollständige Seite verloren geht.";

    fn standard(case: &Case) -> Standard {
        Standard::of_cases(Grader::DEFAULT.to_owned(), [case]).unwrap()
    }

    #[test]
    fn the_same_words_match_on_the_defective_snapshot_and_are_refuted_on_the_fixed_one() {
        let case = Case::sample("paging");
        let (standard, text) = (standard(&case), &case.key.defects["floor"].description);
        let (grader, findings) =
            (CaseGrader::new(&standard, &case).unwrap(), ["F1", "F2"].map(|id| Finding::new(id, text)));
        let grades =
            |snapshot| grader.grade(snapshot, &findings).findings.iter().map(|found| found.grade).collect::<Vec<_>>();
        assert_eq!(grades("a"), [Grade::Matched, Grade::Duplicate]);
        assert_eq!(grades("b"), [Grade::Refuted, Grade::Refuted]);
    }

    #[test]
    fn the_judge_settles_what_the_matcher_leaves_and_a_person_overrules_both() {
        let (case, finding) = (Case::sample("paging"), Finding::new("F1", FOREIGN));
        let graded = |standard: &Standard| {
            let review = CaseGrader::new(standard, &case).unwrap().grade("a", std::slice::from_ref(&finding));
            (review.defects["floor"], review.findings[0].decided_by)
        };
        let mut standard = standard(&case);
        assert_eq!(graded(&standard), (Detection::Undecided, DecidedBy::Matcher));

        let asked = question("paging", &expected_of(&case.key.defects["floor"]), &finding);
        standard.judged.insert(asked, Judgement { decision: JudgeDecision::Yes, reason: String::new() });
        assert_eq!(graded(&standard), (Detection::Found, DecidedBy::Judge));

        let ruling =
            serde_json::json!({"text": FOREIGN, "snapshots": ["a"], "decision": "no_match", "by": "me", "at": "now"});
        standard.rulings.push(("paging".to_owned(), serde_json::from_value(ruling).unwrap()));
        assert_eq!(graded(&standard), (Detection::Missed, DecidedBy::Ruling));
    }
}
