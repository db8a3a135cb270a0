//! One SQLite file per run: frozen inputs, calls, grades and rulings. No other module has SQL.

mod blobs;
pub mod calls;
mod draws;
pub mod glance;
pub mod grades;
mod migration;
mod rows;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde::de::DeserializeOwned;

use crate::support::digest::Digest;
use crate::support::error::Problem;
use migration::{MIGRATIONS, format_after};

const STORE_FILE: &str = "run.sqlite";
const LOCK_FILE: &str = ".lock";
/// "BLND", by which SQLite files of other programs are told apart.
const APPLICATION_ID: u32 = 0x424c_4e44;

pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// Held for as long as this process may write. The system lets go of it however the process ends.
    lock: Option<File>,
    /// The folder of a reader's own copy, where the run itself cannot be read as it is.
    copy: Option<tempfile::TempDir>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

impl Store {
    /// Makes a run in `folder`, which must be new or empty. It is not a run until [`Store::seal`].
    pub fn create(folder: &Path) -> Result<Arc<Store>, Problem> {
        Store::check_vacant(folder)?;
        std::fs::create_dir_all(folder).map_err(|error| Problem::io(folder, "create the folder", &error))?;
        let (lock, path) = (lock(folder)?, folder.join(STORE_FILE));
        File::create_new(&path).map_err(|error| Problem::io(&path, "create it", &error))?;
        let connection = Connection::open(&path).map_err(|error| explain(&path, &error))?;
        Store { path, connection: Mutex::new(connection), lock: Some(lock), copy: None }.with_tables()
    }

    /// A store that is thrown away, for calls that belong to no run.
    pub fn temporary() -> Result<Arc<Store>, Problem> {
        let path = PathBuf::from("(temporary store)");
        let connection = Connection::open_in_memory().map_err(|error| explain(&path, &error))?;
        Store { path, connection: Mutex::new(connection), lock: None, copy: None }.with_tables()
    }

    pub fn check_vacant(folder: &Path) -> Result<(), Problem> {
        if folder.join(STORE_FILE).exists() {
            let remedy = "choose another `--out`, or continue that run with `blindrun resume`";
            return Err(Problem::new("there is already a run here", remedy).in_file(folder));
        }
        crate::files::tree::check_vacant(folder)
    }

    fn with_tables(self) -> Result<Arc<Store>, Problem> {
        self.with(|sql| {
            let (tables, changes) = (include_str!("schema.sql"), MIGRATIONS.join(";\n"));
            sql.execute_batch(&format!("BEGIN; PRAGMA application_id = {APPLICATION_ID}; {tables}{changes}"))
        })?;
        Ok(Arc::new(self))
    }

    /// Commits all that was put in since `create`, with the manifest that describes it.
    pub fn seal(&self, manifest: &str) -> Result<(), Problem> {
        self.with(|sql| {
            sql.execute("INSERT INTO manifest VALUES (?)", [manifest])?;
            sql.execute_batch(&format!("PRAGMA user_version = {}; COMMIT", format_after(MIGRATIONS)))
        })?;
        self.log_ahead()
    }

    /// A write-ahead log lets others read during a run, and survives a kill without a sync for every call.
    fn log_ahead(&self) -> Result<(), Problem> {
        self.with(|sql| sql.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"))
    }

    /// A writer brings a store of an older format up to date. A reader does that to a copy, and leaves the run as it is.
    pub fn open(folder: &Path, access: Access) -> Result<Arc<Store>, Problem> {
        Store::open_through(folder, access, MIGRATIONS).map(Arc::new)
    }

    fn open_through(folder: &Path, access: Access, migrations: &[&str]) -> Result<Store, Problem> {
        let path = folder.join(STORE_FILE);
        if !path.is_file() {
            return Err(Problem::new("there is no run here", format!("name a run's folder, which holds {STORE_FILE}"))
                .in_file(folder));
        }
        let lock = (access == Access::Write).then(|| lock(folder)).transpose()?;
        let mut store = Store { connection: connect(&path)?, path, lock: None, copy: None };
        // A killed run's log must be recovered before it can be read, which a read-only folder does not allow.
        if access == Access::Read && store.format(u32::MAX).is_err() {
            store.move_to_copy()?;
        }
        let format = store.format(format_after(migrations))?;
        store.lock = lock;
        if format < format_after(migrations) {
            if access == Access::Read && store.copy.is_none() {
                store.move_to_copy()?;
            }
            store.atomically(|sql| migration::apply(sql, format, migrations))?;
        }
        match access {
            Access::Write => store.log_ahead()?,
            Access::Read => store.with(|sql| sql.execute_batch("PRAGMA query_only = ON"))?,
        }
        Ok(store)
    }

    /// Keeps other processes from writing until the result is dropped.
    pub fn exclude_writers(&self) -> Result<File, Problem> {
        lock(self.path.parent().unwrap_or(&self.path))
    }

    /// Lets a reader write for the length of `work`, which is far quicker than opening a large run again.
    pub fn while_writing<T, E: From<Problem>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _lock = self.exclude_writers()?;
        if self.copy.is_some() {
            return Err(Problem::new("the store cannot be written", "check its permissions")
                .in_file(&self.path)
                .into());
        }
        self.with(|sql| sql.execute_batch("PRAGMA query_only = OFF"))?;
        let result = self.abandon_own_flights().map_err(E::from).and_then(|()| work());
        self.with(|sql| sql.execute_batch("PRAGMA query_only = ON"))?;
        result
    }

    pub fn is_copy(&self) -> bool {
        self.copy.is_some()
    }

