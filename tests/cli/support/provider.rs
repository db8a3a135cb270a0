//! A scripted model provider on loopback. It speaks all three wire formats, plain or streamed as each request asks.
//!
//! ```ignore
//! let provider = Provider::start(|seen| match seen.role() {
//!     "review" => Turn::json(json!({"verdict": "clean", "findings": []})).usage(100, 900, 50),
//!     _ => Turn::error(500, "api_error"),
//! });
//! let agent = provider.agent(Api::Anthropic); // a YAML flow map, for `agents:`
//! ```

mod checks;
mod replies;

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use futures::StreamExt;
use serde_json::Value;

pub use replies::{Stop, Turn};

/// The model that [`Provider::agent`] asks for.
pub const MODEL: &str = "mock-model";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
}

impl Api {
    pub const ALL: [Api; 3] = [Api::Chat, Api::Responses, Api::Anthropic];

    /// The kind of agent that speaks it.
    pub fn kind(self) -> &'static str {
        match self {
            Api::Chat => "openai-chat",
            Api::Responses => "openai",
            Api::Anthropic => "anthropic",
        }
    }

    /// What follows its base URL.
    pub fn path(self) -> &'static str {
        match self {
            Api::Chat => "/chat/completions",
            Api::Responses => "/responses",
            Api::Anthropic => "/v1/messages",
        }
    }

    /// A lenient provider answers under any base URL.
    fn at(path: &str, is_strict: bool) -> Option<Api> {
        let is_base = |api: Api, base: &str| !is_strict || base == if api == Api::Anthropic { "" } else { "/v1" };
        Api::ALL.into_iter().find(|api| path.strip_suffix(api.path()).is_some_and(|base| is_base(*api, base)))
    }
}

/// One request to a model.
#[derive(Clone, Debug)]
pub struct Seen {
    pub api: Api,
    /// How many came before it.
    pub index: usize,
    /// How many are being answered, this one among them.
    pub in_flight: usize,
    pub at: Instant,
    pub uri: String,
    pub headers: HeaderMap,
    pub raw: String,
    pub body: Value,
}

impl Seen {
    pub fn key(&self) -> Option<&str> {
        let header = |name| self.headers.get(name)?.to_str().ok();
        header("x-api-key").or_else(|| header("authorization")?.strip_prefix("Bearer "))
    }

    pub fn messages(&self) -> &[Value] {
        self.body[if self.api == Api::Responses { "input" } else { "messages" }].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn system(&self) -> String {
        text_of(match self.api {
            Api::Chat => &self.body["messages"][0]["content"],
            Api::Responses => &self.body["instructions"],
            Api::Anthropic => &self.body["system"],
        })
    }

    /// The text of each user message, without tool results.
    pub fn prompts(&self) -> Vec<String> {
        let from_user = self.messages().iter().filter(|message| message["role"] == "user");
        from_user.map(|message| text_of(&message["content"])).filter(|text| !text.is_empty()).collect()
    }

    /// The latest of [`Seen::prompts`].
    pub fn prompt(&self) -> String {
        self.prompts().pop().unwrap_or_default()
    }

    /// The role that the latest prompt asks for, known by its built-in instructions; empty if it has none.
    pub fn role(&self) -> &'static str {
        macro_rules! instructions {
            ($($role:literal),*) => { [$(($role, include_str!(concat!("../../../src/agent/prompts/text/", $role, ".md")))),*] };
        }
        let roles = instructions!("review", "validate", "follow_up", "repair", "qa", "evidence", "judge", "assess");
        let asked_in = |prompt: &String| roles.iter().find(|(_, text)| prompt.contains(text.trim()));
        self.prompts().iter().rev().find_map(asked_in).map_or("", |(role, _)| role)
    }

    /// The schema that the reply is held to; null if there is none.
    pub fn schema(&self) -> &Value {
        match self.api {
            Api::Chat => &self.body["response_format"]["json_schema"]["schema"],
            Api::Responses => &self.body["text"]["format"]["schema"],
            Api::Anthropic => &self.body["output_config"]["format"]["schema"],
        }
    }

    pub fn tools(&self) -> Vec<&str> {
        items(&self.body["tools"]).filter_map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str()).collect()
    }

    /// What every tool call of the conversation gave, oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        let parts =
            self.messages().iter().flat_map(|message| std::iter::once(message).chain(items(&message["content"])));
        let results = parts.filter_map(|part| match part["type"].as_str().or(part["role"].as_str())? {
            "tool" | "tool_result" => Some(text_of(&part["content"])),
            "function_call_output" | "custom_tool_call_output" => Some(text_of(&part["output"])),
            _ => None,
        });
        results.collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text_of(content: &Value) -> String {
    content.as_str().map_or_else(|| items(content).filter_map(|part| part["text"].as_str()).collect(), str::to_owned)
}

