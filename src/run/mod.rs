//! A run: an experiment's stored execution. This is where calls and keys meet, so agents are reached only through the ledger.

pub mod adjudication;
pub mod admission;
mod arm_identity;
pub mod arm_setup;
pub mod assessing;
pub mod comparing;
pub mod design;
pub mod estimate;
pub mod execute;
pub mod extension;
pub mod facts;
pub mod grade_lookup;
pub mod grade_patch;
pub mod gradebook;
pub mod grader_calls;
pub mod grader_estimate;
mod judge_question;
pub mod judge_transcript;
pub mod judging;
pub mod ledger;
pub mod listing;
mod loop_oracle;
pub mod manifest;
mod neighbours;
pub mod open_agents;
pub mod reuse;
mod rounds;
pub mod source_corpus;
mod spend;
pub mod splitting;
pub mod start;
mod store;
pub mod stored_calls;
pub mod units;
pub mod unstored;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::agent::Profile;
use crate::experiment::Experiment;
use crate::experiment::plan::schedule::Schedule;
use crate::experiment::plan::{Inputs, Plan};
use crate::files::paths::real_path;
use crate::review::panel::{Panels, panels_of};
use crate::support::digest::to_json;
use crate::support::error::{Error, Problem};
use gradebook::Gradebook;
use manifest::Manifest;
use reuse::Reuse;
pub use store::Access;
use store::Store;
use stored_calls::StoredCalls;

pub struct Run {
    folder: PathBuf,
    store: Arc<Store>,
    manifest: Manifest,
    /// Read from the store, so that nothing edited after the start can reach the run.
    inputs: Inputs,
    schedule: Schedule,
    panels: Panels,
    last_standard: gradebook::LastStandard,
    last_frame: adjudication::sample::LastFrame,
}

impl Run {
    /// Freezes a plan's inputs into a new run in `folder`.
    fn create(
        folder: &Path,
        plan: &Plan,
        profiles: BTreeMap<String, Profile>,
        reuse: Option<&Reuse>,
    ) -> Result<Run, Error> {
        let store = Store::create(folder)?;
        let mut manifest = Manifest::freeze(plan, profiles, folder, &store)?;
        if let Some(reuse) = reuse {
            reuse.copy_to(&store, plan)?;
            manifest.reused = reuse.arms.clone();
        }
        store.seal(&to_json(&manifest))?;
        Run::over(folder, store)
    }

    pub fn open(folder: &Path, access: Access) -> Result<Run, Error> {
        let store = Store::open(folder, access)?;
        if access == Access::Write {
            store.abandon_own_flights()?;
        }
        Run::over(folder, store)
    }

    fn over(folder: &Path, store: Arc<Store>) -> Result<Run, Error> {
        let manifest = store.manifest()?;
        Run::with_manifest(folder, store, manifest)
    }

    fn with_manifest(folder: &Path, store: Arc<Store>, manifest: Manifest) -> Result<Run, Error> {
        let inputs = manifest.thaw(&store, folder)?;
        let schedule = Schedule::of(&inputs, Path::to_owned)?;
        Ok(Run {
            panels: panels_of(&inputs.agents)?,
            folder: folder.to_owned(),
            store,
            manifest,
            inputs,
            schedule,
            last_standard: Default::default(),
            last_frame: Default::default(),
        })
    }

    /// Puts `manifest` in force, after the earlier ones, provided that it makes a valid run.
    fn amend(&mut self, manifest: Manifest) -> Result<(), Error> {
        let amended = Run::with_manifest(&self.folder, self.store.clone(), manifest)?;
        self.store.add_manifest(&to_json(&amended.manifest))?;
        *self = amended;
        Ok(())
    }

    /// For a run that was opened to be read: writes, unless another process is doing so.
    pub fn while_writing<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.store.while_writing(work)
    }

    /// Keeps other processes from writing until the result is dropped.
    pub fn exclude_writers(&self) -> Result<std::fs::File, Problem> {
        self.store.exclude_writers()
    }

    pub fn is_being_written(&self) -> bool {
        store::glance::is_being_written(&self.folder)
    }

    /// Whether it is read from a copy, as a run of an older format is until something writes to it.
    pub fn is_copy(&self) -> bool {
        self.store.is_copy()
    }

    /// Changes when what was read at opening is out of date.
    pub fn edition(&self) -> Result<String, Problem> {
        self.store.edition()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn experiment(&self) -> &Experiment {
        &self.inputs.experiment
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn grades(&self) -> Gradebook<'_> {
        Gradebook { run: self }
    }

    pub fn calls(&self) -> StoredCalls<'_> {
        StoredCalls { store: &self.store }
    }

    /// The number of calls that an earlier process left with workers.
    pub fn calls_with_workers(&self) -> Result<usize, Problem> {
        Ok(self.store.units_in_flight()?.len())
    }

    /// Records those calls as lost.
    pub fn abandon_calls(&self) -> Result<(), Problem> {
        self.store.abandon_flights()
    }

    /// Where the corpus and the experiment were when the run began.
    pub fn source_paths(&self) -> Option<[PathBuf; 2]> {
        Some(self.manifest.private.first_chunk()?.each_ref().map(|path| real_path(&self.folder.join(path))))
    }

    /// A plan to make this run anew, from its frozen inputs.
    pub fn plan_again(&self) -> Result<Plan, Vec<Problem>> {
        let [corpus, experiment] = self.source_paths().ok_or_else(|| self.store.damaged("it names no experiment"))?;
        // No lock foresaw an extension, and where a run stopped is among its results.
        let (mut inputs, is_as_planned) = (self.inputs.clone(), self.manifest.amendments.is_empty());
        let preregistration = self.manifest.preregistration.clone().filter(|_| is_as_planned);
        inputs.experiment.repeats = inputs.experiment.repeats.max(self.manifest.planned_repeats());
        Ok(Plan { schedule: Schedule::of(&inputs, Path::to_owned)?, inputs, corpus, experiment, preregistration })
    }

    /// What the run's agents must not be able to read.
    pub fn private_paths(&self) -> Vec<PathBuf> {
        let sources =
            self.manifest.private.iter().map(|path| self.folder.join(path)).filter_map(|path| path.canonicalize().ok());
        sources.chain([self.folder.clone()]).collect()
    }

    /// Refuses agents that are no longer what the run started with, since their answers would be mixed.
    pub fn check_profiles(&self, profiles: &BTreeMap<String, Profile>) -> Result<(), Vec<Problem>> {
        let changed = profiles.iter().filter_map(|(name, now)| {
            let then = &self.manifest.agents.get(name)?.profile;
            let cause = format!("agent `{name}` was {} when the run began, and is now {}", to_json(then), to_json(now));
            (then != now)
                .then(|| Problem::new(cause, "put the earlier runtime back, or start a new run").in_file(&self.folder))
        });
        crate::support::error::unless(changed.collect(), ())
    }
}
