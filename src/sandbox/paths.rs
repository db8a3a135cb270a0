//! Small questions about paths: where they lead, and through which links.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use rustix::fs::Access;

/// The kernel's own limit on links in one path.
const MOST_LINKS: usize = 40;

/// A symbolic link, at a path that holds no other.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub at: PathBuf,
    pub target: PathBuf,
}

pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Where `path` really is, or would be once made, and the links on the way.
pub fn follow(path: &Path) -> (PathBuf, Vec<Link>) {
    let mut links = Vec::new();
    let mut real = PathBuf::new();
    walk(&mut real, &absolute(path), &mut links);
    (real, links)
}

fn walk(real: &mut PathBuf, path: &Path, links: &mut Vec<Link>) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => {
                real.push(component);
                if links.len() < MOST_LINKS
                    && let Ok(target) = fs::read_link(&real)
                {
                    links.push(Link { at: real.clone(), target: target.clone() });
                    real.pop();
                    walk(real, &target, links);
                }
            }
        }
    }
}

pub fn real(path: &Path) -> PathBuf {
    follow(path).0
}

/// What a folder holds, in order; nothing if it cannot be listed.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The last part of a path, or "" if it has none that is text.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn text(path: &Path) -> io::Result<String> {
    let invalid = || io::Error::other(format!("the path {} is not valid UTF-8", path.display()));
    path.to_str().map(str::to_owned).ok_or_else(invalid)
}

/// The user's `PATH`, without the entries that depend on the working directory.
pub fn search_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}

pub fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

/// Every program called `name` in `folders`.
pub fn programs<'a>(name: &'a str, folders: &'a [PathBuf]) -> impl Iterator<Item = PathBuf> + 'a {
    folders.iter().map(move |folder| folder.join(name)).filter(|path| is_program(path))
}
