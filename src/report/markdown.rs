//! Markdown for a pull-request comment or a job summary: the verdict first, and the long tables folded.

use super::comparison::ComparisonOutline;
use super::figures::count;
use super::gate_lines::GateLine;
use super::headline::Headline;
use super::next::Next;
use super::outline::{Outline, Remark};
use super::results::{ANY_RUN, RunQuestion, RunResults};
use super::standings::{Standings, StandingsRow};
use super::terminal::{Cell, List, Tone};
use crate::support::markdown::{code, escape};

/// These keep a report of many cases within the size of a comment.
const MOST_CHECKS: usize = 6;
const MOST_ROWS: usize = 20;

pub fn render(results: &RunResults) -> String {
    let (outline, standings) = (Outline::of(&results.report), Standings::of(results));
    let mut page = match Headline::of_run(results) {
        Some(headline) => {
            let mut page = Markdown::opening(&headline.verdict, &headline.sentence);
            page.0 += &format!("**{}** {}\n\n", marked(&outline.verdict), escape(&outline.reason));
            page
        }
        None => Markdown::opening(&outline.verdict, &outline.reason),
    };
    page.paragraph(&outline.scope);
    page.caveats(&outline.caveats);
    if results.question == RunQuestion::Ranking {
        page.standings(&standings);
    }
    results.leading().iter().for_each(|it| ComparisonOutline::within_run(it, results).main_differences(&mut page));
    if results.question != RunQuestion::Ranking {
        page.standings(&standings);
    }
    page.next(Next::of_run(results, ANY_RUN).as_ref());
    page.gates("Gates", &Vec::from_iter(outline.gates.iter().filter(|gate| !gate.is_routine).cloned()));
    for group in &outline.further_gates {
        page.heading(&group.title);
        page.paragraph(&group.note);
        page.gates("", &group.gates);
    }
    page.every_figure(&outline);
    page.remarks("Failed calls", "Kind", &outline.failures, code);
    page.remarks("Cases that need a look", "Case", &outline.looks, escape);
    if !outline.changes.is_empty() {
        page.folded("Grades that changed", |page| outline.changes.iter().for_each(|list| page.list(list)));
    }
    page.finish()
}

/// A document. Its methods escape plain text; table cells are Markdown already.
pub struct Markdown(String);

impl Markdown {
    pub fn opening(verdict: &Cell, reason: &str) -> Markdown {
        let mut page = Markdown(format!("## blindrun: {}\n\n", marked(verdict)));
        page.paragraph(reason);
        page
    }

    pub fn caveats(&mut self, caveats: &[String]) {
        if !caveats.is_empty() {
            self.0.extend(caveats.iter().map(|caveat| format!("> - {}\n", escape(caveat))));
            self.0.push('\n');
        }
    }

    pub(super) fn next(&mut self, next: Option<&Next>) {
        let Some(Next { text, commands }) = next else { return };
        let commands: String = commands.iter().map(|words| format!(" {}", code(&words.join(" ")))).collect();
        self.0 += &format!("**Next.** {}{commands}\n\n", escape(text));
    }

    pub fn finish(self) -> String {
        self.0.trim_end().to_owned() + "\n"
    }

    pub fn heading(&mut self, title: &str) {
        self.0 += &format!("### {}\n\n", escape(title));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.0 += &format!("{}\n\n", escape(text));
    }

    pub fn table(&mut self, head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        self.0 += &line(head.iter().map(|title| escape(title)).collect());
        self.0 += &line(head.iter().map(|_| "---".to_owned()).collect());
        self.0.extend(rows.into_iter().map(line));
        self.0.push('\n');
    }

    /// A table of the first [`MOST_ROWS`] rows, which says how many it leaves out.
    fn short_table(&mut self, head: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) {
        let others = rows.len().saturating_sub(MOST_ROWS);
        self.table(head, rows.take(MOST_ROWS));
        if others > 0 {
            self.paragraph(&format!("The HTML report has {others} more."));
        }
    }

