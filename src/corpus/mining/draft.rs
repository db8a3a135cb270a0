//! Puts a case together from a change and the fixes that were traced to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::change::{Change, changed_lines};
use super::origin::Traced;
use super::testing::TestRunner;
use super::wording::{self, KeyWording};
use super::{Miner, warnings};
use crate::corpus::Case;
use crate::corpus::audit::ShownText;
use crate::corpus::key::{Expectation, KEY_FORMAT, Key};
use crate::corpus::reference::{CHANGE, OriginEvidence, REFERENCE_FILE, Reference, TWIN};
use crate::files::paths::relative;
use crate::files::tree::{Entry, Tree};
use crate::files::yaml;
use crate::protocol::packet::Task;
use crate::sandbox::stage::blocking;
use crate::support::error::Problem;

/// One defect of a case to be.
#[derive(Clone)]
pub struct PlannedDefect {
    pub id: String,
    pub traced: Arc<Traced>,
    pub wording: KeyWording,
}

/// What a case is made from. With no defect it is a control.
pub struct CasePlan {
    pub name: String,
    pub change: Change,
    pub defects: Vec<PlannedDefect>,
    /// In place of the change's own message.
    pub goal: Option<String>,
    /// The change is all that came between a base of the user's choice and the fix.
    pub has_given_base: bool,
}

/// A valid case that is not yet on disk.
pub struct CaseDraft {
    /// What its folder is to hold.
    pub files: Tree,
    pub key: Key,
    pub reference: Reference,
    pub summary: MinedCase,
}

/// What a user is told of a mined case.
#[derive(Clone, Serialize)]
pub struct MinedCase {
    pub name: String,
    pub folder: PathBuf,
    /// The commit that is snapshot `a`, unless the base was given.
    pub introduced: Option<String>,
    /// The first of `fixes`; null for a control.
    pub fixed: Option<String>,
    pub fixes: Vec<String>,
    pub evidence: Option<OriginEvidence>,
    pub changed_lines: usize,
    pub paired: bool,
    pub oracle: bool,
    /// What a person should look at before confirming the key.
    pub warnings: Vec<String>,
}

impl Miner {
    pub(super) async fn draft(
        self: &Arc<Miner>,
        mut plan: CasePlan,
        runner: Option<&TestRunner>,
    ) -> Result<CaseDraft, Vec<Problem>> {
        plan.defects.sort_by_key(|defect| std::cmp::Reverse(self.history.position(&defect.traced.fix.commit)));
        let base = plan.change.base.as_ref().map(|base| self.files(base)).transpose()?.unwrap_or_default();
        let change = self.files(&plan.change.head)?;
        let fixes = Vec::from_iter(plan.defects.iter().map(|defect| &*defect.traced));
        let mut reference = self.reference_to(&plan.change, &plan.name);
        for defect in &plan.defects {
            reference.fixes.push(self.fix_reference(&defect.traced, &defect.id, &change)?);
        }
        let mut key = first_key(&plan);
        let mut warnings = Vec::new();
        if !fixes.is_empty() {
            let twin = match self.sound_twin(&reference, &fixes, &change)? {
                Ok(twin) if !plan.has_given_base && twin.digest() == base.digest() => {
                    Err("the fix undoes the whole change".to_owned())
                }
                Ok(twin) => match runner {
                    Some(runner) => runner.fault_of_twin(&fixes, [&base, &change, &twin]).await?.map_or(Ok(twin), Err),
                    None => Ok(twin),
                },
                fault => fault,
            };
            match &twin {
                Ok(_) => {
                    key.snapshots.insert(TWIN.to_owned(), Expectation::default());
                    key.pair = vec![CHANGE.to_owned(), TWIN.to_owned()];
                }
                Err(why) => warnings.push(format!("the case has no pair: {why}")),
            }
            if let Some(runner) = runner {
                key.oracle = runner.oracle_for(self, &fixes, &mut reference, (&change, twin.as_ref().ok())).await?;
            }
        }
        let miner = Arc::clone(self);
        blocking(move || miner.finish(&plan, reference, key, warnings)).await
    }

    /// Derives the case as loading it will, and words its key.
    fn finish(
        &self,
        plan: &CasePlan,
        mut reference: Reference,
        mut key: Key,
        mut warnings: Vec<String>,
    ) -> Result<CaseDraft, Vec<Problem>> {
        let folder = self.settings.corpus.join(&plan.name);
        for source in key.oracle.iter_mut().flat_map(|oracle| oracle.borrow.values_mut()) {
            *source = relative(source, &folder).into();
        }
        let derived = reference.derive(&self.objects, !key.pair.is_empty(), &self.settings.limits)?;
        reference.digests = derived.digests();
        let task = plan
            .goal
            .iter()
            .map(|goal| ("task.yaml", yaml::to_string(&Task { goal: goal.clone(), ..Task::default() })));
        let fixed = Vec::from_iter(task.chain([(REFERENCE_FILE, yaml::to_string(&reference))]));
        let files_with = |key: &Key| -> Tree {
            let files = fixed.iter().cloned().chain([("key.yaml", key_text(key, &plan.name))]);
            files.map(|(path, text)| (path.to_owned(), Entry::file(text))).collect()
        };
        let case =
            Case::from_tree(&plan.name, &folder, derived.layout().overlaid(&files_with(&key)), &BTreeMap::new())?;

        if !plan.defects.is_empty() {
            let shown = ShownText::of(&case)?;
            for (defect, fix) in plan.defects.iter().zip(&reference.fixes) {
                let mut own = Vec::new();
                let worded = wording::defect(defect, fix, &derived.snapshots.change, &shown, &mut own)?;
                warnings.extend(own.into_iter().map(|it| warnings::about_fix(&fix.commit, plan.defects.len(), it)));
                key.defects.insert(defect.id.clone(), worded);
            }
        }
        warnings.extend(warnings::of(self, plan, &case)?);
        let fixes = Vec::from_iter(reference.fixes.iter().map(|fix| fix.commit.clone()));
        let summary = MinedCase {
            name: plan.name.clone(),
            introduced: (!plan.has_given_base).then(|| plan.change.head.clone()),
            fixed: fixes.first().cloned(),
            evidence: reference.evidence(),
            changed_lines: case.packets.get(CHANGE).map_or(0, |packet| changed_lines(&packet.diff)),
            paired: !key.pair.is_empty(),
            oracle: key.oracle.is_some(),
            folder,
            fixes,
            warnings,
        };
        Ok(CaseDraft { files: files_with(&key), key, reference, summary })
    }
}

/// The key, before it has words or a pair.
fn first_key(plan: &CasePlan) -> Key {
    let ids: BTreeSet<String> = plan.defects.iter().map(|defect| defect.id.clone()).collect();
    let mut provenance = serde_json::json!({"origin": "git"});
    if let Some(agent) = plan.defects.iter().find_map(|defect| defect.wording.drafter()) {
        provenance["drafter"] = agent.into();
    }
    Key {
        format: KEY_FORMAT,
        draft: !ids.is_empty(),
        defects: plan
            .defects
            .iter()
            .map(|defect| (defect.id.clone(), wording::placeholder(&defect.traced.fix)))
            .collect(),
        snapshots: [(CHANGE.to_owned(), Expectation { defects: ids, verdict: None })].into(),
        provenance: Some(provenance),
        ..Key::default()
    }
}

pub fn key_text(key: &Key, name: &str) -> String {
    let advice = format!("Make the description give cause and consequence, then: blindrun case confirm {name}");
    yaml::to_string(key).replacen("draft: true\n", &format!("draft: true # {advice}\n"), 1)
}
