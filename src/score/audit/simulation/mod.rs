//! Measures how often an audit's interval covers the truth, and how often its verdicts err.
//! It hands simulated grades to the code that draws real samples and decides real gates and comparisons.

mod runs;

use serde_json::json;

use super::AuditedMetric::{FalsePositives, Precision, Recall};
use crate::experiment::Mode;
use crate::experiment::gate::Gate;
use crate::grade::findings::DecidedBy;
use crate::score::compare::simulation::{means, simulation_error};
use crate::score::compare::{PRIMARY_SHARE, level_for};
use crate::score::contrast::Contrast;
use crate::score::gates::{GateVerdict, hold};
use crate::score::subject::GateSubject;
use crate::score::tally::Tally;
use runs::{ARMS, AuditedRun, Graders};

const CASES: usize = 200;
const ROWS: [usize; 3] = [20, 50, 200];
const LEAST_COVERAGE: f64 = 0.94;
const DRAWS: usize = 5;

const JUDGE: Graders = Graders {
    metric: Recall,
    defects: 1,
    unlisted: 0,
    has_duplicates: false,
    by: DecidedBy::Judge,
    undecided: (0.0, 0.0),
    bias: 0.15,
    withheld: 0.0,
};
const MATCHER: Graders = Graders { by: DecidedBy::Matcher, undecided: (0.3, 0.5), bias: -0.02, ..JUDGE };

/// Each with whether it is among those of every test run.
const GRADERS: [(&str, bool, Graders); 11] = [
    ("Recall; a judge is wrong 15% of the time, in the arm's favour", true, JUDGE),
    ("Recall; the same, 2% of the time", true, Graders { bias: 0.02, ..JUDGE }),
    (
        "Recall; the same at 15%, and rows that would hurt the arm are left blank",
        false,
        Graders { withheld: 1.0, ..JUDGE },
    ),
    (
        "Recall; the same at 15%, with three defects a case and each find made twice",
        false,
        Graders { defects: 3, has_duplicates: true, ..JUDGE },
    ),
    ("Recall; the matcher leaves 30% undecided, and 2% of the rest are wrong misses", true, MATCHER),
    ("Recall; the same, with 10% wrong misses", true, Graders { bias: -0.1, ..MATCHER }),
    (
        "Recall; all is undecided, and predicted at 0.15 where the truth is 0.5",
        false,
        Graders { undecided: (1.0, 0.0), ..MATCHER },
    ),
    (
        "Precision; three unlisted findings a review, with no assessor",
        false,
        Graders { metric: Precision, unlisted: 3, ..MATCHER },
    ),
    (
        "Precision; the same, with models that are wrong 15% of the time",
        true,
        Graders { metric: Precision, unlisted: 3, ..JUDGE },
    ),
    (
        "False positives; one unlisted finding a review, with no assessor",
        false,
        Graders { metric: FalsePositives, unlisted: 1, ..MATCHER },
    ),
    (
        "False positives; the same, with models that are wrong 15% of the time",
        true,
        Graders { metric: FalsePositives, unlisted: 1, ..JUDGE },
    ),
];

/// Whether the interval of `post` covers the truth, its width, and the error of the estimate.
fn interval(graders: Graders, tally: &Tally) -> [f64; 3] {
    let scope = tally.scope(tally.arms[ARMS[1]].cases.values(), Mode::Single);
    let (estimate, truth) = (scope.measure(graders.metric.metric()).unwrap().estimate.unwrap(), graders.truth());
    let (low, high) = estimate.ci.unwrap();
    [f64::from(low <= truth && truth <= high), high - low, estimate.value - truth]
}

/// Whether the equal arms get a verdict, and whether a gate passes that `post` only just misses.
fn false_claims(graders: Graders, tally: &Tally) -> [bool; 2] {
    let (metric, [pre, post]) =
        (graders.metric.metric(), ARMS.map(|arm| tally.scope(tally.arms[arm].cases.values(), Mode::Single)));
    let bound = if metric.higher_is_better() { "min" } else { "max" };
    let gate: Gate =
        serde_json::from_value(json!({"metric": metric, bound: graders.truth(), "confidence": 0.95})).unwrap();
    let range = GateSubject::of(metric, &post, None).unwrap().range(&gate, tally.analysis);
    let has_verdict = Contrast::of(&pre, &post, metric).unwrap().is_clear(level_for(tally.analysis, PRIMARY_SHARE));
    [has_verdict, hold(range, gate.min, gate.max) == GateVerdict::Pass]
}

/// The means of [`interval`] and of [`false_claims`].
fn one_draw(row: usize, rows: usize, runs: u64) -> [f64; 5] {
    means((row << 16 | rows) as u64, runs, |random| {
        let graders = GRADERS[row].2;
        let tally = AuditedRun::new(graders, CASES, random).audit(rows, random);
        let ([covers, width, error], [verdict, pass]) = (interval(graders, &tally), false_claims(graders, &tally));
        [covers, width, error, verdict.into(), pass.into()]
    })
}

