//! `blindrun resume`

use std::path::PathBuf;

use super::exit::Exit;
use super::report::conclude;
use super::run::{execute, offer_to_resume};
use super::session::{CallFlags, until_interrupted, usd};
use crate::error::Error;
use crate::run::Run;
use crate::store::Access;

/// Continue a run: make only the calls that are still owed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  blindrun resume reports/first --retry-failed")]
pub struct Arguments {
    #[arg(value_name = "RUN")]
    folder: PathBuf,
    /// Make failed calls again. The failed tries stay on record, and their cost counts
    #[arg(long)]
    retry_failed: bool,
    /// A new budget for the whole run, what it has spent included
    #[arg(long, value_name = "USD", value_parser = usd)]
    budget_usd: Option<f64>,
    #[command(flatten)]
    calls: CallFlags,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        let run = until_interrupted(async {
            let run = Run::open(&self.folder, Access::Write)?;
            let mut conditions = run.conditions(self.calls.jobs())?;
            conditions.budget_usd = self.budget_usd.or(conditions.budget_usd);
            let (budget_usd, spent) = (conditions.budget_usd, conditions.spent_usd);
            let mut crew = run.open_crew(conditions).await?;
            crew.retries_failed = self.retry_failed;
            if run.inputs.experiment.uses_a_model() {
                self.calls.consent(&format!("this run calls a model and has spent ${spent:.4}"), budget_usd).await?;
            }
            execute(&run, &crew).await.map(|()| run)
        });
        conclude(&run.inspect_err(|error| offer_to_resume(error, &self.folder))?, self.json)
    }
}
