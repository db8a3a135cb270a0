//! The best guess, and `adjudicate --sample`. Draws are random, so each test holds whichever rows are drawn.

use std::collections::BTreeMap;

use crate::pairing::numbered_cases;
use crate::recorded::FOREIGN;
use crate::support::*;

type Row = BTreeMap<String, String>;

const CASES: usize = 20;
const REPEATS: usize = 6;

/// Recorded arms whose every review has one finding: the arm's text, with a number of its own.
fn project(arms: &[(&str, &str)], rest: &str) -> Project {
    let project = Project::empty();
    numbered_cases(&project, 0..CASES);
    for (at, (name, text)) in arms.iter().enumerate() {
        let line = |number: usize| {
            let findings = [format!("{text} #{}", 1000 * (at + 1) + number)];
            format!("{}\n", json!({"case": format!("c{:02}", number % CASES), "findings": findings}))
        };
        project.write(&format!("{name}.jsonl"), &(0..CASES * REPEATS).map(line).collect::<String>());
    }
    let agents = Vec::from_iter(arms.iter().map(|(it, _)| format!("{it}: {{kind: recorded, file: {it}.jsonl}}")));
    let arms = Vec::from_iter(arms.iter().map(|(name, _)| format!("{name}: {{reviewer: {name}}}")));
    project.experiment(
        &Vec::from_iter(agents.iter().map(String::as_str)),
        &format!("arms: {{{}}}\n{rest}", arms.join(", ")),
    );
    project
}

#[track_caller]
fn export(project: &Project, flags: &str) -> Vec<Row> {
    project.blindrun(&format!("adjudicate run --export sheet.csv {flags}")).exits(0);
    csv::Reader::from_path(project.path("sheet.csv")).unwrap().deserialize().map(Result::unwrap).collect()
}

/// Imports a ruling on each row, and gives the report.
#[track_caller]
fn rule(project: &Project, rows: &[Row], ruling: impl Fn(&Row) -> &'static str) -> Value {
    let lines: String = rows.iter().map(|row| format!("{},{}\n", row["id"], ruling(row))).collect();
    project.write("ruled.csv", &format!("id,ruling\n{lines}"));
    project.blindrun("adjudicate run --import ruled.csv --json").json()
}

fn report(project: &Project) -> Value {
    project.blindrun("report run --json").json()
}

/// The low end of an audited metric's interval, its value, and the high end.
#[track_caller]
fn audited(report: &Value, arm: &str, metric: &str) -> [f64; 3] {
    let estimate = &report["arms"][arm]["metrics"][metric]["estimate"];
    assert_eq!(estimate["basis"], "audit", "{estimate}");
    [&estimate["ci"][0], &estimate["value"], &estimate["ci"][1]].map(|it| (it.as_f64().unwrap() * 1e6).round() / 1e6)
}

#[test]
fn a_best_guess_orders_the_arms_and_passes_no_gate() {
    let arms = [("missing", UNLISTED), ("open", FOREIGN), ("finding", HIT)];
    let report = project(&arms, "gates: [{metric: recall, arm: open, min: 0.05}]").run(3);
    let recall = &report["arms"]["open"]["metrics"]["recall"];
    assert_holds(recall, json!({"low": 0.0, "high": 1.0, "estimate": {"basis": "matcher", "ci": null}}));
    assert!(recall["estimate"]["value"].as_f64() > Some(0.05));
    let ranked = Vec::from_iter(report["ranking"]["arms"].as_array().unwrap().iter().map(|arm| &arm["arm"]));
    assert_eq!(ranked, ["finding", "open", "missing"]);
    assert_eq!(report["ranking"]["arms"][1]["better_than"], json!([]));
}

