//! The counts of repair loops, which are reported apart from scripted replays.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grade::repair_loop::{LoopGrade, LoopResult};
use crate::review::account::Stop;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Loops {
    /// The oracle passes the produced code, whatever the loop concluded.
    pub passed: u64,
    pub failed: u64,
    pub undecided: u64,
    /// Loops that claimed clear while the oracle fails.
    pub false_clears: u64,
    /// Repair attempts.
    pub repairs: u64,
    /// Repairs of code that the oracle already passed.
    pub needless_repairs: u64,
    /// Verifications after a repair; the first verification is not one.
    pub rounds: u64,
    pub stops: Stops,
    /// The same stops, not grouped.
    pub stop_reasons: BTreeMap<Stop, u64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Stops {
    pub clear: u64,
    /// Unchanged or oscillating.
    pub no_progress: u64,
    /// Unavailable or inconclusive.
    pub blocked: u64,
    pub exhausted: u64,
}

impl Loops {
    pub fn count(&mut self, grade: &LoopGrade) {
        *match grade.result {
            LoopResult::Passed => &mut self.passed,
            LoopResult::Failed => &mut self.failed,
            LoopResult::Undecided => &mut self.undecided,
        } += 1;
        self.false_clears += u64::from(grade.is_false_clear());
        self.repairs += grade.course.repairs().count() as u64;
        self.needless_repairs += grade.needless_repairs;
        self.rounds += grade.course.rounds.len().saturating_sub(1) as u64;
        if let Some(stop) = grade.course.stop {
            self.count_stops(stop, 1);
        }
    }

    pub fn add(&mut self, other: &Loops) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.undecided += other.undecided;
        self.false_clears += other.false_clears;
        self.repairs += other.repairs;
        self.needless_repairs += other.needless_repairs;
        self.rounds += other.rounds;
        other.stop_reasons.iter().for_each(|(stop, count)| self.count_stops(*stop, *count));
    }

    fn count_stops(&mut self, stop: Stop, count: u64) {
        *self.stop_reasons.entry(stop).or_default() += count;
        *match stop {
            Stop::Clear => &mut self.stops.clear,
            Stop::Unchanged | Stop::Oscillating => &mut self.stops.no_progress,
            Stop::Unavailable | Stop::Inconclusive => &mut self.stops.blocked,
            Stop::Exhausted => &mut self.stops.exhausted,
        } += count;
    }

    pub fn total(&self) -> u64 {
        self.passed + self.failed + self.undecided
    }
}
