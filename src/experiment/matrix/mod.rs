//! Turns an arm's `matrix` into an arm and a reviewer for each combination of settings.
//!
//! It rewrites the parsed file, in which each value keeps its line. So every later check points at the line of the
//! matrix, and locks and runs hold plain arms.

mod labels;

use indexmap::IndexMap;
use schemars::{Schema, SchemaGenerator, json_schema};

use super::Experiment;
use crate::agent::entry::AgentEntry;
use crate::agent::spec::AgentSpec;
use crate::files::yaml::{Document, Node};
use crate::support::error::{Problem, unless};

/// Values by the name of a setting of the arm's reviewer.
pub type Matrix = IndexMap<String, Vec<serde_json::Value>>;

const MOST_COMBINATIONS: usize = 1000;

/// Whether `arm` is called `name`, or comes from the arm `name` by its matrix or by `--against`.
pub fn is_named(arm: &str, name: &str) -> bool {
    arm.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
}

/// Each setting of an agent, as a list in which null stands for its default.
pub fn schema(generator: &mut SchemaGenerator) -> Schema {
    let entry = <AgentEntry as schemars::JsonSchema>::json_schema(generator);
    let settings = entry.get("properties").and_then(|settings| settings.as_object()).into_iter().flatten();
    let lists = serde_json::Map::from_iter(settings.map(|(name, value)| {
        let list = json_schema!({"type": "array", "minItems": 1, "items": {"anyOf": [value, {"type": "null"}]}});
        (name.clone(), list.into())
    }));
    json_schema!({"type": "object", "properties": lists, "additionalProperties": false})
}

/// The experiment in `document`, which is left with no matrix.
pub fn read_expanded(document: &mut Document) -> Result<Experiment, Vec<Problem>> {
    let written: Experiment = document.typed()?;
    let (mut made, mut problems) = (IndexMap::new(), Vec::new());
    for (name, _) in written.arms.iter().filter(|(_, arm)| !arm.matrix.is_empty()) {
        match expand_arm(document, &written, name) {
            Ok(arms) => drop(made.insert(name.as_str(), arms)),
            Err(problem) => problems.push(document.locate(&["arms", name, "matrix"], problem)),
        }
    }
    if made.is_empty() {
        return unless(problems, written);
    }
    problems.extend(expand_gates(document, &written, &made));
    unless(problems, ())?;
    let mut experiment: Experiment = document.typed().map_err(|mut problems| {
        // A mistake in one value is in many combinations.
        problems.dedup_by(|a, b| (a.line, &a.remedy) == (b.line, &b.remedy));
        problems
    })?;
    // A reviewer may leave a setting that it needs to the matrix, as long as nothing else calls it.
    for reviewer in made.keys().map(|name| &written.arms[*name].reviewer) {
        let is_partial = experiment.agents.get(reviewer).is_some_and(|entry| !AgentSpec::check(entry).is_empty());
        if is_partial && !experiment.used_agents().any(|(name, _)| name == reviewer) {
            experiment.agents.remove(reviewer);
        }
    }
    Ok(experiment)
}

