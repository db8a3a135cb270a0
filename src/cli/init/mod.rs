//! `blindrun init`

mod question;
mod reviewer_flags;

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::case::FirstMining;
use super::exit::Exit;
use super::output::{print_json, say};
use super::session::has_terminal;
use crate::corpus::mining::MinedCase;
use crate::corpus::starter::{self, ShippedCorpus};
use crate::experiment::first::FirstProject;
use crate::experiment::prices::USUAL_TABLE;
use crate::files::paths::{real_path, relative};
use crate::report::figures::count;
use crate::support::error::Error;
use crate::support::printable::shell_word;
use question::Question;
use reviewer_flags::ReviewerFlags;

const HELP: &str = "Examples:
  blindrun init --repo ../app --reviewer 'sh ../review.sh'
  blindrun init --repo ../app --reviewer ../app/.claude/commands/check.md --model MODEL
  blindrun init evals && cd evals && blindrun run

With --repo or --reviewer, it asks on a terminal for what else it needs. With neither, it writes a shipped project.";

/// Start a project: from your own repository and reviewer, or from a shipped example
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct InitArguments {
    /// Where to write it. No file there is overwritten
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Shipped cases to start with, in place of your own [default: starter]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "repo")]
    corpus: Option<ShippedCorpus>,
    /// Print what was written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    mining: FirstMining,
    #[command(flatten)]
    reviewer: ReviewerFlags,
}

#[derive(Default, Serialize)]
struct Started {
    folder: String,
    written: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cases: Vec<MinedCase>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    controls: Vec<MinedCase>,
    /// The files that make up the user's own reviewer, from the current folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reviewer: Vec<String>,
    /// The commands to run next, from the current folder.
    next: Vec<String>,
}

impl InitArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let is_own = self.mining.repo.is_some() || self.reviewer.reviewer.is_some();
        let started = if is_own { self.own()? } else { self.shipped()? };
        let started = Started { folder: self.folder.to_string_lossy().into_owned(), ..started };
        if self.json { print_json(&started) } else { say(&started.text()) }.map(|()| Exit::Success)
    }

    fn shipped(&self) -> Result<Started, Error> {
        let project = self.corpus.unwrap_or(ShippedCorpus::Starter).project()?;
        Ok(Started {
            written: starter::write(&project, &self.folder)?,
            next: vec![self.command("run")],
            ..Started::default()
        })
    }

    fn own(&self) -> Result<Started, Error> {
        let text = "Which git repository should the cases come from? Leave it empty for the shipped ones.";
        let question = Question { text, flag: "--repo DIR", usual: Some("") };
        let repo = match (&self.mining.repo, self.corpus) {
            (None, None) => Some(question.ask_for_text()?).filter(|repo| !repo.is_empty()).map(PathBuf::from),
            (repo, _) => repo.clone(),
        };
        let private = Vec::from_iter([&self.folder].into_iter().chain(&repo).map(|path| real_path(path)));
        let (reviewer, settings) = self.reviewer.read(&private[0], &private)?;
        let table = self.folder.join(USUAL_TABLE);
        let lacks_price = reviewer.entry.is_model() && settings.prices.is_empty() && !table.exists();
        let FirstProject { mut files, is_reviewer_committed } = FirstProject::of(&reviewer, settings, &self.folder)?;
        let mut started = Started::default();
        if let Some(repo) = repo {
            // Mining takes a while, so whatever would stop the writing is found first.
            starter::check_vacant(&files, &self.folder)?;
            let outcome = self.mining.mine(repo, self.folder.join("corpus"), self.reviewer.isolation)?;
            started = Started {
                written: vec!["corpus".to_owned()],
                cases: outcome.cases,
                controls: outcome.controls,
                ..started
            };
        } else {
            let shipped = self.corpus.unwrap_or(ShippedCorpus::Starter).project()?;
            files = files.overlaid(&shipped.filtered(|path| path.starts_with("corpus/")));
        }
        started.written.extend(starter::write(&files, &self.folder)?);
        started.written.sort();
        // With no terminal, those commands could not ask.
        let yes = if reviewer.entry.is_model() && !has_terminal() { " --yes" } else { "" };
        let own = reviewer.files.tree.paths().map(|path| relative(&reviewer.files.folder.join(path), Path::new(".")));
        let run = if is_reviewer_committed { "run --against HEAD" } else { "run" };
        let out = if self.folder == Path::new(".") {
            String::new()
        } else {
            format!(" --out {}", shell_word(&table.to_string_lossy()))
        };
        let fetch = if lacks_price { format!("blindrun prices fetch{out} && ") } else { String::new() };
        Ok(Started {
            reviewer: own.collect(),
            next: vec![fetch + &self.command(&format!("check --try{yes}")), self.command(&format!("{run}{yes}"))],
            ..started
        })
    }

    fn command(&self, words: &str) -> String {
        match self.folder == Path::new(".") {
            true => format!("blindrun {words}"),
            false => format!("blindrun {words} {}", shell_word(&self.folder.join("blindrun.yaml").to_string_lossy())),
        }
    }
}

impl Started {
    fn text(&self) -> String {
        let place = if self.folder == "." { "here".to_owned() } else { format!("in {}", shell_word(&self.folder)) };
        let mut lines = vec![format!("Wrote {} {place}.", self.written.join(", "))];
        if !self.cases.is_empty() {
            lines.push(format!(
                "The corpus has {} that a later fix was traced to, and {}.\n\
                 Each bug is described in its case's key.yaml, in a draft taken from the fix's message. `blindrun case list` shows them.",
                count(self.cases.len(), "change"),
                count(self.controls.len(), "clean control"),
            ));
        }
        match &self.next[..] {
            [attempt, compare] => lines.extend([
                format!("Your reviewer is {}.", crate::corpus::mining::some_of(&self.reviewer)),
                format!("\nSee that it works, on one case:\n  {attempt}"),
                format!("Then edit it, and compare the edit with what you had:\n  {compare}"),
            ]),
            next => lines.extend([
                format!("Next: {}", next.join(" ")),
                "To test your own reviewer on your own history, see `blindrun init --help`.".to_owned(),
            ]),
        }
        lines.join("\n")
    }
}
