//! What a distributed run gives, what it shows to workers, and what workers refuse.

use std::collections::BTreeSet;
use std::time::Duration;

use super::cluster::{Cluster, S3_SECRET, was_begun};
use crate::recorded::FOREIGN;
use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

const API_KEY: &str = "made-up-worker-key";
const ORACLE: &str = r#"grep -q ^fixed state && holds=true || holds=false # oracle-text
echo "{\"double-fee\": $holds}" > "$BLINDRUN_RESULT""#;

/// Every mode, a panel and a judge. The reviewer answers a replay's later turns only with the home folder of its first turn.
fn every_mode() -> Project {
    let project = Project::empty();
    project.case("casename").write("corpus/casename/oracle/check.sh", ORACLE);
    let key =
        project.read("corpus/casename/key.yaml").replace("  b:", "  snapshotname:").replace(" b,", " snapshotname,");
    project
        .write("corpus/casename/key.yaml", &(key + "oracle: {command: [sh, \"{oracle}/check.sh\"], result: file}\n"));
    let snapshot = |name: &str| project.path(&format!("corpus/casename/snapshots/{name}"));
    std::fs::rename(snapshot("b"), snapshot("snapshotname")).unwrap();

    let mut closing = follow_up(&[("F1", "closed")]);
    closing["criteria"] = json!([{"id": "C1", "status": "met", "evidence": "traced it"}]);
    let [clean, found, open, closed] = [review(&[]), review(&[HIT]), follow_up(&[("F1", "open")]), closing.clone()]
        .map(|reply| printing(&reply.to_string()));
    let reviewer = format!(
        r#"case "$(cat state):$request" in
three:*'"role":"review"'*) {clean};;
*'"role":"review"'*) touch "$HOME/memory"; printf '\377' >&2; {found};;
two:*) test -f "$HOME/memory" && {open};;
three:*) test -f "$HOME/memory" && {closed};;
*) {closed};;
esac"#
    );
    let unclear = [("review.one", review(&[FOREIGN])), ("review", review(&[])), ("follow_up", closing)];
    let agents = [
        project.scripted("unclear", &unclear),
        project.agent("armname", &reviewer),
        project.scripted("v", &[("validate", validation("confirmed"))]),
        project.agent("a", "echo fixed > state; echo '{\"summary\": \"done\"}'"),
        project.agent("j", "echo '{\"decision\": \"no\"}' # judge-text"),
        "p: {kind: panel, agent: armname, validator: v}".to_owned(),
    ];
    let arms = "arms:\n  armname: {reviewer: armname, validator: v, author: a}\n  armname-panel: {reviewer: p, validator: v, author: a}";
    let rest = format!(
        "modes: [single, paired, sequential, loop]\njudge: j\n{arms}\n  judged: {{reviewer: unclear, validator: v, author: a}}"
    );
    project.experiment(&agents.each_ref().map(String::as_str), &rest);
    project
}

/// `value` without what depends on the clock, or on tries that were never delivered.
fn timeless(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let is_timed = |name: &str| {
                ["seconds", "latency", "waited", "started", "calls"].iter().any(|word| name.contains(word))
            };
            fields
                .iter()
                .filter(|(name, _)| !is_timed(name))
                .map(|(name, field)| (name.clone(), timeless(field)))
                .collect()
        }
        Value::Array(items) => items.iter().map(timeless).collect(),
        other => other.clone(),
    }
}

fn grades_as_a_local_run_does_and_shows_no_key(cluster: &Cluster) {
    let project = every_mode();
    let _workers = [(); 2].map(|()| cluster.worker("--jobs 2", &[]));
    let local = project.run(0);
    let remote = cluster.blindrun(&project, "run --out remote --json").exits(0).json();
    assert_eq!(timeless(&remote["arms"]), timeless(&local["arms"]));
    assert_holds(&remote["arms"]["armname"], json!({"sequences": {"passed": 1}}));
    let calls = |run| {
        let facts = |call: &Value| {
            ["unit", "step", "request", "stdout", "stderr", "failure"].map(|name| call[name].to_string())
        };
        BTreeSet::from_iter(project.calls(run).iter().filter(|call| was_begun(call)).map(facts))
    };
    assert_eq!(calls("remote"), calls("run"));
    let roles = Vec::from_iter(project.calls("remote").iter().map(|call| call["role"].clone()));
    assert!(["repair", "judge"].iter().all(|role| roles.contains(&json!(role))), "{roles:?}");

    let (histories, blobs) = (cluster.histories(), cluster.blob_files());
    assert!(histories.len() > 10 && histories.iter().all(|history| history.contains("brief")), "{histories:?}");
    assert!(blobs.iter().any(|file| file.contains("Let shoppers return an order")));
    let secrets = [
        DEFECT,
        TOLERATED,
        "double-fee",
        "oracle-text",
        "judge-text",
        "casename",
        "snapshotname",
        "armname",
        S3_SECRET,
    ];
    for secret in secrets {
        assert!(!histories.iter().chain(&blobs).any(|text| text.contains(secret)), "`{secret}` left the coordinator");
    }
    assert!(!histories.iter().any(|history| history.contains("shoppers") || history.contains(HIT)));
}

