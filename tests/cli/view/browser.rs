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
