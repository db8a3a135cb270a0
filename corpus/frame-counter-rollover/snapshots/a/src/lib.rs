//! Counts the readings that a sensor sends by radio, where frames can repeat or arrive late.

pub mod receiver;
mod serial;
mod window;
