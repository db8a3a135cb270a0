//! `blindrun view`

use std::path::PathBuf;
use std::sync::Arc;

use super::exit::Exit;
use super::latest::{RUN_HELP, run_parser};
use super::output::{note, print_json, say};
use super::report::save_page;
use super::session::until_interrupted;
use crate::report::viewer::{Server, Viewer};
use crate::run::Access;
use crate::run::Run;
use crate::run::adjudication::default_name;
use crate::support::error::Error;

/// Browse a run and rule on its findings in a browser, on loopback
#[derive(clap::Args)]
#[command(after_help = "Example:\n  blindrun view reports/first")]
pub struct ViewArguments {
    #[arg(value_name = "RUN", help = RUN_HELP, value_parser = run_parser())]
    folder: PathBuf,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Who is ruling [default: your user name]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    by: Option<String>,
    /// Print the address as JSON
    #[arg(long)]
    json: bool,
}

impl ViewArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let viewer = Arc::new(Viewer::open(&self.folder, self.by.clone().unwrap_or_else(default_name))?);
        let served = until_interrupted(async {
            let server = Server::bind(self.port.unwrap_or(0)).await?;
            // No browser is started: the token would show in its command line, which other programs can read.
            if self.json { print_json(&serde_json::json!({ "url": server.url() })) } else { say(&server.url()) }?;
            note("Open this address in a browser. It shows the keys, so keep it to yourself. Ctrl-C stops the viewer.");
            server.serve(Arc::clone(&viewer)).await.map_err(Error::Internal)
        });
        let recorded = viewer.recorded();
        drop(viewer);
        if recorded > 0 {
            note(&format!("rulings recorded: {recorded}"));
            if let Err(error) = self.settle() {
                note(&format!("warning: the rulings are kept, but report.html does not show them yet: {error}"));
            }
        }
        served.map(|()| Exit::Success)
    }

    /// One set of grades for the whole sitting, and a page to match.
    fn settle(&self) -> Result<(), Error> {
        let run = Run::open(&self.folder, Access::Write)?;
        run.grades().keep_grades()?;
        Ok(save_page(&run).map(drop)?)
    }
}
