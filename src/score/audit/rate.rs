//! One arm's metric under an audit, and one arm's lead over another.
//!
//! The estimate is survey sampling's difference estimator: the predictions, and the errors in the sample weighted by
//! the inverse of their probabilities. The weights are scaled so that the sample stands for just as much doubt as was left out.

use std::collections::{BTreeMap, HashMap};

use super::AuditedMetric;
use super::frame::{Audit, Undrawn};
use super::reading::{AttemptAt, AttemptReading, DrawnStep, HIGH, LIKELY, LOW, LaterRulings};
use crate::score::attempt::Attempt;
use crate::score::metrics::Scope;
use crate::score::sample::{Range, Sample};
use crate::score::series::{Series, paired};
use crate::score::stats::moments::Moments;
use crate::score::stats::rates::{Fraction, RateDifference};
use crate::score::stats::sampling::SamplingError;
use crate::score::stats::strata::both_ways;

/// With fewer drawn reviews, nothing shows how their errors vary.
const FEWEST_REVIEWS: usize = 2;
/// Shares are rounded to this many steps, so that errors which undo every prediction leave exactly 0 or 1.
const FINEST: f64 = 1e12;
/// How often a correction is expected to be wrong for an undrawn finding, beside the graders' own decisions.
const CORRECTION_ERRS: f64 = 0.1;

#[derive(Clone)]
pub struct AuditedRate {
    pub value: f64,
    /// The estimate, with what rulings and failures leave unknown at its two extremes.
    pub range: Range,
    /// What the rulings prove, whatever the other findings say.
    pub possible: Range,
    /// Below it, and above it.
    pub errors: [SamplingError; 2],
    pub trials: f64,
    /// The variance by chance that the attempts would show once ruled, and that predictions smooth over.
    pub smoothed: f64,
}

/// An attempt in a rate.
pub struct CountedAttempt<'a> {
    pub at: AttemptAt<'a>,
    pub weight: f64,
    /// The other arm of a comparison made the very same review, so that no ruling on it can tell them apart.
    /// This is what it counts as in both.
    pub shared: Option<Fraction>,
}

/// A rate, with what each attempt adds to its low and its high end.
pub struct RateWithParts<'a>(pub AuditedRate, pub Vec<Series<'a, [Fraction; 2]>>);

impl<'a> Scope<'a> {
    /// The attempts in `metric`, weighed as a comparison with `other` weighs them.
    pub(super) fn counted(
        &self,
        metric: AuditedMetric,
        other: Option<&Scope<'_>>,
    ) -> Vec<Series<'a, CountedAttempt<'a>>> {
        // In a ratio, the same review weighs differently in each arm.
        let may_cancel = metric != AuditedMetric::Precision;
        let applies = |attempts: &[Attempt]| attempts.first().is_some_and(|attempt| metric.applies_to(attempt));
        let mut all = Vec::new();
        for (at, (case, weight)) in self.cases.iter().copied().zip(self.weights()).enumerate() {
            for (name, attempts) in case.named_snapshots(self.mode).filter(|(_, attempts)| applies(attempts)) {
                let others = match other {
                    Some(other) => {
                        other.cases.get(at).and_then(|case| case.attempts.get(name)).map_or(&[][..], Vec::as_slice)
                    }
                    None => attempts,
                };
                if !applies(others) {
                    continue;
                }
                let defects = case.defects.get(name).map_or(&[][..], Vec::as_slice);
                let their_defects = other.and_then(|other| other.cases.get(at)?.defects.get(name));
                let may_cancel =
                    may_cancel && others.len() == attempts.len() && their_defects.is_some_and(|it| it == defects);
                let guess = |attempt: &Attempt| attempt.review.guess.part(metric, defects.len());
                let mut twins = HashMap::<u64, Vec<Fraction>>::new();
                for twin in others.iter().filter(|twin| may_cancel && !twin.result.is_unknown) {
                    twins.entry(twin.review.id).or_default().push(guess(twin));
                }
                let each = weight * attempts.len().min(others.len()) as f64 / attempts.len() as f64;
                let values = attempts.iter().map(|attempt| {
                    let twin =
                        twins.get_mut(&attempt.review.id).filter(|_| !attempt.result.is_unknown).and_then(Vec::pop);
                    // Two runs may have graded it differently.
                    let shared = twin.map(|twin| Fraction { hits: twin.hits.midpoint(guess(attempt).hits), ..twin });
                    CountedAttempt { at: AttemptAt { attempt, defects }, weight: each, shared }
                });
                all.push(Series { place: (at, name), weight, values: values.collect() });
            }
        }
        all
    }

