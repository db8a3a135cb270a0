//! A person's decision on a finding.

use serde::{Deserialize, Serialize};

use crate::protocol::Finding;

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
    /// The defects that the key had then. It says nothing of any that came later. The default is all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub considered: Option<Vec<String>>,
    pub by: String,
    pub at: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// For `withdrawn`: take back only the ruling that the same person made at this time, so the one before stands again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<String>,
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

impl Decision {
    /// Whether it is about the code, which differs between snapshots, rather than about the finding's words.
    pub fn depends_on_snapshot(self) -> bool {
        matches!(self, Decision::False | Decision::NewDefect)
    }
}

/// What tells one ruled finding of a case from another.
pub type Subject = (String, Option<String>);

/// The text is all that the finding says, so that a ruling never covers words that the person did not see.
pub fn subject_of(finding: &Finding) -> Subject {
    let parts = [("Contract", &finding.contract), ("Trigger", &finding.trigger), ("Consequence", &finding.consequence)];
    let parts = parts.into_iter().filter_map(|(name, part)| Some(format!("\n{name}: {}", part.as_ref()?)));
    (std::iter::once(finding.text.clone()).chain(parts).collect(), finding.file.clone())
}

/// The positions of those rulings on one subject that nobody has undone, oldest first.
pub fn not_undone(history: &[&Ruling]) -> Vec<usize> {
    let mut kept: Vec<usize> = Vec::new();
    for (at, ruling) in history.iter().enumerate() {
        match ruling.undoes.as_ref().filter(|_| ruling.decision == Decision::Withdrawn) {
            Some(time) => {
                let is_meant = |earlier: &usize| (&history[*earlier].by, &history[*earlier].at) == (&ruling.by, time);
                if let Some(place) = kept.iter().rposition(is_meant) {
                    kept.remove(place);
                }
            }
            None => kept.push(at),
        }
    }
    kept
}

/// What stands of the rulings on one subject, oldest first.
pub fn standing(history: &[&Ruling]) -> Vec<Ruling> {
    not_undone(history).into_iter().map(|at| history[at]).fold(Vec::new(), |standing: Vec<Ruling>, ruling| {
        let left = standing.into_iter().filter_map(|earlier| earlier.after(ruling));
        left.chain((ruling.decision != Decision::Withdrawn).then(|| ruling.clone())).collect()
    })
}

impl Ruling {
    pub fn is_on(&self, (text, file): &Subject) -> bool {
        (&self.text, &self.file) == (text, file)
    }

    /// The ruling that takes back this one alone.
    pub fn undone(&self, now: String) -> Ruling {
        Ruling {
            decision: Decision::Withdrawn,
            defects: Vec::new(),
            at: now,
            note: String::new(),
            undoes: Some(self.at.clone()),
            ..self.clone()
        }
    }

    pub fn subject(&self) -> Subject {
        (self.text.clone(), self.file.clone())
    }

    pub fn speaks_of(&self, snapshot: &str) -> bool {
        !self.decision.depends_on_snapshot() || self.snapshots.iter().any(|seen| seen == snapshot)
    }

    pub fn considers(&self, defect: &String) -> bool {
        self.defects.contains(defect) || self.considered.as_ref().is_none_or(|ids| ids.contains(defect))
    }

    fn decides_like(&self, other: &Ruling) -> bool {
        (self.decision, &self.defects) == (other.decision, &other.defects)
    }

    /// Whether `other`, on the same subject, would add nothing to this.
    pub fn covers(&self, other: &Ruling) -> bool {
        self.decides_like(other)
            && (other.note.is_empty() || other.note == self.note)
            && other.considered.iter().flatten().all(|id| self.considers(id))
            && other.snapshots.iter().all(|snapshot| self.speaks_of(snapshot))
    }

    /// Whether this and `other`, on the same subject, cannot both stand whole.
    pub fn contradicts(&self, other: &Ruling) -> bool {
        let overlaps = !other.decision.depends_on_snapshot() || other.snapshots.iter().any(|name| self.speaks_of(name));
        overlaps && !self.decides_like(other)
    }

    /// What is left of this once `later` is made on the same subject.
    fn after(mut self, later: &Ruling) -> Option<Ruling> {
        if !self.contradicts(later) {
            return Some(self);
        }
        self.snapshots.retain(|snapshot| !later.speaks_of(snapshot));
        (self.decision.depends_on_snapshot() && !self.snapshots.is_empty()).then_some(self)
    }
}
