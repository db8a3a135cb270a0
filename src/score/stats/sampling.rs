//! How far the truth may lie from an estimate that takes the errors in a sample to stand for those outside it.
//!
//! Errors are taken to be Poisson events, each of which stands for as many as the inverse of its probability. The limit
//! is the one at which their profile likelihood, joined with a normal error for chance, falls to the level. Unlike a
//! standard error it is skewed as rare events are, and it does not shrink to nothing when no error was seen.

use super::{bisect, normal_quantile};

/// The part of an error that is added to those that were seen. With none seen, this makes the limit that of the
/// "rule of three".
const UNSEEN_ERRORS: f64 = 0.25;
/// The part of an error rate that a first draw may use. Later ones share the rest, however many there are.
const FIRST_DRAW: f64 = 0.8;
/// Beyond this the likelihood's parameter changes no limit that is printed.
const STEEPEST: f64 = 1e9;

/// The error in one direction.
#[derive(Clone, Debug, Default)]
pub struct SamplingError {
    /// What was seen: how much of an event each is, and how far one more like it would take the truth in this direction.
    pub seen: Vec<(f64, f64)>,
    /// For each arm, how far an error of a kind that was not seen would take it. Infinite if nothing was sampled.
    pub unseen: Vec<f64>,
    /// Of errors that are only foreseen.
    pub variance: f64,
    /// How many draws the sample has had, each of which was a chance to stop at a pleasing result.
    pub draws: u32,
}

impl SamplingError {
    /// The error of a sum of two estimates.
    pub fn and(&self, other: &SamplingError) -> SamplingError {
        SamplingError {
            seen: [&self.seen[..], &other.seen].concat(),
            unseen: [&self.unseen[..], &other.unseen].concat(),
            variance: self.variance + other.variance,
            draws: self.draws.max(other.draws),
        }
    }

    /// The same results from so many times the attempts and the rulings.
    pub fn grown(&self, growth: f64) -> SamplingError {
        SamplingError {
            seen: self.seen.iter().map(|(count, size)| (count * growth, size / growth)).collect(),
            unseen: self.unseen.iter().map(|size| size / growth).collect(),
            variance: self.variance / growth,
            draws: self.draws,
        }
    }

    /// The distance to the one-sided limit at `level`, where chance alone would put it at a distance of `chance`.
    pub fn reach(&self, chance: f64, level: f64) -> f64 {
        let largest = self.seen.iter().map(|(_, size)| *size).chain(self.unseen.iter().copied()).fold(0.0, f64::max);
        if largest.is_infinite() {
            return largest;
        } else if largest == 0.0 && self.variance == 0.0 && self.seen.iter().all(|(_, size)| *size == 0.0) {
            return chance;
        }
        let critical = normal_quantile(1.0 - (1.0 - level) * self.share_of_errors()).max(f64::EPSILON);
        let (variance, all_unseen) = (self.variance + (chance / critical).powi(2), self.unseen.iter().sum::<f64>());
        // Each event with its part of the estimate, which an unseen one has none of.
        let seen = self.seen.iter().map(|(count, size)| (*count, *size, *size));
        let unseen = self.unseen.iter().filter(|size| **size > 0.0);
        let events = seen.chain(unseen.map(|size| (UNSEEN_ERRORS * size / all_unseen, *size, 0.0)));
        // The cumulant generating function, and its slope.
        let cumulants = |t: f64| {
            events.clone().fold((variance * t * t / 2.0, variance * t), |(value, slope), (count, size, counted)| {
                (
                    value - count * ((-t * size).ln_1p() + t * counted),
                    slope + count * (size / (1.0 - t * size) - counted),
                )
            })
        };
        let fall = critical * critical / 2.0;
        let t = bisect(0.0, largest.recip().min(STEEPEST), |t| {
            let (value, slope) = cumulants(t);
            t * slope - value < fall
        });
        (fall + cumulants(t).0) / t
    }

    fn share_of_errors(&self) -> f64 {
        let draws = f64::from(self.draws);
        if self.draws <= 1 { FIRST_DRAW } else { (1.0 - FIRST_DRAW) / (draws * (draws - 1.0)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(errors: usize, draws: u32) -> SamplingError {
        SamplingError { seen: vec![(1.0, 0.01); errors], unseen: vec![0.01], variance: 0.0, draws }
    }

    #[test]
    fn no_error_among_a_hundred_leaves_room_for_about_three() {
        assert!((0.029..0.032).contains(&after(0, 1).reach(0.0, 0.975)));
    }

    #[test]
    fn the_limit_is_near_the_exact_one_for_a_poisson_count() {
        // The exact upper limits at 0.975 for counts of 1, 5 and 50.
        for (errors, exact) in [(1, 5.572), (5, 11.668), (50, 65.919)] {
            let limit = errors as f64 + 100.0 * after(errors, 1).reach(0.0, 0.975);
            assert!((limit - exact).abs() < 0.7, "{errors}: {limit}");
        }
    }

    #[test]
    fn sampling_only_adds_to_chance_and_each_draw_adds_more() {
        assert_eq!(SamplingError::default().reach(0.1, 0.975), 0.1);
        let reaches = [1, 2, 3].map(|draws| after(5, draws).reach(0.1, 0.975));
        assert!(reaches[0] > 0.1 && reaches.is_sorted_by(|a, b| a < b), "{reaches:?}");
    }
}
