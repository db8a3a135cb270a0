//! The steps of the GitHub Action, on a pull request's merge in a real repository.

use std::process::Command;

use crate::support::*;

struct PullRequest(Project);

impl PullRequest {
    /// The base's reviewer finds the defect of each of 12 cases, and its lock is committed.
    fn open() -> Option<PullRequest> {
        if !shipped("action").exists() {
            skip("a packaged crate has no action");
            return None;
        } else if !(cfg!(target_os = "linux") && needs("bash") && needs("jq")) {
            return None;
        }
        let project = Project::empty();
        for n in 1..=12 {
            project
                .case(&format!("refund-{n}"))
                .append(&format!("corpus/refund-{n}/task.yaml"), &format!("notes: {n}\n"));
        }
        let agent = project.scripted("mine", &[("review.three", review(&[])), ("review", review(&[HIT]))]);
        project.experiment(&[&agent], "arms: {mine: {reviewer: mine}}").write(".gitignore", "/runner\n");
        project.blindrun("freeze").exits(0);
        project.git(&["init", "-q", "-b", "main"]);
        project.git(&["add", "."]);
        project.git(&["commit", "-qm", "Start"]);
        project.git(&["branch", "topic"]);
        // The base moves on after the branch is made, as it does under `base.sha`.
        project.append("agents/mine/agent.sh", "# later\n").git(&["commit", "-qam", "Move on"]);
        Some(PullRequest(project))
    }

    /// Pushes what `edit` does, and checks out the merge as GitHub does.
    fn push(&self, edit: impl FnOnce(&Project) -> &Project) {
        self.0.git(&["switch", "-q", "topic"]);
        edit(&self.0);
        self.0.git(&["add", "."]);
        self.0.git(&["commit", "-qm", "Edit"]);
        self.0.git(&["switch", "-q", "--detach", "main"]);
        self.0.git(&["merge", "-q", "--no-ff", "-X", "theirs", "-m", "Merge", "topic"]);
    }

    fn step(&self, name: &str, variables: &[(&str, &str)]) -> (Outcome, String) {
        let project = self.0.write("runner/output", "").write("runner/summary", "");
        let binary = std::path::Path::new(env!("CARGO_BIN_EXE_blindrun")).parent().unwrap();
        let mut step = Command::new(shipped(&format!("action/{name}.sh")));
        step.current_dir(project.path(""))
            .env("PATH", format!("{}:{}", binary.display(), std::env::var("PATH").unwrap()));
        step.envs(
            [("RUNNER_TEMP", "runner"), ("GITHUB_OUTPUT", "runner/output"), ("GITHUB_STEP_SUMMARY", "runner/summary")]
                .map(|(name, path)| (name, project.path(path))),
        );
        step.env("GITHUB_ACTION_PATH", shipped("")).envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
        step.envs([
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("EXPERIMENT", "blindrun.yaml"),
            ("REVIEWER_PATHS", "agents/mine\n"),
        ]);
        (Outcome::of(step.envs(variables.iter().copied())), project.read("runner/output"))
    }
}

#[test]
fn nothing_runs_unless_the_pull_request_itself_changes_the_reviewer() {
    let Some(request) = PullRequest::open() else { return };
    request.push(|project| project.write("README.md", "Words.\n"));
    let (_, outputs) = request.step("changes", &[]);
    assert!(outputs.contains("result=unchanged") && !outputs.contains("install=true"), "{outputs}");
    request.step("changes", &[("REVIEWER_PATHS", "agents/mine\nagents/mien")]).0.rejects(&["agents/mien"]);
    assert!(
        request.step("changes", &[("GITHUB_EVENT_NAME", "pull_request_target")]).0.exits(2).stdout.contains("secrets")
    );
    assert!(request.step("compare", &[("MARGIN", "0.5")]).0.exits(2).stdout.contains("are the same"));
    let (_, outputs) = request.step("changes", &[("GITHUB_EVENT_NAME", "push")]);
    assert!(outputs.contains("install=true") && !outputs.contains("changed=true"), "{outputs}");

    request.push(|project| project.write("agents/mine/notes.txt", "More.\n"));
    let (_, outputs) = request.step("changes", &[]);
    assert!(outputs.contains("changed=true") && outputs.contains("baseline-key=blindrun-"), "{outputs}");
}

#[test]
fn under_a_committed_lock_a_loss_fails_an_open_margin_fails_and_the_baseline_is_paid_for_once() {
    let Some(request) = PullRequest::open() else { return };
    request.push(|project| project.write("agents/mine/notes.txt", "More.\n"));
    let (outcome, outputs) = request.step("compare", &[("MARGIN", "0.01")]);
    assert!(outcome.exits(3).stderr.contains("exploratory") && outputs.contains("result=inconclusive"), "{outputs}");
    request.step("compare", &[("MARGIN", "0.5")]).0.exits(0);

    request.push(|project| {
        project.scripted("mine", &[("review", review(&[]))]);
        project
    });
    let (outcome, outputs) = request.step("compare", &[("MARGIN", "")]);
    let shown = format!("{}{}{}", outcome.stdout, outcome.stderr, request.0.read("runner/summary"));
    assert!(outcome.code == Some(1) && outputs.contains("result=failed") && shown.contains("recall"), "{shown}");
    assert!(!shown.contains("double-fee") && !shown.contains("shipping fee"), "{shown}");
    let work = request.0.path("runner/blindrun").read_dir().unwrap().next().unwrap().unwrap().path();
    let calls = request.0.calls(&work.join("baseline").to_string_lossy());
    assert_eq!((calls.len(), calls.iter().filter(|call| call["reused_from"].is_string()).count()), (72, 36));

    let experiment = request.0.read("blindrun.yaml");
    request.push(|project| project.write("blindrun.yaml", &experiment.replace("[sh,", "[sh, -e,")));
    assert!(request.step("compare", &[("MARGIN", "")]).0.exits(2).stdout.contains("edits agents or arms"));
    request.push(|project| project.write("blindrun.yaml", &experiment));

    request.push(|project| project.append("blindrun.yaml", "repeats: 2\n"));
    let (outcome, outputs) = request.step("compare", &[("MARGIN", "")]);
    outcome.rejects(&["drifted", "`repeats`"]);
    assert!(outputs.contains("result=error") && !outputs.contains("complete"), "{outputs}");
}
