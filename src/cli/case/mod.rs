//! `blindrun case`: making cases, and looking at them.

mod first_mining;
mod from_fix;
mod list;
mod mine;
mod mining_flags;
mod show;
mod suggest;

use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::exit::Exit;
use super::output::{print_json, say};
use crate::corpus::{self, Case, authoring};
use crate::experiment::ExperimentFile;
use crate::support::error::Error;
use crate::support::limits::Limits;
use crate::support::printable::shell_word;
pub use first_mining::FirstMining;

/// Make cases, from your git history or by hand, and look at them
#[derive(clap::Args)]
#[command(after_help = "Example:
  blindrun case mine --repo ../shop --test 'python3 -m pytest {tests}'
  blindrun case from-fix 1a2b3c4 --repo ../shop --name double-fee
  blindrun case show double-fee --snapshot a
  blindrun case confirm double-fee")]
pub struct CaseArguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// The folder of cases
    #[arg(long, global = true, value_name = "DIR", default_value = "corpus")]
    corpus: PathBuf,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    #[command(after_help = "Example:\n  blindrun case suggest --repo ../shop")]
    Suggest(suggest::SuggestArguments),
    Mine(Box<mine::MineArguments>),
    FromFix(Box<from_fix::FromFixArguments>),
    /// Write a small working case, to be rewritten as your own
    #[command(after_help = "Example:\n  blindrun case new double-fee")]
    New {
        /// The new case's name
        name: String,
    },
    /// List the cases of a corpus
    #[command(after_help = "Example:\n  blindrun case list --json")]
    List,
    #[command(after_help = "Example:\n  blindrun case show double-fee --snapshot a")]
    Show(show::ShowArguments),
    /// Say that you have read drafted keys and that they are right, so that runs on them can be baselines
    #[command(after_help = "Example:\n  blindrun case confirm double-fee lost-update")]
    Confirm {
        /// The cases, by name or glob
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },
}

impl CaseArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let common = &self.common;
        match self.command {
            Command::Suggest(arguments) => arguments.run(common),
            Command::Mine(arguments) => return arguments.run(common),
            Command::FromFix(arguments) => arguments.run(common),
            Command::New { name } => new(&name, common),
            Command::List => list::run(common),
            Command::Show(arguments) => arguments.run(common),
            Command::Confirm { names } => confirm(&names, common),
        }?;
        Ok(Exit::Success)
    }
}

impl Common {
    fn case(&self, name: &str) -> Result<Case, Error> {
        Ok(authoring::find(&self.corpus, name, &limits())?)
    }

    /// A `case` command on this corpus, as a user would type it.
    fn command(&self, rest: &str) -> String {
        match self.corpus.to_string_lossy() {
            corpus if corpus == "corpus" => format!("blindrun case {rest}"),
            corpus => format!("blindrun case {rest} --corpus {}", shell_word(&corpus)),
        }
    }
}

/// The limits of the experiment in this folder, if there is one: that is where a refusal says to raise them.
fn limits() -> Limits {
    ExperimentFile::read(Path::new("blindrun.yaml")).map(|file| file.experiment.limits).unwrap_or_default()
}

fn new(name: &str, common: &Common) -> Result<(), Error> {
    let folder = authoring::add(&common.corpus, name, &authoring::scaffold())?;
    if common.json {
        return print_json(&serde_json::json!({ "case": name, "folder": folder.to_string_lossy() }));
    }
    say(&format!(
        "Wrote an example case in {}.\nPut your own files, task.yaml and key.yaml in its place, then: {}",
        folder.display(),
        common.command(&format!("confirm {name}"))
    ))
}

fn confirm(names: &[String], common: &Common) -> Result<(), Error> {
    let cases = corpus::load(&common.corpus, names, &limits())?;
    authoring::confirm(&cases)?;
    if common.json {
        let row = |case: &Case| serde_json::json!({ "case": case.name, "was_draft": case.key.draft });
        let mut output = if let [only] = &cases[..] { row(only) } else { serde_json::json!({}) };
        output["cases"] = cases.iter().map(row).collect();
        return print_json(&output);
    }
    cases.iter().try_for_each(|case| {
        let state = if case.key.draft { "is now confirmed" } else { "was no draft" };
        let defects = case.key.defects.iter().map(|(id, defect)| format!("\n  {id}: {}", defect.description));
        say(&format!("The key of `{}` {state}.{}", case.name, defects.collect::<String>()))
    })
}
