//! The profile's phrase patterns, and finding them in a clause.
//!
//! A pattern is a row of slots: `is|are` takes either word, `quite?` may be absent, `*` skips up to
//! three words, and `^` and `$` stand for the start and the end of the clause.

use std::ops::Range;

use foldhash::HashMap;

use crate::support::text::{self, Term, Terms};

const LONGEST_GAP: usize = 3;
/// Matching backtracks, so a pattern's length is what bounds its cost.
const MOST_SLOTS: usize = 10;

#[derive(Debug)]
enum Slot {
    Word { any: Terms, optional: bool },
    Gap,
    Start,
    End,
}

/// A list of patterns, indexed by the words that can open them.
#[derive(Debug, Default)]
pub struct Phrases {
    patterns: Vec<Vec<Slot>>,
    by_opening: HashMap<Term, Vec<usize>>,
}

impl Phrases {
    /// Compiles the patterns, or says which one is wrong.
    pub fn new(patterns: &[String]) -> Result<Phrases, String> {
        let mut phrases = Phrases::default();
        for pattern in patterns {
            let slots: Option<Vec<Slot>> = pattern.split_whitespace().map(slot).collect();
            let slots = slots
                .filter(|slots| slots.len() <= MOST_SLOTS)
                .ok_or_else(|| format!("`{pattern}` is not a row of at most {MOST_SLOTS} lower-case words"))?;
            let opening = slots.iter().find(|slot| !matches!(slot, Slot::Start));
            let Some(Slot::Word { any, optional: false }) = opening else {
                return Err(format!("`{pattern}` does not begin with a required word"));
            };
            for word in any.iter() {
                let index = phrases.patterns.len();
                phrases.by_opening.entry(word).or_default().push(index);
            }
            phrases.patterns.push(slots);
        }
        Ok(phrases)
    }

    /// Where patterns occur among `words`, which are given by [`Term::exact`].
    pub fn find<'a>(&'a self, words: &'a [Term]) -> impl Iterator<Item = Range<usize>> + 'a {
        words.iter().enumerate().filter_map(move |(start, word)| {
            let candidates = self.by_opening.get(word)?.iter();
            let ends = candidates.filter_map(|&index| end_of(&self.patterns[index], words, start));
            Some(start..ends.max()?)
        })
    }

    pub fn occur_in(&self, words: &[Term]) -> bool {
        self.find(words).next().is_some()
    }
}

fn slot(source: &str) -> Option<Slot> {
    Some(match source {
        "*" => Slot::Gap,
        "^" => Slot::Start,
        "$" => Slot::End,
        _ => {
            let choices = source.strip_suffix('?');
            let words = choices.unwrap_or(source).split('|');
            let terms = words.map(|word| (text::words(word) == [word]).then(|| Term::exact(word)));
            Slot::Word { any: terms.collect::<Option<_>>()?, optional: choices.is_some() }
        }
    })
}

fn end_of(slots: &[Slot], words: &[Term], at: usize) -> Option<usize> {
    let Some((slot, rest)) = slots.split_first() else {
        return Some(at);
    };
    let skip = |count: usize| (at + count <= words.len()).then(|| end_of(rest, words, at + count))?;
    match slot {
        Slot::Start => (at == 0).then(|| skip(0))?,
        Slot::End => (at == words.len()).then(|| skip(0))?,
        Slot::Gap => (0..=LONGEST_GAP).find_map(skip),
        Slot::Word { any, optional } => {
            let present = words.get(at).is_some_and(|&word| any.contains(word));
            let taken = present.then(|| skip(1)).flatten();
            taken.or_else(|| optional.then(|| skip(0))?)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occurs(pattern: &str, clause: &str) -> bool {
        let words: Vec<Term> = clause.split(' ').map(Term::exact).collect();
        Phrases::new(&[pattern.into()]).unwrap().occur_in(&words)
    }

    #[test]
    fn slots_take_choices_options_gaps_and_anchors() {
        assert!(occurs("is|are quite? fine $", "both are fine"));
        assert!(!occurs("is|are quite? fine $", "it is fine grained"));
        assert!(occurs("^ no * bug", "no sign of a bug"));
        assert!(!occurs("^ no * bug", "no sign at all of a bug"));
        assert!(!occurs("^ no * bug", "says no bug"));
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        for pattern in ["", "* bug", "no? bug", "No bug", "isn't", "a||b"] {
            assert!(Phrases::new(&[pattern.into()]).is_err(), "{pattern}");
        }
    }
}
