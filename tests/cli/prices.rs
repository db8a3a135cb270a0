//! Prices from a table in LiteLLM's format.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

/// Made-up models, in each shape that the public table has.
fn table() -> Value {
    let entry = |seller: &str, input: f64, more: Value| {
        let mut entry = json!({
            "litellm_provider": seller, "mode": "chat", "input_cost_per_token": input, "output_cost_per_token": 1e-5,
        });
        entry.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
        entry
    };
    let tier = |from: u64, input: f64| json!({"range": [from, from + 32_000], "input_cost_per_token": input, "output_cost_per_token": 2.0 * input});
    json!({
        "sample_spec": {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0, "mode": "one of: chat, embedding"},
        "mock-model": entry("openai", 2e-6, json!({
            "cache_read_input_token_cost": 2e-7,
            "input_cost_per_token_above_200k_tokens": 4e-6,
            "output_cost_per_token_above_200k_tokens": 1.5e-5,
            "input_cost_per_token_batches": 1e-6,
            "input_cost_per_token_above_200k_tokens_priority": 9e-5,
            "search_context_cost_per_query": {"search_context_size_low": 0.01},
            "regional_processing_uplift_multiplier_eu": 1.1,
        })),
        "azure/mock-model": entry("azure", 3e-6, json!({})),
        "claude-mock": entry("anthropic", 3e-6, json!({"cache_creation_input_token_cost_above_1hr": 7e-6})),
        "groq/open-70b": entry("groq", 1e-7, json!({})),
        "cerebras/open-70b": entry("cerebras", 8e-7, json!({})),
        "thinker": entry("openai", 1e-6, json!({"output_cost_per_reasoning_token": 4e-5, "cache_creation_input_token_cost": 0})),
        "stepped": {"mode": "chat", "tiered_pricing": [tier(0, 1e-6), tier(32_000, 2e-6), tier(64_000, 3e-6)]},
        "raised": entry("openai", 1e-6, json!({"scheduled_pricing": [
            {"effective_at": "2020-01-01T00:00:00Z", "input_cost_per_token": 5e-6},
            {"effective_at": "2999-01-01T00:00:00Z", "input_cost_per_token": 9e-6},
        ]})),
        "per-request": entry("openai", 1e-6, json!({"input_cost_per_request": 0.005})),
        "half-priced": {"mode": "chat", "input_cost_per_token": 1e-6},
        "unknown-price": entry("openai", 0.0, json!({"output_cost_per_token": 0})),
        "embedder": entry("openai", 1e-6, json!({"mode": "embedding"})),
    })
}

fn project(agents: &[&str], rest: &str) -> Project {
    let project = Project::new();
    project.write("model-prices.json", &table().to_string());
    project.experiment(agents, &format!("budget_usd: 50\narms: {{x: {{reviewer: m}}}}\n{rest}"));
    project
}

/// `prices show` opens no agent, so no address here is ever called.
fn shown(settings: &str, rest: &str) -> Outcome {
    project(&[&format!("m: {{kind: openai-chat, {settings}}}")], rest).blindrun("prices show --json")
}

#[track_caller]
fn price(settings: &str, rest: &str) -> Value {
    shown(settings, rest).exits(0).json()["prices"][0].clone()
}

#[test]
fn each_request_is_billed_at_the_tier_of_its_own_length() {
    let provider = Provider::start(|seen| {
        let (fresh, cached) = [(100_000, 100_000), (100_001, 100_000), (1_000, 0)][seen.index];
        Turn::json(review(&[])).usage(fresh, cached, 1_000)
    });
    let project = project(&[&format!("m: {}", provider.agent(Api::Chat))], "");
    project.blindrun("run --out run --yes --jobs 1").exits(0);
    let micro_usd = |call: &Value| (call["usage"]["usd"].as_f64().unwrap() * 1e6).round() as u64;
    // The long tier states no price for cached input, so that doubles as input does.
    let expected = [200_000 + 20_000 + 10_000, 400_004 + 40_000 + 15_000, 2_000 + 10_000];
    let mut billed = Vec::from_iter(project.calls("run").iter().map(micro_usd));
    billed.sort_by_key(|usd| expected.iter().position(|it| it == usd));
    assert_eq!(billed, expected);
}

#[test]
fn what_a_price_cannot_hold_is_rounded_up_or_refused() {
    assert_holds(&price("model: thinker", ""), json!({"price": {"cache_write": 1.0, "output": 40.0}}));
    assert_holds(&price("model: raised", ""), json!({"price": {"input": 5.0}}));
    let tiers = json!([{"over": 32_000, "input": 2.0, "output": 4.0}, {"over": 64_000, "input": 3.0, "output": 6.0}]);
    assert_holds(&price("model: stepped", ""), json!({"price": {"input": 1.0, "long_prompts": tiers}}));
    let claude = price("model: anthropic/claude-mock, base_url: 'http://localhost:1'", "");
    assert_holds(&claude, json!({"entry": "claude-mock", "price": {"cache_write": 3.75, "cache_write_1h": 7.0}}));
    let regional = price("model: mock-model, base_url: 'https://eu.api.openai.com/v1'", "");
    assert_holds(&regional, json!({"price": {"input": 2.2, "output": 11.0}}));

    for (model, why) in [
        ("per-request", "`input_cost_per_request`"),
        ("half-priced", "lacks a price"),
        ("unknown-price", "at 0"),
        ("embedder", "`embedding`"),
        ("sample_spec", "does not list it"),
    ] {
        shown(&format!("model: {model}"), "").rejects(&["blindrun.yaml:", "has no price", why]);
    }
}

