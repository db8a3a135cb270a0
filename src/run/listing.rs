//! The runs that are stored under a folder, in the order in which they began, and which of them `latest` names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::store::glance;
use crate::files::paths::real_path;
use crate::support::error::Problem;

const LATEST: &str = "latest";
/// How many folders down a run is looked for. A folder named `reports` does not count.
const DEPTH: usize = 2;

pub struct FoundRun {
    pub folder: PathBuf,
    /// When it began or, if its store cannot say, when that was last written.
    pub time: Timestamp,
    /// Changes whenever its grades may have. `None` if its store cannot be read as it is.
    pub revision: Option<String>,
}

impl FoundRun {
    pub fn at(folder: &Path) -> FoundRun {
        let glance = glance::at(folder);
        let started = glance.as_ref().and_then(|glance| glance.started.parse().ok());
        FoundRun {
            folder: folder.to_owned(),
            time: started.or_else(|| glance::modified(folder)).unwrap_or_default(),
            revision: glance.map(|glance| glance.revision),
        }
    }

    pub fn is_being_written(&self) -> bool {
        glance::is_being_written(&self.folder)
    }
}

/// The runs that `places` are or hold, oldest first. The empty path is the working directory.
pub fn runs_in(places: &[PathBuf]) -> Result<Vec<FoundRun>, Problem> {
    let mut folders = Vec::new();
    for place in places {
        readable(place).read_dir().map_err(|error| Problem::io(place, "look for runs in it", &error))?;
        gather(place, DEPTH, &mut folders);
    }
    // A run that a link leads to as well is listed once, under its own name.
    folders.sort_by_cached_key(|folder| (folder.is_symlink(), folder.clone()));
    let mut seen = BTreeSet::new();
    folders.retain(|folder| seen.insert(real_path(folder)));
    let mut runs: Vec<FoundRun> = folders.par_iter().map(|folder| FoundRun::at(folder)).collect();
    runs.sort_by_key(|run| run.time);
    Ok(runs)
}

fn readable(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

fn gather(folder: &Path, depth: usize, runs: &mut Vec<PathBuf>) {
    if glance::holds_a_run(folder) {
        return runs.push(readable(folder).to_owned());
    }
    let Some(below) = depth.checked_sub(1) else { return };
    for entry in readable(folder).read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_hidden = name.as_encoded_bytes().starts_with(b".");
        if !is_hidden && entry.file_type().is_ok_and(|kind| !kind.is_file()) {
            let is_free = name == "reports" && !folder.ends_with("reports");
            gather(&folder.join(&name), if is_free { depth } else { below }, runs);
        }
    }
}

/// The run that `path` names if it is `latest` or `latest~N`, perhaps after a folder, and nothing has that name.
/// Without a folder, runs are looked for in the working directory and in `project`.
pub fn latest(path: &Path, project: Option<&Path>) -> Result<Option<FoundRun>, Problem> {
    let Some(back) = steps_back(path).filter(|_| path.symlink_metadata().is_err()) else { return Ok(None) };
    let folder = path.parent().unwrap_or(Path::new(""));
    let project = project.filter(|_| folder.as_os_str().is_empty());
    let runs = runs_in(&Vec::from_iter(project.into_iter().chain([folder]).map(Path::to_owned)))?;
    let place = if folder.as_os_str().is_empty() { "here".to_owned() } else { format!("in {}", folder.display()) };
    let cause = match runs.len() {
        0 => format!("no run is stored {place}"),
        1 => format!("only one run is stored {place}"),
        count => format!("only {count} runs are stored {place}"),
    };
    let remedy = "make one with `blindrun run`, or name a run's folder; `blindrun runs` lists them";
    runs.into_iter().nth_back(back).map(Some).ok_or_else(|| Problem::new(cause, remedy))
}

fn steps_back(path: &Path) -> Option<usize> {
    match path.file_name()?.to_str()?.strip_prefix(LATEST)? {
        "" => Some(0),
        rest => rest.strip_prefix('~')?.parse().ok(),
    }
}