struct Shared {
    script: Box<dyn Fn(&Seen) -> Turn + Send + Sync>,
    is_strict: bool,
    seen: Mutex<Vec<Seen>>,
    faults: Mutex<Vec<String>>,
    in_flight: AtomicUsize,
}

/// It stops when it is dropped, and then fails the test if it had to refuse a request.
pub struct Provider {
    pub port: u16,
    shared: Arc<Shared>,
    runtime: Option<tokio::runtime::Runtime>,
}

impl Provider {
    /// One that refuses what the real providers would: see `provider/checks.rs`.
    pub fn start(script: impl Fn(&Seen) -> Turn + Send + Sync + 'static) -> Provider {
        Provider::serve(any_port(), Box::new(script), true)
    }

    /// The same on the port that a stored run names. It waits while another test has that port.
    pub fn on_port(port: u16, script: impl Fn(&Seen) -> Turn + Send + Sync + 'static) -> Provider {
        let mut listener = None;
        super::wait_until(&format!("port {port} is free"), || {
            listener = TcpListener::bind(("127.0.0.1", port)).ok();
            listener.is_some()
        });
        Provider::serve(listener.unwrap(), Box::new(script), true)
    }

    /// One that takes any JSON, for programs that send fields of their own.
    pub fn lenient(script: impl Fn(&Seen) -> Turn + Send + Sync + 'static) -> Provider {
        Provider::serve(any_port(), Box::new(script), false)
    }

    fn serve(listener: TcpListener, script: Box<dyn Fn(&Seen) -> Turn + Send + Sync>, is_strict: bool) -> Provider {
        let (seen, faults, in_flight) = Default::default();
        let shared = Arc::new(Shared { script, is_strict, seen, faults, in_flight });
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let routes = axum::Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(shared.clone());
        runtime.spawn(async move { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await });
        Provider { port, shared, runtime: Some(runtime) }
    }

    pub fn base_url(&self, api: Api) -> String {
        format!("http://127.0.0.1:{}{}", self.port, if api == Api::Anthropic { "" } else { "/v1" })
    }

    /// An entry of `agents:` that calls this provider.
    pub fn agent(&self, api: Api) -> String {
        self.agent_with(api, "")
    }

    /// The same with more settings, as in `max_tokens: 100, stream: true`.
    pub fn agent_with(&self, api: Api, settings: &str) -> String {
        format!("{{kind: {}, model: {MODEL}, base_url: \"{}\", {settings}}}", api.kind(), self.base_url(api))
    }

    pub fn requests(&self) -> Vec<Seen> {
        self.shared.seen.lock().unwrap().clone()
    }
}

fn any_port() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
        if !std::thread::panicking() {
            assert_eq!(*self.shared.faults.lock().unwrap(), [""; 0], "the provider refused requests");
        }
    }
}

struct Answering(Arc<Shared>);

impl Drop for Answering {
    fn drop(&mut self) {
        self.0.in_flight.fetch_sub(1, Ordering::SeqCst);
    }
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Some(api) = Api::at(uri.path(), shared.is_strict).filter(|_| method == Method::POST) else {
        return Response::builder().status(404).body(Body::empty()).unwrap();
    };
    let in_flight = shared.in_flight.fetch_add(1, Ordering::SeqCst) + 1;
    let _answering = Answering(shared.clone());
    let seen = {
        let mut log = shared.seen.lock().unwrap();
        let (raw, body) =
            (String::from_utf8_lossy(&body).into_owned(), serde_json::from_slice(&body).unwrap_or_default());
        let seen =
            Seen { api, index: log.len(), in_flight, at: Instant::now(), uri: uri.to_string(), headers, raw, body };
        log.push(seen.clone());
        seen
    };
    let turn = match shared.is_strict.then(|| checks::check(&seen)) {
        Some(Err(fault)) => {
            shared.faults.lock().unwrap().push(fault.clone());
            Turn::error(400, "invalid_request_error").message(&fault)
        }
        _ => (shared.script)(&seen),
    };
    tokio::time::sleep(turn.delay).await;
    while turn.is_released.as_ref().is_some_and(|is_released| !is_released.load(Ordering::SeqCst)) {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    let mut response = Response::builder().status(turn.status);
    for (name, value) in &turn.headers {
        response = response.header(name, value);
    }
    let (content_type, pieces) = turn.render(&seen);
    let body = match turn.is_endless {
        true => Body::from_stream(futures::stream::repeat(Bytes::from(" ".repeat(1 << 16))).map(Ok::<_, Infallible>)),
        false if pieces.len() == 1 => Body::from(pieces.concat()),
        false => Body::from_stream(futures::stream::iter(pieces).map(Ok::<_, Infallible>)),
    };
    response.header("content-type", content_type).body(body).unwrap()
}
