//! The flags of the commands that make further calls for a stored run.

use super::session::{CallFlags, usd};
use crate::run::Run;
use crate::run::open_agents::Conditions;
use crate::support::error::Problem;

#[derive(clap::Args)]
pub struct ContinuationFlags {
    /// A new budget for the whole run, what it has spent included
    #[arg(long, value_name = "USD", value_parser = usd)]
    budget_usd: Option<f64>,
    #[command(flatten)]
    pub calls: CallFlags,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

impl ContinuationFlags {
    /// Those that `run` had, with the new budget if there is one.
    pub fn conditions(&self, run: &Run) -> Result<Conditions, Problem> {
        let mut conditions = Conditions::of_run(run, self.calls.jobs())?;
        conditions.budget_usd = self.budget_usd.or(conditions.budget_usd);
        Ok(conditions)
    }
}
