//! An agent as the code works with it: each kind holds its own settings and no others.

use std::mem::take;
use std::path::PathBuf;

use super::api::ApiSpec;
use super::cli::{CliSpec, CodingCli};
use super::command::{CommandSpec, names_revisions};
use super::entry::{AgentEntry, AgentKind, InputFormat, OutputFormat};
use super::process::ProgramSpec;
use crate::files::tree::Tree;
use crate::protocol::Role;
use crate::provider::wire::Tuning;
use crate::provider::{Api, ModelAccess};
use crate::support::error::Problem;
use crate::support::names::name_of;

#[derive(Clone, Debug)]
pub enum AgentSpec {
    Builtin { name: Option<String> },
    Command(CommandSpec),
    Api(ApiSpec),
    CodingCli(CliSpec),
    Panel(PanelSpec),
    Recorded { file: PathBuf },
}

#[derive(Clone, Debug)]
pub struct PanelSpec {
    /// Each as its agent and its strategy.
    pub explorers: Vec<(String, String)>,
    pub validator: String,
}

/// An agent with its files frozen.
#[derive(Clone, Debug)]
pub struct Definition {
    /// As it is stored, compared and sent to workers.
    pub entry: AgentEntry,
    pub spec: AgentSpec,
    /// What `dir` held.
    pub files: Tree,
    /// What `rev` resolved to.
    pub commit: Option<String>,
}

impl Definition {
    pub fn new(entry: AgentEntry, files: Tree, commit: Option<String>) -> Definition {
        Definition { spec: AgentSpec::of(&entry), entry, files, commit }
    }
}

/// What is wrong with an entry, each with the setting to point at.
pub type Faults = Vec<(String, Problem)>;

pub fn fault(setting: &str, cause: impl Into<String>, remedy: impl Into<String>) -> (String, Problem) {
    (setting.to_owned(), Problem::new(cause, remedy))
}

/// The faults in how a model or a coding CLI is to answer.
pub fn check_model_output(output: OutputFormat, prompt: Option<&str>) -> Faults {
    let faults = [
        (output == OutputFormat::Sarif)
            .then(|| fault("output", "only a program writes SARIF", "write `reply` or `text`")),
        (output == OutputFormat::Reply && prompt.is_some()).then(|| {
            let remedy = "remove `output`, or put your instructions in `review.md` in `dir`";
            fault("prompt", "`prompt` is sent as it is, so the answer is text", remedy)
        }),
        (prompt.is_some_and(|prompt| prompt.trim().is_empty()))
            .then(|| fault("prompt", "the prompt is empty", "write one, or remove it")),
    ];
    faults.into_iter().flatten().collect()
}

/// An entry from which its kind takes settings. Whatever is left over has no use.
struct Settings {
    rest: AgentEntry,
    taken: Vec<&'static str>,
    missing: Vec<&'static str>,
}

macro_rules! optional {
    ($settings:ident.$name:ident) => {{
        $settings.taken.push(stringify!($name));
        take(&mut $settings.rest.$name)
    }};
}

macro_rules! required {
    ($settings:ident.$name:ident) => {{
        if $settings.rest.$name.iter().next().is_none() {
            $settings.missing.push(stringify!($name));
        }
        optional!($settings.$name)
    }};
}

impl Settings {
    fn of(entry: &AgentEntry) -> Settings {
        Settings { rest: entry.clone(), taken: Vec::new(), missing: Vec::new() }
    }

