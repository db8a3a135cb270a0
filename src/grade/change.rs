//! How two grades of the same unit differ.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Graded, Outcome};
use crate::grade::unit::Unit;
use crate::support::names::name_of;
use crate::support::printable::shortened;

const LONGEST_EXCERPT: usize = 200;
/// Ends the grade of a finding that is assessed real.
const REAL: &str = ", real";

/// One grade that changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GradeChange {
    pub unit: Unit,
    /// What was graded, as in "defect `stale-entry`", "finding `F1` on a" or "sequence".
    pub subject: String,
    /// How a finding's text starts.
    pub excerpt: Option<String>,
    /// Null where one of the two sets had nothing to grade, as for a defect that is new to the key.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl GradeChange {
    pub fn is_of_a_real_finding(&self) -> bool {
        self.before.iter().chain(&self.after).any(|grade| grade.ends_with(REAL))
    }
}

impl std::fmt::Display for GradeChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [before, after] = [&self.before, &self.after].map(|grade| grade.as_deref().unwrap_or("not graded"));
        write!(f, "{}: {}: {before} -> {after}", self.unit, self.subject)
    }
}

pub fn between(before: &Graded, after: &Graded) -> Vec<GradeChange> {
    if before.outcome == after.outcome {
        return Vec::new();
    }
    let mut both: BTreeMap<Subject, [Option<String>; 2]> = BTreeMap::new();
    for (side, graded) in [before, after].into_iter().enumerate() {
        for (subject, grade) in grades_in(&graded.outcome) {
            both.entry(subject).or_default()[side] = Some(grade);
        }
    }
    let changed = both.into_iter().filter(|(_, [before, after])| before != after);
    let change = |(subject, [old, new]): (Subject, [Option<String>; 2])| GradeChange {
        unit: after.unit.clone(),
        subject: subject.name,
        excerpt: subject.excerpt,
        before: old,
        after: new,
    };
    changed.map(change).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    /// Among the unit's findings, whose IDs need not be unique.
    position: Option<usize>,
    name: String,
    excerpt: Option<String>,
}

fn grades_in(outcome: &Outcome) -> Vec<(Subject, String)> {
    let named = |name: &str| Subject { position: None, name: name.to_owned(), excerpt: None };
    let mut grades = Vec::new();
    match outcome {
        Outcome::Attempt(attempt) => {
            grades.push((named("expected verdict"), name_of(&attempt.expected)));
            grades.extend(
                attempt.review.defects.iter().map(|(id, found)| (named(&format!("defect `{id}`")), name_of(found))),
            );
        }
        Outcome::Sequence(sequence) => grades.push((named("sequence"), name_of(&sequence.result))),
        Outcome::Loop(repairs) => grades.push((named("loop"), name_of(&repairs.result))),
    }
    for (at, (snapshot, graded)) in outcome.findings().into_iter().enumerate() {
        let subject = Subject {
            position: Some(at),
            name: format!("finding `{}` on {snapshot}", graded.finding.id),
            excerpt: Some(shortened(&graded.finding.text, LONGEST_EXCERPT)),
        };
        let is_also_false = graded.is_false && graded.grade != super::findings::Grade::Refuted;
        let truth = if graded.is_real {
            REAL
        } else if is_also_false {
            ", false"
        } else {
            ""
        };
        grades.push((subject, name_of(&graded.grade) + truth));
    }
    grades
}
