//! Whether the evidence supports a costlier review design. The decision stays with its owner.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gates::GateResult;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EscalationResult {
    pub verdict: EscalationVerdict,
    /// The verdict and its reason, as one sentence.
    pub summary: String,
    pub baseline: String,
    pub proposal: Option<String>,
    /// What the baseline must meet for there to be no remaining failure.
    pub baseline_gates: Vec<GateResult>,
    /// The expected gain, and then the bounds on cost and latency.
    pub proposal_gates: Vec<GateResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EscalationVerdict {
    NoRemainingFailure,
    Justified,
    NotJustified,
    Inconclusive,
}
