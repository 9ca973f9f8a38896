//! The code editor: a textarea with clear text, over layers that colour and underline it.
//!
//! The layers hold only the lines in view, so their cost does not grow with the file.

mod document;

use std::ops::Range;
use std::sync::Arc;

use leptos::prelude::*;
use sim_core::Failure;
use sim_core::circuit::{Span, TokenClass};

pub use self::document::{Document, Kind, check_size};

/// In pixels, as in the style sheet.
const LINE_HEIGHT: i32 = 20;
/// More than the tallest editor shows.
const LINES_DRAWN: usize = 64;
/// The rest of the view is left plain, which only very long lines come to.
const MOST_TOKENS: usize = 3000;

/// What is wrong with a text.
#[derive(Clone, Default)]
pub struct Check {
    pub source: Arc<str>,
    pub error: Option<Failure>,
    pub warnings: Vec<Failure>,
}

impl Check {
    /// Each problem with its CSS class, the error first.
    fn problems(&self) -> impl Iterator<Item = (&Failure, &'static str)> {
        self.error
            .iter()
            .map(|error| (error, "error"))
            .chain(self.warnings.iter().map(|warning| (warning, "warning")))
    }
}

#[component]
pub fn Editor(document: Document, check: ReadSignal<Check>) -> impl IntoView {
    let Document { text, kind, .. } = document;
    let scroll = RwSignal::new((0, 0));
    let tokens = Memo::new_with_compare(move |_| (kind.highlight)(&text.read()), |_, _| true);
    let line_starts = Memo::new(move |_| {
        [0].into_iter()
            .chain(text.read().match_indices('\n').map(|(at, _)| at + 1))
            .collect::<Vec<_>>()
    });
    let lines = Memo::new(move |_| {
        let n_lines = line_starts.read().len();
        let first = ((scroll.get().1 / LINE_HEIGHT).max(0) as usize).min(n_lines - 1);
        first..n_lines.min(first + LINES_DRAWN)
    });
    let bytes = move || {
        let (starts, lines) = (line_starts.read(), lines.get());
        starts[lines.start]..starts.get(lines.end).copied().unwrap_or(text.read().len())
    };
    // Spans into an older text would underline the wrong thing.
    let places = move || {
        let check = check.read();
        let current = check.problems().filter(|_| check.source == *text.read());
        current.filter_map(|(problem, class)| Some((problem.location?, class))).collect::<Vec<_>>()
    };

    let coloured = move || {
        let (tokens, bytes) = (tokens.read(), bytes());
        let visible = tokens[tokens.partition_point(|(span, _)| span.end <= bytes.start)..]
            .iter()
            .take(MOST_TOKENS);
        pieces(&text.read(), bytes, visible.map(|&(span, class)| (span, css_class(class))))
    };
    let underlined = move || {
        let mut places = places();
        places.sort_by_key(|(place, _)| place.span.start);
        pieces(&text.read(), bytes(), places.into_iter().map(|(place, class)| (place.span, class)))
    };
    let numbers = move || {
        let places = places();
        let class =
            |line| places.iter().find(|(place, _)| place.line == line).map(|&(_, class)| class);
        lines
            .get()
            .map(|index| view! { <div class=class(index + 1)>{index + 1}</div> })
            .collect_view()
    };
    let down = move || format!("{}px", lines.get().start as i32 * LINE_HEIGHT - scroll.get().1);
    let across = move || format!("{}px", -scroll.get().0);
    let digits = move || format!("{}ch", line_starts.read().len().ilog10().max(1) + 1);

    view! {
        <div class="editor">
            <div class="gutter" aria-hidden="true" style:width=digits>
                <div style:top=down>{numbers}</div>
            </div>
            <div class="sheet">
                <pre class="marks" aria-hidden="true" style:top=down style:left=across>
                    {underlined}
                </pre>
                <pre class="tokens" aria-hidden="true" style:top=down style:left=across>
                    {coloured}
                </pre>
                <textarea
                    id=kind.id
                    aria-label=kind.label
                    aria-describedby=kind.problems_id
                    aria-invalid=move || check.read().error.is_some().to_string()
                    placeholder=kind.placeholder
                    wrap="off"
                    spellcheck="false"
                    autocapitalize="off"
                    autocomplete="off"
                    node_ref=document.textarea
                    prop:value=text.get_untracked().to_string()
                    on:input=move |_| document.sync()
                    on:scroll:target=move |event| scroll.set((event.target().scroll_left(), event.target().scroll_top()))
                ></textarea>
            </div>
        </div>
    }
}

/// The error and the warnings, each a button that goes to its place.
#[component]
pub fn Problems(document: Document, check: ReadSignal<Check>) -> impl IntoView {
    let entry = move |(problem, class): (&Failure, &'static str)| {
        let location = problem.location;
        let go = move |_| {
            if let Some(at) = location {
                document.select(at.span.start, at.span.end);
            }
        };
        let kind = if class == "error" { "Error: " } else { "Warning: " };
        view! {
            <button class=class on:click=go>
                <strong>{kind}</strong>{problem.message.clone()}
            </button>
        }
    };
    view! {
        <div id=document.kind.problems_id class="problems" aria-live="polite">
            {move || check.read().problems().map(entry).collect_view()}
            <Show when=move || check.read().problems().next().is_none()>
                <p class="muted">"No problems"</p>
            </Show>
        </div>
    }
}

/// The `window` of `text`, with each of the sorted `spans` in an element of its class.
fn pieces(
    text: &str,
    window: Range<usize>,
    spans: impl Iterator<Item = (Span, &'static str)>,
) -> AnyView {
    let (mut pieces, mut done) = (Vec::new(), window.start);
    for (span, class) in spans.take_while(|(span, _)| span.start <= window.end) {
        if span.end >= done {
            let [start, end] = [span.start, span.end]
                .map(|offset| text.floor_char_boundary(offset.clamp(done, window.end)));
            pieces.push((
                text[done..start].to_owned(),
                view! { <span class=class>{text[start..end].to_owned()}</span> },
            ));
            done = end;
        }
    }
    (pieces, text[done..window.end].to_owned()).into_any()
}

fn css_class(class: TokenClass) -> &'static str {
    match class {
        TokenClass::Keyword => "keyword",
        TokenClass::Gate => "gate",
        TokenClass::Number => "number",
        TokenClass::Text => "text",
        TokenClass::Comment => "comment",
        TokenClass::Name | TokenClass::Symbol => "plain",
    }
}
