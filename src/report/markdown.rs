//! Markdown for a pull-request comment or a job summary: the verdict first, and the long tables folded.

use super::Report;
use super::figures::count;
use super::outline::{GateLine, Outline, Remark};
use super::terminal::{Cell, List, Tone, one_line};

/// These keep a report of many cases within the size of a comment.
const MOST_CHECKS: usize = 6;
const MOST_ROWS: usize = 20;

pub fn render(report: &Report) -> String {
    let outline = Outline::of(report);
    let mut page = Markdown::opening(&outline.verdict, &outline.reason, &outline.scope, &outline.caveats);
    page.gates("Gates", &outline.gates);
    for group in &outline.further_gates {
        page.heading(&group.title);
        page.paragraph(&group.note);
        page.gates("", &group.gates);
    }
    page.arms(&outline);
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
    pub fn opening(verdict: &Cell, reason: &str, scope: &str, caveats: &[String]) -> Markdown {
        let mut page = Markdown(format!("## blindrun: {}\n\n", marked(verdict)));
        page.paragraph(reason);
        page.paragraph(scope);
        if !caveats.is_empty() {
            page.0.extend(caveats.iter().map(|caveat| format!("> - {}\n", escape(caveat))));
            page.0.push('\n');
        }
        page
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
        self.short_table(&list.head, list.rows.iter().map(|row| row.iter().map(shown).collect()));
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
            let lines: Vec<String> = checks.iter().map(|check| escape(&check.text)).chain(others).collect();
            vec![marked(&gate.verdict), code(&gate.description), lines.join("<br>")]
        };
        self.table(&["Verdict", "Gate", "What was shown"], gates.iter().map(row));
    }

    fn arms(&mut self, outline: &Outline) {
        let head = |title| std::iter::once(title).chain(outline.arms.iter().map(String::as_str)).collect::<Vec<_>>();
        let cells = |row: &super::arms::Row| {
            let figures = row.figures.iter().map(|figure| {
                let text = escape(&figure.text());
                let text = if figure.tone == Tone::Bad { format!("**{text}**") } else { text };
                let interval = figure.interval.as_ref().filter(|_| row.is_headline);
                interval.map_or(text.clone(), |interval| format!("{text}<br><sub>95%: {}</sub>", escape(interval)))
            });
            std::iter::once(escape(&row.label)).chain(figures).collect()
        };
        self.heading("Arms");
        self.table(
            &head("Metric"),
            outline.sections.iter().flat_map(|section| &section.rows).filter(|row| row.is_headline).map(cells),
        );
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

/// `text` as words that make no markup, link or mention.
pub fn escape(text: &str) -> String {
    let characters: Vec<char> = one_line(text.trim()).chars().collect();
    let is = |at: Option<usize>, test: fn(&char) -> bool| at.and_then(|at| characters.get(at)).is_some_and(test);
    let mut escaped = String::new();
    for (at, c) in characters.iter().enumerate() {
        let (before, after) = (at.checked_sub(1), Some(at + 1));
        match c {
            '_' if is(before, |c| c.is_alphanumeric()) && is(after, |c| c.is_alphanumeric()) => escaped.push('_'),
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // A forge finds mentions and references after it has undone backslashes; a word joiner hides them.
            '@' => escaped += "@&#8288;",
            '#' => escaped += "\\#&#8288;",
            ':' if is(after, |c| !c.is_whitespace()) => escaped += ":&#8288;",
            '.' if is(before, |c| c.eq_ignore_ascii_case(&'w')) && after != Some(characters.len()) => escaped += "\\.",
            '-' | '+' if at == 0 => escaped.extend(['\\', *c]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', *c]),
            c => escaped.push(*c),
        }
    }
    escaped
}

/// `text` as code, for a table's cell.
pub fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_makes_no_markup_link_mention_or_new_row() {
        assert_eq!(
            escape("a|b\n# ![x](http://e) <img> @team www.e false_positive_rate _i_"),
            r"a\|b \#&#8288; !\[x\](http:&#8288;//e) &lt;img&gt; @&#8288;team www\.e false_positive_rate \_i\_"
        );
    }
}
