//! Prices, budgets and rate limits.
