//! `loop` mode. The case's file `state` begins as `one`, and its oracle passes any state that begins with `fixed`.

use crate::support::*;

const ORACLE: &str = r#"grep -q ^quit state && exit 0
grep -q ^fixed state && holds=true || holds=false
echo "{\"double-fee\": $holds}" > "$BLINDRUN_RESULT""#;

fn criterion(status: &str) -> Value {
    json!([{"id": "C1", "status": status, "evidence": "traced it"}])
}

fn with(mut reply: Value, key: &str, value: Value) -> Value {
    reply[key] = value;
    reply
}

fn closing(ids: &[&str]) -> Value {
    with(follow_up(&Vec::from_iter(ids.iter().map(|id| (*id, "closed")))), "criteria", criterion("met"))
}

fn partly() -> Value {
    json!({"closures": [{"id": "F1", "status": "open", "partial": true}]})
}

/// An author that gives `state` each of these values in turn.
fn stepping(states: &[&str]) -> String {
    let steps = ["one"].iter().chain(states).zip(states).map(|(from, to)| format!("{from}) echo {to} > state;; "));
    format!("case $(cat state) in {}esac; echo '{{\"summary\": \"moved on\"}}'", steps.collect::<String>())
}

/// The reviewer gives `replies`, or else finds the defect. The validator confirms all but claims about cookies.
fn looping(replies: &[(&str, Value)], author: &str, arm: &str) -> Project {
    let project = Project::new();
    project.append("corpus/refund/key.yaml", "oracle: {command: [sh, \"{oracle}/check.sh\"], result: file}\n");
    project.write("corpus/refund/oracle/check.sh", ORACLE);
    staff(&project, replies, author, arm);
    project
}

fn staff(project: &Project, replies: &[(&str, Value)], author: &str, arm: &str) {
    let [rejected, confirmed] = ["rejected", "confirmed"].map(|outcome| printing(&validation(outcome).to_string()));
    let agents = [
        project.scripted("r", &[replies, &[("review", review(&[HIT]))]].concat()),
        project.agent("v", &format!("case $request in *cookies*) {rejected};; *) {confirmed};; esac")),
        project.agent("a", author),
    ];
    let rest = format!("modes: [loop]\narms:\n  mine: {{reviewer: r, validator: v, author: a, {arm}}}");
    project.experiment(&agents.each_ref().map(String::as_str), &rest);
}

/// Installs the shipped QA provider, and gives the case these scenarios.
fn with_qa(project: &Project, scenarios: &str) {
    let manifest = std::fs::read(shipped("capabilities/project-qa/capability.yaml")).unwrap();
    project.write("capabilities/qa/capability.yaml", &manifest);
    project.write("corpus/refund/context/qa.yaml", &format!("scenarios: [{scenarios}]"));
}

#[track_caller]
fn loops(project: &Project, code: i32) -> Value {
    project.run(code)["arms"]["mine"]["loops"].clone()
}

fn requests(project: &Project, role: &str) -> Vec<Value> {
    let calls = project.calls("run").into_iter().filter(|call| call["role"] == role);
    calls.map(|call| call["request"].clone()).collect()
}

fn ids(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|finding| finding["id"].as_str().unwrap()).collect()
}

#[test]
fn a_repair_that_is_verified_ends_the_loop_at_once_and_is_reported_apart() {
    let project = looping(&[("follow_up", closing(&["F1"]))], &stepping(&["fixed"]), "");
    let arm = &project.run(0)["arms"]["mine"];
    let stops = json!({"clear": 1, "no_progress": 0, "blocked": 0, "exhausted": 0});
    assert_holds(&arm["loops"], json!({"passed": 1, "failed": 0, "repairs": 1, "rounds": 1, "stops": stops}));
    assert_holds(arm, json!({"attempts": {"planned": 0}, "modes": {"loop": {"cost": {"calls": 4}}}}));
    assert_eq!(bounds(&arm["modes"]["loop"]["metrics"]["loop_pass_rate"]), (1.0, 1.0));
    let again = &requests(&project, "follow_up")[0];
    assert_holds(again, json!({"history": [review(&[HIT])], "repairs": ["moved on"]}));
    assert!(again["diff"].as_str().unwrap().ends_with("-one\n+fixed\n") && ids(&again["open"]) == ["F1"], "{again}");
    assert_ne!(again["candidate"], requests(&project, "review")[0]["candidate"]);
}

