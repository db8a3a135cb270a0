//! The report as a terminal shows it: about one screen, with the answer first and the next command last.

use std::collections::BTreeSet;
use std::path::Path;

use unicode_width::UnicodeWidthStr;

use super::arms::{Figure, Section};
use super::comparison_text;
use super::figures::count;
use super::gate_lines::GateLine;
use super::headline::Headline;
use super::next::Next;
use super::outline::{Outline, Remark};
use super::results::{RunQuestion, RunResults};
use super::standings::{Standings, StandingsRow};
use super::terminal::{Cell, List, Screen, Tone};
use crate::experiment::Mode;

const VERDICT_WIDTH: usize = "inconclusive".len();
const BAR_WIDTH: usize = 10;
/// The characters that are kept at each end of an arm's name that is too long.
const NAME_ENDS: usize = 11;

/// How much of each list is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    OneScreen,
    Full,
}

impl Length {
    fn most(self, on_one_screen: usize) -> usize {
        if self == Length::Full { usize::MAX } else { on_one_screen }
    }
}

/// Safe to print as it is.
pub fn render(results: &RunResults, folder: &Path, length: Length, mut screen: Screen) -> String {
    let (outline, standings) = (Outline::of(&results.report), Standings::of(results));
    opening(&mut screen, Headline::of_run(results), &outline, &standings);
    if results.question == RunQuestion::Ranking {
        arms(&mut screen, &standings);
    }
    for comparison in results.leading() {
        comparison_text::in_brief(&mut screen, comparison);
        results.caution(comparison).iter().for_each(|caution| screen.paragraph(2, Cell::new(caution, Tone::Unsure)));
    }
    // With two arms, the comparison has given all their measures.
    let is_told = results.order.len() == 2 && results.leading().iter().any(|comparison| comparison.comparable);
    if results.question != RunQuestion::Ranking && !is_told {
        arms(&mut screen, &standings);
    }
    match length {
        Length::OneScreen => replays(&mut screen, results, &outline),
        Length::Full => every_figure(&mut screen, &outline),
    }
    gates(&mut screen, &outline, length);
    remarks(&mut screen, "Failed calls", &outline.failures, length.most(4));
    if results.question == RunQuestion::Alone || length == Length::Full {
        remarks(&mut screen, "Cases that need a look", &outline.looks, length.most(5));
    }
    outline.changes.iter().for_each(|list| changes(&mut screen, list, length.most(5)));
    Next::of_run(results, &folder.to_string_lossy()).iter().for_each(|next| screen.next(&next.text, &next.commands));
    screen.finish()
}

fn opening(screen: &mut Screen, headline: Option<Headline>, outline: &Outline, standings: &Standings) {
    let width = headline.iter().map(|it| it.verdict.text.width()).fold(outline.verdict.text.width(), usize::max);
    headline.iter().for_each(|headline| screen.verdict(&headline.verdict, width, &headline.sentence));
    screen.verdict(&outline.verdict, width, &outline.reason);
    screen.paragraph(0, Cell::new(&outline.scope, Tone::Faint));
    standings.controls.iter().for_each(|controls| screen.paragraph(0, controls.clone()));
    outline.caveats.iter().for_each(|caveat| screen.caveat(caveat));
}

/// What the table of arms does without, in this order, until it fits.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Saving {
    Nothing,
    Bars,
    SecondaryEstimates,
    LongNames,
}

fn arms(screen: &mut Screen, standings: &Standings) {
    screen.heading(&standings.title);
    let savings = [Saving::Nothing, Saving::Bars, Saving::SecondaryEstimates];
    let fitting = savings.into_iter().map(|saving| arms_table(standings, saving)).find(|rows| Screen::fits(2, rows));
    screen.table(2, &fitting.unwrap_or_else(|| arms_table(standings, Saving::LongNames)));
    Figure::legend(standings.rows.iter().flat_map(|row| &row.figures)).iter().for_each(|it| screen.footnote(it));
}

fn arms_table(Standings { columns, rows, .. }: &Standings, saving: Saving) -> Vec<Vec<Cell>> {
    let has_bars = saving < Saving::Bars && rows.len() > 1 && columns.first().is_some_and(|it| it.metric.is_share());
    let has_winners = rows.iter().any(|row| row.beats.is_some());
    let (is_ranked, digits) = (rows.iter().any(|row| row.place.is_some()), rows.len().to_string().len());
    let short_names: BTreeSet<String> = rows.iter().map(|row| without_middle(&row.arm)).collect();
    let is_shortened = saving == Saving::LongNames && short_names.len() == rows.len();
    let row = |row: &StandingsRow| {
        let place = row.place.map_or(String::new(), |place| place.to_string());
        let name = if is_shortened { without_middle(&row.arm) } else { row.arm.clone() };
        let name = if is_ranked { format!("{place:>digits$} {name}") } else { name };
        let figures = row.figures.iter().enumerate().map(|(at, figure)| {
            let text = if at > 0 && saving >= Saving::SecondaryEstimates { &figure.value } else { &figure.in_brief() };
            Cell::new(text, figure.tone)
        });
        let bar = row.figures.first().filter(|_| has_bars).map(bar);
        [name.into()].into_iter().chain(bar).chain(figures).chain(row.beats.clone()).collect()
    };
    let names = columns.iter().map(|column| column.name.as_str());
    let head = [""].into_iter().chain(has_bars.then_some("")).chain(names).chain(has_winners.then_some("beats"));
    std::iter::once(head.map(|title| Cell::new(title, Tone::Faint)).collect()).chain(rows.iter().map(row)).collect()
}

