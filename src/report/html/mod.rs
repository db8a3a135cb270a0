//! The self-contained page: its script, its style and its data in one file that asks the network for nothing.

pub mod document;
pub mod evidence;
mod evidence_lines;
pub mod grid;
pub mod overview;
pub mod trend;

use std::io::Write;

use super::RunReport;
use super::comparison::ComparisonOutline;
use super::redact::Disclosure;
use super::results::{ANY_RUN, RunResults};
use crate::grade::mark::Mark;
use crate::grade::unit::Unit;
use crate::run::Run;
use crate::run::comparing::standard_for_both;
use crate::run::facts::RunFacts;
use crate::run::grade_lookup::GradeLookup;
use crate::score::compare::Comparison;
use crate::support::error::Problem;
use document::{closing, opening};
use evidence::EvidenceWriter;
use grid::Grid;
use overview::{ComparisonOverview, Overview, RunOverview};

/// The evidence that one file holds, before compression: a browser still opens this much at once.
const EVIDENCE_BYTES: usize = 32 << 20;

const STYLES: &[&str] =
    &[include_str!("page/page.css"), include_str!("page/summary.css"), include_str!("page/evidence.css")];
const VIEWER_STYLE: &str = include_str!("page/viewer/viewer.css");

/// Each module comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/source.js"),
    include_str!("page/route.js"),
    include_str!("page/marks.js"),
    include_str!("page/plots.js"),
    include_str!("page/scatter.js"),
    include_str!("page/answer.js"),
    include_str!("page/gates.js"),
    include_str!("page/standings.js"),
    include_str!("page/comparison.js"),
    include_str!("page/summary.js"),
    include_str!("page/code.js"),
    include_str!("page/packet.js"),
    include_str!("page/grades.js"),
    include_str!("page/panel.js"),
    include_str!("page/timeline.js"),
    include_str!("page/detail.js"),
    include_str!("page/case.js"),
    include_str!("page/grid.js"),
    include_str!("page/shell.js"),
    include_str!("page/main.js"),
];

/// These follow, in the page that the viewer serves.
const VIEWER_MODULES: &[&str] = &[
    include_str!("page/viewer/sitting.js"),
    include_str!("page/viewer/card.js"),
    include_str!("page/viewer/desk.js"),
    include_str!("page/viewer/queue.js"),
    include_str!("page/viewer/audit.js"),
    include_str!("page/viewer/ruled.js"),
    include_str!("page/viewer/live.js"),
];

/// Writes a run's page as its grades go by, and gives the results that they came to.
pub fn write_run(run: &Run, disclosure: Disclosure, out: &mut impl Write) -> Result<RunResults, Problem> {
    out.write_all(opening(false, None).as_bytes()).map_err(unwritten)?;
    let standard = run.grades().standard()?;
    let (mut tally, mut grid) = (run.grades().empty_tally()?, Grid::default());
    let mut evidence = EvidenceWriter::for_file(run, &standard, &mut *out, EVIDENCE_BYTES + EVIDENCE_BYTES / 4);
    let mut room = Room::new(run.schedule().units().count(), disclosure);
    let mut failure = None;
    run.grades().each_grade(|graded| {
        tally.add(&graded);
        let mark = Mark::of(&graded.outcome);
        let written = (failure.is_none() && room.admits(mark, evidence.bytes())).then(|| evidence.unit(&graded));
        let line = written.and_then(|written| written.map_err(|problem| failure = Some(problem)).ok());
        grid.add_marks(&graded.unit, [(mark, line)]);
    })?;
    failure.map_or(Ok(()), Err)?;
    let report = RunReport::new(RunFacts::read(run, &standard)?, &standard, &tally);
    let results = RunResults::new(run, report, tally)?.disclosed(disclosure);
    let mut overview = RunOverview::of(&results, ANY_RUN, grid.rows(disclosure));
    overview.left_out = room.left_out;
    out.write_all(closing(&Overview::Run(overview.into())).as_bytes()).map_err(unwritten)?;
    Ok(results)
}

