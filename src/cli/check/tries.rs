//! `blindrun check --try`: one call for each reviewer, shown from what was sent to how it was read.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use crate::agent::entry::{AgentKind, OutputFormat};
use crate::agent::spec::AgentSpec;
use crate::cli::session::CallFlags;
use crate::experiment::Experiment;
use crate::experiment::plan::Inputs;
use crate::protocol::call::{Failure, FailureKind, WireExchange};
use crate::protocol::packet::Packet;
use crate::protocol::reply::Reply;
use crate::protocol::{Finding, Request};
use crate::report::calls::CallLine;
use crate::report::figures::count;
use crate::review::caller::{Ask, Caller, Halt};
use crate::run::open_agents::OpenAgents;
use crate::run::unstored::UnstoredCalls;
use crate::support::digest::to_json;
use crate::support::error::{Error, Problem};
use crate::support::names::name_of;
use crate::support::printable::shortened;

/// How much of one text a terminal is shown. `--json` has all of it.
const SHOWN_LINES: usize = 40;
const SHOWN_WIDTH: usize = 400;

#[derive(Serialize)]
pub struct ReviewerTry {
    agent: String,
    case: String,
    snapshot: String,
    /// For a `command` agent: its words as the experiment has them, and its standard input.
    command: Option<Vec<String>>,
    stdin: Option<String>,
    /// The call as `report --format jsonl` gives it; null if it could not be made.
    call: Option<CallLine>,
    /// What its output was read as; null if it failed.
    read: Option<Reply>,
    failure: Option<String>,
    /// Whether its `output` is the reply of the protocol.
    #[serde(skip)]
    expects_a_reply: bool,
}

/// The agents that review. Those of a panel are its explorers, and a recording has none.
fn reviewers(experiment: &Experiment) -> BTreeSet<&String> {
    let named = experiment.arms.values().filter_map(|arm| experiment.agents.get_key_value(&arm.reviewer));
    let called = named.flat_map(|(name, entry)| match entry.kind {
        AgentKind::Panel => entry.explorer_parts().into_iter().map(|(explorer, _)| explorer).collect(),
        AgentKind::Recorded => Vec::new(),
        _ => vec![name],
    });
    called.collect()
}

pub async fn consent(experiment: &Experiment, flags: &CallFlags) -> Result<(), Error> {
    let entries = reviewers(experiment).into_iter().filter_map(|name| experiment.agents.get(name));
    match entries.filter(|entry| entry.is_model()).count() {
        0 => Ok(()),
        models => {
            flags.consent(&format!("this calls a model for {}", count(models, "review")), experiment.budget_usd).await
        }
    }
}

/// The smallest change that has a defect, since that costs little and should show how a finding is read.
fn sample(inputs: &Inputs) -> Option<(&String, &String, &Packet)> {
    let all = inputs.cases.iter().flat_map(|(name, case)| {
        let is_clean = |snapshot| case.key.snapshots.get(snapshot).is_none_or(|listed| listed.defects.is_empty());
        case.packets.iter().map(move |(snapshot, packet)| (is_clean(snapshot), name, snapshot, packet))
    });
    let least = all.min_by_key(|(is_clean, .., packet)| (*is_clean, packet.diff.len()));
    least.map(|(_, case, snapshot, packet)| (case, snapshot, packet))
}

pub async fn make(inputs: &Inputs, agents: OpenAgents, flags: &CallFlags) -> Result<Vec<ReviewerTry>, Error> {
    let (names, experiment) = (reviewers(&inputs.experiment), &inputs.experiment);
    let Some((case, snapshot, packet)) = sample(inputs).filter(|_| !names.is_empty()) else {
        return Err(Problem::new("every reviewer is a recording, so none can be tried", "leave out `--try`").into());
    };
    consent(experiment, flags).await?;
    let (calls, request) = (UnstoredCalls::new(agents, experiment.limits)?, Request::review(packet));
    let (ledger, mut tries) = (calls.ledger()?, Vec::new());
    for name in names {
        let reply = match ledger.ask(Ask::fresh(name, name, request.clone())).await {
            Ok(answer) => answer.reply.map_err(|failure| failure.to_string()),
            Err(Halt::Owed) => Err(calls.why_stopped()),
            Err(Halt::Broken(problem)) => return Err(Error::Internal(problem)),
        };
        let program = if let AgentSpec::Command(spec) = &inputs.agents[name].spec { Some(spec) } else { None };
        let call = calls.made(name).and_then(|call| call.map(|call| CallLine::of(call, calls.stored())).transpose());
        let call = call.map_err(Error::Internal)?;
        let own_failure = call.as_ref().and_then(|call| call.failure.as_ref()).map(Failure::to_string);
        tries.push(ReviewerTry {
            agent: name.clone(),
            case: case.clone(),
            snapshot: snapshot.clone(),
            command: program.map(|spec| spec.program.command.clone()),
            stdin: program.map(|spec| spec.stdin(&request)).transpose().map_err(Error::Internal)?,
            failure: own_failure.or(reply.as_ref().err().cloned()),
            read: reply.ok(),
            expects_a_reply: inputs.agents[name].entry.output_format() == OutputFormat::Reply,
            call,
        });
    }
    Ok(tries)
}

