//! Seeded runs of two equal reviewers whose graders err, and a person who rules on what is drawn from them.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::json;

use crate::experiment::Mode;
use crate::grade::Outcome;
use crate::grade::attempt::{AttemptGrade, Status};
use crate::grade::findings::{DecidedBy, Detection, FindingGrade, Grade, ReviewGrade};
use crate::grade::unit::{Unit, Work};
use crate::protocol::{Finding, Verdict};
use crate::score::analysis::Analysis;
use crate::score::audit::AuditedMetric;
use crate::score::audit::draw::Population;
use crate::score::audit::frame::{Audit, Frame};
use crate::score::tally::{ArmTally, CaseTally, Tally, unpriced};

pub const ARMS: [&str; 2] = ["pre", "post"];
/// The chance that a finding near a defect states it.
const RECALL: f64 = 0.5;
/// A review's unlisted findings are each real with one of these chances, so they tend to be right or wrong together.
const REAL: [f64; 2] = [0.2, 0.8];

/// Each review has a finding near each defect of its case. The graders err only on the arm `post`.
#[derive(Clone, Copy)]
pub struct Graders {
    pub metric: AuditedMetric,
    pub defects: usize,
    pub unlisted: usize,
    /// A finding that states a defect comes twice, and the graders treat both alike.
    pub has_duplicates: bool,
    /// Judge, with an assessor for unlisted findings; or matcher, with none.
    pub by: DecidedBy,
    /// The share of findings near a defect that are left undecided, and the probability that they are given.
    pub undecided: (f64, f64),
    /// The share of decisions that wrongly favour the arm; if negative, that wrongly count against it.
    pub bias: f64,
    /// The chance that the person leaves blank a row which would count against `post`.
    pub withheld: f64,
}

struct TrueFinding {
    automatic: FindingGrade,
    ruled: FindingGrade,
    is_withheld: bool,
}

pub struct AuditedRun {
    graders: Graders,
    /// Each attempt's arm, case and findings.
    attempts: Vec<(&'static str, String, Vec<TrueFinding>)>,
    population: Population,
    draws: u32,
}

impl Graders {
    /// The long-run value of the metric, in both arms.
    pub fn truth(&self) -> f64 {
        let all_real = REAL.iter().map(|real| real.powi(self.unlisted as i32)).sum::<f64>() / 2.0;
        match self.metric {
            AuditedMetric::Recall | AuditedMetric::Precision => RECALL,
            AuditedMetric::FalsePositives => 1.0 - RECALL.powi(self.defects as i32) * all_real,
        }
    }

    /// `blank` is an unlisted finding that nobody has decided.
    fn review(&self, is_post: bool, blank: &FindingGrade, random: &mut Rng) -> Vec<TrueFinding> {
        let (mut findings, real) = (Vec::new(), REAL[random.usize(..2)]);
        for at in 0..self.defects + self.unlisted {
            let defect = (at < self.defects).then(|| at.to_string());
            let is_true = random.f64() < if defect.is_some() { RECALL } else { real };
            // Half of the findings can be misjudged in any one direction.
            let is_misjudged = is_post && is_true == (self.bias < 0.0) && random.f64() < 2.0 * self.bias.abs();
            let decided = |is_true: bool, by: DecidedBy| match (&defect, is_true, by) {
                (Some(id), true, _) => {
                    FindingGrade { grade: Grade::Matched, defects: vec![id.clone()], decided_by: by, ..blank.clone() }
                }
                (_, _, DecidedBy::Matcher) => blank.clone(),
                (_, _, DecidedBy::Ruling) => {
                    FindingGrade { is_real: is_true, is_false: !is_true, decided_by: by, ..blank.clone() }
                }
                (Some(_), ..) => FindingGrade { is_false: true, decided_by: by, ..blank.clone() },
                (None, ..) => FindingGrade {
                    is_real: is_true,
                    is_false: !is_true,
                    decided_by: DecidedBy::Assessor,
                    ..blank.clone()
                },
            };
            let automatic = match defect.clone().filter(|_| random.f64() < self.undecided.0) {
                Some(id) => FindingGrade {
                    grade: Grade::Undecided,
                    candidates: vec![id],
                    probability: self.undecided.1,
                    ..blank.clone()
                },
                None => decided(is_true != is_misjudged, self.by),
            };
            for _ in 0..1 + usize::from(self.has_duplicates && is_true && defect.is_some()) {
                let finding = Finding::new("F", random.u64(..).to_string());
                findings.push(TrueFinding {
                    automatic: FindingGrade { finding: finding.clone(), ..automatic.clone() },
                    ruled: FindingGrade { finding, ..decided(is_true, DecidedBy::Ruling) },
                    is_withheld: is_post && !is_true && random.f64() < self.withheld,
                });
            }
        }
        findings
    }

