//! Tests that drive the real binary. They share one program, because each more costs a link.

mod support;

mod action;
mod answers;
mod architecture;
mod assessor;
mod audit;
mod baseline;
mod budget;
mod cases;
mod claims;
mod compare;
mod distributed;
mod extend;
mod freeze;
#[cfg(target_os = "linux")]
mod gateway;
mod grader;
mod help;
mod history;
mod import;
mod init;
mod input;
#[cfg(target_os = "linux")]
mod inputs;
#[cfg(target_os = "linux")]
mod isolation;
mod judge;
mod latest;
mod library;
mod limits;
mod linter;
mod manual;
mod matrix;
mod models;
mod narrowing;
mod pages;
mod pairing;
mod panel;
mod prices;
mod providers;
mod recorded;
mod regrade;
mod released;
#[cfg(target_os = "linux")]
mod repair_loop;
mod replies;
mod reports;
mod resume;
mod reuse;
mod review;
mod rulings;
#[cfg(target_os = "linux")]
mod runtimes;
mod sequential;
mod shipped_corpus;
mod single;
mod stopping;
mod text_reviews;
mod torture;
#[cfg(target_os = "linux")]
mod unchanged;
#[cfg(target_os = "linux")]
mod verify;
mod view;
