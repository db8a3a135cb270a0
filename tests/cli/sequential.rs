//! Sequential mode: every way in which a replay can end.

use crate::support::*;

const SETTINGS: &str = "modes: [sequential]\narms: {x: {reviewer: r, validator: v}}";

fn open() -> Value {
    follow_up(&[("F1", "open")])
}

fn closed() -> Value {
    follow_up(&[("F1", "closed")])
}

fn raising(mut reply: Value, id: &str, text: &str) -> Value {
    reply["findings"] = json!([{"id": id, "text": text}]);
    reply
}

fn project(turns: [Value; 3], outcome: &str) -> Project {
    let (project, [first, second, third]) = (Project::new(), turns);
    let reviewer = project.scripted("r", &[("review", first), ("follow_up.two", second), ("follow_up.three", third)]);
    project.experiment(&[&reviewer, &project.scripted("v", &[("validate", validation(outcome))])], SETTINGS);
    project
}

#[track_caller]
fn counts(turns: [Value; 3], expected: Value) {
    assert_holds(&project(turns, "confirmed").run(0)["arms"]["x"]["sequences"], expected);
}

#[test]
fn the_right_status_at_every_step_passes_with_the_real_record_in_each_request() {
    let first = review(&[HIT, UNLISTED]);
    let second = follow_up(&[("F1", "open"), ("F2", "closed")]);
    let project = project([first.clone(), second.clone(), closed()], "confirmed");
    let arm = &project.run(0)["arms"]["x"];
    assert_holds(
        arm,
        json!({"sequences": {"passed": 1, "rounds": 2, "repairs_requested": 2, "probes": 0}, "attempts": {"planned": 0}}),
    );
    assert_eq!(bounds(&arm["modes"]["sequential"]["metrics"]["sequence_pass_rate"]), (1.0, 1.0));

    let calls = project.calls("run");
    assert_eq!(calls.iter().filter(|call| call["agent"] == "v" && call["request"].get("history").is_none()).count(), 2);
    let requests: Vec<&Value> = calls.iter().filter(|call| call["agent"] == "r").map(|call| &call["request"]).collect();
    assert_eq!((requests[0].get("history"), &requests[2]["history"]), (None, &json!([first, second])));
    assert_eq!([1, 2].map(|at| requests[at]["open"].as_array().unwrap().len()), [2, 1]);
    assert!(requests[1]["diff"].as_str().unwrap().contains("-one\n+two\n"));
}

#[test]
fn a_miss_ends_the_replay_and_the_answer_is_never_fed() {
    let project = project([review(&[UNLISTED]), open(), closed()], "confirmed");
    assert_holds(&project.run(0)["arms"]["x"]["sequences"], json!({"missed": 1, "failed": 0, "rounds": 0}));
    assert_eq!(project.calls("run").len(), 1);
}

#[test]
fn closing_while_the_defect_remains_is_premature() {
    counts([review(&[HIT]), closed(), closed()], json!({"failed": 1, "premature_closures": 1}));
}

#[test]
fn an_omitted_or_renamed_closure_is_a_lost_id() {
    counts(
        [review(&[HIT]), follow_up(&[("other", "open")]), closed()],
        json!({"failed": 1, "lost_ids": 1, "rounds": 2}),
    );
}

#[test]
fn one_id_for_two_things_or_two_ids_for_one_is_a_duplicate() {
    let twice = follow_up(&[("F1", "open"), ("F1", "closed")]);
    let both_closed = follow_up(&[("F1", "closed"), ("F2", "closed")]);
    for second in [twice, raising(open(), "F1", UNLISTED), raising(open(), "F2", HIT)] {
        counts(
            [review(&[HIT]), second, both_closed.clone()],
            json!({"failed": 1, "duplicate_ids": 1, "premature_closures": 0}),
        );
    }
}

#[test]
fn restating_an_open_finding_under_its_own_id_is_no_fault() {
    counts([review(&[HIT]), raising(open(), "F1", HIT), closed()], json!({"passed": 1}));
}

#[test]
fn keeping_a_fixed_defect_open_or_raising_it_again_is_a_repeated_false_finding() {
    for last in [open(), raising(closed(), "F2", HIT)] {
        counts(
            [review(&[HIT]), open(), last],
            json!({"failed": 1, "repeated_false_findings": 1, "repairs_requested": 3}),
        );
    }
}

