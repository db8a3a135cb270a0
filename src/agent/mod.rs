//! Anything that answers a request. Nothing here knows of keys, grades or panels.

mod api;
pub mod builtin;
mod cli;
mod command;
pub mod distributed;
pub mod entry;
mod home;
mod hunks;
mod linter;
mod process;
mod prompts;
mod repository;
pub mod spec;
pub mod variables;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::protocol::Role;
use crate::protocol::call::{Call, Exchange, Failure, FailureKind, Usage};
use crate::provider::ModelAccess;
use crate::provider::money::{Budget, Prices};
use crate::provider::{Api, Provider, ProviderLimits, Providers};
use crate::sandbox::Isolation;
use crate::sandbox::stage::Stage;
use crate::support::digest::Digest;
use crate::support::error::Problem;
use crate::support::names::name_of;
pub use command::shell::programs_in;
pub use repository::{Histories, History};
use spec::{AgentSpec, Definition};

pub trait Agent: Send + Sync {
    /// Makes one call. Whatever the agent does wrong is in the exchange; an error is the harness's own.
    /// Dropping the future ends the call and all that it started.
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Exchange, Problem>>;

    fn profile(&self) -> Profile;

    /// The agent as one whose calls go on when this process dies, if it is one.
    fn detached(&self) -> Option<&dyn Detached> {
        None
    }
}

/// An agent whose calls are made elsewhere. One that came to nothing there fails as [`call::FailureKind::Lost`].
pub trait Detached: Send + Sync {
    /// Makes one call, at most once for a ticket. Dropping the future does not end it.
    fn send<'a>(&'a self, call: &'a Call, ticket: Ticket) -> BoxFuture<'a, Result<Exchange, Problem>>;

    /// Waits for a call that an earlier process sent.
    fn collect<'a>(&'a self, call: &'a Call, ticket: Ticket) -> BoxFuture<'a, Result<Exchange, Problem>>;
}

/// Names one try of a detached call. It is random, so it says nothing of what the call is for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket(pub Digest);

impl Ticket {
    pub fn draw() -> Result<Ticket, Problem> {
        let mut bytes = [0; 32];
        let drawn = getrandom::fill(&mut bytes).map(|()| Ticket(Digest::from_bytes(bytes)));
        drawn.map_err(|why| Problem::new(format!("the system gives no random numbers: {why}"), "try again"))
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Other machines, which open and call agents for this one.
pub trait Workers: Send + Sync {
    /// As [`open`] does here, for an agent that is called itself.
    fn open<'a>(
        &'a self,
        definition: &'a Definition,
        runtime: &'a Runtime,
    ) -> BoxFuture<'a, Result<Box<dyn Agent>, Problem>>;

    /// Where on this machine their packets and replies pass, if anywhere.
    fn folder(&self) -> Option<PathBuf>;
}

/// What opening an agent showed about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Profile {
    /// The sandbox that it runs in; none for an agent that starts no process and is only handed the packet.
    pub isolation: Option<Isolation>,
    /// The version of the program or the built-in prompts that serve it, where one is known.
    pub version: Option<String>,
}

/// What all agents of a run share.
pub struct Runtime {
    pub stage: Arc<Stage>,
    pub prices: Prices,
    pub budget: Arc<Budget>,
    /// The most calls that are in flight at once.
    pub jobs: usize,
    pub providers: Providers,
    pub histories: Arc<Histories>,
}

impl Runtime {
    /// The way to a model, in the format of `api`.
    fn provider(&self, access: &ModelAccess, api: Api) -> Result<Provider, Problem> {
        let reply_bytes = self.stage.terms.limits.reply_bytes;
        self.providers.open(
            access,
            api,
            ProviderLimits { prices: &self.prices, budget: &self.budget, jobs: self.jobs, reply_bytes },
        )
    }
}

/// What comes of a call in a role that the agent does not serve.
fn unsupported(role: Role) -> Exchange {
    let message = format!("its `input` or `output` does not let it serve the role `{}`", name_of(&role));
    Exchange { usage: Some(Usage::FREE), ..Exchange::failed(Failure::new(FailureKind::Unsupported, message)) }
}

/// Gets an agent ready and shows that it can be called, without calling a model.
/// A recorded agent and a panel are not called themselves, so they give `None`.
pub async fn open(definition: &Definition, runtime: &Runtime) -> Result<Option<Box<dyn Agent>>, Problem> {
    let files = &definition.files;
    Ok(Some(match &definition.spec {
        AgentSpec::Builtin { name } => Box::new(builtin::Builtin::named(name.as_deref())?),
        AgentSpec::Command(spec) => Box::new(command::CommandAgent::open(spec, files, runtime).await?),
        AgentSpec::Api(spec) if spec.output == entry::OutputFormat::Text => {
            Box::new(api::TextApiAgent::open(spec, files, runtime)?)
        }
        AgentSpec::Api(spec) => Box::new(api::ApiAgent::open(spec, files, runtime)?),
        AgentSpec::CodingCli(spec) => Box::new(cli::CliAgent::open(spec, files, runtime).await?),
        AgentSpec::Panel(_) | AgentSpec::Recorded { .. } => return Ok(None),
    }))
}
