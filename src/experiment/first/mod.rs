//! The smallest experiment that compares a user's own reviewer with an edit to it.

mod command_line;
mod own_files;
pub mod reviewer;

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Arm, EXPERIMENT_FORMAT, IsolationChoice};
use crate::agent::entry::AgentEntry;
use crate::agent::spec::AgentSpec;
use crate::files::git::Repository;
use crate::files::paths::relative;
use crate::files::tree::{Entry, Tree};
use crate::files::yaml;
use crate::provider::money::Prices;
use crate::support::error::{Problem, unless};
use crate::support::is_default;
use command_line::WRITTEN_FOLDER;
use reviewer::OwnReviewer;

const BASELINE_FOLDER: &str = "baseline";

/// The settings beside the reviewer's own.
#[derive(Default, Serialize)]
pub struct FirstSettings {
    #[serde(skip_serializing_if = "is_default")]
    pub isolation: IsolationChoice,
    #[serde(skip_serializing_if = "is_default")]
    pub budget_usd: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub prices: Prices,
}

pub struct FirstProject {
    /// The experiment, and any files of the reviewer that the project holds.
    pub files: Tree,
    /// Git has the reviewer's files, so `--against` can give the baseline. Otherwise the project has a copy.
    pub is_reviewer_committed: bool,
}

#[derive(Serialize)]
struct Written {
    format: u32,
    #[serde(flatten)]
    settings: FirstSettings,
    agents: IndexMap<&'static str, AgentEntry>,
    arms: IndexMap<&'static str, Arm>,
}

impl FirstProject {
    pub fn of(reviewer: &OwnReviewer, settings: FirstSettings, folder: &Path) -> Result<FirstProject, Vec<Problem>> {
        let own = &reviewer.files;
        let dir = Some(relative(&own.folder, folder)).filter(|dir| !dir.is_empty()).unwrap_or_else(|| ".".to_owned());
        let now = AgentEntry { dir: Some(dir.into()), only: own.only.clone(), ..reviewer.entry.clone() };
        unless(AgentSpec::check(&now).into_iter().map(|(_, problem)| problem).collect(), ())?;
        let is_unwritten = own.is_unwritten;
        let is_reviewer_committed = !is_unwritten && is_committed(&own.folder, &own.tree);
        let mut files = if is_unwritten { own.tree.under(WRITTEN_FOLDER) } else { Tree::default() };
        let (about, agents) = if is_reviewer_committed {
            let about = "`blindrun run --against HEAD` compares your reviewer as it is with its last commit.";
            (about, IndexMap::from([("mine", now)]))
        } else {
            files = files.overlaid(&own.tree.under(BASELINE_FOLDER));
            let about = "`blindrun run` compares your reviewer as it is with the copy in baseline/. To keep an edit, copy it there.";
            let before = AgentEntry { dir: Some(BASELINE_FOLDER.into()), ..reviewer.entry.clone() };
            (about, IndexMap::from([("before", before), ("mine", now)]))
        };
        let arm = |name: &str| Arm { reviewer: name.to_owned(), reference: name == "before", ..Arm::default() };
        let arms = agents.keys().map(|name| (*name, arm(name))).collect();
        let text =
            format!("# {about}\n{}", yaml::to_string(&Written { format: EXPERIMENT_FORMAT, settings, agents, arms }));
        let experiment = Tree::from_iter([("blindrun.yaml".to_owned(), Entry::file(text))]);
        Ok(FirstProject { files: files.overlaid(&experiment), is_reviewer_committed })
    }
}

/// Whether `HEAD` has each of `files`, in whatever state.
fn is_committed(folder: &Path, files: &Tree) -> bool {
    let listed = Repository::holding(folder).and_then(|(repository, place)| repository.list("HEAD", &place));
    listed.is_ok_and(|listed| files.paths().all(|path| listed.iter().any(|file| file.path == *path)))
}
