//! One Web Worker, from the page's side. Dropping the link ends the worker.

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use serde_json::Value;
use sim_core::Failure;
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent, Worker, WorkerOptions, WorkerType};

use crate::worker::{Reply, Request, decode, encode};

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
            let reply = event.dyn_ref::<MessageEvent>().and_then(|message| decode(message).ok());
            sender.unbounded_send(reply).expect("the listener goes when the receiver does");
        });
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
        Ok(Self { worker, replies, is_ready: false, _listener: listener })
    }

    /// Waits until the worker's module has loaded.
    pub async fn ready(&mut self) -> Result<(), Failure> {
        self.is_ready =
            self.is_ready || matches!(self.replies.next().await, Some(Some(Reply::Ready)));
        self.is_ready.then_some(()).ok_or_else(not_started)
    }

    /// Gives the result, and whether the worker is of no more use.
    pub async fn perform(
        &mut self,
        request: &Request,
        on_progress: impl Fn(u64, u64),
    ) -> (Result<Value, Failure>, bool) {
        if self.worker.post_message(&encode(request)).is_ok() {
            while let Some(reply) = self.replies.next().await.flatten() {
                match reply {
                    Reply::Ready => {}
                    Reply::Progress { done, total } => on_progress(done, total),
                    Reply::Done { result, spent } => return (result, spent),
                }
            }
        }
        let message = "the worker crashed, perhaps for lack of memory; another has been started, so you can try again";
        (Err(Failure::new("worker_crashed", message)), true)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}

fn not_started() -> Failure {
    let message = "the worker could not be loaded; check that the server of this page is still running, and try again";
    Failure::new("worker_missing", message)
}