    /// The metric by the scope's audit, or by its bounds if it has none. `None` with no data.
    pub fn audited(&self, metric: AuditedMetric, other: Option<&Scope<'_>>) -> Option<RateWithParts<'a>> {
        let (counted, unanswered) = (self.counted(metric, other), self.unanswered_size(metric));
        let in_doubt = counted.iter().flat_map(|series| &series.values).filter(|it| it.shared.is_none());
        let has_none_open = |audit: &Audit| in_doubt.clone().all(|it| it.at.has_no_open_finding(audit, metric));
        let are_open_known = self.audit.is_some_and(has_none_open);
        let read = |counted: &CountedAttempt<'_>| match (counted.shared, self.audit) {
            (Some(shared), _) => AttemptReading::exactly(shared),
            (_, Some(audit)) if !counted.at.attempt.result.is_unknown => counted.at.read(audit, metric, are_open_known),
            _ => AttemptReading::of_bounds(metric.bounds_of(counted.at.attempt, unanswered)),
        };
        RateWithParts::of(&counted, read, self.audit.map_or(0, |audit| audit.draws))
    }
}

/// The sums over an arm's attempts.
#[derive(Default)]
struct RateSums {
    parts: [Fraction; 3],
    possible: [Fraction; 2],
    undrawn: Undrawn,
    later: LaterRulings,
    trials: f64,
    /// The drawn reviews by ID, each with the weight of all the attempts that made it.
    drawn: BTreeMap<u64, (f64, AttemptReading)>,
}

impl<'a> RateWithParts<'a> {
    pub(super) fn of(
        counted: &[Series<'a, CountedAttempt<'_>>],
        read: impl Fn(&CountedAttempt<'_>) -> AttemptReading,
        draws: u32,
    ) -> Option<RateWithParts<'a>> {
        let mut sums = RateSums::default();
        let mut add = |counted: &CountedAttempt<'_>| {
            let (reading, weight) = (read(counted), counted.weight);
            let parts = sums.parts.iter_mut().chain(&mut sums.possible);
            parts.zip(reading.parts.iter().chain(&reading.possible)).for_each(|(sum, it)| *sum = sum.plus(*it, weight));
            sums.undrawn.add(&reading.undrawn, weight);
            sums.later.change = sums.later.change.plus(reading.later.change, weight);
            sums.later.size += weight * reading.later.size;
            sums.trials += if reading.parts[LIKELY].of > 0.0 { weight } else { 0.0 };
            let ends = [reading.parts[LOW], reading.parts[HIGH]];
            if !reading.steps.is_empty() {
                sums.drawn.entry(counted.at.attempt.review.id).or_insert((0.0, reading)).0 += weight;
            }
            ends
        };
        let parts = counted.iter().map(|it| Series {
            place: it.place,
            weight: it.weight,
            values: it.values.iter().map(&mut add).collect(),
        });
        let parts = parts.collect();
        Some(RateWithParts(sums.rate(draws)?, parts))
    }
}

impl RateSums {
    /// The sum over the drawn findings of what each stands for among the undrawn.
    fn extrapolated(&self, value: impl Fn(&DrawnStep) -> f64) -> f64 {
        let steps = self.drawn.values().flat_map(|(weight, it)| it.steps.iter().map(move |step| (weight, step)));
        steps.map(|(weight, step)| weight * value(step) * (1.0 - step.probability) / step.probability).sum()
    }

    /// What one error towards the end `way` would stand for. Where the undrawn findings were corrected away from that
    /// end, a grade that was right after all is such an error too, and the only kind if all the rows erred alike.
    fn unseen_stands_for(&self, way: usize, corrected_away: f64) -> f64 {
        let Undrawn { likelihood, stands_for, .. } = self.undrawn;
        let mean = |way: usize| stands_for[way] / likelihood[way].max(f64::MIN_POSITIVE);
        let undone = CORRECTION_ERRS * corrected_away;
        let of_both = (stands_for[way] + undone * mean(1 - way)) / (likelihood[way] + undone).max(f64::MIN_POSITIVE);
        of_both.max(mean(way))
    }

