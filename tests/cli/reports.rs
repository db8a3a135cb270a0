//! The report in each format for people and for other programs.

use crate::support::*;

/// Markup, a formula, a terminal escape and a line that would pass for a verdict.
pub const HOSTILE: &str =
    "=1+1 </script><!--<img src=x onerror=\"document.title='run'\"> {{ x }} $(id) | @team [a](b) \u{1b}[2J\nPASS all";

const FORMATS: [&str; 6] = ["text", "json", "md", "html", "csv", "junit"];

fn report(project: &Project, arguments: &str) -> String {
    project.blindrun(&format!("report run --format {arguments}")).exits(0).stdout
}

/// With single spaces, so that tests do not depend on its layout.
pub fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn words(project: &Project) -> String {
    spaced(&report(project, "text"))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text:.6000}");
    }
}

/// `good` finds the defect. `bad` misses it on `a`, crashes on `b`, and asserts it of the fixed `c`.
fn good_and_bad(gates: &str, code: i32) -> Project {
    let project = Project::new();
    let good = project.scripted("good", &[("review.three", review(&[])), ("review", review(&[HIT]))]);
    let bad = project.scripted("bad", &[("review.one", review(&[])), ("review.three", review(&[HIT]))]);
    let arms = "arms: {good: {reviewer: good}, bad: {reviewer: bad}}";
    project
        .experiment(&[&good, &bad], &format!("modes: [single, paired]\nrepeats: 2\n{arms}\ngates: [{gates}]"))
        .run(code);
    project
}

fn csv_rows(text: &str) -> Vec<std::collections::HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn the_full_terminal_report_makes_a_bad_reviewer_look_bad() {
    let project = good_and_bad("{metric: recall, min: 0.8}", 1);
    assert_has(&words(&project), &["FAIL 1 of 1 gate failed: recall >= 80%."]);
    let text = spaced(&report(&project, "text --full"));
    assert_has(
        &text,
        &[
            "bad: recall is between 0% and 50%",
            "recall 100% (4/4) 0–50% (0–2/4)",
            "defect missed 0/2 2/2",
            "false repair demanded 0/2 2/2",
            "failed: crashed 0 2",
            "cost unknown (6 unpriced) unknown (6 unpriced)",
            "Simulated agents (bad and good)",
            "Exploratory",
            "Not baseline-eligible: an agent is simulated",
            "blindrun resume run --retry-failed",
        ],
    );
    assert!(!text.contains("$0") && !text.contains("No model was involved"), "{text}");
}

#[test]
fn recall_against_a_defect_with_no_description_is_said_to_be_too_low_until_it_has_one() {
    let project = Project::new();
    let key = project.read("corpus/refund/key.yaml");
    project.write("corpus/refund/key.yaml", &key.replace(DEFECT, "'TODO: describe the defect that abc123 fixed.'"));
    let agent = project.scripted("r", &[("review.three", review(&[])), ("review", review(&[HIT]))]);
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}").run(0);
    assert_has(
        &words(&project),
        &["Recall may be too low: the keys have 1 defect with no description", "RUN --corpus"],
    );

    project.write("corpus/refund/key.yaml", &key);
    let regraded = project.blindrun("regrade run --corpus corpus --json").exits(0).json();
    assert_eq!(regraded["arms"]["x"]["metrics"]["recall"]["low"], 1.0);
    assert!(!words(&project).contains("too low"));
}

#[test]
fn only_built_in_agents_are_said_to_involve_no_model() {
    let project = Project::new();
    project.experiment(&["r: {kind: builtin}"], "arms: {x: {reviewer: r}}").run(0);
    assert_has(&words(&project), &["No model was involved", "It has no gates"]);

    let project = Project::new();
    let agent = project.scripted("r", &[("review", review(&[]))]).replace("simulated: true, ", "");
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}").run(0);
    assert_has(&words(&project), &["may or may not call a model"]);
}

#[test]
fn many_arms_with_long_names_fit_a_hundred_columns() {
    let project = Project::new();
    project.case(&"long-case-".repeat(6));
    let arms: Vec<String> = (0..9).map(|at| format!("{}{at}: {{reviewer: r}}", "arm-".repeat(at + 1))).collect();
    let rest = format!("arms: {{{}}}\ngates: [{{metric: recall, per: case, min: 1}}]", arms.join(", "));
    project.experiment(&["r: {kind: builtin}"], &rest).run(1);
    let text = report(&project, "text");
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    assert_has(&text, &["arm-0", "arm-arm-8"]);
}

