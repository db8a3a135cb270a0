//! Sorts parcels on both sides of 30 kg, with billing by the 100 g still in force.

use depot::lanes::{choose, Lane};
use depot::parcel::Parcel;

fn main() {
    let scan = |line| Parcel::scan(line).expect("a valid line");
    let expected = [
        ("A;20", Lane::Belt),
        ("A;2500", Lane::Belt),
        ("A;2500;F", Lane::ByHand),
        ("A;30000", Lane::Belt),
        ("A;30001", Lane::Forklift),
        ("A;30001;F", Lane::Forklift),
    ];
    let holds = depot::tariff::cents(&scan("A;101")) == 324
        && expected
            .iter()
            .all(|(line, lane)| choose(&scan(line)) == *lane);
    println!(r#"{{"belt-limit-in-kilograms": {holds}}}"#);
}
