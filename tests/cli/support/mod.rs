//! A scratch project, scripted agents, and ways to run the binary on them.

pub mod browser;
pub mod provider;
pub mod viewer;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

/// The defect of [`Project::case`], as its key words it and as a reviewer might.
pub const DEFECT: &str = "The refund handler subtracts the shipping fee twice, so customers are refunded too little.";
pub const HIT: &str = "The refund handler subtracts the shipping fee twice, so the customer is refunded too little.";
/// A remark that the key tolerates, and a claim that it does not list.
pub const TOLERATED: &str = "The currency rounding helper deserves a docstring explaining its banker's rounding mode.";
pub const UNLISTED: &str = "Session cookies lack the secure attribute, exposing login tokens over plain connections.";

/// Whether `program` is there. If not, the test says that it was skipped; under `CI=true` it fails.
pub fn needs(program: &str) -> bool {
    let paths = std::env::var_os("PATH").unwrap_or_default();
    let is_there = std::env::split_paths(&paths).any(|folder| folder.join(program).is_file());
    is_there || skip(&format!("`{program}` is not installed"))
}

/// Always false, for `return`ing early.
pub fn skip(why: &str) -> bool {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "this test cannot be skipped in CI: {why}");
    // Written past the test runner's capture, which would hide it.
    let _ = writeln!(std::io::stderr(), "skipped {}: {why}", std::thread::current().name().unwrap_or("a test"));
    false
}

