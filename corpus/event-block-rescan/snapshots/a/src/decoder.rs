use std::io::{self, ErrorKind};

use crate::wire::{find_end, BLOCK_END, LINE_END, MAX_BLOCK};

#[derive(Default)]
pub struct Decoder {
    buffer: Vec<u8>,
    /// Where the next search starts.
    resume: usize,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// Takes the next whole block, without its ending. An error is final.
    pub fn next_block(&mut self) -> io::Result<Option<Vec<u8>>> {
        let visible = self.buffer.len().min(MAX_BLOCK);
        let Some(offset) = find_end(&self.buffer[self.resume..visible]) else {
            if visible == MAX_BLOCK {
                return Err(io::Error::new(ErrorKind::InvalidData, "block too long"));
            }
            // A read may stop partway through an ending.
            self.resume = visible.saturating_sub(LINE_END.len());
            return Ok(None);
        };
        let end = self.resume + offset;
        self.resume = 0;
        let block = self.buffer[..end].to_vec();
        self.buffer.drain(..end + BLOCK_END.len());
        Ok(Some(block))
    }
}
