//! Real servers and workers on loopback, each of which ends with its test.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering};

use futures::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};

use crate::support::*;

const S3_ID: &str = "made-up-id";
const SERVICES: [&str; 4] = ["s3", "master", "volume", "filer"];
pub const S3_SECRET: &str = "made-up-s3-secret";

/// A child whose output goes to a file, and which is killed when this is dropped.
pub struct Process {
    pub child: Child,
    log: PathBuf,
}

impl Process {
    fn start(command: &mut Command, folder: &Path) -> Process {
        let (file, log) = tempfile::NamedTempFile::new_in(folder).unwrap().keep().unwrap();
        Process { child: command.stdout(File::try_clone(&file).unwrap()).stderr(file).spawn().unwrap(), log }
    }

    pub fn said(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    pub fn until_it_says(&mut self, text: &str) {
        wait_until(&format!("it says `{text}`"), || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let said = self.said();
            assert!(said.contains(text) || !has_ended, "it ended without saying `{text}`:\n{said}");
            said.contains(text)
        });
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) {
        wait_until("it exits", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.said());
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// On a busy machine Temporal can fail to deliver a call, which is then on record without having been made.
pub fn was_begun(call: &Value) -> bool {
    !call["failure"]["message"].as_str().is_some_and(|message| message.starts_with("no worker began it"))
}

/// They lie below the ports that the system hands out, of which Temporal takes several for itself at any moment.
fn free_ports<const N: usize>() -> [u16; N] {
    static NEXT: AtomicU16 = AtomicU16::new(21_000);
    let unused = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    let mut free = unused.filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
    [(); N].map(|()| free.next().unwrap())
}

pub struct Cluster {
    pub server: Option<Process>,
    /// The S3 server and its ports, the S3 API's first. Without one the blobs are in a folder.
    s3: Option<(Process, [u16; 8])>,
    port: u16,
    /// Where the servers and workers live, which has no corpus.
    pub home: Project,
}

impl Cluster {
    pub fn with_folder() -> Option<Cluster> {
        needs("temporal").then(|| {
            let mut cluster = Cluster { server: None, s3: None, port: free_ports::<1>()[0], home: Project::empty() };
            cluster.start_server();
            cluster
        })
    }

    pub fn with_s3() -> Option<Cluster> {
        let mut cluster = Cluster::with_folder().filter(|_| needs("weed"))?;
        let credentials = json!([{"accessKey": S3_ID, "secretKey": S3_SECRET}]);
        let identities = json!({"identities": [{"name": "test", "credentials": credentials, "actions": ["Admin"]}]});
        cluster.home.write("s3.json", &identities.to_string());
        fs::create_dir(cluster.home.path("s3")).unwrap();
        let (mut weed, ports) = (cluster.program("weed"), free_ports::<8>());
        weed.args(
            "server -dir=s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none".split(' '),
        );
        weed.args("-master.volumeSizeLimitMB=64 -volume.max=32 -s3 -s3.config=s3.json -s3.port.iceberg=0".split(' '));
        weed.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        for (service, pair) in SERVICES.iter().zip(ports.chunks(2)) {
            weed.args([format!("-{service}.port={}", pair[0]), format!("-{service}.port.grpc={}", pair[1])]);
        }
        cluster.s3 = Some((cluster.start(&mut weed), ports));
        wait_until("the S3 server listens", || TcpStream::connect(("127.0.0.1", ports[0])).is_ok());
        Some(cluster)
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home.path(""));
        command.current_dir(self.home.path(""));
        command
    }

    pub fn start(&self, command: &mut Command) -> Process {
        Process::start(command, &self.home.path(""))
    }

    /// It goes on from its database if it has run before.
    pub fn start_server(&mut self) {
        let mut temporal = self.program("temporal");
        temporal.args("server start-dev --headless --ip 127.0.0.1 --db-filename temporal.db".split(' '));
        // It survives a kill all the same, and syncing would be most of a test's time.
        temporal.args(["--sqlite-pragma", "synchronous=OFF"]);
        temporal.args([
            "--port",
            &self.port.to_string(),
            "--dynamic-config-value",
            "frontend.enableServerVersionCheck=false",
        ]);
        self.server = Some(self.start(temporal.env("TEMPORAL_VERSION_CHECK_DISABLED", "1")));
        wait_until("Temporal listens", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
        wait_until("Temporal answers", || self.ask("workflow count").code == Some(0));
    }

    /// Starts a server that knows nothing of what the last one did.
    pub fn replace_server(&mut self) {
        self.server = None;
        for file in ["temporal.db", "temporal.db-wal", "temporal.db-shm", "temporal.db-journal"] {
            let _ = fs::remove_file(self.home.path(file));
        }
        self.start_server();
    }

    fn ask(&self, arguments: &str) -> Outcome {
        let arguments = format!("{arguments} --address 127.0.0.1:{} --output json", self.port);
        Outcome::of(self.program("temporal").args(arguments.split(' ')))
    }

    /// The binary in `project`, with the flags and the keys for this cluster.
    pub fn command(&self, project: &Project, arguments: &str) -> Command {
        let mut command = project.command(&format!("{arguments} --temporal 127.0.0.1:{} --blobs", self.port));
        command.env_remove("AWS_SESSION_TOKEN").env("NO_PROXY", "127.0.0.1");
        match &self.s3 {
            Some((_, [port, ..])) => command
                .arg("s3://blindrun/some/prefix")
                .env("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}"))
                .envs([("AWS_ACCESS_KEY_ID", S3_ID), ("AWS_SECRET_ACCESS_KEY", S3_SECRET)]),
            None => command.arg(self.home.path("blobs")),
        };
        command
    }

    pub fn blindrun(&self, project: &Project, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(project, arguments))
    }

