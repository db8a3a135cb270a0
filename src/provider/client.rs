//! Gets a request answered: in its turn, within the budget, and with bounded retries.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use reqwest::header::HeaderMap;
use tokio::task::unconstrained;

use super::ModelAccess;
use super::billing::Billing;
use super::endpoint::Endpoint;
use super::refusal::Refusal;
use super::request_log::RequestLog;
use super::request_try::RequestTry;
use super::retry::backoff;
use super::throttle::Throttle;
use super::wire::{Api, Asked, Completion};
use crate::protocol::call::{Failure, FailureKind};
use crate::provider::money::{Budget, Prices};
use crate::support::error::Problem;
use crate::support::wind_down;

/// The providers of one run.
pub struct Providers {
    retries: u32,
    queues: Mutex<HashMap<QueueName, Arc<ProviderQueue>>>,
}

/// The address, the variables of the secrets, and the model.
type QueueName = (String, Vec<String>, Option<String>);

/// What all agents share that use one model at one address with one key, as they share its rate limit.
pub(super) struct ProviderQueue {
    pub throttle: Arc<Throttle>,
    /// The cost of the dearest request so far.
    pub dearest: Mutex<f64>,
    /// Why no more requests are sent.
    closed: OnceLock<Failure>,
}

/// One agent's way to its model. Cheap to clone.
#[derive(Clone)]
pub struct Provider {
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) queue: Arc<ProviderQueue>,
    /// The most bytes of one response.
    pub(super) most_bytes: usize,
    prices: Arc<Prices>,
    budget: Arc<Budget>,
    retries: u32,
}

/// What a [`Provider`] takes from its run.
pub struct ProviderLimits<'a> {
    pub prices: &'a Prices,
    pub budget: &'a Arc<Budget>,
    pub jobs: usize,
    pub reply_bytes: usize,
}

/// One request to a model.
#[derive(Clone)]
pub struct ProviderRequest {
    pub api: Api,
    pub query: Option<String>,
    /// Further headers. The key and the content type are added to them.
    pub headers: HeaderMap,
    /// JSON that names the `model`, by which it is priced.
    pub body: String,
}

impl ProviderRequest {
    pub fn new(api: Api, body: String) -> ProviderRequest {
        ProviderRequest { api, query: None, headers: HeaderMap::new(), body }
    }
}

impl Providers {
    pub fn new(retries: u32) -> Providers {
        Providers { retries, queues: Mutex::default() }
    }

    #[cfg(feature = "temporal")]
    pub fn retries(&self) -> u32 {
        self.retries
    }

    /// Finds the address, the key and the price. Nothing is sent.
    pub fn open(&self, access: &ModelAccess, api: Api, allowance: ProviderLimits<'_>) -> Result<Provider, Problem> {
        if let Some(model) = access.model.as_ref().filter(|model| !allowance.prices.contains_key(*model)) {
            let remedy = "add it to `prices`, in USD per million tokens; a local model's price is 0";
            return Err(Problem::new(format!("the model `{model}` has no price"), remedy));
        }
        let endpoint = Endpoint::of(access, api, |name| std::env::var(name).ok())?;
        let name = (endpoint.base.to_string(), endpoint.secret_variables.clone(), access.model.clone());
        let mut queues = self.queues.lock().unwrap_or_else(PoisonError::into_inner);
        let queue = queues.entry(name).or_insert_with(|| {
            let throttle = Arc::new(Throttle::new(allowance.jobs));
            Arc::new(ProviderQueue { throttle, dearest: Mutex::default(), closed: OnceLock::new() })
        });
        Ok(Provider {
            endpoint: Arc::new(endpoint),
            queue: Arc::clone(queue),
            // A stream wraps every few bytes of the reply in an event.
            most_bytes: allowance.reply_bytes.saturating_mul(2).saturating_add(16 << 20),
            prices: Arc::new(allowance.prices.clone()),
            budget: Arc::clone(allowance.budget),
            retries: self.retries,
        })
    }
}

impl Provider {
    /// The address, if the environment chose it, so that the run can record what its settings do not.
    pub fn unstated_address(&self) -> Option<String> {
        self.endpoint.base_variable.map(|name| format!("{name}={}", self.endpoint.base.origin().ascii_serialization()))
    }

