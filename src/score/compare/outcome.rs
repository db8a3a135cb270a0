//! What a comparison of two arms showed. Every difference is the second minus the first.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::grade::findings::Grade;
use crate::score::advice::NextStep;
use crate::score::sample::Measure;

pub const COMPARISON_FORMAT: u32 = 1;

pub type Changes = BTreeMap<Metric, MetricChange>;

/// The JSON of a comparison. If the arms are not comparable, all that follows `cases` is empty.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub format: u32,
    pub comparable: bool,
    pub first: Side,
    pub second: Side,
    /// Every dimension, whether or not it differs.
    pub dimensions: Vec<DimensionRow>,
    /// Those that make the arms not comparable.
    pub differences: Vec<DimensionRow>,
    pub cases: CaseSets,
    /// The metric that gets most of the error allowance: the second run's `primary`.
    pub primary: Metric,
    /// The metrics of single and paired attempts and each mode's pass rate, where both arms have data.
    pub metrics: Changes,
    /// The latency and cost of sequential replays and of loops.
    pub modes: BTreeMap<Mode, Changes>,
    /// Largest move first. A move is what was seen, and may be chance.
    pub moved: Vec<MovedCase>,
    pub found_by_one: Vec<LoneDefect>,
    /// What to do, if the primary metric is inconclusive.
    pub advice: Option<Advice>,
    /// With `--margin`.
    pub margin: Option<MarginCheck>,
    /// What made verdicts stricter or limits them, as sentences.
    pub notes: Vec<String>,
    /// With `--regrade`.
    pub regrade: Option<TwoByTwo>,
    /// With `--redact`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Advice {
    #[serde(flatten)]
    pub step: NextStep,
    /// The step as commands, each a list of words: one for each run that it concerns.
    pub commands: Vec<Vec<String>>,
    /// The primary metric's interval rules out any larger difference; null if it is unbounded.
    pub difference_below: Option<f64>,
}