    pub fn worker(&self, arguments: &str, variables: &[(&str, &str)]) -> Process {
        let mut command = self.command(&self.home, &format!("worker {arguments}"));
        let mut worker = self.start(command.envs(variables.iter().copied()));
        worker.until_it_says("serves the queue");
        worker
    }

    /// The history of every workflow, as Temporal's own client shows it, with the payloads decoded.
    pub fn histories(&self) -> Vec<String> {
        let ask = |arguments: &str| self.ask(&format!("workflow {arguments}")).exits(0);
        let history = |workflow: &Value| {
            let mut history = ask(&format!("show -w {}", workflow["execution"]["workflowId"].as_str().unwrap())).json();
            decode_payloads(&mut history);
            history.to_string()
        };
        ask("list").json().as_array().unwrap().iter().map(history).collect()
    }

    /// All that the blob store holds.
    pub fn blob_files(&self) -> Vec<String> {
        #[expect(deprecated, reason = "it is the one that the product is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let store: Box<dyn ObjectStore> = match &self.s3 {
            Some((_, ports)) => {
                let bucket = AmazonS3Builder::new().with_bucket_name("blindrun").with_allow_http(true);
                let keyed = bucket.with_access_key_id(S3_ID).with_secret_access_key(S3_SECRET);
                Box::new(keyed.with_endpoint(format!("http://127.0.0.1:{}", ports[0])).build().unwrap())
            }
            None => Box::new(LocalFileSystem::new_with_prefix(self.home.path("blobs")).unwrap()),
        };
        let read = store.list(None).and_then(async |object| {
            let content = store.get(&object.location).await?.bytes().await?;
            Ok(String::from_utf8_lossy(&content).into_owned())
        });
        tokio::runtime::Runtime::new().unwrap().block_on(read.try_collect()).unwrap()
    }

    /// What workers have left.
    pub fn receipts(&self) -> Vec<Value> {
        let parsed = self.blob_files().into_iter().filter_map(|file| serde_json::from_str::<Value>(&file).ok());
        parsed.filter(|file| file.get("worker").is_some()).collect()
    }
}

impl Drop for Cluster {
    /// SeaweedFS puts these sockets in `/tmp`, whatever it is told.
    fn drop(&mut self) {
        for (service, pair) in self.s3.iter().flat_map(|(_, ports)| SERVICES.iter().zip(ports.chunks(2))) {
            let _ = fs::remove_file(format!("/tmp/seaweedfs-{service}-grpc-{}.sock", pair[1]));
        }
    }
}

fn decode_payloads(value: &mut Value) {
    use base64::Engine;
    if let Some(bytes) = value["data"].as_str().and_then(|data| base64::prelude::BASE64_STANDARD.decode(data).ok()) {
        value["data"] = String::from_utf8_lossy(&bytes).into();
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(decode_payloads),
        Value::Array(items) => items.iter_mut().for_each(decode_payloads),
        _ => {}
    }
}
