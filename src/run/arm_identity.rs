//! What a stored arm is in each dimension of a comparison.

use std::collections::{BTreeMap, BTreeSet};

use super::Run;
use super::comparing::Contender;
use super::manifest::FrozenAgent;
use crate::agent::entry::{AgentEntry, AgentKind, ExplorerEntry};
use crate::agent::spec::AgentSpec;
use crate::experiment::Mode;
use crate::protocol::text::READER;
use crate::provider::comparable_address;
use crate::score::compare::Dimension;
use crate::score::compare::dimensions::{DimensionValue, NO_PROGRAM};
use crate::support::digest::{Digest, to_json};
use crate::support::error::Problem;
use crate::support::names::name_of;

/// How a runtime's version ends the name of the variable that gave its address.
const ADDRESS_MARK: &str = "_BASE_URL=";

/// On `cases`. `answered` are the models that answered, each with its agent.
pub fn values(
    side: &Contender<'_>,
    cases: &[&String],
    answered: &BTreeSet<(String, String)>,
) -> Result<Vec<(Dimension, DimensionValue)>, Problem> {
    let (run, standard) = (side.run, side.run.grades().standard()?);
    let experiment = run.experiment();
    let cases = || cases.iter().copied();
    let packets = cases().filter_map(|name| {
        let identities = run.inputs.cases.get(name)?.packets.iter().map(|(name, packet)| (name, packet.identity()));
        Some((name.clone(), Digest::of_json(&identities.collect::<Vec<_>>())))
    });
    let keys = cases().filter_map(|name| Some((name.clone(), standard.key_digest(name)?)));
    // Stored grades may come from an earlier version of the matcher.
    let grader = run.grades().current_grade_set()?.map_or_else(|| standard.grader.identity(), |(_, head)| head.grader);
    let checking = if experiment.judge_checks_finds { " checking finds" } else { "" };
    let judge = judge(run).map(|judge| format!(", judge {}{checking}", judge.short())).unwrap_or_default();
    let assessor = assessor(run).map(|assessor| format!(", assessor {}", assessor.short())).unwrap_or_default();
    let reader = run.grades().current_grade_set()?.map_or(READER, |(_, head)| head.reader);
    let splitter =
        identity(run, experiment.splitter.as_ref()).map(|splitter| format!(", splitter {}", splitter.short()));
    let reader = reads_text(side).then(|| format!("reader {reader}{}", splitter.unwrap_or_default()));
    let runtime = |_: &str, agent: &FrozenAgent| {
        let words = [Some(name_of(&agent.entry.kind)), runtime_version(agent)];
        Vec::from_iter(
            (agent.entry.kind != AgentKind::Panel).then(|| words.into_iter().flatten().collect::<Vec<_>>().join(" ")),
        )
    };
    let models = |name: &str, agent: &FrozenAgent| {
        let answered = answered.iter().filter(|(agent, _)| agent == name);
        let answered: Vec<String> = answered.map(|(_, model)| model.clone()).collect();
        if answered.is_empty() { Vec::from_iter(agent.entry.model.clone()) } else { answered }
    };
    let isolations = side.agents().filter_map(|(_, agent)| agent.profile.isolation).map(|level| name_of(&level));
    Ok(vec![
        (Dimension::Agent, DimensionValue::of_parts(own_parts(side))),
        (Dimension::Packets, DimensionValue::of_parts(packets.collect())),
        (Dimension::Keys, DimensionValue::of_parts(keys.collect())),
        (Dimension::Grader, DimensionValue::of(grader.short() + &judge + &assessor).with_optional(reader)),
        (Dimension::Runtime, by_role(side, runtime)),
        (Dimension::Model, by_role(side, models)),
        (Dimension::Protocol, DimensionValue::of(run.manifest.protocol.to_string())),
        (Dimension::Mode, DimensionValue::of_words(experiment.modes.iter().map(name_of), "none")),
        (Dimension::Isolation, DimensionValue::of_words(isolations, NO_PROGRAM)),
        (Dimension::Timeout, DimensionValue::of(format!("{}s", experiment.timeout.0.as_secs_f64()))),
        (Dimension::Simulation, DimensionValue::of(if side.is_simulated() { "simulated" } else { "real" }.to_owned())),
        (Dimension::Endpoint, by_role(side, |_, agent| Vec::from_iter(endpoint(agent)))),
    ])
}

