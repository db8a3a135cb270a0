//! Tracks what a warehouse can still promise to customers.

mod journal;
mod stock;

pub use journal::{Journal, Line};
pub use stock::{Stock, StockError};
