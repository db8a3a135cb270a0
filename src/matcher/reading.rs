//! What each clause of a text says: its terms, which of them it negates, and its stance.

use super::lexicon::Lexicon;
use super::prose::{Prose, Tally};
use super::scan::{self, Span, Word};
use crate::text::{Passages, Term, Terms};

/// What the reviewer was given, to tell its own words from copied ones.
#[derive(Debug)]
pub struct Given {
    task: Passages,
    shown: Passages,
    /// Whole sentences of the task, which may be shorter than a run.
    task_sentences: Terms,
}

impl Given {
    pub fn new(task: &[&str], shown: &[&str]) -> Given {
        let index = |texts: &[&str], length| {
            let spelled: Vec<_> = texts.iter().map(|text| scan::spelled_out(text)).collect();
            Passages::new(&spelled.iter().map(AsRef::as_ref).collect::<Vec<_>>(), length)
        };
        let sentences = task.iter().flat_map(|text| scan::spans(text));
        Given {
            task: index(task, 5),
            shown: index(shown, 6),
            task_sentences: sentences.filter_map(|span| fingerprint(&span.words)).collect(),
        }
    }

    fn copied(&self, spans: &[Span]) -> Vec<bool> {
        let words = spans.iter().flat_map(|span| &span.words);
        let words: Vec<Term> = words.map(|word| word.exact).collect();
        let whole = spans.iter().flat_map(|span| {
            let known = fingerprint(&span.words).is_some_and(|print| self.task_sentences.contains(print));
            std::iter::repeat_n(known, span.words.len())
        });
        let runs = self.task.copied(&words).into_iter().zip(self.shown.copied(&words));
        runs.zip(whole).map(|((task, shown), whole)| task || shown || whole).collect()
    }
}

fn fingerprint<'a>(words: impl IntoIterator<Item = &'a Word>) -> Option<Term> {
    words.into_iter().map(|word| word.exact).reduce(Term::then)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polarity {
    Affirmed,
    Negated,
    /// Said to be missing, skipped or left out.
    Lacking,
    /// Advised, supposed, or too far from a negation to tell.
    Open,
}

/// One content word.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub term: Term,
    /// In the writer's own prose, rather than in code or a quotation.
    pub prose: bool,
    pub copied: bool,
    /// Says what ought to be, not what is.
    pub advice: bool,
    pub polarity: Polarity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Asserts,
    /// Says that something works, which may be the lead-in to a complaint.
    Reassures,
    /// Says that there is no defect.
    Clears,
    Nitpicks,
    /// Copied from the task or the files.
    Echoes,
}

#[derive(Debug)]
pub struct Clause {
    pub source: String,
    pub mentions: Vec<Mention>,
    pub names: Vec<Term>,
    pub stance: Stance,
    /// Its sentence says that something is wrong or asks for a change, rather than just describing.
    pub complains: bool,
    /// Waves away what the rest of the text said.
    pub dismisses: bool,
    /// Opens with a word such as "but".
    pub turns: bool,
}

#[derive(Debug)]
pub struct Reading {
    pub clauses: Vec<Clause>,
    pub prose: Prose,
    /// Equal for texts that differ only in case and punctuation.
    pub fingerprint: Option<Term>,
}

impl Reading {
    pub fn new(text: &str, lexicon: &Lexicon, given: Option<&Given>) -> Reading {
        let spans = scan::spans(text);
        let count = spans.iter().map(|span| span.words.len()).sum();
        let copied = given.map_or_else(|| vec![false; count], |given| given.copied(&spans));
        let fingerprint = fingerprint(spans.iter().flat_map(|span| &span.words));
        let mut tally = Tally::default();
        let mut start = 0;
        let sentences: Vec<usize> = spans.split_inclusive(|span| span.ends_sentence).map(<[Span]>::len).collect();
        let clauses = spans.into_iter().map(|span| {
            let copied = &copied[start..start + span.words.len()];
            start += copied.len();
            clause(span, copied, lexicon, &mut tally)
        });
        let mut clauses: Vec<Clause> = clauses.collect();
        let mut rest = clauses.as_mut_slice();
        for length in sentences {
            let sentence;
            (sentence, rest) = rest.split_at_mut(length);
            let complains = sentence.iter().any(|clause| clause.complains && clause.stance != Stance::Clears);
            sentence.iter_mut().for_each(|clause| clause.complains = complains);
        }
        Reading { clauses, prose: tally.prose(), fingerprint }
    }

    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.clauses.iter().flat_map(|clause| &clause.mentions)
    }
}