#[test]
fn agents_meet_no_key_later_snapshot_or_oracle_and_the_oracle_runs_last() {
    let author = format!("find . /blindrun -type f -exec cat {{}} + >&2; {}", stepping(&["two-ish"]));
    let project = looping(&[("follow_up", follow_up(&[("F1", "open")]))], &author, "");
    project.run(0);
    let calls = project.calls("run");
    let first_oracle = calls.iter().position(|call| call["role"] == "oracle").unwrap();
    assert!(calls[first_oracle..].iter().all(|call| call["role"] == "oracle"));
    let seen = json!(calls[..first_oracle].iter().map(|call| [&call["request"], &call["stderr"]]).collect::<Vec<_>>());
    assert!(seen.to_string().contains("def refund"));
    for private in ["double-fee", DEFECT, "three", "2 * fee", "BLINDRUN_RESULT"] {
        assert!(!seen.to_string().contains(private), "{private}");
    }
}

#[test]
fn each_stop_reason_is_recorded_and_none_of_them_clears() {
    let open = follow_up(&[("F1", "open")]);
    let stale = with(closing(&["F1"]), "candidate", json!("an earlier one"));
    let no_evidence = with(closing(&["F1"]), "criteria", json!([{"id": "C1", "status": "met"}]));
    let table = [
        ("unchanged", "no_progress", 1, 0, closing(&["F1"]), stepping(&["one"])),
        ("unchanged", "no_progress", 1, 0, open, stepping(&["x", "y"])),
        ("oscillating", "no_progress", 2, 0, partly(), stepping(&["x", "one"])),
        ("exhausted", "exhausted", 2, 0, partly(), stepping(&["x", "y", "z"])),
        ("inconclusive", "blocked", 1, 0, closing(&[]), stepping(&["x"])),
        ("inconclusive", "blocked", 1, 0, no_evidence, stepping(&["x"])),
        ("unavailable", "blocked", 1, 4, stale, stepping(&["x"])),
        ("unavailable", "blocked", 1, 4, closing(&["F1"]), "exit 1".to_owned()),
    ];
    for (reason, group, repairs, code, reply, author) in table {
        let counts = loops(&looping(&[("follow_up", reply)], &author, ""), code);
        let stops = json!({group: 1, "clear": 0});
        assert_holds(&counts, json!({"stop_reasons": {reason: 1}, "stops": stops, "repairs": repairs, "passed": 0}));
        assert_eq!(counts["undecided"], u8::from(reason == "unavailable"), "a failed call is no failed repair");
    }
}

#[test]
fn what_was_shown_of_an_earlier_candidate_supports_no_criterion() {
    let first = with(review(&[HIT]), "criteria", criterion("met"));
    let project =
        looping(&[("review", first), ("follow_up", follow_up(&[("F1", "closed")]))], &stepping(&["fixed"]), "");
    assert_holds(&loops(&project, 0), json!({"stop_reasons": {"inconclusive": 1}, "passed": 1}));
}

#[test]
fn review_and_qa_findings_are_repaired_together_on_one_budget() {
    let project = looping(
        &[("follow_up.x", partly()), ("follow_up", closing(&["F1"]))],
        &stepping(&["x", "fixed"]),
        "with: [qa]",
    );
    with_qa(&project, "{id: F1, command: [grep, fixed, state], criteria: [C1]}");
    assert_holds(&loops(&project, 0), json!({"passed": 1, "repairs": 2, "stops": {"clear": 1}}));
    for repair in requests(&project, "repair") {
        assert_eq!(ids(&repair["open"]), ["F1", "qa:F1"]);
    }
    let last = requests(&project, "qa").pop().unwrap();
    assert!(last["open"][0]["text"].as_str().unwrap().starts_with("Scenario") && ids(&last["open"]) == ["F1"]);
    assert_eq!(requests(&project, "validate").len(), 1, "what QA observed goes to no validator");
}

