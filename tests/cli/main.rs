//! Tests that drive the real binary. They share one program, because each more costs a link.

mod support;

mod budget;
mod models;
mod single;
