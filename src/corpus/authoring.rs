//! Changes a corpus on disk: adds a case whole or not at all, and confirms a drafted key.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::audit::leaks_in_case;
use super::key::Key;
use super::reference::Repositories;
use super::{Case, case};
use crate::files::tree::{self, Entry, Tree};
use crate::files::yaml;
use crate::support::error::{Problem, suggest, unless};
use crate::support::limits::Limits;

/// How a drafted description starts when there was nothing to draft it from.
pub const UNDESCRIBED: &str = "TODO: describe";

/// A small case that works as it is, to be rewritten.
const SCAFFOLD: [(&str, &str); 7] = [
    ("task.yaml", include_str!("scaffold/task.yaml")),
    ("key.yaml", include_str!("scaffold/key.yaml")),
    ("context/README.md", "Prices are in cents.\n"),
    ("base/price.sh", "total() { echo $(($1 * $2)); }\n"),
    ("snapshots/a/price.sh", "total() { echo $(($1 * $2 - ($2 > 10) * 50)); }\n"),
    ("snapshots/b/price.sh", "total() { echo $(($1 * $2 - ($2 >= 10) * 50)); }\n"),
    ("oracle/check.sh", include_str!("scaffold/check.sh")),
];

pub fn scaffold() -> Tree {
    SCAFFOLD.into_iter().map(|(path, text)| (path.to_owned(), Entry::file(text))).collect()
}

/// The folder that a new case called `name` would get.
pub fn vacancy(corpus: &Path, name: &str) -> Result<PathBuf, Problem> {
    let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_allowed) || name.len() > 200 {
        return Err(Problem::new(
            format!("`{name}` cannot name a case"),
            "use up to 200 letters, digits, `-`, `_` and `.`, starting with a letter or digit",
        ));
    }
    let folder = corpus.join(name);
    if folder.symlink_metadata().is_ok() {
        return Err(Problem::new("this case already exists", "choose another name, or remove it").in_file(folder));
    }
    Ok(folder)
}

/// Writes a case's files under a hidden name, which readers of the corpus skip, and then renames the folder.
pub fn add(corpus: &Path, name: &str, files: &Tree) -> Result<PathBuf, Problem> {
    let (folder, is_new) = (vacancy(corpus, name)?, !corpus.exists());
    let failed = |error| Problem::io(&folder, "create the case", &error);
    let write = || {
        fs::create_dir_all(corpus).map_err(failed)?;
        let hidden = tempfile::Builder::new().prefix(".new-").tempdir_in(corpus).map_err(failed)?;
        let staged = hidden.path().join(name);
        tree::write_new_folder(files, &staged)?;
        fs::rename(&staged, &folder).map_err(failed)
    };
    write().inspect_err(|_| drop(is_new.then(|| fs::remove_dir(corpus))))?;
    Ok(folder)
}

/// The case of `corpus` that has exactly this name.
pub fn find(corpus: &Path, name: &str, limits: &Limits) -> Result<Case, Vec<Problem>> {
    let mut names = case::names_in(corpus)?;
    names.retain(|name| corpus.join(name).is_dir());
    if !names.iter().any(|known| known == name) {
        return Err(Problem::new(format!("there is no case `{name}`"), suggest(name, &names)).in_file(corpus).into());
    }
    Case::read(name, &corpus.join(name), &Repositories::default(), limits)
}

/// Takes the `draft` line out of the keys of all these cases or of none, and leaves the rest as their authors wrote it.
pub fn confirm(cases: &[Case]) -> Result<(), Vec<Problem>> {
    let (mut texts, mut problems) = (Vec::new(), Vec::new());
    for case in cases {
        let path = case.origin.join("key.yaml");
        match confirmed_key(case, &path) {
            Ok(text) => texts.extend(text.map(|text| (path, text))),
            Err(found) => problems.extend(found),
        }
    }
    Ok(unless(problems, texts)?.iter().try_for_each(|(path, text)| replace(path, text.as_bytes()))?)
}

/// The defects whose description is still a draft's placeholder.
pub fn undescribed(key: &Key) -> impl Iterator<Item = &String> {
    key.defects.iter().filter(|(_, defect)| defect.description.starts_with(UNDESCRIBED)).map(|(id, _)| id)
}

/// The text of the key at `path` without its `draft` line, if it has one.
fn confirmed_key(case: &Case, path: &Path) -> Result<Option<String>, Vec<Problem>> {
    let mut problems = leaks_in_case(case);
    for id in undescribed(&case.key) {
        let cause = format!("defect `{id}` has no description yet");
        problems.push(Problem::new(cause, "give its cause and consequence, then confirm it").in_file(path));
    }
    if !unless(problems, case.key.draft)? {
        return Ok(None);
    }
    let text: String =
        yaml::read_text(path)?.split_inclusive('\n').filter(|line| !line.starts_with("draft:")).collect();
    if yaml::parse::<Key>(&text, path).ok() != Some(Key { draft: false, ..case.key.clone() }) {
        let cause = "`draft` is not on a line of its own";
        return Err(Problem::new(cause, "remove `draft: true` by hand, which confirms the key").in_file(path).into());
    }
    Ok(Some(text))
}

/// Puts `content` at `path` whole or not at all, with the permissions of the file that was there.
pub(super) fn replace(path: &Path, content: &[u8]) -> Result<(), Problem> {
    let replace = || {
        let folder = path.parent().unwrap_or(path);
        let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
        file.write_all(content)?;
        path.metadata().iter().try_for_each(|old| file.as_file().set_permissions(old.permissions()))?;
        file.persist(path)?;
        Ok(())
    };
    replace().map_err(|error| Problem::io(path, "rewrite it", &error))
}
