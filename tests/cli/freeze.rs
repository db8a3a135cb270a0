//! Preregistration, gates between arms, the escalation verdict and the dry run.

use crate::support::*;

const ARM: &str = "modes: [paired]\narms: {x: {reviewer: r}}\n";
const GATE: &str = "gates: [{metric: recall, min: 0.5}]";

/// A reviewer that says `texts` of the defective snapshot, passes the fixed one, and costs `usd` a call.
pub fn reviewer(project: &Project, name: &str, texts: &[&str], usd: Option<f64>) -> String {
    let priced = |mut reply: Value| {
        if let Some(usd) = usd {
            reply["usage"] = json!({"input_tokens": 1, "output_tokens": 1, "cost_usd": usd});
        }
        reply
    };
    project.scripted(name, &[("review.three", priced(review(&[]))), ("review", priced(review(texts)))])
}

pub fn commit(project: &Project) -> String {
    project.git(&["init", "--quiet"]);
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--message", "A step"]);
    project.git(&["rev-parse", "HEAD"])
}

fn frozen() -> Project {
    let project = Project::new();
    project.write("grader.yaml", &std::fs::read(shipped("graders/default.yaml")).unwrap());
    project.experiment(&[&reviewer(&project, "r", &[HIT], None)], &format!("{ARM}grader: grader.yaml\n{GATE}"));
    project.blindrun("freeze").exits(0);
    project
}

/// Arms `pre` and `post` on one case, each with what it says and costs.
fn two_arms(pre: (&[&str], Option<f64>), post: (&[&str], Option<f64>), rest: &str) -> Project {
    let project = Project::new();
    let agents = [reviewer(&project, "old", pre.0, pre.1), reviewer(&project, "new", post.0, post.1)];
    let arms = "modes: [paired]\narms: {pre: {reviewer: old}, post: {reviewer: new}}";
    project.experiment(&[&agents[0], &agents[1]], &format!("{arms}\n{rest}"));
    project
}

fn verdicts(gates: &Value) -> Vec<&str> {
    gates.as_array().unwrap().iter().map(|gate| gate["verdict"].as_str().unwrap()).collect()
}

#[test]
fn a_run_records_its_lock_and_whether_that_was_committed() {
    let project = frozen();
    let lock = project.read("blindrun.lock");
    let digest = project.blindrun("freeze --json").exits(0).json()["digest"].take();
    assert_eq!(project.read("blindrun.lock"), lock);
    assert!(!lock.contains("shipping fee") && !lock.contains("double-fee"), "{lock}");
    let registration = json!({"lock": digest, "committed": false, "commit": null});
    assert_holds(&project.run(0), json!({"preregistered": true, "preregistration": registration}));
    if needs("git") {
        let commit = commit(&project);
        let report = project.blindrun("run --json").exits(0).json();
        assert_holds(&report["preregistration"], json!({"committed": true, "commit": commit}));
        project.append("blindrun.yaml", "repeats: 2\n").blindrun("freeze").exits(0);
        assert_eq!(project.blindrun("run --json").exits(0).json()["preregistration"]["committed"], false);
    }
}

#[test]
fn every_drift_is_rejected_by_name_before_any_call() {
    let project = frozen();
    let drifts = [
        ("agents/r/agent.sh", "# edited\n", "file `agent.sh` of agent `r` has changed"),
        ("corpus/refund/key.yaml", "exhaustive: true\n", "key, oracle or rulings of case `refund`"),
        ("corpus/refund/snapshots/a/refund.py", "# edited\n", "snapshot `a` of case `refund`"),
        ("blindrun.yaml", "repeats: 2\n", "`repeats` was 1, and is now 2"),
        ("blindrun.yaml", "timeout: 9s\n", "`timeout`"),
        ("blindrun.yaml", "retries: 0\n", "`retries`"),
        ("blindrun.yaml", "budget_usd: 3\n", "`budget_usd` was not set"),
    ];
    for (path, addition, named) in drifts {
        let original = project.read(path);
        project.append(path, addition).blindrun("run --out run").rejects(&["blindrun.lock", named]);
        project.write(path, &original);
    }
    project.write("grader.yaml", &strict_grader()).case("second");
    project.write("blindrun.yaml", &project.read("blindrun.yaml").replace("min: 0.5", "min: 0.1"));
    let named = ["the grader has changed", "case `second` was added", "gate `recall >= 0.5` was removed"];
    project.blindrun("run --out run").rejects(&named);
    assert!(!project.path("run").exists());
    assert!(project.blindrun("check").exits(0).stderr.contains(named[0]));
    assert_eq!(project.blindrun("run --exploratory --json").json()["preregistered"], false);
}

