//! Prices, and the budget that every call of a run draws on.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Prices by model name.
pub type Prices = BTreeMap<String, Price>;

/// USD per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    /// The default is the price of input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached_input: Option<f64>,
    /// The default is the price of input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
    pub output: f64,
}

impl Price {
    pub fn is_valid(&self) -> bool {
        let rates = [Some(self.input), self.cached_input, self.cache_write, Some(self.output)];
        rates.into_iter().flatten().all(|rate| rate >= 0.0)
    }
}

/// What a run may spend. Agents that meter their own calls charge it themselves; the ledger charges for the rest.
#[derive(Debug)]
pub struct Budget {
    limit: Option<f64>,
    spent: Mutex<f64>,
}

impl Budget {
    /// `spent` is what earlier parts of the same run have spent.
    pub fn new(limit: Option<f64>, spent: f64) -> Budget {
        Budget { limit, spent: Mutex::new(spent) }
    }

    pub fn charge(&self, usd: f64) {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner) += usd;
    }

    pub fn spent(&self) -> f64 {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A budget of 0 still allows calls for as long as they are free.
    pub fn is_exhausted(&self) -> bool {
        let spent = self.spent();
        self.limit.is_some_and(|limit| spent >= limit && spent > 0.0)
    }
}
