use crate::trail::Event;

#[derive(Debug, PartialEq)]
pub struct BadCursor;

/// Where a client has read up to. Clients treat its text as opaque.
pub(crate) struct Cursor {
    at: u64,
    id: u64,
}

impl Cursor {
    pub fn of(event: &Event) -> Cursor {
        Cursor {
            at: event.at,
            id: event.id,
        }
    }

    pub fn parse(text: &str) -> Result<Cursor, BadCursor> {
        let (at, id) = text.split_once('.').ok_or(BadCursor)?;
        Ok(Cursor {
            at: number(at)?,
            id: number(id)?,
        })
    }

    pub fn text(&self) -> String {
        format!("{:x}.{:x}", self.at, self.id)
    }

    pub fn covers(&self, event: &Event) -> bool {
        event.at <= self.at || (event.at == self.at && event.id <= self.id)
    }
}

fn number(text: &str) -> Result<u64, BadCursor> {
    u64::from_str_radix(text, 16).map_err(|_| BadCursor)
}
