//! A run's frozen inputs as the store holds them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::design::{Amendment, EarlyStop};
use super::neighbours;
use super::reuse::ReusedArm;
use crate::agent::Profile;
use crate::agent::entry::AgentEntry;
use crate::agent::spec::Definition;
use crate::corpus::Case;
use crate::experiment::Experiment;
use crate::experiment::plan::lock::{Preregistration, STATISTICS, first_version, is_first_version};
use crate::experiment::plan::{Inputs, Plan};
use crate::experiment::stored::StoredExperiment;
use crate::files::paths::{real_path, relative};
use crate::files::tree::Blob;
use crate::provider::address_in_environment;
use crate::run::store::Store;
use crate::support::digest::Digest;
use crate::support::error::Problem;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of blindrun that started the run.
    pub version: String,
    pub protocol: u32,
    pub started: String,
    #[serde(with = "StoredExperiment")]
    pub experiment: Experiment,
    pub cases: BTreeMap<String, FrozenCase>,
    pub agents: BTreeMap<String, FrozenAgent>,
    /// The text of the grader's profile.
    pub grader: Digest,
    /// Where the corpus, and then the experiment, were: relative to the run, which may be shared or moved with them.
    pub private: Vec<String>,
    #[serde(default)]
    pub preregistration: Option<Preregistration>,
    /// The runs of the same lock that could be seen when it began. Deleting them later hides nothing.
    #[serde(default)]
    pub earlier_runs_of_lock: u64,
    /// The version of the statistics that it was started or last extended with.
    #[serde(default = "first_version", skip_serializing_if = "is_first_version")]
    pub statistics: u32,
    /// After a stop or an amendment, `experiment` has the repeats and cases that the run came to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_early: Option<EarlyStop>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub amendments: Vec<Amendment>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reused: BTreeMap<String, ReusedArm>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrozenCase {
    /// The case's whole folder.
    pub files: Digest,
    /// By snapshot, the diff exactly as it was shown.
    pub diffs: BTreeMap<String, Digest>,
    /// What of its repository is kept from agents, relative to the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrozenAgent {
    #[serde(rename = "spec")]
    pub entry: AgentEntry,
    pub files: Digest,
    pub commit: Option<String>,
    pub profile: Profile,
    /// The address of its provider, if the environment gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
}

impl FrozenCase {
    pub fn of(case: &Case, folder: &Path, store: &Store) -> Result<FrozenCase, Problem> {
        let diffs = case
            .packets
            .iter()
            .map(|(name, packet)| Ok((name.clone(), store.put(&Blob::new(packet.diff.as_bytes()))?)));
        Ok(FrozenCase {
            files: store.put_tree(&case.source)?,
            diffs: diffs.collect::<Result<_, Problem>>()?,
            private: case.private.iter().map(|path| relative(path, folder)).collect(),
        })
    }
}

impl Manifest {
    /// Copies every input into the store.
    pub fn freeze(
        plan: &Plan,
        mut profiles: BTreeMap<String, Profile>,
        folder: &Path,
        store: &Store,
    ) -> Result<Manifest, Problem> {
        let Inputs { experiment, cases, agents, grader } = &plan.inputs;
        let freeze_case = |case: &Case| Ok::<_, Problem>((case.name.clone(), FrozenCase::of(case, folder, store)?));
        let freeze_agent = |(name, agent): (&String, &Definition)| -> Result<_, Problem> {
            let (files, profile) = (store.put_tree(&agent.files)?, profiles.remove(name).unwrap_or_default());
            Ok((
                name.clone(),
                FrozenAgent {
                    endpoint: agent.spec.model_access().and_then(|(api, access)| address_in_environment(access, api)),
                    entry: agent.entry.clone(),
                    files,
                    commit: agent.commit.clone(),
                    profile,
                },
            ))
        };
        let started = crate::support::clock::now();
        let near = || neighbours::folders_near(folder, Some(&plan.experiment));
        let earlier =
            plan.preregistration.as_ref().map(|frozen| neighbours::runs_of_lock(&near(), frozen.lock, &started));
        Ok(Manifest {
            earlier_runs_of_lock: earlier.unwrap_or(0),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            protocol: crate::protocol::PROTOCOL,
            started,
            experiment: experiment.clone(),
            cases: cases.values().map(freeze_case).collect::<Result<_, _>>()?,
            agents: agents.iter().map(freeze_agent).collect::<Result<_, _>>()?,
            grader: store.put(&Blob::new(grader.as_bytes()))?,
            private: [&plan.corpus, &plan.experiment].map(|path| relative(path, folder)).into(),
            preregistration: plan.preregistration.clone(),
            statistics: STATISTICS,
            stopped_early: None,
            amendments: Vec::new(),
            reused: BTreeMap::new(),
        })
    }

    /// `folder` is the run's.
    pub fn thaw(&self, store: &Arc<Store>, folder: &Path) -> Result<Inputs, Vec<Problem>> {
        let thaw_case = |(name, case): (&String, &FrozenCase)| -> Result<_, Vec<Problem>> {
            let diffs = case.diffs.iter().map(|(snapshot, diff)| Ok((snapshot.clone(), store.text(*diff)?)));
            let diffs = diffs.collect::<Result<_, Problem>>()?;
            let thawed = Case::from_tree(name, &self.experiment.corpus.join(name), store.tree(case.files)?, &diffs)?;
            let place = real_path(&folder.join(self.private.first().map_or("", String::as_str))).join(name);
            let oracle = thawed.key.oracle.as_ref().map(|oracle| oracle.placed_at(&place));
            let private = case.private.iter().filter_map(|path| folder.join(path).canonicalize().ok()).collect();
            Ok((name.clone(), Case { oracle, private, ..thawed }))
        };
        let thaw_agent = |(name, agent): (&String, &FrozenAgent)| -> Result<_, Problem> {
            Ok((name.clone(), Definition::new(agent.entry.clone(), store.tree(agent.files)?, agent.commit.clone())))
        };
        Ok(Inputs {
            experiment: self.experiment.clone(),
            cases: self.cases.iter().map(thaw_case).collect::<Result<_, _>>()?,
            agents: self.agents.iter().map(thaw_agent).collect::<Result<_, _>>()?,
            grader: store.text(self.grader)?,
        })
    }
}
