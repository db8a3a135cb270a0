/// How far `number` is ahead of `reference`; negative if it is behind.
pub fn lead(number: u16, reference: u16) -> i16 {
    number.wrapping_sub(reference) as i16
}
