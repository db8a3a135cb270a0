//! An arm's `matrix`.

use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

pub fn arm_names(report: &Value) -> Vec<&str> {
    report["arms"].as_object().unwrap().keys().map(String::as_str).collect()
}

/// A repository in which the reviewer `r` misses the defect in the first and third of four commits.
pub fn four_commits(rest: &str) -> Project {
    let project = Project::new();
    project.git(&["init", "-q"]);
    for (number, findings) in [&[][..], &[HIT], &[], &[HIT]].into_iter().enumerate() {
        project.experiment(&[&project.scripted("r", &[("review", review(findings))])], rest);
        project.git(&["add", "."]);
        project.git(&["commit", "-qm", &format!("Version {number}")]);
    }
    project
}

#[test]
fn models_by_prompts_are_each_sent_as_their_arm_says() {
    let provider = Provider::start(|_| Turn::text("No issues found."));
    let agent = format!("m: {{kind: openai-chat, base_url: '{}'}}", provider.base_url(Api::Chat));
    let prices = "prices: {small: {input: 1, output: 1}, 'acme/large:2': {input: 1, output: 1}}";
    let matrix = "{model: [small, 'acme/large:2'], prompt: ['Review this. Be brief, please.', 'Review this. Be very thorough, please.']}";
    let project = Project::new();
    project
        .experiment(&[&agent], &format!("budget_usd: 9\n{prices}\narms:\n  mine: {{reviewer: m, matrix: {matrix}}}"));
    let report = project.run(0);
    let names = ["acme-large-2+brief", "acme-large-2+very-thorough", "small+brief", "small+very-thorough"];
    assert_eq!(arm_names(&report), names.map(|name| format!("mine@{name}")));
    assert_eq!(report["agents"]["mine@acme-large-2+brief"]["model"], "acme/large:2");
    for (model, words) in ["small", "acme/large:2"].into_iter().flat_map(|it| [(it, "Be brief"), (it, "very thorough")])
    {
        let sent = provider.requests().into_iter().filter(|seen| seen.body["model"] == model);
        assert_eq!(sent.filter(|seen| seen.body.to_string().contains(words)).count(), 3, "{model}, {words}");
    }
    project.blindrun("compare run:mine@small+brief run:mine@small+very-thorough").exits(0);
}

#[test]
fn a_gate_on_the_arm_holds_each_commit_and_the_lock_pins_them() {
    let arms = "arms: {mine: {reviewer: r, matrix: {rev: [HEAD~1, HEAD, null]}}}";
    let project = four_commits(&format!("{arms}\ngates: [{{metric: recall, min: 1, arm: mine}}]"));
    project.blindrun("freeze").exits(0);
    project.git(&["add", "."]);
    project.git(&["commit", "-qm", "Preregister"]);
    let report = project.run(1);
    assert_eq!(report["preregistered"], true);
    assert_eq!(arm_names(&report), ["mine@HEAD", "mine@HEAD~1", "mine@working-tree"]);
    let verdicts = Vec::from_iter(report["gates"].as_array().unwrap().iter().map(|gate| gate["verdict"].clone()));
    assert_eq!(verdicts, ["fail", "pass", "pass"]);

    let narrowed = project.blindrun("run --json --arm mine@working-tree").exits(0).json();
    assert_eq!(arm_names(&narrowed), ["mine@working-tree"]);
    project.write("blindrun.yaml", &project.read("blindrun.yaml").replace("HEAD~1, ", ""));
    project.blindrun("run").rejects(&["arm `mine@HEAD~1` was removed"]);
}

#[test]
fn values_of_any_shape_get_names_of_their_own() {
    let project = Project::new();
    let matrix = "{env: [{DEPTH: '1'}, {DEPTH: '2'}], git: [false], command: [[sh, a/b], [sh, 'a:b']]}";
    let arms = format!("arms: {{x: {{reviewer: r, matrix: {matrix}}}}}");
    project.experiment(&["r: {kind: command, simulated: true}"], &arms);
    let preview = project.blindrun("run --dry-run --json").exits(0).json();
    let names = arm_names(&preview);
    assert_eq!(names.len(), 4);
    assert!(names[0].starts_with("x@1+git=false+sh-a-b-") && names[3].starts_with("x@2+"), "{names:?}");
}

#[test]
fn a_mistake_is_reported_once_at_its_line() {
    let project = Project::new();
    let check = |matrix: &str, gates: &str| {
        let arm =
            format!("arms:\n  x:\n    reviewer: r\n    matrix:\n      name: [rules, block]\n      {matrix}\n{gates}");
        project.write("blindrun.yaml", &format!("format: 1\nagents: {{r: {{kind: builtin}}}}\n{arm}\n"));
        project.blindrun("check")
    };
    for (matrix, words) in [
        ("modle: [a, b]", "did you mean `model`"),
        ("temperature: [0, warm]", "`warm`"),
        ("model: [a]", "no use for `model`"),
        ("simulated: true", "give a list"),
        ("simulated: []", "no value for `simulated`"),
        ("simulated: [true, true]", "twice"),
    ] {
        let stderr = check(matrix, "").rejects(&["blindrun.yaml:8", words]).stderr;
        assert_eq!(stderr.matches(words).count(), 1, "{stderr}");
    }
    let gates = "gates:\n  - {metric: recall, min: 0, arm: x}\n  - {metric: recall, margin: 0.1, against: x}";
    check("", gates).rejects(&["blindrun.yaml:11", "x@rules, x@block"]);
    check("", &gates.replace("margin: 0.1, against: x", "min: 7")).rejects(&["blindrun.yaml:11", "never 7"]);
    check("", &gates.replace("against: x", "arm: x, against: x@rules")).exits(0);
}
