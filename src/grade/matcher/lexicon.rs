//! The profile's knowledge of review English, compiled for look-up.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::phrases::Phrases;
use crate::support::text::{self, Term, Terms};

/// The `language` section of a profile. `graders/default.yaml` explains each list.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Language {
    filler: String,
    vague: String,
    boilerplate: String,
    foreign: String,
    synonyms: Vec<String>,
    symptoms: String,
    faults: BTreeMap<String, String>,
    negations: Vec<String>,
    absences: Vec<String>,
    suppositions: Vec<String>,
    advice: Vec<String>,
    complaints: Vec<String>,
    all_clear: Vec<String>,
    reassurances: Vec<String>,
    dismissals: Vec<String>,
    nitpicks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test_remarks: Option<Vec<String>>,
}

impl Language {
    /// Takes the lists that may be left out from `base`.
    pub fn over(self, base: Language) -> Language {
        Language { tests: self.tests.or(base.tests), test_remarks: self.test_remarks.or(base.test_remarks), ..self }
    }
}

#[derive(Debug)]
pub struct Lexicon {
    filler: Terms,
    foreign: Terms,
    tests: Terms,
    meanings: HashMap<Term, Term>,
    fault_kinds: HashMap<Term, Term>,
    pub vague: Terms,
    pub boilerplate: Terms,
    pub symptoms: Terms,
    pub negations: Phrases,
    pub absences: Phrases,
    pub suppositions: Phrases,
    pub advice: Phrases,
    pub complaints: Phrases,
    pub all_clear: Phrases,
    pub reassurances: Phrases,
    pub dismissals: Phrases,
    pub nitpicks: Phrases,
    pub test_remarks: Phrases,
}

impl Lexicon {
    /// The error names the list that is wrong, and why.
    pub fn new(language: &Language) -> Result<Lexicon, (&'static str, String)> {
        let exact = |list: &str| text::words(list).iter().map(|word| Term::exact(word)).collect();
        let stems = |list: &str| -> Vec<Term> { text::words(list).iter().map(|word| Term::stem(word)).collect() };
        let phrases = |name, patterns: &[String]| Phrases::new(patterns).map_err(|cause| (name, cause));

        let mut meanings = HashMap::new();
        for group in &language.synonyms {
            let group = stems(group);
            for &stem in &group {
                meanings.entry(stem).or_insert(group[0]);
            }
        }
        let meaning = |stem: Term| meanings.get(&stem).copied().unwrap_or(stem);
        let mut fault_kinds = HashMap::new();
        for (kind, words) in &language.faults {
            fault_kinds.extend(stems(words).into_iter().map(|stem| (meaning(stem), Term::exact(kind))));
        }
        Ok(Lexicon {
            filler: exact(&language.filler),
            foreign: exact(&language.foreign),
            vague: stems(&language.vague).into_iter().map(meaning).collect(),
            boilerplate: stems(&language.boilerplate).into_iter().map(meaning).collect(),
            symptoms: stems(&language.symptoms).into_iter().map(meaning).collect(),
            suppositions: phrases("suppositions", &language.suppositions)?,
            negations: phrases("negations", &language.negations)?,
            absences: phrases("absences", &language.absences)?,
            advice: phrases("advice", &language.advice)?,
            complaints: phrases("complaints", &language.complaints)?,
            all_clear: phrases("all_clear", &language.all_clear)?,
            reassurances: phrases("reassurances", &language.reassurances)?,
            dismissals: phrases("dismissals", &language.dismissals)?,
            nitpicks: phrases("nitpicks", &language.nitpicks)?,
            tests: exact(language.tests.as_deref().unwrap_or_default()),
            test_remarks: phrases("test_remarks", language.test_remarks.as_deref().unwrap_or_default())?,
            meanings,
            fault_kinds,
        })
    }

    /// The term that a word shares with its synonyms, or `None` if it carries no content.
    pub fn meaning(&self, word: &str) -> Option<Term> {
        if text::is_function_word(word) || self.filler.contains(Term::exact(word)) {
            return None;
        }
        let stem = Term::stem(word);
        Some(self.meanings.get(&stem).copied().unwrap_or(stem))
    }

    /// Whether a term is one that the synonyms list, and so English.
    pub fn knows(&self, term: Term) -> bool {
        self.meanings.contains_key(&term)
    }

    /// The kind of fault that a term names, if any.
    pub fn fault_kind(&self, term: Term) -> Option<Term> {
        self.fault_kinds.get(&term).copied()
    }

    /// Whether a path or a clause has a word for tests.
    pub fn mentions_tests(&self, text: &str) -> bool {
        text::words(text).iter().any(|word| self.tests.contains(Term::exact(word)))
    }

    pub fn is_foreign(&self, word: &str) -> bool {
        self.foreign.contains(Term::exact(word))
    }
}
