//! Grades boiled down to the numbers that metrics need, so that a large run fits in little memory.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::analysis::Analysis;
use super::attempt::{Attempt, AttemptResult, SharedResults};
use super::audit::frame::Audit;
use super::audit::outline::ReviewOutline;
use super::copies;
use super::effort::Effort;
use super::loops::Loops;
use super::metrics::Scope;
use super::summary::Sequences;
use crate::experiment::Mode;
use crate::experiment::plan::Inputs;
use crate::grade::attempt::{AttemptGrade, Status};
use crate::grade::panel::PanelEffects;
use crate::grade::repair_loop::LoopResult;
use crate::grade::sequence::SequenceResult;
use crate::grade::{Cost, Graded, Outcome};
use crate::protocol::call::FailureKind;
use crate::review::replay::sequential::ReplayEnding;
use crate::support::digest::Digest;

/// A snapshot with so many attempts gets room for all its repeats, since growing by steps takes as much memory again.
const LONG_LIST: usize = 32;
/// The modes that have units of their own. Paired mode shares the attempts of single mode.
pub const SEPARATE_MODES: [Mode; 3] = [Mode::Single, Mode::Sequential, Mode::Loop];

#[derive(Clone)]
pub struct Tally {
    pub arms: IndexMap<String, ArmTally>,
    pub modes: BTreeSet<Mode>,
    /// The longest that an unanswered call could have taken, in seconds.
    pub timeout: f64,
    pub analysis: Analysis,
    pub audit: Option<Audit>,
    pub planned_repeats: usize,
    pub results: SharedResults,
}

#[derive(Clone, Default)]
pub struct ArmTally {
    pub cases: BTreeMap<String, CaseTally>,
    /// Each agent with a model that answered for it.
    pub models: BTreeSet<(String, String)>,
    /// The same, leaving out reused attempts.
    pub fresh_models: BTreeSet<(String, String)>,
    /// Units by the failure that ended them, with the first message of each kind.
    pub failures: BTreeMap<FailureKind, (u64, String)>,
    /// Calls that failed and were made again, by kind.
    pub retried: BTreeMap<FailureKind, u64>,
    pub waited: f64,
    pub panel: Option<PanelEffects>,
}

#[derive(Clone, Default)]
pub struct CaseTally {
    /// By snapshot, in order of repeat.
    pub attempts: BTreeMap<String, Vec<Attempt>>,
    /// The defects of each snapshot, in the order of [`AttemptResult::detections`].
    pub defects: BTreeMap<String, Vec<String>>,
    /// The case's pair, in paired mode.
    pub pair: Vec<String>,
    /// Sequential replays and loops, by mode.
    pub replays: BTreeMap<Mode, Vec<ReplayRow>>,
    /// The sums over its attempts, which stand under `Single`, and over its replays.
    pub costs: BTreeMap<Mode, Cost>,
    pub sequences: Sequences,
    pub loops: Loops,
    /// The same for cases that are copies of each other.
    pub content: Option<Digest>,
    /// Some of its attempts were taken from an earlier run.
    pub is_reused: bool,
    /// It was mined or imported, so its clean snapshots are only presumed clean.
    pub is_real_code: bool,
    /// Its key makes every unlisted finding false.
    pub is_exhaustive: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ReplayRow {
    /// `None` while it is undecided.
    pub passed: Option<bool>,
    pub effort: Effort,
}

/// One repeat of a pair. Each half is `None` while it is unknown.
#[derive(Clone, Copy)]
pub struct Pair {
    pub detected: Option<bool>,
    pub demands_false_repair: Option<bool>,
    /// The defect blocked the first snapshot, or else was not listed on the second too.
    pub is_told_apart: Option<bool>,
}

impl Pair {
    pub fn passed(self) -> Option<bool> {
        let parts = [self.detected, self.demands_false_repair.map(|demands| !demands), self.is_told_apart];
        if parts.contains(&Some(false)) { Some(false) } else { (!parts.contains(&None)).then_some(true) }
    }
}

impl ArmTally {
    /// Takes in the tally of other cases of the same arm.
    pub fn absorb(&mut self, other: ArmTally) {
        let ArmTally { cases, models, fresh_models, failures, retried, waited, panel } = other;
        self.cases.extend(cases);
        self.models.extend(models);
        self.fresh_models.extend(fresh_models);
        for (kind, (units, message)) in failures {
            self.failures.entry(kind).or_insert((0, message)).0 += units;
        }
        retried.into_iter().for_each(|(kind, calls)| *self.retried.entry(kind).or_default() += calls);
        self.waited += waited;
        panel.iter().for_each(|effects| self.panel.get_or_insert_default().add(effects));
    }
}

impl CaseTally {
    pub fn pairs(&self) -> Vec<Pair> {
        let attempts =
            |at: usize| self.pair.get(at).and_then(|name| self.attempts.get(name)).map_or(&[][..], Vec::as_slice);
        let (first, second) = (attempts(0), attempts(1));
        let pair = |repeat: usize| Pair {
            detected: first.get(repeat).and_then(Attempt::found_all),
            demands_false_repair: second.get(repeat).and_then(Attempt::has_false_finding),
            is_told_apart: first.get(repeat).zip(second.get(repeat)).and_then(
                |(first, second): (&Attempt, &Attempt)| {
                    match second.result.asserts_absent_defect {
                        _ if first.result.matched > 0 => Some(true),
                        // A blocking finding that is still open may turn out to be the defect.
                        Some(true) if first.result.open > 0 || first.result.is_unknown => None,
                        asserts => asserts.map(|asserts| !asserts),
                    }
                },
            ),
        };
        (0..first.len().max(second.len())).map(pair).collect()
    }

