//! `blindrun run`

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use super::dry_run;
use super::exit::Exit;
use super::latest::{resolve, run_parser};
use super::output::note;
use super::progress::ProgressDisplay;
use super::session::{CallFlags, until_interrupted};
use super::trial::TrialFlags;
use super::worker::WorkerFlags;
use crate::experiment::ExperimentFile;
use crate::experiment::before::Twins;
use crate::experiment::plan::Plan;
use crate::experiment::plan::lock::LockFile;
use crate::run::Access;
use crate::run::Run;
use crate::run::open_agents::OpenAgents;
use crate::run::start::PlannedRun;
use crate::score::forecast::shortfalls;
use crate::support::error::{Error, Problem};

/// Run an experiment: call the agents, grade, gate and report
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  blindrun run --out reports/first --jobs 8\n  blindrun run --against HEAD~1\n  \
                         blindrun run --cases 'auth-*' --repeats 1 --arm mine\n  \
                         blindrun run --agent anthropic:MODEL --price 3,15 --budget-usd 5")]
pub struct RunArguments {
    #[arg(value_name = "EXP", default_value = "blindrun.yaml")]
    experiment: PathBuf,
    /// The folder for the run, new or empty [default: reports/<time>-<digest>]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Also run the agents as they were at this commit, and compare then with now
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// Make a stored run anew from its own frozen inputs, instead of running EXP
    #[arg(long, value_name = "RUN", value_parser = run_parser(), conflicts_with_all = ["experiment", "against", "TrialFlags", "NarrowingFlags"])]
    like: Option<PathBuf>,
    /// Take the attempts of arms that are unchanged from this run, instead of paying for them again
    #[arg(long, value_name = "RUN", conflicts_with = "like")]
    reuse: Option<PathBuf>,
    /// Ignore the lock. The run is labelled exploratory
    #[arg(long)]
    exploratory: bool,
    /// Show the calls, their likely cost and any gate that cannot pass, and call nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    calls: CallFlags,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    narrowing: NarrowingFlags,
    #[command(flatten)]
    trial: TrialFlags,
    #[command(flatten)]
    workers: WorkerFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Narrowing one run, which is then exploratory")]
struct NarrowingFlags {
    /// Only those of the experiment's cases that match. It can be given more than once
    #[arg(long, value_name = "GLOB")]
    cases: Vec<String>,
    /// This many repeats, instead of the experiment's
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroU32>,
    /// Only this arm, or the arms of its matrix. It can be given more than once
    #[arg(long, value_name = "NAME", conflicts_with = "agent")]
    arm: Vec<String>,
}

impl NarrowingFlags {
    /// Whether any was given.
    fn apply(&self, file: &mut ExperimentFile) -> Result<bool, Vec<Problem>> {
        file.narrow(&self.cases, &self.arm)?.iter().for_each(|left_out| note(left_out));
        file.experiment.repeats = self.repeats.map_or(file.experiment.repeats, u32::from);
        let is_narrowed = !self.cases.is_empty() || self.repeats.is_some() || !self.arm.is_empty();
        if is_narrowed && LockFile::path_for(&file.path).exists() {
            note("this run is narrowed, so it is exploratory and is not held to the lock");
        }
        Ok(is_narrowed)
    }
}

impl RunArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let (mut planned, twins) = self.planned()?;
        if self.dry_run {
            return dry_run::show(&planned, self.json).map(|()| Exit::Success);
        }
        dry_run::warn(&shortfalls(&planned.plan));
        let run = until_interrupted(async {
            let agents = planned.open_agents(self.calls.jobs(), self.workers.connect().await?, &note).await?;
            let Plan { inputs, .. } = &planned.plan;
            if inputs.experiment.uses_a_model() {
                let mut graders = inputs.graders();
                let to_grade = if graders.any(|(_, agent)| agent.entry.is_model()) { " and for grading" } else { "" };
                let what = format!("this run calls a model for {} reviews{to_grade}", planned.calls());
                self.calls.consent(&what, inputs.experiment.budget_usd).await?;
            }
            let mut run = planned.create(&agents)?;
            execute(&mut run, &agents).await.map(|()| run)
        });
        let run = run.inspect_err(|error| offer_to_resume(error, &planned.out))?;
        super::compare::conclude(&run, &twins, self.json)
    }

    fn planned(&self) -> Result<(PlannedRun, Vec<Twins>), Error> {
        if let Some(earlier) = &self.like {
            return Ok((PlannedRun::like(earlier, self.out.clone(), self.exploratory)?, Vec::new()));
        }
        let mut file = ExperimentFile::read(&self.experiment)?;
        self.trial.apply(&mut file)?;
        let mut twins = file.add_twins(self.against.as_deref())?;
        let is_narrowed = self.narrowing.apply(&mut file)?;
        twins.retain(|twins| [&twins.before, &twins.now].iter().all(|arm| file.experiment.arms.contains_key(*arm)));
        let planned = PlannedRun::of(file, self.out.clone(), self.exploratory || is_narrowed, &note)?;
        let Some(earlier) = &self.reuse else { return Ok((planned, twins)) };
        Ok((planned.reusing(&resolve(earlier, self.experiment.parent())?)?, twins))
    }
}

pub async fn execute(run: &mut Run, agents: &OpenAgents) -> Result<(), Error> {
    note(&format!("run: {}", run.folder().display()));
    let display = ProgressDisplay::new();
    crate::run::execute::execute(run, agents, &|progress| display.show(progress)).await
}

/// After an interrupt, records the calls that it cut short and says how to go on.
pub fn offer_to_resume(error: &Error, folder: &Path) {
    if matches!(error, Error::Interrupted) && Run::open(folder, Access::Write).is_ok() {
        note(&format!("every finished call is stored; continue with `blindrun resume {}`", folder.display()));
    }
}
