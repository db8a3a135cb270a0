//! The offline matcher: whether a finding states a defect, with "unsure" as a third answer.
//!
//! `scan` -> `reading` -> `claims` -> `score` -> `decide`. `calibration` and `fit` measure and
//! refit it on `labelled` reviews.

pub mod calibration;
mod claims;
mod decide;
mod doubts;
pub mod fit;
mod given;
pub mod labelled;
mod lexicon;
mod model;
mod phrases;
mod polarity;
mod profile;
mod prose;
mod reading;
mod scan;
mod score;
#[cfg(test)]
mod tests;
mod version;

use serde::{Deserialize, Serialize};

pub use decide::Matcher;
pub use profile::{Grader, GraderInForce};
pub use version::version;

/// The probability from which a forced choice is "yes".
pub const LIKELY: f64 = 0.5;

/// A defect, or a tolerated remark.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The description, then other ways to say it.
    pub wordings: Vec<String>,
    pub files: Vec<String>,
    pub symbols: Vec<String>,
    /// Findings that a person ruled to match.
    pub accepted: Vec<String>,
    /// Findings that a person ruled not to match.
    pub rejected: Vec<String>,
    /// It is a tolerated remark.
    pub tolerated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MatchDecision {
    Yes,
    No,
    Unsure,
}

/// Whether one finding states one target.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub decision: MatchDecision,
    pub probability: f64,
    /// A short reason or excerpt, for a person. It may hold the reviewer's own text.
    pub evidence: String,
}

impl Match {
    fn new(decision: MatchDecision, probability: f64, evidence: impl Into<String>) -> Match {
        Match { decision, probability, evidence: evidence.into() }
    }
}

/// What became of a defect in one review.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Detection {
    Found,
    Undecided,
    Missed,
}
