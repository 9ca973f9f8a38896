//! The worker's side: it takes one [`Request`] at a time and answers with [`Reply`]s, all as JSON text. The same
//! module also serves as a member of a campaign's pool.

mod host;
mod link;
mod pool;
mod store;

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sim_core::crew::{Hand, Order, Report};
use sim_core::stats::Row;
use sim_core::{Failure, Host};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use self::host::BrowserHost;
pub(crate) use self::link::Link;
use crate::relay::Relay;
use crate::{circuit, hardware, journal, mitigation, qec};

const PROGRESS_INTERVAL_MS: f64 = 100.0;

/// A module's memory never shrinks, so a worker that has grown past this is replaced.
const MOST_IDLE_BYTES: u32 = 512 << 20;

thread_local! {
    /// Whether the page has asked the present request to end with what it has.
    static WRAPPING_UP: Cell<bool> = const { Cell::new(false) };
    static HAND: RefCell<Hand> = RefCell::default();
}

/// Work that a screen needs beside the tools: reading a circuit, or cutting a result down to what can be shown.
pub(crate) trait Job: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Output: Serialize + DeserializeOwned;

    async fn run(self, host: &dyn Host) -> Result<Self::Output, Failure>;
}

#[derive(Serialize, Deserialize)]
enum Message {
    Request(Request),
    /// Only a worker that is waiting, as it does on its pool, hears this in time.
    WrapUp,
    /// To a member of a pool.
    Order(Order),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    /// A job's or a tool's.
    pub name: String,
    pub arguments: Value,
    /// Without one, the journal is this browser's.
    pub relay: Option<Relay>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// A request posted before this would be lost.
    Ready,
    Progress {
        done: u64,
        total: u64,
    },
    /// A campaign's rows so far.
    Rows(Vec<Row>),
    Report(Report),
    Done {
        result: Result<Value, Failure>,
        /// The worker should be ended.
        spent: bool,
    },
}

async fn perform(Request { name, arguments, relay }: Request) -> Result<Value, Failure> {
    let host = BrowserHost::new(relay);
    macro_rules! dispatch {
        ($($job:ty),*) => {
            match name.as_str() {
                $(<$job>::NAME => run::<$job>(arguments, &host).await,)*
                tool => sim_core::call(&host, tool, arguments).await,
            }
        };
    }
    dispatch!(
        circuit::Inspect,
        circuit::AddGate,
        circuit::Simulate,
        circuit::OpenRun,
        hardware::FitTo,
        journal::OpenRecord,
        mitigation::ListSeries,
        qec::Collect,
        qec::Generate,
        qec::Import,
        qec::OpenRun,
        qec::ListRuns
    )
}

async fn run<J: Job>(arguments: Value, host: &dyn Host) -> Result<Value, Failure> {
    to_json(from_json::<J>(arguments)?.run(host).await?)
}

pub(crate) fn to_json(value: impl Serialize) -> Result<Value, Failure> {
    serde_json::to_value(value).map_err(Failure::internal)
}

pub(crate) fn from_json<T: DeserializeOwned>(value: Value) -> Result<T, Failure> {
    serde_json::from_value(value).map_err(Failure::internal)
}

fn decode<T: DeserializeOwned>(message: &MessageEvent) -> Result<T, Failure> {
    serde_json::from_str(&message.data().as_string().unwrap_or_default()).map_err(Failure::internal)
}

fn encode(message: &impl Serialize) -> JsValue {
    serde_json::to_string(message).expect("messages have only text for keys").into()
}

/// Starts to listen, and tells the page so.
pub fn serve() {
    std::panic::set_hook(Box::new(|panic| {
        post(&Reply::Done { result: Err(Failure::internal(panic)), spent: true });
    }));
    let listener = Closure::<dyn Fn(MessageEvent)>::new(|message| match decode(&message) {
        Ok(Message::Request(request)) => {
            WRAPPING_UP.set(false);
            wasm_bindgen_futures::spawn_local(async { answer(perform(request).await) });
        }
        Ok(Message::WrapUp) => WRAPPING_UP.set(true),
        // A pool stops its members by ending them.
        Ok(Message::Order(order)) => {
            post(&Reply::Report(HAND.with_borrow_mut(|hand| hand.work(order, &|| true))));
        }
        Err(failure) => answer(Err(failure)),
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    post(&Reply::Ready);
}

fn answer(result: Result<Value, Failure>) {
    post(&Reply::Done { result, spent: memory_bytes() > MOST_IDLE_BYTES });
}

fn report_progress(done: u64, total: u64) -> bool {
    thread_local!(static LAST_MS: Cell<f64> = const { Cell::new(0.0) });
    let now = js_sys::Date::now();
    if (now - LAST_MS.get()).abs() >= PROGRESS_INTERVAL_MS {
        LAST_MS.set(now);
        post(&Reply::Progress { done, total });
    }
    !WRAPPING_UP.get()
}

fn memory_bytes() -> u32 {
    let buffer = wasm_bindgen::memory().unchecked_into::<js_sys::WebAssembly::Memory>().buffer();
    buffer.unchecked_into::<js_sys::ArrayBuffer>().byte_length()
}

fn post(reply: &Reply) {
    scope().post_message(&encode(reply)).expect("text can always be posted");
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
