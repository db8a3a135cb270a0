//! `blindrun resume`

use std::path::PathBuf;

use super::continuation::ContinuationFlags;
use super::exit::Exit;
use super::latest::{RUN_HELP, run_parser};
use super::report::conclude;
use super::run::{execute, offer_to_resume};
use super::session::until_interrupted;
use super::worker::WorkerFlags;
use crate::run::Access;
use crate::run::Run;
use crate::support::error::{Error, Problem};

/// Continue a run: make only the calls that are still owed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  blindrun resume reports/first --retry-failed")]
pub struct ResumeArguments {
    #[arg(value_name = "RUN", help = RUN_HELP, value_parser = run_parser())]
    folder: PathBuf,
    /// Make failed calls again. The failed tries stay on record, and their cost counts
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    continuation: ContinuationFlags,
    #[command(flatten)]
    workers: WorkerFlags,
    /// Record the calls that were left with workers as lost, instead of collecting them
    #[arg(long, help_heading = "Distributed runs")]
    abandon: bool,
}

impl ResumeArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let run = until_interrupted(async {
            let mut run = Run::open(&self.folder, Access::Write)?;
            let workers = self.workers.connect().await?;
            let left = run.calls_with_workers()?;
            if self.abandon {
                run.abandon_calls()?;
            } else if left > 0 && workers.is_none() {
                let cause = format!("workers were left with {left} of its calls, and may have finished them");
                let remedy = "pass `--temporal` and `--blobs` to collect them, or `--abandon` to make them again";
                return Err(Problem::new(cause, remedy).in_file(&self.folder).into());
            }
            let mut conditions = self.continuation.conditions(&run)?;
            conditions.workers = workers;
            conditions.retries_failed = self.retry_failed;
            let (budget_usd, spent) = (conditions.budget_usd, conditions.spent_usd);
            let agents = conditions.open_all(run.inputs()).await?;
            run.check_profiles(&agents.profiles())?;
            if run.experiment().uses_a_model() {
                self.continuation
                    .calls
                    .consent(&format!("this run calls a model and has spent ${spent:.4}"), budget_usd)
                    .await?;
            }
            execute(&mut run, &agents).await.map(|()| run)
        });
        conclude(&run.inspect_err(|error| offer_to_resume(error, &self.folder))?, self.continuation.json)
    }
}
