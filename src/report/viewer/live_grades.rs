//! What the viewer keeps of a run's grades, in parts, so that a ruling costs only the parts that it changes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::priority::{Bearing, Stakes};
use crate::corpus::ruling::subject_of;
use crate::grade::findings::FindingGrade;
use crate::grade::mark::Mark;
use crate::grade::standard::{RuledKey, Standard};
use crate::grade::unit::Unit;
use crate::grade::{Graded, Outcome};
use crate::report::html::grid::Grid;
use crate::run::Run;
use crate::run::adjudication::{Item, ItemId, Sighting, awaits_ruling};
use crate::run::grade_lookup::GradeLookup;
use crate::run::grade_patch::{PlacedUnit, has_unlisted_findings};
use crate::score::tally::{ArmTally, Tally};
use crate::support::error::Problem;

pub struct LiveGrades {
    /// The stored set that they are; `None` while a run is going, when they are worked out afresh.
    pub set: Option<i64>,
    /// In the order of the schedule.
    parts: Vec<Part>,
    empty: Tally,
}

/// The findings about which something is open. Equal ones count once.
pub struct Waiting {
    /// First come those that would move the most attempts in inconclusive gates, and among them those that nobody has
    /// ruled on. Ties are in the order of the IDs, which is a shuffle.
    pub head: Vec<ItemId>,
    pub total: usize,
    /// Those that the report's count of open findings is made of.
    pub blocking: usize,
}

/// One arm's units in one case, which follow each other in the schedule.
struct Part {
    arm: String,
    case: String,
    start: usize,
    units: Vec<KeptUnit>,
    tally: ArmTally,
    findings: Vec<KeptFinding>,
}

struct KeptUnit {
    unit: Unit,
    mark: Mark,
    has_unlisted_findings: bool,
}

/// Where a finding is. Its text stays in the store.
struct KeptFinding {
    id: ItemId,
    /// Among the part's units.
    unit: usize,
    /// The same for sightings that would add nothing to each other in an [`Item`].
    variant: u64,
    /// `None` if nothing about it is open.
    bearing: Option<Bearing>,
    is_unruled: bool,
    /// It is among the report's open findings, which leave out replays and what a panel rejected.
    is_reported_open: bool,
}

/// Makes parts from grades that come in the order of the schedule.
struct PartBuilder<'a> {
    empty: &'a Tally,
    standard: &'a Standard,
    position: usize,
    parts: Vec<Part>,
    /// For the last part.
    tally: Tally,
    key: Option<RuledKey>,
}

impl<'a> PartBuilder<'a> {
    fn new(empty: &'a Tally, standard: &'a Standard) -> PartBuilder<'a> {
        let tally = Tally { arms: Default::default(), ..empty.clone() };
        PartBuilder { empty, standard, position: 0, parts: Vec::new(), tally, key: None }
    }

    fn add(&mut self, graded: Graded) {
        let Unit { arm, case, .. } = &graded.unit;
        if self.parts.last().is_none_or(|part| (&part.arm, &part.case) != (arm, case)) {
            self.start_part(arm, case);
        }
        self.tally.add(&graded);
        let Some(part) = self.parts.last_mut() else { return };
        let reported = if let Outcome::Attempt(attempt) = &graded.outcome { attempt.review.findings.len() } else { 0 };
        for (at, (snapshot, finding)) in graded.outcome.findings().into_iter().enumerate() {
            let subject = subject_of(&finding.finding);
            let rulings = self.key.as_ref().and_then(|key| key.rulings.get(&subject)).map_or(&[][..], Vec::as_slice);
            let is_unruled = awaits_ruling(finding, snapshot, rulings);
            let bearing = Bearing {
                is_in_sequence: matches!(graded.outcome, Outcome::Sequence(_)),
                may_block_wrongly: finding.finding.blocking && finding.is_open(),
                may_find_a_defect: !finding.candidates.is_empty(),
            };
            part.findings.push(KeptFinding {
                id: ItemId::of(case, &subject),
                unit: part.units.len(),
                variant: variant_of(snapshot, finding),
                bearing: (is_unruled || bearing.may_block_wrongly).then_some(bearing),
                is_unruled,
                is_reported_open: bearing.may_block_wrongly && at < reported,
            });
        }
        let Graded { unit, outcome, .. } = graded;
        part.units.push(KeptUnit {
            unit,
            mark: Mark::of(&outcome),
            has_unlisted_findings: has_unlisted_findings(&outcome),
        });
        self.position += 1;
    }

    fn start_part(&mut self, arm: &str, case: &str) {
        self.end_part();
        let own = self.empty.arms.get(arm).and_then(|arm| arm.cases.get(case)).cloned();
        let cases = own.map(|own| (case.to_owned(), own)).into_iter().collect();
        self.tally.arms.insert(arm.to_owned(), ArmTally { cases, ..ArmTally::default() });
        self.key = self.standard.ruled_key(case);
        self.parts.push(Part {
            arm: arm.to_owned(),
            case: case.to_owned(),
            start: self.position,
            units: Vec::new(),
            tally: ArmTally::default(),
            findings: Vec::new(),
        });
    }

    fn end_part(&mut self) {
        if let Some((part, (_, tally))) = self.parts.last_mut().zip(self.tally.arms.pop()) {
            part.tally = tally;
        }
    }

    fn finish(mut self) -> Vec<Part> {
        self.end_part();
        self.parts
    }
}

