//! One Web Worker, from the side that started it. Dropping the link ends the worker.

use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use futures::channel::oneshot;
use futures::future::FusedFuture;
use futures::{FutureExt, StreamExt, select_biased};
use serde_json::Value;
use sim_core::Failure;
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent, Worker, WorkerOptions, WorkerType};

use super::{Message, Reply, Request, decode, encode};

thread_local! {
    /// An error that nothing handles counts as one of the worker's parent too, even after the worker is ended.
    static MARK_HANDLED: Closure<dyn Fn(Event)> = Closure::new(|error: Event| error.prevent_default());
}

pub struct Link {
    worker: Worker,
    /// `None` is an error in the worker.
    replies: UnboundedReceiver<Option<Reply>>,
    is_ready: bool,
    _listener: Closure<dyn Fn(Event)>,
}

impl Link {
    pub fn start() -> Result<Self, Failure> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker =
            Worker::new_with_options("worker_boot.js", &options).map_err(|_| not_started())?;
        let (sender, replies) = unbounded();
        let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            event.prevent_default();
            let reply = event.dyn_ref::<MessageEvent>().and_then(|message| decode(message).ok());
            sender.unbounded_send(reply).expect("the listener goes when the receiver does");
        });
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
        Ok(Self { worker, replies, is_ready: false, _listener: listener })
    }

    /// Waits until the worker's module has loaded.
    pub async fn ready(&mut self) -> Result<(), Failure> {
        self.is_ready = self.is_ready || matches!(self.reply().await, Some(Reply::Ready));
        self.is_ready.then_some(()).ok_or_else(not_started)
    }

    pub(super) fn post(&self, message: &Message) {
        self.worker.post_message(&encode(message)).expect("text can always be posted");
    }

    /// `None` if the worker has crashed. Dropping the future loses no reply.
    pub(super) fn reply(&mut self) -> impl FusedFuture<Output = Option<Reply>> + Unpin {
        self.replies.next().map(Option::flatten)
    }

    /// Gives the result, and whether the worker is of no more use. The replies before it go to `on_news`.
    pub async fn perform(
        &mut self,
        request: Request,
        mut wrap_up: oneshot::Receiver<()>,
        on_news: impl Fn(Reply),
    ) -> (Result<Value, Failure>, bool) {
        self.post(&Message::Request(request));
        loop {
            select_biased! {
                asked = wrap_up => if asked.is_ok() {
                    self.post(&Message::WrapUp);
                },
                reply = self.reply() => match reply {
                    Some(Reply::Done { result, spent }) => return (result, spent),
                    Some(news) => on_news(news),
                    None => break,
                },
            }
        }
        let message = "the worker crashed, perhaps for lack of memory; another has been started, so you can try again";
        (Err(Failure::new("worker_crashed", message)), true)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        MARK_HANDLED
            .with(|handler| self.worker.set_onerror(Some(handler.as_ref().unchecked_ref())));
        self.worker.terminate();
    }
}

fn not_started() -> Failure {
    let message = "the worker could not be loaded; check that the server of this page is still running, and try again";
    Failure::new("worker_missing", message)
}
