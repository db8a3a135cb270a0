//! One entry of the price table as a [`Price`]. What a price cannot hold is rounded up or refused, and never dropped.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Fields;
use crate::provider::money::{LongPromptPrice, Price};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rate {
    Input,
    Cached,
    CacheWrite,
    LongCacheWrite,
    Output,
}

/// Of several fields for one rate, the dearest counts: usage does not always say which applied.
const RATES: [(&str, Rate); 9] = [
    ("input_cost_per_token", Rate::Input),
    ("cache_read_input_token_cost", Rate::Cached),
    ("explicit_cache_read_input_token_cost", Rate::Cached),
    ("input_cost_per_token_cache_hit", Rate::Cached),
    ("cache_creation_input_token_cost", Rate::CacheWrite),
    ("cache_creation_input_token_cost_above_1hr", Rate::LongCacheWrite),
    ("cache_creation_input_token_cost_above_12hr", Rate::LongCacheWrite),
    ("output_cost_per_token", Rate::Output),
    ("output_cost_per_reasoning_token", Rate::Output),
];

/// Charges for what no request of a run may ask for: other tiers of service, other media, and tools at the provider.
/// A `dbu` is the same price in another unit.
static NEVER_CHARGED: LazyLock<Regex> = LazyLock::new(|| {
    let tiers = "_(batches|flex|priority|ultrafast|balanced|decisions)$";
    let rest = "audio|image|video|search|grounding|code_interpreter|computer_use|vector_store|_dbu_";
    Regex::new(&format!("{tiers}|{rest}")).expect("the pattern is fixed")
});

/// What Anthropic charges for a write to the cache, as a multiple of input. Some resellers' entries leave it out.
const CLAUDE_CACHE_WRITE: f64 = 1.25;

/// USD per million tokens, by the number of input tokens above which they hold.
type Tiers = BTreeMap<u64, BTreeMap<Rate, f64>>;

/// The error completes "the entry ...".
pub fn price(entry: &str, fields: &Fields, is_regional: bool) -> Result<Price, String> {
    let mode = fields.get("mode").and_then(Value::as_str).unwrap_or("chat");
    if !["chat", "responses", "completion"].contains(&mode) {
        return Err(format!("is for `{mode}`, not for text"));
    }
    let mut tiers = Tiers::new();
    collect(fields, 0, &mut tiers)?;
    let mut base = tiers.remove(&0).unwrap_or_default();
    let (Some(&input), true) = (base.get(&Rate::Input), base.contains_key(&Rate::Output)) else {
        return Err("lacks a price for each token of input and of output".to_owned());
    };
    if entry.contains("claude") {
        base.entry(Rate::CacheWrite).or_insert(input * CLAUDE_CACHE_WRITE);
    }
    let uplifts = fields.iter().filter(|(name, _)| is_regional && name.contains("uplift_multiplier"));
    let uplift = uplifts.filter_map(|(_, factor)| factor.as_f64()).fold(1.0, f64::max);
    let mut price = flat(&base, uplift);
    let mut below = base;
    for (over, stated) in tiers {
        // A rate that a tier leaves out is taken to rise as its input does.
        let growth = stated.get(&Rate::Input).map(|input| input / below[&Rate::Input]).filter(|it| it.is_finite());
        below.values_mut().for_each(|rate| *rate *= growth.unwrap_or(1.0).max(1.0));
        below.extend(stated);
        let Price { input, cached_input, cache_write, cache_write_1h, output, .. } = flat(&below, uplift);
        price.long_prompts.push(LongPromptPrice { over, input, cached_input, cache_write, cache_write_1h, output });
    }
    if price.is_valid() { Ok(price) } else { Err("has a price that is too large".to_owned()) }
}

fn flat(rates: &BTreeMap<Rate, f64>, uplift: f64) -> Price {
    // Twelve digits keep all that the table says, and none of the noise of multiplying.
    let rate = |rate| rates.get(&rate).and_then(|usd| format!("{:.11e}", usd * uplift).parse().ok());
    let input = rate(Rate::Input).unwrap_or(f64::NAN);
    // A write that is listed below the price of input is taken for a surcharge on top of it, which is often 0.
    let write = |kind| rate(kind).map(|usd: f64| if usd < input { input + usd } else { usd });
    Price {
        cached_input: rate(Rate::Cached),
        cache_write: write(Rate::CacheWrite),
        cache_write_1h: write(Rate::LongCacheWrite),
        ..Price::flat(input, rate(Rate::Output).unwrap_or(f64::NAN))
    }
}

/// Adds the rates in `fields`, which hold above `over` tokens of input unless their names say otherwise.
fn collect(fields: &Fields, over: u64, tiers: &mut Tiers) -> Result<(), String> {
    for (name, value) in fields.iter().filter(|(name, value)| !value.is_null() && !NEVER_CHARGED.is_match(name)) {
        let unreadable = || format!("has a `{name}` that cannot be read");
        match name.as_str() {
            "tiered_pricing" => {
                for tier in value.as_array().ok_or_else(unreadable)? {
                    let (fields, from) = tier.as_object().zip(tier["range"][0].as_f64()).ok_or_else(unreadable)?;
                    collect(fields, from as u64, tiers)?;
                }
            }
            "scheduled_pricing" => {
                for change in value.as_array().ok_or_else(unreadable)? {
                    let from = change["effective_at"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
                    let (fields, from) = change.as_object().zip(from).ok_or_else(unreadable)?;
                    if from <= jiff::Timestamp::now() {
                        collect(fields, over, tiers)?;
                    }
                }
            }
            // A run may take place at any hour.
            "off_peak_pricing" => {}
            _ if name.contains("cost") || name.contains("pricing") => add(name, value, over, tiers)?,
            _ => {}
        }
    }
    Ok(())
}

fn add(name: &str, value: &Value, over: u64, tiers: &mut Tiers) -> Result<(), String> {
    let threshold = name.strip_suffix("k_tokens").and_then(|name| name.rsplit_once("_above_"));
    let threshold = threshold.and_then(|(field, thousands)| Some((field, thousands.parse::<u32>().ok()?)));
    let (field, over) = threshold.map_or((name, over), |(field, thousands)| (field, u64::from(thousands) * 1000));
    let usd = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|usd| *usd >= 0.0);
    match (RATES.iter().find(|(known, _)| *known == field), usd) {
        (Some((_, rate)), Some(usd)) => {
            let dearest = tiers.entry(over).or_default().entry(*rate).or_default();
            *dearest = dearest.max(usd * 1e6);
            Ok(())
        }
        (Some(_), None) => Err(format!("has {value} for `{name}`, which is no price")),
        (None, Some(0.0)) => Ok(()),
        (None, _) => Err(format!("also charges by `{name}`, which blindrun cannot count")),
    }
}
