//! What can be told of a store without reading its inputs, quickly enough to do for hundreds of runs.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::{APPLICATION_ID, LOCK_FILE, STORE_FILE, connect};

pub struct Glance {
    pub started: String,
    /// Changes whenever the run's grades may have.
    pub revision: String,
}

/// Every format has these tables, and rows are only ever added to them.
const QUERY: &str = "SELECT json ->> 'started', json_array(rowid, (SELECT max(rowid) FROM calls),
    (SELECT max(rowid) FROM grade_sets), (SELECT max(rowid) FROM rulings))
    FROM manifest ORDER BY rowid DESC LIMIT 1";

pub fn holds_a_run(folder: &Path) -> bool {
    folder.join(STORE_FILE).is_file()
}

/// `None` if the store cannot be read as it is. Opening the run then says why.
pub fn at(folder: &Path) -> Option<Glance> {
    let sql = connect(&folder.join(STORE_FILE)).ok()?.into_inner().ok()?;
    // A run that is still storing its inputs is not waited for.
    sql.busy_timeout(Duration::from_millis(50)).ok()?;
    sql.pragma_query_value(None, "application_id", |row| row.get(0)).ok().filter(|id: &u32| *id == APPLICATION_ID)?;
    sql.query_row(QUERY, [], |row| Ok(Glance { started: row.get(0)?, revision: row.get(1)? })).ok()
}

/// When the store's file was last written.
pub fn modified(folder: &Path) -> Option<jiff::Timestamp> {
    folder.join(STORE_FILE).metadata().and_then(|file| file.modified()).ok()?.try_into().ok()
}

/// Whether a process is writing the run.
pub fn is_being_written(folder: &Path) -> bool {
    // Trying the lock would turn away a writer that came in that instant, so a store at rest is left alone.
    let has_log = ["wal", "journal"].iter().any(|log| folder.join(format!("{STORE_FILE}-{log}")).exists());
    let is_held = |lock: File| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock));
    has_log && File::open(folder.join(LOCK_FILE)).is_ok_and(is_held)
}
