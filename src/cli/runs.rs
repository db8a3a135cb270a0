//! `blindrun runs`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use rayon::prelude::*;

use super::exit::Exit;
use super::latest::run_parser;
use super::output::{print, print_json, say};
use crate::report::run_list::RunList;
use crate::report::run_summary::ListedRun;
use crate::report::terminal::Screen;
use crate::run::listing::runs_in;
use crate::support::error::{Error, Problem};

/// List the stored runs, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  blindrun runs\n  blindrun runs reports/nightly --last 10")]
pub struct RunsArguments {
    #[command(flatten)]
    runs: RunSelection,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct RunSelection {
    /// Runs, or folders that hold runs [default: the working directory]
    #[arg(value_name = "RUN|DIR", value_parser = run_parser())]
    places: Vec<PathBuf>,
    /// Only the N runs that began last
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
}

impl RunSelection {
    /// Oldest first.
    pub fn read(&self) -> Result<Vec<ListedRun>, Problem> {
        let mut runs = if self.places.is_empty() { runs_in(&[PathBuf::new()]) } else { runs_in(&self.places) }?;
        runs.drain(..self.last.map_or(0, |last| runs.len().saturating_sub(last.get())));
        Ok(runs.into_par_iter().map(ListedRun::of).collect())
    }
}

impl RunsArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let runs = self.runs.read()?;
        match RunList::of(&runs) {
            list if self.json => print_json(&list),
            _ if runs.is_empty() => say("No run is stored there. `blindrun run` makes one."),
            list => print(&list.render(Screen::for_stdout())),
        }
        .map(|()| Exit::Success)
    }
}