#[test]
fn over_a_shared_folder_every_mode_grades_as_it_does_locally_and_no_key_travels() {
    let Some(cluster) = Cluster::with_folder() else { return };
    grades_as_a_local_run_does_and_shows_no_key(&cluster);
    let workers = BTreeSet::from_iter(cluster.receipts().iter().map(|receipt| receipt["worker"].to_string()));
    assert_eq!(workers.len(), 2);
}

#[test]
fn over_s3_every_mode_grades_as_it_does_locally_and_no_key_travels() {
    let Some(cluster) = Cluster::with_s3() else { return };
    grades_as_a_local_run_does_and_shows_no_key(&cluster);
    let keyless = Outcome::of(cluster.command(&super::project(), "run").env_remove("AWS_SECRET_ACCESS_KEY"));
    keyless.rejects(&["AWS_SECRET_ACCESS_KEY"]);
}

/// Input is free and a token of output costs a cent.
fn paid(provider: &Provider, rest: &str) -> Project {
    let (project, agent) = (Project::new(), provider.agent_with(Api::Chat, "max_tokens: 100, api_key_env: MODEL_KEY"));
    let prices = "prices: {mock-model: {input: 0, output: 10000}}";
    project.experiment(
        &[&format!("m: {agent}")],
        &format!("modes: [paired]\n{prices}\narms: {{x: {{reviewer: m}}}}\n{rest}"),
    );
    project
}

fn allowing(provider: &Provider) -> String {
    format!("--allow-provider MODEL_KEY={}", provider.base_url(Api::Chat))
}

#[test]
fn workers_use_their_own_api_key_and_share_one_budget() {
    let Some(cluster) = Cluster::with_folder() else { return };
    let provider = Provider::start(|_| Turn::json(review(&[])).usage(10, 0, 100).after(Duration::from_millis(200)));
    let project = paid(&provider, "repeats: 8\nbudget_usd: 9.5");
    let _workers = [(); 2].map(|()| cluster.worker(&allowing(&provider), &[("MODEL_KEY", API_KEY)]));
    let stopped = cluster.blindrun(&project, "run --out run --jobs 8 --yes --json").exits(4).json();
    assert_holds(&stopped, json!({"stop": {"kind": "budget_exhausted"}, "arms": {"x": {"cost": {"usd": 10.0}}}}));
    assert_eq!(provider.requests().len(), 10);

    let resumed = cluster.blindrun(&project, "resume run --budget-usd 99 --yes --json").exits(0).json();
    assert_holds(&resumed["arms"]["x"], json!({"cost": {"usd": 16.0, "unpriced_calls": 0}}));
    assert_eq!(Vec::from_iter(provider.requests().iter().map(|seen| seen.key() == Some(API_KEY))), [true; 16]);
    assert!(!cluster.histories().iter().chain(&cluster.blob_files()).any(|text| text.contains(API_KEY)));
}

#[test]
fn a_call_that_keeps_asking_its_model_is_stopped_by_the_budget_on_its_worker() {
    let Some(cluster) = Cluster::with_folder() else { return };
    let provider = Provider::lenient(|seen| match seen.index {
        0 => Turn::json(review(&[])).usage(10, 0, 100),
        _ => Turn::tool("list_files", json!({})).usage(10, 0, 100),
    });
    let project = paid(&provider, "budget_usd: 8");
    let _worker = cluster.worker(&allowing(&provider), &[("MODEL_KEY", API_KEY)]);
    let stopped = cluster.blindrun(&project, "run --out run --jobs 4 --yes --json").exits(4);
    assert!(stopped.stderr.contains("having spent its share"), "{}", stopped.stderr);
    assert_holds(&stopped.json(), json!({"stop": {"kind": "budget_exhausted"}, "arms": {"x": {"cost": {"usd": 8.0}}}}));
    assert_eq!(provider.requests().len(), 8);
}

