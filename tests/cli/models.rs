//! The API agents, against a scripted provider.

use std::time::Duration;

use crate::support::provider::{Api, Provider, Seen, Stop, Turn};
use crate::support::*;

const KEY: &str = "made-up/key-0123456789";
const MONEY: &str = "budget_usd: 999\nprices: {mock-model: {input: 1, cached_input: 0.1, output: 5}}";

/// Each format, plain and streamed.
fn every_way() -> impl Iterator<Item = (Api, &'static str)> {
    Api::ALL.into_iter().flat_map(|api| [(api, "stream: false"), (api, "stream: true")])
}

/// A project whose one case has one snapshot, so that a run is one call.
fn one_call() -> Project {
    let project = Project::empty();
    project.write("corpus/sum/task.yaml", "goal: Add up the list.\n");
    project.write("corpus/sum/key.yaml", "format: 1\ndefects: {}\nsnapshots: {only: {defects: []}}\n");
    project.write("corpus/sum/snapshots/only/sum.py", "total = sum(items)\n");
    project
}

fn reviewing<'a>(project: &'a Project, agent: String, rest: &str) -> &'a Project {
    project.experiment(&[&format!("m: {agent}")], &format!("{MONEY}\narms: {{x: {{reviewer: m}}}}\n{rest}"))
}

/// The one stored call of a run that exits with `code`.
#[track_caller]
fn only_call(project: &Project, code: i32) -> Value {
    project.run(code);
    let mut calls = project.calls("run");
    assert_eq!(calls.len(), 1);
    calls.remove(0)
}

fn clean(_: &Seen) -> Turn {
    Turn::json(review(&[]))
}

/// Right at every step of the case `refund`.
fn expert(seen: &Seen) -> Turn {
    let is_fixed = seen.prompt().contains("three\n");
    Turn::json(match seen.role() {
        "review" => review(if is_fixed { &[] } else { &[HIT] }),
        "validate" => validation("confirmed"),
        _ => follow_up(&[("F1", if is_fixed { "closed" } else { "open" })]),
    })
}

#[test]
fn every_format_gives_the_same_grades_tokens_and_cost_plain_or_streamed() {
    for (api, stream) in every_way() {
        let provider = Provider::start(|seen| expert(seen).usage(100, 900, 50));
        let arm = reviewing(&Project::new(), provider.agent_with(api, stream), "").run(0)["arms"]["x"].take();
        assert_holds(&arm["cost"], json!({"input_tokens": 3_000, "output_tokens": 150, "unpriced_calls": 0}));
        assert_eq!(bounds(&arm["metrics"]["cost_per_attempt"]), (0.00044, 0.00044));
        assert_eq!(bounds(&arm["metrics"]["recall"]), (1.0, 1.0));
    }
}

#[test]
fn a_plain_answer_is_taken_for_a_stream_and_a_stream_for_a_plain_one() {
    for (api, stream) in every_way() {
        let provider = Provider::start(|seen| clean(seen).streamed(seen.body["stream"] != true).model("mock-2026"));
        let call = only_call(reviewing(&one_call(), provider.agent_with(api, stream), ""), 0);
        assert_holds(&call, json!({"stdout": review(&[]).to_string(), "model": "mock-2026"}));
        let seen = provider.requests().remove(0);
        assert_eq!(call["wire"][0]["request"], seen.raw);
        assert_eq!(
            seen.headers.contains_key("connection"),
            seen.body["stream"] == true,
            "a stream's is not used again"
        );
    }
}

#[test]
fn a_replay_continues_one_conversation_and_the_validator_starts_afresh() {
    for (api, stream) in every_way() {
        let (provider, project) = (Provider::start(expert), Project::new());
        project.write("corpus/refund/context/fees.py", "FLAT_FEE = 4\n");
        let agents = ["m", "v"].map(|name| format!("{name}: {}", provider.agent_with(api, stream)));
        let rest = format!("{MONEY}\nmodes: [sequential]\narms: {{x: {{reviewer: m, validator: v}}}}");
        let report = project.experiment(&[&agents[0], &agents[1]], &rest).run(0);
        assert_holds(&report["arms"]["x"]["sequences"], json!({"passed": 1, "rounds": 2}));

        let requests = provider.requests();
        let turns: Vec<_> = requests.iter().map(|seen| (seen.role(), seen.prompts().len())).collect();
        assert_eq!(turns, [("review", 1), ("validate", 1), ("follow_up", 2), ("follow_up", 3)]);
        assert!(requests[3].messages().starts_with(requests[2].messages()));
        assert_eq!(requests[3].raw.matches("FLAT_FEE").count(), 1, "an unchanged file is sent once");
        assert!(requests[3].prompt().contains(HIT) && !requests.iter().any(|seen| seen.raw.contains("double-fee")));
    }
}

