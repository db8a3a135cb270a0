pub const LINE_END: &[u8] = b"\r\n";
pub const BLOCK_END: &[u8] = b"\r\n\r\n";

/// The longest block, in bytes, counting its `BLOCK_END`.
pub const MAX_BLOCK: usize = 1024 * 1024;

pub fn find_end(bytes: &[u8]) -> Option<usize> {
    bytes
        .windows(BLOCK_END.len())
        .position(|window| window == BLOCK_END)
}
