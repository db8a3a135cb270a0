//! The one spelling of each enum value: the one that it has in files and in JSON.

use serde::Serialize;

pub fn name_of(value: &impl Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => crate::support::digest::to_json(value),
    }
}

/// A name as it is compared with the allowed ones: `Changes Required` is `changes_required`.
pub fn fold_name(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', ' '], "_")
}

/// The choice that files spell as `name`, for a flag.
pub fn parse_name<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, String> {
    serde_json::from_value(name.into()).map_err(|error| error.to_string())
}
