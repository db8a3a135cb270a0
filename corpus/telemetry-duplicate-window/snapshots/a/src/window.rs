/// Remembers which of the latest 64 sequence numbers have arrived.
#[derive(Default)]
pub struct Window {
    newest: u16,
    /// Bit `n` stands for the number `n` places before `newest`.
    seen: u64,
}

impl Window {
    pub fn admit(&mut self, sequence: u16) -> bool {
        let ahead = sequence.wrapping_sub(self.newest) as i16;
        let distance = u32::from(ahead.unsigned_abs());
        if self.seen == 0 || ahead > 0 {
            self.seen = self.seen.checked_shl(distance).unwrap_or(0) | 1;
            self.newest = sequence;
            return true;
        }
        if distance >= u64::BITS {
            return false;
        }
        let before = self.seen;
        self.seen |= 1 << distance;
        self.seen != before
    }
}
