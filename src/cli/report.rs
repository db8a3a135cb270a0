//! `blindrun report`

use std::path::PathBuf;

use super::exit::Exit;
use super::output::{print, print_json};
use crate::digest::to_json;
use crate::error::Error;
use crate::report::calls::CallLine;
use crate::report::terminal::Screen;
use crate::report::{Report, text};
use crate::run::Run;
use crate::store::Access;

/// Render a stored run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  blindrun report reports/first --format jsonl > calls.jsonl")]
pub struct Arguments {
    #[arg(value_name = "RUN")]
    folder: PathBuf,
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// A line per call, with its exact request, stdout and stderr
    Jsonl,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        let run = Run::open(&self.folder, Access::Read)?;
        match if self.json { Format::Json } else { self.format } {
            Format::Text => print(&text::render(&Report::of(&run)?, &run.folder, Screen::for_stdout()))?,
            Format::Json => print_json(&Report::of(&run)?)?,
            Format::Jsonl => run.store.each_call(|call| print(&(to_json(&CallLine::of(call, &run.store)?) + "\n")))?,
        }
        Ok(Exit::Success)
    }
}

/// How every command that changes a run ends: it prints the report and exits by its verdict.
pub fn conclude(run: &Run, json: bool) -> Result<Exit, Error> {
    let report = Report::of(run).map_err(Error::Internal)?;
    if json {
        print_json(&report)?
    } else {
        print(&text::render(&report, &run.folder, Screen::for_stdout()))?
    }
    Ok(report.verdict.into())
}
