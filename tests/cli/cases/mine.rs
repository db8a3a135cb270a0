//! `blindrun case mine`

use super::library::*;
use super::*;

/// A history in which each function is added in a file of its own.
struct History {
    shop: Shop,
}

impl History {
    fn new() -> History {
        let shop = Shop::empty();
        shop.experiment(&["rules: {kind: builtin, name: rules}"], "arms: {x: {reviewer: rules}}");
        shop.commit("Start", &[("README.md", "A shop.\n"), ("old.py", &function("old", "1"))]);
        History { shop }
    }

    fn add(&self, name: &str) -> String {
        let code =
            function(name, &format!("total - fee - fee + {name}_rate")) + &function("other", &format!("{name}_cap"));
        self.shop.commit(&format!("Add {name}"), &[(&format!("{name}.py"), &code)])
    }

    fn edit(&self, message: &str, name: &str, from: &str, to: &str) -> String {
        let text = self.shop.read(&format!("repo/{name}.py")).replace(from, to);
        self.shop.commit(message, &[(&format!("{name}.py"), &text)])
    }

    fn fix(&self, name: &str) -> String {
        self.edit(&format!("Fix the {name}, from which the fee was taken twice"), name, "- fee - fee", "- fee")
    }
}

#[test]
fn it_makes_cases_and_controls_says_why_it_skipped_and_adds_more_when_run_again() {
    let history = History::new();
    let [refund, credit, rebate] = ["refund", "credit", "rebate"].map(|name| history.add(name));
    let clean = ["price", "tax"].map(|name| history.add(name));
    let fixes = ["refund", "credit", "rebate"].map(|name| history.fix(name));
    let ancient = history.edit("Fix the old amount", "old", "= 1", "= 2");
    let comment = history.edit("Fix a remark", "old", "= 2", "= 2  # two");
    let shop = &history.shop;

    let first = shop.mine_all("--count 2");
    assert_eq!(each(&first["cases"], "introduced"), [&rebate, &credit]);
    assert_holds(
        &first["cases"][0],
        json!({"fixed": fixes[2], "evidence": "blamed", "changed_lines": 10, "paired": true}),
    );
    let mut controls = each(&first["controls"], "introduced");
    controls.sort_by_key(|commit| *commit != clean[0]);
    assert_eq!(controls, clean, "{refund} has a later fix, though that was not mined");

    let before = files_in(&shop.path("corpus"));
    let second = shop.mine_all("");
    assert_eq!((each(&second["cases"], "introduced"), &second["controls"]), (vec![refund.as_str()], &json!([])));
    assert!(reason_for(&second, &ancient).contains("as old as the repository"));
    assert!(reason_for(&second, &comment).contains("only comments"));
    assert!(reason_for(&second, &fixes[2]).contains("already in the case"));
    assert!(before.iter().all(|(path, content)| fs::read(shop.path("corpus").join(path)).unwrap() == *content));
    assert!(shop.blindrun("case mine --repo repo").exits(0).stdout.contains("No likely fix is left"));

    let names = each(&first["cases"], "name");
    shop.blindrun(&format!("case confirm {} nothing", names[0])).rejects(&["`nothing`"]);
    let confirmed = shop.blindrun(&format!("case confirm {} --json", names.join(" "))).exits(0).json();
    assert!(confirmed["cases"].as_array().unwrap().iter().map(|case| &case["was_draft"]).eq([true, true].iter()));
    shop.run(0);
}

#[test]
fn one_commit_with_several_fixes_is_one_case_whenever_they_come() {
    let history = History::new();
    let (shop, bug) = (&history.shop, history.add("refund"));
    let first = history.fix("refund");
    let second =
        history.edit("Fix the cap, which was ignored for large orders", "refund", "= refund_cap", "= 2 * refund_cap");
    let both = shop.mine_all("--count 1 --corpus both");
    assert_holds(&both["cases"][0], json!({"introduced": bug, "fixes": [first, second], "paired": true}));
    let name = each(&both["cases"], "name")[0];
    let twin = shop.blindrun(&format!("case show {name} --snapshot b --corpus both")).exits(0).stdout;
    assert!(twin.contains(&shop.read("repo/refund.py")));

    shop.repo("reset -q --hard HEAD~");
    shop.mine_all("");
    shop.mine_all("--corpus confirmed");
    shop.blindrun(&format!("case confirm {name} --corpus confirmed")).exits(0);
    shop.repo(&format!("reset -q --hard {second}"));
    assert_eq!(each(&shop.mine_all("")["extended"], "name"), [name]);
    assert_eq!(files_in(&shop.path("corpus")), files_in(&shop.path("both")));
    assert!(reason_for(&shop.mine_all("--corpus confirmed"), &second).contains("confirmed or edited"));
}

#[test]
fn a_warning_names_its_fix_where_a_case_has_several() {
    let history = History::new();
    history.add("refund");
    let first = history.fix("refund");
    let second =
        history.edit("Fix the cap, which was ignored for large orders", "refund", "= refund_cap", "= 2 * refund_cap");
    let mined = history.shop.mine_all("--count 1 --test {tests} --isolation none");
    let warnings = mined["cases"][0]["warnings"].to_string();
    for fix in [first, second] {
        assert!(warnings.contains(&format!("{fix:.10}: the fix added or changed no test")), "{warnings}");
    }
}

#[test]
fn size_and_date_narrow_it_and_a_date_that_is_none_is_refused() {
    let history = History::new();
    history.add("refund");
    let (fix, shop) = (history.fix("refund"), &history.shop);
    assert!(reason_for(&shop.mine_all("--max-lines 9"), &fix).contains("10 lines"));
    assert_holds(&shop.mine_all("--since 2999-01-01"), json!({"cases": [], "skipped": []}));
    shop.blindrun("case mine --repo repo --since 01/02/2024").rejects(&["2024-01-31"]);
    assert!(!shop.path("corpus").exists());
    assert_eq!(each(&shop.mine_all("--since 2001-01-01")["cases"], "fixed"), [fix]);
}

#[test]
fn controls_can_be_added_later_to_cases_that_have_none() {
    let history = History::new();
    let [_, clean] = ["refund", "price"].map(|name| history.add(name));
    history.fix("refund");
    history.shop.blindrun("case from-fix HEAD --repo repo").exits(0);
    assert_eq!(each(&history.shop.mine_all("--count 0 --controls 1")["controls"], "introduced"), [clean]);
}