#[test]
fn a_run_is_rejected_unless_a_worker_is_there_and_allows_what_it_asks_for() {
    let Some(cluster) = Cluster::with_folder() else { return };
    let provider = Provider::start(|_| Turn::json(review(&[])));
    let project = paid(&provider, "budget_usd: 1");
    cluster.blindrun(&project, "run --yes --lost-after 1s").rejects(&["no worker", "blindrun worker"]);
    cluster.blindrun(&project, "run --yes --namespace other").rejects(&["--namespace"]);
    let _worker = cluster.worker("", &[("MODEL_KEY", API_KEY)]);
    cluster.blindrun(&project, "run --yes").rejects(&["agent `m`", &allowing(&provider)]);
    assert!(provider.requests().is_empty());

    project.write("notes/one", "");
    for (setting, rest, flag) in [
        ("env: [MODEL_KEY]", "", "--allow-env MODEL_KEY"),
        ("read: [notes]", "", "--allow-read"),
        ("", "isolation: none", "--allow-unisolated"),
    ] {
        let agent = format!("r: {{kind: command, command: [sh, -c, env], {setting}}}");
        project.experiment(&[&agent], &format!("arms: {{x: {{reviewer: r}}}}\n{rest}"));
        cluster.blindrun(&project, "run --out run").rejects(&[flag]);
    }
    assert!(!project.path("run").exists());
}

#[test]
fn a_run_does_not_go_on_with_workers_whose_agent_is_another() {
    let Some(cluster) = Cluster::with_folder() else { return };
    let providers = [(); 2].map(|()| Provider::start(|_| Turn::json(review(&[])).after(Duration::from_millis(200))));
    let project = Project::new();
    let rest = "repeats: 20\nbudget_usd: 0\nprices: {mock-model: {input: 0, output: 0}}\narms: {x: {reviewer: m}}";
    project.experiment(&["m: {kind: openai-chat, model: mock-model}"], rest);
    let _workers =
        providers.each_ref().map(|it| cluster.worker("--jobs 1", &[("OPENAI_BASE_URL", &it.base_url(Api::Chat))]));
    let stop = &cluster.blindrun(&project, "run --out run --yes --json").exits(4).json()["stop"];
    assert!(stop["message"].as_str().unwrap().contains("make the workers of one queue alike"), "{stop}");
    assert!(providers.iter().any(|provider| provider.requests().is_empty()));
}

#[test]
fn what_a_worker_allows_is_not_stretched_to_other_keys_addresses_or_paths() {
    let Some(cluster) = Cluster::with_folder() else { return };
    let [allowed, other] = [(); 2].map(|()| Provider::start(|_| Turn::json(review(&[]))));
    let project = Project::new();
    project.write("open/inner/reply", &review(&[]).to_string()).write("opener/file", "");
    std::os::unix::fs::symlink(project.path("opener"), project.path("open/link")).unwrap();
    let at = |path: &str| project.path(path).display().to_string();
    let flags = format!("{}/ --allow-read {} --allow-env REPLY", allowing(&allowed), at("open"));
    let _worker =
        cluster.worker(&flags, &[("MODEL_KEY", API_KEY), ("OTHER_KEY", API_KEY), ("REPLY", &at("open/inner/reply"))]);
    let run = |agent: String| {
        let rest = "budget_usd: 0\nprices: {mock-model: {input: 0, output: 0}}\narms: {x: {reviewer: r}}";
        cluster.blindrun(project.experiment(&[&format!("r: {agent}")], rest), "run --yes")
    };

    run(other.agent_with(Api::Chat, "api_key_env: MODEL_KEY")).rejects(&["`MODEL_KEY` to be sent"]);
    run(allowed.agent_with(Api::Chat, "api_key_env: OTHER_KEY")).rejects(&["`OTHER_KEY` to be sent"]);
    run(other.agent(Api::Chat)).rejects(&["--allow-provider"]);
    // The variable is unset, so that this could reach no hosted provider even if it were allowed.
    run("{kind: openai, model: mock-model, api_key_env: UNSET_KEY}".to_owned()).rejects(&["only with the `base_url`"]);
    assert!(allowed.requests().is_empty() && other.requests().is_empty());

    let reading = |path| format!("{{kind: command, command: [sh, -c, 'cat $REPLY'], env: [REPLY], read: [{path}]}}");
    run(reading("open/inner")).exits(0);
    for path in ["opener", "open/link", "open/../opener"] {
        run(reading(path)).rejects(&["--allow-read"]);
    }
    run(format!("{{kind: command, command: ['{}']}}", at("opener/file"))).rejects(&["--allow-read"]);
}
