//! Bad input is rejected before any call; merely unusual input works.

use crate::support::*;

const RULES: &str = "r: {kind: builtin}";
const ARM: &str = "arms: {x: {reviewer: r}}";

#[test]
fn every_problem_is_reported_at_once_with_its_file_line_and_remedy() {
    let project = Project::new();
    project.case("second").append("corpus/second/key.yaml", "exhastive: true\n");
    project.write(
        "corpus/refund/key.yaml",
        &project.read("corpus/refund/key.yaml").replace("pair: [a, c]", "pair: [c, z]"),
    );
    project.write("blindrun.yaml", "format: 1\nagents: {rules: {kind: builtin}}\narms: {x: {reviewer: ruls}}\ngates:\n  - {metric: recall, min: 80}\n");
    let outcome = project.blindrun("run --out run --json").rejects(&[
        "blindrun.yaml:3: there is no agent `ruls`\n  fix: did you mean `rules`?",
        "blindrun.yaml:5: `recall` is never 80",
        "refund/key.yaml:12: there is no snapshot `z`",
        "refund/key.yaml:12: the first snapshot of `pair` has no defect",
        "second/key.yaml:14: in the file: unknown key `exhastive`\n  fix: did you mean `exhaustive`?",
    ]);
    assert!(outcome.stdout.is_empty() && !project.path("run").exists());
    assert_eq!(project.blindrun("check --json").exits(2).json()["problems"].as_array().unwrap().len(), 5);
}

#[test]
fn an_experiment_that_could_not_do_what_it_says_is_rejected() {
    let project = Project::new();
    let cases = [
        ("cases: [nothing*]", "no case matches `nothing*`"),
        ("cases: []", "selects no case"),
        ("repeats: 0", "`repeats` is 0"),
        ("repeats: 4000000", "`limits.calls`"),
        ("timeout: soon", "not a time"),
        ("modes: [sequential]", "no `validator`"),
        ("gates: []\ngates: []", "duplicate key"),
        ("gates: [{metric: recal, min: 1}]", "did you mean `recall`"),
        ("gates: [{metric: recall}]", "no bound"),
        ("gates: [{metric: recall, min: 1, cases: [gone]}]", "no case matches `gone`"),
        ("gates: [{metric: pair_pass_rate, min: 1}]", "does not measure"),
        ("gates: [{metric: verdict_stability, min: 1, confidence: 0.9}]", "no interval"),
        ("limits: {packet_files: 1}", "`limits.packet_files`"),
        ("limits: {packet_bytes: 10}", "`limits.packet_bytes`"),
    ];
    for (setting, cause) in cases {
        project.experiment(&[RULES], &format!("{ARM}\n{setting}")).blindrun("run").rejects(&[cause]);
    }
    project
        .experiment(&[RULES], "modes: [sequential]\narms: {x: {reviewer: r, validator: r}}")
        .blindrun("run")
        .rejects(&["its own validator"]);
    project
        .experiment(&["r: {kind: command, dir: ., command: [sh]}"], ARM)
        .blindrun("run")
        .rejects(&["under the agent's `dir`"]);
    project
        .experiment(&["r: {kind: command, command: [no-such-program]}"], ARM)
        .blindrun("run")
        .rejects(&["no-such-program"]);
    project
        .write("r/other.sh", "")
        .experiment(&["r: {kind: command, dir: r, command: [sh, '{dir}/gone.sh']}"], ARM)
        .blindrun("run")
        .rejects(&["gone.sh"]);
    assert!(!project.path("reports").exists());
}

#[test]
fn files_with_a_byte_order_mark_crlf_and_capitals_work() {
    let project = Project::new();
    project.experiment(
        &["r: {kind: BuiltIn}"],
        &format!("{ARM}\nmodes: [Paired]\ntimeout: 5m\ngates: [{{metric: Recall, max: 0, per: CASE}}]"),
    );
    for file in ["blindrun.yaml", "corpus/refund/key.yaml", "corpus/refund/task.yaml"] {
        project.write(file, &format!("\u{feff}{}", project.read(file).replace('\n', "\r\n").replace("P1", "p1")));
    }
    assert_eq!(project.run(0)["arms"]["x"]["attempts"]["answered"], 2);
}

#[test]
fn a_quotation_of_the_key_is_a_leak_whatever_its_case_and_punctuation() {
    let disguised = format!("x = 1\n# {}\n", DEFECT.to_uppercase().replace(' ', "_").replace(',', "\n#"));
    for file in ["corpus/refund/context/notes.py", "corpus/refund/base/gone.py", "agents/r/prompt.txt"] {
        let project = Project::new();
        project.experiment(&[&project.agent("r", "")], ARM).write(file, &disguised);
        project.blindrun("check").rejects(&[&format!("{file}:2: leak"), "double-fee"]);
        project.blindrun("run").exits(2);
    }
}

#[test]
fn a_change_of_case_inside_an_identifier_hides_no_leak() {
    let project = Project::new();
    project.write(
        "corpus/refund/key.yaml",
        &project.read("corpus/refund/key.yaml").replace(DEFECT, "refundOrder subtracts shippingFee twice"),
    );
    project.write("corpus/refund/context/notes", "REFUNDORDER SUBTRACTS SHIPPINGFEE TWICE").experiment(&[RULES], ARM);
    project.blindrun("check").rejects(&["notes:1: leak"]);
}

#[test]
#[cfg(unix)]
fn a_link_is_kept_only_if_it_stays_among_the_files_that_are_shown() {
    for (target, code) in
        [("refund.py", 0), ("../../key.yaml", 2), ("../c/refund.py", 2), ("/etc/passwd", 2), ("here/../a", 2)]
    {
        let project = Project::new();
        std::os::unix::fs::symlink(".", project.path("corpus/refund/snapshots/a/here")).unwrap();
        std::os::unix::fs::symlink(target, project.path("corpus/refund/snapshots/a/link")).unwrap();
        let outcome = project.experiment(&[RULES], ARM).blindrun("run").exits(code);
        assert_eq!(outcome.stderr.contains("snapshots/a/link: this link leads out"), code == 2);
    }
}

#[test]
fn an_oracle_proves_a_key_only_by_agreeing_with_it_to_its_end() {
    let holds = r#"grep -q three state && h=true || h=false; echo "{\"double-fee\": $h}" > "$BLINDRUN_RESULT""#;
    let cases = [
        (holds, "file", ""),
        ("grep -q three state", "exit", ""),
        ("true", "exit", "snapshot `a` double-fee, but the oracle passes it"),
        ("exit 0", "file", "wrote no $BLINDRUN_RESULT"),
        ("echo {} > \"$BLINDRUN_RESULT\"", "file", "says nothing of `double-fee`"),
        ("grep -q three state || kill -9 $$", "exit", "signal 9"),
    ];
    for (script, result, cause) in cases {
        let project = Project::new();
        project.write("corpus/refund/oracle/check.sh", script).experiment(&[RULES], ARM);
        project.append(
            "corpus/refund/key.yaml",
            &format!("oracle: {{command: [sh, '{{oracle}}/check.sh'], result: {result}}}\n"),
        );
        let outcome = project.blindrun("check --oracles --json").exits(if cause.is_empty() { 0 } else { 2 });
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
        assert_eq!(outcome.json()["proved"], if cause.is_empty() { json!(["refund"]) } else { json!([]) });
    }
}
