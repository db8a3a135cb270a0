//! The lock: an experiment pinned before it runs, and the ways in which a plan has drifted from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Inputs;
use crate::agent::Profile;
use crate::corpus::Case;
use crate::experiment::Experiment;
use crate::experiment::stored::StoredExperiment;
use crate::files::git::Repository;
use crate::grade::matcher::{self, Grader};
use crate::grade::standard::Answers;
use crate::protocol::PROTOCOL;
use crate::support::digest::{Digest, to_json};
use crate::support::error::{Problem, unless};

const LOCK_FORMAT: u32 = 1;
/// The version of the statistics that decide gates. Locks, runs and sets of grades record theirs.
pub const STATISTICS: u32 = 2;
const MOST_DRIFTS_SHOWN: usize = 20;

/// It holds digests of the keys, never their text, so it may be published before the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub format: u32,
    pub protocol: u32,
    /// Newer statistics are no drift, and the report names them.
    #[serde(default = "first_version", skip_serializing_if = "is_first_version")]
    pub statistics: u32,
    /// Nor is a newer matcher.
    #[serde(default = "first_version", skip_serializing_if = "is_first_version")]
    pub matcher: u32,
    /// Every setting, with each `rev` resolved. One that an older lock lacks is read as its default, and so is no drift.
    #[serde(with = "StoredExperiment")]
    #[schemars(with = "Experiment")]
    pub experiment: Experiment,
    /// Each agent's `rev` as it was written.
    pub revs: BTreeMap<String, String>,
    /// The version of each agent's runtime, where one is known.
    pub runtimes: BTreeMap<String, String>,
    pub grader: Digest,
    /// By agent and path.
    pub agent_files: BTreeMap<String, BTreeMap<String, Digest>>,
    pub cases: BTreeMap<String, PinnedCase>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PinnedCase {
    /// With its oracle and its standing rulings.
    pub key: Digest,
    pub packets: BTreeMap<String, Digest>,
}

/// The lock that a run matched.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Preregistration {
    /// The SHA-256 of the lock's file.
    pub lock: Digest,
    /// Whether that lock was in git before the run began.
    pub committed: bool,
    /// The commit that last changed it.
    pub commit: Option<String>,
    /// The versions of the matcher and of the statistics when it was written.
    #[serde(default = "first_version", skip_serializing_if = "is_first_version")]
    pub matcher: u32,
    #[serde(default = "first_version", skip_serializing_if = "is_first_version")]
    pub statistics: u32,
}

/// How a plan that is not refused stands to its lock.
#[derive(Clone, Copy, PartialEq)]
pub enum LockFit {
    Whole,
    /// The experiment is the locked one, but the lock pins neither reviewer that `--against` compares.
    AllButComparison,
}

pub struct LockFile {
    pub path: PathBuf,
    pub lock: Lock,
    digest: Digest,
}

impl Lock {
    pub fn of(inputs: &Inputs, profiles: &BTreeMap<String, Profile>) -> Result<Lock, Problem> {
        let (mut experiment, mut revs, mut agent_files) = (inputs.experiment.clone(), BTreeMap::new(), BTreeMap::new());
        experiment.agents.retain(|name, _| inputs.agents.contains_key(name));
        for (name, agent) in &inputs.agents {
            let written = experiment.agents.get_mut(name).and_then(|entry| entry.rev.replace(agent.commit.clone()?));
            revs.extend(written.map(|rev| (name.clone(), rev)));
            let files = agent.files.iter();
            let files = files.map(|(path, entry)| (path.clone(), Digest::of_json(&(entry.kind, entry.blob.digest()))));
            agent_files.insert(name.clone(), files.collect());
        }
        let pin = |case: &Case| PinnedCase {
            key: Answers::of(case).digest(),
            packets: case.packets.iter().map(|(name, packet)| (name.clone(), packet.identity())).collect(),
        };
        Ok(Lock {
            format: LOCK_FORMAT,
            protocol: PROTOCOL,
            statistics: STATISTICS,
            matcher: matcher::version(),
            experiment,
            revs,
            runtimes: runtimes(profiles),
            grader: Grader::parse(&inputs.grader, Path::new("the grader"))?.identity(),
            agent_files,
            cases: inputs.cases.iter().map(|(name, case)| (name.clone(), pin(case))).collect(),
        })
    }

