//! Which inconclusive gates a ruling on a finding could settle.

use std::collections::HashSet;

use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::score::gates::{Check, GateResult, GateVerdict};

/// What about an open finding decides the metrics that it can move.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bearing {
    pub is_in_sequence: bool,
    pub may_block_wrongly: bool,
    pub may_find_a_defect: bool,
}

/// The inconclusive gates, each with the cases that it covers.
pub struct Stakes<'a>(Vec<(&'a GateResult, HashSet<&'a str>)>);

impl<'a> Stakes<'a> {
    pub fn of(gates: &'a [GateResult], cases: impl Iterator<Item = &'a String>) -> Stakes<'a> {
        let cases: Vec<&String> = cases.collect();
        let covered = |result: &GateResult| {
            let selected = crate::corpus::select(&cases, &result.gate.cases, &mut Vec::new());
            let selected: HashSet<String> = selected.into_iter().map(|name| name.to_string()).collect();
            cases.iter().map(|name| name.as_str()).filter(|name| selected.contains(*name)).collect()
        };
        let open = gates.iter().filter(|result| result.verdict == GateVerdict::Inconclusive);
        Stakes(open.map(|result| (result, covered(result))).collect())
    }

    /// For each gate that such a finding of this arm and case bears on, a metric that it would move.
    pub fn moved(&self, arm: &str, case: &str, bearing: Bearing) -> Vec<Metric> {
        let is_moved = |check: &&Check| {
            check.verdict == GateVerdict::Inconclusive
                && (check.arm == arm || check.against.as_deref() == Some(arm))
                && check.case.as_ref().is_none_or(|only| only == case)
                && bearing.moves(check)
        };
        let gates = self.0.iter().filter(|(_, cases)| cases.contains(case));
        gates.filter_map(|(result, _)| Some(result.checks.iter().find(is_moved)?.metric)).collect()
    }
}

impl Bearing {
    fn moves(self, check: &Check) -> bool {
        use Metric::*;
        self.is_in_sequence == (check.mode == Mode::Sequential)
            && match check.metric {
                Recall | CombinedRecall | FindingStability | PassAllRepeats => self.may_find_a_defect,
                Precision | FalsePositiveRate | SequencePassRate => self.may_block_wrongly,
                PairPassRate => self.may_block_wrongly || self.may_find_a_defect,
                _ => false,
            }
    }
}
