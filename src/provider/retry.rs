//! How long to wait before another try.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

/// Further tries of one request, unless the experiment's `retries` says otherwise.
pub const DEFAULT_RETRIES: u32 = 4;

/// A provider that asks for a longer wait is out of quota for now, and the run is better stopped.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// The wait that a response asks for.
pub fn asked_wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let scaled = |name, unit: f64| Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok();
    let until_date = || httpdate::parse_http_date(header(headers, "retry-after")?).ok()?.duration_since(now).ok();
    let until_reset = |allowance: &&str| {
        header(headers, &format!("x-ratelimit-remaining-{allowance}")).filter(|left| *left == "0")?;
        let reset: jiff::SignedDuration = header(headers, &format!("x-ratelimit-reset-{allowance}"))?.parse().ok()?;
        Duration::try_from(reset).ok()
    };
    scaled("retry-after-ms", 0.001)
        .or_else(|| scaled("retry-after", 1.0))
        .or_else(until_date)
        .or_else(|| ["requests", "tokens"].iter().filter_map(until_reset).max())
}

/// Half a second, doubling to eight, less up to a quarter so that refused calls do not all return at once.
pub fn backoff(earlier_retries: u32) -> Duration {
    Duration::from_millis(500 << earlier_retries.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(headers: &[(&'static str, &str)]) -> Option<u128> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        asked_wait(&headers, SystemTime::UNIX_EPOCH).map(|wait| wait.as_millis())
    }

    #[test]
    fn a_wait_is_read_in_each_form_that_providers_use() {
        assert_eq!(asked(&[("retry-after", "9"), ("retry-after-ms", "250")]), Some(250));
        assert_eq!(asked(&[("retry-after", "1.5")]), Some(1_500));
        assert_eq!(asked(&[("retry-after", "Thu, 01 Jan 1970 00:00:07 GMT")]), Some(7_000));
        assert_eq!(asked(&[("x-ratelimit-remaining-tokens", "0"), ("x-ratelimit-reset-tokens", "1m2s")]), Some(62_000));
    }

    #[test]
    fn a_senseless_wait_is_ignored() {
        for value in ["-1", "NaN", "inf", "1e400", "soon"] {
            assert_eq!(asked(&[("retry-after", value)]), None);
        }
        assert_eq!(asked(&[("x-ratelimit-remaining-tokens", "5"), ("x-ratelimit-reset-tokens", "6m")]), None);
    }
}
