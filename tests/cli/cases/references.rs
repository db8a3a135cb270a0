//! Cases by reference: where their repositories are found, and what they still need once a run is stored.

use super::*;

const URL: &str = "https://example.invalid/team/shop.git";

impl Shop {
    /// The case `fee`, naming its repository only by an address that leads nowhere.
    fn by_url() -> Shop {
        let shop = Shop::fixed();
        shop.repo(&format!("remote add origin {}", URL.replace("//", "//user:made-up@")));
        shop.mined("");
        shop.edit_reference("path: ../../repo\n", "");
        shop
    }

    #[track_caller]
    fn edit_reference(&self, from: &str, to: &str) {
        let text = self.read("corpus/fee/commits.yaml");
        assert!(text.contains(from), "{text}");
        self.write("corpus/fee/commits.yaml", &text.replace(from, to));
    }

    /// Runs with a cache of its own, and with git's `insteadOf` leading [`URL`] to the folder `mirror`.
    fn fetching_from(&self, mirror: &str, arguments: &str) -> Outcome {
        let rule = format!("url.{}.insteadOf", self.path(mirror).display());
        let settings = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", &rule), ("GIT_CONFIG_VALUE_0", URL)];
        Outcome::of(self.command(arguments).envs(settings).env("XDG_CACHE_HOME", self.path("cache")))
    }
}

#[test]
fn a_case_is_two_small_files_with_no_code_and_works_after_a_move_whatever_git_is_set_to() {
    let shop = Shop::fixed();
    shop.mined("");
    let (stored, shown) = (files_in(&shop.path("corpus/fee")), shop.shown("b"));
    assert_eq!(Vec::from_iter(stored.keys()), ["commits.yaml", "key.yaml"]);
    let text = String::from_utf8(stored.into_values().flatten().collect()).unwrap();
    assert!(text.len() < 2_000 && !text.contains("echo") && !text.contains("Add refunds"), "{text}");
    assert!(!text.contains(shop.path("").to_str().unwrap()), "{text}");

    let other = Shop(Project::empty());
    for folder in ["corpus", "repo"] {
        fs::rename(shop.path(folder), other.path(folder)).unwrap();
    }
    other.write("repo/.git/info/attributes", "* -diff merge=binary eol=crlf\n");
    other.repo("config core.autocrlf true");
    other.repo("replace HEAD:refund.sh HEAD:stock.sh");
    assert_eq!(other.shown("b"), shown);
}

#[test]
fn an_address_is_fetched_once_into_the_cache_and_a_clone_can_stand_in_for_it() {
    let shop = Shop::by_url();
    assert!(shop.read("corpus/fee/commits.yaml").contains(&format!("url: {URL}\n")));
    shop.fetching_from("absent", "check").rejects(&["commits.yaml", "cannot fetch", "BLINDRUN_CLONES"]);
    for clones in ["repo", "."] {
        let mut command = shop.command("case show fee --snapshot b");
        assert!(Outcome::of(command.env("BLINDRUN_CLONES", shop.path(clones))).exits(0).stdout.contains(FIXED));
    }
    shop.fetching_from("repo", "check").exits(0);
    assert!(shop.fetching_from("absent", "case show fee --snapshot b").exits(0).stdout.contains(FIXED));

    let mined = shop.fetching_from("repo", &format!("case from-fix HEAD --repo {URL} --json")).exits(0).json();
    let reference = shop.read(&format!("corpus/{}/commits.yaml", mined["name"].as_str().unwrap()));
    assert!(reference.contains(URL) && !reference.contains("path:"), "{reference}");
}

#[test]
fn a_pull_request_on_no_branch_is_shown_against_its_fork_point() {
    let shop = Shop::buggy();
    shop.repo("switch -q --detach HEAD~");
    shop.commit("Add tax", &[("tax.sh", "tax=1\n")]);
    let head = shop.commit("Raise it", &[("tax.sh", "tax=2\n")]);
    shop.repo("update-ref refs/pull/1/head HEAD");
    shop.repo("switch -q main");
    let base = shop.repo("rev-parse HEAD");
    shop.write("corpus/tax/commits.yaml", &format!("format: 1\nurl: {URL}\nbase: {base}\nhead: {head}\n"));
    shop.write("corpus/tax/key.yaml", "format: 1\nsnapshots: {a: {defects: []}}\n");
    let shown = || shop.fetching_from("repo", "case show tax --json").exits(0).json();
    let request = shown();
    assert_eq!(request["task"]["goal"], "Add tax\n\nRaise it");
    assert!(request["diff"].to_string().contains("+tax=2") && !request["diff"].to_string().contains("stock"));
    shop.write("corpus/tax/task.yaml", "goal: Charge tax.\n");
    assert_eq!(shown()["task"]["goal"], "Charge tax.");
}

