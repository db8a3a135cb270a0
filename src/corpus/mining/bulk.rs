//! Mines many fixes: the likeliest first, until there are enough cases, and then a control for each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;
use serde::Serialize;

use super::Miner;
use super::blame::{Blame, only_move_or_reformat};
use super::change::Change;
use super::controls::FixedLines;
use super::draft::{CaseDraft, CasePlan, MinedCase, PlannedDefect};
use super::drafter::{Drafted, Drafter};
use super::fix::Fix;
use super::mined::MinedCorpus;
use super::origin::Traced;
use super::suggest::{is_about_tooling, likely_fixes};
use super::testing::TestRunner;
use super::warnings::about_fix;
use super::wording::KeyWording;
use crate::corpus::authoring;
use crate::corpus::code::paths::is_program;
use crate::corpus::reference::{OriginEvidence, short};
use crate::sandbox::stage::blocking;
use crate::support::error::Problem;

/// A commit that changes more lines of code than this does more than repair one defect.
const LARGEST_FIX: usize = 150;

pub struct Quota {
    pub count: usize,
    /// One for each case, if it is not given.
    pub controls: Option<usize>,
    /// Only fixes from this time on, in seconds since 1970.
    pub since: Option<i64>,
    pub only_proved: bool,
    pub jobs: usize,
}

#[derive(Default, Serialize)]
pub struct MiningOutcome {
    pub cases: Vec<MinedCase>,
    pub controls: Vec<MinedCase>,
    /// Cases of earlier mining that gained a defect.
    pub extended: Vec<MinedCase>,
    pub skipped: Vec<Skipped>,
    /// The likely fixes in the history, whether or not they were needed.
    pub likely_fixes: usize,
    /// Why the drafter stopped, and mining with it.
    pub stopped: Option<String>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub commit: String,
    pub subject: String,
    pub reason: String,
}

pub struct Bulk<'a> {
    miner: &'a Arc<Miner>,
    quota: Quota,
    runner: Option<&'a TestRunner>,
    drafter: Option<&'a Drafter<'a>>,
    corpus: MinedCorpus,
    /// The subject of each likely fix that is still to be decided.
    open: HashMap<String, String>,
    blames: HashMap<String, Result<(Arc<Fix>, Blame), String>>,
    traces: HashMap<String, Result<Arc<Traced>, String>>,
    outcome: MiningOutcome,
}

impl Miner {
    /// `watch` is shown the outcome after each fix.
    pub async fn mine(
        self: &Arc<Miner>,
        quota: Quota,
        runner: Option<&TestRunner>,
        drafter: Option<&Drafter<'_>>,
        watch: &dyn Fn(&MiningOutcome),
    ) -> Result<MiningOutcome, Vec<Problem>> {
        let all = likely_fixes(self.repository(), "HEAD", None)?;
        let (miner, commits) = (Arc::clone(self), Vec::from_iter(all.iter().map(|fix| fix.commit.clone())));
        let fixed = blocking(move || miner.fixed_lines(commits.iter().map(String::as_str))).await?;
        let likely = Vec::from_iter(all.into_iter().filter(|fix| quota.since.is_none_or(|since| fix.time >= since)));
        let mut bulk = Bulk {
            corpus: MinedCorpus::read(&self.settings.corpus)?,
            open: likely.iter().map(|fix| (fix.commit.clone(), fix.subject.clone())).collect(),
            outcome: MiningOutcome { likely_fixes: likely.len(), ..MiningOutcome::default() },
            blames: HashMap::new(),
            traces: HashMap::new(),
            miner: self,
            quota,
            runner,
            drafter,
        };
        let queue = Vec::from_iter(likely.iter().map(|fix| fix.commit.as_str()));
        for (at, commit) in queue.iter().enumerate() {
            watch(&bulk.outcome);
            if bulk.outcome.cases.len() >= bulk.quota.count || bulk.outcome.stopped.is_some() {
                break;
            } else if !bulk.open.contains_key(*commit) {
                continue;
            } else if let Some(reason) = bulk.earlier_decision(commit) {
                bulk.skip(commit, reason);
                continue;
            } else if !bulk.traces.contains_key(*commit) {
                let next = queue[at..].iter().copied().filter(|commit| bulk.is_untraced(commit));
                bulk.trace_all(&Vec::from_iter(next.take(bulk.quota.jobs * 2))).await;
            }
            match bulk.traces[*commit].clone() {
                Ok(traced) => bulk.place(traced, &fixed).await?,
                Err(reason) => bulk.skip(commit, reason),
            }
        }
        bulk.add_controls(fixed).await?;
        Ok(bulk.outcome)
    }