    fn spec(&mut self) -> AgentSpec {
        let spec = match self.rest.kind {
            AgentKind::Builtin => AgentSpec::Builtin { name: optional!(self.name) },
            AgentKind::Recorded => {
                let (file, _) = (required!(self.file), optional!(self.optional));
                AgentSpec::Recorded { file: file.unwrap_or_default() }
            }
            AgentKind::Command => AgentSpec::Command(self.command()),
            AgentKind::OpenaiChat => AgentSpec::Api(self.api(Api::Chat)),
            AgentKind::Openai => AgentSpec::Api(self.api(Api::Responses)),
            AgentKind::Anthropic => AgentSpec::Api(self.api(Api::Anthropic)),
            AgentKind::ClaudeCode => {
                let tools = optional!(self.tools);
                AgentSpec::CodingCli(self.coding_cli(CodingCli::ClaudeCode { tools }))
            }
            AgentKind::Codex => AgentSpec::CodingCli(self.coding_cli(CodingCli::Codex)),
            AgentKind::Panel => AgentSpec::Panel(self.panel()),
        };
        optional!(self.simulated);
        spec
    }

    /// The plan reads the files, so all that is left to know is where they came from.
    fn dir(&mut self) -> Option<PathBuf> {
        let (dir, ..) = (optional!(self.dir), optional!(self.only), optional!(self.rev));
        dir
    }

    /// `usually_git` is whether it has a repository if the entry does not say.
    fn program(&mut self, command: Vec<String>, usually_git: bool) -> ProgramSpec {
        let (dir, read, programs, env) =
            (self.dir(), optional!(self.read), optional!(self.programs), optional!(self.env));
        let (git, history) = (optional!(self.git), optional!(self.history));
        ProgramSpec { command, dir, read, programs, env, git: git.unwrap_or(usually_git || history), history }
    }

    /// To be taken before the settings that imply it.
    fn output(&mut self) -> OutputFormat {
        let output = self.rest.output_format();
        optional!(self.output);
        output
    }

    fn access(&mut self, model: Option<String>) -> ModelAccess {
        ModelAccess {
            model,
            base_url: optional!(self.base_url),
            api_key_env: optional!(self.api_key_env),
            headers: optional!(self.headers),
            headers_env: optional!(self.headers_env),
        }
    }

    fn command(&mut self) -> CommandSpec {
        let (command, model) = (required!(self.command), optional!(self.model));
        let (output, input) = (self.output(), optional!(self.input).unwrap_or(InputFormat::Request));
        let usually_git = input != InputFormat::Request || names_revisions(&command, &self.rest.env);
        CommandSpec {
            program: self.program(command, usually_git),
            input,
            output,
            changed_lines: optional!(self.changed_lines),
            provider: optional!(self.provider),
            access: self.access(model),
        }
    }

    fn api(&mut self, api: Api) -> ApiSpec {
        let (model, output) = (required!(self.model), self.output());
        ApiSpec {
            api,
            output,
            prompt: optional!(self.prompt),
            dir: self.dir(),
            access: self.access(model.clone()),
            tuning: Tuning {
                model: model.unwrap_or_default(),
                max_tokens: optional!(self.max_tokens).map(u64::from),
                temperature: optional!(self.temperature),
                effort: optional!(self.effort),
                seed: optional!(self.seed),
                stream: optional!(self.stream),
                extra: optional!(self.extra),
            },
            enforces_schema: optional!(self.enforce_schema).unwrap_or(true),
            max_findings: optional!(self.max_findings).map(usize::from),
            max_text: optional!(self.max_text).map(usize::from),
            inline_bytes: optional!(self.inline_bytes),
            max_turns: optional!(self.max_turns).map(u32::from),
            offers_probes: optional!(self.probes).unwrap_or(false),
        }
    }

    fn coding_cli(&mut self, cli: CodingCli) -> CliSpec {
        let (model, command) = (required!(self.model), optional!(self.command));
        let output = self.output();
        CliSpec {
            cli,
            output,
            prompt: optional!(self.prompt),
            repository_instructions: optional!(self.repository_instructions),
            program: self.program(command, output == OutputFormat::Text),
            access: self.access(model),
            skill: optional!(self.skill),
            effort: optional!(self.effort),
        }
    }

