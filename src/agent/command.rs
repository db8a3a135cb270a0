//! The `command` agent: any program that reads a request and prints a reply.

use futures::future::BoxFuture;

use super::call::{Call, Exchange};
use super::process::{Launch, Program, crash};
use super::spec::Definition;
use super::{Agent, Profile, Runtime};
use crate::digest::to_json;
use crate::error::Problem;

pub struct CommandAgent {
    program: Program,
    command: Vec<String>,
}

impl CommandAgent {
    pub async fn open(definition: &Definition, runtime: &Runtime) -> Result<CommandAgent, Problem> {
        let words = &definition.spec.command;
        let installed = words.first().map(String::as_str).filter(|program| !program.contains("{dir}"));
        let program = Program::open(definition, installed, runtime).await?;
        let dir = program.dir().unwrap_or_default();
        let command = words.iter().map(|word| word.replace("{dir}", &dir.to_string_lossy())).collect();
        Ok(CommandAgent { program, command })
    }
}

impl Agent for CommandAgent {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Exchange, Problem>> {
        Box::pin(async move {
            let place = self.program.place(call, false).await?;
            let stdin = to_json(&call.request) + "\n";
            let launch = Launch { command: &self.command, stdin: stdin.as_bytes(), env: Vec::new(), gateway: None };
            let (mut exchange, status) = self.program.run(&place, launch).await?;
            if let Some(status) = status.filter(|status| *status != 0) {
                exchange.failure = Some(crash(status, &exchange.stderr));
            }
            Ok(exchange)
        })
    }

    fn profile(&self) -> Profile {
        Profile { isolation: Some(self.program.sandbox.isolation()), version: None }
    }
}
