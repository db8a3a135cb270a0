//! The way from each store format to the next. A new store is made as format 1 and taken the same way.

use rusqlite::Connection;

/// The first takes format 1 to format 2, and so on. Once released, an entry never changes.
pub const MIGRATIONS: &[&str] = &[
    // A blob may be compressed, with raw DEFLATE.
    "ALTER TABLE blobs ADD COLUMN deflated INTEGER NOT NULL DEFAULT 0",
    // A set of grades may patch a whole set. It then holds only the grades that changed, each with the row it replaces.
    // An audit by sample keeps its draws.
    "ALTER TABLE grade_sets ADD COLUMN patches INTEGER;
     ALTER TABLE grades ADD COLUMN replaces INTEGER;
     CREATE INDEX grades_by_replaced ON grades (replaces) WHERE replaces IS NOT NULL;
     CREATE TABLE draws (id INTEGER PRIMARY KEY, draw TEXT NOT NULL) STRICT",
];

pub fn format_after(migrations: &[&str]) -> u32 {
    1 + migrations.len() as u32
}

/// Brings a store of `format` up to date.
pub fn apply(sql: &Connection, format: u32, migrations: &[&str]) -> rusqlite::Result<()> {
    migrations.iter().skip(format as usize - 1).try_for_each(|migration| sql.execute_batch(migration))?;
    sql.pragma_update(None, "user_version", format_after(migrations))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::store::{Access, STORE_FILE, Store};

    fn stored() -> (tempfile::TempDir, impl Fn() -> Vec<u8>) {
        let folder = tempfile::tempdir().unwrap();
        Store::create(folder.path()).unwrap().seal("1").unwrap();
        let file = folder.path().join(STORE_FILE);
        (folder, move || std::fs::read(&file).unwrap())
    }

    #[test]
    fn a_reader_migrates_a_copy_and_a_writer_the_store_itself_once() {
        let ((folder, bytes), later) = (stored(), [MIGRATIONS, &["UPDATE manifest SET json = json + 1"]].concat());
        let manifest = |access| Store::open_through(folder.path(), access, &later).unwrap().manifest::<u32>().unwrap();
        let before = bytes();
        assert_eq!((manifest(Access::Read), bytes()), (2, before));
        assert_eq!([Access::Write, Access::Write, Access::Read].map(manifest), [2, 2, 2]);
        assert!(Store::open(folder.path(), Access::Read).is_err_and(|problem| problem.cause.contains("newer")));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let (folder, _) = stored();
        let later = [MIGRATIONS, &["UPDATE manifest SET json = 2", "UPDATE absent SET json = 3"]].concat();
        assert!(Store::open_through(folder.path(), Access::Write, &later).is_err());
        assert_eq!(Store::open(folder.path(), Access::Read).unwrap().manifest::<u32>().unwrap(), 1);
    }
}
