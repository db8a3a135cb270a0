//! A request to a judge about several pairs at once, and the reply that says which of them match.
//!
//! Such a request is also a plain one: its `claim` makes every claim, and its `expected` is any of the defects. So a
//! judge that knows only plain requests gives a true answer, to whether any pair matches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reply_types::{empty_if_null, text_or_number};
use super::{Finding, JudgeDecision, JudgeRequest};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExpectedDefect {
    pub id: String,
    pub text: String,
}

/// The reply to a `judge` request that has `claims` and `defects`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GroupJudgement {
    #[serde(default, deserialize_with = "empty_if_null")]
    pub reason: String,
    /// A pair that is left out does not match.
    pub matches: Vec<PairJudgement>,
    /// Whether any pair matches.
    pub decision: JudgeDecision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairJudgement {
    /// The IDs of a claim and of a defect.
    #[serde(deserialize_with = "text_or_number")]
    pub claim: String,
    #[serde(deserialize_with = "text_or_number")]
    pub defect: String,
    #[serde(default, deserialize_with = "empty_if_null")]
    pub reason: String,
    pub decision: JudgeDecision,
}

impl JudgeRequest {
    /// Asks whether each of `claims` states each of `expected`. For one pair it is the plain request.
    pub fn about(claims: &[&Finding], expected: &[&str], rubric: &str) -> JudgeRequest {
        let is_group = claims.len() * expected.len() > 1;
        let numbered_claim =
            |(at, claim): (usize, &&Finding)| Finding { id: format!("C{}", at + 1), ..(*claim).clone() };
        let numbered_defect =
            |(at, text): (usize, &&str)| ExpectedDefect { id: format!("D{}", at + 1), text: (*text).to_owned() };
        JudgeRequest {
            claim: if let [claim] = claims { (*claim).clone() } else { joined(claims) },
            rubric: rubric.to_owned(),
            expected: match expected {
                [text] => (*text).to_owned(),
                several => format!("Any one of these defects:\n\n{}", several.join("\n\n")),
            },
            claims: claims.iter().enumerate().filter(|_| is_group).map(numbered_claim).collect(),
            defects: expected.iter().enumerate().filter(|_| is_group).map(numbered_defect).collect(),
        }
    }

    pub fn is_group(&self) -> bool {
        !self.claims.is_empty()
    }
}

/// One finding that says all that `claims` say.
fn joined(claims: &[&Finding]) -> Finding {
    let shared_file = claims.first().and_then(|first| first.file.clone());
    Finding {
        file: shared_file.filter(|file| claims.iter().all(|claim| claim.file.as_ref() == Some(file))),
        ..Finding::new("claim", Vec::from_iter(claims.iter().map(|claim| claim.in_full())).join("\n\n"))
    }
}

impl GroupJudgement {
    /// With only the pairs that may match, under the IDs that `request` gave them.
    pub fn checked(mut self, request: &JudgeRequest) -> Result<GroupJudgement, String> {
        self.matches.retain(|pair| pair.decision != JudgeDecision::No);
        for pair in &mut self.matches {
            pair.claim = id_among(request.claims.iter().map(|claim| &claim.id), &pair.claim, "claim")?;
            pair.defect = id_among(request.defects.iter().map(|defect| &defect.id), &pair.defect, "defect")?;
        }
        if self.decision == JudgeDecision::No && self.has(JudgeDecision::Yes) {
            return Err("the decision is `no`, yet a pair in `matches` is `yes`".to_owned());
        }
        Ok(self)
    }

    /// Whether its pairs account for its decision. If not, only the decision is known.
    pub fn names_its_pairs(&self) -> bool {
        self.decision == JudgeDecision::No || self.has(JudgeDecision::Yes) || self.has(self.decision)
    }

    fn has(&self, decision: JudgeDecision) -> bool {
        self.matches.iter().any(|pair| pair.decision == decision)
    }
}

/// `c2` and `2` can only mean `C2`.
fn id_among<'a>(mut ids: impl Iterator<Item = &'a String>, written: &str, noun: &str) -> Result<String, String> {
    let is_meant = |id: &&String| id.eq_ignore_ascii_case(written.trim()) || id.get(1..) == Some(written.trim());
    ids.find(is_meant).cloned().ok_or_else(|| format!("`matches` names a {noun} that the request does not have"))
}
