use crate::{Journal, Line, Stock, StockError};

/// Something in a customer's basket.
pub enum Item {
    Single(Line),
    /// Products sold together, such as a camera with a battery.
    Kit(Vec<Line>),
}

/// Reserves a basket. After an error the customer may edit it and try again.
pub fn place(
    stock: &mut Stock,
    basket: &[Item],
    journal: &mut impl Journal,
) -> Result<(), StockError> {
    let lines: Vec<Line> = basket
        .iter()
        .flat_map(|item| match item {
            Item::Single(line) => std::slice::from_ref(line),
            Item::Kit(parts) => parts,
        })
        .cloned()
        .collect();
    if lines.is_empty() {
        return Ok(());
    }
    stock.reserve(&lines, journal)
}
