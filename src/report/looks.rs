//! The cases on which an arm went wrong.

use super::RunReport;
use super::figures::{self, count};
use super::outline::Remark;
use crate::experiment::metric::Metric;
use crate::score::gates::GateVerdict;
use crate::score::summary::CaseSummary;

/// Worst first, and those that bear on a gate before the others.
pub fn of(report: &RunReport) -> Vec<Remark> {
    let mut looks = Vec::new();
    for (arm, summary) in report.arms.iter().filter(|(arm, _)| !report.controls.contains(arm)) {
        let is_at_stake = |case: &String| {
            let mut checks =
                report.gates.iter().filter(|gate| gate.verdict != GateVerdict::Pass).flat_map(|gate| &gate.checks);
            checks.any(|check| {
                check.verdict != GateVerdict::Pass
                    && check.arm == *arm
                    && check.case.as_ref().is_none_or(|only| only == case)
            })
        };
        for (case, summary) in &summary.cases {
            let troubles = troubles(summary);
            let weight: u64 = troubles.iter().map(|(count, _)| count).sum();
            let difficulty = report
                .difficulty
                .cases
                .get(case)
                .map(|missed| format!("difficulty {}", figures::bounds(Metric::Recall, missed.low, missed.high)));
            let text = troubles.into_iter().map(|(_, words)| words).chain(difficulty).collect::<Vec<_>>().join(", ");
            if weight > 0 {
                looks.push(((is_at_stake(case), weight), Remark { arm: arm.clone(), subject: case.clone(), text }));
            }
        }
    }
    looks.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    looks.into_iter().map(|(_, remark)| remark).collect()
}

/// What went wrong on one case, each with how often.
fn troubles(case: &CaseSummary) -> Vec<(u64, String)> {
    let surely = |metric| {
        let measure = case.metrics.get(&metric).copied().flatten();
        measure.map_or(0, |measure| (measure.low * measure.n as f64).round() as u64)
    };
    let of = |some: u64, all: u64, what: &str| (some, format!("{some}/{all} {what}"));
    let (defects, attempts, sequences) = (case.defects, case.attempts, case.sequences);
    let troubles = [
        of(defects.missed, defects.expected, "defects missed"),
        of(surely(Metric::FalsePositiveRate), attempts.planned, "with a false finding"),
        (surely(Metric::FalseAlarmRate), count(surely(Metric::FalseAlarmRate), "false alarm")),
        (surely(Metric::FalseCleanRate), count(surely(Metric::FalseCleanRate), "false clean")),
        (surely(Metric::MissedBlockRate), count(surely(Metric::MissedBlockRate), "missed block")),
        of(attempts.failed, attempts.planned, "attempts failed"),
        of(defects.undecided, defects.expected, "defects undecided"),
        of(sequences.missed + sequences.failed, sequences.total(), "sequences missed or failed"),
        of(sequences.undecided, sequences.total(), "sequences undecided"),
        of(case.loops.failed, case.loops.total(), "loops failed"),
        (case.loops.false_clears, count(case.loops.false_clears, "false clear")),
        of(case.loops.undecided, case.loops.total(), "loops undecided"),
    ];
    troubles.into_iter().filter(|(count, _)| *count > 0).collect()
}
