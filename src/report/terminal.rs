//! Lays text out for a terminal: 100 columns, colour only where it is wanted, and no control character let through.

use std::collections::HashSet;
use std::io::IsTerminal;

use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::support::printable::printable;

pub const WIDTH: usize = 100;
const GAP: usize = 2;
/// In a table that does not fit, a wider first column is wrapped, to leave room for the others.
const WIDEST_LABEL: usize = 40;

/// What a piece of text means. Colour only ever repeats what the words say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Unsure,
    Faint,
    Strong,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
}

impl Cell {
    pub fn new(text: impl Into<String>, tone: Tone) -> Cell {
        Cell { text: text.into(), tone }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Cell {
        Cell::new(text, Tone::Plain)
    }
}

/// A table of words.
#[derive(Clone, Debug, Serialize)]
pub struct List {
    pub title: String,
    pub head: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl List {
    pub fn new(title: impl Into<String>, head: &[&str], rows: impl Iterator<Item = Vec<Cell>>) -> List {
        List { title: title.into(), head: head.iter().map(|title| (*title).to_owned()).collect(), rows: rows.collect() }
    }
}

/// Lines for a terminal. What it gives is safe to print as it is.
pub struct Screen {
    has_colour: bool,
    text: String,
    footnotes: HashSet<String>,
}

impl Screen {
    pub fn plain() -> Screen {
        Screen { has_colour: false, text: String::new(), footnotes: HashSet::new() }
    }

    /// With colour if stdout is a terminal that can show it and `NO_COLOR` is not set.
    pub fn for_stdout() -> Screen {
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Screen { has_colour: std::io::stdout().is_terminal() && !is_refused, ..Screen::plain() }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// A blank line, then a title.
    pub fn heading(&mut self, title: &str) {
        self.blank();
        self.paragraph(0, Cell::new(title, Tone::Strong));
    }

    pub fn paragraph(&mut self, indent: usize, text: impl Into<Cell>) {
        self.row(indent, &[(&text.into(), WIDTH.saturating_sub(indent))]);
    }

    /// `label` in a column `width` wide, with `text` wrapped beside it.
    pub fn item(&mut self, indent: usize, label: impl Into<Cell>, width: usize, text: impl Into<Cell>) {
        self.row(indent, &[(&label.into(), width), (&text.into(), WIDTH.saturating_sub(indent + width + GAP))]);
    }

    pub fn verdict(&mut self, verdict: &Cell, width: usize, sentence: &str) {
        self.item(0, verdict.clone(), width, sentence);
    }

    pub fn caveat(&mut self, text: &str) {
        self.item(0, Cell::new("!", Tone::Unsure), 1, text);
    }

    /// Under a table. What an earlier one has explained is not said again.
    pub fn footnote(&mut self, text: &str) {
        if self.footnotes.insert(text.to_owned()) {
            self.paragraph(2, Cell::new(text, Tone::Faint));
        }
    }

    pub fn next(&mut self, text: &str, commands: &[Vec<String>]) {
        self.blank();
        self.item(0, Cell::new("Next", Tone::Strong), "Next".len(), text);
        commands.iter().for_each(|words| self.command("Next".len() + GAP, words));
    }

    /// Whether a table of these rows would be one block, with no cell wrapped.
    pub fn fits(indent: usize, rows: &[Vec<Cell>]) -> bool {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        indent + (0..columns).map(|at| natural_width(rows, at) + GAP).sum::<usize>() <= WIDTH + GAP
    }

    /// A command to copy. One that is too long goes on after a backslash, and no word of it is broken.
    pub fn command(&mut self, indent: usize, words: &[String]) {
        let mut line = " ".repeat(indent);
        for (at, word) in words.iter().map(|word| one_line(word)).enumerate() {
            if at > 0 && line.width() + word.width() + " \\".len() > WIDTH {
                self.text += &format!("{line}\\\n");
                line = " ".repeat(indent + GAP);
            }
            line += &format!("{word} ");
        }
        self.text += &format!("{}\n", line.trim_end());
    }

    /// Aligned rows. Columns that do not fit go on in a further block, which repeats the first column.
    pub fn table(&mut self, indent: usize, rows: &[Vec<Cell>]) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let natural = |at: usize| natural_width(rows, at);
        let first = natural(0).min(if columns > 1 && !Screen::fits(indent, rows) {
            WIDEST_LABEL
        } else {
            WIDTH.saturating_sub(indent)
        });
        let room = WIDTH.saturating_sub(indent + first);
        let mut blocks: Vec<Vec<(usize, usize)>> = Vec::new();
        for at in 1..columns {
            let width = natural(at).min(room.saturating_sub(GAP));
            let used = |block: &[(usize, usize)]| block.iter().map(|(_, width)| GAP + width).sum::<usize>();
            match blocks.last_mut().filter(|block| used(block) + GAP + width <= room) {
                Some(block) => block.push((at, width)),
                None => blocks.push(vec![(at, width)]),
            }
        }
        blocks.resize(blocks.len().max(1), Vec::new());
        for (number, block) in blocks.iter().enumerate() {
            if number > 0 {
                self.blank();
            }
            for row in rows {
                let places = std::iter::once((0, first)).chain(block.iter().copied());
                self.row(indent, &places.filter_map(|(at, width)| Some((row.get(at)?, width))).collect::<Vec<_>>());
            }
        }
    }

