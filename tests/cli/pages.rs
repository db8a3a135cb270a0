//! The pages of a run and of a comparison, in a real browser. The scenarios are in `tests/browser/report.js`.

use crate::answers::finding;
use crate::reports::HOSTILE;
use crate::support::browser::Browser;
use crate::support::*;

#[test]
fn a_change_opens_on_its_comparison_and_a_case_that_moved_on_both_reviews() {
    let project = finding(&[("pre", 1), ("post", 12)], "gates: [{metric: false_clean_rate, arm: pre, max: 0.05}]");
    let near_miss = review(&[UNLISTED, "Customers cannot change their shipping address once an order exists."]);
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
    let closes = follow_up(&[("F1", "closed")]);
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
