//! What was fixed before a run, and what has changed since.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Preregistration {
    /// The digest of the lock that the run matched.
    pub lock: Digest,
    /// Whether that lock was in git before the run began.
    pub committed: bool,
    /// The commit that last changed it.
    pub commit: Option<String>,
}
