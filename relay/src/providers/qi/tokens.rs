//! The identity provider, and the rotation of tokens.
//!
//! A refresh token works once, and a second use ends the login for every process. So the file is
//! the only copy, a refresh happens under a lock, and its result is saved before anything uses it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use sim_core::Failure;

use super::api::read_json;
use super::config::{self, Config, Editor, Login};
use crate::providers::web::{self, Method, Reply, Request, Web};

/// How long the SDK gets to save a pair, if it turns out to have refreshed just before us.
const SDK_GRACE: Duration = Duration::from_millis(200);

/// The identity provider's endpoints.
pub struct Endpoints(Value, Reply);

impl Endpoints {
    pub fn discover(web: Web, well_known_endpoint: &str) -> Result<Self, Failure> {
        let reply = web.read(&Request::new(Method::GET, web::url(well_known_endpoint, &[])?))?;
        Ok(Self(read_json(&reply)?, reply))
    }

    /// A form for the endpoint `name`.
    pub fn post(&self, name: &str, fields: &[(&str, &str)]) -> Result<Request, Failure> {
        let url = self.0[name].as_str().ok_or_else(|| self.1.unexpected(format!("no {name}")))?;
        Ok(Request::new(Method::POST, web::url(url, &[])?).form(fields))
    }
}

/// The `error` code in a reply of the identity provider.
pub fn error_code(reply: &Reply) -> Option<String> {
    Some(reply.json::<Value>().ok()?["error"].as_str()?.to_owned())
}

/// The fields for the file's `tokens`, from a reply of the token endpoint. With no `refresh_token`
/// in the reply they have none, so the old one stays.
pub fn granted(reply: &Reply) -> Result<Value, Failure> {
    #[derive(Deserialize)]
    struct Grant {
        access_token: String,
        refresh_token: Option<String>,
        #[serde(default)]
        expires_in: Value,
    }
    let grant: Grant = reply.secret_json()?;
    web::hide(&grant.access_token);
    // The SDK reads only a whole number.
    let expires_in = grant.expires_in.as_f64().map_or(3600, |seconds| seconds as u64);
    let mut tokens = json!({
        "access_token": grant.access_token, "expires_in": expires_in, "generated_at": config::now(),
    });
    if let Some(refresh_token) = grant.refresh_token.filter(|token| !token.is_empty()) {
        web::hide(&refresh_token);
        tokens["refresh_token"] = refresh_token.into();
    }
    Ok(tokens)
}

pub fn login(web: Web, config: &Config, host: &str) -> Result<Login, Failure> {
    config.login(host).ok_or_else(|| config::no_login(web, host))
}

/// An access token for `host` that has not ended and is not the `refused` one.
pub fn access_token(web: Web, host: &str, refused: Option<&str>) -> Result<String, Failure> {
    let is_usable = |login: &Login| login.is_fresh && refused != Some(&login.access_token);
    let first = login(web, &Config::read(web)?, host)?;
    if is_usable(&first) {
        return Ok(first.access_token);
    }
    let endpoints = Endpoints::discover(web, &first.well_known_endpoint)?;
    let editor = Editor::open(web)?;
    let mut current = login(web, &editor.config, host)?;
    for _ in 0..2 {
        if is_usable(&current) {
            return Ok(current.access_token);
        }
        let form = [
            ("grant_type", "refresh_token"),
            ("client_id", &current.client_id),
            ("refresh_token", &current.refresh_token),
        ];
        let request = endpoints.post("token_endpoint", &form)?;
        let (steadfast, step) = web.see_through()?;
        let reply = steadfast.send(&request)?;
        if reply.is_success() {
            let tokens = granted(&reply)?;
            editor.save(|config| config.update(host, &json!({ "tokens": tokens })))?;
            return Ok(tokens["access_token"].as_str().unwrap_or_default().to_owned());
        }
        drop(step);
        if reply.is_passing_fault() {
            return Err(reply.refusal(None));
        }
        if error_code(&reply).is_none_or(|code| code != "invalid_grant") {
            let cause = format!("the login was not renewed ({})", reply.refusal(None));
            return Err(config::not_logged_in(web, &cause));
        }
        web.pause(SDK_GRACE)?;
        let spent = std::mem::replace(&mut current, login(web, &Config::read(web)?, host)?);
        if spent.refresh_token == current.refresh_token {
            break;
        }
    }
    Err(config::not_logged_in(web, "the login has ended (invalid_grant), so log in again"))
}
