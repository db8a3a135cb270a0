//! What the judge's calls and the assessor's have in common: how they are named, made and read back.

use futures::{StreamExt, TryStreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use super::open_agents::OpenAgents;
use super::store::Store;
use super::store::calls::{Callee, StoredCall};
use crate::grade::Cost;
use crate::protocol::call::{Failure, FailureKind};
use crate::protocol::reply::Reply;
use crate::protocol::{Finding, Request};
use crate::review::caller::{Answer, Halt};
use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;
use crate::support::is_default;

/// No arm's name holds a colon, so no unit of an arm starts like these.
pub const JUDGE_UNITS: &str = "judge:";
pub const ASSESSOR_UNITS: &str = "assess:";

/// An answer under one rubric says nothing under another.
pub fn step_for(rubric: &str) -> String {
    format!("rubric-{}", Digest::of(rubric).short())
}

/// Is told how many questions are done, of how many.
pub type Watch<'a> = &'a dyn Fn(u64, u64);

/// Makes `calls` until they stop, and gives the number of them that were begun.
pub async fn make_all<F: Future<Output = Result<Answer, Halt>>>(
    calls: impl ExactSizeIterator<Item = F>,
    agents: &OpenAgents,
    watch: Watch<'_>,
) -> Result<u64, Problem> {
    let (mut done, total) = (0, calls.len() as u64);
    let made = async |call: F| match call.await {
        Ok(_) | Err(Halt::Owed) => Ok(()),
        Err(Halt::Broken(problem)) => Err(problem),
    };
    let calls = calls.take_while(|_| agents.admission.stop().is_none()).map(made);
    let mut calls = futures::stream::iter(calls).buffer_unordered(agents.admission.jobs);
    while calls.try_next().await?.is_some() {
        done += 1;
        watch(done, total);
        tokio::task::consume_budget().await;
    }
    Ok(done)
}

/// What a grader's calls came to, under any rubric.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GraderBill {
    /// It is in no arm's cost.
    pub cost: Cost,
    /// Calls that were taken from an earlier run, and are not in `cost`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reused_calls: u64,
}

/// A call that has ended, with its reply as it reads today.
pub struct GraderCall<'a> {
    /// What follows the prefix in its unit, and the rubric in its step.
    pub unit: &'a str,
    pub step: &'a str,
    pub request: Request,
    pub reply: Result<Reply, Failure>,
    /// It is not bare JSON, so a decision in it may be quoted.
    pub is_among_sentences: bool,
}

impl GraderCall<'_> {
    /// A finding can hold a decision of its own, and a model can quote that among sentences that overrule it.
    pub fn may_quote(&self, claim: &Finding) -> bool {
        self.is_among_sentences && ["decision\\\"", "decision'"].iter().any(|key| to_json(claim).contains(key))
    }
}

pub const MAY_BE_QUOTED: &str = "its decision may be a quotation from the finding";

/// Visits the calls under `rubric` of the units that start with `prefix`, oldest first.
pub fn read(
    run: &Run,
    prefix: &str,
    rubric: &str,
    mut visit: impl FnMut(GraderCall<'_>),
) -> Result<GraderBill, Problem> {
    let (mut bill, first_step) = (GraderBill::default(), step_for(rubric));
    run.store.each_call(|call| {
        let (Some(unit), Callee::Agent { .. }) = (call.unit.strip_prefix(prefix), &call.record.callee) else {
            return Ok(());
        };
        match call.record.reused_from {
            Some(_) => bill.reused_calls += 1,
            None => bill.cost = [bill.cost, call.record.usage.into()].into_iter().sum(),
        }
        let failure = call.record.failure.as_ref();
        let step = call.step.strip_prefix(&first_step).filter(|_| !failure.is_some_and(|it| it.kind.is_still_owed()));
        let Some(step) = step else { return Ok(()) };
        let (request, output) = (request_of(&call, &run.store)?, run.store.output(&call)?);
        let reply = match failure {
            Some(failure) if failure.kind != FailureKind::Malformed => Err(failure.clone()),
            _ => output.written(false).read(&request, &run.experiment().limits).reply,
        };
        let text = String::from_utf8_lossy(output.reply());
        let bare = text.trim().trim_matches('`').trim_start_matches("json");
        let is_among_sentences = serde_json::from_str::<serde::de::IgnoredAny>(bare).is_err();
        let reply = reply.map_err(|now| failure.cloned().unwrap_or(now));
        visit(GraderCall { unit, step, request, reply, is_among_sentences });
        Ok::<_, Problem>(())
    })?;
    Ok(bill)
}

pub(super) fn request_of(call: &StoredCall, store: &Store) -> Result<Request, Problem> {
    serde_json::from_str(&store.text(call.record.request)?).map_err(|error| store.damaged(error))
}

/// Why the calls before the current grades stopped early, if they did.
pub fn stop_of(run: &Run) -> Result<Option<String>, Problem> {
    Ok(run.grades().current_grade_set()?.and_then(|(_, head)| head.stop).map(|stop| stop.to_string()))
}
