//! `blindrun prices`

use std::io::Write;
use std::path::{Path, PathBuf};

use reqwest::Url;
use serde::Serialize;

use super::exit::Exit;
use super::output::{note, print, print_json, say};
use super::report::replace_file;
use super::session::until_interrupted;
use crate::experiment::ExperimentFile;
use crate::experiment::plan::lock::LockFile;
use crate::experiment::prices::USUAL_TABLE;
use crate::provider::money::Price;
use crate::provider::price_table::fetch::{USUAL_URL, download};
use crate::report::figures::count;
use crate::report::terminal::{Cell, Screen, Tone};
use crate::support::error::{Error, Problem, unless};

const USUAL_EXPERIMENT: &str = "blindrun.yaml";

/// Fetch a public table of models' prices, or show the prices that an experiment uses
#[derive(clap::Args)]
pub struct PricesArguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download LiteLLM's price table. No other command uses the network for prices
    #[command(after_help = "Example:\n  blindrun prices fetch")]
    Fetch {
        /// Another copy of the table, such as a mirror or an earlier commit of it
        #[arg(long, value_name = "URL", default_value = USUAL_URL, hide_default_value = true)]
        from: Url,
        /// Where to put it [default: the `price_table` of blindrun.yaml, or model-prices.json]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the price of each model that a run would use, and where it comes from
    #[command(after_help = "Example:\n  blindrun prices show")]
    Show {
        #[arg(value_name = "EXP", default_value = USUAL_EXPERIMENT)]
        experiment: PathBuf,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Serialize)]
struct UsedPrice<'a> {
    model: &'a str,
    /// Its entry in the table; null if it is typed.
    entry: Option<&'a String>,
    price: &'a Price,
}

impl PricesArguments {
    pub fn run(self) -> Result<Exit, Error> {
        match self.action {
            Action::Fetch { from, out, json } => fetch(&from, out, json),
            Action::Show { experiment, json } => show(&experiment, json),
        }
        .map(|()| Exit::Success)
    }
}

fn fetch(url: &Url, out: Option<PathBuf>, json: bool) -> Result<(), Error> {
    let path = match (out, Path::new(USUAL_EXPERIMENT)) {
        (Some(path), _) => path,
        (None, experiment) if experiment.exists() => ExperimentFile::read(experiment)?.price_table_path(),
        (None, _) => USUAL_TABLE.into(),
    };
    let (text, models) = until_interrupted(async { Ok(download(url).await?) })?;
    let failed = |error| Problem::io(&path, "write it", &error);
    path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(failed)?;
    replace_file(&path, |file| file.write_all(text.as_bytes()).map_err(failed))?;
    if json {
        return print_json(&serde_json::json!({"file": path.to_string_lossy(), "url": url.as_str(), "models": models}));
    }
    let (path, models) = (path.display(), count(models, "model"));
    say(&format!("Wrote {path}, with the prices of {models}. `blindrun prices show` gives those that you use."))
}

fn show(experiment: &Path, json: bool) -> Result<(), Error> {
    let mut file = ExperimentFile::read(experiment)?;
    if let Some(frozen) = LockFile::read(&file.path)? {
        file.experiment.keep_listed_prices(&frozen.lock.experiment).iter().for_each(|change| note(change));
    }
    let problems = file.check_prices(file.experiment.used_agents().map(|(name, _)| name));
    let experiment = unless(problems, file.experiment.without_unused_prices())?;
    let used =
        |(model, price)| UsedPrice { model: String::as_str(model), entry: experiment.priced_as.get(model), price };
    let prices = Vec::from_iter(experiment.prices.iter().map(used));
    if json {
        return print_json(&serde_json::json!({ "prices": prices }));
    } else if prices.is_empty() {
        return say("This experiment calls no model, so it needs no price.");
    }
    let mut screen = Screen::for_stdout();
    screen.paragraph(0, Cell::new("USD per million tokens", Tone::Strong));
    for UsedPrice { model, entry, price } in prices {
        let source = entry.map_or("typed".to_owned(), |entry| format!("the table's entry {entry}"));
        screen.paragraph(2, format!("{model} ({source})"));
        price.to_string().split("; ").for_each(|rates| screen.paragraph(4, rates));
    }
    print(&screen.finish())
}
