//! `blindrun case`: cases mined from real git repositories, written by hand, listed, shown and confirmed.

mod drafter;
mod first_project;
mod history;
mod library;
mod mine;
mod oracles;
mod origins;
mod references;
mod twins;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const BEFORE: &str = "refund() {\n  echo 0\n}\n";
const BUGGY: &str = "refund() {\n  echo $(($1 - $2 - $2))\n}\n";
const FIXED: &str = "refund() {\n  echo $(($1 - $2))\n}\n";
const OLD_TEST: &str = "set -e\n. ./refund.sh\n[ \"$(refund 9 0)\" = 9 ]\n";
const NEW_TEST: &str = "set -e\n. ./refund.sh\n[ \"$(refund 9 0)\" = 9 ]\n[ \"$(refund 1000 77)\" = 923 ]\n";

/// A project with a git repository in `repo/`.
struct Shop(Project);

impl std::ops::Deref for Shop {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Shop {
    fn empty() -> Shop {
        let shop = Shop(Project::empty());
        shop.git(&["init", "-q", "-b", "main", "repo"]);
        shop.experiment(&["rules: {kind: builtin, name: rules}"], "modes: [paired]\narms: {x: {reviewer: rules}}");
        shop
    }

    /// Three commits: a start, the bug, and an unrelated change.
    fn buggy() -> Shop {
        let shop = Shop::empty();
        shop.commit("Start", &[("refund.sh", BEFORE), ("README.md", "A shop.\n"), ("stock.sh", "stock=1\n")]);
        shop.commit("Add refunds", &[("refund.sh", BUGGY), ("tests/refund.sh", OLD_TEST)]);
        shop.commit("Restock", &[("stock.sh", "stock=2\n")]);
        shop
    }

    /// The same, and then the fix with its test.
    fn fixed() -> Shop {
        let shop = Shop::buggy();
        shop.commit(DEFECT, &[("refund.sh", FIXED), ("tests/refund.sh", NEW_TEST)]);
        shop
    }

    fn repo(&self, arguments: &str) -> String {
        self.git(&Vec::from_iter(["-C", "repo"].into_iter().chain(arguments.split(' '))))
    }

    fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (path, text) in files {
            self.write(&format!("repo/{path}"), text);
        }
        self.repo("add -A");
        self.git(&["-C", "repo", "commit", "-q", "--allow-empty", "-m", message]);
        self.repo("rev-parse HEAD")
    }

    /// Makes the case `fee` from the latest commit.
    fn mine(&self, flags: &str) -> Outcome {
        self.blindrun(&format!("case from-fix HEAD --repo repo --name fee --json {flags}"))
    }

    /// The same, expecting a case that passes `check`.
    #[track_caller]
    fn mined(&self, flags: &str) -> Value {
        let made = self.mine(flags).exits(0).json();
        self.blindrun("check").exits(0);
        made
    }

    /// The same, expecting a case with one snapshot.
    #[track_caller]
    fn mined_unpaired(&self) -> Value {
        self.experiment(&["rules: {kind: builtin, name: rules}"], "arms: {x: {reviewer: rules}}");
        let made = self.mined("");
        assert_eq!(made["paired"], false);
        made
    }

    fn shown(&self, snapshot: &str) -> String {
        self.blindrun(&format!("case show fee --snapshot {snapshot}")).exits(0).stdout
    }

    fn request(&self, snapshot: &str) -> Value {
        self.blindrun(&format!("case show fee --snapshot {snapshot} --json")).exits(0).json()
    }

    fn diff(&self, snapshot: &str) -> String {
        self.request(snapshot)["diff"].as_str().unwrap().to_owned()
    }
}

/// Every file under `folder`, by its path from there.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => drop(files.insert(path.strip_prefix(folder).unwrap().to_owned(), fs::read(&path).unwrap())),
        }
    }
    files
}

#[track_caller]
fn assert_warns(made: &Value, part: &str) {
    assert!(made["warnings"].to_string().contains(part), "no `{part}` in {}", made["warnings"]);
}

