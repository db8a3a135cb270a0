//! YAML text as a tree that remembers lines and each scalar's own spelling.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::support::error::Problem;
use crate::support::limits::{YAML_BYTES, YAML_LEVELS};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub line: usize,
    pub value: Value,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    /// `is_string` is false for what YAML would take as a number or a Boolean.
    Scalar {
        text: String,
        is_string: bool,
    },
    List(Vec<Node>),
    /// Each value carries the line of its key.
    Map(Vec<(String, Node)>),
}

impl Node {
    pub fn line_of(&self, path: &[&str]) -> usize {
        let Some((step, rest)) = path.split_first() else { return self.line };
        let child = match &self.value {
            Value::Map(entries) => entries.iter().find(|(key, _)| key == step).map(|(_, node)| node),
            Value::List(items) => step.parse().ok().and_then(|at: usize| items.get(at)),
            _ => None,
        };
        child.map_or(self.line, |child| child.line_of(rest))
    }
}

/// Parses twice: once to learn which nodes are scalars, then again to ask for those as text.
pub fn parse(text: &str) -> Result<Node, Problem> {
    let levels = YAML_LEVELS.value();
    // The parser takes quadratic time over open brackets. The slack is for unbalanced ones inside strings.
    if deepest_bracket(text) > levels.saturating_add(2_000) {
        return Err(too_deep());
    }
    let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let source = Source {
        text,
        line_starts,
        line: Cell::new(1),
        room: Cell::new(YAML_BYTES.value().saturating_mul(4)),
        refusal: RefCell::new(None),
    };
    let pass = |shape| {
        source.line.set(1);
        Seed { source: &source, levels, shape }
            .deserialize(serde_yaml::Deserializer::from_str(text))
            .map_err(|error| source.refusal.take().unwrap_or_else(|| syntax_problem(&error)))
    };
    let shape = pass(None)?;
    let mut root = pass(Some(&shape))?;
    settle_keys(&mut root)?;
    Ok(root)
}

fn syntax_problem(error: &serde_yaml::Error) -> Problem {
    let remedy = "indent with spaces, and put quotes around text that holds `: ` or starts with a symbol";
    Problem::new(format!("this is not valid YAML: {error}"), remedy).at_line(error.location().map(|at| at.line()))
}

fn too_deep() -> Problem {
    let cause = format!("the nesting is over the limit of {} levels for YAML", YAML_LEVELS.value());
    Problem::new(cause, format!("flatten it, or raise {}", YAML_LEVELS.variable))
}

fn deepest_bracket(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// Refuses repeated keys and applies `<<` merges.
fn settle_keys(node: &mut Node) -> Result<(), Problem> {
    match &mut node.value {
        Value::List(items) => items.iter_mut().try_for_each(settle_keys),
        Value::Map(entries) => {
            let mut lines = HashMap::new();
            for (key, value) in entries.iter_mut() {
                settle_keys(value)?;
                if let Some(first) = lines.insert(key.clone(), value.line) {
                    let cause = format!("`{key}` is a duplicate key: it was already given on line {first}");
                    return Err(Problem::new(cause, "keep one of the two").at_line(value.line));
                }
            }
            let merge = entries.iter().position(|(key, node)| key == "<<" && matches!(node.value, Value::Map(_)));
            if let Some(Value::Map(merged)) = merge.map(|at| entries.remove(at).1.value) {
                entries.extend(merged.into_iter().filter(|(key, _)| !lines.contains_key(key)));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

struct Source<'t> {
    text: &'t str,
    line_starts: Vec<usize>,
    /// The line of the last scalar that could be placed.
    line: Cell<usize>,
    /// What aliases may still expand to, in bytes.
    room: Cell<usize>,
    refusal: RefCell<Option<Problem>>,
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    source: &'a Source<'a>,
    levels: usize,
    shape: Option<&'a Node>,
}

static KEY_SHAPE: Node = Node { line: 0, value: Value::Scalar { text: String::new(), is_string: true } };

impl<'a> Seed<'a> {
    fn refuse<E: de::Error>(self, problem: Problem) -> E {
        self.source.refusal.replace(Some(problem.at_line(self.source.line.get())));
        E::custom("refused")
    }

    fn node<E: de::Error>(self, line: usize, value: Value) -> Result<Node, E> {
        let size = if let Value::Scalar { text, .. } = &value { text.len() + 1 } else { 1 };
        let Some(room) = self.source.room.get().checked_sub(size) else {
            let remedy = format!("use fewer aliases, or raise {}", YAML_BYTES.variable);
            return Err(self.refuse(Problem::new("aliases expand the file past the size limit for YAML", remedy)));
        };
        self.source.room.set(room);
        Ok(Node { line, value })
    }

    fn scalar<E: de::Error>(self, text: impl ToString, is_string: bool) -> Result<Node, E> {
        let was_typed = matches!(self.shape, Some(Node { value: Value::Scalar { is_string: false, .. }, .. }));
        self.node(self.source.line.get(), Value::Scalar { text: text.to_string(), is_string: is_string && !was_typed })
    }

    fn inner<E: de::Error>(self) -> Result<Seed<'a>, E> {
        let levels = self.levels.checked_sub(1).ok_or_else(|| self.refuse(too_deep()))?;
        Ok(Seed { levels, ..self })
    }

    fn child(self, at: usize) -> Seed<'a> {
        let shape = self.shape.and_then(|shape| match &shape.value {
            Value::List(items) => items.get(at),
            Value::Map(entries) => entries.get(at).map(|(_, node)| node),
            _ => None,
        });
        Seed { shape, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Node, D::Error> {
        match self.shape.map(|shape| &shape.value) {
            Some(Value::Scalar { .. }) => from.deserialize_str(self),
            _ => from.deserialize_any(self),
        }
    }
}

macro_rules! typed_scalars {
    ($($visit:ident: $kind:ty),*) => {$(
        fn $visit<E: de::Error>(self, value: $kind) -> Result<Node, E> {
            self.scalar(value, false)
        }
    )*};
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a list or a map, with no `!` tag")
    }

    typed_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.node(self.source.line.get(), Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.scalar(text, true)
    }

    /// The parser tells no positions, but text that it lends from the source has an address in it.
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Node, E> {
        let offset = text.as_ptr().addr().wrapping_sub(self.source.text.as_ptr().addr());
        if offset <= self.source.text.len() {
            self.source.line.set(1 + self.source.line_starts.partition_point(|start| *start <= offset));
        }
        self.scalar(text, true)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let (inner, line, mut items) = (self.inner()?, self.source.line.get(), Vec::<Node>::new());
        while let Some(item) = list.next_element_seed(inner.child(items.len()))? {
            items.push(item);
        }
        self.node(items.first().map_or(line, |first| first.line), Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let (inner, line, mut entries) = (self.inner()?, self.source.line.get(), Vec::<(String, Node)>::new());
        while let Some(key) = map.next_key_seed(Seed { shape: Some(&KEY_SHAPE), ..inner })? {
            let Value::Scalar { text, .. } = key.value else { return Err(de::Error::custom("a key must be text")) };
            let value = map.next_value_seed(inner.child(entries.len()))?.value;
            entries.push((text, Node { line: key.line, value }));
        }
        self.node(entries.first().map_or(line, |(_, first)| first.line), Value::Map(entries))
    }
}
