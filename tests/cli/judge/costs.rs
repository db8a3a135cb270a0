//! What graders are expected to cost, and that their answers are not paid for twice.

use super::*;

fn provider() -> Provider {
    Provider::start(|seen| {
        let reply = match seen.role() {
            "review" => review(&[UNLISTED]),
            "judge" => json!({"reason": "", "matches": [], "decision": "no"}),
            _ => json!({"reason": "refund.py:2", "decision": "real"}),
        };
        Turn::json(reply).usage(10, 0, 100)
    })
}

const MONEY: &str = "budget_usd: 100\nprices: {mock-model: {input: 0, output: 10000}}";

fn asked(provider: &Provider) -> [usize; 3] {
    ["review", "judge", "assess"].map(|role| provider.requests().iter().filter(|seen| seen.role() == role).count())
}

#[test]
fn a_report_gives_the_line_that_adds_a_judge_and_reuse_then_pays_only_for_that() {
    let (provider, project) = (provider(), Project::new());
    let model = format!("m: {}", provider.agent_with(Api::Chat, "max_tokens: 100"));
    let report = project.experiment(&[&model], &format!("{MONEY}\narms: {{x: {{reviewer: m}}}}")).run(0);
    assert_holds(&report, json!({"suggested_judge": {"lines": ["judge: m"], "reviews": 2}}));
    assert!(report["suggested_judge"]["cost_usd"].as_f64().unwrap() > 0.0);
    assert!(project.blindrun("report run --format md").stdout.contains("judge: m"));

    project.append("blindrun.yaml", "judge: m\nassessor: m\n");
    let preview = project.blindrun("run --reuse run --dry-run --json").exits(0).json();
    assert_holds(&preview, json!({"calls": 0, "graders": {"judge": {"calls": 2}, "assessor": {"calls": 3}}}));
    let second = project.blindrun("run --reuse run --out second --yes --json").exits(0).json();
    assert_eq!((asked(&provider), second.get("suggested_judge")), ([3, 1, 3], None));

    let preview = project.blindrun("run --reuse second --dry-run --json").exits(0).json();
    assert_eq!(preview["estimated_cost_usd"], 0.0);
    let third = project.blindrun("run --reuse second --out third --yes --json").exits(0).json();
    assert_eq!(asked(&provider), [3, 1, 3]);
    assert_holds(&third, json!({"judge": {"no": 1, "reused_calls": 1, "cost": {"usd": 0.0}}}));
    assert_holds(&third, json!({"assessor": {"real": 3, "reused_calls": 3, "cost": {"usd": 0.0}}}));
    assert_eq!(third["arms"]["x"]["metrics"]["precision"], second["arms"]["x"]["metrics"]["precision"]);
}

#[test]
fn a_reviewer_with_its_own_prompt_is_not_suggested_as_the_judge_but_its_model_is() {
    let (provider, project) = (provider(), Project::new());
    project.write("prompts/system.md", "Be brief.");
    let model = format!("m: {}", provider.agent_with(Api::Chat, "max_tokens: 100, dir: prompts"));
    let rest = format!("{MONEY}\narms: {{x: {{reviewer: m}}}}");
    let report = project.experiment(&[&model], &rest).run(0);
    let lines: [String; 2] = serde_json::from_value(report["suggested_judge"]["lines"].clone()).unwrap();
    project.experiment(&[&model, lines[0].trim()], &format!("{rest}\n{}", lines[1]));
    let judged = project.blindrun("run --reuse run --out judged --yes --json").exits(0).json();
    assert_holds(&judged, json!({"judge": {"agent": "referee", "no": 1}}));
    assert_eq!(project.blindrun("report run --json --redact").json().get("suggested_judge"), None);
}

#[test]
fn recorded_arms_reuse_the_answers_of_a_judge_that_is_unchanged() {
    let provider = provider();
    let project = with_model(&provider, &[FOREIGN], "10");
    project.run(0);
    let again = project.blindrun("run --reuse run --out again --yes --json").exits(0).json();
    assert_eq!((defects(&again), provider.requests().len()), ([0, 0, 2], 1));
    project.write("blindrun.yaml", &project.read("blindrun.yaml").replace("max_tokens: 100", "max_tokens: 99"));
    project.blindrun("run --reuse run --out changed --yes").rejects(&["drop `--reuse`"]);
}

#[test]
fn a_dry_run_prices_both_graders_by_their_prompts_and_then_by_an_earlier_run() {
    let provider = provider();
    let project = with_model(&provider, &[UNLISTED], "10");
    project.append("blindrun.yaml", "assessor: j\n");
    let preview = project.blindrun("run --dry-run --json").exits(0).json();
    let [judge, assessor] = ["judge", "assessor"].map(|part| preview["graders"][part]["usd"].as_f64().unwrap());
    assert!(judge > 0.0 && assessor > 0.0 && preview["estimated_cost_usd"] == judge + assessor, "{preview}");
    assert!(provider.requests().is_empty());

    project.run(0);
    let preview = project.blindrun("run --dry-run --json").exits(0).json();
    assert_holds(&preview, json!({"graders": {"assessor": {"agent": "j", "calls": 1, "usd": 1.0}}}));
    assert!(project.blindrun("run --dry-run").stdout.contains("the assessor (j): about 1 call, $1.00"));
}
