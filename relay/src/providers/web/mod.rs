//! The one HTTP client for every service.
//!
//! Calls block, and end soon after the tool call that made them is cancelled. A read is repeated
//! after a passing fault. A write is sent once, and its [`Fault`] tells whether it may have arrived.
//! Redirects are not followed, so credentials reach only the host that they were meant for.

mod reply;
mod request;
mod secrets;

use std::error::Error;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use reqwest::RequestBuilder;
use reqwest::header::{HeaderMap, RETRY_AFTER};
pub use reqwest::{Method, Url};
use sim_core::sim::Progress;
use sim_core::{Ceiling, Ceilings, Failure, Host};

pub use reply::Reply;
pub use request::{Request, url, variable};
pub use secrets::{hide, scrub};

/// Ten million shots, the most that a job may have, come to less than this.
pub const MAX_REPLY_BYTES: usize = 256 << 20;
const MAX_ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// How often a wait looks whether the call was cancelled.
const GLANCE: Duration = Duration::from_millis(50);

/// See [`Web::see_through`].
pub struct Step {
    _counted: Arc<()>,
}

static UNDER_WAY: LazyLock<Arc<()>> = LazyLock::new(Arc::default);

/// Waits for every [`Step`]. Call it before the process ends, once its calls are cancelled.
pub fn finish_steps() {
    while Arc::strong_count(&UNDER_WAY) > 1 {
        std::thread::sleep(GLANCE);
    }
}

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
        Self { go_on: host.progress(), ..Self::for_command(service, host.ceilings()) }
    }

    /// For a command that is no tool call, and that only a signal stops.
    pub fn for_command(service: &'static str, ceilings: &Ceilings) -> Self {
        let seconds = |ceiling| Duration::from_secs(ceilings.get(ceiling));
        let timeout = seconds(Ceiling::REQUEST_SECONDS).min(seconds(Ceiling::SECONDS));
        Self { service, go_on: &|_, _| true, timeout }
    }

    /// With a timeout of at most `limit`.
    pub fn within(self, limit: Duration) -> Self {
        Self { timeout: self.timeout.min(limit), ..self }
    }

    /// For a step that must be finished even if the call is cancelled.
    pub fn uninterrupted(self) -> Self {
        Self { go_on: &|_, _| true, ..self }
    }

    /// Starts a step whose outcome must be learnt, such as queuing a job, unless the call is already
    /// cancelled. Nothing interrupts the `Web` that it gives, and the process waits for the [`Step`].
    pub fn see_through(self) -> Result<(Self, Step), Failure> {
        let step = Step { _counted: Arc::clone(&UNDER_WAY) };
        self.check_go_on()?;
        Ok((self.uninterrupted(), step))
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
            let wait = self.backoff(attempt).max(asked.unwrap_or_default());
            if attempt == MAX_ATTEMPTS || !self.has_time(started, wait) {
                return outcome;
            }
            self.pause(wait)?;
            attempt += 1;
        }
    }

    /// The wait after the `attempt`th try, counted from 1. A short timeout shortens it too.
    pub fn backoff(&self, attempt: u32) -> Duration {
        FIRST_BACKOFF.min(self.timeout / 50) * (1 << (attempt.clamp(1, MAX_ATTEMPTS) - 1))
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
