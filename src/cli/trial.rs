//! The flags of `run` that try a model on an experiment's corpus, with no file edited.

use super::output::note;
use super::session::usd;
use crate::agent::entry::{AgentEntry, AgentKind};
use crate::agent::spec::AgentSpec;
use crate::experiment::gate::Gate;
use crate::experiment::{Arm, ExperimentFile};
use crate::provider::money::Price;
use crate::support::error::{Problem, suggest};
use crate::support::names::fold_name;
use crate::support::names::name_of;

const MODEL_KINDS: [AgentKind; 5] =
    [AgentKind::OpenaiChat, AgentKind::Openai, AgentKind::Anthropic, AgentKind::ClaudeCode, AgentKind::Codex];

#[derive(clap::Args)]
#[command(next_help_heading = "Trying a model")]
pub struct TrialFlags {
    /// Review with this model instead of the experiment's arms. KIND is openai-chat, openai, anthropic, claude-code or codex
    #[arg(long, value_name = "KIND:MODEL", value_parser = agent)]
    agent: Option<AgentEntry>,
    /// The model's price in USD per million input and output tokens, if neither `prices` nor the price table has it; 0,0 for a local model
    #[arg(long, value_name = "IN,OUT", value_parser = price, requires = "agent")]
    price: Option<Price>,
    /// The model's server, if it is not the provider's own
    #[arg(long, value_name = "URL", requires = "agent")]
    base_url: Option<String>,
    /// The environment variable that holds the key [default: OPENAI_API_KEY or ANTHROPIC_API_KEY]
    #[arg(long, value_name = "NAME", requires = "agent")]
    api_key_env: Option<String>,
    /// The most that the run may spend, instead of the experiment's `budget_usd`
    #[arg(long, value_name = "USD", value_parser = usd)]
    budget_usd: Option<f64>,
}

pub fn model_kind(name: &str) -> Option<AgentKind> {
    MODEL_KINDS.into_iter().find(|known| fold_name(&name_of(known)) == fold_name(name))
}

fn agent(text: &str) -> Result<AgentEntry, String> {
    // Only the first colon divides: model names have colons of their own.
    let (kind, model) = text.split_once(':').ok_or("write a kind and a model, as in `anthropic:MODEL`")?;
    let unknown = || format!("`{kind}` is no kind of model; {}", suggest(kind, MODEL_KINDS.iter().map(name_of)));
    Ok(AgentEntry { model: Some(model.trim().to_owned()), ..AgentEntry::of(model_kind(kind).ok_or_else(unknown)?) })
}

pub fn price(text: &str) -> Result<Price, String> {
    let (input, output) = text.split_once(',').ok_or("give two prices, as in `1.25,10`")?;
    Ok(Price::flat(usd(input.trim())?, usd(output.trim())?))
}

impl TrialFlags {
    pub fn apply(&self, file: &mut ExperimentFile) -> Result<(), Vec<Problem>> {
        let experiment = &mut file.experiment;
        experiment.budget_usd = self.budget_usd.or(experiment.budget_usd);
        let Some(agent) = self.agent.clone() else { return Ok(()) };
        let entry = AgentEntry { base_url: self.base_url.clone(), api_key_env: self.api_key_env.clone(), ..agent };
        let model = entry.model.clone().unwrap_or_default();
        if let Some(price) = &self.price {
            experiment.priced_as.remove(&model);
            experiment.prices.insert(model.clone(), price.clone());
        }

        let mut problems: Vec<Problem> = AgentSpec::check(&entry).into_iter().map(|(_, problem)| problem).collect();
        if experiment.budget_usd.is_none() {
            problems
                .push(Problem::new("a model needs a budget", "pass `--budget-usd`, the most that the run may spend"));
        }

        let mut name = format!("{}:{model}", name_of(&entry.kind));
        while experiment.agents.contains_key(&name) {
            name.push('+');
        }
        experiment.agents.insert(name.clone(), entry);
        // The first arm lends its validator and its author, which replays need.
        let arm =
            Arm { reviewer: name, reference: false, ..experiment.arms.values().next().cloned().unwrap_or_default() };
        experiment.arms = [(model.replace(['/', ':'], "-"), arm)].into();
        experiment.escalation = None;
        let names_an_arm =
            |gate: &mut Gate| gate.flattened().iter().any(|gate| gate.arm.is_some() || gate.against.is_some());
        for gate in experiment.gates.extract_if(.., names_an_arm) {
            note(&format!("`--agent` replaces the arms, so this gate is left out: {gate}"));
        }
        file.look_up_again(&model);
        if !file.experiment.prices.contains_key(&model) {
            let remedy = "pass `--price IN,OUT`, in USD per million tokens, or get a table with `blindrun prices fetch`; \
                          a local model's price is 0,0";
            problems.push(Problem { remedy: remedy.to_owned(), ..file.unpriced(&model) });
        }
        crate::support::error::unless(problems, ())
    }
}
