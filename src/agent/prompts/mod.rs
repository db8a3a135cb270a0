//! What a model is told, whoever provides it: one system prompt, and for each role its instructions and its schema.
//!
//! The user's files replace any of these. They are not templates: what users and agents wrote arrives unchanged.

mod message;
mod own;
mod schema;
mod tools;
mod version;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::RawValue;

pub use message::{AlreadyShown, PacketAccess, shown, task_text};
pub use own::OwnPrompt;
pub use schema::{Bounds, Shape};
pub use tools::offered_tools;

use crate::protocol::{Request, Role};

use crate::files::tree::Tree;
use crate::support::error::Problem;
use crate::support::names::name_of;

const SYSTEM_FILE: &str = "system.md";
const SYSTEM: &str = include_str!("text/system.md");
/// Follows a judge's instructions when it is asked about several pairs.
const JUDGE_GROUP: &str = include_str!("text/judge_group.md");
const ROLES: [(Role, &str); 10] = [
    (Role::Review, include_str!("text/review.md")),
    (Role::Validate, include_str!("text/validate.md")),
    (Role::FollowUp, include_str!("text/follow_up.md")),
    (Role::Repair, include_str!("text/repair.md")),
    (Role::Qa, include_str!("text/qa.md")),
    (Role::Evidence, include_str!("text/evidence.md")),
    (Role::Judge, include_str!("text/judge.md")),
    (Role::Assess, include_str!("text/assess.md")),
    (Role::Draft, include_str!("text/draft.md")),
    (Role::Split, include_str!("text/split.md")),
];

pub struct Prompts {
    system: String,
    instructions: BTreeMap<Role, String>,
    /// The user's own.
    schemas: BTreeMap<Role, Box<RawValue>>,
    shape: Shape,
}

fn instructions_file(role: Role) -> String {
    format!("{}.md", name_of(&role))
}

fn schema_file(role: Role) -> String {
    format!("{}.schema.json", name_of(&role))
}

fn text_of(files: &Tree, path: &str) -> Result<Option<String>, Problem> {
    files.get(path).map(|entry| crate::files::input::decode(&entry.blob.read()?, Path::new(path))).transpose()
}

/// An empty file would replace the built-in instructions with none.
fn instructions_in(files: &Tree, path: &str) -> Result<Option<String>, Problem> {
    match text_of(files, path)? {
        Some(text) if text.trim().is_empty() => {
            Err(Problem::new("the prompt is empty", "write it, or remove the file to use the built-in one")
                .in_file(path))
        }
        text => Ok(text),
    }
}

fn is_prose(path: &str) -> bool {
    [".md", ".txt"].iter().any(|ending| path.to_lowercase().ends_with(ending))
}

/// The Markdown and text files that replace no built-in prompt.
fn guidance_in(files: &Tree) -> Result<Vec<String>, Problem> {
    let replaces = |path: &str| path == SYSTEM_FILE || ROLES.iter().any(|(role, _)| path == instructions_file(*role));
    let paths = files.paths().filter(|path| is_prose(path) && !replaces(path));
    paths.map(|path| Ok(text_of(files, path)?.unwrap_or_default())).collect()
}

impl Prompts {
    /// The built-in prompts, but for those that `files` has: `system.md`, `ROLE.md` and `ROLE.schema.json`.
    pub fn load(files: &Tree, shape: Shape) -> Result<Prompts, Problem> {
        let system = instructions_in(files, SYSTEM_FILE)?.unwrap_or_else(|| SYSTEM.to_owned());
        let mut prompts = Prompts { system, instructions: BTreeMap::new(), schemas: BTreeMap::new(), shape };
        for (role, built_in) in ROLES {
            let own = instructions_in(files, &instructions_file(role))?;
            prompts.instructions.insert(role, own.unwrap_or_else(|| built_in.to_owned()));
            if let Some(text) = text_of(files, &schema_file(role))? {
                prompts.schemas.insert(role, parse_schema(text).map_err(|problem| problem.in_file(schema_file(role)))?);
            }
        }
        Ok(prompts)
    }

    /// Adds the other Markdown and text files to the system prompt, for a model that cannot open them itself.
    pub fn with_guidance(mut self, files: &Tree) -> Result<Prompts, Problem> {
        for guidance in guidance_in(files)? {
            self.system += &format!("\n\n{guidance}");
        }
        if !files.is_empty() && self.schemas.is_empty() && !files.paths().any(|path| is_prose(path)) {
            let remedy = "put `system.md`, `review.md` or other Markdown or text files there, or remove `dir`";
            return Err(Problem::new("`dir` holds no prompt and no schema", remedy));
        }
        Ok(self)
    }

