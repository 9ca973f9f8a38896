//! Small pieces that several screens show.

use std::cell::Cell;

use gloo_file::futures::read_as_text;
use gloo_file::{Blob, File, ObjectUrl};
use leptos::prelude::*;
use sim_core::Failure;
use sim_core::plot::{Canvas, Theme, grouped};
use sim_core::record::RunId;
use wasm_bindgen::JsCast;
use web_sys::{HtmlAnchorElement, HtmlElement, HtmlInputElement};

use crate::journal;
use crate::shell::Alert;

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

/// The room for a figure in a panel on the right of a `.bench`.
pub fn results_canvas() -> Memo<Canvas> {
    // In pixels, as in the style sheet: the padding on both sides, the inputs' column, and the page that has room for it.
    const MARGINS: f64 = 58.0;
    const INPUTS: f64 = 432.0;
    const TWO_COLUMNS: f64 = 1000.0;
    let width = page_width();
    Memo::new(move |_| {
        let inputs = if width.get() < TWO_COLUMNS { 0.0 } else { INPUTS };
        Theme::Page.within(width.get() - MARGINS - inputs)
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

/// Downloads `text` as `stem.csv`.
pub fn save_csv(stem: &str, text: &str) {
    thread_local! {
        /// The browser reads it after the click has returned.
        static LAST: Cell<Option<ObjectUrl>> = const { Cell::new(None) };
    }
    let url = ObjectUrl::from(Blob::new_with_options(text, Some("text/csv")));
    if let Ok(link) =
        document().create_element("a").map(JsCast::unchecked_into::<HtmlAnchorElement>)
    {
        link.set_href(&url);
        link.set_download(&format!("{stem}.csv"));
        link.click();
    }
    LAST.set(Some(url));
}

pub fn element(id: &str) -> Option<HtmlElement> {
    document().get_element_by_id(id)?.dyn_into().ok()
}

/// Scrolls to results if the page has one column, where they lie below the inputs, out of sight.
pub fn reveal(id: &str) {
    if let Some(outputs) = element(id).filter(|outputs| outputs.offset_left() < 100) {
        outputs.scroll_into_view();
    }
}

/// A result's leading numbers, each under its name. Its class is for scripts to find it by.
pub fn headline(numbers: Vec<(&'static str, &'static str, String)>) -> AnyView {
    let tile =
        |(class, name, number)| view! { <div><dt>{name}</dt><dd class=class>{number}</dd></div> };
    view! { <dl class="headline">{numbers.into_iter().map(tile).collect_view()}</dl> }.into_any()
}

/// To six decimals, never as `-0.000000`.
pub fn fixed(value: f64) -> String {
    format!("{:.6}", (value * 1e6).round() / 1e6 + 0.0)
}

/// A table shows no more rows than this.
pub const MOST_ROWS: usize = 500;

pub fn warnings(warnings: &[String]) -> AnyView {
    let notice = |warning: &String| view! { <p class="notice warn">{warning.clone()}</p> };
    warnings.iter().take(MOST_ROWS).map(notice).collect_view().into_any()
}

/// A value and its label.
pub type Choice = (String, String);

#[component]
pub fn Select(
    #[prop(optional, into)] id: Option<String>,
    #[prop(into)] label: String,
    #[prop(into)] choices: Signal<Vec<Choice>>,
    #[prop(into)] chosen: Signal<String>,
    #[prop(into)] on_choose: Callback<(String,)>,
) -> impl IntoView {
    // An open list would close if equal choices were drawn again.
    let choices = Memo::new(move |_| choices.get());
    let option = move |(value, label): Choice| {
        view! { <option value=value.clone() prop:selected=move || *chosen.read() == value>{label}</option> }
    };
    let name = label.clone();
    view! {
        <label>
            {label}
            <select id=id name=name on:change:target=move |event| on_choose.run((event.target().value(),))>
                {move || choices.get().into_iter().map(option).collect_view()}
            </select>
        </label>
    }
}

/// A labelled field for the tool's argument `name`, and under it the refusal that it caused.
#[component]
pub fn TextField(
    id: String,
    name: &'static str,
    label: &'static str,
    #[prop(optional)] class: &'static str,
    #[prop(into)] placeholder: Signal<&'static str>,
    typed: Signal<String>,
    #[prop(into)] on_type: Callback<(String,)>,
    refusal: Signal<Option<Failure>>,
) -> AnyView {
    view! {
        <label class=class title=name>
            {label}
            <input id=id autocomplete="off" spellcheck="false" placeholder=placeholder
                aria-invalid=move || refusal.read().is_some().to_string()
                prop:value=typed on:input:target=move |event| on_type.run((event.target().value(),)) />
        </label>
        <Refusal label refusal />
    }
    .into_any()
}

/// A refusal in which a field's label takes the place of the argument's name.
#[component]
pub fn Refusal(label: &'static str, refusal: Signal<Option<Failure>>) -> impl IntoView {
    move || {
        let failure = refusal.get()?;
        let problem = failure.blame().map(|(_, problem)| problem.to_owned());
        let failure = Failure { message: problem.unwrap_or(failure.message), ..failure };
        Some(view! { <Alert lead=label failure /> })
    }
}

/// A table of the first of `rows`. The first `labels` of its columns hold text, and the rest numbers.
pub fn table(
    id: Option<&'static str>,
    (heads, labels): (Vec<String>, usize),
    rows: impl ExactSizeIterator<Item = AnyView>,
    (noun, note): (&str, &str),
) -> AnyView {
    let total = counted(rows.len() as u64, noun);
    let count =
        if rows.len() > MOST_ROWS { format!("The first {MOST_ROWS} of {total}") } else { total };
    let head = |(column, name): (usize, String)| view! { <th scope="col" class:text={column < labels}>{name}</th> };
    view! {
        <div id=id>
            <div class="table" tabindex="0" role="group" aria-label=count.clone()>
                <table>
                    <thead><tr>{heads.into_iter().enumerate().map(head).collect_view()}</tr></thead>
                    <tbody>{rows.take(MOST_ROWS).collect_view()}</tbody>
                </table>
            </div>
            <p class="hint">{format!("{count}. {note}")}</p>
        </div>
    }
    .into_any()
}
