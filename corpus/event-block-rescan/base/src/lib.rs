//! Reads a telephone switch's events: blocks of lines, each ended by an empty line.

mod decoder;
mod session;
mod wire;

pub use decoder::Decoder;
pub use session::pump;
pub use wire::{BLOCK_END, LINE_END, MAX_BLOCK};
