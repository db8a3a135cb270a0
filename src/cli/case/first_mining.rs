//! The part of `case mine` that `init` offers.

use std::path::PathBuf;

use super::Common;
use super::mine::{DEFAULT_COUNT, MineArguments};
use super::mining_flags::MiningFlags;
use crate::corpus::mining::bulk::MiningOutcome;
use crate::experiment::IsolationChoice;
use crate::support::error::{Error, Problem};

#[derive(clap::Args)]
#[command(next_help_heading = "Your cases (`blindrun case mine` has more flags, and adds more cases)")]
pub struct FirstMining {
    /// Mine the cases from this git repository, which is only read: a folder, or an address to fetch
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
    /// The most defective cases to make
    #[arg(long, value_name = "N", default_value_t = DEFAULT_COUNT, requires = "repo")]
    count: usize,
    /// A shell command that runs a fix's tests, to prove where its bug came in; {tests} stands for their files
    #[arg(long, value_name = "CMD", requires = "repo")]
    test: Option<String>,
    /// Lend that command an untracked folder or file of the repository, such as node_modules or .venv
    #[arg(long, value_name = "PATH[=SOURCE]", requires = "test")]
    borrow: Vec<String>,
}

impl FirstMining {
    pub fn mine(&self, repo: PathBuf, corpus: PathBuf, isolation: IsolationChoice) -> Result<MiningOutcome, Error> {
        let flags = MiningFlags::usual(repo.clone(), self.test.clone(), self.borrow.clone(), isolation);
        let had_cases = corpus.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let (outcome, _) = MineArguments::usual(self.count, flags).mine(&Common { corpus, json: false })?;
        if outcome.cases.is_empty() && !had_cases {
            let cause = format!("none of the {} likely fixes in this history made a case", outcome.likely_fixes);
            let remedy =
                "`blindrun case mine` says why, and `case from-fix` takes any commit; or start with `--corpus real`";
            return Err(Problem::new(cause, remedy).in_file(repo).into());
        }
        Ok(outcome)
    }
}
