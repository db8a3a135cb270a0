//! Talks to model providers: their wire formats, rate limits and bills. It knows nothing of prompts or reviews.
//!
//! Every request goes through a [`Provider`], which adds the key, reserves the budget, retries what may be retried,
//! and writes what happened on the [`RequestLog`] of the call that it belongs to.

mod access;
mod billing;
mod client;
mod endpoint;
pub mod gateway;
pub mod money;
pub mod price_table;
mod prompt_cut;
mod refusal;
mod request_log;
mod request_try;
mod retry;
mod sse;
mod throttle;
pub mod wire;

pub use access::ModelAccess;
pub use client::{Provider, ProviderLimits, ProviderRequest, Providers};
#[cfg(feature = "temporal")]
pub use endpoint::is_key_header;
pub use endpoint::{address_in_environment, check_base_url, comparable_address};
pub use refusal::Refusal;
pub use request_log::RequestLog;
pub use retry::DEFAULT_RETRIES;
pub use wire::Api;