    fn panel(&mut self) -> PanelSpec {
        let explorers = self.rest.explorer_parts().into_iter();
        let explorers = explorers.map(|(agent, strategy)| (agent.clone(), strategy.to_owned())).collect();
        let (validator, ..) = (required!(self.validator), optional!(self.explorers), optional!(self.agent), self.dir());
        PanelSpec { explorers, validator: validator.unwrap_or_default() }
    }

    fn faults(&self) -> Faults {
        let kind = name_of(&self.rest.kind);
        let needs = |name: &&str| fault(name, format!("a `{kind}` agent needs `{name}`"), format!("add `{name}:`"));
        let unused = |name: &String| {
            let remedy = format!("remove it; this kind takes {}", self.taken.join(", "));
            fault(name, format!("a `{kind}` agent has no use for `{name}`"), remedy)
        };
        let rest = serde_json::to_value(&self.rest).unwrap_or_default();
        let left = rest.as_object().into_iter().flat_map(|rest| rest.keys()).filter(|name| *name != "kind");
        self.missing.iter().map(needs).chain(left.map(unused)).collect()
    }
}

impl AgentSpec {
    /// It never fails, so that a run which was stored under laxer checks still opens.
    pub fn of(entry: &AgentEntry) -> AgentSpec {
        Settings::of(entry).spec()
    }

    pub fn check(entry: &AgentEntry) -> Faults {
        let mut settings = Settings::of(entry);
        let (spec, mut faults) = (settings.spec(), settings.faults());
        if entry.dir.is_none()
            && (entry.rev.is_some()
                || entry.command.iter().chain(entry.env.values()).any(|word| word.contains("{dir}")))
        {
            faults.push(fault(
                "dir",
                "`rev` and `{dir}` need `dir`",
                "add `dir:`, the folder of the agent's own files",
            ));
        }
        if entry.dir.is_none() && !entry.only.is_empty() {
            faults.push(fault("only", "`only` needs `dir`", "add `dir:`, the folder that holds those files"));
        }
        faults.extend(match &spec {
            AgentSpec::Builtin { .. } | AgentSpec::Recorded { .. } => Vec::new(),
            AgentSpec::Command(command) => command.check(),
            AgentSpec::Api(api) => api.check(),
            AgentSpec::CodingCli(cli) => cli.check(),
            AgentSpec::Panel(panel) => panel.check(),
        });
        faults
    }

    /// Whether calls go to it. A panel's go to its members, and a recording has none.
    pub fn is_called(&self) -> bool {
        !matches!(self, AgentSpec::Panel(_) | AgentSpec::Recorded { .. })
    }

    /// The format and the way by which it reaches a model, if it does.
    pub fn model_access(&self) -> Option<(Api, &ModelAccess)> {
        match self {
            AgentSpec::Api(spec) => Some((spec.api, &spec.access)),
            AgentSpec::CodingCli(spec) => {
                Some((if matches!(spec.cli, CodingCli::Codex) { Api::Responses } else { Api::Anthropic }, &spec.access))
            }
            AgentSpec::Command(spec) => spec.provider.map(|api| (api, &spec.access)),
            _ => None,
        }
    }

    /// Whether it serves no role but `review`, since it is not told its role or does not answer in the protocol.
    pub fn only_reviews(&self) -> bool {
        match self {
            AgentSpec::Command(command) => !command.serves(Role::FollowUp),
            AgentSpec::Api(ApiSpec { output, .. }) | AgentSpec::CodingCli(CliSpec { output, .. }) => {
                *output == OutputFormat::Text
            }
            _ => false,
        }
    }

    /// Whether it is known to cost nothing of its own.
    pub fn is_free(&self) -> bool {
        !self.is_called() || matches!(self, AgentSpec::Builtin { .. })
    }
}

impl PanelSpec {
    fn check(&self) -> Faults {
        let repeats = self.explorers.iter().enumerate().any(|(at, explorer)| self.explorers[..at].contains(explorer));
        let cause = "two explorers have the same agent and strategy";
        Vec::from_iter(repeats.then(|| fault("explorers", cause, "give each its own, or remove one")))
    }
}
