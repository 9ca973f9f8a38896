//! Logging in by device code (RFC 8628) with PKCE (RFC 7636), and logging out.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sim_core::Failure;

use super::api::{Api, Member, read_json};
use super::config::{self, Config, Editor};
use super::tokens::{self, Endpoints};
use crate::providers::web::{self, Method, Reply, Request, Web};

const SCOPE: &str = "api-access openid profile email offline_access";
const SLOW_DOWN: Duration = Duration::from_secs(5);
const MIN_INTERVAL: Duration = Duration::from_millis(50);
/// Polling ends after this many faults of the network or the provider in a row.
const MAX_FAULTS: usize = 5;
/// Beyond this many seconds it is our clock that is wrong, and waiting would not help.
const MAX_CLOCK_LEAD: f64 = 30.0;

/// One host's entry in the login file.
pub struct Account<'a> {
    web: Web<'a>,
    pub host: String,
}

#[derive(Deserialize)]
struct AuthConfig {
    client_id: String,
    audience: String,
    well_known_endpoint: String,
}

#[derive(Deserialize)]
struct DeviceCode {
    #[serde(rename = "device_code")]
    secret: String,
    user_code: String,
    verification_uri: Option<String>,
    verification_uri_complete: Option<String>,
    expires_in: f64,
    interval: Option<f64>,
}

impl<'a> Account<'a> {
    /// With no `host`, the file's default. A bare name means HTTPS.
    pub fn new(web: Web<'a>, host: Option<&str>) -> Result<Self, Failure> {
        let host = match host {
            None => Config::read(web)?.default_host(),
            Some(host) if host.contains("://") => web::url(host, &[])?.into(),
            Some(name) => web::url(&format!("https://{name}"), &[])?.into(),
        };
        Ok(Self { web, host: host.trim_end_matches('/').to_owned() })
    }

    /// Lets `show` tell the user an address and a code, waits for their approval, and saves the
    /// login with this host as the default. No member is chosen yet.
    pub fn log_in(&self, show: &dyn Fn(&str, &str) -> Result<(), Failure>) -> Result<(), Failure> {
        let Self { web, ref host } = *self;
        // A file that cannot be saved is better found before the user goes to the browser.
        drop(Editor::open(web)?);
        let request = Request::new(Method::GET, web::url(host, &["auth_config"])?);
        let auth: AuthConfig = read_json(&web.read(&request)?)?;
        let endpoints = Endpoints::discover(web, &auth.well_known_endpoint)?;

        let mut random = [0; 48];
        getrandom::fill(&mut random).map_err(Failure::internal)?;
        let verifier = BASE64_URL_SAFE_NO_PAD.encode(random);
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
        let form = [
            ("client_id", auth.client_id.as_str()),
            ("audience", &auth.audience),
            ("scope", SCOPE),
            ("code_challenge_method", "S256"),
            ("code_challenge", &challenge),
        ];
        // Asking twice only leaves a code unused.
        let reply = web.read(&endpoints.post("device_authorization_endpoint", &form)?)?;
        let code: DeviceCode = read_json(&reply)?;
        let address = code.verification_uri_complete.as_ref().or(code.verification_uri.as_ref());
        show(address.ok_or_else(|| reply.unexpected("it has no address"))?, &code.user_code)?;

        let form = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:device_code"),
            ("client_id", &auth.client_id),
            ("device_code", &code.secret),
            ("code_verifier", &verifier),
        ];
        web::hide(&code.secret);
        web::hide(&verifier);
        let reply = self.await_approval(&endpoints.post("token_endpoint", &form)?, &code)?;
        let tokens = tokens::granted(&reply)?;
        if tokens["refresh_token"].is_null() {
            return Err(reply.unexpected("it has no refresh token"));
        }
        let entry = json!({
            "client_id": auth.client_id, "audience": auth.audience, "scope": SCOPE,
            "code_challenge_method": "S256", "code_verifyer_length": verifier.len(),
            "well_known_endpoint": auth.well_known_endpoint, "tokens": tokens, "team_member_id": null,
        });
        Editor::open(web)?.save(|config| {
            config.set_default_host(host);
            config.update(host, &entry);
        })?;
        let lead = issued_at(&tokens["access_token"]).map_or(0.0, |iat| iat - config::now());
        web.pause(Duration::from_secs_f64(lead.clamp(0.0, MAX_CLOCK_LEAD)))
    }

    fn await_approval(&self, poll: &Request, code: &DeviceCode) -> Result<Reply, Failure> {
        let interval = code.interval.unwrap_or(5.0).min(code.expires_in);
        let mut interval =
            Duration::try_from_secs_f64(interval).unwrap_or_default().max(MIN_INTERVAL);
        let (started, mut faults) = (Instant::now(), Vec::new());
        while started.elapsed().as_secs_f64() < code.expires_in {
            match self.web.send(poll) {
                Ok(reply) if reply.is_success() => return Ok(reply),
                Ok(reply) => match tokens::error_code(&reply).as_deref() {
                    Some("authorization_pending") => faults.clear(),
                    Some("slow_down") => interval = interval.saturating_add(SLOW_DOWN),
                    code if reply.status >= 500 || (reply.status == 429 && code.is_none()) => {
                        faults.push(reply.refusal(None));
                    }
                    _ => {
                        let cause = format!("the login was not approved ({})", reply.refusal(None));
                        return Err(config::not_logged_in(self.web, &cause));
                    }
                },
                Err(fault) => faults.push(fault.into()),
            }
            if let Some(last) = faults.get(MAX_FAULTS - 1) {
                return Err(last.clone());
            }
            self.web.pause(interval)?;
        }
        Err(config::not_logged_in(self.web, "the code expired before it was approved"))
    }

    /// The user's memberships of teams, at least one.
    pub fn members(&self) -> Result<Vec<Member>, Failure> {
        Api::new(self.web, self.host.clone()).members()
    }

    /// Makes this member the owner of what is submitted.
    pub fn set_member(&self, id: u64) -> Result<(), Failure> {
        let entry = json!({ "team_member_id": id });
        Editor::open(self.web)?.save(|config| config.update(&self.host, &entry))
    }

    pub fn is_logged_in(&self) -> Result<bool, Failure> {
        Ok(Config::read(self.web)?.login(&self.host).is_some())
    }

    /// Revokes the refresh token and forgets the tokens. They are forgotten even if the provider
    /// fails, and that failure is the value.
    pub fn log_out(&self) -> Result<Option<Failure>, Failure> {
        let editor = Editor::open(self.web)?;
        let login = tokens::login(self.web, &editor.config, &self.host)?;
        let form = [
            ("token", login.refresh_token.as_str()),
            ("client_id", &login.client_id),
            ("token_type_hint", "refresh_token"),
        ];
        let revoked = Endpoints::discover(self.web, &login.well_known_endpoint)
            .and_then(|endpoints| self.web.read(&endpoints.post("revocation_endpoint", &form)?));
        editor.save(|config| config.update(&self.host, &json!({ "tokens": null })))?;
        Ok(revoked.map_or_else(Some, |reply| (!reply.is_success()).then(|| reply.refusal(None))))
    }
}

/// The `iat` claim, if the token is a JWT.
fn issued_at(token: &Value) -> Option<f64> {
    let claims = token.as_str()?.split('.').nth(1)?.trim_end_matches('=');
    let claims: Value =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
    claims["iat"].as_f64()
}
