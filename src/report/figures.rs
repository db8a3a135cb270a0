//! Numbers as every format words them. Unknown is never written as zero.

use crate::experiment::metric::Metric;
use crate::grade::Cost;
use crate::score::sample::Measure;
use crate::support::names::name_of;

pub const NO_DATA: &str = "no data";

/// `value` to `places` decimals at most.
pub fn decimal(value: f64, places: usize) -> String {
    let text = format!("{value:.places$}");
    let text = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0".to_owned() } else { text.to_owned() }
}

/// A share from 0 to 1, which is rounded to neither unless it is that.
pub fn percent(share: f64) -> String {
    const ROUNDING: f64 = 1e-9;
    match decimal(share * 100.0, 1).as_str() {
        "0" if share > ROUNDING => "<0.1%".to_owned(),
        "100" if share < 1.0 - ROUNDING => ">99.9%".to_owned(),
        digits => format!("{digits}%"),
    }
}

/// A guess, for which a decimal would claim too much. It is rounded to neither end unless it is that.
pub fn rough_percent(share: f64) -> String {
    let whole = (share * 100.0).round() / 100.0;
    percent(if share > 0.0 && share < 1.0 { whole.clamp(0.01, 0.99) } else { whole })
}

pub fn usd(amount: f64) -> String {
    match amount.abs() {
        0.0 => "$0".to_owned(),
        ..0.0001 => "<$0.0001".to_owned(),
        ..0.1 => format!("${amount:.4}"),
        ..1e9 => format!("${amount:.2}"),
        _ => format!("${amount:.2e}"),
    }
}

pub fn seconds(seconds: f64) -> String {
    match seconds.abs() {
        0.0 => "0s".to_owned(),
        ..0.001 => "<1ms".to_owned(),
        ..0.9995 => format!("{}ms", decimal(seconds * 1000.0, 0)),
        _ => format!("{}s", decimal(seconds, 1)),
    }
}

/// "1 case", "2 cases".
pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b and c", or with `most` of two "a, b and 3 more". One name is never replaced by a count.
pub fn listed(names: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len().saturating_sub(1) > most {
        let rest = names.drain(most..).count();
        names.push(format!("{rest} more"));
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// A metric's name as a sentence has it.
pub fn metric_in_words(metric: Metric) -> String {
    match metric {
        Metric::LatencyP50 => "median latency".to_owned(),
        Metric::LatencyP95 => "95th-percentile latency".to_owned(),
        _ => name_of(&metric).replace('_', " "),
    }
}

/// One value of a metric, in its unit.
pub fn value(metric: Metric, value: f64) -> String {
    match metric {
        Metric::CostPerAttempt => usd(value),
        _ if metric.is_share() => percent(value),
        _ => seconds(value),
    }
}

/// "80%", "80–90%", or "at least $0.10" where nothing bounds it from above.
pub fn bounds(metric: Metric, low: f64, high: Option<f64>) -> String {
    match high.map(|high| (value(metric, low), value(metric, high))) {
        None if low == 0.0 => "unknown".to_owned(),
        None => format!("at least {}", value(metric, low)),
        Some((low, high)) if low == high => low,
        Some((low, high)) => format!("{}–{high}", low.trim_end_matches('%')),
    }
}

/// The one figure that stands for a measure: an audit's estimate, or else its bounds.
pub fn shown(metric: Metric, measure: &Measure) -> String {
    let audited = measure.estimate.filter(|estimate| estimate.ci.is_some());
    audited.map_or_else(|| bounds(metric, measure.low, measure.high), |estimate| value(metric, estimate.value))
}

/// What a measure rests on: "8/10", "8–9/10", or "n=10" where it is not a count.
pub fn basis(metric: Metric, measure: &Measure) -> String {
    let n = measure.n;
    if !metric.is_share() || matches!(metric, Metric::VerdictStability | Metric::FindingStability) {
        return format!("n={n}");
    }
    let [low, high] = [measure.low, measure.high.unwrap_or(1.0)].map(|share| decimal(share * n as f64, 1));
    if low == high { format!("{low}/{n}") } else { format!("{low}–{high}/{n}") }
}

/// A metric's bounds with their counts: "80–90% (8–9/10)".
pub fn measure(metric: Metric, measure: Option<&Measure>) -> String {
    measure.map_or(NO_DATA.to_owned(), |measure| {
        format!("{} ({})", bounds(metric, measure.low, measure.high), basis(metric, measure))
    })
}

/// A measure's 95% interval, if it has one that says anything.
pub fn interval(metric: Metric, measure: &Measure) -> Option<String> {
    measure.ci.filter(|(low, high)| *low > 0.0 || high.is_some()).map(|(low, high)| bounds(metric, low, high))
}

/// What some calls cost, and how many of them have no price.
pub fn cost(cost: &Cost) -> String {
    match cost.unpriced_calls {
        _ if cost.calls == 0 => NO_DATA.to_owned(),
        0 => usd(cost.usd),
        unpriced => format!("{} ({unpriced} unpriced)", bounds(Metric::CostPerAttempt, cost.usd, None)),
    }
}

/// Tokens in and out. An unpriced call may have used tokens that nobody reported.
pub fn tokens(cost: &Cost) -> String {
    match (cost.input_tokens, cost.output_tokens) {
        (0, 0) => "none reported".to_owned(),
        (input, output) if cost.unpriced_calls > 0 => format!("at least {input} / {output}"),
        (input, output) => format!("{input} / {output}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_makes_a_rate_perfect_or_a_cost_free() {
        assert_eq!([0.0, 0.0001, 0.5, 0.9999, 1.0].map(percent), ["0%", "<0.1%", "50%", ">99.9%", "100%"]);
        assert_eq!([0.0, 0.00001, 0.0123, 4.5].map(usd), ["$0", "<$0.0001", "$0.0123", "$4.50"]);
    }

    #[test]
    fn an_unknown_is_shown_as_a_range_or_as_unknown() {
        let recall = Measure { low: 0.8, high: Some(0.9), n: 10, ci: None, estimate: None };
        assert_eq!(measure(Metric::Recall, Some(&recall)), "80–90% (8–9/10)");
        assert_eq!(cost(&Cost { calls: 3, unpriced_calls: 3, ..Cost::default() }), "unknown (3 unpriced)");
        assert_eq!(
            cost(&Cost { calls: 3, unpriced_calls: 1, usd: 2.0, ..Cost::default() }),
            "at least $2.00 (1 unpriced)"
        );
    }
}
