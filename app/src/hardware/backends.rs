//! The panels that come before a submission: the circuit, the backends, and how the one fits the others.

use std::sync::Arc;

use leptos::prelude::*;
use sim_core::hardware::{DeviceKind, Service};
use sim_core::plot::{coupling_map, grouped};

use super::catalog::{Backend, Listed, SERVICES};
use super::fit::Fit;
use super::state::State;
use crate::parts::{counted, warnings};
use crate::shell::Alert;

/// A chip of more qubits gets the whole width for its map.
const MOST_IN_SMALL_MAP: usize = 30;

#[component]
pub fn Backends(state: State) -> AnyView {
    let services =
        move || state.has_relay().then(|| SERVICES.map(|service| service_group(state, service)));
    view! {
        <section class="panel" id="hw-backends">
            <header>
                <h2>"Backends"</h2>
                <button id="hw-refresh" hidden=move || !state.has_relay() on:click=move |_| state.refresh()>
                    "Refresh"
                </button>
            </header>
            {services}
            <div id="hw-emulated" class="body entry" role="group" aria-label="Emulated devices">
                <header><h3>"Emulated devices"</h3><span class="hint">"Noisy simulations; no account needed"</span></header>
                {list(state, state.catalog.emulated)}
            </div>
        </section>
    }
    .into_any()
}

fn service_group(state: State, service: Service) -> AnyView {
    let mark = move || {
        let (class, label) = if state.catalog.login(service)?.logged_in {
            ("badge good", "Logged in")
        } else {
            ("badge warn", "Not logged in")
        };
        Some(view! { <span class=class>{label}</span> })
    };
    let advice = move || {
        let advice = state.catalog.login(service)?.how_to_log_in?;
        Some(with_commands(advice.trim_start_matches(&format!("{}: ", service.name()))))
    };
    view! {
        <div id=format!("hw-{}", service.prefix()) class="body entry" role="group" aria-label=service.name()>
            <header><h3>{service.name()}</h3>{mark}</header>
            {advice}
            {list(state, state.catalog.real(service))}
        </div>
    }
    .into_any()
}

/// A paragraph in which what stands between backticks is set as code.
fn with_commands(text: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    view! { <p class="advice">{text.split('`').enumerate().map(part).collect_view()}</p> }
        .into_any()
}

fn list(state: State, listed: Listed) -> AnyView {
    let rows = move || match listed.get() {
        None => view! { <p class="late muted">"Asking for the backends…"</p> }.into_any(),
        Some(Err(failure)) => view! { <Alert lead="No backends" failure /> }.into_any(),
        Some(Ok(backends)) => {
            backends.into_iter().map(|backend| row(state, backend)).collect_view().into_any()
        }
    };
    view! { <div class="backends">{rows}</div> }.into_any()
}

fn row(state: State, backend: Arc<Backend>) -> AnyView {
    let info = &backend.info;
    let queue =
        info.pending_jobs.filter(|_| !info.emulated).map(|n| format!(" · {} queued", grouped(n)));
    let facts = counted(backend.n_qubits as u64, "qubit") + &queue.unwrap_or_default();
    let class = match (info.operational, info.notices.is_empty()) {
        (false, _) => "badge bad",
        (true, false) => "badge warn",
        (true, true) => "badge good",
    };
    let status =
        (!info.emulated).then(|| view! { <span class=class>{backend.status.clone()}</span> });
    let notice = |notice: &String| view! { <p class="remark">{notice.clone()}</p> };
    let (this, key) = (backend.clone(), backend.key.clone());
    view! {
        <label class="check backend" title=info.description.clone()>
            <input type="checkbox" value=info.name.clone()
                prop:checked=move || state.chosen.read().iter().any(|chosen| chosen.key == this.key)
                on:change:target=move |event| state.choose(&key, event.target().checked()) />
            <span><strong>{info.name.clone()}</strong><span class="hint">{facts}</span></span>
            <span class="badges">{kind_mark(info.kind)}{status}</span>
        </label>
        {info.notices.iter().filter(|notice| **notice != backend.status).map(notice).collect_view()}
    }
    .into_any()
}

/// Nothing, for real hardware.
pub fn kind_mark(kind: DeviceKind) -> AnyView {
    match kind {
        DeviceKind::Hardware => ().into_any(),
        DeviceKind::RemoteEmulator => {
            view! { <span class="badge warn">"Simulator"</span> }.into_any()
        }
        DeviceKind::Emulated => view! { <span class="badge loud">"Emulated"</span> }.into_any(),
    }
}

#[component]
pub fn Chips(state: State) -> AnyView {
    view! {
        <section class="panel" id="hw-chips">
            <header>
                <h2>"Fit to the chip"</h2><span class="muted">"Checked in this page; nothing is sent"</span>
            </header>
            <p class="absent" hidden=move || !state.chosen.read().is_empty()>
                "Choose a backend to see its coupling map, and how the circuit fits it."
            </p>
            <For each=move || state.chosen.get() key=|backend| Arc::as_ptr(backend) as usize
                children=move |backend| chip(state, backend) />
        </section>
    }
    .into_any()
}

fn chip(state: State, backend: Arc<Backend>) -> AnyView {
    let info = &backend.info;
    let this = StoredValue::new(backend.clone());
    let fit = move || state.fit(&this.get_value());
    let is_checkable = move || {
        this.read_value().info.target.is_some() && !matches!(*state.outline.read(), Some(Err(_)))
    };
    let outcome = move || match fit() {
        None if is_checkable() => {
            view! { <p class="late muted">"Fitting the circuit…"</p> }.into_any()
        }
        None => ().into_any(),
        Some(Err(failure)) => {
            view! { <Alert lead="The circuit does not fit" failure /> }.into_any()
        }
        Some(Ok(fit)) => facts(&fit),
    };
    let used = Memo::new(move |_| {
        fit().and_then(Result::ok).map(|fit| fit.used.clone()).unwrap_or_default()
    });
    let widest = if backend.n_qubits > MOST_IN_SMALL_MAP { f64::MAX } else { 360.0 };
    let canvas = Memo::new(move |_| state.canvas(widest));
    let map = move || {
        Some(coupling_map(this.get_value().info.target.as_ref()?, &used.read(), canvas.get()))
    };
    view! {
        <article class="entry chip" data-backend=info.name.clone()>
            <div class="body">
                <header>
                    <h3>{info.name.clone()}</h3>{kind_mark(info.kind)}
                    <span class="hint">{format!("up to {}", counted(info.max_shots, "shot"))}</span>
                </header>
                <p class="muted">{info.description.clone()}</p>
                {warnings(&info.notices)}
                <div class="outcome" aria-live="polite">{outcome}</div>
            </div>
            <div class="figure" inner_html=map></div>
        </article>
    }
    .into_any()
}

fn facts(fit: &Fit) -> AnyView {
    let change = |before: usize, after: usize| {
        format!("{} → {}", grouped(before as u64), grouped(after as u64))
    };
    let gates =
        fit.after.gate_counts.iter().map(|(name, count)| format!("{} {name}", grouped(*count)));
    let facts = [
        ("Depth", change(fit.before.depth, fit.after.depth)),
        ("Gates", change(fit.before.total_gates, fit.after.total_gates)),
        ("Two-qubit gates", change(fit.before.two_qubit_gates, fit.after.two_qubit_gates)),
        ("Swaps added", grouped(fit.swaps as u64)),
        ("As it would run", gates.collect::<Vec<_>>().join(", ")),
        (
            "Starts on qubits",
            fit.layout.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
        ),
    ];
    view! { <dl>{facts.map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> })}</dl> }
        .into_any()
}