    /// The attempts of each snapshot that `mode` shows.
    pub fn snapshots(&self, mode: Mode) -> impl Iterator<Item = &[Attempt]> {
        self.named_snapshots(mode).map(|(_, attempts)| attempts)
    }

    pub fn named_snapshots(&self, mode: Mode) -> impl Iterator<Item = (&str, &[Attempt])> {
        let is_shown = move |name: &String| mode == Mode::Single || (mode == Mode::Paired && self.pair.contains(name));
        let shown = self.attempts.iter().filter(move |(name, _)| is_shown(name));
        shown.map(|(name, attempts)| (name.as_str(), attempts.as_slice()))
    }

    pub fn efforts(&self, mode: Mode) -> impl Iterator<Item = Effort> {
        let attempts = self.snapshots(mode).flatten().map(|attempt| attempt.effort);
        attempts.chain(self.replays.get(&mode).into_iter().flatten().map(|replay| replay.effort))
    }

    pub fn all_efforts(&self) -> impl Iterator<Item = Effort> {
        SEPARATE_MODES.into_iter().flat_map(|mode| self.efforts(mode))
    }
}

/// What the units of these cases cost in `modes`, which must be among [`SEPARATE_MODES`].
pub fn total_cost<'a>(cases: impl Iterator<Item = &'a CaseTally> + Clone, modes: &[Mode]) -> Cost {
    let parts = cases.flat_map(|case| modes.iter().map(move |mode| (case, *mode)));
    // The USD are added unit by unit, since a sum of subtotals would differ in its last digits.
    let efforts = parts.clone().flat_map(|(case, mode)| case.efforts(mode));
    let Cost { usd, .. } = efforts.map(|effort| Cost { usd: effort.usd, ..Cost::default() }).sum();
    Cost { usd, ..parts.filter_map(|(case, mode)| case.costs.get(&mode).copied()).sum() }
}

/// The grade of a unit that took no call.
#[cfg(test)]
pub fn unpriced(unit: crate::grade::unit::Unit, outcome: Outcome) -> Graded {
    let (models, retried) = (BTreeSet::new(), Vec::new());
    Graded { unit, cost: None, seconds: None, waited: 0.0, models, failed_call: None, retried, reused: None, outcome }
}

impl Tally {
    /// What `inputs` come to if each attempt finds the defect, finds nothing, or with `None` crashes.
    #[cfg(test)]
    pub fn sample(inputs: &Inputs, finds: impl Fn(&crate::grade::unit::Unit) -> Option<bool>) -> Tally {
        use crate::experiment::plan::schedule::Schedule;
        use crate::grade::{findings::CaseGrader, standard::Standard, unit::Work};
        use crate::protocol::{Finding, Review, call::Failure};

        let standard = Standard::of_cases(inputs.grader.clone(), inputs.cases.values()).unwrap();
        let mut tally = Tally::new(inputs, Analysis::FIXED_SIZE);
        for unit in Schedule::of(inputs, std::path::Path::to_owned).unwrap().units() {
            let (case, Work::Attempt(snapshot)) = (&inputs.cases[&unit.case], &unit.work) else { continue };
            let defects = case.key.snapshots[snapshot].defects.iter();
            let findings = defects.map(|id| Finding::new(id, &case.key.defects[id].description));
            let review = finds(&unit).map(|finds| Review::of(findings.filter(|_| finds).collect()));
            let reply = review.as_ref().ok_or(Failure::new(FailureKind::Crashed, "it crashed"));
            let outcome =
                Outcome::Attempt(AttemptGrade::of(&CaseGrader::new(&standard, case).unwrap(), snapshot, Some(reply)));
            tally.add(&unpriced(unit, outcome));
        }
        tally
    }

