//! What agents write, and what is made of it.

use crate::support::*;

fn arm_of(script: &str, settings: &str, code: i32) -> Value {
    let project = Project::new();
    project.experiment(
        &[&project.agent("r", script)],
        &format!("modes: [paired]\narms: {{x: {{reviewer: r}}}}\n{settings}"),
    );
    project.run(code)["arms"]["x"].take()
}

#[test]
fn whatever_is_not_a_valid_reply_is_a_failed_attempt_and_never_a_clean_one() {
    let say = |reply: Value| printing(&reply.to_string());
    let clean = say(review(&[]));
    let cases = [
        ("true".to_owned(), "malformed"),
        (format!("{clean}; exit 1"), "crashed"),
        (format!("{clean}; {}", say(review(&[HIT]))), "malformed"),
        (say(json!({"verdict": "clean", "findings": [{"id": "1", "text": "x"}]})), "malformed"),
        (say(json!({"verdict": "changes_required", "findings": []})), "malformed"),
        (say(json!({"verdict": "clean", "findings": [], "candidate": "0"})), "stale"),
        (say(review(&["a", "b", "c"])), "output_too_large"),
        ("yes".to_owned(), "output_too_large"),
    ];
    for (script, kind) in cases {
        let arm = arm_of(&script, "limits: {findings: 2}", 4);
        assert_holds(
            &arm,
            json!({"attempts": {"failed": 2}, "verdicts": {"clean": 0}, "failures": {kind: {"count": 2}}}),
        );
    }
}

#[test]
fn a_fenced_reply_after_a_sentence_gets_the_grade_of_a_bare_one() {
    let reply =
        format!("Here is {{my}} review:\n```json\n{}\n```\n", review(&[&format!("{HIT}\n```py\nf({{}})\n```")]));
    assert_holds(&arm_of(&printing(&reply), "", 0), json!({"defects": {"found": 1}}));
}

#[test]
fn odd_files_and_a_large_diff_are_delivered_byte_for_byte() {
    let project = Project::new();
    let text = "{{ x }} ${HOME} $(id) </script> =1+1 \u{1b}[31m\r\n";
    let (name, large) = ("-odd ü 'name'.txt", text.repeat(45_000));
    project
        .write(&format!("corpus/refund/snapshots/a/{name}"), &large)
        .write("corpus/refund/context/raw.bin", b"\0\xff\n");
    let script = format!(
        "cat raw.bin >&2; if grep -q one state; then head -n 1 ./-odd* >&2; fi; {}",
        printing(&review(&[text]).to_string())
    );
    project.experiment(&[&project.agent("r", &script)], "modes: [paired]\narms: {x: {reviewer: r}}").run(0);
    let calls = project.calls("run");
    let call = calls.iter().find(|call| call["request"]["files"][0] == name).unwrap();
    assert!(call["request"]["diff"].as_str().unwrap().contains(&format!("+{text}").repeat(45_000)));
    let stderr =
        base64::Engine::decode(&base64::engine::general_purpose::STANDARD, call["stderr_base64"].as_str().unwrap());
    assert_eq!(stderr.unwrap(), [b"\0\xff\n", text.as_bytes()].concat());
    assert_eq!(call["stdout"], review(&[text]).to_string());
}

#[test]
fn the_rules_reviewer_finds_a_general_pattern_and_closes_it_when_it_is_gone() {
    let project = Project::new();
    let swallowing = "def refund(order):\n    try:\n        pay(order)\n    except Exception:\n        pass\n";
    project
        .write("corpus/refund/snapshots/a/refund.py", swallowing)
        .write("corpus/refund/snapshots/b/refund.py", swallowing);
    let described = "Every exception from pay is caught and swallowed, so a failure looks like success to the caller.";
    project.write("corpus/refund/key.yaml", &project.read("corpus/refund/key.yaml").replace(DEFECT, described));
    project.experiment(
        &["r: {kind: builtin}", "v: {kind: builtin, name: Rules}"],
        "modes: [paired, sequential]\narms: {x: {reviewer: r, validator: v}}",
    );
    assert_holds(
        &project.run(0),
        json!({"isolation": "packet_only", "arms": {"x": {"pairs": {"passed": 1}, "sequences": {"passed": 1}}}}),
    );
}
