//! `blindrun init` with a user's own repository and reviewer.

use super::*;
use crate::support::provider::{Api, Provider, Turn};

const QUIET: &str = "cat >/dev/null\necho 'Looks good to me.'\n";

impl Shop {
    fn init(&self, reviewer: &str, flags: &str) -> Outcome {
        Outcome::of(self.command(&format!("init evals --json {flags}")).args(["--reviewer", reviewer]))
    }

    /// Runs a command that `init` printed.
    fn follow(&self, command: &Value) -> Outcome {
        self.blindrun(&format!("{} --json", command.as_str().unwrap().strip_prefix("blindrun ").unwrap()))
    }

    fn written_agent(&self) -> Value {
        let experiment: Value = serde_yaml::from_str(&self.read("evals/blindrun.yaml")).unwrap();
        fs::remove_dir_all(self.path("evals")).unwrap();
        experiment["agents"]["mine"].clone()
    }
}

fn finding() -> String {
    format!("{}\n", printing(&format!("## Issues\n\n1. **Bug** in `refund.sh`: {HIT}\n")))
}

#[test]
fn a_loose_script_is_compared_with_a_copy_of_itself_and_takes_only_the_files_that_it_names() {
    if !cfg!(target_os = "linux") {
        return;
    }
    let shop = Shop::fixed();
    shop.write(
        "my review.sh",
        &format!("cat \"$(dirname \"$0\")/prompt.md\" >/dev/null || exit 1\n# repo/ .env\n{QUIET}"),
    );
    shop.write("prompt.md", "Be strict.\n").write(".env", "KEY=1\n").write("notes.md", "Other.\n");
    let started = shop.init("'./my review.sh'", "--repo repo").exits(0).json();
    assert_holds(
        &started,
        json!({"reviewer": ["my review.sh", "prompt.md"], "written": [".gitignore", "baseline", "blindrun.yaml", "corpus"]}),
    );
    shop.follow(&started["next"][0]).exits(0);
    shop.write("my review.sh", &finding());
    let arms = &shop.follow(&started["next"][1]).exits(0).json()["arms"];
    assert_eq!(["before", "mine"].map(|arm| bounds(&arms[arm]["metrics"]["recall"])), [(0.0, 0.0), (1.0, 1.0)]);
    shop.init("'./my review.sh'", "--repo repo").rejects(&["evals/blindrun.yaml", "already exists"]);
}

#[test]
fn a_script_in_the_mined_repository_is_compared_with_its_last_commit_and_sees_none_of_the_rest() {
    if !cfg!(target_os = "linux") {
        return;
    }
    let shop = Shop::fixed();
    let alone = "[ \"$(ls -A \"$(dirname \"$0\")\")\" = review.sh ] || exit 1\n";
    shop.commit("Review changes", &[("review.sh", &format!("{alone}{QUIET}"))]);
    let started = shop.init("head -c 9999 | sh repo/review.sh", "--repo repo").exits(0).json();
    assert_eq!(started["next"][1], "blindrun run --against HEAD evals/blindrun.yaml");
    shop.write("repo/review.sh", &format!("{alone}{}", finding()));
    let arms = &shop.follow(&started["next"][1]).exits(0).json()["arms"];
    assert_eq!(["mine@before", "mine"].map(|arm| bounds(&arms[arm]["metrics"]["recall"])), [(0.0, 0.0), (1.0, 1.0)]);

    let experiment = shop.read("evals/blindrun.yaml");
    for (only, cause) in [("refund.sh", "could read it"), ("*.sh", "no glob"), ("../evals", "stays in it")] {
        shop.write("evals/blindrun.yaml", &experiment.replace("- review.sh", &format!("- '{only}'")));
        shop.blindrun("check evals/blindrun.yaml").rejects(&["evals/blindrun.yaml", cause]);
    }
}