    /// Changes when a reader must open the run again: with a new manifest or, for a copy, with any write to the original.
    pub fn edition(&self) -> Result<String, Problem> {
        let manifests: i64 = self.with(|sql| sql.query_row("SELECT count(*) FROM manifest", [], |row| row.get(0)))?;
        let written = self.copy.as_ref().and_then(|_| self.path.metadata().and_then(|file| file.modified()).ok());
        Ok(format!("{manifests} {written:?}"))
    }

    /// Goes on with a temporary copy of the file, and of the log that a killed run leaves beside it.
    fn move_to_copy(&mut self) -> Result<(), Problem> {
        let failed = |error: std::io::Error| Problem::io(&self.path, "copy it to a temporary folder", &error);
        let folder = tempfile::tempdir().map_err(failed)?;
        for name in [STORE_FILE.to_owned(), format!("{STORE_FILE}-wal")] {
            if let Ok(mut original) = File::open(self.path.with_file_name(&name)) {
                let mut copy = File::create_new(folder.path().join(name)).map_err(failed)?;
                std::io::copy(&mut original, &mut copy).map_err(failed)?;
            }
        }
        self.connection = connect(&folder.path().join(STORE_FILE))?;
        self.copy = Some(folder);
        Ok(())
    }

    /// The store's format, if it is one of ours and no later than `newest`.
    fn format(&self, newest: u32) -> Result<u32, Problem> {
        let number = |name| self.with(|sql| sql.pragma_query_value(None, name, |row| row.get::<_, i64>(0)));
        let (cause, remedy) = match (number("application_id")?, number("user_version")?) {
            (0, 0) => (
                "the run was stopped before its inputs were stored, so it made no call".to_owned(),
                "delete the folder and run again",
            ),
            (id, _) if id != i64::from(APPLICATION_ID) => {
                ("this is not a blindrun store".to_owned(), "name a run's folder")
            }
            (_, format) if format > i64::from(newest) => (
                format!(
                    "the run has store format {format}, from a newer version; this one reads up to format {newest}"
                ),
                "upgrade blindrun",
            ),
            (_, format @ 1..) => return Ok(format as u32),
            (_, format) => return Err(self.damaged(format!("no version wrote format {format}"))),
        };
        Err(Problem::new(cause, remedy).in_file(&self.path))
    }

    /// Puts another manifest in force. The earlier ones are kept.
    pub fn add_manifest(&self, manifest: &str) -> Result<(), Problem> {
        self.with(|sql| sql.execute("INSERT INTO manifest VALUES (?)", [manifest]).map(drop))
    }

    /// When the run in `folder` began, if there is one and it matched `lock`. It reads nothing else, and so is quick.
    pub fn start_under_lock(folder: &Path, lock: Digest) -> Option<String> {
        let path = Some(folder.join(STORE_FILE)).filter(|path| path.is_file())?;
        let sql = connect(&path).ok()?.into_inner().ok()?;
        // The run that asks may itself be among them, with its inputs not yet committed.
        sql.busy_timeout(std::time::Duration::ZERO).ok()?;
        let query = "SELECT json ->> 'started' FROM manifest WHERE json ->> '$.preregistration.lock' = ?";
        sql.query_row(query, [lock.to_string()], |row| row.get(0)).ok()
    }

    pub fn manifest<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        self.with(|sql| sql.query_row("SELECT json FROM manifest ORDER BY rowid DESC LIMIT 1", [], |row| json(row, 0)))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Problem> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut connection).map_err(|error| explain(&self.path, &error))
    }

    /// Does all of `work` or none of it.
    fn atomically<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Problem> {
        self.with(|sql| {
            let savepoint = sql.savepoint()?;
            let value = work(&savepoint)?;
            savepoint.commit().map(|()| value)
        })
    }

    pub fn damaged(&self, why: impl std::fmt::Display) -> Problem {
        damaged(&self.path, why)
    }
}

impl Drop for Store {
    /// Leaves a finished run as one file that opens from read-only media. With a reader attached this fails, harmlessly.
    fn drop(&mut self) {
        if self.lock.is_some() {
            let _ = self.with(|sql| sql.execute_batch("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE"));
        }
    }
}

fn connect(path: &Path) -> Result<Mutex<Connection>, Problem> {
    // Even a reader may have to recover the log of a killed run; on read-only media SQLite does without.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let open = || {
        let sql = Connection::open_with_flags(path, flags)?;
        // Otherwise SQLite plans a query anew for each set of values, which takes longer than running it.
        sql.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map(|_| Mutex::new(sql))
    };
    open().map_err(|error| explain(path, &error))
}

fn lock(folder: &Path) -> Result<File, Problem> {
    let path = folder.join(LOCK_FILE);
    let file = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .map_err(|error| Problem::io(&path, "create it", &error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(std::fs::TryLockError::WouldBlock) => {
            Err(Problem::new("another process is writing this run", "wait for it to end, or stop it").in_file(folder))
        }
        Err(std::fs::TryLockError::Error(error)) => Err(Problem::io(&path, "lock it", &error)),
    }
}

fn json<T: DeserializeOwned>(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<T> {
    let unreadable =
        |error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, Box::new(error));
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(unreadable)
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Problem {
    Problem::new(format!("the store is damaged: {why}"), "restore the run's folder from a copy").in_file(path)
}

fn explain(path: &Path, error: &rusqlite::Error) -> Problem {
    let (cause, remedy) = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            let remedy = "free some space, then `blindrun resume`; every stored call is kept";
            return Problem::new(format!("the disk is full or failing: {error}"), remedy).in_file(path).of_harness();
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            ("the store cannot be written", "check its permissions")
        }
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            ("another program holds the store", "close that program")
        }
        Some(ErrorCode::TooBig) => ("a file is too large to store", "keep each file under 1 GB"),
        _ => return damaged(path, error),
    };
    Problem::new(format!("{cause}: {error}"), remedy).in_file(path)
}
