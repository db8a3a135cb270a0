//! Reads `latest` wherever the command line names a run.

use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::output::note;
use crate::run::listing;
use crate::support::error::Problem;

pub const RUN_HELP: &str = "A run's folder, or `latest`";

/// For an argument `RUN`.
pub fn run_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| resolve(&path, None))
}

/// For an argument `RUN[:ARM]`.
pub fn side_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|side| {
        let (folder, arm) = split_side(&side);
        let mut side = resolve(folder, None)?.into_os_string();
        side.push(arm.map(|arm| format!(":{arm}")).unwrap_or_default());
        Ok::<_, Problem>(PathBuf::from(side))
    })
}

/// A folder's name may hold a colon, and an arm's may not.
pub fn split_side(side: &Path) -> (&Path, Option<&str>) {
    let parts = side.to_str().filter(|_| !side.is_dir()).and_then(|side| side.rsplit_once(':'));
    parts.filter(|(_, arm)| !arm.contains('/')).map_or((side, None), |(folder, arm)| (Path::new(folder), Some(arm)))
}

/// The folder that `path` names. It says which run it took for `latest`, since that may not be the one meant.
pub fn resolve(path: &Path, project: Option<&Path>) -> Result<PathBuf, Problem> {
    let Some(run) = listing::latest(path, project)? else { return Ok(path.to_owned()) };
    note(&format!("{} is {}", path.display(), run.folder.display()));
    Ok(run.folder)
}
