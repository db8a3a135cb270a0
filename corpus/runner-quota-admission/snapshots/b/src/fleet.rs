use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::usage::Usage;
use crate::{Launcher, MachineId};

#[derive(Debug, PartialEq, Eq)]
pub enum StartError {
    AtLimit,
    Launch(String),
}

#[derive(Default)]
struct State {
    owners: HashMap<MachineId, String>,
    usage: Usage,
}

/// Shared by all request threads.
pub struct Fleet<L> {
    launcher: L,
    limit: usize,
    state: Mutex<State>,
}

impl<L: Launcher> Fleet<L> {
    pub fn new(launcher: L, limit: usize) -> Self {
        Self {
            launcher,
            limit,
            state: Mutex::default(),
        }
    }

    pub fn start(&self, tenant: &str) -> Result<MachineId, StartError> {
        self.admit(tenant)?;
        let machine = self.launcher.launch(tenant).map_err(StartError::Launch)?;
        self.state().owners.insert(machine, tenant.to_owned());
        Ok(machine)
    }

    /// Returns false for a machine that is not running.
    pub fn stop(&self, machine: MachineId) -> bool {
        let Some(tenant) = self.state().owners.remove(&machine) else {
            return false;
        };
        self.launcher.terminate(machine);
        self.state().usage.remove(&tenant);
        true
    }

    fn admit(&self, tenant: &str) -> Result<(), StartError> {
        let mut state = self.state();
        if state.usage.of(tenant) >= self.limit {
            return Err(StartError::AtLimit);
        }
        state.usage.add(tenant);
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
