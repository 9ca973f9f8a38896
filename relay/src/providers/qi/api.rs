//! Requests to the REST API: the token, pages and errors.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::Failure;

use super::backend::BackendType;
use super::{config, tokens};
use crate::providers::web::{self, Fault, Method, Reply, Request, Web};

const PAGE_SIZE: usize = 100;
/// A list that goes on beyond this is taken for one that never ends.
const MAX_PAGES: u64 = 1000;

/// One host. Its token is read from the login file for each request.
pub struct Api<'a> {
    pub web: Web<'a>,
    pub host: String,
}

#[derive(Deserialize)]
pub struct Member {
    pub id: u64,
    pub team_id: Option<u64>,
    pub role: Option<String>,
}

#[derive(Deserialize)]
pub struct Batch {
    pub id: u64,
    pub status: String,
    pub backend_type_id: Option<u64>,
    pub job_ids: Vec<u64>,
    pub queued_at: Option<String>,
}

impl Batch {
    pub fn is_enqueued(&self) -> bool {
        !self.status.eq_ignore_ascii_case("planned")
    }
}

impl<'a> Api<'a> {
    pub fn new(web: Web<'a>, host: String) -> Self {
        Self { web, host }
    }

    /// `path` has no leading slash, and holds only our own words and numbers.
    pub fn request(&self, method: Method, path: &str) -> Result<Request, Failure> {
        Ok(Request::new(method, web::url(&self.host, &path.split('/').collect::<Vec<_>>())?))
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        read_json(&self.read(&self.request(Method::GET, path)?)?)
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Failure> {
        all_pages(&self.request(Method::GET, path)?, &|request| self.read(request))
    }

    pub fn read(&self, request: &Request) -> Result<Reply, Failure> {
        let read = |request: &Request| self.web.read(request).map_err(Fault::NotSent);
        Ok(self.with_token(request, &read)?)
    }

    /// Sends a write once, and gives its reply if that is a success. A 4xx had no effect, and so
    /// counts as not sent; a 5xx may have had one.
    pub fn write(&self, request: &Request) -> Result<Reply, Fault> {
        let reply = self.with_token(request, &|request| self.web.send(request))?;
        match reply.status {
            200..300 => Ok(reply),
            400..500 => Err(Fault::NotSent(refusal(&reply))),
            _ => Err(Fault::Unknown(refusal(&reply))),
        }
    }

    /// If the token is refused as expired, renews it and repeats this one request, once.
    fn with_token(
        &self,
        request: &Request,
        send: &dyn Fn(&Request) -> Result<Reply, Fault>,
    ) -> Result<Reply, Fault> {
        let mut refused = None;
        loop {
            let token = tokens::access_token(self.web, &self.host, refused.as_deref());
            let token = token.map_err(Fault::NotSent)?;
            let reply = send(&request.clone().bearer(&token))?;
            let says_expired =
                |detail: String| detail.to_lowercase().contains("signature has expired");
            if !(reply.status == 401
                || (reply.status == 403 && detail(&reply).is_some_and(says_expired)))
            {
                return Ok(reply);
            }
            if refused.replace(token).is_some() {
                let cause = format!("a renewed token was refused ({})", refusal(&reply));
                return Err(Fault::NotSent(config::not_logged_in(self.web, &cause)));
            }
        }
    }

    /// Needs no login, unless the host asks for one.
    pub fn backend_types(&self) -> Result<Vec<BackendType>, Failure> {
        all_pages(&self.request(Method::GET, "backend_types/")?, &|request| {
            let reply = self.web.read(request)?;
            if matches!(reply.status, 401 | 403) { self.read(request) } else { Ok(reply) }
        })
    }

    pub fn backend_type(&self, id: u64) -> Result<BackendType, Failure> {
        self.get(&format!("backend_types/{id}"))
    }

    pub fn batch(&self, id: u64) -> Result<Batch, Failure> {
        let request = self.request(Method::GET, "batch_jobs")?.query("id", id);
        let batches: Vec<Batch> = all_pages(&request, &|request| self.read(request))?;
        let missing = || self.web.failure("not_found", format!("batch job {id} is not listed"));
        batches.into_iter().find(|batch| batch.id == id).ok_or_else(missing)
    }

    /// At least one.
    pub fn members(&self) -> Result<Vec<Member>, Failure> {
        let members = self.list("members")?;
        if members.is_empty() {
            let problem = "this account is in no team, so it cannot submit; ask Quantum Inspire";
            return Err(self.web.failure("refused", problem));
        }
        Ok(members)
    }
}

fn all_pages<T: DeserializeOwned>(
    request: &Request,
    read: &dyn Fn(&Request) -> Result<Reply, Failure>,
) -> Result<Vec<T>, Failure> {
    #[derive(Deserialize)]
    struct Page<T> {
        items: Vec<T>,
        pages: Option<u64>,
    }
    let (mut all, mut page) = (Vec::new(), 1);
    loop {
        let reply = read(&request.clone().query("page", page).query("size", PAGE_SIZE))?;
        let Page { items, pages } = read_json(&reply)?;
        all.extend(items);
        match pages.unwrap_or(0) {
            pages if page >= pages => return Ok(all),
            pages if pages > MAX_PAGES => {
                return Err(reply.unexpected(format!("it has {pages} pages, over {MAX_PAGES}")));
            }
            _ => page += 1,
        }
    }
}

/// The body of a success, or else the service's refusal.
pub fn read_json<T: DeserializeOwned>(reply: &Reply) -> Result<T, Failure> {
    if reply.is_success() { reply.json() } else { Err(refusal(reply)) }
}

fn refusal(reply: &Reply) -> Failure {
    reply.refusal(detail(reply))
}

/// A text, or a list of the fields at fault. Such a list may also echo the whole request.
fn detail(reply: &Reply) -> Option<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let fault = |fault: &Value| {
        let place = fault["loc"].as_array().into_iter().flatten().map(text);
        format!("{}: {}", place.collect::<Vec<_>>().join("."), text(&fault["msg"]))
    };
    match reply.json::<Value>().ok()?.get("detail")? {
        Value::Array(faults) => Some(faults.iter().map(fault).collect::<Vec<_>>().join("; ")),
        other => Some(text(other)),
    }
}
