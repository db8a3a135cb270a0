//! The difference between two arms' rates on the same snapshots: a score test within strata, inverted for its limit.

use super::moments::Moments;
use super::strata::{Stratum, pairs};
use super::{bisect, normal_quantile};

/// What one attempt adds to a rate. `of` is 1, unless the rate is a ratio of totals, as precision is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fraction {
    pub hits: f64,
    pub of: f64,
}

impl Fraction {
    pub fn plus(self, other: Fraction, weight: f64) -> Fraction {
        Fraction { hits: self.hits + weight * other.hits, of: self.of + weight * other.of }
    }
}

/// The second arm's rate minus the first's, with all that its lower limit depends on.
#[derive(Clone, Copy, Debug)]
pub struct RateDifference {
    pub first: f64,
    pub second: f64,
    /// The variance of the difference.
    pub variance: f64,
    /// If the truth were lower by `x`, the variance would seem greater by `slope * x + curvature * x * x`.
    slope: f64,
    curvature: f64,
    /// The attempts of the smaller arm, or fewer if they weigh unequally.
    trials: f64,
}

/// One arm's rate over all strata.
struct PooledRate {
    rate: f64,
    mean_size: f64,
    trials: f64,
}

impl PooledRate {
    fn of(strata: &[Stratum<Moments>], pairs: f64, arm: fn(&Stratum<Moments>) -> &Moments) -> Option<PooledRate> {
        let (mut total, mut squares) = (Fraction::default(), 0.0);
        for stratum in strata {
            let (attempts, weight) = (arm(stratum), stratum.weight * stratum.pairs());
            total = total.plus(attempts.mean, weight);
            squares += weight * stratum.pairs() / attempts.count * attempts.mean_squared_size();
        }
        let Fraction { hits, of: size } = total;
        (size > 0.0).then(|| PooledRate { rate: hits / size, mean_size: size / pairs, trials: size * size / squares })
    }

    /// How far these attempts pull the rate, the variance of that, and their size beside the average.
    fn pull(&self, attempts: &Moments) -> (f64, f64, f64) {
        let (excess, variance) = attempts.excess_over(self.rate);
        (excess / self.mean_size, variance / self.mean_size.powi(2), attempts.mean.of / self.mean_size)
    }
}

impl RateDifference {
    /// `None` if either arm has nothing to take a rate of.
    ///
    /// A stratum's variance is estimated in two ways: from how its repeats vary, and from how far its difference
    /// lies from the one under test. The second needs no repeats, and can only overstate it. They are mixed by their
    /// degrees of freedom, which at a difference of 0 gives the variance under permuting the arms in each stratum.
    pub fn of(strata: &[Stratum<Moments>]) -> Option<RateDifference> {
        let all = pairs(strata);
        let (first, second) =
            (PooledRate::of(strata, all, |it| &it.first)?, PooledRate::of(strata, all, |it| &it.second)?);
        let (mut variance, mut slope, mut curvature) = (0.0, 0.0, 0.0);
        for stratum in strata {
            let (before, after) = (first.pull(&stratum.first), second.pull(&stratum.second));
            let (apart, size) = (after.0 - before.0, before.2.midpoint(after.2));
            // An arm with few repeats may have missed the rare outcome that the other's many show.
            let within = (before.1 + after.1).max(pooled(stratum, before.1, after.1));
            let weight = stratum.weight * (stratum.pairs() / all).powi(2);
            let between = 1.0 / (2.0 * stratum.pairs() - 1.0);
            variance += weight * ((1.0 - between) * within + between * apart * apart);
            slope += weight * between * 2.0 * apart * size;
            curvature += weight * between * size * size;
        }
        let trials = first.trials.min(second.trials);
        Some(RateDifference { first: first.rate, second: second.rate, variance, slope, curvature, trials })
    }

    /// What `trials` attempts an arm would show, `repeats` to a stratum, if a pair of them had the variance `noise`.
    pub fn foreseen(difference: f64, noise: f64, trials: f64, repeats: f64) -> RateDifference {
        let curvature = repeats / (2.0 * repeats - 1.0) / trials;
        RateDifference { first: 0.0, second: difference, variance: noise / trials, slope: 0.0, curvature, trials }
    }

    /// The same results from so many times the attempts.
    pub fn grown(self, growth: f64) -> RateDifference {
        let [variance, slope, curvature] = [self.variance, self.slope, self.curvature].map(|part| part / growth);
        RateDifference { variance, slope, curvature, trials: self.trials * growth, ..self }
    }

    pub fn value(&self) -> f64 {
        self.second - self.first
    }

    pub fn lower(&self, level: f64) -> f64 {
        let (critical, most) = (normal_quantile(level), self.value() - self.unseen(level));
        bisect(-1.0, self.value(), |truth| self.score(truth) > critical).min(most).max(-1.0)
    }

    /// Whether `truth` lies below the lower limit.
    pub fn is_above(&self, truth: f64, level: f64) -> bool {
        truth < self.value() - self.unseen(level) && self.score(truth) > normal_quantile(level)
    }

    fn score(&self, truth: f64) -> f64 {
        // A continuity correction for the few attempts of a small run, which fades as their steps grow finer.
        let half_step = (2.5 / self.trials).min(0.5) / self.trials;
        (self.value() - truth - half_step) / self.variance_at(truth).max(0.0).sqrt()
    }

    /// The variance that the estimate would have if `truth` were the difference.
    fn variance_at(&self, truth: f64) -> f64 {
        let seen = self.value();
        let observed = |truth: f64| self.variance + (self.slope + self.curvature * (seen - truth)) * (seen - truth);
        let beyond = truth * (truth - seen);
        let implied = if beyond > 0.0 {
            // A difference further from zero than the one seen takes more attempts that disagree, and those vary as
            // rare events do. This is their share by restricted maximum likelihood, were gains and losses Poisson.
            let disagreeing = observed(0.0) * self.trials;
            (disagreeing.midpoint((disagreeing.powi(2) + 4.0 * beyond).sqrt()) - truth * truth) / self.trials
        } else {
            // One nearer to zero draws the two rates towards each other, where they vary more.
            observed(0.0) - self.curvature * truth * truth
        };
        observed(truth).max(implied).min((1.0 - truth * truth) / self.trials)
    }

    /// How much of the difference may be owed to events so rare that no attempt showed one: a miss where the second
    /// arm always hit, or a hit where the first always missed. It is the Clopper-Pearson limit for none in that many.
    fn unseen(&self, level: f64) -> f64 {
        let exposed = (1.0 + self.value()).max(f64::MIN_POSITIVE);
        exposed * (1.0 - (1.0 - level).powf(1.0 / (exposed * self.trials)))
    }
}

/// The variance of a stratum's difference if both arms' attempts vary alike, from the variances of their means.
fn pooled(stratum: &Stratum<Moments>, first: f64, second: f64) -> f64 {
    let (before, after) = (stratum.first.count, stratum.second.count);
    let squares = first * before * (before - 1.0) + second * after * (after - 1.0);
    squares / (before + after - 2.0).max(1.0) * (before.recip() + after.recip())
}