fn variant_of(snapshot: &str, graded: &FindingGrade) -> u64 {
    let (mut hasher, finding) = (DefaultHasher::new(), &graded.finding);
    (snapshot, finding.line, &finding.symbol, finding.blocking).hash(&mut hasher);
    (graded.grade as u8, graded.is_open(), graded.is_real, &graded.defects, &graded.candidates).hash(&mut hasher);
    hasher.finish()
}

impl Part {
    fn positions(&self) -> Range<usize> {
        self.start..self.start + self.units.len()
    }
}

impl LiveGrades {
    pub fn read(run: &Run, standard: &Standard) -> Result<LiveGrades, Problem> {
        let (grades, empty) = (run.grades(), run.grades().empty_tally()?);
        let (set, mut builder) = (grades.current_grade_set()?.map(|(set, _)| set), PartBuilder::new(&empty, standard));
        match set {
            Some(set) => grades.each_grade_in(set, 0..run.schedule().units().count(), |graded| builder.add(graded))?,
            None => grades.each_grade_under(standard, |graded| builder.add(graded))?,
        }
        Ok(LiveGrades { set, parts: builder.finish(), empty })
    }

    /// Moves on to `set`, which differs at these ascending positions, and gives the cases that they are in.
    pub fn follow(
        &mut self,
        run: &Run,
        standard: &Standard,
        set: i64,
        changed: &[usize],
    ) -> Result<BTreeSet<String>, Problem> {
        let is_changed = |part: &&mut Part| {
            changed.get(changed.partition_point(|at| *at < part.start)).is_some_and(|at| part.positions().contains(at))
        };
        let mut cases = BTreeSet::new();
        let mut builder = PartBuilder::new(&self.empty, standard);
        for part in self.parts.iter_mut().filter(is_changed) {
            builder.position = part.start;
            run.grades().each_grade_in(set, part.positions(), |graded| builder.add(graded))?;
            builder.end_part();
            *part = builder.parts.pop().ok_or_else(|| run.calls().damaged("a grade is missing"))?;
            cases.insert(part.case.clone());
        }
        self.set = Some(set);
        Ok(cases)
    }

    pub fn tally(&self, run: &Run) -> Result<Tally, Problem> {
        let mut tally = run.grades().empty_tally()?;
        for part in &self.parts {
            tally.arms.entry(part.arm.clone()).and_modify(|arm| arm.absorb(part.tally.clone()));
        }
        Ok(tally)
    }

    pub fn grid(&self) -> Grid {
        let mut grid = Grid::default();
        for repeats in self.parts.iter().flat_map(|part| part.units.chunk_by(|a, b| a.unit.work == b.unit.work)) {
            grid.add_marks(&repeats[0].unit, repeats.iter().map(|kept| (kept.mark, None)));
        }
        grid
    }

