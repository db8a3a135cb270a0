//! The starter project, and the shipped experiment that it copies.

use crate::support::*;

#[test]
fn the_starter_project_ranks_its_reviewers_with_nothing_installed_and_says_that_they_are_recordings() {
    let project = Project::empty();
    project.blindrun("init").exits(0);
    assert_eq!(project.read("blindrun.yaml"), std::fs::read_to_string(shipped("blindrun.yaml")).unwrap());
    let outcome = Outcome::of(project.command("run").env("PATH", "")).exits(0);
    assert!(outcome.stdout.to_lowercase().contains("recorded"), "{}", outcome.stdout);
    assert_eq!(std::fs::read_dir(project.path("reports")).unwrap().count(), 1);
    let ranked = project.blindrun("report latest --json").exits(0).json()["ranking"]["arms"].take();
    assert_eq!([0, 1, 2].map(|at| ranked[at]["arm"].as_str().unwrap()), ["thorough", "narrow", "rules"]);
    let comparison = project.blindrun("compare latest:narrow latest:thorough --json").json();
    assert_eq!(comparison["metrics"]["recall"]["verdict"], "better");
}

#[test]
fn the_recordings_step_aside_for_a_case_of_ones_own_unless_a_gate_names_them() {
    let project = Project::empty();
    project.blindrun("init").exits(0);
    project.case("refund");
    let outcome = project.blindrun("run --cases refund --cases session-identity --json").exits(0);
    assert!(outcome.stderr.contains("arm thorough is left out") && outcome.json()["arms"].get("thorough").is_none());
    project.append("blindrun.yaml", "  - {metric: recall, arm: thorough, min: 0.1}\n");
    let report = project.blindrun("run --cases refund --json").exits(4).json();
    assert_eq!(report["arms"]["thorough"]["attempts"]["missing"], 3);
}

#[test]
fn the_starter_replays_one_case_as_a_pair_and_as_a_sequence() {
    if !cfg!(target_os = "linux") {
        return;
    }
    let project = Project::empty();
    project.blindrun("init").exits(0);
    let report = project.blindrun("run replay.yaml --json").exits(0).json();
    assert_holds(
        &report["arms"]["recorded-model"],
        json!({"pairs": {"passed": 1}, "sequences": {"passed": 1, "rounds": 2}}),
    );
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
