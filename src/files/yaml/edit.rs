//! Finds and replaces parts of a parsed file. What is moved keeps its line.

use super::node::{Node, Value};

impl Node {
    pub fn text(text: &str, line: usize) -> Node {
        Node { line, value: Value::Scalar { text: text.to_owned(), is_string: true } }
    }

    pub fn list(items: Vec<Node>) -> Node {
        Node { line: items.first().map_or(1, |first| first.line), value: Value::List(items) }
    }

    /// The value under these keys of nested maps.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        let Some((key, rest)) = path.split_first() else { return Some(self) };
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|(name, _)| name == key)?.1.at(rest)
    }

    /// Those of a list.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// This map with `value` under `key`. Null takes the key out.
    pub fn with(mut self, key: &str, value: &Node) -> Node {
        let entry = (!matches!(value.value, Value::Null)).then(|| (key.to_owned(), value.clone()));
        self.replace_entry(&[], key, Vec::from_iter(entry));
        self
    }

    /// Puts `new` in the place of `key` in the map at `path`, or at its end if it has no such key.
    pub fn replace_entry(&mut self, path: &[&str], key: &str, new: Vec<(String, Node)>) {
        let Value::Map(entries) = &mut self.value else { return };
        let at = entries.iter().position(|(name, _)| name == path.first().unwrap_or(&key));
        match (path.split_first(), at) {
            (Some((_, rest)), Some(at)) => entries[at].1.replace_entry(rest, key, new),
            (Some(_), None) => {}
            (None, Some(at)) => drop(entries.splice(at..=at, new)),
            (None, None) => entries.extend(new),
        }
    }
}