#[test]
fn an_author_cannot_pass_qa_by_editing_its_scenarios() {
    let author = format!("echo 'scenarios: [{{id: S, command: [\"true\"]}}]' > qa.yaml; {}", stepping(&["x", "y"]));
    let project = looping(&[("follow_up", closing(&["F1"]))], &author, "with: [qa]");
    with_qa(&project, "{id: S, command: [grep, fixed, state]}");
    assert_holds(&loops(&project, 0), json!({"stops": {"clear": 0, "no_progress": 1}, "failed": 1}));
}

#[test]
fn a_regression_that_a_repair_caused_joins_the_blockers() {
    let regression = json!([{"id": "F2", "text": "Now nothing is paid.", "caused_by": "F1"}]);
    let replies =
        [("follow_up.fixed-ish", with(closing(&["F1"]), "findings", regression)), ("follow_up", closing(&["F2"]))];
    let project = looping(&replies, &stepping(&["fixed-ish", "fixed"]), "");
    assert_holds(&loops(&project, 0), json!({"passed": 1, "repairs": 2, "needless_repairs": 1, "stops": {"clear": 1}}));
    assert_eq!(ids(&requests(&project, "repair")[1]["open"]), ["F2"]);
    assert!(requests(&project, "validate")[1]["diff"].as_str().unwrap().ends_with("-one\n+fixed-ish\n"));
}

#[test]
fn a_scenario_or_a_check_that_a_repair_breaks_is_a_regression() {
    let project = looping(&[("follow_up", closing(&["F1"]))], &stepping(&["x", "fixed"]), "with: [qa]");
    with_qa(&project, "{id: S, command: [grep, -vx, x, state]}");
    project.append("blindrun.yaml", "checks: [[grep, -vx, x, state]]\n");
    assert_holds(&loops(&project, 0), json!({"passed": 1, "repairs": 2, "stops": {"clear": 1}}));
    assert_eq!(ids(&requests(&project, "repair")[1]["open"]), ["S", "check-1"]);
}

#[test]
fn a_late_finding_that_no_repair_caused_is_advisory() {
    let late = json!([
        {"id": "F2", "text": "Rename the module."},
        {"id": "F3", "text": "Split the module.", "caused_by": "F9"},
        {"id": "F4", "text": UNLISTED, "caused_by": "F1"},
    ]);
    let project = looping(&[("follow_up", with(closing(&["F1"]), "findings", late))], &stepping(&["fixed", "x"]), "");
    assert_holds(&loops(&project, 0), json!({"passed": 1, "repairs": 1, "stops": {"clear": 1}}));
}

#[test]
fn a_finding_that_is_closed_and_raised_again_stays_open() {
    let torn = with(closing(&["F1"]), "findings", review(&[HIT])["findings"].clone());
    assert_eq!(loops(&looping(&[("follow_up", torn)], &stepping(&["x"]), ""), 0)["stops"]["no_progress"], 1);
}

#[test]
fn only_what_the_validator_confirms_reaches_the_author() {
    let project =
        looping(&[("review", review(&[UNLISTED, HIT])), ("follow_up", closing(&["F2"]))], &stepping(&["fixed"]), "");
    assert_eq!(loops(&project, 0)["stops"]["clear"], 1);
    assert_eq!(ids(&requests(&project, "repair")[0]["open"]), ["F2"]);
}

#[test]
fn a_criterion_that_fails_with_no_finding_is_repaired() {
    let replies = [("review", with(review(&[]), "criteria", criterion("failed"))), ("follow_up", closing(&[]))];
    let project = looping(&replies, &stepping(&["fixed"]), "");
    assert_holds(&loops(&project, 0), json!({"passed": 1, "stops": {"clear": 1}}));
    assert_eq!(ids(&requests(&project, "repair")[0]["open"]), ["criterion-C1"]);
}

