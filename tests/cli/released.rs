//! What users stored with a release opens, whole, in every later one. See `tests/fixtures/README.md`.
//!
//! These are promises: when one fails, change the code, and neither the test nor its fixture.

mod audited;
mod fixture;
mod interface;

use crate::support::*;
use fixture::{Fixture, Opened, assert_kept};

/// Makes each promise a test of each fixture, so that a failure names both.
macro_rules! fixtures {
    ($($name:ident: $fixture:expr,)*) => {$(
        mod $name {
            use super::*;

            pub fn fixture() -> Fixture {
                Fixture { folder: stringify!($name).trim_start_matches("r#").replace('_', "-"), ..$fixture }
            }

            #[test]
            fn reports() {
                super::reports(&fixture());
            }

            #[test]
            fn resumes() {
                super::resumes(&fixture());
            }

            #[test]
            fn regrades() {
                super::regrades(&fixture());
            }

            #[test]
            fn compares_with_a_new_run() {
                super::compares_with_a_new_run(&fixture());
            }

            #[test]
            fn runs_as_preregistered() {
                super::runs_as_preregistered(&fixture());
            }
        }
    )*};
}

fixtures! {
    command: Fixture {
        is_sandboxed: true,
        exit: 1,
        ..Fixture::ending(json!({"mine": found(4, 4), "bot": found(1, 2)}))
    },
    command_killed: Fixture { owed_calls: 1, is_ungraded: true, ..Fixture::ending(json!({"mine": replayed()})) },
    models: Fixture {
        port: Some(24811),
        ..Fixture::ending(json!({"chat": found(1, 1), "responses": found(1, 1), "messages": found(1, 1)}))
    },
    models_interrupted: Fixture {
        port: Some(24812),
        owed_calls: 3,
        is_ungraded: true,
        ..Fixture::ending(json!({"chat": replayed(), "responses": replayed(), "messages": replayed()}))
    },
    model_over_budget: Fixture { port: Some(24813), owed_calls: 4, ..Fixture::ending(json!({"mine": found(4, 4)})) },
    judge: Fixture { port: Some(24814), ..Fixture::ending(json!({"bot": found(2, 2)})) },
    panel: Fixture {
        is_sandboxed: true,
        ..Fixture::ending(json!({"mine": {"defects": {"found": 1}, "panel": {"merges": 1}}}))
    },
    sequential: Fixture::ending(json!({"mine": replayed()})),
    r#loop: Fixture::ending(json!({"mine": {"loops": {"passed": 1, "repairs": 1, "stops": {"clear": 1}}}})),
    rulings: Fixture::ending(json!({"bot": found(3, 3), "quiet": found(0, 3)})),
    mined: Fixture::ending(json!({"mine": {"defects": {"found": 1}, "pairs": {"passed": 1}}})),
}

fn found(found: u32, expected: u32) -> Value {
    json!({"defects": {"found": found, "expected": expected}})
}

fn replayed() -> Value {
    json!({"sequences": {"passed": 1, "rounds": 2}})
}

fn reports(fixture: &Fixture) {
    let copy = fixture.open();
    let mut released = copy.released();
    if fixture.is_ungraded {
        // With no stored grades, the report names whichever matcher made them just now.
        released.as_object_mut().unwrap().remove("grader");
    }
    assert_kept(&copy.blindrun("report run --json").exits(0).json(), &released);
    assert_kept(&json!(copy.calls()), &json!(copy.released_calls()));
}

fn resumes(fixture: &Fixture) {
    let Some(copy) = fixture.open_to_call() else { return };
    // A run holds its own copy of its inputs.
    std::fs::remove_dir_all(copy.project.path("corpus")).unwrap();
    let _ = std::fs::remove_dir_all(copy.project.path("agents"));

    let report = copy.finish("run");
    assert_made(&copy, fixture.owed_calls);
    let paid = spent(&report) - spent(&copy.released());
    assert_eq!(paid, fixture.owed_calls as f64 * fixture::USD_PER_CALL);
    assert_kept(&report["preregistration"], &copy.released()["preregistration"]);
}

fn regrades(fixture: &Fixture) {
    let copy = fixture.open();
    let released = copy.released();
    // `--corpus` is refused unless the project's files still give the packets that the run stored.
    for keys in ["", "--corpus corpus"] {
        let exit = if fixture.owed_calls > 0 { 4 } else { fixture.exit };
        let report = copy.blindrun(&format!("regrade run {keys} --yes --json")).exits(exit).json();
        assert_eq!(report["regraded"], true);
        for fact in facts(&released) {
            assert_eq!(report.pointer(&fact), released.pointer(&fact), "{fact} after `regrade {keys}`");
        }
        assert_kept(&report["rulings"], &released["rulings"]);
        // Precedents that were saved after a run are part of the corpus's key, and not of the run's.
        if keys.is_empty() || released["rulings"] == json!([]) {
            assert_kept(&report["keys"], &released["keys"]);
        }
    }
    assert_made(&copy, 0);
}

