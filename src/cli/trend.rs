//! `blindrun trend`

use std::collections::BTreeSet;

use super::exit::Exit;
use super::output::{print, print_json};
use super::runs::RunSelection;
use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::report::html;
use crate::report::terminal::Screen;
use crate::report::trend::{Trend, TrendAxis, TrendChoice, text};
use crate::score::compare::Dimension;
use crate::support::error::{Error, suggest};
use crate::support::names::{fold_name, name_of};

const EXAMPLES: &str = "Examples:
  blindrun trend --arm mine --last 20
  blindrun trend latest --by commit
  blindrun trend --metric recall,latency_p95 --format html > trend.html";

/// Show metrics across runs or commits, with a break wherever two are not comparable
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TrendArguments {
    #[command(flatten)]
    runs: RunSelection,
    /// What to follow [default: commit for one run that has several, otherwise run]
    #[arg(long, value_enum, value_name = "AXIS", ignore_case = true)]
    by: Option<TrendAxis>,
    /// The metrics to show [default: the primary one, precision, false_alarm_rate and cost_per_attempt]
    #[arg(long, value_name = "METRIC", value_delimiter = ',', value_parser = metric)]
    metric: Vec<Metric>,
    /// Only this arm, or the arms of its matrix. It can be given more than once
    #[arg(long, value_name = "NAME")]
    arm: Vec<String>,
    /// A difference that is intended, and so breaks no line
    #[arg(long, value_name = "DIMENSION", value_enum, value_delimiter = ',', ignore_case = true)]
    treatment: Vec<Dimension>,
    /// Only the points that are comparable with the last of their line
    #[arg(long)]
    comparable: bool,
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
    /// One self-contained page, with a chart for each metric
    Html,
}

fn metric(text: &str) -> Result<Metric, String> {
    let all = [Mode::Single, Mode::Sequential, Mode::Loop].into_iter().flat_map(Metric::of);
    let all = BTreeSet::from_iter(all.copied());
    let known = all.iter().find(|metric| fold_name(&name_of(metric)) == fold_name(text));
    known.copied().ok_or_else(|| suggest(text, all.iter().map(name_of)))
}

impl TrendArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let choice = TrendChoice {
            by: self.by,
            metrics: self.metric,
            arms: self.arm,
            treatments: self.treatment,
            only_comparable: self.comparable,
        };
        let trend = Trend::of(&self.runs.read()?, &choice)?;
        match if self.json { Format::Json } else { self.format } {
            Format::Text => print(&text::render(&trend, Screen::for_stdout())),
            Format::Json => print_json(&trend),
            Format::Html => print(&html::trend::page(&trend)),
        }
        .map(|()| Exit::Success)
    }
}