    fn attempt(&self, findings: Vec<FindingGrade>) -> AttemptGrade {
        let detection = |id: String| match findings.iter().filter(|it| it.defects.contains(&id)).count() {
            0 if findings.iter().any(|it| it.candidates.contains(&id)) => (id, Detection::Undecided),
            0 => (id, Detection::Missed),
            _ => (id, Detection::Found),
        };
        let defects = (0..self.defects).map(|at| detection(at.to_string())).collect();
        let review = ReviewGrade { snapshot: "a".to_owned(), defects, findings };
        AttemptGrade { expected: Verdict::ChangesRequired, status: Status::ChangesRequired, review, panel: None }
    }
}

impl AuditedRun {
    pub fn new(graders: Graders, cases: usize, random: &mut Rng) -> AuditedRun {
        let finding = Finding::new("F", "text");
        let blank = json!({"finding": finding, "grade": "unlisted", "is_false": false, "decided_by": "matcher", "evidence": "", "probability": 0.0});
        let blank: FindingGrade = serde_json::from_value(blank).unwrap();
        let places = ARMS.into_iter().flat_map(|arm| (0..cases).map(move |case| (arm, case.to_string())));
        let attempts = places.map(|(arm, case)| (arm, case, graders.review(arm == ARMS[1], &blank, random)));
        let attempts: Vec<_> = attempts.collect();
        let mut population = Population::new(Vec::new(), BTreeSet::new());
        for (arm, case, findings) in &attempts {
            let attempt = graders.attempt(findings.iter().map(|finding| finding.automatic.clone()).collect());
            population.add([arm, case], &attempt, false, |finding| finding.text.clone());
        }
        AuditedRun { graders, attempts, population, draws: 0 }
    }

    /// Draws so many more rows, has them ruled on, and gives the tally that a report would have.
    pub fn audit(&mut self, rows: usize, random: &mut Rng) -> Tally {
        self.draws += u32::from(self.population.draw(rows, &[self.graders.metric], |_| false, random));
        let drawn: BTreeSet<&String> = self.population.drawn().map(|finding| &finding.id).collect();
        let cases = || self.attempts.iter().map(|(_, case, _)| (case.clone(), CaseTally::default())).collect();
        let frame = Arc::new(Frame::new(self.population.reviews.clone()));
        let mut tally = Tally {
            arms: ARMS.map(|arm| (arm.to_owned(), ArmTally { cases: cases(), ..ArmTally::default() })).into(),
            modes: [Mode::Single].into(),
            timeout: 1.0,
            analysis: Analysis::FIXED_SIZE,
            audit: Some(Audit { frame, draws: self.draws, accepted: BTreeSet::new() }),
            planned_repeats: 0,
            results: Default::default(),
        };
        for (arm, case, findings) in &self.attempts {
            let is_ruled = |it: &TrueFinding| drawn.contains(&it.ruled.finding.text) && !it.is_withheld;
            let findings = findings.iter().map(|it| if is_ruled(it) { &it.ruled } else { &it.automatic }.clone());
            let unit = Unit { arm: (*arm).to_owned(), case: case.clone(), work: Work::Attempt("a".into()), repeat: 1 };
            tally.add(&unpriced(unit, Outcome::Attempt(self.graders.attempt(findings.collect()))));
        }
        tally
    }
}