    /// Takes out what `--against` added, and gives the agents that it compares the files that `locked` has for them.
    fn undo_comparison(&mut self, locked: &Lock) {
        for twins in self.experiment.twins() {
            self.experiment.arms.shift_remove(&twins.before);
            if !locked.experiment.arms.contains_key(&twins.now) {
                self.experiment.arms.shift_remove(&twins.now);
            }
        }
        for agent in self.experiment.twinned_agents() {
            self.agent_files.extend(locked.agent_files.get(&agent).map(|files| (agent, files.clone())));
        }
        let used = BTreeSet::from_iter(self.experiment.used_agents().map(|(name, _)| name.clone()));
        self.experiment.agents.retain(|name, _| used.contains(name));
        self.runtimes.retain(|name, _| used.contains(name));
    }

    /// What differs in `now`, a sentence each.
    pub fn drift(&self, now: &Lock) -> Vec<String> {
        // The resolved commits are compared, so how they were written does not matter.
        let document = |lock: &Lock| {
            serde_json::to_value(Lock { revs: BTreeMap::new(), statistics: STATISTICS, matcher: 0, ..lock.clone() })
                .ok()
        };
        let mut drifts = Vec::new();
        walk(&mut Vec::new(), document(self).as_ref(), document(now).as_ref(), &mut drifts);
        let (then, now) = (&self.experiment.gates, &now.experiment.gates);
        drifts.extend(then.iter().filter(|gate| !now.contains(gate)).map(|gate| format!("gate `{gate}` was removed")));
        drifts.extend(now.iter().filter(|gate| !then.contains(gate)).map(|gate| format!("gate `{gate}` was added")));
        drifts
    }
}

impl LockFile {
    pub fn path_for(experiment: &Path) -> PathBuf {
        experiment.with_extension("lock")
    }

    /// The lock beside `experiment`, if there is one.
    pub fn read(experiment: &Path) -> Result<Option<LockFile>, Problem> {
        let path = LockFile::path_for(experiment);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let bytes = std::fs::read(&path).map_err(|error| Problem::io(&path, "read it", &error))?;
        Ok(Some(LockFile { lock: parse(&bytes, &path)?, digest: Digest::of(bytes), path }))
    }

