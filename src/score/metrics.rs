//! What each metric means.

use std::collections::BTreeMap;

use super::analysis::Analysis;
use super::attempt::Attempt;
use super::audit::frame::Audit;
use super::effort::Effort;
use super::sample::{Range, Sample};
use super::series::{RatePart, Series};
use super::tally::CaseTally;
use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::grade::findings::Detection;
use crate::protocol::Verdict;

/// Some cases of one arm, in one mode. Modes are never pooled; `Single` covers every attempt that was made.
#[derive(Clone)]
pub struct Scope<'a> {
    pub cases: Vec<&'a CaseTally>,
    pub mode: Mode,
    pub timeout: f64,
    pub analysis: Analysis,
    /// The run's. A single case has none, since a sample says too little of it.
    pub audit: Option<&'a Audit>,
}

impl<'a> Scope<'a> {
    pub fn snapshots(&self) -> impl Iterator<Item = &'a [Attempt]> {
        self.cases.iter().flat_map(|case| case.snapshots(self.mode))
    }

    pub fn attempts(&self) -> impl Iterator<Item = &'a Attempt> {
        self.snapshots().flatten()
    }

    pub fn efforts(&self) -> impl Iterator<Item = Effort> {
        self.cases.iter().flat_map(|case| case.efforts(self.mode))
    }

    /// Whether any of its attempts was made in an earlier run.
    pub fn has_reused(&self) -> bool {
        self.cases.iter().any(|case| case.is_reused)
    }

    /// What each attempt adds to `metric`; `None` unless that is a rate with an interval.
    pub fn rate_parts(&self, metric: Metric) -> Option<Vec<Series<'a, RatePart>>> {
        let if_defective = |share: fn(&Attempt) -> Range| {
            self.by_snapshot(|attempt| attempt.is_defective().then(|| share(attempt).into()))
        };
        Some(match metric {
            Metric::Recall => if_defective(recall),
            Metric::CombinedRecall => if_defective(combined_recall),
            Metric::Precision => self.precision(),
            Metric::FalsePositiveRate => {
                self.by_snapshot(|attempt| Some(Range::of(attempt.has_false_finding()).into()))
            }
            Metric::FalseAlarmRate => self.wrong_verdicts(Verdict::Clean),
            Metric::FalseCleanRate => self.wrong_verdicts(Verdict::ChangesRequired),
            Metric::MissedBlockRate => self.wrong_verdicts(Verdict::Blocked),
            Metric::FailureRate => self.by_case(|case| {
                case.efforts(self.mode)
                    .filter(|effort| effort.is_called)
                    .map(|effort| Range::of(effort.met_a_failure()).into())
                    .collect()
            }),
            Metric::PairPassRate => {
                self.by_case(|case| case.pairs().into_iter().map(|pair| Range::of(pair.passed()).into()).collect())
            }
            Metric::SequencePassRate => self.replay_passes(Mode::Sequential),
            Metric::LoopPassRate => self.replay_passes(Mode::Loop),
            Metric::VerdictStability
            | Metric::FindingStability
            | Metric::PassAllRepeats
            | Metric::LatencyP50
            | Metric::LatencyP95
            | Metric::CostPerAttempt => return None,
        })
    }

    /// The metric as a report describes it. `None` with no data.
    pub fn sample(&self, metric: Metric) -> Option<Sample> {
        let repeated = || self.snapshots().filter(|attempts| attempts.len() > 1);
        let repeated_defective = || repeated().filter(|attempts| attempts[0].is_defective());
        match metric {
            Metric::VerdictStability => Sample::descriptive(repeated().map(verdict_stability)),
            Metric::FindingStability => Sample::descriptive(repeated_defective().map(finding_stability)),
            Metric::PassAllRepeats => Sample::descriptive(repeated_defective().map(passes_every_repeat)),
            Metric::LatencyP50 => self.latency(0.5, self.timeout),
            Metric::LatencyP95 => self.latency(0.95, self.timeout),
            Metric::CostPerAttempt if self.analysis.is_paired() => Sample::cost(&self.bills()),
            Metric::CostPerAttempt => self.resampled_cost(),
            _ => Sample::rate(&self.rate_parts(metric)?),
        }
    }

    /// The metric as a gate takes it: an attempt that gave no answer was neither cheap nor quick, and one that was
    /// reused was timed on another day.
    pub fn sample_for_claims(&self, metric: Metric) -> Option<Sample> {
        match metric {
            _ if !self.analysis.is_paired() => self.sample(metric),
            Metric::LatencyP50 | Metric::LatencyP95 if self.has_reused() => None,
            Metric::LatencyP50 => self.latency(0.5, f64::INFINITY),
            Metric::LatencyP95 => self.latency(0.95, f64::INFINITY),
            Metric::CostPerAttempt => Sample::cost(&self.costs()),
            _ => self.sample(metric),
        }
    }

    /// Whether the metric means anything here. One that does may still have no data.
    pub fn applies(&self, metric: Metric) -> bool {
        let has_defects = self.attempts().any(Attempt::is_defective);
        match metric {
            Metric::Precision => has_defects || self.sample(metric).is_some(),
            Metric::FindingStability | Metric::PassAllRepeats => has_defects,
            Metric::VerdictStability | Metric::LatencyP50 | Metric::LatencyP95 | Metric::CostPerAttempt => {
                self.efforts().next().is_some()
            }
            _ => self.sample(metric).is_some(),
        }
    }

    /// An unanswered attempt stands for as many unknown findings as the largest answered one had.
    pub fn most_findings(&self) -> u32 {
        self.attempts().map(Attempt::in_precision).fold(1, u32::max)
    }

    fn precision(&self) -> Vec<Series<'a, RatePart>> {
        let unanswered = self.most_findings().into();
        self.by_snapshot(|attempt| Some(precision(attempt, unanswered)))
    }

    fn wrong_verdicts(&self, expected: Verdict) -> Vec<Series<'a, RatePart>> {
        let is_wrong = |attempt: &Attempt| attempt.has_wrong_verdict();
        self.by_snapshot(|attempt| (attempt.result.expected == expected).then(|| Range::of(is_wrong(attempt)).into()))
    }

    fn replay_passes(&self, mode: Mode) -> Vec<Series<'a, RatePart>> {
        self.by_case(|case| {
            case.replays.get(&mode).into_iter().flatten().map(|it| Range::of(it.passed).into()).collect()
        })
    }

    /// An unanswered attempt might have taken no time, or all that it was `allowed`.
    fn latency(&self, share: f64, allowed: f64) -> Option<Sample> {
        let longest = self.efforts().filter_map(|effort| effort.seconds).reduce(f64::max)?.max(allowed);
        Some(Sample::quantile(&self.seconds(longest), share))
    }

    fn resampled_cost(&self) -> Option<Sample> {
        let known = |case: &&CaseTally| {
            case.efforts(self.mode).filter_map(|effort| effort.is_called.then_some(effort.usd)).collect::<Vec<_>>()
        };
        let by_case: Vec<Vec<f64>> = self.cases.iter().map(known).filter(|costs| !costs.is_empty()).collect();
        let is_whole = self.efforts().all(|effort| effort.is_billed_in_full());
        (!by_case.is_empty()).then(|| Sample::resampled_cost(&by_case, is_whole))
    }
}

