//! What `inspect_circuit` says of the Stim text.

use leptos::prelude::*;
use serde_json::Number;
use sim_core::plot::grouped;
use sim_core::tools::Inspection;

pub fn draw(
    Inspection { summary, graphlike_distance, distance_method, unavailable }: &Inspection,
) -> AnyView {
    let count = |count: &Option<Number>| match count {
        Some(count) => count.as_u64().map_or_else(|| count.to_string(), grouped),
        None => "too many to count".to_owned(),
    };
    let reason = unavailable
        .as_ref()
        .map(|why| format!("None: {}", why.graphlike_distance_unavailable_reason));
    let random =
        unavailable.as_ref().and_then(|why| why.nondeterministic_detector_explanation.clone());
    let facts = [
        ("Qubits", grouped(summary.num_qubits.into())),
        ("Measurements", count(&summary.num_measurements)),
        ("Detectors", count(&summary.num_detectors)),
        ("Observables", grouped(summary.num_observables)),
        (
            "Graphlike distance",
            graphlike_distance.map(|errors| errors.to_string()).or(reason).unwrap_or_default(),
        ),
    ];
    view! {
        {random.map(|text| view! { <p class="notice error" id="qec-random">{text}</p> })}
        <dl>
            {facts.map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> })}
            <dt>"SHA-256"</dt><dd class="mono">{summary.circuit_sha256.clone()}</dd>
        </dl>
        <p class="hint">{distance_method.clone()}</p>
    }
    .into_any()
}
