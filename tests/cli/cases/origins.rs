//! Where a bug came in: what blame looks past, and what a fix's tests prove.

use super::library::*;
use super::*;

const RIGHT: &str = "total - fee";
const WRONG: &str = "total - fee - fee";

#[test]
fn a_pull_request_is_one_change_even_when_a_long_lived_branch_brought_it_in() {
    let shop = Shop::empty();
    let start = shop.release("Start", &[("refund", RIGHT)], &[]);
    shop.repo("switch -q -c stable");
    shop.repo("switch -q -c topic");
    let bug = shop.release("Charge for returns\n\nSigned-off-by: Test <test@example.com>", &[("refund", WRONG)], &[]);
    shop.commit("Describe returns", &[("README.md", "Returns cost a fee.\n")]);
    shop.repo("switch -q stable");
    let message = "Merge pull request #7 from handle/topic\n\nLet shoppers return orders";
    shop.git(&["-C", "repo", "merge", "-q", "--no-ff", "-m", message, "topic"]);
    let merge = shop.repo("rev-parse HEAD");
    shop.repo("switch -q main");
    shop.commit("Restock", &[("stock.py", "stock = 1\n")]);
    shop.repo("merge -q --no-edit stable");
    shop.release(DEFECT, &[("refund", RIGHT)], &[]);

    assert_holds(&shop.mined(""), json!({"introduced": merge, "base": start, "blamed": [bug], "changed_lines": 3}));
    assert_eq!(
        shop.request("a")["task"]["goal"],
        "Let shoppers return orders\n\nCharge for returns\n\nDescribe returns"
    );
    assert_eq!(shop.mine("--max-lines 2 --corpus other").exits(0).json()["introduced"], bug);
}

#[test]
fn blame_looks_past_moves_and_reformatting_and_the_fix_is_merged_where_the_file_was() {
    let shop = Shop::empty();
    shop.release("Start", &[("price", "total + fee")], &[]);
    let bug = shop.release("Add refunds", &[("price", "total + fee"), ("refund", "int('0') + total - fee - fee")], &[]);
    let wrapped = |amount: &str| function("refund", &format!("(\n        int(\"0\") + {amount}\n    )"));
    shop.commit("Format", &[("shop.py", &(function("price", "total + fee") + &wrapped(WRONG)))]);
    shop.commit("Split", &[("shop.py", &function("price", "total + fee")), ("returns.py", &wrapped(WRONG))]);
    shop.commit(DEFECT, &[("returns.py", &wrapped(RIGHT))]);
    shop.repo("config blame.ignoreRevsFile absent");
    assert_holds(&shop.mined_unpaired(), json!({"introduced": bug, "evidence": "blamed", "draft": true}));

    let shop = Shop::empty();
    shop.release("Start", &[("price", "total + fee")], &[]);
    let bug = shop.release("Add refunds", &[("price", "total + fee"), ("refund", WRONG)], &[]);
    fs::create_dir(shop.path("repo/src")).unwrap();
    shop.repo("mv shop.py src");
    shop.commit("Move", &[]);
    shop.release(DEFECT, &[("price", "total + fee"), ("refund", RIGHT)], &[]);
    assert_holds(&shop.mined(""), json!({"introduced": bug, "paired": true}));
    assert_eq!(shop.file("b", "shop.py"), function("price", "total + fee") + &function("refund", RIGHT));
    assert!(shop.read("corpus/fee/key.yaml").contains("files:\n    - shop.py\n    symbols:\n    - refund\n"));
}

#[cfg(target_os = "linux")]
mod with_tests {
    use super::*;

    #[test]
    fn the_changed_test_finds_the_commit_that_blame_misses_behind_a_move_and_a_broken_commit() {
        if !needs("python3") {
            return;
        }
        let shop = Shop::empty();
        shop.experiment(&["rules: {kind: builtin, name: rules}"], "arms: {x: {reviewer: rules}}");
        shop.release("Start", &[("refund", RIGHT)], &[]);
        let bug = shop.release("Charge for returns", &[("refund", WRONG)], &[]);
        shop.release("Break it", &[("refund", "(")], &[]);
        let blamed = shop.release("Simplify", &[("refund", "total - 2 * fee")], &[]);
        fs::create_dir(shop.path("repo/src")).unwrap();
        shop.repo("mv shop.py src");
        shop.release("Add prices", &[("refund", "total - 2 * fee"), ("price", "total + fee")], &[("price", 11)]);
        shop.release(DEFECT, &[("refund", RIGHT), ("price", "total + fee")], &[("price", 11), ("refund", 7)]);

        let made = shop.with_test("from-fix HEAD --name fee", UNITTEST).exits(0).json();
        assert_holds(&made, json!({"introduced": bug, "blamed": [blamed], "evidence": "proved", "paired": false}));
        assert_eq!(shop.blindrun("check --oracles --json").exits(0).json()["proved"], json!(["fee"]));
        assert_eq!(shop.blindrun("case list --json").json()["cases"][0]["evidence"], "proved");
    }

