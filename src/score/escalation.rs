//! Whether the evidence supports a costlier review design. The decision stays with its owner.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gates::{self, GateResult, GateVerdict};
use super::tally::Tally;
use crate::experiment::Experiment;
use crate::experiment::gate::Gate;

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

/// `None` unless the experiment makes a proposal.
pub fn evaluate(experiment: &Experiment, tally: &Tally) -> Option<EscalationResult> {
    use EscalationVerdict::*;
    use GateVerdict::{Fail, Pass};

    let escalation = experiment.escalation.as_ref()?;
    let hold = |gates: Vec<Gate>| gates.iter().map(|gate| gates::evaluate(gate, experiment, tally)).collect::<Vec<_>>();
    let (baseline_gates, proposal_gates) = (hold(escalation.baseline_gates()), hold(escalation.proposal_gates()));
    let worst = |results: &[GateResult]| results.iter().map(|result| result.verdict).min();
    let falls_short = proposal_gates.first().is_some_and(|gain| gain.verdict == Fail);
    let (verdict, summary) = match (worst(&baseline_gates), worst(&proposal_gates)) {
        (Some(Pass), _) => {
            (NoRemainingFailure, "No remaining failure: the baseline meets its gates, so narrow or close the proposal")
        }
        (_, Some(Fail)) if falls_short => (NotJustified, "Not justified: the gain is less than was expected"),
        (_, Some(Fail)) => (NotJustified, "Not justified: the proposal breaks its bound on cost or latency"),
        (Some(Fail), Some(Pass)) => {
            (Justified, "Justified: the baseline fails, and the proposal makes its gain within its cost bound")
        }
        (Some(Fail), None) => (Inconclusive, "Inconclusive: the baseline fails, and no proposal was run"),
        (Some(Fail), _) => (Inconclusive, "Inconclusive: the baseline fails, but the gain or its cost is not settled"),
        _ => (Inconclusive, "Inconclusive: it is not settled whether the baseline fails"),
    };
    Some(EscalationResult {
        verdict,
        summary: format!("{summary}. The decision stays with the owner."),
        baseline: escalation.baseline.clone(),
        proposal: escalation.proposal.clone(),
        baseline_gates,
        proposal_gates,
    })
}
