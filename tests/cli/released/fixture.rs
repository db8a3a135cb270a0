//! A temporary copy of a fixture, with the mock that its models were run against.

use crate::support::provider::{Api, Provider, Seen, Turn};
use crate::support::*;

pub const FIXTURES: &str = "tests/fixtures/format-1";

/// What each scripted agent reports, and what the mock's usage comes to at the fixtures' prices.
pub const USD_PER_CALL: f64 = 0.25;

/// The fixtures' own finding. It is spelt out here because they cannot follow a change to the shared one.
const FINDING: &str = "The refund handler subtracts the shipping fee twice, so the customer is refunded too little.";

#[derive(Default)]
pub struct Fixture {
    pub folder: String,
    /// Where its lock and its run expect their model.
    pub port: Option<u16>,
    pub is_sandboxed: bool,
    /// It was stopped before any grades were stored.
    pub is_ungraded: bool,
    pub owed_calls: usize,
    /// The exit code, and some of the report's `arms`, once it is complete.
    pub exit: i32,
    pub arms: Value,
}

impl Fixture {
    pub fn ending(arms: Value) -> Fixture {
        Fixture { arms, ..Fixture::default() }
    }

    pub fn open(&self) -> Opened<'_> {
        let project = Project::copy_of(&format!("{FIXTURES}/{}", self.folder));
        Opened { fixture: self, project, provider: self.port.map(|port| Provider::on_port(port, answer)) }
    }

    /// None if its agents cannot run here.
    pub fn open_to_call(&self) -> Option<Opened<'_>> {
        (!self.is_sandboxed || cfg!(target_os = "linux") && needs("bwrap")).then(|| self.open())
    }
}

fn answer(seen: &Seen) -> Turn {
    let is_defective = ["fee - fee", "2 * fee"].iter().any(|sum| seen.prompt().contains(sum));
    let reply = match seen.role() {
        "review" if is_defective => review(&[FINDING]),
        "review" => review(&[]),
        "validate" => validation("confirmed"),
        // It closes only in a third turn, so a resumed replay passes only if its conversation was restored.
        "follow_up" => follow_up(&[("F1", if seen.prompts().len() == 3 { "closed" } else { "open" })]),
        "judge" => json!({"reason": "the same fault", "decision": "yes"}),
        _ => return Turn::error(400, "invalid_request_error"),
    };
    Turn::json(reply).usage(1_000, 0, 100)
}

pub struct Opened<'a> {
    fixture: &'a Fixture,
    pub project: Project,
    pub provider: Option<Provider>,
}

impl Opened<'_> {
    /// Runs the binary with the variables that the release was given.
    pub fn blindrun(&self, arguments: &str) -> Outcome {
        let address = self.provider.as_ref().map(|provider| ("ANTHROPIC_BASE_URL", provider.base_url(Api::Anthropic)));
        Outcome::of(self.project.command(arguments).env("HANG", "no").envs(address))
    }

    /// Runs the project into `new/`, expects it to end as the fixture should, and gives the report.
    #[track_caller]
    pub fn run_anew(&self, flags: &str) -> Value {
        let outcome = self.blindrun(&format!("run --out new --yes --json {flags}"));
        if self.is_over_budget() {
            outcome.exits(4);
            return self.finish("new");
        }
        self.complete(outcome)
    }

    /// Resumes `run`, with the same expectation.
    #[track_caller]
    pub fn finish(&self, run: &str) -> Value {
        let budget = if self.is_over_budget() { "--budget-usd 20" } else { "" };
        self.complete(self.blindrun(&format!("resume {run} {budget} --yes --json")))
    }

    #[track_caller]
    fn complete(&self, outcome: Outcome) -> Value {
        let report = outcome.exits(self.fixture.exit).json();
        assert_kept(&report, &json!({"owed": 0, "failed": 0, "arms": self.fixture.arms}));
        report
    }

    fn is_over_budget(&self) -> bool {
        self.released()["stop"]["kind"] == "budget_exhausted"
    }

    pub fn printed(&self, file: &str) -> Value {
        serde_json::from_str(&self.project.read(&format!("printed/{file}"))).unwrap()
    }

    /// The release's report of the stored run.
    pub fn released(&self) -> Value {
        self.printed("report.json")
    }

    pub fn released_calls(&self) -> Vec<Value> {
        json_lines(&self.project.read("printed/calls.jsonl"))
    }

    pub fn calls(&self) -> Vec<Value> {
        json_lines(&self.blindrun("report run --format jsonl").exits(0).stdout)
    }
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Expects every field of `released`, at any depth, to be in `now` with the same value. Objects may have gained fields.
#[track_caller]
pub fn assert_kept(now: &Value, released: &Value) {
    let mut losses = Vec::new();
    find_losses("", now, released, &mut losses);
    assert!(losses.is_empty(), "\n{}", losses.join("\n"));
}

fn find_losses(path: &str, now: &Value, released: &Value, losses: &mut Vec<String>) {
    // These are sentences for people, which may be reworded.
    let is_prose = ["/ineligible_because/", "/grading_changes/"].iter().any(|list| path.starts_with(list))
        || path.starts_with("/gates/") && path.ends_with("/description");
    match (now, released) {
        (Value::Object(now), Value::Object(released)) => {
            for (name, released) in released {
                match now.get(name) {
                    Some(now) => find_losses(&format!("{path}/{name}"), now, released, losses),
                    None => losses.push(format!("{path}/{name} is gone")),
                }
            }
        }
        (Value::Array(now), Value::Array(released)) if now.len() == released.len() => {
            for (at, (now, released)) in now.iter().zip(released).enumerate() {
                find_losses(&format!("{path}/{at}"), now, released, losses);
            }
        }
        // The last digits of a limit depend on the platform's mathematics.
        (Value::Number(_), Value::Number(_)) if (now.as_f64().unwrap() - released.as_f64().unwrap()).abs() < 1e-9 => {}
        (Value::String(_), Value::String(_)) if is_prose => {}
        _ if now == released => {}
        _ => losses.push(format!("{path} was {released}, and is now {now}")),
    }
}
