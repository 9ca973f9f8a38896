//! ANU's generator, through its keyed service if there is a key and its legacy one if not.
//!
//! ANU's rates apply to the user and not to a process, so the time of the next request is also kept
//! in a file, which is locked during a request. The bytes themselves never reach the disk.

use std::fs::{self, File, TryLockError};
use std::io::{Seek, Write};
use std::time::{Duration, Instant};

use serde::Deserialize;
use sim_core::Failure;
use sim_core::random::Supply;
use sim_core::record::sha256;

use super::pool::{Need, Pool};
use super::rest::{AFTER_FAILURE, Rest};
use crate::providers::web::{self, Method, Reply, Request, Web};

const LEGACY_URL: &str = "https://qrng.anu.edu.au/API/jsonI.php";
const KEYED_URL: &str = "https://api.quantumnumbers.anu.edu.au";

const TIMEOUT: Duration = Duration::from_secs(10);

/// The most that either service gives in one reply.
const ITEMS: usize = 1024;
/// The keyed service counts an item's `size` in pairs of bytes, up to 10.
const KEYED_ITEM_BYTES: usize = 20;
const MAX_LEGACY_ITEM_BYTES: usize = 1024;
/// What a legacy request leaves in the pool. Its most, 2 MiB of hex, would risk the timeout.
const SPARE_BYTES: usize = 128 << 10;

const LEGACY_PACE: Duration = Duration::from_mins(1);
/// A draw waits this long for its turn, and no longer.
const KEYED_PACE: Duration = Duration::from_secs(1);
const MAX_RETRY_AFTER: Duration = Duration::from_hours(1);

pub struct Anu {
    url: String,
    key: Option<String>,
    pool: Pool,
}

impl Anu {
    pub fn from_environment() -> Self {
        let key = web::variable("KETLAB_ANU_KEY").inspect(|key| web::hide(key));
        let (variable, default) = match key {
            Some(_) => ("KETLAB_ANU_KEYED_URL", KEYED_URL),
            None => ("KETLAB_ANU_URL", LEGACY_URL),
        };
        let url = web::variable(variable).unwrap_or_else(|| default.to_owned());
        Self { url, key, pool: Pool::default() }
    }

    pub fn draw(&self, count: usize, web: Web) -> Result<Supply, Failure> {
        self.pool.draw(count, web, |need, rest| self.fetch(need, rest, web.within(TIMEOUT)))
    }

    /// One request, never repeated: a second would only be over the rate.
    fn fetch(&self, need: &Need, rest: &mut Option<Rest>, web: Web) -> Result<Supply, Failure> {
        let request = Request::new(Method::GET, web::url(&self.url, &[])?);
        let request = request.query("length", ITEMS).query("type", "hex16");
        let (request, item_bytes, pace, rate) = if let Some(key) = &self.key {
            need.check(web, ITEMS * KEYED_ITEM_BYTES)?;
            let request = request.query("size", KEYED_ITEM_BYTES / 2).header("x-api-key", key);
            (request, KEYED_ITEM_BYTES, KEYED_PACE, "1 request a second")
        } else {
            let size = (need.bytes + SPARE_BYTES).div_ceil(ITEMS).min(MAX_LEGACY_ITEM_BYTES);
            (request.query("size", size), size, LEGACY_PACE, "1 request a minute without a key")
        };

        let shared = SharedRest::lock(&[&self.url, self.key.as_deref().unwrap_or_default()], web)?;
        if let Some(longest) = rest.clone().into_iter().chain(shared.read()).max_by_key(Rest::left)
        {
            if longest.left() > KEYED_PACE {
                return Err(longest.refusal());
            }
            web.pause(longest.left())?;
        }
        let paced = || Rest::new(pace, web.failure("rate_limited", format!("the rate is {rate}")));
        // Written first too, as the process may be killed before the reply.
        shared.write(&paced());
        let reply = web.send(&request).map_err(Failure::from);
        let retry_after = reply.as_ref().ok().and_then(|reply| reply.retry_after);
        let bytes = reply.and_then(|reply| self.read(&reply, item_bytes));
        shared.write(rest.insert(match (&bytes, retry_after) {
            (Ok(_), _) => paced(),
            (Err(failure), _) if failure.code == "cancelled" => paced(),
            (Err(failure), None) => Rest::after(failure),
            (Err(failure), Some(wait)) => {
                Rest::new(wait.clamp(AFTER_FAILURE, MAX_RETRY_AFTER), failure.clone())
            }
        }));
        Ok(Supply {
            bytes: bytes?,
            source: "ANU QRNG (vacuum fluctuations)".into(),
            method: "quantum noise of the vacuum, measured by homodyne detection".into(),
        })
    }

    fn read(&self, reply: &Reply, item_bytes: usize) -> Result<Vec<u8>, Failure> {
        #[derive(Deserialize)]
        struct Body {
            success: bool,
            #[serde(default)]
            data: Vec<String>,
        }

        if !reply.is_success() {
            let mut failure = reply.refusal(None);
            if reply.text().contains("limited to 1 requests per minute") {
                failure.code = "rate_limited".into();
            } else if self.key.is_some() && matches!(reply.status, 401 | 403) {
                failure.message.push_str("; check KETLAB_ANU_KEY");
            }
            return Err(failure);
        }
        let Body { success, data } = reply
            .secret_json()
            .map_err(|_| reply.unexpected("it is not JSON with `success` and a list of hex"))?;
        if !success {
            return Err(reply.unexpected("`success` is false"));
        }
        if data.len() != ITEMS {
            return Err(reply.unexpected(format!("it has {} items, not {ITEMS}", data.len())));
        }
        let mut bytes = vec![0; ITEMS * item_bytes];
        for (item, place) in data.iter().zip(bytes.chunks_mut(item_bytes)) {
            hex::decode_to_slice(item, place).map_err(|_| {
                reply.unexpected(format!("an item is not {item_bytes} bytes of hex"))
            })?;
        }
        Ok(bytes)
    }
}

/// The locked file of one address and key. Where there can be none, each process keeps its own pace.
struct SharedRest(Option<File>);

impl SharedRest {
    fn lock(identity: &[&str], web: Web) -> Result<Self, Failure> {
        let open = || {
            let folder = std::env::home_dir()?.join(".ketlab/anu");
            fs::create_dir_all(&folder).ok()?;
            let path = folder.join(&sha256(identity.join(" ").as_bytes())[..8]);
            File::options().read(true).write(true).create(true).truncate(false).open(path).ok()
        };
        let file = open();
        let started = Instant::now();
        while let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(File::try_lock) {
            if started.elapsed() > TIMEOUT + 2 * KEYED_PACE {
                return Err(
                    web.failure("rate_limited", "other ketlab processes are using its rate")
                );
            }
            web.pause(Duration::from_millis(10))?;
        }
        Ok(Self(file))
    }

    fn read(&self) -> Option<Rest> {
        serde_json::from_reader(self.0.as_ref()?).ok()
    }

    fn write(&self, rest: &Rest) {
        if let (Some(mut file), Ok(text)) = (self.0.as_ref(), serde_json::to_vec(rest)) {
            _ = file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(&text));
        }
    }
}