    fn blame_if_fit(&self, commit: &str, subject: &str) -> Result<(Arc<Fix>, Blame), String> {
        if is_about_tooling(subject) {
            return Err("it is about types, tests, documentation or tools, and not about behaviour".to_owned());
        }
        let fix = self.read_fix(commit).map_err(|problem| problem.cause)?;
        let program = Vec::from_iter(fix.code.iter().filter(|edit| is_program(&edit.path)));
        if program.is_empty() {
            return Err("it changes only settings, packaging or examples".to_owned());
        } else if program.iter().all(|edit| edit.only_reformats()) {
            return Err("it changes only comments or layout".to_owned());
        } else if fix.changed_lines() > LARGEST_FIX {
            return Err(format!("it changes {} lines of code, too many for one repair", fix.changed_lines()));
        }
        let blame = self.blame(&fix).map_err(|problem| problem.cause)?;
        Ok((Arc::new(fix), blame))
    }

    /// Why the change that `traced` names would make no fair case.
    fn objection_to(&self, traced: &Traced) -> Result<Option<String>, Problem> {
        let (head, lines) = (short(&traced.change.head), self.size_of(&traced.change)?);
        let is_blamed = traced.evidence == OriginEvidence::Blamed;
        Ok(if traced.change.base.is_none() {
            Some("the faulty lines are as old as the repository".to_owned())
        } else if lines > self.settings.max_lines {
            Some(format!("the bug came in with {head}, which changes {lines} lines, more than `--max-lines`"))
        } else if is_blamed && only_move_or_reformat(&self.program_edits(&traced.change)?) {
            Some(format!("blame names {head}, which only moves or reformats code"))
        } else {
            traced.doubt.clone()
        })
    }
}

