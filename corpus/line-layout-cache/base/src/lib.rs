//! Lays out ASCII log lines for a terminal pane.

pub mod pane;
pub mod wrap;
