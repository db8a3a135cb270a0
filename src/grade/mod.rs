//! From stored replies to grades. Pure: the same calls, key, grader, judge replies and rulings give the same grades.

pub mod assessor;
pub mod attempt;
pub mod change;
mod deciders;
pub mod findings;
pub mod judge;
pub mod mark;
pub mod matcher;
pub mod panel;
pub mod repair_loop;
pub mod sequence;
pub mod soundness;
pub mod standard;
pub mod unit;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grade::unit::Unit;
use crate::protocol::call::{Failure, FailureKind, Usage};

/// The grade of one unit, with what it took.
#[derive(Clone, Debug, PartialEq)]
pub struct Graded {
    pub unit: Unit,
    /// Of all its calls, lost and failed tries among them. A recording's is unknown.
    pub cost: Option<Cost>,
    /// Working time, for a unit that was called and answered.
    pub seconds: Option<f64>,
    /// Time spent waiting on rate limits.
    pub waited: f64,
    /// Each agent with the model that answered for it.
    pub models: BTreeSet<(String, String)>,
    /// A failure that `--retry-failed` would try again. A panel's is not in its outcome, which is `blocked`.
    pub failed_call: Option<Failure>,
    /// When it was made, if that was in an earlier run.
    pub reused: Option<String>,
    /// Its calls that failed and were then made again.
    pub retried: Vec<FailureKind>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Attempt(attempt::AttemptGrade),
    Sequence(sequence::SequenceGrade),
    Loop(repair_loop::LoopGrade),
}

impl Outcome {
    /// Every graded finding, with the snapshot that it was made on.
    pub fn findings(&self) -> Vec<(&str, &findings::FindingGrade)> {
        let reviews: Vec<&findings::ReviewGrade> = match self {
            Outcome::Attempt(attempt) => {
                std::iter::once(&attempt.review).chain(attempt.panel.iter().map(|panel| &panel.rejected)).collect()
            }
            Outcome::Sequence(sequence) => sequence.steps.iter().map(|step| &step.review).collect(),
            // No key describes the code that an author wrote.
            Outcome::Loop(_) => Vec::new(),
        };
        reviews
            .into_iter()
            .flat_map(|review| review.findings.iter().map(|finding| (review.snapshot.as_str(), finding)))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    /// What is known to have been spent; more was, if any call is unpriced.
    pub usd: f64,
    pub unpriced_calls: u64,
    /// Cached tokens are among these.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub calls: u64,
}

impl From<Usage> for Cost {
    fn from(usage: Usage) -> Cost {
        let Usage { input_tokens, output_tokens, usd, priced, .. } = usage;
        Cost { usd, unpriced_calls: u64::from(!priced), input_tokens, output_tokens, calls: 1 }
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), |total, cost| Cost {
            usd: (total.usd + cost.usd).min(f64::MAX),
            unpriced_calls: total.unpriced_calls + cost.unpriced_calls,
            input_tokens: total.input_tokens.saturating_add(cost.input_tokens),
            output_tokens: total.output_tokens.saturating_add(cost.output_tokens),
            calls: total.calls + cost.calls,
        })
    }
}
