use crate::{place, Item, Journal, Line, Stock, StockError};

impl Journal for Vec<Vec<Line>> {
    fn append(&mut self, lines: &[Line]) -> Result<(), String> {
        self.push(lines.to_vec());
        Ok(())
    }
}

fn line(sku: &str, quantity: u32) -> Line {
    Line {
        sku: sku.into(),
        quantity,
    }
}

fn shop() -> (Stock, Vec<Vec<Line>>) {
    (Stock::new(&[("camera", 2), ("battery", 5)]), Vec::new())
}

#[test]
fn a_basket_is_one_journal_entry() {
    let (mut stock, mut journal) = shop();
    let kit = Item::Kit(vec![line("camera", 1), line("battery", 1)]);
    let basket = [kit, Item::Single(line("battery", 2))];
    place(&mut stock, &basket, &mut journal).unwrap();
    assert_eq!(stock.available("camera"), Some(1));
    assert_eq!(stock.available("battery"), Some(2));
    assert_eq!(journal.len(), 1);
}

#[test]
fn a_shortage_reserves_nothing() {
    let (mut stock, mut journal) = shop();
    let basket = [Item::Kit(vec![line("camera", 3), line("battery", 1)])];
    let result = place(&mut stock, &basket, &mut journal);
    assert_eq!(result, Err(StockError::Short("camera".into())));
    assert_eq!(stock.available("battery"), Some(5));
    assert!(journal.is_empty());
}

#[test]
fn an_unknown_product_is_named() {
    let (mut stock, mut journal) = shop();
    let result = place(&mut stock, &[Item::Single(line("lens", 1))], &mut journal);
    assert_eq!(result, Err(StockError::Unknown("lens".into())));
}
