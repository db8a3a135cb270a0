//! Prices, budgets and rate limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::support::provider::{Api, Provider, Stop, Turn};
use crate::support::*;

/// An answer that costs $1 in [`project`].
fn dollar() -> Turn {
    Turn::json(review(&[])).usage(10, 0, 100)
}

/// A project that makes `calls` calls, each of which may cost $2: input is free, and a token of output a cent.
fn project(provider: &Provider, api: Api, calls: usize, rest: &str) -> Project {
    let project = Project::empty();
    project.write("corpus/sum/task.yaml", "goal: Add up the list.\n");
    project.write("corpus/sum/key.yaml", "format: 1\ndefects: {}\nsnapshots: {only: {defects: []}}\n");
    project.write("corpus/sum/snapshots/only/sum.py", "total = sum(items)\n");
    let agent = format!("m: {}", provider.agent_with(api, "max_tokens: 200, stream: true"));
    let prices = "prices: {mock-model: {input: 0, output: 10000}}";
    project.experiment(&[&agent], &format!("repeats: {calls}\n{prices}\narms: {{x: {{reviewer: m}}}}\n{rest}"));
    project
}

#[track_caller]
fn report(project: &Project, command: &str, code: i32) -> Value {
    project.blindrun(&format!("{command} --json --yes")).exits(code).json()
}

#[test]
fn a_paid_run_needs_a_budget_a_price_and_consent() {
    let provider = Provider::start(|_| dollar());
    let project = project(&provider, Api::Chat, 1, "");
    project.blindrun("run --yes").rejects(&["budget_usd"]);
    project.blindrun("run --budget-usd 5").rejects(&["--yes"]);
    project.write("blindrun.yaml", &project.read("blindrun.yaml").replace("{mock-model:", "{other-model:"));
    project.blindrun("run --yes --budget-usd 5").rejects(&["`mock-model` has no price"]);
    assert!(provider.requests().is_empty());
}

#[test]
fn a_failed_try_and_earlier_spend_count_against_the_budget() {
    let provider = Provider::start(|seen| match seen.index {
        0 => Turn::error(500, "api_error").usage(10, 0, 50).header("retry-after-ms", "1"),
        _ => dollar(),
    });
    let project = project(&provider, Api::Chat, 4, "budget_usd: 3");
    let stopped = report(&project, "run --out run --jobs 1", 4);
    assert_holds(&stopped["arms"]["x"], json!({"cost": {"usd": 3.5}, "attempts": {"planned": 4, "missing": 1}}));
    assert_eq!(stopped["stop"]["kind"], "budget_exhausted");
    report(&project, "resume run --budget-usd 3.5", 4);
    let resumed = report(&project, "resume run --budget-usd 5", 0);
    assert_holds(
        &resumed["arms"]["x"],
        json!({"cost": {"usd": 4.5, "unpriced_calls": 0}, "attempts": {"answered": 4}}),
    );
    assert_eq!(provider.requests().len(), 5);
}

#[test]
fn many_calls_at_once_overshoot_the_budget_by_less_than_one_request() {
    let provider = Provider::start(|_| dollar().after(Duration::from_millis(30)));
    let report = report(&project(&provider, Api::Anthropic, 60, "budget_usd: 10.5"), "run --jobs 50", 4);
    assert_holds(&report["arms"]["x"], json!({"cost": {"usd": 11.0}, "attempts": {"answered": 11, "missing": 49}}));
    assert!(provider.requests().iter().all(|seen| seen.in_flight <= 5));
}

#[test]
fn an_answer_with_no_usage_passes_no_cost_gate_and_is_not_free_even_after_a_resume() {
    for api in Api::ALL {
        let provider = Provider::start(|_| dollar().no_usage());
        let project = project(&provider, api, 3, "budget_usd: 4\ngates: [{metric: cost_per_attempt, max: 99}]");
        assert_eq!(report(&project, "run --out run", 4)["arms"]["x"]["attempts"]["answered"], 2);
        report(&project, "resume run", 4);
        assert_eq!(provider.requests().len(), 2);
        let arm = report(&project, "resume run --budget-usd 9", 3)["arms"]["x"].take();
        assert_holds(
            &arm,
            json!({"cost": {"usd": 0.0, "unpriced_calls": 3}, "metrics": {"cost_per_attempt": {"high": null}}}),
        );
    }
}

#[test]
fn an_answer_that_breaks_off_is_asked_for_again_and_its_cost_is_unknown() {
    let broken = [
        dollar().stop(Stop::BrokenOff),
        dollar().stop(Stop::BrokenOff).streamed(false),
        dollar().stop(Stop::Overloaded),
    ];
    std::thread::scope(|scope| {
        for (api, turn) in Api::ALL.into_iter().flat_map(|api| broken.clone().map(|turn| (api, turn))) {
            scope.spawn(move || {
                let provider = Provider::start(move |seen| if seen.index == 0 { turn.clone() } else { dollar() });
                let project = project(&provider, api, 1, "budget_usd: 9");
                project.run(0);
                let usage = project.calls("run")[0]["usage"].take();
                let charged = usage["usd"].as_f64().unwrap() + usage["assumed_usd"].as_f64().unwrap();
                assert!(usage["priced"] == false && (charged - 3.0).abs() < 1e-9, "{usage}");
            });
        }
    });
}

