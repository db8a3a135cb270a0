//! A comparison as a terminal shows it.

use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use super::arms::Figure;
use super::differences::{self, Changed, SideNames, difference, interval, label, remark, verdict};
use super::figures::{self, count, listed};
use super::headline::Headline;
use super::next::Next;
use super::redact::REDACTED;
use super::terminal::{Cell, Screen, Tone};
use crate::score::compare::{Comparison, Count, DimensionStanding, MovedCase, Obstacle, TwoByTwo};
use crate::support::names::name_of;
use crate::support::printable::abridged;

const MOST_CASES: usize = 3;
const MOST_DEFECTS: usize = 3;
/// What fits on a line.
const LONGEST_EXCERPT: usize = 94;
/// Of an arm, above its column.
const WIDEST_NAME: usize = 16;

/// Safe to print as it is.
pub fn render(comparison: &Comparison, mut screen: Screen) -> String {
    let Headline { verdict, sentence } = Headline::of(comparison);
    screen.verdict(&verdict, verdict.text.width(), &sentence);
    screen.item(0, Cell::new("from", Tone::Faint), 4, Cell::new(differences::side(&comparison.first), Tone::Faint));
    screen.item(0, Cell::new("to", Tone::Faint), 4, Cell::new(differences::side(&comparison.second), Tone::Faint));
    let redacted = comparison.redacted.then(|| REDACTED.to_owned());
    let notes = redacted.into_iter().chain(differences::margin(comparison)).chain(differences::left_out(comparison));
    notes.chain(comparison.notes.clone()).for_each(|note| screen.caveat(&note));
    if comparison.comparable {
        comparison.regrade.iter().for_each(|table| two_by_two(&mut screen, table, &SideNames::of(comparison)));
        table(&mut screen, comparison, &differences::in_order(comparison));
        remarks(&mut screen, comparison);
        moved(&mut screen, &comparison.moved);
        found_by_one(&mut screen, comparison);
    } else {
        refusal(&mut screen, comparison);
    }
    Next::of_comparison(comparison).iter().for_each(|next| screen.next(&next.text, &next.commands));
    screen.finish()
}

/// The main differences, as a part of a run's report.
pub fn in_brief(screen: &mut Screen, comparison: &Comparison) {
    if !comparison.comparable {
        return refusal(screen, comparison);
    }
    let mut changes = differences::in_order(comparison);
    changes.retain(|changed| differences::is_main(comparison, changed));
    table(screen, comparison, &changes);
    if !comparison.moved.is_empty() {
        let cases = listed(comparison.moved.iter().map(|moved| &moved.case), 2);
        screen
            .paragraph(2, Cell::new(format!("{} moved: {cases}.", count(comparison.moved.len(), "case")), Tone::Faint));
    }
}

fn refusal(screen: &mut Screen, comparison: &Comparison) {
    let SideNames { first, second } = SideNames::of(comparison);
    screen.heading(&format!("Comparability of {second} and {first}"));
    for row in comparison.dimensions.iter().filter(|row| row.standing != DimensionStanding::Same) {
        let what =
            if row.details.is_empty() { format!("{} → {}", row.first, row.second) } else { listed(&row.details, 5) };
        let remedy = row.remedy.as_ref().map(|remedy| format!("; {remedy}")).unwrap_or_default();
        let tone = if row.standing == DimensionStanding::Differs { Tone::Bad } else { Tone::Plain };
        let standing = Cell::new(name_of(&row.standing), tone);
        screen.item(2, standing, "treatment".len(), format!("{}: {what}{remedy}", name_of(&row.dimension)));
    }
}

fn header(titles: &[&str]) -> Vec<Cell> {
    titles.iter().map(|title| Cell::new(*title, Tone::Faint)).collect()
}

/// Names that are too wide for a column give way to words for their roles, which the heading explains.
fn column_names(names: &SideNames) -> [&str; 2] {
    let names = [names.first.as_str(), names.second.as_str()];
    if names.iter().all(|name| name.width() <= WIDEST_NAME) { names } else { ["from", "to"] }
}