/// How often each false claim is made after any of several draws.
fn many_draws(row: usize, runs: u64) -> [f64; 2] {
    means(row as u64, runs, |random| {
        let (graders, mut ever) = (GRADERS[row].2, [false; 2]);
        let mut run = AuditedRun::new(graders, CASES, random);
        for _ in 0..DRAWS {
            let claims = false_claims(graders, &run.audit(ROWS[1], random));
            ever = [ever[0] || claims[0], ever[1] || claims[1]];
        }
        ever.map(f64::from)
    })
}

#[test]
fn audit_intervals_cover_the_truth_and_narrow_towards_it() {
    const RUNS: u64 = 16;
    let quick = (0..GRADERS.len()).filter(|row| GRADERS[*row].1);
    let results: Vec<[[f64; 5]; 3]> = quick.map(|row| ROWS.map(|rows| one_draw(row, rows, RUNS))).collect();
    let overall =
        |column: usize| results.iter().flatten().map(|it| it[column]).sum::<f64>() / (3 * results.len()) as f64;
    assert!(overall(0) >= LEAST_COVERAGE && overall(3) <= 0.05 && overall(4) <= 0.05, "{results:?}");
    for [small, _, [covers, width, error, ..]] in &results {
        // An interval of 0 to 1 would cover too, and an estimate that was not corrected is off by up to 0.15.
        assert!(*covers >= 0.8 && *width < 0.35 && *width < small[1] && error.abs() < 0.05, "{results:?}");
    }
}

#[test]
fn a_sample_of_everything_leaves_only_chance() {
    let (mut random, graders) = (fastrand::Rng::with_seed(1), GRADERS[3].2);
    let tally = AuditedRun::new(graders, 20, &mut random).audit(1_000, &mut random);
    let recall = tally.scope(tally.arms[ARMS[1]].cases.values(), Mode::Single).measure(Recall.metric()).unwrap();
    let (estimate, ci) = (recall.estimate.unwrap(), recall.ci.unwrap());
    let (low, high) = estimate.ci.unwrap();
    let apart = [estimate.value - recall.low, low - ci.0, high - ci.1.unwrap()];
    assert!(apart.iter().all(|apart| apart.abs() < 1e-9), "{recall:?}");
}

/// Of a full table, and of one whose runs are slower to make.
const FULL_RUNS: u64 = 500;
const SLOW_RUNS: u64 = 200;

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn is_rare(share: f64, runs: u64) -> bool {
    share <= 0.05 + simulation_error(0.05, runs)
}

/// Prints the rows in which a review has several findings, or else those in which it has one.
fn assert_table_holds(has_several: bool) {
    let (mut holds, runs) = (true, if has_several { SLOW_RUNS } else { FULL_RUNS });
    println!(
        "\n| Metric, and how the graders err | 20 rulings | 50 | 200 | False verdicts | False passes |\n|---{}|",
        "|--:".repeat(5)
    );
    for (row, (name, ..)) in
        GRADERS.iter().enumerate().filter(|(_, (.., it))| (it.defects + it.unlisted > 1) == has_several)
    {
        let results = ROWS.map(|rows| one_draw(row, rows, runs));
        let cells = results.map(|[covers, width, ..]| format!("{} ({width:.2})", percent(covers)));
        let [verdicts, passes] = [3, 4].map(|column| results.iter().map(|it| it[column]).fold(0.0, f64::max));
        println!("| {name} | {} | {} | {} |", cells.join(" | "), percent(verdicts), percent(passes));
        holds &= results.iter().all(|it| it[0] >= LEAST_COVERAGE) && is_rare(verdicts.max(passes), runs);
    }
    assert!(holds, "a figure misses its target");
}

#[test]
#[ignore = "takes minutes; `just simulate` runs it"]
fn the_full_table_of_audits_with_one_finding_a_review_meets_its_targets() {
    assert_table_holds(false);
}

#[test]
#[ignore = "takes minutes; `just simulate` runs it"]
fn the_full_table_of_audits_with_several_findings_a_review_meets_its_targets() {
    assert_table_holds(true);
}

#[test]
#[ignore = "takes minutes; `just simulate` runs it"]
fn the_full_table_of_repeated_draws_meets_its_targets() {
    let [verdicts, passes] = many_draws(0, SLOW_RUNS);
    println!("\nAfter any of {DRAWS} draws: {} false verdicts, {} false passes", percent(verdicts), percent(passes));
    assert!(is_rare(verdicts.max(passes), SLOW_RUNS), "a figure misses its target");
}
