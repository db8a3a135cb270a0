//! The flows of `tests/browser/viewer.js`, and the rulings that they leave in the store.

use super::{held_up, stored_report, undecided_by};
use crate::recorded::{FOREIGN, recorded};
use crate::reports::HOSTILE;
use crate::support::browser::Browser;
use crate::support::viewer::Viewer;
use crate::support::*;

/// Plays a scenario, and gives these fields of each ruling that the run then has.
#[track_caller]
fn rulings_after(browser: Browser, project: &Project, scenario: &str, fields: &[&str]) -> Value {
    browser.plays(project, "viewer.js", scenario, &[&Viewer::start(project).url]);
    let rulings = stored_report(project)["rulings"].take();
    let of = |made: &Value| Value::from_iter(fields.iter().map(|field| made["ruling"][field].clone()));
    rulings.as_array().unwrap().iter().map(of).collect()
}

/// A case with two defects, and a finding that matches one, one that may match either, and one that matches neither.
fn with_two_defects() -> Project {
    let project = Project::new();
    let second = "  no-receipt: {description: No receipt is mailed after a return has been accepted.}\nsnapshots:";
    let key = project.read("corpus/refund/key.yaml").replace("snapshots:", second);
    project.write("corpus/refund/key.yaml", &key.replace("[double-fee]", "[double-fee, no-receipt]"));
    let agent = recorded(&project, "r", &[("a", &[FOREIGN, UNLISTED]), ("b", &[HIT]), ("c", &[UNLISTED])]);
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}\ngates: [{metric: false_positive_rate, max: 0}]").run(3);
    project
}

#[test]
fn a_second_tab_is_told_of_the_first_ones_ruling_and_each_undoes_only_its_own() {
    for browser in Browser::both() {
        let project = undecided_by(UNLISTED);
        let made = [["first", "tolerated"], ["tester", "false"], ["tester", "withdrawn"], ["first", "withdrawn"]];
        assert_eq!(rulings_after(browser, &project, "twoTabs", &["by", "decision"]), json!(made));
        assert_eq!(stored_report(&project)["verdict"], "inconclusive");
    }
}

#[test]
fn exactly_the_defects_that_were_chosen_are_stored() {
    for browser in Browser::both() {
        let made = json!([
            [HIT, "match", ["no-receipt"]],
            [UNLISTED, "new_defect", ["a-plain-cookie"]],
            [FOREIGN, "match", ["double-fee", "no-receipt"]]
        ]);
        assert_eq!(rulings_after(browser, &with_two_defects(), "choosing", &["text", "decision", "defects"]), made);
    }
}

#[test]
fn a_double_click_rules_once_and_the_card_stays_in_view() {
    for browser in Browser::both() {
        let made = json!([["false"], ["false"], ["tolerated"], ["tolerated"]]);
        assert_eq!(rulings_after(browser, &undecided_by(HOSTILE), "moving", &["decision"]), made);
    }
}

#[test]
fn each_card_asks_what_the_gate_needs_until_it_is_settled() {
    let Some(browser) = Browser::chromium() else { return };
    let made = json!([[FOREIGN, "no_match"], [FOREIGN, "tolerated"], [UNLISTED, "tolerated"]]);
    assert_eq!(rulings_after(browser, &with_two_defects(), "asking", &["text", "decision"]), made);
}

#[test]
fn a_refused_ruling_keeps_its_note_and_the_notice_goes_with_its_cause() {
    let Some(browser) = Browser::chromium() else { return };
    let (project, mut running) = held_up();
    assert_eq!(rulings_after(browser, &project, "refusal", &["decision", "note"]), json!([["false", "Typed once."]]));
    assert_eq!(running.wait().unwrap().code(), Some(0));
}

#[test]
fn a_sample_is_drawn_and_ruled_through_blind_while_its_interval_narrows() {
    for browser in Browser::both() {
        let project = Project::new();
        let arm = |name: &str, first: usize| {
            let line = |number: usize| {
                let text = format!("{FOREIGN} Das betrifft die Bestellung {number}.");
                let (snapshot, findings) = (["a", "b"][number % 2], review(&[&text])["findings"].take());
                json!({"case": "refund", "snapshot": snapshot, "findings": findings}).to_string() + "\n"
            };
            let clean = json!({"case": "refund", "snapshot": "c", "findings": []}).to_string();
            project.write(&format!("{name}.jsonl"), &((first..first + 60).map(line).collect::<String>() + &clean));
            format!("{name}: {{kind: recorded, file: {name}.jsonl}}")
        };
        let arms = "arms: {left-arm: {reviewer: p}, right-arm: {reviewer: q}}\ngates: [{metric: recall, min: 0.2}]";
        project.experiment(&[&arm("p", 0), &arm("q", 100)], arms).run(3);
        let made = rulings_after(browser, &project, "auditing", &["decision"]);
        let report = stored_report(&project);
        assert_holds(&report["audit"], json!({"ruled": made.as_array().unwrap().len(), "blank": 0, "draws": 1}));
        assert_eq!(report["arms"]["left-arm"]["metrics"]["recall"]["estimate"]["basis"], "audit");
    }
}

#[test]
fn what_the_assessor_holds_to_be_real_is_offered_as_a_new_defect() {
    let Some(browser) = Browser::chromium() else { return };
    let project = Project::new();
    let reviewer = recorded(&project, "r", &[("a", &[HIT, UNLISTED]), ("b", &[HIT]), ("c", &[])]);
    let assessor = project.scripted("checker", &[("assess", json!({"decision": "real", "reason": "No flag is set."}))]);
    project.experiment(&[&reviewer, &assessor], "assessor: checker\narms: {x: {reviewer: r}}").run(0);
    assert_eq!(rulings_after(browser, &project, "offering", &["text", "decision"]), json!([[UNLISTED, "new_defect"]]));
}
