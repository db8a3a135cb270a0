//! Prices, and the budget that every call of a run draws on.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

/// Prices by model name.
pub type Prices = BTreeMap<String, Price>;

/// USD per million tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    /// The default is the price of input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached_input: Option<f64>,
    /// The default is the price of input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
    /// A write to a cache that lasts an hour. The default is twice the price of input, as Anthropic charges.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<f64>,
    pub output: f64,
    /// Other rates for the requests whose input is long.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub long_prompts: Vec<LongPromptPrice>,
}

/// The rates for all the tokens of a request with more than `over` tokens of input. Their defaults are as in a price.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LongPromptPrice {
    pub over: u64,
    pub input: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached_input: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<f64>,
    pub output: f64,
}

impl LongPromptPrice {
    fn rates(&self) -> Price {
        let LongPromptPrice { input, cached_input, cache_write, cache_write_1h, output, .. } = *self;
        Price { cached_input, cache_write, cache_write_1h, ..Price::flat(input, output) }
    }
}

/// The tokens of one request, by the rate at which each is billed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Input that the cache had no part in.
    pub fresh: u64,
    pub cached: u64,
    pub cache_write: u64,
    /// Written to the cache for an hour. They are not among `cache_write`.
    pub cache_write_1h: u64,
    pub output: u64,
}

impl Tokens {
    pub fn input(&self) -> u64 {
        [self.cached, self.cache_write, self.cache_write_1h].into_iter().fold(self.fresh, u64::saturating_add)
    }
}

impl Price {
    pub fn flat(input: f64, output: f64) -> Price {
        Price { input, cached_input: None, cache_write: None, cache_write_1h: None, output, long_prompts: Vec::new() }
    }

    pub fn is_valid(&self) -> bool {
        let rates = [Some(self.input), self.cached_input, self.cache_write, self.cache_write_1h, Some(self.output)];
        rates.into_iter().flatten().all(|rate| rate.is_finite() && rate >= 0.0)
            && self.long_prompts.iter().all(|tier| tier.rates().is_valid())
    }

    fn tiers_below(&self, input: u64) -> impl Iterator<Item = &LongPromptPrice> {
        self.long_prompts.iter().filter(move |tier| tier.over < input)
    }

    /// The cost of one request.
    pub fn of(&self, tokens: &Tokens) -> f64 {
        if let Some(tier) = self.tiers_below(tokens.input()).max_by_key(|tier| tier.over) {
            return tier.rates().of(tokens);
        }
        let billed = [
            (tokens.fresh, self.input),
            (tokens.cached, self.cached_input.unwrap_or(self.input)),
            (tokens.cache_write, self.cache_write.unwrap_or(self.input)),
            (tokens.cache_write_1h, self.hour_long_write()),
            (tokens.output, self.output),
        ];
        (billed.iter().map(|(count, rate)| *count as f64 * rate).sum::<f64>() / 1e6).min(f64::MAX)
    }

    fn hour_long_write(&self) -> f64 {
        self.cache_write_1h.unwrap_or((2.0 * self.input).max(self.cache_write.unwrap_or(0.0)).min(f64::MAX))
    }

    /// The price for a request whose every write to the cache may be for an hour.
    pub fn with_hour_long_writes(&self) -> Price {
        let raised =
            |tier: &LongPromptPrice| LongPromptPrice { cache_write: Some(tier.rates().hour_long_write()), ..*tier };
        let long_prompts = self.long_prompts.iter().map(raised).collect();
        Price { cache_write: Some(self.hour_long_write()), long_prompts, ..*self }
    }

    /// The most that a request of up to these tokens costs: all the input at its dearest rate, short of a write for an hour.
    pub fn at_most(&self, input: u64, output: u64) -> f64 {
        let dearest = self.cached_input.into_iter().chain(self.cache_write).fold(self.input, f64::max);
        let usual = Price::flat(dearest, self.output).of(&Tokens { fresh: input, output, ..Tokens::default() });
        self.tiers_below(input).map(|tier| tier.rates().at_most(input, output)).fold(usual, f64::max)
    }
}

impl std::fmt::Display for Price {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rates = [
            ("input", Some(self.input)),
            ("cached_input", self.cached_input),
            ("cache_write", self.cache_write),
            ("cache_write_1h", self.cache_write_1h),
            ("output", Some(self.output)),
        ];
        let stated = rates.into_iter().filter_map(|(name, rate)| Some(format!("{name} {}", rate?)));
        f.write_str(&Vec::from_iter(stated).join(", "))?;
        self.long_prompts.iter().try_for_each(|tier| write!(f, "; over {} tokens: {}", tier.over, tier.rates()))
    }
}

/// What sums of prices can be off by.
const ROUNDING_USD: f64 = 1e-12;