/// The arms of a matrix differ at both ends of their names.
fn without_middle(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= 2 * NAME_ENDS + 1 {
        return name.to_owned();
    }
    letters[..NAME_ENDS].iter().chain(&['…']).chain(&letters[letters.len() - NAME_ENDS..]).collect()
}

/// Solid for what is shown, and shaded for what is still unknown.
fn bar(figure: &Figure) -> Cell {
    let Some(share) = figure.share else { return Cell::default() };
    let [low, high] = [share.low, share.high.unwrap_or(1.0)].map(|end| (end * BAR_WIDTH as f64).round() as usize);
    (0..BAR_WIDTH)
        .map(|at| {
            if at < low {
                '█'
            } else if at < high {
                '░'
            } else {
                '·'
            }
        })
        .collect::<String>()
        .into()
}

/// For pairs, sequences and loops: each arm's pass rate, and what went wrong. Beside single mode, pairs add little.
fn replays(screen: &mut Screen, results: &RunResults, outline: &Outline) {
    if results.report.modes.contains(&Mode::Single) && results.report.modes.iter().all(|mode| *mode <= Mode::Paired) {
        return;
    }
    for section in outline.sections.iter().filter(|section| section.is_of_replays) {
        screen.heading(&format!("{} passed", section.title));
        let rows = results.order.iter().filter_map(|arm| {
            let at = outline.arms.iter().position(|it| it == arm)?;
            Some(vec![arm.into(), section.rows.first()?.figures.get(at)?.text().into(), faults(section, at).into()])
        });
        screen.table(2, &rows.collect::<Vec<_>>());
    }
}

fn faults(section: &Section, arm: usize) -> String {
    let figures = section.rows.iter().filter_map(|row| Some((&row.label, row.figures.get(arm)?)));
    let faults = figures.filter(|(_, figure)| matches!(figure.tone, Tone::Bad | Tone::Unsure));
    faults.map(|(label, figure)| format!("{label}: {}", figure.value)).collect::<Vec<_>>().join(", ")
}

fn every_figure(screen: &mut Screen, outline: &Outline) {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for section in &outline.sections {
        let names = outline.arms.iter().map(String::as_str);
        rows.extend((!rows.is_empty()).then(|| vec![Cell::default()]));
        rows.push(std::iter::once(section.title).chain(names).map(|name| Cell::new(name, Tone::Strong)).collect());
        for row in &section.rows {
            let figures = row.figures.iter().map(|figure| Cell::new(figure.text(), figure.tone));
            rows.push(std::iter::once(format!("  {}", row.label).into()).chain(figures).collect());
            if row.is_headline && row.figures.iter().any(|figure| figure.interval.is_some()) {
                let intervals = row.figures.iter().map(|figure| figure.interval.as_deref().unwrap_or_default());
                let cells = std::iter::once("    95% interval").chain(intervals);
                rows.push(cells.map(|text| Cell::new(text, Tone::Faint)).collect());
            }
        }
    }
    screen.blank();
    screen.table(0, &rows);
}

fn gates(screen: &mut Screen, outline: &Outline, length: Length) {
    let mut own: Vec<&GateLine> =
        outline.gates.iter().filter(|gate| !gate.is_routine || length == Length::Full).collect();
    own.sort_by_key(|gate| (gate.verdict.tone != Tone::Bad, gate.verdict.tone != Tone::Unsure));
    if !own.is_empty() {
        screen.heading("Gates");
        own.into_iter().for_each(|line| gate(screen, line, length));
    }
    for group in &outline.further_gates {
        screen.heading(&group.title);
        screen.paragraph(2, &group.note);
        group.gates.iter().for_each(|line| gate(screen, line, length));
    }
}

fn gate(screen: &mut Screen, gate: &GateLine, length: Length) {
    screen.item(2, gate.verdict.clone(), VERDICT_WIDTH, &gate.description);
    if gate.verdict.tone == Tone::Good && gate.checks.len() > 1 && length == Length::OneScreen {
        return;
    }
    let (checks, others) = gate.evidence(length.most(3));
    let others = (others > 0).then(|| format!("and {}", count(others, "other check")));
    for line in checks.into_iter().map(|check| check.with_cases(length.most(3))).chain(others) {
        screen.item(2, "", VERDICT_WIDTH + 2, Cell::new(line, Tone::Faint));
    }
}

fn remarks(screen: &mut Screen, title: &str, remarks: &[Remark], most: usize) {
    if remarks.is_empty() {
        return;
    }
    screen.heading(title);
    let row = |remark: &Remark| vec![format!("{}: {}", remark.arm, remark.subject).into(), remark.text.as_str().into()];
    screen.table(2, &remarks.iter().take(most).map(row).collect::<Vec<_>>());
    rest(screen, remarks.len(), most);
}

/// Without the findings' words, for which there is no room.
fn changes(screen: &mut Screen, list: &List, most: usize) {
    screen.heading(&list.title);
    let rows = list.rows.iter().take(most).map(|row| row.iter().take(2).cloned().collect());
    screen.table(2, &rows.collect::<Vec<_>>());
    rest(screen, list.rows.len(), most);
}

fn rest(screen: &mut Screen, all: usize, shown: usize) {
    if all > shown {
        screen.paragraph(2, Cell::new(format!("and {} more, which `report --full` lists", all - shown), Tone::Faint));
    }
}
