//! The self-contained page: its script, its style and its data in one file that asks the network for nothing.

pub mod evidence;
pub mod grid;
pub mod overview;

use std::io::Write;

use base64::Engine;
use serde::Serialize;

use super::RunReport;
use super::comparison::ComparisonOutline;
use super::mark::Mark;
use super::redact::Disclosure;
use crate::grade::Graded;
use crate::run::Run;
use crate::run::comparing::against_first;
use crate::run::facts::RunFacts;
use crate::score::compare::Comparison;
use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;
use evidence::EvidenceWriter;
use grid::Grid;
use overview::{Overview, RunOverview};

/// The evidence that one file holds: a browser still opens this much at once.
const EVIDENCE_BYTES: usize = 32 << 20;

const STYLE: &str = include_str!("page/page.css");
const VIEWER_STYLE: &str = include_str!("page/viewer/viewer.css");

/// Each module comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/source.js"),
    include_str!("page/route.js"),
    include_str!("page/marks.js"),
    include_str!("page/plots.js"),
    include_str!("page/comparison.js"),
    include_str!("page/summary.js"),
    include_str!("page/packet.js"),
    include_str!("page/grades.js"),
    include_str!("page/timeline.js"),
    include_str!("page/detail.js"),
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
    include_str!("page/viewer/ruled.js"),
    include_str!("page/viewer/live.js"),
];

/// A file cannot import from itself, so the modules are joined into one scope without their `import` statements.
fn script(is_live: bool) -> String {
    let modules = MODULES.iter().chain(if is_live { VIEWER_MODULES } else { &[] });
    let mut is_in_import = false;
    let lines = modules.flat_map(|module| module.lines()).filter(|line| {
        let is_import = is_in_import || line.starts_with("import ");
        is_in_import = is_import && !line.ends_with(';');
        !is_import
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Writes a run's page as its grades go by, and gives the report that they came to.
pub fn write_run(run: &Run, disclosure: Disclosure, out: &mut impl Write) -> Result<RunReport, Problem> {
    out.write_all(opening(false).as_bytes()).map_err(unwritten)?;
    let standard = run.grades().standard()?;
    let (mut tally, mut grid) = (run.grades().empty_tally()?, Grid::default());
    let mut evidence = EvidenceWriter::new(run, &standard, &mut *out, EVIDENCE_BYTES + EVIDENCE_BYTES / 4);
    let mut room = Room { units: run.schedule().units().count(), seen: 0, taken: 0, left_out: 0 };
    let mut failure = None;
    run.grades().each_grade(|graded| {
        let is_shown = disclosure == Disclosure::Full && failure.is_none() && room.admits(&graded, evidence.bytes());
        let line = is_shown.then(|| evidence.unit(&graded).map_err(|problem| failure = Some(problem)).ok());
        tally.add(&graded);
        grid.add(&graded, line.flatten());
    })?;
    failure.map_or(Ok(()), Err)?;
    let report = disclosure.apply(RunReport::new(RunFacts::read(run, &standard)?, &standard, &tally));
    let mut overview = RunOverview::of(&report, &against_first(run, tally)?, grid.rows(disclosure));
    (overview.is_redacted, overview.left_out) = (disclosure == Disclosure::Redacted, room.left_out);
    out.write_all(closing(&Overview::Run(overview.into())).as_bytes()).map_err(unwritten)?;
    Ok(report)
}

pub fn comparison(comparison: &Comparison) -> String {
    opening(false) + &closing(&Overview::Comparison(ComparisonOutline::of(comparison).into()))
}

/// The page that the viewer serves. It holds no data, and may ask its own server for it.
pub fn live() -> String {
    opening(true) + &closing(&Overview::Live)
}

/// Shares out [`EVIDENCE_BYTES`] in one pass. Half is there from the start and half comes unit by unit, so that the
/// last arm gets its share.
struct Room {
    units: usize,
    seen: usize,
    taken: usize,
    left_out: u64,
}

impl Room {
    fn admits(&mut self, graded: &Graded, written: usize) -> bool {
        /// Even a unit that adds few bytes takes time to look up.
        const LEAST_BYTES: usize = 2048;
        /// Kept for the units that need a look.
        const RESERVE: usize = EVIDENCE_BYTES / 8;
        self.seen += 1;
        let allowed = EVIDENCE_BYTES / 2 + EVIDENCE_BYTES / 2 / self.units.max(1) * self.seen;
        let reserve = if matches!(Mark::of(&graded.outcome), Mark::Passed | Mark::Missing) { RESERVE } else { 0 };
        let fits = written.max(self.taken * LEAST_BYTES) + reserve < allowed;
        self.taken += usize::from(fits);
        self.left_out += u64::from(!fits);
        fits
    }
}

/// Up to where the lines of evidence go.
fn opening(is_live: bool) -> String {
    let hash = |text: &str| base64::engine::general_purpose::STANDARD.encode(Digest::of(text).as_bytes());
    // A browser hashes the text after it has made its line ends alike.
    let style = [STYLE, if is_live { VIEWER_STYLE } else { "" }].concat().replace('\r', "");
    let (script_hash, style_hash) = (hash(&script(is_live)), hash(&style));
    let connect = if is_live { "; connect-src 'self'" } else { "" };
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'{connect}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>blindrun</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript>This report needs JavaScript. <code>blindrun report RUN --format md</code> does not.</noscript>
<script type="application/x-ndjson" id="evidence">"#
    )
}

fn closing(overview: &Overview) -> String {
    format!(
        "</script>\n<script type=\"application/json\" id=\"overview\">{}</script>\n<script type=\"module\">{}</script>\n</body>\n</html>\n",
        json_for_page(overview),
        script(matches!(overview, Overview::Live))
    )
}

/// JSON with no `<`, so that nothing in it can end its element or open a comment.
fn json_for_page(value: &impl Serialize) -> String {
    to_json(value).replace('<', "\\u003c")
}

fn unwritten(error: std::io::Error) -> Problem {
    Problem::io("the HTML report", "write it", &error)
}
