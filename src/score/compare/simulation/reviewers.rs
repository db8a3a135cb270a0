//! Seeded reviewers whose true rates are known, and a run of two of them that grows a round at a time.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::experiment::metric::Metric;
use crate::experiment::{Experiment, Mode};
use crate::grade::findings::Detection;
use crate::protocol::Verdict;
use crate::score::analysis::Analysis;
use crate::score::attempt::{Attempt, AttemptResult};
use crate::score::compare::Direction;
use crate::score::compare::decide::{Arms, Results};
use crate::score::effort::Effort;
use crate::score::gates::{self, GateVerdict};
use crate::score::stats::bisect;
use crate::score::stopping;
use crate::score::tally::{ArmTally, CaseTally, Tally};

const TIMEOUT: f64 = 3600.0;
/// Of the logarithm of an attempt's cost, and of its seconds.
const SIGMA: f64 = 0.5;

/// How a reviewer behaves on one case.
#[derive(Clone, Copy)]
pub struct Behaviour {
    pub defects: usize,
    pub recall: f64,
    /// An attempt finds all of its defects or none, as when they share a cause.
    pub finds_together: bool,
    /// With a chance here, the case also has a clean snapshot.
    pub false_finding: Option<f64>,
    /// The mean USD of an attempt, which takes a minute for each.
    pub usd: Option<f64>,
    /// The chance that a find is left undecided, and half that of a crash.
    pub unknown: f64,
}

/// Cases with one defect each, whose difficulty is drawn from Beta(0.4, 0.4) by Jöhnk's method.
pub fn corpus(cases: usize, random: &mut Rng) -> Vec<Behaviour> {
    let draw = || (random.f64().powf(2.5), random.f64().powf(2.5));
    let recalls = std::iter::repeat_with(draw).filter(|(a, b)| a + b <= 1.0).map(|(a, b)| a / (a + b));
    let case =
        |recall| Behaviour { defects: 1, recall, finds_together: false, false_finding: None, usd: None, unknown: 0.0 };
    recalls.take(cases).map(case).collect()
}

/// The same with all that a run measures: up to four defects, a clean snapshot, false findings, cost and latency.
pub fn full_corpus(cases: usize, random: &mut Rng) -> Vec<Behaviour> {
    let corpus = corpus(cases, random);
    let filled = |case| Behaviour {
        defects: random.usize(1..=4),
        false_finding: Some(0.4 * random.f64()),
        usd: Some(0.05 + random.f64()),
        ..case
    };
    corpus.into_iter().map(filled).collect()
}

pub fn mean(corpus: &[Behaviour], value: impl Fn(&Behaviour) -> f64) -> f64 {
    corpus.iter().map(value).sum::<f64>() / corpus.len() as f64
}

/// Multiplies every case's odds of a find by the one factor that moves mean recall by `gain`.
pub fn shifted(corpus: &[Behaviour], gain: f64) -> Vec<Behaviour> {
    let recall = |case: &Behaviour, shift: f64| 1.0 / (1.0 + (1.0 / case.recall - 1.0) * (-shift).exp());
    let wanted = mean(corpus, |case| case.recall) + gain;
    let shift = bisect(-60.0, 60.0, |shift| mean(corpus, |case| recall(case, shift)) < wanted);
    corpus.iter().map(|case| Behaviour { recall: recall(case, shift), ..*case }).collect()
}

/// Skewed, as bills and waits are: log-normal with a mean of 1.
fn skewed(random: &mut Rng) -> f64 {
    let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
    (SIGMA * normal - SIGMA * SIGMA / 2.0).exp()
}

fn attempt(case: &Behaviour, defects: usize, random: &mut Rng) -> Attempt {
    let (shared, has_failed) = (case.finds_together.then(|| random.f64()), random.f64() < case.unknown / 2.0);
    let detect = |_| match shared.unwrap_or_else(|| random.f64()) < case.recall {
        _ if has_failed => Detection::Undecided,
        true if random.f64() < case.unknown => Detection::Undecided,
        true => Detection::Found,
        false => Detection::Missed,
    };
    let detections: Box<[Detection]> = (0..defects).map(detect).collect();
    let count = |wanted| detections.iter().filter(|found| **found == wanted && !has_failed).count() as u32;
    let (matched, open) = (count(Detection::Found), count(Detection::Undecided));
    let is_wrong = !has_failed && case.false_finding.is_some_and(|chance| random.f64() < chance);
    let wrong = if is_wrong { random.u32(1..=3) } else { 0 };
    let verdict = |blocks| if blocks { Verdict::ChangesRequired } else { Verdict::Clean };
    let paid = |usd: f64| if has_failed { 0.0 } else { usd * skewed(random) };
    let usd = case.usd.map(paid);
    let seconds = case.usd.filter(|_| !has_failed).map(|usd| 60.0 * usd * skewed(random));
    let (is_called, usd) = (usd.is_some(), usd.unwrap_or(0.0));
    let effort = Effort { is_called, usd, is_priced: is_called, seconds, has_failed, ..Effort::FREE };
    let result = AttemptResult {
        expected: verdict(defects > 0),
        verdict: (!has_failed).then(|| verdict(matched + open + wrong > 0)),
        is_unknown: has_failed,
        detections,
        matched,
        real: 0,
        wrong,
        open,
        findings: 0,
        asserts_absent_defect: Some(false),
        is_presumed_clean: false,
        for_audit: Default::default(),
    };
    Attempt { result: result.into(), review: Default::default(), effort }
}

