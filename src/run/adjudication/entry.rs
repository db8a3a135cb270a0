//! Holds what a person decided to the run and its keys, and turns it into rulings.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::queue::{Item, QueueScope, queue};
use crate::corpus::ruling::{Decision, Ruling};
use crate::grade::standard::Standard;
use crate::run::Run;
use crate::support::error::{Problem, suggest, unless};
use crate::support::names::name_of;

/// A decision on one item of the queue.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RulingEntry {
    pub id: String,
    pub decision: Decision,
    /// For `match`, which may leave out the only one that is in question; for `new_defect`, a name for it.
    #[serde(default)]
    pub defects: Vec<String>,
    /// For `false` and `new_defect`. The default is every snapshot on which the finding was made.
    #[serde(default)]
    pub snapshots: Vec<String>,
    #[serde(default)]
    pub note: String,
    pub by: String,
}

/// The rulings that `entries` make, each with its case, without those that already stand.
/// `locate` says where the entry at a position came from.
pub fn check(
    run: &Run,
    entries: &[RulingEntry],
    locate: impl Fn(usize, Problem) -> Problem,
) -> Result<Vec<(String, Ruling)>, Vec<Problem>> {
    let items = queue(run, QueueScope::Named(&entries.iter().map(|entry| entry.id.clone()).collect()))?;
    check_against(&run.grades().standard()?, &items, entries, locate)
}

/// [`check`], for a caller that already has the items that `entries` name.
pub fn check_against(
    standard: &Standard,
    items: &[Item],
    entries: &[RulingEntry],
    locate: impl Fn(usize, Problem) -> Problem,
) -> Result<Vec<(String, Ruling)>, Vec<Problem>> {
    let now = crate::support::clock::now();
    let mut known = KnownDefects::of(standard, &items.iter().map(|item| &item.case).collect());
    let items: BTreeMap<&String, &Item> = items.iter().map(|item| (&item.id, item)).collect();
    for entry in entries.iter().filter(|entry| entry.decision == Decision::NewDefect) {
        if let Some(item) = items.get(&entry.id) {
            known.accepted.entry(item.case.clone()).or_default().extend(entry.new_defect_names(item));
        }
    }
    let (mut rulings, mut problems) = (Vec::new(), Vec::new());
    let mut made: BTreeMap<&String, Vec<Ruling>> = BTreeMap::new();
    for (at, entry) in entries.iter().enumerate() {
        let Some(item) = items.get(&entry.id) else {
            let cause = format!("this run has no finding with the ID `{}`", entry.id);
            problems.push(locate(at, Problem::new(cause, "keep the IDs as they were exported, from this same run")));
            continue;
        };
        let earlier = made.entry(&item.id).or_default();
        match entry.ruling(item, &known, &now) {
            Err(problem) => problems.push(locate(at, problem)),
            Ok(ruling) if earlier.iter().any(|earlier| ruling.contradicts(earlier)) => {
                let cause = format!("finding `{}` has two different rulings", entry.id);
                problems.push(locate(at, Problem::new(cause, "keep one of them")));
            }
            Ok(ruling) => {
                let is_idle = ruling.decision == Decision::Withdrawn && item.rulings.is_empty();
                if !is_idle && !item.rulings.iter().chain(&*earlier).any(|standing| standing.covers(&ruling)) {
                    rulings.push((item.case.clone(), ruling.clone()));
                }
                earlier.push(ruling);
            }
        }
    }
    unless(problems, rulings)
}

/// By case: the IDs that its key lists, and those that people have accepted or are accepting.
struct KnownDefects {
    listed: BTreeMap<String, BTreeSet<String>>,
    accepted: BTreeMap<String, BTreeSet<String>>,
}

impl KnownDefects {
    fn of(standard: &Standard, names: &BTreeSet<&String>) -> KnownDefects {
        let cases = standard.answers.iter().filter(|(case, _)| names.contains(case));
        KnownDefects {
            listed: cases
                .clone()
                .map(|(case, answers)| (case.clone(), answers.key.defects.keys().cloned().collect()))
                .collect(),
            accepted: cases.filter_map(|(case, _)| Some((case.clone(), standard.ruled_key(case)?.accepted))).collect(),
        }
    }

    fn in_case(&self, case: &str) -> BTreeSet<&String> {
        self.listed.get(case).into_iter().chain(self.accepted.get(case)).flatten().collect()
    }
}

