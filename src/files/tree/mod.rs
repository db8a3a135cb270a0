//! Immutable sets of files, named by their content.

mod blob;
mod diff;
mod disk;
#[cfg(test)]
mod fuzz;
mod patch;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

pub use blob::{Blob, BlobSource};
pub use diff::unified_diff;
pub use disk::{check_size, check_vacant, is_left_out, is_plain_path, is_selected, write_new_folder};

use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File,
    Executable,
    /// The blob is the link's target.
    Symlink,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub kind: Kind,
    pub blob: Blob,
}

impl Entry {
    pub fn file(content: impl Into<Vec<u8>>) -> Entry {
        Entry { kind: Kind::File, blob: Blob::new(content) }
    }
}

/// Files by relative, `/`-separated path. Cheap to clone; contents are read when they are asked for.
#[derive(Clone, Debug, Default)]
pub struct Tree(Arc<Inner>);

#[derive(Debug, Default)]
struct Inner {
    entries: BTreeMap<String, Entry>,
    manifest: OnceLock<Blob>,
}

type Manifest<P> = Vec<(P, Kind, Digest, u64)>;

impl Tree {
    /// Plain files with this content.
    #[cfg(test)]
    pub fn of<'a, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (&'a str, C)>) -> Tree {
        files.into_iter().map(|(path, content)| (path.to_owned(), Entry::file(content.as_ref()))).collect()
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.0.entries.get(path)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Entry)> {
        self.0.entries.iter()
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.entries.keys()
    }

    pub fn len(&self) -> usize {
        self.0.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.entries.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.iter().map(|(_, entry)| entry.blob.size()).sum()
    }

    /// The list of paths and content digests, from which [`Tree::load`] rebuilds the tree.
    pub fn manifest(&self) -> &Blob {
        self.0.manifest.get_or_init(|| {
            let rows: Manifest<&String> =
                self.iter().map(|(path, entry)| (path, entry.kind, entry.blob.digest(), entry.blob.size())).collect();
            Blob::new(to_json(&rows))
        })
    }

    pub fn digest(&self) -> Digest {
        self.manifest().digest()
    }

    pub fn load(digest: Digest, source: &Arc<dyn BlobSource>) -> Result<Tree, Problem> {
        let damaged = |why: String| {
            Problem::new(
                format!("the stored file list {} is damaged: {why}", digest.short()),
                "restore the run from a copy",
            )
        };
        let rows: Manifest<String> =
            serde_json::from_slice(&source.get(digest)?).map_err(|why| damaged(why.to_string()))?;
        let entry = |(path, kind, digest, size)| (path, Entry { kind, blob: Blob::stored(digest, size, source) });
        Ok(rows.into_iter().map(entry).collect())
    }

    /// What lies under `folder`, with paths relative to it.
    pub fn subtree(&self, folder: &str) -> Tree {
        let prefix = format!("{folder}/");
        let below = self.0.entries.range(prefix.clone()..);
        below.map_while(|(path, entry)| Some((path.strip_prefix(&prefix)?.to_owned(), entry.clone()))).collect()
    }

    /// The same files, moved into `folder`.
    pub fn under(&self, folder: &str) -> Tree {
        self.iter().map(|(path, entry)| (format!("{folder}/{path}"), entry.clone())).collect()
    }

    /// This tree with `top` laid over it. A file replaces a folder of the same name, and a folder a file.
    pub fn overlaid(&self, top: &Tree) -> Tree {
        if top.is_empty() {
            return self.clone();
        }
        let is_replaced = |path: &str| {
            let prefix = format!("{path}/");
            top.0.entries.range(prefix.clone()..).next().is_some_and(|(other, _)| other.starts_with(&prefix))
                || path.match_indices('/').any(|(at, _)| top.get(&path[..at]).is_some())
        };
        let kept = self.iter().filter(|(path, _)| !is_replaced(path));
        kept.chain(top.iter()).map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }

    /// The entries that `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Tree {
        self.iter().filter(|(path, _)| keep(path)).map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }
}

impl FromIterator<(String, Entry)> for Tree {
    fn from_iter<I: IntoIterator<Item = (String, Entry)>>(entries: I) -> Tree {
        Tree(Arc::new(Inner { entries: entries.into_iter().collect(), manifest: OnceLock::new() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> Tree {
        files.iter().map(|(path, text)| ((*path).to_owned(), Entry::file(*text))).collect()
    }

    #[test]
    fn an_overlay_replaces_files_and_folders_of_the_same_name() {
        let laid = tree(&[("a", "1"), ("b/c", "2"), ("d", "3")]).overlaid(&tree(&[("a/x", "4"), ("b", "5")]));
        assert_eq!(laid.paths().collect::<Vec<_>>(), ["a/x", "b", "d"]);
    }

    #[test]
    fn a_diff_shows_changed_added_deleted_and_binary_files() {
        let before = tree(&[("kept", "x\n"), ("edited", "a\nb\n"), ("gone", "y\n")]);
        let after = tree(&[("kept", "x\n"), ("edited", "a\nc"), ("new", "\0")]);
        assert_eq!(
            unified_diff(&before, &after).unwrap(),
            "diff --git a/edited b/edited\n--- a/edited\n+++ b/edited\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n\
             diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n\
             diff --git a/new b/new\nnew file mode 100644\nBinary files /dev/null and b/new differ\n"
        );
    }
}
