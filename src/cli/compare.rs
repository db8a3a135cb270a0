//! `blindrun compare`

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::exit::Exit;
use super::latest::{side_parser, split_side};
use super::output::{note, print, print_json};
use super::report::{replace_file, report_with_page};
use crate::experiment::before::Twins;
use crate::report::comparison::ComparisonOutline;
use crate::report::redact::Disclosure;
use crate::report::terminal::Screen;
use crate::report::{RunReport, comparison_text, html, text};
use crate::run::Access;
use crate::run::Run;
use crate::run::comparing::{Contender, compare};
use crate::score::compare::{Comparison, Dimension, Direction, Options};
use crate::support::error::{Error, Problem};
use crate::support::names::name_of;

const PAGE_FILE: &str = "comparison.html";

const HELP: &str = "Examples:
  blindrun compare reports/first:pre reports/first:post
  blindrun compare latest~1 latest --regrade
  blindrun compare reports/first --margin 0.05

Exit codes: 0 no metric is worse, 1 a metric is worse, 2 not comparable,
3 with --margin, a larger loss is not ruled out";

/// Say whether two arms can be compared, and how the second differs from the first
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct CompareArguments {
    /// The baseline. Alone, a run with two arms
    #[arg(value_name = "RUN[:ARM]", value_parser = side_parser())]
    first: PathBuf,
    #[arg(value_name = "RUN[:ARM]", value_parser = side_parser())]
    second: Option<PathBuf>,
    /// Grade both arms with each side's grader and keys; the second's decide. Nothing is stored
    #[arg(long)]
    regrade: bool,
    /// Exit 3 unless a loss of more than this in the primary metric is ruled out: a share from 0 to 1, USD or seconds
    #[arg(long, value_name = "M", value_parser = margin, allow_negative_numbers = true)]
    margin: Option<f64>,
    /// A further difference that is intended, beside the agents' own files
    #[arg(long, value_name = "DIMENSION", value_enum, value_delimiter = ',', ignore_case = true)]
    treatment: Vec<Dimension>,
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Leave the names of defects and the words of findings out of what is printed
    #[arg(long)]
    redact: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "markdown")]
    Md,
    Html,
}

impl CompareArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let mut comparison = self.compare()?;
        if let Some(margin) = self.margin.filter(|_| comparison.comparable) {
            if comparison.primary.is_share() && margin > 1.0 {
                let cause = format!("`{}` cannot differ by {margin}", name_of(&comparison.primary));
                return Err(
                    Problem::new(cause, "give `--margin` a share from 0 to 1, such as 0.05 for 5 points").into()
                );
            }
            comparison.margin = Some(comparison.check_margin(margin));
        }
        self.save(&html::comparison(&comparison));
        let comparison = Disclosure::of(self.redact).apply_to_comparison(comparison);
        match if self.json { Format::Json } else { self.format } {
            Format::Text => print(&comparison_text::render(&comparison, Screen::for_stdout()))?,
            Format::Json => print_json(&comparison)?,
            Format::Md => print(&ComparisonOutline::of(&comparison).markdown())?,
            Format::Html => print(&html::comparison(&comparison))?,
        }
        crate::support::error::unless(refusals(&comparison), ())?;
        Ok(match comparison.margin {
            _ if comparison.has(Direction::Worse) => Exit::Failed,
            Some(margin) if !margin.is_ruled_out => Exit::Inconclusive,
            _ => Exit::Success,
        })
    }

    /// Into the second run's folder, if that can be written: the verdict does not depend on the page.
    fn save(&self, page: &str) {
        let path = split_side(self.second.as_ref().unwrap_or(&self.first)).0.join(PAGE_FILE);
        let failed = |error| Problem::io(&path, "write it", &error);
        match replace_file(&path, |out| out.write_all(page.as_bytes()).map_err(failed)) {
            Ok(()) => note(&format!("page: {}", path.display())),
            Err(problem) => note(&format!("warning: {problem}")),
        }
    }

    fn compare(&self) -> Result<Comparison, Error> {
        let options = Options { treatments: self.treatment.clone(), regrade: self.regrade };
        let (folder, first_arm) = split_side(&self.first);
        let first = Run::open(folder, Access::Read)?;
        let Some((folder, second_arm)) = self.second.as_deref().map(split_side) else {
            let (None, [before, after]) = (first_arm, &arms(&first)[..]) else {
                let remedy = format!("name two sides as RUN:ARM; this run has {}", arms(&first).join(", "));
                return Err(Problem::new("there are not just two arms to compare", remedy)
                    .in_file(first.folder())
                    .into());
            };
            return Ok(compare(&Contender::new(&first, before)?, &Contender::new(&first, after)?, &options)?);
        };
        let other = (folder != first.folder()).then(|| Run::open(folder, Access::Read)).transpose()?;
        let second = other.as_ref().unwrap_or(&first);
        Ok(compare(&contender(&first, first_arm)?, &contender(second, second_arm)?, &options)?)
    }
}

fn margin(text: &str) -> Result<f64, String> {
    let margin = text.parse().ok().filter(|margin: &f64| margin.is_finite() && *margin >= 0.0);
    margin.ok_or_else(|| "give a number of 0 or more, such as 0.05 for 5 points of recall".to_owned())
}

fn arms(run: &Run) -> Vec<&str> {
    run.experiment().arms.keys().map(String::as_str).collect()
}

fn contender<'a>(run: &'a Run, arm: Option<&str>) -> Result<Contender<'a>, Problem> {
    match (arm, &arms(run)[..]) {
        (Some(arm), _) | (None, &[arm]) => Contender::new(run, arm),
        (None, arms) => {
            let remedy = format!("write {}:ARM, with one of: {}", run.folder().display(), arms.join(", "));
            Err(Problem::new("the run has several arms", remedy).in_file(run.folder()))
        }
    }
}

fn refusals(comparison: &Comparison) -> Vec<Problem> {
    let refusals = comparison.differences.iter().map(|row| {
        let dimension = name_of(&row.dimension);
        let cause = format!("not comparable in `{dimension}`: {} against {}", row.first, row.second);
        Problem::new(cause, row.remedy.clone().unwrap_or_default())
    });
    refusals.collect()
}

/// How a run ends: with the report, and after `--against` each comparison. The gates alone decide the exit code.
pub fn conclude(run: &Run, twins: &[Twins], json: bool) -> Result<Exit, Error> {
    #[derive(Serialize)]
    struct Both<'a> {
        #[serde(flatten)]
        report: &'a RunReport,
        comparisons: Vec<Comparison>,
    }
    if twins.is_empty() {
        return super::report::conclude(run, json);
    }
    let report = report_with_page(run)?;
    let options = Options::default();
    let compared =
        |twins: &Twins| compare(&Contender::new(run, &twins.before)?, &Contender::new(run, &twins.now)?, &options);
    let comparisons = twins.iter().map(compared).collect::<Result<Vec<_>, _>>().map_err(Error::Internal)?;
    if json {
        print_json(&Both { report: &report, comparisons })?;
    } else {
        print(&text::render(&report, run.folder(), Screen::for_stdout()))?;
        for comparison in &comparisons {
            print(&format!("\n{}", comparison_text::render(comparison, Screen::for_stdout())))?;
        }
    }
    Ok(report.verdict.into())
}
