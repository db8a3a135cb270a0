//! `run --cases`, `--repeats` and `--arm`.

use crate::matrix::{arm_names, four_commits};
use crate::support::*;

const SETTINGS: &str = "cases: ['refund*', tax]
repeats: 3
arms: {old: {reviewer: r, reference: true}, new: {reviewer: r}}
gates:
  - {metric: recall, min: 1}
  - {metric: recall, min: 1, cases: [tax, refund]}
  - {metric: recall, min: 1, cases: [tax]}
  - {metric: recall, against: old, margin: 1}
  - {any: [{metric: recall, max: 0, arm: new}, {metric: recall, min: 1, arm: old}]}";

fn project() -> Project {
    let project = Project::new();
    project.case("refund-late").case("tax").case("unselected");
    project.experiment(&[&project.scripted("r", &[("review", review(&[HIT]))])], SETTINGS);
    project
}

#[test]
fn a_narrowed_run_makes_only_its_calls_and_is_exploratory_beside_a_lock() {
    let project = project();
    project.blindrun("freeze").exits(0);
    let lock = project.read("blindrun.lock");
    let outcome = project.blindrun("run --out run --json --cases ref* --repeats 1 --arm new").exits(0);
    let report = outcome.json();
    assert_holds(&report, json!({"preregistered": false, "repeats": 1}));
    assert_eq!((arm_names(&report), project.calls("run").len()), (vec!["new"], 6));
    assert_eq!(report["gates"].as_array().unwrap().len(), 2);
    assert_eq!(outcome.stderr.matches("left out").count(), 3, "{}", outcome.stderr);
    assert!(outcome.stderr.contains("exploratory"));
    assert_eq!(project.read("blindrun.lock"), lock);

    for flag in ["--cases *", "--repeats 3", "--arm old --arm new"] {
        let preview = project.blindrun(&format!("run --dry-run --json {flag}")).exits(0).json();
        assert_holds(&preview, json!({"calls": 54, "preregistered": false}));
    }
    project.blindrun("extend run --cases tax").exits(0);
    project.blindrun("run --arm old --cases tax --repeats 1").exits(0);
}

#[test]
fn what_matches_nothing_is_refused() {
    let project = project();
    project.blindrun("run --cases refund --cases txa").rejects(&["no case matches `txa`"]);
    project.blindrun("run --cases unselected").rejects(&["no case matches `unselected`"]);
    project.blindrun("run --arm nwe").rejects(&["no arm `nwe`", "new"]);
    project.blindrun("run --repeats 0").rejects(&["--repeats"]);
    for (right, slip, named) in [("against: old", "against: odl", "`odl`"), ("cases: [tax]", "cases: [txa]", "`txa`")] {
        project.experiment(&["r: {kind: builtin}"], &SETTINGS.replace(right, slip));
        project.blindrun("run --arm new --cases refund").rejects(&["blindrun.yaml:", named]);
    }
    assert!(!project.path("reports").exists());
}

#[test]
fn an_arm_keeps_its_twin_from_an_earlier_commit() {
    let project = four_commits("arms: {one: {reviewer: r}, other: {reviewer: r}}");
    let report = project.blindrun("run --json --against HEAD~1 --arm other").exits(0).json();
    assert_eq!(arm_names(&report), ["other", "other@before"]);
    assert_eq!(report["comparisons"].as_array().unwrap().len(), 1);
}