    fn rate(&self, draws: u32) -> Option<AuditedRate> {
        let share = |it: Fraction, otherwise: f64| {
            if it.of > 0.0 { ((it.hits / it.of * FINEST).round() / FINEST).clamp(0.0, 1.0) } else { otherwise }
        };
        let possible = Range { low: share(self.possible[LOW], 0.0), high: share(self.possible[HIGH], 1.0) };
        let reviews = self.drawn.values().filter(|(_, it)| it.steps.iter().any(|step| step.size > 0.0)).count();
        let (sampled, is_whole) = (self.extrapolated(|step| step.size), self.undrawn.size == 0.0);
        let is_blind = !is_whole && reviews < FEWEST_REVIEWS;
        // By how much the weights are scaled, and each view's error for a unit of doubt.
        let scale = if is_whole || is_blind { 0.0 } else { self.undrawn.size / sampled };
        let errors = [LOW, HIGH, LIKELY].map(|view| Fraction {
            hits: self.extrapolated(|step| step.change[view].hits),
            of: self.extrapolated(|step| step.change[view].of),
        });
        let size = Some(self.parts[LIKELY].of).filter(|size| *size > 0.0)?;
        let rates_with = |known: Fraction, scale: f64| {
            let totals = [LOW, HIGH, LIKELY].map(|view| self.parts[view].plus(known, 1.0).plus(errors[view], scale));
            totals.map(|it| share(it, possible.low.midpoint(possible.high)).max(possible.low).min(possible.high))
        };
        let rates = rates_with(Fraction::default(), scale);
        // Later rulings are known values, but a person chose them, so the sample may not stand for what they leave.
        // The range therefore holds the rates both with them and without.
        let left = (1.0 - self.later.size / self.undrawn.size.max(f64::MIN_POSITIVE)).max(0.0);
        let informed = rates_with(self.later.change, scale * left);
        let ends = [rates[LOW], rates[HIGH], informed[LOW], informed[HIGH]];
        let range = Range { low: ends.into_iter().fold(1.0, f64::min), high: ends.into_iter().fold(0.0, f64::max) };

        // Residuals about a fitted ratio are too small, and from few reviews they are themselves uncertain.
        let widening = scale * ((reviews + 1) as f64 / reviews.saturating_sub(1).max(1) as f64).sqrt();
        let error = |view: usize, sign: f64| {
            let pull = |change: Fraction| (change.hits - rates[view] * change.of) / size;
            let (typical, mut seen) = (pull(errors[view]) / sampled.max(f64::MIN_POSITIVE), Vec::new());
            // A review's findings are drawn in order, so each step down in probability is an event of its own, which
            // brings all the findings from there on.
            for (weight, reading) in self.drawn.values().filter(|_| scale > 0.0) {
                let mut sum = 0.0;
                for (at, step) in reading.steps.iter().enumerate().rev() {
                    sum += weight * (pull(step.change[view]) - typical * step.size) / step.probability;
                    let before = at.checked_sub(1).map_or(1.0, |before| reading.steps[before].probability);
                    seen.extend(
                        (before > step.probability).then_some((before - step.probability, sign * widening * sum)),
                    );
                }
            }
            let corrected_away = (-sign * scale * size * pull(errors[view])).max(0.0);
            let stands_for = self.unseen_stands_for(view, corrected_away);
            let unseen = if is_blind { f64::INFINITY } else { scale * stands_for / size };
            SamplingError { seen, unseen: vec![unseen], variance: 0.0, draws }
        };
        let squared = |change: Fraction| ((change.hits - rates[LIKELY] * change.of) / size).powi(2);
        Some(AuditedRate {
            value: informed[LIKELY].max(range.low).min(range.high),
            range,
            possible,
            errors: [error(LOW, -1.0), error(HIGH, 1.0)],
            trials: self.trials,
            smoothed: scale * self.extrapolated(|step| squared(step.change[LIKELY])),
        })
    }
}

impl AuditedRate {
    /// One-sided limits of what these attempts would come to if every finding were ruled on.
    pub fn limits_without_chance(&self, level: f64) -> Range {
        Range {
            low: (self.range.low - self.errors[LOW].reach(0.0, level)).max(self.possible.low),
            high: (self.range.high + self.errors[HIGH].reach(0.0, level)).min(self.possible.high),
        }
    }

    /// One-sided limits that cover sampling and chance, if there were `growth` times the attempts and the rulings.
    pub fn limits(&self, level: f64, growth: f64) -> Option<Range> {
        let by_chance = |share| Sample::Rate { share, n: 0, trials: self.trials * growth }.limits(level);
        let (range, chance, at_most) = (self.range, by_chance(self.range)?, by_chance(self.possible)?);
        let reach = |way: usize, chance: f64| self.errors[way].grown(growth).reach(chance, level);
        Some(Range {
            low: (range.low - reach(LOW, range.low - chance.low)).max(at_most.low),
            high: (range.high + reach(HIGH, chance.high - range.high)).min(at_most.high),
        })
    }
}

/// How far one arm lies above another under an audit, with all that is unknown set against it.
pub struct AuditedLead {
    chance: RateDifference,
    error: SamplingError,
    /// What the rulings prove.
    least: f64,
}

impl AuditedLead {
    /// The second arm's lead, and the first's.
    pub fn both_ways(first: RateWithParts<'_>, second: RateWithParts<'_>) -> Option<[AuditedLead; 2]> {
        let at = |end: usize| move |parts: &Vec<[Fraction; 2]>| Moments::of(parts.iter().map(|ends| ends[end]));
        let [up, down] = both_ways(&paired(first.1, second.1), at(LOW), at(HIGH));
        let lead = |mut chance: RateDifference, other: &AuditedRate, leader: &AuditedRate| {
            (chance.first, chance.second) = (other.range.high, leader.range.low);
            chance.variance += other.smoothed + leader.smoothed;
            let error = leader.errors[LOW].and(&other.errors[HIGH]);
            AuditedLead { chance, error, least: leader.possible.low - other.possible.high }
        };
        Some([
            lead(RateDifference::of(&up)?, &first.0, &second.0),
            lead(RateDifference::of(&down)?, &second.0, &first.0),
        ])
    }

    pub fn value(&self) -> f64 {
        self.chance.value()
    }

    pub fn lower_without_chance(&self, level: f64) -> f64 {
        (self.value() - self.error.reach(0.0, level)).max(self.least)
    }

    pub fn lower(&self, level: f64, growth: f64) -> f64 {
        let chance = self.value() - self.chance.grown(growth).lower(level);
        (self.value() - self.error.grown(growth).reach(chance, level)).max(self.least - chance).max(-1.0)
    }
}
