//! IBM Quantum and IBM Cloud's IAM.
//!
//! | Device | Qubits | Entangler | Queue |
//! |---|---|---|---|
//! | `standin_eagle` | 28 | `ecr`, one way round | 40 |
//! | `standin_heron` | 156 | `cz` | 12 |
//! | `standin_paused` | 156 | `cz` | 0, and it takes no work |
//! | `standin_small` | 5, in a line | `cz` | 3 |
//!
//! All but the last have dead couplers, such as 4-5. A job runs without noise as soon as it is
//! accepted, unless [`Settings::hold_jobs`] is set, and fails then if it is not an ISA circuit.

mod chip;
mod sampler;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::{Request, Response, Server};
use chip::Chip;

pub const API_KEY: &str = "stand-in-secret-api-key";
pub const CRN: &str = "crn:v1:bluemix:public:quantum-computing:us-east:a/0123:4567::";
/// Every access token starts with this, the header of a JWT. IBM's SDK reads the claims after it.
pub const TOKEN_PREFIX: &str = "eyJhbGciOiJSUzI1NiJ9.";
const API_VERSION: &str = "2026-04-15";
const MAX_SHOTS: u64 = 10_000_000;

pub struct Ibm {
    /// Its paths start with `/api/v1`.
    pub api: Server,
    pub iam: Server,
    state: Arc<Mutex<State>>,
}

pub struct Settings {
    /// New jobs stay queued until [`Ibm::finish_jobs`].
    pub hold_jobs: bool,
    /// Results come as for a job that Qiskit sent, whatever the job asked for.
    pub qiskit_encoding: bool,
    pub token_seconds: u64,
    pub jobs_per_minute: usize,
}

struct State {
    settings: Settings,
    chips: Vec<Chip>,
    /// Each token, and when it ends.
    tokens: Vec<(String, Instant)>,
    jobs: Vec<Job>,
}

struct Job {
    id: String,
    body: Value,
    accepted: Instant,
    state: Value,
    results: Value,
}

impl Ibm {
    pub fn start() -> Self {
        let settings = Settings {
            hold_jobs: false,
            qiskit_encoding: false,
            token_seconds: 3600,
            jobs_per_minute: 5,
        };
        let state = State { settings, chips: chip::chips(), tokens: Vec::new(), jobs: Vec::new() };
        let state = Arc::new(Mutex::new(state));
        let serve = |answer: fn(&mut State, &Request) -> Response| {
            let state = Arc::clone(&state);
            Server::start(move |request| answer(&mut state.lock().unwrap(), request))
        };
        Self { api: serve(State::answer), iam: serve(State::exchange_key), state }
    }

    /// The environment variables that point ketlab here and log it in.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("KETLAB_IBM_URL", format!("{}/api/v1", self.api.url())),
            ("KETLAB_IAM_URL", self.iam.url()),
            ("QISKIT_IBM_TOKEN", API_KEY.to_owned()),
            ("QISKIT_IBM_INSTANCE", CRN.to_owned()),
        ]
    }

    pub fn set(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.state.lock().unwrap().settings);
    }

    pub fn expire_tokens(&self) {
        self.state.lock().unwrap().tokens.iter_mut().for_each(|(_, end)| *end = Instant::now());
    }

    /// The accepted jobs, oldest first, as the API shows them with their `params`.
    pub fn jobs(&self) -> Vec<Value> {
        self.state.lock().unwrap().jobs.iter().map(|job| job.shown(true)).collect()
    }

    /// Sets a job's `state`, such as `{"status": "Running"}`.
    pub fn set_state(&self, id: &str, state: Value) {
        self.state.lock().unwrap().jobs.iter_mut().find(|job| job.id == id).unwrap().state = state;
    }

    /// Runs every job that is queued or running.
    pub fn finish_jobs(&self) {
        self.state.lock().unwrap().finish_jobs();
    }
}

fn error(status: u16, code: u32, message: &str) -> Response {
    let errors = [json!({ "code": code, "message": message, "solution": "", "more_info": "" })];
    Response::json(status, &json!({ "errors": errors, "trace": "stand-in" }))
}

fn ok(body: &Value) -> Response {
    Response::json(200, body)
}

