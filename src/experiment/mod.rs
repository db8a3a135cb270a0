//! The experiment file: corpus, agents, arms, repeats and gates.

pub mod before;
mod check;
pub mod escalation;
pub mod first;
pub mod gate;
pub mod matrix;
pub mod metric;
mod narrowing;
pub mod plan;
pub mod prices;
pub mod stored;
mod verification;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::entry::AgentEntry;
use crate::files::yaml::Document;
use crate::protocol::Role;
use crate::provider::money::Prices;
use crate::review::account::Intent;
use crate::review::allowance::Allowance;
use crate::review::capability::Provision;
use crate::sandbox::Isolation;
use crate::support::duration::Span;
use crate::support::error::Problem;
use crate::support::limits::Limits;
use metric::Metric;

pub const EXPERIMENT_FORMAT: u32 = 1;

/// An experiment. Paths are relative to its file.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    pub format: u32,
    #[serde(default = "default_corpus")]
    pub corpus: PathBuf,
    /// Names or globs. The default is every case.
    #[serde(default)]
    pub cases: Option<Vec<String>>,
    #[serde(default = "default_modes")]
    pub modes: BTreeSet<Mode>,
    #[serde(default = "default_repeats")]
    pub repeats: u32,
    #[serde(default)]
    pub stop: StopRule,
    /// The metric that gets most of a comparison's error allowance, and ranks the arms. The default is `recall`.
    #[serde(default)]
    pub primary: Option<Metric>,
    /// Per call.
    #[serde(default = "default_timeout")]
    pub timeout: Span,
    /// Further tries of a request to a provider, after an error that may pass.
    #[serde(default = "default_retries")]
    pub retries: u32,
    #[serde(default)]
    pub isolation: IsolationChoice,
    /// Required if any agent is a model.
    #[serde(default)]
    pub budget_usd: Option<f64>,
    /// USD per million tokens, by model.
    #[serde(default)]
    pub prices: Prices,
    /// A copy of LiteLLM's price table, for the models that `prices` lacks. The default is `model-prices.json`.
    #[serde(default)]
    pub price_table: Option<PathBuf>,
    /// By model, the entry of that table to take its price from. Reading the file adds those that are found by name.
    #[serde(default)]
    pub priced_as: BTreeMap<String, String>,
    /// A grader profile. The default is built in.
    #[serde(default)]
    pub grader: Option<PathBuf>,
    /// The agent that settles undecided matches, and looks for each defect that the matcher did not find.
    #[serde(default)]
    pub judge: Option<String>,
    /// The judge also checks what the matcher found.
    #[serde(default)]
    pub judge_checks_finds: bool,
    /// The judge is shown one finding and one defect a call, and not a review's all at once.
    #[serde(default)]
    pub judge_by_pair: bool,
    /// The agent that decides whether blocking findings that the key does not list are true. It never sees the key.
    #[serde(default)]
    pub assessor: Option<String>,
    /// The agent that splits into findings the reviews in text that the rules cannot read.
    #[serde(default)]
    pub splitter: Option<String>,
    /// Orders the calls.
    #[serde(default)]
    pub seed: u64,
    #[serde(default)]
    pub limits: Limits,
    /// Where capabilities are installed: each entry is one, or a folder of them. The default is `capabilities`.
    #[serde(default)]
    pub capabilities: Option<Vec<PathBuf>>,
    /// The folder name of the capability that serves an intent, where several offer it.
    #[serde(default)]
    pub providers: BTreeMap<Intent, String>,
    /// Commands that must pass before verification can clear a change.
    #[serde(default)]
    pub checks: Vec<Vec<String>>,
    /// The limits of each repair loop.
    #[serde(default, rename = "loop")]
    pub allowance: Allowance,
    #[serde(default)]
    pub agents: BTreeMap<String, AgentEntry>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Arm>")]
    pub arms: IndexMap<String, Arm>,
    #[serde(default)]
    pub gates: Vec<gate::Gate>,
    /// A proposal to add a costlier design, on which the report gives a verdict.
    #[serde(default)]
    pub escalation: Option<escalation::Escalation>,
}

fn default_corpus() -> PathBuf {
    "corpus".into()
}

fn default_modes() -> BTreeSet<Mode> {
    [Mode::Single].into()
}

fn default_repeats() -> u32 {
    1
}

fn default_retries() -> u32 {
    crate::provider::DEFAULT_RETRIES
}

fn default_timeout() -> Span {
    Span(Duration::from_secs(300))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Every snapshot, each in a fresh context.
    Single,
    /// A defective snapshot and its fix, neither aware of the other.
    Paired,
    /// A defective snapshot and then its repairs, to one context.
    Sequential,
    /// A defective snapshot, repaired by an author until it is cleared.
    Loop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IsolationChoice {
    /// The strongest that passes the probe; never `none`.
    #[default]
    Auto,
    Namespaces,
    Landlock,
    None,
}

impl IsolationChoice {
    pub fn fixed(self) -> Option<Isolation> {
        match self {
            IsolationChoice::Auto => None,
            IsolationChoice::Namespaces => Some(Isolation::Namespaces),
            IsolationChoice::Landlock => Some(Isolation::Landlock),
            IsolationChoice::None => Some(Isolation::None),
        }
    }
}

/// When a run ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StopRule {
    /// After all its `repeats`.
    #[default]
    Fixed,
    /// After the first round of repeats that settles its gates, or without gates its primary comparison, or after
    /// which they can no longer be settled.
    Early,
}

