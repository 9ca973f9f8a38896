//! A recorded call that a panel makes, and how its answer is shown.

use std::sync::Arc;

use js_sys::Date;
use leptos::prelude::*;
use sim_core::{Failure, Recorded, Tool};

use crate::engine::{Answer, Engine, Progress};
use crate::parts::{RunLink, warnings};
use crate::shell::Alert;

/// A tool's result and the milliseconds that it took.
type Timed<T> = Result<(Arc<Recorded<T>>, f64), Failure>;

/// Calls of one tool on a worker of their own, and the last answer with the inputs `I` that gave it.
pub struct Errand<I: 'static, T: 'static> {
    pub engine: Engine,
    pub answer: RwSignal<Option<(I, Timed<T>)>>,
}

impl<I, T> Clone for Errand<I, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, T> Copy for Errand<I, T> {}

impl<I: Clone + PartialEq + Send + Sync, T: Send + Sync> Errand<I, T> {
    pub fn new() -> Self {
        Self { engine: Engine::on_demand(), answer: RwSignal::new(None) }
    }

    /// A failure takes the place of the last answer.
    pub async fn call(self, inputs: I, tool: impl Tool<Output = T>) {
        if let Some(Err(failure)) = self.attempt(inputs.clone(), tool).await {
            self.answer.set(Some((inputs, Err(failure))));
        }
    }

    /// A failure is the caller's to show, and the last answer stays.
    pub async fn attempt(self, inputs: I, tool: impl Tool<Output = T>) -> Answer<()> {
        let started_ms = Date::now();
        Some(self.engine.call(tool).await?.map(|recorded| {
            self.answer.set(Some((inputs, Ok((Arc::new(recorded), Date::now() - started_ms)))));
        }))
    }

    /// [`Self::outcome`] under a progress bar.
    pub fn view(
        self,
        id: &'static str,
        inputs: impl Fn() -> I + Send + Sync + 'static,
        draw: fn(&T) -> AnyView,
    ) -> AnyView {
        let engine = self.engine;
        let outcome = self.outcome(id, inputs, move |recorded| draw(&recorded.output));
        view! { <Progress engine on_stop=move |()| engine.stop() /> {outcome} }.into_any()
    }

    /// The answer as `draw` shows it, with its warnings and its record. It is stale once `inputs` gives others.
    pub fn outcome(
        self,
        id: &'static str,
        inputs: impl Fn() -> I + Send + Sync + 'static,
        draw: impl Fn(&Arc<Recorded<T>>) -> AnyView + Send + 'static,
    ) -> AnyView {
        let answer = self.answer;
        let done = move || answer.get()?.1.ok();
        let stale =
            Memo::new(move |_| answer.read().as_ref().is_some_and(|(given, _)| *given != inputs()));
        let body = move || {
            Some(match answer.get()?.1 {
                Err(failure) => view! { <Alert lead="Refused" failure /> }.into_any(),
                Ok((recorded, _)) => view! {
                    <div class="outcome fades">{draw(&recorded)} {warnings(&recorded.warnings)}</div>
                    <div class="status">
                        <RunLink run_id=recorded.run_id.clone() />
                        <span class="badge warn" hidden=move || !stale.get()>"Stale: the inputs have changed"</span>
                    </div>
                }
                .into_any(),
            })
        };
        view! {
            <div id=id class="outcome" aria-live="polite" data-stale=move || stale.get().to_string()
                data-run-id=move || Some(done()?.0.run_id.to_string())
                data-elapsed-ms=move || Some(done()?.1)>{body}</div>
        }
        .into_any()
    }
}
