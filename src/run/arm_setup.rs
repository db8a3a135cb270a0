//! How an arm of a stored run was set up, in the few words that a trend needs to place it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::comparing::Contender;
use super::{Run, arm_identity};
use crate::agent::entry::AgentEntry;
use crate::files::git::Repository;
use crate::score::compare::Dimension;
use crate::score::compare::dimensions::DimensionValue;
use crate::support::digest::Digest;
use crate::support::error::Problem;
use crate::support::printable::shortened;

const LONGEST_SUBJECT: usize = 120;

#[derive(Clone, Serialize, Deserialize)]
pub struct ArmSetup {
    /// Of the names of its cases.
    pub cases: Digest,
    pub case_count: usize,
    pub dimensions: Vec<(Dimension, DimensionValue)>,
    /// The same for arms whose settings differ only in the commit that their reviewer is taken from.
    pub lineage: Digest,
    pub commit: Option<ReviewerCommit>,
}

/// The commit that a reviewer's files were taken from. All but its hash is null if its repository was out of reach.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReviewerCommit {
    pub hash: String,
    pub subject: Option<String>,
    /// When it was committed, in seconds since 1970.
    pub time: Option<i64>,
    /// The number of commits up to it, which orders those of one second.
    pub depth: Option<u64>,
}

impl ArmSetup {
    /// `models` are those that answered, each with its agent.
    pub fn of(
        run: &Run,
        arm: &str,
        cases: &[&String],
        models: &BTreeSet<(String, String)>,
    ) -> Result<ArmSetup, Problem> {
        let side = Contender::new(run, arm)?;
        let dimensions = arm_identity::values(&side, cases, models)?;
        let reviewer = run.manifest.agents.get(&side.arm.reviewer);
        let commit = reviewer.and_then(|agent| {
            let hash = agent.commit.clone()?;
            Some(described(run, &agent.entry, &hash).unwrap_or(ReviewerCommit { hash, ..ReviewerCommit::default() }))
        });
        let settings = reviewer.map(|agent| AgentEntry { rev: None, base_url: None, ..agent.entry.clone() });
        Ok(ArmSetup {
            cases: Digest::of_json(&cases),
            case_count: cases.len(),
            dimensions: dimensions.into_iter().map(|(dimension, value)| (dimension, value.in_brief())).collect(),
            lineage: Digest::of_json(&settings),
            commit,
        })
    }
}

fn described(run: &Run, reviewer: &AgentEntry, hash: &str) -> Option<ReviewerCommit> {
    let [_, experiment] = run.source_paths()?;
    let (repository, _) = Repository::holding(&experiment.parent()?.join(reviewer.dir.as_ref()?)).ok()?;
    let hash = repository.commit(hash).ok()?;
    let line = repository.text(&["rev-list", "-1", "--format=%ct %s", &hash]).ok()?;
    let line = line.lines().nth(1)?;
    let (time, subject) = line.split_once(' ').unwrap_or((line, ""));
    Some(ReviewerCommit {
        subject: Some(shortened(subject, LONGEST_SUBJECT)),
        time: time.parse().ok(),
        depth: repository.text(&["rev-list", "--count", &hash]).ok()?.parse().ok(),
        hash,
    })
}
