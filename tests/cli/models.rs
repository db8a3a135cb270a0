//! The API agents, against a scripted provider.

use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

#[test]
fn every_format_gives_the_same_grades_tokens_and_cost_plain_or_streamed() {
    for (api, stream) in Api::ALL.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let provider = Provider::start(|seen| {
            let findings: &[&str] = if seen.prompt().contains("three") { &[] } else { &[HIT] };
            Turn::json(review(findings)).usage(100, 900, 50)
        });
        let agent = format!("m: {}", provider.agent_with(api, &format!("stream: {stream}")));
        let rest =
            "budget_usd: 99\nprices: {mock-model: {input: 1, cached_input: 0.1, output: 5}}\narms: {x: {reviewer: m}}";
        let arm = Project::new().experiment(&[&agent], rest).run(0)["arms"]["x"].take();
        assert_holds(&arm["cost"], json!({"input_tokens": 3_000, "output_tokens": 150, "unpriced_calls": 0}));
        assert_eq!(bounds(&arm["metrics"]["cost_per_attempt"]), (0.00044, 0.00044));
        assert_eq!(bounds(&arm["metrics"]["recall"]), (1.0, 1.0));
    }
}
