//! A run as it stood at one moment, and the state that the page is sent of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;

use super::audit::AuditState;
use super::card::Card;
use super::live_grades::{LiveGrades, Waiting};
use super::priority::Stakes;
use crate::corpus::key::Key;
use crate::grade::standard::Standard;
use crate::report::RunReport;
use crate::report::html::overview::RunOverview;
use crate::report::redact::Disclosure;
use crate::report::results::RunResults;
use crate::run::Run;
use crate::run::adjudication::{Item, ItemId};
use crate::run::facts::RunFacts;
use crate::score::gates::GateResult;
use crate::score::summary::CaseSummaries;
use crate::support::digest::to_json;
use crate::support::error::Problem;

/// The page is sent the head of the queue, and more of it as that is ruled on.
const ITEMS_AT_ONCE: usize = 200;

pub struct RunReading {
    pub run: Arc<Run>,
    pub version: String,
    pub standard: Standard,
    pub grades: LiveGrades,
    facts: RunFacts,
    /// The items that have been at the head of the queue, until their case changes.
    head: HashMap<ItemId, Item>,
    /// By arm, the last report's summaries of the cases that have not changed since.
    summaries: BTreeMap<String, CaseSummaries>,
    /// The state as JSON and its gates, once they have been asked for.
    state: Option<(Bytes, Vec<GateResult>)>,
}

#[derive(Serialize)]
struct State<'a> {
    version: &'a str,
    overview: RunOverview,
    queue: Queue<'a>,
    audit: AuditState,
}

#[derive(Serialize)]
struct Queue<'a> {
    by: &'a str,
    /// Equal findings count once.
    total: usize,
    /// The report's count of blocking findings that are open, in which each time that one was made counts.
    open_findings: u64,
    /// How many of `total` those are.
    blocking: usize,
    items: Vec<Item>,
    /// By case, for those items.
    keys: BTreeMap<String, Key>,
}

impl RunReading {
    pub fn of(run: Arc<Run>) -> Result<RunReading, Problem> {
        // Read first, so that whatever is written meanwhile makes this reading out of date.
        let version = run.grades().revision()?;
        let standard = run.grades().standard()?;
        let (grades, facts) = (LiveGrades::read(&run, &standard)?, RunFacts::read(&run, &standard)?);
        Ok(RunReading {
            run,
            version,
            standard,
            grades,
            facts,
            head: HashMap::new(),
            summaries: BTreeMap::new(),
            state: None,
        })
    }

    /// Catches up with the store. Rulings cost only what they changed, whoever made them; all else is read anew.
    pub fn caught_up(mut self) -> Result<RunReading, Problem> {
        let (run, version) = (Arc::clone(&self.run), self.run.grades().revision()?);
        if version == self.version {
            return Ok(self);
        }
        let sets = self.grades.set.zip(run.grades().current_grade_set()?).map(|(before, (after, _))| [before, after]);
        let changed = sets.map(|sets| run.grades().patched_between(sets)).transpose()?.flatten();
        let Some((sets, changed)) = sets.zip(changed) else {
            drop(self);
            return RunReading::of(run);
        };
        self.standard = run.grades().standard()?;
        let (cases, followed) = rayon::join(
            || self.grades.follow(&run, &self.standard, sets[1], &changed),
            || if sets[0] == sets[1] { Ok(()) } else { self.facts.follow_rulings(&run, sets) },
        );
        let cases = followed.and(cases)?;
        self.head.retain(|_, item| !cases.contains(&item.case));
        self.summaries.values_mut().for_each(|arm| arm.retain(|case, _| !cases.contains(case)));
        Ok(RunReading { version, state: None, ..self })
    }

    pub fn state(&mut self, by: &str) -> Result<&(Bytes, Vec<GateResult>), Problem> {
        let state = self.state.take().map_or_else(|| self.work_out_state(by), Ok)?;
        Ok(self.state.insert(state))
    }

    fn work_out_state(&mut self, by: &str) -> Result<(Bytes, Vec<GateResult>), Problem> {
        let (run, standard, grades) = (&*self.run, &self.standard, &self.grades);
        let tally = grades.tally(run)?;
        let report = RunReport::with_known_cases(self.facts.clone(), standard, &tally, &self.summaries);
        self.summaries = report.arms.iter().map(|(name, arm)| (name.clone(), arm.cases.clone())).collect();
        let (gates, head) = (report.gates.clone(), &mut self.head);
        let open_findings = report.arms.values().map(|arm| arm.open_findings).sum();
        let overview = || {
            let (results, grid) = (RunResults::new(run, report, tally)?, grades.grid().rows(Disclosure::Full));
            let overview = RunOverview::of(&results, &run.folder().to_string_lossy(), grid);
            Ok::<_, Problem>((overview, AuditState::of(run, &results)?))
        };
        let queue = || {
            let stakes = Stakes::of(&gates, run.inputs().cases.keys());
            let Waiting { head: first, total, blocking } = grades.waiting(&stakes, ITEMS_AT_ONCE);
            let unread = first.iter().filter(|id| !head.contains_key(id)).copied().collect();
            head.extend(grades.items(run, standard, &unread, true)?);
            let items: Vec<Item> = first.iter().filter_map(|id| head.get(id)).cloned().collect();
            let cases: HashSet<&String> = items.iter().map(|item| &item.case).collect();
            let keys =
                cases.into_iter().filter_map(|case| Some((case.clone(), standard.ruled_key(case)?.key))).collect();
            Ok::<_, Problem>(Queue { by, total, open_findings, blocking, items, keys })
        };
        let (overview, queue) = rayon::join(overview, queue);
        let ((overview, audit), queue) = (overview?, queue?);
        Ok((to_json(&State { version: &self.version, overview, queue, audit }).into(), gates))
    }

    pub fn item(&self, id: &str) -> Result<(ItemId, Item), Problem> {
        let wanted = ItemId::parse(id).into_iter().collect();
        let unknown = || Problem::new(format!("this run has no finding with the ID `{id}`"), "open one from the page");
        self.grades.items(&self.run, &self.standard, &wanted, false)?.pop().ok_or_else(unknown)
    }

    pub fn card(&mut self, id: &str, by: &str) -> Result<Option<Card>, Problem> {
        let (gates, (id, item)) = (self.state(by)?.1.clone(), self.item(id)?);
        let stakes = Stakes::of(&gates, self.run.inputs().cases.keys());
        // Any arm's gates count, or the card would tell whose finding it is.
        let (bearings, mut bears_on) = (self.grades.bearings(id), BTreeSet::new());
        for arm in self.run.experiment().arms.keys() {
            bears_on.extend(bearings.iter().flat_map(|bearing| stakes.moved(arm, &item.case, *bearing)));
        }
        Ok(Card::of(&self.standard, item, bears_on))
    }
}
