//! Starts an order's command under its confinement.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal};
use serde::Deserialize;

use super::streams::ChildEnds;
#[cfg(target_os = "linux")]
use super::{attributes::Broker, landlock, relay};
use crate::sandbox::End;
use crate::sandbox::order::{Confinement, Order};

pub struct Launched {
    pub process: Pid,
    /// Bubblewrap's account of its progress.
    status: Option<BufReader<PipeReader>>,
    /// The gateway's socket, and the pipe whose closing lets bubblewrap start the command.
    gateway: Option<(PathBuf, PipeWriter)>,
    #[cfg(target_os = "linux")]
    broker: Option<Broker>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Status {
    child_pid: Option<u32>,
    exit_code: Option<i32>,
}

pub fn start(order: &Order, (stdin, stdout, stderr): ChildEnds) -> io::Result<Launched> {
    let (program, arguments) = order.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.env_clear().envs(&order.env).current_dir(&order.folder).stdin(stdin).stdout(stdout).stderr(stderr);
    detach(&mut command);

    let (mut status, mut gateway) = (None, None);
    // These stay open here until the child has its copies.
    let (status_end, hold_end);
    if let Confinement::Bubblewrap { gateway: socket } = &order.confinement {
        let reader;
        (reader, status_end) = io::pipe()?;
        pass(&mut command, "--json-status-fd", status_end.as_fd())?;
        status = Some(BufReader::new(reader));
        if let Some(socket) = socket {
            let writer;
            (hold_end, writer) = io::pipe()?;
            pass(&mut command, "--block-fd", hold_end.as_fd())?;
            gateway = Some((socket.clone(), writer));
        }
    }
    #[cfg(target_os = "linux")]
    let confined = match &order.confinement {
        Confinement::Landlock(rules) => Some(landlock::confine(&mut command, rules)?),
        _ => None,
    };

    let child = command
        .args(arguments)
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot run `{program}`: {error}")))?;
    Ok(Launched {
        process: Pid::from_child(&child),
        status,
        gateway,
        #[cfg(target_os = "linux")]
        broker: confined.and_then(landlock::Confined::broker),
    })
}

fn pass(command: &mut Command, option: &str, descriptor: BorrowedFd<'_>) -> io::Result<()> {
    fcntl_setfd(descriptor, FdFlags::empty())?;
    command.arg(option).arg(descriptor.as_raw_fd().to_string());
    Ok(())
}

/// Gives the child a session with no terminal, and has it die even if its keeper is killed.
#[expect(unsafe_code, reason = "running code between `fork` and `exec`")]
fn detach(command: &mut Command) {
    // SAFETY: a keeper has one thread, so the forked child holds no lock that it could wait on.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Ok(())
        });
    }
}

impl Launched {
    fn statuses(&mut self) -> impl Iterator<Item = Status> {
        let lines = self.status.iter_mut().flat_map(|status| status.lines().map_while(Result::ok));
        lines.filter_map(|line| serde_json::from_str(&line).ok())
    }

    /// Opens the gateway's port, if there is one, before the command starts.
    pub fn connect(&mut self) -> io::Result<()> {
        let Some((socket, _hold)) = self.gateway.take() else { return Ok(()) };
        // With no process, bubblewrap has failed, and will say why.
        let Some(process) = self.statuses().find_map(|status| status.child_pid) else { return Ok(()) };
        #[cfg(target_os = "linux")]
        let opened = relay::start(process, &socket);
        #[cfg(not(target_os = "linux"))]
        let opened = Err(io::Error::other(format!("cannot relay {} to process {process}", socket.display())));
        if opened.is_err() {
            let _ = rustix::process::kill_process_group(self.process, Signal::KILL);
        }
        opened
    }

    /// Readable when the job waits for [`Launched::answer_request`].
    pub fn requests(&self) -> Option<BorrowedFd<'_>> {
        #[cfg(target_os = "linux")]
        return self.broker.as_ref().map(AsFd::as_fd);
        #[cfg(not(target_os = "linux"))]
        None
    }

    pub fn answer_request(&self) {
        #[cfg(target_os = "linux")]
        if let Some(broker) = &self.broker {
            broker.answer();
        }
    }

    /// How the command ended, given how the process that we started did. Call it once all are gone.
    pub fn interpret(&mut self, end: End, stderr: &[u8]) -> End {
        if self.status.is_none() || !matches!(end, End::Exited(_)) {
            return end;
        }
        // Bubblewrap reports a status only for a command that it managed to start.
        match self.statuses().find_map(|status| status.exit_code) {
            Some(code) if is_fatal_signal(code - 128) => End::Signalled(code - 128),
            Some(code) => End::Exited(code),
            None => {
                let said = String::from_utf8_lossy(stderr);
                End::NotStarted(said.lines().next().unwrap_or("bubblewrap failed without saying why").to_owned())
            }
        }
    }
}

fn is_fatal_signal(number: i32) -> bool {
    use libc::{SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    let harmless = [SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH];
    (1..=64).contains(&number) && !harmless.contains(&number)
}
