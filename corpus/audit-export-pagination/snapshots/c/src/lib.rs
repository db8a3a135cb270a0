//! An account's audit trail.

pub mod cursor;
pub mod export;
pub mod trail;
