//! What a report says of the judge and the assessor, and of the judge that a run could have.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RunReport;
use super::figures::{self, count, listed, usd};
use crate::agent::entry::{AgentEntry, AgentKind};
use crate::corpus::authoring::{UNDESCRIBED, undescribed};
use crate::corpus::key::Key;
use crate::experiment::Experiment;
use crate::grade::findings::Detection;
use crate::grade::judge::expected_of;
use crate::grade::standard::Standard;
use crate::run::assessing::AssessorReport;
use crate::run::grader_calls::GraderBill;
use crate::run::grader_estimate::{FINDING_BYTES, Workload, price_of};
use crate::run::judge_transcript::JudgeReport;
use crate::score::tally::Tally;
use crate::support::digest::to_json;
use crate::support::printable::shortened;

const LONGEST_TROUBLE: usize = 300;
const MOST_OFFERS_NAMED: usize = 3;

/// How to give an experiment a judge, with a model that it already has.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuggestedJudge {
    /// To add to the experiment. An indented one goes under `agents:`.
    pub lines: Vec<String>,
    /// The reviews in which it would look for defects that were not found.
    pub reviews: u64,
    pub calls: u64,
    /// By the size of the prompts; null if the model has no price.
    pub cost_usd: Option<f64>,
}

impl SuggestedJudge {
    /// `None` if the experiment has a judge or no model, or if a judge would have nothing to look at.
    pub fn of(experiment: &Experiment, standard: &Standard, tally: &Tally) -> Option<SuggestedJudge> {
        let agents = experiment.agents.iter().filter(|_| experiment.judge.is_none());
        let models = agents.filter(|(_, entry)| entry.is_model() && entry.kind != AgentKind::Command);
        // A coding CLI takes many turns over what an API answers in one.
        let (name, entry) = models.min_by_key(|(_, entry)| {
            (price_of(experiment, entry).is_none(), is_coding_cli(entry), !can_judge(entry))
        })?;
        let (mut reviews, mut workload) = (0, Workload::default());
        for (case, tallied) in tally.arms.values().flat_map(|arm| &arm.cases) {
            let key = &standard.answers.get(case)?.key;
            for (snapshot, attempt) in
                tallied.attempts.iter().flat_map(|(name, all)| all.iter().map(move |it| (name, it)))
            {
                let defects = tallied.defects.get(snapshot).into_iter().flatten().zip(&attempt.result.detections);
                let unfound = defects.filter(|(_, detection)| **detection != Detection::Found);
                let bytes: usize =
                    unfound.filter_map(|(id, _)| key.defects.get(id)).map(|it| expected_of(it).len()).sum();
                if bytes > 0 && attempt.result.findings > 0 {
                    reviews += 1;
                    workload.add_judged(bytes as f64 + f64::from(attempt.result.findings) * FINDING_BYTES);
                }
            }
        }
        (reviews > 0).then(|| SuggestedJudge {
            lines: lines_for(experiment, name, entry),
            reviews,
            calls: workload.calls.ceil() as u64,
            cost_usd: price_of(experiment, entry).map(|price| workload.usd(price)),
        })
    }
}

fn is_coding_cli(entry: &AgentEntry) -> bool {
    matches!(entry.kind, AgentKind::ClaudeCode | AgentKind::Codex)
}

/// An agent with prompts of its own was written to review.
fn can_judge(entry: &AgentEntry) -> bool {
    entry.dir.is_none() && entry.prompt.is_none() && entry.skill.is_none() && !entry.reviews_in_text()
}

