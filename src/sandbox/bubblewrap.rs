//! The bubblewrap command line that gives a job its own namespaces.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::paths::{self, text};
use super::view::View;
use super::{Folder, Job, Staging};

const JOB_ROOT: &str = "/job";
const NAMESPACES: [&str; 8] = [
    "--unshare-all",
    "--unshare-user",
    // Without this, root could remount the workspace as writable.
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
    "--hostname",
    "localhost",
];

pub fn mount_point(name: &str) -> PathBuf {
    Path::new(JOB_ROOT).join(name)
}

pub struct Bubblewrap {
    /// The program, and the arguments that all jobs share.
    fixed: Vec<String>,
    _settings: Folder,
}

impl Bubblewrap {
    pub fn new(view: &View, staging: &Staging) -> io::Result<Bubblewrap> {
        let program = paths::programs("bwrap", &paths::search_path())
            .next()
            .ok_or_else(|| io::Error::other("`bwrap` was not found on PATH"))?;
        let mut fixed = vec![text(&program)?];
        let mut add = |arguments: &[&str]| fixed.extend(arguments.iter().map(|&argument| argument.to_owned()));
        add(&NAMESPACES);
        // The root is a private, temporary file system, so a plain folder on it is one too.
        add(&["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp"]);

        // Each mount costs time in every job, so the small files of /etc are gathered into one.
        let settings = staging.folder()?;
        let staged = |path: &Path| -> io::Result<Option<PathBuf>> {
            let Some(inner) = path.strip_prefix("/etc").ok().filter(|inner| *inner != Path::new("")) else {
                return Ok(None);
            };
            let staged = settings.path().join(inner);
            staged.parent().map(fs::create_dir_all).transpose()?;
            Ok(Some(staged))
        };
        write_identity(settings.path())?;
        add(&["--ro-bind", &text(settings.path())?, "/etc"]);
        for path in view.readable() {
            match staged(path)? {
                Some(copy) if path.is_file() && fs::copy(path, &copy).is_ok() => continue,
                Some(mount_point) if path.is_dir() => fs::create_dir_all(mount_point)?,
                Some(_) => continue,
                None => {}
            }
            let path = text(path)?;
            add(&["--ro-bind", &path, &path]);
        }
        for link in view.loose_links() {
            match staged(&link.at)? {
                Some(copy) => {
                    let _ = fs::remove_file(&copy);
                    std::os::unix::fs::symlink(&link.target, copy)?;
                }
                None => add(&["--symlink", &text(&link.target)?, &text(&link.at)?]),
            }
        }
        for path in view.hidden.iter().filter(|path| view.shows(path)) {
            if path.is_dir() {
                add(&["--tmpfs", &text(path)?]);
            } else {
                add(&["--ro-bind", "/dev/null", &text(path)?]);
            }
        }
        Ok(Bubblewrap { fixed, _settings: settings })
    }

    pub fn wrap(&self, job: &Job<'_>, command: Vec<String>) -> io::Result<Vec<String>> {
        let mut line = self.fixed.clone();
        if job.home.is_none() {
            line.extend(["--dir".to_owned(), text(&mount_point("home"))?]);
        }
        for mount in job.all_mounts() {
            let kind = if mount.writable { "--bind" } else { "--ro-bind" };
            line.extend([kind.to_owned(), text(&paths::absolute(&mount.host))?, text(&mount_point(mount.name))?]);
        }
        line.extend(["--chdir".to_owned(), text(&mount_point(job.work.name))?, "--".to_owned()]);
        line.extend(command);
        Ok(line)
    }
}

/// Enough for programs that look up their own user or `localhost`.
fn write_identity(etc: &Path) -> io::Result<()> {
    let (user, group) = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
    let home = mount_point("home");
    fs::write(etc.join("passwd"), format!("user:x:{user}:{group}::{}:/bin/sh\n", home.display()))?;
    fs::write(etc.join("group"), format!("user:x:{group}:\n"))?;
    fs::write(etc.join("hosts"), "127.0.0.1 localhost\n::1 localhost\n")?;
    fs::write(etc.join("nsswitch.conf"), "passwd: files\ngroup: files\nhosts: files\n")
}
