//! Lays out ASCII log lines for a terminal pane.

pub mod pane;
mod recent;
pub mod wrap;
