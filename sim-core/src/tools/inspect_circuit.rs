use ketlab_qec::{self as qec, Distance, Model};
use ketlab_stim::MAX_SOURCE_BYTES;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stim_input::{self, StimSummary};
use crate::{Context, Effect, Failure, Tool, Toolset};

const METHOD: &str = "Exact breadth-first search of the undecomposed detector error model for the \
    fewest mechanisms, each with at most 2 detectors, that flip an observable and no detector.";

/// Read a Stim circuit and give its hash, its size and its graphlike distance. If it has no distance
/// the result says why, and a detector that is random without noise is traced to its cause.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InspectCircuit {
    /// The circuit, in the Stim language.
    pub stim_text: Option<String>,
    /// A file to read in place of `stim_text`.
    pub path: Option<String>,
    /// Give up after this many seconds.
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Inspection {
    #[serde(flatten)]
    pub summary: StimSummary,
    pub graphlike_distance: Option<u32>,
    /// How the distance is found, and whether it is only an upper bound on the circuit's distance.
    pub distance_method: String,
    /// Present if the distance is null.
    #[serde(flatten)]
    pub unavailable: Option<DistanceUnavailable>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DistanceUnavailable {
    /// Why the distance is null.
    pub graphlike_distance_unavailable_reason: String,
    /// The detector or observable that is random without noise, its line and the cause; else null.
    pub nondeterministic_detector_explanation: Option<String>,
}

impl Tool for InspectCircuit {
    const NAME: &'static str = "inspect_circuit";
    const TOOLSET: Toolset = Toolset::QEC;
    const EFFECT: Effect = Effect::Records;
    type Output = Inspection;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Inspection, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let text = cx.text("stim_text", &mut self.stim_text, &mut self.path, MAX_SOURCE_BYTES);
        let circuit = stim_input::parse(None, text.await?)?;
        let progress = cx.progress();
        let go_on = || progress(0, 0);
        let search =
            Model::new(&circuit, &go_on).and_then(|model| qec::graphlike_distance(&model, &go_on));
        let distance_method = method(search.as_ref().ok());
        let distance = match search {
            Ok(found) => found.errors.map_err(|reason| (reason.to_string(), None)),
            Err(qec::Error::Stopped) => return Err(cx.stopped()),
            Err(refusal @ qec::Error::Refused { .. }) => Err((refusal.to_string(), None)),
            Err(qec::Error::Random { line, explanation }) => Err((
                format!("line {line}: a detector or observable is random even without noise"),
                Some(explanation),
            )),
        };

        cx.manifest.add_units(&[("graphlike_distance", "error mechanisms")]);
        let registered = stim_input::register(cx, &circuit);
        Ok(Inspection {
            summary: StimSummary::new(cx, &circuit, &registered),
            graphlike_distance: distance.as_ref().ok().copied(),
            distance_method,
            unavailable: distance.err().map(|(reason, explanation)| DistanceUnavailable {
                graphlike_distance_unavailable_reason: reason,
                nondeterministic_detector_explanation: explanation,
            }),
        })
    }
}

fn method(found: Option<&Distance>) -> String {
    match found {
        None | Some(Distance { left_out: 0, .. }) => METHOD.to_owned(),
        Some(Distance { left_out, errors }) => {
            let meaning = match errors {
                Ok(_) => "this is an upper bound on the circuit's distance",
                Err(_) => "the circuit may still have logical errors",
            };
            format!("{METHOD} It leaves out {left_out} with more detectors, so {meaning}.")
        }
    }
}
