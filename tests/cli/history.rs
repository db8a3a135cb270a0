//! `runs` and `trend`.

use crate::matrix::four_commits;
use crate::support::browser::Browser;
use crate::support::*;

fn field(list: &Value, name: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

fn runs(project: &Project) -> Value {
    project.blindrun("runs --json").exits(0).json()["runs"].clone()
}

fn points(project: &Project, flags: &str) -> Value {
    project.blindrun(&format!("trend --json {flags}")).exits(0).json()["lines"][0]["points"].clone()
}

fn recalls(points: &Value) -> Vec<(f64, f64)> {
    field(points, "metrics").iter().map(|metrics| bounds(&metrics["recall"])).collect()
}

/// For each point, the dimensions in which it cannot be compared with the one before.
fn breaks(points: &Value) -> Vec<Vec<Value>> {
    field(points, "breaks").iter().map(|breaks| field(breaks, "dimension")).collect()
}

fn run_into(project: &Project, out: &str, findings: &[&str], rest: &str) {
    let reviewer = project.scripted("r", &[("review", review(findings))]);
    project.experiment(&[&reviewer], &format!("arms: {{mine: {{reviewer: r}}}}\n{rest}"));
    assert_ne!(project.blindrun(&format!("run --out {out}")).code, Some(2));
}

#[test]
fn the_list_follows_every_change_of_a_runs_grades() {
    let project = Project::new();
    assert_eq!(runs(&project), json!([]));
    project.blindrun("trend").rejects(&["no finished run"]);
    project.blindrun("runs absent").rejects(&["absent"]);
    let gate = "gates: [{metric: recall, min: 1}]";
    run_into(&project, "reports/b", &[HIT], gate);
    run_into(&project, "reports/a", &[UNLISTED], gate);
    assert_eq!(field(&runs(&project), "path"), ["reports/a", "reports/b"]);
    assert_eq!(field(&runs(&project), "verdict"), ["fail", "pass"]);
    assert_eq!(runs(&project)[0]["time"], project.blindrun("report latest --json").json()["started"]);

    let stale = project.read("reports/a/summary.json");
    project.write("corpus/refund/key.yaml", &project.read("corpus/refund/key.yaml").replace(DEFECT, UNLISTED));
    project.blindrun("regrade latest --corpus corpus").exits(0);
    assert_ne!(project.read("reports/a/summary.json"), stale);
    for kept in [&stale, "{\"cut off", &project.read("reports/b/summary.json").replace("\"pass\"", "\"fail\"")] {
        project.write("reports/a/summary.json", kept);
        assert_eq!(field(&runs(&project), "verdict"), ["pass", "pass"]);
    }
    project.blindrun("extend reports/b --repeats 2").exits(0);
    assert_eq!(field(&runs(&project), "repeats"), [1, 2]);
    assert_eq!(project.blindrun("runs --last 1").exits(0).stdout.lines().count(), 2);

    // Only a summary that is read, and not made again, could say this.
    project.write("reports/b/summary.json", &project.read("reports/b/summary.json").replace("\"pass\"", "\"fail\""));
    assert_eq!(runs(&project)[1]["verdict"], "fail");
}

#[test]
fn a_damaged_run_and_one_in_progress_are_named_and_get_no_verdict() {
    let project = Project::new();
    run_into(&project, "reports/good", &[HIT], "");
    run_into(&project, "reports/cut", &[HIT], "");
    project.write("reports/cut/run.sqlite", &std::fs::read(project.path("reports/cut/run.sqlite")).unwrap()[..5000]);
    project.experiment(&[&project.agent("r", "sleep 600")], "arms: {mine: {reviewer: r}}");
    let mut child = project.spawn("run --out reports/slow");
    wait_until("it has begun", || project.path("reports/slow/run.sqlite-wal").exists());
    let (listed, trend) = (runs(&project), project.blindrun("trend --json"));
    let id = child.id().to_string();
    interrupt_until_stopped(&mut child, &id);

    assert_eq!(field(&listed, "state"), ["in_progress", "unreadable", "stored"]);
    assert_eq!(field(&listed, "verdict"), [Value::Null, Value::Null, json!("pass")]);
    assert_eq!(field(&trend.exits(0).json()["left_out"], "run"), ["reports/cut", "reports/slow"]);
    assert_holds(&runs(&project)[0], json!({"state": "stored", "verdict": "incomplete"}));
    assert_eq!(recalls(&points(&project, "")), [(1.0, 1.0), (0.0, 1.0)]);
    let text = project.blindrun("runs").exits(0).stdout;
    assert!(text.contains("damaged") && text.contains("DONE") && !text.contains("PASS"), "{text}");
}

#[test]
fn released_runs_are_listed_as_they_report_and_their_stores_stay_as_they_are() {
    let project = Project::empty();
    let mut stores = Vec::new();
    for fixture in std::fs::read_dir(shipped("tests/fixtures/format-1")).unwrap().map(Result::unwrap) {
        for file in fixture.path().join("run").read_dir().into_iter().flatten().map(Result::unwrap) {
            let path = format!("{}/{}", fixture.file_name().display(), file.file_name().display());
            project.write(&path, &std::fs::read(file.path()).unwrap());
            stores.extend((path == "command/run.sqlite").then_some((path, file.path())));
        }
    }
    let listed = runs(&project);
    assert!(listed.as_array().unwrap().len() > 8 && stores.len() == 1);
    for run in listed.as_array().unwrap() {
        let report = project.blindrun(&format!("report {} --json", run["path"].as_str().unwrap())).exits(0).json();
        assert_eq!((&run["verdict"], &run["time"]), (&report["verdict"], &report["started"]));
    }
    assert_eq!(runs(&project), listed);
    project.blindrun("trend").exits(0);
    assert!(stores.iter().all(|(copy, store)| std::fs::read(project.path(copy)).ok() == std::fs::read(store).ok()));
}

/// Five runs, of which the third has another timeout, and the fifth another case.
fn five_runs() -> Project {
    let project = Project::new();
    run_into(&project, "reports/1", &[], "");
    run_into(&project, "reports/2", &[HIT], "repeats: 2");
    run_into(&project, "reports/<img>3", &[HIT], "timeout: 99");
    run_into(&project, "reports/4", &[HIT, UNLISTED], "timeout: 99");
    run_into(project.case("tax"), "reports/5", &[HIT], "timeout: 99");
    project
}

#[test]
fn the_line_breaks_where_runs_are_not_comparable_and_says_why() {
    let project = five_runs();
    let all = points(&project, "");
    assert_eq!(breaks(&all), [vec![], vec![], vec!["timeout"], vec![], vec!["cases"]]);
    assert_eq!(all[1]["changes"], json!(["reviewer changed"]));
    let report = project.blindrun("report reports/2 --json").json();
    assert_eq!(all[1]["metrics"]["recall"], report["arms"]["mine"]["metrics"]["recall"]);
    let text = project.blindrun("trend").exits(0).stdout;
    assert!(text.contains("not comparable: the timeout was 300s, and then 99s"), "{text}");

    assert_eq!(breaks(&points(&project, "--treatment timeout"))[2], [""; 0]);
    let comparable = points(&project, "reports/1 reports/2 reports/<img>3 latest~1 --comparable");
    assert_eq!(field(&comparable, "run"), ["reports/<img>3", "reports/4"]);
    let chosen = points(&project, "--metric latency_p95 --last 2");
    assert_eq!(Vec::from_iter(chosen[1]["metrics"].as_object().unwrap().keys()), ["latency_p95"]);
    project.blindrun("trend --metric recal").rejects(&["`recall`"]);
    project.blindrun("trend --arm mien").rejects(&["`mine`"]);
    project.blindrun("trend --by commit").rejects(&["taken from a commit"]);

    project.write("corpus/refund/key.yaml", &project.read("corpus/refund/key.yaml").replace("P1", "P0"));
    project.blindrun("regrade reports/1 --corpus corpus").exits(0);
    assert_eq!(breaks(&points(&project, ""))[1], ["keys"]);
}

#[test]
fn a_matrix_of_commits_is_one_line_in_the_order_of_history() {
    let project = four_commits("arms: {mine: {reviewer: r, matrix: {rev: [HEAD, null, HEAD~3, HEAD~1]}}}");
    project.blindrun("run").exits(0);
    let trend = project.blindrun("trend --json").exits(0).json();
    assert_eq!((&trend["by"], field(&trend["lines"], "name")), (&json!("commit"), vec![json!("mine")]));
    assert_eq!(recalls(&trend["lines"][0]["points"]), [0.0, 0.0, 1.0, 1.0].map(|it| (it, it)));

    project.write("blindrun.yaml", &project.read("blindrun.yaml").replace("HEAD, null, HEAD~3, HEAD~1", "HEAD~2"));
    project.blindrun("run").exits(0);
    let subjects = field(&json!(field(&points(&project, "--by commit"), "commit")), "subject");
    assert_eq!(subjects, ["Version 0", "Version 1", "Version 2", "Version 3"]);
}

#[test]
fn the_page_draws_each_stretch_apart_and_fits_a_phone() {
    let Some(browser) = Browser::chromium() else { return };
    let project = five_runs();
    project.write("trend.html", &project.blindrun("trend --format html").exits(0).stdout);
    browser.plays(&project, "trend.js", "fiveRuns", &[]);
}
