/// An amount of one product.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub sku: String,
    pub quantity: u32,
}

/// The durable record from which stock is rebuilt at start-up.
pub trait Journal {
    /// Stores all the lines, or on an error none of them.
    fn append(&mut self, lines: &[Line]) -> Result<(), String>;
}