    pub fn write(experiment: &Path, lock: Lock) -> Result<LockFile, Problem> {
        let path = LockFile::path_for(experiment);
        let text = serde_json::to_string_pretty(&lock).expect("a lock has string keys") + "\n";
        let draft = path.with_extension(format!("lock.{}", std::process::id()));
        std::fs::write(&draft, &text).and_then(|()| std::fs::rename(&draft, &path)).map_err(|error| {
            let _ = std::fs::remove_file(&draft);
            Problem::io(&path, "write it", &error)
        })?;
        Ok(LockFile { path, lock, digest: Digest::of(text) })
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Puts the frozen commit in place of each `rev` that is still written as it was: committing the lock
    /// moves `HEAD~1`, and must not move the baseline. Gives each agent with its `rev` and commit.
    pub fn pin(&self, experiment: &mut Experiment) -> Vec<(&str, &str, &str)> {
        let mut pinned = Vec::new();
        for (name, written) in &self.lock.revs {
            let commit = self.lock.experiment.agents.get(name).and_then(|entry| entry.rev.as_ref());
            let rev =
                experiment.agents.get_mut(name).and_then(|entry| entry.rev.as_mut()).filter(|rev| *rev == written);
            if let Some((rev, commit)) = rev.zip(commit).filter(|(rev, commit)| rev != commit) {
                rev.clone_from(commit);
                pinned.push((name.as_str(), written.as_str(), commit.as_str()));
            }
        }
        pinned
    }

    /// Refuses any drift that `--against` does not explain. Without `profiles`, the runtimes are not yet known.
    pub fn check(
        &self,
        inputs: &Inputs,
        profiles: Option<&BTreeMap<String, Profile>>,
    ) -> Result<LockFit, Vec<Problem>> {
        let runtimes = profiles.map_or_else(|| self.lock.runtimes.clone(), runtimes);
        let mut now = Lock { runtimes, ..Lock::of(inputs, &BTreeMap::new())? };
        let mut fit = LockFit::Whole;
        if self.lock.experiment.twins().is_empty() && !now.experiment.twins().is_empty() {
            now.undo_comparison(&self.lock);
            fit = LockFit::AllButComparison;
        }
        let mut drifts = self.lock.drift(&now);
        if let Some(more) = drifts.len().checked_sub(MOST_DRIFTS_SHOWN).filter(|more| *more > 0) {
            drifts.splice(MOST_DRIFTS_SHOWN.., [format!("and {more} more")]);
        }
        let cause = format!("the experiment has drifted from its lock:\n    {}", drifts.join("\n    "));
        let remedy = "undo that, preregister it with `blindrun freeze`, or use `blindrun run --exploratory`";
        unless(Vec::from_iter((!drifts.is_empty()).then(|| Problem::new(cause, remedy).in_file(&self.path))), fit)
    }

    pub fn preregistration(&self) -> Preregistration {
        let commit = self.commit();
        Preregistration {
            lock: self.digest,
            committed: commit.is_some(),
            commit,
            statistics: self.lock.statistics,
            matcher: self.lock.matcher,
        }
    }

    /// The commit that last changed the lock, if `HEAD` holds it as it is now.
    fn commit(&self) -> Option<String> {
        let (repository, path) = Repository::holding(&self.path).ok()?;
        let committed = repository.output(&["cat-file", "blob", &format!("HEAD:{path}")], &[]).ok()?;
        parse(&committed, &self.path).ok().filter(|committed| *committed == self.lock)?;
        repository.text(&["rev-list", "-1", "HEAD", "--", &path]).ok()
    }
}

/// The version of all that records none.
pub fn first_version() -> u32 {
    1
}

pub fn is_first_version(version: &u32) -> bool {
    *version == first_version()
}

fn runtimes(profiles: &BTreeMap<String, Profile>) -> BTreeMap<String, String> {
    profiles.iter().filter_map(|(name, profile)| Some((name.clone(), profile.version.clone()?))).collect()
}

fn parse(bytes: &[u8], path: &Path) -> Result<Lock, Problem> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let text = crate::files::input::decode(bytes, path)?;
    let unreadable = |error: serde_json::Error| {
        let remedy = "restore it from version control, or remove it and run `blindrun freeze`";
        Problem::new(format!("this is not a blindrun lock: {error}"), remedy).in_file(path).at_line(error.line())
    };
    match serde_json::from_str::<Head>(&text).map_err(unreadable)?.format {
        LOCK_FORMAT => serde_json::from_str(&text).map_err(unreadable),
        format => {
            Err(Problem::new(format!("this version cannot read lock format {format}"), "upgrade blindrun")
                .in_file(path))
        }
    }
}

/// Compares two locks as documents, so that no setting, present or future, can be left out of the comparison.
fn walk<'a>(path: &mut Vec<&'a str>, then: Option<&'a Value>, now: Option<&'a Value>, drifts: &mut Vec<String>) {
    match (then, now) {
        _ if then == now => {}
        (Some(Value::Object(then)), Some(Value::Object(now))) => {
            for name in then.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
                path.push(name);
                walk(path, then.get(name), now.get(name), drifts);
                path.pop();
            }
        }
        _ => drifts.extend(describe(path, then, now)),
    }
}

fn describe(path: &[&str], then: Option<&Value>, now: Option<&Value>) -> Option<String> {
    let verb = match (then, now) {
        (None, _) => "was added",
        (_, None) => "was removed",
        _ => "has changed",
    };
    let shown = |value: Option<&Value>| value.filter(|value| !value.is_null()).map_or("not set".to_owned(), to_json);
    let values = format!("was {}, and is now {}", shown(then), shown(now));
    Some(match path {
        // Gates are named in words, and an agent that comes or goes is named once.
        ["experiment", "gates"] | ["agent_files", _] => return None,
        ["experiment", "agents", agent] => format!("agent `{agent}` {verb}"),
        ["experiment", "arms", arm] => format!("arm `{arm}` {verb}"),
        ["experiment", setting @ ..] => format!("`{}` {values}", setting.join(".")),
        ["runtimes", agent] => format!("the runtime of agent `{agent}` {values}"),
        ["agent_files", agent, file] => format!("file `{file}` of agent `{agent}` {verb}"),
        ["cases", case] => format!("case `{case}` {verb}"),
        ["cases", case, "key"] => format!("the key, oracle or rulings of case `{case}` changed"),
        ["cases", case, "packets", snapshot] => format!("the packet of snapshot `{snapshot}` of case `{case}` {verb}"),
        _ => format!("the {} {verb}", path.join(" ")),
    })
}
