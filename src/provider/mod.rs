//! Talks to model providers: their wire formats, rate limits and bills. It knows nothing of prompts or reviews.
//!
//! Every request goes through a [`Provider`], which adds the key, reserves the budget, retries what may be retried,
//! and writes what happened on the [`Tab`] of the call that it belongs to.

mod endpoint;
mod flight;
mod link;
mod refusal;
mod retry;
mod sse;
mod tab;
mod throttle;
pub mod wire;

pub use endpoint::check_base_url;
pub use link::{Allowance, Post, Provider, Providers};
pub use refusal::Refusal;
pub use retry::DEFAULT_RETRIES;
pub use tab::Tab;
pub use wire::Api;
