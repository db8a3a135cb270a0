//! `blindrun case mine`

use std::cell::Cell;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::mining_flags::MiningFlags;
use super::{Common, limits};
use crate::cli::exit::Exit;
use crate::cli::output::{note, print_json, say};
use crate::cli::session::until_interrupted;
use crate::corpus::mining::bulk::{MiningOutcome, Quota};
use crate::corpus::mining::{MinedCase, Miner};
use crate::corpus::reference::{OriginEvidence, short};
use crate::grade::Cost;
use crate::report::figures;
use crate::support::error::Error;
use crate::support::names::name_of;
use crate::support::printable::shortened;

pub const DEFAULT_COUNT: usize = 20;
const BETWEEN_LINES: Duration = Duration::from_secs(5);

/// Make cases from the likeliest fixes of a history, with clean controls. Run it again to add more
#[derive(clap::Args)]
#[command(after_help = "Example:
  blindrun case mine --repo ../shop --count 20 --test 'python3 -m pytest {tests}'")]
pub struct MineArguments {
    /// The most defective cases to add
    #[arg(long, value_name = "N", default_value_t = DEFAULT_COUNT)]
    count: usize,
    /// The most clean controls to add [default: one for each new case]
    #[arg(long, value_name = "N")]
    controls: Option<usize>,
    /// Use only fixes that were committed from this day on, such as 2024-01-31 or '2 years ago'
    #[arg(long, value_name = "DATE", value_parser = moment)]
    since: Option<i64>,
    /// Skip a fix unless the test command proves where its bug came in
    #[arg(long, requires = "test")]
    proved: bool,
    #[command(flatten)]
    mining: MiningFlags,
}

/// Seconds since 1970. Git would take any text for a date, and a slip for the present moment.
fn moment(text: &str) -> Result<i64, String> {
    let day = || text.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok();
    let ago = || {
        let span = text.parse::<jiff::Span>().ok()?;
        Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span.abs()).ok()
    };
    let moment = text.parse::<Timestamp>().ok().or_else(|| day().or_else(ago).map(|zoned| zoned.timestamp()));
    moment.map(Timestamp::as_second).ok_or_else(|| "write it as 2024-01-31, or as '2 years ago'".to_owned())
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    outcome: &'a MiningOutcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<Cost>,
}

impl MineArguments {
    pub fn usual(count: usize, mining: MiningFlags) -> MineArguments {
        MineArguments { count, controls: None, since: None, proved: false, mining }
    }

    /// Gives the drafter's cost too.
    pub(super) fn mine(&self, common: &Common) -> Result<(MiningOutcome, Option<Cost>), Error> {
        let (source, limits) = (self.mining.source()?, limits());
        let tip = source.repository.commit("HEAD")?;
        let (count, jobs) = (self.count, self.mining.calls.jobs());
        let quota = Quota { count, controls: self.controls, since: self.since, only_proved: self.proved, jobs };
        until_interrupted(async {
            let runner = self.mining.runner(&source, common, limits).await?;
            let miner = Miner::open(source, &tip, self.mining.settings(common, limits))?;
            let what = format!("the fixes of up to {count} cases, and the changes that they repair,");
            self.mining
                .with_drafter(&what, common, async |drafter| {
                    let progress = MiningProgress::new(count);
                    miner.mine(quota, runner.as_ref(), drafter, &|outcome| progress.show(outcome)).await
                })
                .await
        })
    }

    pub(super) fn run(self, common: &Common) -> Result<Exit, Error> {
        let (outcome, cost) = self.mine(common)?;
        if common.json {
            print_json(&Output { outcome: &outcome, cost })?;
        } else {
            say(&self.summary(&outcome, cost, common))?;
        }
        outcome.stopped.iter().for_each(|why| note(&format!("warning: {why}; run it again to go on")));
        Ok(if outcome.stopped.is_some() { Exit::Incomplete } else { Exit::Success })
    }

    fn summary(&self, outcome: &MiningOutcome, cost: Option<Cost>, common: &Common) -> String {
        let MiningOutcome { cases, controls, extended, skipped, likely_fixes, .. } = outcome;
        let mut lines = Vec::new();
        for fix in skipped {
            lines.push(format!("skipped {} {}\n    {}", short(&fix.commit), shortened(&fix.subject, 80), fix.reason));
        }
        for (what, made) in [("case", cases), ("extended", extended), ("control", controls)] {
            lines.extend(made.iter().map(|case| describe(what, case)));
        }
        let count = |holds: fn(&MinedCase) -> bool| cases.iter().filter(|case| holds(case)).count();
        lines.push(format!(
            "\nAdded to {}: cases {} ({} proved, {} paired), controls {}. Skipped {} of the {likely_fixes} likely fixes.",
            common.corpus.display(),
            cases.len(),
            count(|case| case.evidence == Some(OriginEvidence::Proved)),
            count(|case| case.paired),
            controls.len(),
            skipped.len(),
        ));
        lines.extend(cost.map(|cost| format!("The drafter cost {}.", figures::cost(&cost))));
        if cases.len() < self.count && outcome.stopped.is_none() {
            lines
                .push("No likely fix is left. `case from-fix` takes any commit, whatever its message says.".to_owned());
        }
        if !cases.is_empty() && self.mining.test.is_none() {
            lines.push("Blame often names the wrong commit. `--test CMD` proves where each bug came in.".to_owned());
        }
        if !cases.is_empty() {
            lines.push(format!(
                "The cases are drafts. Once their keys are right: {}",
                common.command("confirm NAME...")
            ));
        }
        lines.join("\n").trim_start().to_owned()
    }
}

fn describe(what: &str, case: &MinedCase) -> String {
    let mut line = format!("{what} {}: {} changed lines", case.name, case.changed_lines);
    if let Some(evidence) = case.evidence {
        let fixes = Vec::from_iter(case.fixes.iter().map(|fix| short(fix))).join(" and ");
        line += &format!(", fixed by {fixes}, {}{}", name_of(&evidence), if case.paired { ", paired" } else { "" });
    }
    line + &case.warnings.iter().map(|warning| format!("\n    {warning}")).collect::<String>()
}

/// A bar on a terminal, and a plain line now and then elsewhere.
struct MiningProgress {
    bar: ProgressBar,
    last_line: Cell<Instant>,
}

impl MiningProgress {
    fn new(count: usize) -> MiningProgress {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} cases, {msg}, {elapsed}");
        let bar = ProgressBar::new(count as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        MiningProgress { bar: bar.with_message("reading the history"), last_line: Cell::new(Instant::now()) }
    }

    fn show(&self, outcome: &MiningOutcome) {
        let state = format!("{} of {} likely fixes skipped", outcome.skipped.len(), outcome.likely_fixes);
        self.bar.set_position(outcome.cases.len() as u64);
        if !self.bar.is_hidden() {
            self.bar.set_message(state);
        } else if self.last_line.get().elapsed() >= BETWEEN_LINES {
            self.last_line.set(Instant::now());
            note(&format!("{}/{} cases, {state}", outcome.cases.len(), self.bar.length().unwrap_or_default()));
        }
    }
}

impl Drop for MiningProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
