//! The panel: explorers, merging, validation, and every cause that blocks it.

use crate::support::provider::{Api, MODEL, Provider, Turn};
use crate::support::*;

const PANEL: &str = "two: {kind: panel, explorers: [{agent: left, strategy: contracts}, {agent: right, strategy: dataflow}], validator: judge}";
const ARM: &str = "modes: [paired]\narms: {x: {reviewer: two}}";

/// Explorers that say this of the defective snapshot and nothing of the fixed one.
fn panel(left: Value, right: Value, validator: Value, settings: &str) -> Project {
    let project = Project::new();
    let explorer = |name, reply| project.scripted(name, &[("review.one", reply), ("review", review(&[]))]);
    let agents =
        [explorer("left", left), explorer("right", right), project.scripted("judge", &[("validate", validator)])];
    project.experiment(&[&agents[0], &agents[1], &agents[2], PANEL], &format!("{ARM}\n{settings}"));
    project
}

/// The result of `review` on a change that is the defective snapshot.
fn reviewed(project: &Project, agent: &str) -> Outcome {
    if !project.path("repo").exists() {
        project.write("repo/state", "zero\n");
        for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
            project.git(&[&["-C", "repo"], arguments].concat());
        }
        project.write("repo/state", "one\n");
    }
    project.blindrun(&format!("review --agent {agent} --base HEAD --repo repo --json --yes"))
}

fn at_one_line(texts: &[&str]) -> Value {
    let mut reply = review(texts);
    for finding in reply["findings"].as_array_mut().unwrap() {
        (finding["file"], finding["line"]) = (json!("refund.py"), json!(2));
    }
    reply
}