/// Whether a loss of more than `margin` in the primary metric is ruled out, going by its interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MarginCheck {
    pub margin: f64,
    /// The largest loss that the interval allows; null if nothing bounds it.
    pub largest_loss: Option<f64>,
    pub is_ruled_out: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Side {
    pub run: String,
    pub arm: String,
    /// The commit that its reviewer's files came from; null for the working tree.
    pub commit: Option<String>,
    pub simulated: bool,
    /// Attempts and replays on the shared cases, and how many of those failed or are missing.
    pub units: u64,
    pub unanswered: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    // The agents' own files, prompts and settings: always the treatment.
    Agent,
    Packets,
    Keys,
    Grader,
    Runtime,
    Model,
    Protocol,
    Mode,
    Isolation,
    Timeout,
    Simulation,
    // The provider's host and path.
    Endpoint,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DimensionRow {
    pub dimension: Dimension,
    pub standing: DimensionStanding,
    pub first: String,
    pub second: String,
    /// The cases or files that differ.
    pub details: Vec<String>,
    /// What would make the arms comparable.
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DimensionStanding {
    Same,
    /// It differs, as was intended.
    Treatment,
    /// It differed, and both arms were graded again alike.
    Regraded,
    /// It differs, so the arms are not comparable.
    Differs,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CaseSets {
    /// Only these are compared.
    pub shared: Vec<String>,
    pub only_first: Vec<String>,
    pub only_second: Vec<String>,
}

/// How one metric changed on the shared cases.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MetricChange {
    pub first: Measure,
    pub second: Measure,
    /// The value within `bounds` that is nearest to zero; null if nothing bounds it.
    pub difference: Option<f64>,
    /// The difference with all that is unknown at its two extremes. An end that nothing bounds is null.
    pub bounds: (Option<f64>, Option<f64>),
    /// An interval around `bounds`, which leaves out zero just when there is a verdict; null if it is descriptive.
    pub ci: Option<(Option<f64>, Option<f64>)>,
    /// That interval's two-sided level: above 0.95, since the metrics and the looks share one error allowance.
    pub confidence: Option<f64>,
    /// On this corpus, with Holm's correction over the metrics.
    pub verdict: Direction,
    /// `difference`, `ci` and `verdict` go by an audit's estimate, and so may lie outside `bounds`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_audited: bool,
    /// Why the verdict is `inconclusive`.
    pub obstacle: Option<Obstacle>,
    pub repeats_needed: Option<RepeatsNeeded>,
    /// The separate claim about cases like these.
    pub across_cases: Option<AcrossCases>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Better,
    Worse,
    Inconclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// There is no method for a verdict, so the values are only shown.
    Descriptive,
    /// The arms scored alike, which does not show that they are alike.
    NoDifference,
    /// Undecided, failed or unpriced attempts could account for any difference; more repeats would not help.
    Unknowns,
    /// Chance could account for the difference.
    Chance,
    /// A plain 95% interval would leave out zero, but not once the other metrics and looks are allowed for.
    Correction,
}

/// The size of a new run in which the difference, if it stayed as it was seen, would get a verdict.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepeatsNeeded {
    pub repeats: u64,
    /// How many more that is than were made.
    pub more: u64,
    /// Of a new run of both arms with `repeats`; null if a call was unpriced.
    pub cost_usd: Option<f64>,
}

/// An exact sign-flip test with cases as the unit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AcrossCases {
    pub cases: u64,
    pub better: u64,
    pub worse: u64,
    /// Two-sided, and not corrected.
    pub p: f64,
    /// With Holm's correction over the metrics.
    pub verdict: Direction,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MovedCase {
    pub case: String,
    pub metrics: BTreeMap<Metric, Move>,
    /// The kinds of finding that one arm raised more often than the other.
    pub findings: Vec<MovedFinding>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Move {
    pub first: Measure,
    pub second: Measure,
    pub difference: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MovedFinding {
    pub snapshot: String,
    pub grade: Grade,
    pub defects: Vec<String>,
    /// The start of one such finding, from the arm that raised it more often.
    pub text: String,
    /// The attempts and replays that raised it.
    pub first: Count,
    pub second: Count,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Count {
    pub count: u64,
    pub of: u64,
}

/// A defect that one arm found and the other never did.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoneDefect {
    pub case: String,
    pub defect: String,
    /// As the second side's key words it.
    #[serde(default)]
    pub description: String,
    /// The attempts that found it.
    pub first: Count,
    pub second: Count,
    /// The other arm's attempts that may yet turn out to have found it.
    pub undecided: u64,
}

/// Both arms under each side's grader and keys. Within a table only the reviewer differs; between them only the grading.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TwoByTwo {
    pub graded_as_first: Changes,
    /// This one decides.
    pub graded_as_second: Changes,
}

impl Comparison {
    /// Every metric, with the mode for the latency and cost of replays.
    pub fn changes(&self) -> impl Iterator<Item = (Option<Mode>, Metric, &MetricChange)> {
        let tables = self.modes.iter().map(|(mode, changes)| (Some(*mode), changes));
        std::iter::once((None, &self.metrics))
            .chain(tables)
            .flat_map(|(mode, changes)| changes.iter().map(move |(metric, change)| (mode, *metric, change)))
    }

    /// The primary metric's change. That of latency or cost in replays is the first mode's.
    pub fn primary_change(&self) -> Option<&MetricChange> {
        self.changes().find(|(_, metric, _)| *metric == self.primary).map(|(_, _, change)| change)
    }

    pub fn check_margin(&self, margin: f64) -> MarginCheck {
        let interval = self.primary_change().and_then(|change| change.ci);
        let loss =
            |(low, high): (Option<f64>, _)| if self.primary.higher_is_better() { low.map(|low| -low) } else { high };
        let largest_loss = interval.and_then(loss).map(|loss| loss.max(0.0));
        MarginCheck { margin, largest_loss, is_ruled_out: largest_loss.is_some_and(|loss| loss <= margin) }
    }

    pub fn has(&self, verdict: Direction) -> bool {
        self.changes().any(|(_, _, change)| change.verdict == verdict)
    }
}

impl Obstacle {
    pub fn in_words(self) -> &'static str {
        match self {
            Obstacle::Descriptive => "descriptive",
            Obstacle::NoDifference => "no difference seen",
            Obstacle::Unknowns => "too much is unknown",
            Obstacle::Chance => "may be chance",
            Obstacle::Correction => "may be chance among this many metrics and looks",
        }
    }
}
