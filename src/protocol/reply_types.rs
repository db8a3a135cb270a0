//! What an agent answers in each role.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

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

    /// Its text, and then a line for each detail that it has.
    pub fn in_full(&self) -> String {
        let line = self.line.map(|line| line.to_string());
        let details = [
            ("file", &self.file),
            ("line", &line),
            ("symbol", &self.symbol),
            ("severity", &self.severity),
            ("contract", &self.contract),
            ("trigger", &self.trigger),
            ("consequence", &self.consequence),
        ];
        let details = details.iter().filter_map(|(name, value)| Some(format!("\n{name}: {}", value.as_ref()?)));
        self.text.clone() + &details.collect::<String>()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Clean,
    ChangesRequired,
    /// The packet does not allow a verdict.
    Blocked,
}

/// What an agent says of one acceptance criterion.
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

/// The reply to `assess`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClaimAssessment {
    /// What in the code decides it.
    #[serde(default, deserialize_with = "empty_if_null")]
    pub reason: String,
    pub decision: AssessDecision,
}

/// Whether a claim is true of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AssessDecision {
    /// True, and a defect.
    Real,
    False,
    /// True, but no reason to block the change.
    Minor,
    Unsure,
}

/// The reply to `draft`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyDraft {
    #[serde(default, deserialize_with = "empty_if_null")]
    pub reason: String,
    pub decision: DraftDecision,
    /// What the change does wrong.
    #[serde(default, deserialize_with = "empty_if_null")]
    pub cause: String,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub consequence: String,
    /// Other ways in which a reviewer might say both.
    #[serde(default, deserialize_with = "empty_if_null")]
    pub also: Vec<String>,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub symbols: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<String>,
}

/// Whether a commit repaired a bug, or changed behaviour that had been meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DraftDecision {
    Bug,
    Deliberate,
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

pub(super) fn empty_if_null<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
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