#[test]
fn the_advised_sample_is_blind_and_settles_a_gate_that_the_bounds_leave_open() {
    let project = project(&[("secret", FOREIGN)], "gates: [{metric: recall, min: 0.6}]");
    let advice = project.run(3)["advice"].take();
    assert_holds(&advice, json!({"action": "audit", "metric": "recall", "is_enough": true}));
    let flags = format!("--sample {} --metric recall", advice["sample"]);
    let shown = project.blindrun("report run").stdout;
    assert!(shown.contains(&format!("{flags} --export")), "{shown}");

    let rows = export(&project, &flags);
    assert!(json!(rows.len()) == advice["sample"] && rows.len() < 40 && rows.is_sorted_by_key(|row| &row["id"]));
    assert!(!["secret", "undecided", "English"].iter().any(|hint| project.read("sheet.csv").contains(hint)));
    assert!(rows.iter().all(|row| row["nearest"].is_empty() && row["key"].contains(DEFECT)));
    assert_eq!(export(&project, &flags), rows);
    assert_eq!(report(&project)["arms"]["secret"]["metrics"]["recall"]["estimate"]["basis"], "matcher");

    let rows = export(&project, "--sample 40");
    let report = rule(&project, &rows, |_| "match");
    let [low, value, high] = audited(&report, "secret", "recall");
    assert!((0.85..0.95).contains(&low) && (value, high) == (1.0, 1.0), "{low} {value} {high}");
    assert_eq!(bounds(&report["arms"]["secret"]["metrics"]["recall"]), (0.333333, 1.0));
    assert_holds(&report, json!({"verdict": "pass", "audit": {"draws": 1, "ruled": 40, "blank": 0}}));
    assert_eq!(report["gates"][0]["checks"][0]["is_audited"], true);
    assert!(project.blindrun("report run").stdout.contains("corrected by an audit"));
}

#[test]
fn an_audit_overturns_automatic_grades_and_measures_how_often_they_err() {
    let project = project(&[("pre", UNLISTED), ("post", HIT)], "gates: [{metric: recall, arm: post, min: 0.7}]");
    project.run(0);
    project.blindrun("run --out other").exits(0);
    let verdict = |sides: &str| project.blindrun(&format!("compare {sides} --json")).json()["metrics"]["recall"].take();
    assert_eq!(verdict("run")["verdict"], "better");

    // The person finds that the matcher has everything the wrong way round.
    let rows = export(&project, "--sample 60");
    let reversed = |row: &Row| if row["finding"].starts_with(HIT) { "no_match" } else { "match" };
    let report = rule(&project, &rows, reversed);
    assert_eq!([audited(&report, "pre", "recall")[1], audited(&report, "post", "recall")[1]], [1.0, 0.0]);
    assert_holds(
        &report,
        json!({"verdict": "fail", "audit": {"graders": {"matcher": {"checked": 60, "wrong": 60, "rate": 1.0}}}}),
    );
    let within = verdict("run");
    assert_holds(&within, json!({"verdict": "worse", "is_audited": true}));
    assert!(within["bounds"][0].as_f64() > Some(0.0), "{within}");

    // The same reviews are no different for having been audited in one run only.
    assert_holds(&verdict("other:post run:post"), json!({"difference": 0.0, "verdict": "inconclusive"}));
    assert_holds(&verdict("other:pre run:post"), json!({"is_audited": true, "verdict": "inconclusive"}));
    assert!(project.blindrun("compare other:pre run:post").stdout.contains("Only the second run has an audit"));
    std::fs::rename(project.path("run"), project.path("first")).unwrap();
    std::fs::rename(project.path("other"), project.path("run")).unwrap();
    std::fs::remove_file(project.path("sheet.csv")).unwrap();
    rule(&project, &export(&project, "--sample 60"), reversed);
    assert_eq!(verdict("first:pre run:post")["verdict"], "worse");
}

#[test]
fn blank_rows_count_at_their_worst_and_come_back_until_they_are_ruled() {
    let project = project(&[("x", HIT)], "gates: [{metric: recall, min: 0.7}]");
    project.run(0);
    let rows = export(&project, "--sample 30");
    let half = rule(&project, &rows[..15], |_| "match");
    let [low, value, _] = audited(&half, "x", "recall");
    assert!(low < 0.4 && (0.45..0.55).contains(&value), "{low} {value}");
    assert_holds(&half, json!({"verdict": "inconclusive", "audit": {"blank": 15}, "advice": {"sample": 15}}));
    assert_eq!(export(&project, "--sample 30"), rows[15..]);
    assert_eq!(export(&project, "--sample 5"), rows[15..20]);

    let whole = rule(&project, &rows, |_| "match");
    assert!(whole["verdict"] == "pass" && audited(&whole, "x", "recall")[0] < 0.95);
    assert_eq!(rule(&project, &rows, |_| "withdrawn")["verdict"], "inconclusive");
}

