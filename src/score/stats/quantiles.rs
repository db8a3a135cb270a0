//! The difference between a quantile of two arms' values on the same snapshots.

use std::sync::Arc;

use super::means::{Amounts, MeanDifference};
use super::moments::Moments;
use super::rates::RateDifference;
use super::strata::{Counted, Stratum, each_arm, pairs};

/// Each step halves the range in which the limit lies.
const STEPS: usize = 20;
/// The part of a median's error rate that goes to the bound by one pair's noise.
const FOR_NOISE: f64 = 0.2;

/// One arm's values in a stratum, in ascending order.
#[derive(Clone)]
pub struct Sorted(Arc<Vec<f64>>);

impl Sorted {
    pub fn of(values: impl Iterator<Item = f64>) -> Sorted {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        Sorted(Arc::new(values))
    }
}

impl Counted for Sorted {
    fn count(&self) -> f64 {
        self.0.len() as f64
    }
}

/// One arm's values in ascending order, each with the weight of all up to and including it.
#[derive(Clone)]
struct Ranked(Arc<Vec<(f64, f64)>>);

impl Ranked {
    fn of(strata: &[Stratum<Sorted>], arm: fn(&Stratum<Sorted>) -> &Sorted) -> Ranked {
        let weight = |stratum: &Stratum<Sorted>| stratum.weight * stratum.pairs() / arm(stratum).count();
        let (mut values, mut total) = (Vec::with_capacity(strata.iter().map(|it| arm(it).0.len()).sum()), 0.0);
        values.extend(strata.iter().flat_map(|it| arm(it).0.iter().map(move |value| (*value, weight(it)))));
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (_, weight) in &mut values {
            total += *weight;
            *weight = total;
        }
        Ranked(Arc::new(values))
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(value, _)| *value)
    }

    /// The weight of the values that are at most `limit` once `shift` is taken off them.
    fn weight_up_to(&self, limit: f64, shift: f64) -> f64 {
        self.0[..self.0.partition_point(|(value, _)| value - shift <= limit)].last().map_or(0.0, |(_, total)| *total)
    }
}

/// The least value that has `share` of the weight at or below it, among arms that each have a shift taken off.
fn joint_quantile(arms: &[(&Ranked, f64)], share: f64) -> Option<f64> {
    let weight_up_to = |limit| arms.iter().map(|(arm, shift)| arm.weight_up_to(limit, *shift)).sum::<f64>();
    let wanted = share * weight_up_to(f64::INFINITY) - 1e-9;
    let least_of = |(arm, shift): &(&Ranked, f64)| {
        Some(arm.0.get(arm.0.partition_point(|(value, _)| weight_up_to(value - shift) < wanted))?.0 - shift)
    };
    arms.iter().filter_map(least_of).reduce(f64::min)
}

/// The second arm's quantile minus the first's. A value that nothing bounds is infinite.
pub struct QuantileDifference {
    strata: Vec<Stratum<Sorted>>,
    share: f64,
    ranked: [Ranked; 2],
    pub first: f64,
    pub second: f64,
    /// How much attempts vary. A high quantile has no use for it, since it turns on attempts that are rare.
    noise: Option<MeanDifference>,
    /// The difference that a verdict must clear. The search for the limit starts there, so that the two agree.
    pivot: f64,
}

impl QuantileDifference {
    pub fn of(strata: Vec<Stratum<Sorted>>, share: f64, pivot: f64) -> Option<QuantileDifference> {
        let ranked = [Ranked::of(&strata, |it| &it.first), Ranked::of(&strata, |it| &it.second)];
        QuantileDifference::of_ranked(strata, ranked, share, pivot)
    }

    /// That of another quantile, which shares this one's values.
    pub fn at(&self, share: f64) -> Option<QuantileDifference> {
        QuantileDifference::of_ranked(self.strata.clone(), self.ranked.clone(), share, self.pivot)
    }

    /// The first arm's quantile minus the second's, which shares this one's values.
    pub fn reversed(&self) -> Option<QuantileDifference> {
        let (strata, [first, second]) = (self.strata.iter().cloned().map(Stratum::reversed), self.ranked.clone());
        QuantileDifference::of_ranked(strata.collect(), [second, first], self.share, self.pivot)
    }