#[test]
fn a_reference_that_is_wrong_is_refused_with_its_cause() {
    let shop = Shop::fixed();
    let made = shop.mined("");
    let (head, absent) = (made["introduced"].as_str().unwrap(), "1".repeat(39) + "f");
    for (from, to, expected) in [
        (head, absent.as_str(), format!("commit {absent} is missing").as_str()),
        (head, &head[..12], "not a full commit hash"),
        (head, made["parent"].as_str().unwrap(), "does not match its digest"),
        ("../../repo", "../../gone", "no repository at ../../gone"),
        ("../../repo", "/repo", "absolute path"),
        ("path: ../../repo", "url: --upload-pack=false", "expected a repository's address"),
        ("path: ../../repo", "url: ext::false", "expected a repository's address"),
        ("format: 1", "format: 2", "upgrade"),
    ] {
        let right = shop.read("corpus/fee/commits.yaml");
        shop.edit_reference(from, to);
        shop.blindrun("check").rejects(&["commits.yaml", expected]);
        shop.write("corpus/fee/commits.yaml", &right);
    }
    shop.write("corpus/fee/snapshots/a/extra", "");
    shop.blindrun("check").rejects(&["snapshots/a/extra", "from its repository"]);
}

#[test]
fn the_audit_reads_the_referenced_files_and_the_goal() {
    let shop = Shop::empty();
    shop.commit("Start", &[("refund.sh", BEFORE), ("NOTES", "A parcel that comes back costs us postage.\n")]);
    shop.commit("Let shoppers send their orders back", &[("refund.sh", BUGGY)]);
    shop.commit(DEFECT, &[("refund.sh", FIXED)]);
    shop.mined("");
    let key = shop.read("corpus/fee/key.yaml");
    for (quotation, place) in
        [("A parcel that comes back", "(NOTES, line 1)"), ("Let shoppers send their orders", "(the goal)")]
    {
        shop.write("corpus/fee/key.yaml", &key.replace(DEFECT, quotation));
        shop.blindrun("check").rejects(&["key.yaml", "leak", place]);
    }
}

#[test]
fn a_run_holds_its_files_compressed_and_needs_no_repository() {
    let shop = Shop::empty();
    shop.commit("Start", &[("refund.sh", BEFORE), ("table.txt", &"one row of the table\n".repeat(50_000))]);
    shop.commit("Add refunds", &[("refund.sh", BUGGY)]);
    shop.commit(DEFECT, &[("refund.sh", FIXED)]);
    shop.mined("");
    shop.run(0);
    assert!(shop.path("run/run.sqlite").metadata().unwrap().len() < 300_000);
    fs::remove_dir_all(shop.path("repo")).unwrap();
    shop.append("corpus/fee/key.yaml", "tolerated: [The function has no comment at all.]\n");
    for command in ["report run --format html", "resume run", "regrade run", "run --like run --out again"] {
        shop.blindrun(command).exits(0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn no_agent_may_be_granted_the_repository_or_the_cache() {
    let shop = Shop::by_url();
    shop.fetching_from("repo", "check").exits(0);
    let check = |setting: &str, clones: &str| {
        shop.experiment(&[&format!("r: {{kind: command, command: [cat], {setting}}}")], "arms: {x: {reviewer: r}}");
        let mut command = shop.command("check");
        Outcome::of(command.env("XDG_CACHE_HOME", shop.path("cache")).env("BLINDRUN_CLONES", clones))
    };
    check("read: [cache]", "").rejects(&["must stay hidden"]);
    for granted in ["repo", "repo/.git/objects", "repo/tests"] {
        check(&format!("read: [{granted}]"), "repo").rejects(&["must stay hidden"]);
    }
    check("dir: repo", "repo").rejects(&["could read it"]);
}

#[test]
fn a_stored_case_by_reference_and_its_stored_run_still_open() {
    let project = Project::copy_of("tests/fixtures/format-2/by-reference");
    let pairs_passed =
        |command: &str| project.blindrun(command).exits(0).json()["arms"]["bot"]["pairs"]["passed"].take();
    assert_eq!(pairs_passed("report run --json"), 1);
    project.blindrun("regrade run").exits(0);
    project.git(&["clone", "-q", "repo.bundle", "repo"]);
    assert_eq!(pairs_passed("run --out again --json"), 1);
}