    pub fn new(inputs: &Inputs, analysis: Analysis) -> Tally {
        let experiment = &inputs.experiment;
        let contents: Vec<Digest> = inputs.cases.values().map(copies::content).collect();
        let cases = || {
            let cases = inputs.cases.iter().zip(&contents).map(|((name, case), content)| {
                let pair = if experiment.modes.contains(&Mode::Paired) { case.key.pair.clone() } else { Vec::new() };
                (
                    name.clone(),
                    CaseTally {
                        pair,
                        content: Some(*content),
                        is_real_code: case.is_presumed_clean(),
                        is_exhaustive: case.key.exhaustive,
                        ..CaseTally::default()
                    },
                )
            });
            cases.collect()
        };
        let arms = experiment
            .arms
            .keys()
            .map(|name| (name.clone(), ArmTally { cases: cases(), ..ArmTally::default() }))
            .collect();
        Tally {
            arms,
            modes: experiment.modes.clone(),
            timeout: experiment.timeout.0.as_secs_f64(),
            analysis,
            audit: None,
            planned_repeats: experiment.repeats as usize,
            results: SharedResults::default(),
        }
    }

    pub fn scope<'a>(&'a self, cases: impl IntoIterator<Item = &'a CaseTally>, mode: Mode) -> Scope<'a> {
        Scope {
            cases: cases.into_iter().collect(),
            mode,
            timeout: self.timeout,
            analysis: self.analysis,
            audit: self.audit.as_ref(),
        }
    }

    /// The names of the cases that count as one, a list for each.
    pub fn copies(&self) -> Vec<Vec<String>> {
        let cases = self.arms.values().take(usize::from(self.analysis.is_paired())).flat_map(|arm| &arm.cases);
        copies::groups(cases.filter_map(|(name, case)| Some((name, case.content?))))
    }

    /// Grades must come in order of repeat.
    pub fn add(&mut self, graded: &Graded) {
        let Some(arm) = self.arms.get_mut(&graded.unit.arm) else { return };
        let Some(case) = arm.cases.get_mut(&graded.unit.case) else { return };
        let (is_owed, failure) = match &graded.outcome {
            Outcome::Attempt(AttemptGrade { status: Status::Failed(failure), .. }) => (false, Some(failure)),
            Outcome::Attempt(attempt) => (attempt.status == Status::Missing, None),
            Outcome::Sequence(sequence) => match &sequence.ending {
                ReplayEnding::Failed(failure) => (false, Some(failure)),
                ending => (*ending == ReplayEnding::Owed, None),
            },
            Outcome::Loop(grade) => (grade.oracle.is_none(), grade.course.failure.as_ref()),
        };
        // A panel whose member failed answers `blocked`, and the unit has failed all the same.
        let failure = failure.or(graded.failed_call.as_ref().filter(|_| !is_owed && graded.seconds.is_none()));
        let effort = Effort::of(graded, is_owed, failure.is_some());
        let mode = match &graded.outcome {
            Outcome::Attempt(attempt) => {
                let snapshot = &attempt.review.snapshot;
                case.defects
                    .entry(snapshot.clone())
                    .or_insert_with(|| attempt.review.defects.keys().cloned().collect());
                let (review, for_audit) = ReviewOutline::of(&graded.unit.case, &attempt.review, case.is_exhaustive);
                let result = self.results.share(AttemptResult::of(attempt, case.is_real_code, for_audit));
                let attempts = case.attempts.entry(snapshot.clone()).or_default();
                if attempts.len() == LONG_LIST {
                    attempts.reserve_exact(self.planned_repeats.saturating_sub(LONG_LIST));
                }
                attempts.push(Attempt { result, review, effort });
                attempt.panel.iter().for_each(|panel| arm.panel.get_or_insert_default().add(&panel.effects));
                Mode::Single
            }
            Outcome::Sequence(sequence) => {
                let passed =
                    (sequence.result != SequenceResult::Undecided).then_some(sequence.result == SequenceResult::Passed);
                case.replays.entry(Mode::Sequential).or_default().push(ReplayRow { passed, effort });
                case.sequences.add(&Sequences::of(sequence));
                Mode::Sequential
            }
            Outcome::Loop(grade) => {
                let passed = (grade.result != LoopResult::Undecided).then_some(grade.result == LoopResult::Passed);
                case.replays.entry(Mode::Loop).or_default().push(ReplayRow { passed, effort });
                case.loops.count(grade);
                Mode::Loop
            }
        };
        let total = case.costs.entry(mode).or_default();
        *total = graded.cost.into_iter().chain([*total]).sum();
        if let Some(failure) = failure {
            arm.failures.entry(failure.kind).or_insert_with(|| (0, failure.message.clone())).0 += 1;
        }
        graded.retried.iter().for_each(|kind| *arm.retried.entry(*kind).or_default() += 1);
        arm.models.extend(graded.models.iter().cloned());
        arm.fresh_models.extend(graded.models.iter().filter(|_| graded.reused.is_none()).cloned());
        case.is_reused |= graded.reused.is_some();
        arm.waited += graded.waited;
    }

    pub fn efforts(&self) -> impl Iterator<Item = Effort> {
        self.arms.values().flat_map(|arm| arm.cases.values()).flat_map(CaseTally::all_efforts)
    }
}
