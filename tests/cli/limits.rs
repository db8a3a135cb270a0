//! Each limit refuses by name, in a process that has too little memory to hold the input.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::support::*;

const ARM: &str = "isolation: none\narms: {x: {reviewer: r}}";

/// Runs the experiment with its heap capped at 400 MiB.
fn capped(project: &Project) -> Outcome {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -d 409600; exec \"$0\" run --json --jobs 1 --out run", env!("CARGO_BIN_EXE_blindrun")]);
    Outcome::of(shell.current_dir(project.path("")).env("RAYON_NUM_THREADS", "2"))
}

fn with_rules() -> Project {
    let project = Project::new();
    project.experiment(&["r: {kind: builtin}"], ARM);
    project
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    let files = [
        ("blindrun.yaml", "BLINDRUN_YAML_BYTES"),
        ("corpus/refund/key.yaml", "BLINDRUN_YAML_BYTES"),
        ("corpus/refund/snapshots/a/state", "limits.packet_bytes"),
    ];
    for (file, limit) in files {
        let project = with_rules();
        std::fs::File::options().write(true).open(project.path(file)).unwrap().set_len(3 << 30).unwrap();
        capped(&project).rejects(&[limit]);
    }
}

#[test]
fn yaml_that_nests_or_expands_without_end_is_refused() {
    let laughs: String = (1..30).map(|n| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9))).collect();
    let long_alias = format!("k: &k {}\nl: [{}]", "x".repeat(1 << 20), "*k, ".repeat(5_000));
    let texts = [
        (format!("k: {}", "[".repeat(2 << 20)), "BLINDRUN_YAML_LEVELS"),
        (format!("k0: &k0 x\n{laughs}"), "blindrun.yaml"),
        (long_alias, "aliases"),
    ];
    for (text, cause) in texts {
        capped(with_rules().append("blindrun.yaml", &text)).rejects(&[cause]);
    }
}

#[test]
fn too_many_calls_are_refused_before_they_are_listed() {
    capped(with_rules().append("blindrun.yaml", "repeats: 4000000000")).rejects(&["limits.calls"]);
}

#[test]
fn an_agent_that_writes_too_much_fails_or_is_cut_short() {
    let finding = r#"{"id": "1", "text": "x"}"#;
    let many = format!(
        r#"echo '{{"verdict": "changes_required", "findings": ['; yes '{finding},' | head -n 1000; echo '{finding}]}}'"#
    );
    for script in ["yes", &many] {
        let project = Project::new();
        project.experiment(&[&project.agent("r", script)], ARM);
        assert_eq!(capped(&project).exits(4).json()["arms"]["x"]["failures"]["output_too_large"]["count"], 3);
    }
    let project = Project::new();
    let flood = format!("grep -q one state && yes | head -c 500000000 >&2; {}", printing(&review(&[]).to_string()));
    capped(project.experiment(&[&project.agent("r", &flood)], ARM)).exits(0);
    assert_eq!(project.calls("run").iter().map(|call| call["stderr"].as_str().unwrap().len()).max(), Some(1 << 20));
}