#[test]
fn a_script_that_calls_a_model_is_metered_with_no_edit() {
    if !(cfg!(target_os = "linux") && needs("bwrap") && needs("curl")) {
        return;
    }
    let (shop, provider) = (Shop::fixed(), Provider::lenient(|_| Turn::text("Looks good to me.").usage(1_000, 0, 100)));
    let body = r#"{"model": "small:8b", "messages": [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Review."}]}"#;
    let call = format!(
        r#"curl -sf "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" --json '{body}' >/dev/null"#
    );
    shop.write("review.sh", &format!("set -e\n{call}\n{QUIET}"));
    let hosted = shop.init("sh review.sh", "--repo repo").exits(0).json();
    assert!(hosted["next"][0].as_str().unwrap().starts_with("blindrun prices fetch --out evals/model-prices.json && "));
    assert_holds(&shop.written_agent(), json!({"provider": "openai", "model": "small:8b"}));
    shop.init("sh review.sh", "--repo repo --base-url http://127.0.0.1:1/v1").rejects(&["small:8b", "--price IN,OUT"]);
    assert!(!shop.path("evals").exists());
    shop.init("sh review.sh", &format!("--repo repo --price 100,1000 --base-url {}", provider.base_url(Api::Chat)))
        .exits(0);
    shop.blindrun("check --try evals/blindrun.yaml").rejects(&["--yes"]);
    let tried = shop.blindrun("check --try --yes evals/blindrun.yaml").exits(0).stdout;
    assert!(tried.contains("system prompt:\n    | Be kind."), "{tried}");
    assert_eq!(tried.matches("sent on standard input:").count(), 1, "{tried}");
    assert!(tried.contains("sent the same standard input as agent before"), "{tried}");
    let report = shop.blindrun("run evals/blindrun.yaml --out run --yes --json").exits(0).json();
    assert_eq!(bounds(&report["arms"]["mine"]["metrics"]["cost_per_attempt"]), (0.2, 0.2));
    assert!(!shop.blindrun("report run").stdout.contains("may or may not call a model"));
}

#[test]
fn a_prompt_a_skill_a_slash_command_and_a_bare_line_each_become_their_kind_of_agent() {
    let shop = Shop::empty();
    for file in
        ["ask.md", ".claude/commands/pr/check.md", ".claude/commands/other.md", ".claude/agents/a.md", "skill/SKILL.md"]
    {
        shop.write(file, "Review the change.\n");
    }
    for (reviewer, model, agent) in [
        ("ask.md", "claude-x", json!({"kind": "anthropic", "output": "text", "dir": "..", "only": ["ask.md"]})),
        ("ask.md", "openai:x:1", json!({"kind": "openai", "model": "x:1"})),
        ("skill", "claude-x", json!({"kind": "claude-code", "dir": "../skill"})),
        ("skill/SKILL.md", "codex:x", json!({"kind": "codex", "dir": "../skill"})),
        (
            ".claude/commands/pr/check.md",
            "claude-x",
            json!({"prompt": "/pr:check", "only": ["commands/pr/check.md", "agents"]}),
        ),
        ("cat | wc -l", "claude-x", json!({"kind": "command", "provider": "anthropic", "dir": "reviewer"})),
    ] {
        shop.init(reviewer, &format!("--corpus real --model {model} --price 1,2")).exits(0);
        assert_holds(&shop.written_agent(), agent);
    }
}

#[test]
fn what_cannot_work_is_refused_before_anything_is_written() {
    let shop = Shop::buggy();
    shop.write("local.sh", "curl http://localhost:11434/api/chat\n")
        .write("quiet.sh", QUIET)
        .write("ask.md", "Review.\n");
    shop.blindrun("init evals --repo repo").rejects(&["--reviewer"]);
    for (reviewer, parts) in [
        ("sh absent.sh", ["absent.sh", "no such file"]),
        ("absent.md", ["absent.md", "check the path"]),
        ("absent-tool --review", ["absent-tool", "no program"]),
        ("sh 'quiet.sh", ["quiet.sh", "quotes"]),
        ("ask.md", ["Which model", "--model"]),
        ("MY_TOKEN=made-up sh quiet.sh", ["MY_TOKEN", "--env"]),
        ("sh local.sh", ["localhost:11434", "--isolation none"]),
        ("sh quiet.sh", ["likely fixes", "--corpus real"]),
    ] {
        shop.init(reviewer, "--repo repo").rejects(&parts);
        assert!(!shop.path("evals").exists(), "{reviewer}");
    }
}

