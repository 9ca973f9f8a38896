//! What keeps other sites in the same browser, and other users of the machine, away from the API.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::Response;
use constant_time_eq::constant_time_eq;

use super::refuse;

const POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; \
    style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'";

const RESPONSE_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// Refuses a `Host` that is not loopback, which is how DNS rebinding shows, and any `Origin` but the
/// page's own. The port is free, so that an SSH tunnel works.
pub async fn same_origin(request: Request, next: Next) -> Response {
    let host =
        request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let is_loopback =
        |name: Authority| matches!(name.host(), "127.0.0.1" | "localhost") && !host.contains('@');
    if !host.parse().is_ok_and(is_loopback) {
        return refuse(
            StatusCode::FORBIDDEN,
            "foreign_host",
            "the Host header must be 127.0.0.1 or localhost",
        );
    }
    if request
        .headers()
        .get_all(header::ORIGIN)
        .iter()
        .any(|origin| *origin != format!("http://{host}"))
    {
        return refuse(
            StatusCode::FORBIDDEN,
            "foreign_origin",
            "only the relay's own page may call it",
        );
    }
    let mut response = next.run(request).await;
    response
        .headers_mut()
        .extend(RESPONSE_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub async fn secret(State(secret): State<Arc<str>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION);
    let given = given.and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if given.is_some_and(|given| constant_time_eq(given, secret.as_bytes())) {
        return next.run(request).await;
    }
    let message = "the relay's secret is missing or wrong; open the address that `ketlab` printed";
    refuse(StatusCode::UNAUTHORIZED, "wrong_secret", message)
}
