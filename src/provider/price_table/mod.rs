//! A public table of prices in the format of LiteLLM's, and which of its entries a model is billed by.

pub mod fetch;
mod rates;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::money::Price;
use super::wire::Api;
use crate::files::input;
use crate::support::error::Problem;

/// The table's name for each seller that is known by the end of its address.
const SELLERS: [(&str, &str); 15] = [
    ("api.openai.com", "openai"),
    ("api.anthropic.com", "anthropic"),
    (".openai.azure.com", "azure"),
    ("generativelanguage.googleapis.com", "gemini"),
    ("openrouter.ai", "openrouter"),
    ("api.cerebras.ai", "cerebras"),
    ("api.deepinfra.com", "deepinfra"),
    ("api.deepseek.com", "deepseek"),
    ("api.fireworks.ai", "fireworks_ai"),
    ("api.groq.com", "groq"),
    ("api.mistral.ai", "mistral"),
    ("api.moonshot.ai", "moonshot"),
    ("api.together.xyz", "together_ai"),
    ("api.x.ai", "xai"),
    ("ai-gateway.vercel.sh", "vercel_ai_gateway"),
];
/// The ends of the addresses that serve one region, at a premium.
const REGIONAL_HOSTS: [&str; 2] = [".api.openai.com", "-aiplatform.googleapis.com"];
/// The one entry that only shows the format.
const SAMPLE: &str = "sample_spec";
const MOST_NAMES_SHOWN: usize = 5;

type Fields = Map<String, Value>;

pub struct PriceTable {
    path: PathBuf,
    /// Unparsed, since a run needs a few of thousands.
    entries: BTreeMap<String, Box<RawValue>>,
}

/// A model, and where it is called.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelAt {
    pub model: String,
    pub api: Api,
    /// `localhost` for any address on this machine.
    pub host: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ListedPrice {
    /// The name of its entry in the table.
    pub entry: String,
    pub price: Price,
}

