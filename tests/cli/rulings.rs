//! `adjudicate`: the exported queue, rulings and precedents.

use std::collections::BTreeMap;

use crate::recorded::{FOREIGN, recorded};
use crate::support::*;

type Row = BTreeMap<String, String>;

/// A run of two arms. Both make `UNLISTED` on `a`, and only the first makes `FOREIGN` there and `HIT` on `b`.
fn project() -> Project {
    let project = Project::new();
    let first = recorded(&project, "p", &[("a", &[FOREIGN, UNLISTED]), ("b", &[HIT]), ("c", &[UNLISTED])]);
    let second = recorded(&project, "q", &[("a", &[UNLISTED]), ("b", &[]), ("c", &[])]);
    project.experiment(&[&first, &second], "arms: {alpha: {reviewer: p}, omega: {reviewer: q}}").run(0);
    project
}

fn export(project: &Project, flags: &str) -> Vec<Row> {
    project.blindrun(&format!("adjudicate run --export queue.csv {flags}")).exits(0);
    csv::Reader::from_path(project.path("queue.csv")).unwrap().deserialize().map(Result::unwrap).collect()
}

/// Writes `ruled.csv`, with a row for each text: its ID, and then the cells for `ruling,defect,only_on`.
fn fill(project: &Project, rulings: &[(&str, &str)]) {
    let rows = export(project, "--all");
    let id = |text: &str| rows.iter().find(|row| row["finding"] == text).map_or("f-0", |row| &row["id"]);
    let lines: String = rulings.iter().map(|(text, cells)| format!("{},{cells}\n", id(text))).collect();
    project.write("ruled.csv", &format!("id,ruling,defect,only_on\n{lines}"));
}

#[track_caller]
fn rule(project: &Project, rulings: &[(&str, &str)]) -> Value {
    fill(project, rulings);
    project.blindrun("adjudicate run --import ruled.csv --by tester --json").exits(0).json()
}

fn report(project: &Project) -> Value {
    project.blindrun("report run --json").exits(0).json()
}

#[test]
fn the_queue_has_each_open_text_once_and_names_no_arm() {
    let project = project();
    let rows = export(&project, "");
    let mut found: Vec<(&str, &str)> = rows.iter().map(|row| (&*row["finding"], &*row["grade"])).collect();
    found.sort();
    assert_eq!(found, [(FOREIGN, "undecided on a"), (UNLISTED, "unlisted on a, unlisted on c")]);
    assert!(rows[0]["key"].contains(DEFECT));
    assert!(!["alpha", "omega"].iter().any(|arm| project.read("queue.csv").contains(arm)));
    assert_eq!(export(&project, "--all").len(), 3);
}

#[test]
fn rulings_settle_grades_and_record_who_and_when() {
    let project = project();
    assert_eq!(bounds(&report(&project)["arms"]["alpha"]["metrics"]["recall"]), (0.5, 1.0));
    let ruled = rule(&project, &[(FOREIGN, "match"), (UNLISTED, "false")]);
    assert_eq!(bounds(&ruled["arms"]["alpha"]["metrics"]["recall"]), (1.0, 1.0));
    assert_eq!(bounds(&ruled["arms"]["alpha"]["metrics"]["precision"]), (0.5, 0.5));
    assert_holds(
        &ruled["rulings"][0],
        json!({"case": "refund", "ruling": {"by": "tester", "defects": ["double-fee"]}}),
    );
    assert!(ruled["rulings"][0]["ruling"]["at"].as_str().unwrap().ends_with('Z'));
    assert_holds(
        &ruled["changed_by_rulings"][0],
        json!({"subject": "defect `double-fee`", "before": "undecided", "after": "found"}),
    );
    assert!(export(&project, "").is_empty());
    assert_eq!(project.blindrun("adjudicate run --import ruled.csv --json").exits(0).json(), ruled);
}

