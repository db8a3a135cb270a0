//! Turns what the page sends into rulings, unless someone else has ruled meanwhile.

use serde::Deserialize;

use super::card::{Fate, fates, history};
use crate::corpus::ruling::{Decision, Ruling};
use crate::grade::standard::Standard;
use crate::run::adjudication::{self, Item, RulingEntry};
use crate::support::error::{Error, Problem};
use crate::support::names::name_of;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordedRuling {
    pub id: String,
    decision: Decision,
    #[serde(default)]
    defects: Vec<String>,
    #[serde(default)]
    snapshots: Vec<String>,
    #[serde(default)]
    note: String,
    /// The default is the name that the viewer was started with.
    by: Option<String>,
    /// How many rulings the finding had when it was shown. Without it, the ruling replaces any other.
    pub seen: Option<usize>,
    /// The defects that were shown beside it. The ruling says nothing of one that has been accepted since.
    shown: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Undoing {
    pub id: String,
    /// The ruling's place among those on the finding, from 0.
    nth: usize,
    by: Option<String>,
}

impl RecordedRuling {
    /// `None` if the same ruling already stands.
    pub fn ruling(self, standard: &Standard, item: &Item, viewer: &str) -> Result<Option<Ruling>, Error> {
        let RecordedRuling { id, decision, defects, snapshots, note, by, seen, shown } = self;
        let history = history(standard, item);
        if let Some(last) = history.last().filter(|_| seen.is_some_and(|seen| seen != history.len())) {
            let cause = format!("{} ruled `{}` on this finding after you opened it", last.by, name_of(&last.decision));
            return Err(Problem::new(cause, "open it again to see that ruling, and to change it").into());
        }
        let entry = RulingEntry { id, decision, defects, snapshots, note, by: by.unwrap_or_else(|| viewer.to_owned()) };
        let mut checked = adjudication::check_against(standard, std::slice::from_ref(item), &[entry], |_, it| it)?;
        Ok(checked.pop().map(|(_, mut ruling)| {
            if let Some((considered, shown)) = ruling.considered.as_mut().zip(shown) {
                considered.retain(|id| shown.contains(id) || ruling.defects.contains(id));
            }
            ruling
        }))
    }
}

impl Undoing {
    pub fn ruling(self, standard: &Standard, item: &Item, viewer: &str) -> Result<Option<Ruling>, Error> {
        let (history, by) = (history(standard, item), self.by.as_deref().unwrap_or(viewer).trim());
        let made = history.iter().zip(fates(&history)).nth(self.nth);
        let cause = match made.filter(|(ruling, _)| ruling.by == by && ruling.undoes.is_none()) {
            Some((ruling, Fate::Latest)) => return Ok(Some(ruling.undone(crate::support::clock::now()))),
            Some((_, Fate::Followed)) => "someone has ruled on this finding since, and that ruling stands".to_owned(),
            Some((_, Fate::Undone)) => "that ruling has already been undone".to_owned(),
            None => format!("{by} made no such ruling"),
        };
        Err(Problem::new(cause, "open the finding to rule on it again").into())
    }
}
