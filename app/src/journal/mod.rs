//! The Journal screen: the list of records beside the one that is open.

mod jobs;
mod record;

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::Bounded;
use sim_core::tools::{Integrity, JournalList, ListedRecord, Listing};

pub use self::jobs::{OpenRecord, fetch_record};
use self::record::RecordPanel;
use crate::engine::Engine;
use crate::shell::{Alert, Screen, Session};

pub const SCREEN: Screen =
    Screen { slug: "journal", title: "Journal", view: || view! { <JournalScreen /> }.into_any() };

const FIRST_PAGE: u64 = 50;
const MOST_LISTED: u64 = 500;

#[component]
fn JournalScreen() -> impl IntoView {
    let session: Session = expect_context();
    let engine = Engine::start();
    let (limit, refresh, listing) =
        (RwSignal::new(FIRST_PAGE), Trigger::new(), RwSignal::new(None));
    let is_shown = Memo::new(move |_| session.shows(&SCREEN));
    let open = Memo::new(move |_| session.subject(&SCREEN));
    Effect::new(move || {
        refresh.track();
        session.journal_grew.track();
        session.relay.track();
        let request = JournalList { limit: Bounded(limit.get()), ..JournalList::default() };
        if is_shown.get() {
            spawn_local(async move {
                if let Some(answer) = engine.look(request).await {
                    listing.set(Some(answer));
                }
            });
        }
    });

    let list = move || match listing.get() {
        None => view! { <p class="absent late">"Reading the journal…"</p> }.into_any(),
        Some(Err(failure)) => {
            view! { <Alert lead="The journal cannot be listed" failure /> }.into_any()
        }
        Some(Ok(Listing { records, .. })) if records.is_empty() => view! { <Empty /> }.into_any(),
        Some(Ok(Listing { records, journal })) => {
            let is_cut = records.len() as u64 >= limit.get_untracked();
            let more = move |_| limit.set(MOST_LISTED);
            view! {
                <ol id="records">
                    {records.into_iter().map(|record| view! { <Entry record open /> }).collect_view()}
                </ol>
                <footer>
                    <span class="muted">
                        {if is_cut { "The newest records in " } else { "Kept in " }} {journal}
                    </span>
                    <Show when=move || is_cut && limit.get() < MOST_LISTED>
                        <button on:click=more>"Show more"</button>
                    </Show>
                </footer>
            }
            .into_any()
        }
    };
    let has_records = move || {
        listing.with(
            |listing| matches!(listing, Some(Ok(Listing { records, .. })) if !records.is_empty()),
        )
    };
    view! {
        <div class="journal" class:open=move || open.read().is_some() class:listed=has_records>
            <section class="panel list">
                <header>
                    <h2>"Records"</h2>
                    <button id="refresh" on:click=move |_| refresh.notify()>"Refresh"</button>
                </header>
                {list}
            </section>
            <RecordPanel open />
        </div>
    }
}

#[component]
fn Entry(record: ListedRecord, open: Memo<Option<String>>) -> impl IntoView {
    let ListedRecord { run_id, tool, created_at, integrity, error, .. } = record;
    let (class, mark) = if integrity == Integrity::Ok {
        ("badge good", "✓ Intact")
    } else {
        ("badge bad", "✕ Damaged")
    };
    let id = run_id.to_string();
    let current = move || (open.read().as_ref() == Some(&id)).then_some("true");
    view! {
        <li>
            <a href=SCREEN.link(&run_id) data-run-id=run_id.to_string() aria-current=current title=error>
                <span>
                    <strong>{tool.unwrap_or_else(|| "Unreadable".to_owned())}</strong>
                    " "<span class="muted">{local_time(&created_at)}</span>
                </span>
                <span class=class>{mark}</span>
                <span class="mono muted">{run_id.to_string()}</span>
            </a>
        </li>
    }
}

#[component]
fn Empty() -> impl IntoView {
    view! {
        <div class="absent" id="no-records">
            <h3>"No records yet"</h3>
            <p>
                "Each time you press Run on the " <a href="#circuit">"Circuit"</a>
                " screen or any other, ketlab keeps the inputs, the \
                 settings, the seed and the result under a hash. You can open that record here later, and replay it to \
                 check that it gives the same numbers. Live previews are not recorded."
            </p>
        </div>
    }
}

/// An ISO 8601 time as the reader's clock shows it.
pub fn local_time(iso: &str) -> Option<String> {
    let time = js_sys::Date::new(&iso.into());
    let locale = window().navigator().language()?;
    time.get_time()
        .is_finite()
        .then(|| time.to_locale_string(&locale, &wasm_bindgen::JsValue::UNDEFINED).into())
}
