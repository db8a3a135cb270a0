//! Finds the files that make up a reviewer: those that its user named, and the neighbours that those name in turn.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::corpus::code::paths::{is_prose, is_test};
use crate::corpus::code::pattern;
use crate::files::input::read_text;
use crate::files::paths::{real_path, relative};
use crate::files::tree::{Tree, is_left_out};
use crate::support::error::Problem;
use crate::support::limits::Limits;

/// An agent's `dir` and `only`, and what they hold now.
pub struct OwnFiles {
    pub folder: PathBuf,
    pub only: Vec<String>,
    pub tree: Tree,
    /// They are still to be written, in the project.
    pub is_unwritten: bool,
}

impl OwnFiles {
    pub fn whole(folder: &Path) -> Result<OwnFiles, Vec<Problem>> {
        let all = OwnFiles::read(real_path(folder), Vec::new())?;
        let kept = all.tree.filtered(|path| !path.split('/').any(may_hold_secrets));
        let only = if kept.len() < all.tree.len() { kept.paths().cloned().collect() } else { Vec::new() };
        Ok(OwnFiles { only, tree: kept, ..all })
    }

    pub fn read(folder: PathBuf, only: Vec<String>) -> Result<OwnFiles, Vec<Problem>> {
        let tree = Tree::read_only(&folder, &Vec::from_iter(only.iter().map(String::as_str)), &Limits::default())?;
        Ok(OwnFiles { folder, only, tree, is_unwritten: false })
    }

    /// `named` are real paths, and at least one. No folder that holds one of `private` is taken.
    pub fn around(named: &BTreeSet<PathBuf>, private: &[PathBuf]) -> Result<OwnFiles, Vec<Problem>> {
        let (mut taken, mut pending) = (named.clone(), Vec::from_iter(named.iter().cloned()));
        while let Some(file) = pending.pop() {
            // A compiled program or a folder names nothing, and a prompt names the files that it reviews.
            let is_prompt = is_prose(&file.to_string_lossy()) && !named.contains(&file);
            let Some(text) = read_text(&file).ok().filter(|_| !is_prompt) else { continue };
            let text = without_comments(&text);
            let neighbours = file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
            for path in neighbours.map(|entry| entry.path()) {
                let is_private = private.iter().any(|private| private.starts_with(&path));
                if !is_private
                    && !tells_of_fixes(&path, private)
                    && is_named_in(&text, &path, &file)
                    && taken.insert(path.clone())
                {
                    pending.push(path);
                }
            }
        }
        let holds_all = |folder: &&Path| taken.iter().all(|path| path.starts_with(folder) && path != folder);
        let folder = taken.iter().flat_map(|path| path.ancestors()).find(holds_all).unwrap_or(Path::new("/"));
        let mut only = Vec::new();
        for path in &taken {
            let inside = if path.is_dir() { OwnFiles::whole(path)?.only } else { Vec::new() };
            let place = relative(path, folder);
            only.extend(
                inside.iter().map(|file| format!("{place}/{file}")).chain(inside.is_empty().then(|| place.clone())),
            );
        }
        OwnFiles::read(folder.to_owned(), only)
    }

    /// The text of those that have one.
    pub fn texts(&self) -> impl Iterator<Item = (&String, String)> {
        self.tree.iter().filter_map(|(path, entry)| Some((path, entry.blob.text().ok()??)))
    }
}

pub fn without_comments(text: &str) -> String {
    let is_comment = |line: &&str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    Vec::from_iter(text.lines().filter(|line| !is_comment(line))).join("\n")
}

/// An agent's files are stored with each run, and their baseline is committed.
fn may_hold_secrets(name: &str) -> bool {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^\.|\.(env|pem|key)$|^(secrets?|credentials?|tokens?|api[_-]?keys?)(\.(txt|json|ya?ml|toml|sh))?$",
        )
    });
    SECRET.is_match(name)
}

/// Whether `path` is the mined repository's own code, tests or changelog, which are later than every case.
fn tells_of_fixes(path: &Path, private: &[PathBuf]) -> bool {
    static LATER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^(change|history|news|release|readme|docs?$|src$|lib$)"));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_at_top = private.iter().any(|root| path.parent() == Some(root) && root.join(".git").exists());
    is_at_top && (LATER.is_match(&name) || is_test(&format!("{name}{}", if path.is_dir() { "/" } else { "" })))
}

/// Whether the `text` of `file` names its `neighbour`: a file by its name, a folder by a path, or a module by an import.
fn is_named_in(text: &str, neighbour: &Path, file: &Path) -> bool {
    let name = neighbour.file_name().unwrap_or_default().to_string_lossy();
    if may_hold_secrets(&name) || is_left_out(&name) || name == "node_modules" || neighbour.is_symlink() {
        return false;
    }
    // Only as a path or a string of its own, and not as a word of a sentence.
    let whole = regex::escape(&name);
    let mut spellings = vec![match neighbour.is_dir() {
        true => format!(r#"[/"'`(]{whole}/[\w$*{{]"#),
        false if name.contains('.') => format!(r#"[/"'`(]{whole}\b"#),
        false => format!(r"/{whole}($|[^\w./-])"),
    }];
    if neighbour.extension() == file.extension() || neighbour.join("__init__.py").exists() {
        let stem = regex::escape(&neighbour.file_stem().unwrap_or_default().to_string_lossy());
        spellings.push(format!(r#"(?m)^\s*(import|from)\s+\.?{stem}\b|["']\./{stem}["']"#));
    }
    Regex::new(&spellings.join("|")).is_ok_and(|pattern| pattern.is_match(text))
}

/// Whether `file`, a path as it was typed, is a program that was installed, and so no part of the reviewer to be edited.
pub fn is_installed_program(file: &Path) -> bool {
    let folder = real_path(file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")));
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let is_on_path =
        std::env::split_paths(&search_path).any(|entry| entry.is_absolute() && real_path(&entry) == folder);
    let is_in_environment =
        folder.with_file_name("pyvenv.cfg").exists() || folder.iter().any(|part| part == "node_modules");
    is_on_path || is_in_environment || folder.ends_with("bin") && read_text(file).is_err()
}
