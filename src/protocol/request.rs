//! What an agent is asked: a packet, and what its role adds to that.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::packet::{Base, Packet, Task};
use super::{ExpectedDefect, Finding, PROTOCOL, ProbeResult};
use crate::files::tree::{Tree, unified_diff};
use crate::support::digest::Digest;
use crate::support::error::Problem;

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
    /// Decides whether a finding that the key does not list is true. Never sent to an agent under evaluation.
    Assess,
    /// Writes a defect's key from its fix. Never sent to an agent under evaluation.
    Draft,
    /// Splits a review in text into its findings. Never sent to an agent under evaluation.
    Split,
}

impl Role {
    /// Whether its requests are part of grading, and so never go to an agent under evaluation.
    pub fn grades(self) -> bool {
        matches!(self, Role::Judge | Role::Assess | Role::Draft | Role::Split)
    }
}

/// What an agent reads on its standard input.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Request {
    pub protocol: u32,
    /// An opaque identity of the content. A reply that names another one is stale.
    pub candidate: Digest,
    pub task: Arc<Task>,
    /// The paths of the files in the working directory.
    #[serde(deserialize_with = "no_files")]
    #[schemars(with = "Vec<String>")]
    pub files: Tree,
    /// The change; in a follow-up, the repair.
    pub diff: Arc<str>,
    #[serde(skip)]
    pub base: Base,
    #[serde(flatten)]
    pub asks: RoleRequest,
    /// The results of every probe that the agent has asked for in this turn.
    #[serde(default)]
    pub probe_results: Vec<ProbeResult>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum RoleRequest {
    Review(ReviewRequest),
    Validate(ValidateRequest),
    FollowUp(FollowUpRequest),
    Repair(RepairRequest),
    Qa(QaRequest),
    Evidence(EvidenceRequest),
    Judge(JudgeRequest),
    Assess(AssessRequest),
    Draft(DraftRequest),
    Split(SplitRequest),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReviewRequest {
    /// For a panel's explorer: how to go through the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ValidateRequest {
    /// The finding, which is not to be trusted.
    pub claim: Finding,
    /// How to decide.
    pub rubric: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FollowUpRequest {
    /// For a panel's explorer: how to go through the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<String>,
    #[serde(flatten)]
    pub earlier: EarlierTurns,
}

/// What an agent that assesses a repair is told of the turns before it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct EarlierTurns {
    /// This agent's earlier replies, oldest first.
    pub history: Vec<Value>,
    /// The findings that are still open.
    pub open: Vec<Finding>,
    /// In a repair loop: the author's summary of each repair so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repairs: Option<Vec<String>>,
    /// In a repair loop: every finding that the author was given, which `caused_by` may name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repaired: Option<Vec<Finding>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepairRequest {
    /// The findings to repair.
    pub open: Vec<Finding>,
    /// The author's summary of each repair so far.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QaRequest {
    #[serde(flatten)]
    pub earlier: Option<EarlierTurns>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EvidenceRequest {
    /// The conclusion so far, with its `criteria`, `findings`, `checks` and `gaps`.
    pub verification: Value,
    /// The results of the other assessments.
    pub assessments: Vec<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JudgeRequest {
    /// The finding, which is not to be trusted.
    pub claim: Finding,
    /// How to decide.
    pub rubric: String,
    /// The defect that the claim may state.
    pub expected: String,
    /// When several pairs are asked at once: each finding and each defect apart. `claim` then makes all of these
    /// claims, and `expected` is any one of these defects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<ExpectedDefect>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AssessRequest {
    /// The finding, which is not to be trusted.
    pub claim: Finding,
    /// How to decide.
    pub rubric: String,
}

/// The packet is the change that brought the defect in.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DraftRequest {
    /// The message of the later commit that fixed it.
    pub fix_message: String,
    /// What that commit changed, but for its tests.
    pub fix_diff: String,
    /// What it changed in tests.
    pub fix_tests: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SplitRequest {
    /// What a reviewer wrote, which is not to be trusted.
    pub review: String,
    /// How to split it.
    pub rubric: String,
}

impl Request {
    pub fn new(packet: &Packet, asks: RoleRequest) -> Request {
        Request {
            protocol: PROTOCOL,
            candidate: packet.identity(),
            task: Arc::clone(&packet.task),
            files: packet.files.clone(),
            diff: Arc::clone(&packet.diff),
            base: packet.base.clone(),
            asks,
            probe_results: Vec::new(),
        }
    }

    pub fn review(packet: &Packet) -> Request {
        Request::new(packet, RoleRequest::Review(ReviewRequest::default()))
    }

    /// Another request about the same packet.
    pub fn asking(&self, asks: RoleRequest) -> Request {
        let (task, files, diff) = (Arc::clone(&self.task), self.files.clone(), Arc::clone(&self.diff));
        Request { task, files, diff, base: self.base.clone(), asks, probe_results: Vec::new(), ..*self }
    }

    /// The change against its base, even where `diff` is only a repair.
    pub fn whole_diff(&self) -> Result<Arc<str>, Problem> {
        match self.earlier() {
            Some(_) => unified_diff(&self.base.files, &self.files).map(Arc::from),
            None => Ok(Arc::clone(&self.diff)),
        }
    }

    pub fn role(&self) -> Role {
        match self.asks {
            RoleRequest::Review(_) => Role::Review,
            RoleRequest::Validate(_) => Role::Validate,
            RoleRequest::FollowUp(_) => Role::FollowUp,
            RoleRequest::Repair(_) => Role::Repair,
            RoleRequest::Qa(_) => Role::Qa,
            RoleRequest::Evidence(_) => Role::Evidence,
            RoleRequest::Judge(_) => Role::Judge,
            RoleRequest::Assess(_) => Role::Assess,
            RoleRequest::Draft(_) => Role::Draft,
            RoleRequest::Split(_) => Role::Split,
        }
    }

    /// Empty for any role but `split`.
    pub fn review_to_split(&self) -> &str {
        if let RoleRequest::Split(split) = &self.asks { &split.review } else { "" }
    }

    /// What it asks a judge, if that is about several pairs.
    pub fn judge_group(&self) -> Option<&JudgeRequest> {
        match &self.asks {
            RoleRequest::Judge(judge) if judge.is_group() => Some(judge),
            _ => None,
        }
    }

    pub fn strategy(&self) -> Option<&str> {
        match &self.asks {
            RoleRequest::Review(ReviewRequest { strategy })
            | RoleRequest::FollowUp(FollowUpRequest { strategy, .. }) => strategy.as_deref(),
            _ => None,
        }
    }

    /// The turns before it, if it is about a repair.
    pub fn earlier(&self) -> Option<&EarlierTurns> {
        match &self.asks {
            RoleRequest::FollowUp(follow_up) => Some(&follow_up.earlier),
            RoleRequest::Qa(qa) => qa.earlier.as_ref(),
            _ => None,
        }
    }

    /// The findings that its reply must close or keep open.
    pub fn open(&self) -> &[Finding] {
        self.earlier().map_or(&[], |earlier| &earlier.open)
    }

    pub fn history(&self) -> &[Value] {
        self.earlier().map_or(&[], |earlier| &earlier.history)
    }

    pub fn repaired(&self) -> &[Finding] {
        self.earlier().and_then(|earlier| earlier.repaired.as_deref()).unwrap_or_default()
    }

    /// The least request of a role, about no files.
    #[cfg(test)]
    pub fn sample(role: Role) -> Request {
        let asks = serde_json::json!({
            "role": role, "claim": {"id": "claim", "text": "It fails."}, "rubric": "", "expected": "",
            "history": [], "open": [], "verification": {}, "assessments": [],
            "review": "", "fix_message": "", "fix_diff": "", "fix_tests": "",
        });
        Request::new(&Packet::of_task(Arc::default()), serde_json::from_value(asks).unwrap())
    }
}

/// A stored call answers only the same bytes, so the order of the fields is part of the protocol.
impl Serialize for Request {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            protocol: u32,
            role: Role,
            candidate: Digest,
            task: &'a Task,
            files: Vec<&'a String>,
            diff: &'a str,
            #[serde(flatten, serialize_with = "fields_of")]
            asks: &'a RoleRequest,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            probe_results: &'a [ProbeResult],
        }
        let Request { protocol, candidate, task, files, diff, base: _, asks, probe_results } = self;
        let (protocol, role, candidate, files) = (*protocol, self.role(), *candidate, files.paths().collect());
        Fields { protocol, role, candidate, task, files, diff, asks, probe_results }.serialize(to)
    }
}

fn fields_of<S: Serializer>(asks: &RoleRequest, to: S) -> Result<S::Ok, S::Error> {
    match asks {
        RoleRequest::Review(fields) => fields.serialize(to),
        RoleRequest::Validate(fields) => fields.serialize(to),
        RoleRequest::FollowUp(fields) => fields.serialize(to),
        RoleRequest::Repair(fields) => fields.serialize(to),
        RoleRequest::Qa(fields) => fields.serialize(to),
        RoleRequest::Evidence(fields) => fields.serialize(to),
        RoleRequest::Judge(fields) => fields.serialize(to),
        RoleRequest::Assess(fields) => fields.serialize(to),
        RoleRequest::Draft(fields) => fields.serialize(to),
        RoleRequest::Split(fields) => fields.serialize(to),
    }
}

/// Paths alone make no files, so whoever reads a request has to supply them.
fn no_files<'de, D: Deserializer<'de>>(from: D) -> Result<Tree, D::Error> {
    serde::de::IgnoredAny::deserialize(from).map(|_| Tree::default())
}
