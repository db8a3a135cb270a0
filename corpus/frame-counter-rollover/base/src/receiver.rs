use crate::window::Window;

/// One radio session. A sensor that restarts, or is unheard for 1,000 frames, gets a new one.
#[derive(Default)]
pub struct Receiver {
    window: Window,
    pulses: u64,
}

impl Receiver {
    /// A frame is a big-endian 16-bit number and a pulse count. Returns whether it was counted.
    pub fn receive(&mut self, frame: &[u8]) -> bool {
        let &[high, low, pulses] = frame else {
            return false;
        };
        let new = self.window.admit(u16::from_be_bytes([high, low]));
        if new {
            self.pulses += u64::from(pulses);
        }
        new
    }

    pub fn pulses(&self) -> u64 {
        self.pulses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counted(numbers: &[u16]) -> Vec<u16> {
        let mut receiver = Receiver::default();
        let mut counted = numbers.to_vec();
        counted.retain(|number| {
            let [high, low] = number.to_be_bytes();
            receiver.receive(&[high, low, 1])
        });
        counted
    }

    #[test]
    fn repeats_are_dropped() {
        assert_eq!(counted(&[0, 2, 1, 2, 0]), [0, 2, 1]);
    }

    #[test]
    fn very_late_frames_are_dropped() {
        assert_eq!(counted(&[100, 36, 37]), [100, 37]);
    }
}
