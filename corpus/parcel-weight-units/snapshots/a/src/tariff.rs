use crate::parcel::Parcel;

const HANDLING_CENTS: u64 = 300;
const STEP_GRAMS: u32 = 100;
const CENTS_PER_STEP: u64 = 12;

pub fn cents(parcel: &Parcel) -> u64 {
    let steps = parcel.weight.div_ceil(STEP_GRAMS);
    HANDLING_CENTS + u64::from(steps) * CENTS_PER_STEP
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

    #[test]
    fn a_started_step_is_charged_in_full() {
        assert_eq!(quote("A1;100"), 312);
        assert_eq!(quote("A1;101"), 324);
    }
}
