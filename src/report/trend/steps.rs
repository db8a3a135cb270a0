//! What differs between two neighbours on a line, by the rules of `compare`.

use serde::Serialize;

use crate::report::figures::count;
use crate::run::arm_setup::ArmSetup;
use crate::score::compare::{Dimension, DimensionRow, DimensionStanding, Options, dimensions};
use crate::support::names::name_of;

/// How a point differs from the one before it.
#[derive(Default, Serialize)]
pub struct TrendStep {
    /// Why the line breaks before it. Empty if the two are comparable.
    pub breaks: Vec<TrendBreak>,
    /// The differences that are under test, in words.
    pub changes: Vec<String>,
}

#[derive(Serialize)]
pub struct TrendBreak {
    /// A dimension of `compare`, or `cases`.
    pub dimension: String,
    pub reason: String,
}

impl TrendStep {
    pub fn between(before: &ArmSetup, after: &ArmSetup, treatments: &[Dimension]) -> TrendStep {
        let (options, mut step) = (Options { treatments: treatments.to_vec(), regrade: false }, TrendStep::default());
        // `compare` can narrow two arms to the cases that they share, but each point is a figure over all of its own.
        let has_other_cases = before.cases != after.cases;
        if has_other_cases {
            let reason = match (before.case_count, after.case_count) {
                (then, now) if then == now => "the cases are not the same ones".to_owned(),
                (then, now) => format!("the cases differ: {}, and then {now}", count(then, "case")),
            };
            step.breaks.push(TrendBreak { dimension: "cases".to_owned(), reason });
        }
        for ((dimension, then), (_, now)) in before.dimensions.iter().zip(&after.dimensions) {
            let row = dimensions::row(*dimension, then.clone(), now.clone(), &options);
            match row.standing {
                _ if has_other_cases && matches!(dimension, Dimension::Packets | Dimension::Keys) => {}
                DimensionStanding::Same => {}
                DimensionStanding::Treatment => step.changes.push(in_words(&row)),
                _ => step.breaks.push(TrendBreak { dimension: name_of(dimension), reason: in_words(&row) }),
            }
        }
        step
    }

    /// Why the line breaks here, if it does.
    pub fn why_broken(&self) -> Option<String> {
        let reasons = Vec::from_iter(self.breaks.iter().map(|it| it.reason.as_str()));
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }
}

fn in_words(row: &DimensionRow) -> String {
    match row.dimension {
        Dimension::Agent => "reviewer changed".to_owned(),
        Dimension::Packets => "the packets of the cases changed".to_owned(),
        Dimension::Keys => "the keys changed".to_owned(),
        Dimension::Grader => "the grader changed".to_owned(),
        other => format!("the {} was {}, and then {}", name_of(&other), row.first, row.second),
    }
}
