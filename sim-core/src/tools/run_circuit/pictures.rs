//! The four pictures.

use std::collections::BTreeMap;

use ketlab_circuit::Circuit;
use ketlab_plot::{self as plot, Outcome, Theme};
use ketlab_sim::Run;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Failure};

const MOST_SPHERES: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pictures {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub circuit_png_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub histogram_png_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qsphere_png_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bloch_png_path: Option<String>,
}

pub(super) fn draw(
    cx: &mut Context,
    circuit: &Circuit,
    run: &Run,
    shots: u64,
) -> Result<Pictures, Failure> {
    let mut pictures = Pictures::default();
    match plot::circuit(circuit, Theme::Light) {
        Ok(svg) => pictures.circuit_png_path = cx.picture("circuit", svg)?,
        Err(reason) => cx.warnings.push(format!("The circuit picture is left out: {reason}.")),
    }
    let exact = run.distribution.iter().flat_map(|exact| &exact.top);
    let exact: BTreeMap<_, _> = exact.map(|(key, probability)| (key, *probability)).collect();
    let outcomes = run.counts.iter().map(|(key, count)| Outcome {
        key,
        count: *count,
        exact: exact.get(key).copied(),
    });
    let histogram = plot::histogram(&outcomes.collect::<Vec<_>>(), shots, Theme::Light);
    pictures.histogram_png_path = cx.picture("histogram", histogram)?;
    let views = run.state.as_ref().and_then(|state| state.views.as_ref());
    if let Some(views) = views {
        if views.qsphere.is_empty() {
            cx.warnings
                .push("The Q-sphere is left out: no state has a probability above 0.001.".into());
        } else {
            let qsphere = plot::qsphere(circuit.n_qubits(), &views.qsphere, Theme::Light);
            pictures.qsphere_png_path = cx.picture("qsphere", qsphere)?;
        }
    }
    if run.bloch().is_some_and(|vectors| vectors.len() > MOST_SPHERES) {
        cx.warnings.push(format!(
            "The Bloch picture is left out: it holds at most {MOST_SPHERES} qubits; \
             `include_state_views` gives the vectors of all."
        ));
    } else if let Some(vectors) = run.bloch() {
        let bloch = plot::bloch(&circuit.qubit_names(), vectors, Theme::Light);
        pictures.bloch_png_path = cx.picture("bloch", bloch)?;
    }
    Ok(pictures)
}
