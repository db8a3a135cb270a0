//! All that grades are made by: the grader, the keys, the answers of judge and assessor, and people's rulings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::corpus::Case;
use crate::corpus::key::{Defect, Key};
use crate::corpus::key_identity::Spelling;
use crate::corpus::ruling::{Decision, Ruling, Subject, standing};
use crate::grade::matcher::{Grader, GraderInForce};
use crate::protocol::{ClaimAssessment, Judgement};
use crate::support::digest::Digest;
use crate::support::error::Problem;

/// The private side of a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    pub key: Key,
    pub precedents: Vec<Ruling>,
    pub oracle: Digest,
}

impl Answers {
    pub fn of(case: &Case) -> Answers {
        Answers { key: case.key.clone(), precedents: case.precedents.clone(), oracle: case.oracle_files().digest() }
    }

    /// What a lock holds of them.
    pub fn digest(&self) -> Digest {
        #[derive(Serialize)]
        struct Pinned<'a> {
            key: Spelling<'a, Key>,
            precedents: Vec<Spelling<'a, Ruling>>,
            oracle: Digest,
        }
        Digest::of_json(&Pinned { key: Spelling(&self.key), precedents: self.spelt_precedents(), oracle: self.oracle })
    }

    fn spelt_precedents(&self) -> Vec<Spelling<'_, Ruling>> {
        self.precedents.iter().map(Spelling).collect()
    }
}

#[derive(Clone)]
pub struct Standard {
    /// The text of the grader's profile.
    pub profile: String,
    pub grader: GraderInForce,
    pub answers: BTreeMap<String, Answers>,
    /// Rulings made on the run itself, each with its case, oldest first.
    pub rulings: Vec<(String, Ruling)>,
    /// Whether a finding states a defect, by [`super::judge::question`], where a judge has said.
    pub judged: HashMap<Digest, Judgement>,
    /// Whether the judge's word also counts where the matcher was sure of a find.
    pub judge_checks_finds: bool,
    /// Whether a finding is true, by [`super::assessor::question`], where an assessor has said.
    pub assessed: HashMap<Digest, ClaimAssessment>,
}

/// A case's key as rulings have left it.
pub struct RuledKey {
    /// With the defects that people have accepted.
    pub key: Key,
    /// The IDs of those. Nobody has shown that the other snapshots lack them.
    pub accepted: BTreeSet<String>,
    pub rulings: BTreeMap<Subject, Vec<Ruling>>,
}

impl Standard {
    pub fn new(profile: String, answers: BTreeMap<String, Answers>) -> Result<Standard, Problem> {
        let grader = Grader::parse(&profile, Path::new("the run's grader"))?.in_force();
        Ok(Standard {
            profile,
            grader,
            answers,
            rulings: Vec::new(),
            judged: HashMap::new(),
            judge_checks_finds: false,
            assessed: HashMap::new(),
        })
    }

    pub fn of_cases<'a>(profile: String, cases: impl IntoIterator<Item = &'a Case>) -> Result<Standard, Problem> {
        Standard::new(profile, cases.into_iter().map(|case| (case.name.clone(), Answers::of(case))).collect())
    }

    /// The run's own rulings in a case, oldest first.
    pub fn rulings_in(&self, case: &str) -> impl Iterator<Item = &Ruling> {
        self.rulings.iter().filter(move |(name, _)| name == case).map(|(_, ruling)| ruling)
    }

    pub fn ruled_key(&self, case: &str) -> Option<RuledKey> {
        let answers = self.answers.get(case)?;
        let mut histories: BTreeMap<Subject, Vec<&Ruling>> = BTreeMap::new();
        for ruling in answers.precedents.iter().chain(self.rulings_in(case)) {
            histories.entry(ruling.subject()).or_default().push(ruling);
        }
        let rulings: BTreeMap<Subject, Vec<Ruling>> =
            histories.into_iter().map(|(subject, history)| (subject, standing(&history))).collect();
        let (mut key, mut accepted) = (answers.key.clone(), BTreeSet::new());
        for ruling in rulings.values().flatten().filter(|ruling| ruling.decision == Decision::NewDefect) {
            for id in ruling.defects.iter().filter(|id| !answers.key.defects.contains_key(*id)) {
                accept(&mut key, id, ruling);
                accepted.insert(id.clone());
            }
        }
        Some(RuledKey { key, accepted, rulings })
    }

    /// The identity of a case's ruled key, with its precedents and oracle.
    pub fn key_digest(&self, case: &str) -> Option<Digest> {
        let (answers, key) = (self.answers.get(case)?, self.ruled_key(case)?.key);
        Some(Digest::of_json(&(Spelling(&key), answers.spelt_precedents(), answers.oracle)))
    }
}

fn accept(key: &mut Key, id: &str, ruling: &Ruling) {
    let defect = key.defects.entry(id.to_owned()).or_insert_with(|| Defect {
        tags: Default::default(),
        severity: None,
        description: ruling.text.clone(),
        also: Vec::new(),
        files: ruling.file.iter().cloned().collect(),
        symbols: Vec::new(),
    });
    if !defect.wordings().any(|wording| *wording == ruling.text) {
        defect.also.push(ruling.text.clone());
    }
    for (_, snapshot) in key.snapshots.iter_mut().filter(|(name, _)| ruling.snapshots.contains(name)) {
        snapshot.defects.insert(id.to_owned());
    }
}
