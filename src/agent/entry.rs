//! An agent as files spell it: in an experiment, a capability, a lock and a stored run.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::variables::Variables;
use crate::provider::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AgentKind {
    Builtin,
    Command,
    Recorded,
    OpenaiChat,
    Openai,
    Anthropic,
    ClaudeCode,
    Codex,
    Panel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutputFormat {
    /// The reply of the agent protocol.
    Reply,
    /// A SARIF log, as linters write.
    Sarif,
    /// A review for a person, or the JSON of a well-known tool.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum InputFormat {
    /// The request of the agent protocol.
    Request,
    /// The change, as a unified diff.
    Diff,
    None,
    /// ReviewBench's contract, for the output too.
    ReviewBench,
}

/// One entry of `agents:`. Each kind takes only some of these settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentEntry {
    pub kind: AgentKind,
    /// Marks a scripted agent, whose runs are never baseline-eligible.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    /// `builtin`: which one. The default is `rules`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// `recorded`: the file of findings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    /// `recorded`: leaves its arm out of a run that it does not cover, where that run would be incomplete.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// The agent's own files: hashed, and staged read-only at `{dir}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<PathBuf>,
    /// Takes only these files and folders of `dir`, where it holds more than the agent's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// Takes `dir` from this commit of the git repository that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    /// The program and its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// More paths that the agent may read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<PathBuf>,
    /// More installed programs that the agent starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    /// The agent's environment variables: a list of those to pass on, or a map of values.
    #[serde(default, skip_serializing_if = "Variables::is_empty")]
    pub env: Variables,
    /// `command`: what the program reads. The default is `request`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<InputFormat>,
    /// Makes the working directory a git repository, in which `main` is the base and `HEAD` the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<bool>,
    /// Gives that repository the commits before the base, for a case by reference.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub history: bool,
    /// With `output: sarif`: keeps only the findings on lines that the change adds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changed_lines: bool,
    /// A model or a coding CLI: what a person would type to get a review, such as a slash command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// `claude-code` and `codex`: loads the reviewed repository's `CLAUDE.md` or `AGENTS.md`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repository_instructions: bool,
    /// What the agent answers with. The default is `reply`, or with `prompt` it is `text`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<OutputFormat>,
    /// `command`: the provider that the program reaches through the gateway.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<Api>,
    /// `claude-code` and `codex`: which of the skills in `dir` to invoke, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// `claude-code`: its tools. The default is `Read`, `Grep`, `Glob` and `Bash`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,

    /// `panel`: its explorers. The default is `agent` with each built-in strategy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explorers: Vec<ExplorerEntry>,
    /// `panel`: the agent of each explorer that names none. The default is the validator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// `panel`: the agent that validates each material finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validator: Option<String>,

    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// As the provider's SDK takes it: with `/v1` for OpenAI, without for Anthropic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The environment variable that holds the API key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// Further headers of each request to the provider. They are stored with the run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Further headers, each with the environment variable that holds its value. The values are never stored.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers_env: BTreeMap<String, String>,
    /// The most tokens of one reply, reasoning included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<NonZeroU64>,
    /// The sampling temperature, for the models that take one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// How hard the model reasons, in the provider's words: `low` or `high`, say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    /// `openai-chat`: the sampling seed. Repeats with one seed are not independent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<i64>,
    /// Asks for the reply as a stream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<bool>,
    /// Further fields of the request that tune the model, such as `top_p` or `thinking`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, serde_json::Value>,
    /// `false` sends no schema, for a server that refuses one. The prompt describes the reply either way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enforce_schema: Option<bool>,
    /// The schema's bound on findings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_findings: Option<NonZeroUsize>,
    /// The schema's bound on the characters of one explanation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_text: Option<NonZeroUsize>,
    /// The most bytes of diff and files in a prompt. Tools offer a larger packet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inline_bytes: Option<u64>,
    /// The most requests of one call, while the model uses tools.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<NonZeroU32>,
    /// Tells the model that it may ask for probes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probes: Option<bool>,
}

/// The built-in strategies of a panel's explorers.
pub const STRATEGIES: [&str; 2] = ["contracts", "dataflow"];

/// One explorer of a panel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplorerEntry {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// `contracts`, `dataflow`, or a text file: in the panel's `dir` if it has one.
    pub strategy: String,
}

impl AgentEntry {
    /// An agent of `kind` with nothing else set.
    pub fn of(kind: AgentKind) -> AgentEntry {
        serde_json::from_value(serde_json::json!({ "kind": kind })).expect("every setting but `kind` has a default")
    }

    /// Whether calling it spends money that a budget must cover.
    pub fn is_model(&self) -> bool {
        self.model.is_some() || self.provider.is_some()
    }

    /// What it answers with, whether or not `output` says so.
    pub fn output_format(&self) -> OutputFormat {
        let implies_text = self.prompt.is_some() || self.input == Some(InputFormat::ReviewBench);
        self.output.unwrap_or(if implies_text { OutputFormat::Text } else { OutputFormat::Reply })
    }

    /// Whether its reviews are stored as they are written, and split into findings when they are graded.
    pub fn reviews_in_text(&self) -> bool {
        self.output_format() == OutputFormat::Text
    }

    /// The settings whose words reach the agent, each with those words.
    pub fn shown_settings(&self) -> [(&'static str, String); 3] {
        let values = Vec::from_iter(self.env.values().map(String::as_str)).join("\n");
        [("command", self.command.join("\n")), ("env", values), ("prompt", self.prompt.clone().unwrap_or_default())]
    }

    /// A recording is only looked up, so it can serve no part that needs a call.
    pub fn is_recording(&self) -> bool {
        self.kind == AgentKind::Recorded
    }

    /// A panel's explorers, each as its agent and strategy.
    pub fn explorer_parts(&self) -> Vec<(&String, &str)> {
        let Some(default) = self.agent.as_ref().or(self.validator.as_ref()) else { return Vec::new() };
        if self.explorers.is_empty() {
            return STRATEGIES.map(|strategy| (default, strategy)).into();
        }
        self.explorers
            .iter()
            .map(|explorer| (explorer.agent.as_ref().unwrap_or(default), explorer.strategy.as_str()))
            .collect()
    }

    /// The agents that a panel calls.
    pub fn members(&self) -> impl Iterator<Item = &String> {
        self.explorer_parts().into_iter().map(|(agent, _)| agent).chain(&self.validator)
    }
}