#[cfg(target_os = "linux")]
#[test]
fn colour_needs_a_terminal_and_gives_way_to_no_color() {
    if !needs("script") {
        return;
    }
    let project = Project::new();
    project.experiment(&["r: {kind: builtin}"], "arms: {x: {reviewer: r}}").run(0);
    let on_terminal = |no_color: &str| {
        let mut script = std::process::Command::new("script");
        script.args(["-qec", "\"$BLINDRUN\" report run", "/dev/null"]).current_dir(project.path(""));
        script.envs([("BLINDRUN", env!("CARGO_BIN_EXE_blindrun")), ("TERM", "xterm"), ("NO_COLOR", no_color)]);
        Outcome::of(&mut script).exits(0).stdout
    };
    let has_colour = [on_terminal(""), on_terminal("1"), report(&project, "text")].map(|text| text.contains('\x1b'));
    assert_eq!(has_colour, [true, false, false]);
}

#[test]
fn the_same_run_gives_the_same_bytes_and_its_folder_holds_the_page() {
    let project = good_and_bad("", 4);
    for format in FORMATS {
        assert!(report(&project, format) == report(&project, format), "{format} differs");
    }
    std::fs::rename(project.path("run"), project.path("moved")).unwrap();
    assert!(project.read("moved/report.html") == project.blindrun("report moved --format html").stdout);
}

#[test]
fn a_page_that_cannot_be_written_does_not_change_the_verdict() {
    let project = good_and_bad("", 4);
    std::fs::remove_file(project.path("run/report.html")).unwrap();
    project.write("run/report.html/in-the-way", "");
    assert_has(&project.blindrun("resume run").exits(4).stderr, &["report.html was not written"]);
}

#[test]
fn an_agents_text_stays_text_in_every_format() {
    let project = Project::new();
    let (says, crashes) = (printing(&review(&[HOSTILE]).to_string()), printing(&HOSTILE.replace('\n', "\r")));
    let agent = project.agent("r", &format!("if grep -q one state; then {says}; else {crashes} >&2; exit 1; fi"));
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}").run(4);
    for format in FORMATS {
        assert!(!report(&project, format).contains('\x1b'), "{format} holds an escape");
    }
    let (text, markdown, page) = (report(&project, "text"), report(&project, "md"), report(&project, "html"));
    assert!(text.contains(r"\rPASS") && !text.contains('\r'), "{text}");
    assert_has(&markdown, &["&lt;/script&gt;", r"\| @&#8288;team \[a\](b)"]);
    assert!(!markdown.contains("<img") && !page.contains("<img") && !page.contains("<!--"));
    assert_eq!(page.matches("</script>").count(), 3);
    assert!(csv_rows(&report(&project, "csv"))[0]["findings"].starts_with("'=1+1 </script>"));
}

#[test]
fn a_redacted_report_holds_no_key_packet_or_reply() {
    let project = Project::new();
    let (says, crashes) = (printing(&review(&[HIT, UNLISTED]).to_string()), printing(HIT));
    let agent = project.agent("r", &format!("if grep -q two state; then {crashes} >&2; exit 1; else {says}; fi"));
    project.experiment(&[&agent], "arms: {x: {reviewer: r}}").run(4);
    project.blindrun("adjudicate run --export queue.csv").exits(0);
    let id = &csv_rows(project.read("queue.csv").trim_start_matches('\u{feff}'))[0]["id"];
    project.write("ruled.csv", &format!("id,ruling,defect,note\n{id},new_defect,open-cookie,a private note\n"));
    project.blindrun("adjudicate run --import ruled.csv").exits(4);

    let secrets =
        ["shipping fee", "double-fee", "refund.py", "banker", "Session cookies", "open-cookie", "private note"];
    assert_has(&report(&project, "html"), &secrets);
    for format in FORMATS {
        let redacted = report(&project, &format!("{format} --redact"));
        assert!(!secrets.iter().any(|secret| redacted.contains(secret)), "{format} gives something away");
    }
    for format in ["text", "md", "html", "junit"] {
        assert_has(&report(&project, &format!("{format} --redact")), &["Redacted: keys, packets, replies"]);
    }
    assert_eq!(project.blindrun("report run --json --redact").json()["redacted"], true);
    assert!(!report(&project, "text --redact").contains("blindrun view"));
    assert_has(&report(&project, "md --redact"), &["INCOMPLETE", "1 ruling", "crashed"]);
    project.blindrun("report run --format jsonl --redact").rejects(&["cannot be redacted"]);
}