#[test]
fn a_call_that_was_lost_in_flight_counts_against_the_budget() {
    let provider = Provider::start(|seen| dollar().after(Duration::from_secs(if seen.index == 1 { 600 } else { 0 })));
    let project = project(&provider, Api::Chat, 2, "budget_usd: 2");
    let mut run = project.spawn("run --out run --yes --jobs 1");
    wait_until("the second call is in flight", || provider.requests().len() == 2);
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(report(&project, "resume run", 4)["stop"]["kind"], "budget_exhausted");
    assert_holds(
        &report(&project, "resume run --budget-usd 3", 0)["arms"]["x"]["cost"],
        json!({"usd": 2.0, "unpriced_calls": 1}),
    );
}

#[test]
fn waiting_for_a_rate_limit_is_kept_apart_from_latency_and_from_the_timeout() {
    let provider = Provider::start(|seen| match seen.index {
        0 | 1 => Turn::error(429, "rate_limit_error").header("retry-after", "2"),
        _ => dollar().after(Duration::from_millis(200)),
    });
    let project = project(&provider, Api::Anthropic, 1, "budget_usd: 9\ntimeout: 4s");
    let latency = bounds(&project.run(0)["arms"]["x"]["metrics"]["latency_p50"]).0;
    let call = project.calls("run").remove(0);
    assert!((0.2..4.0).contains(&latency) && call["waited"].as_f64().unwrap() >= 4.0, "{call}");
    assert_holds(&call["usage"], json!({"usd": 1.0, "priced": true}));
    assert!(provider.requests().windows(2).all(|pair| pair[1].at - pair[0].at >= Duration::from_secs(2)));
}

#[test]
fn retries_are_bounded_and_fail_only_their_own_call() {
    let provider = Provider::start(|seen| match seen.index {
        0..3 => Turn::error(529, "overloaded_error").header("retry-after-ms", "1"),
        _ => dollar(),
    });
    let report = report(&project(&provider, Api::Anthropic, 2, "budget_usd: 9\nretries: 2"), "run --jobs 1", 4);
    assert_holds(&report["arms"]["x"]["attempts"], json!({"failed": 1, "answered": 1}));
    assert_eq!(provider.requests().len(), 4);
}

#[test]
fn a_bad_key_a_spent_quota_or_an_unknown_model_stops_the_run_at_once_and_it_resumes() {
    for (status, name, kind) in [
        (401, "invalid_api_key", "bad_key"),
        (429, "insufficient_quota", "quota_exhausted"),
        (404, "model_not_found", "unavailable"),
    ] {
        let is_mended = Arc::new(AtomicBool::new(false));
        let mended = Arc::clone(&is_mended);
        let provider =
            Provider::start(move |_| if mended.load(Ordering::SeqCst) { dollar() } else { Turn::error(status, name) });
        let project = project(&provider, Api::Responses, 30, "budget_usd: 99");
        let stopped = report(&project, "run --out run --jobs 4", 4);
        assert_holds(
            &stopped,
            json!({"stop": {"kind": kind}, "arms": {"x": {"attempts": {"failed": 0, "missing": 30}}}}),
        );
        assert!(provider.requests().len() <= 4);
        is_mended.store(true, Ordering::SeqCst);
        assert_holds(
            &report(&project, "resume run", 0)["arms"]["x"]["cost"],
            json!({"usd": 30.0, "unpriced_calls": 0}),
        );
    }
}

#[test]
fn a_server_that_is_not_running_stops_the_run_and_costs_nothing() {
    // Bound but not listening, so that the port stays ours and refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let provider = Provider::start(|_| dollar());
    let project = project(&provider, Api::Chat, 30, "budget_usd: 99\nretries: 0");
    let (open, closed) = (format!("127.0.0.1:{}", provider.port), closed.local_addr().unwrap().to_string());
    let report = project.write("blindrun.yaml", &project.read("blindrun.yaml").replace(&open, &closed)).run(4);
    assert!(report["stop"]["message"].as_str().unwrap().contains(&format!("cannot connect to http://{closed}")));
    assert_holds(&report["arms"]["x"], json!({"attempts": {"missing": 30}, "cost": {"usd": 0.0, "unpriced_calls": 0}}));
}

#[test]
fn concurrency_backs_off_until_the_provider_keeps_up() {
    let provider = Provider::start(|seen| match seen.in_flight {
        ..=3 => dollar().after(Duration::from_millis(20)),
        _ => Turn::error(429, "rate_limit_error").header("retry-after-ms", "1"),
    });
    let report = report(&project(&provider, Api::Chat, 100, "budget_usd: 999\nretries: 9"), "run --jobs 40", 0);
    assert_eq!(report["arms"]["x"]["attempts"]["answered"], 100);
    assert!(provider.requests().len() < 200, "{}", provider.requests().len());
}