#[test]
fn on_a_terminal_it_asks_for_what_is_missing_and_again_after_a_slip() {
    if !(cfg!(target_os = "linux") && needs("script")) {
        return;
    }
    let shop = Shop::fixed();
    shop.write("ask.md", "Review.\n").write("answers", "repo\nsmall\nfree\n1,2\n\n");
    let line = format!("'{}' init evals --reviewer ask.md", env!("CARGO_BIN_EXE_blindrun"));
    let mut terminal = std::process::Command::new("script");
    terminal.env_remove("OPENAI_BASE_URL");
    terminal
        .args(["-qec", &line, "/dev/null"])
        .current_dir(shop.path(""))
        .stdin(fs::File::open(shop.path("answers")).unwrap());
    let shown = Outcome::of(&mut terminal).exits(0).stdout;
    assert!(shown.contains("give two prices") && shown.contains("1 change that a later fix was traced to"), "{shown}");
    assert!(shop.read("evals/blindrun.yaml").contains("budget_usd: 10"));
}

#[test]
fn paths_in_flags_folders_modules_and_placeholders_still_lead_somewhere_among_a_cases_files() {
    let shop = Shop::empty();
    shop.write("t.sh", QUIET).write("rev/__main__.py", "").write("prompts/.env", "KEY=1\n");
    shop.write("prompts/one.md", "Flag addresses such as http://localhost:3000.\n");
    for (reviewer, agent) in [
        ("sh t.sh --prompt=prompts/one.md", json!({"command": ["sh", "{dir}/t.sh", "--prompt={dir}/prompts/one.md"]})),
        (
            "sh t.sh prompts .",
            json!({"command": ["sh", "{dir}/t.sh", "{dir}/prompts", "."], "only": ["prompts/one.md", "t.sh"]}),
        ),
        (
            "python3 -m rev",
            json!({"command": ["python3", "-m", "rev"], "only": ["rev"], "env": {"PYTHONPATH": "{dir}/"}}),
        ),
    ] {
        shop.init(reviewer, "--corpus real").exits(0);
        assert_holds(&shop.written_agent(), agent);
    }
    shop.init("grep -c . '{diff}'", "--corpus real").exits(0);
    assert_eq!(shop.read("evals/reviewer/review.sh"), "grep -c . ${1}\n");
    assert_eq!(shop.written_agent()["command"][2], "{diff}");
}

#[test]
fn a_reviewer_gets_no_secret_and_nothing_of_the_repository_that_tells_of_a_fix() {
    let shop = Shop::fixed();
    let script =
        "# See ./stock.sh\n. ./secrets.env\nskip='CHANGELOG.md' also='tests/fixtures'\ncat \"$HERE/prompt.md\"\n";
    let files = [
        ("review.sh", script),
        ("secrets.env", "KEY=1\n"),
        ("CHANGELOG.md", "Fixed.\n"),
        ("prompt.md", "See `refund.sh`.\n"),
    ];
    shop.commit("Review changes", &files);
    assert_eq!(
        shop.init("sh repo/review.sh", "--repo repo").exits(0).json()["reviewer"],
        json!(["repo/prompt.md", "repo/review.sh"])
    );
    shop.written_agent();
    shop.write("skill/SKILL.md", "Review.\n").write("skill/.env", "KEY=1\n");
    shop.init("skill", "--corpus real --model claude-x").exits(0);
    assert!(shop.path("evals/baseline/SKILL.md").exists() && !shop.path("evals/baseline/.env").exists());
}
