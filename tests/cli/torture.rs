//! Kills at random moments, and a full disk. `just torture` raises the number of kills through `TORTURE_KILLS`.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::*;

/// All four modes, with a lone reviewer and a panel.
fn project() -> Project {
    let project = Project::new();
    project.append("corpus/refund/key.yaml", "oracle: {command: [grep, -q, three, state]}\n");
    let mut closed = follow_up(&[("F1", "closed")]);
    closed["criteria"] = json!([{"id": "C1", "status": "met", "evidence": "traced it"}]);
    let replies = [
        ("review.three", review(&[UNLISTED])),
        ("review", review(&[HIT])),
        ("follow_up.two", follow_up(&[("F1", "open")])),
        ("follow_up", closed),
    ];
    let agents = [
        project.scripted("r", &replies),
        project.scripted("v", &[("validate", validation("confirmed"))]),
        project.agent("a", "echo three > state; echo '{\"summary\": \"fixed\"}'"),
        "p: {kind: panel, agent: r, validator: v}".to_owned(),
    ];
    let arms = "arms: {lone: {reviewer: r, validator: v, author: a}, panel: {reviewer: p, validator: v, author: a}}";
    project.experiment(
        &agents.each_ref().map(String::as_str),
        &format!("modes: [single, paired, sequential, loop]\nrepeats: 2\n{arms}"),
    );
    std::fs::create_dir(project.path("tmp")).unwrap();
    project
}

fn command(project: &Project, arguments: &str) -> Command {
    let mut command = project.command(arguments);
    command.env("TMPDIR", project.path("tmp"));
    command
}

/// The report without what a lost call rightly changes: time and cost.
fn grades(project: &Project, run: &str) -> Value {
    fn strip(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|name, _| !name.starts_with("cost") && !name.starts_with("latency"));
            fields.values_mut().for_each(strip);
        }
    }
    let mut arms = project.blindrun(&format!("report {run} --json")).exits(0).json()["arms"].take();
    strip(&mut arms);
    arms
}

fn finished_steps(calls: &[Value]) -> Vec<String> {
    let finished = calls.iter().filter(|call| call["failure"]["kind"] != "lost");
    let mut steps: Vec<String> = finished.map(|call| format!("{} {}", call["unit"], call["step"])).collect();
    steps.sort();
    steps
}

fn expect_nothing_left(project: &Project) {
    let staging = project.path("tmp");
    let names_staging = |process: &std::fs::DirEntry| {
        let read =
            |file| String::from_utf8_lossy(&std::fs::read(process.path().join(file)).unwrap_or_default()).into_owned();
        (read("cmdline") + &read("environ") + &read("mountinfo")).contains(staging.to_str().unwrap())
    };
    wait_until("no process is left", || {
        !std::fs::read_dir("/proc").unwrap().flatten().any(|process| names_staging(&process))
    });
    wait_until("no staging folder is left", || staging.read_dir().unwrap().next().is_none());
}

struct Torturer {
    project: Project,
    random: fastrand::Rng,
    kills: usize,
}

impl Torturer {
    /// Starts a command, and kills it within `longest` unless it ends first. Says whether it was killed.
    fn strike(&mut self, arguments: &str, run: &str, longest: Duration) -> bool {
        let before = self.project.calls(run);
        let mut child = command(&self.project, arguments)
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(longest.mul_f64(self.random.f64()));
        child.kill().unwrap();
        let was_killed = child.wait().unwrap().code().is_none();
        self.kills += usize::from(was_killed);
        expect_nothing_left(&self.project);
        assert!(self.project.calls(run).starts_with(&before), "a stored call was lost or changed by `{arguments}`");
        was_killed
    }

    fn complete(&self, arguments: &str) -> Duration {
        let started = Instant::now();
        Outcome::of(&mut command(&self.project, arguments)).exits(0);
        started.elapsed()
    }
}