#[test]
fn a_further_draw_extends_the_sample_under_stricter_limits() {
    let project = project(&[("x", HIT)], "");
    project.run(0);
    let first = export(&project, "--sample 30");
    let before = audited(&rule(&project, &first, |_| "match"), "x", "recall");
    let more = export(&project, "--sample 1");
    assert!(more.len() == 1 && !first.contains(&more[0]));
    assert_eq!(audited(&report(&project), "x", "recall"), before);
    let after = rule(&project, &more, |_| "match");
    assert!(after["audit"]["draws"] == 2 && audited(&after, "x", "recall")[0] < before[0] - 0.02);

    let rest = export(&project, "--sample 1000");
    let whole = rule(&project, &rest, |_| "match");
    let by_chance = whole["arms"]["x"]["metrics"]["recall"]["ci"][0].as_f64().unwrap();
    assert!(rest.len() == CASES * REPEATS - 31 && (audited(&whole, "x", "recall")[0] - by_chance).abs() < 1e-6);
    assert!(export(&project, "--sample 10").is_empty());
}

#[test]
fn rulings_that_were_not_drawn_are_known_values_and_stand_for_no_others() {
    let project = project(&[("x", FOREIGN)], "");
    project.run(0);
    let chosen = export(&project, "");
    rule(&project, &chosen[..30], |_| "match");
    let rows = export(&project, "--sample 20");
    assert!(rows.iter().all(|row| chosen[..30].iter().all(|known| known["id"] != row["id"])));
    assert_eq!(audited(&rule(&project, &rows, |_| "no_match"), "x", "recall")[1], 0.25);

    let rest = export(&project, "");
    assert_eq!(audited(&rule(&project, &rest[..12], |_| "match"), "x", "recall")[1], 0.35);
    assert_eq!(audited(&rule(&project, &rest[12..], |_| "match"), "x", "recall")[1], 0.833333);
}

#[test]
fn a_regrade_cannot_hide_the_errors_that_were_seen_and_a_new_defect_needs_a_new_draw() {
    let project = project(&[("x", HIT)], "");
    project.run(0);
    let rows = export(&project, "--sample 20");
    let ruled = rule(&project, &rows, |_| "no_match");
    project.blindrun("adjudicate run --save").exits(0);
    let regrade = || project.blindrun("regrade run --corpus corpus --json").json();
    assert_eq!(audited(&regrade(), "x", "recall"), audited(&ruled, "x", "recall"));

    for case in 0..CASES {
        let path = format!("corpus/c{case:02}/key.yaml");
        let key = project.read(&path).replace("[fee]", "[fee, cookie]");
        project.write(&path, &key.replace("{fee:", &format!("{{cookie: {{description: \"{UNLISTED}\"}}, fee:")));
    }
    let changed = regrade();
    let [low, _, high] = audited(&changed, "x", "recall");
    assert!(changed["audit"]["attempts_outside"] == 100 && low == 0.0 && high > 0.8, "{low} {high}");
    let rows = export(&project, "--sample 40");
    let again = rule(&project, &rows, |_| "no_match");
    assert!(again["audit"]["attempts_outside"] == 0 && audited(&again, "x", "recall")[2] < 0.3);
}

#[test]
fn a_defect_that_is_reworded_under_its_id_needs_a_new_draw() {
    let project = project(&[("x", HIT)], "");
    project.run(0);
    let rows = export(&project, "--sample 40");
    assert!(audited(&rule(&project, &rows, |_| "match"), "x", "recall")[0] > 0.6);

    for case in 0..CASES {
        let key = json!({"format": 1, "defects": {"fee": {"description": UNLISTED}}, "snapshots": {"a": {"defects": ["fee"]}}});
        project.write(&format!("corpus/c{case:02}/key.yaml"), &key.to_string());
    }
    let changed = project.blindrun("regrade run --corpus corpus --json").json();
    assert!(changed["audit"]["attempts_outside"] == 80 && audited(&changed, "x", "recall")[0] < 0.34, "{changed}");
    let rows = export(&project, "--sample 40");
    let again = rule(&project, &rows, |_| "no_match");
    assert!(again["audit"]["attempts_outside"] == 0 && audited(&again, "x", "recall")[1] < 0.4, "{again}");
}