#[test]
fn a_changed_runtime_is_drift_and_a_comment_is_not() {
    let project = Project::new();
    project.experiment(&["r: {kind: builtin, name: clean}"], ARM).blindrun("freeze").exits(0);
    project.append("blindrun.yaml", "# a remark\n").run(0);
    let mut lock: Value = serde_json::from_str(&project.read("blindrun.lock")).unwrap();
    lock["runtimes"]["r"] = "older".into();
    project
        .write("blindrun.lock", &lock.to_string())
        .blindrun("run")
        .rejects(&["the runtime of agent `r` was \"older\""]);
}

#[test]
fn a_file_that_is_no_lock_is_neither_ignored_nor_overwritten() {
    let project = frozen();
    project.write("blindrun.lock", "something else");
    for command in ["run", "freeze"] {
        project.blindrun(command).rejects(&["blindrun.lock:1", "not a blindrun lock"]);
    }
    assert_eq!(project.read("blindrun.lock"), "something else");
}

#[test]
fn committing_the_lock_does_not_move_the_baseline() {
    if !needs("git") {
        return;
    }
    let project = Project::new();
    project.experiment(&[&reviewer(&project, "r", &[], None)], ARM);
    let baseline = commit(&project);
    reviewer(&project, "r", &[HIT], None);
    commit(&project);
    project.blindrun("freeze --against HEAD~1").exits(0);
    commit(&project);
    let report = project.blindrun("run --against HEAD~1 --json").exits(0).json();
    assert_holds(&report, json!({"preregistered": true, "agents": {"r@before": {"commit": baseline}}}));
    assert_eq!(bounds(&report["arms"]["x@before"]["metrics"]["recall"]), (0.0, 0.0));
}

#[test]
fn a_gate_changed_after_the_run_is_post_hoc_and_leaves_the_verdict_alone() {
    let project = Project::new();
    project.experiment(&[&reviewer(&project, "r", &[], None)], &format!("{ARM}{GATE}")).blindrun("freeze").exits(0);
    assert_eq!(project.run(1)["post_hoc_gates"], json!([]));
    project.write("blindrun.yaml", &project.read("blindrun.yaml").replace("min: 0.5", "min: 0"));
    let report = project.blindrun("report run --json").json();
    assert_eq!(report["verdict"], "fail");
    assert_eq!((verdicts(&report["gates"]), verdicts(&report["post_hoc_gates"])), (vec!["fail"], vec!["pass"]));
}

/// The shipped grader, made to dismiss every word of the test case's defect as boilerplate.
pub fn strict_grader() -> String {
    let profile = std::fs::read_to_string(shipped("graders/default.yaml")).unwrap();
    let words = "refund handler subtracts shipping fee twice customer shopper refunded too little";
    profile.replace("boilerplate: >-", &format!("boilerplate: >-\n    {words}")).replace("bias: -", "bias: -100")
}

#[test]
fn a_regrade_with_another_grader_says_so_beside_the_gates() {
    let project = frozen();
    assert_eq!(project.run(0)["grading_changes"], json!([]));
    let report =
        project.write("strict.yaml", &strict_grader()).blindrun("regrade run --grader strict.yaml --json").json();
    assert!(report["grading_changes"][0].as_str().unwrap().contains("another grader"), "{report}");
}

#[test]
fn ten_perfect_attempts_a_side_cannot_show_a_margin_of_a_tenth() {
    let gates = "gates:\n- {metric: recall, against: pre, margin: 0.1}\n- {metric: recall, against: pre, margin: 0.27}";
    let project = two_arms((&[HIT], None), (&[HIT], None), &format!("repeats: 10\n{gates}"));
    let warnings = project.blindrun("run --dry-run --json").exits(0).json()["warnings"].take();
    assert_eq!((warnings.as_array().unwrap().len(), &warnings[0]["repeats_needed"]), (1, &json!(30)));
    let gates = project.run(3)["gates"].take();
    assert_eq!(verdicts(&gates), ["inconclusive", "pass"]);
    assert!((gates[0]["checks"][0]["low"].as_f64().unwrap() + 1.0 - 0.045_f64.powf(0.1)).abs() < 1e-6, "{gates}");
}

#[test]
fn gains_margins_and_ratios_follow_the_direction_of_their_metric() {
    let gates = [
        ("{metric: recall, arm: post, against: pre, gain: 0.3}", "pass"),
        ("{metric: recall, arm: post, against: pre, gain: 0.9}", "inconclusive"),
        ("{metric: recall, arm: pre, against: post, margin: 0.1}", "fail"),
        ("{metric: false_clean_rate, arm: post, against: pre, gain: 0.3}", "pass"),
        ("{metric: false_clean_rate, arm: pre, against: post, margin: 0.1}", "fail"),
        ("{metric: cost_per_attempt, against: pre, ratio: 3}", "pass"),
        ("{metric: cost_per_attempt, against: pre, ratio: 2.9}", "fail"),
        ("{metric: latency_p95, against: pre, ratio: 100}", "inconclusive"),
        ("{against: pre, per: case, any: [{metric: recall, gain: 1}, {metric: recall, margin: 0}]}", "pass"),
    ];
    let listed = gates.map(|gate| gate.0).join(", ");
    let report = two_arms((&[], Some(0.1)), (&[HIT], Some(0.3)), &format!("repeats: 5\ngates: [{listed}]")).run(1);
    assert_eq!(verdicts(&report["gates"]), gates.map(|gate| gate.1));
}

