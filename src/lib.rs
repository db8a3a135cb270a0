//! Result-blind replay evaluation for AI code reviewers.
//!
//! ```no_run
//! let report = blindrun::Evaluation::new("blindrun.yaml").run("reports/first")?;
//! println!("{:?}: recall {:?}", report.verdict(), report.metric("rules", "recall"));
//! # Ok::<(), blindrun::Error>(())
//! ```

mod adjudication;
mod agent;
mod change;
mod checklist;
mod cli;
mod clock;
mod compare;
mod corpus;
mod digest;
mod distributed;
mod duration;
mod error;
mod experiment;
#[cfg(test)]
mod fuzz;
mod gateway;
mod git;
mod grade;
mod input;
mod judge;
mod library;
mod limits;
mod markdown;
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
mod table;
mod text;
mod tree;
mod view;
mod yaml;

pub use cli::main;
pub use error::{Error, Problem};
pub use library::{Evaluation, Report};
pub use report::RunVerdict;
pub use sandbox::helper_main;
pub use score::sample::Measure;
