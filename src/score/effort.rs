//! The money and time that an attempt or a replay took.

use crate::grade::Graded;

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// False for a recording.
    pub is_called: bool,
    /// What is known to have been spent; more was, unless it `is_priced`.
    pub usd: f64,
    pub is_priced: bool,
    pub seconds: Option<f64>,
    /// A call of it is still to be made.
    pub is_owed: bool,
    pub has_failed: bool,
    /// A call of it failed, and was made again.
    pub was_retried: bool,
}

impl Effort {
    /// Answered at once, and for nothing.
    pub const FREE: Effort = Effort {
        is_called: true,
        usd: 0.0,
        is_priced: true,
        seconds: Some(0.0),
        is_owed: false,
        has_failed: false,
        was_retried: false,
    };

    pub fn of(graded: &Graded, is_owed: bool, has_failed: bool) -> Effort {
        Effort {
            is_called: graded.cost.is_some(),
            usd: graded.cost.map_or(0.0, |cost| cost.usd),
            is_priced: graded.cost.is_some_and(|cost| cost.unpriced_calls == 0),
            seconds: graded.seconds,
            is_owed,
            has_failed,
            was_retried: !graded.retried.is_empty(),
        }
    }

    /// Whether `usd` is all that it costs.
    pub fn is_billed_in_full(&self) -> bool {
        self.is_priced && !self.is_owed
    }

    /// Whether a call of it failed, even one that was then made again; `None` while one still may.
    pub fn met_a_failure(&self) -> Option<bool> {
        if self.has_failed || self.was_retried { Some(true) } else { (!self.is_owed).then_some(false) }
    }

    /// False if it failed, is missing or was wrongly blocked, and for a recording.
    pub fn is_answered(&self) -> bool {
        self.seconds.is_some()
    }
}