    /// Aligned rows that each stay on one line, however wide, so that they can be searched and their cells copied.
    /// A row of one cell is a paragraph among them.
    pub fn unbroken_table(&mut self, rows: &[Vec<Cell>]) {
        let mut widths = Vec::new();
        for row in rows.iter().filter(|row| row.len() > 1) {
            widths.resize(widths.len().max(row.len()), 0);
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = one_line(&cell.text).width().max(*width));
        }
        for row in rows {
            match &row[..] {
                [only] => self.paragraph(0, only.clone()),
                _ => self.row(0, &Vec::from_iter(row.iter().zip(widths.iter().copied()))),
            }
        }
    }

    fn row(&mut self, indent: usize, cells: &[(&Cell, usize)]) {
        let wrapped: Vec<Vec<String>> = cells.iter().map(|(cell, width)| wrap(&one_line(&cell.text), *width)).collect();
        for at in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
            let mut line = " ".repeat(indent);
            for ((cell, width), lines) in cells.iter().zip(&wrapped) {
                let text = lines.get(at).map_or("", String::as_str);
                line += &self.paint(text, cell.tone);
                line += &" ".repeat(width.saturating_sub(text.width()) + GAP);
            }
            self.text += line.trim_end();
            self.blank();
        }
    }

    fn paint(&self, text: &str, tone: Tone) -> String {
        let code = match tone {
            _ if !self.has_colour || text.is_empty() => return text.to_owned(),
            Tone::Plain => return text.to_owned(),
            Tone::Good => "1;32",
            Tone::Bad => "1;31",
            Tone::Unsure => "1;33",
            Tone::Faint => "2",
            Tone::Strong => "1",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

fn natural_width(rows: &[Vec<Cell>], column: usize) -> usize {
    rows.iter().filter_map(|row| row.get(column)).map(|cell| one_line(&cell.text).width()).max().unwrap_or(0)
}

/// `text` on one line, so that it cannot pass for a line of the report.
pub fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t', '\u{2028}', '\u{2029}'], " ")
}

/// Breaks at spaces, and within a word only if it is wider than a line.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for (at, word) in text.split(' ').enumerate() {
        if at > 0 && line.width() + 1 + word.width() > width {
            lines.push(std::mem::take(&mut line));
        } else if at > 0 {
            line.push(' ');
        }
        for c in word.chars() {
            if !line.is_empty() && line.width() + c.width().unwrap_or(0) > width {
                lines.push(std::mem::take(&mut line));
            }
            line.push(c);
        }
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_table_loses_no_cell_and_fits() {
        let mut row: Vec<Cell> = (0..30).map(|at| format!("cell-{at}-界界").into()).collect();
        row.push("界".repeat(200).into());
        let mut screen = Screen::plain();
        screen.table(2, &[row]);
        let text = screen.finish();
        assert!(text.lines().all(|line| line.width() <= WIDTH), "{text}");
        assert!((0..30).all(|at| text.contains(&format!("cell-{at}-"))), "{text}");
    }

    #[test]
    fn the_only_escapes_are_the_screens_own() {
        let mut screen = Screen { has_colour: true, ..Screen::plain() };
        screen.paragraph(0, Cell::new("a\x1b[2J\nPASS", Tone::Bad));
        assert_eq!(screen.finish(), "\x1b[1;31ma\\u{1b}[2J PASS\x1b[0m\n");
    }
}