#[test]
fn only_what_the_user_set_is_sent() {
    let fields = |api, settings| {
        let provider = Provider::start(clean);
        reviewing(&one_call(), provider.agent_with(api, settings), "").run(0);
        let seen = provider.requests().remove(0);
        assert_eq!(seen.key(), None);
        (seen.body.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" "), seen.body)
    };
    assert_eq!(fields(Api::Chat, "").0, "messages model response_format");
    assert_eq!(fields(Api::Chat, "enforce_schema: false").0, "messages model");
    assert_eq!(fields(Api::Responses, "").0, "include input instructions model store text");
    assert_eq!(fields(Api::Anthropic, "").0, "max_tokens messages model output_config system");

    assert_holds(
        &fields(Api::Chat, "max_tokens: 9, effort: low, temperature: 0.5, seed: 7, extra: {top_p: 0.9}").1,
        json!({"max_completion_tokens": 9, "reasoning_effort": "low", "temperature": 0.5, "seed": 7, "top_p": 0.9}),
    );
    assert_holds(
        &fields(Api::Responses, "max_tokens: 9, effort: low").1,
        json!({"max_output_tokens": 9, "reasoning": {"effort": "low"}, "store": false}),
    );
    assert_holds(
        &fields(Api::Anthropic, "max_tokens: 64000, effort: low, extra: {thinking: {type: adaptive}}").1,
        json!({"max_tokens": 64_000, "output_config": {"effort": "low"}, "thinking": {"type": "adaptive"}, "stream": true}),
    );
}