    #[test]
    fn a_bug_that_was_already_there_is_not_laid_on_the_commit_that_touched_its_line() {
        if !needs("python3") {
            return;
        }
        let shop = Shop::empty();
        shop.release("Start", &[("refund", WRONG)], &[]);
        let touched = shop.release("Simplify", &[("refund", "total - 2 * fee")], &[]);
        let fix = shop.release("Fix the refund", &[("refund", RIGHT)], &[("refund", 7)]);
        let mined = shop.with_test("mine", UNITTEST).exits(0).json();
        assert!(reason_for(&mined, &fix).contains("as old as the repository"));
        assert_eq!(each(&shop.mine_all("")["cases"], "introduced"), [touched]);
    }

    #[test]
    fn a_test_that_fails_for_another_reason_before_or_with_the_commit_proves_nothing() {
        if !needs("python3") {
            return;
        }
        for earlier in [("price", "total + fee"), ("refund", "0")] {
            let shop = Shop::empty();
            shop.release("Start", &[earlier], &[]);
            let bug = shop.release("Add refunds", &[("refund", WRONG)], &[]);
            let fix = shop.release("Fix the refund", &[("refund", RIGHT)], &[("refund", 7)]);
            let skipped = shop.with_test("mine --proved", UNITTEST).exits(0).json();
            assert!(reason_for(&skipped, &fix).contains("do not both pass"));
            let mined = shop.with_test("mine", UNITTEST).exits(0).json();
            assert_holds(&mined["cases"][0], json!({"introduced": bug, "evidence": "blamed", "oracle": true}));
        }
    }

    #[test]
    fn a_twin_that_still_fails_is_no_pair() {
        if !needs("python3") {
            return;
        }
        let shop = Shop::empty();
        let release =
            |message, refund, rate, expected| shop.release(message, &[("refund", refund), ("rate", rate)], expected);
        release("Start", RIGHT, "0", &[]);
        let bug = release("Charge for returns", WRONG, "0", &[]);
        release("Set the rate", WRONG, "fee", &[]);
        release(DEFECT, "total - rate(total, fee)", "fee", &[("refund", 7)]);
        let made = shop.with_test("from-fix HEAD --name fee", UNITTEST).exits(0).json();
        assert_holds(&made, json!({"introduced": bug, "evidence": "proved", "paired": false}));
        assert_warns(&made, "still fail");
    }

    #[test]
    fn a_broken_command_leaves_cases_blamed_and_shows_its_error_from_far_above_its_end() {
        let shop = Shop::buggy();
        shop.commit("Fix the refund", &[("refund.sh", FIXED), ("tests/refund.sh", NEW_TEST)]);
        let mined = shop.with_test("mine", "seq 50; echo 'ImportError: no tariff'; seq 50; exit 1").exits(0).json();
        assert_eq!(mined["cases"][0]["evidence"], "blamed");
        assert_warns(&mined["cases"][0], "ImportError: no tariff");
    }
}

#[test]
fn a_change_that_only_uncovers_an_older_bug_is_flagged() {
    if !(cfg!(target_os = "linux") && needs("python3")) {
        return;
    }
    let shop = Shop::empty();
    let uses = |module: &str| format!("from {module} import refund\n");
    let (right, wrong) = (function("refund", RIGHT), function("refund", WRONG));
    shop.commit("Start", &[("shop.py", &uses("old")), ("old.py", &right), ("new.py", &wrong)]);
    let switch = shop.commit("Take the new refunds", &[("shop.py", &uses("new"))]);
    shop.commit(DEFECT, &[("new.py", &right), ("test_shop.py", &tests(&[("refund", 7)]))]);
    let made = shop.with_test("from-fix HEAD", UNITTEST).exits(0).json();
    assert_holds(&made, json!({"introduced": switch, "evidence": "proved"}));
    assert_warns(&made, "uncovered an older bug");
}

#[test]
fn the_search_gives_up_on_old_code_that_hangs() {
    let shop = Shop::empty();
    let hangs = format!("echo >>'{}'\nsleep 600\n", shop.path("hangs").display());
    for n in 0..20 {
        shop.commit("Wait", &[("refund.sh", &format!("{hangs}# {n}\n"))]);
    }
    let bug = shop.commit("Add refunds", &[("refund.sh", BUGGY)]);
    shop.commit(DEFECT, &[("refund.sh", FIXED), ("tests/refund.sh", NEW_TEST)]);
    let made = shop.with_test("from-fix HEAD --isolation none --timeout 3s", "sh {tests}").exits(0).json();
    assert_holds(&made, json!({"introduced": bug, "evidence": "blamed"}));
    // The third is the check of whether the tests can be the case's oracle.
    assert!(shop.read("hangs").lines().count() <= 3);
}
