//! A run's audit by sample: its draws, the rows that still await a person, and how much of it is in force.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::ItemId;
use crate::corpus::key::Key;
use crate::corpus::ruling::{Decision, Ruling, subject_of};
use crate::experiment::metric::Metric;
use crate::files::tree::Blob;
use crate::grade::Outcome;
use crate::grade::standard::Standard;
use crate::run::Run;
use crate::score::audit::AuditedMetric;
use crate::score::audit::draw::Population;
use crate::score::audit::frame::{Audit, Frame, FramedFinding, FramedReview};
use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;

/// One draw, as it is stored.
#[derive(Serialize, Deserialize)]
struct Draw {
    at: String,
    /// The most rows that were asked for, and the metrics that they were weighted for.
    most_rows: usize,
    metrics: Vec<Metric>,
    /// How many rulings the run had then.
    rulings: usize,
    /// The blob that holds every finding's prediction and probability.
    frame: Digest,
    /// What those predictions were of.
    descriptions: Descriptions,
    has_grown: bool,
    /// All the rows of the sample so far, and those that were blank once it was drawn.
    rows: BTreeMap<String, SampleQuestion>,
    blank: BTreeSet<String>,
}

/// The digest of each defect's description, by case and ID.
#[derive(Serialize, Deserialize)]
struct Descriptions(BTreeMap<String, BTreeMap<String, Digest>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleQuestion {
    /// Which of the key's defects it states. `no_match` answers that.
    States,
    /// The same, and if it states none, whether it is true.
    StatesOrTrue,
}

#[derive(Clone, Debug, Serialize)]
pub struct SampleRow {
    pub id: String,
    pub question: SampleQuestion,
    pub is_answered: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct SampleProgress {
    /// In the order of their IDs, which owes nothing to arms or grades.
    pub rows: Vec<SampleRow>,
    pub draws: usize,
    /// What the last draw was weighted for.
    pub metrics: Vec<Metric>,
}

pub struct Drawn {
    /// How many of the blank rows are new.
    pub added: usize,
    pub blank: Vec<SampleRow>,
    /// What the sample is weighted for.
    pub metrics: Vec<Metric>,
}

/// The frame that was last read, since each report of a run needs the same one.
#[derive(Default)]
pub struct LastFrame(Mutex<Option<(FrameSource, Arc<Frame>)>>);

/// A stored frame, and the cases that it no longer speaks for.
#[derive(PartialEq)]
struct FrameSource {
    blob: Digest,
    reworded: BTreeSet<String>,
}

/// The rows that have a ruling, each with the most that it answers.
struct AnsweredRows(HashMap<String, SampleQuestion>);

impl SampleQuestion {
    pub fn in_words(self) -> &'static str {
        match self {
            SampleQuestion::States => "Does it state a defect of the key? Rule `match` and name it, or `no_match`.",
            SampleQuestion::StatesOrTrue => {
                "Does it state a defect of the key? Rule `match` and name it. If not, is it true? \
                 Rule `new_defect`, `tolerated` or `false`."
            }
        }
    }
}

impl Descriptions {
    fn of(standard: &Standard) -> Descriptions {
        let digests =
            |key: &Key| key.defects.iter().map(|(id, it)| (id.clone(), Digest::of(&it.description))).collect();
        Descriptions(standard.answers.iter().map(|(case, answers)| (case.clone(), digests(&answers.key))).collect())
    }
}

impl FrameSource {
    /// A reworded defect may be another one under the same ID, of which neither predictions nor rulings say anything.
    fn of(draw: &Draw, now: &Descriptions) -> FrameSource {
        let is_reworded = |case: &String, id: &String, then: &Digest| {
            now.0.get(case).and_then(|defects| defects.get(id)).is_some_and(|now| now != then)
        };
        let cases = draw.descriptions.0.iter();
        let reworded = cases.filter(|(case, defects)| defects.iter().any(|(id, then)| is_reworded(case, id, then)));
        FrameSource { blob: draw.frame, reworded: reworded.map(|(case, _)| case.clone()).collect() }
    }

    fn read(&self, run: &Run) -> Result<Vec<FramedReview>, Problem> {
        let mut reviews: Vec<FramedReview> =
            serde_json::from_str(&run.store.text(self.blob)?).map_err(|error| run.store.damaged(error))?;
        reviews.retain(|review| !self.reworded.contains(&review.case));
        Ok(reviews)
    }
}

impl AnsweredRows {
    fn of(standard: &Standard) -> AnsweredRows {
        let with_precedents = standard.answers.iter().filter(|(_, it)| !it.precedents.is_empty()).map(|(case, _)| case);
        let cases: BTreeSet<&String> = standard.rulings.iter().map(|(case, _)| case).chain(with_precedents).collect();
        let mut rows = HashMap::new();
        for (case, ruled) in cases.into_iter().filter_map(|case| Some((case, standard.ruled_key(case)?))) {
            for (subject, rulings) in ruled.rulings.iter().filter(|(_, rulings)| !rulings.is_empty()) {
                let says_if_true = ruled.key.exhaustive || rulings.iter().any(|it| it.decision != Decision::NoMatch);
                let question = if says_if_true { SampleQuestion::StatesOrTrue } else { SampleQuestion::States };
                rows.insert(ItemId::of(case, subject).to_string(), question);
            }
        }
        AnsweredRows(rows)
    }

    fn has(&self, id: &str, question: SampleQuestion) -> bool {
        self.0.get(id).is_some_and(|answered| *answered >= question)
    }

    fn blank_among(&self, rows: &BTreeMap<String, SampleQuestion>) -> BTreeSet<String> {
        rows.iter().filter(|(id, question)| !self.has(id, **question)).map(|(id, _)| id.clone()).collect()
    }
}

/// Draws a sample, or extends it, so that up to `most_rows` rows are blank. It is weighted for `metric`, or else for the
/// metrics of the gates and the primary one.
///
/// While rows are blank it adds none, unless `most_rows` is larger than last time. So to repeat a command is no new draw.
pub fn draw(run: &Run, most_rows: usize, metric: Option<AuditedMetric>) -> Result<Drawn, Problem> {
    let (wanted, standard) = (metric.map_or_else(|| metrics_in_question(run), |it| vec![it]), run.grades().standard()?);
    let (answered, last) = (AnsweredRows::of(&standard), run.store.draws::<Draw>()?.pop());
    let was_blank = last.as_ref().map(|last| answered.blank_among(&last.rows)).unwrap_or_default();
    if let Some(last) = last.as_ref().filter(|last| !was_blank.is_empty() && most_rows <= last.most_rows) {
        return Ok(Drawn { added: 0, blank: blank_rows(&last.rows, &was_blank), metrics: last.metrics.clone() });
    }

    let descriptions = Descriptions::of(&standard);
    let earlier = last.as_ref().map(|last| FrameSource::of(last, &descriptions).read(run)).transpose()?;
    let mut population = Population::new(earlier.unwrap_or_default(), accepted(&standard.rulings));
    run.grades().each_grade(|graded| {
        let (arm, case) = (&graded.unit.arm, &graded.unit.case);
        if let Outcome::Attempt(attempt) = &graded.outcome {
            let is_exhaustive = standard.answers.get(case).is_some_and(|answers| answers.key.exhaustive);
            population.add([arm, case], attempt, is_exhaustive, |it| ItemId::of(case, &subject_of(it)).to_string());
        }
    })?;
    let aims = population.aims(&wanted);
    let asks_truth = aims.iter().any(|aim| *aim != AuditedMetric::Recall);
    let question = |finding: &FramedFinding| match asks_truth && finding.prediction.blocking {
        true => SampleQuestion::StatesOrTrue,
        false => SampleQuestion::States,
    };
    let rows_of = |population: &Population| {
        let mut rows = BTreeMap::new();
        for finding in population.drawn() {
            let asked = rows.entry(finding.id.clone()).or_insert(SampleQuestion::States);
            *asked = question(finding).max(*asked);
        }
        rows
    };
    let room = most_rows.saturating_sub(answered.blank_among(&rows_of(&population)).len());
    let seed = getrandom::u64().map_err(|error| {
        Problem::new(format!("the system gave no random number: {error}"), "try again").of_harness()
    })?;
    let is_answered = |finding: &FramedFinding| answered.has(&finding.id, question(finding));
    let has_grown = room > 0 && population.draw(room, &aims, is_answered, &mut fastrand::Rng::with_seed(seed));

    let rows = rows_of(&population);
    let (blank, metrics) = (answered.blank_among(&rows), Vec::from_iter(aims.iter().map(|aim| aim.metric())));
    let drawn = Drawn { added: blank.difference(&was_blank).count(), blank: blank_rows(&rows, &blank), metrics };
    if has_grown || blank != was_blank {
        let (at, frame) = (crate::support::clock::now(), run.store.put(&Blob::new(to_json(&population.into_frame())))?);
        let (rulings, metrics) = (standard.rulings.len(), drawn.metrics.clone());
        run.store.add_draw(&Draw { at, most_rows, metrics, rulings, frame, descriptions, has_grown, rows, blank })?;
    }
    Ok(drawn)
}

fn blank_rows(rows: &BTreeMap<String, SampleQuestion>, blank: &BTreeSet<String>) -> Vec<SampleRow> {
    let rows = rows.iter().filter(|(id, _)| blank.contains(*id));
    rows.map(|(id, question)| SampleRow { id: id.clone(), question: *question, is_answered: false }).collect()
}

fn metrics_in_question(run: &Run) -> Vec<AuditedMetric> {
    let gates = run.experiment().all_gates();
    let gated = gates.iter().flat_map(|gate| gate.flattened()).filter_map(|gate| gate.metric);
    let wanted = gated.chain([run.experiment().primary().1]).filter_map(AuditedMetric::of);
    wanted.collect::<BTreeSet<_>>().into_iter().collect()
}

/// `None` if no sample was drawn.
pub fn progress(run: &Run) -> Result<Option<SampleProgress>, Problem> {
    let draws = run.store.draws::<Draw>()?;
    let Some(last) = draws.last() else { return Ok(None) };
    let answered = AnsweredRows::of(&run.grades().standard()?);
    let row = |(id, question): (&String, &SampleQuestion)| SampleRow {
        id: id.clone(),
        question: *question,
        is_answered: answered.has(id, *question),
    };
    Ok(Some(SampleProgress {
        rows: last.rows.iter().map(row).collect(),
        draws: draws.len(),
        metrics: last.metrics.clone(),
    }))
}

/// The sample as of the last draw that someone has begun to rule on. To withdraw a ruling does not undo that.
pub fn in_force(run: &Run) -> Result<Option<Audit>, Problem> {
    let draws = run.store.draws::<Draw>()?;
    if draws.is_empty() {
        return Ok(None);
    }
    let standard = run.grades().standard()?;
    let rulings = &standard.rulings;
    let ends = draws.iter().skip(1).map(|next| next.rulings).chain([rulings.len()]);
    let (mut last, mut looks, mut has_grown) = (None, 0, false);
    for (draw, end) in draws.iter().zip(ends) {
        let is_asked =
            |(case, it): &(String, Ruling)| draw.blank.contains(&ItemId::of(case, &it.subject()).to_string());
        has_grown |= draw.has_grown;
        if draw.blank.is_empty() || rulings.get(draw.rulings..end).unwrap_or_default().iter().any(is_asked) {
            (last, looks) = (Some(draw), looks + u32::from(std::mem::take(&mut has_grown)));
        }
    }
    let Some(last) = last else { return Ok(None) };
    let mut cached = run.last_frame.0.lock().unwrap_or_else(PoisonError::into_inner);
    let source = FrameSource::of(last, &Descriptions::of(&standard));
    let frame = match cached.take().filter(|(known, _)| *known == source) {
        Some((_, frame)) => frame,
        None => Arc::new(Frame::new(source.read(run)?)),
    };
    *cached = Some((source, Arc::clone(&frame)));
    Ok(Some(Audit { frame, draws: looks, accepted: accepted(rulings) }))
}

fn accepted(rulings: &[(String, Ruling)]) -> BTreeSet<String> {
    let accepting = rulings.iter().filter(|(_, ruling)| ruling.decision == Decision::NewDefect);
    accepting.flat_map(|(_, ruling)| ruling.defects.iter().cloned()).collect()
}