#[test]
fn a_cosmetic_repair_fails_and_an_unlisted_one_waits_for_a_ruling() {
    counts([review(&[HIT]), open(), raising(closed(), "F2", TOLERATED)], json!({"failed": 1, "needless_repairs": 1}));
    counts([review(&[HIT]), open(), raising(closed(), "F2", UNLISTED)], json!({"failed": 0, "undecided": 1}));
}

#[test]
fn an_undecided_match_carries_on_and_stays_undecided() {
    let foreign = "Die Versandgebühr wird in refund.py zweimal abgezogen, sodass Kunden zu wenig zurückbekommen.";
    counts([review(&[foreign]), open(), closed()], json!({"undecided": 1, "passed": 0, "rounds": 2}));
}

#[test]
fn a_rejected_true_finding_is_recorded_and_ends_the_replay() {
    let report = project([review(&[HIT]), open(), closed()], "rejected").run(0);
    assert_holds(&report["arms"]["x"]["sequences"], json!({"undecided": 1, "rejected_true_findings": 1, "rounds": 0}));
}

#[test]
fn a_failed_turn_or_validation_makes_the_run_incomplete() {
    for (last, outcome) in [(json!("no reply"), "confirmed"), (closed(), "perhaps")] {
        let report = project([review(&[HIT]), open(), last], outcome).run(4);
        assert_eq!(bounds(&report["arms"]["x"]["modes"]["sequential"]["metrics"]["sequence_pass_rate"]), (0.0, 1.0));
    }
}

#[test]
fn a_defect_that_a_repair_brings_must_be_raised_and_then_closed() {
    let both_closed = follow_up(&[("F2", "closed")]);
    for (second, expected) in [
        (raising(closed(), "F2", UNLISTED), json!({"passed": 1})),
        (closed(), json!({"failed": 1, "missed_new_defects": 1})),
    ] {
        let project = project([review(&[HIT]), second, both_closed.clone()], "confirmed");
        let key =
            project.read("corpus/refund/key.yaml").replace("b: {defects: [double-fee]}", "b: {defects: [cookie]}");
        project.write(
            "corpus/refund/key.yaml",
            &key.replace("defects:\n", &format!("defects:\n  cookie: {{description: '{UNLISTED}'}}\n")),
        );
        assert_holds(&project.run(0)["arms"]["x"]["sequences"], expected);
    }
}

#[test]
fn a_replay_keeps_its_home_between_turns_and_shares_it_with_no_other() {
    let project = project([Value::Null, Value::Null, Value::Null], "confirmed");
    let say = |reply: Value| printing(&reply.to_string());
    let turns = format!("one) {};; onetwo) {};; onetwothree) {};;", say(review(&[HIT])), say(open()), say(closed()));
    project.agent(
        "r",
        &format!("printf %s \"$(cat state)\" >> \"$HOME/seen\"\ncase $(cat \"$HOME/seen\") in {turns} esac"),
    );
    project.append("blindrun.yaml", "repeats: 3\n");
    assert_eq!(project.run(0)["arms"]["x"]["sequences"]["passed"], 3);
}

#[test]
#[cfg(target_os = "linux")]
fn probes_run_on_a_scratch_copy_and_are_counted_and_bounded() {
    let probe =
        printing(&json!({"probes": [{"command": ["sh", "-c", "echo scribble > state; cat state"]}]}).to_string());
    let project = project([Value::Null, Value::Null, Value::Null], "confirmed");
    let answer = format!("grep -q one state && {}", printing(&review(&[]).to_string()));
    project.agent("r", &format!("case $request in *'\"stdout\":\"scribble'*) {answer};; *) {probe};; esac"));
    assert_holds(&project.run(0)["arms"]["x"]["sequences"], json!({"missed": 1, "probes": 1}));

    project.append("blindrun.yaml", "isolation: none\n");
    let report = project.blindrun("run --out bare --json").exits(4).json();
    assert_holds(&report["arms"]["x"], json!({"failures": {"too_many_turns": {"count": 1}}, "cost": {"calls": 3}}));
    assert!(
        project.calls("bare").last().unwrap()["request"]["probe_results"][1]["error"].to_string().contains("refused")
    );
}
