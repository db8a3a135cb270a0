//! Draws a sample of findings, each with a probability in proportion to how far its ruling may move a metric.
//!
//! This is priority sampling (Duffield, Lund and Thorup) with permanent random numbers: a later draw only raises
//! probabilities, so that it extends the same sample. The findings of a review share one random number. One is therefore
//! drawn only with all that matter more, and what its ruling adds to theirs is known exactly, even for a duplicate.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;

use super::AuditedMetric;
use super::frame::{FramedFinding, FramedReview, SampleStanding};
use super::outline::{is_judged, review_id};
use super::prediction::Prediction;
use crate::grade::attempt::AttemptGrade;
use crate::grade::findings::DecidedBy;
use crate::protocol::Finding;

/// What a metric that a draw is not aimed at gets, beside one that it is. No finding that matters is left without a chance.
const SIDE_SHARE: f64 = 0.03;
/// How many of a review's other findings come with its lead, on average, in a draw for precision.
const WITH_THE_LEAD: f64 = 0.4;
/// Steps of this size around a circle spread any number of points evenly.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// A run's reviews, gathered for a draw.
pub struct Population {
    pub reviews: Vec<FramedReview>,
    positions: HashMap<u64, usize>,
    accepted: BTreeSet<String>,
    arms: BTreeMap<String, ArmReviews>,
}

#[derive(Default)]
struct ArmReviews {
    /// The position of each attempt's review.
    positions: Vec<usize>,
    /// Those of the reviews that have no random number yet.
    new: Vec<usize>,
    /// Each metric's denominator.
    totals: [f64; 3],
}

impl Population {
    /// `earlier` is the frame of the last draw, and `accepted` the IDs that people have given to new defects.
    pub fn new(earlier: Vec<FramedReview>, accepted: BTreeSet<String>) -> Population {
        let positions = earlier.iter().enumerate().map(|(at, review)| (review.id, at)).collect();
        Population { reviews: earlier, positions, accepted, arms: BTreeMap::new() }
    }

    pub fn add(
        &mut self,
        [arm, case]: [&str; 2],
        attempt: &AttemptGrade,
        is_exhaustive: bool,
        id_of: impl Fn(&Finding) -> String,
    ) {
        let (review, arm) = (&attempt.review, self.arms.entry(arm.to_owned()).or_default());
        let blocking = review.findings.iter().filter(|graded| graded.finding.blocking).count();
        for (total, part) in arm.totals.iter_mut().zip([usize::from(!review.defects.is_empty()), blocking, 1]) {
            *total += part as f64;
        }
        if review.findings.is_empty() {
            return;
        }
        let id = review_id(case, review);
        let at = *self.positions.entry(id).or_insert(self.reviews.len());
        arm.positions.push(at);
        if let Some(framed) = self.reviews.get_mut(at).filter(|it| it.covers(review.defects.keys(), &self.accepted)) {
            // A known value whose ruling was taken back has to be asked for again.
            for (finding, graded) in framed.findings.iter_mut().zip(&review.findings) {
                if finding.prediction.rests_on_a_ruling() && !graded.is_ruled() {
                    (finding.standing, finding.probabilities) = (SampleStanding::Drawn, [1.0; 2]);
                }
            }
            return;
        }
        let findings = review.findings.iter().map(|graded| {
            let is_known = graded.decided_by == DecidedBy::Ruling && !graded.is_open() && graded.candidates.is_empty();
            FramedFinding {
                id: id_of(&graded.finding),
                prediction: Prediction::of(graded, review, is_exhaustive),
                is_judged: is_judged(graded),
                is_assessed: graded.decided_by == DecidedBy::Assessor,
                probabilities: [f64::from(is_known); 2],
                lead_chance: 0.0,
                is_lead: false,
                standing: if is_known { SampleStanding::Known } else { SampleStanding::Undrawn },
            }
        });
        let defects = review.defects.keys().cloned().collect();
        let mut framed = FramedReview { id, case: case.to_owned(), defects, random: 1.0, findings: findings.collect() };
        let leads = possible_leads(&framed);
        leads.iter().for_each(|at| framed.findings[*at].lead_chance = (leads.len() as f64).recip());
        match self.reviews.get_mut(at) {
            Some(outdated) => *outdated = framed,
            None => self.reviews.push(framed),
        }
        arm.new.push(at);
    }

