//! What a request can cost before it is sent, and what it is charged once it has ended.

use std::sync::LazyLock;

use regex::Regex;

use super::money::{Price, Tokens};
use super::wire::ResponseReading;
use crate::protocol::call::Usage;

pub(super) struct Billing {
    price: Price,
    request_bytes: u64,
    most_output: u64,
    caches_for_an_hour: bool,
}

/// What became of a request, by its connection and its status alone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reception {
    /// It was never sent, or it got an error status, which is not billed.
    Declined,
    /// A proxy gave up waiting, and behind it the model may have worked on.
    TimedOut,
    Accepted,
}

impl Billing {
    pub fn of(price: Price, request: &str, most_output: u64) -> Billing {
        // Quotes within a prompt are escaped, so only a setting can match.
        static HOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""ttl"\s*:\s*"[1-9]\d*h""#).expect("the pattern is fixed"));
        let caches_for_an_hour = request.contains("\"ttl\"") && HOUR.is_match(request);
        Billing { price, request_bytes: request.len() as u64, most_output, caches_for_an_hour }
    }

    /// The most that it can cost: no token is shorter than a byte.
    pub fn ceiling(&self) -> f64 {
        self.dearer_price().at_most(self.request_bytes, self.most_output)
    }

    fn dearer_price(&self) -> Price {
        if self.caches_for_an_hour { self.price.with_hour_long_writes() } else { self.price.clone() }
    }

    pub fn usage(&self, reading: &ResponseReading, reception: Reception, response_bytes: u64, reserved: f64) -> Usage {
        let (is_accepted, has_timed_out) = (reception != Reception::Declined, reception == Reception::TimedOut);
        let is_metered = reading.tokens.is_some() && reading.is_fully_metered;
        let is_timeout = has_timed_out || reading.outcome.as_ref().is_err_and(|refusal| refusal.is_timeout);
        // An error before any output is an error status that came too late to be sent as one.
        let is_turned_away = is_accepted && reading.tells_of_error && !reading.has_output && !is_timeout;
        let tokens = if is_turned_away && !is_metered { Tokens::default() } else { reading.tokens.unwrap_or_default() };
        let usd = if reading.dates_cache_writes { self.price.of(&tokens) } else { self.dearer_price().of(&tokens) };
        let priced = !is_accepted || is_turned_away || is_metered;
        let at_most = match reading.is_fully_metered && !reading.tells_of_error && !is_timeout {
            _ if priced => usd,
            true => self.dearer_price().at_most(self.request_bytes, self.most_output.min(response_bytes)),
            false => reserved,
        };
        let assumed_usd = (at_most - usd).max(0.0);
        Usage { input_tokens: tokens.input(), output_tokens: tokens.output, usd, priced, assumed_usd }
    }
}