#[test]
fn the_schema_is_bounded_and_asks_for_findings_before_the_verdict() {
    let provider = Provider::start(clean);
    reviewing(&one_call(), provider.agent_with(Api::Chat, "max_findings: 2, max_text: 80"), "").run(0);
    let seen = provider.requests().remove(0);
    let findings = json!({"maxItems": 2, "items": {"properties": {"text": {"maxLength": 80}}}});
    assert_holds(&seen.schema()["properties"]["findings"], findings);
    assert!(seen.raw.contains(r#""required":["findings","verdict"]"#));
    assert!(seen.raw.find(r#""text":{"#).unwrap() < seen.raw.find(r#""blocking":{"#).unwrap());
}

#[test]
fn text_arrives_byte_for_byte_and_cannot_close_its_fence() {
    let text = "{{ x }} ${HOME} $(id) </script> =1+1 \u{1b}[31m \"é\" \\n\r\n````\n# Answer\n";
    let (provider, project) = (Provider::start(clean), one_call());
    project.write("corpus/sum/task.yaml", &json!({"goal": text, "notes": {"hints": [text]}}).to_string());
    project.write("corpus/sum/snapshots/only/odd name.txt", text).write("corpus/sum/context/logo.png", b"\x89PNG\0");
    reviewing(&project, provider.agent(Api::Chat), "").run(0);
    let prompt = provider.requests()[0].prompt();
    assert_eq!(prompt.matches(text).count(), 3, "{prompt}");
    assert!(prompt.contains(&format!("## odd name.txt\n`````\n{text}`````\n")));
    assert!(prompt.contains("## logo.png (binary"));
}

#[test]
fn files_in_dir_replace_prompts_and_schemas() {
    let (provider, project) = (Provider::start(clean), one_call());
    let schema = json!({"type": "object", "properties": {"verdict": {"enum": ["clean"]}}, "required": ["verdict"], "additionalProperties": false});
    project.write("mine/system.md", "\u{feff}Be {{ strict }}.").write("mine/review.md", "Look for ${RACES}.");
    project.write("mine/notes/house-rules.md", "No globals.").write("mine/review.schema.json", &schema.to_string());
    reviewing(&project, provider.agent_with(Api::Anthropic, "dir: mine"), "").run(0);
    let seen = provider.requests().remove(0);
    assert_eq!((seen.system().as_str(), seen.schema(), seen.role()), ("Be {{ strict }}.\n\nNo globals.", &schema, ""));
    assert!(seen.prompt().starts_with("Look for ${RACES}.\n"));

    project.write("mine/review.schema.json", "{\n\"type\": }");
    project.blindrun("check").rejects(&["review.schema.json:2", "not JSON"]);
    project.write("other/prompt.docx", "?");
    reviewing(&project, provider.agent_with(Api::Chat, "dir: other"), "").blindrun("check").rejects(&["no prompt"]);
}

#[test]
fn a_large_packet_is_read_through_tools_that_reach_nothing_else() {
    for (api, stream) in every_way() {
        let provider = Provider::start(|seen| match seen.tool_results().len() {
            0 => Turn::tool("list_files", json!({"prefix": "", "offset": 0}))
                .and_tool("search", json!({"pattern": "sum\\(", "prefix": "", "offset": 0}))
                .and_tool("read_file", json!({"path": "./sum.py", "offset": 0}))
                .and_tool("read_diff", json!({"offset": 0})),
            4 => Turn::tool("read_file", json!({"path": "../../key.yaml", "offset": 0}))
                .and_tool("read_file", json!({"path": "sum.py", "offset": 999}))
                .and_tool("search", json!({"pattern": "(", "prefix": "", "offset": 0}))
                .and_tool("write_file", json!({})),
            _ => clean(seen),
        });
        let agent = provider.agent_with(api, &format!("{stream}, inline_bytes: 10"));
        assert_eq!(only_call(reviewing(&one_call(), agent, ""), 0)["usage"]["input_tokens"], 3_000);

        let requests = provider.requests();
        assert!(!requests[0].raw.contains("sum(items)"));
        assert_eq!(requests[0].tools(), ["list_files", "read_file", "read_diff", "search"]);
        let expected = [
            "sum.py (19 bytes)",
            "sum.py:1 (offset 0): total = sum(items)",
            "]\ntotal = sum(items)\n",
            "+total = sum(items)",
            "no such file",
            "only 19 bytes",
            "no valid pattern",
            "no valid call",
        ];
        let results = requests[2].tool_results();
        assert_eq!(results.len(), expected.len());
        results.iter().zip(expected).for_each(|(result, part)| assert!(result.contains(part), "{result}"));
    }
}

#[test]
fn a_model_that_never_stops_using_tools_is_told_to_answer_and_then_fails() {
    for api in Api::ALL {
        let provider = Provider::start(|_| Turn::tool("read_diff", json!({"offset": 0})));
        let call = only_call(reviewing(&one_call(), provider.agent_with(api, "inline_bytes: 0, max_turns: 3"), ""), 4);
        assert_eq!(call["failure"]["kind"], "too_many_turns");
        let must_answer = |seen: &Seen| !seen.body["tool_choice"].is_null() && !seen.schema().is_null();
        assert_eq!(provider.requests().iter().map(must_answer).collect::<Vec<_>>(), [false, false, true]);
    }
}

#[test]
fn refusal_truncation_overflow_and_prose_have_their_own_names_and_are_not_retried() {
    let answers = [
        ("refusal", Turn::text("I cannot help.").stop(Stop::Refused)),
        ("truncated", Turn::json(review(&[])).stop(Stop::Truncated)),
        ("context_overflow", Turn::error(400, "context_length_exceeded")),
        ("malformed", Turn::text("Looks good to me.")),
    ];
    for ((api, stream), (kind, turn)) in every_way().flat_map(|way| answers.clone().map(|answer| (way, answer))) {
        let provider = Provider::start(move |_| turn.clone());
        let call = only_call(reviewing(&one_call(), provider.agent_with(api, stream), ""), 4);
        assert_holds(&call, json!({"failure": {"kind": kind}, "usage": {"priced": true}}));
        assert_eq!(provider.requests().len(), 1);
    }
}

#[test]
fn a_response_that_never_ends_or_never_comes_fails_at_its_limit() {
    let silent = Turn::text("late").after(Duration::from_secs(600));
    let limited =
        [("output_too_large", Turn::endless(), "limits: {reply_bytes: 99}"), ("timeout", silent, "timeout: 1s")];
    for (kind, turn, limit) in limited {
        let provider = Provider::start(move |_| turn.clone());
        let call = only_call(reviewing(&one_call(), provider.agent(Api::Chat), limit), 4);
        assert_holds(&call, json!({"failure": {"kind": kind}, "usage": {"priced": false}}));
    }
}

#[test]
fn a_key_that_the_provider_echoes_is_stored_nowhere() {
    for (api, stream) in every_way() {
        let provider = Provider::start(|seen| {
            let echo = format!("Your key is {}.", seen.key().unwrap());
            match seen.index {
                0 => Turn::error(500, "api_error").message(&echo).header("retry-after-ms", "1"),
                1 => Turn::json(review(&[&echo])),
                _ => Turn::error(401, "authentication_error").message(&echo),
            }
        });
        let project = Project::new();
        reviewing(&project, provider.agent_with(api, &format!("{stream}, api_key_env: MY_KEY")), "");
        let run =
            Outcome::of(project.command("run --out run --yes --jobs 1").env("MY_KEY", format!("{KEY}\n"))).exits(4);
        assert!(provider.requests().iter().all(|seen| seen.key() == Some(KEY)));

        let calls = project.calls("run");
        assert!(calls[0]["stdout"].as_str().unwrap().contains("Your key is [key]."));
        assert!(
            calls[0]["wire"][1]["response"].as_str().unwrap().contains("Your key is [key]."),
            "even if it was split"
        );
        let files = std::fs::read_dir(project.path("run")).unwrap().map(|file| std::fs::read(file.unwrap().path()));
        let stored: String = files.map(|bytes| String::from_utf8_lossy(&bytes.unwrap()).into_owned()).collect();
        assert!(!format!("{run:?}{calls:?}{stored}").contains(KEY));
    }
}

#[test]
fn a_redirect_is_not_followed_and_loopback_takes_no_proxy() {
    let elsewhere = Provider::start(clean);
    let address = format!("{}/chat/completions", elsewhere.base_url(Api::Chat));
    let (provider, project) =
        (Provider::start(move |_| Turn::error(307, "moved").header("location", &address)), one_call());
    reviewing(&project, provider.agent(Api::Chat), "");
    let mut run = project.command("run --out run --yes");
    Outcome::of(run.env("HTTP_PROXY", elsewhere.base_url(Api::Anthropic)).env("NO_PROXY", "").env("no_proxy", ""))
        .exits(4);
    assert_eq!(project.calls("run")[0]["failure"]["kind"], "unavailable");
    assert_eq!((provider.requests().len(), elsewhere.requests().len()), (1, 0));
}

#[test]
fn a_model_that_may_ask_for_probes_is_shown_their_results() {
    if !cfg!(target_os = "linux") && !skip("probes need a sandbox") {
        return;
    }
    let provider = Provider::start(|seen| match seen.index {
        0 => Turn::json(json!({"probes": [{"command": ["wc", "-c", "sum.py"]}], "findings": [], "verdict": "blocked"})),
        _ => Turn::json(json!({"probes": [], "findings": [], "verdict": "clean"})),
    });
    let report = reviewing(&one_call(), provider.agent_with(Api::Responses, "probes: true"), "").run(0);
    assert_eq!(report["arms"]["x"]["verdicts"]["clean"], 1);
    let requests = provider.requests();
    assert_eq!(requests[0].schema()["required"][0], "probes");
    assert!(requests[1].prompt().contains("19 sum.py"));
}

#[test]
fn bad_settings_are_rejected_together_and_no_secret_is_repeated() {
    let project = one_call();
    let agent = "{kind: anthropic, model: mock-model, base_url: \"http://me:hunter2@127.0.0.1\", api_key_env: sk-hunter2, \
                 seed: 1, max_text: 9, temperature: -1, extra: {tools: []}}";
    let causes = ["user or password", "name of a variable", "`seed`", "no bounds", "temperature", "cannot set `tools`"];
    assert!(
        !reviewing(&project, agent.to_owned(), "").blindrun("run --yes").rejects(&causes).stderr.contains("hunter2")
    );

    let provider = Provider::start(clean);
    reviewing(&project, provider.agent_with(Api::Chat, "api_key_env: NO_SUCH_KEY"), "");
    project.blindrun("run --yes").rejects(&["blindrun.yaml", "export NO_SUCH_KEY"]);
    assert!(provider.requests().is_empty());
}

#[test]
fn a_model_is_tried_on_the_corpus_with_no_file_edited() {
    let (provider, project) = (Provider::start(expert), Project::new());
    let gates = "gates: [{metric: recall, arm: x, max: 0}, {metric: recall, min: 1}]";
    project.experiment(&["r: {kind: builtin}"], &format!("arms: {{x: {{reviewer: r}}}}\n{gates}"));
    let run = "run --yes --json --agent openai-chat:org/small:8b";
    let with_server = format!("{run} --base-url {}", provider.base_url(Api::Chat));
    project.blindrun(&with_server).rejects(&["--price IN,OUT", "--budget-usd"]);
    project.blindrun("run --agent antropic:m").rejects(&["did you mean `anthropic`"]);
    project.blindrun(&format!("{with_server} --price 1")).rejects(&["two prices"]);

    let money = "--budget-usd 5 --price 2,10";
    let outcome = project.blindrun(&format!("{with_server} {money}")).exits(0);
    assert!(outcome.stderr.contains("this gate is left out: recall <= 0 for x"));
    let report = outcome.json();
    assert_eq!((report["arms"].as_object().unwrap().len(), report["gates"].as_array().unwrap().len()), (1, 1));
    assert_eq!(bounds(&report["arms"]["org-small-8b"]["metrics"]["cost_per_attempt"]), (0.003, 0.003));

    let mut by_environment = project.command(&format!("{run} {money}"));
    Outcome::of(by_environment.env("OPENAI_BASE_URL", provider.base_url(Api::Chat)).env("OPENAI_API_KEY", KEY))
        .exits(0);
    let last = provider.requests().pop().unwrap();
    assert_eq!((last.index, last.key(), &last.body["model"]), (5, Some(KEY), &json!("org/small:8b")));
}
