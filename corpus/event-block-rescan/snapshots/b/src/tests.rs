use crate::{pump, Decoder, MAX_BLOCK};

fn decode(chunks: &[&str]) -> Vec<String> {
    let mut decoder = Decoder::default();
    let mut blocks = Vec::new();
    for chunk in chunks {
        decoder.push(chunk.as_bytes());
        while let Some(block) = decoder.next_block().unwrap() {
            blocks.push(String::from_utf8(block).unwrap());
        }
    }
    blocks
}

#[test]
fn a_block_can_arrive_in_pieces() {
    let blocks = decode(&["Event: Ri", "ng\r\nLine: 4", "\r\n\r\n"]);
    assert_eq!(blocks, ["Event: Ring\r\nLine: 4"]);
}

#[test]
fn an_ending_can_span_two_reads() {
    assert_eq!(decode(&["Event: Ring\r\n", "\r\n"]), ["Event: Ring"]);
    assert_eq!(decode(&["Event: Ring\r", "\n\r\n"]), ["Event: Ring"]);
}

#[test]
fn a_short_block_can_follow_a_long_one() {
    let blocks = decode(&["Event: QueueSummary", "\r\n\r\nA: 1\r\n\r\n"]);
    assert_eq!(blocks, ["Event: QueueSummary", "A: 1"]);
}

#[test]
fn the_longest_block_is_accepted_and_no_longer_one() {
    for (length, accepted) in [(MAX_BLOCK - 4, true), (MAX_BLOCK - 3, false)] {
        let stream = "x".repeat(length) + "\r\n\r\n";
        assert_eq!(pump(stream.as_bytes(), drop).is_ok(), accepted);
    }
}
