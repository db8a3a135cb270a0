//! The coordinator's side: an agent whose calls are made by workers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;

use super::blobs::Blobs;
use super::messages::{AgentSetup, CallOrder, CallResult, VERSION, WorkerJob, WorkerOutcome, WorkerTask};
use super::share::Shares;
use super::temporal::Client;
use super::{ClusterFlags, Say};
use crate::agent::entry::AgentEntry;
use crate::agent::spec::Definition;
use crate::agent::{Agent, Detached, Profile, Runtime, Ticket, Workers};
use crate::protocol::call::{Call, Exchange, Failure, FailureKind, Usage};
use crate::support::digest::Digest;
use crate::support::duration::Span;
use crate::support::error::Problem;
use crate::support::limits::Limits;

#[derive(Clone)]
struct Cluster {
    client: Client,
    blobs: Arc<Blobs>,
    lost_after: Duration,
    say: Say,
}

/// The workers behind `flags`. A call is given up when its worker has been silent for `lost_after`.
pub async fn connect(flags: &ClusterFlags, lost_after: Duration, say: Say) -> Result<Arc<dyn Workers>, Problem> {
    let client = Client::connect(flags, say).await?;
    let blobs = Arc::new(Blobs::open(flags.blobs.as_deref().unwrap_or_default()).await?);
    Ok(Arc::new(Cluster { client, blobs, lost_after, say }))
}

impl Cluster {
    fn task(&self, ticket: Ticket, setup: Digest, job: WorkerJob) -> WorkerTask {
        WorkerTask { version: VERSION.to_owned(), ticket, lost_after: Span(self.lost_after), setup, job }
    }

    async fn setup(&self, definition: &Definition, runtime: &Runtime) -> Result<Digest, Problem> {
        let terms = &runtime.stage.terms;
        // Where its files came from is no business of a worker's, and may well spell an arm's name.
        let dir = definition.entry.dir.as_ref().map(|_| PathBuf::from("{dir}"));
        let setup = AgentSetup {
            session: Ticket::draw()?,
            spec: AgentEntry { dir, only: Vec::new(), rev: None, ..definition.entry.clone() },
            files: self.blobs.put_tree(&definition.files).await?,
            isolation: terms.isolation,
            timeout: Span(terms.timeout),
            limits: terms.limits,
            prices: runtime.prices.clone(),
            retries: runtime.providers.retries(),
        };
        self.blobs.put_json(&setup).await
    }

    async fn profile(&self, setup: Digest) -> Result<Profile, Problem> {
        let (task, patience) = (self.task(Ticket::draw()?, setup, WorkerJob::Open), 2 * self.lost_after);
        self.client.start(&task, Some(patience)).await?;
        match self.client.outcome(task.ticket).await? {
            Some(WorkerOutcome::Opened(profile)) => Ok(profile),
            Some(WorkerOutcome::Declined { cause, remedy }) => Err(Problem::new(cause, remedy)),
            _ => Err(Problem::new(
                format!("no worker on the queue `{}` opened it within {}", self.client.queue, Span(patience)),
                "start `blindrun worker` with the same `--temporal`, `--namespace`, `--queue` and `--blobs`",
            )),
        }
    }
}

impl Workers for Cluster {
    fn open<'a>(
        &'a self,
        definition: &'a Definition,
        runtime: &'a Runtime,
    ) -> BoxFuture<'a, Result<Box<dyn Agent>, Problem>> {
        Box::pin(async move {
            let setup = self.setup(definition, runtime).await?;
            Ok(Box::new(RemoteAgent {
                cluster: self.clone(),
                setup,
                profile: self.profile(setup).await?,
                shares: Shares::new(definition, runtime),
                limits: runtime.stage.terms.limits,
                is_free: definition.spec.is_free(),
            }) as Box<dyn Agent>)
        })
    }

    fn folder(&self) -> Option<PathBuf> {
        self.blobs.folder.clone()
    }
}

struct RemoteAgent {
    cluster: Cluster,
    setup: Digest,
    profile: Profile,
    shares: Shares,
    limits: Limits,
    is_free: bool,
}

fn unmade(kind: FailureKind, why: String) -> Exchange {
    Exchange { usage: Some(Usage::FREE), ..Exchange::failed(Failure::new(kind, why)) }
}

impl RemoteAgent {
    async fn exchange(&self, call: &Call, ticket: Ticket) -> Result<Exchange, Problem> {
        let Cluster { client, blobs, .. } = &self.cluster;
        let outcome = client.outcome(ticket).await?;
        // A receipt counts whatever Temporal says: the server may have been away, or have forgotten the call by now.
        if let Some(receipt) = blobs.receipt::<CallResult>(ticket).await? {
            return receipt.unpack(call, &self.limits, blobs).await;
        }
        let why = match outcome {
            Some(WorkerOutcome::Declined { cause, remedy }) => {
                return Ok(unmade(FailureKind::Unavailable, format!("{cause}; {remedy}")));
            }
            Some(WorkerOutcome::Made) => {
                let cause = format!("a worker made the call {ticket}, but its receipt is not in this blob store");
                return Err(Problem::new(cause, "resume with the `--blobs` that the workers use"));
            }
            Some(WorkerOutcome::Broke { cause }) => cause,
            Some(WorkerOutcome::Opened(_)) | None => match blobs.begun_by(ticket).await? {
                Some(worker) => format!("worker {worker:.100} fell silent"),
                // A busy server can count a task as started and then fail to deliver it.
                None => return Ok(unmade(FailureKind::Lost, "no worker began it, so it cost nothing".to_owned())),
            },
        };
        let usage = Some(if self.is_free { Usage::FREE } else { Usage::default() });
        Ok(Exchange { usage, ..Exchange::failed(Failure::new(FailureKind::Lost, why)) })
    }
}

impl Detached for RemoteAgent {
    fn send<'a>(&'a self, call: &'a Call, ticket: Ticket) -> BoxFuture<'a, Result<Exchange, Problem>> {
        Box::pin(async move {
            if call.request.role().grades() {
                return Err(Problem::new("a judge's request holds a key, so no worker may get it", "report this bug"));
            }
            let Some(share) = self.shares.take().await else {
                return Ok(unmade(FailureKind::BudgetExhausted, "the budget is spent".to_owned()));
            };
            let Cluster { client, blobs, .. } = &self.cluster;
            let order = blobs.put_json(&CallOrder::pack(call, self.profile.clone(), share.usd, blobs).await?).await?;
            client.start(&self.cluster.task(ticket, self.setup, WorkerJob::Call { order }), None).await?;
            self.collect(call, ticket).await
        })
    }

    fn collect<'a>(&'a self, call: &'a Call, ticket: Ticket) -> BoxFuture<'a, Result<Exchange, Problem>> {
        Box::pin(async move {
            let mut exchange = self.exchange(call, ticket).await?;
            self.shares.charge(&mut exchange);
            if let Some(lost) = exchange.failure.as_ref().filter(|failure| failure.kind == FailureKind::Lost) {
                let warning = format!("warning: call {} is recorded as lost, and is still owed", ticket.0.short());
                (self.cluster.say)(&format!("{warning}: {}", lost.message));
            }
            Ok(exchange)
        })
    }
}

impl Agent for RemoteAgent {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Exchange, Problem>> {
        Box::pin(async move { self.send(call, Ticket::draw()?).await })
    }

    fn profile(&self) -> Profile {
        self.profile.clone()
    }

    fn detached(&self) -> Option<&dyn Detached> {
        Some(self)
    }
}
