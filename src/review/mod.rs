//! Ways to review a change, written over a [`caller::Caller`] so that they need no corpus and no particular runtime.

pub mod account;
pub mod caller;
pub mod panel;
pub mod probing;
pub mod validation;
