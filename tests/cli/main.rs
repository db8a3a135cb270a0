//! Tests that drive the real binary. They share one program, because each more costs a link.

mod support;

mod budget;
mod grader;
mod init;
mod input;
#[cfg(target_os = "linux")]
mod isolation;
mod models;
mod panel;
mod replies;
mod resume;
mod review;
mod sequential;
mod single;
