//! The flags of `init` that describe a user's own reviewer.

use std::path::{Path, PathBuf};

use super::question::Question;
use crate::agent::entry::{AgentKind, InputFormat};
use crate::agent::variables::Variables;
use crate::cli::session::usd;
use crate::cli::trial::{self, model_kind};
use crate::experiment::IsolationChoice;
use crate::experiment::first::FirstSettings;
use crate::experiment::first::reviewer::OwnReviewer;
use crate::provider::money::Price;
use crate::provider::{Api, ModelAccess, address_in_environment};
use crate::support::error::Problem;
use crate::support::names::parse_name;

const FROM_TABLE: &str = "what the public table says";

#[derive(clap::Args)]
#[command(next_help_heading = "Your reviewer")]
pub struct ReviewerFlags {
    /// A command that reviews a diff and prints the review, or the path of a prompt, a SKILL.md or a slash command's file
    #[arg(long, value_name = "COMMAND|FILE")]
    pub reviewer: Option<String>,
    /// The model that it calls. KIND is openai-chat, openai, anthropic, claude-code or codex, and is usually worked out
    #[arg(long, value_name = "[KIND:]MODEL")]
    model: Option<String>,
    /// The model's price in USD per million input and output tokens; 0,0 for a local model [default: from the public table]
    #[arg(long, value_name = "IN,OUT", value_parser = trial::price)]
    price: Option<Price>,
    /// The most that one run may spend [default: 10]
    #[arg(long, value_name = "USD", value_parser = usd)]
    budget_usd: Option<f64>,
    /// The model's server, if it is not the provider's own and not in OPENAI_BASE_URL or ANTHROPIC_BASE_URL
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// An environment variable that the command needs. It can be repeated
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// What the command reads: diff, none, or blindrun's JSON request, to which it replies in JSON [default: diff]
    #[arg(long, value_name = "KIND", value_parser = parse_name::<InputFormat>)]
    input: Option<InputFormat>,
    /// The sandbox: auto, namespaces, landlock or none. With none, the reviewer has your network and is not shown to be blind
    #[arg(long, value_name = "KIND", default_value = "auto", value_parser = parse_name::<IsolationChoice>)]
    pub isolation: IsolationChoice,
}

impl ReviewerFlags {
    /// `private` are the real paths of the project and of the repository that is mined.
    pub fn read(&self, project: &Path, private: &[PathBuf]) -> Result<(OwnReviewer, FirstSettings), Vec<Problem>> {
        let text = "Which command, prompt file or skill is your reviewer?";
        let question = Question { text, flag: "--reviewer COMMAND", usual: None };
        let typed = self.reviewer.clone().map_or_else(|| question.ask_for_text(), Ok)?;
        let mut reviewer = OwnReviewer::read(&typed, project, private)?;
        let mut settings = FirstSettings { isolation: self.isolation, ..FirstSettings::default() };
        let is_model_stated =
            self.model.is_some() || self.price.is_some() || self.budget_usd.is_some() || self.base_url.is_some();
        if let Some(address) = reviewer.fixed_address().filter(|_| self.model.is_none()) {
            if self.isolation != IsolationChoice::None || is_model_stated {
                let cause = format!("the reviewer calls {address}, and the sandbox has no network");
                let remedy = "have it take the address from OPENAI_BASE_URL or ANTHROPIC_BASE_URL, which also measures its cost; \
                              or pass `--isolation none` to run it as it is, with no price, no budget and no proof that it is blind";
                return Err(Problem::new(cause, remedy).into());
            }
            reviewer.entry.provider = None;
        } else if reviewer.entry.kind != AgentKind::Command || reviewer.entry.provider.is_some() || is_model_stated {
            self.add_model(&mut reviewer, &mut settings)?;
        }
        let entry = &mut reviewer.entry;
        entry.base_url.clone_from(&self.base_url);
        match &mut entry.env {
            Variables::Names(names) => names.extend(self.env.iter().cloned()),
            Variables::Values(values) => values.extend(self.env.iter().map(|name| (name.clone(), None))),
        }
        entry.input = self.input.or(entry.input);
        entry.output.take_if(|_| matches!(self.input, Some(InputFormat::Request | InputFormat::ReviewBench)));
        Ok((reviewer, settings))
    }

    fn add_model(&self, reviewer: &mut OwnReviewer, settings: &mut FirstSettings) -> Result<(), Problem> {
        let named = reviewer.named_model();
        let question = Question { text: "Which model does it call?", flag: "--model MODEL", usual: named.as_deref() };
        let typed = self.model.clone().map_or_else(|| question.ask_for_text(), Ok)?;
        // A model's own name may hold a colon.
        let stated = typed.split_once(':').and_then(|(kind, model)| Some((model_kind(kind)?, model)));
        let (kind, model) = (stated.map(|(kind, _)| kind), stated.map_or(&*typed, |(_, model)| model).trim());
        let is_anthropic = kind
            .map_or(model.starts_with("claude"), |kind| matches!(kind, AgentKind::Anthropic | AgentKind::ClaudeCode));
        let entry = &mut reviewer.entry;
        match entry.kind {
            AgentKind::Command if kind.is_none() && entry.provider.is_some() => {}
            AgentKind::Command => entry.provider = Some(if is_anthropic { Api::Anthropic } else { Api::Responses }),
            AgentKind::OpenaiChat if is_anthropic => entry.kind = kind.unwrap_or(AgentKind::Anthropic),
            usual => entry.kind = kind.unwrap_or(usual),
        }
        entry.model = Some(model.to_owned());

        // The public table has the prices of providers, and knows nothing of a server of one's own.
        let access = ModelAccess::default();
        let api =
            if entry.provider.map_or(is_anthropic, |api| api == Api::Anthropic) { Api::Anthropic } else { Api::Chat };
        let is_hosted = self.base_url.is_none() && address_in_environment(&access, api).is_none();
        let text = format!("What does `{model}` cost, in USD per million input and output tokens, as in 3,15?");
        let question = Question { text: &text, flag: "--price IN,OUT", usual: is_hosted.then_some(FROM_TABLE) };
        let read = |text: &str| (text != FROM_TABLE).then(|| trial::price(text)).transpose();
        let price = if self.price.is_some() { self.price.clone() } else { question.ask(read)? };
        settings.prices.extend(price.map(|price| (model.to_owned(), price)));
        let question =
            Question { text: "How many USD may one run spend?", flag: "--budget-usd USD", usual: Some("10") };
        settings.budget_usd = Some(self.budget_usd.map_or_else(|| question.ask(usd), Ok)?);
        Ok(())
    }
}
