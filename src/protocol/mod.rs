//! What agents are shown and asked, what they answer, and the readers of every format that an answer comes in.

pub mod call;
#[cfg(test)]
mod fuzz;
mod judge_group;
mod lenient;
pub mod packet;
mod reasoning;
pub mod recorded;
pub mod reply;
mod reply_types;
mod request;
pub mod sarif;
pub mod text;

pub use judge_group::*;
pub use reply_types::*;
pub use request::*;

pub const PROTOCOL: u32 = 1;
