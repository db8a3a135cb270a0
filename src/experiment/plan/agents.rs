//! Freezes agents: reads their own files from the working tree or from a commit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::agent::entry::{AgentEntry, STRATEGIES};
use crate::agent::spec::AgentSpec;
use crate::agent::spec::Definition;
use crate::experiment::ExperimentFile;
use crate::files::git::Repository;
use crate::files::paths::real_path;
use crate::files::tree::{Blob, Entry, Kind, Tree, is_plain_path, is_selected};
use crate::review::panel::strategy;
use crate::support::error::{Problem, suggest};
use crate::support::limits::Limits;

/// The named agents, and the problems of those that could not be read. `private` must lie outside their folders.
pub fn freeze_all<'a>(
    file: &ExperimentFile,
    names: impl IntoIterator<Item = &'a String>,
    private: &[&Path],
) -> (BTreeMap<String, Definition>, Vec<Problem>) {
    let (mut agents, mut problems) = (BTreeMap::new(), Vec::new());
    for (name, entry) in names.into_iter().filter_map(|name| file.experiment.agents.get_key_value(name)) {
        match freeze(entry, file, private) {
            Ok(definition) => drop(agents.insert(name.clone(), definition)),
            Err(found) => {
                problems.extend(found.into_iter().map(|problem| file.document.locate(&["agents", name], problem)))
            }
        }
    }
    (agents, problems)
}

pub fn freeze(entry: &AgentEntry, file: &ExperimentFile, private: &[&Path]) -> Result<Definition, Vec<Problem>> {
    let limits = &file.experiment.limits;
    let granted = |path: &PathBuf| {
        let home = path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = home.unwrap_or_else(|| file.resolve(path));
        let absolute = path.metadata().and_then(|_| std::path::absolute(&path));
        absolute.ok().filter(|path| path.to_str().is_some()).ok_or_else(|| {
            Problem::new(
                format!("`read` names {}, which cannot be found", path.display()),
                "correct the path, or remove it",
            )
        })
    };
    let entry = AgentEntry { read: entry.read.iter().map(granted).collect::<Result<_, _>>()?, ..entry.clone() };
    let (mut files, mut commit) = (Tree::default(), None);
    if let Some(dir) = entry.dir.as_ref().map(|dir| file.resolve(dir)) {
        (files, commit) = own_files(&entry, &dir, private, limits)?;
    } else if let Some(path) = entry.file.as_ref().map(|path| file.resolve(path)) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        files = match path.is_dir() {
            true => Tree::read(&path, limits)?.under(&name),
            false => Tree::from_iter([(name, Entry { kind: Kind::File, blob: Blob::on_disk(&path)? })]),
        };
    }
    let mut scripts = entry
        .command
        .iter()
        .filter_map(|word| word.strip_prefix("{dir}/"))
        .filter(|path| is_plain_path(path) && !path.contains(' '));
    if let Some(path) = scripts.find(|path| files.get(path).is_none() && files.subtree(path).is_empty()) {
        let at = commit.as_ref().map(|commit| format!(" at commit {commit:.12}")).unwrap_or_default();
        return Err(Problem::new(format!("the agent's `dir` has no `{path}`{at}"), suggest(path, files.paths())).into());
    }
    if entry.dir.is_none() && !entry.explorers.is_empty() {
        files = strategy_files(&entry, file)?;
    }
    let definition = Definition::new(entry, files, commit);
    if let AgentSpec::Panel(panel) = &definition.spec {
        strategy::explorers(panel, &definition.files)?;
    }
    Ok(definition)
}

/// The files that `dir`, `only` and `rev` name, with the commit that they were taken from.
fn own_files(
    entry: &AgentEntry,
    dir: &Path,
    private: &[&Path],
    limits: &Limits,
) -> Result<(Tree, Option<String>), Vec<Problem>> {
    let only = Vec::from_iter(entry.only.iter().map(|path| path.trim_start_matches("./").trim_end_matches('/')));
    if let Some(path) = only.iter().find(|path| !is_plain_path(path)) {
        return Err(
            Problem::new(format!("`only` names `{path}`"), "give a path that starts in `dir` and stays in it").into()
        );
    }
    let is_taken =
        |path: &Path| real_path(path).strip_prefix(real_path(dir)).is_ok_and(|rest| is_selected(rest, &only));
    if let Some(inside) = private.iter().find(|path| is_taken(path)) {
        let cause = format!("{} lies under the agent's `dir`, so the agent could read it", inside.display());
        return Err(Problem::new(
            cause,
            "give the agent a folder that holds only its own files, or list those in `only`",
        )
        .into());
    }
    if let Some(rev) = &entry.rev {
        let (repository, folder) = Repository::holding(dir)?;
        let commit = repository.commit(rev)?;
        let mut listed = repository.list(&commit, &folder)?;
        // One that is absent may have been added since.
        listed.retain(|file| is_selected(&file.path, &only));
        if listed.is_empty() && !only.is_empty() {
            let cause = format!("commit {commit:.12} has none of the files in `only`");
            return Err(Problem::new(cause, "name a commit that has them").into());
        }
        return Ok((repository.read(&listed, limits)?, Some(commit)));
    }
    let files = Tree::read_only(dir, &only, limits)?;
    match only.iter().find(|path| !files.paths().any(|file| is_selected(file, &[path]))) {
        Some(path) => {
            let cause = format!("`only` names `{path}`, and {} has no such file", dir.display());
            Err(Problem::new(cause, "correct the path, which is no glob, or remove it").into())
        }
        None => Ok((files, None)),
    }
}

/// The strategy files of a panel that has no `dir`, which lie beside the experiment.
fn strategy_files(entry: &AgentEntry, file: &ExperimentFile) -> Result<Tree, Problem> {
    let named = entry
        .explorers
        .iter()
        .map(|explorer| (explorer.strategy.trim_start_matches("./"), file.resolve(explorer.strategy.as_ref())));
    let present = named.filter(|(name, path)| !STRATEGIES.contains(name) && path.is_file());
    present.map(|(name, path)| Ok((name.to_owned(), Entry { kind: Kind::File, blob: Blob::on_disk(&path)? }))).collect()
}
