//! Tracks what a warehouse can still promise to customers.

mod journal;
mod order;
mod stock;
#[cfg(test)]
mod tests;

pub use journal::{Journal, Line};
pub use order::{place, Item};
pub use stock::{Stock, StockError};
