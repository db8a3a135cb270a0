//! From grades to metrics and gates. Pure.

pub mod advice;
pub mod analysis;
pub mod attempt;
pub mod audit;
pub mod compare;
pub mod contrast;
pub mod copies;
pub mod difficulty;
pub mod effort;
mod ends;
pub mod escalation;
pub mod forecast;
pub mod gates;
pub mod loops;
pub mod metrics;
pub mod sample;
pub mod series;
pub mod stats;
pub mod stopping;
pub mod subject;
pub mod summary;
pub mod tally;
mod unpaired;
