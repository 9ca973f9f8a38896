//! The one HTTP client for every service.
//!
//! Calls block, and end soon after the tool call that made them is cancelled. A read is repeated
//! after a passing fault. A write is sent once, and its [`Fault`] tells whether it may have arrived.
//! Redirects are not followed, so credentials reach only the host that they were meant for.

use std::error::Error;
use std::fmt::Display;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use reqwest::header::{ACCEPT, HeaderMap, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, RequestBuilder, redirect};
pub use reqwest::{Method, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::sim::Progress;
use sim_core::{Ceiling, Failure, Host};
use tokio::runtime::{self, Runtime};

/// Ten million shots, the most that a job may have, come to less than this.
pub const MAX_REPLY_BYTES: usize = 256 << 20;
const MAX_ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// How often a wait looks whether the call was cancelled.
const GLANCE: Duration = Duration::from_millis(50);
/// The most characters of a service's words that an error quotes.
const MAX_QUOTE: usize = 1000;

/// One tool call's way to one service.
#[derive(Clone, Copy)]
pub struct Web<'a> {
    service: &'static str,
    go_on: Progress<'a>,
    timeout: Duration,
}

/// Why a request has no reply.
#[derive(Debug)]
pub enum Fault {
    /// It never left, so it had no effect.
    NotSent(Failure),
    /// It may have taken effect.
    Unknown(Failure),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let (Fault::NotSent(failure) | Fault::Unknown(failure)) = fault;
        failure
    }
}

impl<'a> Web<'a> {
    /// `service` is the name that errors give it.
    pub fn new(service: &'static str, host: &'a dyn Host) -> Self {
        let timeout = Duration::from_secs(host.ceilings().get(Ceiling::REQUEST_SECONDS));
        Self { service, go_on: host.progress(), timeout }
    }

    /// With a timeout of at most `limit`.
    pub fn within(self, limit: Duration) -> Self {
        Self { timeout: self.timeout.min(limit), ..self }
    }

    /// For a step that must be finished even if the call is cancelled.
    pub fn uninterrupted(self) -> Self {
        Self { go_on: &|_, _| true, ..self }
    }

    /// Sends a request that is safe to repeat, until a reply is neither 429 nor 5xx or the attempts
    /// are used up. The last reply is returned whatever its status.
    pub fn read(&self, request: &Request) -> Result<Reply, Failure> {
        let (started, mut attempt) = (Instant::now(), 1);
        loop {
            let outcome = self.send(request).map_err(Failure::from);
            let asked = match &outcome {
                Ok(reply) if reply.is_passing_fault() => reply.retry_after,
                Err(failure) if matches!(&*failure.code, "timeout" | "unreachable") => None,
                _ => return outcome,
            };
            let wait = backoff(attempt).max(asked.unwrap_or_default());
            if attempt == MAX_ATTEMPTS || !self.has_time(started, wait) {
                return outcome;
            }
            self.pause(wait)?;
            attempt += 1;
        }
    }

    /// Whether work that began at `started` may `wait` and try again: for up to two timeouts.
    pub fn has_time(&self, started: Instant, wait: Duration) -> bool {
        started.elapsed().saturating_add(wait) < self.timeout.saturating_mul(2)
    }