impl RulingEntry {
    fn ruling(&self, item: &Item, known: &KnownDefects, now: &str) -> Result<Ruling, Problem> {
        if self.by.trim().is_empty() {
            return Err(Problem::new("the ruling does not say who made it", "give your name"));
        }
        Ok(Ruling {
            text: item.text.clone(),
            file: item.file.clone(),
            snapshots: self.checked_snapshots(item)?.into_iter().collect(),
            decision: self.decision,
            defects: self.checked_defects(item, known)?.into_iter().collect(),
            considered: Some(known.in_case(&item.case).into_iter().cloned().collect()),
            by: self.by.trim().to_owned(),
            at: now.to_owned(),
            note: self.note.trim().to_owned(),
            undoes: None,
        })
    }

    /// The name that was given, or else the one that it already has, or else one made from the finding's ID.
    fn new_defect_names(&self, item: &Item) -> Vec<String> {
        match item.rulings.iter().find(|ruling| ruling.decision == Decision::NewDefect) {
            _ if !self.defects.is_empty() => self.defects.clone(),
            Some(standing) => standing.defects.clone(),
            None => vec![format!("accepted-{}", item.id.trim_start_matches("f-"))],
        }
    }

    fn checked_snapshots(&self, item: &Item) -> Result<BTreeSet<String>, Problem> {
        if self.snapshots.is_empty() {
            return Ok(item.snapshots.keys().cloned().collect());
        }
        let named = self.snapshots.iter().map(|name| {
            spelling_of(name, item.snapshots.keys()).ok_or_else(|| {
                Problem::new(
                    format!("the finding was not made on snapshot `{name}`"),
                    suggest(name, item.snapshots.keys()),
                )
            })
        });
        let named: BTreeSet<String> = named.collect::<Result<_, _>>()?;
        if !self.decision.depends_on_snapshot() && named.len() < item.snapshots.len() {
            let cause =
                format!("`{}` is about the finding's words, so it holds on every snapshot", name_of(&self.decision));
            return Err(Problem::new(cause, "name snapshots only for `false` and `new_defect`"));
        }
        Ok(named)
    }

    fn checked_defects(&self, item: &Item, known: &KnownDefects) -> Result<BTreeSet<String>, Problem> {
        let all = known.in_case(&item.case);
        match (self.decision, &self.defects[..]) {
            (Decision::Match, []) => {
                let in_question: BTreeSet<&String> = item.defects.iter().chain(&item.candidates).collect();
                let only = [&in_question, &all].into_iter().find(|ids| ids.len() == 1);
                let unnamed = || match all.is_empty() {
                    true => Problem::new("the key has no defect to match", "rule `new_defect` if the finding is true"),
                    false => Problem::new("`match` must name the defect that the finding states", suggest("", &all)),
                };
                Ok(only.ok_or_else(unnamed)?.iter().map(|id| (*id).clone()).collect())
            }
            (Decision::Match, named) => {
                let unknown =
                    |id| Problem::new(format!("case `{}` has no defect `{id}`", item.case), suggest(id, &all));
                named.iter().map(|id| spelling_of(id, all.iter().copied()).ok_or_else(|| unknown(id))).collect()
            }
            (Decision::NewDefect, []) => Ok(self.new_defect_names(item).into_iter().collect()),
            (Decision::NewDefect, [id]) => {
                match spelling_of(id.trim(), known.listed.get(&item.case).into_iter().flatten()) {
                    Some(id) => {
                        Err(Problem::new(format!("the key already has `{id}`"), "rule `match`, or choose another name"))
                    }
                    None if id.trim().is_empty() => Err(Problem::new("the new defect's name is blank", "give it one")),
                    None if id.contains([',', ';', '\n']) => Err(Problem::new(
                        "the new defect's name has a comma, a semicolon or a line break, which would part it in a sheet",
                        "give a short name, as in `stale-price`",
                    )),
                    // Another finding may have brought it in, and capitals make no second defect.
                    None => {
                        Ok([spelling_of(id.trim(), all.into_iter()).unwrap_or_else(|| id.trim().to_owned())].into())
                    }
                }
            }
            (Decision::NewDefect, _) => Err(Problem::new("`new_defect` accepts one defect", "give one name, or none")),
            (_, []) => Ok(BTreeSet::new()),
            (decision, _) => {
                let cause =
                    format!("`{}` says that the finding states no defect, yet one is named", name_of(&decision));
                Err(Problem::new(cause, "rule `match`, or name no defect"))
            }
        }
    }
}

/// Spreadsheets capitalise what is typed into them.
fn spelling_of<'a>(name: &str, valid: impl Iterator<Item = &'a String>) -> Option<String> {
    let alike: Vec<&String> = valid.filter(|valid| valid.to_lowercase() == name.to_lowercase()).collect();
    alike.iter().find(|valid| **valid == name || alike.len() == 1).map(|valid| (*valid).clone())
}
