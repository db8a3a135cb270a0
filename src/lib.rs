//! Result-blind replay evaluation for AI code reviewers.

mod agent;
mod digest;
mod error;
mod input;
mod limits;
mod matcher;
mod names;
mod packet;
mod sandbox;
mod text;
mod tree;
mod yaml;

pub use error::{Error, Problem};
pub use sandbox::helper_main;
