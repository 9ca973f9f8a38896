//! A circuit compiled for sampling and decoding, and the loop that counts its logical errors.

use std::fmt;
use std::ops::Range;

use ketlab_matching::{Decoder, Graph};
use ketlab_stim::{Circuit, Item};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits::{Meter, check_size};
use crate::{Dropped, Error, Model, Sampler, Shot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum DecoderKind {
    /// Exact minimum-weight matching.
    #[serde(rename = "pymatching")]
    Matching,
    /// Matching twice, the second time with weights that the first result informs.
    #[serde(rename = "pymatching-correlated")]
    Correlated,
    /// Always predicts that no observable flipped.
    #[serde(rename = "vacuous")]
    Vacuous,
}

impl DecoderKind {
    pub const ALL: [Self; 3] = [Self::Matching, Self::Correlated, Self::Vacuous];
}

impl fmt::Display for DecoderKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// All that threads can share while they run shots of one circuit with one decoder.
pub struct Experiment {
    sampler: Sampler,
    /// Absent for the vacuous decoder.
    graph: Option<Graph>,
    dropped: Dropped,
}

impl Experiment {
    /// Roughly the bytes that the compiled experiment and one [`Runner`] keep.
    pub fn memory_estimate(circuit: &Circuit, decoder: DecoderKind) -> u64 {
        let counts = circuit.counts();
        // The factors are fitted to surface codes. Tables are shared between passes of a loop, so
        // they grow with the circuit as written.
        let per_detector = match decoder {
            DecoderKind::Matching => 400,
            DecoderKind::Correlated => 800,
            DecoderKind::Vacuous => 8,
        };
        let bytes = (counts.detectors.saturating_mul(per_detector))
            .saturating_add(counts.unrolled_targets)
            .saturating_add(160 * written_targets(circuit) + (1 << 16));
        u64::try_from(bytes).unwrap_or(u64::MAX)
    }

    /// Refuses, without unrolling it, a circuit that is too large to unroll.
    pub fn check_size(circuit: &Circuit) -> Result<(), Error> {
        check_size(&circuit.counts())
    }

    pub fn compile(
        circuit: &Circuit,
        decoder: DecoderKind,
        drop_hyperedges: bool,
        go_on: &dyn Fn() -> bool,
    ) -> Result<Self, Error> {
        let model = Model::new(circuit, go_on)?;
        let (graph, dropped) = (decoder != DecoderKind::Vacuous)
            .then(|| model.graph(decoder == DecoderKind::Correlated, drop_hyperedges, go_on))
            .transpose()?
            .unzip();
        let matters = |detector| graph.as_ref().is_some_and(|graph| graph.matters(detector));
        let sampler = Sampler::of_detectors(&model, matters, go_on)?;
        Ok(Self { sampler, graph, dropped: dropped.unwrap_or_default() })
    }

    pub fn dropped(&self) -> Dropped {
        self.dropped
    }
}

fn written_targets(circuit: &Circuit) -> u128 {
    let targets = circuit.items.iter().map(|item| match item {
        Item::Instruction(instruction) => instruction.targets.len() as u128,
        Item::Repeat { body, .. } => written_targets(body),
    });
    targets.sum()
}

/// One thread's scratch space, for the experiment it was made for.
pub struct Runner {
    shot: Shot,
    decoder: Option<Decoder>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    /// How many shots were done, from the start of the range.
    pub done: u64,
    /// The numbers of the shots that were mispredicted, ascending.
    pub errors: Vec<u64>,
}

impl Runner {
    pub fn new(experiment: &Experiment) -> Self {
        Self {
            shot: Shot::new(&experiment.sampler),
            decoder: experiment.graph.as_ref().map(Decoder::new),
        }
    }

    /// Does shots in order until `go_on` says stop, and at least one of a range that has any.
    /// Shot n depends only on the experiment, `stream` and n, however the range is cut.
    /// A shot that has no matching, as dropped hyperedges can cause, counts as an error.
    pub fn run(
        &mut self,
        experiment: &Experiment,
        stream: u64,
        shots: Range<u64>,
        go_on: &dyn Fn() -> bool,
    ) -> Batch {
        let mut batch = Batch::default();
        let mut meter = Meter::new(go_on);
        for number in shots {
            let draws = experiment.sampler.sample(stream, number, &mut self.shot);
            let events = self.shot.events();
            let predicted = match (&mut self.decoder, &experiment.graph) {
                (Some(decoder), Some(graph)) => decoder.predict(graph, events).ok(),
                _ => Some(0),
            };
            if predicted != Some(self.shot.observables()) {
                batch.errors.push(number);
            }
            batch.done += 1;
            if meter.work(1 + draws + 4 * events.len()).is_err() {
                break;
            }
        }
        batch
    }
}