fn compares_with_a_new_run(fixture: &Fixture) {
    let Some(copy) = fixture.open_to_call() else { return };
    if fixture.owed_calls > 0 {
        copy.finish("run");
    }
    copy.blindrun("regrade run --corpus corpus --yes").exits(fixture.exit);
    // Past the lock, so that drift fails only the test that is about it.
    copy.run_anew("--exploratory");

    for arm in fixture.arms.as_object().unwrap().keys() {
        // The old run keeps its own grader profile, which need not be the default any more.
        let outcome = copy.blindrun(&format!("compare run:{arm} new:{arm} --regrade --json"));
        // The new run may well be slower, which exits 1.
        assert!(matches!(outcome.code, Some(0 | 1)), "{outcome:?}");
        let comparison = outcome.json();
        let rows = comparison["dimensions"].as_array().unwrap();
        assert!(rows.iter().any(|row| row["dimension"] == "agent"), "{rows:?}");
        for row in rows.iter().filter(|row| row["dimension"] != "grader") {
            assert_eq!(row["standing"], "same", "arm {arm}: {row}");
        }
    }
}

fn runs_as_preregistered(fixture: &Fixture) {
    let Some(copy) = fixture.open_to_call() else { return };
    let (lock, released) = (copy.project.read("blindrun.lock"), copy.released());
    let report = copy.run_anew("");
    assert_eq!(report["preregistered"], true);
    assert_eq!(copy.project.read("blindrun.lock"), lock);
    if released["preregistered"] == true {
        assert_kept(&report["keys"], &released["keys"]);
        assert_eq!(report["preregistration"]["lock"], released["preregistration"]["lock"]);
    }
}

#[test]
fn a_released_lock_still_refuses_drift() {
    let edits = [
        ("blindrun.yaml", "repeats: 2\n"),
        ("grader.yaml", "thresholds: {found: 0.99}\n"),
        ("agents/reviewer/agent.sh", "true\n"),
        ("corpus/refund/key.yaml", "exhaustive: true\n"),
        ("corpus/refund/snapshots/c/refund.sh", "true\n"),
    ];
    for (file, line) in edits {
        let fixture = sequential::fixture();
        let copy = fixture.open();
        copy.project.append(file, line);
        copy.blindrun("run --out new").exits(2);
        // The edit itself is valid, so it was the lock that refused it.
        copy.blindrun("run --exploratory --dry-run").exits(0);
    }
}

#[test]
fn a_mined_case_gives_the_same_requests_and_its_oracle_still_proves_it() {
    let fixture = mined::fixture();
    let copy = fixture.open();
    for snapshot in ["a", "b"] {
        let request = copy.blindrun(&format!("case show refund --snapshot {snapshot} --json")).exits(0).json();
        assert_kept(&request, &copy.printed(&format!("request-{snapshot}.json")));
    }
    copy.blindrun("check --oracles").exits(0);
}

#[test]
fn a_released_run_renders_in_every_released_format() {
    let fixture = command::fixture();
    let copy = fixture.open();
    for format in ["text", "json", "md", "html", "csv", "junit", "jsonl"] {
        let rendered = copy.blindrun(&format!("report run --format {format}")).exits(0).stdout;
        assert!(rendered.contains("mine"), "the arm is not in the {format} report:\n{rendered}");
    }
}

/// Expects the run to hold every call that the release stored, and this many more answers.
#[track_caller]
fn assert_made(copy: &Opened, answers: usize) {
    let (calls, released) = (copy.calls(), copy.released_calls());
    let (kept, added) = calls.split_at_checked(released.len()).expect("stored calls are gone");
    assert_kept(&json!(kept), &json!(released));
    // A call that was in flight at a kill is stored now, as lost.
    let made = added.iter().filter(|call| call["failure"]["kind"] != "lost");
    assert_eq!(made.count(), answers, "{added:#?}");
    if let Some(provider) = &copy.provider {
        assert_eq!(provider.requests().len(), answers);
    }
}

fn spent(report: &Value) -> f64 {
    let payers = report["arms"].as_object().unwrap().values().chain([&report["judge"]]);
    payers.filter_map(|payer| payer["cost"]["usd"].as_f64()).sum()
}

/// Pointers to what neither a better matcher nor other statistics may change, since the findings are unmistakable.
fn facts(report: &Value) -> Vec<String> {
    let of_an_arm = [
        "attempts/answered",
        "defects/expected",
        "defects/found",
        "pairs/passed",
        "sequences/passed",
        "sequences/rounds",
        "loops/passed",
        "cost/usd",
    ];
    let arms = report["arms"].as_object().unwrap().keys();
    let of_arms = arms.flat_map(|arm| of_an_arm.map(|fact| format!("/arms/{arm}/{fact}")));
    let facts: Vec<String> = of_arms.chain(["/verdict", "/owed", "/failed"].map(str::to_owned)).collect();
    assert!(facts.iter().all(|fact| report.pointer(fact).is_some()), "{facts:?}");
    facts
}
