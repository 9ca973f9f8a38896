//! ANU's two random number services, with their rates. The bytes come from a seeded generator.

use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::{Request, Response, Server};

pub const KEY: &str = "stand-in-anu-key";

pub const LEGACY_OVER_RATE: &str = "The QRNG API is limited to 1 requests per minute.";

pub struct Anu {
    server: Server,
    state: Arc<Mutex<State>>,
}

struct State {
    keyed: bool,
    generator: Xoshiro256PlusPlus,
    last_served: Option<Instant>,
    served: Vec<u8>,
}

impl Anu {
    /// Takes one request a minute.
    pub fn legacy() -> Self {
        Self::start(false)
    }

    /// Takes [`KEY`], and one request a second.
    pub fn keyed() -> Self {
        Self::start(true)
    }

    fn start(keyed: bool) -> Self {
        let generator = Xoshiro256PlusPlus::seed_from_u64(1);
        let state = State { keyed, generator, last_served: None, served: Vec::new() };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        Self { server: Server::start(move |request| shared.lock().unwrap().answer(request)), state }
    }

    /// Every byte so far, in order.
    pub fn served(&self) -> Vec<u8> {
        self.state.lock().unwrap().served.clone()
    }
}

impl Deref for Anu {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Response {
        if request.header("x-api-key") != self.keyed.then_some(KEY) {
            return Response::json(403, &json!({ "message": "Forbidden" }));
        }
        let pace = Duration::from_secs(if self.keyed { 1 } else { 60 });
        match self.last_served.filter(|last| last.elapsed() < pace) {
            None => self.last_served = Some(Instant::now()),
            Some(_) if self.keyed => {
                return Response::json(429, &json!({ "message": "Too Many Requests" }));
            }
            Some(_) => return Response::text(500, LEGACY_OVER_RATE),
        }
        Response::json(200, &self.numbers(request).unwrap_or(json!({ "success": false })))
    }

    fn numbers(&mut self, request: &Request) -> Option<Value> {
        let number = |name: &str, most: usize| {
            request.query.get(name)?.parse().ok().filter(|number| (1..=most).contains(number))
        };
        let (kind, length) = (request.query.get("type")?.as_str(), number("length", 1024)?);
        let width = match (kind, self.keyed) {
            ("uint8", _) => 1,
            ("uint16", _) => 2,
            ("hex16", false) => number("size", 1024)?,
            ("hex8", true) => number("size", 10)?,
            ("hex16", true) => 2 * number("size", 10)?,
            _ => return None,
        };
        let mut bytes = vec![0; length * width];
        self.generator.fill_bytes(&mut bytes);
        self.served.extend(&bytes);
        let item = |bytes: &[u8]| match kind {
            "uint8" => json!(bytes[0]),
            "uint16" => json!(u16::from_be_bytes([bytes[0], bytes[1]])),
            _ => json!(hex::encode(bytes)),
        };
        let data: Vec<_> = bytes.chunks(width).map(item).collect();
        let (kind, length) = match kind {
            _ if self.keyed => (kind, json!(length.to_string())),
            "hex16" => ("string", json!(length)),
            _ => (kind, json!(length)),
        };
        Some(json!({ "type": kind, "length": length, "data": data, "success": true }))
    }
}
