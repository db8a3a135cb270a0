//! `blindrun report`

use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::exit::Exit;
use super::latest::{RUN_HELP, run_parser};
use super::output::{note, print, print_json};
use crate::report::calls::CallLine;
use crate::report::redact::Disclosure;
use crate::report::results::RunResults;
use crate::report::run_summary::RunSummary;
use crate::report::terminal::Screen;
use crate::report::text::Length;
use crate::report::{RunReport, csv, html, junit, markdown, text};
use crate::run::Access;
use crate::run::Run;
use crate::support::digest::to_json;
use crate::support::error::{Error, Problem};

const PAGE_FILE: &str = "report.html";

const EXAMPLES: &str = "Examples:
  blindrun report reports/first --format md >> \"$GITHUB_STEP_SUMMARY\"
  blindrun report reports/first --format html --redact > shareable.html";

/// Render a stored run
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ReportArguments {
    #[arg(value_name = "RUN", help = RUN_HELP, value_parser = run_parser())]
    folder: PathBuf,
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Leave out keys, packets and replies, so that the report can be shared
    #[arg(long)]
    redact: bool,
    /// In text, print every count and metric, and cut no list short
    #[arg(long)]
    full: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// Every figure, for programs
    Json,
    /// For a pull-request comment or a job summary
    #[value(alias = "markdown")]
    Md,
    /// One self-contained page, with the evidence
    Html,
    /// A row per attempt, replay and loop
    Csv,
    /// A test per gate
    Junit,
    /// A line per call, with its exact request, stdout and stderr
    Jsonl,
}

impl ReportArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let run = Run::open(&self.folder, Access::Read)?;
        let disclosure = Disclosure::of(self.redact);
        let report = || RunReport::of(&run).map(|report| disclosure.apply(report));
        let results = || RunResults::read(&run).map(|results| results.disclosed(disclosure));
        let length = if self.full { Length::Full } else { Length::OneScreen };
        match if self.json { Format::Json } else { self.format } {
            Format::Text => print(&text::render(&results()?, run.folder(), length, Screen::for_stdout()))?,
            Format::Json => print_json(&report()?)?,
            Format::Md => print(&markdown::render(&results()?))?,
            Format::Junit => print(&junit::render(&report()?))?,
            Format::Html => stream(|out| html::write_run(&run, disclosure, out).map(drop))?,
            Format::Csv => stream(|out| {
                out.put(csv::header(disclosure).as_bytes());
                run.grades().each_grade(|graded| out.put(csv::row(&graded, disclosure).as_bytes()))
            })?,
            Format::Jsonl if self.redact => {
                let cause = "`jsonl` is the requests and replies, so it cannot be redacted";
                return Err(Problem::new(cause, "use `--format csv --redact` for a row per attempt").into());
            }
            Format::Jsonl => run.calls().each(|call| print(&(to_json(&CallLine::of(call, run.calls())?) + "\n")))?,
        }
        Ok(Exit::Success)
    }
}

/// How every command that changes a run ends: it writes the run's page, prints the report and exits by its verdict.
pub fn conclude(run: &Run, json: bool) -> Result<Exit, Error> {
    let results = results_with_page(run)?;
    if json {
        print_json(&results.report)?;
    } else {
        print(&text::render(&results, run.folder(), Length::OneScreen, Screen::for_stdout()))?;
    }
    Ok(results.report.verdict.into())
}

/// The verdict does not depend on the page, so one that cannot be written is only a warning.
pub fn results_with_page(run: &Run) -> Result<RunResults, Error> {
    let saved = save_page(run).inspect(|_| note(&format!("page: {}", run.folder().join(PAGE_FILE).display())));
    saved.or_else(|problem| {
        note(&format!("warning: {PAGE_FILE} was not written: {problem}"));
        RunResults::read(run).map_err(Error::Internal)
    })
}

/// Writes the page and the summary into the run's folder, and gives the results that they show.
pub fn save_page(run: &Run) -> Result<RunResults, Problem> {
    replace_file(&run.folder().join(PAGE_FILE), |out| html::write_run(run, Disclosure::Full, out))
        .inspect(|results| RunSummary::keep(run, &results.report))
}

/// Puts all that `write` writes at `path`, or nothing.
pub fn replace_file<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<std::fs::File>) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let failed = |error: std::io::Error| Problem::io(path, "write it", &error);
    let partial = path.with_added_extension("partial");
    let written = std::fs::File::create(&partial).map_err(failed).and_then(|file| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        let value = write(&mut out)?;
        out.flush().and_then(|()| std::fs::rename(&partial, path)).map_err(failed).map(|()| value)
    });
    written.inspect_err(|_| drop(std::fs::remove_file(&partial)))
}

/// Stdout for a result that is too large to hold. It keeps the first error, and drops what comes after.
pub struct Stream {
    out: BufWriter<std::io::StdoutLock<'static>>,
    error: Option<std::io::Error>,
}

impl Stream {
    fn put(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.out.write_all(bytes).err();
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.put(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.error.take().map_or_else(|| self.out.flush(), Err)
    }
}

/// A reader that has gone, as after `| head`, is no error.
pub fn stream(write: impl FnOnce(&mut Stream) -> Result<(), Problem>) -> Result<(), Error> {
    let mut stream = Stream { out: BufWriter::new(std::io::stdout().lock()), error: None };
    write(&mut stream)?;
    match stream.flush() {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Internal(Problem::io("stdout", "write the result", &error)))
        }
        _ => Ok(()),
    }
}