    pub fn list(&mut self, list: &List) {
        let shown = |cell: &Cell| if cell.tone == Tone::Plain { escape(&cell.text) } else { marked(cell) };
        self.heading(&list.title);
        self.short_table(
            &Vec::from_iter(list.head.iter().map(String::as_str)),
            list.rows.iter().map(|row| row.iter().map(shown).collect()),
        );
    }

    pub fn folded(&mut self, title: &'static str, fill: impl FnOnce(&mut Markdown)) {
        self.0 += &format!("<details><summary>{title}</summary>\n\n");
        fill(self);
        self.0 += "</details>\n\n";
    }

    fn gates(&mut self, title: &str, gates: &[GateLine]) {
        if gates.is_empty() {
            return;
        } else if !title.is_empty() {
            self.heading(title);
        }
        let row = |gate: &GateLine| {
            let (checks, others) = gate.evidence(MOST_CHECKS);
            let others = (others > 0).then(|| format!("and {}", count(others, "other check")));
            let lines: Vec<String> =
                checks.iter().map(|check| escape(&check.with_cases(MOST_CHECKS))).chain(others).collect();
            vec![marked(&gate.verdict), code(&gate.description), lines.join("<br>")]
        };
        self.table(&["Verdict", "Gate", "What was shown"], gates.iter().map(row));
    }

    fn standings(&mut self, standings: &Standings) {
        let is_ranked = standings.rows.iter().any(|row| row.place.is_some());
        let names = standings.columns.iter().map(|column| column.name.as_str());
        let head: Vec<&str> = ["arm"].into_iter().chain(names).chain(is_ranked.then_some("shown to beat")).collect();
        let row = |row: &StandingsRow| {
            let name = row.place.map_or(row.arm.clone(), |place| format!("{place}. {}", row.arm));
            let beats = is_ranked.then(|| row.beats.clone().unwrap_or_default().text);
            let texts = [name].into_iter().chain(row.figures.iter().map(|figure| figure.text())).chain(beats);
            texts.map(|text| escape(&text)).collect()
        };
        self.heading(&standings.title);
        self.table(&head, standings.rows.iter().map(row));
        standings.controls.iter().for_each(|controls| self.paragraph(&controls.text));
    }

    fn every_figure(&mut self, outline: &Outline) {
        let head = |title| std::iter::once(title).chain(outline.arms.iter().map(String::as_str)).collect::<Vec<_>>();
        let cells = |row: &super::arms::ArmsRow| {
            let figures = row.figures.iter().map(|figure| {
                let text = escape(&figure.text());
                let text = if figure.tone == Tone::Bad { format!("**{text}**") } else { text };
                let interval = figure.interval.as_ref().filter(|_| row.is_headline);
                interval.map_or(text.clone(), |interval| format!("{text}<br><sub>95%: {}</sub>", escape(interval)))
            });
            std::iter::once(escape(&row.label)).chain(figures).collect()
        };
        self.folded("Every count and metric", |page| {
            for section in &outline.sections {
                page.table(&head(section.title), section.rows.iter().map(cells));
            }
        });
    }

    fn remarks(&mut self, title: &str, subject: &str, remarks: &[Remark], text: fn(&str) -> String) {
        if !remarks.is_empty() {
            self.heading(title);
            let row = |remark: &Remark| vec![escape(&remark.arm), escape(&remark.subject), text(&remark.text)];
            self.short_table(&["Arm", subject, "What happened"], remarks.iter().map(row));
        }
    }
}

/// A verdict with a sign before it.
pub fn marked(verdict: &Cell) -> String {
    let sign = match verdict.tone {
        Tone::Good => "✅ ",
        Tone::Bad => "❌ ",
        Tone::Unsure => "⚠️ ",
        Tone::Plain | Tone::Faint | Tone::Strong => "",
    };
    format!("{sign}{}", escape(&verdict.text))
}
