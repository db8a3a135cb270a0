//! A review's pairs in one call: what that costs, and that neither the order nor an older judge can spoil it.

use super::*;
use crate::support::provider::Seen;

const SECOND_DEFECT: &str = "The audit log is never closed, so a crash loses its last lines.";

/// Six findings of which only `FOREIGN` states a defect, under a key with two.
fn long_review() -> Vec<String> {
    let others = (1..=4).map(|number| format!("{UNLISTED} See handler {number}."));
    others.chain([FOREIGN, "Der Name dieser Variablen ist schwer zu verstehen."].map(str::to_owned)).collect()
}

fn with_two_defects(project: &Project) {
    let key =
        project.read("corpus/refund/key.yaml").replace("a: {defects: [double-fee]}", "a: {defects: [double-fee, log]}");
    let second = format!("  log:\n    description: {SECOND_DEFECT}\nsnapshots:");
    project.write("corpus/refund/key.yaml", &key.replace("snapshots:", &second));
}

fn by_model(provider: &Provider, texts: &[String]) -> (Project, Value) {
    let project = with_model(provider, &Vec::from_iter(texts.iter().map(String::as_str)), "100");
    with_two_defects(&project);
    let report = project.run(0);
    (project, report)
}

fn by_program(script: &str, texts: &[String], settings: &str) -> (Vec<Value>, [u64; 3]) {
    let (project, agent) = project(&Vec::from_iter(texts.iter().map(String::as_str)));
    with_two_defects(&project);
    let judge = project.agent("j", script);
    let report = project.experiment(&[&agent, &judge], &format!("{ARMS}\n{settings}")).run(0);
    (project.calls("run"), defects(&report))
}

/// The ID in the heading above `text`.
fn id_of(seen: &Seen, text: &str) -> String {
    let prompt = seen.prompt();
    let heading = prompt[..prompt.find(text).unwrap()].rsplit("\n# ").next().unwrap();
    heading.split('"').nth(1).unwrap().to_owned()
}

fn naming(claim: &str, defect: &str) -> Turn {
    let pair = json!({"claim": claim, "defect": defect, "reason": "the same fault", "decision": "yes"});
    Turn::json(json!({"reason": "one matches", "matches": [pair], "decision": "yes"}))
}

fn truthful(seen: &Seen) -> Turn {
    naming(&id_of(seen, FOREIGN), &id_of(seen, DEFECT))
}

#[test]
fn a_review_with_no_match_takes_one_call_for_all_its_pairs() {
    for reply in [json!({"reason": "", "matches": [], "decision": "no"}), json!({"decision": "no"})] {
        let provider = Provider::start(move |_| Turn::json(reply.clone()));
        let (_, report) = by_model(&provider, &long_review());
        assert_eq!((defects(&report), provider.requests().len()), ([0, 0, 3], 1));
        assert_holds(&report, json!({"judge": {"no": 12}}));
        assert!(provider.requests()[0].schema()["properties"]["matches"].is_object());
    }
}

#[test]
fn a_match_is_confirmed_in_the_reverse_order_and_the_reviews_own_order_is_never_shown() {
    let asked = |texts: &[String]| {
        let provider = Provider::start(truthful);
        let (project, report) = by_model(&provider, texts);
        assert_eq!(defects(&report), [1, 0, 2]);
        assert_holds(&report, json!({"judge": {"yes": 1, "no": 11}}));
        Vec::from_iter(project.calls("run").iter().map(|call| call["request"].clone()))
    };
    let requests = asked(&long_review());
    assert_eq!(requests.len(), 2);
    assert_eq!(requests[0]["claims"][0]["text"], requests[1]["claims"][5]["text"]);
    assert_eq!(requests[0]["defects"][0]["text"], requests[1]["defects"][1]["text"]);
    assert_eq!(asked(&Vec::from_iter(long_review().into_iter().rev())), requests);
}

#[test]
fn a_judge_that_always_picks_the_first_finding_earns_no_find() {
    let provider = Provider::start(|seen| naming("C1", &id_of(seen, DEFECT)));
    let (_, report) = by_model(&provider, &long_review());
    assert_eq!((defects(&report), provider.requests().len()), ([0, 1, 2], 2));
}

