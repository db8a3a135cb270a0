//! Mends the slips in an answer's fields that can mean only one thing.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::support::names::fold_name;

/// `answer` as the protocol spells it. A finding with no ID gets one that is not among `taken`.
pub fn mended<'a>(answer: &Map<String, Value>, taken: impl Iterator<Item = &'a str>) -> Value {
    let mut answer = answer.clone();
    for key in ["verdict", "outcome", "decision"] {
        fold(answer.get_mut(key));
    }
    // The name of a decision, written without its quotes.
    if answer.get("decision") == Some(&Value::Bool(false)) {
        answer["decision"] = "false".into();
    }
    for pair in answer.get_mut("matches").and_then(Value::as_array_mut).into_iter().flatten() {
        fold(pair.get_mut("decision"));
    }
    for key in ["closures", "criteria"] {
        for item in answer.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten() {
            fold(item.get_mut("status"));
            unquote(item.get_mut("partial"));
        }
    }
    if let Some(findings) = answer.get_mut("findings").and_then(Value::as_array_mut) {
        findings.iter_mut().for_each(mend_finding);
        number(findings, taken.map(str::to_owned).collect());
    }
    Value::Object(answer)
}

fn fold(value: Option<&mut Value>) {
    if let Some(Value::String(name)) = value {
        *name = fold_name(name);
    }
}

fn unquote(value: Option<&mut Value>) {
    let Some(value) = value else { return };
    match fold_name(value.to_string().trim_matches('"')).as_str() {
        "true" | "yes" | "1" => *value = true.into(),
        "false" | "no" | "0" => *value = false.into(),
        _ => {}
    }
}

fn mend_finding(finding: &mut Value) {
    if finding.is_string() {
        *finding = json!({"text": finding.take()});
    }
    unquote(finding.get_mut("blocking"));
    for key in ["severity", "caused_by"] {
        if let Some(value) = finding.get_mut(key).filter(|value| value.is_number()) {
            *value = value.to_string().into();
        }
    }
}

fn number(findings: &mut [Value], mut taken: HashSet<String>) {
    taken.extend(findings.iter().filter_map(|finding| Some(finding.get("id")?.as_str()?.to_owned())));
    let mut free = (1..).map(|number| format!("F{number}")).filter(|id| !taken.contains(id));
    for finding in findings.iter_mut().filter_map(Value::as_object_mut) {
        let id = finding.entry("id").or_insert(Value::Null);
        if id.is_null() || id.as_str().is_some_and(|id| id.trim().is_empty()) {
            *id = free.next().into();
        }
    }
}
