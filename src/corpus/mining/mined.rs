//! What earlier mining left in a corpus, so that mining again adds to it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::change::Change;
use super::draft::key_text;
use crate::corpus::authoring;
use crate::corpus::case::names_in;
use crate::corpus::key::Key;
use crate::corpus::reference::{REFERENCE_FILE, Reference};
use crate::files::yaml;
use crate::support::error::Problem;

/// In the corpus: the fixes that a drafter called deliberate changes, so that it is not paid to say so again.
const DELIBERATE_FILE: &str = ".deliberate.yaml";

pub struct MinedCorpus {
    folder: PathBuf,
    /// The names of cases, by the commit that is their snapshot `a`, and by each of their fixes.
    pub by_head: HashMap<String, String>,
    pub by_fix: HashMap<String, String>,
    /// The changes of the cases that have a defect, by name.
    pub defective: BTreeMap<String, Change>,
    /// By fix, what the drafter said.
    pub deliberate: BTreeMap<String, String>,
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Vec<Problem>> {
    yaml::Document::from_bytes(&std::fs::read(path).map_err(|error| Problem::io(path, "read it", &error))?, path)?
        .typed()
}

impl MinedCorpus {
    pub fn read(folder: &Path) -> Result<MinedCorpus, Vec<Problem>> {
        let path = folder.join(DELIBERATE_FILE);
        let deliberate = if path.exists() { read(&path)? } else { BTreeMap::new() };
        let mut mined = MinedCorpus {
            folder: folder.to_owned(),
            by_head: HashMap::new(),
            by_fix: HashMap::new(),
            defective: BTreeMap::new(),
            deliberate,
        };
        for name in if folder.exists() { names_in(folder)? } else { Vec::new() } {
            let case = folder.join(&name);
            if case.join(REFERENCE_FILE).exists() {
                mined.note(&name, &read(&case.join(REFERENCE_FILE))?);
            } else if let Ok(Key { provenance: Some(provenance), .. }) = read(&case.join("key.yaml")) {
                mined.by_fix.extend(provenance["fix"].as_str().map(|fix| (fix.to_owned(), name)));
            }
        }
        Ok(mined)
    }

    pub fn note(&mut self, name: &str, reference: &Reference) {
        self.by_head.insert(reference.head.clone(), name.to_owned());
        self.by_fix.extend(reference.fixes.iter().map(|fix| (fix.commit.clone(), name.to_owned())));
        if !reference.fixes.is_empty() {
            self.defective
                .insert(name.to_owned(), Change { head: reference.head.clone(), base: reference.base.clone() });
        }
    }

    pub fn note_deliberate(&mut self, fix: &str, reason: &str) -> Result<(), Problem> {
        self.deliberate.insert(fix.to_owned(), reason.to_owned());
        std::fs::create_dir_all(&self.folder).map_err(|error| Problem::io(&self.folder, "create it", &error))?;
        authoring::replace(&self.folder.join(DELIBERATE_FILE), yaml::to_string(&self.deliberate).as_bytes())
    }

    /// The case `name`, if a defect can be added to it without undoing anything that a person did.
    pub fn open_to_additions(&self, name: &str) -> Result<Option<(Reference, Key)>, Vec<Problem>> {
        let path = self.folder.join(name).join("key.yaml");
        let key: Key = read(&path)?;
        let is_as_mined =
            yaml::read_text(&path)? == key_text(&key, name) && key.tolerated.is_empty() && !key.exhaustive;
        let reference: Reference = read(&path.with_file_name(REFERENCE_FILE))?;
        let has_only_fixes = key.defects.len() == reference.fixes.len();
        Ok((is_as_mined && has_only_fixes && (key.draft || key.defects.is_empty())).then_some((reference, key)))
    }
}