fn lines_for(experiment: &Experiment, name: &str, entry: &AgentEntry) -> Vec<String> {
    let is_plain = |text: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
    let written = |text: &str| if is_plain(text) { text.to_owned() } else { to_json(&text) };
    let budget = experiment.budget_usd.is_none().then(|| "budget_usd: 5".to_owned());
    if can_judge(entry) {
        return [format!("judge: {}", written(name))].into_iter().chain(budget).collect();
    }
    let AgentEntry { kind, provider, model, base_url, api_key_env, headers, headers_env, .. } = entry.clone();
    let access = AgentEntry { provider, model, base_url, api_key_env, headers, headers_env, ..AgentEntry::of(kind) };
    let settings = serde_json::json!(access);
    let settings =
        settings.as_object().into_iter().flatten().map(|(setting, value)| {
            format!("{setting}: {}", value.as_str().map_or_else(|| value.to_string(), written))
        });
    let mut names = (1..).map(|at| if at == 1 { "referee".to_owned() } else { format!("referee-{at}") });
    let name = names.find(|name| !experiment.agents.contains_key(name)).unwrap_or_default();
    let agent = format!("  {name}: {{{}}}", Vec::from_iter(settings).join(", "));
    [agent, format!("judge: {name}")].into_iter().chain(budget).collect()
}

/// A sentence or two each, for the notes of a report.
pub fn notes(report: &RunReport) -> Vec<String> {
    let mut notes = Vec::from_iter(report.judge.as_ref().map(judge));
    notes.extend(report.assessor.iter().flat_map(assessor));
    notes.extend(report.suggested_judge.as_ref().map(suggestion));
    notes
}

/// It names no case, since a redacted report must not say which have defects.
pub fn undescribed_note<'a>(keys: impl Iterator<Item = &'a Key>) -> Option<String> {
    let defects = keys.flat_map(undescribed).count();
    (defects > 0).then(|| {
        format!(
            "Recall may be too low: the keys have {} with no description, which no review can match. Replace each \
             `{UNDESCRIBED}` in a key.yaml, and then run `blindrun regrade RUN --corpus DIR`.",
            count(defects, "defect")
        )
    })
}

fn judge(judge: &JudgeReport) -> String {
    let JudgeReport { agent, bill, yes, no, unsure, failed, trouble } = judge;
    let answers = format!("{yes} yes, {no} no, {unsure} unsure, {failed} failed");
    account(&format!("The judge ({agent})"), &answers, bill, trouble.as_deref())
}

fn assessor(assessor: &AssessorReport) -> Vec<String> {
    let AssessorReport { agent, bill, real, r#false: untrue, minor, unsure, failed, trouble, new_defects } = assessor;
    let answers = format!("{real} real, {untrue} false, {minor} minor, {unsure} unsure, {failed} failed");
    let mut notes = vec![account(&format!("The assessor ({agent})"), &answers, bill, trouble.as_deref())];
    if !new_defects.is_empty() {
        let offers =
            listed(new_defects.iter().map(|offer| format!("{} in {}", offer.id, offer.case)), MOST_OFFERS_NAMED);
        notes.push(format!(
            "It offers {} that the keys lack: {offers}. Accept or refuse each in `blindrun view` or `blindrun adjudicate`.",
            count(new_defects.len(), "new defect")
        ));
    }
    notes
}

fn account(who: &str, answers: &str, bill: &GraderBill, trouble: Option<&str>) -> String {
    let GraderBill { cost, reused_calls } = bill;
    if cost.calls + reused_calls == 0 && trouble.is_none() {
        return format!("{who} was asked nothing.");
    }
    let paid = (cost.calls > 0).then(|| format!(" Its cost, which is in no arm's: {}.", figures::cost(cost)));
    let reused = (*reused_calls > 0).then(|| format!(" It reused {}.", count(*reused_calls, "call")));
    let trouble = trouble.map(|why| format!(" {}", shortened(why, LONGEST_TROUBLE)));
    format!("{who} answered {answers}.{}", String::from_iter([paid, reused, trouble].into_iter().flatten()))
}

fn suggestion(suggested: &SuggestedJudge) -> String {
    let SuggestedJudge { lines, reviews, calls, cost_usd } = suggested;
    let lines = lines.iter().map(|line| match line.strip_prefix("  ") {
        Some(agent) => format!("`{agent}` under `agents:`"),
        None => format!("`{line}`"),
    });
    let cost = cost_usd.map(|cost| format!(" and {}", usd(cost))).unwrap_or_default();
    format!(
        "No judge has looked for the defects that were not found in {}. Add {} to the experiment, and run it with \
         `--reuse` on this run: about {}{cost}.",
        count(*reviews, "review"),
        Vec::from_iter(lines).join(" and "),
        count(*calls, "call"),
    )
}
