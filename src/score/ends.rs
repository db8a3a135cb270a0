//! A series summed up at its two ends. A contrast needs no more of it, so it never holds both arms' series at once.

use super::sample::Range;
use super::series::{Placed, RatePart, Series};
use super::stats::means::Amounts;
use super::stats::moments::Moments;
use super::stats::quantiles::Sorted;
use super::stats::rates::Fraction;
use super::stats::strata::{Stratum, both_ways};

/// Picks the low end of a range, or the high one.
type End = fn(&Range) -> f64;

pub struct Ends<T, S> {
    low: S,
    high: S,
    /// The two are the same.
    is_known: bool,
    /// The value of all its attempts, if they have the same.
    only: Option<T>,
}

pub fn of_rates(series: Vec<Series<'_, RatePart>>) -> Vec<Placed<'_, Ends<RatePart, Moments>>> {
    let sum =
        |parts: &[RatePart], end: End| Moments::of(parts.iter().map(|it| Fraction { hits: end(&it.hits), of: it.of }));
    summed(series, |part| part.hits, sum)
}

pub fn of_costs(series: Vec<Series<'_, Range>>) -> Vec<Placed<'_, Ends<Range, Amounts>>> {
    summed(series, |usd| *usd, |usd, end| Amounts::of(usd.iter().map(end)))
}

pub fn of_latencies(series: Vec<Series<'_, Range>>) -> Vec<Placed<'_, Ends<Range, Sorted>>> {
    summed(series, |seconds| *seconds, |seconds, end| Sorted::of(seconds.iter().map(end)))
}

fn summed<'a, T: Copy + PartialEq, S: Clone>(
    series: Vec<Series<'a, T>>,
    range: impl Fn(&T) -> Range,
    sum: impl Fn(&[T], End) -> S,
) -> Vec<Placed<'a, Ends<T, S>>> {
    let ends = |Placed { place, weight, values }: Series<'a, T>| {
        let (low, is_known) = (sum(&values, |it| it.low), values.iter().map(&range).all(|it| it.low == it.high));
        let high = if is_known { low.clone() } else { sum(&values, |it| it.high) };
        let only = values.first().copied().filter(|first| values.iter().all(|value| value == first));
        Placed { place, weight, values: Ends { low, high, is_known, only } }
    };
    series.into_iter().map(ends).collect()
}

/// The strata for each arm's lead, the second's first.
pub fn leads<T, S: Clone>(strata: &[Stratum<Ends<T, S>>]) -> [Vec<Stratum<S>>; 2] {
    both_ways(strata, |ends| ends.low.clone(), |ends| ends.high.clone())
}

pub fn are_known<T, S>(strata: &[Stratum<Ends<T, S>>]) -> bool {
    strata.iter().all(|it| it.first.is_known && it.second.is_known)
}

/// Whether any attempt differs from another in its stratum.
pub fn vary<T: PartialEq, S>(strata: &[Stratum<Ends<T, S>>]) -> bool {
    strata.iter().any(|it| it.first.only.is_none() || it.first.only != it.second.only)
}
