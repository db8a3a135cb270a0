//! One review of one snapshot, in a fresh context. Single and paired mode are both made of these.

use crate::agent::protocol::{Request, Role};
use crate::packet::Packet;
use crate::review::caller::{Answer, Ask, Caller, Halt};

pub async fn attempt(caller: &dyn Caller, reviewer: &str, packet: &Packet) -> Result<Answer, Halt> {
    caller.ask(Ask::fresh("review", reviewer, Request::new(Role::Review, packet))).await
}
