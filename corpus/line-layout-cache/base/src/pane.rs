use crate::wrap::{self, Style};

pub struct Pane {
    /// The settings menu edits this in place.
    pub style: Style,
    layouts: usize,
}

impl Pane {
    pub fn new(style: Style) -> Pane {
        Pane { style, layouts: 0 }
    }

    pub fn rows(&mut self, line: &str) -> Vec<String> {
        self.layouts += 1;
        wrap::rows(line, &self.style)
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
}
