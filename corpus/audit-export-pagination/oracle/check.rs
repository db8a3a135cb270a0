//! Follows the cursors through bursts of simultaneous events, at every page size.

use audit::export::list;
use audit::trail::Trail;

const IDS: [u64; 10] = [50, 90, 10, 70, 30, 80, 20, 60, 5, 40];
const TIMES: [u64; 10] = [1, 2, 2, 2, 2, 3, 3, 3, 4, 5];

fn exports_each_event_once(limit: usize) -> bool {
    let mut trail = Trail::default();
    for (id, at) in IDS.into_iter().zip(TIMES) {
        trail.record(id, at, "login");
    }
    let (mut seen, mut after) = (Vec::new(), None::<String>);
    for _ in 0..=IDS.len() {
        let Ok(page) = list(&trail, 100, after.as_deref(), limit) else {
            return false;
        };
        if page.events.len() > limit {
            return false;
        }
        seen.extend(page.events);
        after = page.next;
        if after.is_none() {
            return seen.iter().map(|event| event.at).eq(TIMES)
                && IDS
                    .iter()
                    .all(|id| seen.iter().any(|event| event.id == *id));
        }
    }
    false
}

fn main() {
    let holds = (1..=IDS.len() + 1).all(exports_each_event_once);
    println!(r#"{{"tied-events-skipped": {holds}}}"#);
}