pub fn precision(attempt: &Attempt, unanswered: f64) -> RatePart {
    let (right, unseen) = (
        f64::from(attempt.result.matched + attempt.result.real),
        if attempt.result.is_unknown { unanswered } else { 0.0 },
    );
    let hits = Range { low: right, high: right + f64::from(attempt.result.open) + unseen };
    RatePart { hits, of: f64::from(attempt.in_precision()) + unseen }
}

pub fn recall(attempt: &Attempt) -> Range {
    let (found, all) = (attempt.count(Detection::Found), attempt.result.detections.len() as f64);
    Range { low: found as f64 / all, high: (found + attempt.count(Detection::Undecided)) as f64 / all }
}

/// An undecided match is credited; an attempt that gave no review is not.
fn combined_recall(attempt: &Attempt) -> Range {
    let high = recall(attempt).high;
    Range { low: if attempt.result.is_unknown { 0.0 } else { high }, high }
}

fn passes_every_repeat(attempts: &[Attempt]) -> Range {
    let has = |answer| attempts.iter().any(|attempt| attempt.found_all() == answer);
    Range::of(if has(Some(false)) { Some(false) } else { (!has(None)).then_some(true) })
}

fn verdict_stability(attempts: &[Attempt]) -> Range {
    stability(attempts.iter().map(|attempt| (!attempt.result.is_unknown).then_some(attempt.result.verdict)))
}

fn finding_stability(attempts: &[Attempt]) -> Range {
    stability(
        attempts.iter().map(|attempt| (attempt.count(Detection::Undecided) == 0).then_some(&attempt.result.detections)),
    )
}

/// The share that gives the commonest answer, when no unknown one agrees with it and when all do.
fn stability<T: Ord>(answers: impl Iterator<Item = Option<T>>) -> Range {
    let mut counts: BTreeMap<Option<T>, u64> = BTreeMap::new();
    answers.for_each(|answer| *counts.entry(answer).or_default() += 1);
    let all = counts.values().sum::<u64>() as f64;
    let unknown = counts.remove(&None).unwrap_or(0);
    let commonest = counts.into_values().max().unwrap_or(0);
    Range { low: commonest.max(1) as f64 / all, high: (commonest + unknown) as f64 / all }
}
