//! Groups more values by key than fit in memory, by way of a temporary file.

use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;

/// Up to this many bytes need no file.
const BYTES_IN_MEMORY: usize = 8 << 20;

pub struct Spill<K> {
    file: SpooledTempFile,
    written: u64,
    /// Each value's key, and where its JSON starts and how long it is.
    places: Vec<(K, u64, usize)>,
    /// Half a digest of each, since equal values are kept once.
    seen: HashSet<[u8; 16]>,
    /// The first, which `groups` reports.
    error: Option<io::Error>,
}

impl<K> Default for Spill<K> {
    fn default() -> Self {
        let file = SpooledTempFile::new(BYTES_IN_MEMORY);
        Spill { file, written: 0, places: Vec::new(), seen: HashSet::new(), error: None }
    }
}

impl<K: Ord + Copy> Spill<K> {
    /// Equal values must have equal keys.
    pub fn add(&mut self, key: K, value: &impl Serialize) {
        let json = to_json(value);
        let digest = Digest::of(&json);
        if self.error.is_none() && self.seen.insert(std::array::from_fn(|at| digest.as_bytes()[at])) {
            self.error = self.file.write_all(json.as_bytes()).err();
            self.places.push((key, self.written, json.len()));
            self.written += json.len() as u64;
        }
    }

    /// The values of each key in the order in which they came, by ascending key.
    pub fn groups<V: DeserializeOwned>(self) -> Result<impl Iterator<Item = Result<Vec<V>, Problem>>, Problem> {
        let failed = |error: io::Error| Problem::io(std::env::temp_dir(), "sort the findings there", &error);
        let Spill { mut file, mut places, error, .. } = self;
        error.map(failed).map_or(Ok(()), Err)?;
        places.sort_unstable();
        let mut places = places.into_iter().peekable();
        let mut read = move |(_, start, length): (K, u64, usize)| -> io::Result<V> {
            let mut json = vec![0; length];
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut json)?;
            Ok(serde_json::from_slice(&json)?)
        };
        Ok(std::iter::from_fn(move || {
            let key = places.peek()?.0;
            let group = std::iter::from_fn(|| places.next_if(|place| place.0 == key));
            Some(group.map(|place| read(place).map_err(failed)).collect())
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_once_and_by_key_also_from_a_file() {
        let (mut spill, large) = (Spill::default(), "x".repeat(BYTES_IN_MEMORY));
        for (key, value) in [(2, "late"), (1, &large), (2, "early"), (1, "small"), (2, "late")] {
            spill.add(key, &value);
        }
        assert!(spill.file.is_rolled());
        let groups: Vec<Vec<String>> = spill.groups().unwrap().map(Result::unwrap).collect();
        assert!(groups == [[&large, "small"], ["late", "early"]]);
    }
}
