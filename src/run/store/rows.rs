//! The record of a call and the grade of a unit, as the store's rows spell them.
//!
//! The names here are the stored format's, and stay as they are when the types that the code works with change. A new
//! field does not compile until it has a place here, where it must have a default, since no older row has it.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::calls::{Callee, Record};
use crate::agent::Ticket;
use crate::grade::attempt::AttemptGrade;
use crate::grade::repair_loop::LoopGrade;
use crate::grade::sequence::SequenceGrade;
use crate::grade::unit::Unit;
use crate::grade::{Cost, Graded, Outcome};
use crate::protocol::Role;
use crate::protocol::call::{Failure, FailureKind, Usage};
use crate::sandbox::Isolation;
use crate::sandbox::scratch::{CommandEnding, Purpose};
use crate::support::digest::Digest;
use crate::support::is_default;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Record")]
struct StoredRecord {
    #[serde(flatten)]
    callee: Callee,
    request: Digest,
    started: String,
    failure: Option<Failure>,
    usage: Usage,
    seconds: f64,
    waited: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    model: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    isolation: Option<Isolation>,
    #[serde(default, skip_serializing_if = "is_default")]
    has_own_shell: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    failed_unread: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    wire: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    context: Option<(Digest, u64)>,
    #[serde(default, skip_serializing_if = "is_default")]
    files: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    ending: Option<CommandEnding>,
    #[serde(default, skip_serializing_if = "is_default")]
    ticket: Option<Ticket>,
    #[serde(default, skip_serializing_if = "is_default")]
    is_text: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    reused_from: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Callee")]
#[serde(untagged)]
enum StoredCallee {
    Agent { agent: String, role: Role },
    Command { role: Purpose },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Graded")]
struct StoredGraded {
    unit: Unit,
    cost: Option<Cost>,
    seconds: Option<f64>,
    waited: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    models: BTreeSet<(String, String)>,
    #[serde(default, skip_serializing_if = "is_default")]
    failed_call: Option<Failure>,
    #[serde(default, skip_serializing_if = "is_default")]
    reused: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    retried: Vec<FailureKind>,
    outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome")]
#[serde(rename_all = "snake_case")]
enum StoredOutcome {
    Attempt(AttemptGrade),
    Sequence(SequenceGrade),
    Loop(LoopGrade),
}

macro_rules! stored_as {
    ($live:ty, $stored:ty) => {
        impl Serialize for $live {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                <$stored>::serialize(self, to)
            }
        }

        impl<'de> Deserialize<'de> for $live {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<$live, D::Error> {
                <$stored>::deserialize(from)
            }
        }
    };
}

stored_as!(Record, StoredRecord);
stored_as!(Callee, StoredCallee);
stored_as!(Graded, StoredGraded);
stored_as!(Outcome, StoredOutcome);

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde::de::DeserializeOwned;
    use serde_json::Value;

    use super::*;
    use crate::experiment::stored::StoredExperiment;
    use crate::run::store::STORE_FILE;

    #[derive(Serialize, Deserialize)]
    struct Frozen(#[serde(with = "StoredExperiment")] crate::experiment::Experiment);

    fn count_written_back<T: Serialize + DeserializeOwned>(sql: &rusqlite::Connection, query: &str) -> usize {
        let mut rows = sql.prepare(query).unwrap();
        let check = |row: String| {
            let written = serde_json::to_value(serde_json::from_str::<T>(&row).unwrap()).unwrap();
            assert_eq!(written, serde_json::from_str::<Value>(&row).unwrap());
        };
        rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).map(check).count()
    }

    /// This also holds the types inside a row, which are spelt as the protocol and the report's JSON spell them.
    #[test]
    fn every_released_row_is_written_back_as_it_was_read() {
        let (copy, mut counts) = (tempfile::NamedTempFile::new().unwrap(), [0; 3]);
        let mut folders = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")];
        while let Some(folder) = folders.pop() {
            let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
            folders.extend(entries.filter(|path| path.is_dir()));
            let Ok(store) = std::fs::read(folder.join(STORE_FILE)) else { continue };
            // A killed run keeps its rows in the log beside the file.
            if folder.join(format!("{STORE_FILE}-wal")).exists() {
                continue;
            }
            std::fs::write(copy.path(), store).unwrap();
            let sql = rusqlite::Connection::open(copy.path()).unwrap();
            counts[0] += count_written_back::<Frozen>(&sql, "SELECT json -> 'experiment' FROM manifest");
            counts[1] += count_written_back::<Record>(&sql, "SELECT record FROM calls");
            counts[2] += count_written_back::<Graded>(&sql, "SELECT grade FROM grades");
        }
        assert!(counts.iter().all(|count| *count >= 10), "{counts:?}");
    }
}