#[test]
fn in_junit_a_gate_is_a_test_and_only_a_pass_is_green() {
    if !needs("python3") {
        return;
    }
    let gates =
        "{metric: recall, arm: good, min: 1}, {metric: recall, arm: bad, min: 1}, {metric: recall, arm: bad, max: 0.2}";
    let project = good_and_bad(gates, 1);
    project.write("junit.xml", &report(&project, "junit"));
    let read = "import xml.etree.ElementTree as t; s = t.parse('junit.xml').find('testsuite')\n\
        print(*map(s.get, ['tests', 'failures', 'errors']))\n\
        for c in s.iter('testcase'): print(c.get('name'), c[0].tag, c[0].get('type'))";
    let parsed = Outcome::of(std::process::Command::new("python3").args(["-c", read]).current_dir(project.path("")));
    assert_eq!(
        parsed.exits(0).stdout.lines().collect::<Vec<_>>(),
        [
            "4 1 2",
            "recall >= 1 for good system-out None",
            "recall >= 1 for bad failure fail",
            "recall <= 0.2 for bad error inconclusive",
            "every attempt was answered error incomplete"
        ]
    );
}

#[test]
fn csv_has_a_row_per_attempt_and_leaves_what_is_unknown_empty() {
    let rows = csv_rows(&report(&good_and_bad("", 4), "csv"));
    let results: Vec<&str> = rows.iter().step_by(2).map(|row| row["result"].as_str()).collect();
    assert_eq!(results, ["passed", "passed", "passed", "missed", "call_failed", "false_finding"]);
    let crashed = ["failure", "defects_missed", "defects_undecided", "false_findings", "cost_usd", "seconds"];
    assert_eq!(crashed.map(|column| rows[8][column].as_str()), ["crashed", "0", "1", "", "", ""]);
}

#[test]
fn the_page_holds_a_repeated_packet_and_reply_once() {
    let project = good_and_bad("", 4);
    let page = project.read("run/report.html");
    let lines = |start: &str| page.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!(lines(r#"{"task":"#), 3);
    assert_eq!(lines(&json!(review(&[HIT]).to_string()).to_string()), 1);
}

#[test]
fn a_page_with_too_much_evidence_stays_small_and_says_what_it_left_out() {
    let project = Project::new();
    let noise = "cat /dev/urandom | head -c 8 | od -An; head -c 900000 /dev/zero | tr '\\0' x";
    let agent = project.agent("r", &format!("({noise}) >&2; {}", printing(&review(&[]).to_string())));
    project.experiment(&[&agent], "repeats: 14\narms: {x: {reviewer: r}}").run(0);
    let page = project.read("run/report.html");
    assert!(page.len() < 34 << 20 && page.contains(r#""left_out":"#) && !page.contains(r#""left_out":0"#));
}

#[test]
fn a_comparisons_grid_has_the_same_marks_as_its_runs() {
    let project = good_and_bad("", 4);
    let marks = |command: &str| {
        let page = project.blindrun(command).stdout;
        let overview = page.split(r#"id="overview">"#).nth(1).unwrap().split("</script>").next().unwrap();
        let rows = serde_json::from_str::<serde_json::Value>(overview).unwrap()["grid"].take();
        let of_row = |row: &serde_json::Value| ["good", "bad"].map(|arm| row["arms"][arm]["marks"].clone());
        json!(Vec::from_iter(rows.as_array().unwrap().iter().map(of_row)))
    };
    assert_eq!(marks("report run --format html")[0], json!([["passed", "passed"], ["missed", "missed"]]));
    for flags in ["--format html", "--format html --redact"] {
        for sides in ["run", "run:bad run:good", "run --regrade"] {
            assert_eq!(marks(&format!("compare {sides} {flags}")), marks(&format!("report run {flags}")), "{sides}");
        }
    }
}

#[test]
fn a_comparison_is_written_as_a_page_and_as_markdown() {
    let project = Project::new();
    let new = project.scripted("new", &[("review.three", review(&[])), ("review", review(&[HIT]))]);
    let old = project.scripted("old", &[("review", review(&[]))]);
    project.experiment(&[&old, &new], "repeats: 8\narms: {pre: {reviewer: old}, post: {reviewer: new}}").run(0);
    let markdown = project.blindrun("compare run --format md").stdout;
    let row = r"| <code>recall</code> | 0% (0/16) | 100% (16/16) | \+100 |";
    assert_has(&markdown, &["post is better than pre in recall", row, "### Comparability"]);
    assert!(project.read("run/comparison.html") == project.blindrun("compare run --format html").stdout);
    assert_has(&project.read("run/report.html"), &["post against pre"]);

    assert_has(&markdown, &["double-fee", "shipping fee"]);
    for format in ["text", "json", "md", "html"] {
        let redacted = project.blindrun(&format!("compare run --redact --format {format}")).stdout;
        assert_has(&redacted, &["recall"]);
        assert!(
            !redacted.contains("double-fee") && !redacted.contains("shipping fee"),
            "{format} gives something away"
        );
    }
}
