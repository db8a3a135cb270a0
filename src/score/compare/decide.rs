//! Says of each metric whether it got better or worse, or why that is not settled. Pure.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{AcrossCases, Direction, MetricChange, Obstacle, RepeatsNeeded};
use crate::experiment::Mode;
use crate::experiment::metric::Metric;
use crate::score::advice::most_growth;
use crate::score::analysis::Analysis;
use crate::score::audit::frame::Audit;
use crate::score::contrast::{Contrast, LEAST_SECONDS, ROUNDING};
use crate::score::forecast::least_that;
use crate::score::metrics::Scope;
use crate::score::sample::Range;
use crate::score::stats::{self, Held};
use crate::score::tally::{CaseTally, SEPARATE_MODES};

/// The chance of any false verdict among the metrics of one comparison, however often it is extended.
const ALPHA: f64 = 0.05;
/// The part of that which the primary metric gets. The other metrics share the rest evenly.
pub const PRIMARY_SHARE: f64 = 0.9;

/// One arm on the shared cases.
pub struct Results<'a> {
    pub cases: Vec<&'a CaseTally>,
    pub timeout: f64,
    /// `None` for recordings, which cannot be repeated at will.
    pub repeats: Option<u32>,
    pub audit: Option<&'a Audit>,
}

pub struct Arms<'a> {
    pub first: Results<'a>,
    pub second: Results<'a>,
    /// Whether their calls alternated in one run. Otherwise the hour and the machine differ too.
    pub interleaved: bool,
    pub primary: (Mode, Metric),
    pub analysis: Analysis,
}

struct Question {
    mode: Mode,
    metric: Metric,
    contrast: Contrast,
    /// Otherwise it is only described.
    is_tested: bool,
}

/// The one-sided level for a two-sided claim that has `share` of a comparison's error rate.
pub fn level_for(analysis: Analysis, share: f64) -> f64 {
    analysis.level(1.0 - ALPHA * share / 2.0)
}

impl Results<'_> {
    fn usd_per_repeat(&self) -> Option<f64> {
        let efforts = self.cases.iter().flat_map(|case| case.all_efforts());
        let costs = efforts.map(|effort| effort.is_billed_in_full().then_some(effort.usd));
        Some(costs.sum::<Option<f64>>()? / f64::from(self.repeats?))
    }
}

