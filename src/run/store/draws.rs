//! The draws of a run's audit. Their shape belongs to the module that makes them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, json};
use crate::support::digest::to_json;
use crate::support::error::Problem;

impl Store {
    pub fn add_draw(&self, draw: &impl Serialize) -> Result<(), Problem> {
        self.with(|sql| sql.execute("INSERT INTO draws (draw) VALUES (?)", [to_json(draw)]).map(drop))
    }

    pub fn draw_count(&self) -> Result<u32, Problem> {
        self.with(|sql| sql.query_row("SELECT count(*) FROM draws", [], |row| row.get(0)))
    }

    /// Every draw, oldest first.
    pub fn draws<D: DeserializeOwned>(&self) -> Result<Vec<D>, Problem> {
        self.with(|sql| sql.prepare("SELECT draw FROM draws ORDER BY id")?.query_map([], |row| json(row, 0))?.collect())
    }
}