    /// The same for every role, so that a conversation can go on from one to the next.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The strict JSON schema of the reply to `request`.
    pub fn schema(&self, request: &Request) -> Box<RawValue> {
        self.schemas.get(&request.role()).cloned().unwrap_or_else(|| self.shape.reply(request).to_json())
    }

    /// Changes when anything that is built in would be sent differently.
    pub fn version() -> String {
        version::label()
    }
}

fn parse_schema(text: String) -> Result<Box<RawValue>, Problem> {
    let remedy = "write the JSON schema of an object";
    let schema = RawValue::from_string(text)
        .map_err(|why| Problem::new(format!("this is not JSON: {why}"), remedy).at_line(why.line()))?;
    schema.get().starts_with('{').then_some(schema).ok_or_else(|| Problem::new("this is not a JSON object", remedy))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::files::tree::Entry;
    use crate::protocol::Finding;
    use crate::protocol::packet::{Criterion, Packet, Task};
    use crate::protocol::reply::interpret;
    use crate::protocol::{EarlierTurns, FollowUpRequest, QaRequest, ReviewRequest, RoleRequest};
    use crate::support::limits::Limits;

    fn request(role: Role, files: &[(&str, &str)]) -> Request {
        let criteria = vec![Criterion { id: "C1".to_owned(), text: "It adds up.".to_owned() }];
        let files = files.iter().map(|(path, text)| ((*path).to_owned(), Entry::file(*text))).collect();
        let packet = Packet::new(Task { criteria, ..Task::default() }.into(), files, "", Default::default());
        let earlier = EarlierTurns { open: vec![Finding::new("F1", "It is off by one.")], ..EarlierTurns::default() };
        let strategy = Some("Follow the data.".to_owned());
        let asks = match role {
            Role::Review => RoleRequest::Review(ReviewRequest { strategy }),
            Role::FollowUp => RoleRequest::FollowUp(FollowUpRequest { strategy, earlier }),
            Role::Qa => RoleRequest::Qa(QaRequest { earlier: Some(earlier) }),
            other => Request::sample(other).asks,
        };
        Request::new(&packet, asks)
    }

    /// A value with every part that `schema` allows.
    fn example(schema: &Value) -> Value {
        match (schema["type"].as_str(), schema["properties"].as_object()) {
            (_, Some(fields)) => fields.iter().map(|(name, field)| (name.clone(), example(field))).collect(),
            (Some("array"), _) => json!([example(&schema["items"])]),
            (Some("string"), _) => schema["enum"].as_array().map_or(json!("x"), |names| names[1].clone()),
            (Some("boolean"), _) => json!(true),
            (Some(_), _) => json!(1),
            (None, _) => example(&schema["anyOf"][0]),
        }
    }

    #[test]
    fn all_that_a_schema_asks_for_is_understood_by_the_protocol() {
        let prompts = Prompts::load(&Tree::default(), Shape::default()).unwrap();
        // A splitter's quotations come back as a review, and not as they were written.
        for (role, _) in ROLES.into_iter().filter(|(role, _)| *role != Role::Split) {
            let request = request(role, &[]);
            let answer = example(&serde_json::from_str(prompts.schema(&request).get()).unwrap());
            let reply = interpret(answer.as_object().unwrap(), &request, &Limits::default()).unwrap();
            assert_eq!(serde_json::to_value(reply).unwrap(), answer);
        }
    }

    #[test]
    fn a_later_turn_shows_what_changed_or_went_and_repeats_nothing() {
        let prompts = Prompts::load(&Tree::default(), Shape::default()).unwrap();
        let access = PacketAccess::Inline { bytes: 1_000 };
        let before = request(Role::Review, &[("kept", "same"), ("edited", "old"), ("gone", "old")]);
        let memory = prompts.message(&before, access, None).unwrap().memory;
        let after = request(Role::FollowUp, &[("kept", "same"), ("edited", "new")]);
        let text = prompts.message(&after, access, Some(&memory)).unwrap().text;
        assert!(text.contains("## edited\n```\nnew\n```") && text.contains("## gone (deleted)"), "{text}");
        assert!(!text.contains("## kept") && !text.contains("It adds up."), "{text}");
    }
}
