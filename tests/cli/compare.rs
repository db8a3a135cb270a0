//! Comparing arms, runs and commits.

use crate::freeze::{commit, reviewer, strict_grader};
use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

const ARM: &str = "modes: [paired]\narms: {x: {reviewer: r}}\n";

/// Runs a reviewer that says `texts` into the folder `out`.
fn run(project: &Project, out: &str, texts: &[&str], rest: &str) {
    project.experiment(&[&reviewer(project, "r", texts, Some(0.5))], &format!("{ARM}{rest}"));
    project.blindrun(&format!("run --out {out}")).exits(0);
}

fn compare(project: &Project, arguments: &str, code: i32) -> Value {
    project.blindrun(&format!("compare {arguments} --json")).exits(code).json()
}

fn differing(comparison: &Value) -> Vec<&str> {
    comparison["differences"].as_array().unwrap().iter().map(|row| row["dimension"].as_str().unwrap()).collect()
}

/// A case, a snapshot, a finding if any, and how often it was made.
type Recording<'a> = (&'a str, &'a str, &'a [&'a str], usize);

/// Recorded arms `pre` and `post`.
fn recorded(project: &Project, arms: [&[Recording<'_>]; 2]) {
    for (name, recordings) in ["old", "new"].into_iter().zip(arms) {
        let lines = recordings.iter().map(|(case, snapshot, texts, times)| {
            let mut line = review(texts);
            (line["case"], line["snapshot"]) = (json!(case), json!(snapshot));
            format!("{line}\n").repeat(*times)
        });
        project.write(&format!("{name}.jsonl"), &lines.collect::<String>());
    }
    let agents = ["old: {kind: recorded, file: old.jsonl}", "new: {kind: recorded, file: new.jsonl}"];
    project.experiment(&agents, "modes: [paired]\narms: {pre: {reviewer: old}, post: {reviewer: new}}");
    project.blindrun("run --out run");
}

#[test]
fn a_clear_gain_is_better_one_way_and_worse_the_other_with_the_findings_behind_it() {
    let project = Project::new();
    run(&project, "old", &[], "repeats: 6");
    run(&project, "new", &[HIT], "repeats: 6");
    let comparison = compare(&project, "old new", 0);
    let recall = &comparison["metrics"]["recall"];
    assert_holds(recall, json!({"difference": 1.0, "verdict": "better", "across_cases": {"verdict": "inconclusive"}}));
    assert!(recall["ci"][0].as_f64().unwrap() > 0.0 && recall["confidence"].as_f64().unwrap() > 0.95, "{recall}");
    assert_eq!(comparison["metrics"]["false_clean_rate"]["verdict"], "better");
    assert_holds(&comparison["metrics"]["latency_p50"], json!({"ci": null, "obstacle": "descriptive"}));
    let counts = json!({"first": {"count": 0, "of": 6}, "second": {"count": 6, "of": 6}});
    assert_holds(&comparison["moved"][0]["findings"][0], json!({"text": HIT, "grade": "matched"}));
    assert_holds(&comparison["moved"][0]["findings"][0], counts.clone());
    assert_holds(&comparison["found_by_one"][0], counts);
    let shown = project.blindrun("compare new:x old:x").exits(1).stdout;
    assert!(shown.starts_with("WORSE") && shown.contains("refund, double-fee: 6/6 → 0/6"), "{shown}");
}

#[test]
fn an_inconclusive_result_says_how_many_repeats_would_settle_it_and_they_do() {
    let project = Project::new();
    let with_repeats = |repeats: u64| {
        run(&project, &format!("old{repeats}"), &[], &format!("repeats: {repeats}"));
        run(&project, &format!("new{repeats}"), &[HIT], &format!("repeats: {repeats}"));
        compare(&project, &format!("old{repeats} new{repeats}"), 0)["metrics"]["recall"].take()
    };
    let needed = json!({"repeats": 4, "more": 2, "cost_usd": 8.0});
    assert_holds(&with_repeats(2), json!({"verdict": "inconclusive", "obstacle": "chance", "repeats_needed": needed}));
    assert_eq!(with_repeats(4)["verdict"], "better");
}

#[test]
fn crashes_are_not_misses_and_so_make_nothing_better_or_worse() {
    let project = Project::new();
    let agents = [project.agent("old", "exit 1"), reviewer(&project, "new", &[HIT], None)];
    let arms = "modes: [paired]\nrepeats: 6\narms: {pre: {reviewer: old}, post: {reviewer: new}}";
    project.experiment(&[&agents[0], &agents[1]], arms).run(4);
    let comparison = compare(&project, "run", 0);
    assert_holds(
        &comparison["metrics"]["recall"],
        json!({"verdict": "inconclusive", "obstacle": "unknowns", "bounds": [0.0, 1.0]}),
    );
    assert_holds(
        &comparison,
        json!({"first": {"unanswered": 12}, "moved": [], "metrics": {"cost_per_attempt": {"difference": null}}}),
    );
    assert_eq!(comparison["found_by_one"], json!([]));
}

#[test]
fn each_undeclared_difference_is_named_and_refused() {
    let project = Project::new();
    run(&project, "base", &[HIT], "");
    run(&project, "timeout", &[HIT], "timeout: 100s");
    project.write("strict.yaml", &strict_grader());
    run(&project, "grader", &[HIT], "grader: strict.yaml");
    let agent = reviewer(&project, "r", &[HIT], None);
    project.experiment(&[&agent.replace("simulated: true,", "")], ARM).blindrun("run --out simulation").exits(0);
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}").blindrun("run --out mode").exits(0);
    let mut dimensions = vec!["timeout", "grader", "simulation", "mode"];
    if cfg!(target_os = "linux") {
        run(&project, "isolation", &[HIT], "isolation: none");
        dimensions.push("isolation");
    }
    let key = project.read("corpus/refund/key.yaml");
    run(project.append("corpus/refund/key.yaml", "exhaustive: true\n"), "keys", &[HIT], "");
    project.write("corpus/refund/key.yaml", &key).append("corpus/refund/snapshots/a/refund.py", "# edited\n");
    run(&project, "packets", &[HIT], "");
    for dimension in dimensions.into_iter().chain(["keys", "packets"]) {
        let refused = compare(&project, &format!("base {dimension}"), 2);
        assert_eq!(differing(&refused), [dimension]);
        assert_holds(&refused, json!({"comparable": false, "regrade": null}));
        assert_eq!(refused["metrics"], json!({}));
        assert_eq!(compare(&project, &format!("base {dimension} --treatment {dimension}"), 0)["comparable"], true);
    }
    project.blindrun("compare base grader").rejects(&["`grader`", "--regrade"]);
    project.blindrun("compare base packets --regrade").rejects(&["same corpus"]);
}

#[test]
fn another_runtime_must_be_declared_and_brings_its_isolation_with_it() {
    let project = Project::new();
    let agent = reviewer(&project, "r", &[HIT], None).replace("simulated: true,", "");
    project
        .experiment(&[&agent, "b: {kind: builtin, name: clean}"], "arms: {x: {reviewer: b}, y: {reviewer: r}}")
        .run(0);
    assert!(differing(&compare(&project, "run:x run:y", 2)).contains(&"runtime"));
    if cfg!(target_os = "linux") {
        compare(&project, "run:x run:y --treatment runtime", 0);
    }
    project.blindrun("compare run run").rejects(&["several arms", "x, y"]);
    project.blindrun("compare run:x run:z").rejects(&["no arm `z`"]);
}

#[test]
fn the_model_that_answered_counts_and_not_the_one_that_was_asked_for() {
    let project = Project::new();
    for answering in ["spring", "autumn"] {
        let provider = Provider::start(move |_| Turn::json(review(&[])).model(answering));
        let rest = format!("{ARM}budget_usd: 9\nprices: {{mock-model: {{input: 1, output: 1}}}}");
        project.experiment(&[&format!("r: {}", provider.agent(Api::ALL[0]))], &rest);
        project.blindrun(&format!("run --yes --out {answering}")).exits(0);
    }
    project.blindrun("compare spring autumn").rejects(&["spring against autumn", "--treatment model"]);
    compare(&project, "spring autumn --treatment model", 0);
}

#[test]
fn replays_are_compared_apart_from_single_attempts() {
    let project = Project::new();
    let replaying = |name, at_the_fix| {
        let replies = [
            ("review", review(&[HIT])),
            ("follow_up.two", follow_up(&[("F1", "open")])),
            ("follow_up", follow_up(&[("F1", at_the_fix)])),
        ];
        project.scripted(name, &replies)
    };
    let validator = project.scripted("v", &[("validate", validation("confirmed"))]);
    let arms = "arms: {pre: {reviewer: old, validator: v}, post: {reviewer: new, validator: v}}";
    let rest = format!("modes: [sequential]\nrepeats: 5\n{arms}");
    project.experiment(&[&replaying("old", "closed"), &replaying("new", "open"), &validator], &rest).run(0);
    let comparison = compare(&project, "run", 1);
    assert_holds(&comparison["metrics"]["sequence_pass_rate"], json!({"difference": -1.0, "verdict": "worse"}));
    assert!(
        comparison["metrics"]["latency_p50"].is_null() && comparison["modes"]["sequential"]["latency_p50"].is_object()
    );
}

#[test]
fn against_takes_the_members_of_a_panel_back_in_time() {
    if !needs("git") {
        return;
    }
    let project = Project::new();
    let validator = project.scripted("v", &[("validate", validation("confirmed"))]);
    project.experiment(
        &[&reviewer(&project, "e", &[], None), &validator, "r: {kind: panel, agent: e, validator: v}"],
        ARM,
    );
    commit(&project);
    reviewer(&project, "e", &[HIT], None);
    let comparison = project.blindrun("run --against HEAD --json").exits(0).json()["comparisons"][0].take();
    assert_eq!(comparison["metrics"]["recall"]["difference"], 1.0);
    assert_holds(&comparison["dimensions"][0], json!({"dimension": "agent", "details": ["agent.sh"]}));
}

#[test]
fn differing_case_sets_are_compared_on_the_shared_cases() {
    let project = Project::new();
    project.case("left").case("right");
    run(&project, "old", &[HIT], "cases: [left, refund]");
    run(&project, "new", &[HIT], "cases: [refund, right]");
    run(&project, "apart", &[HIT], "cases: [right]");
    for flags in ["", "--regrade"] {
        let comparison = compare(&project, &format!("old new {flags}"), 0);
        assert_eq!(
            comparison["cases"],
            json!({"shared": ["refund"], "only_first": ["left"], "only_second": ["right"]})
        );
        assert_eq!(comparison["metrics"]["recall"]["first"]["n"], 1);
    }
    project.blindrun("compare old apart --treatment packets").rejects(&["share no case"]);
}

#[test]
fn regrading_both_sides_shows_that_the_grader_improved_and_the_commit_gained_nothing() {
    let project = Project::new();
    project.write("strict.yaml", &strict_grader());
    run(&project, "old", &[HIT], "repeats: 5\ngrader: strict.yaml");
    run(&project, "new", &[&HIT.replace("the customer", "the shopper")], "repeats: 5");
    let recall =
        |run: &str| bounds(&project.blindrun(&format!("report {run} --json")).json()["arms"]["x"]["metrics"]["recall"]);
    assert_eq!([recall("old"), recall("new")], [(0.0, 0.0), (1.0, 1.0)]);
    let comparison = compare(&project, "old new --regrade", 0);
    for (grading, recall) in [("graded_as_first", (0.0, 0.0)), ("graded_as_second", (1.0, 1.0))] {
        let row = &comparison["regrade"][grading]["recall"];
        assert_eq!([bounds(&row["first"]), bounds(&row["second"])], [recall, recall]);
    }
    assert_holds(
        &comparison["metrics"]["recall"],
        json!({"difference": 0.0, "verdict": "inconclusive", "first": {"low": 1.0}}),
    );
    assert_eq!(recall("old"), (0.0, 0.0), "nothing is stored");
}

#[test]
fn trying_the_easy_case_more_often_is_no_gain() {
    let project = Project::new();
    project.case("hard").append("corpus/hard/task.yaml", "notes: Another shop.\n");
    let arm = |easy, hard| {
        [("refund", "a", &[HIT][..], easy), ("hard", "a", &[], hard), ("refund", "c", &[], 1), ("hard", "c", &[], 1)]
    };
    recorded(&project, [&arm(5, 45), &arm(45, 5)]);
    assert_holds(
        &compare(&project, "run", 0)["metrics"]["recall"],
        json!({"difference": 0.0, "verdict": "inconclusive"}),
    );
}

#[test]
fn a_gain_on_many_cases_also_holds_for_cases_like_them_and_its_text_stays_text() {
    let project = Project::empty();
    let names: Vec<String> = (0..10).map(|at| format!("case-{at}")).collect();
    for name in &names {
        project.case(name).append(&format!("corpus/{name}/task.yaml"), &format!("notes: {}\n", &name[5..]));
    }
    let arm = |texts| {
        names
            .iter()
            .flat_map(|name| [(name.as_str(), "a", texts, 1), (name.as_str(), "c", &[][..], 1)])
            .collect::<Vec<_>>()
    };
    let loud = format!("{HIT} \x1b[2J");
    let said = [loud.as_str()];
    recorded(&project, [&arm(&[][..]), &arm(&said[..])]);
    let across = json!({"cases": 10, "better": 10, "p": 2.0 / 1024.0, "verdict": "better"});
    assert_holds(&compare(&project, "run", 0)["metrics"]["recall"]["across_cases"], across);
    let shown = project.blindrun("compare run").stdout;
    assert!(shown.contains("[2J") && !shown.contains('\x1b'), "{shown}");
}

#[test]
fn against_runs_then_and_now_and_leaves_the_working_tree_and_index_alone() {
    if !needs("git") {
        return;
    }
    let project = Project::new();
    let agent = reviewer(&project, "r", &[], None);
    project
        .write(".gitignore", "run\n")
        .experiment(&[&agent], &format!("{ARM}repeats: 6\ngates: [{{metric: recall, min: 1}}]"));
    let then = commit(&project);
    reviewer(&project, "r", &[HIT], None);
    project.write("staged", "x").git(&["add", "staged"]);
    let state = || (std::fs::read(project.path(".git/index")).unwrap(), project.read("agents/r/agent.sh"));
    let before = state();
    let report = project.blindrun("run --against HEAD --out run --json --jobs 1").exits(0).json();
    assert!(state() == before);
    assert_eq!(report["verdict"], "pass", "the old reviewer is not held to the gate");
    let expected = json!({"first": {"arm": "x@before", "commit": then}, "metrics": {"recall": {"verdict": "better"}}});
    assert_holds(&report["comparisons"][0], expected);
    let calls = project.calls("run");
    assert!(calls.len() == 24 && calls.chunks(2).all(|pair| pair[0]["agent"] != pair[1]["agent"]), "{calls:?}");
    project.blindrun("run --against nowhere").rejects(&["`nowhere` names no commit"]);
    project
        .experiment(&["r: {kind: builtin}"], ARM)
        .blindrun("run --against HEAD")
        .rejects(&["give the reviewer a `dir`"]);
}

#[test]
fn like_makes_a_run_anew_from_its_frozen_inputs_alone() {
    let project = Project::new();
    run(&project, "base", &[HIT], "repeats: 2");
    for folder in ["corpus", "agents"] {
        std::fs::remove_dir_all(project.path(folder)).unwrap();
    }
    std::fs::remove_file(project.path("blindrun.yaml")).unwrap();
    project.blindrun("run --like base --out again").exits(0);
    assert_eq!(project.calls("again").len(), 4);
    let comparison = compare(&project, "base again", 0);
    assert!(comparison["dimensions"].as_array().unwrap().iter().all(|row| row["standing"] == "same"), "{comparison}");
    project.blindrun("run --like base --budget-usd 1").rejects(&["cannot be used with"]);
}
