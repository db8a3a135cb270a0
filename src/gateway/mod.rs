//! The only way from a sandboxed program to its model.
//!
//! Each call gets a `door` of its own. What comes through it is held to the `policy`, and `relay` takes it to the
//! provider, so the key stays out of the sandbox and the cost is read from the wire.

mod door;
mod policy;
mod relay;
mod usage_event;

use std::sync::Arc;

pub use door::Entrance;

use crate::agent::call::{Exchange, WireExchange};
use crate::error::Problem;
use crate::provider::{Api, Provider, Tab};
use crate::sandbox::Isolation;
use crate::stage::Stage;
use door::Door;
use relay::Relay;

pub struct Gateway {
    provider: Provider,
    api: Api,
    stage: Arc<Stage>,
    isolation: Isolation,
}

impl Gateway {
    /// `isolation` is that of the programs that it will serve.
    pub fn new(provider: Provider, api: Api, stage: &Arc<Stage>, isolation: Isolation) -> Result<Gateway, Problem> {
        if isolation == Isolation::Landlock {
            return Err(Problem::new(
                "a program reaches its model through the gateway, which `landlock` isolation cannot let through alone",
                "install bubblewrap (`apt install bubblewrap`), let it use user namespaces and set `isolation: auto`",
            ));
        }
        Ok(Gateway { provider, api, stage: Arc::clone(stage), isolation })
    }

    /// The provider's address, if the environment chose it.
    pub fn unstated_address(&self) -> Option<String> {
        self.provider.unstated_address()
    }

    /// Serves the program that `run` starts, and adds to its exchange what the wire showed.
    pub async fn serve<F>(&self, run: impl FnOnce(Entrance) -> F) -> Result<Exchange, Problem>
    where
        F: Future<Output = Result<Exchange, Problem>>,
    {
        let (mut exchange, relay) = self.attend(Some(&self.provider), run).await?;
        relay.close(&mut exchange);
        Ok(exchange)
    }

    /// Lets the program send what it would, and passes none of it on.
    pub async fn rehearse<F>(&self, run: impl FnOnce(Entrance) -> F) -> Result<Rehearsal, Problem>
    where
        F: Future<Output = Result<Exchange, Problem>>,
    {
        let (mut exchange, relay) = self.attend(None, run).await?;
        let objection = relay.objection();
        relay.close(&mut exchange);
        let request = exchange.wire.drain(..).find(|wire| wire.status == Some(relay::REHEARSED.as_u16()));
        Ok(Rehearsal { exchange, request, objection })
    }

    async fn attend<'a, F>(
        &'a self,
        provider: Option<&'a Provider>,
        run: impl FnOnce(Entrance) -> F,
    ) -> Result<(Exchange, Relay<'a>), Problem>
    where
        F: Future<Output = Result<Exchange, Problem>>,
    {
        let (door, mut entrance) = Door::open(&self.stage, self.isolation, self.api).await?;
        entrance.key_variable = self.provider.key_variable().map(str::to_owned);
        let terms = &self.stage.terms;
        let relay = Relay::new(provider, self.api, Tab::open(terms.timeout), terms.limits.packet_bytes);
        let exchange = door.serve(|request, reply| relay.handle(request, reply), run(entrance)).await?;
        Ok((exchange, relay))
    }
}

pub struct Rehearsal {
    pub exchange: Exchange,
    /// The first request that would have gone to the model.
    pub request: Option<WireExchange>,
    /// Why a request for the model would have been refused.
    pub objection: Option<String>,
}
