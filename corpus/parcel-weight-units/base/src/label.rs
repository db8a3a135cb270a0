use crate::parcel::Parcel;

pub fn text(parcel: &Parcel) -> String {
    format!("{} {} kg", parcel.code, parcel.weight)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_label_shows_code_and_weight() {
        assert_eq!(text(&Parcel::scan("A1;2050").unwrap()), "A1 3 kg");
    }
}
