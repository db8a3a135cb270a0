//! Takes the prices that an experiment does not type from its price table.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Experiment, ExperimentFile};
use crate::agent::entry::AgentEntry;
use crate::agent::spec::AgentSpec;
use crate::provider::price_table::{ListedPrice, ModelAt, PriceTable};
use crate::provider::{address_in_environment, comparable_address};
use crate::support::error::Problem;

/// The table of an experiment that names none, if it lies beside it.
pub const USUAL_TABLE: &str = "model-prices.json";

impl ExperimentFile {
    pub fn price_table_path(&self) -> PathBuf {
        self.resolve(self.experiment.price_table.as_deref().unwrap_or(Path::new(USUAL_TABLE)))
    }

    /// Gives a price to each model that has none and that the table lists. The check says why any other has none.
    pub(super) fn take_listed_prices(&mut self) {
        let experiment = &self.experiment;
        let named = experiment.agents.values().filter_map(|entry| entry.model.as_ref());
        let wanted = named.chain(experiment.priced_as.keys()).filter(|model| !experiment.prices.contains_key(*model));
        let wanted = BTreeSet::from_iter(wanted.cloned());
        let Some(table) = (!wanted.is_empty()).then(|| self.price_table().ok()).flatten() else { return };
        for model in wanted {
            if let Ok(ListedPrice { entry, price }) = self.experiment.look_up(&model, &table) {
                self.experiment.priced_as.insert(model.clone(), entry);
                self.experiment.prices.insert(model, price);
            }
        }
    }

    /// For a model that is to be called at another place than the file says, whose seller may charge otherwise.
    pub fn look_up_again(&mut self, model: &str) {
        if self.experiment.priced_as.contains_key(model) {
            self.experiment.prices.remove(model);
        }
        if self.document.root().at(&["priced_as", model]).is_none() {
            self.experiment.priced_as.remove(model);
        }
        self.take_listed_prices();
    }

    /// Why `model` has no price.
    pub fn unpriced(&self, model: &str) -> Problem {
        let has_table = self.experiment.price_table.is_some() || self.price_table_path().exists();
        let why = has_table.then(|| self.price_table().and_then(|table| self.experiment.look_up(model, &table)).err());
        if let Some(why) = why.flatten() {
            return Problem { cause: format!("model `{model}` has no price: {}", why.cause), ..why };
        }
        let typed = format!("`prices: {{{model}: {{input: USD, output: USD}}}}`, per million tokens");
        let remedy = format!("get a public table with `blindrun prices fetch`, or add {typed}; a local model's are 0");
        Problem::new(format!("model `{model}` has no price"), remedy)
    }

    fn price_table(&self) -> Result<PriceTable, Problem> {
        let path = self.price_table_path();
        if !path.exists() {
            let remedy = "get it with `blindrun prices fetch`, or correct `price_table`";
            return Err(Problem::new(format!("there is no price table at {}", path.display()), remedy));
        }
        PriceTable::read(&path)
    }
}

impl Experiment {
    /// A typed price wins, so from here on `priced_as` holds just the models that the table prices.
    pub(super) fn prefer_typed_prices(&mut self) {
        self.priced_as.retain(|model, _| !self.prices.contains_key(model));
    }

    fn look_up(&self, model: &str, table: &PriceTable) -> Result<ListedPrice, Problem> {
        let calls = |(_, entry): (&String, &AgentEntry)| model_at(entry).filter(|at| at.model == model);
        let mut places = Vec::from_iter(self.used_agents().filter_map(calls));
        if places.is_empty() {
            places.extend(self.agents.iter().filter_map(calls));
        }
        places.dedup();
        let named = self.priced_as.get(model);
        let find = |at: &ModelAt| named.map_or_else(|| table.price_of(at), |it| table.price_in(it, Some(&at.host)));
        let found = places.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        match found.split_first() {
            None => table.price_in(named.map_or(model, String::as_str), None),
            Some((first, rest)) if rest.iter().all(|other| other.price == first.price) => Ok(first.clone()),
            Some(_) => {
                let hosts = Vec::from_iter(BTreeSet::from_iter(places.iter().map(|at| at.host.as_str()))).join(" and ");
                let remedy = "a model has one price in a run, so type the higher under `prices`";
                Err(Problem::new(format!("it is called at {hosts}, whose prices differ"), remedy))
            }
        }
    }

    /// Leaves out the table's prices for agents that no run calls, so that no lock pins them.
    pub fn without_unused_prices(mut self) -> Experiment {
        // A program behind the gateway may ask for any model that has a price.
        if self.used_agents().any(|(_, entry)| entry.provider.is_some() && entry.model.is_none()) {
            return self;
        }
        let used = BTreeSet::from_iter(self.used_agents().filter_map(|(_, entry)| entry.model.clone()));
        for model in self.agents.values().filter_map(|entry| entry.model.as_ref()).filter(|it| !used.contains(*it)) {
            if self.priced_as.remove(model).is_some() {
                self.prices.remove(model);
            }
        }
        self
    }

    /// Puts the prices that `frozen` took from a table in place of those of today's table, which may have changed or
    /// be missing. Gives a sentence for each that today's table has otherwise.
    pub fn keep_listed_prices(&mut self, frozen: &Experiment) -> Vec<String> {
        let mut changes = Vec::new();
        for (model, entry) in &frozen.priced_as {
            let is_alike = self.priced_as.get(model).map_or(!self.prices.contains_key(model), |now| now == entry);
            let Some(price) = frozen.prices.get(model).filter(|_| is_alike) else { continue };
            self.priced_as.insert(model.clone(), entry.clone());
            let listed = self.prices.insert(model.clone(), price.clone()).filter(|listed| listed != price);
            changes.extend(listed.map(|listed| {
                format!(
                    "model {model}: the lock pins {price}, and the table has {listed}; `blindrun freeze` takes that"
                )
            }));
        }
        changes
    }
}

fn model_at(entry: &AgentEntry) -> Option<ModelAt> {
    let spec = AgentSpec::of(entry);
    let (api, access) = spec.model_access()?;
    let address = address_in_environment(access, api).or(access.base_url.clone());
    let host = comparable_address(address.as_deref(), api).split(['/', ':']).next()?.to_owned();
    Some(ModelAt { model: entry.model.clone()?, api, host })
}