#[test]
fn attempts_that_failed_or_came_after_the_draw_stay_unknown() {
    let project = Project::empty();
    numbered_cases(&project, 0..8);
    let script =
        format!("read number < number\n[ $number = 0 ] && exit 9\n{}", printing(&review(&[FOREIGN]).to_string()));
    project.experiment(
        &[&project.agent("r", &script)],
        "isolation: none\ncases: [c00, c01, c02, c03]\narms: {x: {reviewer: r}}",
    );
    project.run(4);
    let rows = export(&project, "--sample 10");
    let ruled = rule(&project, &rows, |_| "no_match");
    let recall = &ruled["arms"]["x"]["metrics"]["recall"];
    assert!(rows.len() == 3 && bounds(recall) == (0.0, 0.25));
    assert!((audited(&ruled, "x", "recall")[2] - recall["ci"][1].as_f64().unwrap()).abs() < 1e-6);

    let extended = project.blindrun("extend run --cases * --json").json();
    assert!(extended["audit"]["attempts_outside"] == 4 && audited(&extended, "x", "recall")[2] > 0.9);
    assert_eq!(export(&project, "--sample 10").len(), 4);
}

#[test]
fn rows_that_all_overrule_the_grader_leave_room_for_grades_that_were_right() {
    let missed = project(&[("x", UNLISTED)], "gates: [{metric: recall, min: 0.9}]");
    missed.run(1);
    let ruled = rule(&missed, &export(&missed, "--sample 5"), |_| "match");
    assert!(ruled["verdict"] == "inconclusive" && audited(&ruled, "x", "recall")[0] < 0.6, "{}", ruled["gates"]);

    let found = project(&[("x", HIT)], "gates: [{metric: recall, min: 0.1}]");
    found.run(0);
    let ruled = rule(&found, &export(&found, "--sample 10"), |_| "no_match");
    assert!(ruled["verdict"] == "inconclusive" && audited(&ruled, "x", "recall")[2] > 0.25, "{}", ruled["gates"]);
}

#[test]
fn a_ruling_from_before_the_draw_counts_as_it_stands_and_is_asked_again_once_withdrawn() {
    let gate = "gates: [{metric: recall, arm: post, against: pre, gain: 0.3}]";
    let project = project(&[("pre", HIT), ("post", HIT)], gate);
    project.blindrun("run --out run");
    let mut of_pre = export(&project, "--all");
    of_pre.retain(|row| row["finding"].contains(" #1"));
    rule(&project, &of_pre, |_| "no_match");
    assert_eq!(rule(&project, &export(&project, "--sample 25"), |_| "match")["verdict"], "pass");

    let changed = rule(&project, &of_pre, |_| "match");
    assert!(changed["verdict"] != "pass" && audited(&changed, "pre", "recall")[1] == 1.0);
    let withdrawn = rule(&project, &of_pre, |_| "withdrawn");
    assert!(withdrawn["verdict"] == "inconclusive" && audited(&withdrawn, "pre", "recall")[2] == 1.0);
    assert_eq!(withdrawn["audit"]["blank"], of_pre.len());
    assert_eq!(export(&project, &format!("--sample {}", of_pre.len())).len(), of_pre.len());
}

#[test]
fn rulings_after_the_draw_move_the_estimate_and_only_widen_its_limits() {
    let project = project(&[("x", HIT)], "gates: [{metric: recall, min: 0.7}]");
    // With a second finding that might state the defect, a ruling on the first proves nothing by itself.
    let with_another = project.read("x.jsonl").replace("\"]", &format!("\",{}]", json!(UNLISTED)));
    project.write("x.jsonl", &with_another);
    project.run(0);
    let mut others = export(&project, "--all");
    let rows = export(&project, "--sample 30");
    let sampled = rule(&project, &rows, |row| if row["finding"].starts_with(HIT) { "match" } else { "no_match" });
    assert_eq!(sampled["verdict"], "pass");

    others.retain(|row| row["finding"].starts_with(HIT) && rows.iter().all(|drawn| drawn["id"] != row["id"]));
    let overruled = rule(&project, &others[..60], |_| "no_match");
    let [low, value, high] = audited(&overruled, "x", "recall");
    assert!(overruled["verdict"] == "inconclusive" && low < 0.5 && value == 0.5 && high > 0.7, "{low} {value} {high}");
}

