//! What every layer needs: errors, digests, limits, time, words and safe text.

pub mod clock;
pub mod digest;
pub mod duration;
pub mod error;
#[cfg(test)]
pub mod fuzz;
pub mod limits;
pub mod markdown;
pub mod names;
pub mod printable;
pub mod text;
pub mod wind_down;

/// For a stored field that is left out when it has its default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The settings of every property test. A fixed seed makes a failure repeat, so none needs saving to a file.
#[cfg(test)]
pub fn seeded_properties() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
