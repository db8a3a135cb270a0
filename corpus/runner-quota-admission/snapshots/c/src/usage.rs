use std::collections::HashMap;

/// How many machines count against each tenant.
#[derive(Default)]
pub struct Usage(HashMap<String, usize>);

impl Usage {
    pub fn of(&self, tenant: &str) -> usize {
        self.0.get(tenant).copied().unwrap_or(0)
    }

    pub fn add(&mut self, tenant: &str) {
        *self.0.entry(tenant.to_owned()).or_default() += 1;
    }

    pub fn remove(&mut self, tenant: &str) {
        match self.0.get_mut(tenant) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                self.0.remove(tenant);
            }
        }
    }
}
