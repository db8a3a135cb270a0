//! `blindrun adjudicate`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::exit::Exit;
use super::latest::{RUN_HELP, run_parser};
use super::output::{note, print_json, say};
use super::report::conclude;
use crate::run::Access;
use crate::run::Run;
use crate::run::adjudication::{self, QueueScope, precedents, sample, sheet};
use crate::score::audit::AuditedMetric;
use crate::support::error::{Error, Problem};
use crate::support::names::name_of;

const AFTER_HELP: &str = "Rulings, for the sheet's `ruling` column:
  match       it states the defect named under `defect`, whether or not this snapshot has it
  no_match    it states none of the key's defects; whether it is true is left open
  false       it is untrue
  tolerated   it earns neither credit nor blame
  new_defect  it is a real defect that the key lacks; name it under `defect`
  withdrawn   take back an earlier ruling

Examples:
  blindrun adjudicate reports/first --export queue.csv
  blindrun adjudicate reports/first --import queue.csv --save
  blindrun adjudicate reports/first --sample 100 --export sample.csv";

/// Rule on findings in a spreadsheet, without seeing which arm made them
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, group(clap::ArgGroup::new("action").required(true).multiple(true)))]
pub struct AdjudicateArguments {
    #[arg(value_name = "RUN", help = RUN_HELP, value_parser = run_parser())]
    folder: PathBuf,
    /// Write the undecided and unlisted findings to this CSV file
    #[arg(long, value_name = "F.csv", group = "action", conflicts_with_all = ["import", "save", "by", "corpus"])]
    export: Option<PathBuf>,
    /// Export every finding, so that any grade can be overruled
    #[arg(long, conflicts_with_all = ["import", "save"])]
    all: bool,
    /// Export at most N findings, drawn at random. Their rulings correct the graders' estimate of the whole run
    #[arg(long, value_name = "N", requires = "export", conflicts_with_all = ["all", "import", "save"])]
    sample: Option<NonZeroUsize>,
    /// The metric that the sample should narrow most [default: the primary one, and those of the gates]
    #[arg(long, value_name = "M", requires = "sample", conflicts_with_all = ["all", "import", "save"])]
    metric: Option<AuditedMetric>,
    /// Record the rulings in this CSV file, all or none, and grade again
    #[arg(long, value_name = "F.csv", group = "action")]
    import: Option<PathBuf>,
    /// Who ruled, for rows that do not say [default: your user name]
    #[arg(long, value_name = "NAME", requires = "import")]
    by: Option<String>,
    /// Save the run's rulings into the corpus, as precedents for later runs
    #[arg(long, group = "action")]
    save: bool,
    /// The corpus to save into [default: the run's own]
    #[arg(long, value_name = "DIR", requires = "save")]
    corpus: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Written {
    file: String,
    /// Findings in a sheet; new rulings in a case.
    count: usize,
}

impl AdjudicateArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let writes = self.import.is_some() || self.sample.is_some();
        let run = Run::open(&self.folder, if writes { Access::Write } else { Access::Read })?;
        if let Some(path) = &self.export {
            return self.export(&run, path);
        }
        let by = self.by.clone().unwrap_or_else(adjudication::default_name);
        let rulings = self.import.as_ref().map(|path| sheet::read(&run, path, &by)).transpose()?.unwrap_or_default();
        let mut drafts = Vec::new();
        if self.save {
            let corpus = self.corpus.clone().map_or_else(|| crate::run::source_corpus::corpus_folder(&run), Ok)?;
            drafts = precedents::draft(&run, &corpus, &[run.grades().standard()?.rulings, rulings.clone()].concat())?;
        }
        if !rulings.is_empty() {
            adjudication::record(&run, &rulings).map_err(Error::Internal)?;
        }
        precedents::save(&drafts).map_err(Error::Internal)?;
        let saved: Vec<Written> =
            drafts.iter().map(|draft| Written { file: draft.path.display().to_string(), count: draft.added }).collect();
        let mut lines: Vec<String> =
            saved.iter().map(|saved| format!("{}: rulings added: {}", saved.file, saved.count)).collect();
        lines
            .extend((self.save && saved.is_empty()).then(|| "The corpus lacks none of this run's rulings.".to_owned()));
        if self.import.is_some() {
            note(&format!("new rulings recorded: {}", rulings.len()));
            lines.iter().for_each(|line| note(line));
            return conclude(&run, self.json);
        }
        if self.json { print_json(&serde_json::json!({ "saved": saved })) } else { say(&lines.join("\n")) }?;
        Ok(Exit::Success)
    }

    fn export(&self, run: &Run, path: &Path) -> Result<Exit, Error> {
        if !sheet::may_replace(run, path) {
            let cause = "this file exists, and may hold work that the run has not recorded";
            return Err(Problem::new(cause, "import it first, remove it, or name another file").in_file(path).into());
        }
        let scope = if self.all { QueueScope::All } else { QueueScope::Open };
        let count = match self.sample {
            Some(most_rows) => export_sample(run, most_rows.get(), self.metric, path)?,
            None => sheet::write(run, adjudication::items(run, scope)?, path)?,
        };
        if !self.all
            && self.sample.is_none()
            && let unproved @ 1.. = adjudication::count_ruled_yet_open(run)?
        {
            note(&format!(
                "{unproved} more match no defect by a ruling, and count as open until their truth is ruled on; `--all` lists them"
            ));
        }
        if self.json {
            print_json(&Written { file: path.display().to_string(), count })?;
        } else {
            let (run, path) = (self.folder.display(), path.display());
            say(&format!(
                "Findings written to {path}: {}\nFill in `ruling` ({}), then:\n  blindrun adjudicate {run} --import {path}",
                count,
                sheet::CHOICES
            ))?;
        }
        Ok(Exit::Success)
    }
}

/// Says what was drawn, and gives the number of rows that were written.
fn export_sample(run: &Run, most_rows: usize, metric: Option<AuditedMetric>, path: &Path) -> Result<usize, Problem> {
    let sample::Drawn { added, blank, metrics } = sample::draw(run, most_rows, metric)?;
    let metrics = Vec::from_iter(metrics.iter().map(name_of)).join(" and ");
    note(&match (added, blank.len() - added) {
        (0, 0) => "nothing is left to draw: no further ruling could move an estimate".to_owned(),
        (0, left) => format!("nothing was drawn, since the sample for {metrics} has rows that are still blank: {left}"),
        (added, 0) => format!("rows drawn for {metrics}: {added}; any that you leave blank count at their worst"),
        (added, left) => format!("rows drawn for {metrics}: {added}; still blank from before: {left}"),
    });
    sheet::write_sample(run, &blank[..blank.len().min(most_rows)], path)
}
