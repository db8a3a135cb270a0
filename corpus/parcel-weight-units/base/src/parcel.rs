#[derive(Debug, PartialEq)]
pub struct Parcel {
    pub code: String,
    /// In kilograms, rounded up.
    pub weight: u32,
    pub fragile: bool,
}

impl Parcel {
    /// Reads a line from the scales: `code;grams`, or `code;grams;F` if fragile.
    pub fn scan(line: &str) -> Option<Parcel> {
        let (code, grams, fragile) = match line.split(';').collect::<Vec<_>>()[..] {
            [code, grams] => (code, grams, false),
            [code, grams, "F"] => (code, grams, true),
            _ => return None,
        };
        let grams: u32 = grams.parse().ok()?;
        (grams > 0).then(|| Parcel {
            code: code.to_owned(),
            weight: grams.div_ceil(1000),
            fragile,
        })
    }
}
