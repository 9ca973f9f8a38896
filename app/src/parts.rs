//! Small pieces that several screens show.

use gloo_file::File;
use gloo_file::futures::read_as_text;
use leptos::prelude::*;
use sim_core::Failure;
use sim_core::plot::grouped;
use sim_core::record::RunId;
use web_sys::HtmlInputElement;

use crate::journal;

/// `1 qubit`, `1,024 shots`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// The end of a status line: ` · 41 ms`, or nothing for a result that was not timed.
pub fn elapsed(ms: Option<f64>) -> String {
    match ms {
        None => String::new(),
        Some(ms) if ms < 1000.0 => format!(" · {:.0} ms", ms.max(1.0)),
        Some(ms) => format!(" · {:.1} s", ms / 1000.0),
    }
}

/// The width of the page in pixels, which figures follow.
pub fn page_width() -> Memo<f64> {
    let resized = Trigger::new();
    window_event_listener(leptos::ev::resize, move |_| resized.notify());
    Memo::new(move |_| {
        resized.track();
        document().body().map_or(0.0, |body| f64::from(body.client_width()))
    })
}

/// Leads from a result to its record.
#[component]
pub fn RunLink(#[prop(optional, into)] id: Option<&'static str>, run_id: RunId) -> impl IntoView {
    view! {
        <span role="status">
            <span class="badge good">"Recorded"</span>" "
            <a id=id class="mono" href=journal::SCREEN.link(&run_id)>{run_id.to_string()}</a>
        </span>
    }
}

/// Calls `on_choose` with one file or more.
#[component]
pub fn FileButton(
    id: &'static str,
    label: &'static str,
    #[prop(optional)] multiple: bool,
    #[prop(into)] on_choose: Callback<(Vec<File>,)>,
) -> impl IntoView {
    let choose = move |input: HtmlInputElement| {
        let files = input.files().map(|files| gloo_file::FileList::from(files).to_vec());
        // Choosing the same file again must load it again.
        input.set_value("");
        if let Some(files) = files.filter(|files| !files.is_empty()) {
            on_choose.run((files,));
        }
    };
    view! {
        <label class="button">
            {label}
            <input id=id type="file" class="unseen" multiple=multiple
                on:change:target=move |event| choose(event.target()) />
        </label>
    }
}

pub async fn read_file(file: &File) -> Result<String, Failure> {
    read_as_text(file)
        .await
        .map_err(|error| Failure::new("file_unreadable", format!("{}: {error}", file.name())))
}
