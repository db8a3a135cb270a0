use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Launcher, MachineId};

#[derive(Debug, PartialEq, Eq)]
pub enum StartError {
    Launch(String),
}

#[derive(Default)]
struct State {
    owners: HashMap<MachineId, String>,
}

/// Shared by all request threads.
pub struct Fleet<L> {
    launcher: L,
    state: Mutex<State>,
}

impl<L: Launcher> Fleet<L> {
    pub fn new(launcher: L) -> Self {
        Self {
            launcher,
            state: Mutex::default(),
        }
    }

    pub fn start(&self, tenant: &str) -> Result<MachineId, StartError> {
        let machine = self.launcher.launch(tenant).map_err(StartError::Launch)?;
        self.state().owners.insert(machine, tenant.to_owned());
        Ok(machine)
    }

    /// Returns false for a machine that is not running.
    pub fn stop(&self, machine: MachineId) -> bool {
        let Some(_) = self.state().owners.remove(&machine) else {
            return false;
        };
        self.launcher.terminate(machine);
        true
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
