//! The HTTP API: the tool table, and the journal for a page that computes by itself.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::record::RunId;
use sim_core::tools::Health;
use sim_core::{Failure, MAX_REQUEST_BYTES, Tool};

use super::refuse;
use crate::lab::{Lab, Paths};

type Shared = State<Arc<Lab>>;

pub fn routes(lab: Arc<Lab>) -> Router {
    // A draft holds its request twice, as given and for the rerun, and its result.
    let draft_limit = DefaultBodyLimit::max(3 * MAX_REQUEST_BYTES);
    Router::new()
        .route("/health", get(|lab| call(lab, Path(Health::NAME.to_owned()), Bytes::new())))
        .route("/tools/{name}", post(call).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)))
        .route("/records", get(run_ids).post(append).layer(draft_limit))
        .route("/records/{run_id}", get(stored_record))
        .fallback(async || refuse(StatusCode::NOT_FOUND, "not_found", "no such API path"))
        .with_state(lab)
}

async fn call(State(lab): Shared, Path(name): Path<String>, body: Bytes) -> Response {
    // This future is dropped when the caller hangs up, and that stops the work.
    let caller = Arc::new(());
    let listening = Arc::downgrade(&caller);
    let result = lab.spawn(move |lab| {
        let arguments = if body.is_empty() { Value::Null } else { parse(&body)? };
        lab.call(&name, arguments, Paths::Refused, &|_, _| listening.strong_count() > 0).map(Json)
    });
    respond(result.await)
}

async fn run_ids(State(lab): Shared) -> Response {
    respond(lab.spawn(|lab| lab.journal.run_ids().map(Json)).await)
}

async fn append(State(lab): Shared, body: Bytes) -> Response {
    respond(lab.spawn(move |lab| lab.journal.append(&parse(&body)?).map(Json)).await)
}

async fn stored_record(State(lab): Shared, Path(run_id): Path<RunId>) -> Response {
    match lab.spawn(move |lab| lab.journal.stored_record(&run_id)).await.transpose() {
        Some(stored) => {
            respond(stored.map(|bytes| ([(header::CONTENT_TYPE, "application/json")], bytes)))
        }
        None => refuse(StatusCode::NOT_FOUND, "record_missing", "no such record"),
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body)
        .map_err(|error| Failure::new("invalid_json", format!("the body: {error}")))
}

fn respond(result: Result<impl IntoResponse, Failure>) -> Response {
    let status = |failure: &Failure| match failure.code.as_str() {
        "unknown_tool" => StatusCode::NOT_FOUND,
        "internal" | "journal_unavailable" => StatusCode::INTERNAL_SERVER_ERROR,
        _ => StatusCode::BAD_REQUEST,
    };
    result.map_err(|failure| (status(&failure), Json(failure))).into_response()
}
