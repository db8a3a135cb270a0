//! A run in store format 3, with its lock: models' answers, rulings that patch the grades, and an audit under way.

use super::fixture::assert_kept;
use crate::support::*;

/// A copy of the project, and the report that was printed for its run.
fn open() -> (Project, Value) {
    let project = Project::copy_of("tests/fixtures/format-3/audited");
    let printed = serde_json::from_str(&project.read("printed/report.json")).unwrap();
    (project, printed)
}

#[test]
fn reports_and_regrades_with_its_rulings_answers_and_audit() {
    let (project, printed) = open();
    std::fs::remove_dir_all(project.path("referee")).unwrap();
    let report = project.blindrun("report run --json").exits(0).json();
    for part in ["verdict", "arms", "gates", "ranking", "audit", "rulings", "changed_by_rulings", "judge", "assessor"] {
        assert_kept(&report[part], &printed[part]);
    }
    let regraded = project.blindrun("regrade run --corpus corpus --json").exits(0).json();
    for part in ["audit", "rulings", "keys", "preregistration"] {
        assert_kept(&regraded[part], &printed[part]);
    }
    assert!(project.blindrun("runs").exits(0).stdout.contains("PASS"));
}

#[test]
fn its_audit_can_be_finished() {
    let (project, _) = open();
    project.blindrun("adjudicate run --sample 8 --export sheet.csv").exits(0);
    let rows: Vec<_> = csv::Reader::from_path(project.path("sheet.csv")).unwrap().into_records().collect();
    let [Ok(blank)] = &rows[..] else { panic!("{rows:?}") };
    project.write("ruled.csv", &format!("id,ruling\n{},false\n", &blank[0]));
    let report = project.blindrun("adjudicate run --import ruled.csv --json").json();
    assert_holds(&report["audit"], json!({"draws": 1, "ruled": 8, "blank": 0}));
}

#[test]
fn its_lock_still_holds() {
    let (project, printed) = open();
    let report = project.blindrun("run --out new --yes --json").exits(0).json();
    assert_eq!(report["preregistration"]["lock"], printed["preregistration"]["lock"]);
    assert_eq!(report["preregistered"], true);
}
