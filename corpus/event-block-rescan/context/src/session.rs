use std::io::{self, ErrorKind, Read};

use crate::Decoder;

/// Hands each block that the switch sends to `handle`, until the switch hangs up.
pub fn pump(mut socket: impl Read, mut handle: impl FnMut(Vec<u8>)) -> io::Result<()> {
    let mut decoder = Decoder::default();
    let mut chunk = [0; 1024];
    loop {
        let count = match socket.read(&mut chunk) {
            Ok(0) if decoder.is_empty() => return Ok(()),
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(count) => count,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        decoder.push(&chunk[..count]);
        while let Some(block) = decoder.next_block()? {
            handle(block);
        }
    }
}
