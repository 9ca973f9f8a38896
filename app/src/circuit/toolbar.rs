//! Where a circuit comes from, how it is run, and what came of the last command.

use gloo_file::File;
use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::tools::presets;
use web_sys::HtmlSelectElement;

use super::controls::{self, SEED, SHOTS};
use super::examples::showcases;
use super::settings::Settings;
use super::state::{Notice, State};
use crate::engine::Progress;
use crate::parts::FileButton;

#[component]
pub fn Toolbar(state: State) -> AnyView {
    let State { document, settings, notice, runner, .. } = state;
    let choose_example = move |select: HtmlSelectElement| {
        let (name, showcases) = (select.value(), showcases());
        if let Some(text) = presets().get(&name) {
            document.load(text);
            // Settings that came with an example leave with it.
            if showcases.iter().any(|(_, example)| example.settings == *settings.read()) {
                settings.set(Settings::default());
            }
        } else if let Some((_, example)) = showcases.into_iter().find(|(title, _)| *title == name) {
            document.load(&example.source);
            settings.set(example.settings);
        }
        notice.set(None);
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
    view! {
        <div class="toolbar">
            <div class="group">
                <select id="examples" aria-label="Examples"
                    on:change:target=move |event| choose_example(event.target())>
                    <option value="">"Examples"</option>
                    {presets().into_keys().map(|name| view! { <option>{name}</option> }).collect_view()}
                    <optgroup label="With their settings">
                        {showcases().map(|(name, _)| view! { <option>{name}</option> })}
                    </optgroup>
                </select>
                <FileButton id="file" label="Open file" on_choose=choose_file />
                <Show when=move || document.has_set_aside()>
                    <button id="bring-back" on:click=move |_| document.bring_back()>
                        "Bring back my code"
                    </button>
                </Show>
            </div>
            <div class="group settings">
                {SHOTS.view(state)} {SEED.view(state)} {controls::precision(state)}
                <button id="run" class="primary" title="Simulate and record in the Journal (Ctrl+Enter)"
                    aria-keyshortcuts="Control+Enter" aria-disabled=move || runner.is_busy().to_string()
                    on:click=move |_| state.run()>"Run"</button>
            </div>
            <Progress engine=runner on_stop=stop />
        </div>
        {controls::method(state)}
        <div id="notice">{move || controls::report(state)}</div>
    }
    .into_any()
}