    /// The findings about which something is open, of which the head holds at most `most`.
    pub fn waiting(&self, stakes: &Stakes<'_>, most: usize) -> Waiting {
        let mut sightings = Vec::new();
        for part in &self.parts {
            let mut weights = BTreeMap::new();
            for (finding, bearing) in part.findings.iter().filter_map(|finding| Some((finding, finding.bearing?))) {
                let weight =
                    weights.entry(bearing).or_insert_with(|| stakes.moved(&part.arm, &part.case, bearing).len());
                sightings.push((finding.id, *weight, finding.is_unruled, finding.is_reported_open));
            }
        }
        sightings.sort_unstable_by_key(|(id, ..)| *id);
        let (mut ranked, mut blocking) = (Vec::new(), 0);
        for same in sightings.chunk_by(|a, b| a.0 == b.0) {
            let weight: usize = same.iter().map(|(_, weight, ..)| weight).sum();
            let is_unruled = same.iter().any(|(_, _, is_unruled, _)| *is_unruled);
            blocking += usize::from(same.iter().any(|(.., is_reported_open)| *is_reported_open));
            ranked.push((weight == 0, !is_unruled, Reverse(weight), same[0].0));
        }
        let total = ranked.len();
        if total > most {
            ranked.select_nth_unstable(most);
            ranked.truncate(most);
        }
        ranked.sort_unstable();
        Waiting { head: ranked.into_iter().map(|(.., id)| id).collect(), total, blocking }
    }

    /// What is open about this finding, wherever it was made.
    pub fn bearings(&self, id: ItemId) -> BTreeSet<Bearing> {
        let findings = self.parts.iter().flat_map(|part| &part.findings);
        findings.filter(|finding| finding.id == id).filter_map(|finding| finding.bearing).collect()
    }

    /// The units whose grades a ruling on this finding can change.
    pub fn reached_by(&self, id: ItemId, case: &str, is_whole_case: bool) -> Vec<PlacedUnit> {
        let mut reached = Vec::new();
        for part in self.parts.iter().filter(|part| part.case == case) {
            let holders: HashSet<usize> = part.findings.iter().filter(|it| it.id == id).map(|it| it.unit).collect();
            let units = part.units.iter().enumerate();
            let units = units.filter(|(at, kept)| is_whole_case || kept.has_unlisted_findings || holders.contains(at));
            reached.extend(units.map(|(at, kept)| (part.start + at, kept.unit.clone())));
        }
        reached
    }

    /// Those of `ids` that the run has. For `is_only_open`, see [`Item::of`]; it leaves none out.
    pub fn items(
        &self,
        run: &Run,
        standard: &Standard,
        ids: &BTreeSet<ItemId>,
        is_only_open: bool,
    ) -> Result<Vec<(ItemId, Item)>, Problem> {
        let (grades, mut variants) = (GradeLookup::new(run, self.set, standard)?, HashSet::new());
        let mut sightings: BTreeMap<&String, BTreeMap<ItemId, Vec<Sighting>>> = BTreeMap::new();
        for part in &self.parts {
            for unit in part.findings.chunk_by(|a, b| a.unit == b.unit) {
                let new = unit.iter().filter(|kept| ids.contains(&kept.id) && variants.insert((kept.id, kept.variant)));
                let wanted: HashSet<ItemId> = new.map(|kept| kept.id).collect();
                if wanted.is_empty() {
                    continue;
                }
                let graded = grades.grade(part.start + unit[0].unit, &part.units[unit[0].unit].unit)?;
                for (snapshot, finding) in graded.outcome.findings() {
                    let id = ItemId::of(&part.case, &subject_of(&finding.finding));
                    if wanted.contains(&id) {
                        let seen = Sighting {
                            case: part.case.clone(),
                            snapshot: snapshot.to_owned(),
                            graded: finding.clone(),
                        };
                        sightings.entry(&part.case).or_default().entry(id).or_default().push(seen);
                    }
                }
            }
        }
        let mut items = Vec::new();
        for (key, found) in sightings.into_iter().filter_map(|(case, found)| Some((standard.ruled_key(case)?, found))) {
            let item = |seen: &[Sighting]| Item::of(&key, seen, is_only_open).or_else(|| Item::of(&key, seen, false));
            items.extend(found.into_iter().filter_map(|(id, seen)| Some((id, item(&seen)?))));
        }
        Ok(items)
    }
}
