//! Measures how often the verdicts err, and how often they see a real gain.
//! It builds tallies and hands them to the code that decides real comparisons, gates and stops.

mod reviewers;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Direction;
use super::decide::least_change;
use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::score::forecast::least_that;
use crate::score::unpaired::UnpairedContrast;
use reviewers::{Behaviour, SimulatedRun, corpus, full_corpus, mean, shifted};

const MARGIN: f64 = 0.1;
const RATIO: f64 = 1.5;

/// Cases and repeats.
type Size = (usize, u32);
/// Makes one run, and says whether it made a claim that is false.
type Trial = fn(Size, &mut Rng) -> bool;

/// Each with whether it is quick enough for every test run.
const ERRORS: [(&str, bool, Trial); 20] = [
    ("Equal arms: a verdict on any metric", false, |(cases, repeats), random| {
        SimulatedRun::new(equal(full_corpus(cases, random)), repeats, random).has_any_verdict()
    }),
    ("Equal arms: a verdict on cases like these", false, |(cases, repeats), random| {
        let changes = SimulatedRun::new(equal(corpus(cases, random)), repeats, random).compared().changes();
        changes.iter().filter_map(|(_, _, change)| change.across_cases).any(|it| it.verdict != Direction::Inconclusive)
    }),
    ("Equal means, some cases gain and others lose: a verdict", true, |(cases, repeats), random| {
        let pre = corpus(cases, random);
        let mut post = pre.clone();
        post[..cases * 2 / 5].reverse();
        SimulatedRun::new([pre, post], repeats, random).has_any_verdict()
    }),
    ("Equal arms, defects found together: a verdict", true, |(cases, repeats), random| {
        let together = changed(&corpus(cases, random), |case| Behaviour { defects: 4, finds_together: true, ..case });
        SimulatedRun::new(equal(together), repeats, random).has_any_verdict()
    }),
    ("Equal arms, unknowns in one: a verdict on any metric", false, |(cases, repeats), random| {
        let pre = full_corpus(cases, random);
        let post = changed(&pre, |case| Behaviour { unknown: 0.05, ..case });
        SimulatedRun::new([pre, post], repeats, random).has_any_verdict()
    }),
    ("Equal arms, one repeats easy cases more: a verdict", false, |(cases, repeats), random| {
        let mut run = SimulatedRun::new(equal(corpus(cases, random)), repeats, random);
        run.add_attempts(1, |case| if case.recall > 0.5 { 5 } else { 0 });
        run.has_any_verdict()
    }),
    ("Equal arms, `stop: early`: a verdict", true, |(cases, repeats), random| {
        SimulatedRun::new(equal(corpus(cases, random)), 1, random).until_stopped(&[], 2 * repeats).has_any_verdict()
    }),
    ("Equal arms, extended up to five times: a verdict", true, |(cases, repeats), random| {
        SimulatedRun::new(equal(corpus(cases, random)), repeats, random).ever(|run| run.has_any_verdict())
    }),
    ("Worse by the margin: a pass", true, |(cases, repeats), random| {
        SimulatedRun::new(at_the_margin(cases, random), repeats, random).passes(&margin())
    }),
    ("A tenth of cases collapse: a pass", true, |(cases, repeats), random| {
        let (mut pre, tenth) = (corpus(cases, random), cases / 10);
        let mut post = pre.clone();
        (0..tenth).for_each(|at| (pre[at].recall, post[at].recall) = (1.0, 0.0));
        SimulatedRun::new([pre, post], repeats, random).passes(&margin())
    }),
    ("A flawless arm, and one that misses a tenth: a pass", true, |(cases, repeats), random| {
        let cases = corpus(cases, random);
        let arms = [1.0, 1.0 - MARGIN].map(|recall| changed(&cases, |case| Behaviour { recall, ..case }));
        SimulatedRun::new(arms, repeats, random).passes(&margin())
    }),
    ("Worse by the margin, defects found together: a pass", false, |(cases, repeats), random| {
        let together = |case| Behaviour { defects: 4, finds_together: true, ..case };
        SimulatedRun::new(at_the_margin(cases, random).map(|arm| changed(&arm, together)), repeats, random)
            .passes(&margin())
    }),
    ("Worse by the margin, unknowns in the baseline: a pass", true, |(cases, repeats), random| {
        let [pre, post] = at_the_margin(cases, random);
        let pre = changed(&pre, |case| Behaviour { unknown: 0.05, ..case });
        SimulatedRun::new([pre, post], repeats, random).passes(&margin())
    }),
    ("Worse by the margin, `stop: early`: a pass", false, |(cases, repeats), random| {
        SimulatedRun::new(at_the_margin(cases, random), 1, random)
            .until_stopped(&[margin()], 2 * repeats)
            .passes(&margin())
    }),
    ("Worse by the margin, extended up to five times: a pass", false, |(cases, repeats), random| {
        SimulatedRun::new(at_the_margin(cases, random), repeats, random).ever(|run| run.passes(&margin()))
    }),
    ("Even cases at a `min`, extended up to five times: a pass", false, |(cases, repeats), random| {
        let recall = 0.3 + 0.6 * random.f64();
        let even = changed(&corpus(cases, random), |case| Behaviour { recall, ..case });
        let gate = json!({"metric": "recall", "arm": "post", "min": recall, "confidence": 0.95});
        SimulatedRun::new(equal(even), repeats, random).ever(|run| run.passes(&gate))
    }),
    ("Cost at its `max`: a pass", true, |(cases, repeats), random| {
        let cases = priced(cases, random);
        let max = mean(&cases, |case| case.usd.unwrap());
        let gate = json!({"metric": "cost_per_attempt", "arm": "post", "max": max, "confidence": 0.95});
        SimulatedRun::new(equal(cases), repeats, random).passes(&gate)
    }),
    ("Cost at its `ratio`: a pass", true, |size, random| passes_at_the_ratio("cost_per_attempt", size, random)),
    ("Median latency at its `ratio`: a pass", false, |size, random| passes_at_the_ratio("latency_p50", size, random)),
    ("95th percentile at its `ratio`: a pass", false, |size, random| passes_at_the_ratio("latency_p95", size, random)),
];