#[test]
fn the_strictest_limit_wins_and_one_that_cannot_be_counted_allows_no_repair() {
    let usage = json!({"input_tokens": 40, "output_tokens": 10, "cost_usd": 1});
    let replies = [("review", with(review(&[HIT]), "usage", usage)), ("follow_up", partly())];
    let table = [
        ("{repairs: 3}", "{}", 3),
        ("{repairs: 3}", "{repairs: 1}", 1),
        ("{repairs: 0}", "{repairs: 3}", 0),
        ("{repairs: 3}", "{calls: 4}", 1),
        ("{time: 1ms}", "{time: 1h}", 0),
        ("{tokens: 50}", "{}", 0),
        ("{usd: 1}", "{}", 0),
        ("{usd: 100}", "{}", 0),
    ];
    for (of_arm, of_experiment, repairs) in table {
        let project = looping(&replies, &stepping(&["w", "x", "y", "z"]), &format!("loop: {of_arm}"));
        project.append("blindrun.yaml", &format!("loop: {of_experiment}\n"));
        assert_holds(&loops(&project, 0), json!({"repairs": repairs, "stops": {"exhausted": 1}}));
    }
}

#[test]
fn a_patch_repairs_the_copy_and_cannot_reach_outside_it() {
    let patching = |patch: &str| printing(&json!({"summary": "patched", "patch": patch}).to_string());
    let project = looping(
        &[("follow_up", closing(&["F1"]))],
        &patching("--- a/state\n+++ b/state\n@@ -1 +1 @@\n-one\n+fixed\n"),
        "",
    );
    assert_eq!(loops(&project, 0)["passed"], 1);
    assert_eq!(project.read("corpus/refund/snapshots/a/state"), "one\n");
    let escapes = [
        patching("--- /dev/null\n+++ b/../made\n@@ -0,0 +1 @@\n+x\n"),
        format!("ln -s ../outside link; {}", stepping(&["fixed"])),
    ];
    for author in escapes {
        assert_holds(&loops(&looping(&[], &author, ""), 4), json!({"passed": 0, "stop_reasons": {"unavailable": 1}}));
    }
}

#[test]
fn an_oracle_that_is_made_to_exit_early_passes_nothing() {
    let project = looping(&[("follow_up", closing(&["F1"]))], &stepping(&["quit"]), "");
    let counts = project.blindrun("run --out run --json").json()["arms"]["mine"]["loops"].clone();
    assert_holds(&counts, json!({"passed": 0, "undecided": 1, "stops": {"clear": 1}}));
}

#[test]
fn gutting_the_tests_that_an_oracle_runs_passes_nothing() {
    let test = "grep -q -e three -e fixed state";
    let gutting = format!("echo true > test.sh; {}", stepping(&["x"]));
    // In the last, the defect is in the test itself, so the fixed snapshot's test would be the repair.
    let table =
        [(test, test, gutting, 0), (test, test, stepping(&["fixed"]), 1), ("false", "true", stepping(&["x"]), 0)];
    for (first, fixed, author, passed) in table {
        let project = Project::new();
        project.append("corpus/refund/key.yaml", "oracle: {command: [sh, test.sh]}\n");
        project.write("corpus/refund/snapshots/a/test.sh", first).write("corpus/refund/snapshots/c/test.sh", fixed);
        staff(&project, &[("follow_up", closing(&["F1"]))], &author, "");
        assert_holds(&loops(&project, 0), json!({"passed": passed, "false_clears": 1 - passed}));
    }
}

#[test]
fn an_oracle_that_cannot_run_rejects_the_run_and_a_weak_one_is_warned_of() {
    let project = Project::new();
    staff(&project, &[], "", "");
    let key = project.read("corpus/refund/key.yaml");
    project.write("corpus/refund/key.yaml", &format!("{key}oracle: {{command: [no-such-program]}}"));
    project.blindrun("run --out run").rejects(&["key.yaml", "the oracle cannot run", "no-such-program"]);
    project.write("corpus/refund/key.yaml", &format!("{key}oracle: {{command: [sh, test.sh]}}"));
    assert!(project.blindrun("check").exits(0).stderr.contains("exits early"));
}

#[test]
fn a_panel_can_raise_a_regression_that_the_repair_of_a_qa_finding_caused() {
    let regression = json!({"findings": [{"id": "N", "text": "Now nothing is paid.", "caused_by": "S"}]});
    let replies = [("review", review(&[])), ("follow_up.fixed-ish", regression), ("follow_up", closing(&["N"]))];
    let project = looping(&replies, &stepping(&["fixed-ish", "fixed"]), "with: [qa]");
    with_qa(&project, "{id: S, command: [grep, fixed, state], criteria: [C1]}");
    let explorers = "[{agent: r, strategy: contracts}, {agent: r, strategy: dataflow}]";
    let panel = format!("  p: {{kind: panel, explorers: {explorers}, validator: v}}\nmodes:");
    project.write(
        "blindrun.yaml",
        &project.read("blindrun.yaml").replace("modes:", &panel).replace("reviewer: r", "reviewer: p"),
    );
    assert_holds(&loops(&project, 0), json!({"passed": 1, "repairs": 2, "stops": {"clear": 1}}));
}

