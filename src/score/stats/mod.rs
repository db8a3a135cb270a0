//! Confidence limits. Every `level` here is one-sided: a two-sided 95% interval is two limits at 0.975.

mod bootstrap;
pub mod looks;
pub mod means;
pub mod moments;
pub mod quantiles;
pub mod rates;
#[cfg(test)]
mod reference;
pub mod sampling;
mod signs;
pub mod strata;

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal};
use statrs::function::beta::checked_beta_reg;

pub use bootstrap::Bootstrap;
pub use signs::sign_flip;

/// The Clopper-Pearson lower limit for a rate. `successes` may be fractional.
pub fn rate_lower(successes: f64, trials: f64, level: f64) -> f64 {
    if successes <= 0.0 { 0.0 } else { beta_quantile(1.0 - level, successes, (trials - successes).max(0.0) + 1.0) }
}

pub fn rate_upper(successes: f64, trials: f64, level: f64) -> f64 {
    1.0 - rate_lower(trials - successes, trials, level)
}

/// By bisection, which stays exact and ends for the very small and very large shapes that runs give.
fn beta_quantile(probability: f64, a: f64, b: f64) -> f64 {
    bisect(0.0, 1.0, |share| checked_beta_reg(a, b, share).is_ok_and(|mass| mass < probability))
}

/// The last point on the way from `holds_at` to `fails_at` at which `holds` is still true.
pub fn bisect(mut holds_at: f64, mut fails_at: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..48 {
        let middle = holds_at.midpoint(fails_at);
        *if holds(middle) { &mut holds_at } else { &mut fails_at } = middle;
    }
    holds_at
}

/// How many standard errors a normal estimate's limit at `level` lies from it.
pub fn normal_quantile(level: f64) -> f64 {
    Normal::standard().inverse_cdf(level.clamp(0.5, 1.0 - 1e-15))
}

pub fn normal_level(errors: f64) -> f64 {
    Normal::standard().cdf(errors)
}

/// How often the exact test at `level` finds a rate to be below `chance` when that is just what it is.
pub fn exact_error(trials: u64, chance: f64, level: f64) -> f64 {
    let Ok(hits) = Binomial::new(chance, trials) else { return 0.0 };
    quantile_ranks(trials as usize, chance, level).0.map_or(0.0, |most| hits.cdf(most as u64))
}

/// The nearest-rank quantile of sorted values.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let rank = (share * sorted.len() as f64 - 1e-9).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied()
}

/// The positions, among `count` sorted values, of the order statistics that bound a quantile. Too few values give none.
pub fn quantile_ranks(count: usize, share: f64, level: f64) -> (Option<usize>, Option<usize>) {
    let Ok(below) = Binomial::new(share, count as u64) else { return (None, None) };
    let positions: Vec<u64> = (0..count as u64).collect();
    let lower = positions.partition_point(|at| below.cdf(*at) <= 1.0 - level).checked_sub(1);
    let upper = positions.partition_point(|at| below.cdf(*at) < level);
    (lower, (upper < count).then_some(upper))
}

/// An estimate with its confidence limit on one side.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    pub value: f64,
    pub limit: f64,
}

/// The lower limit of `a - b` by Newcombe's MOVER, from a lower limit of `a` and an upper limit of `b`.
pub fn difference_lower(a: Reach, b: Reach) -> f64 {
    let limit = a.value - b.value - (a.value - a.limit).hypot(b.limit - b.value);
    if limit.is_nan() { f64::NEG_INFINITY } else { limit }
}

/// The lower limit of `a / b`: MOVER on logarithms, or the quotient of the limits where one has no logarithm.
pub fn ratio_lower(a: Reach, b: Reach) -> f64 {
    if a.limit > 0.0 && b.value > 0.0 && b.limit.is_finite() {
        let logarithm = |reach: Reach| Reach { value: reach.value.ln(), limit: reach.limit.ln() };
        difference_lower(logarithm(a), logarithm(b)).exp()
    } else if a.limit == b.limit {
        1.0
    } else {
        a.limit / b.limit
    }
}

/// What became of one of several tests.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Held {
    pub is_rejected: bool,
    /// The part of the error rate that it was last held to.
    pub share: f64,
}

/// Holm's step-down with weights: a test that rejects leaves its part of the error rate to the others, in proportion.
/// `rejects(test, share)` says whether one rejects with that part. A test of no weight is not made.
pub fn holm(weights: &[f64], rejects: impl Fn(usize, f64) -> bool) -> Vec<Held> {
    let mut held = vec![Held::default(); weights.len()];
    loop {
        let standing: Vec<usize> =
            (0..weights.len()).filter(|test| weights[*test] > 0.0 && !held[*test].is_rejected).collect();
        let all = standing.iter().map(|test| weights[*test]).sum::<f64>();
        for &test in &standing {
            let share = weights[test] / all;
            held[test] = Held { is_rejected: rejects(test, share), share };
        }
        if !standing.iter().any(|test| held[*test].is_rejected) {
            return held;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_perfect_score_still_has_an_interval() {
        assert!((rate_lower(10.0, 10.0, 0.95) - 0.05_f64.powf(0.1)).abs() < 1e-9);
        assert_eq!((rate_upper(10.0, 10.0, 0.95), rate_lower(0.0, 10.0, 0.95)), (1.0, 0.0));
    }

    #[test]
    fn few_values_cannot_bound_a_high_quantile() {
        assert_eq!(quantile_ranks(10, 0.5, 0.975), (Some(1), Some(8)));
        assert_eq!(quantile_ranks(58, 0.95, 0.95).1, None);
        assert_eq!(quantile_ranks(59, 0.95, 0.95).1, Some(58));
    }

    #[test]
    fn holm_relaxes_after_each_rejection_and_stops_at_the_first_that_stands() {
        let rejected = |p: [f64; 4]| {
            let held = holm(&[1.0; 4], |test, share| p[test] <= 0.05 * share);
            held.iter().map(|held| held.is_rejected).collect::<Vec<_>>()
        };
        assert_eq!(rejected([0.04, 0.01, 0.016, 0.03]), [false, true, true, false]);
        assert_eq!(rejected([0.04, 0.01, 0.016, 0.02]), [true; 4]);
        assert_eq!(rejected([0.013; 4]), [false; 4]);
    }

    #[test]
    fn an_unbounded_side_leaves_the_difference_and_the_ratio_unbounded() {
        let (known, unknown) = (Reach { value: 2.0, limit: 1.0 }, Reach { value: f64::INFINITY, limit: f64::INFINITY });
        assert_eq!((difference_lower(known, unknown), ratio_lower(known, unknown)), (f64::NEG_INFINITY, 0.0));
        let free = Reach { value: 0.0, limit: 0.0 };
        assert_eq!((ratio_lower(free, free), ratio_lower(known, free)), (1.0, f64::INFINITY));
    }
}