impl Bulk<'_> {
    fn skip(&mut self, commit: &str, reason: String) {
        let subject = self.open.remove(commit).unwrap_or_default();
        self.outcome.skipped.push(Skipped { commit: commit.to_owned(), subject, reason });
    }

    fn earlier_decision(&self, commit: &str) -> Option<String> {
        let in_case = self.corpus.by_fix.get(commit).map(|name| format!("it is already in the case `{name}`"));
        in_case.or_else(|| self.corpus.deliberate.get(commit).cloned())
    }

    fn is_untraced(&self, commit: &str) -> bool {
        self.open.contains_key(commit) && self.earlier_decision(commit).is_none() && !self.traces.contains_key(commit)
    }

    async fn blame_all(&mut self, commits: &[&str]) {
        let blame = |commit: &&str| {
            let (miner, commit, subject) = (Arc::clone(self.miner), (*commit).to_owned(), self.open[*commit].clone());
            blocking(move || (miner.blame_if_fit(&commit, &subject), commit))
        };
        let new = commits.iter().filter(|commit| !self.blames.contains_key(**commit));
        let blames: Vec<_> = futures::stream::iter(new).map(blame).buffered(self.quota.jobs).collect().await;
        self.blames.extend(blames.into_iter().map(|(blame, commit)| (commit, blame)));
    }

    async fn trace_all(&mut self, commits: &[&str]) {
        self.blame_all(commits).await;
        let trace = async |commit: &&str| ((*commit).to_owned(), self.trace(commit).await.map(Arc::new));
        let traces: Vec<_> =
            futures::stream::iter(commits).map(trace).buffer_unordered(self.quota.jobs).collect().await;
        self.traces.extend(traces);
    }

    async fn trace(&self, commit: &str) -> Result<Traced, String> {
        let (fix, blame) = self.blames[commit].clone()?;
        let (testing, untested) = match self.runner {
            None => (None, None),
            Some(runner) => match runner.tests_of(self.miner, &fix).await {
                Ok(tests) => (Some((runner, tests)), None),
                Err(problem) if self.quota.only_proved => return Err(problem.cause),
                Err(problem) => (None, Some(problem.cause)),
            },
        };
        let traced = self.miner.trace(fix, blame, testing).await.map_err(|problem| problem.cause)?;
        if self.quota.only_proved && traced.evidence != OriginEvidence::Proved {
            return Err(format!(
                "its tests do not both pass before {} and fail alike with it",
                short(&traced.change.head)
            ));
        }
        let miner = Arc::clone(self.miner);
        blocking(move || match miner.objection_to(&traced) {
            Ok(None) => Ok(Traced { untested, ..traced }),
            Ok(Some(reason)) | Err(Problem { cause: reason, .. }) => Err(reason),
        })
        .await
    }

    /// The other open fixes that trace to the same change, so that its case has all its known defects.
    async fn siblings_of(&mut self, traced: &Traced, fixed: &FixedLines) -> Result<Vec<Arc<Traced>>, Problem> {
        let mut suspects = Vec::from_iter(self.miner.later_fixes(&traced.change, fixed)?);
        suspects.retain(|commit| self.is_untraced(commit));
        self.blame_all(&suspects).await;
        let names_it = |blame: &Blame| blame.changes.first().is_some_and(|(change, _)| *change == traced.change);
        suspects.retain(|commit| self.blames[*commit].as_ref().is_ok_and(|(_, blame)| names_it(blame)));
        self.trace_all(&suspects).await;
        let is_sibling =
            |other: &&Arc<Traced>| other.change == traced.change && self.open.contains_key(&other.fix.commit);
        let mut siblings = Vec::from_iter(self.traces.values().flatten().filter(is_sibling).cloned());
        siblings.sort_by_key(|other| {
            (other.fix.commit != traced.fix.commit, self.miner.history.position(&other.fix.commit))
        });
        Ok(siblings)
    }

    /// The defects that the case `name` has, if it can take more.
    fn defects_in(&self, name: &str, change: &Change) -> Result<Option<Vec<PlannedDefect>>, Vec<Problem>> {
        let Some((reference, key)) = self.corpus.open_to_additions(name)? else { return Ok(None) };
        let mut defects = Vec::new();
        for fix in &reference.fixes {
            let traced = match self.traces.get(&fix.commit) {
                Some(Ok(traced)) => Arc::clone(traced),
                _ => Arc::new(Traced::new(Arc::new(self.miner.read_fix(&fix.commit)?), change.clone(), fix.evidence)),
            };
            let kept = key.defects.get(&fix.defect).cloned().map(KeyWording::Kept);
            defects.extend(kept.map(|wording| PlannedDefect { id: fix.defect.clone(), traced, wording }));
        }
        let now = self.miner.reference_to(change, name);
        let is_same = (&reference.base, &reference.only, &reference.exclude) == (&now.base, &now.only, &now.exclude);
        Ok((is_same && defects.len() == key.defects.len()).then_some(defects))
    }

    /// Makes the case for the change that `traced` names, or adds to the one that there is.
    async fn place(&mut self, traced: Arc<Traced>, fixed: &FixedLines) -> Result<(), Vec<Problem>> {
        let (change, existing) = (traced.change.clone(), self.corpus.by_head.get(&traced.change.head).cloned());
        let name = existing.clone().unwrap_or_else(|| self.miner.name_for(&change.head));
        let known = match existing {
            Some(_) => self.defects_in(&name, &change)?,
            None => authoring::vacancy(&self.miner.settings.corpus, &name).ok().map(|_| Vec::new()),
        };
        let Some(mut defects) = known else {
            let reason =
                format!("it belongs to the case `{name}`, which was confirmed or edited; add this defect by hand");
            self.skip(&traced.fix.commit, reason);
            return Ok(());
        };
        let (known, mut troubles) = (defects.len(), Vec::new());
        for traced in self.siblings_of(&traced, fixed).await? {
            let (commit, history) = (traced.fix.commit.clone(), &self.miner.history);
            let is_part = |other: &&Arc<Fix>| {
                other.is_repeated_by(&traced.fix) || history.landing_of(&other.commit) == history.landing_of(&commit)
            };
            if let Some(other) = defects.iter().map(|defect| &defect.traced.fix).find(is_part) {
                let reason = format!("it is the same repair as {}, in the case `{name}`", short(&other.commit));
                self.skip(&commit, reason);
                continue;
            }
            let drafted = match self.drafter {
                Some(drafter) => drafter.draft(self.miner, &traced).await?,
                None => Drafted::Bug(KeyWording::Message, None),
            };
            let wording = match drafted {
                Drafted::Bug(wording, doubt) => {
                    troubles.extend(doubt.map(|doubt| (commit.clone(), doubt)));
                    wording
                }
                Drafted::Failed(why) => {
                    troubles.push((commit.clone(), why));
                    KeyWording::Message
                }
                Drafted::Deliberate(reason) => {
                    self.corpus.note_deliberate(&commit, &reason)?;
                    self.skip(&commit, reason);
                    continue;
                }
                Drafted::Stopped(why) => {
                    self.skip(&commit, why.clone());
                    self.outcome.stopped = Some(why);
                    break;
                }
            };
            defects.push(PlannedDefect { id: format!("fix-{commit:.8}"), traced, wording });
        }
        if defects.len() == known {
            return Ok(());
        }
        let added = Vec::from_iter(defects[known..].iter().map(|defect| defect.traced.fix.commit.clone()));
        let plan = CasePlan { name, change, defects, goal: None, has_given_base: false };
        let reason = match self.miner.draft(plan, self.runner).await {
            Ok(mut draft) if draft.summary.changed_lines <= self.miner.settings.max_lines => {
                let fixes = draft.summary.fixes.len();
                draft.summary.warnings.extend(troubles.into_iter().map(|(fix, it)| about_fix(&fix, fixes, it)));
                return Ok(self.write(draft, existing.is_some())?);
            }
            Ok(draft) => format!("its change has {} lines, more than `--max-lines`", draft.summary.changed_lines),
            Err(problems) => Vec::from_iter(problems.into_iter().map(|problem| problem.cause)).join("; "),
        };
        added.iter().for_each(|commit| self.skip(commit, reason.clone()));
        Ok(())
    }

    fn write(&mut self, draft: CaseDraft, exists: bool) -> Result<(), Problem> {
        let CaseDraft { files, summary, reference, .. } = draft;
        if exists {
            for (path, entry) in files.iter() {
                authoring::replace(&summary.folder.join(path), &entry.blob.read()?)?;
            }
        } else {
            authoring::add(&self.miner.settings.corpus, &summary.name, &files)?;
        }
        self.corpus.note(&summary.name, &reference);
        self.open.retain(|commit, _| !summary.fixes.contains(commit));
        let MiningOutcome { cases, controls, extended, .. } = &mut self.outcome;
        match cases.iter_mut().chain(extended.iter_mut()).find(|case| case.name == summary.name) {
            Some(earlier) => *earlier = summary,
            None if exists => extended.push(summary),
            None if summary.fixes.is_empty() => controls.push(summary),
            None => cases.push(summary),
        }
        Ok(())
    }

    async fn add_controls(&mut self, fixed: FixedLines) -> Result<(), Vec<Problem>> {
        let wanted = self.quota.controls.unwrap_or(self.outcome.cases.len());
        let like = |case: &MinedCase| Some((case.introduced.clone()?, case.changed_lines));
        let mut cases = Vec::from_iter(self.outcome.cases.iter().filter_map(like));
        if cases.is_empty() {
            // The corpus may hold cases of other repositories too.
            let earlier =
                self.corpus.defective.values().filter(|change| self.miner.history.position(&change.head).is_some());
            let sized = |change: &Change| Ok::<_, Problem>((change.head.clone(), self.miner.size_of(change)?));
            cases = earlier.take(wanted).map(sized).collect::<Result<_, _>>()?;
        }
        let cases = Vec::from_iter(cases.into_iter().cycle().take(wanted));
        let blamed = self.blames.values().flatten().flat_map(|(_, blame)| &blame.changes).map(|(change, _)| change);
        let suspected = blamed.chain(self.traces.values().flatten().map(|traced| &traced.change));
        let taken: HashSet<String> =
            suspected.map(|change| &change.head).chain(self.corpus.by_head.keys()).cloned().collect();
        let miner = Arc::clone(self.miner);
        for change in blocking(move || miner.draw_controls(&cases, &fixed, taken)).await? {
            let name = self.miner.name_for(&change.head);
            let plan = CasePlan { name, change, defects: Vec::new(), goal: None, has_given_base: false };
            let is_vacant = authoring::vacancy(&self.miner.settings.corpus, &plan.name).is_ok();
            let draft = self.miner.draft(plan, None).await?;
            if is_vacant && draft.summary.changed_lines <= self.miner.settings.max_lines {
                self.write(draft, false)?;
            }
        }
        Ok(())
    }
}
