//! What was done to a run's grades after its calls: regrades and rulings.

use super::terminal::List;
use super::{CaseRuling, RunReport};
use crate::grade::change::GradeChange;
use crate::support::names::name_of;
use crate::support::printable::abridged;

const LONGEST_FINDING: usize = 200;

pub fn changes(report: &RunReport) -> Vec<List> {
    let row = |change: &GradeChange| {
        let [before, after] = [&change.before, &change.after].map(|grade| grade.as_deref().unwrap_or("not graded"));
        let excerpt = change.excerpt.clone().unwrap_or_default();
        vec![change.unit.to_string().into(), format!("{}: {before} → {after}", change.subject).into(), excerpt.into()]
    };
    let lists = [("the last regrade", &report.changed_by_regrade), ("the last rulings", &report.changed_by_rulings)];
    let lists = lists.into_iter().filter(|(_, changes)| !changes.is_empty()).map(|(cause, changes)| {
        List::new(format!("Grades that {cause} changed"), &["Attempt", "Change", "Finding"], changes.iter().map(row))
    });
    lists.collect()
}

pub fn rulings(report: &RunReport) -> List {
    let rows = report.rulings.iter().map(|CaseRuling { case, ruling }| {
        let decision = format!("{} {}", name_of(&ruling.decision), ruling.defects.join(", "));
        let (finding, by) = (abridged(&ruling.text, LONGEST_FINDING), format!("{}, {}", ruling.by, ruling.at));
        vec![case.into(), finding.into(), decision.trim_end().into(), by.into(), (&ruling.note).into()]
    });
    List::new("Rulings", &["Case", "Finding", "Decision", "By", "Note"], rows)
}
