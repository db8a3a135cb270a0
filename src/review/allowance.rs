//! The one budget of a repair loop, and the meter that counts against it.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::caller::{Answer, Ask, Caller, Halt};
use crate::protocol::call::Usage;
use crate::sandbox::scratch::{Ran, ScratchCommand};
use crate::support::duration::Span;

const DEFAULT_REPAIRS: u32 = 2;

/// What one loop may use. No repair begins once any of these is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Allowance {
    /// Repair attempts, for all assessments together. The default is 2.
    pub repairs: Option<u32>,
    /// Calls of agents.
    pub calls: Option<u64>,
    /// Working time along the longest path.
    pub time: Option<Span>,
    /// Input and output tokens.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Allowance {
    /// The strictest of each limit that either gives.
    pub fn and(self, other: Allowance) -> Allowance {
        fn least<T: PartialOrd>(one: Option<T>, other: Option<T>) -> Option<T> {
            one.into_iter().chain(other).reduce(|one, other| if other < one { other } else { one })
        }
        Allowance {
            repairs: least(self.repairs, other.repairs),
            calls: least(self.calls, other.calls),
            time: least(self.time, other.time),
            tokens: least(self.tokens, other.tokens),
            usd: least(self.usd, other.usd),
        }
    }

    pub fn repairs(&self) -> u32 {
        self.repairs.unwrap_or(DEFAULT_REPAIRS)
    }

    /// The limit that forbids another repair. One that cannot be shown to hold forbids it too.
    pub fn spent(&self, repairs: usize, seconds: f64, calls: &[Usage]) -> Option<String> {
        let total = calls.iter().fold(Usage::FREE, |total, call| total.plus(*call));
        let tokens = |usage: &Usage| usage.input_tokens.saturating_add(usage.output_tokens);
        let is_uncounted = |call: &Usage| tokens(call) == 0 && *call != Usage::FREE;
        let reached = |limit: String| Some(format!("the limit of {limit} is reached"));
        let unknown = |what: &str| Some(format!("a call reported no {what}, so that limit is not shown to hold"));
        match *self {
            _ if repairs >= self.repairs() as usize => reached(format!("{} repairs", self.repairs())),
            Allowance { calls: Some(most), .. } if calls.len() as u64 >= most => reached(format!("{most} calls")),
            Allowance { time: Some(most), .. } if seconds >= most.0.as_secs_f64() => reached(most.to_string()),
            Allowance { tokens: Some(most), .. } if tokens(&total) >= most => reached(format!("{most} tokens")),
            Allowance { usd: Some(most), .. } if total.usd >= most && total.usd > 0.0 => reached(format!("${most}")),
            Allowance { tokens: Some(_), .. } if calls.iter().any(is_uncounted) => unknown("tokens"),
            Allowance { usd: Some(_), .. } if !total.priced => unknown("cost"),
            _ => None,
        }
    }
}

/// Notes what each call used. It belongs below probing and panels, which make several calls of one.
pub struct UsageMeter<'a> {
    inner: &'a dyn Caller,
    /// By step, so that sums do not depend on which call ended first.
    used: Mutex<BTreeMap<String, Usage>>,
}

impl<'a> UsageMeter<'a> {
    pub fn new(inner: &'a dyn Caller) -> UsageMeter<'a> {
        UsageMeter { inner, used: Mutex::default() }
    }

    pub fn calls(&self) -> Vec<Usage> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).values().copied().collect()
    }
}

impl Caller for UsageMeter<'_> {
    fn ask(&self, ask: Ask) -> BoxFuture<'_, Result<Answer, Halt>> {
        Box::pin(async move {
            let step = ask.step.clone();
            let answer = self.inner.ask(ask).await?;
            self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(step, answer.usage);
            Ok(answer)
        })
    }

    fn run(&self, step: String, scratch_command: ScratchCommand) -> BoxFuture<'_, Result<Ran, Halt>> {
        self.inner.run(step, scratch_command)
    }
}
