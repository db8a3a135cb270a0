//! The viewer on loopback, and the page in a real browser.

mod browser;
mod rulings;
mod scale;

use crate::support::viewer::Viewer;
use crate::support::*;

/// A run whose gate is inconclusive only because of `finding`. The arm that it does not cover makes other claims.
fn undecided_by(finding: &str) -> Project {
    let project = Project::new();
    let gated = project.scripted("gated", &[("review.three", review(&[])), ("review", review(&[HIT, finding]))]);
    let others = ["Logging is too chatty.", "Imports are unsorted.", "Timezones drift at night.", "Builds are slow."];
    let free = project.scripted("free", &[("review", review(&others))]);
    let arms = "arms: {spare-arm: {reviewer: free}, gated-arm: {reviewer: gated}}";
    let gates = "gates: [{metric: false_positive_rate, arm: gated-arm, max: 0}]";
    project.experiment(&[&gated, &free], &format!("repeats: 2\n{arms}\n{gates}")).run(3);
    project
}

fn stored_report(project: &Project) -> Value {
    project.blindrun("report run --json").exits(0).json()
}

#[test]
fn a_request_without_the_token_or_from_elsewhere_reads_and_writes_nothing() {
    let project = undecided_by(UNLISTED);
    let (viewer, other_launch) = (Viewer::start(&project), Viewer::start(&project));
    let (own, address) = (viewer.own_headers(), &viewer.address);
    let ruling = json!({"id": viewer.state()["queue"]["items"][0]["id"], "decision": "false"}).to_string();
    let refused = [
        format!("Host: {address}"),
        format!("Host: {address}\r\nAuthorization: Bearer {}", other_launch.token),
        own.replace("127.0.0.1", "rebound.invalid"),
        format!("{own}\r\nOrigin: http://{}", other_launch.address),
        format!("{own}\r\nOrigin: null"),
    ];
    for headers in refused {
        for request in ["GET /", "GET /api/state", "GET /api/packet?case=refund&snapshot=a", "POST /api/rulings"] {
            let (status, body) = viewer.send(request, &headers, &ruling);
            assert!(status == 403 && !body.contains("refund"), "{request} with {headers}: {status}");
        }
    }
    assert_eq!(stored_report(&project)["rulings"], json!([]));
    assert_eq!(viewer.send("POST /api/rulings", &format!("{own}\r\nOrigin: http://{address}"), &ruling).0, 200);
}

#[test]
fn the_queue_hides_the_arm_and_starts_with_what_could_settle_a_gate() {
    let project = undecided_by(UNLISTED);
    let queue = Viewer::start(&project).state()["queue"].take();
    assert_eq!((&queue["total"], &queue["items"][0]["text"]), (&json!(5), &json!(UNLISTED)));
    assert!(
        queue["items"][0]["id"].as_str() > queue["items"][1]["id"].as_str(),
        "the shuffle alone would put it first"
    );
    assert!(!["gated", "spare", "free"].iter().any(|name| queue.to_string().contains(name)), "{queue}");
}

#[test]
fn a_ruling_moves_the_verdict_and_withdrawing_it_moves_it_back() {
    let project = undecided_by(UNLISTED);
    let viewer = Viewer::start(&project);
    let id = viewer.state()["queue"]["items"][0]["id"].take();
    for (decision, verdict) in [("false", "fail"), ("withdrawn", "inconclusive"), ("tolerated", "pass")] {
        assert_eq!(viewer.rule(&id, decision).0, 200);
        assert_eq!(viewer.state()["overview"]["outline"]["verdict"]["text"], verdict.to_uppercase());
        assert_eq!(stored_report(&project)["verdict"], verdict);
    }
    assert_eq!(viewer.rule(&json!("f-unknown"), "false").0, 409);
}

/// Whether `run/report.html` is the page of the run as it is.
fn has_current_page(project: &Project) -> bool {
    project.read("run/report.html") == project.blindrun("report run --format html").exits(0).stdout
}

#[cfg(unix)]
#[test]
fn however_the_viewer_ends_the_runs_page_is_brought_up_to_date() {
    let project = undecided_by(UNLISTED);
    let endings = [("INT", Some(0), "false"), ("TERM", Some(130), "tolerated"), ("HUP", Some(130), "false")];
    // Tests that are themselves run under `nohup` pass that on, and the viewer would never end.
    let is_under_nohup = std::process::Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap().success();
    let can_hang_up = !is_under_nohup || skip("its hang-up step cannot run under nohup");
    for (name, code, decision) in endings.into_iter().filter(|(name, ..)| can_hang_up || *name != "HUP") {
        let viewer = Viewer::start(&project);
        assert_eq!(viewer.rule(&viewer.card("refund", UNLISTED)["id"], decision).0, 200);
        assert!(!has_current_page(&project));
        let (ended, printed) = viewer.stop(name);
        assert_eq!((ended, printed.lines().last()), (code, Some("rulings recorded: 1")), "{name}");
        assert!(has_current_page(&project), "{name}");
    }
    let killed = Viewer::start(&project);
    killed.rule(&killed.card("refund", UNLISTED)["id"], "tolerated");
    killed.stop("KILL");
    assert!(!has_current_page(&project));
    let _restarted = Viewer::start(&project);
    assert!(has_current_page(&project));
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_the_viewer_outlives_its_terminal() {
    let project = undecided_by(UNLISTED);
    let mut command = std::process::Command::new("nohup");
    command.args([env!("CARGO_BIN_EXE_blindrun"), "view", "run"]).current_dir(project.path(""));
    let viewer = Viewer::of(command);
    signal("HUP", &viewer.child.id().to_string());
    assert_eq!(viewer.state()["queue"]["total"], 5);
    assert_eq!(viewer.stop("INT").0, Some(0));
}

/// A run that is going, and whose last call waits for a file `go`.
fn held_up() -> (Project, std::process::Child) {
    let project = Project::new();
    let wait = format!("grep -q three state && until [ -e '{}' ]; do sleep 0.1; done", project.path("go").display());
    let agent = project.agent("r", &format!("{wait}; {}", printing(&review(&[UNLISTED]).to_string())));
    let running = project.experiment(&[&agent], "isolation: none\narms: {x: {reviewer: r}}").spawn("run --out run");
    wait_until("two calls have ended", || project.calls("run").len() == 2);
    (project, running)
}

#[test]
fn the_viewer_follows_a_running_experiment_and_takes_rulings_once_it_has_ended() {
    let (project, mut running) = held_up();
    let viewer = Viewer::start(&project);
    let state = viewer.state();
    let (status, why) = viewer.rule(&state["queue"]["items"][0]["id"], "false");
    project.write("go", "");
    assert_eq!(running.wait().unwrap().code(), Some(0));

    assert_eq!(state["overview"]["outline"]["verdict"]["text"], "INCOMPLETE");
    assert!(status == 409 && why.contains("another process is writing this run"), "{why}");
    assert_eq!(viewer.state()["overview"]["outline"]["verdict"]["text"], "DONE");
    assert_eq!(viewer.rule(&state["queue"]["items"][0]["id"], "false").0, 200);
}

#[test]
fn a_port_in_use_and_a_folder_without_a_run_are_refused() {
    let project = undecided_by(UNLISTED);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    project.blindrun(&format!("view run --port {}", taken.local_addr().unwrap().port())).rejects(&["another `--port`"]);
    project.blindrun("view corpus").rejects(&["there is no run here"]);
}
