//! A ruling grades only what it can change, and comes to the same as grading everything.

use super::stored_report;
use crate::recorded::FOREIGN;
use crate::support::viewer::Viewer;
use crate::support::*;

const REWORDED: &str = "Login tokens travel over plain connections, as session cookies lack the secure attribute.";
const CASES: [&str; 2] = ["refund", "return"];
const TEXTS: [&str; 5] = [HIT, FOREIGN, UNLISTED, REWORDED, TOLERATED];

/// Two cases with plain reviews, a panel and sequential replays, and a precedent that the matcher takes as an example.
fn varied() -> Project {
    let project = Project::new();
    project.case(CASES[1]);
    let precedent = json!({"text": UNLISTED, "snapshots": ["a"], "decision": "match", "defects": ["double-fee"], "by": "x", "at": "then"});
    project.write("corpus/return/rulings.yaml", &json!({"format": 1, "rulings": [precedent]}).to_string());
    let reviewer = |name, first: &[&str], others: &[&str]| {
        let replies =
            [("review.one", review(first)), ("review", review(others)), ("follow_up", follow_up(&[("F1", "open")]))];
        project.scripted(name, &replies)
    };
    let agents = [
        reviewer("p", &[FOREIGN], &[HIT, UNLISTED]),
        reviewer("q", &[HIT], &[REWORDED, TOLERATED]),
        project.scripted("check", &[("validate", validation("confirmed"))]),
        "both: {kind: panel, validator: check, explorers: [{agent: p, strategy: contracts}, {agent: q, strategy: dataflow}]}".to_owned(),
    ];
    let arms = "arms: {one: {reviewer: p, validator: check}, two: {reviewer: q, validator: check}, panel: {reviewer: both, validator: check}}";
    let rest =
        format!("isolation: none\nmodes: [single, sequential]\n{arms}\ngates: [{{metric: precision, min: 0.5}}]");
    project.experiment(&agents.each_ref().map(String::as_str), &rest).blindrun("run --out run");
    project
}

/// Everything that the grades of a run show in.
fn grades_of(project: &Project, run: &str) -> (Value, String, String) {
    let mut report = project.blindrun(&format!("report {run} --json")).exits(0).json();
    let rows = project.blindrun(&format!("report {run} --format csv")).exits(0).stdout;
    project.blindrun(&format!("adjudicate {run} --export all.csv --all")).exits(0);
    (json!([report["arms"].take(), report["gates"].take(), report["keys"].take()]), rows, project.read("all.csv"))
}

#[test]
fn after_any_rulings_the_grades_are_those_of_a_whole_regrade() {
    let (project, mut random) = (varied(), fastrand::Rng::with_seed(7));
    let (viewer, mut seen) = (Viewer::start(&project), std::collections::BTreeSet::new());
    for step in 0..24 {
        let card = viewer.card(CASES[step % 2], TEXTS[random.usize(..TEXTS.len())]);
        let (id, nth) = (card["id"].as_str().unwrap(), card["seen"].as_u64().unwrap().checked_sub(1));
        let decision = ["match", "no_match", "false", "tolerated", "new_defect", "withdrawn"][random.usize(..6)];
        let defect = if decision == "match" { "double-fee" } else { "" };
        match (random.usize(..4), nth) {
            (0, Some(nth)) if card["latest"]["undoes"].is_null() => {
                assert_eq!(viewer.post("undo", json!({"id": id, "nth": nth})).0, 200);
            }
            (1, _) => {
                project.write("ruled.csv", &format!("id,ruling,defect\n{id},{decision},{defect}\n"));
                assert_ne!(project.blindrun("adjudicate run --import ruled.csv --by tester").code, Some(2));
            }
            _ => {
                let defects = Vec::from_iter((!defect.is_empty()).then_some(defect));
                assert_eq!(viewer.post("rulings", json!({"id": id, "decision": decision, "defects": defects})).0, 200);
            }
        }
        // A grade that one ruling left stale may be mended by the next, so each step is checked.
        project.write("whole/run.sqlite", &std::fs::read(project.path("run/run.sqlite")).unwrap());
        assert_eq!(project.blindrun("regrade whole --json").json()["changed_by_regrade"], json!([]), "step {step}");
        let grades = grades_of(&project, "run");
        assert!(grades == grades_of(&project, "whole"), "step {step}");
        seen.insert(grades.1);

        let [followed, fresh] = [viewer.state(), Viewer::start(&project).state()].map(|mut state| {
            state["overview"]["outline"]["changes"].take();
            state
        });
        assert_eq!(followed, fresh, "step {step}");
    }
    assert!(seen.len() > 10, "the rulings changed too little to show anything");
}

#[test]
fn the_store_grows_only_by_the_grades_that_rulings_change() {
    let project = Project::new();
    let text = |number: usize| format!("Worker {number} never releases its lease on the queue.");
    let line = |number: usize| {
        let snapshot = ["a", "b", "c"][number % 3];
        json!({"case": "refund", "snapshot": snapshot, "findings": review(&[&text(number)])["findings"]}).to_string()
            + "\n"
    };
    project.write("r.jsonl", &(0..600).map(line).collect::<String>());
    project.experiment(&["r: {kind: recorded, file: r.jsonl}"], "arms: {x: {reviewer: r}}").run(0);
    let size = || project.path("run/run.sqlite").metadata().unwrap().len();
    let (before, viewer) = (size(), Viewer::start(&project));
    let id = |number| viewer.card("refund", &text(number))["id"].take();
    for number in 0..3 {
        project.write("ruled.csv", &format!("id,ruling\n{},false\n", id(number).as_str().unwrap()));
        project.blindrun("adjudicate run --import ruled.csv").exits(0);
    }
    (3..7).for_each(|number| assert_eq!(viewer.rule(&id(number), "false").0, 200));
    let patched = size();
    // The viewer's rulings count as one occasion.
    assert_eq!(stored_report(&project)["changed_by_rulings"].as_array().unwrap().len(), 4);
    project.blindrun("regrade run").exits(0);
    assert!(10 * (patched - before) < size() - patched, "{before}, {patched}, {}", size());
}
