use crate::Packet;

/// One session with one sensor. A restart, or 1000 packets' worth of silence, ends the session.
#[derive(Default)]
pub struct Link {
    pub dropped: u64,
}

impl Link {
    pub fn receive(&mut self, datagram: &[u8]) -> Option<Packet> {
        let packet = Packet::parse(datagram);
        self.dropped += u64::from(packet.is_none());
        packet
    }
}
