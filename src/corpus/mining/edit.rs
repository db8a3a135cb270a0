//! What a fix did to the lines of one file.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::paths::pattern;

pub struct Edit {
    /// The file's path before the fix, or after it if the fix added it.
    pub path: String,
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// The lines that each hunk replaced, counted from 0. An insertion replaces none.
    replaced: Vec<Range<usize>>,
    pub added: Vec<String>,
    pub is_binary: bool,
}

impl Edit {
    /// A side is `None` if it is not text.
    pub fn between(path: &str, old: Option<&str>, new: Option<&str>) -> Edit {
        let lines = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
        let texts = old.zip(new);
        let (old, new) = texts.map(|(old, new)| (lines(old), lines(new))).unwrap_or_default();
        let mut hunks = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
        hunks.retain(|hunk| hunk.tag() != similar::DiffTag::Equal);
        Edit {
            path: path.to_owned(),
            replaced: hunks.iter().map(similar::DiffOp::old_range).collect(),
            added: hunks.iter().filter_map(|hunk| new.get(hunk.new_range())).flatten().cloned().collect(),
            is_binary: texts.is_none(),
            old,
            new,
        }
    }

    /// The lines that the fix changed or deleted, less those that cannot hold a defect.
    pub fn faulty_lines(&self) -> Vec<usize> {
        static INERT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^\s*(//|/\*|\*\s|\*/|#\s|#include|import |from \S+ import |use |[\W_]*$)"));
        let is_live = |at: &usize| self.old.get(*at).is_some_and(|line| !INERT.is_match(line));
        self.replaced.iter().cloned().flatten().filter(is_live).collect()
    }

    /// The lines in and next to each hunk, for a fix that only adds what was missing.
    pub fn neighbours(&self) -> Vec<usize> {
        let around = |hunk: &Range<usize>| hunk.start.saturating_sub(1)..self.old.len().min(hunk.end + 1);
        self.replaced.iter().flat_map(around).collect()
    }

    /// The function or class that each hunk lies in: the nearest definition above it.
    pub fn symbols(&self) -> impl Iterator<Item = String> {
        static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^\s*(?:(?:pub\S*|export|default|async|const)\s+)*(?:fn|def|function|func|class)\s+(?:\(.*?\)\s*)?(\w+)",
            )
        });
        self.replaced.iter().filter_map(|hunk| {
            let above = self.old.iter().take(hunk.start + usize::from(!hunk.is_empty()));
            above.rev().find_map(|line| Some(DEFINITION.captures(line)?.get(1)?.as_str().to_owned()))
        })
    }

    /// The comments that the file did not have before.
    pub fn new_comments(&self) -> impl Iterator<Item = &str> {
        static COMMENT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?:(?:^|[\s;])(?://|/\*|<!--|#\s|"""|--\s)|^\s*(?:\*\s|#[A-Z])).*\p{L}{2}.*"#));
        let comments = self.added.iter().filter_map(|line| Some(COMMENT.find(line)?.as_str().trim()));
        comments.filter(|comment| !self.old.iter().any(|line| line.contains(comment)))
    }
}