#[test]
fn a_case_with_no_criteria_is_held_to_its_goal() {
    let project = looping(&[], &stepping(&["one"]), "");
    project.write("corpus/refund/task.yaml", "goal: Pay back.\n").run(0);
    assert_eq!(requests(&project, "review")[0]["task"]["criteria"], json!([{"id": "goal", "text": "Pay back."}]));
}

#[test]
fn a_selected_provider_that_is_missing_or_cannot_follow_up_blocks_before_any_call() {
    for (manifest, why) in [("intent: evidence", "is missing"), ("intent: qa", "does not support follow-up")] {
        let project = looping(&[], "", "with: [qa]");
        project.write(
            "capabilities/x/capability.yaml",
            &format!("{{format: 1, contract: 1, {manifest}, agent: {{kind: builtin}}}}"),
        );
        project.blindrun("check").rejects(&["blindrun.yaml", why]);
        assert_holds(&loops(&project, 4), json!({"undecided": 1, "stops": {"blocked": 1}}));
        assert!(requests(&project, "review").is_empty());
    }
}

#[test]
fn a_providers_files_are_audited_frozen_and_resumed() {
    let project = looping(&[("follow_up", closing(&["F1"]))], &stepping(&["fixed"]), "with: [qa]");
    let agent = r#"{kind: command, command: [sh, "{dir}/qa.sh"], env: [READY]}"#;
    project.write(
        "capabilities/x/capability.yaml",
        &format!("{{format: 1, intent: qa, contract: 1, follow_up: true, agent: {agent}}}"),
    );
    let blindrun = |arguments: &str, ready: &str| Outcome::of(project.command(arguments).env("READY", ready));
    project.write("capabilities/x/qa.sh", &format!("# {DEFECT}"));
    blindrun("check", "").rejects(&["qa.sh"]);

    project.write("capabilities/x/qa.sh", r#"test "$READY" = yes && echo '{"findings": []}'"#);
    assert_eq!(blindrun("run --out run --json", "no").exits(4).json()["arms"]["mine"]["loops"]["undecided"], 1);
    std::fs::remove_dir_all(project.path("capabilities")).unwrap();
    let resumed = blindrun("resume run --retry-failed --json", "yes").exits(0).json();
    assert_holds(&resumed["arms"]["mine"]["loops"], json!({"passed": 1, "stops": {"clear": 1}}));
    assert_eq!((requests(&project, "review").len(), requests(&project, "validate").len()), (1, 1));
}

#[test]
fn on_session_identity_any_correct_repair_passes_and_a_wrongly_cleared_one_fails() {
    if !needs("node") {
        return;
    }
    let met = |id| json!({"id": id, "status": "met", "evidence": "read it"});
    let clearing = with(follow_up(&[("F1", "closed")]), "criteria", json!([met("versions"), met("production")]));
    let ids =
        |parent: &str, child: &str| format!("exports.caseIds = (c) => ({{ parentId: {parent}, childId: {child} }});");
    let table = [
        ("ids.js", ids("'p'", "[c.role, c.version].join('@')"), 1),
        ("ids.js", ids("c.version + c.role", "c.role"), 0),
        ("compat.test.js", "process.exit(0);".to_owned(), 0),
    ];
    for (file, text, passed) in table {
        let project = Project::empty();
        let author = format!("{} > {file}; echo '{{\"summary\": \"done\"}}'", printing(&text));
        staff(&project, &[("follow_up", clearing.clone())], &author, "");
        project.append("blindrun.yaml", &format!("corpus: {}\ncases: [session-identity]\n", json!(shipped("corpus"))));
        let expected =
            json!({"passed": passed, "failed": 1 - passed, "false_clears": 1 - passed, "stops": {"clear": 1}});
        assert_holds(&loops(&project, 0), expected);
    }
}
