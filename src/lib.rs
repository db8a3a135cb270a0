//! Result-blind replay evaluation for AI code reviewers.

mod agent;
mod digest;
mod error;
mod input;
mod limits;
mod matcher;
mod names;
mod packet;
mod text;
mod tree;
mod yaml;

pub use error::{Error, Problem};
