//! Killing a worker, the server and the coordinator in the middle of a replay.

use super::cluster::{Cluster, Process, was_begun};
use crate::support::*;

const WORKER: &str = "--allow-unisolated --jobs 1";

/// A replay whose reviewer logs each start, needs its home to answer, and holds its second turn until `go` exists.
fn replay() -> Project {
    let project = Project::new();
    let [first, second, third] = [review(&[HIT]), follow_up(&[("F1", "open")]), follow_up(&[("F1", "closed")])]
        .map(|reply| printing(&reply.to_string()));
    let [starts, go] = ["starts", "go"].map(|name| project.path(name).display().to_string());
    let script = format!(
        "cat state >> '{starts}'\necho >> \"$HOME/turns\"\ncase $(($(wc -l < \"$HOME/turns\"))) in\n\
         1) {first};;\n2) until [ -e '{go}' ]; do sleep 0.2; done; {second};;\n3) {third};;\nesac"
    );
    let agents = [project.agent("r", &script), project.scripted("v", &[("validate", validation("confirmed"))])];
    let rest = "isolation: none\nmodes: [sequential]\narms: {x: {reviewer: r, validator: v}}";
    project.write("starts", "").experiment(&[&agents[0], &agents[1]], rest);
    project
}

/// A coordinator whose replay is in its second turn.
fn held(cluster: &Cluster, project: &Project, flags: &str) -> Process {
    let coordinator = cluster.start(&mut cluster.command(project, &format!("run --out run {flags}")));
    wait_until("the second turn has begun", || project.read("starts").contains("two"));
    coordinator
}

/// Expects a passed replay in which the agent was started exactly as often as the store says.
#[track_caller]
fn passed(project: &Project, second_turn: &[&str]) {
    let report = project.blindrun("report run --json").exits(0).json();
    assert_holds(&report["arms"]["x"], json!({"sequences": {"passed": 1}}));
    let calls = project.calls("run");
    let tries = calls.iter().filter(|call| call["step"] == "turn-2" && was_begun(call));
    assert_eq!(Vec::from_iter(tries.map(|call| call["failure"]["kind"].as_str().unwrap_or("ok"))), second_turn);
    assert_eq!(project.read("starts"), format!("one\n{}three\n", "two\n".repeat(second_turn.len())));
}

#[test]
fn a_killed_workers_call_is_recorded_as_lost_and_made_again_by_another_with_its_context() {
    let (Some(cluster), project) = (Cluster::with_folder(), replay()) else { return };
    let mut first = cluster.worker(WORKER, &[]);
    let mut coordinator = held(&cluster, &project, "--lost-after 15s");
    let _second = cluster.worker(WORKER, &[]);
    first.kill();
    project.write("go", "");
    coordinator.exits(0);
    assert!(coordinator.said().contains("is recorded as lost"));
    passed(&project, &["lost", "ok"]);
}

#[test]
fn an_interrupted_worker_finishes_its_call_first() {
    let (Some(cluster), project) = (Cluster::with_folder(), replay()) else { return };
    let mut first = cluster.worker(WORKER, &[]);
    let mut coordinator = held(&cluster, &project, "");
    Outcome::of(std::process::Command::new("sh").args(["-c", &format!("kill {}", first.child.id())])).exits(0);
    first.until_it_says("finishing the calls in flight");
    project.write("go", "");
    first.exits(0);
    let _second = cluster.worker(WORKER, &[]);
    coordinator.exits(0);
    passed(&project, &["ok"]);
}

#[test]
fn a_call_that_ends_while_the_server_is_dead_is_not_made_again() {
    let (Some(mut cluster), project) = (Cluster::with_folder(), replay()) else { return };
    let _workers = [(); 2].map(|()| cluster.worker(WORKER, &[]));
    let mut coordinator = held(&cluster, &project, "");
    cluster.server = None;
    project.write("go", "");
    wait_until("the call has ended", || cluster.receipts().len() == 3);
    cluster.start_server();
    coordinator.exits(0);
    passed(&project, &["ok"]);
}

#[test]
fn a_call_that_ends_while_the_coordinator_is_dead_is_collected_even_if_the_server_forgot_it() {
    let (Some(mut cluster), project) = (Cluster::with_folder(), replay()) else { return };
    let workers = [(); 2].map(|()| cluster.worker(WORKER, &[]));
    held(&cluster, &project, "").kill();
    project.write("go", "");
    wait_until("the call has ended", || cluster.receipts().len() == 3);
    project.blindrun("resume run").rejects(&["left with 1 of its calls", "--temporal", "--abandon"]);

    drop(workers);
    cluster.replace_server();
    let _worker = cluster.worker(WORKER, &[]);
    cluster.blindrun(&project, "resume run").exits(0);
    passed(&project, &["ok"]);
}

#[test]
fn a_lost_call_that_no_worker_began_is_known_to_have_cost_nothing() {
    let (Some(mut cluster), project) = (Cluster::with_folder(), Project::new()) else { return };
    let [begun, go] = ["begun", "go"].map(|name| project.path(name).display().to_string());
    let script = format!("touch '{begun}'; until [ -e '{go}' ]; do sleep 0.2; done; echo '{}'", review(&[]));
    let rest = "isolation: none\nmodes: [paired]\narms: {x: {reviewer: r}}";
    project.experiment(&[&project.agent("r", &script)], rest);
    let worker = cluster.worker(WORKER, &[]);
    let coordinator = cluster.start(&mut cluster.command(&project, "run --out run --jobs 2"));
    wait_until("one of the two calls has begun", || project.path("begun").exists());
    drop((coordinator, worker));
    cluster.replace_server();
    let _worker = cluster.worker(WORKER, &[]);
    cluster.blindrun(project.write("go", ""), "resume run").exits(0);
    let lost = project.calls("run").into_iter().filter(|call| call["failure"]["kind"] == "lost");
    let mut priced = Vec::from_iter(lost.map(|call| call["usage"]["priced"] == true));
    priced.sort();
    assert_eq!(priced, [false, true]);
}

#[test]
fn resuming_waits_for_a_call_that_a_worker_is_still_making() {
    let (Some(cluster), project) = (Cluster::with_s3(), replay()) else { return };
    let _worker = cluster.worker(WORKER, &[]);
    held(&cluster, &project, "").kill();
    let mut resumed = cluster.start(&mut cluster.command(&project, "resume run"));
    resumed.until_it_says("run: ");
    project.write("go", "");
    resumed.exits(0);
    passed(&project, &["ok"]);
}

#[test]
fn a_run_can_abandon_its_workers_and_go_on_alone() {
    let (Some(cluster), project) = (Cluster::with_folder(), replay()) else { return };
    let worker = cluster.worker(WORKER, &[]);
    held(&cluster, &project, "").kill();
    drop((worker, cluster));
    project.write("go", "").blindrun("resume run --abandon").exits(0);
    passed(&project, &["lost", "ok"]);
}