#[test]
fn a_price_is_that_of_the_seller_who_is_called() {
    let entry = |settings: &str, rest: &str| price(settings, rest)["entry"].clone();
    assert_eq!(entry("model: mock-model", ""), "mock-model");
    assert_eq!(entry("model: mock-model, base_url: 'https://example.openai.azure.com/v1'", ""), "azure/mock-model");
    assert_eq!(entry("model: open-70b, base_url: 'https://api.groq.com/openai/v1'", ""), "groq/open-70b");
    shown("model: mock-model, base_url: 'https://api.groq.com/openai/v1'", "").rejects(&["not from groq"]);

    let elsewhere = "model: open-70b, base_url: 'https://models.example/v1'";
    shown(elsewhere, "").rejects(&["`cerebras/open-70b`, `groq/open-70b`", "priced_as"]);
    assert_eq!(entry(elsewhere, "priced_as: {open-70b: cerebras/open-70b}"), "cerebras/open-70b");
    shown(elsewhere, "priced_as: {open-70b: grok/open-70b}").rejects(&["no entry `grok/open-70b`", "`groq/open-70b`"]);
    shown("model: mock-modle", "").rejects(&["`mock-modle` has no price", "nearest names are `mock-model`"]);

    let typed = price("model: mock-model", "prices: {mock-model: {input: 9, output: 9}}");
    assert_eq!(typed, json!({"model": "mock-model", "entry": null, "price": {"input": 9.0, "output": 9.0}}));
    shown("model: mock-model", "price_table: gone.json").rejects(&["no price table at gone.json", "prices fetch"]);
    shown("model: mock-model", "price_table: blindrun.yaml").rejects(&["blindrun.yaml:1", "no price table"]);
}

#[test]
fn the_lock_pins_the_prices_that_are_used_and_needs_no_table() {
    let provider = Provider::start(|_| Turn::json(review(&[])).usage(1_000, 0, 1_000));
    let agents = [&format!("m: {}", provider.agent(Api::Chat)), "idle: {kind: openai, model: thinker}"];
    let project = project(&agents, "");
    project.blindrun("freeze").exits(0);
    let lock: Value = serde_json::from_str(&project.read("blindrun.lock")).unwrap();
    assert_eq!(Vec::from_iter(lock["experiment"]["prices"].as_object().unwrap().keys()), ["mock-model"]);

    let run = || {
        let outcome = project.blindrun("run --json --yes").exits(0);
        assert_eq!(outcome.json()["preregistered"], true);
        assert_eq!(bounds(&outcome.json()["arms"]["x"]["metrics"]["cost_per_attempt"]), (0.012, 0.012));
        outcome.stderr
    };
    let mut dearer = table();
    dearer["mock-model"]["input_cost_per_token"] = json!(3e-6);
    project.write("model-prices.json", &dearer.to_string());
    assert!(run().contains("the lock pins input 2,"));
    std::fs::remove_file(project.path("model-prices.json")).unwrap();
    assert!(!run().contains("the lock pins"));
    project.blindrun("check").exits(0);
    project.blindrun("extend latest --repeats 2 --yes").exits(0);

    project.append("blindrun.yaml", "prices: {mock-model: {input: 0, output: 0}}\n");
    project.blindrun("run --yes").rejects(&["drifted", "prices.mock-model"]);
}

#[test]
fn a_model_that_is_tried_from_the_command_line_is_priced_too() {
    let provider = Provider::start(|_| Turn::json(review(&[])).usage(1_000, 0, 1_000));
    let project = project(&["m: {kind: builtin}"], "");
    let tried = |model: &str| {
        project.blindrun(&format!(
            "run --json --yes --agent openai-chat:{model} --base-url {}",
            provider.base_url(Api::Chat)
        ))
    };
    let report = tried("mock-model").exits(0).json();
    assert_eq!(bounds(&report["arms"]["mock-model"]["metrics"]["cost_per_attempt"]), (0.012, 0.012));
    tried("mock-modle").rejects(&["`mock-model`", "--price"]);
}

/// Answers one request on loopback, and gives its address.
fn serve(status: &'static str, body: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/table.json", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
        write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    });
    url
}

#[test]
fn fetching_replaces_the_table_only_with_a_table() {
    let project = project(&["m: {kind: openai, model: mock-model}"], "price_table: shared/table.json");
    let fetch =
        |status, body: &str| project.blindrun(&format!("prices fetch --json --from {}", serve(status, body.into())));
    project.blindrun("prices show").rejects(&["prices fetch"]);
    assert_holds(
        &fetch("200 OK", &table().to_string()).exits(0).json(),
        json!({"file": "shared/table.json", "models": 12}),
    );

    fetch("200 OK", "<html>Sign in to this network</html>").rejects(&["no price table"]);
    fetch("200 OK", r#"{"error": "slow down"}"#).rejects(&["no price table"]);
    fetch("404 Not Found", &table().to_string()).rejects(&["404"]);
    let text = project.blindrun("prices show").exits(0).stdout;
    assert!(text.contains("over 200000 tokens: input 4, cached_input 0.4, output 15"), "{text}");
}