/// One set-up under test.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub reviewer: String,
    /// Settings of the reviewer, each with its values. The arm becomes one arm for each combination.
    #[serde(default)]
    #[schemars(schema_with = "matrix::schema")]
    pub matrix: matrix::Matrix,
    /// For `sequential` and `loop`: another agent, which checks each blocking finding.
    #[serde(default)]
    pub validator: Option<String>,
    /// For `loop`: the agent that repairs.
    #[serde(default)]
    pub author: Option<String>,
    /// It is only there to be compared with: gates that name no arm skip it.
    #[serde(default)]
    pub reference: bool,
    /// For `loop`: the assessments that are selected beside code review.
    #[serde(default)]
    pub with: BTreeSet<Intent>,
    /// For `loop`: this arm's own choice of providers.
    #[serde(default)]
    pub providers: BTreeMap<Intent, String>,
    /// For `loop`: more limits. The strictest wins.
    #[serde(default, rename = "loop")]
    pub allowance: Allowance,
    /// Who serves `with`. Reading an experiment's file works it out, and a run stores it.
    #[serde(default)]
    #[schemars(skip)]
    pub provisions: BTreeMap<Intent, Provision>,
}

impl Experiment {
    /// The agents that an arm calls in this experiment's modes.
    pub fn agents_of<'a>(&'a self, arm: &'a Arm) -> BTreeSet<&'a String> {
        let replays = self.modes.contains(&Mode::Sequential) || self.modes.contains(&Mode::Loop);
        let validator = arm.validator.as_ref().filter(|_| replays);
        let providers = arm.provisions.values().filter_map(Provision::agent);
        let of_loops = arm.author.iter().chain(providers).filter(|_| self.modes.contains(&Mode::Loop));
        self.with_members([&arm.reviewer].into_iter().chain(validator).chain(of_loops))
    }

    /// These agents, and the members of any panel among them.
    pub fn with_members<'a>(&'a self, names: impl IntoIterator<Item = &'a String>) -> BTreeSet<&'a String> {
        let members = |name: &'a String| self.agents.get(name).into_iter().flat_map(AgentEntry::members);
        names.into_iter().flat_map(|name| std::iter::once(name).chain(members(name))).collect()
    }

    /// The agents under evaluation, which must never see a key.
    pub fn evaluated_agents(&self) -> BTreeSet<&String> {
        self.arms.values().flat_map(|arm| self.agents_of(arm)).collect()
    }

    /// The paths that `read` opens to agents under evaluation, as they are written. No audit covers all that is in them.
    pub fn unaudited_paths(&self) -> BTreeSet<String> {
        let entries = self.evaluated_agents().into_iter().filter_map(|name| self.agents.get(name));
        entries.flat_map(|entry| &entry.read).map(|path| path.display().to_string()).collect()
    }

    /// The agents that help to grade.
    pub fn graders(&self) -> impl Iterator<Item = &String> {
        self.judge.iter().chain(&self.assessor).chain(&self.splitter)
    }

    pub fn grader_for(&self, role: Role) -> Option<&String> {
        match role {
            Role::Judge => self.judge.as_ref(),
            Role::Assess => self.assessor.as_ref(),
            Role::Split => self.splitter.as_ref(),
            _ => None,
        }
    }

    /// Every agent that a run calls, with its settings.
    pub fn used_agents(&self) -> impl Iterator<Item = (&String, &AgentEntry)> {
        let evaluated = self.evaluated_agents();
        self.agents
            .iter()
            .filter(move |(name, _)| evaluated.contains(name) || self.graders().any(|grader| grader == *name))
    }

    /// The primary metric, with the mode that it is measured in. A run without recall has its mode's pass rate.
    pub fn primary(&self) -> (Mode, Metric) {
        let mode = self.modes.first().copied().filter(|mode| *mode != Mode::Paired).unwrap_or(Mode::Single);
        let metric = self.primary.unwrap_or(Metric::of(mode)[0]);
        (metric.own_mode().filter(|own| *own != Mode::Paired).unwrap_or(mode), metric)
    }

    /// Its own gates, and those that its escalation comes to.
    pub fn all_gates(&self) -> Vec<gate::Gate> {
        let implied = self.escalation.iter().flat_map(|it| [it.baseline_gates(), it.proposal_gates()]).flatten();
        self.gates.iter().cloned().chain(implied).collect()
    }

    pub fn uses_a_model(&self) -> bool {
        self.used_agents().any(|(_, entry)| entry.is_model())
    }
}

/// An experiment with the file that it came from. Flags may change `experiment` before it is checked.
pub struct ExperimentFile {
    pub path: PathBuf,
    pub document: Document,
    pub experiment: Experiment,
}

impl ExperimentFile {
    pub fn read(path: &Path) -> Result<ExperimentFile, Vec<Problem>> {
        if !path.exists() {
            let remedy = "name an experiment file, or start a project with `blindrun init`";
            return Err(Problem::new("there is no such file", remedy).in_file(path).into());
        }
        let mut document = Document::read(path)?;
        let mut experiment = matrix::read_expanded(&mut document)?;
        experiment.prefer_typed_prices();
        let mut file = ExperimentFile { path: path.to_owned(), experiment, document };
        file.provide_for_arms();
        file.take_listed_prices();
        Ok(file)
    }

    /// Points problems that name no file at the experiment's agents.
    pub fn at_agents(&self, problems: Vec<Problem>) -> Vec<Problem> {
        problems.into_iter().map(|problem| self.document.locate(&["agents"], problem)).collect()
    }

    /// Where a path that the experiment gives is.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let joined = self.path.parent().unwrap_or(Path::new("")).join(path);
        if joined.as_os_str().is_empty() { ".".into() } else { joined }
    }
}
