use std::collections::HashMap;
use std::hash::Hash;

/// A bounded map that makes room by dropping its least recently used entry.
pub struct Recent<K, V> {
    entries: HashMap<K, (u64, V)>,
    capacity: usize,
    tick: u64,
}

impl<K: Clone + Eq + Hash, V: Clone> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Recent {
            entries: HashMap::new(),
            capacity,
            tick: 0,
        }
    }

    pub fn get_or(&mut self, key: K, make: impl FnOnce() -> V) -> V {
        self.tick += 1;
        if let Some((tick, value)) = self.entries.get_mut(&key) {
            *tick = self.tick;
            return value.clone();
        }
        if self.entries.len() >= self.capacity {
            self.evict();
        }
        let value = make();
        self.entries.insert(key, (self.tick, value.clone()));
        value
    }

    fn evict(&mut self) {
        let oldest = self.entries.iter().min_by_key(|(_, (tick, _))| *tick);
        if let Some(key) = oldest.map(|(key, _)| key.clone()) {
            self.entries.remove(&key);
        }
    }
}