fn equal(corpus: Vec<Behaviour>) -> [Vec<Behaviour>; 2] {
    [corpus.clone(), corpus]
}

fn changed(corpus: &[Behaviour], change: impl Fn(Behaviour) -> Behaviour) -> Vec<Behaviour> {
    corpus.iter().copied().map(change).collect()
}

fn priced(cases: usize, random: &mut Rng) -> Vec<Behaviour> {
    changed(&full_corpus(cases, random), |case| Behaviour { false_finding: None, ..case })
}

fn margin() -> Value {
    json!({"metric": "recall", "arm": "post", "against": "pre", "margin": MARGIN})
}

fn at_the_margin(cases: usize, random: &mut Rng) -> [Vec<Behaviour>; 2] {
    let pre = corpus(cases, random);
    let post = shifted(&pre, -MARGIN);
    [pre, post]
}

fn passes_at_the_ratio(metric: &str, (cases, repeats): Size, random: &mut Rng) -> bool {
    let pre = priced(cases, random);
    let post = changed(&pre, |case| Behaviour { usd: case.usd.map(|usd| usd * RATIO), ..case });
    let gate = json!({"metric": metric, "arm": "post", "against": "pre", "ratio": RATIO});
    SimulatedRun::new([pre, post], repeats, random).passes(&gate)
}

/// The means of what `trial` gives over so many runs, whose seeds start at `seed`.
pub fn means<const N: usize>(seed: u64, runs: u64, trial: impl Fn(&mut Rng) -> [f64; N] + Sync) -> [f64; N] {
    let results: Vec<[f64; N]> =
        (0..runs).into_par_iter().map(|at| trial(&mut Rng::with_seed(seed << 32 | at))).collect();
    std::array::from_fn(|column| results.iter().map(|result| result[column]).sum::<f64>() / runs as f64)
}

fn error_rate(row: usize, size: Size, runs: u64) -> f64 {
    let seed = (row << 16 | size.0 << 8) as u64 | u64::from(size.1);
    means(seed, runs, |random| [f64::from(ERRORS[row].2(size, random))])[0]
}

/// Three standard errors of a share of so many runs.
pub fn simulation_error(share: f64, runs: u64) -> f64 {
    3.0 * (share * (1.0 - share) / runs as f64).sqrt()
}

/// The size, the true gain, whether it stops early, and how often the gain must be called better.
const GAINS: [(Size, f64, bool, f64); 3] =
    [((30, 5), 0.1, false, 0.6), ((20, 3), 0.2, false, 0.8), ((30, 10), 0.2, true, 0.95)];
const MOST_MEAN_REPEATS: f64 = 3.5;

/// How often the gain is called better, and the mean repeats. An `even` gain is the same on every case, whose
/// recall is scaled down to leave room for it; otherwise the odds rise alike.
fn power((cases, repeats): Size, gain: f64, stops_early: bool, even: bool, runs: u64) -> [f64; 2] {
    means(1, runs, |random| {
        let cases = corpus(cases, random);
        let scaled = |by: f64| changed(&cases, |case| Behaviour { recall: case.recall * (1.0 - gain) + by, ..case });
        let arms = if even { [scaled(0.0), scaled(gain)] } else { [cases.clone(), shifted(&cases, gain)] };
        let run = match stops_early {
            true => SimulatedRun::new(arms, 1, random).until_stopped(&[], repeats),
            false => SimulatedRun::new(arms, repeats, random),
        };
        [f64::from(run.recall_verdict() == Some(Direction::Better)), f64::from(run.repeats)]
    })
}

