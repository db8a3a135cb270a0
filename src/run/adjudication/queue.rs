//! The findings that await a person, with nothing that tells which arm made them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::spill::Spill;
use crate::corpus::ruling::{Ruling, Subject, subject_of};
use crate::grade::findings::{DecidedBy, FindingGrade, Grade};
use crate::grade::standard::RuledKey;
use crate::run::Run;
use crate::support::digest::Digest;
use crate::support::error::Problem;

#[derive(Clone, Copy, Debug)]
pub enum QueueScope<'a> {
    /// Undecided and unlisted findings on which nobody has ruled.
    Open,
    /// Every finding, so that any grade can be overruled.
    All,
    /// The items with these IDs.
    Named(&'a BTreeSet<String>),
}

/// All findings of one case that say the same thing about the same file.
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// It follows from the case, text and file, and no spreadsheet takes it for a number.
    pub id: String,
    pub case: String,
    pub text: String,
    pub file: Option<String>,
    pub lines: BTreeSet<u64>,
    pub symbols: BTreeSet<String>,
    /// Each snapshot on which it was made, with its grade there.
    pub snapshots: BTreeMap<String, Grade>,
    /// The defects that it is held to state, and those that it may state.
    pub defects: BTreeSet<String>,
    pub candidates: BTreeSet<String>,
    pub decided_by: DecidedBy,
    pub evidence: String,
    pub is_open: bool,
    /// It blocks, and nobody knows whether it is true. `no_match` leaves that so.
    pub needs_truth: bool,
    /// The assessor holds it to be real, so it is offered as a new defect.
    pub is_offered: bool,
    /// The rulings on it that stand, oldest first.
    pub rulings: Vec<Ruling>,
}

/// An item's ID in little memory. It sorts as its text does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(u64);

impl ItemId {
    pub fn of(case: &str, subject: &Subject) -> ItemId {
        let digest = Digest::of_json(&(case, subject));
        ItemId(digest.as_bytes()[..6].iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    pub fn parse(text: &str) -> Option<ItemId> {
        u64::from_str_radix(text.strip_prefix("f-")?, 16).ok().map(ItemId).filter(|id| id.to_string() == text)
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f-{:012x}", self.0)
    }
}

/// One time that a finding was made.
#[derive(Serialize, Deserialize)]
pub struct Sighting {
    pub case: String,
    pub snapshot: String,
    pub graded: FindingGrade,
}

pub fn queue(run: &Run, scope: QueueScope<'_>) -> Result<Vec<Item>, Problem> {
    items(run, scope)?.collect()
}

/// The items in the order of their IDs, which is a shuffle that owes nothing to arms or repeats. One is in memory at a time.
pub fn items(run: &Run, scope: QueueScope<'_>) -> Result<impl Iterator<Item = Result<Item, Problem>> + use<>, Problem> {
    let standard = run.grades().standard()?;
    let keys: BTreeMap<String, RuledKey> =
        standard.answers.keys().filter_map(|case| Some((case.clone(), standard.ruled_key(case)?))).collect();
    let mut spill = Spill::default();
    run.grades().each_grade(|graded| {
        let case = &graded.unit.case;
        for (snapshot, finding) in graded.outcome.findings() {
            let id = ItemId::of(case, &subject_of(&finding.finding));
            if !matches!(scope, QueueScope::Named(ids) if !ids.contains(&id.to_string())) {
                spill.add(id, &Sighting { case: case.clone(), snapshot: snapshot.to_owned(), graded: finding.clone() });
            }
        }
    })?;
    let is_only_open = matches!(scope, QueueScope::Open);
    let item = move |sightings: Vec<Sighting>| Item::of(keys.get(&sightings.first()?.case)?, &sightings, is_only_open);
    Ok(spill.groups()?.filter_map(move |sightings| sightings.map(&item).transpose()))
}

/// How many blocking findings a ruling has taken off the queue while their truth is still open, as `no_match` does.
pub fn count_ruled_yet_open(run: &Run) -> Result<usize, Problem> {
    let standard = run.grades().standard()?;
    let keys = standard.answers.keys().filter_map(|case| Some((case, standard.ruled_key(case)?)));
    let ids =
        keys.flat_map(|(case, key)| key.rulings.into_keys().map(|subject| ItemId::of(case, &subject).to_string()));
    let ruled: BTreeSet<String> = ids.collect();
    if ruled.is_empty() {
        return Ok(0);
    }
    let count = |item: Item| usize::from(item.needs_truth && !item.is_open);
    items(run, QueueScope::Named(&ruled))?.map(|item| item.map(count)).sum()
}

/// `rulings` are those that stand on it. One that is matched to a defect, or was ruled on, may be undecided about another.
pub fn awaits_ruling(finding: &FindingGrade, snapshot: &str, rulings: &[Ruling]) -> bool {
    let is_dismissed = finding.decided_by == DecidedBy::Assessor && !finding.is_real;
    let is_settled = is_dismissed || rulings.iter().any(|ruling| ruling.speaks_of(snapshot));
    (!is_settled && matches!(finding.grade, Grade::Unlisted | Grade::Undecided)) || !finding.candidates.is_empty()
}

impl Item {
    /// From the sightings of one finding. With `is_only_open`, those that await no ruling add nothing but their snapshot.
    pub fn of(key: &RuledKey, sightings: &[Sighting], is_only_open: bool) -> Option<Item> {
        let subject = subject_of(&sightings.first()?.graded.finding);
        let rulings = key.rulings.get(&subject).map_or(&[][..], Vec::as_slice);
        let is_open = |seen: &Sighting| awaits_ruling(&seen.graded, &seen.snapshot, rulings);
        let wanted = || sightings.iter().filter(|seen| !is_only_open || is_open(seen));
        let graded = || wanted().map(|seen| &seen.graded);
        let first = wanted().find(|seen| seen.graded.is_real).or_else(|| wanted().next())?;
        let mut snapshots = BTreeMap::new();
        for seen in sightings {
            // Whether it was a duplicate depends on the rest of its review.
            let grade = if seen.graded.grade == Grade::Duplicate { Grade::Matched } else { seen.graded.grade };
            if is_open(seen) || !snapshots.contains_key(&seen.snapshot) {
                snapshots.insert(seen.snapshot.clone(), grade);
            }
        }
        Some(Item {
            id: ItemId::of(&first.case, &subject).to_string(),
            case: first.case.clone(),
            text: subject.0,
            file: subject.1,
            lines: graded().filter_map(|graded| graded.finding.line).collect(),
            symbols: graded().filter_map(|graded| graded.finding.symbol.clone()).collect(),
            snapshots,
            defects: graded().flat_map(|graded| graded.defects.iter().cloned()).collect(),
            candidates: graded().flat_map(|graded| graded.candidates.iter().cloned()).collect(),
            decided_by: first.graded.decided_by,
            evidence: first.graded.evidence.clone(),
            is_open: sightings.iter().any(is_open),
            needs_truth: sightings.iter().any(|seen| seen.graded.finding.blocking && seen.graded.is_open()),
            is_offered: sightings.iter().any(|seen| seen.graded.is_real),
            rulings: rulings.to_vec(),
        })
    }
}