    /// Sends a request once. A 5xx reply to a write leaves open whether it took effect.
    pub fn send(&self, request: &Request) -> Result<Reply, Fault> {
        self.check_go_on().map_err(Fault::NotSent)?;
        let (runtime, built) = request.prepare().map_err(|cause| {
            Fault::NotSent(self.failure("bad_request", format!("{}: {cause}", request.label())))
        })?;
        let (sender, receiver) = mpsc::channel();
        let task = runtime.spawn(async move { _ = sender.send(exchange(built).await) });
        let started = Instant::now();
        let failure = loop {
            match receiver.recv_timeout(GLANCE) {
                Ok(Ok((status, headers, body))) => {
                    let (service, label) = (self.service, request.label());
                    let retry_after = retry_after(&headers);
                    return Ok(Reply { status, retry_after, body, service, label });
                }
                Ok(Err(broken)) => return Err(self.fault(request, broken)),
                Err(RecvTimeoutError::Disconnected) => break Failure::internal("a request died"),
                Err(RecvTimeoutError::Timeout) if started.elapsed() >= self.timeout => {
                    let (label, seconds) = (request.label(), self.timeout.as_secs_f64());
                    let advice =
                        format!("try again later, or raise --{}", Ceiling::REQUEST_SECONDS.flag());
                    break self.failure(
                        "timeout",
                        format!("{label} timed out after {seconds} s; {advice}"),
                    );
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Err(cancelled) = self.check_go_on() {
                break cancelled;
            }
        };
        task.abort();
        Err(Fault::Unknown(failure))
    }

    /// Waits, unless the call is cancelled first.
    pub fn pause(&self, duration: Duration) -> Result<(), Failure> {
        let started = Instant::now();
        loop {
            self.check_go_on()?;
            match duration.checked_sub(started.elapsed()) {
                Some(left) => std::thread::sleep(left.min(GLANCE)),
                None => return Ok(()),
            }
        }
    }

    /// A failure that is led by the service's name and holds no secret.
    pub fn failure(&self, code: &str, problem: impl Display) -> Failure {
        Failure::new(code, scrub(&format!("{}: {problem}", self.service)))
    }

    fn check_go_on(&self) -> Result<(), Failure> {
        let go_on = (self.go_on)(0, 0);
        go_on.then_some(()).ok_or_else(|| Failure::new("cancelled", "the call was cancelled"))
    }

    fn fault(&self, request: &Request, broken: Broken) -> Fault {
        let label = request.label();
        match broken {
            Broken::TooLarge => {
                let problem = format!("the reply to {label} is over {} MiB", MAX_REPLY_BYTES >> 20);
                Fault::Unknown(self.failure("bad_reply", problem))
            }
            Broken::Network(error) if error.is_connect() => {
                let problem = format!("cannot connect for {label}: {}", root_cause(&error));
                Fault::NotSent(self.failure("unreachable", problem))
            }
            Broken::Network(error) => {
                let problem = format!("the reply to {label} was lost: {}", root_cause(&error));
                Fault::Unknown(self.failure("unreachable", problem))
            }
        }
    }
}

/// The wait after the `attempt`th try, counted from 1.
pub fn backoff(attempt: u32) -> Duration {
    FIRST_BACKOFF * (1 << (attempt.clamp(1, MAX_ATTEMPTS) - 1))
}

/// `base`, then each of `segments` escaped. An empty last segment gives a trailing slash.
pub fn url(base: &str, segments: &[&str]) -> Result<Url, Failure> {
    let bad = |problem: &dyn Display| {
        Failure::new("bad_url", scrub(&format!("the service address `{base}` {problem}")))
    };
    let mut url = Url::parse(base.trim()).map_err(|error| bad(&format!("is no URL: {error}")))?;
    if let Some(dots) = segments.iter().find(|segment| matches!(segment.trim(), "." | "..")) {
        return Err(Failure::new("invalid_argument", format!("`{dots}` is not an id or a name")));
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
    fn label(&self) -> String {
        format!("{} {}{}", self.method, self.url.origin().ascii_serialization(), self.url.path())
    }

    /// The runtime and each client are made at their first use, so that starting ketlab costs nothing.
    fn prepare(&self) -> Result<(&'static Runtime, RequestBuilder), &'static str> {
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

enum Broken {
    Network(reqwest::Error),
    TooLarge,
}

async fn exchange(request: RequestBuilder) -> Result<(u16, HeaderMap, Vec<u8>), Broken> {
    let mut response = request.send().await.map_err(Broken::Network)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Broken::Network)? {
        let still_to_come = response.content_length().unwrap_or(0) as usize;
        if (body.len() + chunk.len()).saturating_add(still_to_come) > MAX_REPLY_BYTES {
            return Err(Broken::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok((response.status().as_u16(), std::mem::take(response.headers_mut()), body))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

pub struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    body: Vec<u8>,
    service: &'static str,
    label: String,
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the same request might do better later.
    pub fn is_passing_fault(&self) -> bool {
        self.status == 429 || self.status >= 500
    }

    /// The body, without secrets.
    pub fn text(&self) -> String {
        scrub(&String::from_utf8_lossy(&self.body))
    }

    /// The body as JSON, whatever the status, without any secret that the service echoed.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        let mut value = serde_json::from_slice(&self.body)
            .map_err(|_| self.unexpected(format!("it is not JSON: {}", quote(&self.text()))))?;
        scrub_value(&mut value, &secrets());
        T::deserialize(value).map_err(|error| self.unexpected(quote(&error.to_string())))
    }

    /// The JSON of a reply that brings new secrets. Its errors quote nothing from it.
    pub fn secret_json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body)
            .map_err(|_| self.unexpected("it is not JSON with the fields that a token has"))
    }

    /// The failure for a reply that is not what the service should give.
    pub fn unexpected(&self, problem: impl Display) -> Failure {
        let Self { service, label, status, .. } = self;
        let message = format!("{service}: cannot read the {status} reply to {label}: {problem}");
        Failure::new("bad_reply", scrub(&message))
    }

    /// The failure for an error status. It quotes the service's `reason`, or else the body.
    pub fn refusal(&self, reason: Option<String>) -> Failure {
        let Self { service, label, status, .. } = self;
        let (code, advice) = match (status, self.retry_after) {
            (429, Some(wait)) => {
                ("rate_limited", format!("; try again in {:.0} s", wait.as_secs_f64().ceil()))
            }
            (429, None) => ("rate_limited", "; try again later".to_owned()),
            (500.., _) => ("service_error", "; try again later".to_owned()),
            (300..400, _) => ("refused", "; ketlab follows no redirect".to_owned()),
            (404, _) => ("not_found", String::new()),
            _ => ("refused", String::new()),
        };
        let reason = quote(&reason.map_or_else(|| self.text(), |reason| scrub(&reason)));
        Failure::new(code, scrub(&format!("{service}: {label} gave {status}: {reason}{advice}")))
    }
}

/// On one line, and cut short.
fn quote(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    let line: String = words.skip(1).take(MAX_QUOTE).collect();
    if line.is_empty() { "(no text)".to_owned() } else { line }
}

static SECRETS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Keeps a token or key out of everything that this process takes from a reply or puts in an error.
pub fn hide(secret: &str) {
    let mut secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
    // Anything shorter is no credential, and would match ordinary words.
    if secret.len() >= 5 && !secrets.iter().any(|known| known == secret) {
        secrets.push(secret.to_owned());
        // One secret may hold another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }
}

fn secrets() -> Vec<String> {
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// `text` without anything that was given to [`hide`].
pub fn scrub(text: &str) -> String {
    let mut text = text.to_owned();
    scrub_string(&mut text, &secrets());
    text
}

fn scrub_string(text: &mut String, secrets: &[String]) {
    for secret in secrets {
        if text.contains(secret) {
            *text = text.replace(secret, "[hidden]");
        }
    }
}

fn scrub_value(value: &mut Value, secrets: &[String]) {
    match value {
        Value::String(text) => scrub_string(text, secrets),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub_value(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| scrub_value(field, secrets)),
        _ => {}
    }
}
