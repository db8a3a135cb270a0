//! The schemas of replies, strict as providers want them: every object closed and every property required.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use crate::protocol::{Request, Role};

/// What the replies of one agent look like.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// `None` for a provider that takes no bounds, as Anthropic does not.
    pub bounds: Option<Bounds>,
    /// How many batches of probes the model is told that it may ask for.
    pub probe_batches: u32,
    /// The agent repairs by editing the files itself, and so gives no `patch`.
    pub edits_files: bool,
}

/// They make a small model end its reply.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub findings: usize,
    /// Characters of one explanation.
    pub text: usize,
}

impl Default for Bounds {
    fn default() -> Bounds {
        // llama.cpp refuses a grammar that repeats anything 2,000 times.
        Bounds { findings: 20, text: 1_500 }
    }
}

/// Properties keep their order, because a model writes them in it and should reason before it decides.
pub enum Schema {
    Text { longest: Option<usize> },
    Plain(&'static str),
    Choice(&'static [&'static str]),
    OrNull(Box<Schema>),
    List { item: Box<Schema>, most: Option<usize> },
    Record(Vec<(&'static str, Schema)>),
}

const ANY_TEXT: Schema = Schema::Text { longest: None };
const LONGEST_NAME: usize = 200;
const LONGEST_ID: usize = 64;

impl Shape {
    fn text(&self, longest: usize) -> Schema {
        Schema::Text { longest: self.bounds.map(|_| longest) }
    }

    fn prose(&self) -> Schema {
        Schema::Text { longest: self.bounds.map(|bounds| bounds.text) }
    }

    fn list(&self, most: usize, fields: Vec<(&'static str, Schema)>) -> Schema {
        Schema::List { item: Box::new(Schema::Record(fields)), most: self.bounds.map(|_| most) }
    }

    /// An ID that is long enough to repeat any of `known`.
    fn id<'a>(&self, known: impl Iterator<Item = &'a String>) -> Schema {
        self.text(known.map(String::len).fold(LONGEST_ID, usize::max))
    }

    fn findings(&self, request: &Request) -> (&'static str, Schema) {
        let or_null = |schema| Schema::OrNull(Box::new(schema));
        let mut fields = vec![
            ("id", self.text(LONGEST_ID)),
            ("file", or_null(self.text(LONGEST_NAME))),
            ("line", or_null(Schema::Plain("integer"))),
            ("symbol", or_null(self.text(LONGEST_NAME))),
            ("text", self.prose()),
        ];
        if request.strategy().is_some() {
            fields.extend(["contract", "trigger", "consequence"].map(|name| (name, self.prose())));
        }
        if request.role() == Role::FollowUp {
            fields.push(("caused_by", or_null(self.text(LONGEST_ID))));
        }
        fields.push(("severity", Schema::Choice(&["P0", "P1", "P2", "P3"])));
        fields.push(("blocking", Schema::Plain("boolean")));
        ("findings", self.list(self.bounds.unwrap_or_default().findings, fields))
    }

    fn criteria(&self, request: &Request) -> Option<(&'static str, Schema)> {
        let criteria = &request.task.criteria;
        let id = self.id(criteria.iter().map(|criterion| &criterion.id));
        let status = Schema::Choice(&["met", "failed", "unsupported"]);
        let fields = vec![("id", id), ("evidence", self.prose()), ("status", status)];
        (!criteria.is_empty()).then(|| ("criteria", self.list(criteria.len(), fields)))
    }

    /// The ID is free text: a schema that listed the open ones would hide a model that loses them.
    fn closures(&self, request: &Request) -> Option<(&'static str, Schema)> {
        let open = request.open();
        let fields = vec![
            ("id", self.id(open.iter().map(|finding| &finding.id))),
            ("reason", self.prose()),
            ("status", Schema::Choice(&["open", "closed"])),
            ("partial", Schema::Plain("boolean")),
        ];
        (!open.is_empty()).then(|| ("closures", self.list(open.len(), fields)))
    }

    pub(super) fn offers_probes(&self, role: Role) -> bool {
        self.probe_batches > 0 && !matches!(role, Role::Judge | Role::Draft | Role::Split | Role::Evidence)
    }

    pub(super) fn reply(&self, request: &Request) -> Schema {
        let mut fields = Vec::new();
        if self.offers_probes(request.role()) {
            let command = Schema::List { item: Box::new(ANY_TEXT), most: None };
            fields.push(("probes", self.list(4, vec![("command", command)])));
        }
        match request.role() {
            Role::Review => {
                fields.push(self.findings(request));
                fields.extend(self.criteria(request));
                fields.push(("verdict", Schema::Choice(&["clean", "changes_required", "blocked"])));
            }
            Role::Validate => {
                fields.extend(["evidence", "causality", "impact"].map(|name| (name, self.prose())));
                fields.push(("outcome", Schema::Choice(&["confirmed", "rejected", "blocked"])));
            }
            Role::FollowUp | Role::Qa => {
                fields.extend(self.closures(request));
                fields.push(self.findings(request));
                fields.extend(self.criteria(request));
            }
            Role::Repair => {
                fields.push(("summary", self.prose()));
                fields.extend((!self.edits_files).then_some(("patch", ANY_TEXT)));
            }
            Role::Evidence => fields.push(("markdown", ANY_TEXT)),
            Role::Draft => {
                let texts = |item, most| Schema::List { item: Box::new(item), most: self.bounds.map(|_| most) };
                fields.push(("reason", self.prose()));
                fields.push(("decision", Schema::Choice(&["bug", "deliberate", "unsure"])));
                fields.extend(["cause", "consequence"].map(|name| (name, self.prose())));
                fields.extend([("also", texts(self.prose(), 4)), ("symbols", texts(self.text(LONGEST_NAME), 8))]);
                fields.push(("severity", Schema::Choice(&["P0", "P1", "P2", "P3"])));
            }
            Role::Split => {
                let finding = Schema::Record(vec![("quote", ANY_TEXT), ("blocking", Schema::Plain("boolean"))]);
                fields.extend([
                    ("findings", Schema::List { item: Box::new(finding), most: None }),
                    ("approval", ANY_TEXT),
                ]);
            }
            Role::Judge => {
                let decision = || ("decision", Schema::Choice(&["yes", "no", "unsure"]));
                fields.push(("reason", self.prose()));
                if let Some(group) = request.judge_group() {
                    let id = |name| (name, self.text(LONGEST_ID));
                    let pair = vec![id("claim"), id("defect"), ("reason", self.prose()), decision()];
                    fields.push(("matches", self.list(group.claims.len() * group.defects.len(), pair)));
                }
                fields.push(decision());
            }
            Role::Assess => {
                fields.push(("reason", self.prose()));
                fields.push(("decision", Schema::Choice(&["real", "false", "minor", "unsure"])));
            }
        }
        Schema::Record(fields)
    }
}

/// The strict schema of a tool's arguments, from their names and JSON types.
pub struct ToolParameters(pub &'static [(&'static str, &'static str)]);

impl ToolParameters {
    pub fn to_json(&self) -> Box<RawValue> {
        Schema::Record(self.0.iter().map(|(name, kind)| (*name, Schema::Plain(kind))).collect()).to_json()
    }
}

impl Schema {
    pub fn to_json(&self) -> Box<RawValue> {
        serde_json::value::to_raw_value(self).expect("a schema's keys are strings")
    }

    /// The schema in a few words, for the servers that do not enforce one or do not show it to the model.
    pub fn sketch(&self) -> String {
        match self {
            Schema::Text { .. } => "string".to_owned(),
            Schema::Plain(kind) => (*kind).to_owned(),
            Schema::Choice(names) => format!("\"{}\"", names.join("\"|\"")),
            Schema::OrNull(schema) => format!("{}|null", schema.sketch()),
            Schema::List { item, .. } => format!("[{}]", item.sketch()),
            Schema::Record(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, field)| format!("\"{name}\": {}", field.sketch())).collect();
                format!("{{{}}}", fields.join(", "))
            }
        }
    }
}

struct Properties<'a>(&'a [(&'static str, Schema)]);

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(name, schema)| (name, schema)))
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(None)?;
        match self {
            Schema::Text { longest } => {
                map.serialize_entry("type", "string")?;
                longest.iter().try_for_each(|longest| map.serialize_entry("maxLength", longest))?;
            }
            Schema::Plain(kind) => map.serialize_entry("type", kind)?,
            Schema::Choice(names) => {
                map.serialize_entry("type", "string")?;
                map.serialize_entry("enum", names)?;
            }
            Schema::OrNull(schema) => map.serialize_entry("anyOf", &[schema, &Schema::Plain("null")])?,
            Schema::List { item, most } => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", item)?;
                most.iter().try_for_each(|most| map.serialize_entry("maxItems", most))?;
            }
            Schema::Record(fields) => {
                map.serialize_entry("type", "object")?;
                map.serialize_entry("properties", &Properties(fields))?;
                map.serialize_entry("required", &fields.iter().map(|(name, _)| name).collect::<Vec<_>>())?;
                map.serialize_entry("additionalProperties", &false)?;
            }
        }
        map.end()
    }
}
