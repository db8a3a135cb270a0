//! The one spelling of each enum value: the one that it has in files and in JSON.

use serde::Serialize;

pub fn name_of(value: &impl Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => crate::digest::to_json(value),
    }
}