/// Arms `pre` and `post` on the same cases.
pub struct SimulatedRun<'a> {
    arms: [Vec<Behaviour>; 2],
    pub tally: Tally,
    pub repeats: u32,
    random: &'a mut Rng,
}

impl<'a> SimulatedRun<'a> {
    pub fn new(arms: [Vec<Behaviour>; 2], repeats: u32, random: &'a mut Rng) -> SimulatedRun<'a> {
        let case = |(at, case): (usize, &Behaviour)| {
            let pair = case.false_finding.map(|_| vec!["a".into(), "b".into()]).unwrap_or_default();
            (format!("{at:03}"), CaseTally { pair, ..CaseTally::default() })
        };
        let arm = |corpus: &[Behaviour]| ArmTally {
            cases: corpus.iter().enumerate().map(case).collect(),
            ..ArmTally::default()
        };
        let tallies = [("pre".to_owned(), arm(&arms[0])), ("post".to_owned(), arm(&arms[1]))].into();
        let tally = Tally {
            arms: tallies,
            modes: [Mode::Single].into(),
            timeout: TIMEOUT,
            analysis: Analysis::FIXED_SIZE,
            audit: None,
            planned_repeats: 0,
            results: Default::default(),
        };
        let mut run = SimulatedRun { arms, tally, repeats: 0, random };
        run.add_rounds(repeats);
        run
    }

    fn add_rounds(&mut self, rounds: u32) {
        (0..2).for_each(|arm| self.add_attempts(arm, |_| rounds));
        self.repeats += rounds;
    }

    /// To one arm, as many on each case as `count` says.
    pub fn add_attempts(&mut self, arm: usize, count: impl Fn(&Behaviour) -> u32) {
        for (case, behaviour) in self.tally.arms[arm].cases.values_mut().zip(&self.arms[arm]) {
            let snapshots = [Some(("a", behaviour.defects)), behaviour.false_finding.map(|_| ("b", 0))];
            for (name, defects) in snapshots.into_iter().flatten() {
                let attempts = (0..count(behaviour)).map(|_| attempt(behaviour, defects, self.random));
                case.attempts.entry(name.to_owned()).or_default().extend(attempts);
            }
        }
    }

    /// Goes on as `stop: early` does, with these gates and `most` repeats.
    pub fn until_stopped(mut self, gates: &[Value], most: u32) -> SimulatedRun<'a> {
        let experiment = experiment(json!({"stop": "early", "repeats": most, "gates": gates}));
        self.tally.analysis = Analysis::planned(&experiment, most);
        while self.repeats < most && stopping::after_round(&experiment, &self.tally, self.repeats).is_none() {
            self.add_rounds(1);
        }
        self
    }

    /// Whether `wanted` holds at once, or after any of five extensions, each by half or by a repeat.
    pub fn ever(mut self, wanted: impl Fn(&SimulatedRun<'_>) -> bool) -> bool {
        wanted(&self)
            || (0..5).any(|_| {
                let added = (self.repeats / 2).max(1);
                let growth = f64::from(self.repeats + added) / f64::from(self.repeats);
                self.tally.analysis = self.tally.analysis.extended(growth);
                self.add_rounds(added);
                wanted(&self)
            })
    }

    pub fn compared(&self) -> Arms<'_> {
        let results = |arm: usize| Results {
            cases: self.tally.arms[arm].cases.values().collect(),
            timeout: TIMEOUT,
            repeats: None,
            audit: None,
        };
        let (primary, analysis) = ((Mode::Single, Metric::Recall), self.tally.analysis);
        Arms { first: results(0), second: results(1), interleaved: true, primary, analysis }
    }

    pub fn has_any_verdict(&self) -> bool {
        !self.compared().verdicts().is_empty()
    }

    pub fn recall_verdict(&self) -> Option<Direction> {
        self.compared().verdicts().into_iter().find(|(metric, _)| *metric == Metric::Recall).map(|(_, verdict)| verdict)
    }

    pub fn passes(&self, gate: &Value) -> bool {
        let experiment = experiment(json!({"gates": [gate]}));
        gates::evaluate(&experiment.gates[0], &experiment, &self.tally).verdict == GateVerdict::Pass
    }
}

fn experiment(mut settings: Value) -> Experiment {
    settings["format"] = 1.into();
    serde_json::from_value(settings).unwrap()
}
