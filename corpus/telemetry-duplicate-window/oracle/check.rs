use std::collections::HashSet;

use radio::Link;

/// Compares the link with a model that numbers packets without wrapping.
fn agrees_with_the_model(first: i64) {
    let mut link = Link::default();
    let (mut newest, mut seen, mut dropped) = (first, HashSet::new(), 0);
    let mut random = first as u64;
    let mut number = first;
    for _ in 0..20_000 {
        let expected = number > newest - 64 && seen.insert(number);
        newest = newest.max(number);
        dropped += u64::from(!expected);
        let [high, low] = (number as u16).to_be_bytes();
        let packet = link.receive(&[high, low, 0, 0, 0, 9]);
        assert_eq!(
            packet.map(|packet| packet.reading),
            expected.then_some(9),
            "packet {number}"
        );

        random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        let draw = (random >> 33) as i64;
        number = newest
            + if draw % 50 == 0 {
                draw / 50 % 1999 - 999
            } else {
                draw % 141 - 70
            };
    }
    assert!(newest - first > 65_536, "the numbers never wrapped");
    assert_eq!(link.receive(&[1, 2, 3]), None);
    assert_eq!(link.dropped, dropped + 1);
}

fn main() {
    for first in [0, 1, 63, 64, 32_767, 32_768, 40_000, 65_535] {
        agrees_with_the_model(first);
    }
    std::fs::write("verdict.json", "{}").unwrap();
}
