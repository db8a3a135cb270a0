//! Grades again only the units that new rulings can change, and stores only the grades that did.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::gradebook::{GradeSetHead, Gradebook, Occasion, UNITS_AT_ONCE};
use super::store::grades::EVERY_POSITION;
use super::units::UnitRunner;
use crate::corpus::ruling::{Decision, Ruling, Subject, subject_of};
use crate::grade::standard::Standard;
use crate::grade::unit::Unit;
use crate::grade::{Graded, Outcome};
use crate::protocol::text::READER;
use crate::support::digest::to_json;
use crate::support::error::Problem;

/// A unit, with its position in the schedule.
pub type PlacedUnit = (usize, Unit);

/// Whether a ruling that `standard` holds can change the grades of other findings of its case: it may change the key,
/// or one of the precedents that the matcher takes as examples.
pub fn reaches_whole_case(standard: &Standard, case: &str, subject: &Subject) -> bool {
    let mut precedents = standard.answers.get(case).into_iter().flat_map(|answers| &answers.precedents);
    precedents.any(|ruling| ruling.is_on(subject))
        || standard.rulings_in(case).any(|ruling| ruling.decision == Decision::NewDefect && ruling.is_on(subject))
}

/// Whether a grade rests on findings that it does not list, as those of a panel's members.
pub fn has_unlisted_findings(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Attempt(attempt) => attempt.panel.is_some(),
        Outcome::Sequence(_) => true,
        Outcome::Loop(_) => false,
    }
}

impl Gradebook<'_> {
    /// Adds `rulings` and, with them or not at all, a set of grades that takes every ruling into account.
    ///
    /// `reached` spares the search for the units that they can change. Nothing is stored, and `None` is given, if the
    /// latest set is of other calls, or was made by another version of the graders: two must never share a set.
    pub fn patch(
        &self,
        rulings: &[(String, Ruling)],
        reached: Option<Vec<PlacedUnit>>,
        continues: bool,
    ) -> Result<Option<i64>, Problem> {
        let (store, mut standard) = (&self.run.store, self.standard()?);
        let Some((latest, head)) = self.latest_grade_set()? else { return Ok(None) };
        let made_by = (store.call_count()?, standard.grader.identity(), READER);
        if (head.calls, head.grader, head.reader) != made_by || !self.fits(&head) {
            return Ok(None);
        }
        let reached = reached.filter(|_| head.rulings == standard.rulings.len());
        standard.rulings.extend_from_slice(rulings);
        let reached = reached.map_or_else(|| self.search(latest, &standard, head.rulings), Ok)?;
        let (at, count) = (crate::support::clock::now(), standard.rulings.len());
        let head = GradeSetHead { at, occasion: Occasion::Rulings, rulings: count, continues, ..head };

        let (set, runner) = (store.begin_grade_set(&head, Some(latest))?, UnitRunner::new(self.run, &standard));
        store.add_rulings(rulings)?;
        for batch in reached.chunks(UNITS_AT_ONCE) {
            let grade = |(position, unit): &PlacedUnit| Ok((*position, to_json(&runner.grade(unit.clone())?)));
            set.replace(batch.par_iter().map(grade).collect::<Result<Vec<_>, Problem>>()?)?;
        }
        set.finish().map(Some)
    }

    /// The units of `set` that the standard's rulings can change, of which it knows only the first `known`.
    fn search(&self, set: i64, standard: &Standard, known: usize) -> Result<Vec<PlacedUnit>, Problem> {
        let mut subjects: BTreeMap<&String, BTreeSet<Subject>> = BTreeMap::new();
        for (case, ruling) in standard.rulings.iter().skip(known) {
            subjects.entry(case).or_default().insert(ruling.subject());
        }
        let whole = subjects.iter().filter(|(case, all)| all.iter().any(|one| reaches_whole_case(standard, case, one)));
        let whole: BTreeSet<&String> = whole.map(|(case, _)| *case).collect();
        let (mut reached, mut position) = (Vec::new(), 0);
        self.run.store.each_grade(set, EVERY_POSITION, |Graded { unit, outcome, .. }| {
            let is_reached = subjects.get(&unit.case).is_some_and(|subjects| {
                whole.contains(&unit.case)
                    || has_unlisted_findings(&outcome)
                    || outcome.findings().iter().any(|(_, graded)| subjects.contains(&subject_of(&graded.finding)))
            });
            reached.extend(is_reached.then_some((position, unit)));
            position += 1;
        })?;
        Ok(reached)
    }
}
