//! The `recorded` agent: findings that some tool has already produced. It is looked up, never called.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::protocol::{Finding, Review, Verdict};
use crate::error::{Problem, unless};
use crate::tree::Tree;

/// One review of one snapshot.
#[derive(Clone, Debug)]
pub struct Recording {
    pub case: String,
    /// May be left out for a case that has only one.
    pub snapshot: Option<String>,
    pub review: Review,
    pub file: PathBuf,
    pub line: Option<usize>,
}

#[derive(Deserialize)]
struct Line {
    case: String,
    snapshot: Option<String>,
    verdict: Option<Verdict>,
    findings: Vec<Finding>,
}

/// The recordings in `files`, which were read from `origin`.
pub fn read(files: &Tree, origin: &Path) -> Result<Vec<Recording>, Vec<Problem>> {
    let (mut recordings, mut problems) = (Vec::new(), Vec::new());
    for (_, entry) in files.iter() {
        let text = crate::input::decode(&entry.blob.read()?, origin)?;
        for (at, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            match serde_json::from_str::<Line>(line) {
                Ok(Line { case, snapshot, verdict, findings }) => {
                    let review = Review::of(findings);
                    let review = Review { verdict: verdict.unwrap_or(review.verdict), ..review };
                    recordings.push(Recording { case, snapshot, review, file: origin.to_owned(), line: Some(at + 1) });
                }
                Err(error) => {
                    let remedy = "write one `{\"case\", \"snapshot\", \"findings\"}` object a line";
                    problems.push(Problem::new(error.to_string(), remedy).in_file(origin).at_line(at + 1));
                }
            }
        }
    }
    unless(problems, recordings)
}
