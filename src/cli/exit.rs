//! Exit codes, which outside scripts depend on.

use crate::report::RunVerdict;

pub const HELP: &str = "Exit codes:
  0  complete, and every gate passed      3  complete, but a gate is inconclusive
  1  a gate failed                        4  incomplete: attempts failed or are missing
  2  rejected before any call             130 interrupted, 70 internal error";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Rejected = 2,
    Inconclusive = 3,
    Incomplete = 4,
    Internal = 70,
    Interrupted = 130,
}

impl From<RunVerdict> for Exit {
    fn from(verdict: RunVerdict) -> Exit {
        match verdict {
            RunVerdict::Pass => Exit::Success,
            RunVerdict::Fail => Exit::Failed,
            RunVerdict::Inconclusive => Exit::Inconclusive,
            RunVerdict::Incomplete => Exit::Incomplete,
        }
    }
}
