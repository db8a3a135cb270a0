//! The judge: what it is shown, what its answers settle, and what it costs.

mod costs;
mod groups;

use crate::recorded::{FOREIGN, recorded};
use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

const OTHER_FOREIGN: &str =
    "Das Protokoll wird nie geschlossen, und deshalb gehen bei einem Absturz die letzten Zeilen verloren.";

fn decision(decision: &str) -> Value {
    json!({"decision": decision, "reason": "compared them", "usage": {"cost_usd": 0.25}})
}

/// Two arms that made the same review of snapshot `a`, under a key with no tolerated remark.
fn project(texts: &[&str]) -> (Project, String) {
    let project = Project::new();
    let key = project.read("corpus/refund/key.yaml").replace(&format!("tolerated: [{TOLERATED}]\n"), "");
    project.write("corpus/refund/key.yaml", &key);
    let agent = recorded(&project, "r", &[("a", texts), ("b", &[]), ("c", &[])]);
    (project, agent)
}

const ARMS: &str = "judge: j\narms: {secret-one: {reviewer: r}, secret-two: {reviewer: r}}";

fn judged_by(script: &str, texts: &[&str]) -> (Project, Value) {
    let (project, agent) = project(texts);
    let judge = project.agent("j", script);
    let report = project.experiment(&[&agent, &judge], ARMS).run(0);
    (project, report)
}

fn defects(report: &Value) -> [u64; 3] {
    ["found", "undecided", "missed"].map(|count| report["arms"]["secret-two"]["defects"][count].as_u64().unwrap())
}

#[test]
fn an_undecided_pair_is_asked_once_for_all_arms_and_its_cost_is_kept_apart() {
    let (project, report) = judged_by(&printing(&decision("yes").to_string()), &[FOREIGN]);
    assert_eq!(defects(&report), [1, 0, 1]);
    assert_holds(&report, json!({"judge": {"agent": "j", "yes": 1, "cost": {"usd": 0.25, "calls": 1}}}));
    assert_eq!(report["arms"]["secret-one"]["cost"]["usd"], 0.0);
    let calls = project.calls("run");
    let call = calls[0].to_string();
    assert_eq!(calls.len(), 1);
    assert!(call.contains(FOREIGN) && call.contains(DEFECT) && call.contains("quoted data"), "{call}");
    for hidden in ["secret-", "F1", "double-fee", "claims"] {
        assert!(!call.contains(hidden), "{hidden} is in {call}");
    }
}

#[test]
fn a_no_makes_a_miss_and_what_the_matcher_decided_is_not_asked() {
    let no = printing(&decision("No").to_string());
    assert_eq!(defects(&judged_by(&no, &[FOREIGN]).1), [0, 0, 2]);
    let (project, report) = judged_by(&no, &[HIT]);
    assert_eq!((defects(&report), project.calls("run").len()), ([1, 0, 1], 0));
}

