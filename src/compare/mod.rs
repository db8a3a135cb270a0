//! Compares two arms, of one run or of two, and refuses to where the evidence cannot.

mod outcome;

pub use outcome::*;
