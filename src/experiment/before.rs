//! "Now against then": gives arms a twin whose agents take their files from an earlier commit.

use std::collections::BTreeSet;

use super::{Arm, Experiment, ExperimentFile};
use crate::agent::entry::AgentEntry;
use crate::support::error::Problem;

const SUFFIX: &str = "@before";

/// An arm as it was, and as it is.
pub struct Twins {
    pub before: String,
    pub now: String,
}

impl ExperimentFile {
    /// Applies `--against`, if it was given.
    pub fn add_twins(&mut self, rev: Option<&str>) -> Result<Vec<Twins>, Problem> {
        let Some(rev) = rev else { return Ok(Vec::new()) };
        self.experiment.add_twins(rev).map_err(|problem| self.document.locate(&["agents"], problem))
    }
}

impl Experiment {
    /// The arms that `--against` gave a twin.
    pub fn twins(&self) -> Vec<Twins> {
        let twins =
            |before: &String| Some(Twins { now: before.strip_suffix(SUFFIX)?.to_owned(), before: before.clone() });
        self.arms.keys().filter_map(twins).filter(|twins| self.arms.contains_key(&twins.now)).collect()
    }

    /// The agents that `--against` gave a twin.
    pub fn twinned_agents(&self) -> Vec<String> {
        self.agents.keys().filter_map(|name| name.strip_suffix(SUFFIX)).map(str::to_owned).collect()
    }

    /// Adds a twin at `rev` for each arm that calls an agent with a `dir` in the working tree.
    /// If no arm does, each such agent that nothing else uses is first given an arm.
    fn add_twins(&mut self, rev: &str) -> Result<Vec<Twins>, Problem> {
        if self.changing_arms().is_empty() {
            self.give_arms();
        }
        let arms = self.changing_arms();
        if arms.is_empty() {
            let remedy = "give the reviewer a `dir`, the folder of its own files, and no `rev`";
            return Err(Problem::new("`--against` has nothing to take from that commit", remedy));
        }
        let called = arms.iter().flat_map(|(_, arm)| self.own_agents(arm));
        let changing: BTreeSet<String> = called.filter(|agent| self.changes(agent)).cloned().collect();
        let rename = |agent: &mut String| agent.push_str(if changing.contains(agent) { SUFFIX } else { "" });
        let taken = |name: &str| Problem::new(format!("`--against` needs the name `{name}`"), "rename what has it");
        for (name, mut entry) in
            changing.iter().filter_map(|name| Some((name, self.agents.get(name)?.clone()))).collect::<Vec<_>>()
        {
            if is_in_working_tree(&entry) {
                entry.rev = Some(rev.to_owned());
            }
            let explorers = entry.explorers.iter_mut().flat_map(|explorer| &mut explorer.agent);
            explorers.chain(&mut entry.agent).chain(&mut entry.validator).for_each(rename);
            let name = format!("{name}{SUFFIX}");
            self.agents.insert(name.clone(), entry).map_or(Ok(()), |_| Err(taken(&name)))?;
        }
        let mut twins = Vec::new();
        for (now, mut arm) in arms {
            std::iter::once(&mut arm.reviewer).chain(&mut arm.validator).chain(&mut arm.author).for_each(rename);
            let (before, at) = (format!("{now}{SUFFIX}"), self.arms.get_index_of(&now).unwrap_or(0));
            if self.arms.insert_before(at, before.clone(), Arm { reference: true, ..arm }).1.is_some() {
                return Err(taken(&before));
            }
            twins.push(Twins { before, now });
        }
        Ok(twins)
    }

    /// Whether the agent, or a member of it, has files in the working tree.
    fn changes(&self, agent: &String) -> bool {
        self.with_members([agent]).into_iter().filter_map(|name| self.agents.get(name)).any(is_in_working_tree)
    }

    /// The agents that an arm calls, less its capabilities, which are installed beside the experiment.
    fn own_agents<'a>(&'a self, arm: &'a Arm) -> BTreeSet<&'a String> {
        let named = self.with_members([&arm.reviewer].into_iter().chain(&arm.validator).chain(&arm.author));
        named.intersection(&self.agents_of(arm)).copied().collect()
    }

    fn changing_arms(&self) -> Vec<(String, Arm)> {
        let changing = self.arms.iter().filter(|(_, arm)| self.own_agents(arm).into_iter().any(|it| self.changes(it)));
        changing.map(|(name, arm)| (name.clone(), arm.clone())).collect()
    }

    fn give_arms(&mut self) {
        let helpers = self.arms.values().flat_map(|arm| arm.validator.iter().chain(&arm.author));
        let members = self.agents.values().flat_map(AgentEntry::members);
        let used: BTreeSet<&String> =
            helpers.chain(members).chain(self.graders()).chain(self.evaluated_agents()).collect();
        let free = self.agents.keys().filter(|name| !used.contains(name) && self.changes(name));
        for name in free.cloned().collect::<Vec<_>>() {
            // The first arm lends its validator and its author, which replays need.
            let lender = self.arms.values().next().cloned().unwrap_or_default();
            self.arms.entry(name.clone()).or_insert(Arm { reviewer: name, reference: false, ..lender });
        }
    }
}

fn is_in_working_tree(entry: &AgentEntry) -> bool {
    entry.dir.is_some() && entry.rev.is_none()
}
