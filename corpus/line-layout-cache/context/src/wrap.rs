#[derive(Clone, Copy)]
pub struct Style {
    pub columns: usize,
    pub tab_stop: usize,
    pub colour: u8,
}

/// Breaks a line into rows. Colour is applied later, when rows are painted.
pub fn rows(line: &str, style: &Style) -> Vec<String> {
    expand(line, style)
        .chunks(style.columns.max(1))
        .map(|row| row.iter().collect())
        .collect()
}

fn expand(line: &str, style: &Style) -> Vec<char> {
    let stop = style.tab_stop.max(1);
    let mut cells = Vec::new();
    for character in line.chars() {
        match character {
            '\t' => cells.resize((cells.len() / stop + 1) * stop, ' '),
            other => cells.push(other),
        }
    }
    if cells.is_empty() {
        cells.push(' ');
    }
    cells
}
