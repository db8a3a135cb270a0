//! What a `command` agent is given: its input, placeholders, variables, and the git repository of a packet.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::isolation::{all_isolations, isolations};
use crate::runtimes::small;
use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

const CLEAN: &str = r#"echo '{"verdict": "clean", "findings": []}'"#;
const ONE_ARM: &str = "repeats: 1\narms: {x: {reviewer: m}}";

/// Makes `script` the agent `m`. All that it prints goes to stderr, and it then finds nothing.
fn scripted(project: &Project, settings: &str, script: &str, rest: &str) {
    project.write("agent/run.sh", &format!("set -e\n{{ {script}\n}} >&2\n{CLEAN}\n"));
    let command = r#"command: [sh, "{dir}/run.sh", "{diff}", "{task}", "{base}", "{head}"]"#;
    project.experiment(
        &[&format!("m: {{kind: command, dir: agent, {command}, {settings}}}")],
        &format!("{ONE_ARM}\n{rest}"),
    );
}

/// What each call printed on stderr, in the order of the units' names.
#[track_caller]
fn shown(project: &Project) -> Vec<String> {
    let _ = std::fs::remove_dir_all(project.path("run"));
    let outcome = Outcome::of(project.command("run --out run --yes").env("HOME", project.path("home")));
    let mut calls = project.calls("run");
    assert!(calls.iter().all(|call| call["failure"].is_null()), "{calls:#?}");
    outcome.exits(0);
    calls.sort_by_key(|call| call["unit"].to_string());
    calls.iter().map(|call| call["stderr"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_diff_comes_on_stdin_or_in_a_file_and_the_task_in_another() {
    let project = small();
    scripted(&project, "input: diff", r#"cmp - "$1"; cat "$2" "$1""#, "");
    let text = shown(&project).remove(0);
    let diff = project.blindrun("case show refund --json").exits(0).json()["diff"].take();
    assert!(text.starts_with("Let shoppers return an order.\n") && text.contains("The amount paid back is right."));
    assert!(text.ends_with(diff.as_str().unwrap()), "{text}");

    scripted(&project, "input: none", "wc -c", "");
    assert_eq!(shown(&project), ["0\n"]);
}

#[test]
fn only_an_agent_that_is_not_sent_the_request_has_a_repository_unasked() {
    let project = small();
    for (settings, expected) in
        [("", "no"), ("git: true", "yes"), ("input: diff", "yes"), ("input: none, git: false", "no")]
    {
        let agent = project.agent("m", &format!("(test -d .git && echo yes || echo no) >&2; {CLEAN}"));
        project.experiment(
            &[&agent.replace("simulated: true,", &format!("simulated: true, {settings},").replace(", ,", ","))],
            ONE_ARM,
        );
        assert_eq!(shown(&project)[0].trim(), expected, "{settings}");
    }
}

#[test]
fn git_works_the_same_under_every_isolation_whatever_the_packet_and_the_user_set() {
    let project = small();
    let file = |path: &str, text: &str| project.write(&format!("corpus/refund/{path}"), text);
    file(
        "context/.gitattributes",
        "* text eol=crlf ident filter=gone\n*.py -diff\n*.txt working-tree-encoding=UTF-16\n",
    );
    file("context/.gitignore", "*\n");
    file("context/dos.txt", "$Id$\r\n");
    file("context/.GIT/config", "[core]\n\tbare = true\n");
    file("context/git~1/a \"b\"\n\\é", "odd\n");
    file("base/was-a-file", "1\n");
    file("snapshots/a/was-a-file/now", "2\n");
    file("snapshots/a/tool", "#!/bin/sh\n");
    let in_a = |path: &str| project.path(&format!("corpus/refund/snapshots/a/{path}"));
    std::fs::set_permissions(in_a("tool"), PermissionsExt::from_mode(0o755)).unwrap();
    for link in ["link", ".gitmodules"] {
        symlink("state", in_a(link)).unwrap();
    }
    project.write(
        "home/.gitconfig",
        "[user]\nname = Someone\n[core]\nautocrlf = true\n[init]\ndefaultObjectFormat = sha256\n",
    );
    let script = r#"git status --porcelain --branch; git diff-index HEAD; git fsck --no-progress --no-dangling 2>/dev/null || true
        git log --format='%an %cn %at %s'; git diff --name-status main...HEAD; git diff origin/HEAD... -- refund.py | tail -1
        git blame -s refund.py | cut -d' ' -f2-; git show main:refund.py | tail -1; git show --stat --format= | tail -1
        test "$3 $4" = "$(git rev-parse main) $(git rev-parse HEAD)"; echo "$4""#;
    let expected = "## change\nAuthor Author 1000000000 Let shoppers return an order.\nAuthor Author 1000000000 Base\n\
        A\tlink\nM\trefund.py\nA\tstate\nA\ttool\nD\twas-a-file\nA\twas-a-file/now\n+    return total - fee - fee\n\
        1) def refund(total, fee):\n2)     return total - fee - fee\n    raise NotImplementedError\n \
        6 files changed, 6 insertions(+), 3 deletions(-)\n";
    let mut heads = Vec::new();
    for isolation in all_isolations() {
        scripted(&project, "input: none", script, &format!("isolation: {isolation}"));
        let text = shown(&project).remove(0);
        let (facts, head) = text.split_at(text.len() - 41);
        assert_eq!(facts, expected, "{isolation}");
        heads.push(head.to_owned());
    }
    heads.dedup();
    assert_eq!(heads.len(), 1);
}

#[test]
fn the_repository_holds_one_snapshot_no_name_and_cannot_be_changed() {
    for isolation in isolations() {
        let project = Project::new();
        let script = "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'; git for-each-ref; find . -type f; \
                      cat .git/config; env; ! git branch planted";
        scripted(&project, "input: none", script, &format!("isolation: {isolation}"));
        let texts = shown(&project);
        for (text, own) in texts.iter().zip(["fee - fee\n", "2 * fee\n", "return total - fee\n"]) {
            assert!(text.contains(own) && text.matches("return total").count() == 1, "{text}");
            for private in [DEFECT, "double-fee", "corpus", "snapshots", project.path("").to_str().unwrap()] {
                assert!(!text.contains(private), "`{private}` in {text}");
            }
        }
    }
}

#[test]
fn a_case_with_only_a_diff_shows_that_diff_in_git() {
    let project = small();
    for folder in ["base", "snapshots"] {
        std::fs::remove_dir_all(project.path(&format!("corpus/refund/{folder}"))).unwrap();
    }
    let hunk = "@@ -40,2 +40,2 @@\n def refund():\n-    return 1\n+    return 2\n";
    project.write("corpus/refund/change.diff", &format!("--- a/shop/refund.py\n+++ b/shop/refund.py\n{hunk}"));
    scripted(&project, "input: none", "git status --short; git diff -U0 main...HEAD | tail -5", "");
    let expected =
        "--- a/shop/refund.py\n+++ b/shop/refund.py\n@@ -41 +41 @@ def refund():\n-    return 1\n+    return 2\n";
    assert_eq!(shown(&project), [expected]);
}

#[test]
fn history_reaches_the_base_and_no_object_of_later_work_is_there() {
    let project = Project::empty();
    let repo = |line: &str| project.git(&[&["-C", "repo"][..], &Vec::from_iter(line.split(' '))].concat());
    let filler = "a line that makes the later files worth storing as deltas\n".repeat(50);
    let commit = |subject: &str, text: &str| {
        project.write("repo/refund.py", &format!("{text}\n{filler}"));
        repo("add .");
        repo(&format!("commit -qm {subject}"));
        repo("rev-parse HEAD")
    };
    project.git(&["init", "-q", "-b", "trunk", "repo"]);
    let [first, base, head] = [("First", "one"), ("Second", "two"), ("Change", "three")].map(|(a, b)| commit(a, b));
    let later = commit("LATER", "LATER fix, which is the longest");
    repo("tag -a -m LATER LATER");
    repo(&format!("notes add -m LATER {base}"));
    project.write("repo/refund.py", "LATER stash");
    repo("stash -q");
    repo("gc -q --aggressive");
    let stray = repo(&format!("commit-tree -m LATER {later}^{{tree}}"));
    repo(&format!("replace --graft {first} {stray}"));
    project.write("repo/.git/info/grafts", &format!("{first} {stray}\n"));
    project.write("corpus/shop/commits.yaml", &format!("format: 1\npath: ../../repo\nbase: {base}\nhead: {head}\n"));
    project.write("corpus/shop/key.yaml", "format: 1\nsnapshots: {a: {defects: []}}\n");

    let script = "git log --format=%s | xargs; git blame -s --root refund.py | sed -n 2p | cut -c1-7; git status --short
        git fsck --unreachable --no-progress; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'; grep -rah '' .git | tr -cd '[:print:]'";
    scripted(&project, "input: none, history: true", script, "");
    let text = shown(&project).remove(0);
    assert!(
        text.starts_with(&format!("Change Base Second First\n{first:.7}\n")) && text.lines().count() == 3,
        "{text}"
    );
    assert!(["LATER", &later, &head, "trunk"].iter().all(|private| !text.contains(private)), "{text}");
    project.blindrun("run --like run --out again").exits(0);
    assert!(project.calls("again")[0]["stderr"].as_str().unwrap().starts_with("Change Base Second First\n"));

    scripted(&project, "input: none", "git log --format=%s | xargs", "");
    assert_eq!(shown(&project), ["Change Base\n"]);

    std::fs::remove_file(project.path("repo/.git/info/grafts")).unwrap();
    std::fs::rename(project.path("repo"), project.path("whole")).unwrap();
    project.git(&["clone", "-q", "--no-local", "--depth=3", "whole", "repo"]);
    scripted(&project, "input: none, history: true", "git log --format=%s | xargs", "");
    assert_eq!(shown(&project), ["Change Base Second\n"]);
}

#[test]
fn variables_have_values_as_they_are_spelt_or_come_from_the_shell_and_are_then_not_stored() {
    let project = small();
    let env = r#"input: none, env: {A: 1.10, B: true, C: "${HOME} $(id)", D: "{task}", PASSED: }"#;
    scripted(&project, env, r#"echo "$A $B $C ${#PASSED}"; head -1 "$D""#, "");
    project.blindrun("check").rejects(&["`PASSED` is not set"]);
    Outcome::of(project.command("run --out run").env("PASSED", "made-up")).exits(0);
    assert_eq!(project.calls("run")[0]["stderr"], "1.10 true ${HOME} $(id) 7\nLet shoppers return an order.\n");
    assert!(!project.blindrun("report run --json").stdout.contains("made-up"));

    scripted(&project, &format!("env: {{HINT: \"{DEFECT}\"}}"), "", "");
    project.blindrun("check").rejects(&["blindrun.yaml", "double-fee"]);
}

#[test]
fn an_answer_is_read_from_its_file_and_never_through_a_link_or_from_stdout() {
    let project = Project::new();
    project.write("clean.json", r#"{"verdict": "clean", "findings": []}"#);
    let (hit, outside) = (printing(&review(&[HIT]).to_string()), project.path("clean.json"));
    let script = format!("{CLEAN}; case $(cat state) in one) {hit} >$1;; two) ln -s {outside:?} $1;; esac");
    project.experiment(&[&project.agent("m", &script).replace("]}", r#", "{out}"]}"#)], ONE_ARM);
    let expected = json!({"attempts": {"failed": 2}, "defects": {"found": 1}, "verdicts": {"clean": 0}});
    assert_holds(&project.run(4)["arms"]["x"], expected);
}

#[test]
fn settings_that_cannot_go_together_are_refused() {
    let project = small();
    for (settings, cause) in [
        ("git: false", "need a repository"),
        ("input: review-bench, output: sarif", "that benchmark's"),
        ("changed_lines: true", "is for a linter"),
        ("env: [A=1]", "{NAME: value}"),
        ("env: A", "a list such as [NAME]"),
        ("input: dif", "`diff`"),
        ("programs: [no-such-program]", "`no-such-program`"),
    ] {
        scripted(&project, settings, "", "");
        project.blindrun("check").rejects(&["blindrun.yaml", cause]);
    }
}

#[test]
fn trying_calls_each_reviewer_once_with_consent_and_shows_how_its_answer_was_read() {
    let (project, provider) = (Project::new(), Provider::start(|_| Turn::json(review(&[HIT])).usage(1_000, 0, 0)));
    let (model, chatty) = (
        format!("m: {}", provider.agent_with(Api::Chat, "enforce_schema: false")),
        project.agent("c", "echo Fine by me."),
    );
    let paid = "budget_usd: 1\nprices: {mock-model: {input: 1, output: 1}}\nrepeats: 3";
    project.experiment(&[&model, &chatty], &format!("{paid}\narms: {{x: {{reviewer: m}}, y: {{reviewer: m}}}}"));
    project.blindrun("check --try").rejects(&["for 1 review,", "--yes"]);
    assert!(provider.requests().is_empty());

    let text = project.blindrun("check --try --yes").exits(0).stdout;
    for part in ["+def refund(total, fee):", "came back:", "cost $0.0010", "read as changes_required", "[blocking] The"]
    {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    assert!(text.contains("ready to run") && provider.requests().len() == 1 && !project.path("reports").exists());

    project.experiment(&[&model, &chatty], &format!("{paid}\narms: {{x: {{reviewer: m}}, y: {{reviewer: c}}}}"));
    let checked = project.blindrun("check --try --yes --json").exits(4).json();
    assert_holds(&checked["tries"][0], json!({"agent": "c", "call": {"stdout": "Fine by me.\n"}, "read": null}));
    assert_eq!(checked["tries"][1]["call"]["wire"][0]["request"], provider.requests()[1].raw);
    assert_eq!((&checked["ok"], &checked["tries"][1]["read"]["findings"][0]["text"]), (&json!(false), &json!(HIT)));

    project.write("blindrun.yaml", &project.read("blindrun.yaml").replace("budget_usd: 1", "budget_usd: 0"));
    let text = project.blindrun("check --try --yes").exits(4).stdout;
    assert!(text.contains("budget") && provider.requests().len() == 2, "{text}");
}
