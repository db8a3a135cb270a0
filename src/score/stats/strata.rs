//! The data of a paired test: what two arms did on the same thing.

/// The attempts of two arms on one snapshot, or their replays of one case: as lists, or summed up. Neither has none.
#[derive(Clone, Debug)]
pub struct Stratum<A> {
    pub first: A,
    pub second: A,
    /// How much of a stratum it counts as: each of eight copies counts as an eighth.
    pub weight: f64,
}

/// One arm's side of a stratum.
pub trait Counted {
    fn count(&self) -> f64;
}

impl<A: Counted> Stratum<A> {
    /// The attempts that have a counterpart. A stratum weighs that much in both arms, so that neither can gain by
    /// having tried an easy one more often.
    pub fn pairs(&self) -> f64 {
        self.first.count().min(self.second.count())
    }
}

impl<A> Stratum<A> {
    pub fn map<B>(&self, first: impl Fn(&A) -> B, second: impl Fn(&A) -> B) -> Stratum<B> {
        Stratum { first: first(&self.first), second: second(&self.second), weight: self.weight }
    }

    pub fn reversed(self) -> Stratum<A> {
        Stratum { first: self.second, second: self.first, ..self }
    }
}

pub fn pairs<A: Counted>(strata: &[Stratum<A>]) -> f64 {
    strata.iter().map(|stratum| stratum.weight * stratum.pairs()).sum()
}

/// The strata with both arms read alike.
pub fn each_arm<A, B>(strata: &[Stratum<A>], read: impl Fn(&A) -> B) -> Vec<Stratum<B>> {
    strata.iter().map(|stratum| stratum.map(&read, &read)).collect()
}

/// The strata for each arm's lead, the second's first: the leader at its `low`, and the other at its `high`.
pub fn both_ways<A, B>(strata: &[Stratum<A>], low: impl Fn(&A) -> B, high: impl Fn(&A) -> B) -> [Vec<Stratum<B>>; 2] {
    let up = strata.iter().map(|stratum| stratum.map(&high, &low));
    let down = strata.iter().map(|stratum| stratum.map(&low, &high).reversed());
    [up.collect(), down.collect()]
}

/// The mean of some values, and the variance of that mean: 0 for one value, which shows nothing of how it varies.
pub fn mean_and_variance(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    // Measured from the first, so that equal values have a variance of exactly 0.
    let (count, origin) = (values.len() as f64, values.clone().next().unwrap_or(0.0));
    let offset = values.clone().map(|value| value - origin).sum::<f64>() / count;
    let squares = values.map(|value| (value - origin - offset).powi(2)).sum::<f64>();
    (origin + offset, squares / (count * (count - 1.0)).max(1.0))
}
