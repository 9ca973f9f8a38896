//! The question that comes before anything is sent to a quantum computer.

use std::sync::Arc;

use leptos::html::Dialog;
use leptos::prelude::*;

#[derive(Clone)]
pub struct Question {
    pub title: String,
    /// What exactly will be done.
    pub items: Vec<String>,
    /// What that entails.
    pub terms: Vec<String>,
    pub verb: &'static str,
    /// It holds all that it needs, so what is done is what was shown, whatever has changed behind the dialog.
    pub on_yes: Arc<dyn Fn() + Send + Sync>,
}

#[component]
pub fn Confirm(question: RwSignal<Option<Question>>) -> AnyView {
    let dialog = NodeRef::<Dialog>::new();
    Effect::new(move || match (dialog.get(), question.read().is_some()) {
        (Some(dialog), true) => _ = dialog.show_modal(),
        (Some(dialog), false) => dialog.close(),
        (None, _) => {}
    });
    let accept = move |click: leptos::ev::MouseEvent| {
        // The second half of a double click on the button that opened the dialog may land here.
        if click.detail() < 2
            && let Some(question) = question.try_update(Option::take).flatten()
        {
            (question.on_yes)();
        }
    };
    let body = move || {
        let Question { title, items, terms, .. } = question.get()?;
        Some(view! {
            <h2 id="hw-question">{title}</h2>
            <ul>{items.into_iter().map(|item| view! { <li>{item}</li> }).collect_view()}</ul>
            {terms.into_iter().map(|term| view! { <p>{term}</p> }).collect_view()}
        })
    };
    view! {
        <dialog id="hw-dialog" node_ref=dialog aria-labelledby="hw-question" aria-describedby="hw-terms"
            on:cancel=move |_: leptos::ev::Event| question.set(None)>
            <div id="hw-terms">{body}</div>
            <footer>
                <button id="hw-decline" on:click=move |_| question.set(None)>"Go back"</button>
                <button id="hw-confirm" class="primary" on:click=accept>
                    {move || question.read().as_ref().map(|question| question.verb)}
                </button>
            </footer>
        </dialog>
    }
    .into_any()
}
