//! `blindrun schema`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::ValueEnum;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;

use super::exit::Exit;
use super::output::{pretty_json, print_json, say};
use crate::protocol::{
    Assessment, Evidence, Judgement, KeyDraft, Probe, Repair, ReportedUsage, Request, Review, Validation,
};
use crate::support::error::{Error, Problem};
use crate::support::names::name_of;

/// Print the JSON Schema of a file that blindrun reads or writes, so that editors can complete and check it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  blindrun schema experiment > experiment.schema.json\n\n\
    Then start blindrun.yaml with:\n  # yaml-language-server: $schema=experiment.schema.json")]
pub struct SchemaArguments {
    /// Which schema [default: all of them, by name]
    #[arg(value_enum, ignore_case = true)]
    name: Option<Name>,
    /// Write NAME.schema.json files into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Schemas are always JSON; this is taken for the sake of scripts
    #[arg(long, hide = true)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Name {
    Experiment,
    Task,
    Key,
    /// A case's commits.yaml
    Commits,
    Rulings,
    Capability,
    /// The scenarios in a project's qa.yaml
    Qa,
    /// A request to an agent, or a reply
    Protocol,
    Report,
    Comparison,
    Verification,
}

/// A request on an agent's standard input, or its reply.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum Protocol {
    Request(Box<Request>),
    Reply {
        /// The request's, if it is given at all.
        candidate: Option<String>,
        usage: Option<ReportedUsage>,
        #[schemars(flatten)]
        answer: Box<Answer>,
    },
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum Answer {
    Review(Review),
    Validation(Validation),
    Assessment(Assessment),
    Repair(Repair),
    Evidence(Evidence),
    Judgement(Judgement),
    GroupJudgement(crate::protocol::GroupJudgement),
    ClaimAssessment(crate::protocol::ClaimAssessment),
    KeyDraft(KeyDraft),
    Split(crate::protocol::text::split::Split),
    Probes { probes: Vec<Probe> },
}

impl Name {
    fn schema(self) -> Schema {
        // Draft 7 is the one that every editor's YAML support reads.
        let generator = SchemaSettings::draft07().into_generator();
        match self {
            Name::Experiment => generator.into_root_schema_for::<crate::experiment::Experiment>(),
            Name::Task => generator.into_root_schema_for::<crate::protocol::packet::Task>(),
            Name::Key => generator.into_root_schema_for::<crate::corpus::key::Key>(),
            Name::Commits => generator.into_root_schema_for::<crate::corpus::reference::Reference>(),
            Name::Rulings => generator.into_root_schema_for::<crate::corpus::ruling::Precedents>(),
            Name::Capability => generator.into_root_schema_for::<crate::review::capability::CapabilityManifest>(),
            Name::Qa => generator.into_root_schema_for::<crate::agent::builtin::qa::Scenarios>(),
            Name::Verification => generator.into_root_schema_for::<crate::report::verification::ChangeVerification>(),
            Name::Protocol => generator.into_root_schema_for::<Protocol>(),
            Name::Report => generator.into_root_schema_for::<crate::report::RunReport>(),
            Name::Comparison => generator.into_root_schema_for::<crate::score::compare::Comparison>(),
        }
    }
}

impl SchemaArguments {
    pub fn run(self) -> Result<Exit, Error> {
        let names = self.name.as_ref().map_or(Name::value_variants(), std::slice::from_ref);
        let schemas: BTreeMap<String, Schema> = names.iter().map(|name| (name_of(name), name.schema())).collect();
        match (&self.out, self.name) {
            (None, Some(name)) => print_json(&schemas.get(&name_of(&name)))?,
            (None, None) => print_json(&schemas)?,
            (Some(folder), _) => {
                let mut written = Vec::new();
                for (name, schema) in &schemas {
                    let path = folder.join(format!("{name}.schema.json"));
                    let result =
                        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, pretty_json(schema)));
                    result.map_err(|error| Problem::io(&path, "write it", &error))?;
                    written.push(path.display().to_string());
                }
                if self.json { print_json(&written)? } else { say(&written.join("\n"))? }
            }
        }
        Ok(Exit::Success)
    }
}
