//! Holds the corpus that a run came from, as it is now, to what the run's agents were shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Run;
use crate::corpus::Case;
use crate::corpus::audit::leaks_in_case;
use crate::experiment::Mode;
use crate::grade::standard::Answers;
use crate::support::error::{Problem, unless};

/// The corpus that the run was made from, if the two have stayed together.
pub fn corpus_folder(run: &Run) -> Result<PathBuf, Problem> {
    let folder = run.manifest.private.first().and_then(|path| run.folder.join(path).canonicalize().ok());
    folder.filter(|folder| folder.is_dir()).ok_or_else(|| {
        Problem::new("the corpus is no longer where it was beside this run", "name it with `--corpus DIR`")
            .in_file(&run.folder)
    })
}

/// The case `name` as `corpus` has it now, provided that it still shows what the run's agents saw.
pub fn same_case_in(run: &Run, corpus: &Path, name: &str) -> Result<Case, Vec<Problem>> {
    let folder = corpus.join(name);
    let Some(then) = run.inputs.cases.get(name).filter(|_| folder.is_dir()) else {
        let cause = format!("there is no case `{name}` here, and the run has one");
        return Err(Problem::new(cause, "name the corpus's own folder, which holds a folder for each case")
            .in_file(corpus)
            .into());
    };
    let now = then.read_again(&folder, &run.inputs.experiment.limits)?;
    let refusal = |what: String| {
        let remedy = "put it back, or start a new run: these replies were to the earlier case";
        Problem::new(format!("{what} since the run"), remedy).in_file(&folder)
    };
    unless(differences(run, then, &now).into_iter().map(refusal).collect(), now)
}

fn differences(run: &Run, then: &Case, now: &Case) -> Vec<String> {
    let uses = |mode| run.inputs.experiment.modes.contains(&mode);
    let ready_diff = |case: &Case| case.source.get("change.diff").map(|entry| entry.blob.digest());
    let oracle = |case: &Case| (case.key.oracle.clone(), case.oracle_files().digest());
    let parts = [
        (then.task != now.task, "task.yaml"),
        (then.base.digest() != now.base.digest(), "the base of the change"),
        (ready_diff(then) != ready_diff(now), "change.diff"),
        ((uses(Mode::Paired) || uses(Mode::Loop)) && then.key.pair != now.key.pair, "`pair`"),
        (uses(Mode::Sequential) && then.key.sequence != now.key.sequence, "`sequence`"),
        (uses(Mode::Loop) && oracle(then) != oracle(now), "the oracle"),
    ];
    let parts = parts.into_iter().filter(|(differs, _)| *differs).map(|(_, part)| format!("{part} has changed"));
    let snapshots = then.packets.iter().filter_map(|(name, old)| {
        let Some(new) = now.packets.get(name) else { return Some(format!("snapshot `{name}` has gone")) };
        let mut paths = old.files.paths().chain(new.files.paths());
        let content =
            |files: &crate::files::tree::Tree, path| files.get(path).map(|entry| (entry.kind, entry.blob.digest()));
        let path = paths.find(|path| content(&old.files, path) != content(&new.files, path))?;
        Some(format!("{path} in snapshot `{name}` has changed"))
    });
    parts.chain(snapshots).collect()
}

/// The keys and precedents that `corpus` has for the run's cases.
pub fn answers_in(run: &Run, corpus: &Path) -> Result<BTreeMap<String, Answers>, Vec<Problem>> {
    std::fs::read_dir(corpus).map_err(|error| Problem::io(corpus, "read the folder", &error))?;
    let was_shown = run.inputs.blind_agents().next().is_some();
    let (mut answers, mut problems) = (BTreeMap::new(), Vec::new());
    for name in run.inputs.cases.keys() {
        match same_case_in(run, corpus, name) {
            Ok(case) => {
                problems.extend(was_shown.then(|| leaks_in_case(&case)).into_iter().flatten());
                answers.insert(name.clone(), Answers::of(&case));
            }
            Err(found) => problems.extend(found),
        }
    }
    unless(problems, answers)
}
