use std::collections::HashMap;

use crate::{Journal, Line};

#[derive(Debug, PartialEq, Eq)]
pub enum StockError {
    Unknown(String),
    Short(String),
    Journal(String),
}

pub struct Stock {
    levels: HashMap<String, u32>,
}

impl Stock {
    pub fn new(levels: &[(&str, u32)]) -> Self {
        let levels = levels
            .iter()
            .map(|&(sku, level)| (sku.to_owned(), level))
            .collect();
        Self { levels }
    }

    pub fn available(&self, sku: &str) -> Option<u32> {
        self.levels.get(sku).copied()
    }

    pub fn reserve(
        &mut self,
        lines: &[Line],
        journal: &mut impl Journal,
    ) -> Result<(), StockError> {
        let mut updated = HashMap::new();
        for line in lines {
            let level = updated
                .get(&line.sku)
                .or(self.levels.get(&line.sku))
                .copied();
            updated.insert(line.sku.clone(), left_after(level, line)?);
        }
        journal.append(lines).map_err(StockError::Journal)?;
        self.levels.extend(updated);
        Ok(())
    }
}

fn left_after(level: Option<u32>, line: &Line) -> Result<u32, StockError> {
    level
        .ok_or_else(|| StockError::Unknown(line.sku.clone()))?
        .checked_sub(line.quantity)
        .ok_or_else(|| StockError::Short(line.sku.clone()))
}
