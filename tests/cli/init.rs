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
fn runs_are_kept_out_of_git_also_where_there_is_a_gitignore_with_no_last_newline() {
    let project = Project::empty();
    project.write("old/.gitignore", "secret").git(&["init", "-q"]);
    project.blindrun("init old").exits(0);
    project.blindrun("init new --corpus real").exits(0);
    let paths = ["old/secret", "old/reports/first/run.sqlite", "new/reports/first/run.sqlite"];
    assert_eq!(project.git(&[&["check-ignore"], &paths[..]].concat()), paths.join("\n"));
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

#[test]
fn the_real_corpus_is_written_as_addresses_hashes_and_confirmed_keys() {
    let project = Project::empty();
    project.blindrun("init --corpus real").exits(0);
    let (mut defective, mut controls, mut proved) = (0, 0, 0);
    for case in project.path("corpus").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        assert_eq!(case.read_dir().unwrap().count(), 2, "{case:?}");
        let [commits, key] = ["commits.yaml", "key.yaml"].map(|name| std::fs::read_to_string(case.join(name)).unwrap());
        assert!(
            commits.contains("url: https://")
                && commits.contains("digests:")
                && !key.contains("draft:")
                && !key.contains("oracle:"),
            "{case:?}"
        );
        *if key.contains("description:") { &mut defective } else { &mut controls } += 1;
        proved += u32::from(commits.contains("evidence: proved") && !commits.contains("evidence: blamed"));
    }
    assert!(defective >= 40 && controls >= 15 && proved >= 25, "{defective}, {controls}, {proved}");
}
