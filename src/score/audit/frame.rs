//! All the findings that a sample was drawn from, as they were predicted then, each with its probability.
//!
//! A frame is stored under these names. Its predictions never change: a regrade that had learnt from the rulings would
//! otherwise hide the very errors that they show.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::AuditedMetric;
use super::prediction::{Doubt, Prediction, ReviewTotals};

/// Errors in open findings show in any sample. It is those in decided ones that may hide, so they count for more in
/// the size of an error that was not seen.
const OPEN_ERRORS_HIDE: f64 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FramedReview {
    pub id: u64,
    pub case: String,
    pub defects: Vec<String>,
    /// Uniform from 0 to 1. A finding is drawn if its probability is above it.
    pub random: f64,
    /// In the order of the reply.
    pub findings: Vec<FramedFinding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FramedFinding {
    /// That of its row in a sheet.
    pub id: String,
    #[serde(flatten)]
    pub prediction: Prediction,
    /// A judge decided what it states, and an assessor whether it is true.
    pub is_judged: bool,
    pub is_assessed: bool,
    /// That it is in the sample, over all draws so far: if it is not its review's lead, and if it is.
    pub probabilities: [f64; 2],
    /// Precision gains more from one finding each of many reviews than from whole reviews. So one finding of a review,
    /// picked at random, is its lead and far likelier to be drawn than the rest. This is the chance that it was picked.
    pub lead_chance: f64,
    pub is_lead: bool,
    pub standing: SampleStanding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleStanding {
    /// A ruling had settled it before it could be drawn.
    Known,
    Drawn,
    Undrawn,
}

impl FramedFinding {
    /// Given the pick of its review's lead, a finding is drawn only with all that are likelier.
    pub fn probability_given_lead(&self) -> f64 {
        self.probabilities[usize::from(self.is_lead)]
    }

    pub fn overall_probability(&self) -> f64 {
        self.probabilities[0] + self.lead_chance * (self.probabilities[1] - self.probabilities[0])
    }

    /// Precision is a sum over findings, so each may stand for others by itself. In the other metrics what one adds
    /// depends on those before it.
    pub fn probability_in(&self, metric: AuditedMetric) -> f64 {
        if metric == AuditedMetric::Precision { self.overall_probability() } else { self.probability_given_lead() }
    }
}

impl FramedReview {
    pub fn doubts(&self) -> Vec<[Doubt; 3]> {
        Doubt::of_each(&Vec::from_iter(self.findings.iter().map(|finding| &finding.prediction)))
    }

    /// Whether it predicted each of `defects`, but for those that people have accepted.
    pub fn covers<'a>(&self, defects: impl IntoIterator<Item = &'a String>, accepted: &BTreeSet<String>) -> bool {
        defects.into_iter().all(|id| self.defects.contains(id) || accepted.contains(id))
    }
}

/// A run's sample, as far as it is in force.
#[derive(Clone)]
pub struct Audit {
    pub frame: Arc<Frame>,
    /// How many draws have had rulings.
    pub draws: u32,
    /// The IDs that people have given to new defects.
    pub accepted: BTreeSet<String>,
}

/// The framed reviews by ID, with the sums that every estimate needs.
pub struct Frame(HashMap<u64, SummedReview>);

pub struct SummedReview {
    pub review: FramedReview,
    pub doubts: Vec<[Doubt; 3]>,
    pub predicted: ReviewTotals,
    /// None of its findings is drawn, or had a ruling when it was framed.
    pub is_undrawn: bool,
    /// By metric: for the undrawn findings that a grader decided, and for the open ones.
    pub undrawn: [[Undrawn; 2]; 3],
}

/// Sums over findings that were not drawn.
#[derive(Clone, Copy, Default)]
pub struct Undrawn {
    pub size: f64,
    /// For a fall and for a rise: how likely an error is, and that times what one in the sample would stand for.
    pub likelihood: [f64; 2],
    pub stands_for: [f64; 2],
}

impl Undrawn {
    pub fn add(&mut self, other: &Undrawn, weight: f64) {
        self.size += weight * other.size;
        for way in 0..2 {
            self.likelihood[way] += weight * other.likelihood[way];
            self.stands_for[way] += weight * weight * other.stands_for[way];
        }
    }
}

impl Frame {
    pub fn new(reviews: Vec<FramedReview>) -> Frame {
        Frame(reviews.into_iter().map(|review| (review.id, SummedReview::of(review))).collect())
    }
}

impl Audit {
    /// `None` if no draw has covered this review of a snapshot with these defects.
    pub fn review(&self, id: u64, defects: &[String]) -> Option<&SummedReview> {
        self.frame.0.get(&id).filter(|summed| summed.review.covers(defects, &self.accepted))
    }
}

impl SummedReview {
    fn of(review: FramedReview) -> SummedReview {
        let (doubts, mut undrawn) = (review.doubts(), [[Undrawn::default(); 2]; 3]);
        let is_undrawn = |finding: &FramedFinding| finding.standing == SampleStanding::Undrawn;
        for (finding, own) in review.findings.iter().zip(&doubts).filter(|(finding, _)| is_undrawn(finding)) {
            for metric in AuditedMetric::ALL {
                let (doubt, probability) = (own[metric as usize], finding.probability_in(metric));
                let error = metric.of_one_error(review.defects.len());
                let likelihood =
                    doubt.variance.map(|it| f64::from(it) * if doubt.is_open { OPEN_ERRORS_HIDE } else { 1.0 });
                let others = (1.0 - probability) / probability.max(f64::EPSILON);
                let sums =
                    Undrawn { size: doubt.size(), likelihood, stands_for: likelihood.map(|it| it * error * others) };
                undrawn[metric as usize][usize::from(doubt.is_open)].add(&sums, 1.0);
            }
        }
        SummedReview {
            predicted: ReviewTotals::of(review.findings.iter().map(|finding| &finding.prediction), |_| true),
            is_undrawn: review.findings.iter().all(|it| is_undrawn(it) && !it.prediction.rests_on_a_ruling()),
            review,
            doubts,
            undrawn,
        }
    }
}
