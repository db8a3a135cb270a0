//! Sets of grades, and rulings. Their shapes belong to the modules that make them.
//!
//! A set is whole, or a patch: the set before it with some grades replaced. Both are read alike, by position.

use std::ops::Range;

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, json};
use crate::support::digest::to_json;
use crate::support::error::Problem;

/// The positions of all grades of a set.
pub const EVERY_POSITION: Range<usize> = 0..u32::MAX as usize;

/// A set of grades that is being written. Readers see none of it until it is finished.
pub struct NewGradeSet<'a> {
    store: &'a Store,
    id: i64,
}

/// A set of grades, for reading some of them.
pub struct StoredGradeSet<'a> {
    store: &'a Store,
    id: i64,
    base: Base,
}

/// The whole set that lies under a set. Its rows were written in one go, so a grade's row is `first_row` + its position.
#[derive(Clone, Copy, PartialEq)]
struct Base {
    set: i64,
    first_row: i64,
}

impl StoredGradeSet<'_> {
    pub fn at<G: DeserializeOwned>(&self, position: usize) -> Result<G, Problem> {
        let page = self.store.page(self.id, self.base, position..position + 1)?;
        self.store.parsed(page.first().ok_or_else(|| self.store.damaged("a grade is missing"))?)
    }
}

impl NewGradeSet<'_> {
    /// Adds grades that are already JSON, so that they can be serialised in parallel.
    pub fn add(&self, grades: impl IntoIterator<Item = String>) -> Result<(), Problem> {
        self.store.with(|sql| {
            let mut insert = sql.prepare_cached("INSERT INTO grades (grade_set, grade) VALUES (?, ?)")?;
            grades.into_iter().try_for_each(|grade| insert.execute((self.id, grade)).map(drop))
        })
    }

    /// For a patch: puts a grade at each of these positions, unless the same one is there.
    pub fn replace(&self, grades: impl IntoIterator<Item = (usize, String)>) -> Result<(), Problem> {
        let base = self.store.base_of(self.id)?;
        for (position, grade) in grades {
            if self.store.page(self.id, base, position..position + 1)?.first() != Some(&grade) {
                let insert = "INSERT INTO grades (grade_set, grade, replaces) VALUES (?, ?, ?)";
                let row = (self.id, grade, base.first_row + position as i64);
                self.store.with(|sql| sql.prepare_cached(insert)?.execute(row))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<i64, Problem> {
        self.store.with(|sql| sql.execute_batch("COMMIT")).map(|()| self.id)
    }
}

impl Drop for NewGradeSet<'_> {
    fn drop(&mut self) {
        let _ = self.store.with(|sql| if sql.is_autocommit() { Ok(()) } else { sql.execute_batch("ROLLBACK") });
    }
}

impl Store {
    /// `patches` is the latest set, if the new one is to be a patch.
    pub fn begin_grade_set(&self, head: &impl Serialize, patches: Option<i64>) -> Result<NewGradeSet<'_>, Problem> {
        let base = patches.map(|set| self.base_of(set)).transpose()?.map(|base| base.set);
        self.with(|sql| sql.execute_batch("BEGIN"))?;
        let mut set = NewGradeSet { store: self, id: 0 };
        let insert = "INSERT INTO grade_sets (head, patches) VALUES (?, ?)";
        set.id = self.with(|sql| sql.prepare(insert)?.insert((to_json(head), base)))?;
        Ok(set)
    }

    pub fn latest_grade_set<H: DeserializeOwned>(&self) -> Result<Option<(i64, H)>, Problem> {
        let query = "SELECT id, head FROM grade_sets ORDER BY id DESC LIMIT 1";
        self.with(|sql| sql.prepare_cached(query)?.query_row([], |row| Ok((row.get(0)?, json(row, 1)?))).optional())
    }

    /// The ID and head of every set, oldest first.
    pub fn grade_sets<H: DeserializeOwned>(&self) -> Result<Vec<(i64, H)>, Problem> {
        let query = "SELECT id, head FROM grade_sets ORDER BY id";
        self.with(|sql| sql.prepare(query)?.query_map([], |row| Ok((row.get(0)?, json(row, 1)?)))?.collect())
    }

    fn base_of(&self, set: i64) -> Result<Base, Problem> {
        let query = "SELECT whole, coalesce((SELECT min(id) FROM grades WHERE grade_set = whole), 0) \
                     FROM (SELECT coalesce(patches, id) AS whole FROM grade_sets WHERE id = ?)";
        let base = |row: &rusqlite::Row<'_>| Ok(Base { set: row.get(0)?, first_row: row.get(1)? });
        self.with(|sql| sql.prepare_cached(query)?.query_row([set], base))
    }

    /// The JSON of a set's grades at the first few of these positions.
    fn page(&self, set: i64, base: Base, positions: Range<usize>) -> Result<Vec<String>, Problem> {
        let query = "SELECT coalesce((SELECT grade FROM grades WHERE replaces = whole.id AND +grade_set <= ? \
                                      ORDER BY id DESC LIMIT 1), whole.grade) \
                     FROM grades AS whole WHERE whole.grade_set = ? AND whole.id >= ? AND whole.id < ? \
                     ORDER BY whole.id LIMIT 64";
        let [from, to] = [positions.start, positions.end].map(|position| base.first_row + position as i64);
        let read = |sql: &mut Connection| {
            sql.prepare_cached(query)?.query_map([set, base.set, from, to], |row| row.get(0))?.collect()
        };
        self.with(read)
    }

    /// The JSON of a set's grades at these positions, with few in memory at a time.
    fn pages(
        &self,
        set: i64,
        mut positions: Range<usize>,
    ) -> Result<impl Iterator<Item = Result<Vec<String>, Problem>>, Problem> {
        let base = self.base_of(set)?;
        Ok(std::iter::from_fn(move || {
            let page = (!positions.is_empty()).then(|| self.page(set, base, positions.clone()))?;
            let length = page.as_ref().map_or(0, Vec::len);
            positions.start = if length == 0 { positions.end } else { positions.start + length };
            Some(page)
        }))
    }

    fn parsed<G: DeserializeOwned>(&self, grade: &str) -> Result<G, Problem> {
        serde_json::from_str(grade).map_err(|error| self.damaged(error))
    }

    pub fn grade_set(&self, set: i64) -> Result<StoredGradeSet<'_>, Problem> {
        Ok(StoredGradeSet { store: self, id: set, base: self.base_of(set)? })
    }

    /// Visits a set's grades at these positions in order, while another thread reads ahead.
    pub fn each_grade<G: DeserializeOwned + Send>(
        &self,
        set: i64,
        positions: Range<usize>,
        mut visit: impl FnMut(G),
    ) -> Result<(), Problem> {
        let (sender, pages) = std::sync::mpsc::sync_channel::<Result<Vec<G>, Problem>>(1);
        let texts = self.pages(set, positions)?;
        std::thread::scope(|scope| {
            let parse = |page: Result<Vec<String>, Problem>| page?.iter().map(|grade| self.parsed(grade)).collect();
            scope.spawn(move || texts.map(parse).try_for_each(|page| sender.send(page)).is_ok());
            pages.into_iter().try_for_each(|page| page.map(|grades| grades.into_iter().for_each(&mut visit)))
        })
    }

    /// The positions at which patches have replaced a grade since `before`; `None` if a whole set has come between.
    pub fn patched_between(&self, [before, after]: [i64; 2]) -> Result<Option<Vec<usize>>, Problem> {
        let base = self.base_of(before)?;
        if base != self.base_of(after)? {
            return Ok(None);
        }
        let query = "SELECT DISTINCT replaces - ? AS position FROM grades WHERE grade_set > ? AND grade_set <= ? \
                     ORDER BY position";
        let position = |row: &rusqlite::Row<'_>| Ok(row.get::<_, u32>(0)? as usize);
        self.with(|sql| sql.prepare_cached(query)?.query_map([base.first_row, before, after], position)?.collect())
            .map(Some)
    }

    /// Visits each pair of grades, one from each set, that differ. Most do not, and are never parsed.
    pub fn each_difference<G: DeserializeOwned>(
        &self,
        sets: [i64; 2],
        mut visit: impl FnMut(G, G),
    ) -> Result<(), Problem> {
        let stretches = match self.patched_between(sets)? {
            Some(positions) => positions.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect(),
            None => vec![EVERY_POSITION],
        };
        for positions in stretches {
            for (before, after) in self.pages(sets[0], positions.clone())?.zip(self.pages(sets[1], positions)?) {
                for (before, after) in before?.iter().zip(&after?).filter(|(before, after)| before != after) {
                    visit(self.parsed(before)?, self.parsed(after)?);
                }
            }
        }
        Ok(())
    }

    pub fn ruling_count(&self) -> Result<usize, Problem> {
        self.with(|sql| sql.query_row("SELECT count(*) FROM rulings", [], |row| Ok(row.get::<_, u32>(0)? as usize)))
    }

    /// Adds all of these rulings, each with its case, or none.
    pub fn add_rulings<R: Serialize>(&self, rulings: &[(String, R)]) -> Result<(), Problem> {
        self.atomically(|sql| {
            let mut insert = sql.prepare("INSERT INTO rulings (case_name, ruling) VALUES (?, ?)")?;
            rulings.iter().try_for_each(|(case, ruling)| insert.execute((case, to_json(ruling))).map(drop))
        })
    }

    /// Every ruling with its case, oldest first.
    pub fn rulings<R: DeserializeOwned>(&self) -> Result<Vec<(String, R)>, Problem> {
        let query = "SELECT case_name, ruling FROM rulings ORDER BY id";
        self.with(|sql| sql.prepare(query)?.query_map([], |row| Ok((row.get(0)?, json(row, 1)?)))?.collect())
    }
}