#[test]
fn a_run_that_is_killed_at_random_ends_in_the_grades_of_an_unbroken_one() {
    let wanted: usize = std::env::var("TORTURE_KILLS").map_or(6, |kills| kills.parse().unwrap());
    let mut torturer = Torturer { project: project(), random: fastrand::Rng::with_seed(1), kills: 0 };
    let running = torturer.complete("run --out whole");
    let (steps, unruled) = (finished_steps(&torturer.project.calls("whole")), grades(&torturer.project, "whole"));
    assert_holds(
        &unruled["panel"],
        json!({"sequences": {"passed": 2}, "loops": {"passed": 2}, "pairs": {"undecided": 2}}),
    );
    torturer.complete("adjudicate whole --export queue.csv");
    let queue = torturer.project.read("queue.csv");
    let ids: BTreeSet<String> =
        csv::Reader::from_reader(queue.as_bytes()).records().map(|row| row.unwrap()[0].to_owned()).collect();
    torturer
        .project
        .write("ruled.csv", &format!("id,ruling\n{}", String::from_iter(ids.iter().map(|id| format!("{id},false\n")))));
    let ruling = torturer.complete("adjudicate whole --import ruled.csv --by tester");
    let ruled = grades(&torturer.project, "whole");
    assert_eq!(ruled["panel"]["pairs"]["failed"], 2);

    for round in (0..).map(|round| format!("run{round}")) {
        let run = round.as_str();
        // A kill before the inputs are stored leaves no run, and says so.
        while torturer.strike(&format!("run --out {run}"), run, running)
            && torturer.project.blindrun(&format!("report {run}")).code != Some(0)
        {
            let _ = std::fs::remove_dir_all(torturer.project.path(run));
        }
        for _ in 0..3 {
            torturer.strike(&format!("resume {run}"), run, running / 2);
        }
        torturer.complete(&format!("resume {run}"));
        torturer.strike(&format!("regrade {run}"), run, ruling);
        assert_eq!(grades(&torturer.project, run), unruled);
        torturer.strike(&format!("adjudicate {run} --import ruled.csv --by tester"), run, ruling);
        torturer.complete(&format!("resume {run}"));
        assert!([&unruled, &ruled].contains(&&grades(&torturer.project, run)), "an import was half applied");
        torturer.complete(&format!("adjudicate {run} --import ruled.csv --by tester"));
        assert_eq!(
            (finished_steps(&torturer.project.calls(run)), grades(&torturer.project, run)),
            (steps.clone(), ruled.clone())
        );
        if torturer.kills >= wanted {
            break;
        }
    }
    println!("{} kills", torturer.kills);
}

#[test]
fn a_full_disk_gives_a_clear_error_and_the_run_resumes_elsewhere() {
    if !needs("bwrap") {
        return;
    }
    let project = Project::new();
    let noisy = project.agent("r", &format!("head -c 100000 /dev/urandom >&2; {}", printing(&review(&[]).to_string())));
    project.experiment(&[&noisy], "isolation: none\nrepeats: 10\narms: {x: {reviewer: r}}").write("small/.keep", "");
    let script = "\"$0\" run --out small/run; code=$?; cp -r small/run saved; exit $code";
    let mut on_small_disk = Command::new("bwrap");
    on_small_disk.args(["--dev-bind", "/", "/", "--size", "2000000", "--tmpfs"]).arg(project.path("small"));
    let outcome = Outcome::of(
        on_small_disk.args(["sh", "-c", script, env!("CARGO_BIN_EXE_blindrun")]).current_dir(project.path("")),
    );
    if outcome.stderr.starts_with("bwrap:") {
        skip(&outcome.stderr);
        return;
    }
    assert!(outcome.exits(70).stderr.contains("the disk is full"));
    let stored = project.calls("saved");
    assert!((1..30).contains(&stored.len()), "{}", stored.len());
    assert_eq!(project.blindrun("resume saved --json").exits(0).json()["arms"]["x"]["attempts"]["answered"], 30);
    assert!(project.calls("saved").starts_with(&stored));
    assert_eq!(finished_steps(&project.calls("saved")).len(), 30);
}
