//! Where a circuit comes from, how it is run, and what came of the last command.

use gloo_file::File;
use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::sim::Precision;
use sim_core::tools::presets;
use web_sys::HtmlSelectElement;

use super::state::{Notice, State};
use crate::engine::Progress;
use crate::parts::FileButton;
use crate::shell::Alert;

#[component]
pub fn Toolbar(state: State) -> impl IntoView {
    let State { document, settings, notice, runner, .. } = state;
    let choose_example = move |select: HtmlSelectElement| {
        if let Some(text) = presets().get(&select.value()) {
            document.load(text);
            notice.set(None);
        }
        // Choosing the same example again must load it again.
        select.set_value("");
    };
    let choose_file = move |files: Vec<File>| {
        spawn_local(async move {
            let failure = document.open(&files[0]).await.err();
            notice.set(failure.map(|failure| Notice::Failed("The file was not opened", failure)));
        });
    };
    let stop = move |()| {
        runner.stop();
        notice.set(Some(Notice::Stopped));
    };
    let precision =
        move |value: String| if value == "f32" { Precision::F32 } else { Precision::F64 };
    let report = move || {
        Some(match notice.get()? {
            Notice::Stopped => {
                view! { <p class="notice" role="status">"The run was stopped."</p> }.into_any()
            }
            Notice::Failed(lead, failure) => view! { <Alert lead failure /> }.into_any(),
        })
    };
    view! {
        <div class="toolbar">
            <div class="group">
                <select id="examples" aria-label="Examples"
                    on:change:target=move |event| choose_example(event.target())>
                    <option value="">"Examples"</option>
                    {presets().into_keys().map(|name| view! { <option>{name}</option> }).collect_view()}
                </select>
                <FileButton id="file" label="Open file" on_choose=choose_file />
                <Show when=move || document.has_set_aside()>
                    <button id="bring-back" on:click=move |_| document.bring_back()>
                        "Bring back my code"
                    </button>
                </Show>
            </div>
            <div class="group settings">
                <label>
                    "Shots"
                    <input id="shots" inputmode="numeric" autocomplete="off"
                        prop:value=move || settings.get().shots
                        on:input:target=move |event| settings.write().shots = event.target().value() />
                </label>
                <label>
                    "Seed"
                    <input id="seed" inputmode="numeric" autocomplete="off" placeholder="random"
                        prop:value=move || settings.get().seed
                        on:input:target=move |event| settings.write().seed = event.target().value() />
                </label>
                <label>
                    "Precision"
                    <select id="precision"
                        prop:value=move || if settings.read().precision == Precision::F32 { "f32" } else { "f64" }
                        on:change:target=move |event| settings.write().precision = precision(event.target().value())>
                        <option>"f64"</option>
                        <option>"f32"</option>
                    </select>
                </label>
                <button id="run" class="primary" title="Simulate and record in the Journal (Ctrl+Enter)"
                    aria-keyshortcuts="Control+Enter" aria-disabled=move || runner.is_busy().to_string()
                    on:click=move |_| state.run()>"Run"</button>
            </div>
            <Progress engine=runner on_stop=stop />
        </div>
        <div id="notice">{report}</div>
    }
}
