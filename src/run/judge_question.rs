//! One call to the judge, which is the one caller that sees keys.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Run;
use super::grader_calls::{JUDGE_UNITS, step_for};
use super::ledger::Ledger;
use super::open_agents::OpenAgents;
use crate::grade::judge::{anonymous, question};
use crate::protocol::packet::{Packet, Task};
use crate::protocol::{Finding, JudgeRequest, Request, RoleRequest};
use crate::review::caller::{Answer, Ask, Caller, Halt};
use crate::support::digest::Digest;

/// Ends the step of a group's second call.
pub const REVERSED: &str = "/reversed";

/// Whether each of some findings states each of some defects or remarks.
#[derive(Clone)]
pub struct JudgeQuestion {
    pub case: String,
    task: Arc<Task>,
    /// In the order of their digests, so the order of a review cannot reach the judge.
    claims: BTreeMap<Digest, Finding>,
    expected: BTreeSet<String>,
    is_reversed: bool,
}

impl JudgeQuestion {
    pub fn new<'a>(
        case: &str,
        task: &Arc<Task>,
        findings: impl IntoIterator<Item = &'a Finding>,
        expected: impl IntoIterator<Item = &'a String>,
    ) -> JudgeQuestion {
        JudgeQuestion {
            case: case.to_owned(),
            task: Arc::clone(task),
            claims: findings.into_iter().map(anonymous).map(|claim| (Digest::of_json(&claim), claim)).collect(),
            expected: expected.into_iter().cloned().collect(),
            is_reversed: false,
        }
    }

    /// The same with both lists from last to first.
    pub fn reversed(&self) -> JudgeQuestion {
        JudgeQuestion { is_reversed: true, ..self.clone() }
    }

    pub fn size(&self) -> usize {
        self.claims.len() * self.expected.len()
    }

    /// The identity of each of its pairs.
    pub fn pairs(&self) -> impl Iterator<Item = Digest> {
        self.claims.values().flat_map(|claim| self.expected.iter().map(|text| question(&self.case, text, claim)))
    }

    /// Its unit, and the end of its step. A group's unit names its case, which no request does.
    pub fn name(&self) -> (String, &'static str) {
        let unit = match self.pairs().next().filter(|_| self.size() == 1) {
            Some(pair) => format!("{JUDGE_UNITS}{pair}"),
            None => format!("{JUDGE_UNITS}{}:{}", Digest::of_json(&Vec::from_iter(self.pairs())), self.case),
        };
        (unit, if self.is_reversed { REVERSED } else { "" })
    }

    /// The bytes of the findings and defects that it shows.
    pub fn bytes(&self) -> usize {
        self.claims.values().map(|claim| claim.in_full().len()).chain(self.expected.iter().map(String::len)).sum()
    }

    /// Makes the call, unless the store holds its answer or the calls have stopped.
    pub async fn put(self, judge: &str, rubric: &str, run: &Run, agents: &OpenAgents) -> Result<Answer, Halt> {
        let mut claims = Vec::from_iter(self.claims.values());
        let mut expected = Vec::from_iter(self.expected.iter().map(String::as_str));
        if self.is_reversed {
            claims.reverse();
            expected.reverse();
        }
        let asks = RoleRequest::Judge(JudgeRequest::about(&claims, &expected, rubric));
        // It holds no files: what a finding says is the same on every snapshot.
        let request = Request::new(&Packet::of_task(Arc::clone(&self.task)), asks);
        let (unit, order) = self.name();
        let ledger = Ledger::open(&run.store, unit, run.experiment().limits, Some(agents))?;
        ledger.ask(Ask::fresh(step_for(rubric) + order, judge, request)).await
    }
}
