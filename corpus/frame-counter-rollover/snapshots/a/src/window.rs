use crate::serial::lead;

/// Remembers which of the latest 64 frame numbers have arrived.
#[derive(Default)]
pub struct Window {
    newest: Option<u16>,
    /// Bit `n` stands for the frame `n` before the newest.
    seen: u64,
}

impl Window {
    /// Whether the frame is new. One too late to tell is not.
    pub fn admit(&mut self, number: u16) -> bool {
        let lead = lead(number, *self.newest.get_or_insert(number));
        let distance = u32::from(lead.unsigned_abs());
        if lead > 0 {
            self.newest = Some(number);
            self.seen = self.seen.checked_shl(distance).unwrap_or(0) | 1;
            return true;
        }
        let before = self.seen;
        self.seen |= 1u64.checked_shl(distance).unwrap_or(0);
        self.seen != before
    }
}
