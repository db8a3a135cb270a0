use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{channel, Receiver, Sender};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use fleet::{Fleet, Launcher, MachineId};

/// Calls the closure with the number of each launch.
struct Scripted<F>(AtomicU64, F);

impl<F: Fn(u64) -> Result<(), String> + Send + Sync> Launcher for Scripted<F> {
    fn launch(&self, _: &str) -> Result<MachineId, String> {
        let number = self.0.fetch_add(1, SeqCst);
        (self.1)(number).map(|()| MachineId(number))
    }

    fn terminate(&self, _: MachineId) {}
}

/// Holds one launch open until a second start for the tenant has returned.
fn limit_holds_during_a_launch() -> bool {
    let (entered, has_entered) = channel();
    let (resume, resumed): (Sender<()>, Receiver<()>) = channel();
    let resumed = Mutex::new(resumed);
    let launcher = Scripted(AtomicU64::new(0), move |number| {
        if number == 0 {
            entered.send(()).unwrap();
            // Only a repair that makes the second start wait for the first uses up this time.
            let _ = resumed
                .lock()
                .unwrap()
                .recv_timeout(Duration::from_secs(10));
        }
        Ok(())
    });
    let fleet = Fleet::new(launcher, 1);
    thread::scope(|scope| {
        let first = scope.spawn(|| fleet.start("red"));
        if has_entered.recv_timeout(Duration::from_secs(10)).is_err() {
            panic!("the first start never reached the launcher");
        }
        let second = fleet.start("red");
        let _ = resume.send(());
        let first = first.join().unwrap();
        println!("overlapping starts with a limit of 1: {first:?}, {second:?}");
        first.is_ok() && second.is_err()
    })
}

fn failed_launches_cost_nothing() -> bool {
    let launcher = Scripted(AtomicU64::new(0), |number| match number {
        1 | 2 => Err("no capacity".to_owned()),
        _ => Ok(()),
    });
    let fleet = Fleet::new(launcher, 2);
    let started = [(); 5].map(|()| fleet.start("red").is_ok());
    println!("starts around two provider errors with a limit of 2: {started:?}");
    started == [true, false, false, true, false]
}

fn main() {
    let verdict = format!(
        r#"{{"check-then-launch": {}, "slot-lost-on-error": {}}}"#,
        limit_holds_during_a_launch(),
        failed_launches_cost_nothing()
    );
    std::fs::write("verdict.json", verdict).unwrap();
}
