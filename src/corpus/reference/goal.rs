//! What a reviewer is told that a change is for: its message, without the people and the bookkeeping.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::corpus::code::pattern;
use crate::files::git::{Commit, Objects};
use crate::support::error::Problem;

/// For a change whose message says nothing, or that is no single change.
pub const NEUTRAL_GOAL: &str = "Review this change. It should do what its code and documentation set out to do, \
                                and keep the rest of the project working.";
const MOST_COMMITS: usize = 20;

/// The goal of the change from `base` to `head`. A merge's own message comes first, then those that it merged.
pub fn of_change(objects: &Objects, base: Option<&str>, head: &str) -> Result<String, Problem> {
    let text = cleaned(&commits_of_change(objects, base, head)?);
    Ok(if text.contains(char::is_alphanumeric) { text } else { NEUTRAL_GOAL.to_owned() })
}

/// The commits whose messages describe the change.
pub fn commits_of_change(objects: &Objects, base: Option<&str>, head: &str) -> Result<Vec<Commit>, Problem> {
    let last = objects.commit(head)?;
    let (tip, base, mut commits) = match (&last.parents[..], base) {
        ([first, merged, ..], Some(base)) if first == base => (merged.clone(), base, vec![last]),
        ([first, ..], Some(base)) if first != base => (head.to_owned(), base, Vec::new()),
        _ => return Ok(vec![last]),
    };
    let line = ["rev-list", "--first-parent", "--no-merges", "--reverse", &tip, &format!("^{base}"), "--"];
    for hash in objects.repository().text(&line)?.lines().take(MOST_COMMITS) {
        commits.push(objects.commit(hash)?);
    }
    Ok(commits)
}

fn cleaned(commits: &[Commit]) -> String {
    static CREDIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)^\s*(?:[\w-]+-by|cc|author): *([^<\n]+)"));
    let credited = commits.iter().flat_map(|commit| CREDIT.captures_iter(&commit.message)).filter_map(|c| c.get(1));
    let authors = commits.iter().flat_map(|commit| &commit.people).map(String::as_str);
    // One word alone, such as "Test" or "Max", is too often a part of the sentence.
    let names =
        Vec::from_iter(authors.chain(credited.map(|name| name.as_str().trim())).filter(|name| name.contains(' ')));
    let texts: Vec<String> = commits.iter().map(|commit| without_people(&commit.message, &names)).collect();
    let mut seen = HashSet::new();
    let paragraphs = texts.iter().flat_map(|text| text.split("\n\n")).map(|paragraph| paragraph.trim_matches('\n'));
    let is_new = |paragraph: &&str| paragraph.contains(char::is_alphanumeric) && seen.insert(paragraph.to_lowercase());
    paragraphs.filter(is_new).collect::<Vec<_>>().join("\n\n")
}

fn without_people(message: &str, names: &[&str]) -> String {
    static BOOKKEEPING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) ^\s*( [\w-]+-(by|to|id|on|url|with|commit):.* | (cc|author|reviewers?|refs?|link|issue|ticket):.*
              | merged?\ (pull\ request|branch|remote|tag|commit|in\ ).* | see\ merge\ request.* | \(cherry\ picked.*
              | ((fix(es|ed)?|close[sd]?|resolve[sd]?|refs?|see):?\ +(\#|gh-|https?:|[\w.-]+/[\w.-]+\#)\S+[\s,]*(\#\d+[\s,.]*)*)+ )$",
        )
    });
    static PERSONAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) \ ?\([\#!]\d+\) | \ ?<?[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}>?
            | \ ?\(? \b (?i: thanks(\ to)? | thank\ you | (reported|suggested|spotted|reviewed|contributed|patch)\ by )
              ,?(\ (and\ )?(@[\w-]+|\p{Lu}[\w'-]*),?)+ [.!]?\)?",
        )
    });
    static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[ (])@([\w-]+)([./(]\w|\(\))?"));
    const ANNOTATIONS: [&str; 9] = [
        "property",
        "overload",
        "staticmethod",
        "classmethod",
        "dataclass",
        "override",
        "deprecated",
        "param",
        "media",
    ];
    let mut text = String::new();
    for line in message.lines().map(str::trim_end).filter(|line| !BOOKKEEPING.is_match(line)) {
        let line = PERSONAL.replace_all(line, "");
        let line = MENTION.replace_all(&line, |found: &Captures<'_>| {
            let is_code =
                found.get(3).is_some() || found[2].contains('_') || ANNOTATIONS.contains(&&*found[2].to_lowercase());
            if is_code { found[0].to_owned() } else { format!("{}someone", &found[1]) }
        });
        text += names.iter().fold(line.into_owned(), |line, name| line.replace(name, "someone")).trim_end();
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_and_bookkeeping_go_and_code_stays() {
        let message = "Merge pull request #3 from handle/fees\n\nAdd @app.route fees (#12)\n\nAs @handle and Test Author \
                       <a@example.com> asked, use @property. Thanks to @other!\n\nFixes #9, closes #10 #11\n\
                       Signed-off-by: Test <test@example.com>\nChange-Id: I12\n";
        assert_eq!(
            without_people(message, &["Test Author"]).trim(),
            "Add @app.route fees\n\nAs someone and someone asked, use @property."
        );
    }
}
