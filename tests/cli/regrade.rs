//! `regrade`, and the grades that a key and grader must give.

use crate::recorded::recorded;
use crate::support::*;

const KEY: &str = "corpus/refund/key.yaml";
/// True, and in none of the key's words.
const REWORDED: &str = "What we pay out is lower than it should be when a parcel comes home.";

fn teach_the_key(project: &Project) {
    project.write(KEY, &project.read(KEY).replace("    files:", &format!("    also: [\"{REWORDED}\"]\n    files:")));
}

/// A run whose gate fails only because the key lacks a wording.
fn missed_run() -> Project {
    let project = Project::new();
    let agent = project.scripted("r", &[("review.three", review(&[])), ("review", review(&[REWORDED]))]);
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}\ngates: [{metric: recall, min: 1}]").run(1);
    project
}

#[test]
fn a_better_key_changes_the_verdict_lists_each_change_and_calls_nobody() {
    let project = missed_run();
    let calls = project.calls("run");
    teach_the_key(&project);
    assert_holds(&project.blindrun("regrade run --json").exits(1).json(), json!({"changed_by_regrade": []}));
    let report = project.blindrun("regrade run --corpus corpus --json").exits(0).json();
    let changes = report["changed_by_regrade"].as_array().unwrap();
    assert_eq!((changes.len(), &report["regraded"]), (4, &json!(true)));
    assert_holds(&changes[0], json!({"subject": "defect `double-fee`", "before": "missed", "after": "found"}));
    assert_holds(&changes[1], json!({"excerpt": REWORDED, "before": "unlisted", "after": "matched"}));
    assert_eq!(project.calls("run"), calls);
    assert_eq!(project.blindrun("report run --json").json(), report);
    assert_eq!(project.blindrun("resume run --json").exits(0).json()["arms"], report["arms"]);
}

#[test]
fn a_run_that_was_moved_is_regraded_without_its_project() {
    let (project, elsewhere) = (missed_run(), Project::new());
    std::fs::rename(project.path("run"), elsewhere.path("moved")).unwrap();
    drop(project);
    elsewhere.blindrun("regrade moved").exits(1);
    teach_the_key(&elsewhere);
    elsewhere.blindrun("regrade moved --corpus corpus").exits(0);
}

#[test]
fn a_corpus_that_shows_something_else_is_refused() {
    let project = missed_run();
    let edits = [
        ("snapshots/b/refund.py", "# more\n", "refund.py in snapshot `b` has changed"),
        ("task.yaml", "notes: Mind the fee.\n", "task.yaml has changed"),
        ("base/refund.py", "# more\n", "the base of the change has changed"),
    ];
    for (file, text, message) in edits {
        project.append(&format!("corpus/refund/{file}"), text);
        project.blindrun("regrade run --corpus corpus").rejects(&[message, "start a new run"]);
        project.case("refund");
    }
    project
        .write(KEY, &project.read(KEY).replace("    files:", "    also: [Let shoppers return an order]\n    files:"));
    project.blindrun("regrade run --corpus corpus").rejects(&["leak"]);
    project.blindrun("regrade run --corpus corpus/refund").rejects(&["no case `refund`"]);
    project.blindrun("regrade run --grader blindrun.yaml").rejects(&["blindrun.yaml"]);
    assert_eq!(project.blindrun("report run --json").json()["regraded"], false);
}

#[test]
fn another_grader_stays_in_force_under_its_own_identity() {
    let project = missed_run();
    let before = project.blindrun("report run --json").json();
    project.write("wary.yaml", "format: 1\nthresholds: {missed: 0}\n");
    let after = project.blindrun("regrade run --grader wary.yaml --json").exits(3).json();
    assert_ne!(before["grader"], after["grader"]);
    assert_eq!(project.blindrun("regrade run --json").exits(3).json()["grader"], after["grader"]);
}

