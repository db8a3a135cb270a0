//! Makes users' and agents' text safe for a terminal.

/// `text` with control characters, but for line ends and tabs, written out as escapes.
pub fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\n' && c != '\t') || reorders(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The end of what a command printed, which is where it says what went wrong.
pub fn tail(text: &str) -> &str {
    const MOST_BYTES: usize = 2_000;
    text[text.ceil_char_boundary(text.len().saturating_sub(MOST_BYTES))..].trim()
}

/// At most `most` characters of `text`, with a mark where it was cut.
pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// As [`shortened`], but cut between two words if there is a space in the second half.
pub fn abridged(text: &str, most: usize) -> String {
    let Some((end, next)) = text.char_indices().nth(most) else { return text.to_owned() };
    let space = text[..end + next.len_utf8()].rfind(char::is_whitespace).filter(|space| *space > end / 2);
    format!("{}…", text[..space.unwrap_or(end)].trim_end())
}

/// `word` as a POSIX shell must be given it.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=@+,".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
