//! The identity provider: a device flow with PKCE, and refresh tokens that work once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Request, Response};

/// Every token holds this, so one search finds any leak.
pub const SECRET_MARK: &str = "qi-secret-";
pub const CLIENT_ID: &str = "stand-in-client";
pub const AUDIENCE: &str = "compute-job-manager";
pub const SCOPE: &str = "api-access openid profile email offline_access";

#[derive(Default)]
pub struct Identity {
    /// The errors that the device flow's polls get before the user approves.
    pub poll_errors: VecDeque<&'static str>,
    /// How many seconds the provider's clock is ahead.
    pub clock_lead: u64,
    /// Whether a refresh leaves the refresh token as it is, and out of its reply.
    pub keeps_refresh_token: bool,
    /// How often a spent refresh token was tried. Each time ends every login, as at Auth0.
    pub reuses: usize,
    issued: usize,
    /// Each access token with its `iat`, or with none once it has expired.
    access_tokens: BTreeMap<String, Option<u64>>,
    refresh_tokens: BTreeSet<String>,
    /// By device code.
    challenges: BTreeMap<String, String>,
}

impl Identity {
    /// Ends every access token, sooner than its holder expects.
    pub fn expire(&mut self) {
        self.access_tokens.values_mut().for_each(|iat| *iat = None);
    }

    /// Whether a refresh with this token would work.
    pub fn honours(&self, refresh_token: &str) -> bool {
        self.refresh_tokens.contains(refresh_token)
    }

    /// A new pair, as the token endpoint gives it.
    pub fn issue(&mut self) -> Value {
        self.issued += 1;
        let part = |json: Value| BASE64_URL_SAFE_NO_PAD.encode(json.to_string());
        let iat = now() as u64 + self.clock_lead;
        let claims = part(json!({ "iat": iat, "jti": self.issued }));
        let header = part(json!({ "alg": "RS256", "typ": "JWT" }));
        let access = format!("{header}.{claims}.{SECRET_MARK}signatureA");
        let refresh = format!("{SECRET_MARK}refresh-{}.", self.issued);
        self.access_tokens.insert(access.clone(), Some(iat));
        self.refresh_tokens.insert(refresh.clone());
        json!({ "access_token": access, "refresh_token": refresh, "expires_in": 3600, "token_type": "Bearer" })
    }

    /// The API's refusal of a request's token, if any.
    pub(super) fn check(&self, request: &Request) -> Result<(), (u16, &'static str)> {
        match request.bearer().and_then(|token| self.access_tokens.get(token)) {
            None => Err((401, "Not authenticated")),
            Some(None) => Err((403, "Signature has expired")),
            Some(&Some(iat)) if iat > now() as u64 => Err((403, "The token is not yet valid")),
            Some(_) => Ok(()),
        }
    }

    pub(super) fn answer(&mut self, request: &Request) -> Response {
        match self.serve(request) {
            Ok(reply) => Response::json(200, &reply),
            Err(error) => Response::json(
                403,
                &json!({ "error": error, "error_description": format!("The stand-in says {error}.") }),
            ),
        }
    }

    fn serve(&mut self, request: &Request) -> Result<Value, &'static str> {
        let origin = format!("http://{}", request.header("host").unwrap());
        let form = request.form();
        let field = |name: &str| form.get(name).map_or("", String::as_str);
        let require = |holds: bool, error| if holds { Ok(()) } else { Err(error) };
        // The API's tokens have no business here.
        require(request.bearer().is_none(), "invalid_request")?;
        if request.is("GET /.well-known/openid-configuration") {
            return Ok(json!({
                "issuer": origin,
                "token_endpoint": format!("{origin}/oauth/token"),
                "device_authorization_endpoint": format!("{origin}/oauth/device/code"),
                "revocation_endpoint": format!("{origin}/oauth/revoke"),
            }));
        }
        require(
            request.method == "POST" && field("client_id") == CLIENT_ID,
            "unauthorized_client",
        )?;
        match (request.path.as_str(), field("grant_type")) {
            ("/oauth/device/code", "") => {
                let fixed = ["audience", "scope", "code_challenge_method"].map(field);
                require(fixed == [AUDIENCE, SCOPE, "S256"], "invalid_request")?;
                let code = format!("{SECRET_MARK}device-{}.", self.challenges.len());
                self.challenges.insert(code.clone(), field("code_challenge").to_owned());
                Ok(json!({
                    "device_code": code, "user_code": "ABCD-EFGH", "expires_in": 900, "interval": 0,
                    "verification_uri": format!("{origin}/activate"),
                    "verification_uri_complete": format!("{origin}/activate?user_code=ABCD-EFGH"),
                }))
            }
            ("/oauth/token", "urn:ietf:params:oauth:grant-type:device_code") => {
                let challenge =
                    self.challenges.get_mut(field("device_code")).ok_or("invalid_grant")?;
                let verifier = field("code_verifier");
                let hash = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier));
                require(
                    (43..=128).contains(&verifier.len()) && hash == *challenge,
                    "invalid_grant",
                )?;
                self.poll_errors.pop_front().map_or(Ok(()), Err)?;
                challenge.clear();
                Ok(self.issue())
            }
            ("/oauth/token", "refresh_token") => self.refresh(field("refresh_token")),
            ("/oauth/revoke", "") => {
                require(field("token_type_hint") == "refresh_token", "invalid_request")?;
                self.refresh_tokens.remove(field("token"));
                Ok(json!({}))
            }
            _ => Err("unsupported_grant_type"),
        }
    }

    fn refresh(&mut self, token: &str) -> Result<Value, &'static str> {
        if !self.honours(token) {
            self.reuses += 1;
            self.refresh_tokens.clear();
            return Err("invalid_grant");
        }
        let mut pair = self.issue();
        if self.keeps_refresh_token {
            pair.as_object_mut().unwrap().remove("refresh_token");
        } else {
            self.refresh_tokens.remove(token);
        }
        Ok(pair)
    }
}

/// In Unix seconds.
pub fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}