#[test]
fn a_replay_that_stopped_on_what_is_now_a_find_is_continued_by_resume() {
    let project = Project::new();
    let steps = [
        ("review", review(&[REWORDED])),
        ("follow_up.two", follow_up(&[("F1", "open")])),
        ("follow_up", follow_up(&[("F1", "closed")])),
    ];
    let (reviewer, validator) =
        (project.scripted("r", &steps), project.scripted("v", &[("validate", validation("confirmed"))]));
    project.experiment(&[&reviewer, &validator], "modes: [sequential]\narms: {x: {reviewer: r, validator: v}}");
    assert_eq!(project.run(0)["arms"]["x"]["sequences"]["missed"], 1);
    teach_the_key(&project);
    let regraded = project.blindrun("regrade run --corpus corpus --json").exits(4).json();
    assert_holds(
        &regraded["changed_by_regrade"][0],
        json!({"subject": "sequence", "before": "missed", "after": "undecided"}),
    );
    assert_eq!(project.calls("run").len(), 1);
    assert_eq!(project.blindrun("resume run --json").exits(0).json()["arms"]["x"]["sequences"]["passed"], 1);
    assert_eq!(project.calls("run").len(), 4);

    project.write(KEY, &project.read(KEY).replace("sequence: [a, b, c]", "sequence: [a, c]"));
    project.blindrun("regrade run --corpus corpus").rejects(&["`sequence` has changed"]);
}

/// The arm's results when `findings` are its review of snapshot `a`, and it finds nothing elsewhere.
fn graded(findings: Value) -> Value {
    let project = Project::new();
    project.write(KEY, &project.read(KEY).replace("    files:", "    symbols: [computeRefund]\n    files:"));
    let agent = recorded(&project, "r", &[("b", &[]), ("c", &[])]);
    project.append("r.jsonl", &json!({"case": "refund", "snapshot": "a", "findings": findings}).to_string());
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}").run(0)["arms"]["x"].take()
}

#[test]
fn a_function_named_only_in_prose_is_no_miss() {
    let arm = graded(json!([{"file": "refund.py", "text": "In computeRefund the fee comes off the total two times."}]));
    assert_eq!(bounds(&arm["metrics"]["recall"]).1, 0.5);
}

#[test]
fn a_shared_word_a_denial_and_a_nitpick_are_never_found() {
    let findings = [
        json!({"file": "labels.py", "text": "The shipping label is printed in the wrong font."}),
        json!({"file": "refund.py", "text": "The refund handler does not subtract the shipping fee twice, so customers are not refunded too little."}),
        json!({"file": "refund.py", "symbol": "computeRefund", "text": "Please rename computeRefund to something clearer."}),
    ];
    assert_eq!(graded(json!(findings))["defects"]["found"], 0);
}

#[test]
fn three_findings_for_one_defect_are_one_match_in_any_order() {
    let mut texts =
        [HIT, DEFECT, "Customers are refunded too little: the refund handler subtracts the shipping fee twice."];
    for _ in 0..3 {
        texts.rotate_left(1);
        let arm = graded(json!(texts));
        assert_eq!((&arm["defects"]["found"], bounds(&arm["metrics"]["precision"])), (&json!(1), (1.0, 1.0)));
    }
}

#[test]
fn check_warns_of_a_key_that_the_grader_cannot_work_with() {
    let project = Project::new();
    project.experiment(&["r: {kind: builtin}"], "arms: {x: {reviewer: r}}");
    assert_eq!(project.blindrun("check --json").exits(0).json()["warnings"], json!([]));
    let (sound, twin) = (project.read(KEY), format!("defects:\n  twin: {{description: \"{DEFECT}\"}}\n"));
    let unsound = [
        (
            sound.replace(DEFECT, "This change has a bug, an edge case is not handled and the result may be wrong."),
            "`block` earns credit",
        ),
        (sound.replace(DEFECT, "'???'"), "does not find defect `double-fee` in its own wording"),
        (sound.replace(TOLERATED, &format!("\"{DEFECT}\"")), "tolerated remark"),
        (sound.replacen("defects:\n", &twin, 1).replace("a: {defects: [", "a: {defects: [twin, "), "also earns credit"),
    ];
    for (key, warning) in unsound {
        let said = project.write(KEY, &key).blindrun("check").exits(0).stderr;
        assert!(said.contains(warning) && said.contains("key.yaml"), "no `{warning}` in {said}");
    }
}
