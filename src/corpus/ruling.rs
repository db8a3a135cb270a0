//! A person's decision on a finding.

use serde::{Deserialize, Serialize};

use crate::agent::protocol::Finding;

/// A case's `rulings.yaml`: decisions from earlier runs, which hold as precedents. It is as private as the key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Precedents {
    pub format: u32,
    #[serde(default)]
    pub rulings: Vec<Ruling>,
}

/// It covers every finding of its case with this text and file, whichever arm made it. A later one replaces it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The snapshots on which the person saw it. `false` and `new_defect` speak only of these.
    pub snapshots: Vec<String>,
    pub decision: Decision,
    /// The defects that it states; for `new_defect`, the ID of the new one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<String>,
    pub by: String,
    pub at: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// It states the named defects: a find where a snapshot has them, and refuted where it does not.
    Match,
    /// It states none of the key's defects; whether it is true is left open.
    NoMatch,
    Tolerated,
    False,
    /// It is a real defect that the key lacked.
    NewDefect,
    /// Takes back earlier rulings on it.
    Withdrawn,
}

/// What tells one ruled finding of a case from another.
pub type Subject = (String, Option<String>);

pub fn subject_of(finding: &Finding) -> Subject {
    (finding.text.clone(), finding.file.clone())
}

impl Ruling {
    pub fn subject(&self) -> Subject {
        (self.text.clone(), self.file.clone())
    }
}
