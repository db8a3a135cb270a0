//! What a report opens on, what it says to do next, and which page a comparison writes.

use crate::reports::{assert_has, spaced};
use crate::support::*;

const CASES: usize = 12;

/// Recorded arms, each of which finds the defect in so many of the cases. `more` is YAML for further arms.
pub fn finding(arms: &[(&str, usize)], more: &str) -> Project {
    let project = Project::empty();
    let name = |case: usize| format!("refund-{case:02}");
    for case in 0..CASES {
        project.case(&name(case)).write(&format!("corpus/{}/base/case", name(case)), &name(case));
        for (arm, found) in arms {
            let mut hit = review(&[HIT]);
            (hit["findings"][0]["file"], hit["findings"][0]["line"]) = (json!("refund.py"), json!(2));
            for snapshot in ["a", "b", "c"] {
                let said = if snapshot != "c" && case < *found { hit.clone() } else { review(&[]) };
                project.write(&format!("said/{arm}/{}/{snapshot}.json", name(case)), &said.to_string());
            }
        }
    }
    let agents = arms.iter().map(|(arm, _)| format!("{arm}: {{kind: recorded, file: said/{arm}}}"));
    let agents: Vec<String> = agents.chain(["quiet: {kind: builtin, name: clean}".to_owned()]).collect();
    let arms: String = arms.iter().map(|(arm, _)| format!("  {arm}: {{reviewer: {arm}}}\n")).collect();
    let agents: Vec<&str> = agents.iter().map(String::as_str).collect();
    project.experiment(&agents, &format!("arms:\n  control: {{reviewer: quiet}}\n{arms}{more}"));
    project
}

fn printed(project: &Project, code: i32) -> String {
    let text = project.blindrun("run --out run").exits(code).stdout;
    assert!(text.lines().count() <= 40, "it does not fit a screen:\n{text}");
    spaced(&text)
}

#[test]
fn two_arms_beside_a_control_open_on_their_comparison() {
    let project = finding(&[("pre", 1), ("post", 12)], "gates: [{metric: recall, arm: control, max: 0}]");
    let text = printed(&project, 0);
    assert!(text.starts_with("BETTER post is better than pre in recall (8.3% → 100%)"), "{text}");
    assert_has(&text, &["DONE", "The controls (control) were credited with no defect", "11 cases moved"]);
    assert!(text.ends_with("blindrun view run") && !text.contains("PASS"), "{text}");
    assert_eq!(text.matches("(control)").count(), 1, "{text}");
    assert_holds(&project.blindrun("compare run --json").exits(0).json(), json!({"first": {"arm": "pre"}}));
    assert!(project.blindrun("report run --format md").stdout.starts_with("## blindrun: ✅ BETTER"));
}

#[test]
fn a_reviewer_that_only_complains_more_is_not_called_better() {
    let project = finding(&[("pre", 0), ("post", 0)], "");
    for case in 0..CASES {
        project.append(&format!("corpus/refund-{case:02}/key.yaml"), "draft: true\n");
        for snapshot in ["a", "b"] {
            project.write(&format!("said/post/refund-{case:02}/{snapshot}.json"), &review(&[UNLISTED]).to_string());
        }
    }
    let text = printed(&project, 0);
    assert!(
        text.starts_with("INCONCLUSIVE No gain in recall (0% → 0%) is shown. post is better than pre only"),
        "{text}"
    );
    assert_has(&text, &["false positives may have risen", "defective changes let through"]);
    assert_has(&text, &["`blindrun case confirm`", "reword a key that is off", "rule on the 24 open findings"]);
}

#[test]
fn an_inconclusive_result_says_that_nothing_was_found_and_that_more_is_blocked() {
    let project = finding(&[("pre", 0), ("post", 0)], "");
    for case in 0..3 {
        for (snapshot, text) in [("a", crate::recorded::FOREIGN), ("b", UNLISTED), ("c", UNLISTED)] {
            project.write(&format!("said/post/refund-{case:02}/{snapshot}.json"), &review(&[text]).to_string());
        }
    }
    let text = printed(&project, 0);
    assert!(text.starts_with("INCONCLUSIVE post is not shown to be better or worse than pre: neither is"), "{text}");
    assert_has(&text, &["false positives may have risen", "false_clean_rate 100% 75%", "false_alarm_rate 0% 25%"]);
}

#[test]
fn a_reference_is_the_baseline_wherever_it_is_written() {
    let project = finding(&[("mine", 0), ("theirs", 12)], "");
    let marked = project.read("blindrun.yaml").replace("{reviewer: theirs}", "{reviewer: theirs, reference: true}");
    let text = printed(project.write("blindrun.yaml", &marked), 0);
    assert!(text.starts_with("WORSE mine is worse than theirs in recall (100% → 0%)"), "{text}");
}

#[test]
fn more_arms_end_with_a_ranking_and_a_comparison_of_the_first_two() {
    let text = printed(&finding(&[("weak", 0), ("fair", 3), ("best", 12)], ""), 0);
    assert!(
        text.starts_with("CLEAR BEST best has the best recall (100%), and is shown to be better than both"),
        "{text}"
    );
    let at = |part: &str| text.find(part).unwrap_or_else(|| panic!("no `{part}` in {text}"));
    assert!(
        ["Ranking by recall", "1 best", "all below", "2 fair", "3 weak", "From fair to best", "Next"]
            .map(at)
            .is_sorted()
    );

    let text = printed(&finding(&[("weak", 0), ("near", 11), ("best", 12)], ""), 0);
    assert!(
        text.starts_with("NO CLEAR BEST best ranks first in recall (100%), but is not shown to be better than near."),
        "{text}"
    );
}

