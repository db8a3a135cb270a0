//! `blindrun extend`

use std::path::PathBuf;

use super::continuation::ContinuationFlags;
use super::exit::Exit;
use super::latest::{RUN_HELP, run_parser};
use super::output::note;
use super::run::{execute, offer_to_resume};
use super::session::until_interrupted;
use super::worker::WorkerFlags;
use crate::report::figures::{self, count};
use crate::run::extension::Extension;
use crate::run::{Access, Run};
use crate::support::error::{Error, Problem};

const HELP: &str = "Examples:
  blindrun extend reports/first --repeats 8
  blindrun extend reports/first --cases 'auth-*'

Each extension is recorded, and makes verdicts stricter, so that extending until one appears does not make it likelier to
be false. One large extension shows more than several small ones.";

/// Grow a stored run by repeats or cases, and pay only for those
#[derive(clap::Args)]
#[command(after_help = HELP, group(clap::ArgGroup::new("size").required(true).multiple(true)))]
pub struct ExtendArguments {
    #[arg(value_name = "RUN", help = RUN_HELP, value_parser = run_parser())]
    folder: PathBuf,
    /// The repeats that the run is to have in all
    #[arg(long, value_name = "N", group = "size")]
    repeats: Option<u32>,
    /// Add the cases that match, of those that the run lacks
    #[arg(long, value_name = "GLOB", group = "size")]
    cases: Vec<String>,
    /// Take those cases from here [default: the corpus that the run came from]
    #[arg(long, value_name = "DIR", requires = "cases")]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    continuation: ContinuationFlags,
    #[command(flatten)]
    workers: WorkerFlags,
}

impl ExtendArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let mut run = Run::open(&self.folder, Access::Write)?;
        let extension = Extension::plan(&run, self.repeats, &self.cases, self.corpus.as_deref())?;
        let mut conditions = self.continuation.conditions(&run)?;
        conditions.private.extend(extension.private.clone());
        let (budget_usd, spent) = (conditions.budget_usd, conditions.spent_usd);
        self.check_budget(budget_usd, spent, &extension)?;
        let price = extension.usd.map(|usd| format!(", at about {}", figures::usd(usd))).unwrap_or_default();
        let what = format!("this extension makes {}{price}", count(extension.calls, "more call"));

        let mut is_recorded = false;
        let made = until_interrupted(async {
            conditions.workers = self.workers.connect().await?;
            let agents = conditions.open_all(&extension.inputs).await?;
            run.check_profiles(&agents.profiles())?;
            if run.experiment().uses_a_model() {
                self.continuation.calls.consent(&format!("{what}; the run has spent ${spent:.4}"), budget_usd).await?;
            }
            note(&what);
            extension.record(&mut run)?;
            is_recorded = true;
            execute(&mut run, &agents).await
        });
        if let Err(error) = made {
            drop(run);
            is_recorded.then(|| offer_to_resume(&error, &self.folder));
            return Err(error);
        }
        super::compare::conclude(&run, &run.experiment().twins(), self.continuation.json)
    }

    /// An extension that the budget cuts short would leave a complete run incomplete.
    fn check_budget(&self, budget_usd: Option<f64>, spent: f64, extension: &Extension) -> Result<(), Problem> {
        let Some((budget, usd)) = budget_usd.zip(extension.usd).filter(|(budget, usd)| spent + usd > budget + 1e-9)
        else {
            return Ok(());
        };
        let remedy = format!("pass `--budget-usd {}`, or extend it by less", ((spent + usd) * 1.1).ceil());
        let [usd, spent, budget] = [usd, spent, budget].map(figures::usd);
        let cause =
            format!("the extension would cost about {usd}, and the run has spent {spent} of its budget of {budget}");
        Err(Problem::new(cause, remedy).in_file(&self.folder))
    }
}