/// How often unpaired limits call the gain better, with Holm's correction evenly over four metrics.
fn unpaired_power((cases, repeats): Size, gain: f64, runs: u64) -> f64 {
    means(1, runs, |random| {
        let pre = corpus(cases, random);
        let post = shifted(&pre, gain);
        let tally = SimulatedRun::new([pre, post], repeats, random).tally;
        let [first, second] = [0, 1].map(|arm| tally.scope(tally.arms[arm].cases.values(), Mode::Single));
        let contrast = UnpairedContrast::of(&first, &second, Metric::Recall).unwrap();
        [f64::from(least_change(contrast.limits(1.0 - 0.05 / 4.0 / 2.0).unwrap()) > 0.0)]
    })[0]
}

#[test]
fn false_verdicts_and_false_passes_are_rare() {
    const RUNS: u64 = 200;
    let quick: Vec<usize> = (0..ERRORS.len()).filter(|row| ERRORS[*row].1).collect();
    let rates: Vec<f64> = quick.iter().map(|row| error_rate(*row, (10, 3), RUNS)).collect();
    for (row, rate) in quick.iter().zip(&rates) {
        assert!(*rate <= 0.05 + simulation_error(0.05, RUNS), "{}: {rate}", ERRORS[*row].0);
    }
    // Together they are many runs, and so catch a small excess that all share.
    let overall = rates.iter().sum::<f64>() / rates.len() as f64;
    assert!(overall <= 0.05, "{rates:?}");
}

#[test]
fn real_gains_are_seen() {
    const RUNS: u64 = 100;
    for (size, gain, stops_early, least) in GAINS {
        let [seen, repeats] = power(size, gain, stops_early, false, RUNS);
        assert!(seen >= least, "{size:?}: {seen}");
        assert!(!stops_early || repeats <= MOST_MEAN_REPEATS, "{repeats}");
    }
}

#[test]
#[ignore = "takes minutes; `just simulate` runs it"]
fn the_full_tables_of_power_and_errors_meet_their_targets() {
    const RUNS: u64 = 2_000;
    let percent = |share: f64| format!("{:.1}%", share * 100.0);
    let mut holds = true;

    println!(
        "\n| Cases x repeats | True gain | Called better | Mean repeats | With an even gain |\n|---|--:|--:|--:|--:|"
    );
    for (size @ (cases, most), gain, stops_early, least) in GAINS {
        let ([seen, repeats], [evenly, _]) =
            [false, true].map(|even| power(size, gain, stops_early, even, RUNS)).into();
        let size =
            if stops_early { format!("{cases} x at most {most}, `stop: early`") } else { format!("{cases} x {most}") };
        println!("| {size} | {gain} | {} | {repeats:.1} | {} |", percent(seen), percent(evenly));
        holds &= seen >= least && (!stops_early || repeats <= MOST_MEAN_REPEATS);
    }

    println!("\n| Cases | True gain | Calls, paired | Calls, unpaired |\n|--:|--:|--:|--:|");
    for (cases, gain) in [(20, 0.2), (30, 0.1), (50, 0.05)] {
        let calls = |seen: &dyn Fn(Size) -> f64| {
            2 * cases as u64 * least_that(1, 256, |repeats| seen((cases, repeats as u32)) >= 0.8).unwrap()
        };
        let paired = calls(&|size| power(size, gain, false, false, RUNS / 5)[0]);
        println!("| {cases} | {gain} | {paired} | {} |", calls(&|size| unpaired_power(size, gain, RUNS / 5)));
    }

    let sizes = [(10, 1), (10, 3), (30, 1), (30, 5)];
    let heads = sizes.map(|(cases, repeats)| format!("{cases} x {repeats}"));
    println!("\n| The truth, and the false claim | {} |\n|---{}|", heads.join(" | "), "|--:".repeat(sizes.len()));
    for (row, (name, ..)) in ERRORS.iter().enumerate() {
        let rates = sizes.map(|size| error_rate(row, size, RUNS));
        println!("| {name} | {} |", rates.map(percent).join(" | "));
        holds &= rates.iter().all(|rate| *rate <= 0.05 + simulation_error(0.05, RUNS));
    }
    assert!(holds, "a figure misses its target");
}
