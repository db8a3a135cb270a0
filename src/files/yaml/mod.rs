//! The one place that reads and writes YAML.
//!
//! `serde_yaml` parses, but it lets a repeated key win silently, is slow on deep nesting and stops at the first
//! mistake. So a file becomes a tree of [`Node`]s with lines and unconverted text, and [`typed`] reads that.

mod edit;
mod node;
mod typed;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::input;
use crate::support::error::Problem;
use crate::support::limits::YAML_BYTES;
pub use node::Node;

/// A parsed file, kept so that later checks can point at a line.
#[derive(Clone, Debug)]
pub struct Document {
    origin: PathBuf,
    root: Node,
}

impl Document {
    pub fn read(path: &Path) -> Result<Document, Vec<Problem>> {
        Document::parse(&read_text(path)?, path)
    }

    pub fn from_bytes(bytes: &[u8], origin: &Path) -> Result<Document, Vec<Problem>> {
        check_size(bytes.len() as u64, origin)?;
        Document::parse(&input::decode(bytes, origin)?, origin)
    }

    pub fn parse(text: &str, origin: &Path) -> Result<Document, Vec<Problem>> {
        check_size(text.len() as u64, origin)?;
        let root = node::parse(text.trim_start_matches('\u{feff}')).map_err(|problem| problem.in_file(origin))?;
        Ok(Document { origin: origin.to_owned(), root })
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn root_mut(&mut self) -> &mut Node {
        &mut self.root
    }

    /// Reads the document as a `T`, reporting every mistake in it. Unknown keys of a struct are mistakes.
    pub fn typed<T: DeserializeOwned>(&self) -> Result<T, Vec<Problem>> {
        typed::read(&self.root)
            .map_err(|problems| problems.into_iter().map(|problem| problem.in_file(&self.origin)).collect())
    }

    /// A problem at the deepest part of `path` (keys, or list positions from 0) that the document has.
    pub fn problem(&self, path: &[&str], cause: impl Into<String>, remedy: impl Into<String>) -> Problem {
        self.locate(path, Problem::new(cause, remedy))
    }

    /// Points a problem that names no file at `path` in this document.
    pub fn locate(&self, path: &[&str], problem: Problem) -> Problem {
        match problem.file {
            Some(_) => problem,
            None => problem.in_file(&self.origin).at_line(self.root.line_of(path)),
        }
    }
}

/// The text of a YAML file, of which no more than the limit is read.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take((YAML_BYTES.value() as u64).saturating_add(1)).read_to_end(&mut bytes))
        .map_err(|error| Problem::io(path, "read it", &error))?;
    check_size(bytes.len() as u64, path)?;
    input::decode(&bytes, path)
}

pub fn check_size(bytes: u64, origin: &Path) -> Result<(), Problem> {
    let limit = YAML_BYTES.value();
    if bytes <= limit as u64 {
        return Ok(());
    }
    let cause = format!("the file is over the limit of {limit} bytes for YAML");
    Err(Problem::new(cause, format!("make it smaller, or raise {}", YAML_BYTES.variable)).in_file(origin))
}

pub fn parse<T: DeserializeOwned>(text: &str, origin: &Path) -> Result<T, Vec<Problem>> {
    Document::parse(text, origin)?.typed()
}

pub fn to_string(value: &impl Serialize) -> String {
    serde_yaml::to_string(value).expect("the crate's types can be written as YAML")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Verdict {
        Clean,
        ChangesRequired,
    }

    #[derive(Debug, Default, PartialEq, serde::Deserialize)]
    #[serde(default)]
    struct Sample {
        id: String,
        rev: Option<String>,
        repeats: u32,
        verdict: Option<Verdict>,
        items: Vec<Sample>,
    }

    fn problems(text: &str) -> Vec<String> {
        parse::<Sample>(text, Path::new("f.yaml")).unwrap_err().iter().map(Problem::to_string).collect()
    }

    #[test]
    fn strings_stay_strings_however_the_file_was_saved() {
        let text = "\u{feff}id: no\r\nrev: 1234e56\r\nverdict: Changes-Required\r\nitems: [{id: 007}]\r\n";
        let sample: Sample = parse(text, Path::new("f.yaml")).unwrap();
        assert_eq!((&*sample.id, sample.rev.as_deref()), ("no", Some("1234e56")));
        assert_eq!((sample.verdict, &*sample.items[0].id), (Some(Verdict::ChangesRequired), "007"));
    }

    #[test]
    fn every_mistake_is_reported_with_its_line() {
        let found = problems("repeets: 3\nverdict: clen\nitems:\n  - repeats: many\n");
        assert_eq!(found.len(), 3, "{found:?}");
        assert!(found[0].contains("f.yaml:1") && found[0].contains("did you mean `repeats`"), "{found:?}");
        assert!(found[1].contains("f.yaml:2") && found[1].contains("`clean`"), "{found:?}");
        assert!(found[2].contains("f.yaml:4") && found[2].contains("many"), "{found:?}");
    }

    #[test]
    fn a_repeated_key_is_refused() {
        let found = problems("id: a\nrepeats: 1\nid: b\n");
        assert!(found[0].contains("f.yaml:3") && found[0].contains("line 1"), "{found:?}");
    }

    #[test]
    fn deep_nesting_is_refused_by_name() {
        for depth in [70, 60_000] {
            let found = problems(&format!("items: {}{}", "[".repeat(depth), "]".repeat(depth)));
            assert!(found[0].contains("BLINDRUN_YAML_LEVELS"), "{found:?}");
        }
    }

    #[test]
    fn merge_keys_fill_in_what_is_not_given() {
        let sample: Sample =
            parse("items:\n  - &one {id: a, repeats: 2}\n  - {<<: *one, id: b}\n", Path::new("f.yaml")).unwrap();
        assert_eq!((&*sample.items[1].id, sample.items[1].repeats), ("b", 2));
    }
}