/// Replaces the arm `name`, and gives the names of the arms that it came to.
fn expand_arm(document: &mut Document, written: &Experiment, name: &str) -> Result<Vec<String>, Problem> {
    let arm = &written.arms[name];
    let Some(reviewer) = document.root().at(&["agents", &arm.reviewer]).cloned() else {
        let remedy = crate::support::error::suggest(&arm.reviewer, written.agents.keys());
        return Err(document.problem(
            &["arms", name, "reviewer"],
            format!("there is no agent `{}`", arm.reviewer),
            remedy,
        ));
    };
    check_values(document, name, &arm.matrix)?;
    let mut combinations = vec![(Vec::<String>::new(), reviewer)];
    for (setting, values) in &arm.matrix {
        let nodes = document.root().at(&["arms", name, "matrix", setting]).map_or(&[][..], Node::items);
        let choices = Vec::from_iter(labels::of(setting, values).into_iter().zip(nodes));
        let extended = combinations.iter().flat_map(|(labels, agent)| {
            choices.iter().map(|(label, value)| {
                ([labels.as_slice(), std::slice::from_ref(label)].concat(), agent.clone().with(setting, value))
            })
        });
        combinations = extended.collect();
    }
    let template = document.root().at(&["arms", name]).cloned().unwrap_or_default().with("matrix", &Node::default());
    let (mut names, mut arms) = (Vec::new(), Vec::new());
    for (labels, agent) in combinations {
        let made = format!("{name}@{}", labels.join("+"));
        if ["arms", "agents"].iter().any(|kind| document.root().at(&[kind, &made]).is_some()) {
            return Err(Problem::new(format!("the matrix needs the name `{made}`"), "rename what has it"));
        }
        document.root_mut().replace_entry(&["agents"], &made, vec![(made.clone(), agent)]);
        arms.push((made.clone(), template.clone().with("reviewer", &Node::text(&made, template.line))));
        names.push(made);
    }
    document.root_mut().replace_entry(&["arms"], name, arms);
    Ok(names)
}

fn check_values(document: &Document, arm: &str, matrix: &Matrix) -> Result<(), Problem> {
    let combinations = matrix.values().fold(1_usize, |product, values| product.saturating_mul(values.len().max(1)));
    if combinations > MOST_COMBINATIONS {
        let cause = format!("the matrix has {combinations} combinations, and the limit is {MOST_COMBINATIONS}");
        return Err(Problem::new(cause, "list fewer values"));
    }
    for (setting, values) in matrix {
        if values.is_empty() {
            let cause = format!("the matrix has no value for `{setting}`");
            return Err(document.problem(&["arms", arm, "matrix", setting], cause, "list some, or remove it"));
        }
        if let Some(at) = (0..values.len()).find(|at| values[..*at].contains(&values[*at])) {
            let cause = format!("the matrix lists {} twice for `{setting}`", values[at]);
            return Err(document.problem(&["arms", arm, "matrix", setting, &at.to_string()], cause, "keep one"));
        }
    }
    Ok(())
}

/// A gate on an arm with a matrix becomes a gate on each of its arms. Anywhere else, one of them must be named.
fn expand_gates(document: &mut Document, written: &Experiment, made: &IndexMap<&str, Vec<String>>) -> Vec<Problem> {
    let ambiguous = |path: &[&str], name: &String| {
        let remedy = format!("name one of its arms here: {}", made.get(name.as_str())?.join(", "));
        Some(document.problem(path, format!("arm `{name}` has a matrix, so it is several arms"), remedy))
    };
    let escalated = written.escalation.iter().flat_map(|it| std::iter::once(&it.baseline).chain(&it.proposal));
    let mut problems = Vec::from_iter(escalated.filter_map(|name| ambiguous(&["escalation"], name)));
    let (nodes, mut gates) = (document.root().at(&["gates"]).map_or(&[][..], Node::items), Vec::new());
    for (at, (gate, node)) in written.gates.iter().zip(nodes).enumerate() {
        let inner = gate.any.iter().flat_map(|inner| inner.flattened());
        let single = gate.against.iter().chain(inner.flat_map(|inner| inner.arm.iter().chain(&inner.against)));
        problems.extend(single.filter_map(|name| ambiguous(&["gates", &at.to_string()], name)));
        let arms = gate.arm.as_deref().and_then(|name| made.get(name)).into_iter().flatten();
        let held = arms.filter(|arm| gate.against.as_ref() != Some(arm));
        let each = Vec::from_iter(held.map(|arm| node.clone().with("arm", &Node::text(arm, node.line))));
        gates.extend(if each.is_empty() { vec![node.clone()] } else { each });
    }
    document.root_mut().replace_entry(&[], "gates", vec![("gates".to_owned(), Node::list(gates))]);
    problems
}
