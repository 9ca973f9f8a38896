//! The page's handle on a worker. The newest request wins: it ends any older one that does not finish at once.

mod progress;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::{AbortHandle, Either, abortable, select};
use futures::lock::Mutex;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::stats::Row;
use sim_core::{Failure, Recorded, Tool};

use self::progress::Activity;
pub use self::progress::Progress;
use crate::shell::Session;
use crate::worker::{Job, Link, Reply, Request, from_json, to_json};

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
    wrap_up: Cell<Option<oneshot::Sender<()>>>,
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
        Self::with(Link::start().ok())
    }

    /// Starts its worker only at the first request.
    pub fn on_demand() -> Self {
        Self::with(None)
    }

    fn with(link: Option<Link>) -> Self {
        let shared = Shared {
            link: Mutex::new(link),
            newest: Cell::new(0),
            running: RefCell::new(None),
            wrap_up: Cell::new(None),
        };
        Self {
            shared: StoredValue::new_local(Rc::new(shared)),
            activity: RwSignal::new(None),
            session: expect_context(),
        }
    }

    /// Calls a tool that writes no record.
    pub async fn look<T: Tool>(self, tool: T) -> Answer<T::Output> {
        self.send(T::NAME, tool, drop).await
    }

    /// Calls a tool that writes a record.
    pub async fn call<T: Tool>(self, tool: T) -> Answer<Recorded<T::Output>> {
        let answer = self.send(T::NAME, tool, drop).await;
        self.session.journal_grew.notify();
        answer
    }

    pub async fn ask<J: Job>(self, job: J) -> Answer<J::Output> {
        self.watch(job, drop).await
    }

    /// Asks for a job, and hears a campaign's rows as they grow.
    pub async fn watch<J: Job>(self, job: J, on_rows: impl Fn(Vec<Row>)) -> Answer<J::Output> {
        self.send(J::NAME, job, on_rows).await
    }

    pub fn is_busy(self) -> bool {
        self.activity.with(Option::is_some)
    }

    /// Asks a campaign to end with the shots that it has. Its answer still comes.
    pub fn wrap_up(self) {
        if let Some(sender) = self.shared.get_value().wrap_up.take() {
            _ = sender.send(());
        }
    }

    /// Has no more use for the request's answer, but spares its worker.
    pub fn outdate(self) {
        self.shared.get_value().next_number();
        self.activity.set(None);
    }

    /// Ends the request, and its worker, with no answer.
    pub fn stop(self) {
        let shared = self.shared.get_value();
        shared.next_number();
        shared.interrupt();
        self.activity.set(None);
    }

    /// Calls a tool or asks for a job by its name.
    pub async fn send<T: DeserializeOwned>(
        self,
        name: &str,
        arguments: impl Serialize,
        on_rows: impl Fn(Vec<Row>),
    ) -> Answer<T> {
        let shared = self.shared.get_value();
        let number = shared.next_number();
        let is_newest = || shared.newest.get() == number;
        self.activity.set(Some(Activity::begin()));
        let (sender, wrap_up) = oneshot::channel();
        shared.wrap_up.set(Some(sender));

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
            let (work, handle) = abortable(worker.perform(request, wrap_up, |news| match news {
                Reply::Progress { done, total } if is_newest() => {
                    self.activity.update(|activity| {
                        *activity = activity.map(|activity| activity.at(done, total));
                    });
                }
                Reply::Rows(rows) if is_newest() => on_rows(rows),
                _ => {}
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
