//! Rulings by a person: the queue of findings, the checks on what was decided, and where decisions are kept.
//!
//! [`queue`] -> a person, by way of [`sheet`] or the viewer -> [`check`] -> [`record`] -> [`precedents::save`].

mod entry;
pub mod precedents;
mod queue;
pub mod sample;
pub mod sheet;
mod spill;

pub use entry::{RulingEntry, check, check_against};
pub use queue::{Item, ItemId, QueueScope, Sighting, awaits_ruling, count_ruled_yet_open, items, queue};

use crate::corpus::ruling::Ruling;
use crate::run::Run;
use crate::support::error::Problem;

/// Stores all of the checked `rulings` or none, and the grades that follow from them.
pub fn record(run: &Run, rulings: &[(String, Ruling)]) -> Result<(), Problem> {
    let grades = run.grades();
    // The grades from before are kept, to show what the rulings changed.
    if grades.latest_grade_set()?.map(|(_, head)| head.calls) != Some(run.store.call_count()?) {
        grades.keep_grades()?;
    }
    if grades.patch(rulings, None, false)?.is_none() {
        run.store.add_rulings(rulings)?;
    }
    grades.keep_grades()
}

/// Who is ruling, when they have not said.
pub fn default_name() -> String {
    let names =
        ["BLINDRUN_USER", "USER", "USERNAME", "LOGNAME"].into_iter().filter_map(|name| std::env::var(name).ok());
    names.into_iter().find(|name| !name.trim().is_empty()).unwrap_or_else(|| "unnamed".to_owned())
}
