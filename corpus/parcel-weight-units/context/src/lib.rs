//! Reads parcels off the depot's scales, prices them and sorts them into lanes.

pub mod label;
pub mod lanes;
pub mod parcel;
pub mod tariff;
