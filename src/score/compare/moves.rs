//! Where two arms part ways: the cases that moved, and the defects that only one found.

use std::collections::{BTreeMap, BTreeSet};

use super::decide::{Arms, least_change, measured};
use super::evidence::{ArmEvidence, FindingKind, Findings};
use super::{Count, LoneDefect, Move, MovedCase, MovedFinding};
use crate::grade::findings::Detection;
use crate::score::tally::CaseTally;

pub fn moved_cases(arms: &Arms<'_>, first: &ArmEvidence, second: &ArmEvidence) -> Vec<MovedCase> {
    let moved_case = |(at, case): (usize, &String)| {
        let moves = measured().filter(|(_, metric)| metric.is_share() && metric.gets_a_verdict()).filter_map(
            |(mode, metric)| {
                let contrast = arms.on_case(at, mode, metric)?;
                let difference = Some(least_change(contrast.bounds())).filter(|difference| *difference != 0.0)?;
                Some((metric, Move { first: contrast.first.measure(), second: contrast.second.measure(), difference }))
            },
        );
        let metrics = Some(moves.collect::<BTreeMap<_, _>>()).filter(|metrics| !metrics.is_empty())?;
        let findings = moved_findings(first.findings.get(case)?, second.findings.get(case)?);
        Some(MovedCase { case: case.clone(), metrics, findings })
    };
    let mut moved: Vec<MovedCase> = first.arm.cases.keys().enumerate().filter_map(moved_case).collect();
    let size = |case: &MovedCase| case.metrics.values().map(|moved| moved.difference.abs()).sum::<f64>();
    moved.sort_by(|a, b| size(b).total_cmp(&size(a)));
    moved
}

fn moved_findings(first: &Findings, second: &Findings) -> Vec<MovedFinding> {
    let moved = |kind: &FindingKind| {
        let count = |side: &Findings| Count {
            count: side.kinds.get(kind).map_or(0, |raised| raised.count),
            of: side.reviews.get(&kind.snapshot).copied().unwrap_or(0),
        };
        let (before, after) = (count(first), count(second));
        let oftener = match (before.count * after.of.max(1)).cmp(&(after.count * before.of.max(1))) {
            std::cmp::Ordering::Equal => return None,
            std::cmp::Ordering::Greater => first,
            std::cmp::Ordering::Less => second,
        };
        let raised = oftener.kinds.get(kind)?;
        Some(MovedFinding {
            snapshot: kind.snapshot.clone(),
            grade: raised.grade,
            defects: kind.defects.clone(),
            text: raised.example.clone(),
            first: before,
            second: after,
        })
    };
    first.kinds.keys().chain(second.kinds.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(moved).collect()
}

pub fn found_by_one(first: &ArmEvidence, second: &ArmEvidence) -> Vec<LoneDefect> {
    let mut lone = Vec::new();
    for ((case, one), other) in first.arm.cases.iter().zip(second.arm.cases.values()) {
        for defect in one.defects.values().flatten().collect::<BTreeSet<_>>() {
            let count = |case, detection| detections(case, defect, detection);
            let (before, after) = (count(one, Detection::Found), count(other, Detection::Found));
            let without = if before.count == 0 { one } else { other };
            // An arm that never gave a decided answer has not been shown to miss it.
            if (before.count == 0) != (after.count == 0) && count(without, Detection::Missed).count > 0 {
                let undecided = count(without, Detection::Undecided).count;
                lone.push(LoneDefect {
                    case: case.clone(),
                    defect: defect.clone(),
                    description: String::new(),
                    first: before,
                    second: after,
                    undecided,
                });
            }
        }
    }
    lone
}

fn detections(case: &CaseTally, defect: &String, wanted: Detection) -> Count {
    let mut count = Count::default();
    for (snapshot, attempts) in &case.attempts {
        let position = case.defects.get(snapshot).and_then(|defects| defects.iter().position(|id| id == defect));
        for detection in attempts.iter().filter_map(|attempt| attempt.result.detections.get(position?)) {
            count.count += u64::from(*detection == wanted);
            count.of += 1;
        }
    }
    count
}
