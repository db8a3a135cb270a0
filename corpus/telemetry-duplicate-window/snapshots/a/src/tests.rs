use crate::Link;

fn delivered(sequences: &[u16]) -> Vec<u16> {
    let mut link = Link::default();
    let mut passed = Vec::new();
    for sequence in sequences {
        let [high, low] = sequence.to_be_bytes();
        passed.extend(
            link.receive(&[high, low, 0, 0, 0, 9])
                .map(|packet| packet.sequence),
        );
    }
    assert_eq!(link.dropped as usize, sequences.len() - passed.len());
    passed
}

#[test]
fn a_repeat_is_dropped() {
    assert_eq!(delivered(&[0, 0, 1, 2, 1]), [0, 1, 2]);
}

#[test]
fn a_late_packet_is_delivered_once() {
    assert_eq!(delivered(&[10, 13, 11, 11, 12]), [10, 13, 11, 12]);
}

#[test]
fn a_packet_can_be_63_places_late() {
    assert_eq!(delivered(&[100, 37, 36]), [100, 37]);
}

#[test]
fn numbering_starts_over() {
    assert_eq!(delivered(&[65534, 0, 65535, 65534]), [65534, 0, 65535]);
}
