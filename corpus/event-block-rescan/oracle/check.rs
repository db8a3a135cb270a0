use events::Decoder;

const BLOCKS: [&str; 4] = [
    "Event: Ring\r\nLine: 4",
    "A: 1",
    "Note: x\ry\nz",
    "Event: Hangup",
];

fn decodes<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> bool {
    let mut decoder = Decoder::default();
    let mut blocks = Vec::new();
    for chunk in chunks {
        decoder.push(chunk);
        while let Ok(Some(block)) = decoder.next_block() {
            blocks.push(block);
            if blocks.len() > BLOCKS.len() {
                return false;
            }
        }
    }
    decoder.is_empty() && blocks == BLOCKS.map(str::as_bytes)
}

fn main() {
    let stream = BLOCKS
        .map(|block| format!("{block}\r\n\r\n"))
        .concat()
        .into_bytes();
    let bad_cuts: Vec<usize> = (0..=stream.len())
        .filter(|&cut| !decodes([&stream[..cut], &stream[cut..]]))
        .collect();
    let bad_sizes: Vec<usize> = (1..=stream.len())
        .filter(|&size| !decodes(stream.chunks(size)))
        .collect();
    println!("wrong when cut at {bad_cuts:?}, or read in sizes of {bad_sizes:?}");
    let holds = bad_cuts.is_empty() && bad_sizes.is_empty();
    std::fs::write(
        "verdict.json",
        format!(r#"{{"overlap-one-short": {holds}}}"#),
    )
    .unwrap();
}
