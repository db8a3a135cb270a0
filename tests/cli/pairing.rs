//! Verdicts that pair the arms by case: gains, margins, the primary metric, rankings, copies, and failing arms.

use crate::freeze::reviewer;
use crate::support::*;

/// Cases `c00` and on, each with one defective snapshot. A file `number` tells them apart.
pub fn numbered_cases(project: &Project, numbers: std::ops::Range<usize>) {
    for number in numbers {
        let write = |path: &str, text: &str| project.write(&format!("corpus/c{number:02}/{path}"), text);
        write("task.yaml", "goal: Let shoppers return an order.\n");
        write("snapshots/a/refund.py", "def refund(total, fee):\n    return total - fee - fee\n");
        write("snapshots/a/number", &format!("{number}\n"));
        let defect = format!("{{description: \"{DEFECT}\", files: [refund.py]}}");
        write("key.yaml", &format!("format: 1\ndefects: {{fee: {defect}}}\nsnapshots: {{a: {{defects: [fee]}}}}\n"));
    }
}

/// A reviewer that finds the defect of the cases below `number`, at `usd` a call.
pub fn finds_below(project: &Project, name: &str, number: usize, usd: f64) -> String {
    let [hit, miss] = [&[HIT][..], &[]].map(|texts| {
        let mut reply = review(texts);
        reply["usage"] = json!({"input_tokens": 1, "output_tokens": 1, "cost_usd": usd});
        printing(&reply.to_string())
    });
    project.agent(name, &format!("read number < number\nif [ $number -lt {number} ]; then {hit}; else {miss}; fi"))
}

/// Recorded arms, each finding the defect of the cases below its number, once.
fn recorded(cases: usize, arms: &[(&str, usize)], rest: &str) -> Project {
    let project = Project::empty();
    numbered_cases(&project, 0..cases);
    for (name, found) in arms {
        let line = |number: usize| {
            let mut line = review(if number < *found { &[HIT] } else { &[] });
            (line["case"], line["snapshot"]) = (json!(format!("c{number:02}")), json!("a"));
            format!("{line}\n")
        };
        project.write(&format!("{name}.jsonl"), &(0..cases).map(line).collect::<String>());
    }
    let agents: Vec<String> =
        arms.iter().map(|(it, _)| format!("{it}: {{kind: recorded, file: {it}.jsonl}}")).collect();
    let arms: Vec<String> = arms.iter().map(|(name, _)| format!("{name}: {{reviewer: {name}}}")).collect();
    let agents: Vec<&str> = agents.iter().map(String::as_str).collect();
    project.experiment(&agents, &format!("arms: {{{}}}\n{rest}", arms.join(", ")));
    project
}

fn assert_intervals_agree_with_verdicts(comparison: &Value) {
    for (metric, change) in comparison["metrics"].as_object().unwrap() {
        let [low, high] = [0, 1].map(|end| change["ci"][end].as_f64());
        let leaves_out_zero = low.is_some_and(|low| low > 0.0) || high.is_some_and(|high| high < 0.0);
        assert_eq!(leaves_out_zero, change["verdict"] != "inconclusive", "{metric}: {change}");
    }
}

#[test]
fn a_gain_on_a_fifth_of_the_cases_is_seen_with_one_repeat() {
    let project = recorded(30, &[("pre", 12), ("post", 18)], "gates: [{metric: recall, against: pre, gain: 0}]");
    project.run(0);
    let comparison = project.blindrun("compare run --json").exits(0).json();
    assert_holds(
        &comparison,
        json!({"primary": "recall", "advice": null, "metrics": {"recall": {"verdict": "better"}}}),
    );
    assert_intervals_agree_with_verdicts(&comparison);
    let [first, second] = ["first", "second"].map(|side| &comparison["metrics"]["recall"][side]["ci"]);
    assert!(first[1].as_f64() > second[0].as_f64(), "each arm's own intervals overlap: {first} {second}");
}

