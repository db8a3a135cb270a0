//! One finding as the page shows it for a ruling, and the list of a person's rulings. Neither names an arm.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use serde::Serialize;

use crate::corpus::key::Defect;
use crate::corpus::ruling::{Decision, Ruling, Subject, not_undone};
use crate::experiment::metric::Metric;
use crate::grade::standard::Standard;
use crate::run::adjudication::{Item, ItemId};
use crate::support::printable::shortened;

const LONGEST_EXCERPT: usize = 300;

#[derive(Serialize)]
pub struct Card {
    #[serde(flatten)]
    item: Item,
    /// How many rulings the run has on it. A ruling that names another number was made without seeing one.
    seen: usize,
    /// The last of those, which may be an undoing.
    latest: Option<Ruling>,
    choices: Vec<Choice>,
    tolerated: Vec<String>,
    /// The metrics of the inconclusive gates that such a finding could move, whichever arm made it.
    bears_on: BTreeSet<Metric>,
}

/// A defect that the finding may be held to state.
#[derive(Serialize)]
struct Choice {
    id: String,
    /// From 1. A defect keeps its number whatever is accepted or undone later.
    number: usize,
    #[serde(flatten)]
    defect: Defect,
    /// The finding's snapshots that have it.
    snapshots: Vec<String>,
}

/// The run's rulings on one finding, oldest first.
pub fn history<'a>(standard: &'a Standard, item: &'a Item) -> Vec<&'a Ruling> {
    let subject = (item.text.clone(), item.file.clone());
    standard.rulings_in(&item.case).filter(|ruling| ruling.is_on(&subject)).collect()
}

impl Card {
    pub fn of(standard: &Standard, item: Item, bears_on: BTreeSet<Metric>) -> Option<Card> {
        let (answers, key) = (standard.answers.get(&item.case)?, standard.ruled_key(&item.case)?.key);
        let rulings = answers.precedents.iter().chain(standard.rulings_in(&item.case));
        let accepted = rulings.filter(|it| it.decision == Decision::NewDefect).flat_map(|it| &it.defects);
        let ids: IndexSet<&String> = answers.key.defects.keys().chain(accepted).collect();
        let choice = |(id, number): (&String, usize)| {
            let has_it = |name: &&String| key.snapshots.get(*name).is_some_and(|it| it.defects.contains(id));
            let snapshots = item.snapshots.keys().filter(has_it).cloned().collect();
            Some(Choice { id: id.clone(), number, defect: key.defects.get(id)?.clone(), snapshots })
        };
        let choices = ids.into_iter().zip(1..).filter_map(choice).collect();
        let history = history(standard, &item);
        let (seen, latest) = (history.len(), history.last().copied().cloned());
        Some(Card { item, seen, latest, choices, tolerated: key.tolerated, bears_on })
    }
}

#[derive(Serialize)]
pub struct OwnRuling<'a> {
    id: String,
    /// Its place among the run's rulings on that finding, from 0.
    nth: usize,
    case: &'a str,
    excerpt: String,
    decision: Decision,
    defects: &'a [String],
    note: &'a str,
    at: &'a str,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// The last on its finding, so it can be undone.
    Latest,
    Followed,
    Undone,
}

/// What has become of each ruling in a finding's history.
pub fn fates(history: &[&Ruling]) -> Vec<Fate> {
    let mut fates = vec![Fate::Undone; history.len()];
    for (age, at) in not_undone(history).into_iter().rev().enumerate() {
        fates[at] = if age == 0 { Fate::Latest } else { Fate::Followed };
    }
    fates
}

/// Newest first.
pub fn rulings_by<'a>(standard: &'a Standard, by: &str) -> Vec<OwnRuling<'a>> {
    let mut histories: BTreeMap<(&String, Subject), Vec<&Ruling>> = BTreeMap::new();
    for (case, ruling) in &standard.rulings {
        histories.entry((case, ruling.subject())).or_default().push(ruling);
    }
    let mut own = Vec::new();
    for ((case, subject), history) in histories {
        let id = ItemId::of(case, &subject).to_string();
        let made = history.iter().zip(fates(&history)).enumerate();
        own.extend(made.filter(|(_, (ruling, _))| ruling.by == by && ruling.undoes.is_none()).map(
            |(nth, (ruling, fate))| OwnRuling {
                id: id.clone(),
                nth,
                case,
                excerpt: shortened(&ruling.text, LONGEST_EXCERPT),
                decision: ruling.decision,
                defects: &ruling.defects,
                note: &ruling.note,
                at: &ruling.at,
                fate,
            },
        ));
    }
    own.sort_by(|a, b| b.at.cmp(a.at));
    own
}
