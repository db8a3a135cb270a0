//! How hard each case was, and how recall differs between kinds of defect.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::sample::{Measure, Range, Sample};
use super::tally::{ArmTally, CaseTally};
use crate::corpus::key::{Defect, Key};
use crate::grade::findings::Detection;
use crate::support::names::name_of;

/// "Nearly every case", and the fewest cases of which that is worth saying.
const NEARLY_ALL: f64 = 0.9;
const FEWEST_CASES: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Difficulty {
    /// For each defective case, the share of its defects that were missed, over all arms but the controls.
    pub cases: BTreeMap<String, Measure>,
    pub always_found: u64,
    pub never_found: u64,
    /// Nearly every case was always found or never found, so a change has little room to show.
    pub is_saturated: bool,
}

/// An arm's recall on the defects that have each tag, and each severity.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RecallBreakdown {
    pub recall_by_tag: BTreeMap<String, Measure>,
    pub recall_by_severity: BTreeMap<String, Measure>,
}

#[derive(Default)]
struct Shares {
    low: f64,
    high: f64,
    n: u64,
}

impl Shares {
    /// Adds the share of `detections` that is `wanted`, which an undecided one may be.
    fn add(&mut self, detections: &[Detection], wanted: Detection) {
        let share = |of| detections.iter().filter(|found| **found == of).count() as f64 / detections.len() as f64;
        self.low += share(wanted);
        self.high += share(wanted) + share(Detection::Undecided);
        self.n += 1;
    }

    fn measure(&self) -> Measure {
        let share = Range { low: self.low / self.n as f64, high: self.high / self.n as f64 };
        Sample::Rate { share, n: self.n, trials: self.n as f64 }.measure()
    }
}

fn defective(case: &CaseTally) -> impl Iterator<Item = (&String, &Attempt)> {
    let attempts =
        case.attempts.iter().flat_map(|(name, attempts)| attempts.iter().map(move |attempt| (name, attempt)));
    attempts.filter(|(_, attempt)| attempt.is_defective())
}

fn measured(shares: BTreeMap<String, Shares>) -> BTreeMap<String, Measure> {
    shares.into_iter().map(|(name, shares)| (name, shares.measure())).collect()
}

impl Difficulty {
    pub fn of<'a>(arms: impl Iterator<Item = &'a ArmTally>) -> Difficulty {
        let mut missed = BTreeMap::<String, Shares>::new();
        for (name, case) in arms.flat_map(|arm| &arm.cases) {
            for (_, attempt) in defective(case) {
                missed.entry(name.clone()).or_default().add(&attempt.result.detections, Detection::Missed);
            }
        }
        let cases = measured(missed);
        let count = |holds: fn(&Measure) -> bool| cases.values().filter(|case| holds(case)).count() as u64;
        let (always_found, never_found) = (count(|case| case.high == Some(0.0)), count(|case| case.low == 1.0));
        // A case that was tried once is bound to be one or the other.
        let extreme = if cases.values().all(|case| case.n > 1) {
            always_found + never_found
        } else {
            always_found.max(never_found)
        };
        let is_saturated = cases.len() >= FEWEST_CASES && extreme as f64 >= NEARLY_ALL * cases.len() as f64;
        Difficulty { cases, always_found, never_found, is_saturated }
    }
}

impl RecallBreakdown {
    pub fn of(arm: &ArmTally, keys: &BTreeMap<&String, Key>) -> RecallBreakdown {
        RecallBreakdown {
            recall_by_tag: recall_by(arm, keys, |key, defect| key.tags.union(&defect.tags).cloned().collect()),
            recall_by_severity: recall_by(arm, keys, |_, defect| defect.severity.iter().map(name_of).collect()),
        }
    }
}

fn recall_by(
    arm: &ArmTally,
    keys: &BTreeMap<&String, Key>,
    groups_of: fn(&Key, &Defect) -> BTreeSet<String>,
) -> BTreeMap<String, Measure> {
    let mut found = BTreeMap::<String, Shares>::new();
    for (case, key) in arm.cases.iter().filter_map(|(name, case)| Some((case, keys.get(name)?))) {
        let groups: BTreeMap<&String, _> =
            key.defects.iter().map(|(id, defect)| (id, groups_of(key, defect))).collect();
        for (snapshot, attempt) in defective(case) {
            let mut by_group = BTreeMap::<&String, Vec<Detection>>::new();
            for (id, detection) in case.defects.get(snapshot).into_iter().flatten().zip(&attempt.result.detections) {
                groups
                    .get(id)
                    .into_iter()
                    .flatten()
                    .for_each(|group| by_group.entry(group).or_default().push(*detection));
            }
            for (group, detections) in by_group {
                found.entry(group.clone()).or_default().add(&detections, Detection::Found);
            }
        }
    }
    measured(found)
}
