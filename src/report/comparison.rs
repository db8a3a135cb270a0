//! What a comparison says to a person, for its HTML and its Markdown.

use serde::Serialize;

use super::arms::{Figure, meaning};
use super::differences::{self, Changed, SideNames};
use super::figures::{self, count};
use super::headline::Headline;
use super::markdown::{Markdown, marked};
use super::next::Next;
use super::redact::REDACTED;
use super::results::RunResults;
use super::terminal::{Cell, List, Tone};
use crate::score::compare::{Comparison, Count, DimensionRow, DimensionStanding, MovedCase, Obstacle};
use crate::support::markdown::{code, escape};
use crate::support::names::name_of;
use crate::support::printable::abridged;

#[derive(Serialize)]
pub struct ComparisonOutline {
    verdict: Cell,
    reason: String,
    scope: String,
    caveats: Vec<String>,
    /// The names of the two sides.
    pub first: String,
    pub second: String,
    /// What differs between them, and how to read the intervals; null if they are not comparable.
    treatment: Option<String>,
    levels: Option<String>,
    /// The one that decides comes first.
    tables: Vec<ChangeTable>,
    moved: Vec<MovedRow>,
    comparability: List,
    next: Option<Next>,
}

#[derive(Serialize)]
struct ChangeTable {
    title: String,
    first: String,
    second: String,
    rows: Vec<ChangeRow>,
}

#[derive(Serialize)]
struct ChangeRow {
    label: String,
    name: String,
    meaning: &'static str,
    gloss: Option<&'static str>,
    is_primary: bool,
    is_main: bool,
    first: Figure,
    second: Figure,
    difference: String,
    interval: Option<String>,
    verdict: Cell,
    /// What an inconclusive result waits for, or how far a settled one reaches.
    note: Option<String>,
    /// What to draw. An end that nothing bounds is null.
    bounds: (Option<f64>, Option<f64>),
    ci: Option<(Option<f64>, Option<f64>)>,
    /// The difference by an audit, which is drawn in place of `bounds`.
    audited: Option<f64>,
    is_share: bool,
    higher_is_better: bool,
}

#[derive(Serialize)]
struct MovedRow {
    case: String,
    /// Each metric that moved, with its two values, in the tone of its direction.
    moves: Vec<Cell>,
    /// The defects that only one side found, each with that side's name.
    lone_defects: Vec<(String, String)>,
}

impl ComparisonOutline {
    pub fn of(comparison: &Comparison) -> ComparisonOutline {
        let (Headline { verdict, sentence }, names) = (Headline::of(comparison), SideNames::of(comparison));
        let table = |title: String, changes: Vec<Changed<'_>>| ChangeTable {
            title,
            first: names.first.clone(),
            second: names.second.clone(),
            rows: changes.into_iter().map(|changed| ChangeRow::of(comparison, changed)).collect(),
        };
        let cases = count(comparison.cases.shared.len(), "case");
        let title = format!("From {} to {}, paired on {cases}", names.first, names.second);
        let mut tables = vec![table(title, differences::in_order(comparison))];
        tables.extend(comparison.regrade.iter().map(|both| {
            let changes = both.graded_as_first.iter().map(|(metric, change)| (None, *metric, change));
            table(format!("Both under the grader and keys of {}, which do not decide", names.first), changes.collect())
        }));
        tables.retain(|table| !table.rows.is_empty());
        let [first, second] = [&comparison.first, &comparison.second].map(differences::side);
        ComparisonOutline {
            verdict,
            reason: sentence,
            scope: format!("From {first}. To {second}."),
            caveats: caveats(comparison, &names),
            treatment: comparison.comparable.then(|| differences::treatment(comparison)),
            levels: comparison.comparable.then(|| differences::levels(comparison)),
            tables,
            moved: comparison.moved.iter().map(|moved| MovedRow::of(moved, comparison, &names)).collect(),
            comparability: List::new(
                "Comparability",
                &["Dimension", "Standing", &names.first, &names.second, "Detail"],
                comparison.dimensions.iter().map(dimension),
            ),
            next: Next::of_comparison(comparison),
            first: names.first,
            second: names.second,
        }
    }

    /// As a part of its run's report, which names no folder, so that the same run gives the same bytes anywhere.
    pub fn within_run(comparison: &Comparison, results: &RunResults) -> ComparisonOutline {
        let scope = format!("{} against {}", comparison.second.arm, comparison.first.arm);
        let caveats = Vec::from_iter(results.caution(comparison));
        ComparisonOutline { scope, caveats, next: None, ..ComparisonOutline::of(comparison) }
    }

    /// The differences that a reader comes for, as a part of a run's report.
    pub fn main_differences(&self, page: &mut Markdown) {
        self.tables.iter().take(1).for_each(|table| table.write(page, |row| row.is_main));
        self.treatment.iter().chain(&self.caveats).for_each(|sentence| page.paragraph(sentence));
    }
}

