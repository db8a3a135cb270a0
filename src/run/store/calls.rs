//! The ledger of calls.

use rusqlite::OptionalExtension;

use super::{Store, json};
use crate::agent::Ticket;
use crate::protocol::Role;
use crate::protocol::call::{Failure, Usage};
use crate::protocol::reply::Written;
use crate::sandbox::Isolation;
use crate::sandbox::scratch::{CommandEnding, Purpose};
use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;

/// What is known of a call, apart from its output. Digests name blobs and trees in the same store.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub callee: Callee,
    /// The exact request; for a command, its words.
    pub request: Digest,
    pub started: String,
    pub failure: Option<Failure>,
    pub usage: Usage,
    pub seconds: f64,
    pub waited: f64,
    pub model: Option<String>,
    pub isolation: Option<Isolation>,
    /// The model could run commands without asking for probes.
    pub has_own_shell: bool,
    /// Its failure is the runtime's, as when a program left no answer file, so no later reader can undo it.
    pub failed_unread: bool,
    /// The HTTP exchanges with the provider, as a JSON list.
    pub wire: Option<Digest>,
    /// The agent's context after this turn, and its size.
    pub context: Option<(Digest, u64)>,
    /// The files after a repair, or a command's output folder.
    pub files: Option<Digest>,
    pub ending: Option<CommandEnding>,
    /// What workers know the call by, if it was sent to them.
    pub ticket: Option<Ticket>,
    /// The reply is a review for a person, which is split into findings whenever it is graded.
    pub is_text: bool,
    /// The run that made it and paid for it, if that is not this one.
    pub reused_from: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    Agent { agent: String, role: Role },
    Command { role: Purpose },
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The reply, where it is not all of `stdout`.
    pub answer: Option<Vec<u8>>,
}

impl Output {
    pub fn written(&self, is_text: bool) -> Written<'_> {
        Written { stdout: &self.stdout, answer: self.answer.as_deref(), is_text }
    }

    pub fn reply(&self) -> &[u8] {
        self.answer.as_deref().unwrap_or(&self.stdout)
    }
}

#[derive(Clone, Debug)]
pub struct StoredCall {
    pub id: i64,
    pub unit: String,
    pub step: String,
    pub record: Record,
}

/// A call that has started.
pub struct StartedCall(i64);

fn stored_call(row: &rusqlite::Row<'_>) -> rusqlite::Result<StoredCall> {
    Ok(StoredCall { id: row.get(0)?, unit: row.get(1)?, step: row.get(2)?, record: json(row, 3)? })
}

impl Store {
    /// Notes that a call starts. `if_lost` becomes its record should it never end.
    pub fn begin_call(&self, unit: &str, step: &str, if_lost: &Record) -> Result<StartedCall, Problem> {
        let insert = "INSERT INTO flights (unit, step, record) VALUES (?, ?, ?)";
        self.with(|sql| sql.prepare_cached(insert)?.insert((unit, step, to_json(if_lost)))).map(StartedCall)
    }

    pub fn end_call(&self, started: StartedCall, record: &Record, output: &Output) -> Result<(), Problem> {
        self.atomically(|sql| {
            let insert = "INSERT INTO calls (unit, step, record, stdout, stderr, answer) SELECT unit, step, ?, ?, ?, ? FROM flights WHERE id = ?";
            sql.prepare_cached(insert)?.insert((to_json(record), &output.stdout, &output.stderr, &output.answer, started.0))?;
            sql.prepare_cached("DELETE FROM flights WHERE id = ?")?.execute([started.0]).map(drop)
        })
    }

    /// Records as lost the calls that died with an earlier process. Those that workers have may yet be collected.
    pub fn abandon_own_flights(&self) -> Result<(), Problem> {
        let lose = "INSERT INTO calls (unit, step, record, stdout, stderr) SELECT unit, step, record, x'', x'' FROM flights WHERE record ->> 'ticket' IS NULL;
                    DELETE FROM flights WHERE record ->> 'ticket' IS NULL";
        self.atomically(|sql| sql.execute_batch(lose))
    }

