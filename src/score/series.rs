//! A metric's data before anything is pooled: what each attempt at each snapshot came to.

use std::collections::BTreeMap;

use super::attempt::Attempt;
use super::effort::Effort;
use super::metrics::Scope;
use super::sample::Range;
use super::stats::strata::Stratum;
use super::tally::CaseTally;
use crate::support::digest::Digest;

/// One arm's repeats of one snapshot, or its pairs or replays of one case. It is never empty.
pub type Series<'a, T> = Placed<'a, Vec<T>>;

/// A series, or what it comes to.
#[derive(Clone, Debug)]
pub struct Placed<'a, A> {
    /// The case's position in its scope, and the snapshot, which is empty for pairs and replays.
    pub place: (usize, &'a str),
    /// 1, unless the case is one of several copies.
    pub weight: f64,
    pub values: A,
}

/// What one attempt adds to a rate. `of` is 1, except in precision, where it is the attempt's findings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RatePart {
    pub hits: Range,
    pub of: f64,
}

impl From<Range> for RatePart {
    fn from(hits: Range) -> RatePart {
        RatePart { hits, of: 1.0 }
    }
}

impl<'a> Scope<'a> {
    /// How much each case counts: copies share the weight of one.
    pub fn weights(&self) -> Vec<f64> {
        let mut copies = BTreeMap::<Digest, f64>::new();
        for content in self.cases.iter().filter_map(|case| case.content).filter(|_| self.analysis.is_paired()) {
            *copies.entry(content).or_default() += 1.0;
        }
        let weight = |case: &&CaseTally| case.content.and_then(|it| copies.get(&it)).map_or(1.0, |count| count.recip());
        self.cases.iter().map(weight).collect()
    }

    fn series<T, I>(&self, of_case: impl Fn(&'a CaseTally) -> I) -> Vec<Series<'a, T>>
    where
        I: IntoIterator<Item = (&'a str, Vec<T>)>,
    {
        let cases = self.cases.iter().zip(self.weights()).enumerate();
        let series = cases.flat_map(|(at, (case, weight))| {
            of_case(case).into_iter().map(move |(name, values)| Series { place: (at, name), weight, values })
        });
        series.filter(|series| !series.values.is_empty()).collect()
    }

    /// A series for each snapshot, of the attempts that have a value.
    pub fn by_snapshot<T>(&self, value: impl Fn(&Attempt) -> Option<T>) -> Vec<Series<'a, T>> {
        let values = |attempts: &[Attempt]| values_of(attempts, &value);
        self.series(|case| case.named_snapshots(self.mode).map(|(name, attempts)| (name, values(attempts))))
    }

    pub fn by_case<T>(&self, values: impl Fn(&CaseTally) -> Vec<T>) -> Vec<Series<'a, T>> {
        self.series(|case| [("", values(case))])
    }

    /// What each unit took, as `reader` reads it within its case.
    fn by_effort<T, R: Fn(&Effort) -> Option<T>>(&self, reader: impl Fn(&CaseTally) -> R) -> Vec<Series<'a, T>> {
        self.series(|case| {
            let read = reader(case);
            let of_attempts = |attempts: &[Attempt]| values_of(attempts, |it| read(&it.effort));
            let snapshots = case.named_snapshots(self.mode).map(|(name, attempts)| (name, of_attempts(attempts)));
            let replays = case.replays.get(&self.mode).into_iter().flatten().filter_map(|it| read(&it.effort));
            snapshots.chain([("", replays.collect())]).collect::<Vec<_>>()
        })
    }

    /// The USD that each unit is known to have been billed.
    pub fn bills(&self) -> Vec<Series<'a, Range>> {
        self.by_effort(|_| bill)
    }

    /// The USD of an answer. Failing is never cheaper: a unit that gave none may cost as much as the dearest answer on
    /// its case, and any amount if the case has none.
    pub fn costs(&self) -> Vec<Series<'a, Range>> {
        self.by_effort(|case| {
            let answered = case.efforts(self.mode).filter(Effort::is_answered).filter_map(|effort| bill(&effort));
            let dearest = answered.map(|usd| usd.high).reduce(f64::max).unwrap_or(f64::INFINITY);
            move |effort: &Effort| {
                bill(effort)
                    .map(|usd| if effort.is_answered() { usd } else { Range { high: usd.high.max(dearest), ..usd } })
            }
        })
    }

    /// The seconds to an answer. A unit that gave none might have taken no time, or `longest`.
    pub fn seconds(&self, longest: f64) -> Vec<Series<'a, Range>> {
        let unknown = Range { low: 0.0, high: longest };
        self.by_effort(|_| move |effort: &Effort| Some(effort.seconds.map_or(unknown, Range::exactly)))
    }
}

/// A list that grows by steps takes as much memory again.
fn values_of<T>(attempts: &[Attempt], value: impl Fn(&Attempt) -> Option<T>) -> Vec<T> {
    let mut values = Vec::with_capacity(attempts.len());
    values.extend(attempts.iter().filter_map(value));
    values
}

fn bill(effort: &Effort) -> Option<Range> {
    let high = if effort.is_billed_in_full() { effort.usd } else { f64::INFINITY };
    effort.is_called.then_some(Range { low: effort.usd, high })
}

/// Sets each series beside the other arm's of the same snapshot. The scopes must hold the same cases in the same order.
pub fn paired<'a, A>(first: Vec<Placed<'a, A>>, second: Vec<Placed<'a, A>>) -> Vec<Stratum<A>> {
    let mut others: BTreeMap<_, _> = second.into_iter().map(|series| (series.place, series.values)).collect();
    let stratum = |series: Placed<'_, A>, second| Stratum { first: series.values, second, weight: series.weight };
    first.into_iter().filter_map(|series| others.remove(&series.place).map(|second| stratum(series, second))).collect()
}