fn reads_text(side: &Contender<'_>) -> bool {
    let arms = &side.run.experiment().arms;
    let mut recorded = side.run.schedule.recorded_arms().filter(|(name, _)| arms[*name].reviewer == side.arm.reviewer);
    side.agents().any(|(_, agent)| agent.entry.reviews_in_text())
        || recorded.any(|(_, recordings)| recordings.all().any(|recording| recording.text.is_some()))
}

/// The identity of the run's judge, if it has one.
pub fn judge(run: &Run) -> Option<Digest> {
    identity(run, run.experiment().judge.as_ref())
}

pub fn assessor(run: &Run) -> Option<Digest> {
    identity(run, run.experiment().assessor.as_ref())
}

fn identity(run: &Run, agent: Option<&String>) -> Option<Digest> {
    let agent = run.manifest.agents.get(agent?)?;
    Some(Digest::of_json(&(settings(&agent.entry), agent.entry.kind, &agent.entry.model, agent.files)))
}

/// Agents' names are the user's own, so arms are matched by what each agent does.
fn role(side: &Contender<'_>, agent: &String) -> &'static str {
    match Some(agent) {
        _ if *agent == side.arm.reviewer => "",
        agent if agent == side.arm.validator.as_ref() => "validator ",
        agent if agent == side.arm.author.as_ref() => "author ",
        _ if side.arm.provisions.values().any(|provision| provision.agent() == Some(agent)) => "provider ",
        _ => "",
    }
}

fn by_role(side: &Contender<'_>, words: impl Fn(&str, &FrozenAgent) -> Vec<String>) -> DimensionValue {
    let labelled = side
        .agents()
        .flat_map(|(name, agent)| words(name, agent).into_iter().map(|word| format!("{}{word}", role(side, name))));
    DimensionValue::of_words(labelled, "none")
}

/// The files and settings of the arm's agents.
fn own_parts(side: &Contender<'_>) -> BTreeMap<String, Digest> {
    let mut parts: BTreeMap<String, BTreeSet<Digest>> = BTreeMap::new();
    for (name, agent) in side.agents() {
        let files = side.run.inputs.agents.get(name).into_iter().flat_map(|agent| agent.files.iter());
        let files = files.map(|(path, entry)| (path.as_str(), entry.blob.digest()));
        for (part, digest) in files.chain([("(settings)", Digest::of(settings(&agent.entry)))]) {
            parts.entry(format!("{}{part}", role(side, name))).or_default().insert(digest);
        }
    }
    let experiment = &side.run.experiment();
    if experiment.modes.contains(&Mode::Loop) {
        let allowance = experiment.allowance.and(side.arm.allowance);
        parts.insert("(loop limits)".to_owned(), [Digest::of_json(&allowance)].into());
        parts.insert("(checks)".to_owned(), [Digest::of_json(&experiment.checks)].into());
    }
    parts.into_iter().map(|(part, digests)| (part, Digest::of_json(&digests))).collect()
}

/// An agent's settings, less those that are dimensions of their own or only name other things.
fn settings(entry: &AgentEntry) -> String {
    to_json(&AgentEntry {
        kind: AgentKind::Command,
        simulated: false,
        model: None,
        dir: None,
        only: Vec::new(),
        rev: None,
        file: None,
        base_url: None,
        api_key_env: None,
        headers_env: BTreeMap::new(),
        agent: None,
        validator: None,
        explorers: entry.explorers.iter().map(|explorer| ExplorerEntry { agent: None, ..explorer.clone() }).collect(),
        ..entry.clone()
    })
}

/// Where its model was. A run of store format 1 knows that only from its settings.
fn endpoint(agent: &FrozenAgent) -> Option<String> {
    let (api, access) =
        AgentSpec::of(&agent.entry).model_access().map(|(api, access)| (api, access.base_url.clone()))?;
    let from_environment =
        agent.profile.version.as_deref().and_then(|version| Some(version.split_once(ADDRESS_MARK)?.1));
    let stated = agent.endpoint.as_deref().or(access.as_deref()).or(from_environment);
    Some(comparable_address(stated, api))
}

/// The version without the address that the environment gave, which is a dimension of its own.
fn runtime_version(agent: &FrozenAgent) -> Option<String> {
    let parts = agent.profile.version.as_deref()?.split(", ").filter(|part| !part.contains(ADDRESS_MARK));
    Some(parts.collect::<Vec<_>>().join(", ")).filter(|version| !version.is_empty())
}