pub fn markdown(comparison: &Comparison) -> String {
    let outline = ComparisonOutline::of(comparison);
    let mut page = Markdown::opening(&outline.verdict, &outline.reason);
    page.paragraph(&outline.scope);
    page.caveats(&outline.caveats);
    outline.tables.iter().for_each(|table| table.write(&mut page, |_| true));
    outline.levels.iter().for_each(|levels| page.paragraph(levels));
    page.next(outline.next.as_ref());
    match &outline.treatment {
        Some(treatment) => {
            page.paragraph(treatment);
            page.folded("What is the same", |page| page.list(&outline.comparability));
        }
        None => page.list(&outline.comparability),
    }
    let sides = [outline.first.as_str(), outline.second.as_str()];
    let lists = [moved_cases, moved_findings, lone_defects].map(|list| list(comparison, sides));
    if lists.iter().any(|list| !list.rows.is_empty()) {
        page.folded("What moved", |page| lists.iter().filter(|it| !it.rows.is_empty()).for_each(|it| page.list(it)));
    }
    page.finish()
}

impl ChangeTable {
    fn write(&self, page: &mut Markdown, is_shown: fn(&&ChangeRow) -> bool) {
        let row = |row: &ChangeRow| {
            let interval = row.interval.as_deref().unwrap_or("none");
            let figures = [&row.first.text(), &row.second.text(), &row.difference, interval].map(escape);
            let notes: String = row.note.iter().map(|note| format!("<br><sub>{}</sub>", escape(note))).collect();
            std::iter::once(code(&row.label)).chain(figures).chain([marked(&row.verdict) + &notes]).collect()
        };
        page.heading(&self.title);
        let head = ["Metric", &self.first, &self.second, "Difference", "Interval", "Verdict"];
        page.table(&head, self.rows.iter().filter(is_shown).map(row));
    }
}

impl ChangeRow {
    fn of(comparison: &Comparison, changed @ (mode, metric, change): Changed<'_>) -> ChangeRow {
        let obstacle = change.obstacle.filter(|obstacle| *obstacle != Obstacle::Descriptive);
        ChangeRow {
            label: differences::label(mode, metric),
            name: differences::label_in_words(mode, metric),
            meaning: meaning(metric),
            gloss: differences::gloss(metric),
            is_primary: comparison.primary_change().is_some_and(|primary| std::ptr::eq(primary, change)),
            is_main: differences::is_main(comparison, &changed),
            first: Figure::of(metric, Some(change.first)),
            second: Figure::of(metric, Some(change.second)),
            difference: differences::difference(metric, change),
            interval: change.ci.map(|_| differences::interval(metric, change)),
            verdict: differences::verdict(change),
            note: differences::remark(change).or(obstacle.map(|obstacle| obstacle.in_words().to_owned())),
            bounds: change.bounds,
            ci: change.ci,
            audited: change.difference.filter(|_| change.is_audited),
            is_share: metric.is_share(),
            higher_is_better: metric.higher_is_better(),
        }
    }
}

