//! A run's sets of grades: which standard is in force, and the grades under it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Run;
use super::assessing::AssessorTranscript;
use super::judge_transcript::Transcript;
use super::store::grades::EVERY_POSITION;
use super::units::UnitRunner;
use crate::experiment::plan::lock::{STATISTICS, first_version, is_first_version};
use crate::files::tree::Blob;
use crate::grade::Graded;
use crate::grade::change::{self, GradeChange};
use crate::grade::standard::{Answers, Standard};
use crate::grade::unit::Unit;
use crate::protocol::call::Failure;
use crate::protocol::text::READER;
use crate::score::tally::Tally;
use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;

/// Enough units to keep every core busy, and few enough that large replies do not pile up.
pub(super) const UNITS_AT_ONCE: usize = 128;

/// What a stored set of grades was made by, and from how much of the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GradeSetHead {
    pub at: String,
    pub occasion: Occasion,
    /// The grader's identity, as it was then.
    pub grader: Digest,
    /// The version of the reader of reviews in text; 0 before there was one.
    #[serde(default)]
    pub reader: u32,
    /// The blobs that hold the grader's profile and the keys.
    pub profile: Digest,
    pub answers: Digest,
    pub calls: u64,
    pub rulings: usize,
    /// Why the calls before it stopped early.
    pub stop: Option<Failure>,
    /// The version of the statistics that decide the gates on these grades. Only a regrade or an extension moves it.
    #[serde(default = "first_version", skip_serializing_if = "is_first_version")]
    pub statistics: u32,
    /// How often the run had been stopped early or extended.
    #[serde(default)]
    pub resizings: usize,
    /// Its rulings were made in one sitting with those of the set before it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub continues: bool,
}

/// The standard as it was last read, since reading what models have answered takes a pass over all calls.
#[derive(Default)]
pub struct LastStandard(Mutex<Option<(StandardSource, Standard)>>);

/// The number of calls, and the blobs of the profile and the keys.
type StandardSource = (u64, Option<[Digest; 2]>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// After `run` or `resume`.
    Calls,
    Regrade,
    Rulings,
}

/// A run's grades.
#[derive(Clone, Copy)]
pub struct Gradebook<'a> {
    pub(super) run: &'a Run,
}