#[test]
fn the_primary_metric_gets_the_narrowest_interval_and_must_be_one_that_is_judged() {
    let confidence = |primary: &str| {
        let project = recorded(30, &[("pre", 12), ("post", 15)], primary);
        project.run(0);
        let comparison = project.blindrun("compare run --json").exits(0).json();
        assert_intervals_agree_with_verdicts(&comparison);
        ["recall", "false_clean_rate"].map(|metric| comparison["metrics"][metric]["confidence"].as_f64().unwrap())
    };
    let (by_default, chosen) = (confidence(""), confidence("primary: false_clean_rate"));
    assert!(by_default[0] < 0.96 && by_default[1] > 0.99, "{by_default:?}");
    assert_eq!([chosen[1], chosen[0]], by_default);
    for (primary, cause) in [("combined_recall", "gets no verdict"), ("pair_pass_rate", "does not measure")] {
        recorded(1, &[("x", 1)], &format!("primary: {primary}")).blindrun("check").rejects(&["blindrun.yaml:", cause]);
    }
}

#[test]
fn a_margin_exits_3_until_the_loss_is_ruled_out_and_a_worse_metric_outranks_that() {
    let project = recorded(30, &[("a", 20), ("b", 20), ("c", 5)], "");
    project.run(0);
    assert!(project.blindrun("compare run:a run:b --margin 0.2").exits(0).stdout.contains("is ruled out"));
    let open = project.blindrun("compare run:a run:b --margin 0.05 --json").exits(3).json();
    assert_holds(&open, json!({"margin": {"is_ruled_out": false}, "advice": {"action": "nothing"}}));
    let shown = project.blindrun("compare run:a run:b").exits(0).stdout;
    assert!(shown.contains("Any difference in recall is smaller than 12"), "{shown}");
    project.blindrun("compare run:a run:c --margin 0.05").exits(1);
    project.blindrun("compare run:a run:b --margin 5").rejects(&["a share from 0 to 1"]);
    project.blindrun("compare run:a run:b --margin -0.1").rejects(&["0 or more"]);
}

#[test]
fn a_ranking_shows_which_neighbours_are_apart() {
    let project = recorded(30, &[("weak", 2), ("best", 30), ("near", 29), ("fair", 15)], "");
    let ranking = project.run(0)["ranking"].take();
    let column =
        |field: &str| Value::from_iter(ranking["arms"].as_array().unwrap().iter().map(|arm| arm[field].clone()));
    assert_eq!(column("arm"), json!(["best", "near", "fair", "weak"]));
    assert_eq!(column("apart_from_next"), json!([false, true, true, null]));
    assert_eq!(ranking["arms"][0]["better_than"], json!(["fair", "weak"]));
    let shown = project.blindrun("report run").stdout;
    assert!(shown.contains("Ranking by recall") && shown.contains("all below"), "{shown}");
}

#[test]
fn recordings_that_lean_one_way_are_told_to_add_cases() {
    let project = recorded(20, &[("pre", 10), ("post", 13)], "");
    project.run(0);
    let advice = project.blindrun("compare run --json").exits(0).json()["advice"].take();
    assert_holds(&advice, json!({"action": "more_cases", "commands": [["blindrun", "run"]]}));
}

#[test]
fn eight_copies_of_one_case_count_as_one() {
    let project = Project::empty();
    for copy in 0..8 {
        project.case(&format!("copy-{copy}"));
    }
    let key = project.read("corpus/copy-7/key.yaml");
    project.write("corpus/copy-7/key.yaml", &key.replace("double-fee", "renamed"));
    let agents = [reviewer(&project, "old", &[], None), reviewer(&project, "new", &[HIT], None)];
    let gates =
        "gates: [{metric: recall, arm: post, min: 0.5, confidence: 0.95}, {metric: recall, against: pre, gain: 0}]";
    let arms = "modes: [paired]\narms: {pre: {reviewer: old}, post: {reviewer: new}}";
    project.experiment(&[&agents[0], &agents[1]], &format!("{arms}\n{gates}"));
    assert!(project.blindrun("check").exits(0).stderr.contains("copy-6, copy-7 are copies"));
    let report = project.run(3);
    assert_eq!([0, 1].map(|at| &report["gates"][at]["verdict"]), ["inconclusive"; 2]);
    assert_eq!(report["copies"][0].as_array().unwrap().len(), 8);
    let recall = project.blindrun("compare run --json").exits(0).json()["metrics"]["recall"].take();
    assert_holds(&recall, json!({"verdict": "inconclusive", "across_cases": {"cases": 1, "p": 1.0}}));
}

