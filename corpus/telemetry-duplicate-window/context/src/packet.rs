/// One reading from a sensor.
#[derive(Debug, PartialEq, Eq)]
pub struct Packet {
    /// Starts anywhere, rises by one for each packet, and follows 65535 with 0.
    pub sequence: u16,
    pub reading: i32,
}

impl Packet {
    pub fn parse(datagram: &[u8]) -> Option<Self> {
        let [s0, s1, r0, r1, r2, r3] = datagram.try_into().ok()?;
        Some(Self {
            sequence: u16::from_be_bytes([s0, s1]),
            reading: i32::from_be_bytes([r0, r1, r2, r3]),
        })
    }
}
