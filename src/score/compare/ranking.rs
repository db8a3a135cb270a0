//! A run's arms in order of its primary metric, and which of them are shown to be apart.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Direction;
use super::decide::{PRIMARY_SHARE, direction, least_change, level_for};
use crate::experiment::Experiment;
use crate::experiment::metric::Metric;
use crate::score::contrast::Contrast;
use crate::score::sample::Measure;
use crate::score::stats;
use crate::score::tally::Tally;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ranking {
    pub metric: Metric,
    /// Best first, by each arm's estimate, or else the middle of its bounds. The order alone claims nothing.
    pub arms: Vec<RankedArm>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RankedArm {
    pub arm: String,
    pub value: Measure,
    /// The arms that it is shown to beat, with Holm's correction over all pairs of arms.
    pub better_than: Vec<String>,
    /// Whether the next arm is among those; null for the last.
    pub apart_from_next: Option<bool>,
}

/// Two arms by their places, with the level that they were held to.
pub struct RankedPair {
    pub places: (usize, usize),
    /// The lower-placed arm is its second.
    pub contrast: Contrast,
    pub level: f64,
    pub is_apart: bool,
}

impl Ranking {
    /// `None` unless more than two arms have data. Two are for `compare`. Controls are left out beside other arms.
    pub fn of(experiment: &Experiment, tally: &Tally, is_control: impl Fn(&str) -> bool) -> Option<Ranking> {
        let has_reviewers = !tally.arms.keys().all(|arm| is_control(arm));
        let is_ranked = |arm: &str| !(has_reviewers && is_control(arm));
        (tally.arms.len() > 2)
            .then(|| Ranking::with_pairs(experiment, tally, is_ranked).0)
            .filter(|it| it.arms.len() > 2)
    }

    pub fn with_pairs(
        experiment: &Experiment,
        tally: &Tally,
        is_ranked: impl Fn(&str) -> bool,
    ) -> (Ranking, Vec<RankedPair>) {
        let (mode, metric) = experiment.primary();
        let scopes = tally.arms.iter().map(|(name, arm)| (name, tally.scope(arm.cases.values(), mode)));
        let measured = scopes.filter(|(name, _)| is_ranked(name)).filter_map(|(name, scope)| {
            Some((name, scope.with_estimate(metric, scope.sample_for_claims(metric)?.measure()), scope))
        });
        let mut arms: Vec<_> = measured.collect();
        let badness = |it: Measure| {
            let value = it.estimate.map_or(it.low.midpoint(it.high.unwrap_or(f64::INFINITY)), |it| it.value);
            if metric.higher_is_better() { -value } else { value }
        };
        arms.sort_by(|a, b| badness(a.1).total_cmp(&badness(b.1)));

        let places = (0..arms.len()).flat_map(|lower| (0..lower).map(move |higher| (higher, lower)));
        let contrasts: Vec<_> =
            places.filter_map(|at| Some((at, Contrast::of(&arms[at.0].2, &arms[at.1].2, metric)?))).collect();
        let level = |share| level_for(tally.analysis, PRIMARY_SHARE * share);
        let held = stats::holm(&vec![1.0; contrasts.len()], |at, share| contrasts[at].1.is_clear(level(share)));
        let pairs = contrasts.into_iter().zip(held).map(|((places, contrast), held)| RankedPair {
            places,
            contrast,
            level: level(held.share),
            is_apart: held.is_rejected,
        });
        let pairs: Vec<RankedPair> = pairs.collect();

        let mut beaten = vec![Vec::new(); arms.len()];
        for RankedPair { places: (higher, lower), contrast, .. } in pairs.iter().filter(|pair| pair.is_apart) {
            match direction(metric, least_change(contrast.bounds())) {
                Direction::Better => beaten[*lower].push(*higher),
                _ => beaten[*higher].push(*lower),
            }
        }
        let ranked = arms.iter().zip(beaten).enumerate().map(|(place, ((name, value, _), beaten))| RankedArm {
            arm: String::clone(name),
            value: *value,
            apart_from_next: (place + 1 < arms.len()).then(|| beaten.contains(&(place + 1))),
            better_than: beaten.into_iter().map(|place| arms[place].0.clone()).collect(),
        });
        (Ranking { metric, arms: ranked.collect() }, pairs)
    }
}
