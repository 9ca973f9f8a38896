//! One open record, and its replay.

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::Failure;
use sim_core::tools::{Difference, JournalReplay, Replay, Verdict};

use super::jobs::{Digest, OpenRecord, abridge};
use super::{SCREEN, local_time};
use crate::engine::{Engine, Progress};
use crate::shell::Alert;
use crate::{circuit, qec};

#[component]
pub fn RecordPanel(open: Memo<Option<String>>) -> impl IntoView {
    let engine = Engine::start();
    let digest = RwSignal::new(None);
    Effect::new(move || {
        digest.set(None);
        if let Some(run_id) = open.get() {
            spawn_local(async move {
                if let Some(answer) = engine.ask(OpenRecord { run_id }).await {
                    digest.set(Some(answer));
                }
            });
        }
    });
    let body = move || match (open.read().is_some(), digest.get()) {
        (false, _) => view! {
            <p class="absent">"Choose a record to see its inputs, outputs and manifest."</p>
        }
        .into_any(),
        (true, None) => view! { <p class="absent late">"Reading the record…"</p> }.into_any(),
        (true, Some(Err(failure))) => view! {
            <Alert lead="The record cannot be opened" failure />
        }
        .into_any(),
        (true, Some(Ok(digest))) => view! { <Contents digest engine /> }.into_any(),
    };
    view! {
        <section class="panel record" id="record" aria-label="Record">
            <a class="back" href=format!("#{}", SCREEN.slug)>"← All records"</a>
            {body}
        </section>
    }
}

#[component]
fn Contents(digest: Digest, engine: Engine) -> impl IntoView {
    let Digest { run_id, tool, created_at, record_sha256, parent_run_ids, sections } = digest;
    let replayed = RwSignal::new(None);
    let request = JournalReplay { run_id: run_id.clone() };
    let replay = move |_| {
        let request = request.clone();
        replayed.set(None);
        spawn_local(async move {
            if let Some(answer) = engine.look(request).await {
                replayed.try_set(Some(answer));
            }
        });
    };
    let screen = (circuit::opens_runs_of(&tool).then_some(circuit::SCREEN))
        .or(qec::opens_runs_of(&tool).then_some(qec::SCREEN));
    let in_screen = screen.map(|screen| {
        view! {
            <a id=format!("open-in-{}", screen.slug) class="button" href=screen.link(&run_id)>
                "Open in " {screen.title}
            </a>
        }
    });
    let parent = |parent| {
        view! {
            <dt>"parent"</dt>
            <dd><a class="mono" href=SCREEN.link(&parent)>{format!("{parent}")}</a></dd>
        }
    };
    let section = |(title, fields): (String, Vec<(String, String)>)| {
        let field = |(name, text): (String, String)| {
            let is_long = text.contains('\n');
            view! { <dt>{name}</dt><dd><pre class:long=is_long>{text}</pre></dd> }
        };
        view! {
            <details open>
                <summary>{title}</summary><dl>{fields.into_iter().map(field).collect_view()}</dl>
            </details>
        }
    };
    view! {
        <header>
            <h2 class="mono">{run_id.to_string()}</h2>
            <div class="group">
                {in_screen}<button id="replay" class="primary" on:click=replay>"Replay"</button>
            </div>
        </header>
        <div class="contents">
            <Progress engine on_stop=move |()| engine.stop() />
            <div role="status">{move || replayed.get().map(verdict)}</div>
            <dl>
                <dt>"tool"</dt><dd>{tool}</dd>
                <dt>"made"</dt><dd title=created_at.clone()>{local_time(&created_at)}</dd>
                <dt>"SHA-256"</dt>
                <dd>
                    <span class="mono">
                        {record_sha256}</span>" "<span class="badge good">"✓ Intact"
                    </span>
                </dd>
                {parent_run_ids.into_iter().map(parent).collect_view()}
            </dl>
            {sections.into_iter().map(section).collect_view()}
        </div>
    }
}

fn verdict(answer: Result<Replay, Failure>) -> AnyView {
    let Replay { verdict, differences, total_differences, .. } = match answer {
        Ok(replay) => replay,
        Err(failure) => return view! { <Alert lead="The replay failed" failure /> }.into_any(),
    };
    let (class, lead, detail) = match verdict {
        Verdict::Reproduced => {
            ("notice good", "Reproduced.", "The stored inputs give the same outputs.".to_owned())
        }
        Verdict::Differs => {
            ("notice error", "Differs.", format!("Fields that changed: {total_differences}."))
        }
        Verdict::EngineChanged => (
            "notice",
            "Engine changed.",
            format!("Another version made this record. Fields that changed: {total_differences}."),
        ),
    };
    let difference = |Difference { field, recorded, replayed }| {
        view! {
            <dt>{field}</dt>
            <dd><pre>{format!("{} → {}", abridge(&recorded), abridge(&replayed))}</pre></dd>
        }
    };
    view! {
        <p id="verdict" class=class><strong>{lead}</strong>" "{detail}</p>
        <dl>{differences.into_iter().map(difference).collect_view()}</dl>
    }
    .into_any()
}
