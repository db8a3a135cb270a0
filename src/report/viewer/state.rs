//! A run as the viewer sees it: read as it grows, and held for writing only for the moment of a ruling.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::audit::SampleOrder;
use super::card::rulings_by;
use super::reading::RunReading;
use super::rulings::{RecordedRuling, Undoing};
use crate::corpus::ruling::{Decision, Ruling};
use crate::grade::standard::Standard;
use crate::grade::unit::Unit;
use crate::report::html::evidence::EvidenceWriter;
use crate::run::adjudication::{self, Item};
use crate::run::grade_patch::reaches_whole_case;
use crate::run::units::UnitRunner;
use crate::run::{Access, Run};
use crate::support::digest::{Digest, to_json};
use crate::support::error::{Error, Problem};

/// Of one cell.
const EVIDENCE_BYTES: usize = 128 << 20;
/// Another viewer's ruling is over within this, and is worth waiting for. A run that is going is not.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub struct Viewer {
    /// Who is ruling, unless the page says.
    by: String,
    /// With its edition when it was opened. It has a lock of its own, so that evidence never waits for grading.
    run: Mutex<(Arc<Run>, String)>,
    /// Its lock also keeps one ruling from being refused because of another.
    sitting: Mutex<Sitting>,
}

#[derive(Default)]
struct Sitting {
    reading: Option<RunReading>,
    /// How many rulings it has recorded, and the set of grades that the last of them made.
    recorded: usize,
    last_set: Option<i64>,
}

impl Sitting {
    fn reading(&mut self, run: &Arc<Run>) -> Result<&mut RunReading, Problem> {
        let earlier = self.reading.take().filter(|reading| Arc::ptr_eq(&reading.run, run));
        Ok(self.reading.insert(earlier.map_or_else(|| RunReading::of(Arc::clone(run)), RunReading::caught_up)?))
    }
}

fn opened(folder: &Path) -> Result<(Arc<Run>, String), Error> {
    let run = Run::open(folder, Access::Read)?;
    let edition = run.edition()?;
    Ok((Arc::new(run), edition))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Viewer {
    pub fn open(folder: &Path, by: String) -> Result<Viewer, Error> {
        Ok(Viewer { by, run: Mutex::new(opened(folder)?), sitting: Mutex::default() })
    }

    pub fn run(&self) -> Result<Arc<Run>, Error> {
        let mut run = locked(&self.run);
        if run.0.edition()? != run.1 {
            *run = opened(run.0.folder())?;
        }
        Ok(Arc::clone(&run.0))
    }

    /// The run, once no other process is writing it or the wait has been too long.
    pub fn run_at_rest(&self) -> Result<Arc<Run>, Error> {
        let (run, began) = (self.run()?, Instant::now());
        while run.exclude_writers().is_err() && began.elapsed() < LONGEST_WAIT {
            std::thread::sleep(LONGEST_WAIT / 50);
        }
        self.run()
    }

    pub fn recorded(&self) -> usize {
        locked(&self.sitting).recorded
    }

    /// The state as JSON, or `null` if it is still the one of version `known`.
    pub fn state_since(&self, known: Option<&str>) -> Result<Bytes, Error> {
        let mut sitting = locked(&self.sitting);
        let reading = sitting.reading(&self.run()?)?;
        if known == Some(&reading.version) {
            return Ok(Bytes::from_static(b"null"));
        }
        Ok(reading.state(&self.by)?.0.clone())
    }

    pub fn card(&self, id: &str) -> Result<String, Error> {
        Ok(to_json(&locked(&self.sitting).reading(&self.run()?)?.card(id, &self.by)?))
    }

    pub fn rulings_by(&self, by: Option<&str>) -> Result<String, Error> {
        Ok(to_json(&rulings_by(&self.run()?.grades().standard()?, by.unwrap_or(&self.by).trim())))
    }

    pub fn unit(&self, unit: Unit) -> Result<Vec<u8>, Error> {
        let run = self.run()?;
        if !run.schedule().units().any(|planned| planned == unit) {
            return Err(Problem::new(format!("this run has no `{unit}`"), "open a cell of the grid").into());
        }
        let (standard, mut lines) = (run.grades().standard()?, Vec::new());
        let graded = UnitRunner::new(&run, &standard).grade(unit)?;
        EvidenceWriter::new(&run, &standard, &mut lines, EVIDENCE_BYTES).unit(&graded)?;
        Ok(lines)
    }

    pub fn packet(&self, case: &str, snapshot: &str) -> Result<Vec<u8>, Error> {
        let run = self.run()?;
        let packet = run.inputs().cases.get(case).and_then(|case| case.packets.get(snapshot));
        let unknown = || Problem::new(format!("this run has no snapshot `{case}/{snapshot}`"), "reload the page");
        let (standard, mut lines) = (run.grades().standard()?, Vec::new());
        EvidenceWriter::new(&run, &standard, &mut lines, EVIDENCE_BYTES).packet(packet.ok_or_else(unknown)?)?;
        Ok(lines)
    }

    pub fn file(&self, digest: Digest) -> Result<Vec<u8>, Error> {
        Ok(self.run()?.calls().content(digest)?)
    }

    /// Whether anything was recorded, which it is not if the same ruling already stands.
    pub fn rule(&self, decided: RecordedRuling) -> Result<bool, Error> {
        self.record(&decided.id.clone(), |standard, item| decided.ruling(standard, item, &self.by))
    }

    pub fn undo(&self, undoing: Undoing) -> Result<bool, Error> {
        self.record(&undoing.id.clone(), |standard, item| undoing.ruling(standard, item, &self.by))
    }

    /// Gives the number of rows that are then blank.
    pub fn draw_sample(&self, order: SampleOrder) -> Result<usize, Error> {
        self.write(|run, _| Ok(order.draw(run)?))
    }

    /// Refused, with nothing done, while another process is writing the run.
    fn write<T>(&self, work: impl FnOnce(&Arc<Run>, &mut Sitting) -> Result<T, Error>) -> Result<T, Error> {
        let mut sitting = locked(&self.sitting);
        let mut run = self.run_at_rest()?;
        if run.is_copy() {
            // Opening it for writing brings the run itself up to this version's format.
            drop(Run::open(run.folder(), Access::Write)?);
            *locked(&self.run) = opened(run.folder())?;
            run = self.run()?;
        }
        run.while_writing(|| work(&run, &mut sitting))
    }

    fn record(
        &self,
        id: &str,
        make: impl FnOnce(&Standard, &Item) -> Result<Option<Ruling>, Error>,
    ) -> Result<bool, Error> {
        self.write(|run, sitting| {
            let last_set = sitting.last_set;
            let reading = sitting.reading(run)?;
            let (id, item) = reading.item(id)?;
            let Some(ruling) = make(&reading.standard, &item)? else { return Ok(false) };
            let is_whole_case = ruling.decision == Decision::NewDefect
                || reaches_whole_case(&reading.standard, &item.case, &ruling.subject());
            let reached = reading.grades.set.map(|_| reading.grades.reached_by(id, &item.case, is_whole_case));
            let (rulings, continues) = ([(item.case, ruling)], last_set.is_some() && last_set == reading.grades.set);
            if run.grades().patch(&rulings, reached, continues).map_err(Error::Internal)?.is_none() {
                adjudication::record(run, &rulings).map_err(Error::Internal)?;
            }
            sitting.recorded += 1;
            sitting.last_set = run.grades().latest_grade_set()?.map(|(set, _)| set);
            Ok(true)
        })
    }
}
