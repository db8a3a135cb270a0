//! The logistic model: what is measured about a claim and a wording, and what each measure weighs.

use serde::{Deserialize, Serialize};

use super::claims::Content;

pub const FEATURES: usize = 5;

/// The measures of one claim against one wording, in the order of [`Weights`].
pub type Features = [f64; FEATURES];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Weights {
    bias: f64,
    /// Overlap of prose, leaving out identifiers and quotations.
    prose: f64,
    /// Overlap of all words, less the claim's overlap with the nearest other target.
    margin: f64,
    /// Overlap of pairs of nearby words.
    pairs: f64,
    /// The share of the wording that the claim covers.
    coverage: f64,
}

impl Weights {
    pub fn from_array([bias, prose, margin, pairs, coverage]: Features) -> Weights {
        Weights { bias, prose, margin, pairs, coverage }
    }

    pub fn to_array(self) -> Features {
        [self.bias, self.prose, self.margin, self.pairs, self.coverage]
    }

    pub fn probability(&self, features: &Features) -> f64 {
        let score: f64 = self.to_array().iter().zip(features).map(|(weight, x)| weight * x).sum();
        1.0 / (1.0 + (-score).exp())
    }
}

/// `rival` is the claim's greatest overlap with any other target.
pub fn features(claim: &Content, wording: &Content, rival: f64) -> Features {
    [
        1.0,
        wording.prose.cosine(&claim.prose),
        wording.all.cosine(&claim.all) - rival,
        wording.pairs.cosine(&claim.pairs).sqrt(),
        wording.all.covered_by(&claim.all),
    ]
}