#[test]
fn a_match_is_undecided_until_it_is_confirmed_and_only_the_confirmation_is_made_again() {
    let provider = Provider::start(|seen| if seen.index == 1 { Turn::text("No idea.") } else { truthful(seen) });
    let (project, report) = by_model(&provider, &long_review());
    assert_eq!((defects(&report), &report["judge"]["failed"]), ([0, 1, 2], &json!(1)));
    let report = project.blindrun("resume run --retry-failed --yes --json").exits(0).json();
    assert_eq!((defects(&report), provider.requests().len()), ([1, 0, 2], 3));
}

#[test]
fn a_reply_that_contradicts_itself_or_the_request_settles_nothing() {
    let pair = |claim| json!([{"claim": claim, "defect": "D1", "decision": "yes"}]);
    for reply in [json!({"matches": pair("C9"), "decision": "yes"}), json!({"matches": pair("C1"), "decision": "no"})] {
        let provider = Provider::start(move |_| Turn::json(reply.clone()));
        let (_, report) = by_model(&provider, &long_review());
        assert_holds(&report, json!({"judge": {"yes": 0, "no": 0, "failed": 12}}));
        assert_eq!(provider.requests().len(), 1);
    }
}

#[test]
fn a_long_review_is_asked_in_parts() {
    let provider = Provider::start(|_| Turn::json(json!({"matches": [], "decision": "no"})));
    let (_, report) = by_model(&provider, &Vec::from_iter((0..45).map(|at| format!("{UNLISTED} See handler {at}."))));
    assert_eq!((&report["judge"]["no"], provider.requests().len()), (&json!(90), 2));
}

const YES: &str = r#"echo '{"decision": "yes"}'"#;
const NO: &str = r#"echo '{"decision": "no"}'"#;

/// It knows nothing of `claims` or `matches`, and says yes if the claim holds the right finding and `expected` its defect.
fn plain_judge() -> String {
    format!("case \"${{request%%'\"claims\"'*}}\" in *Versandgeb*'\"expected\"'*'fee twice'*) {YES};; *) {NO};; esac")
}

#[test]
fn a_judge_that_knows_only_plain_requests_finds_the_pair_in_fewer_calls_than_pairs() {
    let (calls, graded) = by_program(&plain_judge(), &long_review(), "");
    assert_eq!(graded, [1, 0, 2]);
    assert!(calls.len() < 12, "{}", calls.len());

    // Only what the matcher left undecided is asked again alone, and not even that once the reply has `matches`.
    let (calls, graded) = by_program(NO, &long_review(), "");
    let alone = Vec::from_iter(calls.iter().map(|call| &call["request"]).filter(|request| request["claims"].is_null()));
    assert_eq!((calls.len() - alone.len(), graded), (1, [0, 0, 3]));
    assert!(alone.len() >= 4 && alone.len() < 12, "{}", alone.len());
    let (calls, graded) = by_program(r#"echo '{"decision": "no", "matches": []}'"#, &long_review(), "");
    assert_eq!((calls.len(), graded), (1, [0, 0, 3]));
}

#[test]
fn a_program_that_cannot_read_a_group_is_asked_pair_by_pair() {
    let refusing = format!("case \"$request\" in *'\"claims\"'*) exit 1;; esac\n{}", plain_judge());
    let (calls, graded) = by_program(&refusing, &long_review(), "");
    assert_eq!((calls.len(), graded), (13, [1, 0, 2]));
    let (calls, graded) = by_program(&refusing, &long_review(), "judge_by_pair: true");
    assert_eq!((calls.len(), graded), (12, [1, 0, 2]));

    let denying = format!("case \"$request\" in *'\"claims\"'*) {NO}; exit;; esac\n{}", plain_judge());
    let mut texts = long_review();
    texts.extend((1..=5).map(|number| format!("Der Name der Variablen {number} ist schwer zu verstehen.")));
    assert_eq!(by_program(&denying, &texts, "").1, [1, 0, 2]);
}
