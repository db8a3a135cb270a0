//! What the scripted provider refuses, as the real ones do.
//!
//! `shapes.json` gives the form of a request, and `scripts/check_sdk_types.py` holds it to the official SDKs' types.
//! A shape is a JSON type's name, `=` and a literal text, `[item]`, `{"|": [choices]}`, or an object of fields in
//! which `!` marks those that are required.

use std::io::Write;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Api, Seen, items};

static SHAPES: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(include_str!("shapes.json")).unwrap());

pub fn check(seen: &Seen) -> Result<(), String> {
    if let Some(log) = std::env::var_os("BLINDRUN_TEST_REQUESTS") {
        let line = format!("{}\n", serde_json::json!({"kind": seen.api.kind(), "body": seen.body}));
        std::fs::File::options().create(true).append(true).open(log).unwrap().write_all(line.as_bytes()).unwrap();
    }
    if seen.api == Api::Anthropic && !seen.headers.contains_key("anthropic-version") {
        return Err("there is no `anthropic-version` header".to_owned());
    }
    fits(&seen.body, &SHAPES[seen.api.kind()], "request")?;
    strict(seen.schema(), seen.api)?;
    for tool in items(&seen.body["tools"]).map(|tool| tool.get("function").unwrap_or(tool)) {
        strict(tool.get("parameters").unwrap_or(&tool["input_schema"]), seen.api)?;
    }
    coherent(seen)
}

fn fits(value: &Value, shape: &Value, place: &str) -> Result<(), String> {
    let holds = match (shape, value) {
        (Value::String(name), _) => match name.as_str() {
            "string" => value.is_string(),
            "integer" => value.is_i64(),
            "number" => value.is_number(),
            "boolean" => value.is_boolean(),
            "object" => value.is_object(),
            literal => value.as_str() == Some(&literal[1..]),
        },
        (Value::Array(item), Value::Array(values)) => {
            return values.iter().try_for_each(|value| fits(value, &item[0], &format!("{place}[]")));
        }
        (Value::Object(fields), _) if fields.contains_key("|") => {
            let faults: Option<Vec<String>> =
                items(&shape["|"]).map(|choice| fits(value, choice, place).err()).collect();
            return faults.map_or(Ok(()), |faults| Err(faults.join(", or ")));
        }
        (Value::Object(fields), Value::Object(given)) => {
            if let Some(name) =
                fields.keys().filter_map(|name| name.strip_suffix('!')).find(|name| !given.contains_key(*name))
            {
                return Err(format!("{place}.{name} is missing"));
            }
            return given.iter().try_for_each(|(name, value)| {
                let shape = fields.get(name).or(fields.get(&format!("{name}!")));
                fits(value, shape.ok_or(format!("{place}.{name} is unknown"))?, &format!("{place}.{name}"))
            });
        }
        _ => false,
    };
    if holds { Ok(()) } else { Err(format!("{place} is not {shape}")) }
}

/// Every object is closed and has all its properties required, and Anthropic is sent no bounds.
fn strict(schema: &Value, api: Api) -> Result<(), String> {
    if api == Api::Anthropic && ["maxLength", "maxItems", "maximum"].iter().any(|bound| schema.get(bound).is_some()) {
        return Err(format!("this schema has a bound: {schema}"));
    }
    let properties: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
    let is_required = |name: &String| items(&schema["required"]).any(|required| required == name);
    if schema["type"] == "object"
        && !(schema["additionalProperties"] == false && properties.iter().all(|(name, _)| is_required(name)))
    {
        return Err(format!("this schema is not strict: {schema}"));
    }
    let mut inner =
        properties.iter().map(|(_, schema)| *schema).chain(schema.get("items")).chain(items(&schema["anyOf"]));
    inner.try_for_each(|schema| strict(schema, api))
}

/// Each tool call has its one result, and the model's sealed reasoning comes back with each of its turns.
fn coherent(seen: &Seen) -> Result<(), String> {
    let parts = seen.messages().iter().flat_map(|message| {
        std::iter::once(message).chain(items(&message["content"])).chain(items(&message["tool_calls"]))
    });
    let (mut calls, mut results, mut is_sealed) = (Vec::new(), Vec::new(), false);
    for part in parts {
        match part["type"].as_str().or(part["role"].as_str()).unwrap_or_default() {
            "function" | "tool_use" => calls.push(&part["id"]),
            "function_call" => calls.push(&part["call_id"]),
            "tool" => results.push(&part["tool_call_id"]),
            "tool_result" => results.push(&part["tool_use_id"]),
            "function_call_output" => results.push(&part["call_id"]),
            _ => is_sealed |= part["signature"] == "sealed" || part["encrypted_content"] == "sealed",
        }
    }
    if calls != results {
        return Err(format!("the tool calls {calls:?} have the results {results:?}"));
    }
    if !calls.is_empty() && seen.tools().is_empty() {
        return Err("the conversation has tool calls, but the request has no tools".to_owned());
    }
    if seen.api != Api::Chat && seen.messages().len() > 1 && !is_sealed {
        return Err("the model's reasoning was not sent back".to_owned());
    }
    Ok(())
}
