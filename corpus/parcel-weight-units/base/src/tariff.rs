use crate::parcel::Parcel;

const HANDLING_CENTS: u64 = 300;
const CENTS_PER_KILO: u64 = 120;

pub fn cents(parcel: &Parcel) -> u64 {
    HANDLING_CENTS + u64::from(parcel.weight) * CENTS_PER_KILO
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quote(line: &str) -> u64 {
        cents(&Parcel::scan(line).unwrap())
    }

    #[test]
    fn whole_kilos_cost_the_listed_rate() {
        assert_eq!(quote("A1;2000"), 540);
    }
}
