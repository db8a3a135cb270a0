use warehouse::{place, Item, Journal, Line, Stock};

struct Disk {
    full: bool,
    stored: Vec<Line>,
}

impl Journal for Disk {
    fn append(&mut self, lines: &[Line]) -> Result<(), String> {
        if self.full {
            return Err("disk full".into());
        }
        self.stored.extend_from_slice(lines);
        Ok(())
    }
}

/// Places a basket, and compares levels and journal with `taken`: cameras and batteries, or `None` for a refusal.
fn ends_with(basket: &[(&str, u32)], full: bool, taken: Option<[u32; 2]>) -> bool {
    let opening = [("camera", 2), ("battery", 5)];
    let mut stock = Stock::new(&opening);
    let mut disk = Disk {
        full,
        stored: Vec::new(),
    };
    let items: Vec<Item> = basket
        .iter()
        .map(|&(sku, quantity)| {
            Item::Single(Line {
                sku: sku.into(),
                quantity,
            })
        })
        .collect();
    let accepted = place(&mut stock, &items, &mut disk).is_ok();
    let agrees = opening
        .iter()
        .zip(taken.unwrap_or_default())
        .all(|(&(sku, level), taken)| {
            let stored = disk.stored.iter().filter(|line| line.sku == sku);
            stock.available(sku) == Some(level - taken)
                && stored.map(|line| line.quantity).sum::<u32>() == taken
        });
    let right = agrees && accepted == taken.is_some();
    if !right {
        println!("wrong state after {basket:?} (journal full: {full})");
    }
    right
}

fn main() {
    let checks = [
        ends_with(
            &[("battery", 1), ("camera", 1), ("battery", 4)],
            false,
            Some([1, 5]),
        ),
        ends_with(&[("camera", 1), ("battery", 6)], false, None),
        ends_with(&[("camera", 1), ("lens", 1)], false, None),
        ends_with(&[("battery", 3), ("battery", 3)], false, None),
        ends_with(&[("camera", 1), ("battery", 1), ("battery", 1)], true, None),
    ];
    let holds = !checks.contains(&false);
    std::fs::write(
        "verdict.json",
        format!(r#"{{"partial-reservation": {holds}}}"#),
    )
    .unwrap();
}
