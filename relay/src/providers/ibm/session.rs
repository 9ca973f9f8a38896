//! Requests to IBM Quantum under an account, with the token that IAM gives for its API key.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::Failure;

use super::account::{Account, no_login};
use crate::providers::web::{self, Fault, Method, Reply, Request, Web};

const API_VERSION: &str = "2026-04-15";
const IAM_URL: &str = "https://iam.cloud.ibm.com";
const MAX_TOKEN_SECONDS: f64 = 3600.0;
/// The share of a token's life after which a new one is fetched.
const RENEW_AT: f64 = 0.8;

/// It is kept only in memory, and all calls of this process share it.
static TOKEN: Mutex<Option<Token>> = Mutex::new(None);

struct Token {
    api_key: String,
    value: String,
    renew_at: Instant,
}

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub web: Web<'a>,
    pub account: &'a Account,
}

impl Session<'_> {
    pub fn request(&self, method: Method, path: &[&str]) -> Result<Request, Failure> {
        let request = Request::new(method, web::url(&self.account.api_url(), path)?);
        Ok(request
            .header("service-crn", &self.account.crn)
            .header("ibm-api-version", API_VERSION)
            .header("content-type", "application/json"))
    }

    pub fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, Failure> {
        self.fetch(&self.request(Method::GET, path)?)
    }

    /// The JSON of a read that must succeed.
    pub fn fetch<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        self.successful(self.read(request)?)?.json()
    }

    pub fn read(&self, request: &Request) -> Result<Reply, Failure> {
        Ok(self.signed(request, &|request| self.web.read(request).map_err(Fault::Unknown))?)
    }

    pub fn send(&self, request: &Request) -> Result<Reply, Fault> {
        self.signed(request, &|request| self.web.send(request))
    }

    pub fn successful(&self, reply: Reply) -> Result<Reply, Failure> {
        if reply.is_success() { Ok(reply) } else { Err(self.refusal(&reply)) }
    }

    pub fn refusal(&self, reply: &Reply) -> Failure {
        let mut failure = reply.refusal(reason(reply));
        if matches!(reply.status, 401 | 403) {
            let origin = &self.account.origin;
            failure.message = format!("{failure}; check the API key and the CRN in {origin}");
        }
        failure
    }

    /// A request that got 401 had no effect, so even a write can be repeated with a new token.
    fn signed(
        &self,
        request: &Request,
        send: &dyn Fn(&Request) -> Result<Reply, Fault>,
    ) -> Result<Reply, Fault> {
        let token = self.token(None).map_err(Fault::NotSent)?;
        let reply = send(&request.clone().bearer(&token))?;
        if reply.status != 401 {
            return Ok(reply);
        }
        send(&request.clone().bearer(&self.token(Some(&token)).map_err(Fault::NotSent)?))
    }

    fn token(&self, rejected: Option<&str>) -> Result<String, Failure> {
        let mut kept = self.lock_token()?;
        let usable = kept.take().filter(|token| {
            token.api_key == self.account.api_key
                && Instant::now() < token.renew_at
                && rejected != Some(&token.value)
        });
        Ok(kept.insert(usable.map_or_else(|| self.exchange_key(), Ok)?).value.clone())
    }

    /// Waits for another call's exchange in a way that can be cancelled.
    fn lock_token(&self) -> Result<MutexGuard<'static, Option<Token>>, Failure> {
        loop {
            match TOKEN.try_lock() {
                Ok(kept) => return Ok(kept),
                Err(TryLockError::Poisoned(kept)) => return Ok(kept.into_inner()),
                Err(TryLockError::WouldBlock) => self.web.pause(Duration::from_millis(1))?,
            }
        }
    }

    fn exchange_key(&self) -> Result<Token, Failure> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: String,
            expires_in: Option<f64>,
        }
        let api_key = self.account.api_key.clone();
        let base = web::variable("KETLAB_IAM_URL").unwrap_or_else(|| IAM_URL.to_owned());
        let url = web::url(base.trim_end_matches("/identity/token"), &["identity", "token"])?;
        let form = [("grant_type", "urn:ibm:params:oauth:grant-type:apikey"), ("apikey", &api_key)];
        let asked = Instant::now();
        // An exchange spends nothing, so it is repeated like a read.
        let reply = self.web.read(&Request::new(Method::POST, url).form(&form))?;
        if matches!(reply.status, 400 | 401 | 403) {
            let (origin, reason) = (&self.account.origin, reason(&reply));
            let reason = reason.unwrap_or_else(|| format!("status {}", reply.status));
            return Err(no_login(&format!("IBM Cloud refused the API key in {origin} ({reason})")));
        }
        let grant: Grant = self.successful(reply)?.secret_json()?;
        web::hide(&grant.access_token);
        let life = grant.expires_in.unwrap_or(MAX_TOKEN_SECONDS).clamp(0.0, MAX_TOKEN_SECONDS);
        let renew_at = asked + Duration::from_secs_f64(RENEW_AT * life);
        Ok(Token { api_key, value: grant.access_token, renew_at })
    }
}

/// The words of an error from the API or from IAM.
fn reason(reply: &Reply) -> Option<String> {
    let body: Value = reply.json().ok()?;
    let reason = match body["errors"].as_array() {
        Some(errors) => {
            let explain =
                |error: &Value| explanation(&error["message"], &error["code"], &error["solution"]);
            errors.iter().map(explain).collect::<Vec<_>>().join("; ")
        }
        None => explanation(&body["errorMessage"], &body["errorCode"], &Value::Null),
    };
    Some(reason).filter(|reason| !reason.is_empty())
}

/// `message [code] solution`, of which any part may be missing.
pub fn explanation(message: &Value, code: &Value, solution: &Value) -> String {
    let parts = [words(message), words(code).map(|code| format!("[code {code}]")), words(solution)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// A string that is not empty, or a number as text.
pub fn words(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
