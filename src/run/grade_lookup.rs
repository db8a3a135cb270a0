//! Single grades of a run, for a reader that needs only some of them.

use super::Run;
use super::store::grades::StoredGradeSet;
use super::units::UnitRunner;
use crate::grade::Graded;
use crate::grade::standard::Standard;
use crate::grade::unit::Unit;
use crate::support::error::Problem;

pub enum GradeLookup<'a> {
    Stored(StoredGradeSet<'a>),
    Fresh(UnitRunner<'a>),
}

impl<'a> GradeLookup<'a> {
    /// Reads the stored `set` if one is given, and otherwise grades afresh under `standard`.
    pub fn new(run: &'a Run, set: Option<i64>, standard: &'a Standard) -> Result<GradeLookup<'a>, Problem> {
        match set {
            Some(set) => run.store.grade_set(set).map(GradeLookup::Stored),
            None => Ok(GradeLookup::Fresh(UnitRunner::new(run, standard))),
        }
    }

    /// `position` is the unit's in the schedule.
    pub fn grade(&self, position: usize, unit: &Unit) -> Result<Graded, Problem> {
        match self {
            GradeLookup::Stored(set) => set.at(position),
            GradeLookup::Fresh(runner) => runner.grade(unit.clone()),
        }
    }
}
