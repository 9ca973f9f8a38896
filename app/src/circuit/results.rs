//! The result on show, in four views.
//!
//! `#results` says what it holds in `data-kind` (`none`, `preview` or `run`), `data-stale`, `data-run-id`,
//! `data-seed` and `data-elapsed-ms`, so that tests and benchmarks can drive the page.

use leptos::prelude::*;
use sim_core::plot::{self, Canvas, MOST_DISCS, Outcome, Theme, elide, grouped, percent};
use sim_core::tools::Amplitude;

use super::jobs::Simulation;
use super::state::State;
use crate::parts::{RunLink, counted, elapsed, page_width};

/// The page's and the panel's padding, on both sides.
const MARGINS: f64 = 50.0;

/// A figure and what goes with it, or why there is none.
type Draw = fn(&Simulation, Canvas) -> Result<AnyView, &'static str>;

const VIEWS: [(&str, Draw); 4] =
    [("Histogram", histogram), ("Amplitudes", amplitudes), ("Bloch", bloch), ("Q-sphere", qsphere)];

#[component]
pub fn Results(state: State) -> impl IntoView {
    let simulation = move || state.shown.with(|shown| Some(shown.as_ref()?.simulation.clone()));
    let stale = Memo::new(move |_| {
        state.shown.read().as_ref().is_some_and(|shown| shown.inputs != state.inputs())
    });
    let chosen = RwSignal::new(0);
    let width = page_width();
    let canvas = Memo::new(move |_| Theme::Page.within(width.get() - MARGINS));

    let tab = move |(index, (name, _)): (usize, (&'static str, Draw))| {
        let pressed = move || (chosen.get() == index).to_string();
        view! {
            <button data-view=name aria-pressed=pressed on:click=move |_| chosen.set(index)>
                {name}
            </button>
        }
    };
    let body = move || {
        let drawn = VIEWS[chosen.get()].1(&*simulation()?, canvas.get());
        Some(drawn.unwrap_or_else(|reason| view! { <p class="absent">{reason}</p> }.into_any()))
    };
    let excuse = move || {
        let reason = state.no_preview.get().filter(|_| stale.get() || simulation().is_none())?;
        Some(view! { <p class="notice" id="no-preview">{reason}</p> })
    };
    view! {
        <section class="panel results" id="results" aria-label="Results"
            data-kind=move || simulation().map_or("none", |shown| if shown.run_id.is_some() { "run" } else { "preview" })
            data-stale=move || stale.get().to_string()
            data-run-id=move || Some(simulation()?.run_id.as_ref()?.to_string())
            data-seed=move || Some(simulation()?.run.seed)
            data-elapsed-ms=move || simulation()?.elapsed_ms>
            <header>
                <div class="tabs" role="group" aria-label="View">
                    {VIEWS.into_iter().enumerate().map(tab).collect_view()}
                </div>
                <Show when=move || stale.get()>
                    <span class="badge warn late">"Stale: the inputs have changed"</span>
                </Show>
                <div class="status">{move || simulation().map(|shown| status(&shown))}</div>
            </header>
            {excuse}
            <div class="view fades">{body}</div>
        </section>
    }
}

fn status(Simulation { run, run_id, elapsed_ms, .. }: &Simulation) -> AnyView {
    let elapsed = elapsed(*elapsed_ms);
    let origin = match run_id.clone() {
        Some(run_id) => view! { <RunLink id="run-link" run_id /> }.into_any(),
        None => view! { <span class="badge">"Live preview, not recorded"</span> }.into_any(),
    };
    view! {
        <span class="muted">
            {format!("{} · seed {}{elapsed}", counted(run.shots, "shot"), run.seed)}
        </span>
        {origin}
    }
    .into_any()
}

fn figure(svg: String, caption: String) -> AnyView {
    view! {
        <figure><div class="figure" inner_html=svg></div><figcaption>{caption}</figcaption></figure>
    }
    .into_any()
}

#[expect(clippy::unnecessary_wraps, reason = "it is one of the views")]
fn histogram(
    Simulation { run, counts, .. }: &Simulation,
    canvas: Canvas,
) -> Result<AnyView, &'static str> {
    let exact = |key: &str| run.distribution.as_ref()?.get(key).copied();
    let outcomes: Vec<_> = counts
        .iter()
        .map(|(key, count)| Outcome { key, count: *count, exact: exact(key) })
        .collect();
    let row = |outcome: &Outcome| {
        view! {
            <tr>
                <th scope="row" class="mono">{elide(outcome.key, 256)}</th>
                <td>{grouped(outcome.count)}</td>
                <td>{percent(outcome.count as f64 / run.shots as f64)}</td>
                <td>{outcome.exact.map_or_else(|| "–".to_owned(), percent)}</td>
            </tr>
        }
    };
    let total = counted(run.total_outcomes as u64, "outcome");
    let caption = if counts.len() < run.total_outcomes {
        format!("The {} most frequent of {total}", counts.len())
    } else {
        total
    };
    Ok(view! {
        {figure(plot::histogram(&outcomes, run.shots, canvas), "Bit 0 is rightmost.".to_owned())}
        <div class="table" tabindex="0" role="group" aria-label="Counts">
            <table id="counts">
                <caption>{caption}</caption>
                <thead>
                    <tr>
                        {["Outcome", "Count", "Share", "Exact"].map(|name| view! { <th scope="col">{name}</th> })}
                    </tr>
                </thead>
                <tbody>{outcomes.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any())
}

const STATE_CAPTION: &str = "The state just before the final measurements. Qubit 0 is rightmost.";

fn amplitudes(simulation: &Simulation, canvas: Canvas) -> Result<AnyView, &'static str> {
    let state = simulation.run.statevector.as_ref().ok_or(why_no_state(simulation))?;
    let points: Vec<_> =
        state.top_amplitudes_by_magnitude.iter().take(MOST_DISCS).map(Amplitude::point).collect();
    let caption = if (points.len() as u64) < state.total_nonzero_amplitudes {
        format!(
            "The {} largest of {} amplitudes. {STATE_CAPTION}",
            points.len(),
            grouped(state.total_nonzero_amplitudes)
        )
    } else {
        STATE_CAPTION.to_owned()
    };
    Ok(figure(plot::amplitudes(simulation.run.n_qubits, &points, canvas), caption))
}

fn bloch(simulation: &Simulation, canvas: Canvas) -> Result<AnyView, &'static str> {
    let vectors = simulation.run.bloch_vectors.as_ref().ok_or(why_no_state(simulation))?;
    let caption =
        "Each qubit alone, just before the final measurements. Entanglement shortens its arrow.";
    Ok(figure(plot::bloch(&simulation.qubit_names, vectors, canvas), caption.to_owned()))
}

fn qsphere(simulation: &Simulation, canvas: Canvas) -> Result<AnyView, &'static str> {
    let states = simulation.run.qsphere_states.as_ref().ok_or(why_no_state(simulation))?;
    if states.is_empty() {
        return Err(
            "The Q-sphere shows states with a probability above 0.001, and this circuit has none.",
        );
    }
    let points: Vec<_> = states.iter().map(Amplitude::point).collect();
    Ok(figure(plot::qsphere(simulation.run.n_qubits, &points, canvas), STATE_CAPTION.to_owned()))
}

fn why_no_state(simulation: &Simulation) -> &'static str {
    match (simulation.is_dynamic, &simulation.run.statevector) {
        (true, _) => {
            "There is no one state to show: with mid-circuit measurement, reset or classical control, each shot has its own."
        }
        (false, None) => "This run lists no amplitudes: the circuit has too many qubits.",
        (false, Some(_)) => "This record was made without this view. Press Run to compute it.",
    }
}
