//! Real children under every isolation that this machine offers.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::time::Duration;

use super::*;

const ALL: &[Isolation] = &[Isolation::Namespaces, Isolation::Landlock, Isolation::None];
const ISOLATING: &[Isolation] = &[Isolation::Namespaces, Isolation::Landlock];

fn skip(reason: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "CI must not skip this test: {reason}");
    eprintln!("skipped: {reason}");
}

fn has(program: &str) -> bool {
    let found = paths::programs(program, &paths::search_path()).next().is_some();
    if !found {
        skip(&format!("`{program}` is not installed"));
    }
    found
}

struct Bench {
    sandbox: Sandbox,
    work: Folder,
}

async fn benches(isolations: &[Isolation], grants: &Grants) -> Vec<Bench> {
    let staging = Arc::new(Staging::new().unwrap());
    let mut benches = Vec::new();
    for &isolation in isolations {
        match Sandbox::open(Some(isolation), grants, &[], Arc::clone(&staging)).await {
            Ok(sandbox) => benches.push(Bench { sandbox, work: staging.folder().unwrap() }),
            Err(problem) if problem.cause.contains("canary") || isolation == Isolation::None => panic!("{problem}"),
            Err(problem) => skip(&problem.cause),
        }
    }
    benches
}

async fn plain(isolations: &[Isolation]) -> Vec<Bench> {
    benches(isolations, &Grants::default()).await
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

impl Bench {
    fn job<'a>(&self, command: &'a [String]) -> Job<'a> {
        Job {
            command,
            work: Mount { host: self.work.path().to_owned(), name: "work", writable: true },
            home: None,
            mounts: Vec::new(),
            env: Vec::new(),
            stdin: &[],
            timeout: Duration::from_secs(120),
            stdout_limit: 8 << 20,
            stderr_limit: 4096,
            gateway: None,
        }
    }

    async fn sh(&self, script: &str) -> Finished {
        self.sandbox.run(self.job(&words(&["sh", "-c", script]))).await.unwrap()
    }

    async fn output(&self, job: Job<'_>) -> String {
        let finished = self.sandbox.run(job).await.unwrap();
        let said = String::from_utf8_lossy(&finished.stderr);
        assert_eq!(finished.end, End::Exited(0), "under {}: {said}", self.sandbox.isolation());
        String::from_utf8(finished.stdout).unwrap()
    }

    async fn prints(&self, script: &str) -> String {
        self.output(self.job(&words(&["sh", "-ec", script]))).await
    }
}

fn is_running(marker: &str) -> bool {
    let commands = paths::entries(Path::new("/proc")).into_iter().flat_map(|process| fs::read(process.join("cmdline")));
    commands.into_iter().any(|command| command == format!("sleep\0{marker}\0").as_bytes())
}

#[tokio::test]
async fn a_status_a_signal_and_a_failure_to_start_are_told_apart() {
    for bench in plain(ALL).await {
        assert_eq!(bench.sh("exit 1").await.end, End::Exited(1));
        assert_eq!(bench.sh("exit 255").await.end, End::Exited(255));
        assert_eq!(bench.sh("kill -KILL $$").await.end, End::Signalled(9));
        assert_eq!(bench.sh("kill -TERM $$").await.end, End::Signalled(15));
        for command in [&["./absent"][..], &["--version"], &["sh", "a\0b"], &[]] {
            let end = bench.sandbox.run(bench.job(&words(command))).await.unwrap().end;
            assert!(matches!(end, End::NotStarted(_)), "{command:?}: {end:?}");
        }
    }
}

#[tokio::test]
async fn a_sandbox_is_opened_and_used_from_any_task() {
    let task = tokio::spawn(async { plain(&[Isolation::None]).await.remove(0).prints("echo ran").await });
    assert_eq!(task.await.unwrap(), "ran\n");
}

#[tokio::test]
async fn input_larger_than_a_pipe_arrives_unchanged_or_may_be_ignored() {
    let input: Vec<u8> = (0..3_000_000u32).map(|index| (index % 251) as u8).collect();
    for bench in plain(ALL).await {
        let echoed = bench.sandbox.run(Job { stdin: &input, ..bench.job(&words(&["cat"])) }).await.unwrap();
        assert!(echoed.stdout == input);
        bench.output(Job { stdin: &input, ..bench.job(&words(&["true"])) }).await;
    }
}

#[tokio::test]
async fn endless_stdout_is_killed_and_surplus_stderr_is_dropped() {
    for bench in plain(ALL).await {
        assert_eq!(bench.sh("yes").await.end, End::OutputTooLarge);
        let at_the_limit = bench.sh("head -c 8388608 /dev/zero; head -c 1000000 /dev/zero >&2").await;
        assert_eq!((at_the_limit.end, at_the_limit.stderr.len()), (End::Exited(0), 4096));
    }
}