impl Arms<'_> {
    /// Every metric for which both arms have data.
    pub fn changes(&self) -> Vec<(Mode, Metric, MetricChange)> {
        let (questions, held) = self.test();
        let changes = questions.par_iter().zip(held).zip(self.across_cases(&questions)).with_max_len(1);
        let changes = changes.map(|((question, held), across_cases)| {
            let change = self.change(question, held);
            // The test across cases goes by the grades, so it claims nothing that an audit does not bear out.
            let borne_out = |test: AcrossCases| match change.is_audited && test.verdict != change.verdict {
                true => AcrossCases { verdict: Direction::Inconclusive, ..test },
                false => test,
            };
            (question.mode, question.metric, MetricChange { across_cases: across_cases.map(borne_out), ..change })
        });
        changes.collect()
    }

    /// The metrics that `changes` calls better or worse, without the work of describing them.
    #[cfg(test)]
    pub fn verdicts(&self) -> Vec<(Metric, Direction)> {
        let (questions, held) = self.test();
        let settled = questions.iter().zip(held).filter(|(_, held)| held.is_rejected);
        settled.map(|(it, _)| (it.metric, direction(it.metric, least_change(it.contrast.bounds())))).collect()
    }

    fn test(&self) -> (Vec<Question>, Vec<Held>) {
        let metrics = Vec::from_iter(measured().filter(|(_, metric)| *metric != Metric::LatencyP95));
        let metrics = metrics.into_par_iter().with_max_len(1);
        let questions = metrics.filter_map(|(mode, metric)| self.question(mode, metric));
        let questions: Vec<Question> = questions.flat_map_iter(Question::with_95th_percentile).collect();
        let weights = self.weights(&questions, Question::can_err);
        let held = stats::holm(&weights, |at, share| questions[at].contrast.is_clear(level_for(self.analysis, share)));
        (questions, held)
    }

    /// The metric on the shared case at this position.
    pub fn on_case(&self, at: usize, mode: Mode, metric: Metric) -> Option<Contrast> {
        let [first, second] =
            [&self.first, &self.second].map(|arm| Some(self.scope(arm, vec![*arm.cases.get(at)?], mode)));
        Contrast::of(&first?, &second?, metric)
    }

    pub fn on_all_cases(&self, mode: Mode, metric: Metric) -> Option<Contrast> {
        let [first, second] = [&self.first, &self.second].map(|arm| self.whole(arm, mode));
        Contrast::of(&first, &second, metric)
    }

    pub fn whole<'b>(&self, arm: &Results<'b>, mode: Mode) -> Scope<'b> {
        Scope { audit: arm.audit, ..self.scope(arm, arm.cases.clone(), mode) }
    }

    fn scope<'b>(&self, arm: &Results<'_>, cases: Vec<&'b CaseTally>, mode: Mode) -> Scope<'b> {
        Scope { cases, mode, timeout: arm.timeout, analysis: self.analysis, audit: None }
    }

    fn question(&self, mode: Mode, metric: Metric) -> Option<Question> {
        let has_reused = self.first.cases.iter().chain(&self.second.cases).any(|case| case.is_reused);
        let is_tested = metric.gets_a_verdict() && !(metric.is_latency() && (has_reused || !self.interleaved));
        Some(Question { mode, metric, contrast: self.on_all_cases(mode, metric)?, is_tested })
    }

    /// Each question's part of the error rate. One that `needs` none gets none.
    fn weights(&self, questions: &[Question], needs: impl Fn(&Question) -> bool) -> Vec<f64> {
        let is_primary = |question: &Question| (question.mode, question.metric) == self.primary;
        let others = questions.iter().filter(|question| needs(question) && !is_primary(question)).count() as f64;
        let weight = |question| match needs(question) {
            true if is_primary(question) => PRIMARY_SHARE,
            true => (1.0 - PRIMARY_SHARE) / others,
            false => 0.0,
        };
        questions.iter().map(weight).collect()
    }

    fn change(&self, question: &Question, held: Held) -> MetricChange {
        let Question { mode, metric, contrast, .. } = question;
        // One that needed no part of the error rate is shown as if it were the only one.
        let share = if held.share > 0.0 { held.share } else { 1.0 };
        let (level, bounds) = (level_for(self.analysis, share), contrast.bounds());
        let (interval, shown) = (contrast.interval(level, 1.0).filter(|_| question.is_tested), least_change(bounds));
        let obstacle = match interval {
            _ if held.is_rejected => None,
            None => Some(Obstacle::Descriptive),
            Some(_) if shown == 0.0 && bounds.high - bounds.low > ROUNDING => Some(Obstacle::Unknowns),
            Some(_) if shown == 0.0 || (metric.is_latency() && shown.abs() <= LEAST_SECONDS) => {
                Some(Obstacle::NoDifference)
            }
            Some(_) if least_change(contrast.without_chance(level)) == 0.0 => Some(Obstacle::Unknowns),
            Some(_) if contrast.is_clear(1.0 - ALPHA / 2.0) => Some(Obstacle::Correction),
            Some(_) => Some(Obstacle::Chance),
        };
        let wants_repeats = matches!(obstacle, Some(Obstacle::Chance | Obstacle::Correction));
        MetricChange {
            first: self.whole(&self.first, *mode).with_estimate(*metric, contrast.first.measure()),
            second: self.whole(&self.second, *mode).with_estimate(*metric, contrast.second.measure()),
            difference: (shown != 0.0 || (bounds.high - bounds.low).is_finite()).then_some(shown),
            bounds: contrast.unaudited.unwrap_or(bounds).finite(),
            is_audited: contrast.unaudited.is_some(),
            ci: interval.map(Range::finite),
            confidence: interval.map(|_| 2.0 * level - 1.0),
            verdict: if held.is_rejected { direction(*metric, shown) } else { Direction::Inconclusive },
            obstacle,
            repeats_needed: wants_repeats.then(|| self.repeats_needed(contrast, share)).flatten(),
            across_cases: None,
        }
    }

    fn repeats_needed(&self, contrast: &Contrast, share: f64) -> Option<RepeatsNeeded> {
        let made = u64::from(self.first.repeats?.min(self.second.repeats?));
        let (growth, level) = (|size: u64| size as f64 / made as f64, level_for(Analysis::FIXED_SIZE, share));
        let now = contrast.interval(level, 1.0)?;
        let is_clear = |size| {
            // Only a rate's limits have a form of their own to follow, and the others are slow to find again.
            let interval = match contrast.is_of_rates() {
                true => contrast.interval(level, growth(size)),
                false => Some(now.nearer_to(contrast.bounds(), growth(size))),
            };
            interval.is_some_and(|interval| least_change(interval) != 0.0)
        };
        let repeats = least_that(made, (made as f64 * most_growth(contrast.first.n())) as u64, is_clear)?;
        let usd = self.first.usd_per_repeat().zip(self.second.usd_per_repeat());
        Some(RepeatsNeeded { repeats, more: repeats - made, cost_usd: usd.map(|(a, b)| (a + b) * repeats as f64) })
    }

    fn across_cases(&self, questions: &[Question]) -> Vec<Option<AcrossCases>> {
        let mut tests: Vec<Option<AcrossCases>> = questions.par_iter().map(|it| self.flip_signs(it)).collect();
        let weights = self.weights(questions, |question| question.can_err() && question.metric.is_share());
        let is_rare =
            |at: usize, share| tests[at].is_some_and(|it| it.p / 2.0 <= 1.0 - level_for(self.analysis, share));
        let held = stats::holm(&weights, is_rare);
        for (test, _) in tests.iter_mut().zip(held).filter(|(_, held)| !held.is_rejected) {
            test.iter_mut().for_each(|test| test.verdict = Direction::Inconclusive);
        }
        tests
    }

    /// Each direction is tested with the unknowns set against it. The verdict is only the leaning, as yet.
    fn flip_signs(&self, question: &Question) -> Option<AcrossCases> {
        let Question { mode, metric, is_tested, .. } = *question;
        if !(is_tested && metric.is_share()) {
            return None;
        }
        let mut by_content = BTreeMap::<_, Vec<Range>>::new();
        for (at, case) in self.first.cases.iter().enumerate() {
            if let Some(contrast) = self.on_case(at, mode, metric) {
                by_content.entry(case.content.ok_or(at)).or_default().push(contrast.bounds());
            }
        }
        let mean = |copies: &[Range], end: fn(&Range) -> f64| copies.iter().map(end).sum::<f64>() / copies.len() as f64;
        let (rises, falls): (Vec<f64>, Vec<f64>) =
            by_content.values().map(|copies| (mean(copies, |it| it.low), -mean(copies, |it| it.high))).unzip();
        let (gains, losses) = if metric.higher_is_better() { (rises, falls) } else { (falls, rises) };
        let (p_better, p_worse) = (stats::sign_flip(&gains), stats::sign_flip(&losses));
        let count = |changes: &[f64]| changes.iter().filter(|change| **change > ROUNDING).count() as u64;
        Some(AcrossCases {
            cases: gains.len() as u64,
            better: count(&gains),
            worse: count(&losses),
            p: (2.0 * p_better.min(p_worse)).min(1.0),
            verdict: if p_better < p_worse { Direction::Better } else { Direction::Worse },
        })
    }
}