fn clause(span: Span, copied: &[bool], lexicon: &Lexicon, tally: &mut Tally) -> Clause {
    let meanings: Vec<Option<Term>> = span.words.iter().map(|word| lexicon.meaning(&word.text)).collect();
    let own = |index: usize| !span.words[index].code && !copied[index];
    // Cues count only in the writer's own prose: `isFine` and a quoted comment say nothing.
    let cues: Vec<Term> = (span.words.iter().enumerate())
        .map(|(index, word)| if own(index) { word.exact } else { Term::exact("") })
        .collect();
    let advice = lexicon.advice.find(&cues).next().map_or(cues.len(), |found| found.end);
    let mut polarities = polarities(&span.words, &cues, &meanings, lexicon);
    polarities[advice..].fill(Polarity::Open);

    let mut mentions = Vec::new();
    for (index, meaning) in meanings.iter().enumerate() {
        mentions.extend(meaning.map(|term| Mention {
            term,
            prose: own(index),
            copied: copied[index],
            advice: index >= advice,
            polarity: polarities[index],
        }));
    }
    let copies = mentions.iter().filter(|mention| mention.copied).count();
    let echoes = copies > 0 && (mentions.len() - copies) * 4 < copies;
    if !echoes {
        for index in (0..cues.len()).filter(|&index| own(index) && !span.words[index].quoted) {
            tally.count(&span.words[index], meanings[index], lexicon);
        }
    }

    // `TypeError` is an identifier, but it says what the word "crash" says.
    let names: Vec<Term> = span.names.iter().filter_map(|name| lexicon.meaning(name)).collect();
    if copies == 0 {
        let faults: Terms = names.iter().copied().filter(|&name| lexicon.fault_kind(name).is_some()).collect();
        mentions.extend(faults.iter().map(|term| Mention {
            term,
            prose: true,
            copied: false,
            advice: false,
            polarity: Polarity::Open,
        }));
    }

    let stated = |phrases: &super::phrases::Phrases| {
        phrases.find(&cues).any(|found| polarities[found.start] == Polarity::Affirmed)
    };
    let dismisses = stated(&lexicon.dismissals);
    let stance = if echoes {
        Stance::Echoes
    } else if dismisses || stated(&lexicon.all_clear) {
        Stance::Clears
    } else if lexicon.nitpicks.occur_in(&cues) {
        Stance::Nitpicks
    } else if stated(&lexicon.reassurances) {
        Stance::Reassures
    } else {
        Stance::Asserts
    };
    let names_fault = |mention: &Mention| {
        mention.prose && lexicon.symptoms.contains(mention.term) && lexicon.fault_kind(mention.term).is_some()
    };
    let complaints = [&lexicon.complaints, &lexicon.absences, &lexicon.advice];
    let negates =
        lexicon.negations.find(&cues).any(|found| span.words.get(found.end).is_some_and(|next| !next.after_pause));
    Clause {
        complains: negates
            || complaints.iter().any(|phrases| phrases.occur_in(&cues))
            || mentions.iter().any(names_fault),
        source: span.source,
        mentions,
        names,
        stance,
        dismisses,
        turns: span.turns,
    }
}

/// A negation negates the next content word and any fault named soon after; the rest of its phrase is
/// left open.
fn polarities(words: &[Word], cues: &[Term], meanings: &[Option<Term>], lexicon: &Lexicon) -> Vec<Polarity> {
    const REACH: usize = 3;
    let opens_phrase = |word: &Word| {
        let joins = matches!(word.text.as_str(), "so" | "because" | "since" | "and" | "which" | "when" | "causing");
        word.after_pause || (joins && !word.code)
    };
    let phrase = |start: usize| (start..words.len()).take_while(|&index| !opens_phrase(&words[index]));

    let mut polarities = vec![Polarity::Affirmed; words.len()];
    for found in lexicon.suppositions.find(cues) {
        phrase(found.end).for_each(|index| polarities[index] = Polarity::Open);
    }
    let negations: Vec<_> = lexicon.negations.find(cues).collect();
    for found in lexicon.absences.find(cues) {
        if negations.iter().any(|negation| (negation.end..negation.end + REACH).contains(&found.start)) {
            continue;
        }
        phrase(found.end).for_each(|index| polarities[index] = Polarity::Open);
        // In "the tier is missing from the key" and "leaves the tier out", what lacks comes before the cue ends.
        let passive = words
            .get(found.end)
            .is_none_or(|next| opens_phrase(next) || matches!(next.text.as_str(), "from" | "in" | "of" | "by"));
        let content = |&index: &usize| meanings[index].is_some();
        let lacking: Vec<usize> = if passive {
            (0..found.end - 1).rev().filter(content).take(2).collect()
        } else {
            phrase(found.end).filter(content).take(2).collect()
        };
        lacking.into_iter().for_each(|index| polarities[index] = Polarity::Lacking);
    }
    for found in negations {
        // Two negations may cancel or may add up.
        let doubled = polarities[found.start] != Polarity::Affirmed;
        // "Not the wrapper" tells two things apart; it does not say that there is no wrapper.
        let contrast = words.get(found.end).is_some_and(|next| matches!(next.text.as_str(), "the" | "a" | "an"));
        let mut seen = 0;
        for index in phrase(found.end) {
            let near = |term| (seen == 0 && !contrast) || (seen < REACH && lexicon.symptoms.contains(term));
            let negated = !doubled && meanings[index].is_some_and(near);
            polarities[index] = if negated { Polarity::Negated } else { Polarity::Open };
            seen += usize::from(meanings[index].is_some() && !words[index].text.ends_with("ly"));
        }
    }

    polarities
}
