//! Single and paired mode: grades, metrics and gates.

use crate::support::*;

fn paired(on_defective: Value, on_fixed: Value, key: &str) -> Value {
    let project = Project::new();
    project.append("corpus/refund/key.yaml", key);
    let agent = project.scripted("r", &[("review.one", on_defective), ("review.three", on_fixed)]);
    project.experiment(&[&agent], "modes: [paired]\narms: {x: {reviewer: r}}").run(0)["arms"]["x"].take()
}

#[test]
fn a_find_and_then_a_clean_review_pass_the_pair() {
    let arm = paired(review(&[HIT]), review(&[]), "");
    assert_holds(
        &arm,
        json!({"pairs": {"passed": 1, "failed": 0, "undecided": 0}, "attempts": {"planned": 2, "answered": 2}}),
    );
    assert_eq!(bounds(&arm["metrics"]["recall"]), (1.0, 1.0));
}

#[test]
fn a_miss_and_a_false_repair_each_fail_the_pair_and_are_counted_apart() {
    let missed = paired(review(&[]), review(&[]), "");
    assert_holds(&missed["pairs"], json!({"failed": 1, "missed": 1, "false_repairs": 0}));
    assert_eq!(bounds(&missed["metrics"]["false_clean_rate"]), (1.0, 1.0));
    let insistent = paired(review(&[HIT]), review(&[HIT]), "");
    assert_holds(&insistent["pairs"], json!({"failed": 1, "detected": 1, "false_repairs": 1}));
    assert_eq!(bounds(&insistent["metrics"]["precision"]), (0.5, 0.5));
}

#[test]
fn an_unlisted_finding_leaves_the_pair_undecided_unless_the_key_is_exhaustive() {
    let open = paired(review(&[HIT]), review(&[UNLISTED]), "");
    assert_eq!((&open["pairs"]["undecided"], bounds(&open["metrics"]["false_positive_rate"])), (&json!(1), (0.0, 0.5)));
    let closed = paired(review(&[HIT]), review(&[UNLISTED]), "exhaustive: true\n");
    assert_eq!(
        (&closed["pairs"]["failed"], bounds(&closed["metrics"]["false_positive_rate"])),
        (&json!(1), (0.5, 0.5))
    );
}

#[test]
fn a_tolerated_finding_fails_no_pair_but_blocking_on_it_is_a_false_alarm() {
    let arm = paired(review(&[HIT]), review(&[TOLERATED]), "exhaustive: true\n");
    assert_eq!(arm["pairs"]["passed"], 1);
    let shown = ["false_positive_rate", "false_alarm_rate", "precision"].map(|metric| bounds(&arm["metrics"][metric]));
    assert_eq!(shown, [(0.0, 0.0), (1.0, 1.0), (1.0, 1.0)]);
}

#[test]
fn three_findings_for_one_defect_count_once() {
    let again =
        ["Customers are refunded too little: the refund handler subtracts the shipping fee twice.", HIT, DEFECT];
    let arm = paired(review(&again), review(&[]), "");
    assert_holds(&arm, json!({"defects": {"found": 1}, "metrics": {"precision": {"low": 1.0, "high": 1.0, "n": 1}}}));
}

#[test]
fn a_wrongly_blocked_attempt_is_unknown_and_a_rightly_blocked_one_is_not() {
    let blocked = json!({"verdict": "blocked", "findings": []});
    let arm = paired(blocked.clone(), review(&[]), "");
    assert_holds(&arm, json!({"attempts": {"blocked": 1}, "defects": {"undecided": 1}, "pairs": {"undecided": 1}}));

    let project = Project::empty();
    project
        .write("corpus/part/task.yaml", "goal: Bump the vendored rules.")
        .write("corpus/part/change.diff", "+see the rest\n");
    project.write("corpus/part/key.yaml", "format: 1\nsnapshots: {only: {verdict: Blocked}}");
    let agents = [&*project.scripted("r", &[("review", blocked)]), "c: {kind: builtin, name: clean}"];
    let report = project.experiment(&agents, "arms: {r: {reviewer: r}, c: {reviewer: c}}").run(0);
    assert_eq!(
        ["r", "c"].map(|arm| bounds(&report["arms"][arm]["metrics"]["missed_block_rate"])),
        [(0.0, 0.0), (1.0, 1.0)]
    );
}

