//! Confidence limits. Every `level` here is one-sided: a two-sided 95% interval is two limits at 0.975.

use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::function::beta::checked_beta_reg;

/// The Clopper-Pearson lower limit for a rate. `successes` may be fractional.
pub fn rate_lower(successes: f64, trials: f64, level: f64) -> f64 {
    if successes <= 0.0 { 0.0 } else { beta_quantile(1.0 - level, successes, (trials - successes).max(0.0) + 1.0) }
}

pub fn rate_upper(successes: f64, trials: f64, level: f64) -> f64 {
    1.0 - rate_lower(trials - successes, trials, level)
}

/// By bisection, which stays exact and ends for the very small and very large shapes that runs give.
fn beta_quantile(probability: f64, a: f64, b: f64) -> f64 {
    let (mut below, mut above) = (0.0, 1.0);
    for _ in 0..48 {
        let middle = (below + above) / 2.0;
        if checked_beta_reg(a, b, middle).is_ok_and(|mass| mass < probability) {
            below = middle;
        } else {
            above = middle;
        }
    }
    below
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

/// Sorted means of seeded resamples, each drawn within every group.
pub fn bootstrap_means(groups: &[Vec<f64>], seed: u64) -> Vec<f64> {
    const RESAMPLES: usize = 2_000;
    let count: usize = groups.iter().map(Vec::len).sum();
    let (varied, constant): (Vec<_>, Vec<_>) =
        groups.iter().partition(|group| group.iter().any(|value| *value != group[0]));
    let fixed: f64 = constant.into_iter().flatten().sum();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut resample =
        |group: &Vec<f64>| (0..group.len()).map(|_| group[random.u32(..group.len() as u32) as usize]).sum::<f64>();
    let mut means: Vec<f64> = (0..RESAMPLES)
        .map(|_| (fixed + varied.iter().map(|group| resample(group)).sum::<f64>()) / count as f64)
        .collect();
    means.sort_by(f64::total_cmp);
    means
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
}
