use crate::parcel::Parcel;

const BELT_LIMIT: u32 = 30;

#[derive(Debug, PartialEq)]
pub enum Lane {
    Belt,
    ByHand,
    Forklift,
}

pub fn choose(parcel: &Parcel) -> Lane {
    if parcel.weight > BELT_LIMIT {
        Lane::Forklift
    } else if parcel.fragile {
        Lane::ByHand
    } else {
        Lane::Belt
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lane(line: &str) -> Lane {
        choose(&Parcel::scan(line).unwrap())
    }

    #[test]
    fn letters_ride_the_belt_unless_fragile() {
        assert_eq!(lane("L1;20"), Lane::Belt);
        assert_eq!(lane("L2;20;F"), Lane::ByHand);
    }

    #[test]
    fn crates_need_the_forklift() {
        assert_eq!(lane("C1;80000;F"), Lane::Forklift);
    }
}
