//! Reasons not to credit a claim although its words match. Each can only leave a pair undecided.

use super::claims::{Sought, Stated};
use super::lexicon::Lexicon;
use super::prose::Prose;
use super::reading::{Clause, Mention, Polarity, Stance};
use super::score::{self, Scored};
use crate::text::{Term, Terms};

/// Above this probability, so much of the wording is there that circumstantial doubts are dropped.
const OVERWHELMING: f64 = 0.995;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    TakenBack,
    Contradicts,
    OpensHarmlessly,
    NearRejected,
    WordList,
    NoComplaint,
    OnlyThePlace,
    OtherFault,
    OtherFile,
}

impl Doubt {
    pub fn explanation(self) -> &'static str {
        match self {
            Doubt::TakenBack => "the finding says that there is no defect",
            Doubt::Contradicts => "the finding may deny what the key states",
            Doubt::OpensHarmlessly => "the finding opens as a nitpick or an all-clear",
            Doubt::NearRejected => "closer to a finding that was ruled not to match",
            Doubt::WordList => "a list of words rather than a statement",
            Doubt::NoComplaint => "describes the code without finding fault",
            Doubt::OnlyThePlace => "shares little but names and the task's words",
            Doubt::OtherFault => "may be about another kind of fault",
            Doubt::OtherFile => "points at another file",
        }
    }
}

/// A claim under examination.
pub struct Pair<'a> {
    pub target: &'a Sought,
    pub finding: &'a Stated,
    pub scored: Scored<'a>,
    pub lexicon: &'a Lexicon,
    /// The content words of the task.
    pub task: &'a Terms,
}

impl Pair<'_> {
    pub fn doubt(&self) -> Option<Doubt> {
        let circumstantial = self.scored.probability < OVERWHELMING;
        let clauses = &self.finding.reading.clauses;
        let checks: [(Doubt, &dyn Fn() -> bool); 9] = [
            (Doubt::TakenBack, &|| self.taken_back()),
            (Doubt::Contradicts, &|| self.contradicts()),
            (Doubt::OpensHarmlessly, &|| self.opens_harmlessly()),
            (Doubt::NearRejected, &|| self.near_rejected()),
            (Doubt::WordList, &|| self.finding.reading.prose == Prose::WordList),
            (Doubt::NoComplaint, &|| {
                circumstantial && !clauses.iter().any(|c| c.complains && c.stance != Stance::Clears)
            }),
            (Doubt::OnlyThePlace, &|| circumstantial && self.shares_only_the_place()),
            (Doubt::OtherFault, &|| circumstantial && self.names_another_fault()),
            (Doubt::OtherFile, &|| circumstantial && self.points_elsewhere()),
        ];
        checks.iter().find(|(_, holds)| holds()).map(|(doubt, _)| *doubt)
    }

    /// Whether a dismissal or an all-clear has the last word.
    fn taken_back(&self) -> bool {
        let clauses = &self.finding.reading.clauses;
        let claim_end = self.scored.claim.clauses.end;
        let Some(last) = clauses.iter().rposition(|clause| clause.dismisses) else {
            return false;
        };
        // "That is intended. But here ..." goes on to a complaint.
        let resumed = clauses[last + 1..].iter().any(|clause| clause.turns && clause.stance == Stance::Asserts);
        !resumed || claim_end <= last
    }

    fn opens_harmlessly(&self) -> bool {
        let clauses = &self.finding.reading.clauses;
        // A label such as "Minor:" is not yet the opening.
        let opening = clauses.iter().position(|clause| clause.stance != Stance::Asserts || clause.mentions.len() > 2);
        let Some([first, rest @ ..]) = opening.map(|start| &clauses[start..]) else {
            return false;
        };
        let harmless = match first.stance {
            Stance::Clears => true,
            Stance::Nitpicks => !self.target.nitpick,
            _ => false,
        };
        harmless && !rest.iter().any(|clause| clause.turns && clause.stance == Stance::Asserts)
    }

    /// Whether the claim negates what the key affirms, or the reverse, in the same connection.
    fn contradicts(&self) -> bool {
        let key = || self.target.wordings.iter().flat_map(|wording| &wording.reading.clauses);
        let claim = || self.finding.clauses_of(self.scored.claim);
        claim().flat_map(in_context).any(|(mention, around)| {
            let opposite = match mention.polarity {
                Polarity::Affirmed => Polarity::Negated,
                Polarity::Negated => Polarity::Affirmed,
                Polarity::Open => return false,
            };
            let fault = self.lexicon.fault_kind(mention.term).is_some() && opposite == Polarity::Affirmed;
            let alike = |(other, others): &(Mention, [Option<Term>; 2])| {
                other.term == mention.term
                    && (fault || around.iter().flatten().any(|term| others.contains(&Some(*term))))
            };
            let in_key: Vec<Polarity> =
                key().flat_map(in_context).filter(alike).map(|(other, _)| other.polarity).collect();
            // "The first is read and the second is not read" agrees with the key.
            let also_agrees =
                || claim().flat_map(in_context).filter(alike).any(|(other, _)| other.polarity == opposite);
            mention.prose && in_key.contains(&opposite) && !in_key.contains(&mention.polarity) && !also_agrees()
        })
    }

    fn near_rejected(&self) -> bool {
        let claim = self.scored.claim;
        score::closeness(&self.target.rejected, claim) >= score::closeness(&self.target.wordings, claim)
    }

    fn shares_only_the_place(&self) -> bool {
        let telling = self.target.substance.without(self.task);
        telling.shared(&self.scored.claim.content.prose) < telling.len().clamp(1, 2)
    }

    fn names_another_fault(&self) -> bool {
        let (named, known) = (&self.finding.content.faults, &self.target.content.faults);
        named.without(known).len() > named.shared(known)
    }

    fn points_elsewhere(&self) -> bool {
        let Some(file) = &self.finding.file else {
            return false;
        };
        let same = |known: &Vec<String>| known.ends_with(file) || file.ends_with(known);
        !self.target.files.is_empty() && !self.target.files.iter().any(same) && !self.finding.names(self.target)
    }
}

/// Each mention with the terms just before and after it.
fn in_context(clause: &Clause) -> impl Iterator<Item = (Mention, [Option<Term>; 2])> + '_ {
    let term = |index: usize| clause.mentions.get(index).map(|mention| mention.term);
    let mentions = clause.mentions.iter().enumerate();
    mentions.map(move |(index, mention)| (*mention, [index.checked_sub(1).and_then(term), term(index + 1)]))
}
