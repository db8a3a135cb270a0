use crate::recent::Recent;
use crate::wrap::{self, Style};

const KEPT_LINES: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    line: String,
    columns: usize,
}

pub struct Pane {
    /// The settings menu edits this in place.
    pub style: Style,
    layouts: usize,
    recent: Recent<Key, Vec<String>>,
}

impl Pane {
    pub fn new(style: Style) -> Pane {
        Pane {
            style,
            layouts: 0,
            recent: Recent::new(KEPT_LINES),
        }
    }

    pub fn rows(&mut self, line: &str) -> Vec<String> {
        let key = Key {
            line: line.to_owned(),
            columns: self.style.columns,
        };
        self.recent.get_or(key, || {
            self.layouts += 1;
            wrap::rows(line, &self.style)
        })
    }

    /// How many lines have been laid out, for the statistics overlay.
    pub fn layouts(&self) -> usize {
        self.layouts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pane() -> Pane {
        Pane::new(Style {
            columns: 6,
            tab_stop: 4,
            colour: 7,
        })
    }

    #[test]
    fn resizing_rewraps() {
        let mut pane = pane();
        assert_eq!(pane.rows("a\tbcde"), ["a   bc", "de"]);
        pane.style.columns = 8;
        assert_eq!(pane.rows("a\tbcde"), ["a   bcde"]);
    }

    #[test]
    fn repainting_reuses_the_rows() {
        let mut pane = pane();
        let first = pane.rows("started");
        pane.style.colour = 2;
        assert_eq!(pane.rows("started"), first);
        assert_eq!(pane.layouts(), 1);
    }

    #[test]
    fn lines_that_scrolled_away_are_dropped() {
        let mut pane = pane();
        for number in 0..=KEPT_LINES {
            pane.rows(&number.to_string());
        }
        pane.rows("0");
        assert_eq!(pane.layouts(), KEPT_LINES + 2);
    }
}
