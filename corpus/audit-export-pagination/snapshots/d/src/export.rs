use crate::cursor::{BadCursor, Cursor};
use crate::trail::{Event, Trail};

const MAX_PAGE: usize = 500;

pub struct Page {
    pub events: Vec<Event>,
    pub next: Option<String>,
}

/// Events from before `until`, which callers set to a time whose reports have all arrived.
pub fn list(
    trail: &Trail,
    until: u64,
    after: Option<&str>,
    limit: usize,
) -> Result<Page, BadCursor> {
    let limit = limit.clamp(1, MAX_PAGE);
    let cursor = after.map(Cursor::parse).transpose()?;
    let mut unread = trail
        .events()
        .iter()
        .take_while(|event| event.at < until)
        .skip_while(|event| cursor.as_ref().is_some_and(|cursor| cursor.covers(event)));
    let events: Vec<Event> = unread.by_ref().take(limit).cloned().collect();
    let next = match events.last() {
        Some(last) if unread.next().is_some() => Some(Cursor::of(last).text()),
        _ => None,
    };
    Ok(Page { events, next })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trail() -> Trail {
        let mut trail = Trail::default();
        for (id, at) in [(71, 100), (15, 100), (42, 130), (98, 120), (33, 150)] {
            trail.record(id, at, "login");
        }
        trail
    }

    fn times(page: &Page) -> Vec<u64> {
        page.events.iter().map(|event| event.at).collect()
    }

    #[test]
    fn paging_carries_on_after_a_purge() {
        let mut trail = trail();
        let first = list(&trail, 150, None, 2).unwrap();
        assert_eq!(times(&first), [100, 100]);
        trail.purge_before(110);
        let second = list(&trail, 150, first.next.as_deref(), 2).unwrap();
        assert_eq!(times(&second), [120, 130]);
        assert_eq!(second.next, None);
    }

    #[test]
    fn nonsense_is_refused() {
        assert_eq!(list(&trail(), 150, Some("?"), 2).err(), Some(BadCursor));
    }
}
