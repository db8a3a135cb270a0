//! A key and its rulings as their digests spell them.
//!
//! Locks and reports hold those digests, so the spelling is format 1's and is written out here, apart from the types
//! that the code works with. Each is taken apart in full, so that a new field does not compile until it has a place:
//! at the end, and only when it is set.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::key::{Defect, Expectation, Key, Oracle};
use super::ruling::Ruling;

/// Serialises the value for its digest.
pub struct Spelling<'a, T>(pub &'a T);

/// Writes a field unless it has its default.
fn if_set<M: SerializeMap, T: Serialize + Default + PartialEq>(
    map: &mut M,
    name: &str,
    value: &T,
) -> Result<(), M::Error> {
    if *value == T::default() { Ok(()) } else { map.serialize_entry(name, value) }
}

fn each<T>(values: &BTreeMap<String, T>) -> BTreeMap<&String, Spelling<'_, T>> {
    values.iter().map(|(name, value)| (name, Spelling(value))).collect()
}

impl Serialize for Spelling<'_, Key> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Key {
            false_claims,
            tags,
            format,
            draft,
            defects,
            snapshots,
            tolerated,
            exhaustive,
            pair,
            sequence,
            oracle,
            provenance,
        } = self.0;
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("format", format)?;
        if_set(&mut map, "draft", draft)?;
        map.serialize_entry("defects", &each(defects))?;
        map.serialize_entry("snapshots", &each(snapshots))?;
        if_set(&mut map, "tolerated", tolerated)?;
        if_set(&mut map, "exhaustive", exhaustive)?;
        if_set(&mut map, "pair", pair)?;
        if_set(&mut map, "sequence", sequence)?;
        oracle.iter().try_for_each(|oracle| map.serialize_entry("oracle", &Spelling(oracle)))?;
        if_set(&mut map, "provenance", provenance)?;
        if_set(&mut map, "tags", tags)?;
        if_set(&mut map, "false_claims", false_claims)?;
        map.end()
    }
}

impl Serialize for Spelling<'_, Defect> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Defect { tags, severity, description, also, files, symbols } = self.0;
        let mut map = to.serialize_map(None)?;
        if_set(&mut map, "severity", severity)?;
        map.serialize_entry("description", description)?;
        if_set(&mut map, "also", also)?;
        if_set(&mut map, "files", files)?;
        if_set(&mut map, "symbols", symbols)?;
        if_set(&mut map, "tags", tags)?;
        map.end()
    }
}

impl Serialize for Spelling<'_, Expectation> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Expectation { defects, verdict } = self.0;
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("defects", defects)?;
        if_set(&mut map, "verdict", verdict)?;
        map.end()
    }
}

impl Serialize for Spelling<'_, Oracle> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Oracle { command, result, overlay, inline_tests, remove, borrow } = self.0;
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("command", command)?;
        map.serialize_entry("result", result)?;
        if_set(&mut map, "overlay", overlay)?;
        if_set(&mut map, "inline_tests", inline_tests)?;
        if_set(&mut map, "remove", remove)?;
        if_set(&mut map, "borrow", borrow)?;
        map.end()
    }
}

impl Serialize for Spelling<'_, Ruling> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Ruling { text, file, snapshots, decision, defects, considered, by, at, note, undoes } = self.0;
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("text", text)?;
        if_set(&mut map, "file", file)?;
        map.serialize_entry("snapshots", snapshots)?;
        map.serialize_entry("decision", decision)?;
        if_set(&mut map, "defects", defects)?;
        if_set(&mut map, "considered", considered)?;
        map.serialize_entry("by", by)?;
        map.serialize_entry("at", at)?;
        if_set(&mut map, "note", note)?;
        if_set(&mut map, "undoes", undoes)?;
        map.end()
    }
}