impl State {
    fn exchange_key(&mut self, request: &Request) -> Response {
        let form = request.form();
        let has = |name, value| form.get(name).is_some_and(|given| given == value);
        if !request.is("POST /identity/token")
            || !has("grant_type", "urn:ibm:params:oauth:grant-type:apikey")
        {
            return Response::json(
                400,
                &json!({ "errorCode": "BXNIM0103E", "errorMessage": "Bad grant." }),
            );
        }
        if !has("apikey", API_KEY) {
            let message = "Provided API key could not be found.";
            return Response::json(
                400,
                &json!({ "errorCode": "BXNIM0415E", "errorMessage": message }),
            );
        }
        let seconds = self.settings.token_seconds;
        let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
        let claims =
            json!({ "jti": self.tokens.len().to_string(), "iat": now, "exp": now + seconds });
        let token =
            format!("{TOKEN_PREFIX}{}.unsigned", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
        self.tokens.push((token.clone(), Instant::now() + Duration::from_secs(seconds)));
        ok(
            &json!({ "access_token": token, "refresh_token": "not_supported", "token_type": "Bearer", "expires_in": seconds }),
        )
    }

    fn is_valid(&self, token: &str) -> bool {
        self.tokens.iter().any(|(given, end)| given == token && Instant::now() < *end)
    }

    fn answer(&mut self, request: &Request) -> Response {
        if !request.bearer().is_some_and(|token| self.is_valid(token)) {
            return error(401, 1219, "Error authenticating user.");
        }
        if request.header("service-crn") != Some(CRN) {
            return error(403, 1200, "You are not authorized to use this instance.");
        }
        if request.header("ibm-api-version") != Some(API_VERSION) {
            return error(400, 1337, "The header IBM-API-Version is required.");
        }
        let segments = request.segments();
        match (&*request.method, segments.strip_prefix(&["api", "v1"]).unwrap_or_default()) {
            ("GET", ["backends"]) => {
                ok(&json!({ "devices": self.chips.iter().map(Chip::listed).collect::<Vec<_>>() }))
            }
            ("GET", ["backends", name, part]) => {
                match (self.chips.iter().find(|chip| chip.name == *name), *part) {
                    (Some(chip), "status") => ok(&chip.status()),
                    (Some(chip), "configuration") => ok(&chip.configuration()),
                    (Some(chip), "properties") => ok(&chip.properties()),
                    _ => error(404, 1216, "Backend not found."),
                }
            }
            ("POST", ["jobs"]) => self.accept(request.json()),
            ("GET", ["jobs"]) => self.list(request),
            (_, ["jobs", id, rest @ ..]) => match self.jobs.iter_mut().find(|job| job.id == *id) {
                Some(job) => job.answer(request, rest),
                None => error(404, 1291, "Job not found."),
            },
            _ => error(404, 1291, "No such path."),
        }
    }

    fn accept(&mut self, body: Value) -> Response {
        let recent = self.jobs.iter().filter(|job| job.accepted.elapsed().as_secs() < 60);
        if recent.count() >= self.settings.jobs_per_minute {
            return error(429, 1229, "Too many jobs.").header("Retry-After", "60");
        }
        if !self.chips.iter().any(|chip| body["backend"] == chip.name) {
            return error(404, 1216, "Backend not found.");
        }
        let shots = pubs(&body).map(|pubs| pubs.iter().map(|(_, shots)| shots).sum::<u64>());
        let is_sampler = body["program_id"] == "sampler" && body["params"]["version"] == 2;
        let has_cost = body["cost"].as_u64().is_some_and(|cost| (1..=10_800).contains(&cost));
        if !is_sampler || !has_cost || !shots.is_some_and(|shots| (1..=MAX_SHOTS).contains(&shots))
        {
            return error(
                400,
                1215,
                "The job is not a sampler's of version 2 with a cost and shots.",
            );
        }
        let id = format!("standinjob{:010}", self.jobs.len());
        let reply = ok(&json!({ "id": id, "backend": body["backend"] }));
        let state = json!({ "status": "Queued" });
        self.jobs.push(Job { id, body, accepted: Instant::now(), state, results: Value::Null });
        if !self.settings.hold_jobs {
            self.finish_jobs();
        }
        reply
    }

    fn list(&self, request: &Request) -> Response {
        let number = |name, default| {
            request.query.get(name).map_or(default, |text: &String| text.parse().unwrap())
        };
        let has_tag = |job: &&Job| {
            let tags = job.body["tags"].as_array();
            request
                .query
                .get("tags")
                .is_none_or(|tag| tags.is_some_and(|tags| tags.contains(&json!(tag))))
        };
        let found: Vec<_> =
            self.jobs.iter().rev().filter(has_tag).map(|job| job.shown(false)).collect();
        let (offset, limit) = (number("offset", 0), number("limit", 200));
        let page: Vec<_> = found.iter().skip(offset).take(limit).collect();
        ok(&json!({ "jobs": page, "count": found.len(), "offset": offset, "limit": limit }))
    }

    fn finish_jobs(&mut self) {
        for (seed, job) in (0..).zip(&mut self.jobs).filter(|(_, job)| job.is_open()) {
            let chip = self.chips.iter().find(|chip| job.body["backend"] == chip.name).unwrap();
            if chip.is_paused {
                continue;
            }
            let run =
                |(text, shots)| chip.check(text).and_then(|()| sampler::sample(text, shots, seed));
            job.state = match pubs(&job.body)
                .unwrap()
                .into_iter()
                .map(run)
                .collect::<Result<Vec<_>, _>>()
            {
                Ok(pubs) => {
                    let is_plain = job.body["params"]["support_qiskit"] == false
                        && !self.settings.qiskit_encoding;
                    job.results =
                        if is_plain { sampler::plain(&pubs) } else { sampler::for_qiskit(&pubs) };
                    json!({ "status": "Completed" })
                }
                Err(reason) => json!({ "status": "Failed", "reason": reason, "reason_code": 1517 }),
            };
        }
    }
}

/// The text and the shots of each circuit.
fn pubs(body: &Value) -> Option<Vec<(&str, u64)>> {
    let pubs = body["params"]["pubs"].as_array()?.iter();
    pubs.map(|entry| Some((entry[0].as_str()?, entry[2].as_u64()?))).collect()
}

impl Job {
    fn is_open(&self) -> bool {
        self.state["status"] == "Queued" || self.state["status"] == "Running"
    }