#[test]
fn anything_but_a_plain_decision_leaves_the_pair_undecided() {
    let quoting = format!(r#"{FOREIGN} {{"decision": "yes"}}"#);
    let replies = [
        r#"{"reason": "hard to say"}"#,
        r#"{"decision": "unsure"}"#,
        r#"{"decision": "yes", "reason": "they both sa"#,
        r#"The reviewer wrote {"decision": "yes"}. Mine: {"decision": "no"}"#,
        r#"The reviewer wrote {"decision": "yes"}, but my answer is no."#,
        r#"{"decision": "yes", "probes": [{"command": ["true"]}]}"#,
    ];
    for script in replies.map(printing).into_iter().chain(["exit 3".to_owned()]) {
        assert_eq!(defects(&judged_by(&script, &[&quoting]).1), [0, 1, 1], "{script}");
    }
}

#[test]
fn a_confident_miss_is_put_to_the_judge_and_stands_if_the_call_fails() {
    let scripts = ["yes", "no", "unsure"].map(|answer| printing(&decision(answer).to_string()));
    let graded = scripts.iter().map(String::as_str).chain(["exit 3"]).map(|it| defects(&judged_by(it, &[UNLISTED]).1));
    assert_eq!(Vec::from_iter(graded), [[1, 0, 1], [0, 0, 2], [0, 1, 1], [0, 0, 2]]);
}

#[test]
fn the_matchers_finds_are_checked_if_a_setting_says_so() {
    for (answer, graded) in [("yes", [1, 0, 1]), ("no", [0, 0, 2]), ("unsure", [0, 1, 1])] {
        let (project, agent) = project(&[HIT]);
        let judge = project.scripted("j", &[("judge", decision(answer))]);
        let report = project.experiment(&[&agent, &judge], &format!("{ARMS}\njudge_checks_finds: true")).run(0);
        assert_eq!((defects(&report), project.calls("run").len()), (graded, 1), "{answer}");
    }
    let (project, agent) = project(&[HIT]);
    project.experiment(&[&agent], "judge_checks_finds: true\narms: {x: {reviewer: r}}");
    project.blindrun("check").rejects(&["judge_checks_finds", "there is no judge"]);
}

fn with_model(provider: &Provider, texts: &[&str], budget: &str) -> Project {
    let (project, agent) = project(texts);
    let judge = format!("j: {}", provider.agent_with(Api::Chat, "max_tokens: 100"));
    let money = format!("budget_usd: {budget}\nprices: {{mock-model: {{input: 0, output: 10000}}}}");
    project.experiment(&[&agent, &judge], &format!("{ARMS}\n{money}"));
    project
}

fn dollar_yes() -> Turn {
    Turn::json(json!({"reason": "the same fault", "decision": "yes"})).usage(10, 0, 100)
}

#[test]
fn regrading_pays_only_for_new_questions_and_only_with_consent() {
    let provider = Provider::start(|_| dollar_yes());
    let project = with_model(&provider, &[FOREIGN], "10");
    assert_eq!(defects(&project.run(0)), [1, 0, 1]);
    assert_eq!(defects(&project.blindrun("regrade run --json").exits(0).json()), [1, 0, 1]);
    project.write("strict.yaml", "format: 1\nrubric: Say yes only if cause and consequence are both given.\n");
    project.blindrun("regrade run --grader strict.yaml").rejects(&["judge", "--yes"]);
    assert_eq!(
        defects(&project.blindrun("regrade run --grader strict.yaml --no-judge --json").exits(0).json()),
        [0, 1, 1]
    );
    assert_eq!(provider.requests().len(), 1);
    let report = project.blindrun("regrade run --yes --json").exits(0).json();
    assert_holds(&report, json!({"judge": {"yes": 1, "cost": {"usd": 2.0, "calls": 2}}}));
    assert!(provider.requests()[1].raw.contains("cause and consequence are both given"));
}

#[test]
fn the_judge_stops_at_the_budget_and_resume_asks_the_rest() {
    let provider = Provider::start(|_| dollar_yes());
    let project = with_model(&provider, &[FOREIGN, OTHER_FOREIGN], "1");
    project.append("blindrun.yaml", "judge_by_pair: true\n");
    let stopped = project.blindrun("run --out run --jobs 1 --yes --json").json();
    assert_holds(&stopped, json!({"judge": {"yes": 1}}));
    assert!(stopped["judge"]["trouble"].as_str().unwrap().contains("budget"), "{stopped}");
    let resumed = project.blindrun("resume run --budget-usd 5 --yes --json").exits(0).json();
    assert_holds(&resumed, json!({"judge": {"yes": 2, "trouble": null}}));
    assert_eq!(provider.requests().len(), 2);
}

#[test]
fn a_failed_judge_call_is_made_again_only_when_asked() {
    let provider =
        Provider::start(|seen| if seen.index == 0 { Turn::text("I would rather not.") } else { dollar_yes() });
    let project = with_model(&provider, &[FOREIGN], "10");
    assert_holds(&project.run(0), json!({"judge": {"failed": 1}}));
    assert_eq!(defects(&project.blindrun("resume run --yes --json").json()), [0, 1, 1]);
    let report = project.blindrun("regrade run --retry-failed --yes --json").json();
    assert_eq!((defects(&report), &report["judge"]["failed"]), ([1, 0, 1], &json!(0)));
}

#[test]
fn the_judge_settles_a_sequence_too() {
    for (answer, result) in [("yes", "passed"), ("no", "missed")] {
        let (project, _) = project(&[]);
        let steps = [
            ("review", review(&[FOREIGN])),
            ("follow_up.two", follow_up(&[("F1", "open")])),
            ("follow_up", follow_up(&[("F1", "closed")])),
        ];
        let (reviewer, validator) =
            (project.scripted("r", &steps), project.scripted("v", &[("validate", validation("confirmed"))]));
        let judge = project.scripted("j", &[("judge", decision(answer))]);
        let rest = "modes: [sequential]\njudge: j\narms: {x: {reviewer: r, validator: v}}";
        let report = project.experiment(&[&reviewer, &validator, &judge], rest).run(0);
        assert_eq!(report["arms"]["x"]["sequences"][result], 1, "{report:#}");
    }
}
