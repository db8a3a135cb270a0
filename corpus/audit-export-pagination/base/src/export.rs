use crate::trail::{Event, Trail};

/// Events from before `until`, which callers set to a time whose reports have all arrived.
pub fn list(trail: &Trail, until: u64) -> Vec<Event> {
    let settled = trail.events().iter().take_while(|event| event.at < until);
    settled.cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trail() -> Trail {
        let mut trail = Trail::default();
        for (id, at) in [(71, 100), (15, 100), (42, 130), (98, 120), (33, 150)] {
            trail.record(id, at, "login");
        }
        trail
    }

    #[test]
    fn events_come_oldest_first() {
        let times: Vec<_> = list(&trail(), 150).iter().map(|event| event.at).collect();
        assert_eq!(times, [100, 100, 120, 130]);
    }
}