impl PriceTable {
    pub fn read(path: &Path) -> Result<PriceTable, Problem> {
        PriceTable::parse(&input::read_text(path)?, path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<PriceTable, Problem> {
        let remedy = "use a copy of LiteLLM's model_prices_and_context_window.json; `blindrun prices fetch` gets one";
        let refuse = |why: String| Problem::new(format!("this is no price table: {why}"), remedy).in_file(path);
        let mut entries: BTreeMap<String, Box<RawValue>> =
            serde_json::from_str(text).map_err(|error| refuse(error.to_string()).at_line(error.line()))?;
        entries.remove(SAMPLE);
        let table = PriceTable { path: path.to_owned(), entries };
        let has_prices = table.models().next().is_some();
        if has_prices { Ok(table) } else { Err(refuse("no entry has an `input_cost_per_token`".to_owned())) }
    }

    /// The entries that price text by the token.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        let priced = self.entries.iter().filter(|(_, entry)| entry.get().contains("\"input_cost_per_token\""));
        priced.map(|(name, _)| name.as_str())
    }

    fn fields(&self, entry: &str) -> Option<Fields> {
        serde_json::from_str(self.entries.get(entry)?.get()).ok()
    }

    /// The price in the entry of exactly this name. `host` is where the model is called, if that is known.
    pub fn price_in(&self, entry: &str, host: Option<&str>) -> Result<ListedPrice, Problem> {
        let fields = self.fields(entry).ok_or_else(|| {
            let near = self.near(entry);
            let remedy = if near.is_empty() { "name one".to_owned() } else { format!("did you mean {near}?") };
            Problem::new(format!("{} has no entry `{entry}`", self.path.display()), remedy)
        })?;
        let is_regional = host.is_some_and(|host| REGIONAL_HOSTS.iter().any(|end| host.ends_with(end)));
        let price = rates::price(entry, &fields, is_regional).map_err(|why| {
            let remedy = "type the most that it can cost under `prices`, in USD per million tokens";
            Problem::new(format!("the entry `{entry}` of {} {why}", self.path.display()), remedy)
        })?;
        Ok(ListedPrice { entry: entry.to_owned(), price })
    }

    /// The price of a model from the seller that it is called at. Another seller's price is never taken for it.
    pub fn price_of(&self, at: &ModelAt) -> Result<ListedPrice, Problem> {
        let ModelAt { model, host, .. } = at;
        let seller = SELLERS.iter().find(|(end, _)| host.ends_with(end)).map(|(_, seller)| *seller);
        let sold_by = |entry: &str, seller: &str| {
            self.fields(entry).is_some_and(|fields| fields.get("litellm_provider").is_none_or(|it| it == seller))
        };
        // An address that is not known may be a proxy, which passes the model's name on as it is.
        let maker = if at.api == Api::Anthropic { "anthropic" } else { "openai" };
        let prefixed = format!("{}/{model}", seller.unwrap_or(maker));
        let mut entries = match seller {
            Some(seller) => [Some(prefixed.as_str()), Some(model.as_str()).filter(|model| sold_by(model, seller))],
            None => [Some(model.as_str()), Some(prefixed.as_str())],
        }
        .into_iter()
        .flatten()
        .chain(model.split_once('/').filter(|(by, rest)| seller.is_none() && sold_by(rest, by)).map(|(_, rest)| rest));
        let entry = entries.find(|entry| self.entries.contains_key(*entry)).ok_or_else(|| self.unlisted(at, seller))?;
        let listed = self.price_in(entry, Some(host))?;
        if listed.price.input + listed.price.output == 0.0 && host != "localhost" {
            let cause = format!("{} lists `{entry}` at 0, which it also writes for unknown", self.path.display());
            return Err(Problem::new(cause, "type its price under `prices`, even if that is 0"));
        }
        Ok(listed)
    }

    fn unlisted(&self, ModelAt { model, .. }: &ModelAt, seller: Option<&str>) -> Problem {
        let (table, ending) = (self.path.display(), format!("/{model}"));
        let offers = Vec::from_iter(self.models().filter(|entry| entry == model || entry.ends_with(&ending)));
        let cause = match (offers.is_empty(), self.near(model), seller) {
            (false, _, Some(seller)) => format!("{table} lists it as {}, but not from {seller}", quoted(&offers)),
            (false, _, None) => format!("{table} lists it as {}, and its seller is not known", quoted(&offers)),
            (true, near, _) if near.is_empty() => format!("{table} does not list it"),
            (true, near, _) => format!("{table} does not list it; the nearest names are {near}"),
        };
        let remedy = format!(
            "name its entry with `priced_as: {{{model}: ENTRY}}`, or add `prices: {{{model}: {{input: USD, output: USD}}}}`"
        );
        Problem::new(cause, remedy)
    }

    /// The names most like `name`, whatever seller they begin with.
    fn near(&self, name: &str) -> String {
        let own = |name: &str| name.rsplit('/').next().unwrap_or(name).to_lowercase().chars().take(100).collect();
        let wanted: String = own(name);
        let likeness = |entry: &str| strsim::jaro_winkler(&wanted, &own(entry));
        let mut near = Vec::from_iter(self.models().map(|entry| (likeness(entry), entry)).filter(|it| it.0 > 0.8));
        let is_resold = |entry: &str| entry.contains('/');
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then(is_resold(a.1).cmp(&is_resold(b.1))));
        quoted(&Vec::from_iter(near.into_iter().take(MOST_NAMES_SHOWN).map(|(_, entry)| entry)))
    }
}

fn quoted(names: &[&str]) -> String {
    let shown = names.iter().take(MOST_NAMES_SHOWN).map(|name| format!("`{name}`"));
    let more = names.len().checked_sub(MOST_NAMES_SHOWN).filter(|more| *more > 0).map(|more| format!("{more} more"));
    Vec::from_iter(shown.chain(more)).join(", ")
}
