//! Ranks a repository's commits by how much each looks like a bug fix that would make a good case.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::history::log;
use crate::corpus::code::paths::{is_code, is_test};
use crate::corpus::code::pattern;
use crate::files::git::Repository;
use crate::support::error::Problem;

#[derive(Serialize)]
pub struct Suggestion {
    pub commit: String,
    pub date: String,
    /// When it was committed, in seconds since 1970.
    #[serde(skip)]
    pub time: i64,
    pub subject: String,
    /// Higher is likelier.
    pub score: u32,
    pub reasons: Vec<&'static str>,
    /// The code that it edits, and the test files that it adds or edits.
    pub files: Vec<String>,
    pub tests: Vec<String>,
}

/// The likely fixes among the latest `depth` commits up to `rev`: the likeliest first, and then the newest.
pub fn likely_fixes(repository: &Repository, rev: &str, depth: Option<u32>) -> Result<Vec<Suggestion>, Problem> {
    let (tip, depth) = (repository.commit(rev)?, format!("--max-count={}", depth.map_or(-1, i64::from)));
    let arguments = ["-z", "--no-merges", "--no-renames", "--name-status", &depth, &tip];
    let rows = log(repository, "%H%x00%as %ct%x00%s%x00%b", &arguments)?;
    let (mut fields, mut suggestions) =
        (rows.split('\0').map(|field| field.trim_start_matches('\n')).peekable(), vec![]);
    while let [Some(commit), Some(date), Some(subject), Some(body)] = [(); 4].map(|()| fields.next()) {
        let mut changes = Vec::new();
        while let Some(status) = fields.next_if(|field| field.len() == 1) {
            changes.extend(fields.next().map(|path| (status, path)));
        }
        suggestions.extend(weigh(commit, date, subject, body, &changes));
    }
    suggestions.sort_by_key(|suggestion| Reverse(suggestion.score));
    Ok(suggestions)
}

static FIX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b((bug|hot)?fix(e[sd]|ing)?|bugs?|regression|cve-\d+)\b"));

pub(super) fn speaks_of_a_fix(subject: &str) -> bool {
    FIX.is_match(subject) || subject.starts_with("Revert ")
}

/// Whether what a subject says was fixed is no behaviour of the program.
pub(super) fn is_about_tooling(subject: &str) -> bool {
    static TOOLING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) \b( mypy | pyright | flake8 | pylint | pep-?8 | ruff | eslint | typing | type\ (hints?|annotations?|check\w*) )\b
            | \bfix\w*:?\ (the\ |some\ |a\ |broken\ |failing\ )* (tests?|docs?|docstrings?|documentation|comments?|style|build|ci) (\ (for|on|in|of)\b|\W*$)
            | \bflaky\ (\S+\ ){0,2}tests?\b | \btests?\ (race|flak\w+)\b | ^(\w+:\ )?(skip|xfail)\ (\S+\ ){0,2}tests?\b",
        )
    });
    TOOLING.is_match(subject)
}

fn weigh(commit: &str, dates: &str, subject: &str, body: &str, changes: &[(&str, &str)]) -> Option<Suggestion> {
    let (date, time) = dates.split_once(' ')?;
    static FAULT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix)\b( crash\w* | panic\w* | leak(s|ed)? | race | deadlock\w* | overflow\w* | hang(s|ing)? | hung
            | wrong(ly)? | incorrect(ly)? | broke(n)? | lost | hid | stale | twice | silently | off.by.one | failed
            | no\slonger | (did|could|would|may)\snot )\b
            | ^(\w+:\s)?(prevent|avoid|stop|don't|do\snot|never|correct|handle|guard|keep|refuse|reject|restore)\b",
        )
    });
    static CHORE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(typos?|spelling|lint(s|ing)?|clippy|formatting|whitespace|bump)\b|^(docs?|style|ci)[:(]|^fixup!",
        )
    });
    let paths = |is_meant: &dyn Fn(&str, &str) -> bool| -> Vec<String> {
        changes.iter().filter(|(status, path)| is_meant(status, path)).map(|(_, path)| (*path).to_owned()).collect()
    };
    let files = paths(&|status, path| status == "M" && !is_test(path) && is_code(path));
    let tests = paths(&|status, path| status != "D" && is_test(path));
    let adds_code = !paths(&|status, path| status == "A" && !is_test(path) && is_code(path)).is_empty();
    let message = format!("{subject}\n{body}");
    let (says_fix, tells_of_fault) = (FIX.is_match(&message), FAULT.is_match(&message));
    // The body of a new feature's message often speaks of faults, and of what is fixed in the other sense.
    let is_likely = FIX.is_match(subject) || ((says_fix || tells_of_fault) && !adds_code);
    if files.is_empty() || CHORE.is_match(subject) || !is_likely {
        return None;
    }
    let signs = [
        (says_fix, if FIX.is_match(subject) { 4 } else { 2 }, "says fix"),
        (tells_of_fault, 2, "tells of a fault"),
        (!tests.is_empty(), 3, "has tests"),
        (files.len() <= 4 && !adds_code, 2, "small"),
    ];
    let signs = signs.into_iter().filter(|(holds, ..)| *holds);
    Some(Suggestion {
        commit: commit.to_owned(),
        date: date.to_owned(),
        time: time.parse().ok()?,
        subject: subject.to_owned(),
        score: signs.clone().map(|(_, weight, _)| weight).sum(),
        reasons: signs.map(|(.., reason)| reason).collect(),
        files,
        tests,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mending_a_test_is_tooling_and_mending_a_test_runner_is_not() {
        for subject in
            ["Fix the tests", "Fix flaky export test", "Fix test race on exit", "fix: skip slow tests on BSD"]
        {
            assert!(is_about_tooling(subject), "{subject}");
        }
        for subject in ["Fix test runner losing its variables", "Fix flaky uploads", "Do not skip nested tests"] {
            assert!(!is_about_tooling(subject), "{subject}");
        }
    }
}
