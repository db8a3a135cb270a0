//! From an experiment, or a stored run, to a new run. The command line and the library both start here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::open_agents::{Conditions, OpenAgents};
use super::reuse::Reuse;
use super::store::Store;
use super::{Access, Run};
use crate::agent::Workers;
use crate::experiment::plan::Plan;
use crate::experiment::plan::lock::{LockFile, LockFit};
use crate::experiment::{Experiment, ExperimentFile};
use crate::support::digest::Digest;
use crate::support::error::{Error, Problem};

/// A run for which all has been checked that can be without opening an agent.
pub struct PlannedRun {
    pub plan: Plan,
    pub out: PathBuf,
    /// Whether `out` was left to us, so that another name will do if a run started at the same time takes it.
    is_out_default: bool,
    origin: Origin,
    /// The attempts that it takes from a stored run, with that run's folder.
    reuse: Option<(PathBuf, Reuse)>,
}

enum Origin {
    File { file: Box<ExperimentFile>, lock: Option<Box<LockFile>> },
    Like(Box<Run>),
}

/// Is told what the user should know on the way.
pub type Notify<'a> = &'a dyn Fn(&str);

impl PlannedRun {
    /// Holds `file` to its lock, if it has one, unless the run is `exploratory`.
    pub fn of(
        mut file: ExperimentFile,
        out: Option<PathBuf>,
        exploratory: bool,
        notify: Notify<'_>,
    ) -> Result<PlannedRun, Vec<Problem>> {
        let lock = if exploratory { None } else { LockFile::read(&file.path)? };
        for (agent, rev, commit) in lock.iter().flat_map(|lock| lock.pin(&mut file.experiment)) {
            notify(&format!("agent {agent}: the lock pins {rev} to {commit:.12}"));
        }
        for change in lock.iter().flat_map(|lock| file.experiment.keep_listed_prices(&lock.lock.experiment)) {
            notify(&change);
        }
        let is_out_default = out.is_none();
        let out = out.unwrap_or_else(|| default_folder(&file));
        let mut plan = match (Plan::check(&file, &out), check_out(&out, is_out_default)) {
            (Ok(plan), Ok(())) => plan,
            (plan, vacant) => return Err(plan.err().into_iter().flatten().chain(vacant.err()).collect()),
        };
        for arm in file.experiment.arms.keys().filter(|arm| !plan.inputs.experiment.arms.contains_key(*arm)) {
            notify(&format!("arm {arm} is left out: its recordings are optional, and do not cover these cases"));
        }
        if let Some(lock) = &lock {
            match lock.check(&plan.inputs, None)? {
                LockFit::Whole => plan.preregistration = Some(lock.preregistration()),
                LockFit::AllButComparison => notify(
                    "the lock holds but for the two reviewers that are compared, so this run is exploratory; \
                     `blindrun freeze --against REV` preregisters them too",
                ),
            }
        }
        Ok(PlannedRun {
            plan,
            out,
            is_out_default,
            origin: Origin::File { file: file.into(), lock: lock.map(Box::new) },
            reuse: None,
        })
    }

    /// The run in `folder` anew, from its own frozen inputs.
    pub fn like(folder: &Path, out: Option<PathBuf>, exploratory: bool) -> Result<PlannedRun, Error> {
        let earlier = Run::open(folder, Access::Read)?;
        let mut plan = earlier.plan_again()?;
        plan.preregistration.take_if(|_| exploratory);
        let is_out_default = out.is_none();
        let out = out.unwrap_or_else(|| named_folder(Path::new("reports"), &plan.inputs.experiment));
        check_out(&out, is_out_default)?;
        Ok(PlannedRun { plan, out, is_out_default, origin: Origin::Like(earlier.into()), reuse: None })
    }

    /// Takes the attempts of arms that are unchanged from the run in `folder`.
    pub fn reusing(self, folder: &Path) -> Result<PlannedRun, Error> {
        Ok(PlannedRun { reuse: Some((folder.to_owned(), Reuse::find(folder, &self.plan, None)?)), ..self })
    }

    pub fn reuse(&self) -> Option<&Reuse> {
        self.reuse.as_ref().map(|(_, reuse)| reuse)
    }

    /// The reviewers' turns that it will make.
    pub fn calls(&self) -> u64 {
        self.plan.schedule.least_calls(&self.plan.inputs) - self.reuse().map_or(0, |reuse| reuse.calls(&self.plan))
    }

    /// Only now are the runtimes' versions known, the last thing that a lock pins.
    pub async fn open_agents(
        &mut self,
        jobs: usize,
        workers: Option<Arc<dyn Workers>>,
        notify: Notify<'_>,
    ) -> Result<OpenAgents, Error> {
        let PlannedRun { plan, out, origin, reuse, .. } = self;
        match origin {
            Origin::File { file, lock } => {
                let mut conditions = Conditions { workers, ..Conditions::of_plan(plan, out, jobs) };
                conditions.private.extend(reuse.as_ref().map(|(folder, _)| folder.clone()));
                let agents = conditions.open_all(&plan.inputs).await.map_err(|problems| file.at_agents(problems))?;
                lock.iter().try_for_each(|lock| lock.check(&plan.inputs, Some(&agents.profiles())).map(drop))?;
                if let Some((folder, reuse)) = reuse {
                    *reuse = Reuse::find(folder, plan, Some(&agents.profiles()))?;
                }
                Ok(agents)
            }
            Origin::Like(earlier) => {
                let private = [earlier.private_paths(), vec![out.clone()]].concat();
                let conditions = Conditions { workers, ..Conditions::fresh(&plan.inputs.experiment, jobs, private) };
                let agents = conditions.open_all(&plan.inputs).await?;
                for change in earlier.check_profiles(&agents.profiles()).err().into_iter().flatten() {
                    notify(&format!("warning: {}, so this run is exploratory", change.cause));
                    plan.preregistration = None;
                }
                Ok(agents)
            }
        }
    }

    pub fn create(&mut self, agents: &OpenAgents) -> Result<Run, Error> {
        if self.is_out_default {
            self.out = claim(&self.out)?;
        }
        Run::create(&self.out, &self.plan, agents.profiles(), self.reuse())
    }
}

/// A folder under `reports/`, beside the experiment, named by the time.
pub fn default_folder(file: &ExperimentFile) -> PathBuf {
    named_folder(&file.resolve(Path::new("reports")), &file.experiment)
}

fn named_folder(parent: &Path, experiment: &Experiment) -> PathBuf {
    parent.join(format!(
        "{}-{:.8}",
        jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"),
        Digest::of_json(experiment).short()
    ))
}

fn check_out(out: &Path, is_default: bool) -> Result<(), Problem> {
    if is_default { Ok(()) } else { Store::check_vacant(out) }
}

/// Creates `wanted`, or the first numbered folder after it that nobody else has created.
fn claim(wanted: &Path) -> Result<PathBuf, Problem> {
    let failed = |error| Problem::io(wanted, "create the folder", &error);
    std::fs::create_dir_all(wanted.parent().unwrap_or(wanted)).map_err(failed)?;
    let (name, mut folder) = (wanted.file_name().unwrap_or_default().to_string_lossy(), wanted.to_owned());
    for number in 2.. {
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                folder.set_file_name(format!("{name}-{number}"))
            }
            Err(error) => return Err(failed(error)),
            Ok(()) => break,
        }
    }
    Ok(folder)
}