impl Gradebook<'_> {
    pub fn grade_sets(&self) -> Result<Vec<(i64, GradeSetHead)>, Problem> {
        self.run.store.grade_sets()
    }

    pub fn latest_grade_set(&self) -> Result<Option<(i64, GradeSetHead)>, Problem> {
        self.run.store.latest_grade_set()
    }

    /// The grader and keys of the latest set, or the frozen ones, with every ruling so far.
    pub fn standard(&self) -> Result<Standard, Problem> {
        let head = self.latest_grade_set()?.map(|(_, head)| head);
        let source = (self.run.store.call_count()?, head.as_ref().map(|head| [head.profile, head.answers]));
        let last = || self.run.last_standard.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last().as_ref().filter(|(from, _)| *from == source).map(|(_, standard)| standard.clone());
        match known {
            Some(standard) => Ok(Standard { rulings: self.run.store.rulings()?, ..standard }),
            None => self.read_standard(head).inspect(|standard| *last() = Some((source, standard.clone()))),
        }
    }

    fn read_standard(&self, head: Option<GradeSetHead>) -> Result<Standard, Problem> {
        let (profile, mut answers): (_, BTreeMap<_, _>) = match head {
            None => (self.run.inputs.grader.clone(), BTreeMap::new()),
            Some(head) => {
                let answers = serde_json::from_str(&self.run.store.text(head.answers)?)
                    .map_err(|error| self.run.store.damaged(error))?;
                (self.run.store.text(head.profile)?, answers)
            }
        };
        // An extension may have added cases since.
        for (name, case) in &self.run.inputs.cases {
            answers.entry(name.clone()).or_insert_with(|| Answers::of(case));
        }
        self.standard_of(profile, answers)
    }

    /// Another grader or other keys, with this run's rulings and what its judge and assessor have said.
    pub fn standard_of(&self, profile: String, answers: BTreeMap<String, Answers>) -> Result<Standard, Problem> {
        let standard = Standard::new(profile, answers)?;
        Ok(Standard {
            rulings: self.run.store.rulings()?,
            judged: Transcript::read(self.run, standard.grader.rubric())?.answers(),
            judge_checks_finds: self.run.experiment().judge_checks_finds,
            assessed: AssessorTranscript::read(self.run)?.answers(),
            ..standard
        })
    }

    /// Grades every unit under `standard`, in order, and stores nothing. `digest` runs in parallel, and `take` gets its results.
    pub fn grade_with<T: Send>(
        &self,
        standard: &Standard,
        digest: impl Fn(Graded) -> T + Sync,
        mut take: impl FnMut(Vec<T>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let (runner, mut units) = (UnitRunner::new(self.run, standard), self.run.schedule.units());
        let mut ready = Vec::new();
        loop {
            let batch: Vec<Unit> = units.by_ref().take(UNITS_AT_ONCE).collect();
            if batch.is_empty() {
                return take(ready);
            }
            // One batch is taken while the next is graded.
            let mut graded = Ok(Vec::new());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| graded = batch.into_par_iter().map(|unit| runner.grade(unit).map(&digest)).collect());
                take(ready)
            })?;
            ready = graded?;
        }
    }

    /// Adds a set of grades under `standard`, which becomes the one in force. Earlier sets are kept.
    pub fn record_grades(
        &self,
        standard: &Standard,
        occasion: Occasion,
        stop: Option<Failure>,
    ) -> Result<i64, Problem> {
        let head = GradeSetHead {
            at: crate::support::clock::now(),
            occasion,
            grader: standard.grader.identity(),
            reader: READER,
            profile: self.run.store.put(&Blob::new(standard.profile.as_bytes()))?,
            answers: self.run.store.put(&Blob::new(to_json(&standard.answers)))?,
            calls: self.run.store.call_count()?,
            rulings: standard.rulings.len(),
            stop,
            statistics: if occasion == Occasion::Regrade {
                STATISTICS
            } else {
                super::design::analysis(self.run)?.version
            },
            resizings: self.run.manifest.resizings(),
            continues: false,
        };
        let set = self.run.store.begin_grade_set(&head, None)?;
        self.grade_with(standard, |graded| to_json(&graded), |grades| set.add(grades))?;
        set.finish()
    }

    /// Stores the grades as they stand, unless the latest set already holds them.
    pub fn keep_grades(&self) -> Result<(), Problem> {
        if self.current_grade_set()?.is_some() || self.patch(&[], None, false)?.is_some() {
            return Ok(());
        }
        let calls = self.run.store.call_count()?;
        let (occasion, stop) = match self.latest_grade_set()?.filter(|(_, head)| head.calls == calls && self.fits(head))
        {
            Some((_, head)) => (Occasion::Rulings, head.stop),
            None => (Occasion::Calls, None),
        };
        self.record_grades(&self.standard()?, occasion, stop).map(drop)
    }

    /// The latest set, unless calls or rulings have come since.
    pub fn current_grade_set(&self) -> Result<Option<(i64, GradeSetHead)>, Problem> {
        let (calls, rulings) = (self.run.store.call_count()?, self.run.store.ruling_count()?);
        Ok(self
            .latest_grade_set()?
            .filter(|(_, head)| (head.calls, head.rulings) == (calls, rulings) && self.fits(head)))
    }

    /// Whether a set is of the attempts that the run has now.
    pub(super) fn fits(&self, head: &GradeSetHead) -> bool {
        head.resizings == self.run.manifest.resizings()
    }

    /// Visits the grades as they stand, in order: the stored ones if they are current, and otherwise fresh ones.
    pub fn each_grade(&self, visit: impl FnMut(Graded)) -> Result<(), Problem> {
        match self.current_grade_set()? {
            Some((set, _)) => self.run.store.each_grade(set, EVERY_POSITION, visit),
            None => self.each_grade_under(&self.standard()?, visit),
        }
    }

    /// Visits a stored set's grades at these positions of the schedule.
    pub fn each_grade_in(&self, set: i64, positions: Range<usize>, visit: impl FnMut(Graded)) -> Result<(), Problem> {
        self.run.store.each_grade(set, positions, visit)
    }

    /// Where rulings have changed a grade from one set to a later one; `None` if all were graded anew.
    pub fn patched_between(&self, sets: [i64; 2]) -> Result<Option<Vec<usize>>, Problem> {
        self.run.store.patched_between(sets)
    }

    pub fn each_grade_under(&self, standard: &Standard, mut visit: impl FnMut(Graded)) -> Result<(), Problem> {
        let take = |grades: Vec<Graded>| {
            grades.into_iter().for_each(&mut visit);
            Ok(())
        };
        self.grade_with(standard, |graded| graded, take)
    }

    /// A tally for the run's grades, under the statistics in force.
    pub fn empty_tally(&self) -> Result<Tally, Problem> {
        let audit = super::adjudication::sample::in_force(self.run)?;
        Ok(Tally { audit, ..Tally::new(&self.run.inputs, super::design::analysis(self.run)?) })
    }

    pub fn tally(&self) -> Result<Tally, Problem> {
        let mut tally = self.empty_tally()?;
        self.each_grade(|graded| tally.add(&graded))?;
        Ok(tally)
    }

    /// The number of calls, rulings, sets of grades and draws, which changes whenever a report may have.
    pub fn revision(&self) -> Result<String, Problem> {
        let (store, sets) = (&self.run.store, self.latest_grade_set()?.map_or(0, |(set, _)| set));
        Ok(format!("{}-{}-{sets}-{}", store.call_count()?, store.ruling_count()?, store.draw_count()?))
    }

    /// The grades that were changed on the last such `occasion`.
    pub fn changes_by(&self, occasion: Occasion) -> Result<Vec<GradeChange>, Problem> {
        let sets = self.grade_sets()?;
        let Some(last) = sets.iter().rposition(|(_, head)| head.occasion == occasion) else { return Ok(Vec::new()) };
        match sets[..=last].iter().rposition(|(_, head)| !head.continues) {
            Some(first @ 1..) => self.changes_between([sets[first - 1].0, sets[last].0]),
            _ => Ok(Vec::new()),
        }
    }

    pub fn changes_between(&self, sets: [i64; 2]) -> Result<Vec<GradeChange>, Problem> {
        let mut changes = Vec::new();
        let note = |before: Graded, after: Graded| changes.extend(change::between(&before, &after));
        self.run.store.each_difference(sets, note)?;
        Ok(changes)
    }
}
