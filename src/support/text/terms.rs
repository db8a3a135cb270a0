//! Stemmed words as small sortable values, and the overlap of sets of them.

use std::cell::RefCell;
use std::cmp::Ordering;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

/// A word, or a run of words, reduced to a hash that is the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u64);

impl Term {
    /// The word exactly as it is (64-bit FNV-1a).
    pub fn exact(word: &str) -> Term {
        Term(
            word.bytes()
                .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)),
        )
    }

    /// The English stem of a lower-case word.
    pub fn stem(word: &str) -> Term {
        const MOST_REMEMBERED: usize = 50_000;
        thread_local! {
            // Stemming is most of the cost of reading a text, and texts repeat their words.
            static STEMS: RefCell<HashMap<Term, Term>> = RefCell::default();
        }
        let stem = || match word {
            // The stemmer does not take these for plurals.
            "ids" => Term::exact("id"),
            "uris" => Term::exact("uri"),
            _ => Term::exact(&Stemmer::create(Algorithm::English).stem(word)),
        };
        STEMS.with_borrow_mut(|stems| {
            if stems.len() >= MOST_REMEMBERED {
                stems.clear();
            }
            *stems.entry(Term::exact(word)).or_insert_with(stem)
        })
    }

    /// This term followed by `next`.
    pub fn then(self, next: Term) -> Term {
        Term((self.0.rotate_left(23) ^ next.0).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

/// A set of terms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms(Vec<Term>);

impl FromIterator<Term> for Terms {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Terms {
        let mut terms: Vec<Term> = terms.into_iter().collect();
        terms.sort_unstable();
        terms.dedup();
        Terms(terms)
    }
}

impl Terms {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, term: Term) -> bool {
        self.0.binary_search(&term).is_ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = Term> + '_ {
        self.0.iter().copied()
    }

    /// How many terms both sets hold.
    pub fn shared(&self, other: &Terms) -> usize {
        let (mut here, mut there, mut count) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.0.get(here), other.0.get(there)) {
            let order = a.cmp(b);
            count += usize::from(order == Ordering::Equal);
            here += usize::from(order != Ordering::Greater);
            there += usize::from(order != Ordering::Less);
        }
        count
    }

    /// The terms that `other` lacks.
    pub fn without(&self, other: &Terms) -> Terms {
        Terms(self.iter().filter(|&term| !other.contains(term)).collect())
    }

    /// Cosine similarity, damped so that one shared word between tiny sets counts for little.
    pub fn cosine(&self, other: &Terms) -> f64 {
        self.shared(other) as f64 / (((self.len() + 1) * (other.len() + 1)) as f64).sqrt()
    }

    /// The share of these terms that `other` holds, damped in the same way.
    pub fn covered_by(&self, other: &Terms) -> f64 {
        self.shared(other) as f64 / (self.len() + 1) as f64
    }

    /// Shared terms over all terms; 0 if there are none.
    pub fn jaccard(&self, other: &Terms) -> f64 {
        let shared = self.shared(other);
        shared as f64 / (self.len() + other.len() - shared).max(1) as f64
    }
}

/// How alike two texts are, from 0 to 1: the Jaccard index of their stemmed content words.
pub fn similarity(a: &str, b: &str) -> f64 {
    let content = |text| -> Terms {
        let words = super::words(text);
        let kept = words.iter().filter(|word| !is_function_word(word));
        kept.map(|word| Term::stem(word)).collect()
    };
    content(a).jaccard(&content(b))
}

/// Whether a lower-case word belongs to English grammar rather than to a subject.
#[rustfmt::skip]
pub fn is_function_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "all" | "also" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "because" | "been" | "being"
            | "both" | "but" | "by" | "can" | "could" | "did" | "do" | "does" | "each" | "either" | "else"
            | "for" | "from" | "had" | "has" | "have" | "having" | "here" | "how" | "i" | "if" | "in" | "into"
            | "is" | "it" | "its" | "just" | "may" | "might" | "must" | "no" | "nor" | "not" | "of" | "on"
            | "onto" | "or" | "other" | "our" | "over" | "s" | "shall" | "should" | "since" | "so" | "some"
            | "such" | "t" | "than" | "that" | "the" | "their" | "them" | "then" | "there" | "these" | "they"
            | "this" | "those" | "to" | "too" | "very" | "via" | "was" | "we" | "were" | "what" | "when"
            | "where" | "which" | "while" | "who" | "whose" | "why" | "will" | "with" | "would" | "you" | "your"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similarity_ignores_grammar_and_runs_from_zero_to_one() {
        assert_eq!(similarity("The lock leaks", "leaking a LOCK"), 1.0);
        assert_eq!(similarity("lock leaks", "lock hangs"), 1.0 / 3.0);
        assert_eq!(similarity("lock leaks", "wrong total"), 0.0);
        assert_eq!(similarity("", "the"), 0.0);
    }
}
