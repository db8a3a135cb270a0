//! Receives sensor readings over a radio link that may drop, repeat and reorder them.

mod link;
mod packet;
#[cfg(test)]
mod tests;
mod window;

pub use link::Link;
pub use packet::Packet;
