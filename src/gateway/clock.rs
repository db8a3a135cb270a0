//! A program's timeout, which stands still while the gateway waits on rate limits or the budget for it.

use std::sync::Arc;

use tokio::sync::RwLock;
use tokio::time::{Instant, sleep_until};

use crate::provider::Tab;

/// Clones keep the same time.
#[derive(Clone)]
pub struct Clock {
    tab: Tab,
    /// Held for reading during whatever may turn out to be a wait, since the tab learns of one only when it ends.
    waits: Arc<RwLock<()>>,
}

impl Clock {
    pub fn new(tab: Tab) -> Clock {
        Clock { tab, waits: Arc::default() }
    }

    /// Time cannot run out during `work`, which must itself keep to the tab's deadline.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let _waiting = self.waits.read().await;
        work.await
    }

    pub async fn run_out(&self) {
        loop {
            sleep_until(self.tab.deadline()).await;
            let _none_waiting = self.waits.write().await;
            if self.tab.deadline() <= Instant::now() {
                return;
            }
        }
    }
}
