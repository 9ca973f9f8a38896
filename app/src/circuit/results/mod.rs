//! The result on show: its status, its numbers and one of its views.
//!
//! `#results` says what it holds in `data-kind` (`none`, `preview` or `run`), `data-stale`, `data-run-id`,
//! `data-seed` and `data-elapsed-ms`, so that tests and benchmarks can drive the page.

mod outcomes;
mod pure;
mod reduced;

use leptos::prelude::*;
use sim_core::plot::{Canvas, Theme, elide, significant};
use sim_core::sim::Method;
use sim_core::tools::CircuitRun;

use super::controls::backend_name;
use super::jobs::Simulation;
use super::state::State;
use crate::parts::{MOST_ROWS, RunLink, counted, elapsed, page_width};

/// The page's and the panel's padding, on both sides.
const MARGINS: f64 = 50.0;

const BRANCHES: &str = "There is no one state to show: with mid-circuit measurement, reset or classical control, each shot has its own.";
const NOT_COMPUTED: &str = "This result was made without this view. Press Run to compute it.";

/// A figure and what goes with it, or why there is none.
type Drawn = Result<AnyView, &'static str>;
type Draw = fn(&Simulation, Canvas) -> Drawn;

const VIEWS: [(&str, Draw); 7] = [
    ("Histogram", outcomes::histogram),
    ("Probabilities", outcomes::probabilities),
    ("Amplitudes", pure::amplitudes),
    ("Bloch", reduced::bloch),
    ("Q-sphere", pure::qsphere),
    ("Density", reduced::density),
    ("Entanglement", reduced::entanglement),
];
/// The views from this one on need `include_entanglement_views`.
const FIRST_COSTLY: usize = 5;

#[component]
pub fn Results(state: State) -> AnyView {
    let simulation = move || state.shown.with(|shown| Some(shown.as_ref()?.simulation.clone()));
    let stale = Memo::new(move |_| {
        state.shown.read().as_ref().is_some_and(|shown| shown.inputs != state.inputs())
    });
    let chosen = RwSignal::new(0);
    let width = page_width();
    let canvas = Memo::new(move |_| Theme::Page.within(width.get() - MARGINS));

    let tab = move |(index, (name, _)): (usize, (&'static str, Draw))| {
        let pressed = move || (chosen.get() == index).to_string();
        let choose = move |_| {
            chosen.set(index);
            state.shows_costly_view.set(index >= FIRST_COSTLY);
        };
        view! { <button data-view=name aria-pressed=pressed on:click=choose>{name}</button> }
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
            </header>
            {excuse}
            <div class="status">{move || simulation().map(|shown| status(&shown))}</div>
            {move || simulation().map(|shown| readings(&shown))}
            <div class="view fades">{body}</div>
        </section>
    }
    .into_any()
}

fn status(Simulation { run, run_id, elapsed_ms, .. }: &Simulation) -> AnyView {
    let elapsed = elapsed(*elapsed_ms);
    let origin = match run_id.clone() {
        Some(run_id) => view! { <RunLink id="run-link" run_id /> }.into_any(),
        None => view! { <span class="badge">"Live preview, not recorded"</span> }.into_any(),
    };
    view! {
        <span class="muted">
            {format!("{} · {} · seed {}{elapsed}", method(run), counted(run.shots, "shot"), run.seed)}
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

/// Rows of a heading and numbers. Columns that the rows lack are left out.
struct Table {
    id: &'static str,
    heads: &'static [&'static str],
    rows: Vec<(AnyView, Vec<String>)>,
    caption: String,
}

impl Table {
    fn view(self) -> AnyView {
        let Self { id, heads, rows, caption } = self;
        let heads = &heads[..=rows.first().map_or(0, |(_, cells)| cells.len())];
        let row = |(head, cells): (AnyView, Vec<String>)| {
            let cells = cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view();
            view! { <tr><th scope="row" class="mono">{head}</th>{cells}</tr> }
        };
        view! {
            <figure class="listing" id=id>
                <div class="table" tabindex="0" role="group" aria-label=id>
                    <table>
                        <thead>
                            <tr>{heads.iter().map(|name| view! { <th scope="col">{*name}</th> }).collect_view()}</tr>
                        </thead>
                        <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
                    </table>
                </div>
                <figcaption>{caption}</figcaption>
            </figure>
        }
        .into_any()
    }
}

/// The backend, and what it did.
fn method(run: &CircuitRun) -> String {
    let method = match run.method {
        Method::StateVector => "state vector",
        Method::DensityMatrix => "density matrix",
        Method::Trajectories | Method::MatrixProductTrajectories => "noise trajectories",
        Method::MatrixProductState => "matrix product state",
        Method::Tableau => "tableau",
    };
    let bonds = run.mps.as_ref().map(|mps| {
        let discarded = significant(mps.mps_discarded_weight, 2);
        format!(", bond {}, discarded weight {discarded}", mps.mps_max_bond_used)
    });
    format!("{}, {method}{}", backend_name(run.backend), bonds.unwrap_or_default())
}

/// The fidelity and the expectations, and what should temper one's trust in the result.
fn readings(Simulation { run, caveat, .. }: &Simulation) -> AnyView {
    let reading = |name: String, value: f64, stderr: f64| {
        let error = if stderr > 0.0 {
            format!("± {}", significant(stderr, 2))
        } else {
            "exact".to_owned()
        };
        let is_truncated = run.mps.as_ref().is_some_and(|mps| mps.mps_discarded_weight > 1e-12);
        let error = (stderr > 0.0 || !is_truncated).then_some(error);
        // An estimate ends with its error's second digit.
        let places = (1.0 - stderr.log10().floor()).clamp(0.0, 6.0) as usize;
        let scale = 10_f64.powi(places as i32);
        let value = format!("{:.places$}", (value * scale).round() / scale + 0.0);
        view! { <div><dt>{name}</dt><dd><strong>{value}</strong>" "<span class="muted">{error}</span></dd></div> }
    };
    let fidelity = run.fidelity_vs_ideal.map(|fidelity| {
        reading("Fidelity to the ideal".to_owned(), fidelity, run.fidelity_stderr.unwrap_or(0.0))
    });
    let expectations = run.expectations.iter().take(MOST_ROWS);
    let expectations = expectations
        .map(|one| reading(format!("⟨{}⟩", elide(&one.observable, 60)), one.value, one.stderr));
    view! {
        {caveat.clone().map(|caveat| view! { <p class="notice warn" id="caveat">{caveat}</p> })}
        <dl id="readings" class="fades">{fidelity.into_iter().chain(expectations).collect_view()}</dl>
    }
    .into_any()
}
