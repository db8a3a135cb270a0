//! An experiment as locks and runs store it.
//!
//! The names and defaults here are the stored format's, and stay as they are when the experiment's file or the types
//! that the code works with change. A new setting does not compile until it has a place here, where it must have a
//! default and be left out when it has that default, so that what is already stored keeps its digest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::escalation::Escalation;
use super::gate::Gate;
use super::matrix::Matrix;
use super::metric::Metric;
use super::{Arm, Experiment, IsolationChoice, Mode, StopRule};
use crate::agent::entry::AgentEntry;
use crate::provider::money::Prices;
use crate::review::account::Intent;
use crate::review::allowance::Allowance;
use crate::review::capability::Provision;
use crate::support::duration::Span;
use crate::support::is_default;
use crate::support::limits::Limits;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Experiment", deny_unknown_fields)]
pub struct StoredExperiment {
    format: u32,
    corpus: PathBuf,
    cases: Option<Vec<String>>,
    modes: BTreeSet<Mode>,
    repeats: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    stop: StopRule,
    #[serde(default, skip_serializing_if = "is_default")]
    primary: Option<Metric>,
    timeout: Span,
    #[serde(default = "retries_of_format_1")]
    retries: u32,
    #[serde(default)]
    isolation: IsolationChoice,
    budget_usd: Option<f64>,
    #[serde(default)]
    prices: Prices,
    /// What it gave is in `prices`, and where it lay does not matter.
    #[serde(skip)]
    price_table: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "is_default")]
    priced_as: BTreeMap<String, String>,
    grader: Option<PathBuf>,
    judge: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    judge_checks_finds: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    judge_by_pair: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    assessor: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    splitter: Option<String>,
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    limits: Limits,
    #[serde(default, skip_serializing_if = "is_default")]
    capabilities: Option<Vec<PathBuf>>,
    #[serde(default, skip_serializing_if = "is_default")]
    providers: BTreeMap<Intent, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    checks: Vec<Vec<String>>,
    #[serde(default, rename = "loop", skip_serializing_if = "is_default")]
    allowance: Allowance,
    agents: BTreeMap<String, AgentEntry>,
    #[serde(deserialize_with = "read_arms")]
    arms: IndexMap<String, Arm>,
    #[serde(default)]
    gates: Vec<Gate>,
    escalation: Option<Escalation>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Arm", deny_unknown_fields)]
struct StoredArm {
    reviewer: String,
    /// Reading the file has turned it into plain arms.
    #[serde(skip)]
    matrix: Matrix,
    #[serde(default, skip_serializing_if = "is_default")]
    validator: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    author: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    reference: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    with: BTreeSet<Intent>,
    #[serde(default, skip_serializing_if = "is_default")]
    providers: BTreeMap<Intent, String>,
    #[serde(default, rename = "loop", skip_serializing_if = "is_default")]
    allowance: Allowance,
    #[serde(default, skip_serializing_if = "is_default")]
    provisions: BTreeMap<Intent, Provision>,
}

fn retries_of_format_1() -> u32 {
    4
}

fn read_arms<'de, D: Deserializer<'de>>(from: D) -> Result<IndexMap<String, Arm>, D::Error> {
    #[derive(Deserialize)]
    struct Read(#[serde(with = "StoredArm")] Arm);
    let arms = IndexMap::<String, Read>::deserialize(from)?;
    Ok(arms.into_iter().map(|(name, Read(arm))| (name, arm)).collect())
}

impl Serialize for Experiment {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        StoredExperiment::serialize(self, to)
    }
}

impl Serialize for Arm {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        StoredArm::serialize(self, to)
    }
}