    /// Those of `wanted` that a ruling could move, or failing that all such metrics.
    pub fn aims(&self, wanted: &[AuditedMetric]) -> Vec<AuditedMetric> {
        let has_data = |metric: &AuditedMetric| self.arms.values().any(|arm| arm.totals[*metric as usize] > 0.0);
        let among = |metrics: &[AuditedMetric]| Vec::from_iter(metrics.iter().copied().filter(has_data));
        Some(among(wanted)).filter(|aims| !aims.is_empty()).unwrap_or_else(|| among(&AuditedMetric::ALL))
    }

    /// The findings in the sample, of which several may share a row.
    pub fn drawn(&self) -> impl Iterator<Item = &FramedFinding> {
        let findings = self.reviews.iter().flat_map(|review| &review.findings);
        findings.filter(|finding| finding.standing == SampleStanding::Drawn)
    }

    /// The reviews to store. One that has not been through a draw stays outside the audit until it has.
    pub fn into_frame(self) -> Vec<FramedReview> {
        let new: BTreeSet<usize> = self.arms.into_values().flat_map(|arm| arm.new).collect();
        self.reviews.into_iter().enumerate().filter(|(at, _)| !new.contains(at)).map(|(_, review)| review).collect()
    }

    /// Adds at most `most_rows` rows to answer. A finding that `is_answered` already takes none.
    /// Says whether the sample has grown.
    pub fn draw(
        &mut self,
        most_rows: usize,
        aims: &[AuditedMetric],
        is_answered: impl Fn(&FramedFinding) -> bool,
        random: &mut Rng,
    ) -> bool {
        let sizes = self.sizes(aims);
        self.number(&sizes, random);
        // A row that many reviews share may be worth having for certain, though none of them would draw it.
        let mut shared = HashMap::<&str, f64>::new();
        for (review, sizes) in self.reviews.iter().zip(&sizes) {
            review.findings.iter().zip(sizes).for_each(|(it, size)| *shared.entry(&it.id).or_default() += size[0]);
        }
        let row_sizes = |review: &FramedReview| Vec::from_iter(review.findings.iter().map(|it| shared[it.id.as_str()]));
        let row_sizes: Vec<Vec<f64>> = self.reviews.iter().map(row_sizes).collect();

        let mut queue = Vec::new();
        for (at, review) in self.reviews.iter().enumerate() {
            let undrawn = (0..sizes[at].len()).filter(|it| review.findings[*it].standing == SampleStanding::Undrawn);
            let size = |finding: usize| sizes[at][finding][usize::from(review.findings[finding].is_lead)];
            let priority = |finding: usize| (size(finding) / review.random).max(row_sizes[at][finding]);
            queue.extend(undrawn.filter(|it| size(*it) > 0.0).map(|finding| (priority(finding), at, finding)));
        }
        // Equal priorities go by the rows' IDs, which owe nothing to arms.
        let row = |&(_, at, finding): &(f64, usize, usize)| &self.reviews[at].findings[finding].id;
        queue.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| row(a).cmp(row(b))));

        let mut asked: BTreeSet<String> = self.drawn().map(|finding| finding.id.clone()).collect();
        let (all_rows, mut threshold, mut has_grown) = (asked.len() + most_rows, 0.0, false);
        for (priority, at, finding) in queue {
            let finding = &mut self.reviews[at].findings[finding];
            if !is_answered(finding) && !asked.contains(&finding.id) {
                if asked.len() == all_rows {
                    threshold = priority;
                    break;
                }
                asked.insert(finding.id.clone());
            }
            (finding.standing, has_grown) = (SampleStanding::Drawn, true);
        }
        for ((review, sizes), row_sizes) in self.reviews.iter_mut().zip(&sizes).zip(&row_sizes) {
            for ((finding, size), row_size) in review.findings.iter_mut().zip(sizes).zip(row_sizes) {
                let is_certain = finding.standing == SampleStanding::Drawn && *row_size >= threshold;
                for (probability, size) in finding.probabilities.iter_mut().zip(size) {
                    let now = if is_certain { 1.0 } else { size / threshold.max(f64::MIN_POSITIVE) };
                    *probability = probability.max(now.min(1.0));
                }
            }
        }
        has_grown
    }

    /// For each finding of each review, how far its ruling is expected to move the metrics: if it is not the lead, and if it is.
    fn sizes(&self, aims: &[AuditedMetric]) -> Vec<Vec<[f64; 2]>> {
        let mut weights = vec![[0.0; 3]; self.reviews.len()];
        for arm in self.arms.values() {
            for at in &arm.positions {
                weights[*at].iter_mut().zip(arm.totals).for_each(|(weight, total)| *weight += total.max(1.0).recip());
            }
        }
        let by_metric = |(review, weights): (&FramedReview, &[f64; 3])| {
            let doubts = review.doubts().into_iter();
            Vec::from_iter(doubts.map(|doubts| [0, 1, 2].map(|metric| weights[metric] * doubts[metric].size())))
        };
        let sizes: Vec<Vec<[f64; 3]>> = self.reviews.iter().zip(&weights).map(by_metric).collect();
        let shares = AuditedMetric::ALL.map(|metric| {
            let total = sizes.iter().flatten().map(|sizes| sizes[metric as usize]).sum::<f64>();
            (if aims.contains(&metric) { 1.0 } else { SIDE_SHARE }) / total.max(f64::EPSILON)
        });
        let mixed = |(sizes, finding): (&[f64; 3], &FramedFinding)| {
            let ([recall, precision, false_positives], chance) =
                ([0, 1, 2].map(|it| sizes[it] * shares[it]), finding.lead_chance);
            let other = if chance > 0.0 { WITH_THE_LEAD * chance } else { 1.0 };
            [other, 1.0].map(|part| recall + false_positives + precision * part / (other + chance * (1.0 - other)))
        };
        sizes
            .iter()
            .zip(&self.reviews)
            .map(|(sizes, review)| sizes.iter().zip(&review.findings).map(mixed).collect())
            .collect()
    }

    /// Gives each new review its lead and its random number. Each number is uniform, and together they are spread evenly over an arm's
    /// reviews of every size, so that no arm and no kind of grade is left short by luck.
    fn number(&mut self, sizes: &[Vec<[f64; 2]>], random: &mut Rng) {
        let largest = |at: &usize| sizes[*at].iter().map(|size| size[1]).fold(0.0, f64::max);
        for arm in self.arms.values_mut() {
            random.shuffle(&mut arm.new);
            arm.new.sort_by(|a, b| largest(a).total_cmp(&largest(b)));
            let mut number = random.f64();
            for at in arm.new.drain(..) {
                number = (number + GOLDEN_STEP).fract();
                self.reviews[at].random = 1.0 - number;
                let leads = self.reviews[at].findings.iter_mut().filter(|finding| finding.lead_chance > 0.0);
                random.choice(Vec::from_iter(leads)).into_iter().for_each(|lead| lead.is_lead = true);
            }
        }
    }
}

/// The findings whose rulings add to precision by themselves, if there are several. Those that may be duplicates of
/// each other are left to be drawn together.
fn possible_leads(review: &FramedReview) -> Vec<usize> {
    let claims = |defect: usize| review.findings.iter().filter(|it| it.prediction.states[defect] > 0.0).count();
    let claims: Vec<usize> = (0..review.defects.len()).map(claims).collect();
    let stands_alone = |at: &usize| {
        let FramedFinding { prediction, standing, .. } = &review.findings[*at];
        let has_rival = prediction.states.iter().zip(&claims).any(|(states, claims)| *states > 0.0 && *claims > 1);
        prediction.blocking && *standing == SampleStanding::Undrawn && !has_rival
    };
    Some(Vec::from_iter((0..review.findings.len()).filter(stands_alone)))
        .filter(|leads| leads.len() > 1)
        .unwrap_or_default()
}
