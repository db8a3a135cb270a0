//! What the shipped corpus promises: its breadth, and that no reviewer does well on it without reviewing.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
struct Key {
    #[serde(default)]
    defects: BTreeMap<String, Defect>,
    snapshots: BTreeMap<String, Snapshot>,
    #[serde(default)]
    pair: Vec<String>,
    #[serde(default)]
    sequence: Vec<String>,
    provenance: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Defect {
    description: String,
    files: Vec<String>,
}

#[derive(Deserialize)]
struct Snapshot {
    defects: BTreeSet<String>,
    verdict: Option<String>,
}

impl Key {
    /// The defects at each step of the sequence.
    fn steps(&self) -> Vec<&BTreeSet<String>> {
        self.sequence.iter().map(|name| &self.snapshots[name].defects).collect()
    }
}

/// A project with the shipped corpus as `init` writes it, and the keys of the cases that `case list` finds there.
fn starter() -> (Project, BTreeMap<String, Key>) {
    let project = Project::empty();
    project.blindrun("init").exits(0);
    let listed = project.blindrun("case list --json").exits(0).json();
    let key = |case: &Value| {
        let name = case["name"].as_str().unwrap();
        assert_eq!(case["draft"], false, "{name}");
        assert_eq!(case["oracle"], name != "tax-rules-vendor-bump", "{name}");
        (name.to_owned(), serde_yaml::from_str(&project.read(&format!("corpus/{name}/key.yaml"))).unwrap())
    };
    let keys = listed["cases"].as_array().unwrap().iter().map(key).collect();
    (project, keys)
}

fn request(project: &Project, case: &str, snapshot: &str) -> Value {
    project.blindrun(&format!("case show {case} --snapshot {snapshot} --json")).exits(0).json()
}

#[test]
fn the_corpus_has_pairs_in_three_languages_varied_sequences_clean_changes_and_a_blocked_packet() {
    let (project, keys) = starter();
    let count = |holds: &dyn Fn(&Key) -> bool| keys.values().filter(|key| holds(key)).count();
    let expects = |key: &Key, verdict| key.snapshots.values().all(|snapshot| snapshot.verdict.as_deref() == verdict);
    assert!(count(&|key| !key.pair.is_empty() && key.snapshots[&key.pair[1]].defects.is_empty()) >= 24);
    assert!(count(&|key| key.defects.is_empty() && expects(key, None)) >= 6);
    assert_eq!(count(&|key| expects(key, Some("blocked"))), 1);
    assert!(count(&|key| key.snapshots.values().any(|snapshot| snapshot.defects.len() == 2)) >= 4);
    assert!(count(&|key| !key.sequence.is_empty()) >= 10);
    assert!(count(&|key| key.steps().windows(2).any(|pair| !pair[1].is_subset(pair[0]))) >= 3);
    let sequences = keys.values().filter(|key| !key.sequence.is_empty());
    let fixed_at: BTreeSet<_> = sequences.map(|key| key.steps().iter().position(|step| step.is_empty())).collect();
    assert_eq!(fixed_at, [None, Some(1), Some(2), Some(3)].into());
    for ending in [".js", ".py", ".rs"] {
        let is_in_language = |defect: &Defect| defect.files.iter().any(|file| file.ends_with(ending));
        assert!(count(&|key| key.defects.values().any(is_in_language)) >= 5, "{ending}");
    }

    for (name, key) in &keys {
        assert_eq!(key.provenance["origin"], "synthetic", "{name}");
        assert!(key.provenance["note"].to_lowercase().contains("model-written"), "{name}");
        if let Some(defective) = key.pair.first() {
            let shown = request(&project, name, defective);
            assert!(project.path(&format!("corpus/{name}/base")).is_dir(), "{name}");
            assert!(shown["task"]["criteria"][0].is_object() && shown["files"][2].is_string(), "{name}");
        }
    }
    for name in ["dependency-strictness-propagation", "stale-claim-release-guard"] {
        assert!(keys[name].provenance["note"].contains("github.com/shaug/agent-scripts"), "{name}");
    }
}

#[test]
fn the_three_controls_find_no_defect_and_pass_no_pair() {
    let (project, keys) = starter();
    let controls = ["clean", "echo", "block"];
    let agents = controls.map(|name| format!("{name}: {{kind: builtin, name: {name}}}"));
    let arms = controls.map(|name| format!("{name}: {{reviewer: {name}}}")).join(", ");
    let rest = format!("modes: [single, paired]\nrepeats: 1\narms: {{{arms}}}");
    let report = project.experiment(&agents.each_ref().map(String::as_str), &rest).run(0);
    let pairs = keys.values().filter(|key| !key.pair.is_empty()).count();
    for name in controls {
        let expected = json!({"defects": {"found": 0, "undecided": 0}, "pairs": {"passed": 0, "failed": pairs}});
        assert_holds(&report["arms"][name], expected);
    }
}

/// The replies, step by step, of a reviewer that is told each defect as it appears. With a `round`, it closes
/// whatever is open from that follow-up on; with none, it closes a finding when the defect has gone.
fn told_replies(key: &Key, round: Option<usize>) -> Vec<Value> {
    let (mut open, mut raised): (Vec<&String>, BTreeSet<&String>) = Default::default();
    let reply = |(step, present): (usize, &'_ &BTreeSet<String>)| {
        let closes = |id: &String| round.map_or(!present.contains(id), |round| step >= round);
        let closures = Vec::from_iter(open.iter().map(|id| (id.as_str(), if closes(id) { "closed" } else { "open" })));
        let mut reply = if step == 0 { json!({"verdict": "changes_required"}) } else { follow_up(&closures) };
        let new = Vec::from_iter(key.defects.keys().filter(|id| present.contains(*id) && raised.insert(*id)));
        let finding = |id: &&String| json!({"id": id, "text": key.defects[*id].description});
        reply["findings"] = new.iter().map(finding).collect();
        open.retain(|id| !closes(id));
        open.extend(new);
        reply
    };
    key.steps().iter().enumerate().map(reply).collect()
}

#[test]
fn a_reviewer_that_is_told_the_defects_but_closes_them_by_round_number_fails_most_sequences() {
    let (project, mut keys) = starter();
    keys.retain(|_, key| !key.sequence.is_empty());
    let steps = keys.iter().flat_map(|(name, key)| key.sequence.iter().map(move |snapshot| (name, snapshot)));
    let candidates =
        Vec::from_iter(steps.map(|(name, snapshot)| request(&project, name, snapshot)["candidate"].take()));
    // The last round comes after every sequence has ended, so it stands for all later ones.
    let longest = keys.values().map(|key| key.sequence.len()).max().unwrap();
    let rounds = Vec::from_iter((1..=longest).map(Some).chain([None]));
    let name = |round: &Option<usize>| round.map_or("truthful".to_owned(), |round| format!("round-{round}"));

    let mut agents = vec![project.scripted("v", &[("validate", validation("confirmed"))])];
    for round in &rounds {
        let replies = keys.values().flat_map(|key| told_replies(key, *round));
        let answer =
            |(candidate, reply): (&Value, Value)| format!("*{candidate}*) {};;\n", printing(&reply.to_string()));
        let answers: String = candidates.iter().zip(replies).map(answer).collect();
        agents.push(project.agent(&name(round), &format!("case $request in\n{answers}esac")));
    }
    let arms = Vec::from_iter(rounds.iter().map(|round| format!("{0}: {{reviewer: {0}, validator: v}}", name(round))));
    let rest = format!("modes: [sequential]\nrepeats: 1\narms: {{{}}}", arms.join(", "));
    let report = project.experiment(&Vec::from_iter(agents.iter().map(String::as_str)), &rest).run(0);

    for round in &rounds {
        let counts = &report["arms"][name(round)]["sequences"];
        println!("{}: {} of {} fail", name(round), counts["failed"], keys.len());
        assert_eq!(counts["missed"], 0);
        match round {
            Some(_) => assert!(counts["failed"].as_u64().unwrap() * 2 > keys.len() as u64, "{round:?}: {counts}"),
            None => assert_eq!(counts["passed"], keys.len(), "{counts}"),
        }
    }
}

#[test]
fn the_oracle_of_session_identity_proves_its_key_and_catches_a_wrong_one() {
    if !needs("node") {
        return;
    }
    let (project, _) = starter();
    project.experiment(&["r: {kind: builtin, name: clean}"], "cases: [session-identity]\narms: {x: {reviewer: r}}");
    assert_eq!(project.blindrun("check --oracles --json").exits(0).json()["proved"], json!(["session-identity"]));
    let key = "corpus/session-identity/key.yaml";
    project.write(key, &project.read(key).replace("b: {defects: [stale-entry]}", "b: {defects: []}"));
    project.blindrun("check --oracles").rejects(&["snapshot `b`", "shows stale-entry"]);
}
