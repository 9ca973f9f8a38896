//! The page's handle on a worker. The newest request wins: it ends any older one that does not finish at once.

mod link;
mod progress;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::future::{AbortHandle, Either, abortable, select};
use futures::lock::Mutex;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::{Failure, Tool};

use self::link::Link;
use self::progress::Activity;
pub use self::progress::Progress;
use crate::shell::Session;
use crate::worker::{Job, Request, from_json, to_json};

/// How long an outdated request may go on. Waiting this long costs less than starting another worker.
const GRACE_MS: u32 = 150;

/// The result of a request, or `None` if it was stopped or a newer one took its place.
pub type Answer<T> = Option<Result<T, Failure>>;

#[derive(Clone, Copy)]
pub struct Engine {
    shared: StoredValue<Rc<Shared>, LocalStorage>,
    activity: RwSignal<Option<Activity>>,
    session: Session,
}

struct Shared {
    /// Held by the request that is using the worker.
    link: Mutex<Option<Link>>,
    /// The number of the newest request.
    newest: Cell<u64>,
    running: RefCell<Option<AbortHandle>>,
}

impl Shared {
    /// Outdates every request so far.
    fn next_number(&self) -> u64 {
        self.newest.update(|number| number + 1);
        self.newest.get()
    }

    fn interrupt(&self) {
        if let Some(running) = self.running.take() {
            running.abort();
        }
    }
}

impl Engine {
    /// Starts a worker, so that it has loaded by the first request.
    pub fn start() -> Self {
        let shared = Shared {
            link: Mutex::new(Link::start().ok()),
            newest: Cell::new(0),
            running: RefCell::new(None),
        };
        Self {
            shared: StoredValue::new_local(Rc::new(shared)),
            activity: RwSignal::new(None),
            session: expect_context(),
        }
    }

    /// Calls a tool that writes no record.
    pub async fn look<T: Tool>(self, tool: T) -> Answer<T::Output> {
        self.send(T::NAME, tool).await
    }

    pub async fn ask<J: Job>(self, job: J) -> Answer<J::Output> {
        self.send(J::NAME, job).await
    }

    pub fn is_busy(self) -> bool {
        self.activity.with(Option::is_some)
    }

    pub fn stop(self) {
        let shared = self.shared.get_value();
        shared.next_number();
        shared.interrupt();
        self.activity.set(None);
    }

    async fn send<T: DeserializeOwned>(self, name: &str, arguments: impl Serialize) -> Answer<T> {
        let shared = self.shared.get_value();
        let number = shared.next_number();
        let is_newest = || shared.newest.get() == number;
        self.activity.set(Some(Activity::begin()));

        let mut link = match select(shared.link.lock(), TimeoutFuture::new(GRACE_MS)).await {
            Either::Left((link, _)) => link,
            Either::Right(((), waiting)) => {
                is_newest().then(|| shared.interrupt())?;
                waiting.await
            }
        };
        let result = async {
            let mut worker = link.take().map_or_else(Link::start, Ok)?;
            worker.ready().await?;
            if !is_newest() {
                *link = Some(worker);
                return Ok(Value::Null);
            }
            let relay = self.session.relay.get_untracked();
            let request = Request { name: name.to_owned(), arguments: to_json(arguments)?, relay };
            let (work, handle) = abortable(worker.perform(&request, |done, total| {
                if is_newest() {
                    self.activity.update(|activity| {
                        *activity = activity.map(|activity| activity.at(done, total));
                    });
                }
            }));
            shared.running.replace(Some(handle));
            // Only a request that is no longer the newest is interrupted, and its result is never read.
            let (result, spent) = work.await.unwrap_or((Ok(Value::Null), true));
            *link = if spent { Link::start().ok() } else { Some(worker) };
            result
        }
        .await;

        is_newest().then(|| {
            self.activity.set(None);
            result.and_then(from_json)
        })
    }
}