#[test]
fn twelve_arms_with_long_names_take_a_line_each() {
    let rows_with_names_after = |start: &str| {
        let names: Vec<String> = (0..12).map(|at| format!("{start}-prompt-{at}")).collect();
        let project = finding(&Vec::from_iter(names.iter().map(String::as_str).zip(0..)), "");
        project.blindrun("run").exits(0).stdout.lines().map(spaced).collect::<Vec<_>>()
    };
    let lines = rows_with_names_after("a-model-with-a-long-name-and-a-date");
    assert!(lines.contains(&"1 a-model-with-a-long-name-and-a-date-prompt-11 █████████· 91.7% 0% no. 7–12".into()));
    assert!(lines.len() <= 42 && lines.ends_with(&["blindrun run".into()]), "{lines:#?}");
    let lines = rows_with_names_after(&"a-long-name-".repeat(6));
    assert!(lines.contains(&"12 a-long-name…e--prompt-0 0% 0%".into()), "{lines:#?}");
}

#[test]
fn absent_recordings_are_to_be_added_and_not_resumed() {
    let project = finding(&[("bot", 12)], "");
    std::fs::remove_dir_all(project.path("said/bot/refund-03")).unwrap();
    let text = printed(&project, 4);
    assert!(
        text.ends_with("Add the 3 missing recordings of bot, and then run the experiment again. blindrun run"),
        "{text}"
    );
}

#[test]
fn a_failed_gate_names_its_cases_in_the_units_of_the_tables() {
    let gates = "gates: [{metric: false_clean_rate, arm: bot, max: 0.1}, {metric: recall, arm: bot, min: 0.83334}]";
    let text = printed(&finding(&[("bot", 10)], gates), 1);
    assert_has(&text, &["false_clean_rate <= 10% for bot", "false_clean_rate is 16.7%; see refund-10 and refund-11"]);
    assert_has(&text, &["recall >= 83.334% for bot", "recall is 83.333333%"]);
}

/// The page that a comparison names.
fn page_of(project: &Project, arguments: &str) -> String {
    let said = project.blindrun(&format!("compare {arguments}")).stderr;
    said.lines().find_map(|line| line.strip_prefix("page: ")).unwrap_or_else(|| panic!("no page in {said}")).to_owned()
}

#[test]
fn each_comparison_keeps_a_page_of_its_own() {
    let project = finding(&[("weak", 0), ("fair", 3), ("best", 12)], "");
    project.run(0);
    let asked = ["run:weak run:best", "run:fair run:best", "run:best run:weak", "run:weak run:best --regrade"];
    let pages = asked.map(|arguments| page_of(&project, arguments));
    assert_eq!(pages[0], "run/comparison.html");
    assert_eq!(pages.iter().collect::<std::collections::BTreeSet<_>>().len(), asked.len());
    assert_has(&project.read(&pages[0]), &["best is better than weak"]);
    assert_eq!(asked.map(|arguments| page_of(&project, arguments)), pages);
}

#[test]
fn the_page_that_a_redacted_comparison_names_is_redacted_and_says_so() {
    let project = finding(&[("pre", 1), ("post", 12)], "");
    project.run(0);
    let [full, redacted] = ["run", "run --redact"].map(|arguments| project.read(&page_of(&project, arguments)));
    let secrets = ["shipping fee", "double-fee", "refund.py", "total - fee"];
    assert_has(&full, &secrets);
    assert!(!secrets.iter().any(|secret| redacted.contains(secret)));
    assert!(project.read("run/comparison.html") == full);
    for printed in [
        redacted,
        project.blindrun("compare run --redact").stdout,
        project.blindrun("compare run --redact --format md").stdout,
    ] {
        assert_has(&printed, &["Redacted: keys, packets, replies"]);
    }
}

#[test]
fn a_page_holds_the_lines_that_are_cited_and_not_the_whole_repository() {
    let project = finding(&[("bot", 12)], "");
    let noise = |file: u64| {
        (0..2000)
            .map(|line| format!("{:x}\n", fastrand::Rng::with_seed(file << 20 | line).u128(..)))
            .collect::<String>()
    };
    for file in 0..8 {
        for tree in ["base", "snapshots/a", "snapshots/b", "snapshots/c"] {
            project.write(&format!("corpus/refund-00/{tree}/vendor/{file}.txt"), &noise(file));
        }
    }
    let cited = json!({"verdict": "changes_required", "findings": [{"id": "F1", "text": UNLISTED, "file": "vendor/3.txt", "line": 1000}]});
    project.write("said/bot/refund-00/c.json", &cited.to_string()).run(0);
    let (page, noise) = (project.read("run/report.html"), noise(3));
    let has_line = |line: usize| page.contains(noise.lines().nth(line - 1).unwrap());
    assert!(has_line(1000) && !has_line(1100) && page.len() < 400_000, "{} bytes", page.len());
}