#[test]
fn a_fix_becomes_two_changes_against_one_base_with_its_message_and_tests_private() {
    let shop = Shop::fixed();
    let made = shop.mined("");
    let hash = |rev: &str| shop.repo(&format!("rev-parse {rev}"));
    let blobs = json!({"refund.sh": {"parent": hash("HEAD~:refund.sh"), "fix": hash("HEAD:refund.sh")}});
    assert_holds(&made, json!({"fix": hash("HEAD"), "parent": hash("HEAD~"), "base": hash("HEAD~3"), "blobs": blobs}));
    assert_holds(&made, json!({"description": DEFECT, "blamed": [hash("HEAD~2")], "warnings": [], "proved": false}));
    assert_holds(&made, json!({"name": "fee", "introduced": hash("HEAD~2"), "fixed": hash("HEAD"), "paired": true}));
    assert_eq!(shop.request("a")["task"]["goal"], "Add refunds");

    assert!(shop.diff("a").contains("-  echo 0\n+  echo $(($1 - $2 - $2))\n"));
    assert!(shop.diff("b").contains("-  echo 0\n+  echo $(($1 - $2))\n"));
    assert_eq!(shop.request("a")["task"], shop.request("b")["task"]);
    for shown in ["a", "b"].map(|snapshot| shop.shown(snapshot)) {
        assert!(shown.contains(OLD_TEST) && !shown.contains("923") && !shown.contains("shipping"), "{shown}");
        assert!(!shown.contains("stock=2"), "later work is no part of the change: {shown}");
    }
}

#[test]
fn a_draft_runs_and_grades_but_is_no_baseline_until_it_is_confirmed() {
    let shop = Shop::fixed();
    shop.mined("");
    assert_eq!(shop.run(0)["baseline_eligible"], false);
    let is_draft = |run: &str| shop.blindrun(&format!("report {run} --format json")).stdout.contains("is a draft");
    assert!(is_draft("run") && shop.blindrun("case list").exits(0).stdout.contains("case confirm"));

    shop.append("corpus/fee/key.yaml", "# My own note.\n");
    assert!(shop.blindrun("case confirm fee").exits(0).stdout.contains(DEFECT));
    assert!(shop.read("corpus/fee/key.yaml").ends_with("# My own note.\n"));
    assert_eq!(shop.blindrun("case confirm fee --json").exits(0).json()["was_draft"], false);

    let (hit, clean) = (printing(&review(&[HIT]).to_string()), printing(&review(&[]).to_string()));
    let agent = shop.agent("r", &format!("if grep -qF '$2 - $2' refund.sh; then {hit}; else {clean}; fi"));
    shop.experiment(&[&agent], "modes: [paired]\nrepeats: 1\narms: {x: {reviewer: r}}");
    assert_eq!(shop.blindrun("run --out again --json").exits(0).json()["arms"]["x"]["pairs"]["passed"], 1);
    assert!(!is_draft("again"));
}

#[test]
fn a_message_that_the_files_repeat_is_kept_out_of_the_key() {
    let shop = Shop::buggy();
    let code = format!("{FIXED}take_the_fee_off_only_once_since_every_shopper_who=1\n");
    let message =
        format!("Take the fee off only once, since every shopper who sent a parcel back lost money\n\n{DEFECT}");
    shop.commit(&message, &[("refund.sh", &code), ("limits.sh", "most=1\n")]);
    let made = shop.mined("--private limits.sh");
    assert_eq!(made["description"], DEFECT);
    assert_warns(&made, "refund.sh in snapshot `b` repeats");
    assert!(!shop.shown("b").contains("most=1"));
}

