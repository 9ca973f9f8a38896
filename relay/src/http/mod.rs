//! The HTTP door, on loopback only: the Composer's files, and the API that the page calls.

mod api;
mod guard;

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use sim_core::Failure;
use tokio::net::TcpListener;

use crate::lab::Lab;
use crate::site;

/// A steady port keeps the page's origin, and with it what the browser stores for the page.
const USUAL_PORT: u16 = 8642;

pub struct Server {
    listener: TcpListener,
    router: Router,
    /// The page's address, with the secret in its fragment.
    pub url: String,
}

impl Server {
    /// With no port, takes the usual one if it is free, and otherwise any.
    pub async fn bind(lab: Arc<Lab>, port: Option<u16>) -> Result<Self, Failure> {
        site::require()?;
        let listener =
            match TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(USUAL_PORT))).await {
                Err(_) if port.is_none() => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await,
                bound => bound,
            };
        let listener = listener.map_err(|error| cannot_listen(&error))?;
        let address = listener.local_addr().map_err(|error| cannot_listen(&error))?;

        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(Failure::internal)?;
        let secret = hex::encode(secret);
        let url = format!("http://{address}/#secret={secret}");
        let api = api::routes(lab).layer(from_fn_with_state(Arc::from(secret), guard::secret));
        let router =
            Router::new().nest("/api", api).fallback(get(page)).layer(from_fn(guard::same_origin));
        Ok(Self { listener, router, url })
    }

    pub async fn run(self) -> Result<(), Failure> {
        axum::serve(self.listener, self.router).await.map_err(|error| cannot_listen(&error))
    }
}

fn cannot_listen(error: &io::Error) -> Failure {
    Failure::new(
        "cannot_listen",
        format!("cannot listen on that port: {error}; --port 0 picks a free one"),
    )
}

async fn page(uri: Uri) -> Response {
    let name = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        name => name,
    };
    match site::file(name) {
        Some(bytes) => {
            let kind = mime_guess::from_path(name).first_or_octet_stream();
            ([(header::CONTENT_TYPE, kind.as_ref())], bytes).into_response()
        }
        None => refuse(StatusCode::NOT_FOUND, "not_found", "no such file"),
    }
}

fn refuse(status: StatusCode, code: &str, message: &str) -> Response {
    (status, axum::Json(Failure::new(code, message))).into_response()
}
