//! Rulings by several people through the viewer's routes: conflicts, undoing and counts.

use super::{stored_report, undecided_by};
use crate::support::viewer::Viewer;
use crate::support::*;

/// Rules on [`UNLISTED`] as one who has just opened it, and gives the number by which it can be undone.
#[track_caller]
fn rule(viewer: &Viewer, by: &str, decision: &str) -> Value {
    let card = viewer.card("refund", UNLISTED);
    let (status, nth) =
        viewer.post("rulings", json!({"id": card["id"], "decision": decision, "by": by, "seen": card["seen"]}));
    assert_eq!(status, 200, "{nth}");
    serde_json::from_str(&nth).unwrap()
}

fn undo(viewer: &Viewer, by: &str, nth: &Value) -> (u16, String) {
    viewer.post("undo", json!({"id": viewer.card("refund", UNLISTED)["id"], "nth": nth, "by": by}))
}

#[test]
fn of_two_people_who_rule_at_once_through_two_viewers_one_is_told() {
    let project = undecided_by(UNLISTED);
    let viewers = [Viewer::start(&project), Viewer::start(&project)];
    let id = &viewers[0].card("refund", UNLISTED)["id"];
    let answers = std::thread::scope(|scope| {
        let sent =
            [(&viewers[0], "first", "false"), (&viewers[1], "second", "tolerated")].map(|(viewer, by, decision)| {
                scope
                    .spawn(move || viewer.post("rulings", json!({"id": id, "decision": decision, "by": by, "seen": 0})))
            });
        sent.map(|thread| thread.join().unwrap())
    });
    let refusals: Vec<&String> = answers.iter().filter(|(status, _)| *status != 200).map(|(_, why)| why).collect();
    let rulings = stored_report(&project)["rulings"].take();
    assert_eq!((refusals.len(), rulings.as_array().unwrap().len()), (1, 1), "{answers:?}");
    assert!(refusals[0].contains(&format!("{} ruled", rulings[0]["ruling"]["by"].as_str().unwrap())), "{answers:?}");
    assert_eq!(viewers[0].state()["queue"], viewers[1].state()["queue"]);
}

#[test]
fn undoing_takes_back_only_ones_own_last_ruling_and_the_earlier_one_stands_again() {
    let project = undecided_by(UNLISTED);
    let viewer = Viewer::start(&project);
    let (first, second) = (rule(&viewer, "first", "tolerated"), rule(&viewer, "second", "false"));
    assert!(undo(&viewer, "first", &first).1.contains("has ruled on this finding since"));
    assert!(undo(&viewer, "first", &second).1.contains("no such ruling"));
    assert_eq!(stored_report(&project)["verdict"], "fail");

    assert_eq!(undo(&viewer, "second", &second).0, 200);
    assert!(undo(&viewer, "second", &second).1.contains("already been undone"));
    assert_holds(&viewer.card("refund", UNLISTED)["rulings"][0], json!({"by": "first", "decision": "tolerated"}));
    let fates = ["first", "second"].map(|by| viewer.get(&format!("rulings?by={by}"))[0]["fate"].take());
    assert_eq!(fates, ["latest", "undone"]);

    // As precedents they say the same.
    project.blindrun("adjudicate run --save").exits(0);
    project.blindrun("run --out later").exits(0);
    assert_eq!(undo(&viewer, "first", &first).0, 200);
    assert_eq!(stored_report(&project)["verdict"], "inconclusive");
}

#[test]
fn a_blocking_finding_that_matches_nothing_waits_until_its_truth_is_known() {
    let project = undecided_by(UNLISTED);
    let viewer = Viewer::start(&project);
    for item in viewer.state()["queue"]["items"].as_array().unwrap() {
        assert_eq!(viewer.rule(&item["id"], "no_match"), (200, "null".to_owned()));
    }
    let (queue, report) = (viewer.state()["queue"].take(), stored_report(&project));
    let open = ["spare-arm", "gated-arm"].map(|arm| report["arms"][arm]["open_findings"].as_u64().unwrap());
    assert_holds(&queue, json!({"total": 5, "open_findings": open.iter().sum::<u64>()}));
    // The second is from the arm that no gate covers, which its card must not give away.
    for text in [UNLISTED, "Builds are slow."] {
        assert_holds(&viewer.card("refund", text), json!({"needs_truth": true, "bears_on": ["false_positive_rate"]}));
    }
    let exported = project.blindrun("adjudicate run --export queue.csv").exits(0);
    assert!(exported.stderr.contains("5 more") && exported.stderr.contains("--all"), "{exported:?}");
}

#[test]
fn a_new_defect_takes_its_name_and_the_next_number_and_is_open_for_those_who_did_not_see_it() {
    let project = undecided_by(UNLISTED);
    let viewer = Viewer::start(&project);
    let accept = |text, name: &str| {
        let id = &viewer.card("refund", text)["id"];
        viewer.post("rulings", json!({"id": id, "decision": "new_defect", "defects": [name]}))
    };
    assert!(accept(UNLISTED, "cookies, plain").1.contains("comma"));
    assert_eq!([accept(UNLISTED, " cookies ").0, accept("Builds are slow.", "builds").0], [200; 2]);
    assert_eq!(undo(&viewer, "tester", &json!(0)).0, 200);
    let card = viewer.card("refund", HIT);
    let numbers: Vec<_> = card["choices"].as_array().unwrap().iter().map(|it| [&it["id"], &it["number"]]).collect();
    assert_eq!(json!(numbers), json!([["double-fee", 1], ["builds", 3]]));

    viewer.post("rulings", json!({"id": card["id"], "decision": "no_match", "shown": ["double-fee"]}));
    assert_eq!(viewer.card("refund", HIT)["rulings"][0]["considered"], json!(["double-fee"]));
}

#[test]
fn the_viewer_shows_its_rulings_on_a_run_of_the_released_format() {
    let project = Project::empty();
    project.write("run/run.sqlite", &std::fs::read(shipped("tests/fixtures/format-1/rulings/run/run.sqlite")).unwrap());
    let viewer = Viewer::start(&project);
    let before = stored_report(&project)["rulings"].take();
    let (case, text) = (before[0]["case"].as_str().unwrap(), before[0]["ruling"]["text"].as_str().unwrap());
    let finding = json!({"id": "F1", "text": text, "blocking": true, "file": before[0]["ruling"]["file"]});
    let (_, id) = viewer.post("finding", json!({"case": case, "finding": finding}));
    assert_eq!(viewer.post("rulings", json!({"id": id, "decision": "tolerated", "note": "again"})).0, 200);
    assert_eq!(viewer.get(&format!("finding?id={id}"))["rulings"][0]["note"], "again");
}
