//! `blindrun view`

use std::path::PathBuf;
use std::sync::Arc;

use super::exit::Exit;
use super::latest::{RUN_HELP, run_parser};
use super::output::{note, print_json, say};
use super::report::save_page;
use super::session::{StopSignal, stop_signal};
use crate::report::viewer::{Server, Viewer};
use crate::run::Run;
use crate::run::adjudication::default_name;
use crate::sandbox::stage::{cannot_start, runtime};
use crate::support::error::{Error, Problem};

/// Browse a run and rule on its findings in a browser, on loopback
#[derive(clap::Args)]
#[command(after_help = "Example:\n  blindrun view reports/first")]
pub struct ViewArguments {
    #[arg(value_name = "RUN", help = RUN_HELP, value_parser = run_parser())]
    folder: PathBuf,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Who is ruling, unless the page is given a name [default: your user name]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    by: Option<String>,
    /// Print the address as JSON
    #[arg(long)]
    json: bool,
}

impl ViewArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let viewer = Arc::new(Viewer::open(&self.folder, self.by.clone().unwrap_or_else(default_name))?);
        // An earlier viewer may have been killed. Whatever else is writing the run will write the page too.
        let run = viewer.run()?;
        if !run.grades().standard()?.rulings.is_empty()
            && let Ok(_lock) = run.exclude_writers()
        {
            warn_if_unwritten(save_page(&run).map(drop).map_err(Error::from));
        }
        drop(run);

        let runtime = runtime()?;
        let served = runtime.block_on(self.serve(&viewer));
        runtime.shutdown_background();
        let recorded = viewer.recorded();
        if recorded > 0 {
            warn_if_unwritten(viewer.run_at_rest().and_then(|run| Ok(save_page_alone(&run)?)));
            note(&format!("rulings recorded: {recorded}"));
        }
        served
    }

    async fn serve(&self, viewer: &Arc<Viewer>) -> Result<Exit, Error> {
        let (stop, server) = (stop_signal().map_err(cannot_start)?, Server::bind(self.port.unwrap_or(0)).await?);
        // No browser is started: the token would show in its command line, which other programs can read.
        if self.json { print_json(&serde_json::json!({ "url": server.url() })) } else { say(&server.url()) }?;
        note("Open this address in a browser. It shows the keys, so keep it to yourself. Ctrl-C stops the viewer.");
        tokio::select! {
            served = server.serve(Arc::clone(viewer)) => served.map(|()| Exit::Success).map_err(Error::Internal),
            // Ctrl-C is how a viewer is meant to end.
            signal = stop => Ok(if signal == StopSignal::Interrupt { Exit::Success } else { Exit::Interrupted }),
        }
    }
}

fn save_page_alone(run: &Run) -> Result<(), Problem> {
    let _lock = run.exclude_writers()?;
    save_page(run).map(drop)
}

fn warn_if_unwritten(written: Result<(), Error>) {
    if let Err(error) = written {
        note(&format!("warning: the rulings are kept, but report.html does not show them yet: {error}"));
    }
}
