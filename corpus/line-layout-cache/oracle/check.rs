//! Compares the pane with uncached layout, and counts layouts while scrolling.

use logview::pane::Pane;
use logview::wrap::{rows, Style};

const STYLE: Style = Style {
    columns: 6,
    tab_stop: 4,
    colour: 7,
};

fn rows_follow_the_style() -> bool {
    let mut pane = Pane::new(STYLE);
    let line = "a\tb\tc";
    [(6, 4), (6, 8), (9, 8), (9, 2), (6, 4)]
        .into_iter()
        .all(|(columns, tab_stop)| {
            pane.style.columns = columns;
            pane.style.tab_stop = tab_stop;
            pane.rows(line) == rows(line, &pane.style)
        })
}

fn only_unused_lines_are_dropped() -> bool {
    let mut pane = Pane::new(STYLE);
    for number in 0..1000 {
        pane.rows("header");
        pane.rows(&number.to_string());
    }
    let while_scrolling = pane.layouts();
    pane.rows("0");
    while_scrolling == 1001 && pane.layouts() == 1002
}

fn main() {
    println!(
        r#"{{"key-omits-tab-stop": {}, "hits-do-not-refresh": {}}}"#,
        rows_follow_the_style(),
        only_unused_lines_are_dropped()
    );
}
