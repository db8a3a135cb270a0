//! Finds the files that make up a reviewer: those that its user named, and the neighbours that those name in turn.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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
}

impl OwnFiles {
    pub fn whole(folder: &Path) -> Result<OwnFiles, Vec<Problem>> {
        OwnFiles::read(real_path(folder), Vec::new())
    }

    pub fn read(folder: PathBuf, only: Vec<String>) -> Result<OwnFiles, Vec<Problem>> {
        let tree = Tree::read_only(&folder, &Vec::from_iter(only.iter().map(String::as_str)), &Limits::default())?;
        Ok(OwnFiles { folder, only, tree })
    }

    /// `named` are real paths, and at least one. No folder that holds one of `private` is taken.
    pub fn around(named: &BTreeSet<PathBuf>, private: &[PathBuf]) -> Result<OwnFiles, Vec<Problem>> {
        let (mut taken, mut pending) = (named.clone(), Vec::from_iter(named.iter().cloned()));
        while let Some(file) = pending.pop() {
            // A compiled program or a folder names nothing.
            let Ok(text) = read_text(&file) else { continue };
            let neighbours = file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
            for path in neighbours.map(|entry| entry.path()) {
                let is_private = private.iter().any(|private| private.starts_with(&path));
                if !is_private && is_named_in(&text, &path, &file) && taken.insert(path.clone()) {
                    pending.push(path);
                }
            }
        }
        let holds_all = |folder: &&Path| taken.iter().all(|path| path.starts_with(folder) && path != folder);
        let folder = taken.iter().flat_map(|path| path.ancestors()).find(holds_all).unwrap_or(Path::new("/"));
        OwnFiles::read(folder.to_owned(), taken.iter().map(|path| relative(path, folder)).collect())
    }

    /// The text of those that have one.
    pub fn texts(&self) -> impl Iterator<Item = (&String, String)> {
        self.tree.iter().filter_map(|(path, entry)| Some((path, entry.blob.text().ok()??)))
    }
}

/// Whether the `text` of `file` names its `neighbour`: a file by its name, a folder by a path, or a module by an import.
fn is_named_in(text: &str, neighbour: &Path, file: &Path) -> bool {
    let name = neighbour.file_name().unwrap_or_default().to_string_lossy();
    // A hidden file such as `.env` holds secrets more often than not, and an agent's files are stored with each run.
    if name.starts_with('.') || is_left_out(&name) || name == "node_modules" || neighbour.is_symlink() {
        return false;
    }
    let whole = regex::escape(&name);
    let mut spellings = vec![match neighbour.is_dir() {
        true => format!(r#"(^|[\s"'`(\[]|\./|[)}}"]/){whole}/\w"#),
        false if name.contains('.') => format!(r"(^|[^\w.-]){whole}\b"),
        false => format!(r"/{whole}($|[^\w./-])"),
    }];
    if neighbour.extension() == file.extension() || neighbour.join("__init__.py").exists() {
        let stem = regex::escape(&neighbour.file_stem().unwrap_or_default().to_string_lossy());
        spellings.push(format!(r#"(?m)^\s*(import|from)\s+\.?{stem}\b|["']\./{stem}["']"#));
    }
    regex::Regex::new(&spellings.join("|")).is_ok_and(|pattern| pattern.is_match(text))
}

/// Whether `file`, a path as it was typed, is a program that was installed, and so no part of the reviewer to be edited.
pub fn is_installed(file: &Path) -> bool {
    let folder = real_path(file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")));
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let is_on_path =
        std::env::split_paths(&search_path).any(|entry| entry.is_absolute() && real_path(&entry) == folder);
    let is_in_environment =
        folder.with_file_name("pyvenv.cfg").exists() || folder.iter().any(|part| part == "node_modules");
    is_on_path || is_in_environment || folder.ends_with("bin") && read_text(file).is_err()
}
