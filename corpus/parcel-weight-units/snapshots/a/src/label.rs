use crate::parcel::Parcel;

pub fn text(parcel: &Parcel) -> String {
    let (kilos, grams) = (parcel.weight / 1000, parcel.weight % 1000);
    format!("{} {kilos}.{grams:03} kg", parcel.code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_label_shows_code_and_weight() {
        assert_eq!(text(&Parcel::scan("A1;2050").unwrap()), "A1 2.050 kg");
    }
}