/// Writes the page of a comparison of an arm of each of `runs`, with both arms' reviews of the cases that they share.
pub fn write_comparison(
    comparison: &Comparison,
    runs: [&Run; 2],
    marks: &[Vec<Mark>; 2],
    identity: &str,
    out: &mut impl Write,
) -> Result<(), Problem> {
    out.write_all(opening(false, Some(identity)).as_bytes()).map_err(unwritten)?;
    let (outline, disclosure) = (ComparisonOutline::of(comparison), Disclosure::of(comparison.redacted));
    let names = [outline.first.clone(), outline.second.clone()];
    let is_regraded = comparison.regrade.is_some();
    let standard_of =
        |run: &Run| if is_regraded { standard_for_both(runs[1], runs[0]) } else { run.grades().standard() };
    let standards = [standard_of(runs[0])?, standard_of(runs[1])?];
    let mut evidence = EvidenceWriter::for_file(runs[0], &standards[0], &mut *out, EVIDENCE_BYTES + EVIDENCE_BYTES / 4);
    let units = comparison.first.units + comparison.second.units;
    let (mut room, mut grid) = (Room::new(units as usize, disclosure), Grid::default());
    for (at, side) in [&comparison.first, &comparison.second].into_iter().enumerate() {
        let run = runs[at];
        evidence.turn_to(run, &standards[at]);
        let stored = run.grades().current_grade_set()?.filter(|_| !is_regraded);
        let grades = GradeLookup::new(run, stored.map(|(set, _)| set), &standards[at])?;
        let is_compared =
            |unit: &Unit| unit.arm == side.arm && comparison.cases.shared.binary_search(&unit.case).is_ok();
        let units = run.schedule().units().enumerate().filter(|(_, unit)| is_compared(unit));
        for ((position, unit), mut mark) in units.zip(marks[at].iter().copied()) {
            let mut line = None;
            if room.admits(mark, evidence.bytes()) {
                let graded = grades.grade(position, &unit)?;
                // A run that is still going may have made this call since it was compared.
                (mark, line) = (Mark::of(&graded.outcome), Some(evidence.unit(&graded)?));
            }
            grid.add_marks(&Unit { arm: names[at].clone(), ..unit }, [(mark, line)]);
        }
    }
    let overview = ComparisonOverview {
        started: runs[1].manifest().started.clone(),
        comparisons: [outline],
        arms: names,
        grid: grid.rows(disclosure),
        is_redacted: comparison.redacted,
        left_out: room.left_out,
    };
    out.write_all(closing(&Overview::Comparison(overview.into())).as_bytes()).map_err(unwritten)
}

/// The page that the viewer serves. It holds no data, and may ask its own server for it.
pub fn live() -> String {
    opening(true, None) + &closing(&Overview::Live)
}

/// Shares out [`EVIDENCE_BYTES`] in one pass. Half is there from the start and half comes unit by unit, so that the
/// last arm gets its share.
struct Room {
    units: usize,
    seen: usize,
    taken: usize,
    left_out: u64,
    disclosure: Disclosure,
}

impl Room {
    fn new(units: usize, disclosure: Disclosure) -> Room {
        Room { units, seen: 0, taken: 0, left_out: 0, disclosure }
    }

    /// Whether the next unit's evidence may be shown, and there is room for it after the `written` bytes.
    fn admits(&mut self, mark: Mark, written: usize) -> bool {
        /// Even a unit that adds few bytes takes time to look up.
        const LEAST_BYTES: usize = 2048;
        /// Kept for the units that need a look.
        const RESERVE: usize = EVIDENCE_BYTES / 8;
        if self.disclosure != Disclosure::Full {
            return false;
        }
        self.seen += 1;
        let allowed = EVIDENCE_BYTES / 2 + EVIDENCE_BYTES / 2 / self.units.max(1) * self.seen;
        let reserve = if matches!(mark, Mark::Passed | Mark::Missing) { RESERVE } else { 0 };
        let fits = written.max(self.taken * LEAST_BYTES) + reserve < allowed;
        self.taken += usize::from(fits);
        self.left_out += u64::from(!fits);
        fits
    }
}

fn unwritten(error: std::io::Error) -> Problem {
    Problem::io("the HTML report", "write it", &error)
}