    /// The variables that gave the key and the values of headers.
    pub fn secret_variables(&self) -> &[String] {
        &self.endpoint.secret_variables
    }

    pub fn has_price(&self, model: &str) -> bool {
        self.prices.contains_key(model)
    }

    /// The model's whole answer, plain or streamed. An answer that breaks off is tried again too.
    pub async fn complete(&self, post: &ProviderRequest, request_log: &RequestLog) -> Result<Completion, Refusal> {
        self.persist(post, request_log, RequestTry::finish).await
    }

    /// An answer that has begun, for passing on as it comes. Only what fails before that is tried again.
    pub async fn start(&self, post: &ProviderRequest, request_log: &RequestLog) -> Result<RequestTry, Refusal> {
        self.persist(post, request_log, RequestTry::begin).await
    }

    async fn persist<T, F>(
        &self,
        post: &ProviderRequest,
        request_log: &RequestLog,
        then: impl Fn(RequestTry) -> F,
    ) -> Result<T, Refusal>
    where
        F: Future<Output = Result<T, Refusal>>,
    {
        let asked = Asked::in_body(&post.body).map_err(|why| Failure::new(FailureKind::Provider, why))?;
        let mut retries = 0;
        loop {
            let queued = Instant::now();
            // Yielding for fairness while at the head of a queue would make all behind it wait for no reason.
            let request_try =
                unless_interrupted(request_log, unconstrained(self.admit(post, &asked, request_log))).await;
            request_log.waited_since(queued);
            let (request_try, sent) = (request_try??, Instant::now());
            request_log.note_sent();
            let outcome = match request_try.send(post, asked.stream == Some(true)).await {
                Ok(request_try) => then(request_try).await,
                Err(refusal) => Err(refusal),
            };
            let mut refusal = match outcome {
                Ok(answer) => return Ok(answer),
                Err(refusal) => refusal,
            };
            request_log.note_refused();
            if !refusal.retryable || retries == self.retries {
                if retries > 0 {
                    refusal.failure.message += &format!(" (try {})", retries + 1);
                }
                if refusal.failure.kind.stops_the_run() {
                    self.queue.closed.get_or_init(|| refusal.failure.clone());
                }
                return Err(refusal);
            }
            let pause = tokio::time::sleep(refusal.wait.unwrap_or_else(|| backoff(retries)));
            let paused = unless_interrupted(request_log, pause).await;
            request_log.waited_since(sent);
            paused?;
            retries += 1;
        }
    }

    /// Waits until the rate limit and the budget have room for `post`.
    async fn admit(
        &self,
        post: &ProviderRequest,
        asked: &Asked,
        request_log: &RequestLog,
    ) -> Result<RequestTry, Failure> {
        let price = self.prices.get(&asked.model).ok_or_else(|| {
            Failure::new(FailureKind::Provider, format!("the model `{}` has no entry in `prices`", asked.model))
        })?;
        let billing = Billing::of(price.clone(), &post.body, asked.most_output());
        let slot = self.queue.throttle.slot().await;
        let hold = || billing.ceiling().max(*self.queue.dearest.lock().unwrap_or_else(PoisonError::into_inner));
        let reservation = self.budget.reserve(hold).await;
        if let Some(failure) = self.queue.closed.get() {
            return Err(failure.clone());
        }
        let reservation =
            reservation.ok_or_else(|| Failure::new(FailureKind::BudgetExhausted, "the budget is spent"))?;
        Ok(RequestTry::new(self.clone(), request_log.clone(), post, billing, (slot, reservation)))
    }
}

/// An interrupt ends the wait of a call for which the model has done nothing yet. Any other call goes on to its end.
async fn unless_interrupted<T>(request_log: &RequestLog, wait: impl Future<Output = T>) -> Result<T, Failure> {
    let mut wait = std::pin::pin!(wait);
    tokio::select! {
        biased;
        done = &mut wait => return Ok(done),
        () = wind_down::begun() => {}
    }
    match request_log.is_underway() {
        true => Ok(wait.await),
        false => Err(Failure::new(FailureKind::Lost, "the run was stopped while the call was waiting to be sent")),
    }
}