    /// The unit of each call that is in flight.
    pub fn units_in_flight(&self) -> Result<Vec<String>, Problem> {
        self.with(|sql| sql.prepare_cached("SELECT unit FROM flights")?.query_map([], |row| row.get(0))?.collect())
    }

    /// The call that is in flight for a step, with the record that it gets if it never ends.
    pub fn flight_of(&self, unit: &str, step: &str) -> Result<Option<(StartedCall, Record)>, Problem> {
        let query = "SELECT id, record FROM flights WHERE unit = ? AND step = ?";
        let started = |row: &rusqlite::Row<'_>| Ok((StartedCall(row.get(0)?), json(row, 1)?));
        self.with(|sql| sql.prepare_cached(query)?.query_row((unit, step), started).optional())
    }

    /// Records as lost every call that is still in flight.
    pub fn abandon_flights(&self) -> Result<(), Problem> {
        let lose = "INSERT INTO calls (unit, step, record, stdout, stderr) SELECT unit, step, record, x'', x'' FROM flights; DELETE FROM flights";
        self.atomically(|sql| sql.execute_batch(lose))
    }

    /// Every call of a unit, oldest first. Those in flight come last, as they would stand if lost, with ID 0.
    pub fn calls_of(&self, unit: &str) -> Result<Vec<StoredCall>, Problem> {
        let query = "SELECT id, step, record, 0 FROM calls WHERE unit = ?1 \
                     UNION ALL SELECT id, step, record, 1 FROM flights WHERE unit = ?1";
        let columns = |row: &rusqlite::Row<'_>| Ok((row.get(3)?, row.get(0)?, row.get(1)?, row.get(2)?));
        let mut rows: Vec<(bool, i64, String, String)> =
            self.with(|sql| sql.prepare_cached(query)?.query_map([unit], columns)?.collect())?;
        rows.sort_unstable();
        // Parsed once the connection is free again, since every grading thread comes through here.
        let call = |(is_in_flight, id, step, record): (bool, i64, String, String)| {
            let record = serde_json::from_str(&record).map_err(|error| self.damaged(error))?;
            Ok(StoredCall { id: if is_in_flight { 0 } else { id }, unit: unit.to_owned(), step, record })
        };
        rows.into_iter().map(call).collect()
    }

    /// Visits every ended call, oldest first, with few in memory at a time.
    pub fn each_call<E: From<Problem>>(&self, mut visit: impl FnMut(StoredCall) -> Result<(), E>) -> Result<(), E> {
        let query = "SELECT id, unit, step, record FROM calls WHERE id > ? ORDER BY id LIMIT 512";
        let mut after = 0;
        loop {
            let page: Vec<StoredCall> =
                self.with(|sql| sql.prepare_cached(query)?.query_map([after], stored_call)?.collect())?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.id;
            page.into_iter().try_for_each(&mut visit)?;
        }
    }

    pub fn output(&self, call: &StoredCall) -> Result<Output, Problem> {
        if call.id == 0 {
            return Ok(Output::default());
        }
        let output =
            |row: &rusqlite::Row<'_>| Ok(Output { stdout: row.get(0)?, stderr: row.get(1)?, answer: row.get(2)? });
        self.with(|sql| {
            sql.prepare_cached("SELECT stdout, stderr, answer FROM calls WHERE id = ?")?.query_row([call.id], output)
        })
    }

    /// The number of ended calls, which is also the ID of the last.
    pub fn call_count(&self) -> Result<u64, Problem> {
        self.with(|sql| sql.query_row("SELECT coalesce(max(id), 0) FROM calls", [], |row| row.get::<_, i64>(0)))
            .map(i64::unsigned_abs)
    }
}
