//! The Circuit screen's circuit, as the screens that work on it show it.

use std::sync::Arc;

use leptos::prelude::*;
use sim_core::Failure;

use crate::circuit::{Outline, diagram_view};
use crate::shell::Alert;

/// What a worker made of the present circuit, once it has.
pub type Checked<T> = Option<Result<Arc<T>, Failure>>;

pub fn sketch(id: &'static str, outline: RwSignal<Checked<Outline>>) -> AnyView {
    let summary = move || Some(outline.get()?.ok()?.summary());
    let body = move || {
        match outline.get() {
        None => view! { <p class="absent late">"Reading the circuit…"</p> }.into_any(),
        Some(Err(failure)) => view! { <Alert lead="The circuit has an error" failure /> }.into_any(),
        Some(Ok(outline)) => view! {
            <div class="sketch" tabindex="0" role="group" aria-label="Diagram">{diagram_view(outline.diagram.clone())}</div>
        }
        .into_any(),
    }
    };
    view! {
        <section class="panel" id=id>
            <header>
                <h2>"Circuit"</h2><span class="muted">{summary}</span>
                <a class="status" href="#circuit">"Edit"</a>
            </header>
            {body}
        </section>
    }
    .into_any()
}