fn table(screen: &mut Screen, comparison: &Comparison, changes: &[Changed<'_>]) {
    let names = SideNames::of(comparison);
    let cases = count(comparison.cases.shared.len(), "case");
    screen.heading(&format!("From {} to {}, paired on {cases}", names.first, names.second));
    let [first, second] = column_names(&names);
    let mut rows = vec![header(&["", first, second, "difference", "interval", ""])];
    let values =
        |(_, metric, change): &Changed<'_>| [change.first, change.second].map(|it| Figure::of(*metric, Some(it)));
    rows.extend(changes.iter().map(|changed @ (mode, metric, change)| {
        let [first, second] = values(changed).map(|figure| figure.in_brief());
        let texts = [label(*mode, *metric), first, second, difference(*metric, change), interval(*metric, change)];
        texts.into_iter().map(Cell::from).chain([verdict(change)]).collect()
    }));
    // The two values imply the difference, so it is the column to do without.
    if !Screen::fits(2, &rows) {
        rows.iter_mut().for_each(|row| drop(row.remove(3)));
    }
    screen.table(2, &rows);
    Figure::legend(&Vec::from_iter(changes.iter().flat_map(values))).iter().for_each(|legend| screen.footnote(legend));
    let settled = changes.iter().filter(|(_, _, change)| change.obstacle.is_none());
    let terms =
        settled.filter_map(|(_, metric, _)| Some(format!("{}: {}.", name_of(metric), differences::gloss(*metric)?)));
    let terms = terms.collect::<Vec<_>>().join(" ");
    if !terms.is_empty() {
        screen.footnote(&terms);
    }
    screen.footnote(&differences::treatment(comparison));
}

fn remarks(screen: &mut Screen, comparison: &Comparison) {
    screen.footnote(&differences::levels(comparison));
    let settled =
        comparison.changes().filter(|(_, metric, change)| *metric == comparison.primary || change.obstacle.is_none());
    let mut remarks = IndexMap::<String, Vec<String>>::new();
    for (mode, metric, change) in settled {
        remark(change).into_iter().for_each(|remark| remarks.entry(remark).or_default().push(label(mode, metric)));
    }
    remarks.iter().for_each(|(remark, labels)| screen.paragraph(2, format!("{}: {remark}.", labels.join(", "))));
    let unknown = comparison.changes().filter(|(_, _, change)| change.obstacle == Some(Obstacle::Unknowns));
    let unknown = listed(unknown.map(|(mode, metric, _)| label(mode, metric)), usize::MAX);
    if !unknown.is_empty() {
        screen.paragraph(2, format!("Too much is unknown to settle {unknown}; more repeats would not help."));
    }
}

fn two_by_two(screen: &mut Screen, table: &TwoByTwo, names: &SideNames) {
    screen.heading("Across a row only the reviewer differs; down a column, only the grading");
    let [first, second] = column_names(names);
    let mut rows = vec![header(&["", "graded as", first, second, "difference", ""])];
    for (metric, as_second) in &table.graded_as_second {
        let gradings =
            [(name_of(metric), first, table.graded_as_first.get(metric)), (String::new(), second, Some(as_second))];
        rows.extend(gradings.into_iter().filter_map(|(name, whose, change)| {
            let change = change?;
            let [first, second] = [&change.first, &change.second].map(|measure| figures::shown(*metric, measure));
            let texts = [name, whose.to_owned(), first, second, difference(*metric, change)];
            Some(texts.into_iter().map(Cell::from).chain([verdict(change)]).collect())
        }));
    }
    screen.table(2, &rows);
    screen.paragraph(2, format!("All that follows is graded as {} was.", names.second));
}

fn counts(first: Count, second: Count) -> String {
    format!("{}/{} → {}/{}", first.count, first.of, second.count, second.of)
}

fn moved(screen: &mut Screen, cases: &[MovedCase]) {
    if !cases.is_empty() {
        screen.heading("Cases that moved, perhaps by chance");
    }
    for case in cases.iter().take(MOST_CASES) {
        let moves = case.metrics.iter().map(|(metric, moved)| {
            let [first, second] = [&moved.first, &moved.second].map(|it| figures::bounds(*metric, it.low, it.high));
            format!("{} {first} → {second}", name_of(metric))
        });
        screen.paragraph(2, format!("{}: {}", case.case, listed(moves, 1)));
        for finding in case.findings.iter().take(1) {
            let raised = format!("{} {}", counts(finding.first, finding.second), name_of(&finding.grade));
            screen.paragraph(
                4,
                Cell::new(abridged(&format!("{raised}: {}", finding.text), 2 * LONGEST_EXCERPT), Tone::Faint),
            );
        }
    }
    rest(screen, cases.len(), MOST_CASES);
}

fn found_by_one(screen: &mut Screen, comparison: &Comparison) {
    if !comparison.found_by_one.is_empty() {
        screen.heading("Defects that only one arm found");
    }
    for lone in comparison.found_by_one.iter().take(MOST_DEFECTS) {
        let doubt =
            if lone.undecided > 0 { format!(", but {} undecided in the other", lone.undecided) } else { String::new() };
        screen.paragraph(2, format!("{}, {}: {}{doubt}", lone.case, lone.defect, counts(lone.first, lone.second)));
        screen.paragraph(4, Cell::new(abridged(&lone.description, LONGEST_EXCERPT), Tone::Faint));
    }
    rest(screen, comparison.found_by_one.len(), MOST_DEFECTS);
}

fn rest(screen: &mut Screen, all: usize, shown: usize) {
    if all > shown {
        screen.paragraph(2, Cell::new(format!("and {} more, which the page shows", all - shown), Tone::Faint));
    }
}