impl Question {
    /// The question itself and, after one on the median latency, the one that is made from the same values.
    fn with_95th_percentile(self) -> impl Iterator<Item = Question> {
        let contrast = self.contrast.at_quantile(0.95);
        let other = contrast.map(|contrast| Question { metric: Metric::LatencyP95, contrast, ..self });
        std::iter::once(self).chain(other)
    }

    /// One in which nothing varies, or nothing is bounded, can get no verdict, and so costs the others nothing.
    fn can_err(&self) -> bool {
        let Range { low, high } = self.contrast.bounds();
        self.is_tested && self.contrast.varies && (low.is_finite() || high.is_finite())
    }
}

/// Every metric with its mode.
pub fn measured() -> impl Iterator<Item = (Mode, Metric)> {
    SEPARATE_MODES.into_iter().flat_map(|mode| Metric::of(mode).iter().map(move |metric| (mode, *metric)))
}

/// The value in `range` that is nearest to zero.
pub fn least_change(range: Range) -> f64 {
    let nearest = range.low.max(0.0) + range.high.min(0.0);
    if nearest.abs() > ROUNDING { nearest } else { 0.0 }
}

pub fn direction(metric: Metric, difference: f64) -> Direction {
    if (difference > 0.0) == metric.higher_is_better() { Direction::Better } else { Direction::Worse }
}
