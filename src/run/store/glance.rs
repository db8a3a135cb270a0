//! What can be told of a store without reading its inputs, quickly enough to do for hundreds of runs.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;

use super::{APPLICATION_ID, LOCK_FILE, STORE_FILE, connect};

pub struct Glance {
    pub started: String,
    /// Changes whenever the run's grades may have.
    pub revision: String,
}

/// The tables that bear on the grades, whichever of them the store's format has. Rows are only ever added to them.
const TABLES: &str =
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('blobs', 'flights') ORDER BY name";

pub fn holds_a_run(folder: &Path) -> bool {
    folder.join(STORE_FILE).is_file()
}

/// `None` if the store cannot be read as it is. Opening the run then says why.
pub fn at(folder: &Path) -> Option<Glance> {
    let sql = connect(&folder.join(STORE_FILE)).ok()?.into_inner().ok()?;
    // A run that is still storing its inputs is not waited for.
    sql.busy_timeout(Duration::from_millis(50)).ok()?;
    sql.execute_batch("BEGIN").ok()?;
    sql.pragma_query_value(None, "application_id", |row| row.get(0)).ok().filter(|id: &u32| *id == APPLICATION_ID)?;
    read(&sql).ok()
}

fn read(sql: &Connection) -> rusqlite::Result<Glance> {
    let started = sql.query_row("SELECT json ->> 'started' FROM manifest LIMIT 1", [], |row| row.get(0))?;
    let mut revision = String::new();
    for table in sql.prepare(TABLES)?.query_map([], |row| row.get::<_, String>(0))? {
        let table = table?;
        let query = format!("SELECT max(rowid) FROM \"{}\"", table.replace('"', "\"\""));
        let last: Option<i64> = sql.query_row(&query, [], |row| row.get(0))?;
        revision.extend(last.map(|last| format!("{table}:{last} ")));
    }
    Ok(Glance { started, revision })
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
