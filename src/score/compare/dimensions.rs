//! What two arms must have in common before a difference in their results can be put down to the treatment.

use std::collections::{BTreeMap, BTreeSet};

use super::{Dimension, DimensionRow, DimensionStanding, Options};
use crate::support::digest::Digest;
use crate::support::names::name_of;

pub const NO_PROGRAM: &str = "packet only";

/// One arm's value in one dimension.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct DimensionValue {
    shown: String,
    /// The named parts that it is made of, so that a difference can be named.
    parts: BTreeMap<String, Digest>,
    /// A part that an arm may do without, and that makes a difference only where both have it.
    optional: Option<String>,
}

pub fn row(dimension: Dimension, first: DimensionValue, second: DimensionValue, options: &Options) -> DimensionRow {
    let is_declared = |dimension| options.treatments.contains(&dimension);
    // A runtime that starts no program needs no sandbox, so that difference comes with the runtime.
    let follows_runtime = dimension == Dimension::Isolation
        && is_declared(Dimension::Runtime)
        && [&first, &second].iter().any(|value| value.shown == NO_PROGRAM)
        && [&first, &second].iter().all(|value| value.shown != "none");
    // Another model or runtime often lives elsewhere, and scripts that declare only those must keep working.
    let follows_model =
        dimension == Dimension::Endpoint && (is_declared(Dimension::Model) || is_declared(Dimension::Runtime));
    let has_no_case = dimension == Dimension::Packets && first.parts.is_empty();
    let standing = match dimension {
        _ if has_no_case => DimensionStanding::Differs,
        _ if first.agrees_with(&second) => DimensionStanding::Same,
        Dimension::Keys | Dimension::Grader if options.regrade => DimensionStanding::Regraded,
        _ if dimension == Dimension::Agent || is_declared(dimension) || follows_runtime || follows_model => {
            DimensionStanding::Treatment
        }
        _ => DimensionStanding::Differs,
    };
    let names: BTreeSet<&String> = first.parts.keys().chain(second.parts.keys()).collect();
    let details = names.into_iter().filter(|name| first.parts.get(*name) != second.parts.get(*name)).cloned().collect();
    let remedy = (standing == DimensionStanding::Differs).then(|| match dimension {
        Dimension::Keys | Dimension::Grader => "add `--regrade`, which grades both arms alike".to_owned(),
        _ if has_no_case => "the runs share no case; run both arms on the same corpus".to_owned(),
        Dimension::Packets => "run both arms on the same corpus".to_owned(),
        _ => format!("run both arms alike, or add `--treatment {}` if this is intended", name_of(&dimension)),
    });
    DimensionRow { dimension, standing, first: first.in_full(), second: second.in_full(), details, remedy }
}

impl DimensionValue {
    pub fn of(shown: String) -> DimensionValue {
        DimensionValue { shown, parts: BTreeMap::new(), optional: None }
    }

    pub fn with_optional(self, optional: Option<String>) -> DimensionValue {
        DimensionValue { optional, ..self }
    }

    /// With its parts as one, so that it is small, and agrees with the same others.
    pub fn in_brief(self) -> DimensionValue {
        let whole = (!self.parts.is_empty()).then(|| (String::new(), Digest::of_json(&self.parts)));
        DimensionValue { parts: whole.into_iter().collect(), ..self }
    }

    fn agrees_with(&self, other: &DimensionValue) -> bool {
        let optionals = self.optional.as_ref().zip(other.optional.as_ref());
        (&self.shown, &self.parts) == (&other.shown, &other.parts) && optionals.is_none_or(|(own, other)| own == other)
    }

    fn in_full(&self) -> String {
        self.optional.as_ref().map_or_else(|| self.shown.clone(), |optional| format!("{}, {optional}", self.shown))
    }

    pub fn of_parts(parts: BTreeMap<String, Digest>) -> DimensionValue {
        DimensionValue {
            shown: if parts.is_empty() { "none".to_owned() } else { Digest::of_json(&parts).short() },
            parts,
            optional: None,
        }
    }

    pub fn of_words(words: impl Iterator<Item = String>, otherwise: &str) -> DimensionValue {
        let words: Vec<String> = words.collect::<BTreeSet<_>>().into_iter().collect();
        DimensionValue::of(if words.is_empty() { otherwise.to_owned() } else { words.join(", ") })
    }
}