/// An arm that is called on some of eight cases, and finds the defect in each.
fn called_project(rest: &str) -> Project {
    let project = Project::empty();
    numbered_cases(&project, 0..8);
    project.experiment(
        &[&project.agent("r", &printing(&review(&[HIT]).to_string()))],
        &format!("isolation: none\narms: {{x: {{reviewer: r}}}}\n{rest}"),
    );
    project.run(0);
    project
}

#[test]
fn reuse_keeps_the_rulings_of_a_run_and_refuses_one_that_has_an_audit() {
    let project = called_project("gates: [{metric: recall, min: 0.7}]");
    rule(&project, &export(&project, "--all")[..4], |_| "no_match");
    let reused = project.blindrun("run --reuse run --out second --json").json();
    assert!(reused["verdict"] == "fail" && bounds(&reused["arms"]["x"]["metrics"]["recall"]) == (0.5, 0.5));

    rule(&project, &export(&project, "--sample 2"), |_| "no_match");
    project.blindrun("run --reuse run --out third").rejects(&["audit by sample", "`compare`"]);
}

#[test]
fn a_draw_that_has_no_room_leaves_new_attempts_for_the_next() {
    let project = called_project("cases: [c00, c01, c02, c03]");
    rule(&project, &export(&project, "--sample 2"), |_| "no_match");
    project.blindrun("extend run --cases * --json").json();
    // The two rows come back with a further question, and fill the sheet.
    let again = export(&project, "--sample 2 --metric precision");
    assert_eq!(rule(&project, &again, |_| "false")["audit"]["attempts_outside"], 4);
    let rest = export(&project, "--sample 10");
    assert!(rest.len() == 6 && rule(&project, &rest, |_| "match")["audit"]["attempts_outside"] == 0);
}

#[test]
fn a_sample_for_precision_asks_whether_each_finding_is_true() {
    let project = project(&[("x", UNLISTED)], "");
    project.run(0);
    let rows = export(&project, "--sample 30 --metric precision");
    assert!(rows.iter().all(|row| row["evidence"].contains("is it true?")));
    let [low, _, high] = audited(&rule(&project, &rows, |_| "no_match"), "x", "precision");
    assert_eq!(((low, high), export(&project, "--sample 30").len()), ((0.0, 1.0), 30));

    let refuted = rule(&project, &rows, |_| "false");
    assert!(audited(&refuted, "x", "precision")[2] < 0.15 && audited(&refuted, "x", "false_positive_rate")[0] > 0.85);
    let accepted = rule(&project, &rows, |_| "new_defect");
    assert!(audited(&accepted, "x", "precision")[0] > 0.85 && audited(&accepted, "x", "false_positive_rate")[2] < 0.15);
}

#[test]
fn a_sample_needs_a_size_a_file_and_a_metric_that_it_can_estimate() {
    let project = project(&[("x", HIT)], "");
    project.run(0);
    project.blindrun("adjudicate run --sample 0 --export s.csv").rejects(&["--sample"]);
    project.blindrun("adjudicate run --sample 5").rejects(&["--export"]);
    project.blindrun("adjudicate run --sample 5 --all --export s.csv").rejects(&["--all"]);
    project.blindrun("adjudicate run --metric recall --export s.csv").rejects(&["--sample"]);
    project.blindrun("adjudicate run --sample 5 --metric latency_p50 --export s.csv").rejects(&["false_positive_rate"]);
    project.blindrun("adjudicate run --sample 5 --export absent/s.csv").rejects(&["absent/s.csv"]);
    assert_eq!(export(&project, "--sample 5").len(), 5);
}
