use ketlab_stim::{self as stim, Channels, Code};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::stim_input::{self, StimSummary};
use crate::{Bounded, Ceiling, Context, Effect, Failure, Tool, Toolset};

/// Write a memory experiment of a repetition, surface or colour code as a Stim circuit. The text
/// and its hash equal those of stim's own generator.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GenerateCircuit {
    pub code: Code,
    /// The code distance. The colour code needs an odd one.
    pub distance: Bounded<2, { u32::MAX as u64 }>,
    /// Rounds of syndrome measurement. The colour code needs at least 2.
    pub rounds: Bounded<1>,
    /// The probability of each noise channel. Absent channels are off.
    pub channels: Option<Channels>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GeneratedCircuit {
    /// The canonical text, except that no probability loses a digit.
    pub stim_text: String,
    #[serde(flatten)]
    pub summary: StimSummary,
}

impl Tool for GenerateCircuit {
    const NAME: &'static str = "generate_circuit";
    const TOOLSET: Toolset = Toolset::QEC;
    const EFFECT: Effect = Effect::Records;
    type Output = GeneratedCircuit;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<GeneratedCircuit, Failure> {
        let Self { code, distance: Bounded(distance), rounds: Bounded(rounds), channels } = *self;
        let channels = channels.unwrap_or_default();
        cx.host.ceilings().check(Ceiling::DISTANCE, "distance", distance as f64)?;
        cx.host.ceilings().check(Ceiling::ROUNDS, "rounds", rounds as f64)?;
        let circuit = stim::generate(code, distance as u32, rounds, channels)
            .map_err(|error| Failure::new("invalid_argument", error.message))?;
        if code == Code::ColorMemoryXyz {
            cx.warnings.push(format!(
                "With noise on its gates, this colour code circuit's graphlike distance is below \
                 d = {distance} (it is 2, 3, 4 for d = 3, 5, 7), and matching cannot decode all \
                 of its errors. inspect_circuit gives the figure for this circuit."
            ));
        }
        cx.manifest.parameters =
            json!({ "code": code, "distance": distance, "rounds": rounds, "channels": channels });
        let registered = stim_input::register(cx, &circuit);
        let summary = StimSummary::new(cx, &circuit, &registered);
        Ok(GeneratedCircuit { stim_text: registered.exact_text, summary })
    }
}