impl ReviewerTry {
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// An input that an `earlier` agent was sent too is not shown again.
    pub fn text(&self, earlier: &[ReviewerTry]) -> String {
        let mut text = format!("agent {}, on snapshot {} of {}", self.agent, self.snapshot, self.case);
        let mut section = |heading: &str, body: &str| text += &format!("\n  {heading}{}", excerpt(body));
        if let Some(command) = &self.command {
            section(&format!("ran {}", to_json(command)), "");
        }
        if let Some(stdin) = self.stdin.as_ref().filter(|stdin| !stdin.is_empty()) {
            match earlier.iter().find(|other| other.stdin == self.stdin) {
                Some(other) => section(&format!("sent the same standard input as agent {}", other.agent), ""),
                None => section("sent on standard input:", stdin),
            }
        }
        if let Some(call) = &self.call {
            let wire = call.wire.as_ref().and_then(|wire| serde_json::from_str::<Vec<WireExchange>>(wire.get()).ok());
            let asked = Vec::from_iter(wire.iter().flatten().filter_map(|exchange| asked_in(&exchange.request)));
            match asked.first() {
                Some(ModelPrompt { system, user }) => {
                    if !system.is_empty() {
                        section("sent to the model as its system prompt:", system);
                    }
                    let input = self.stdin.as_deref().map(str::trim_end).filter(|input| !input.is_empty());
                    let user = input.map_or_else(|| user.clone(), |input| user.replace(input, "(the standard input)"));
                    section(&format!("sent to the model, in request 1 of {}:", asked.len()), &user);
                }
                None if self.command.is_none() => section("sent:", call.request.get()),
                None => {}
            }
            let answer = answer_of(call);
            section(if answer.trim().is_empty() { "nothing came back" } else { "came back:" }, answer);
            if self.has_failed() && !call.stderr.trim().is_empty() {
                section("on standard error:", crate::support::printable::tail(&call.stderr));
            }
            let cost = if call.usage.priced { format!("${:.4}", call.usage.usd) } else { "unknown".to_owned() };
            section(&format!("took {:.1}s; cost {cost}", call.seconds), "");
        }
        match (&self.read, &self.failure) {
            (Some(Reply::Review(review)), _) => {
                let findings = Vec::from_iter(review.findings.iter().map(line_of));
                section(&format!("read as {}", name_of(&review.verdict)), &findings.join("\n"));
            }
            (Some(other), _) => section("read as a request for probes, which a run would serve:", &to_json(other)),
            (None, failure) => section(&format!("FAILED: {}", failure.as_deref().unwrap_or_default()), ""),
        }
        if self.expects_a_reply && self.call.as_ref().is_some_and(is_for_a_person) {
            section("if it writes for a person, set `output: text`", "");
        }
        text
    }
}

fn answer_of(call: &CallLine) -> &str {
    call.answer.as_ref().filter(|answer| !answer.is_empty()).unwrap_or(&call.stdout)
}

/// Whether it was refused for its form, and makes no attempt at the protocol's reply.
fn is_for_a_person(call: &CallLine) -> bool {
    let (answer, kind) = (answer_of(call), call.failure.as_ref().map(|failure| failure.kind));
    kind == Some(FailureKind::Malformed) && !answer.trim().is_empty() && !answer.contains("\"verdict\"")
}

fn line_of(finding: &Finding) -> String {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = finding.file.as_ref().map(|file| format!(" {file}{line}")).unwrap_or_default();
    let weight = if finding.blocking { "blocking" } else { "not blocking" };
    format!("[{weight}]{place} {}", Vec::from_iter(finding.text.split_whitespace()).join(" "))
}

struct ModelPrompt {
    system: String,
    /// The last thing that is said in the user's name.
    user: String,
}

/// What a request tells its model, in any provider's format.
fn asked_in(request: &str) -> Option<ModelPrompt> {
    let request: Value = serde_json::from_str(request).ok()?;
    let messages = request.get("messages").or(request.get("input"))?;
    let said_by = |roles: &'static [&str]| {
        let all = messages.as_array().into_iter().flatten();
        all.filter(move |message| roles.iter().any(|role| message["role"] == *role)).map(|message| &message["content"])
    };
    let system = [&request["system"], &request["instructions"]].into_iter().chain(said_by(&["system", "developer"]));
    Some(ModelPrompt { system: text_of(system), user: text_of([said_by(&["user"]).next_back().unwrap_or(messages)]) })
}

fn text_of<'a>(contents: impl IntoIterator<Item = &'a Value>) -> String {
    let texts = contents.into_iter().flat_map(|content| {
        let parts = content.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
        content.as_str().into_iter().chain(parts)
    });
    Vec::from_iter(texts).join("\n")
}

fn excerpt(text: &str) -> String {
    let lines = text.trim_end().lines();
    let shown = lines.clone().take(SHOWN_LINES).map(|line| format!("\n    | {}", shortened(line, SHOWN_WIDTH)));
    let rest = lines.count().checked_sub(SHOWN_LINES).filter(|rest| *rest > 0);
    shown.chain(rest.map(|rest| format!("\n    ({rest} more lines; --json has them)"))).collect()
}
