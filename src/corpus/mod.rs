//! Frozen cases: their packets, keys and oracles, and the audit that keeps the first free of the second.

pub mod audit;
pub mod authoring;
pub mod case;
pub mod code;
#[cfg(test)]
mod fuzz;
pub mod import;
pub mod key;
pub mod key_identity;
pub mod mining;
pub mod oracle;
pub mod reference;
pub mod ruling;
pub mod starter;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::Glob;
use rayon::prelude::*;

pub use case::Case;

use crate::support::error::{Problem, suggest, unless};
use crate::support::limits::Limits;

/// The names of the cases in `folder`.
pub fn names(folder: &Path) -> Result<Vec<String>, Problem> {
    let mut names = case::names_in(folder)?;
    names.retain(|name| folder.join(name).is_dir());
    if names.is_empty() {
        return Err(Problem::new("the corpus has no case", "make one with `blindrun case new NAME`").in_file(folder));
    }
    Ok(names)
}

/// The cases of `folder` that `patterns` select, by name. No pattern selects all.
pub fn load(folder: &Path, patterns: &[String], limits: &Limits) -> Result<Vec<Case>, Vec<Problem>> {
    let names = names(folder)?;
    let (mut cases, mut problems) = (Vec::new(), Vec::new());
    let repositories = reference::Repositories::default();
    let read = |name: &&str| Case::read(name, &folder.join(name), &repositories, limits);
    for read in select(&names, patterns, &mut problems).par_iter().map(read).collect::<Vec<_>>() {
        match read {
            Ok(case) => cases.push(case),
            Err(found) => problems.extend(found),
        }
    }
    unless(problems, cases)
}

/// The names that any pattern matches. A pattern that matches none is a problem: it is most likely a slip.
pub fn select<'a, S: AsRef<str>>(names: &'a [S], patterns: &[String], problems: &mut Vec<Problem>) -> Vec<&'a str> {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let mut selected = vec![patterns.is_empty(); names.len()];
    for pattern in patterns {
        let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
        let is_match = |name: &str| name == pattern || glob.as_ref().is_some_and(|glob| glob.is_match(name));
        if !names.iter().any(|name| is_match(name)) {
            problems.push(Problem::new(format!("no case matches `{pattern}`"), suggest(pattern, &names)));
        }
        selected.iter_mut().zip(&names).for_each(|(selected, name)| *selected |= is_match(name));
    }
    names.into_iter().zip(selected).filter_map(|(name, selected)| selected.then_some(name)).collect()
}

/// What of the repositories of `cases` no agent may read.
pub fn private_to<'a>(cases: impl IntoIterator<Item = &'a Case>) -> BTreeSet<PathBuf> {
    cases.into_iter().flat_map(|case| case.private.iter().cloned()).collect()
}
