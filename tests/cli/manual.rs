//! The manual: its walks through the product run as they are written, and its links lead somewhere.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::provider::{Api, Provider, Turn};
use crate::support::*;

/// The text of the first fenced block, and what follows it.
fn fenced(text: &str) -> (&str, &str) {
    text.split_once("```").unwrap().1.split_once('\n').unwrap().1.split_once("```").unwrap()
}

fn marked<'a>(page: &'a str, name: &str) -> Vec<&'a str> {
    page.split(&format!("<!-- tested: {name} -->")).skip(1).collect()
}

fn shell(project: &Project, commands: &str) -> Command {
    let binary = Path::new(env!("CARGO_BIN_EXE_blindrun")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-e", "-c", commands]).current_dir(project.path(""));
    shell.env("PATH", format!("{}:{}", binary.display(), std::env::var("PATH").unwrap()));
    shell
}

/// Times and hashes differ from run to run, so a page has `...` in place of the parts that hold them.
#[track_caller]
fn assert_printed(shell: &mut Command, shown: &str) {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let printed = Outcome::of(shell).exits(0).stdout;
    for part in shown.lines().flat_map(|line| line.split("...")) {
        assert!(words(&printed).contains(&words(part)), "no `{part}` in:\n{printed}");
    }
}

#[test]
fn the_readmes_example_prints_what_it_shows() {
    let readme = std::fs::read_to_string(shipped("README.md")).unwrap();
    let (commands, rest) = fenced(marked(&readme, "pre-post")[0]);
    assert_printed(&mut shell(&Project::empty(), commands), fenced(rest).0);
}

#[test]
fn the_tutorial_leads_from_a_repository_and_a_script_to_the_verdict_that_it_shows() {
    if !(cfg!(target_os = "linux") && needs("bwrap") && needs("jq") && needs("curl")) {
        return;
    }
    let (project, page) = (Project::empty(), std::fs::read_to_string(shipped("docs/tutorial.md")).unwrap());
    project.write("review.sh", fenced(marked(&page, "script")[0]).0).git(&["init", "-q", "app"]);
    let commit = |message: &str, name: &str, amount: &str| {
        project
            .write(&format!("app/{name}.py"), &format!("def {name}(total, fee):\n    return {amount} + {name}_rate\n"));
        project.git(&["-C", "app", "add", "."]);
        project.git(&["-C", "app", "commit", "-qm", message]);
    };
    commit("Start", "start", "total");
    for n in 1..=10 {
        commit(&format!("Add refund {n}"), &format!("refund_{n}"), "total - fee - fee");
        commit(&format!("Add price {n}"), &format!("price_{n}"), "total + fee");
        commit(&format!("Fix: {DEFECT}"), &format!("refund_{n}"), "total - fee");
    }
    // The model sees the bug if it is asked to take care, and otherwise only in the first two cases.
    let provider = Provider::lenient(|seen| {
        let prompt = seen.prompt();
        let looks = ["step by step", "refund_1(", "refund_2("].iter().any(|words| prompt.contains(words));
        let review = if looks && prompt.contains("fee - fee") {
            format!("1. **Bug:** {HIT}")
        } else {
            "No issues found.".into()
        };
        Turn::text(review).usage(1_000, 0, 100)
    });
    let commands: String = marked(&page, "commands").into_iter().map(|rest| fenced(rest).0).collect();
    let mut shell = shell(&project, &commands);
    shell.env("OPENAI_BASE_URL", provider.base_url(Api::Chat)).env("OPENAI_API_KEY", "made-up");
    assert_printed(&mut shell, fenced(marked(&page, "output")[0]).0);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_the_readme_leads_to_every_page() {
    let pages = shipped("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = Vec::from_iter(pages.filter(|path| path.extension().is_some_and(|ending| ending == "md")));
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "")
            .replace(' ', "-")
    };
    let others = ["README.md", "real-corpus/README.md", "recordings/README.md"].map(shipped);
    let mut broken = Vec::new();
    for page in pages.iter().chain(&others) {
        let text = read(page);
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        // A packaged crate has no pictures, action or baseline.
        for link in links.filter(|link| !link.contains("://") && shipped("docs/images").exists()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target: PathBuf = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            if !target.exists() || !heading.is_empty() && !has_heading() {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    let readme = read(&others[0]);
    let is_listed = |page: &&PathBuf| readme.contains(&format!("(docs/{})", page.file_name().unwrap().display()));
    broken.extend(
        pages.iter().filter(|page| !is_listed(page)).map(|page| format!("the README lacks {}", page.display())),
    );
    assert!(broken.is_empty(), "{broken:#?}");
}
