#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Unique, and chosen at random by the service that reports the event.
    pub id: u64,
    /// Unix time in seconds.
    pub at: u64,
    pub action: String,
}

#[derive(Default)]
pub struct Trail {
    events: Vec<Event>,
}

impl Trail {
    pub fn record(&mut self, id: u64, at: u64, action: &str) {
        let place = self.events.partition_point(|event| event.at <= at);
        let action = action.to_owned();
        self.events.insert(place, Event { id, at, action });
    }

    /// Oldest first.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Applies the retention policy.
    pub fn purge_before(&mut self, at: u64) {
        self.events.retain(|event| event.at >= at);
    }
}