#[test]
fn any_grade_can_be_overruled_and_the_ruling_withdrawn() {
    let project = project();
    assert_eq!(rule(&project, &[(HIT, "no_match")])["arms"]["alpha"]["defects"]["found"], 0);
    assert_eq!(rule(&project, &[(HIT, "withdrawn")])["arms"]["alpha"]["defects"]["found"], 1);
}

#[test]
fn an_accepted_finding_changes_the_key_and_regrades_both_arms() {
    let project = project();
    let before = report(&project);
    let after = rule(&project, &[(UNLISTED, "new_defect,plain-cookies,a"), (UNLISTED, "false,,c")]);
    assert_ne!(before["keys"]["refund"], after["keys"]["refund"]);
    assert_holds(&after, json!({"regraded": true, "arms": {"omega": {"defects": {"expected": 3, "found": 1}}}}));
    assert_holds(&after["arms"]["alpha"], json!({"defects": {"expected": 3, "found": 2}}));
    assert_eq!(bounds(&after["arms"]["alpha"]["metrics"]["false_positive_rate"]).0, 0.333333);
}

#[test]
fn one_bad_row_keeps_every_ruling_out() {
    let project = project();
    let before = report(&project);
    let bad = [
        (UNLISTED, "maybe", "`maybe` is not a ruling"),
        (UNLISTED, "match,double-fe", "did you mean `double-fee`"),
        (UNLISTED, ",double-fee", "but for its `ruling`"),
        (UNLISTED, "false,double-fee", "yet one is named"),
        (UNLISTED, "false,,b", "not made on snapshot `b`"),
        (UNLISTED, "tolerated,,a", "holds on every snapshot"),
        (UNLISTED, "new_defect,double-fee", "already has"),
        (FOREIGN, "false", "two different rulings"),
        ("no finding's text", "false", "no finding with the ID"),
    ];
    for (text, cells, message) in bad {
        fill(&project, &[(FOREIGN, "match"), (text, cells)]);
        project.blindrun("adjudicate run --import ruled.csv").rejects(&["ruled.csv:3", message]);
    }
    assert_eq!(report(&project), before);
}

#[test]
fn a_sheet_comes_back_from_a_german_excel() {
    let project = project();
    let rows = export(&project, "");
    let line = |row: &Row| {
        let cells = if row["finding"] == FOREIGN { "Match ;Double-fee" } else { "FALSCH;" };
        format!("{};\"{}\";{cells};Prüfer;;\r\n", row["id"], row["finding"])
    };
    let text = format!(
        "Tabelle 1\r\nID;Finding;Ruling;Defect;By;;\r\n{};;;;;;\r\n",
        rows.iter().map(line).collect::<String>()
    );
    project.write("ruled.csv", &*encoding_rs::WINDOWS_1252.encode(&text).0);
    let ruled = project.blindrun("adjudicate run --import ruled.csv --json").exits(0).json();
    assert_eq!(bounds(&ruled["arms"]["alpha"]["metrics"]["precision"]), (0.5, 0.5));
    assert_eq!(ruled["rulings"][1]["ruling"]["by"], "Prüfer");
}

#[test]
fn ids_that_were_sorted_apart_from_their_findings_are_refused() {
    let project = project();
    let rows = export(&project, "");
    let line = |id: usize, text: usize| format!("{},\"{}\",false\n", rows[id]["id"], rows[text]["finding"]);
    project.write("ruled.csv", &format!("id,finding,ruling\n{}{}", line(0, 1), line(1, 0)));
    project.blindrun("adjudicate run --import ruled.csv").rejects(&["another row's finding"]);
}

#[test]
fn an_export_never_overwrites_unrecorded_work() {
    let project = project();
    fill(&project, &[(FOREIGN, "match")]);
    for file in ["ruled.csv", "blindrun.yaml"] {
        project.blindrun(&format!("adjudicate run --export {file}")).rejects(&["this file exists"]);
    }
    project.blindrun("adjudicate run --import ruled.csv").exits(0);
    project.blindrun("adjudicate run --export ruled.csv").exits(0);
}

