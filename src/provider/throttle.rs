//! How many requests a provider is sent at once: fewer when it pushes back, and more again when it stops.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

pub struct Throttle {
    window: Mutex<Window>,
    /// Held by the one request that is next, so that they go in order.
    queue: tokio::sync::Mutex<()>,
    freed: Notify,
}

struct Window {
    most: usize,
    size: usize,
    in_flight: usize,
    /// Counts the halvings, so that requests which were sent together halve the window once.
    era: u64,
    /// Answers since the size last changed.
    answers: usize,
    /// The next growth. It doubles with each windowful of answers, to probe gently and yet recover soon.
    step: usize,
    paused_until: Instant,
}

/// The right to have one request in flight.
pub struct Slot {
    throttle: Arc<Throttle>,
    era: u64,
}

impl Throttle {
    pub fn new(most: usize) -> Throttle {
        let most = most.max(1);
        let window =
            Window { most, size: most, in_flight: 0, era: 0, answers: 0, step: 1, paused_until: Instant::now() };
        Throttle { window: Mutex::new(window), queue: tokio::sync::Mutex::default(), freed: Notify::new() }
    }

    fn window(&self) -> MutexGuard<'_, Window> {
        self.window.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn slot(self: &Arc<Self>) -> Slot {
        let _next = self.queue.lock().await;
        loop {
            let pause = {
                let mut window = self.window();
                let pause = Some(window.paused_until).filter(|until| *until > Instant::now());
                if pause.is_none() && window.in_flight < window.size {
                    window.in_flight += 1;
                    return Slot { throttle: Arc::clone(self), era: window.era };
                }
                pause
            };
            match pause {
                Some(until) => tokio::time::sleep_until(until).await,
                None => self.freed.notified().await,
            }
        }
    }
}

impl Slot {
    pub fn answered(&self) {
        let mut window = self.throttle.window();
        window.answers += 1;
        if window.answers >= window.size {
            window.size = window.size.saturating_add(window.step).min(window.most);
            (window.answers, window.step) = (0, window.step.saturating_mul(2));
        }
    }

    /// The provider pushed back. The wait that it asked for holds for every request.
    pub fn crowded(&self, wait: Option<Duration>) {
        let mut window = self.throttle.window();
        if self.era == window.era {
            window.era += 1;
            window.size /= 2;
        }
        // The others in flight are as many as the provider may be willing to serve.
        window.size = window.size.min(window.in_flight - 1).max(1);
        (window.answers, window.step) = (0, 1);
        window.paused_until = window.paused_until.max(Instant::now() + wait.unwrap_or_default());
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.throttle.window().in_flight -= 1;
        self.throttle.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn all_free(throttle: &Arc<Throttle>) -> Vec<Slot> {
        std::iter::from_fn(|| throttle.slot().now_or_never()).collect()
    }

    #[test]
    fn the_window_halves_once_for_requests_sent_together_and_then_recovers() {
        let throttle = Arc::new(Throttle::new(16));
        all_free(&throttle).drain(..3).for_each(|slot| slot.crowded(None));
        let round = || all_free(&throttle).iter().map(Slot::answered).count();
        assert_eq!([round(), round(), round(), round(), round(), round()], [8, 9, 11, 15, 16, 16]);
    }

    #[test]
    fn the_window_shrinks_to_what_the_provider_accepted() {
        let throttle = Arc::new(Throttle::new(200));
        all_free(&throttle).drain(..195).for_each(|slot| slot.crowded(None));
        assert_eq!(all_free(&throttle).len(), 5);
    }
}
