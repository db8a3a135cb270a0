//! An account's audit trail.

pub mod export;
pub mod trail;