/// A path in this repository.
pub fn shipped(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            // Not `fs::copy`, which would keep the modes of a read-only checkout.
            fs::write(target, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Interrupts `target`, a process ID or a negative group ID, until `child` has stopped, as an impatient user does.
pub fn interrupt_until_stopped(child: &mut Child, target: &str) {
    wait_until("it has stopped", || {
        signal("INT", target);
        child.try_wait().unwrap().is_some()
    });
}

pub fn signal(name: &str, target: &str) {
    Outcome::of(Command::new("sh").args(["-c", &format!("kill -{name} {target}")])).exits(0);
}

/// A review whose findings, `F1` and on, are blocking and have these texts.
pub fn review(texts: &[&str]) -> Value {
    let findings: Vec<Value> =
        texts.iter().enumerate().map(|(at, text)| json!({"id": format!("F{}", at + 1), "text": text})).collect();
    json!({"verdict": if texts.is_empty() { "clean" } else { "changes_required" }, "findings": findings})
}

/// A follow-up with these statuses by ID, and no new finding.
pub fn follow_up(closures: &[(&str, &str)]) -> Value {
    let closures: Vec<Value> =
        closures.iter().map(|(id, status)| json!({"id": id, "status": status, "reason": "looked"})).collect();
    json!({"closures": closures, "findings": []})
}

pub fn validation(outcome: &str) -> Value {
    json!({"outcome": outcome, "evidence": "a trace", "causality": "this change", "impact": "money"})
}

pub struct Project {
    folder: tempfile::TempDir,
}

impl Project {
    pub fn empty() -> Project {
        Project { folder: tempfile::tempdir().unwrap() }
    }

    /// A copy of a folder of this repository.
    pub fn copy_of(folder: &str) -> Project {
        let project = Project::empty();
        copy_folder(&shipped(folder), &project.path(""));
        project
    }

    /// A project with the one case `refund`.
    pub fn new() -> Project {
        let project = Project::empty();
        project.case("refund");
        project
    }

    /// Adds a case whose snapshots `a` and `b` have the defect `double-fee` and whose `c` is fixed.
    /// Each shows a file `state` that holds `one`, `two` or `three`, by which scripted agents tell them apart.
    pub fn case(&self, name: &str) -> &Project {
        let write = |path: &str, text: &str| self.write(&format!("corpus/{name}/{path}"), text);
        write(
            "task.yaml",
            "goal: Let shoppers return an order.\ncriteria: [{id: C1, text: The amount paid back is right.}]\n",
        );
        write("base/refund.py", "def refund(order):\n    raise NotImplementedError\n");
        for (snapshot, state, amount) in
            [("a", "one", "total - fee - fee"), ("b", "two", "total - 2 * fee"), ("c", "three", "total - fee")]
        {
            write(
                &format!("snapshots/{snapshot}/refund.py"),
                &format!("def refund(total, fee):\n    return {amount}\n"),
            );
            write(&format!("snapshots/{snapshot}/state"), &format!("{state}\n"));
        }
        let snapshots = "snapshots:\n  a: {defects: [double-fee]}\n  b: {defects: [double-fee]}\n  c: {defects: []}";
        let defects =
            format!("defects:\n  double-fee:\n    severity: P1\n    description: {DEFECT}\n    files: [refund.py]");
        write(
            "key.yaml",
            &format!(
                "format: 1\n{defects}\n{snapshots}\ntolerated: [{TOLERATED}]\npair: [a, c]\nsequence: [a, b, c]\n"
            ),
        )
    }

    /// Writes a shell script as an agent, and gives its entry for `agents:`. The request is in `$request`.
    pub fn agent(&self, name: &str, script: &str) -> String {
        self.write(&format!("agents/{name}/agent.sh"), &format!("request=$(cat)\n{script}\n"));
        format!("{name}: {{kind: command, simulated: true, dir: agents/{name}, command: [sh, \"{{dir}}/agent.sh\"]}}")
    }

    /// An agent that gives the first reply whose key fits: `ROLE`, or `ROLE.STATE` for one snapshot only.
    pub fn scripted(&self, name: &str, replies: &[(&str, Value)]) -> String {
        let answer = |(key, reply): &(&str, Value)| {
            let (role, state) = key.split_once('.').unwrap_or((key, "*"));
            format!("{state}:*'\"role\":\"{role}\"'*) {};;\n", printing(&reply.to_string()))
        };
        let answers: String = replies.iter().map(answer).collect();
        self.agent(name, &format!("case \"$(cat state 2>/dev/null):$request\" in\n{answers}*) exit 9;;\nesac"))
    }

    /// Writes `blindrun.yaml` with these agents, and `rest` as it is.
    pub fn experiment(&self, agents: &[&str], rest: &str) -> &Project {
        let has_sandbox = cfg!(target_os = "linux") || rest.contains("isolation:");
        let isolation = if has_sandbox { "" } else { "isolation: none\n" };
        self.write("blindrun.yaml", &format!("format: 1\n{isolation}agents:\n  {}\n{rest}\n", agents.join("\n  ")))
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, content: &(impl AsRef<[u8]> + ?Sized)) -> &Project {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn append(&self, path: &str, text: &str) -> &Project {
        self.write(path, &(self.read(path) + text))
    }

    /// The binary, to be run in the project's folder with these space-separated arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blindrun"));
        command.args(arguments.split_whitespace()).current_dir(self.folder.path()).stdin(Stdio::null());
        // No test may reach a real provider, or send a real key, because of the shell that it was started from.
        for name in ["OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"] {
            command.env_remove(name);
        }
        command
    }

    pub fn blindrun(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Runs the experiment into `run/`, expects this exit code, and gives the JSON report.
    #[track_caller]
    pub fn run(&self, code: i32) -> Value {
        self.blindrun("run --out run --json --yes").exits(code).json()
    }

    /// The stored calls of a run; none if it cannot be read yet.
    pub fn calls(&self, run: &str) -> Vec<Value> {
        self.blindrun(&format!("report {run} --format jsonl"))
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Runs git in the project's folder, and gives what it printed.
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
        Outcome::of(git.args(arguments).current_dir(self.folder.path())).exits(0).stdout.trim().to_owned()
    }
}

/// A shell command that prints `text`. It is spelt in octal, so that a scripted find does not trip the leak audit.
pub fn printing(text: &str) -> String {
    format!("printf '{}'", text.bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        assert_eq!(self.code, Some(code), "\nstderr:\n{}\nstdout:\n{:.4000}", self.stderr, self.stdout);
        self
    }

    /// Expects a rejection whose message holds each of `parts`.
    #[track_caller]
    pub fn rejects(self, parts: &[&str]) -> Outcome {
        for part in parts {
            assert!(self.stderr.contains(part), "no `{part}` in:\n{}", self.stderr);
        }
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// A metric's `low` and `high`.
#[track_caller]
pub fn bounds(metric: &Value) -> (f64, f64) {
    let round =
        |name: &str| (metric[name].as_f64().unwrap_or_else(|| panic!("no `{name}` in {metric}")) * 1e6).round() / 1e6;
    (round("low"), round("high"))
}

/// Expects `actual` to have every field that `expected` has, at any depth.
#[track_caller]
pub fn assert_holds(actual: &Value, expected: Value) {
    fn holds(actual: &Value, expected: &Value) -> bool {
        match expected {
            Value::Object(fields) => {
                fields.iter().all(|(name, field)| actual.get(name).is_some_and(|found| holds(found, field)))
            }
            _ => actual == expected,
        }
    }
    assert!(holds(actual, &expected), "expected {expected}\nin {actual:#}");
}