    fn of_ranked(strata: Vec<Stratum<Sorted>>, ranked: [Ranked; 2], share: f64, pivot: f64) -> Option<Self> {
        let [first, second] = ranked.each_ref().map(|arm| joint_quantile(&[(arm, 0.0)], share));
        let are_known = ranked.iter().flat_map(Ranked::values).all(f64::is_finite);
        // Measured from the least value, since logarithms may be negative and the method is for amounts.
        let least = ranked.iter().flat_map(Ranked::values).fold(0.0, f64::min);
        let amounts = || each_arm(&strata, |values| Amounts::of(values.0.iter().map(|value| value - least)));
        let noise = (share == 0.5 && are_known).then(|| MeanDifference::of(&amounts()));
        Some(QuantileDifference { first: first?, second: second?, strata, share, ranked, noise, pivot })
    }

    /// The same for the values' logarithms, whose difference is the logarithm of the quantiles' ratio.
    pub fn of_logarithms(&self) -> Option<QuantileDifference> {
        let logarithms = each_arm(&self.strata, |values| Sorted::of(values.0.iter().map(|value| value.ln())));
        QuantileDifference::of(logarithms, self.share, 0.0)
    }

    pub fn value(&self) -> f64 {
        if self.first.is_infinite() && self.first == self.second { f64::NEG_INFINITY } else { self.second - self.first }
    }

    pub fn lower(&self, level: f64) -> f64 {
        self.lower_by_counts(self.level_of_counts(level)).max(self.lower_by_noise(level))
    }

    /// Whether `pivot` lies below the lower limit, which is quicker to say than where that is.
    pub fn exceeds_pivot(&self, level: f64) -> bool {
        self.value() > self.pivot
            && (self.lower_by_noise(level) > self.pivot || self.is_above(self.pivot, self.level_of_counts(level)))
    }

    fn level_of_counts(&self, level: f64) -> f64 {
        if self.noise.is_some() { 1.0 - (1.0 - level) * (1.0 - FOR_NOISE) } else { level }
    }

    /// Where cases lie far apart, few attempts cross the median and the counts say little. But a median varies no
    /// more than one attempt does.
    fn lower_by_noise(&self, level: f64) -> f64 {
        let limit = |noise: MeanDifference| self.value() - noise.reach_of_one_pair(1.0 - (1.0 - level) * FOR_NOISE);
        self.noise.map_or(f64::NEG_INFINITY, limit)
    }

    /// Mood's test within strata: with the true difference taken off, both arms pass their joint quantile as often.
    fn lower_by_counts(&self, level: f64) -> f64 {
        let finite = || self.ranked.iter().flat_map(Ranked::values).filter(|value| value.is_finite());
        let (seen, span) = (self.value(), finite().fold(f64::MIN, f64::max) - finite().fold(f64::MAX, f64::min));
        let (mut refuted, mut possible) = (-span - span.max(1e-9), seen);
        if !seen.is_finite() {
            return seen;
        } else if seen > self.pivot && self.is_above(self.pivot, level) {
            refuted = self.pivot.next_up();
        } else if self.is_above(refuted, level) {
            possible = seen.min(self.pivot);
        } else {
            return f64::NEG_INFINITY;
        }
        for _ in 0..STEPS {
            let middle = refuted.midpoint(possible);
            *if self.is_above(middle, level) { &mut refuted } else { &mut possible } = middle;
        }
        refuted
    }

    fn is_above(&self, difference: f64, level: f64) -> bool {
        let Some(joint) = joint_quantile(&[(&self.ranked[0], 0.0), (&self.ranked[1], difference)], self.share) else {
            return false;
        };
        let passing = |Sorted(values): &Sorted, shift: f64| {
            Moments::of_count(values.len() - values.partition_point(|value| value - shift <= joint), values.len())
        };
        let counts =
            self.strata.iter().map(|it| it.map(|first| passing(first, 0.0), |second| passing(second, difference)));
        // So many values pass in all, so the counts differ in steps of two. One is the continuity correction.
        let one = pairs(&self.strata).recip();
        RateDifference::of(&Vec::from_iter(counts)).is_some_and(|rates| rates.is_above(one, level))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joint_quantile_is_that_of_all_the_shifted_values_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 1..40 {
            let mut values = || Sorted::of((0..count).map(|_| 1.0 / f64::from(random.u8(0..8))));
            let strata = [Stratum { first: values(), second: values(), weight: 1.0 }];
            let (first, second) = (Ranked::of(&strata, |it| &it.first), Ranked::of(&strata, |it| &it.second));
            let shift = f64::from(random.i8(-2..=2)) / 4.0;
            let mut all = Vec::from_iter(first.values().chain(second.values().map(|value| value - shift)));
            all.sort_by(f64::total_cmp);
            for percent in [50, 95] {
                let found = joint_quantile(&[(&first, 0.0), (&second, shift)], percent as f64 / 100.0);
                assert_eq!(found, Some(all[(all.len() * percent).div_ceil(100) - 1]), "{all:?}");
            }
        }
    }
}
