//! What a rate's test needs to know of some attempts.

use super::rates::Fraction;
use super::strata::Counted;

/// One arm's attempts in a stratum.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub count: f64,
    pub mean: Fraction,
    /// The sums of squares and of products, measured from the mean.
    hits_squared: f64,
    products: f64,
    sizes_squared: f64,
}

impl Moments {
    pub fn of(attempts: impl ExactSizeIterator<Item = Fraction> + Clone) -> Moments {
        // Measured from the first, so that equal attempts have a variance of exactly 0.
        let (count, origin) = (attempts.len() as f64, attempts.clone().next().unwrap_or_default());
        let offsets = attempts.clone().fold(Fraction::default(), |sum, it| sum.plus(it.plus(origin, -1.0), 1.0));
        let mean = Fraction { hits: origin.hits + offsets.hits / count, of: origin.of + offsets.of / count };
        let mut moments = Moments { count, mean, hits_squared: 0.0, products: 0.0, sizes_squared: 0.0 };
        for Fraction { hits, of } in attempts.map(|attempt| attempt.plus(mean, -1.0)) {
            moments.hits_squared += hits * hits;
            moments.products += hits * of;
            moments.sizes_squared += of * of;
        }
        moments
    }

    /// Of attempts that each hit or missed.
    pub fn of_count(hits: usize, attempts: usize) -> Moments {
        let (count, share) = (attempts as f64, hits as f64 / attempts as f64);
        let (mean, hits_squared) = (Fraction { hits: share, of: 1.0 }, count * share * (1.0 - share));
        Moments { count, mean, hits_squared, products: 0.0, sizes_squared: 0.0 }
    }

    pub fn mean_squared_size(&self) -> f64 {
        self.mean.of * self.mean.of + self.sizes_squared / self.count
    }

    /// The mean of the hits beyond what `rate` predicts, and the variance of that mean: 0 for one attempt.
    pub fn excess_over(&self, rate: f64) -> (f64, f64) {
        let squares = (self.hits_squared - 2.0 * rate * self.products + rate * rate * self.sizes_squared).max(0.0);
        (self.mean.hits - rate * self.mean.of, squares / (self.count * (self.count - 1.0)).max(1.0))
    }
}

impl Counted for Moments {
    fn count(&self) -> f64 {
        self.count
    }
}

#[cfg(test)]
mod tests {
    use super::super::strata::mean_and_variance;
    use super::*;

    #[test]
    fn moments_give_what_the_attempts_themselves_do() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 1..40 {
            let sized = |_| {
                let of = random.u8(0..6);
                Fraction { hits: random.u8(0..=of).into(), of: of.into() }
            };
            let sized: Vec<Fraction> = (0..count).map(sized).collect();
            let (hits, rate) = (random.usize(0..=count), random.f64());
            let counted = Vec::from_iter((0..count).map(|at| Fraction { hits: f64::from(at < hits), of: 1.0 }));
            for (moments, attempts) in
                [(Moments::of(sized.iter().copied()), sized), (Moments::of_count(hits, count), counted)]
            {
                let direct = mean_and_variance(attempts.iter().map(|it| it.hits - rate * it.of));
                let (mean, variance) = moments.excess_over(rate);
                assert!((mean - direct.0).abs() + (variance - direct.1).abs() < 1e-12, "{attempts:?}");
                let squares = attempts.iter().map(|it| it.of * it.of).sum::<f64>();
                assert!((moments.mean_squared_size() * moments.count - squares).abs() < 1e-9, "{attempts:?}");
            }
        }
    }
}
