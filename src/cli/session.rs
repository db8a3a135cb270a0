//! What the commands that call agents share: their flags, consent to spend, and stopping on an interrupt.

use std::io::IsTerminal;
use std::num::NonZeroU16;

use super::output::note;
use crate::sandbox::stage::{cannot_start, runtime};
use crate::support::error::{Error, Problem};
use crate::support::wind_down::WindDown;

const USUAL_JOBS: NonZeroU16 = NonZeroU16::new(4).expect("4 is not zero");

#[derive(clap::Args, Clone)]
pub struct CallFlags {
    /// The most calls in flight at once
    #[arg(long, short, value_name = "N", default_value_t = USUAL_JOBS)]
    jobs: NonZeroU16,
    /// Call models without asking first
    #[arg(long, short)]
    yes: bool,
}

impl CallFlags {
    pub fn usual() -> CallFlags {
        CallFlags { jobs: USUAL_JOBS, yes: false }
    }

    pub fn one_at_a_time(yes: bool) -> CallFlags {
        CallFlags { jobs: NonZeroU16::MIN, yes }
    }

    pub fn jobs(&self) -> usize {
        self.jobs.get().into()
    }

    /// Nothing is spent unasked. `what` says what would be called.
    pub async fn consent(&self, what: &str, budget_usd: Option<f64>) -> Result<(), Error> {
        if self.yes {
            return Ok(());
        }
        let offer = format!("{what}, with a budget of ${}", budget_usd.unwrap_or_default());
        if !has_terminal() {
            return Err(
                Problem::new(format!("{offer}, and there is no terminal to confirm it on"), "pass `--yes`").into()
            );
        }
        note(&format!("{offer}. Go on? [y/N]"));
        let answer = crate::sandbox::stage::blocking(|| std::io::stdin().lines().next()).await;
        match answer.and_then(Result::ok).map(|line| line.trim().to_lowercase()).as_deref() {
            Some("y" | "yes") => Ok(()),
            _ => Err(Problem::new("not confirmed, so nothing was called", "answer `y`, or pass `--yes`").into()),
        }
    }
}

/// Whether there is a person to ask.
pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// A sum of money on the command line.
pub fn usd(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|usd: &f64| usd.is_finite() && *usd >= 0.0)
        .ok_or_else(|| "give a number of dollars, 0 or more".to_owned())
}

/// Runs `work` until it ends or the user interrupts it, which drops it and so ends its child processes.
/// Calls that will be stored are first given the time to finish.
pub fn until_interrupted<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = runtime()?;
    let result = runtime.block_on(async {
        let wind_down = WindDown::default();
        let interrupt = wound_down(Signals::listen().map_err(cannot_start)?, &wind_down);
        tokio::pin!(interrupt);
        let result = tokio::select! {
            biased;
            () = &mut interrupt => return Err(Error::Interrupted),
            result = wind_down.watch(work) => result,
        };
        // An interrupt that came during the last stretch of computing has not been seen yet.
        tokio::task::yield_now().await;
        futures::FutureExt::now_or_never(interrupt).map_or(result, |()| Err(Error::Interrupted))
    });
    // Staging may be in progress and should clear up, but a question on the terminal would wait for ever.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    result
}

/// Ends when the work is to be dropped. Agents have process groups of their own, so a terminal's Ctrl-C spares them.
async fn wound_down(mut signals: Signals, wind_down: &WindDown) {
    // Whoever sends SIGTERM follows it with SIGKILL sooner than a model answers.
    if signals.next().await == StopSignal::Terminate {
        return;
    }
    let calls = match wind_down.begin() {
        0 => return,
        1 => "the call".to_owned(),
        calls => format!("the {calls} calls"),
    };
    note(&format!("starting no more calls, and letting {calls} in flight finish; press Ctrl-C again to stop at once"));
    tokio::select! {
        _ = signals.next() => {}
        () = wind_down.calls_ended() => {}
    }
}

pub fn interrupt() -> std::io::Result<impl Future<Output = ()>> {
    let mut signals = Signals::listen()?;
    Ok(async move {
        signals.next().await;
    })
}

/// The first signal to stop, for a command that has no calls to wind down. A closed terminal is one.
pub fn stop_signal() -> std::io::Result<impl Future<Output = StopSignal>> {
    let (mut signals, hangup) = (Signals::listen()?, hangup()?);
    Ok(async move {
        tokio::select! {
            signal = signals.next() => signal,
            () = hangup => StopSignal::Terminate,
        }
    })
}

#[cfg(unix)]
fn hangup() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    // Listening would undo `nohup`. The lowest bit of the mask of ignored signals is SIGHUP's.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let hangups = ignored.is_none_or(|mask| mask & 1 == 0).then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move {
        match hangups {
            Some(mut hangups) => hangups.recv().await.unwrap_or_default(),
            None => std::future::pending().await,
        }
    })
}

#[cfg(not(unix))]
fn hangup() -> std::io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

#[derive(PartialEq)]
pub enum StopSignal {
    Interrupt,
    Terminate,
}

#[cfg(unix)]
struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
}

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Signals> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Signals { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    async fn next(&mut self) -> StopSignal {
        tokio::select! {
            _ = self.interrupt.recv() => StopSignal::Interrupt,
            _ = self.terminate.recv() => StopSignal::Terminate,
        }
    }
}

#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn listen() -> std::io::Result<Signals> {
        Ok(Signals)
    }

    async fn next(&mut self) -> StopSignal {
        drop(tokio::signal::ctrl_c().await);
        StopSignal::Interrupt
    }
}
