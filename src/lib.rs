//! Result-blind replay evaluation for AI code reviewers.

mod agent;
mod cli;
mod clock;
mod corpus;
mod digest;
mod duration;
mod error;
mod experiment;
mod git;
mod grade;
mod input;
mod limits;
mod matcher;
mod money;
mod names;
mod packet;
mod plan;
mod printable;
mod provider;
mod replay;
mod report;
mod review;
mod run;
mod sandbox;
mod score;
mod scratch;
mod stage;
mod starter;
mod stats;
mod store;
mod text;
mod tree;
mod yaml;

pub use cli::main;
pub use error::{Error, Problem};
pub use sandbox::helper_main;
