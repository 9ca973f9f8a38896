//! How far an engine's request has come.

use js_sys::Date;
use leptos::prelude::*;

use super::Engine;

#[derive(Clone, Copy)]
pub(super) struct Activity {
    started_ms: f64,
    /// The share of the work that is done, once the worker has said.
    share: Option<f64>,
}

impl Activity {
    pub fn begin() -> Self {
        Self { started_ms: Date::now(), share: None }
    }

    pub fn at(self, done: u64, total: u64) -> Self {
        Self { share: (done > 0 && total > 0).then(|| done as f64 / total as f64), ..self }
    }

    fn describe(self) -> String {
        let Some(share) = self.share else { return "Working…".to_owned() };
        let seconds_left = (Date::now() - self.started_ms) / 1e3 * (1.0 - share) / share;
        format!("{:.0}%, about {:.0} s left", 100.0 * share, seconds_left.max(1.0))
    }
}

/// A bar and a Stop button while `engine` works. The style sheet keeps them hidden for the first 200 ms.
#[component]
pub fn Progress(engine: Engine, #[prop(into)] on_stop: Callback<()>) -> impl IntoView {
    let activity = engine.activity;
    view! {
        <Show when=move || engine.is_busy()>
            <div class="progress">
                <progress aria-label="Progress" value=move || activity.get()?.share></progress>
                <span class="muted">{move || activity.get().map(Activity::describe)}</span>
                <button class="stop" on:click=move |_| on_stop.run(())>"Stop"</button>
            </div>
        </Show>
    }
}
