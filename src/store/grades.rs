//! Sets of grades, and rulings. Their shapes belong to the modules that make them.

use rayon::prelude::*;
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, json};
use crate::digest::to_json;
use crate::error::Problem;

/// A set of grades that is being written. Readers see none of it until it is finished.
pub struct NewGradeSet<'a> {
    store: &'a Store,
    id: i64,
}

impl NewGradeSet<'_> {
    /// Adds grades that are already JSON, so that they can be serialised in parallel.
    pub fn add(&self, grades: impl IntoIterator<Item = String>) -> Result<(), Problem> {
        self.store.with(|sql| {
            let mut insert = sql.prepare_cached("INSERT INTO grades (grade_set, grade) VALUES (?, ?)")?;
            grades.into_iter().try_for_each(|grade| insert.execute((self.id, grade)).map(drop))
        })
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
    pub fn begin_grade_set(&self, head: &impl Serialize) -> Result<NewGradeSet<'_>, Problem> {
        self.with(|sql| sql.execute_batch("BEGIN"))?;
        let mut set = NewGradeSet { store: self, id: 0 };
        set.id = self.with(|sql| sql.prepare("INSERT INTO grade_sets (head) VALUES (?)")?.insert([to_json(head)]))?;
        Ok(set)
    }

    /// The ID and head of every set, oldest first.
    pub fn grade_sets<H: DeserializeOwned>(&self) -> Result<Vec<(i64, H)>, Problem> {
        let query = "SELECT id, head FROM grade_sets ORDER BY id";
        self.with(|sql| sql.prepare(query)?.query_map([], |row| Ok((row.get(0)?, json(row, 1)?)))?.collect())
    }

    /// The grades of a set in the order in which they were added, with few in memory at a time.
    pub fn grades<G: DeserializeOwned + Send>(&self, set: i64) -> impl Iterator<Item = Result<G, Problem>> {
        let query = "SELECT id, grade FROM grades WHERE grade_set = ? AND id > ? ORDER BY id LIMIT 128";
        let mut after = Some(0);
        let next_page = move || {
            let from = after.take()?;
            let read = |sql: &mut Connection| {
                sql.prepare_cached(query)?.query_map([set, from], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
            };
            Some(match self.with::<Vec<(i64, String)>>(read) {
                Ok(page) => {
                    after = page.last().map(|(id, _)| *id);
                    page.par_iter()
                        .map(|(_, grade)| serde_json::from_str(grade).map_err(|error| self.damaged(error)))
                        .collect()
                }
                Err(problem) => vec![Err(problem)],
            })
        };
        std::iter::from_fn(next_page).flatten()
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
