//! The JSON that agents read and write.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::digest::Digest;
use crate::packet::{Packet, Task};
use crate::tree::Tree;

pub const PROTOCOL: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Review,
    Validate,
    FollowUp,
    Repair,
    Qa,
    Evidence,
    /// Decides whether a finding states a defect. Never sent to an agent under evaluation.
    Judge,
}

/// What an agent reads on its standard input.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub protocol: u32,
    pub role: Role,
    /// An opaque identity of the content. A reply that names another one is stale.
    pub candidate: Digest,
    pub task: Arc<Task>,
    /// The paths of the files in the working directory.
    #[serde(serialize_with = "paths_only", deserialize_with = "no_files")]
    #[schemars(with = "Vec<String>")]
    pub files: Tree,
    /// The change; in a follow-up, the repair.
    pub diff: Arc<str>,
    /// `review`, for an explorer: how to go through the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<String>,
    /// `validate` and `judge`: the finding, which is not to be trusted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<Finding>,
    /// `validate` and `judge`: how to decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rubric: Option<String>,
    /// `judge`: the defect that the claim may state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// `follow_up`: this agent's earlier replies, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<serde_json::Value>>,
    /// `follow_up` and `repair`: the findings that are still open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<Vec<Finding>>,
    /// `follow_up` in a repair loop: the author's summary of each repair so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repairs: Option<Vec<String>>,
    /// `follow_up` and `qa` in a repair loop: every finding that the author was given, which `caused_by` may name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repaired: Option<Vec<Finding>>,
    /// `evidence`: the conclusion so far, with its `criteria`, `findings`, `checks` and `gaps`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<serde_json::Value>,
    /// `evidence`: the results of the other assessments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assessments: Option<Vec<serde_json::Value>>,
    /// The results of every probe that the agent has asked for in this turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_results: Option<Vec<ProbeResult>>,
}

fn paths_only<S: serde::Serializer>(files: &Tree, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(files.paths())
}

/// Paths alone make no files, so whoever reads a request has to supply them.
fn no_files<'de, D: Deserializer<'de>>(from: D) -> Result<Tree, D::Error> {
    serde::de::IgnoredAny::deserialize(from).map(|_| Tree::default())
}

impl Request {
    pub fn new(role: Role, packet: &Packet) -> Request {
        Request::about(role, packet.identity(), &packet.task, &packet.files, &packet.diff)
    }

    /// A request about the same packet, with nothing that this one's role added.
    pub fn anew(&self, role: Role) -> Request {
        Request::about(role, self.candidate, &self.task, &self.files, &self.diff)
    }

    fn about(role: Role, candidate: Digest, task: &Arc<Task>, files: &Tree, diff: &Arc<str>) -> Request {
        Request {
            protocol: PROTOCOL,
            role,
            candidate,
            task: Arc::clone(task),
            files: files.clone(),
            diff: Arc::clone(diff),
            strategy: None,
            claim: None,
            rubric: None,
            expected: None,
            history: None,
            open: None,
            repairs: None,
            repaired: None,
            verification: None,
            assessments: None,
            probe_results: None,
        }
    }
}

/// One thing that a reviewer says is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    pub text: String,
    /// Whether it demands a repair.
    #[serde(default = "yes", deserialize_with = "true_if_null")]
    pub blocking: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "first_line")]
    pub line: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The promise that is broken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<String>,
    /// What sets it off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consequence: Option<String>,
    /// In a follow-up: the finding whose repair caused this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caused_by: Option<String>,
}

impl Finding {
    /// A blocking finding with no location.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Finding {
        Finding {
            id: id.into(),
            text: text.into(),
            blocking: true,
            severity: None,
            file: None,
            line: None,
            symbol: None,
            contract: None,
            trigger: None,
            consequence: None,
            caused_by: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Clean,
    ChangesRequired,
    /// The packet does not allow a verdict.
    Blocked,
}

/// What an assessor says of one acceptance criterion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CriterionResult {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    pub status: CriterionStatus,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CriterionStatus {
    Met,
    Failed,
    Unsupported,
}

/// What a reviewer says of an open finding after a repair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Closure {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    pub status: ClosureStatus,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub reason: String,
    /// For a finding that stays open: the repair fixed a part of it.
    #[serde(default, deserialize_with = "empty_if_null", skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClosureStatus {
    Open,
    Closed,
}

/// The reply to `review`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub verdict: Verdict,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub findings: Vec<Finding>,
    #[serde(default, deserialize_with = "empty_if_null", skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<CriterionResult>,
    /// Why the verdict is `blocked`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Review {
    /// The review whose verdict follows from its findings.
    pub fn of(findings: Vec<Finding>) -> Review {
        let blocks = findings.iter().any(|finding| finding.blocking);
        let verdict = if blocks { Verdict::ChangesRequired } else { Verdict::Clean };
        Review { verdict, findings, criteria: Vec::new(), reason: None }
    }
}

/// The reply to `validate`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Validation {
    pub outcome: ValidationOutcome,
    /// A reproducer or a trace. A confirmation needs this and the next two.
    #[serde(default, deserialize_with = "empty_if_null")]
    pub evidence: String,
    /// Why this change causes it.
    #[serde(default, deserialize_with = "empty_if_null")]
    pub causality: String,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub impact: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ValidationOutcome {
    Confirmed,
    Rejected,
    Blocked,
}

/// The reply to `follow_up` and to `qa`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assessment {
    #[serde(default, deserialize_with = "empty_if_null")]
    pub closures: Vec<Closure>,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub findings: Vec<Finding>,
    #[serde(default, deserialize_with = "empty_if_null", skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<CriterionResult>,
    #[serde(default, deserialize_with = "empty_if_null", skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<serde_json::Value>,
}

/// The reply to `repair`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    pub summary: String,
    /// A unified diff, from an agent that does not edit the files itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

/// The reply to `evidence`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub markdown: String,
    #[serde(default, deserialize_with = "empty_if_null", skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<serde_json::Value>,
}

/// The reply to `judge`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    #[serde(default, deserialize_with = "empty_if_null")]
    pub reason: String,
    /// Whether the claim states the expected defect.
    pub decision: JudgeDecision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JudgeDecision {
    Yes,
    No,
    Unsure,
}

/// A command that an agent wants run on a scratch copy of the files before it answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    pub command: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbeResult {
    pub command: Vec<String>,
    /// Null if the command did not run to its end; `error` then says why.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// For `qa`: where an evidence package keeps what it printed, and what it wrote into `$BLINDRUN_OUT`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
}

/// What a reply may say that it used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReportedUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

fn yes() -> bool {
    true
}

// Strict output schemas make models write null for what they leave out.
fn true_if_null<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or(true))
}

fn empty_if_null<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

pub fn text_or_number<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    match serde_json::Value::deserialize(from)? {
        serde_json::Value::String(text) => Ok(text),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("an `id` must be text")),
    }
}

/// A line is only a hint, so `"12-15"` or `-1` does not cost an agent its whole reply.
fn first_line<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    Ok(match serde_json::Value::deserialize(from)? {
        serde_json::Value::String(text) => text.split(|c: char| !c.is_ascii_digit()).find_map(|part| part.parse().ok()),
        other => other.as_u64(),
    })
}