#[test]
fn a_key_with_nothing_to_draft_it_from_cannot_be_confirmed_unwritten() {
    for message in ["wip", "Take the fee off once"] {
        let shop = Shop::buggy();
        shop.commit(message, &[("refund.sh", &format!("{FIXED}takeTheFeeOff_once=1\n"))]);
        assert_warns(&shop.mined(""), "gave no description");
        shop.blindrun("case confirm fee").rejects(&["key.yaml", "has no description yet"]);
        assert!(shop.read("corpus/fee/key.yaml").contains("draft: true"));
    }
}

#[test]
fn a_terse_message_is_filled_out_with_the_names_of_the_new_tests() {
    let shop = Shop::buggy();
    shop.commit("Fix bug", &[("refund.sh", FIXED), ("test_refund.py", "def test_fee_is_taken_once():\n    pass\n")]);
    assert_eq!(shop.mined("")["description"], "Fix bug. The fix's tests cover: fee is taken once.");
}

#[test]
fn a_message_of_any_characters_stays_text() {
    let shop = Shop::buggy();
    let message = "{{ x }}: $(id) '\"\u{1b}[31m</script> =1+1 größe\r\n\ndraft: true\n\t- no: 1234e56";
    shop.commit(message, &[("refund.sh", FIXED)]);
    let printed = shop.blindrun("case from-fix HEAD --repo repo --name 007").exits(0).stdout;
    assert!(printed.contains("{{ x }}: $(id)") && !printed.contains('\u{1b}'), "{printed}");
    assert!(shop.blindrun("case confirm 007").exits(0).stdout.contains("</script> =1+1 größe"));
    shop.blindrun("check").exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_fix_on_a_branch_a_tag_a_stash_and_in_the_reflog_is_out_of_an_agents_reach() {
    let shop = Shop::buggy();
    let fixed = format!("{FIXED}zebra=1\n");
    shop.repo("switch -q -c hotfix");
    let fix = shop.commit(&format!("{DEFECT} Quagga."), &[("refund.sh", &fixed), ("tests/refund.sh", NEW_TEST)]);
    shop.repo("tag v2");
    shop.repo("switch -q main");
    shop.write("repo/refund.sh", &fixed);
    shop.repo("stash -q");
    let before = files_in(&shop.path("repo"));
    shop.blindrun("case from-fix v2 --repo repo --name fee").exits(0);
    assert!(before == files_in(&shop.path("repo")), "the repository was touched");

    let (repo, corpus) = (shop.path("repo"), shop.path("corpus"));
    let snoop = format!(
        "exec 3>&1 1>&2; echo \"$request\"; env; ls -AR .; find . -type f -exec cat {{}} +
         for at in . .. {repo:?}; do git -C $at log -p --all --reflog; git -C $at stash show -p; done
         grep -r '' {repo:?} {corpus:?}; {} >&3",
        printing(&review(&[]).to_string())
    );
    let agent = shop.agent("r", &snoop);
    let seen_with = |isolation: &str| {
        shop.experiment(&[&agent], &format!("isolation: {isolation}\nrepeats: 1\narms: {{x: {{reviewer: r}}}}"));
        shop.blindrun(&format!("run --out {isolation}")).exits(0);
        let calls = shop.calls(isolation);
        let on_defective = calls.iter().find(|call| call["request"].to_string().contains("$2 - $2")).unwrap();
        on_defective["stderr"].to_string()
    };
    let (confined, free) = (seen_with("auto"), seen_with("none"));
    assert!(confined.contains("A shop."), "{confined}");
    for secret in ["zebra", "Quagga", "1000 77", "hotfix", &fix] {
        assert!(free.contains(secret), "even with no sandbox the agent does not find `{secret}`");
        assert!(!confined.contains(secret), "`{secret}` in {confined}");
    }
}

#[test]
fn show_prints_the_very_request_that_a_run_sends_and_writes_its_files() {
    let project = Project::new();
    let agent = project.agent("r", &format!("printf %s \"$request\" >&2; {}", printing(&review(&[]).to_string())));
    project.experiment(&[&agent], "repeats: 1\narms: {x: {reviewer: r}}").run(0);
    let shown = project.blindrun("case show refund --snapshot b --json --out seen").exits(0).json();
    let sent = |call: &Value| serde_json::from_str::<Value>(call["stderr"].as_str().unwrap()).unwrap();
    assert!(project.calls("run").iter().any(|call| sent(call) == shown));
    assert_eq!(files_in(&project.path("seen")), files_in(&project.path("corpus/refund/snapshots/b")));

    project.blindrun("case show refnd").rejects(&["did you mean `refund`"]);
    project.blindrun("case show refund --snapshot z").rejects(&["no snapshot `z`", "a, b, c"]);
    project.blindrun("case show refund --out seen").rejects(&["not an empty folder"]);
}

#[test]
fn a_new_case_is_a_draft_that_works_and_overwrites_nothing() {
    let shop = Shop::empty();
    shop.blindrun("case new bulk").exits(0);
    assert_eq!(shop.blindrun("check --oracles --json").exits(0).json()["proved"], json!(["bulk"]));
    let listed = shop.blindrun("case list --json").exits(0).json();
    assert_holds(&listed["cases"][0], json!({"name": "bulk", "snapshots": ["a", "b"], "draft": true, "oracle": true}));

    shop.append("corpus/bulk/task.yaml", "notes: Mine.\n");
    shop.blindrun("case new bulk").rejects(&["already exists"]);
    assert!(shop.read("corpus/bulk/task.yaml").ends_with("Mine.\n"));
    for name in ["../out", ".hidden", "a/b", "*"] {
        shop.blindrun(&format!("case new {name}")).rejects(&["cannot name a case"]);
    }
    shop.blindrun("case new x --corpus blindrun.yaml").rejects(&["cannot create the case"]);
    assert_eq!(fs::read_dir(shop.path("corpus")).unwrap().count(), 1);
}

#[test]
fn confirming_copes_with_a_key_saved_on_windows_and_refuses_one_that_leaks() {
    let shop = Shop::empty();
    shop.blindrun("case new bulk").exits(0);
    shop.write("corpus/bulk/key.yaml", &format!("\u{feff}{}", shop.read("corpus/bulk/key.yaml").replace('\n', "\r\n")));
    shop.write("corpus/bulk/context/hint", "the discount needs a quantity greater than 10, so a customer");
    shop.blindrun("case confirm bulk").rejects(&["context/hint", "leak"]);
    fs::remove_file(shop.path("corpus/bulk/context/hint")).unwrap();
    shop.blindrun("case confirm bulk").exits(0);
    assert_eq!(shop.blindrun("case list --json").json()["cases"][0]["draft"], false);
}

#[test]
fn suggest_ranks_fixes_with_tests_first_and_leaves_out_features_and_chores() {
    let shop = Shop::buggy();
    let tested = shop.commit("Fix the refund", &[("refund.sh", FIXED), ("tests/refund.sh", NEW_TEST)]);
    let worded = shop.commit("Count stock once\n\nIt was counted twice.", &[("stock.sh", "stock=3\n")]);
    shop.commit("Fix a typo", &[("stock.sh", "stock=4\n")]);
    shop.commit("Fix the manual", &[("README.md", "The shop.\n")]);
    shop.commit("Fix nothing", &[]);
    shop.commit("Add fees\n\nThey are fixed.", &[("stock.sh", "stock=6\n"), ("fees.sh", "fee=1\n")]);
    shop.commit("Add a prefix", &[("stock.sh", "stock=5\n")]);
    let listed = shop.blindrun("case suggest --repo repo --json").exits(0).json();
    let commits = Vec::from_iter(listed["suggestions"].as_array().unwrap().iter().map(|fix| &fix["commit"]));
    assert_eq!(commits, [&tested, &worded]);
    let first = shop.blindrun("case suggest --repo repo --limit 1").exits(0).stdout;
    assert!(first.contains("Fix the refund") && first.contains("1 of 2"), "{first}");
    assert!(shop.blindrun("case suggest --repo repo --depth 1").exits(0).stdout.contains("No commit"));
}
