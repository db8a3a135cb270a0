//! `latest` in place of a run's folder.

use crate::support::*;

/// Runs with 1, 2 and 3 repeats, made in that order, whose names sort the other way.
fn project() -> Project {
    let project = Project::new();
    for (repeats, out) in [(1, "reports/z"), (2, "reports/nightly/m"), (3, "a")] {
        let arms = format!("repeats: {repeats}\narms: {{old: {{reviewer: r}}, new: {{reviewer: r}}}}");
        project.experiment(&["r: {kind: builtin}"], &arms).blindrun(&format!("run --out {out}")).exits(0);
    }
    project
}

fn repeats(project: &Project, run: &str) -> Value {
    project.blindrun(&format!("report {run} --json")).exits(0).json()["repeats"].clone()
}

#[test]
fn latest_is_the_run_that_began_last_whatever_was_touched_since() {
    let project = project();
    project.blindrun("regrade reports/z").exits(0);
    for (name, expected) in [("latest", 3), ("latest~1", 2), ("latest~2", 1), ("reports/latest", 2)] {
        assert_eq!(repeats(&project, name), expected, "{name}");
    }
    project.blindrun("report latest~3").rejects(&["only 3 runs are stored here"]);
    Project::new().blindrun("report latest").rejects(&["no run is stored here", "blindrun run"]);

    std::fs::rename(project.path("reports/z"), project.path("latest")).unwrap();
    assert_eq!(repeats(&project, "latest"), 1, "a real folder of that name wins");
}

#[test]
fn every_command_that_names_a_run_takes_it() {
    let project = project();
    for command in [
        "resume latest",
        "regrade latest",
        "adjudicate latest --export sheet.csv",
        "compare latest",
        "compare latest~1:old latest:new",
        "extend latest --repeats 4",
        "run --like latest --dry-run",
        "run --reuse latest --dry-run",
    ] {
        let outcome = project.blindrun(command).exits(0);
        assert!(outcome.stderr.contains("latest is a\n"), "{command}: {}", outcome.stderr);
    }
    assert_eq!(repeats(&project, "a"), 4);
    Project::new().blindrun("view latest").rejects(&["no run is stored here"]);
}

#[test]
fn a_damaged_newest_run_is_not_passed_over() {
    let project = project();
    project.write("reports/broken/run.sqlite", "not a store, and long enough to be taken for one's header");
    project.blindrun("report latest").rejects(&["reports/broken", "damaged"]);
}
