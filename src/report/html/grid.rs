//! The case-by-repeat grid of each arm.

use std::collections::BTreeMap;

use serde::Serialize;

use super::evidence_lines::Line;
use crate::grade::mark::Mark;
use crate::grade::unit::{Unit, Work};
use crate::report::redact::Disclosure;

#[derive(Default)]
pub struct Grid(BTreeMap<(String, Work), BTreeMap<String, Repeats>>);

#[derive(Serialize)]
pub struct GridRow {
    case: String,
    work: Work,
    arms: BTreeMap<String, Repeats>,
}

#[derive(Default, Serialize)]
struct Repeats {
    marks: Vec<Mark>,
    /// Where the page holds the evidence of each, if it does.
    lines: Vec<Option<Line>>,
}

impl Grid {
    /// Adds repeats of this unit's work by its arm, which must come in order.
    pub fn add_marks(&mut self, unit: &Unit, marks: impl IntoIterator<Item = (Mark, Option<Line>)>) {
        let row = self.0.entry((unit.case.clone(), unit.work.clone())).or_default();
        let repeats = row.entry(unit.arm.clone()).or_default();
        for (mark, line) in marks {
            repeats.marks.push(mark);
            repeats.lines.push(line);
        }
    }

    pub fn rows(self, disclosure: Disclosure) -> Vec<GridRow> {
        let mut rows: Vec<GridRow> =
            self.0.into_iter().map(|((case, work), arms)| GridRow { case, work, arms }).collect();
        if disclosure == Disclosure::Redacted {
            for case in rows.chunk_by_mut(|a, b| a.case == b.case) {
                case.iter_mut().zip(1..).for_each(|(row, number)| row.redact(number));
            }
        }
        rows
    }
}

impl GridRow {
    /// A snapshot's name, such as `fixed`, can give its answer away.
    fn redact(&mut self, number: usize) {
        if let Work::Attempt(snapshot) = &mut self.work {
            *snapshot = format!("snapshot {number}");
        }
        self.arms.values_mut().flat_map(|repeats| &mut repeats.marks).for_each(|mark| *mark = mark.redacted());
    }
}
