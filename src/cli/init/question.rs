//! Asks on a terminal for what no flag gave.

use std::io::Write;

use crate::cli::output::note;
use crate::cli::session::has_terminal;
use crate::support::error::Problem;
use crate::support::printable::printable;

pub struct Question<'a> {
    pub text: &'a str,
    /// The flag that answers it, with the name of its value.
    pub flag: &'a str,
    /// What an empty answer means, and the answer where there is no terminal.
    pub usual: Option<&'a str>,
}

impl Question<'_> {
    /// Asks until `read` takes the answer.
    pub fn ask<T>(&self, read: impl Fn(&str) -> Result<T, String>) -> Result<T, Problem> {
        let unanswered =
            || Problem::new(format!("`init` needs an answer to: {}", self.text), format!("pass `{}`", self.flag));
        if !has_terminal() {
            return self.usual.and_then(|usual| read(usual).ok()).ok_or_else(unanswered);
        }
        loop {
            let usual = self.usual.filter(|usual| !usual.is_empty()).map(|usual| format!(" [{usual}]"));
            let _ = write!(std::io::stderr(), "{} ", printable(&format!("{}{}", self.text, usual.unwrap_or_default())));
            let line = std::io::stdin().lines().next().and_then(Result::ok).ok_or_else(unanswered)?;
            match Some(line.trim()).filter(|line| !line.is_empty()).or(self.usual).map(&read) {
                Some(Ok(answer)) => return Ok(answer),
                Some(Err(why)) => note(&why),
                None => {}
            }
        }
    }

    pub fn ask_for_text(&self) -> Result<String, Problem> {
        self.ask(|text| Ok(text.to_owned()))
    }
}
