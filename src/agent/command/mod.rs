//! The `command` agent: any program, given the change in the way that it expects.

mod handover;
mod placeholders;
mod review_bench;
pub mod shell;

use futures::future::BoxFuture;

use super::entry::{InputFormat, OutputFormat};
use super::linter::Linting;
use super::process::{CallFolders, FolderNeeds, Launch, Program, ProgramSpec, crash};
use super::spec::{Faults, fault};
use super::{Agent, Profile, Runtime, unsupported};
use crate::files::tree::Tree;
use crate::protocol::call::{Call, Exchange, Failure, Usage};
use crate::protocol::{Request, Role};
use crate::provider::gateway::{Gateway, GatewayAccess};
use crate::provider::{Api, ModelAccess};
use crate::sandbox::{Isolation, is_installed};
use crate::support::digest::to_json;
use crate::support::error::Problem;
use handover::Handover;
pub use placeholders::names_revisions;

#[derive(Clone, Debug)]
pub struct CommandSpec {
    pub program: ProgramSpec,
    pub input: InputFormat,
    pub output: OutputFormat,
    /// Keeps only a linter's findings on the lines that the change adds.
    pub changed_lines: bool,
    /// With one, the program reaches `access` through the gateway.
    pub provider: Option<Api>,
    pub access: ModelAccess,
}

pub struct CommandAgent {
    program: Program,
    spec: CommandSpec,
    gateway: Option<Gateway>,
}

impl CommandSpec {
    pub fn check(&self) -> Faults {
        let unused = self.access.given().filter(|_| self.provider.is_none());
        let remedy = "add `provider: anthropic` or `provider: openai`";
        let unused = unused.map(|name| fault(name, format!("`{name}` is for a program that calls a model"), remedy));
        [self.program.check(), self.access.check(), unused.collect(), self.contradictions()].concat()
    }

    fn contradictions(&self) -> Faults {
        let faults = [
            (self.needs_git() && !self.program.git).then(|| {
                fault("git", "`{base}`, `{head}` and `input: review-bench` need a repository", "remove `git: false`")
            }),
            (self.input == InputFormat::ReviewBench && self.output != OutputFormat::Text).then(|| {
                fault("output", "with `input: review-bench` the output is that benchmark's too", "remove `output`")
            }),
            (self.changed_lines && self.output != OutputFormat::Sarif).then(|| {
                fault("changed_lines", "`changed_lines` is for a linter", "add `output: sarif`, or remove it")
            }),
        ];
        faults.into_iter().flatten().collect()
    }

    fn uses(&self, placeholder: &str) -> bool {
        placeholders::is_used(placeholder, &self.program.command, &self.program.env)
    }

    fn needs_git(&self) -> bool {
        self.input == InputFormat::ReviewBench || names_revisions(&self.program.command, &self.program.env)
    }

    /// A program that is not sent the request cannot know what it is asked, so it only reviews.
    pub fn serves(&self, role: Role) -> bool {
        match (self.output, self.input) {
            (OutputFormat::Reply, InputFormat::Request) => true,
            (OutputFormat::Sarif, _) => matches!(role, Role::Review | Role::FollowUp),
            _ => role == Role::Review,
        }
    }

    /// What the program reads on its standard input.
    pub fn stdin(&self, request: &Request) -> Result<String, Problem> {
        Ok(match self.input {
            // A linter that found input waiting might take it for the code.
            InputFormat::Request if self.output != OutputFormat::Sarif => to_json(request) + "\n",
            InputFormat::Diff => request.whole_diff()?.to_string(),
            _ => String::new(),
        })
    }
}

impl CommandAgent {
    pub async fn open(spec: &CommandSpec, files: &Tree, runtime: &Runtime) -> Result<CommandAgent, Problem> {
        let installed = spec.program.command.first().map(String::as_str).filter(|program| !program.contains("{dir}"));
        let mut spec = spec.clone();
        if spec.input != InputFormat::Request || spec.output == OutputFormat::Text {
            let piped = shell::programs_of(&spec.program.command).into_iter().filter(|name| is_installed(name));
            spec.program.programs.extend(piped.map(str::to_owned).collect::<Vec<_>>());
        }
        let program = Program::open(&spec.program, spec.access.model.as_deref(), files, installed, runtime).await?;
        spec.program.command = spec.program.command.iter().map(|word| program.with_settings(word)).collect();
        let open =
            |api| Gateway::new(runtime.provider(&spec.access, api)?, api, &runtime.stage, program.sandbox.isolation());
        let gateway = spec.provider.map(open).transpose()?;
        Ok(CommandAgent { program, spec, gateway })
    }

    async fn run(
        &self,
        request: &Request,
        place: &CallFolders,
        handover: &Handover,
        access: Option<GatewayAccess>,
    ) -> Result<Exchange, Problem> {
        let (command, env) = handover.fill(&self.spec, &self.program, access.as_ref());
        let stdin = self.spec.stdin(request)?;
        let launch = Launch { command: &command, stdin: stdin.as_bytes(), env, gateway: access.as_ref() };
        let (mut exchange, status) = self.program.run(place, launch).await?;
        if let Some(status) = status.filter(|_| exchange.failure.is_none()) {
            let written = handover.answer(self.program.stage.terms.limits.reply_bytes);
            exchange.failure = match self.spec.output {
                OutputFormat::Sarif => {
                    let change = self.spec.changed_lines.then(|| request.whole_diff()).transpose()?;
                    let work = self.program.sandbox.visible(&place.work);
                    let linting = Linting { request, work: &work, only_within: change.as_deref() };
                    linting.conclude(&mut exchange, status, written).err()
                }
                _ => self.conclude(&mut exchange, status, written, place).err(),
            };
        }
        // SARIF has no place for a cost, but a program with no network cannot have had one.
        if self.spec.output == OutputFormat::Sarif && self.program.sandbox.isolation() != Isolation::None {
            exchange.usage = Some(Usage::FREE);
        }
        Ok(exchange)
    }

    /// `written` is the file that the program was to answer in, if it was given one.
    fn conclude(
        &self,
        exchange: &mut Exchange,
        status: i32,
        written: Option<Result<Vec<u8>, Failure>>,
        place: &CallFolders,
    ) -> Result<(), Failure> {
        if status != 0 {
            return Err(crash(status, &exchange.stderr));
        }
        exchange.answer = written.transpose()?;
        match (self.spec.input, &exchange.answer, &place.revisions) {
            (InputFormat::ReviewBench, Some(answer), Some(revisions)) => review_bench::check(answer, revisions),
            _ => Ok(()),
        }
    }
}

impl Agent for CommandAgent {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Exchange, Problem>> {
        Box::pin(async move {
            let request = &call.request;
            if !self.spec.serves(request.role()) {
                return Ok(unsupported(request.role()));
            }
            let checkout = (self.spec.input == InputFormat::ReviewBench).then_some(review_bench::CHECKOUT);
            let mut place = self.program.place(call, FolderNeeds { checkout, ..FolderNeeds::default() }).await?;
            let handover = Handover::stage(&self.spec, &self.program, request, &mut place).await?;
            match &self.gateway {
                Some(gateway) => gateway.serve(|access| self.run(request, &place, &handover, Some(access))).await,
                None => self.run(request, &place, &handover, None).await,
            }
        })
    }

    fn profile(&self) -> Profile {
        let version = self.gateway.as_ref().and_then(Gateway::unstated_address);
        Profile { isolation: Some(self.program.sandbox.isolation()), version }
    }
}
