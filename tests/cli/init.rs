//! The starter project, and the shipped experiment that it copies.

use crate::support::*;

#[test]
fn the_starter_project_runs_with_nothing_installed_and_says_that_no_model_was_involved() {
    let project = Project::empty();
    project.blindrun("init").exits(0);
    assert_eq!(project.read("blindrun.yaml"), std::fs::read_to_string(shipped("blindrun.yaml")).unwrap());
    let outcome = Outcome::of(project.command("run").env("PATH", "")).exits(0);
    assert!(outcome.stdout.contains("No model was involved"), "{}", outcome.stdout);
    assert_eq!(std::fs::read_dir(project.path("reports")).unwrap().count(), 1);
}

#[test]
fn init_overwrites_nothing() {
    let project = Project::empty();
    project
        .write("here/blindrun.yaml", "mine")
        .blindrun("init here")
        .rejects(&["here/blindrun.yaml", "already exists"]);
    assert!(project.read("here/blindrun.yaml") == "mine" && !project.path("here/corpus").exists());
}