#[test]
fn formulas_escapes_and_huge_findings_stay_text_and_can_be_ruled_on() {
    let (project, huge) = (Project::new(), "é".repeat(40_000));
    let agent =
        recorded(&project, "r", &[("a", &["=1+1", "@SUM(A1)\u{1b}[2J\r\n\"x\"", &huge]), ("b", &[]), ("c", &[])]);
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}").run(0);
    let mut sheet = csv::Writer::from_path(project.path("ruled.csv")).unwrap();
    sheet.write_record(["id", "finding", "ruling"]).unwrap();
    for row in export(&project, "") {
        assert!(
            row["finding"].starts_with(['\'', 'é'])
                && row["finding"].chars().count() < 32_767
                && !row["finding"].contains('\u{1b}')
        );
        sheet.write_record([&row["id"], &row["finding"], "false"]).unwrap();
    }
    sheet.flush().unwrap();
    let ruled = project.blindrun("adjudicate run --import ruled.csv --save --json").exits(0).json();
    let again = project.blindrun("run --out again --json").exits(0).json();
    assert_eq!([&ruled, &again].map(|report| bounds(&report["arms"]["x"]["metrics"]["precision"])), [(0.0, 0.0); 2]);
}

#[test]
fn saved_rulings_hold_for_a_later_run_and_change_the_digest_of_the_key() {
    let project = project();
    let before = report(&project);
    rule(&project, &[(FOREIGN, "match")]);
    project.blindrun("adjudicate run --save").exits(0);
    let path = "corpus/refund/rulings.yaml";
    project.write(path, &format!("# Checked twice.\n{}", project.read(path)));
    let ruled = rule(&project, &[(UNLISTED, "new_defect")]);
    assert_eq!(project.blindrun("adjudicate run --save --json").json()["saved"][0]["count"], 1);
    assert_eq!(project.blindrun("adjudicate run --save --json").json()["saved"], json!([]));
    assert!(project.read(path).starts_with("# Checked twice."));
    let later = project.blindrun("run --out later --json").exits(0).json();
    assert_eq!(later["arms"], ruled["arms"]);
    assert_ne!(later["keys"], before["keys"]);
}

#[test]
fn rulings_are_saved_only_to_the_case_that_was_reviewed() {
    let project = project();
    fill(&project, &[(FOREIGN, "match")]);
    project.append("corpus/refund/snapshots/a/refund.py", "# edited\n");
    project.blindrun("adjudicate run --import ruled.csv --save").rejects(&["refund.py in snapshot `a` has changed"]);
    assert_eq!(report(&project)["rulings"], json!([]));
    std::fs::rename(project.path("corpus"), project.path("elsewhere")).unwrap();
    project.blindrun("adjudicate run --save").rejects(&["--corpus"]);
}

#[test]
fn a_ruling_says_nothing_of_a_defect_that_the_key_gained_later() {
    let project = project();
    rule(&project, &[(UNLISTED, "no_match"), (FOREIGN, "match")]);
    let key = project.read("corpus/refund/key.yaml").replace("double-fee", "renamed");
    let key = key.replacen("defects:\n", &format!("defects:\n  cookies: {{description: \"{UNLISTED}\"}}\n"), 1);
    project.write("corpus/refund/key.yaml", &key.replace("a: {defects: [", "a: {defects: [cookies, "));
    let regraded = project.blindrun("regrade run --corpus corpus --json").exits(0).json();
    assert_holds(&regraded["arms"]["alpha"]["defects"], json!({"found": 2, "undecided": 1, "missed": 0}));
    assert_eq!(export(&project, "").iter().map(|row| &row["finding"]).collect::<Vec<_>>(), [FOREIGN]);
}