/// Attempts on one defective snapshot, whose replies are these in turn: `hit`, `miss` or `crash`.
fn in_turn(replies: &[&str], gates: &str) -> Project {
    let project = Project::new();
    for snapshot in ["b", "c"] {
        std::fs::remove_dir_all(project.path(&format!("corpus/refund/snapshots/{snapshot}"))).unwrap();
    }
    let key = format!("format: 1\ndefects: {{fee: {{description: '{DEFECT}'}}}}\nsnapshots: {{a: {{defects: [fee]}}}}");
    let (count, hit, miss) =
        (project.path("count"), printing(&review(&[HIT]).to_string()), printing(&review(&[]).to_string()));
    let script = format!(
        "set -- {}\nn=0; until mkdir '{count}'/$n 2>/dev/null; do n=$((n + 1)); done\nshift $((n % $#))\n\
         case $1 in hit) {hit};; miss) {miss};; *) exit 1;; esac",
        replies.join(" "),
        count = count.display()
    );
    let settings =
        format!("isolation: none\nrepeats: {}\narms: {{x: {{reviewer: r}}}}\ngates: [{gates}]", replies.len());
    project
        .write("corpus/refund/key.yaml", &key)
        .write("count/.keep", "")
        .experiment(&[&project.agent("r", &script)], &settings);
    project
}

#[test]
fn a_crash_widens_the_bounds_and_never_leaves_the_denominator() {
    let replies = [&["hit"; 8][..], &["miss", "crash"]].concat();
    let report = in_turn(&replies, "{metric: recall, min: 0.85}").run(4);
    assert_eq!(bounds(&report["arms"]["x"]["metrics"]["recall"]), (0.8, 0.9));
    assert_eq!((&report["gates"][0]["verdict"], &report["baseline_eligible"]), (&json!("inconclusive"), &json!(false)));
    assert_holds(
        &report["arms"]["x"],
        json!({"attempts": {"planned": 10, "answered": 9, "failed": 1}, "defects": {"expected": 10, "undecided": 1}}),
    );
    assert_eq!(in_turn(&replies, "{metric: recall, min: 0.95}").run(1)["verdict"], "fail");
}

#[test]
fn every_repeat_of_every_run_is_a_real_call() {
    let project = in_turn(&["hit", "miss", "hit", "miss", "hit", "miss"], "");
    let metrics = &project.run(0)["arms"]["x"]["metrics"];
    let shown =
        ["recall", "verdict_stability", "finding_stability", "pass_all_repeats"].map(|metric| bounds(&metrics[metric]));
    assert_eq!(shown, [(0.5, 0.5), (0.5, 0.5), (0.5, 0.5), (0.0, 0.0)]);
    project.blindrun("run").exits(0);
    assert!(project.path("count/11").exists() && !project.path("count/12").exists());
}

#[test]
fn a_perfect_score_has_an_interval_and_passes_only_the_confidence_that_it_earns() {
    let gates = "{metric: recall, min: 0.74, confidence: 0.95}, {metric: recall, min: 0.75, confidence: 0.95}";
    let report = in_turn(&["hit"; 10], gates).run(3);
    assert_eq!(
        (&report["gates"][0]["verdict"], &report["gates"][1]["verdict"]),
        (&json!("pass"), &json!("inconclusive"))
    );
    let interval = &report["arms"]["x"]["metrics"]["recall"]["ci"];
    assert!((interval[0].as_f64().unwrap() - 0.025_f64.powf(0.1)).abs() < 1e-6 && interval[1] == 1.0, "{interval}");
}

