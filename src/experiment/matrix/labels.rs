//! Short names for the values of a matrix, which are safe to type in a shell and in `RUN:ARM`.

use serde_json::Value;

use crate::files::git::is_full_hash;
use crate::support::digest::Digest;

/// A value of one word, such as a model's name, is kept whole up to this length.
const LONGEST_WORD: usize = 48;
const LONGEST_PHRASE: usize = 24;

/// A different label for each of `values`, which all differ.
pub fn of(setting: &str, values: &[Value]) -> Vec<String> {
    let words = Vec::from_iter(values.iter().map(words_of));
    let label = |(value, own): (&Value, &Vec<String>)| match value {
        Value::Null if setting == "rev" => "working-tree".to_owned(),
        Value::Null => format!("{setting}=default"),
        Value::Number(_) | Value::Bool(_) if setting != "rev" => format!("{setting}={}", plain(&value.to_string())),
        Value::String(hash) if is_full_hash(hash) => format!("{hash:.12}"),
        _ if own.len() == 1 => format!("{:.LONGEST_WORD$}", own[0]),
        _ => phrase(own, &words),
    };
    let labels = Vec::from_iter(values.iter().zip(&words).map(label));
    let distinct = |(label, value): (&String, &Value)| match labels.iter().filter(|other| *other == label).count() {
        _ if label.is_empty() => format!("{setting}={:.6}", Digest::of_json(value).short()),
        1 => label.clone(),
        _ => format!("{label}-{:.6}", Digest::of_json(value).short()),
    };
    labels.iter().zip(values).map(distinct).collect()
}

/// The first of its `own` words, less those that all values begin and end with.
fn phrase(own: &[String], all: &[Vec<String>]) -> String {
    let all = Vec::from_iter(all.iter().filter(|words| !words.is_empty()));
    let start = (0..own.len()).take_while(|at| all.iter().all(|words| words.get(*at) == own.get(*at))).count();
    let from_end = |words: &[String], back: usize| words.iter().nth_back(back).cloned();
    let is_shared = |back: &usize| all.iter().all(|words| from_end(words, *back) == from_end(own, *back));
    let end = own.len() - (0..own.len() - start).take_while(is_shared).count();
    let mut phrase = String::new();
    for word in if start < end { &own[start..end] } else { own } {
        let word = word.trim_end_matches('.').to_lowercase();
        if !phrase.is_empty() && phrase.chars().count() + word.chars().count() >= LONGEST_PHRASE {
            break;
        }
        phrase += &format!("{}{word:.LONGEST_PHRASE$}", if phrase.is_empty() { "" } else { "-" });
    }
    phrase
}

fn words_of(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => text.split_whitespace().map(plain).filter(|word| !word.is_empty()).collect(),
        Value::Array(items) => items.iter().flat_map(words_of).collect(),
        Value::Object(entries) => {
            entries.iter().flat_map(|(name, value)| std::iter::once(plain(name)).chain(words_of(value))).collect()
        }
        other => vec![plain(&other.to_string())],
    }
}

/// `word` with a hyphen for each stretch of characters that a name may not hold.
fn plain(word: &str) -> String {
    let word = word.trim_start_matches("{dir}").trim_start_matches(['.', '/']).trim_start_matches("--");
    let parts = word.split(|c: char| !(c.is_alphanumeric() || "-_.~^=".contains(c))).filter(|part| !part.is_empty());
    Vec::from_iter(parts).join("-")
}
