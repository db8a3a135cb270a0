//! Finds the reply in what an agent wrote, and holds it to the protocol.

mod extract;
mod slips;
mod written;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::call::{Failure, FailureKind, Usage};
use super::text::split::Split;
use super::{
    Assessment, ClaimAssessment, Evidence, Finding, GroupJudgement, Judgement, KeyDraft, Probe, Repair, ReportedUsage,
    Request, Review, Role, Validation, ValidationOutcome, Verdict,
};
use crate::support::limits::Limits;
use crate::support::printable::shortened;
pub use extract::extract;
pub use written::{ReadReply, Written};

/// A reply that is valid for the role that was asked.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Reply {
    Review(Review),
    Validation(Validation),
    /// To `follow_up` or `qa`.
    Assessment(Assessment),
    Repair(Repair),
    Evidence(Evidence),
    Judgement(Judgement),
    GroupJudgement(GroupJudgement),
    ClaimAssessment(ClaimAssessment),
    KeyDraft(KeyDraft),
    Probes {
        probes: Vec<Probe>,
    },
}

impl Reply {
    /// The failure to record for a result that is not the reply which the role calls for.
    pub fn failure_of(result: &Result<Reply, Failure>) -> Failure {
        result.clone().err().unwrap_or_else(|| malformed("the reply is for another role"))
    }

    pub fn findings(&self) -> &[Finding] {
        match self {
            Reply::Review(review) => &review.findings,
            Reply::Assessment(assessment) => &assessment.findings,
            _ => &[],
        }
    }
}

fn malformed(why: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Malformed, why)
}

/// The keys by which an object is known as an answer to `role`.
fn answer_keys(role: Role) -> &'static [&'static str] {
    match role {
        Role::Review => &["verdict"],
        Role::Validate => &["outcome"],
        Role::FollowUp => &["closures", "findings"],
        Role::Qa => &["findings", "criteria", "closures"],
        Role::Repair => &["summary"],
        Role::Evidence => &["markdown"],
        Role::Judge | Role::Assess => &["decision"],
        Role::Split => &["findings"],
        Role::Draft => &["decision"],
    }
}

/// What the reply says that it used. A negative or unreadable cost is an unknown one.
pub fn reported_usage(answer: &Map<String, Value>) -> Usage {
    let reported: ReportedUsage = answer.get("usage").and_then(|usage| typed(usage.clone()).ok()).unwrap_or_default();
    let usd = reported.cost_usd.filter(|usd| *usd >= 0.0);
    Usage {
        input_tokens: reported.input_tokens.unwrap_or(0),
        output_tokens: reported.output_tokens.unwrap_or(0),
        usd: usd.unwrap_or(0.0),
        priced: usd.is_some(),
        assumed_usd: 0.0,
    }
}

/// Checks an extracted answer against the request that it answers.
pub fn interpret(answer: &Map<String, Value>, request: &Request, limits: &Limits) -> Result<Reply, Failure> {
    if answer.get("candidate").is_some_and(|named| !named.is_null() && *named != request.candidate.to_string()) {
        return Err(Failure::new(FailureKind::Stale, "the reply is about another candidate"));
    }
    if let Some(probes) = answer.get("probes").filter(|probes| probes.as_array().is_some_and(|list| !list.is_empty())) {
        return probes_of(probes, limits);
    }
    if answer_keys(request.role()).iter().all(|key| answer.get(*key).is_none_or(Value::is_null)) {
        return Err(malformed(format!("the reply has no `{}`", answer_keys(request.role())[0])));
    }
    let answer = slips::mended(answer, earlier_ids(request));
    let reply = match request.role() {
        Role::Review => Reply::Review(consistent(typed(answer)?)?),
        Role::Validate => Reply::Validation(supported(typed(answer)?)?),
        Role::FollowUp | Role::Qa => Reply::Assessment(typed(answer)?),
        Role::Repair => Reply::Repair(typed(answer)?),
        Role::Evidence => Reply::Evidence(typed(answer)?),
        Role::Judge => match request.judge_group().filter(|_| answer["matches"].is_array()) {
            Some(group) => Reply::GroupJudgement(typed::<GroupJudgement>(answer)?.checked(group).map_err(malformed)?),
            None => Reply::Judgement(typed(answer)?),
        },
        Role::Assess => Reply::ClaimAssessment(typed(answer)?),
        Role::Split => Reply::Review(typed::<Split>(answer)?.checked(request.review_to_split()).map_err(malformed)?),
        Role::Draft => Reply::KeyDraft(typed(answer)?),
    };
    within_limits(reply, limits)
}

/// The IDs that earlier turns gave to findings.
fn earlier_ids(request: &Request) -> impl Iterator<Item = &str> {
    let earlier = request.earlier().into_iter();
    earlier.flat_map(|turns| turns.open.iter().chain(turns.repaired.iter().flatten())).map(|finding| &*finding.id)
}

/// The review that `answer` is, if it is a valid reply to `review`.
pub(super) fn review_in(answer: &Map<String, Value>) -> Option<Review> {
    let review = typed(slips::mended(answer, std::iter::empty())).and_then(consistent).ok()?;
    let is_whole = answer.keys().all(|key| !["issues", "comments", "bugs"].contains(&key.as_str()));
    (is_whole && review.findings.iter().all(|finding| !finding.text.trim().is_empty())).then_some(review)
}

fn within_limits(reply: Reply, limits: &Limits) -> Result<Reply, Failure> {
    if reply.findings().len() > limits.findings {
        let message = format!("the reply has over {} findings; `limits.findings` raises that", limits.findings);
        return Err(Failure::new(FailureKind::OutputTooLarge, message));
    }
    if reply.findings().iter().any(|finding| finding.text.trim().is_empty()) {
        return Err(malformed("a finding has an empty `text`"));
    }
    Ok(reply)
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, Failure> {
    serde_json::from_value(value).map_err(|error| malformed(shortened(&error.to_string(), 300)))
}

fn probes_of(value: &Value, limits: &Limits) -> Result<Reply, Failure> {
    let probes: Vec<Probe> = typed(value.clone())?;
    if probes.iter().any(|probe| probe.command.is_empty()) {
        return Err(malformed("a probe has an empty command"));
    }
    if probes.len() > limits.probes_per_batch {
        let most = limits.probes_per_batch;
        let message = format!("the reply asks for over {most} probes; `limits.probes_per_batch` raises that");
        return Err(Failure::new(FailureKind::OutputTooLarge, message));
    }
    Ok(Reply::Probes { probes })
}

fn consistent(review: Review) -> Result<Review, Failure> {
    match (review.verdict, review.findings.iter().any(|finding| finding.blocking)) {
        (Verdict::Clean, true) => Err(malformed("the verdict is `clean`, yet a finding is blocking")),
        (Verdict::ChangesRequired, false) => {
            Err(malformed("the verdict is `changes_required`, yet no finding is blocking"))
        }
        _ => Ok(review),
    }
}

fn supported(validation: Validation) -> Result<Validation, Failure> {
    let parts = [&validation.evidence, &validation.causality, &validation.impact];
    if validation.outcome == ValidationOutcome::Confirmed && parts.iter().any(|part| part.trim().is_empty()) {
        return Err(malformed("a confirmation needs `evidence`, `causality` and `impact`"));
    }
    Ok(validation)
}
