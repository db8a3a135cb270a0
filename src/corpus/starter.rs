//! The projects that the binary carries, for `init` to write.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use crate::files::tree::{Entry, Tree};
use crate::support::error::{Problem, unless};

const IGNORE_FILE: &str = ".gitignore";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ShippedCorpus {
    /// Small made-up cases with an example reviewer. They need no network
    Starter,
    /// Real changes of public projects, by reference. Their repositories are fetched on first use
    Real,
}

/// One of the crate's folders. `build.rs` says why some builds read it from the checkout.
#[cfg(not(embedded_starter))]
macro_rules! shipped {
    ($name:literal, $path:tt) => {
        Tree::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join($name), &Default::default())
    };
}

#[cfg(embedded_starter)]
macro_rules! shipped {
    ($name:literal, $path:tt) => {
        Ok::<_, Vec<Problem>>(tree_of(&include_dir::include_dir!($path)))
    };
}

impl ShippedCorpus {
    pub fn project(self) -> Result<Tree, Vec<Problem>> {
        match self {
            ShippedCorpus::Real => {
                let folder = shipped!("real-corpus", "$CARGO_MANIFEST_DIR/real-corpus")?;
                Ok(folder
                    .filtered(|path| path.starts_with("corpus/") || ["README.md", "blindrun.yaml"].contains(&path)))
            }
            ShippedCorpus::Starter => {
                let texts = [
                    ("blindrun.yaml", include_str!("../../blindrun.yaml")),
                    ("replay.yaml", include_str!("../../replay.yaml")),
                    ("graders/default.yaml", include_str!("../../graders/default.yaml")),
                ];
                let texts: Tree = texts.into_iter().map(|(path, text)| (path.to_owned(), Entry::file(text))).collect();
                Ok(texts
                    .overlaid(&shipped!("capabilities", "$CARGO_MANIFEST_DIR/capabilities")?.under("capabilities"))
                    .overlaid(&shipped!("corpus", "$CARGO_MANIFEST_DIR/corpus")?.under("corpus"))
                    .overlaid(&shipped!("recordings", "$CARGO_MANIFEST_DIR/recordings")?.under("recordings"))
                    .overlaid(&shipped!("reviewer", "$CARGO_MANIFEST_DIR/reviewer")?.under("reviewer")))
            }
        }
    }
}

fn top_names(project: &Tree) -> BTreeSet<&str> {
    project.paths().filter_map(|path| path.split('/').next()).collect()
}

pub fn check_vacant(project: &Tree, folder: &Path) -> Result<(), Vec<Problem>> {
    let taken =
        top_names(project).into_iter().map(|name| folder.join(name)).filter(|path| path.symlink_metadata().is_ok());
    let refusal = |path| {
        Problem::new("this already exists, and `init` overwrites nothing", "name another folder: `blindrun init DIR`")
            .in_file(path)
    };
    unless(taken.map(refusal).collect(), ())
}

/// Writes the project into `folder`, unless that would overwrite anything, and names what it wrote there.
pub fn write(project: &Tree, folder: &Path) -> Result<Vec<String>, Vec<Problem>> {
    check_vacant(project, folder)?;
    std::fs::create_dir_all(folder).map_err(|error| Problem::io(folder, "create the folder", &error))?;
    ignore_runs(&folder.join(IGNORE_FILE))?;
    project.write(folder)?;
    Ok([IGNORE_FILE].into_iter().chain(top_names(project)).map(str::to_owned).collect())
}

/// Adds to the file that is there, if there is one.
fn ignore_runs(path: &Path) -> Result<(), Problem> {
    let append = || {
        let mut file = std::fs::File::options().create(true).append(true).open(path)?;
        let gap = if file.metadata()?.len() > 0 { "\n" } else { "" };
        write!(file, "{gap}# Runs of blindrun, which hold the keys and the reviews.\n/reports/\n")
    };
    append().map_err(|error| Problem::io(path, "write it", &error))
}

#[cfg(embedded_starter)]
fn tree_of(embedded: &include_dir::Dir<'_>) -> Tree {
    use include_dir::DirEntry;
    let (mut files, mut pending) = (Vec::new(), Vec::from_iter(embedded.entries()));
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) => {
                files.push((file.path().to_string_lossy().into_owned(), Entry::file(file.contents())))
            }
        }
    }
    files.into_iter().filter(|(path, _)| !path.split('/').any(crate::files::tree::is_left_out)).collect()
}
