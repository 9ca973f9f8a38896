//! A request, and the client that may send it: HTTPS to any host, plain HTTP to loopback alone.

use std::fmt::Display;
use std::sync::LazyLock;

use reqwest::header::ACCEPT;
use reqwest::{Client, ClientBuilder, RequestBuilder, redirect};
use serde_json::Value;
use sim_core::Failure;
use tokio::runtime::{self, Runtime};

use super::{Method, Url, hide, root_cause, scrub};

/// `base`, then each of `segments` escaped. An empty last segment gives a trailing slash.
pub fn url(base: &str, segments: &[&str]) -> Result<Url, Failure> {
    let bad = |problem: &dyn Display| {
        Failure::new("bad_url", scrub(&format!("the service address `{base}` {problem}")))
    };
    let mut url = Url::parse(base.trim()).map_err(|error| bad(&format!("is no URL: {error}")))?;
    // A URL drops tabs and line breaks, and dots lead out of their folder.
    let is_unsafe = |text: &str| matches!(text, "." | "..") || text.contains(char::is_control);
    if let Some(segment) = segments.iter().find(|segment| is_unsafe(segment)) {
        return Err(Failure::new(
            "invalid_argument",
            format!("{segment:?} is not an id or a name"),
        ));
    }
    if !segments.is_empty() {
        url.path_segments_mut().map_err(|()| bad(&"has no host"))?.pop_if_empty().extend(segments);
    }
    Ok(url)
}

/// An environment variable, trimmed. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

#[derive(Clone)]
pub struct Request {
    method: Method,
    url: Url,
    headers: Vec<(&'static str, String)>,
    body: Body,
}

#[derive(Clone)]
enum Body {
    None,
    Json(Value),
    Form(Vec<(String, String)>),
}

impl Request {
    pub fn new(method: Method, url: Url) -> Self {
        Self { method, url, headers: Vec::new(), body: Body::None }
    }

    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// Also [`hide`]s the token.
    pub fn bearer(self, token: &str) -> Self {
        hide(token);
        self.header("authorization", &format!("Bearer {token}"))
    }

    pub fn json(self, body: Value) -> Self {
        Self { body: Body::Json(body), ..self }
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let fields = fields.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Self { body: Body::Form(fields.collect()), ..self }
    }

    /// The request as errors name it.
    pub(super) fn label(&self) -> String {
        format!("{} {}{}", self.method, self.url.origin().ascii_serialization(), self.url.path())
    }

    /// The runtime and each client are made at their first use, so that starting ketlab costs nothing.
    pub(super) fn prepare(&self) -> Result<(&'static Runtime, RequestBuilder), &'static str> {
        static RUNTIME: LazyLock<Result<Runtime, String>> = LazyLock::new(|| {
            let runtime =
                runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
            runtime.map_err(|error| error.to_string())
        });
        static PLAIN: LazyLock<Result<Client, String>> =
            LazyLock::new(|| client(Client::builder().no_proxy().tls_certs_only([])));
        static SECURE_LOCAL: LazyLock<Result<Client, String>> =
            LazyLock::new(|| client(Client::builder().no_proxy()));
        static SECURE: LazyLock<Result<Client, String>> =
            LazyLock::new(|| client(Client::builder()));

        let client = match (self.url.scheme(), is_loopback(&self.url)) {
            ("http", true) => &PLAIN,
            ("https", true) => &SECURE_LOCAL,
            ("https", false) => &SECURE,
            _ => {
                return Err(
                    "not sent, as the address must be HTTPS (plain HTTP is for loopback alone)",
                );
            }
        };
        let client = client.as_ref().map_err(String::as_str)?;
        let mut built = client.request(self.method.clone(), self.url.clone());
        for (name, value) in &self.headers {
            if !value.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
                return Err(
                    "not sent, as a credential holds a line break or a character that is not ASCII",
                );
            }
            built = built.header(*name, value);
        }
        built = match &self.body {
            Body::None => built,
            Body::Json(body) => built.json(body),
            Body::Form(fields) => built.form(fields),
        };
        Ok((RUNTIME.as_ref().map_err(String::as_str)?, built.header(ACCEPT, "application/json")))
    }
}

fn client(builder: ClientBuilder) -> Result<Client, String> {
    let builder = builder.user_agent(concat!("ketlab/", env!("CARGO_PKG_VERSION")));
    builder.redirect(redirect::Policy::none()).build().map_err(|error| root_cause(&error))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}