fn many(count: usize) -> Value {
    let texts: Vec<String> = (0..count).map(|n| format!("Fault{n} breaks part{n}.")).collect();
    review(&texts.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn a_defect_that_one_explorer_found_requires_changes() {
    let project = panel(review(&[]), review(&[HIT]), validation("confirmed"), "");
    let arm = &project.run(0)["arms"]["x"];
    let explorers =
        json!({"contracts": {"unique_defects": 0}, "dataflow": {"unique_findings": 1, "unique_defects": 1}});
    assert_holds(
        arm,
        json!({"verdicts": {"changes_required": 1, "clean": 1}, "pairs": {"passed": 1}, "cost": {"calls": 5}, "panel": {"explorers": explorers}}),
    );
}

#[test]
fn two_wordings_of_one_defect_are_one_finding_with_both_sources() {
    let other = "Customers get too small a refund because the shipping fee is subtracted twice.";
    let result = reviewed(&panel(at_one_line(&[HIT]), at_one_line(&[other]), validation("confirmed"), ""), "two")
        .exits(1)
        .json();
    assert_eq!(result["findings"].as_array().unwrap().len(), 1);
    let candidate = &result["panel"]["candidates"][0];
    assert_eq!(
        (&candidate["sources"][0]["explorer"], &candidate["sources"][1]["explorer"]),
        (&json!("contracts"), &json!("dataflow"))
    );
    assert!(candidate["merges"][0].as_str().unwrap().contains("the same place"));
}

#[test]
fn two_defects_on_one_line_stay_two() {
    let other = "A fee larger than the total makes the refund negative, which charges the customer.";
    let result = reviewed(&panel(at_one_line(&[HIT]), at_one_line(&[other]), validation("confirmed"), ""), "two")
        .exits(1)
        .json();
    assert_eq!(result["findings"].as_array().unwrap().len(), 2);
}

#[test]
fn a_rejected_candidate_stays_in_telemetry_and_never_reaches_the_verdict() {
    let project = panel(review(&[UNLISTED]), review(&[HIT]), validation("rejected"), "");
    project.append("corpus/refund/key.yaml", "exhaustive: true\n");
    let result = reviewed(&project, "two").exits(0).json();
    assert_eq!((&result["findings"], result["panel"]["candidates"].as_array().unwrap().len()), (&json!([]), 2));
    let expected = json!({"verdicts": {"clean": 2}, "panel": {"false_positives_removed": 1, "true_findings_lost": 1}});
    assert_holds(&project.run(0)["arms"]["x"], expected);
}

#[test]
fn twelve_candidates_pass_and_thirteen_block_without_being_cut() {
    let twelve = reviewed(&panel(many(12), review(&[]), validation("confirmed"), ""), "two").exits(1).json();
    assert_eq!(twelve["findings"].as_array().unwrap().len(), 12);
    let thirteen = reviewed(&panel(many(13), review(&[]), validation("confirmed"), ""), "two").exits(4).json();
    let reason = thirteen["reason"].as_str().unwrap();
    assert!(reason.contains("13 material candidates") && reason.contains("split"), "{reason}");
    assert_eq!(
        (thirteen["panel"]["candidates"].as_array().unwrap().len(), &thirteen["cost"]["calls"]),
        (13, &json!(2))
    );
}

#[test]
fn each_blocking_cause_blocks() {
    let (hit, confirmed) = (review(&[HIT]), validation("confirmed"));
    let causes = [
        (json!("not a review"), confirmed.clone(), "", "explorer `dataflow` failed"),
        (json!({"verdict": "blocked", "findings": []}), confirmed.clone(), "", "explorer `dataflow` was blocked"),
        (json!({"verdict": "clean", "findings": [], "candidate": "another"}), confirmed.clone(), "", "stale"),
        (review(&[]), confirmed, "isolation: none", "without isolation"),
        (review(&[]), validation("blocked"), "", "validation of F1 was blocked"),
        (review(&[]), json!({"outcome": "confirmed", "evidence": "trust me"}), "", "validation of F1 failed"),
    ];
    for (right, validator, settings, reason) in causes {
        let project = panel(hit.clone(), right, validator, settings);
        let result = reviewed(&project, "two").exits(4).json();
        assert!(result["reason"].as_str().unwrap().contains(reason), "{result}");
        let report = project.run(if reason.ends_with("failed") || reason == "stale" { 4 } else { 0 });
        assert_eq!(bounds(&report["arms"]["x"]["metrics"]["recall"]), (0.0, 1.0), "{reason}");
        assert_eq!(report["baseline_eligible"], false, "{reason}");
    }
}

#[test]
fn the_order_of_explorers_never_changes_the_result() {
    let texts =
        [HIT, UNLISTED, TOLERATED, "The shipping fee is subtracted twice, so customers are refunded too little."];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..4 {
        let project = Project::empty();
        let mut agents = vec![project.scripted("judge", &[("validate", validation("confirmed"))])];
        project.write("own.md", "Read it backwards.");
        let mut seats = Vec::new();
        for (name, strategy) in [("p", "contracts"), ("q", "dataflow"), ("r", "own.md")] {
            let said: Vec<&str> = texts.into_iter().filter(|_| random.bool()).collect();
            agents.push(project.scripted(name, &[("review", review(&said))]));
            seats.push(format!("{{agent: {name}, strategy: {strategy}}}"));
        }
        for name in ["one", "other"] {
            agents.push(format!("{name}: {{kind: panel, validator: judge, explorers: [{}]}}", seats.join(", ")));
            seats.rotate_left(random.usize(1..3));
        }
        project.experiment(&agents.iter().map(String::as_str).collect::<Vec<_>>(), "");
        let (one, other) = (reviewed(&project, "one").json(), reviewed(&project, "other").json());
        assert_eq!(one["panel"]["explorers"].as_array().unwrap().len(), 3);
        assert_eq!(one["panel"], other["panel"]);
    }
}

#[test]
fn no_member_is_shown_what_another_said_or_who_found_a_claim() {
    let project = panel(review(&[UNLISTED]), review(&[HIT]), validation("confirmed"), "");
    project.run(0);
    let calls = project.calls("run");
    assert_eq!(calls.len(), 6);
    for call in calls {
        let request = call["request"].to_string();
        let claims = [HIT, UNLISTED].iter().filter(|text| request.contains(**text)).count();
        let strategies = ["contracts", "dataflow"].iter().filter(|name| request.contains(**name)).count();
        assert_eq!((claims, strategies), if call["role"] == "validate" { (1, 0) } else { (0, 1) }, "{request}");
    }
}

#[test]
fn retry_failed_makes_only_the_failed_members_call_again() {
    let project = panel(review(&[HIT]), review(&[]), validation("confirmed"), "");
    let flaky = project.agent("right", &format!("[ \"$READY\" = yes ] && {}", printing(&review(&[]).to_string())));
    let experiment = project.read("blindrun.yaml");
    project
        .write("blindrun.yaml", &experiment.replace(&flaky, &flaky.replace("simulated:", "env: [READY], simulated:")));
    let first = Outcome::of(project.command("run --out run --json").env("READY", "no")).exits(4).json();
    assert_holds(
        &first["arms"]["x"],
        json!({"attempts": {"blocked": 2}, "cost": {"calls": 4}, "failures": {"crashed": {"count": 2}}, "metrics": {"latency_p95": null}}),
    );
    assert!(first["ineligible_because"].to_string().contains("incomplete"));
    assert!(project.blindrun("report run").stdout.contains("--retry-failed"));
    let second = Outcome::of(project.command("resume run --retry-failed --json").env("READY", "yes")).exits(0).json();
    assert_holds(
        &second["arms"]["x"],
        json!({"attempts": {"blocked": 0}, "pairs": {"passed": 1}, "cost": {"calls": 7}}),
    );
}

#[test]
fn a_panel_follows_its_finding_through_a_sequence() {
    let project = Project::new();
    let found = json!({"verdict": "changes_required", "findings": [{"id": "mine-9", "text": HIT}]});
    let turns = [
        ("review", found),
        ("follow_up.two", follow_up(&[("mine-9", "open")])),
        ("follow_up", follow_up(&[("mine-9", "closed")])),
    ];
    let (left, right) = (
        project.scripted("left", &turns),
        project.scripted("right", &[("review", review(&[])), ("follow_up", follow_up(&[]))]),
    );
    let validator = project.scripted("judge", &[("validate", validation("confirmed"))]);
    project.experiment(
        &[&left, &right, &validator, PANEL],
        "modes: [sequential]\narms: {x: {reviewer: two, validator: judge}}",
    );
    assert_holds(&project.run(0)["arms"]["x"]["sequences"], json!({"passed": 1, "rounds": 2, "lost_ids": 0}));
    let to_right: Vec<Value> = project.calls("run").into_iter().filter(|call| call["agent"] == "right").collect();
    assert_eq!(to_right.len(), 3);
    assert!(to_right.iter().all(|call| !call["request"].to_string().contains(HIT)));
}

#[test]
fn a_panel_that_cannot_work_is_rejected() {
    let project = Project::new();
    let agents = [
        "r: {kind: builtin}",
        "two: {kind: panel, validator: two, explorers: [{agent: r, strategy: dataflo}, {agent: nobody, strategy: contracts}]}",
    ];
    project.experiment(&agents, ARM).blindrun("check").rejects(&[
        "no strategy `dataflo`",
        "no agent `nobody`",
        "`two` is a panel",
    ]);
}

#[test]
fn openai_and_claude_members_give_equal_aggregates_with_no_cross_talk_on_the_wire() {
    let aggregates = Api::ALL.map(|api| {
        let provider = Provider::start(|seen| {
            Turn::json(match (seen.role(), seen.prompt()) {
                ("validate", prompt) => validation(if prompt.contains(HIT) { "confirmed" } else { "rejected" }),
                (_, prompt) => review(&[if prompt.contains("dataflow:") { HIT } else { UNLISTED }]),
            })
        });
        let project = Project::empty();
        let money = format!("budget_usd: 1\nprices: {{{MODEL}: {{input: 1, output: 1}}}}");
        project.experiment(
            &[&format!("m: {}", provider.agent(api)), "two: {kind: panel, agent: m, validator: m}"],
            &money,
        );
        let mut result = reviewed(&project, "two").exits(1).json();
        assert_eq!((provider.requests().len(), &result["findings"][0]["text"]), (4, &json!(HIT)));
        for seen in provider.requests() {
            let count = |parts: &[&str]| parts.iter().filter(|part| seen.body.to_string().contains(**part)).count();
            let expected = if seen.role() == "validate" { (1, 0) } else { (0, 1) };
            assert_eq!((count(&[HIT, UNLISTED]), count(&["contracts:", "dataflow:"])), expected);
        }
        result["panel"].take()
    });
    assert!(aggregates.iter().all(|aggregate| *aggregate == aggregates[0]), "{aggregates:#?}");
}

/// The sequence counts of a panel whose explorers both give `last` on the fixed snapshot.
fn sequences(last: Value, outcome: &str) -> Value {
    let project = Project::new();
    let turns = [("review", review(&[HIT])), ("follow_up.two", follow_up(&[("F1", "open")])), ("follow_up", last)];
    let agents = [project.scripted("r", &turns), project.scripted("v", &[("validate", validation(outcome))])];
    let arm = "modes: [sequential]\narms: {x: {reviewer: two, validator: v}}";
    project.experiment(&[&agents[0], &agents[1], "two: {kind: panel, agent: r, validator: v}"], arm).run(0)["arms"]["x"]
        ["sequences"]
        .take()
}

#[test]
fn a_panel_does_not_hide_a_finding_that_its_explorers_close_and_raise_again() {
    for again in [json!({"id": "F1", "text": HIT}), json!({"id": "F2", "text": HIT, "caused_by": "F1"})] {
        let mut last = follow_up(&[("F1", "closed")]);
        last["findings"] = json!([again]);
        assert_holds(&sequences(last, "confirmed"), json!({"failed": 1, "repeated_false_findings": 1}));
    }
}

#[test]
fn a_true_finding_that_a_panel_rejects_in_a_sequence_is_recorded() {
    assert_holds(&sequences(Value::Null, "rejected"), json!({"missed": 1, "rejected_true_findings": 1}));
}

#[test]
fn the_example_of_one_pass_against_a_panel_ends_in_a_preregistered_escalation_verdict() {
    let provider = Provider::start(|seen| {
        let prompt = seen.prompt();
        Turn::json(match seen.role() {
            "validate" => validation("confirmed"),
            _ if prompt.contains("dataflow:") && prompt.contains("fee - fee") => review(&[HIT]),
            _ => review(&[]),
        })
    });
    let example = std::fs::read_to_string(shipped("examples/panel.yaml")).unwrap();
    let example = example
        .replace("http://127.0.0.1:8080/v1", &provider.base_url(Api::Chat))
        .replace("budget_usd: 0", "budget_usd: 9");
    let project = Project::new();
    project.write("examples/panel.yaml", &example.replace("{input: 0, output: 0}", "{input: 1, output: 1}"));
    project.blindrun("freeze examples/panel.yaml").exits(0);
    let report = project.blindrun("run examples/panel.yaml --out run --yes --json").json();
    assert_holds(&report, json!({"preregistered": true, "escalation": {"verdict": "justified"}}));
    assert_eq!(report["arms"]["panel"]["panel"]["explorers"]["dataflow"]["unique_defects"], 5);
    let text = project.blindrun("report run --full").stdout;
    for shown in
        ["justified", "finding_stability", "dataflow", "false_positive_rate", "latency_p50", "cost_per_attempt"]
    {
        assert!(text.to_lowercase().contains(shown), "no `{shown}` in:\n{text}");
    }
}
