//! The command line: a file per command.

mod adjudicate;
mod case;
mod check;
mod compare;
mod comparison_page;
mod completions;
mod conformance;
mod continuation;
mod dry_run;
mod exit;
mod extend;
mod freeze;
mod grader;
mod import;
mod init;
mod latest;
mod output;
mod prices;
mod progress;
mod real_change;
mod regrade;
mod report;
mod resume;
mod review;
mod run;
mod runs;
mod schema;
mod session;
mod trend;
mod trial;
mod verify;
mod view;
mod worker;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::support::error::Error;
use exit::Exit;

/// Result-blind replay evaluation for AI code reviewers.
#[derive(Parser)]
#[command(name = "blindrun", version, max_term_width = 100, after_help = exit::HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::InitArguments),
    Check(check::CheckArguments),
    Freeze(freeze::FreezeArguments),
    Run(Box<run::RunArguments>),
    Resume(resume::ResumeArguments),
    Extend(extend::ExtendArguments),
    Regrade(regrade::RegradeArguments),
    Adjudicate(adjudicate::AdjudicateArguments),
    Compare(compare::CompareArguments),
    Report(report::ReportArguments),
    Runs(runs::RunsArguments),
    Trend(trend::TrendArguments),
    View(view::ViewArguments),
    Review(review::ReviewArguments),
    Verify(Box<verify::VerifyArguments>),
    Case(case::CaseArguments),
    Prices(prices::PricesArguments),
    Grader(grader::GraderArguments),
    Schema(schema::SchemaArguments),
    Completions(completions::CompletionsArguments),
    Import(import::ImportArguments),
    Worker(worker::WorkerArguments),
}

impl Command {
    fn run(self) -> Result<Exit, Error> {
        match self {
            Command::Init(arguments) => arguments.run(),
            Command::Check(arguments) => arguments.run(),
            Command::Freeze(arguments) => arguments.run(),
            Command::Run(arguments) => arguments.run(),
            Command::Regrade(arguments) => arguments.run(),
            Command::Adjudicate(arguments) => arguments.run(),
            Command::Resume(arguments) => arguments.run(),
            Command::Extend(arguments) => arguments.run(),
            Command::Compare(arguments) => arguments.run(),
            Command::Report(arguments) => arguments.run(),
            Command::Runs(arguments) => arguments.run(),
            Command::Trend(arguments) => arguments.run(),
            Command::View(arguments) => arguments.run(),
            Command::Review(arguments) => arguments.run(),
            Command::Verify(arguments) => arguments.run(),
            Command::Case(arguments) => arguments.run(),
            Command::Import(arguments) => arguments.run(),
            Command::Prices(arguments) => arguments.run(),
            Command::Grader(arguments) => arguments.run(),
            Command::Schema(arguments) => arguments.run(),
            Command::Completions(arguments) => arguments.run(Cli::command()),
            Command::Worker(arguments) => arguments.run(),
        }
    }
}

/// Runs the `blindrun` command with this process's arguments.
pub fn main() -> ExitCode {
    if let Some(code) = crate::sandbox::helper_main() {
        return code;
    }
    let command = Cli::parse().command;
    // A panic has already printed its message; it must not exit with a code that means something else.
    let exit = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| command.run())) {
        Ok(Ok(exit)) => exit,
        Ok(Err(error)) => output::explain(&error),
        Err(_) => Exit::Internal,
    };
    ExitCode::from(exit as u8)
}
