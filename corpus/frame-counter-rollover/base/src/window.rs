use std::collections::BTreeSet;

const SPAN: u16 = 64;

/// Remembers which of the latest 64 frame numbers have arrived.
#[derive(Default)]
pub struct Window {
    seen: BTreeSet<u16>,
}

impl Window {
    /// Whether the frame is new. One too late to tell is not.
    pub fn admit(&mut self, number: u16) -> bool {
        let newest = self.seen.last().map_or(number, |last| number.max(*last));
        self.seen.retain(|seen| newest - seen < SPAN);
        newest - number < SPAN && self.seen.insert(number)
    }
}
