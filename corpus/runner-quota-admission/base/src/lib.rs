//! Starts and stops build machines for tenants.

mod fleet;
mod launcher;

pub use fleet::{Fleet, StartError};
pub use launcher::{Launcher, MachineId};
