//! Trees to and from folders.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::{Blob, Entry, Kind, Tree};
use crate::support::error::{Problem, unless};
use crate::support::limits::Limits;

/// `.git` can hold the fix; the others are litter that would change a digest for no reason.
pub fn is_left_out(name: &str) -> bool {
    matches!(name, ".git" | "__pycache__" | ".DS_Store")
}

/// Every written file gets this time, so that times cannot tell which files a change touched.
const EVEN_TIME: Duration = Duration::from_secs(1_000_000_000);

impl Tree {
    /// Reads a folder without following its links. It is measured against `limits` before any content is read.
    pub fn read(root: &Path, limits: &Limits) -> Result<Tree, Vec<Problem>> {
        Tree::read_only(root, &[], limits)
    }

    /// The same, of what [`is_selected`]. No other folder is opened.
    pub fn read_only(root: &Path, only: &[&str], limits: &Limits) -> Result<Tree, Vec<Problem>> {
        Ok(Tree::hash(list(root, only, limits)?)?)
    }

    fn hash(listed: Vec<(String, PathBuf, Kind)>) -> Result<Tree, Problem> {
        let entry = |(name, path, kind): (String, PathBuf, Kind)| {
            let blob = match kind {
                Kind::Symlink => {
                    let target = fs::read_link(&path).map_err(|error| Problem::io(&path, "read the link", &error))?;
                    Blob::new(target.to_string_lossy().into_owned())
                }
                _ => Blob::on_disk(&path)?,
            };
            Ok((name, Entry { kind, blob }))
        };
        let entries: Result<Vec<_>, Problem> = listed.into_par_iter().map(entry).collect();
        Ok(entries?.into_iter().collect())
    }

    /// The same files held in memory, for a tree whose folder is about to go.
    pub fn detached(&self) -> Result<Tree, Problem> {
        let detach = |entry: &Entry| Ok(Entry { kind: entry.kind, blob: Blob::new(entry.blob.read()?) });
        self.iter().map(|(path, entry)| Ok((path.clone(), detach(entry)?))).collect()
    }

    pub fn check_limits(&self, limits: &Limits) -> Result<(), Problem> {
        check_size(self.len(), self.bytes(), limits)
    }

    /// The paths of links that could lead out of the tree.
    pub fn escaping_links(&self) -> Vec<&String> {
        let escapes = |path: &str, blob: &Blob| {
            let Ok(Some(target)) = blob.text() else { return true };
            let parts: Vec<&str> = target.split('/').filter(|part| *part != ".").collect();
            // A later `..` could climb out through another link.
            let climbs = parts.iter().take_while(|part| **part == "..").count();
            target.starts_with('/') || climbs > path.matches('/').count() || parts[climbs..].contains(&"..")
        };
        let links = self.iter().filter(|(_, entry)| entry.kind == Kind::Symlink);
        links.filter(|(path, entry)| escapes(path, &entry.blob)).map(|(path, _)| path).collect()
    }

    /// Writes the files into an existing, empty folder. It overwrites nothing and writes through no link.
    pub fn write(&self, root: &Path) -> Result<(), Problem> {
        let mut folders = HashSet::new();
        for (name, entry) in self.iter() {
            if !is_plain_path(name) {
                return Err(Problem::new(format!("the path `{name}` leaves its folder"), "use a plain relative path"));
            }
            let (path, content) = (root.join(name), entry.blob.read()?);
            let mut write = || {
                for folder in name.match_indices('/').map(|(at, _)| &name[..at]) {
                    if folders.insert(folder) {
                        fs::create_dir(root.join(folder))?;
                    }
                }
                write_entry(&path, entry.kind, &content)
            };
            write().map_err(|error| Problem::io(&path, "write it", &error))?;
        }
        for folder in folders.into_iter().chain([""]) {
            // Best effort: not every system lets a folder be opened.
            let _ = fs::File::open(root.join(folder))
                .and_then(|open| open.set_modified(SystemTime::UNIX_EPOCH + EVEN_TIME));
        }
        Ok(())
    }
}

/// Whether `path` is relative, with no empty, `.` or `..` part.
pub fn is_plain_path(path: &str) -> bool {
    let is_normal = |part| matches!(part, std::path::Component::Normal(_));
    path.split('/').all(|part| !matches!(part, "" | "." | "..")) && Path::new(path).components().all(is_normal)
}