#[test]
fn an_unpriced_arm_passes_no_cost_ratio() {
    let gate = "repeats: 2\ngates: [{metric: cost_per_attempt, against: pre, ratio: 10}]";
    two_arms((&[], Some(1.0)), (&[], None), gate).run(3);
}

#[test]
fn a_relative_gate_that_makes_no_sense_is_refused() {
    let faults = [
        ("metric: recall, margin: 0.1", "need an arm to compare with"),
        ("metric: recall, against: pre", "exactly one of"),
        ("metric: recall, against: pre, margin: 0.1, min: 0.5", "exactly one of"),
        ("metric: recall, against: pree, margin: 0.1", "did you mean `pre`"),
        ("metric: recall, arm: pre, against: pre, margin: 0.1", "with itself"),
        ("metric: recall, against: pre, ratio: 2", "takes no `ratio`"),
        ("metric: recall, against: pre, gain: 20", "share from 0 to 1"),
        ("metric: verdict_stability, against: pre, margin: 0.1", "descriptive"),
    ];
    for (gate, cause) in faults {
        two_arms((&[], None), (&[], None), &format!("gates: [{{{gate}}}]"))
            .blindrun("check")
            .rejects(&["blindrun.yaml:", cause]);
    }
}

#[test]
fn an_escalation_gets_one_of_four_verdicts_and_never_changes_the_exit_code() {
    let proposal = "escalation: {baseline: pre, proposal: post, gates: [{metric: recall, min: 0.8}], \
                    metric: recall, gain: 0.3, cost_ratio: 3}";
    let stories: [(&[&str], f64, u32, &str); 4] = [
        (&[HIT], 2.0, 2, "no_remaining_failure"),
        (&[], 2.0, 5, "justified"),
        (&[], 4.0, 2, "not_justified"),
        (&[], 2.0, 2, "inconclusive"),
    ];
    for (baseline, usd, repeats, verdict) in stories {
        let project = two_arms((baseline, Some(1.0)), (&[HIT], Some(usd)), &format!("repeats: {repeats}\n{proposal}"));
        assert_eq!(project.run(0)["escalation"]["verdict"], verdict);
    }
    let unbounded = proposal.replace(", cost_ratio: 3", "");
    two_arms((&[], None), (&[], None), &unbounded).blindrun("check").rejects(&["no bound on its cost"]);
}

#[test]
fn a_dry_run_calls_nothing_and_prices_the_plan_by_an_earlier_run() {
    let gates = "gates: [{metric: recall, min: 0.7, confidence: 0.95}, {metric: recall, min: 1, confidence: 0.95}]";
    let project = two_arms((&[HIT], Some(0.5)), (&[HIT], Some(1.0)), gates);
    let preview = project.blindrun("run --dry-run --json").exits(0).json();
    assert_holds(&preview, json!({"calls": 4, "estimated_cost_usd": null}));
    assert_eq!([0, 1].map(|at| preview["warnings"][at]["repeats_needed"].as_u64()), [Some(9), None]);
    assert!(!project.path("reports").exists());
    project.blindrun("run").exits(3);
    let shown =
        project.append("blindrun.yaml", "repeats: 9\nbudget_usd: 20\n").blindrun("run --dry-run").exits(0).stdout;
    for part in ["36 calls", "Estimated cost: $27.00", "the budget is likely to run out", "no number of repeats"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(!shown.contains("0.7"), "{shown}");
}

#[test]
fn a_lock_made_without_against_admits_it_but_does_not_preregister_a_baseline_chosen_later() {
    if !needs("git") {
        return;
    }
    let project = Project::new();
    project.experiment(&[&reviewer(&project, "r", &[], None)], ARM).blindrun("freeze").exits(0);
    commit(&project);
    let against = || project.blindrun("run --against HEAD --json");
    assert_eq!(against().exits(0).json()["preregistered"], false);
    reviewer(&project, "r", &[HIT], None);
    assert_eq!(against().exits(0).json()["preregistered"], false);
    project.blindrun("run").rejects(&["drifted", "agent `r`"]);
    project.append("corpus/refund/task.yaml", "notes: More.\n");
    assert!(!against().rejects(&["drifted", "case `refund`"]).stderr.contains("agent `r"));
}
