//! A running viewer, and requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use super::{Project, Value, json, signal};

/// A `blindrun view run`, which ends with the test.
pub struct Viewer {
    pub child: Child,
    pub url: String,
    pub address: String,
    pub token: String,
}

impl Viewer {
    pub fn start(project: &Project) -> Viewer {
        Viewer::of(project.command("view run --by tester"))
    }

    pub fn of(mut command: Command) -> Viewer {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (address, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Viewer { child, address: address.to_owned(), token: token.to_owned(), url }
    }

    /// Sends `request`, such as `GET /`, with just these headers, and gives the status and the body.
    pub fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let rest = format!("Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{request} HTTP/1.1\r\n{headers}\r\n{rest}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub fn own_headers(&self) -> String {
        format!("Host: {}\r\nAuthorization: Bearer {}", self.address, self.token)
    }

    /// The JSON at `/api/PATH`.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let (status, body) = self.send(&format!("GET /api/{path}"), &self.own_headers(), "");
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    pub fn post(&self, path: &str, body: Value) -> (u16, String) {
        self.send(&format!("POST /api/{path}"), &self.own_headers(), &body.to_string())
    }

    pub fn state(&self) -> Value {
        self.get("state")
    }

    pub fn rule(&self, id: &Value, decision: &str) -> (u16, String) {
        self.post("rulings", json!({"id": id, "decision": decision}))
    }

    /// The card of the finding of `case` that has this text and names no file.
    pub fn card(&self, case: &str, text: &str) -> Value {
        let (_, id) =
            self.post("finding", json!({"case": case, "finding": {"id": "F1", "text": text, "blocking": true}}));
        self.get(&format!("finding?id={id}"))
    }

    /// Sends a signal, and gives the exit code and all that was printed on stderr.
    pub fn stop(mut self, name: &str) -> (Option<i32>, String) {
        signal(name, &self.child.id().to_string());
        let printed = std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        (self.child.wait().unwrap().code(), printed)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
