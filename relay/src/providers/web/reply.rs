//! A service's reply, as JSON or as the failure that it stands for.

use std::fmt::Display;
use std::time::Duration;

use serde::de::DeserializeOwned;
use sim_core::Failure;

use super::secrets::{scrub, scrub_json};

/// The most characters of a service's words that an error quotes.
const MAX_QUOTE: usize = 1000;

pub struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub(super) body: Vec<u8>,
    pub(super) service: &'static str,
    pub(super) label: String,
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
        scrub_json(&mut value);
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
