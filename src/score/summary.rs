//! The counts and metrics of one arm, in the shape of the report.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::difficulty::RecallBreakdown;
use super::loops::Loops;
use super::metrics::Scope;
use super::sample::Measure;
use super::tally::{ArmTally, CaseTally, SEPARATE_MODES, Tally, total_cost};
use crate::corpus::key::Key;
use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::grade::Cost;
use crate::grade::findings::Detection;
use crate::grade::panel::PanelEffects;
use crate::grade::sequence::{Fault, SequenceGrade, SequenceResult};
use crate::protocol::Verdict;
use crate::protocol::call::FailureKind;

/// A metric with no data is null.
pub type Metrics = BTreeMap<Metric, Option<Measure>>;

/// One arm's, by case.
pub type CaseSummaries = BTreeMap<String, CaseSummary>;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ArmSummary {
    /// This, `metrics`, `defects` and `verdicts` cover single and paired attempts only.
    pub attempts: Attempts,
    pub metrics: Metrics,
    pub defects: Defects,
    pub verdicts: Verdicts,
    /// Blocking findings that wait for a ruling.
    pub open_findings: u64,
    #[serde(flatten)]
    pub breakdown: RecallBreakdown,
    /// The mean number of findings, blocking or not, in the reviews that were given.
    pub findings_per_review: Option<f64>,
    pub cases: CaseSummaries,
    pub modes: BTreeMap<Mode, ModeSummary>,
    pub pairs: Pairs,
    pub sequences: Sequences,
    pub loops: Loops,
    /// If the reviewer is a panel: what its parts did, over single and paired attempts.
    pub panel: Option<PanelEffects>,
    /// Of all the arm's calls.
    pub cost: Cost,
    /// Seconds spent on rate limits, which latency leaves out.
    pub waited: f64,
    pub failures: BTreeMap<FailureKind, Failures>,
    /// Calls that failed and were then made again, which `failures` no longer shows.
    pub retried_failures: BTreeMap<FailureKind, u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CaseSummary {
    pub attempts: Attempts,
    pub metrics: Metrics,
    pub defects: Defects,
    pub pairs: Pairs,
    pub sequences: Sequences,
    pub loops: Loops,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ModeSummary {
    pub metrics: Metrics,
    pub cost: Cost,
}

/// Attempts and replays that one kind of failure ended.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Failures {
    pub count: u64,
    pub example: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Attempts {
    /// The sum of the other four.
    pub planned: u64,
    pub answered: u64,
    pub blocked: u64,
    pub failed: u64,
    pub missing: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Defects {
    /// Over all planned attempts; those of a failed or missing one are undecided.
    pub expected: u64,
    pub found: u64,
    pub undecided: u64,
    pub missed: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdicts {
    pub clean: u64,
    pub changes_required: u64,
    pub blocked: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pairs {
    pub passed: u64,
    pub failed: u64,
    pub undecided: u64,
    /// Pairs in which every defect of the first snapshot was found.
    pub detected: u64,
    /// Pairs in which one was missed.
    pub missed: u64,
    /// Pairs with a false blocking finding on the second snapshot.
    pub false_repairs: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sequences {
    pub passed: u64,
    pub missed: u64,
    pub failed: u64,
    pub undecided: u64,
    /// Those that ended because a validator rejected a true finding: undecided, or missed if it was a panel's own.
    pub rejected_true_findings: u64,
    pub premature_closures: u64,
    pub lost_ids: u64,
    pub duplicate_ids: u64,
    pub repeated_false_findings: u64,
    pub needless_repairs: u64,
    pub missed_new_defects: u64,
    /// Steps after which a blocking finding stood.
    pub repairs_requested: u64,
    /// Follow-ups; step 1 is not one.
    pub rounds: u64,
    /// Null if an agent could run commands unobserved.
    pub probes: Option<u64>,
}

impl Default for Sequences {
    fn default() -> Sequences {
        Sequences {
            passed: 0,
            missed: 0,
            failed: 0,
            undecided: 0,
            rejected_true_findings: 0,
            premature_closures: 0,
            lost_ids: 0,
            duplicate_ids: 0,
            repeated_false_findings: 0,
            needless_repairs: 0,
            missed_new_defects: 0,
            repairs_requested: 0,
            rounds: 0,
            probes: Some(0),
        }
    }
}

impl Sequences {
    pub fn of(grade: &SequenceGrade) -> Sequences {
        let is = |result| u64::from(grade.result == result);
        Sequences {
            passed: is(SequenceResult::Passed),
            missed: is(SequenceResult::Missed),
            failed: is(SequenceResult::Failed),
            undecided: is(SequenceResult::Undecided),
            rejected_true_findings: u64::from(grade.rejected_true_finding),
            premature_closures: grade.count(Fault::PrematureClosure),
            lost_ids: grade.count(Fault::LostId),
            duplicate_ids: grade.count(Fault::DuplicateId),
            repeated_false_findings: grade.count(Fault::RepeatedFalseFinding),
            needless_repairs: grade.count(Fault::NeedlessRepair),
            missed_new_defects: grade.count(Fault::MissedNewDefect),
            repairs_requested: grade.steps.iter().filter(|step| step.requests_repair).count() as u64,
            rounds: grade.steps.len().saturating_sub(1) as u64,
            probes: grade.probes.map(u64::from),
        }
    }

    pub fn add(&mut self, other: &Sequences) {
        self.passed += other.passed;
        self.missed += other.missed;
        self.failed += other.failed;
        self.undecided += other.undecided;
        self.rejected_true_findings += other.rejected_true_findings;
        self.premature_closures += other.premature_closures;
        self.lost_ids += other.lost_ids;
        self.duplicate_ids += other.duplicate_ids;
        self.repeated_false_findings += other.repeated_false_findings;
        self.needless_repairs += other.needless_repairs;
        self.missed_new_defects += other.missed_new_defects;
        self.repairs_requested += other.repairs_requested;
        self.rounds += other.rounds;
        self.probes = self.probes.zip(other.probes).map(|(these, those)| these + those);
    }

    pub fn total(&self) -> u64 {
        self.passed + self.missed + self.failed + self.undecided
    }
}

impl ArmSummary {
    /// A case that is among `known` is not worked out again.
    pub fn of(
        arm: &ArmTally,
        tally: &Tally,
        keys: &BTreeMap<&String, Key>,
        known: Option<&CaseSummaries>,
    ) -> ArmSummary {
        let scope = |cases: Vec<_>, mode| tally.scope(cases, mode);
        let all = |mode| scope(arm.cases.values().collect(), mode);
        let mode_summary = |mode: &Mode| {
            (*mode, ModeSummary { metrics: metrics(&all(*mode)), cost: total_cost(arm.cases.values(), &[*mode]) })
        };
        let single = all(Mode::Single);
        let CaseSummary { attempts, metrics, defects, pairs, sequences, loops } = CaseSummary::of(&single);
        let with_verdict = |verdict| count(&single, |attempt| attempt.result.verdict == Some(verdict));
        let has_work = |(_, case): &(&String, &CaseTally)| case.all_efforts().next().is_some();
        let cases = arm.cases.iter().filter(has_work).map(|(name, case)| {
            let anew = || CaseSummary::of(&Scope { audit: None, ..scope(vec![case], Mode::Single) });
            (name.clone(), known.and_then(|known| known.get(name)).cloned().unwrap_or_else(anew))
        });
        ArmSummary {
            attempts,
            metrics,
            defects,
            verdicts: Verdicts {
                clean: with_verdict(Verdict::Clean),
                changes_required: with_verdict(Verdict::ChangesRequired),
                blocked: with_verdict(Verdict::Blocked),
            },
            open_findings: single.attempts().map(|attempt| u64::from(attempt.result.open)).sum(),
            findings_per_review: (attempts.answered > 0).then(|| {
                single.attempts().map(|attempt| f64::from(attempt.result.findings)).sum::<f64>()
                    / attempts.answered as f64
            }),
            retried_failures: arm.retried.clone(),
            breakdown: RecallBreakdown::of(arm, keys),
            cases: cases.collect(),
            modes: tally
                .modes
                .iter()
                .filter(|mode| matches!(mode, Mode::Sequential | Mode::Loop))
                .map(mode_summary)
                .collect(),
            pairs,
            sequences,
            loops,
            cost: total_cost(arm.cases.values(), &SEPARATE_MODES),
            panel: arm.panel.clone(),
            waited: arm.waited,
            failures: arm
                .failures
                .iter()
                .map(|(kind, (count, example))| (*kind, Failures { count: *count, example: example.clone() }))
                .collect(),
        }
    }
}

impl CaseSummary {
    fn of(scope: &Scope<'_>) -> CaseSummary {
        let detections = |detection| scope.attempts().map(|attempt| attempt.count(detection) as u64).sum();
        let (found, undecided, missed) =
            (detections(Detection::Found), detections(Detection::Undecided), detections(Detection::Missed));
        let (mut pairs, mut sequences, mut loops) = (Pairs::default(), Sequences::default(), Loops::default());
        for case in &scope.cases {
            sequences.add(&case.sequences);
            loops.add(&case.loops);
            for pair in case.pairs() {
                pairs.passed += u64::from(pair.passed() == Some(true));
                pairs.failed += u64::from(pair.passed() == Some(false));
                pairs.undecided += u64::from(pair.passed().is_none());
                pairs.detected += u64::from(pair.detected == Some(true));
                pairs.missed += u64::from(pair.detected == Some(false));
                pairs.false_repairs += u64::from(pair.demands_false_repair == Some(true));
            }
        }
        CaseSummary {
            attempts: Attempts {
                planned: count(scope, |_| true),
                answered: count(scope, |attempt| {
                    attempt.result.verdict.is_some_and(|verdict| verdict != Verdict::Blocked)
                }),
                blocked: count(scope, |attempt| attempt.result.verdict == Some(Verdict::Blocked)),
                failed: count(scope, |attempt| attempt.effort.has_failed && attempt.result.verdict.is_none()),
                missing: count(scope, |attempt| attempt.effort.is_owed),
            },
            metrics: metrics(scope),
            defects: Defects { expected: found + undecided + missed, found, undecided, missed },
            pairs,
            sequences,
            loops,
        }
    }
}

fn count(scope: &Scope<'_>, is_counted: impl Fn(&Attempt) -> bool) -> u64 {
    scope.attempts().filter(|attempt| is_counted(attempt)).count() as u64
}

fn metrics(scope: &Scope<'_>) -> Metrics {
    Metric::of(scope.mode).iter().map(|metric| (*metric, scope.measure(*metric))).collect()
}
