//! The REST API, as tables of JSON rows.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::identity::{AUDIENCE, CLIENT_ID, Identity};
use super::{bodies, catalogue, chip};
use crate::{Request, Response};

const CQASM: u64 = 2;
const CREATED: &str = "2026-02-10T16:02:05.650974Z";
const QUEUED: &str = "2026-02-10T16:02:06.100000Z";
const FINISHED: &str = "2026-02-10T16:02:08.698071Z";
/// Far below the real limit, so that a client that reads one page misses something.
const PAGE_SIZE: usize = 2;

/// How far a queued job gets.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// It runs, and completes unless its backend rejects the circuit.
    Finish,
    /// It keeps this status: `planned`, `running`, or a word that no client knows.
    Hold(&'static str),
    /// It fails with this message.
    Fail(&'static str),
}

/// A status and the `detail` that goes with it.
struct Refusal(u16, Value);

fn refuse<T>(status: u16, detail: &str) -> Result<T, Refusal> {
    Err(Refusal(status, detail.into()))
}

pub struct Api {
    pub auth_config: Value,
    pub member_ids: Vec<u64>,
    pub progress: Progress,
    pub shares_of_ones: BTreeMap<usize, f64>,
    identity: Arc<Mutex<Identity>>,
    tables: BTreeMap<String, Vec<Value>>,
    /// One sequence for all tables, so that an id of the wrong kind is found nowhere.
    last_id: u64,
}

impl Api {
    pub fn new(identity_url: &str, identity: Arc<Mutex<Identity>>) -> Self {
        let languages = [(CQASM, "cQASM", "3.0"), (5, "Python", "3.11")]
            .map(|(id, name, version)| json!({ "id": id, "name": name, "version": version }));
        let well_known = format!("{identity_url}/.well-known/openid-configuration");
        Self {
            auth_config: json!({ "client_id": CLIENT_ID, "audience": AUDIENCE, "well_known_endpoint": well_known }),
            member_ids: vec![12],
            progress: Progress::Finish,
            shares_of_ones: BTreeMap::new(),
            identity,
            tables: BTreeMap::from([
                ("backend_types".into(), catalogue::backend_types()),
                ("languages".into(), languages.into()),
            ]),
            last_id: 100,
        }
    }

    pub fn rows(&self, table: &str) -> &[Value] {
        self.tables.get(table).map_or(&[], Vec::as_slice)
    }

    pub fn row(&mut self, table: &str, id: impl Into<Value>) -> Option<&mut Value> {
        let id = id.into();
        self.tables.get_mut(table)?.iter_mut().find(|row| row["id"] == id)
    }

    pub fn answer(&mut self, request: &Request) -> Response {
        match self.serve(request) {
            Ok(reply) => Response::json(if request.method == "POST" { 201 } else { 200 }, &reply),
            Err(Refusal(status, detail)) => Response::json(status, &json!({ "detail": detail })),
        }
    }

    fn serve(&mut self, request: &Request) -> Result<Value, Refusal> {
        if !request.is("GET /auth_config") && !request.is("GET /backend_types/") {
            let checked = self.identity.lock().unwrap().check(request);
            checked.or_else(|(status, detail)| refuse(status, detail))?;
        }
        match (request.method.as_str(), request.segments().as_slice()) {
            ("GET", ["auth_config"]) => Ok(self.auth_config.clone()),
            ("GET", ["members"]) => page(request, &self.members()),
            (
                "GET",
                [table @ "backend_types", ""] | [table @ ("languages" | "batch_jobs" | "jobs")],
            ) => page(request, self.rows(table)),
            ("GET", [table @ ("backend_types" | "jobs"), id]) => self.named(table, id).cloned(),
            ("GET", ["backend_types", id, "queue"]) => {
                let id = self.named("backend_types", id)?["id"].clone();
                let others = if request.query.get("user_only").is_some_and(|only| only == "true") {
                    0
                } else {
                    40
                };
                Ok(json!({
                    "number_of_jobs_in_queue": self.waiting(&id) + others,
                    "min_wait_time_in_queue_secs": 6.0, "avg_wait_time_in_queue_secs": 50.0,
                    "max_wait_time_in_queue_secs": 94.0,
                }))
            }
            ("GET", ["results", "job", id]) => {
                let id = self.named("jobs", id)?["id"].clone();
                let results = self.rows("results").iter().filter(|result| result["job_id"] == id);
                page(request, &results.cloned().collect::<Vec<_>>())
            }
            (
                "POST",
                [
                    table @ ("projects" | "algorithms" | "commits" | "files" | "batch_jobs"
                    | "jobs"),
                ],
            ) => self.create(table, self.body(table, request)?),
            ("PATCH", ["batch_jobs", id, "enqueue"]) => self.enqueue(id),
            ("PATCH", ["jobs", id]) => self.cancel(id, self.body("job_patch", request)?),
            _ => refuse(404, "Not Found"),
        }
    }

    fn members(&self) -> Vec<Value> {
        let member = |id| json!({ "id": id, "team_id": id + 100, "user_id": 8, "role": "member", "is_active": true });
        self.member_ids.iter().map(member).collect()
    }

    fn named(&mut self, table: &str, id: &str) -> Result<&mut Value, Refusal> {
        let id: u64 = id.parse().or_else(|_| refuse(422, "The id is not an integer"))?;
        self.row(table, id).map_or_else(|| refuse(404, "Not Found"), Ok)
    }

    /// The row that `from` points to with its field `{row}_id`.
    fn linked(&mut self, from: &Value, row: &str) -> &mut Value {
        self.row(&format!("{row}s"), from[format!("{row}_id")].clone()).unwrap()
    }

    fn body(&self, model: &str, request: &Request) -> Result<Value, Refusal> {
        let (body, members) = (request.json(), self.members());
        let exists = |table: &str, id: &Value| {
            let rows = if table == "members" { &members } else { self.rows(table) };
            rows.iter().any(|row| row["id"] == *id)
        };
        bodies::check(model, &body, &exists).map_err(|detail| Refusal(422, detail))?;
        Ok(body)
    }

    fn waiting(&self, backend_type_id: &Value) -> usize {
        let waits = |batch: &&Value| {
            batch["backend_type_id"] == *backend_type_id && batch["status"] == "queued"
        };
        self.rows("batch_jobs").iter().filter(waits).count()
    }

    fn create(&mut self, table: &str, body: Value) -> Result<Value, Refusal> {
        let defaults = match table {
            "projects" => json!({ "starred": false }),
            "algorithms" => json!({ "link": null }),
            "commits" => json!({ "hash": "0123456789abcdef0123456789abcdef" }),
            "files" => json!({ "generated": false, "name": null }),
            "batch_jobs" if self.waiting(&body["backend_type_id"]) >= 5 => {
                return refuse(429, "Too many batch jobs are queued");
            }
            "batch_jobs" => json!({
                "status": "planned", "user_id": 8, "backend_id": null, "queued_at": null,
                "reserved_at": null, "finished_at": null, "job_ids": [], "aggregated_algorithm_type": "quantum",
            }),
            _ => {
                let id = self.last_id + 1;
                let batch = self.linked(&body, "batch_job");
                if batch["status"] != "planned" || batch["job_ids"].as_array().unwrap().len() >= 5 {
                    return refuse(409, "The batch job is full or closed");
                }
                batch["job_ids"].as_array_mut().unwrap().push(id.into());
                json!({
                    "status": "planned", "algorithm_type": "quantum", "queued_at": null, "finished_at": null,
                    "number_of_shots": null, "raw_data_enabled": false,
                    "session_id": "", "trace_id": "", "message": "", "source": "",
                })
            }
        };
        Ok(self.insert(table, [defaults, body]))
    }

    fn insert(&mut self, table: &str, parts: impl IntoIterator<Item = Value>) -> Value {
        self.last_id += 1;
        let mut row = json!({ "id": self.last_id, "created_on": CREATED });
        parts.into_iter().for_each(|part| update(&mut row, part));
        self.tables.entry(table.to_owned()).or_default().push(row.clone());
        row
    }

    fn enqueue(&mut self, id: &str) -> Result<Value, Refusal> {
        let batch = self.named("batch_jobs", id)?;
        if batch["status"] != "planned" || batch["job_ids"] == json!([]) {
            return refuse(422, "The batch job is empty, or is already enqueued");
        }
        update(batch, json!({ "status": "queued", "queued_at": QUEUED }));
        let batch = batch.clone();
        for id in batch["job_ids"].as_array().unwrap() {
            self.row("jobs", id.clone()).unwrap()["queued_at"] = QUEUED.into();
        }
        self.advance();
        Ok(batch)
    }

    fn cancel(&mut self, id: &str, patch: Value) -> Result<Value, Refusal> {
        let job = self.named("jobs", id)?;
        if job["status"] != "planned" {
            return refuse(409, "Only a planned job can be cancelled");
        }
        job["finished_at"] = FINISHED.into();
        update(job, patch);
        let job = job.clone();
        self.advance();
        Ok(job)
    }

    /// Takes the jobs of each queued batch as far as [`Self::progress`] lets them go.
    pub fn advance(&mut self) {
        let queued = self.rows("batch_jobs").iter().filter(|batch| batch["status"] == "queued");
        for batch in queued.cloned().collect::<Vec<_>>() {
            let backend = self.linked(&batch, "backend_type").clone();
            let mut finished = true;
            for id in batch["job_ids"].as_array().unwrap() {
                let mut job = self.row("jobs", id.clone()).unwrap().clone();
                if job["finished_at"].is_null() {
                    let change = self.step(&job, &backend);
                    update(&mut job, change);
                }
                finished &= !job["finished_at"].is_null();
                *self.row("jobs", id.clone()).unwrap() = job;
            }
            if finished {
                let batch = self.row("batch_jobs", batch["id"].clone()).unwrap();
                update(batch, json!({ "status": "finished", "finished_at": FINISHED }));
            }
        }
    }

    /// The job's fields that change.
    fn step(&mut self, job: &Value, backend: &Value) -> Value {
        let shots = job["number_of_shots"].as_u64().or(backend["default_number_of_shots"].as_u64());
        // The real service takes these jobs too, and never runs them.
        if backend["status"] == "offline" || shots > backend["max_number_of_shots"].as_u64() {
            return json!({});
        }
        let file = self.linked(job, "file").clone();
        let ran = match self.progress {
            Progress::Hold(status) => return json!({ "status": status }),
            Progress::Fail(message) => Err(message.to_owned()),
            Progress::Finish if file["language_id"] != CQASM => Err("Not cQASM 3.0".to_owned()),
            Progress::Finish => {
                let seed = job["id"].as_u64().unwrap();
                chip::run(backend, &file, shots.unwrap(), seed, &self.shares_of_ones)
            }
        };
        let keys = match ran {
            Ok(keys) => keys,
            Err(message) => {
                return json!({ "status": "failed", "message": message, "source": null, "finished_at": FINISHED });
            }
        };
        let mut counts = BTreeMap::<&str, u64>::new();
        for key in &keys {
            *counts.entry(key).or_default() += 1;
        }
        let keeps_shots = job["raw_data_enabled"] == true && backend["supports_raw_data"] == true;
        let result = json!({
            "job_id": job["id"], "execution_time_in_seconds": 2.6, "shots_requested": shots,
            "shots_done": shots, "results": counts, "raw_data": keeps_shots.then_some(&keys),
        });
        self.insert("results", [result]);
        json!({ "status": "completed", "finished_at": FINISHED })
    }
}

fn update(row: &mut Value, fields: Value) {
    if let (Value::Object(row), Value::Object(fields)) = (row, fields) {
        row.extend(fields);
    }
}

/// The page that a request asks for, of the rows that its filters leave.
fn page(request: &Request, rows: &[Value]) -> Result<Value, Refusal> {
    let number = |name: &str, default, most| {
        let given = request.query.get(name).map_or(Some(default), |text| text.parse().ok());
        given.filter(|n| (1..=most).contains(n)).map_or_else(|| refuse(422, "Bad page or size"), Ok)
    };
    let (page, size) = (number("page", 1, usize::MAX)?, number("size", 50, 100)?.min(PAGE_SIZE));
    let fits = |row: &&Value| {
        request.query.iter().all(|(name, wanted)| {
            row.get(name).is_none_or(|value| {
                value == wanted || wanted.parse().is_ok_and(|json: Value| json == *value)
            })
        })
    };
    let mut rows: Vec<&Value> = rows.iter().filter(fits).collect();
    if request.query.get("sort_by").is_some_and(|order| order == "-id") {
        rows.reverse();
    }
    let items = rows.chunks(size).nth(page - 1).unwrap_or_default();
    Ok(
        json!({ "items": items, "total": rows.len(), "page": page, "size": size, "pages": rows.len().div_ceil(size) }),
    )
}
