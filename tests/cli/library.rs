//! The exported API.

use blindrun::{Error, Evaluation, Report, RunVerdict};

use crate::support::*;

#[test]
fn a_program_gets_the_report_that_the_command_gives() {
    let project = Project::new();
    project.experiment(
        &["r: {kind: builtin, name: clean}"],
        "arms: {x: {reviewer: r}}\ngates: [{metric: recall, min: 0.5}]",
    );
    project.blindrun("freeze").exits(0);
    let evaluation = Evaluation::new(project.path("blindrun.yaml")).jobs(2);
    let report = evaluation.run(project.path("run")).unwrap();
    let recall = report.metric("x", "recall").unwrap();
    assert_eq!(
        (report.verdict(), Vec::from_iter(report.arms()), recall.high, recall.n),
        (RunVerdict::Fail, vec!["x"], Some(0.0), 2)
    );
    assert_eq!(report.metric("x", "precision"), None);
    let printed = project.blindrun("report run --json").json();
    assert_eq!(
        (
            serde_json::from_str::<Value>(&Report::open(project.path("run")).unwrap().to_json()).unwrap(),
            &printed["preregistered"]
        ),
        (printed.clone(), &json!(true))
    );

    project.append("blindrun.yaml", "repeats: 2\n");
    assert!(
        matches!(evaluation.run(project.path("drifted")), Err(Error::Rejected(problems)) if problems[0].cause.contains("repeats"))
    );
}

#[test]
fn a_model_is_not_called_without_consent() {
    let project = Project::new();
    let provider = provider::Provider::start(|_| provider::Turn::json(review(&[])));
    let money = format!("budget_usd: 1\nprices: {{{}: {{input: 1, output: 1}}}}", provider::MODEL);
    project.experiment(
        &[&format!("r: {}", provider.agent(provider::Api::Chat))],
        &format!("arms: {{x: {{reviewer: r}}}}\n{money}"),
    );
    let evaluation = Evaluation::new(project.path("blindrun.yaml"));
    assert!(evaluation.run(project.path("run")).unwrap_err().to_string().contains("allow_spending"));
    assert_eq!(provider.requests().len(), 0);
    evaluation.allow_spending().run(project.path("run")).unwrap();
    assert_eq!(provider.requests().len(), 3);
}