#[tokio::test]
async fn a_detached_grandchild_dies_when_its_job_ends_or_is_cancelled() {
    for bench in plain(ALL).await {
        let marker = fastrand::u32(1_000_000..).to_string();
        let script = format!("(setsid sleep {marker} &); until [ -e stop ]; do sleep 0.01; done");
        let started = || async {
            while !is_running(&marker) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::select! {
            finished = bench.sh(&script) => panic!("{finished:?}"),
            () = started() => {}
        }
        assert!(!is_running(&marker));

        let stop = async {
            started().await;
            fs::write(bench.work.path().join("stop"), "").unwrap();
        };
        assert_eq!(tokio::join!(bench.sh(&script), stop).0.end, End::Exited(0));
        assert!(!is_running(&marker));
    }
}

#[tokio::test]
async fn each_job_has_an_empty_home_and_only_the_environment_that_it_was_given() {
    for bench in plain(ALL).await {
        for _ in 0..2 {
            assert_eq!(bench.prints("ls -A ~; ls -A $TMPDIR | grep left || :; touch ~/left $TMPDIR/left").await, "");
        }
        let env = vec![("EXTRA".to_owned(), "$(id)".to_owned())];
        let listed = bench.output(Job { env, ..bench.job(&words(&["env"])) }).await;
        let known = ["PATH=", "HOME=", "TMPDIR=", "LANG=", "PWD=", "GIT_CONFIG_NOSYSTEM="];
        let rest: Vec<_> = listed.lines().filter(|line| !known.iter().any(|name| line.starts_with(name))).collect();
        assert_eq!(rest, ["EXTRA=$(id)"]);
    }
}

#[tokio::test]
async fn a_read_only_folder_cannot_be_altered_in_any_way() {
    let script = r#"
import os
held = os.open("file", os.O_RDONLY)
link = os.environ["HOME"] + "/link"
os.symlink(os.path.abspath("file"), link)
for change in [
    "open('file', 'a')", "open('new', 'w')", "os.unlink('file')", "os.rename('file', 'new')",
    "os.truncate('file', 0)", "os.open('file', os.O_RDONLY | os.O_TRUNC)", "os.link('file', link + '2')",
    "os.chmod('file', 0)", "os.chmod('.', 0)", "os.chmod(held, 0)", "os.chmod(link, 0)",
    "os.chmod(f'/proc/self/fd/{held}', 0)", "os.chown('file', -1, os.getgid())",
    "os.utime('file', (1, 1))", "os.utime(held)", "os.setxattr('file', 'user.note', b'x')",
]:
    try:
        eval(change)
        print(change)
    except OSError:
        pass
"#;
    if !has("python3") {
        return;
    }
    for bench in plain(ISOLATING).await {
        let file = bench.work.path().join("file");
        fs::write(&file, "kept").unwrap();
        let changed = || file.metadata().map(|found| (found.ctime(), found.ctime_nsec())).unwrap();
        let before = changed();
        let command = words(&["python3", "-c", script]);
        let mut job = bench.job(&command);
        job.work.writable = false;
        assert_eq!(bench.output(job).await, "");
        assert_eq!(changed(), before);
    }
}

#[tokio::test]
async fn ordinary_tools_work_in_a_writable_folder() {
    let script = "
        printf '#!/bin/sh\\necho ran' > tool; chmod +x tool; touch -t 200102030405 tool
        mkdir a b; cp -p tool a; ln -s tool a/link; tar cf - a | tar xf - -C b; mv b/a/tool b
        b/tool; date -r b/tool +%Y; sed -i s/ran/edited/ tool; ./tool > /dev/stdout
        git init -q; git add tool; git -c user.name=a -c user.email=a@example.com commit -qm first";
    if has("git") {
        for bench in plain(ALL).await {
            assert_eq!(bench.prints(script).await, "ran\n2001\nedited\n");
        }
    }
}

#[tokio::test]
async fn the_users_toolchains_work_when_a_script_calls_them() {
    let uses = [
        ("python3", "python3 -c 'import asyncio, mimetypes, ssl, sqlite3; mimetypes.init(); print(42)'"),
        ("node", "node -e 'require(`child_process`).execSync(`true`); console.log(42)'"),
        (
            "cargo",
            "cargo init -q --vcs none --name a; echo 'fn main() { println!(\"42\") }' > src/main.rs; cargo run -q",
        ),
    ];
    for bench in plain(ALL).await {
        for (_, script) in uses.iter().filter(|(program, _)| has(program)) {
            assert_eq!(bench.prints(script).await, "42\n");
        }
    }
}

#[tokio::test]
async fn no_socket_of_ours_can_be_reached() {
    let script = r#"
import socket, sys
path, port = sys.argv[1], int(sys.argv[2])
for send in [
    lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", port)),
    lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", path),
    lambda: socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)[0].sendto(b"x", path),
]:
    try:
        send()
    except OSError:
        pass
"#;
    if !has("python3") {
        return;
    }
    for bench in plain(ALL).await {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("socket");
        let unix = std::os::unix::net::UnixDatagram::bind(&path).unwrap();
        let udp = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        unix.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
        let port = udp.local_addr().unwrap().port().to_string();
        bench.output(bench.job(&words(&["python3", "-c", script, path.to_str().unwrap(), &port]))).await;
        let reached = [unix.recv(&mut [0]).is_ok(), udp.recv(&mut [0]).is_ok()];
        assert_eq!(reached, [bench.sandbox.isolation() == Isolation::None; 2]);
    }
}

