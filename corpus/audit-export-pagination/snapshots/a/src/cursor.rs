use crate::trail::Event;

#[derive(Debug, PartialEq)]
pub struct BadCursor;

/// Where a client has read up to. Clients treat its text as opaque.
pub(crate) struct Cursor {
    at: u64,
}

impl Cursor {
    pub fn of(event: &Event) -> Cursor {
        Cursor { at: event.at }
    }

    pub fn parse(text: &str) -> Result<Cursor, BadCursor> {
        Ok(Cursor { at: number(text)? })
    }

    pub fn text(&self) -> String {
        format!("{:x}", self.at)
    }

    pub fn covers(&self, event: &Event) -> bool {
        event.at <= self.at
    }
}

fn number(text: &str) -> Result<u64, BadCursor> {
    u64::from_str_radix(text, 16).map_err(|_| BadCursor)
}