/// Refuses a folder that exists and is not empty.
pub fn check_vacant(folder: &Path) -> Result<(), Problem> {
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() != io::ErrorKind::NotADirectory => Err(Problem::io(folder, "write into it", &error)),
        _ => Err(Problem::new("this is not an empty folder", "name a new or empty folder").in_file(folder)),
    }
}

/// Writes `tree` as the folder `target`, which must be new or empty. On failure nothing is left half-written.
pub fn write_new_folder(tree: &Tree, target: &Path) -> Result<(), Problem> {
    let existed = target.exists();
    check_vacant(target)?;
    fs::create_dir_all(target).map_err(|error| Problem::io(target, "create the folder", &error))?;
    tree.write(target).inspect_err(|_| {
        let _ = fs::remove_dir_all(target);
        if existed {
            let _ = fs::create_dir(target);
        }
    })
}

fn write_entry(path: &Path, kind: Kind, content: &[u8]) -> io::Result<()> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    {
        use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};
        if kind == Kind::Symlink {
            return std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(content), path);
        }
        options.mode(if kind == Kind::Executable { 0o755 } else { 0o644 });
    }
    let mut file = options.write(true).create_new(true).open(path)?;
    file.write_all(content)?;
    file.set_modified(SystemTime::UNIX_EPOCH + EVEN_TIME)
}

pub fn check_size(files: usize, bytes: u64, limits: &Limits) -> Result<(), Problem> {
    let (limit, name) = if files > limits.packet_files {
        (format!("{} files", limits.packet_files), "packet_files")
    } else if bytes > limits.packet_bytes {
        (format!("{} bytes", limits.packet_bytes), "packet_bytes")
    } else {
        return Ok(());
    };
    Err(Problem::new(
        format!("this is over the limit of {limit}"),
        format!("leave files out, or raise `limits.{name}`"),
    ))
}

/// Whether `path` is one of `only` or lies under one. An empty `only` selects everything.
pub fn is_selected(path: impl AsRef<Path>, only: &[&str]) -> bool {
    only.is_empty() || only.iter().any(|selected| path.as_ref().starts_with(selected))
}

fn list(root: &Path, only: &[&str], limits: &Limits) -> Result<Vec<(String, PathBuf, Kind)>, Vec<Problem>> {
    let (mut listed, mut problems, mut bytes) = (Vec::new(), Vec::new(), 0_u64);
    let mut pending = vec![(String::new(), root.to_owned())];
    while let Some((prefix, folder)) = pending.pop() {
        let unreadable = |error: io::Error| Problem::io(&folder, "read the folder", &error);
        for item in fs::read_dir(&folder).map_err(unreadable)? {
            let item = item.map_err(unreadable)?;
            let place = || Path::new(&prefix).join(item.file_name());
            if !only.is_empty()
                && !is_selected(place(), only)
                && !only.iter().any(|it| Path::new(it).starts_with(place()))
            {
                continue;
            }
            let (path, metadata) = (item.path(), item.metadata().map_err(unreadable)?);
            let Ok(name) = item.file_name().into_string() else {
                problems.push(Problem::new("its name is not UTF-8", "rename it").in_file(path));
                continue;
            };
            if is_left_out(&name) {
                continue;
            } else if metadata.is_dir() {
                pending.push((format!("{prefix}{name}/"), path));
            } else if let Some(kind) = kind_of(&metadata) {
                listed.push((format!("{prefix}{name}"), path, kind));
                bytes = bytes.saturating_add(metadata.len());
                check_size(listed.len(), bytes, limits).map_err(|problem| problem.in_file(root))?;
            } else {
                problems.push(Problem::new("this is a pipe, socket or device", "remove it").in_file(path));
            }
        }
    }
    unless(problems, listed)
}

fn kind_of(metadata: &fs::Metadata) -> Option<Kind> {
    if metadata.is_symlink() {
        return Some(Kind::Symlink);
    }
    #[cfg(unix)]
    if metadata.is_file() && std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0 {
        return Some(Kind::Executable);
    }
    metadata.is_file().then_some(Kind::File)
}
