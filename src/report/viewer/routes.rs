//! What the page may ask of the viewer.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;

use super::audit::SampleOrder;
use super::rulings::{RecordedRuling, Undoing};
use super::state::Viewer;
use crate::corpus::ruling::subject_of;
use crate::grade::unit::Unit;
use crate::protocol::Finding;
use crate::report::html;
use crate::run::adjudication::ItemId;
use crate::support::digest::{Digest, to_json};
use crate::support::error::Error;

type Shared = State<Arc<Viewer>>;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

pub fn routes(viewer: Arc<Viewer>) -> Router {
    Router::new()
        .route("/", get(async || Html(html::live())))
        .route("/api/state", get(state))
        .route("/api/unit", post(unit))
        .route("/api/packet", get(packet))
        .route("/api/file", get(file))
        .route("/api/finding", get(card).post(finding_id))
        .route("/api/rulings", get(own_rulings).post(rule))
        .route("/api/undo", post(undo))
        .route("/api/sample", post(draw_sample))
        .route("/api/writer", get(writer))
        .with_state(viewer)
}

#[derive(Deserialize)]
struct Known {
    version: Option<String>,
}

#[derive(Deserialize)]
struct Snapshot {
    case: String,
    snapshot: String,
}

#[derive(Deserialize)]
struct File {
    digest: Digest,
}

#[derive(Deserialize)]
struct Named {
    id: String,
}

#[derive(Deserialize)]
struct Made {
    case: String,
    finding: Finding,
}

#[derive(Deserialize)]
struct Person {
    by: Option<String>,
}

async fn state(State(viewer): Shared, Query(known): Query<Known>) -> Response {
    answer(JSON, move || viewer.state_since(known.version.as_deref())).await
}

async fn unit(State(viewer): Shared, Json(unit): Json<Unit>) -> Response {
    answer(TEXT, move || viewer.unit(unit)).await
}

async fn packet(State(viewer): Shared, Query(wanted): Query<Snapshot>) -> Response {
    answer(TEXT, move || viewer.packet(&wanted.case, &wanted.snapshot)).await
}

async fn file(State(viewer): Shared, Query(file): Query<File>) -> Response {
    answer(TEXT, move || viewer.file(file.digest)).await
}

async fn card(State(viewer): Shared, Query(finding): Query<Named>) -> Response {
    answer(JSON, move || viewer.card(&finding.id)).await
}

async fn finding_id(Json(made): Json<Made>) -> String {
    ItemId::of(&made.case, &subject_of(&made.finding)).to_string()
}

async fn own_rulings(State(viewer): Shared, Query(person): Query<Person>) -> Response {
    answer(JSON, move || viewer.rulings_by(person.by.as_deref())).await
}

/// A caller that says which rulings it has seen is told the place of its own among them, by which it can undo it.
async fn rule(State(viewer): Shared, Json(decided): Json<RecordedRuling>) -> Response {
    let nth = decided.seen;
    answer(JSON, move || viewer.rule(decided).map(|is_new| to_json(&nth.filter(|_| is_new)))).await
}

async fn undo(State(viewer): Shared, Json(undoing): Json<Undoing>) -> Response {
    answer(JSON, move || viewer.undo(undoing).map(|_| "null")).await
}

async fn draw_sample(State(viewer): Shared, Json(order): Json<SampleOrder>) -> Response {
    answer(JSON, move || viewer.draw_sample(order).map(|blank| blank.to_string())).await
}

/// Whether another process is writing the run, which is when rulings are refused.
async fn writer(State(viewer): Shared) -> Response {
    answer(JSON, move || Ok(to_json(&viewer.run()?.is_being_written()))).await
}

/// Does `work` off the server's thread. A refusal is sent as the words that the command line would print.
async fn answer<T: IntoResponse + Send + 'static>(
    kind: &'static str,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Response {
    match crate::sandbox::stage::blocking(work).await {
        Ok(body) => ([(header::CONTENT_TYPE, kind)], body).into_response(),
        Err(error @ Error::Rejected(_)) => (StatusCode::CONFLICT, error.to_string()).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