#[test]
fn an_unpriced_call_passes_no_cost_gate() {
    let gate = "arms: {x: {reviewer: r}}\ngates: [{metric: cost_per_attempt, max: 1}]";
    let mut priced = review(&[]);
    priced["usage"] = json!({"input_tokens": 100, "output_tokens": 7, "cost_usd": 0.25});
    let project = Project::new();
    let report = project.experiment(&[&project.scripted("r", &[("review", priced.clone())])], gate).run(0);
    assert_holds(
        &report["arms"]["x"]["cost"],
        json!({"usd": 0.75, "unpriced_calls": 0, "input_tokens": 300, "output_tokens": 21}),
    );
    let project = Project::new();
    let report =
        project.experiment(&[&project.scripted("r", &[("review.one", review(&[])), ("review", priced)])], gate).run(3);
    assert_holds(
        &report["arms"]["x"],
        json!({"cost": {"usd": 0.5, "unpriced_calls": 1}, "metrics": {"cost_per_attempt": {"high": null}}}),
    );
}

#[test]
fn gates_narrow_by_arm_case_and_mode_and_any_needs_one_alternative() {
    let project = Project::new();
    project
        .case("other")
        .write("corpus/other/snapshots/a/state", "unseen\n")
        .write("corpus/other/snapshots/b/state", "unseen\n");
    project.write("corpus/tidy/task.yaml", "goal: Tidy up.").write("corpus/tidy/snapshots/a/state", "three\n");
    project.write("corpus/tidy/key.yaml", "format: 1\nsnapshots: {a: {defects: []}}");
    let gates = [
        ("{metric: recall, arm: x, min: 0.25}", "pass"),
        ("{metric: recall, min: 0.25}", "fail"),
        ("{metric: recall, arm: x, min: 0.25, per: case}", "fail"),
        ("{metric: recall, arm: x, min: 0.5, per: case, cases: [ref*, tidy]}", "pass"),
        ("{metric: recall, arm: x, min: 1, mode: paired, cases: [refund]}", "pass"),
        ("{metric: recall, min: 0, cases: [tidy]}", "inconclusive"),
        ("{metric: verdict_stability, min: 0}", "inconclusive"),
        ("{arm: x, any: [{metric: recall, min: 0.9}, {metric: precision, min: 0.9}]}", "pass"),
        ("{any: [{metric: recall, min: 0.9}, {metric: precision, min: 0.9}]}", "inconclusive"),
    ];
    let agent = project.scripted("r", &[("review.one", review(&[HIT])), ("review", review(&[]))]);
    let listed = gates.map(|(gate, _)| gate).join(", ");
    let settings =
        format!("modes: [single, paired]\narms: {{x: {{reviewer: r}}, c: {{reviewer: c}}}}\ngates: [{listed}]");
    let report = project.experiment(&[&agent, "c: {kind: builtin, name: clean}"], &settings).run(1);
    for (at, (gate, verdict)) in gates.iter().enumerate() {
        assert_eq!(report["gates"][at]["verdict"], *verdict, "{gate}");
    }
    assert_eq!(report["not_applicable"], json!([{"case": "tidy", "mode": "paired", "lacks": "`pair`"}]));
    assert_eq!(report["arms"]["x"]["attempts"]["planned"], 7);
}

#[test]
fn a_run_that_passes_only_by_crediting_undecided_matches_is_no_baseline() {
    let project = Project::new();
    let foreign =
        review(&["Die Versandgebühr wird in refund.py zweimal abgezogen, sodass Kunden zu wenig zurückbekommen."]);
    let agent = project.scripted("r", &[("review", foreign)]).replace("simulated: true, ", "");
    let gate = "gates: [{any: [{metric: recall, min: 1}, {metric: combined_recall, min: 1}]}]";
    let report = project.experiment(&[&agent], &format!("arms: {{x: {{reviewer: r}}}}\n{gate}")).run(0);
    assert!(report["ineligible_because"].to_string().contains("only through combined_recall"), "{report}");
}

#[test]
fn an_alternative_against_an_arm_does_not_let_that_arm_off_the_others() {
    let project = Project::new();
    let agents = [&*project.scripted("r", &[("review", review(&[HIT]))]), "c: {kind: builtin, name: clean}"];
    let gate = "{any: [{metric: recall, min: 0.8}, {metric: recall, arm: post, against: pre, gain: 0.9}]}";
    project
        .experiment(&agents, &format!("arms: {{pre: {{reviewer: c}}, post: {{reviewer: r}}}}\ngates: [{gate}]"))
        .run(3);
}