    fn shown(&self, with_params: bool) -> Value {
        let status = if self.state["reason_code"] == 1305 {
            &json!("Cancelled - Ran too long")
        } else {
            &self.state["status"]
        };
        let mut job = json!({
            "id": self.id, "backend": self.body["backend"], "program": { "id": "sampler" },
            "created": "2026-01-01T12:00:00Z", "cost": self.body["cost"], "tags": self.body["tags"],
            "status": status, "state": self.state,
        });
        if with_params {
            job["params"] = self.body["params"].clone();
        }
        job
    }

    fn answer(&mut self, request: &Request, path: &[&str]) -> Response {
        match (&*request.method, path) {
            ("GET", []) => {
                ok(&self
                    .shown(request.query.get("exclude_params").is_none_or(|flag| flag != "true")))
            }
            ("GET", ["results"]) if self.results.is_null() => Response::empty(204),
            ("GET", ["results"]) => ok(&self.results),
            // Not IBM's: a test in another language puts results of its own here.
            ("PUT", ["results"]) => {
                self.results = request.json();
                Response::empty(204)
            }
            ("GET", ["metrics"]) => {
                let mut metrics = json!({ "timestamps": { "created": "2026-01-01T12:00:00Z" } });
                if !self.results.is_null() {
                    metrics["timestamps"]["running"] = json!("2026-01-01T12:00:05Z");
                    metrics["timestamps"]["finished"] = json!("2026-01-01T12:00:09Z");
                    metrics["usage"] =
                        json!({ "qpu_charge_time_seconds": 3, "status": "complete" });
                }
                ok(&metrics)
            }
            ("POST", ["cancel"]) if self.is_open() => {
                self.state = json!({ "status": "Cancelled" });
                Response::empty(204)
            }
            ("POST", ["cancel"]) => error(409, 1306, "The job is in a final state."),
            _ => error(404, 1291, "No such path."),
        }
    }
}