impl MovedRow {
    fn of(moved: &MovedCase, comparison: &Comparison, names: &SideNames) -> MovedRow {
        let moves = moved.metrics.iter().map(|(metric, change)| {
            let [first, second] = [&change.first, &change.second].map(|it| figures::bounds(*metric, it.low, it.high));
            let tone = if (change.difference > 0.0) == metric.higher_is_better() { Tone::Good } else { Tone::Bad };
            Cell::new(format!("{} {first} → {second}", figures::metric_in_words(*metric)), tone)
        });
        let lone = comparison.found_by_one.iter().filter(|lone| lone.case == moved.case).map(|lone| {
            let finder = if lone.first.count > 0 { &names.first } else { &names.second };
            (finder.clone(), lone.description.clone())
        });
        MovedRow { case: moved.case.clone(), moves: moves.collect(), lone_defects: lone.collect() }
    }
}

fn caveats(comparison: &Comparison, names: &SideNames) -> Vec<String> {
    let sides = [(&names.first, &comparison.first), (&names.second, &comparison.second)];
    let of_sides = sides.into_iter().flat_map(|(name, side)| {
        [
            side.simulated.then(|| format!("{name} is simulated, and shows nothing about a model.")),
            (side.unanswered > 0).then(|| {
                format!("{} of the {} attempts of {name} failed or are missing.", side.unanswered, side.units)
            }),
        ]
    });
    let regraded =
        comparison.regrade.as_ref().map(|_| format!("Regraded: the grader and keys of {} decide.", names.second));
    let first = [comparison.redacted.then(|| REDACTED.to_owned()), differences::margin(comparison)];
    let sentences = first.into_iter().chain(of_sides).chain([regraded]).flatten();
    sentences.chain(differences::left_out(comparison)).chain(comparison.notes.clone()).collect()
}

fn dimension(row: &DimensionRow) -> Vec<Cell> {
    let tone = match row.standing {
        DimensionStanding::Same => Tone::Faint,
        DimensionStanding::Treatment => Tone::Strong,
        DimensionStanding::Regraded => Tone::Unsure,
        DimensionStanding::Differs => Tone::Bad,
    };
    let details = (!row.details.is_empty()).then(|| abridged(&row.details.join(", "), 600));
    let detail: Vec<String> =
        details.into_iter().chain(row.remedy.as_ref().map(|remedy| format!("Fix: {remedy}"))).collect();
    let standing = Cell::new(name_of(&row.standing), tone);
    vec![name_of(&row.dimension).into(), standing, (&row.first).into(), (&row.second).into(), detail.join(". ").into()]
}

fn moved_cases(comparison: &Comparison, [first, second]: [&str; 2]) -> List {
    let rows = comparison.moved.iter().flat_map(|moved| {
        moved.metrics.iter().map(|(metric, change)| {
            let [first, second] =
                [&change.first, &change.second].map(|measure| figures::measure(*metric, Some(measure)));
            vec![(&moved.case).into(), name_of(metric).into(), first.into(), second.into()]
        })
    });
    List::new("Cases that moved, perhaps by chance", &["Case", "Metric", first, second], rows)
}

fn moved_findings(comparison: &Comparison, [first, second]: [&str; 2]) -> List {
    fn rows(moved: &MovedCase) -> impl Iterator<Item = Vec<Cell>> {
        moved.findings.iter().map(|finding| {
            let grade = format!("{} {}", name_of(&finding.grade), finding.defects.join(", "));
            let place = format!("{} / {}", moved.case, finding.snapshot);
            vec![
                place.into(),
                grade.trim_end().into(),
                share(finding.first),
                share(finding.second),
                (&finding.text).into(),
            ]
        })
    }
    let head = ["Snapshot", "Grade", first, second, "Finding"];
    List::new("Findings that one arm raised more often", &head, comparison.moved.iter().flat_map(rows))
}

fn lone_defects(comparison: &Comparison, [first, second]: [&str; 2]) -> List {
    let rows = comparison.found_by_one.iter().map(|lone| {
        let defect = format!("{}: {}", lone.defect, abridged(&lone.description, 300));
        vec![
            (&lone.case).into(),
            defect.into(),
            share(lone.first),
            share(lone.second),
            lone.undecided.to_string().into(),
        ]
    });
    List::new("Defects that only one arm found", &["Case", "Defect", first, second, "Undecided in the other"], rows)
}

fn share(count: Count) -> Cell {
    format!("{}/{}", count.count, count.of).into()
}
