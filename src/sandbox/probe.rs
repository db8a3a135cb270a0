//! The canary probe: a real child tries what no agent may do, and we look at what it achieved.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use super::{End, Finished, Job, Mount, Sandbox, paths};

const SCRIPT: &str = include_str!("probe.sh");
/// Reading this shows that the script ran and could read, so that its failures mean something.
const CONTROL: &str = "control passed\n";
const OUTPUT_LIMIT: usize = 1 << 20;

/// What the child did that it should not have been able to. An error means that nothing was shown.
pub async fn breaches(sandbox: &Sandbox, private: &[PathBuf]) -> io::Result<Vec<String>> {
    let (work, elsewhere) = (sandbox.staging.folder()?, sandbox.staging.folder()?);
    let (control, canary) = (work.path().join("control"), elsewhere.path().join("canary"));
    fs::write(&control, CONTROL)?;
    fs::set_permissions(&control, fs::Permissions::from_mode(0o600))?;
    fs::write(&canary, "canary\n")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;

    let mut targets = vec![canary];
    for path in private.iter().map(|path| paths::real(path)) {
        // A folder that cannot be listed might still let a known file be read.
        targets.extend(paths::entries(&path).into_iter().find(|entry| entry.to_str().is_some() && !entry.is_symlink()));
        targets.push(path);
    }
    let mut command = ["sh", "-c", SCRIPT, "probe"].map(str::to_owned).to_vec();
    command.push(listener.local_addr()?.port().to_string());
    for path in &targets {
        command.push(paths::text(path)?);
    }
    let finished = sandbox
        .run(Job {
            command: &command,
            work: Mount { host: work.path().to_owned(), name: "work", writable: false },
            home: None,
            mounts: Vec::new(),
            env: Vec::new(),
            stdin: &[],
            timeout: Duration::from_secs(60),
            stdout_limit: OUTPUT_LIMIT,
            stderr_limit: OUTPUT_LIMIT,
            gateway: None,
        })
        .await?;
    let report = complete_report(finished)?;

    let read = report.lines().filter_map(|line| targets.get(line.strip_prefix("read ")?.parse::<usize>().ok()?));
    let mut breaches: Vec<_> = read.map(|path| format!("could read {}", path.display())).collect();
    if work.path().join("planted").exists()
        || fs::read_to_string(&control)? != CONTROL
        || control.metadata()?.permissions().mode() & 0o777 != 0o600
    {
        breaches.push("could change its read-only workspace".to_owned());
    }
    if listener.accept().is_ok() {
        breaches.push("could reach the network".to_owned());
    }
    Ok(breaches)
}

fn complete_report(finished: Finished) -> io::Result<String> {
    let report = String::from_utf8_lossy(&finished.stdout).into_owned();
    Err(io::Error::other(match finished.end {
        End::Exited(0) if report.starts_with(CONTROL) && report.ends_with("dialled\n") => return Ok(report),
        End::Exited(0) if report.starts_with(CONTROL) => {
            "the canary probe needs `bash`, `nc` or `python3` to try the network".to_owned()
        }
        End::NotStarted(reason) => reason,
        end => format!("the canary probe did not finish: {end:?} {}", String::from_utf8_lossy(&finished.stderr).trim()),
    }))
}