/// What a run may spend. Agents that meter their own calls charge it themselves; the ledger charges for the rest.
#[derive(Debug)]
pub struct Budget {
    account: Mutex<Account>,
    /// Held by the one request that is next, so that cheap ones cannot starve a dear one.
    queue: tokio::sync::Mutex<()>,
    settled: Notify,
}

#[derive(Debug)]
struct Account {
    limit: Option<f64>,
    spent: f64,
    reserved: f64,
    reservations: usize,
}

/// Money set aside for a request in flight. Dropping it gives the money back.
#[derive(Debug)]
pub struct Reservation {
    budget: Arc<Budget>,
    usd: f64,
}

impl Budget {
    /// `spent` is what earlier parts of the same run have spent.
    pub fn new(limit: Option<f64>, spent: f64) -> Budget {
        let account = Mutex::new(Account { limit, spent, reserved: 0.0, reservations: 0 });
        Budget { account, queue: tokio::sync::Mutex::default(), settled: Notify::new() }
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn charge(&self, usd: f64) {
        self.account().spent += usd;
    }

    pub fn spent(&self) -> f64 {
        self.account().spent
    }

    /// What may still be spent, if there is a limit.
    #[cfg(feature = "temporal")]
    pub fn left(&self) -> Option<f64> {
        let account = self.account();
        account.limit.map(|limit| (limit - account.spent).max(0.0))
    }

    /// Starts again with nothing spent.
    #[cfg(feature = "temporal")]
    pub fn renew(&self, limit: Option<f64>) {
        let mut account = self.account();
        (account.limit, account.spent) = (limit, 0.0);
    }

    /// A budget of 0 still allows calls for as long as they are free.
    pub fn is_exhausted(&self) -> bool {
        let Account { limit, spent, .. } = *self.account();
        limit.is_some_and(|limit| spent + ROUNDING_USD >= limit && spent > 0.0)
    }

    /// Waits until `ceiling`, the most that a request can cost, fits beside those in flight. `None` if nothing is left.
    ///
    /// A request that does not fit goes once it is alone, so that a budget can be used to its end. That request is
    /// the only one that can overshoot, as long as none costs more than its ceiling.
    pub async fn reserve(self: &Arc<Self>, ceiling: impl Fn() -> f64) -> Option<Reservation> {
        let limit = self.account().limit;
        let Some(limit) = limit.filter(|_| ceiling() > 0.0) else {
            return Some(Reservation { budget: Arc::clone(self), usd: 0.0 });
        };
        let _next = self.queue.lock().await;
        loop {
            let usd = ceiling();
            {
                let mut account = self.account();
                if account.spent + ROUNDING_USD >= limit {
                    return None;
                }
                if account.reservations == 0 || account.spent + account.reserved + usd <= limit {
                    account.reserved += usd;
                    account.reservations += 1;
                    return Some(Reservation { budget: Arc::clone(self), usd });
                }
            }
            self.settled.notified().await;
        }
    }
}

impl Reservation {
    pub fn usd(&self) -> f64 {
        self.usd
    }

    /// Charges what the request did cost, and frees the rest.
    pub fn settle(self, usd: f64) {
        self.budget.charge(usd);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.usd > 0.0 {
            let mut account = self.budget.account();
            account.reservations -= 1;
            account.reserved = if account.reservations == 0 { 0.0 } else { account.reserved - self.usd };
            self.budget.settled.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_budget_of_nothing_admits_only_what_is_free() {
        let budget = Arc::new(Budget::new(Some(0.0), 0.0));
        assert!(budget.reserve(|| 0.0).now_or_never().unwrap().is_some());
        assert!(budget.reserve(|| 0.01).now_or_never().unwrap().is_none());
    }

    proptest! {
        #![proptest_config(crate::support::seeded_properties())]

        #[test]
        fn a_budget_is_used_up_and_overshot_by_less_than_one_request(
            limit in 0.1..20.0,
            requests in prop::collection::vec((0.5..3.0f64, 0.2..1.0f64, any::<prop::sample::Index>()), 1..30),
        ) {
            let budget = Arc::new(Budget::new(Some(limit), 0.0));
            let (mut in_flight, mut last_cost) = (Vec::new(), 0.0);
            for (ceiling, share, pick) in requests.iter().cycle() {
                match budget.reserve(|| *ceiling).now_or_never() {
                    Some(Some(reservation)) => in_flight.push((reservation, ceiling * share)),
                    Some(None) => break,
                    None => {
                        let (reservation, cost) = in_flight.swap_remove(pick.index(in_flight.len()));
                        reservation.settle(cost);
                        last_cost = cost;
                    }
                }
            }
            prop_assert!(in_flight.is_empty() && budget.is_exhausted());
            prop_assert!(budget.spent() - last_cost < limit);
        }
    }
}
