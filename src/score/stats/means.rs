//! Limits for the means of amounts that are never negative and lean to the right, as costs do.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::normal_quantile;
use super::strata::{Counted, Stratum, mean_and_variance, pairs};

/// How an estimate that is a sum of independent parts varies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chance {
    variance: f64,
    /// The sum of each part's squared variance over its degrees of freedom, for Satterthwaite's formula.
    instability: f64,
    /// The third cumulant, if each part were log-normal. Few values seldom show their own skew.
    skew: f64,
    /// The most degrees of freedom that there can be.
    freedom: f64,
}

impl Chance {
    /// Adds a mean of `count` values, which enters the estimate `factor` times and counts as `weight` of a part.
    fn add(&mut self, (mean, variance): (f64, f64), count: f64, factor: f64, weight: f64) {
        if variance > 0.0 {
            let (part, relative) = (factor * factor * variance, variance * count / (mean * mean));
            self.variance += weight * part;
            self.instability += weight * part * part / (count - 1.0).max(1.0);
            self.skew += weight * (3.0 + relative.min(3.0)) * part * part / (factor * mean);
        }
        self.freedom += weight * (count - 1.0).max(1.0);
    }

    /// How far the limits at `level` lie below and above the estimate: Student's t, and on the side of the long
    /// tail the Cornish-Fisher term for a studentised mean.
    pub fn reach(&self, level: f64) -> (f64, f64) {
        if self.variance == 0.0 {
            return (0.0, 0.0);
        }
        let freedom = (self.variance.powi(2) / self.instability).min(self.freedom).clamp(1.0, 1e4);
        // Values so large or small that their squares are lost bound nothing.
        let student = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| self.skew.is_finite());
        let Some(student) = student else { return (f64::INFINITY, f64::INFINITY) };
        let even = student.inverse_cdf(level.clamp(0.5, 1.0 - 1e-9)) * self.variance.sqrt();
        let lean = self.skew / self.variance * (2.0 * normal_quantile(level).powi(2) + 1.0) / 3.0;
        (even + (-lean).max(0.0), even + lean.max(0.0))
    }

    /// That of one mean over groups of values, each group with its weight. `None` with a single value.
    pub fn of_mean(groups: &[(f64, Vec<f64>)]) -> Option<Chance> {
        let all = groups.iter().map(|(weight, values)| weight * values.len() as f64).sum::<f64>();
        let mut chance = Chance::default();
        if groups.iter().all(|(_, values)| values.len() > 1) {
            for (weight, values) in groups {
                let count = values.len() as f64;
                chance.add(mean_and_variance(values.iter().copied()), count, count / all, *weight);
            }
        } else if all >= 2.0 - 1e-9 {
            // With no repeats, all that the groups differ by has to be taken for chance.
            let values: Vec<f64> = groups.iter().flat_map(|(_, values)| values).copied().collect();
            let (mean, variance) = mean_and_variance(values.iter().copied());
            chance.add((mean, variance * values.len() as f64 / all), all, 1.0, 1.0);
        } else {
            return None;
        }
        Some(chance)
    }
}

/// One arm's values in a stratum, summed up.
#[derive(Clone, Copy, Debug)]
pub struct Amounts {
    count: f64,
    mean: f64,
    /// That of the mean.
    variance: f64,
    is_unbounded: bool,
}

impl Amounts {
    pub fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Amounts {
        let (count, is_unbounded) = (values.len() as f64, values.clone().any(|value| value == f64::INFINITY));
        let (mean, variance) = mean_and_variance(values);
        Amounts { count, mean, variance, is_unbounded }
    }

    pub fn times(&self, factor: f64) -> Amounts {
        Amounts { mean: self.mean * factor, variance: self.variance * factor * factor, ..*self }
    }
}

impl Counted for Amounts {
    fn count(&self) -> f64 {
        self.count
    }
}

/// The second arm's mean minus the first's.
#[derive(Clone, Copy, Debug)]
pub struct MeanDifference {
    pub first: f64,
    pub second: f64,
    /// `None` if nothing shows how the values vary.
    chance: Option<Chance>,
    pairs: f64,
}

/// A stratum in which an arm has one value.
struct Unrepeated {
    weight: f64,
    difference: f64,
    level: f64,
}

impl MeanDifference {
    pub fn of(strata: &[Stratum<Amounts>]) -> MeanDifference {
        let (all, mut chance, mut unrepeated) = (pairs(strata), Chance::default(), Vec::new());
        let (mut first, mut second) = (0.0, 0.0);
        for stratum in strata {
            let [before, after] = [stratum.first, stratum.second];
            let (factor, weight) = (stratum.pairs() / all, stratum.weight);
            first += weight * factor * if before.is_unbounded { f64::INFINITY } else { before.mean };
            second += weight * factor * after.mean;
            if stratum.pairs() > 1.0 {
                chance.add((before.mean, before.variance), before.count, -factor, weight);
                chance.add((after.mean, after.variance), after.count, factor, weight);
            } else {
                unrepeated.push(Unrepeated {
                    weight,
                    difference: after.mean - before.mean,
                    level: before.mean + after.mean,
                });
            }
        }
        let chance = if unrepeated.is_empty() { Some(chance) } else { with_unrepeated(chance, &unrepeated, all) };
        let is_finite = first.is_finite() && second.is_finite();
        MeanDifference { first, second, chance: chance.filter(|_| is_finite), pairs: all }
    }

    /// An arm that nothing bounds must be the first.
    pub fn value(&self) -> f64 {
        self.second - self.first
    }

    /// How far below the difference its lower limit lies.
    pub fn reach_below(&self, level: f64) -> f64 {
        // Two arms that toss the same coin for their price differ alike in every pair this often.
        let is_too_few = 0.25_f64.powf(self.pairs) > 1.0 - level;
        self.chance.filter(|_| !is_too_few).map_or(f64::INFINITY, |chance| chance.reach(level).0)
    }

    /// The same for one pair of attempts, and not for the mean of all.
    pub fn reach_of_one_pair(&self, level: f64) -> f64 {
        self.reach_below(level) * self.pairs.sqrt()
    }
}

/// With no repeats, chance is all that a change by one amount, or by one factor, leaves unexplained. Each stratum is
/// held to the change that the others show, so that a large one cannot explain itself.
fn with_unrepeated(repeated: Chance, strata: &[Unrepeated], pairs: f64) -> Option<Chance> {
    let sum = |part: &dyn Fn(&Unrepeated) -> f64| strata.iter().map(|it| it.weight * part(it)).sum::<f64>();
    let (count, total) = (sum(&|_| 1.0), sum(&|it| it.difference));
    let left_by = |size: &dyn Fn(&Unrepeated) -> f64| {
        let (sizes, mut chance) = (sum(size), repeated);
        for stratum in strata {
            let share = size(stratum) / sizes;
            let left = (stratum.difference - share * total) / pairs;
            let part = left * left / (1.0 - share).powi(2);
            chance.variance += stratum.weight * part;
            chance.instability += stratum.weight * part * part;
            // Nothing shows which arm the noise is from, so its long tail is taken to lie below.
            chance.skew -= stratum.weight * part * part * pairs / (stratum.level.abs() / 2.0).max(f64::MIN_POSITIVE);
        }
        Some(Chance { freedom: chance.freedom + count - 1.0, ..chance }).filter(|it| it.variance.is_finite())
    };
    let fits = [left_by(&|_| 1.0), left_by(&|it| it.level)].into_iter().flatten();
    fits.min_by(|a, b| a.variance.total_cmp(&b.variance)).filter(|_| count >= 2.0 - 1e-9)
}
