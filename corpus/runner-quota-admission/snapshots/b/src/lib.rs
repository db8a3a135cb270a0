//! Starts and stops build machines for tenants.

mod fleet;
mod launcher;
#[cfg(test)]
mod tests;
mod usage;

pub use fleet::{Fleet, StartError};
pub use launcher::{Launcher, MachineId};
