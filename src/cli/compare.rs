//! `blindrun compare`

use std::path::PathBuf;

use serde::Serialize;

use super::comparison_page::ComparisonPage;
use super::exit::Exit;
use super::latest::{side_parser, split_side};
use super::output::{note, print, print_json};
use super::report::{replace_file, results_with_page, stream};
use crate::experiment::before::Twins;
use crate::report::redact::Disclosure;
use crate::report::terminal::Screen;
use crate::report::{RunReport, comparison, comparison_text, html, is_control};
use crate::run::Access;
use crate::run::Run;
use crate::run::comparing::{Compared, Contender, compare};
use crate::score::compare::{Comparison, Dimension, Direction, Options};
use crate::support::error::{Error, Problem};
use crate::support::names::name_of;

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
    /// The baseline. Alone, a run with two arms beside its controls, or one made with `--against`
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
    /// Leave keys, packets and replies out of what is printed and of the page, so that both can be shared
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
        let options = Options { treatments: self.treatment.clone(), regrade: self.regrade };
        let folder = split_side(&self.first).0;
        let first = Run::open(folder, Access::Read)?;
        let other = self.second.as_deref().map(|side| split_side(side).0).filter(|other| *other != folder);
        let other = other.map(|folder| Run::open(folder, Access::Read)).transpose()?;
        let runs = [&first, other.as_ref().unwrap_or(&first)];
        let [before, after] = self.sides(runs)?;
        let Compared { mut comparison, marks } = compare(&before, &after, &options)?;
        if let Some(margin) = self.margin.filter(|_| comparison.comparable) {
            if comparison.primary.is_share() && margin > 1.0 {
                let cause = format!("`{}` cannot differ by {margin}", name_of(&comparison.primary));
                return Err(
                    Problem::new(cause, "give `--margin` a share from 0 to 1, such as 0.05 for 5 points").into()
                );
            }
            comparison.margin = Some(comparison.check_margin(margin));
        }
        let comparison = Disclosure::of(self.redact).apply_to_comparison(comparison);
        let ComparisonPage { path, identity } = ComparisonPage::of(&comparison, &options);
        // The verdict does not depend on the page, so one that cannot be written is only a warning.
        match replace_file(&path, |out| html::write_comparison(&comparison, runs, &marks, &identity, out)) {
            Ok(()) => note(&format!("page: {}", path.display())),
            Err(problem) => note(&format!("warning: {problem}")),
        }
        match if self.json { Format::Json } else { self.format } {
            Format::Text => print(&comparison_text::render(&comparison, Screen::for_stdout()))?,
            Format::Json => print_json(&comparison)?,
            Format::Md => print(&comparison::markdown(&comparison))?,
            Format::Html => stream(|out| html::write_comparison(&comparison, runs, &marks, &identity, out))?,
        }
        crate::support::error::unless(refusals(&comparison), ())?;
        Ok(match comparison.margin {
            _ if comparison.has(Direction::Worse) => Exit::Failed,
            Some(margin) if !margin.is_ruled_out => Exit::Inconclusive,
            _ => Exit::Success,
        })
    }

    fn sides<'a>(&self, [first, second]: [&'a Run; 2]) -> Result<[Contender<'a>; 2], Problem> {
        let first_arm = split_side(&self.first).1;
        if let Some(side) = &self.second {
            return Ok([contender(first, first_arm)?, contender(second, split_side(side).1)?]);
        }
        let twins = first.experiment().twins();
        let reviewers: Vec<&str> = arms(first).into_iter().filter(|arm| !is_control(first.manifest(), arm)).collect();
        let [before, after] = match (first_arm, &twins[..], &arms(first)[..], &reviewers[..]) {
            (None, [only], ..) => [only.before.as_str(), &only.now],
            (None, _, &[before, after], _) | (None, _, _, &[before, after]) => [before, after],
            _ => {
                let remedy = format!("name two sides as RUN:ARM; this run has {}", arms(first).join(", "));
                return Err(Problem::new("there are not just two arms to compare", remedy).in_file(first.folder()));
            }
        };
        Ok([Contender::new(first, before)?, Contender::new(first, after)?])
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

/// How a run ends. After `--against`, its JSON holds each comparison too. The gates alone decide the exit code.
pub fn conclude(run: &Run, twins: &[Twins], json: bool) -> Result<Exit, Error> {
    #[derive(Serialize)]
    struct Both<'a> {
        #[serde(flatten)]
        report: &'a RunReport,
        comparisons: Vec<Comparison>,
    }
    if twins.is_empty() || !json {
        return super::report::conclude(run, json);
    }
    let report = results_with_page(run)?.report;
    let options = Options::default();
    let compared =
        |twins: &Twins| compare(&Contender::new(run, &twins.before)?, &Contender::new(run, &twins.now)?, &options);
    let comparisons = twins.iter().map(|twins| compared(twins).map(|it| it.comparison));
    let comparisons = comparisons.collect::<Result<Vec<_>, _>>().map_err(Error::Internal)?;
    print_json(&Both { report: &report, comparisons })?;
    Ok(report.verdict.into())
}