#[tokio::test]
async fn the_gateway_carries_many_open_connections_and_shows_no_process_of_ours() {
    let script = r#"
import glob, os, socket, sys
lines = [socket.create_connection(("127.0.0.1", int(sys.argv[1]))).makefile("rw") for _ in range(20)]
for turn in range(2):
    for number, line in enumerate(lines):
        print(turn, number, file=line, flush=True)
        assert line.readline() == f"got {turn} {number}\n"
print(len(glob.glob("/proc/[0-9]*")), os.path.basename(open("/proc/1/cmdline").read().split("\0")[0]))
"#;
    if !has("python3") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("gateway");
    let listener = UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                    writeln!(&stream, "got {line}").unwrap();
                }
            });
        }
    });
    let command = words(&["python3", "-c", script, &GATEWAY_PORT.to_string()]);
    for bench in plain(ALL).await {
        let job = Job { gateway: Some(&socket), ..bench.job(&command) };
        if bench.sandbox.isolation() == Isolation::Namespaces {
            assert_eq!(bench.output(job).await, "2 bwrap\n");
        } else {
            assert_eq!(bench.sandbox.run(job).await.unwrap_err().kind(), io::ErrorKind::Unsupported);
        }
    }
}

#[tokio::test]
async fn our_own_binary_stays_unreadable_inside_a_granted_folder() {
    let binary = std::env::current_exe().unwrap();
    let grants = Grants { read: vec![binary.parent().unwrap().to_owned()], programs: Vec::new() };
    for bench in benches(ISOLATING, &grants).await {
        let script = r#"ls "${0%/*}" > /dev/null && ! head -c 4 "$0""#;
        assert_eq!(bench.output(bench.job(&words(&["sh", "-c", script, binary.to_str().unwrap()]))).await, "");
    }
}

#[tokio::test]
async fn the_probe_reports_every_breach_when_nothing_isolates() {
    let corpus = tempfile::tempdir().unwrap();
    fs::write(corpus.path().join("key.yaml"), "secret").unwrap();
    let bench = plain(&[Isolation::None]).await.remove(0);
    let breaches = probe::breaches(&bench.sandbox, &[corpus.path().to_owned()]).await.unwrap().join("\n");
    for expected in ["canary", "key.yaml", "workspace", "network"] {
        assert!(breaches.contains(expected), "{breaches}");
    }
}

#[tokio::test]
async fn grants_that_would_expose_something_or_do_not_exist_are_refused() {
    let project = tempfile::tempdir().unwrap();
    let [corpus, alias, run] = ["corpus", "alias", "reports/new"].map(|name| project.path().join(name));
    fs::create_dir_all(corpus.join("case")).unwrap();
    std::os::unix::fs::symlink(&corpus, &alias).unwrap();
    let staging = Arc::new(Staging::new().unwrap());
    let read = |path: &Path| Grants { read: vec![path.to_owned()], programs: Vec::new() };
    let program = |name: &str| Grants { read: Vec::new(), programs: vec![name.to_owned()] };
    for (grants, private, expected) in [
        (read(project.path()), run.as_path(), "lies under"),
        (read(&alias), &corpus, "lies under"),
        (read(&corpus.join("case")), &alias, "holds"),
        (Grants::default(), Path::new("/usr/src/app/corpus"), "system folder"),
        (read(staging.path()), &corpus, "temporary folder"),
        (read(Path::new("/proc")), &corpus, "other processes"),
        (read(&run), &corpus, "cannot be reached"),
        (program("no-such-program"), &corpus, "not found on PATH"),
        (program("/no/such/program"), &corpus, "does not exist"),
    ] {
        let refused = Sandbox::open(None, &grants, &[private.to_owned()], Arc::clone(&staging)).await.err().unwrap();
        assert!(refused.cause.contains(expected), "{refused}");
    }
}
