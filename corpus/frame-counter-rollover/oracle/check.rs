//! Compares the receiver with a model whose frame numbers never wrap. Any difference panics.

use radio::receiver::Receiver;
use std::collections::HashSet;

const STEPS: [i64; 13] = [0, 1, -1, 2, -2, 63, -63, 64, -64, 65, -65, 999, -32768];

fn follow(start: i64) {
    let mut receiver = Receiver::default();
    let mut seen = HashSet::new();
    let (mut newest, mut number, mut random) = (start, start, 1u64);
    for _ in 0..20_000 {
        newest = newest.max(number);
        let expected = newest - number < 64 && seen.insert(number);
        let [high, low] = (number as u16).to_be_bytes();
        assert_eq!(receiver.receive(&[high, low, 1]), expected, "{number}");
        random = random.wrapping_mul(6364136223846793005).wrapping_add(1);
        number = newest + STEPS[(random >> 33) as usize % STEPS.len()];
    }
    assert!(newest > 3 * 65536, "the numbers must wrap several times");
    assert_eq!(receiver.pulses(), seen.len() as u64);
}

fn main() {
    for start in [0, 1, 32767, 32768, 65535] {
        follow(start);
    }
    println!("{{}}");
}
