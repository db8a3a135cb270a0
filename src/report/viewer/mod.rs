//! The viewer: a run's page on loopback, which follows the run and takes rulings.

mod audit;
mod card;
mod guard;
mod live_grades;
mod priority;
mod reading;
mod routes;
mod rulings;
mod state;

use std::net::Ipv4Addr;
use std::sync::Arc;

use tokio::net::TcpListener;

use crate::support::error::Problem;
use guard::Guard;
pub use state::Viewer;

pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// Port 0 takes any that is free.
    pub async fn bind(port: u16) -> Result<Server, Problem> {
        let refused = |error| Problem::new(format!("cannot listen on port {port}: {error}"), "choose another `--port`");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
        let guard = Guard::new(listener.local_addr().map_err(refused)?.port())?;
        Ok(Server { listener, guard })
    }

    /// The page's address, with the token that opens it.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Serves until it is dropped.
    pub async fn serve(self, viewer: Arc<Viewer>) -> Result<(), Problem> {
        let routes = routes::routes(viewer).layer(axum::middleware::from_fn_with_state(self.guard, guard::admit));
        let stopped = |error| Problem::new(format!("the viewer stopped: {error}"), "start it again");
        axum::serve(self.listener, routes).await.map_err(stopped)
    }
}
