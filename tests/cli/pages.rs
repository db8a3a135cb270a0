//! The pages of a run and of a comparison, in a real browser. The scenarios are in `tests/browser/report.js`.

use std::collections::BTreeMap;

use crate::answers::finding;
use crate::recorded::FOREIGN;
use crate::reports::{HOSTILE, assert_has, spaced};
use crate::support::browser::Browser;
use crate::support::*;

#[test]
fn a_change_opens_on_its_comparison_and_a_case_that_moved_on_both_reviews() {
    let project = finding(&[("pre", 1), ("post", 12)], "gates: [{metric: false_clean_rate, arm: pre, max: 0.05}]");
    let remarks = [("F1", UNLISTED), ("F2", "The return form gives customers no confirmation email.")];
    let remarks = remarks.map(|(id, text)| json!({"id": id, "text": text, "blocking": false}));
    let near_miss = json!({"verdict": "clean", "findings": remarks});
    for snapshot in ["a", "b"] {
        project.write(&format!("said/pre/refund-02/{snapshot}.json"), &near_miss.to_string());
    }
    project.run(1);
    project.blindrun("compare run").exits(0);
    project.blindrun("compare run --redact").exits(0);
    Browser::both().for_each(|browser| browser.plays(&project, "report.js", "change", &[]));
}

#[test]
fn twelve_arms_are_ranked_and_their_grid_keeps_its_headers() {
    let names: Vec<String> = (0..12).map(|at| format!("arm-{at}")).collect();
    let project = finding(&Vec::from_iter(names.iter().map(String::as_str).zip(0..)), "");
    project.run(0);
    Browser::both().for_each(|browser| browser.plays(&project, "report.js", "ranking", &[]));
}

#[test]
fn the_keyboard_opens_an_attempt_and_a_crash_is_not_shown_as_a_miss() {
    let project = Project::new();
    let says = printing(&review(&[HIT, HOSTILE]).to_string());
    // Long enough for the page to compress it.
    let complains = printing(&format!("{}the end", "größe ".repeat(1000)));
    let agent = project.agent("r", &format!("if grep -q two state; then {complains} >&2; exit 1; else {says}; fi"));
    project.experiment(&[&agent], "repeats: 2\narms: {x: {reviewer: r}}").run(4);
    Browser::both().for_each(|browser| browser.plays(&project, "report.js", "evidence", &[]));
}

#[test]
fn panels_sequences_and_loops_show_their_course() {
    let Some(browser) = Browser::chromium() else { return };
    let project = Project::new();
    project.append("corpus/refund/key.yaml", "oracle: {command: [grep, -q, three, state]}\n");
    let mut closes = follow_up(&[("F1", "closed")]);
    closes["criteria"] = json!([{"id": "C1", "status": "met", "evidence": "a trace"}]);
    let mut first = review(&[HIT]);
    first["criteria"] = json!([{"id": "C1", "status": "failed", "evidence": "a trace"}]);
    let agents = [
        project.scripted("early", &[("review", first), ("follow_up", closes.clone())]),
        project.scripted("noisy", &[("review", review(&[UNLISTED])), ("follow_up", closes)]),
        project.scripted("check", &[("validate", validation("confirmed"))]),
        project.agent("author", r#"echo two > state; echo '{"summary": "Moved the fee."}'"#),
        "two: {kind: panel, validator: check, explorers: [{agent: early, strategy: contracts}, {agent: noisy, strategy: dataflow}]}".to_owned(),
    ];
    let arms = "arms:\n  solo: {reviewer: early, validator: check, author: author}\n  panel: {reviewer: two, validator: check, author: author}";
    project.experiment(&agents.each_ref().map(String::as_str), &format!("modes: [single, sequential, loop]\n{arms}"));
    let text = project.blindrun("run --out run").exits(0).stdout;
    assert!(["premature closures: 1", "code still fails: 1/1"].iter().all(|row| text.contains(row)), "{text}");
    browser.plays(&project, "report.js", "courses", &[]);
}

#[test]
fn a_review_in_text_stands_beside_what_was_read_from_it() {
    let Some(browser) = Browser::chromium() else { return };
    let text = format!("## Issues\n1. **[P1]** {HIT}, as in `<img src=x>` (`refund.py:2`)\n\n## Strengths\n- Small.\n");
    let project = crate::text_reviews::reviewed_by(&printing(&text), "arms: {x: {reviewer: r}}");
    project.run(0);
    browser.plays(&project, "report.js", "reading", &[]);
}

/// Three priced arms under a lock, graded by a judge and an assessor, audited by sample, with a gate added afterwards.
#[test]
fn a_priced_run_shows_its_graders_audit_escalation_and_post_hoc_gates() {
    let project = Project::empty();
    for case in ["refund", "rebate", "return", "reward"] {
        let key = project.case(case).read(&format!("corpus/{case}/key.yaml"));
        project.write(&format!("corpus/{case}/key.yaml"), &key.replace(&format!("tolerated: [{TOLERATED}]\n"), ""));
        project.write(&format!("corpus/{case}/base/case"), case);
    }
    let priced = |mut reply: Value, usd: f64| {
        reply["usage"] = json!({"cost_usd": usd});
        reply
    };
    let reviewer = |name, usd, [one, two, three]: [&[&str]; 3]| {
        let said = [("review.one", one), ("review.two", two), ("review.three", three)];
        project.scripted(name, &said.map(|(key, texts)| (key, priced(review(texts), usd))))
    };
    let decides = |decision, reason| priced(json!({"decision": decision, "reason": reason}), 0.25);
    let agents = [
        reviewer("small", 0.01, [&[], &[FOREIGN], &[UNLISTED]]),
        reviewer("large", 0.04, [&[HIT], &[HIT], &[]]),
        reviewer("twin", 0.04, [&[HIT], &[HIT], &[]]),
        project.scripted("j", &[("judge", decides("yes", "It says so in German."))]),
        project.scripted("s", &[("assess", decides("real", "Line 2 sets no flag."))]),
    ];
    let rest = "judge: j\nassessor: s\nrepeats: 2\n\
        arms: {small: {reviewer: small}, large: {reviewer: large}, twin: {reviewer: twin}}\n\
        escalation: {baseline: small, proposal: large, gates: [{metric: false_clean_rate, max: 0.1}], metric: recall, \
        gain: 0.1, cost_ratio: 2}";
    project.experiment(&agents.each_ref().map(String::as_str), rest).blindrun("freeze").exits(0);
    project.run(0);
    project.append("blindrun.yaml", "gates: [{metric: cost_per_attempt, max: 0.02}]\n");
    project.blindrun("adjudicate run --sample 8 --export sample.csv").exits(0);
    let mut sample = csv::Reader::from_path(project.path("sample.csv")).unwrap();
    let rulings = sample.deserialize().map(Result::unwrap).map(|row: BTreeMap<String, String>| {
        let ruling = if row.values().any(|text| text == UNLISTED) { "false," } else { "match,double-fee" };
        format!("{},{ruling}\n", row["id"])
    });
    project.write("ruled.csv", &format!("id,ruling,defect\n{}", String::from_iter(rulings)));
    let text = project.blindrun("adjudicate run --import ruled.csv").exits(0).stdout;
    assert_has(&spaced(&text), &["is audited", "Post hoc gates", "Escalation: not justified", "$0.0400"]);
    Browser::both().for_each(|browser| browser.plays(&project, "report.js", "priced", &[]));
}