#[test]
fn failing_is_never_cheaper_or_faster() {
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "cost_usd": 0.001});
    let blocked = printing(&json!({"verdict": "blocked", "findings": [], "usage": usage}).to_string());
    let malformed = printing(&json!({"verdict": "perhaps", "usage": usage}).to_string());
    let cheap = printing(&json!({"verdict": "clean", "findings": [], "usage": usage}).to_string());
    let on_most = format!("read number < number\nif [ $number -lt 2 ]; then {cheap}; else {blocked}; fi");
    for (script, exit) in [(blocked, 3), (malformed, 4), (on_most, 3)] {
        let project = Project::empty();
        numbered_cases(&project, 0..8);
        let gates = [
            "{metric: cost_per_attempt, against: pre, ratio: 1}",
            "{metric: cost_per_attempt, arm: post, max: 0.5}",
            "{metric: latency_p50, against: pre, ratio: 1000}",
            "{metric: latency_p50, arm: post, max: 1000}",
        ];
        let rest = format!("arms: {{pre: {{reviewer: old}}, post: {{reviewer: new}}}}\ngates: [{}]", gates.join(", "));
        let report = project
            .experiment(&[&finds_below(&project, "old", 0, 1.0), &project.agent("new", &script)], &rest)
            .run(exit);
        assert_eq!([0, 1, 2, 3].map(|at| &report["gates"][at]["verdict"]), ["inconclusive"; 4], "{script}");
        let comparison = project.blindrun("compare run --json").exits(0).json();
        assert_eq!(comparison["metrics"]["cost_per_attempt"]["verdict"], "inconclusive");
    }
}

#[test]
fn a_cheaper_arm_is_seen_with_one_repeat() {
    let project = Project::empty();
    numbered_cases(&project, 0..8);
    let agents = [finds_below(&project, "old", 4, 1.0), finds_below(&project, "new", 4, 0.8)];
    let rest = "arms: {pre: {reviewer: old}, post: {reviewer: new}}\ngates: [{metric: cost_per_attempt, against: pre, ratio: 0.9}]";
    project.experiment(&[&agents[0], &agents[1]], rest).run(0);
    let comparison = project.blindrun("compare run --json").json();
    assert_eq!(comparison["metrics"]["cost_per_attempt"]["verdict"], "better");
    assert_intervals_agree_with_verdicts(&comparison);
}

#[test]
fn a_dry_run_gives_the_smallest_gain_and_an_earlier_run_sharpens_it() {
    let project = recorded(30, &[("pre", 12), ("post", 13)], "");
    let smallest = || project.blindrun("run --dry-run --json").exits(0).json()["smallest_gain"].take();
    let at_worst = smallest();
    project.run(0);
    let informed = smallest();
    assert!(at_worst["from"].is_null() && informed["from"].as_str().unwrap().ends_with("run"), "{informed}");
    assert!(informed["gain"].as_f64() < at_worst["gain"].as_f64(), "{informed} {at_worst}");
    assert!(project.blindrun("run --dry-run").stdout.contains("Smallest gain in recall"));
}

#[test]
fn a_lock_with_older_statistics_runs_as_preregistered_and_the_report_says_so() {
    let project = recorded(1, &[("x", 1)], "");
    project.blindrun("freeze").exits(0);
    let mut lock: Value = serde_json::from_str(&project.read("blindrun.lock")).unwrap();
    lock.as_object_mut().unwrap().remove("statistics").unwrap();
    let report = project.write("blindrun.lock", &lock.to_string()).run(0);
    assert_holds(&report, json!({"preregistered": true, "statistics": 2}));
    assert!(report["design_notes"][0].as_str().unwrap().contains("newer than those of the lock"), "{report}");
}
