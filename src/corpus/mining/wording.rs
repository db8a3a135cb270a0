//! Words a defect's entry in a key, in words that agents are not shown.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::draft::PlannedDefect;
use super::fix::Fix;
use crate::corpus::audit::ShownText;
use crate::corpus::authoring::UNDESCRIBED;
use crate::corpus::code::pattern;
use crate::corpus::code::syntax::{self, Syntax, TokenKind, identifiers};
use crate::corpus::key::Defect;
use crate::corpus::reference::{FixReference, short};
use crate::files::tree::Tree;
use crate::support::error::Problem;
use crate::support::text::{is_function_word, words};

/// Sentences are taken until there are this many words. What follows is mostly about the repair.
const ENOUGH_WORDS: usize = 60;
/// A message with fewer words, such as "Fix bug", describes nothing.
const FEWEST_WORDS: usize = 4;

/// Where a defect's words come from.
#[derive(Clone)]
pub enum KeyWording {
    /// The fix's message and the names of its tests.
    Message,
    Drafted {
        agent: String,
        defect: Defect,
    },
    /// The key that the case already has.
    Kept(Defect),
}

impl KeyWording {
    pub fn drafter(&self) -> Option<&str> {
        if let KeyWording::Drafted { agent, .. } = self { Some(agent) } else { None }
    }
}

pub fn placeholder(fix: &Fix) -> Defect {
    Defect { description: format!("{UNDESCRIBED} the defect that {} fixed.", short(&fix.commit)), ..Defect::default() }
}

/// The entry for `planned`, whose change has `files`. It passes the leak audit: a sentence that agents are shown is
/// left out, since a reviewer could earn credit by copying it.
pub fn defect(
    planned: &PlannedDefect,
    reference: &FixReference,
    files: &Tree,
    shown: &ShownText,
    warnings: &mut Vec<String>,
) -> Result<Defect, Problem> {
    let fix = &planned.traced.fix;
    let (mut defect, sentences) = match &planned.wording {
        KeyWording::Kept(defect) => return Ok(defect.clone()),
        KeyWording::Message => (placeholder(fix), from_message(fix)),
        KeyWording::Drafted { defect, .. } => {
            let sentences = defect.description.split_inclusive(". ").map(|sentence| sentence.trim().to_owned());
            (Defect { description: placeholder(fix).description, ..defect.clone() }, sentences.collect())
        }
    };
    let mut kept = String::new();
    for sentence in sentences {
        let longer = format!("{kept} {sentence}").trim().to_owned();
        match shown.file_quoting(&longer) {
            None => kept = longer,
            Some(file) => {
                warnings.push(format!("possible leak: {file} repeats \"{sentence}\", so the key leaves it out"))
            }
        }
    }
    if words(&kept).len() < FEWEST_WORDS {
        warnings.push("the commit message gave no description; write one in key.yaml".to_owned());
    } else {
        defect.description = kept;
    }
    defect.also.retain(|wording| !wording.trim().is_empty() && shown.file_quoting(wording).is_none());

    let places = fix.suspect_edits().map(|edit| reference.place_of(&edit.path));
    defect.files = places.filter(|path| files.get(path).is_some()).map(str::to_owned).collect();
    let mut real = HashSet::new();
    for path in &defect.files {
        real.extend(names_in(files, path)?);
    }
    let is_real = |symbol: &String| {
        let parts = Vec::from_iter(symbol.split(['.', ':', '#']).filter(|part| !part.is_empty()));
        parts.last().is_some_and(|last| !is_function_word(last)) && parts.iter().all(|part| real.contains(*part))
    };
    let drafted = defect.symbols.iter().map(|symbol| symbol.trim_matches(['`', ' ', '(', ')']).to_owned());
    let defined = fix.suspect_edits().flat_map(|edit| edit.symbols()).filter(|name| real.contains(*name));
    let symbols: BTreeSet<String> = drafted.filter(is_real).chain(defined.map(str::to_owned)).collect();
    Ok(Defect { symbols: symbols.into_iter().collect(), ..defect })
}

/// The identifiers of a file, without the words of its comments and strings.
fn names_in(files: &Tree, path: &str) -> Result<HashSet<String>, Problem> {
    let content = files.get(path).map(|entry| entry.blob.read()).transpose()?.unwrap_or_default();
    let (text, mut names, mut read) = (String::from_utf8_lossy(&content), HashSet::new(), 0);
    let end = syntax::Token { span: text.len()..text.len(), kind: TokenKind::Comment };
    for token in syntax::tokens(Syntax::of(path), &text).into_iter().chain([end]) {
        names.extend(identifiers(&text[read..token.span.start]).map(str::to_owned));
        read = token.span.end;
    }
    Ok(names)
}

fn from_message(fix: &Fix) -> Vec<String> {
    let mut sentences = sentences(&fix.message);
    if words(&sentences.join(" ")).len() < FEWEST_WORDS * 2 {
        let claim = |name: &String| words(name.trim_start_matches("test").trim_start_matches("Test")).join(" ");
        let claims = Vec::from_iter(fix.test_names.iter().take(3).map(claim));
        sentences.extend((!claims.is_empty()).then(|| format!("The fix's tests cover: {}.", claims.join("; "))));
    }
    sentences
}

/// The first sentences of a commit message, without the lines and prefixes that are only bookkeeping.
fn sentences(message: &str) -> Vec<String> {
    static BOOKKEEPING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?imx) ^( \w+(-\w+)+:\s.* | merge\s(pull\srequest|branch|remote|tag).* | this\sreverts\scommit.*
              | \(cherry\spicked.* | (fix(es|ed)?|close[sd]?|resolve[sd]?|refs?|see):?\s(\#|https?:|\w+-\d)\S*\s*$ )
            | ^(fix|bugfix|hotfix|chore|feat|refactor)(\(.*?\))?!?:\s | \s\(\#\d+\)$",
        )
    });
    static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n\s*(\n|[-*]\s)\s*|[.!?]\s+"));
    let (message, mut counted) = (BOOKKEEPING.replace_all(message, ""), 0);
    let mut seen = HashSet::new();
    BREAK
        .split(&message)
        .map(|sentence| sentence.split_whitespace().take(ENOUGH_WORDS).collect::<Vec<_>>())
        .filter(|sentence| !sentence.is_empty() && seen.insert(sentence.clone()))
        .take_while(|sentence| {
            counted += sentence.len();
            counted - sentence.len() < ENOUGH_WORDS
        })
        .map(|sentence| format!("{}.", sentence.join(" ").trim_end_matches(['.', ':', '!', '?'])))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bookkeeping_is_no_part_of_a_description() {
        let message = "Merge pull request #3 from x/y\n\nfix(cart): keep the fee (#12)\n\nIt was lost in\nv1.2. \
                       Totals fell:\n- on refunds\n\nFixes #9\nSigned-off-by: Test <test@example.com>";
        assert_eq!(sentences(message), ["keep the fee.", "It was lost in v1.2.", "Totals fell.", "on refunds."]);
    }
}
