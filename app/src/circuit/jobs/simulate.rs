//! Runs the screen's inputs through `run_circuit`, or takes them from a record, and keeps what the page can show.

use std::cmp::Reverse;
use std::sync::Arc;

use js_sys::Date;
use serde::{Deserialize, Serialize};
use sim_core::record::RunId;
use sim_core::sim::{MAX_DENSITY_QUBITS, MAX_NOISY_DISTRIBUTION_BITS, Placement};
use sim_core::tools::{CircuitRun, QiRunLocal, RunCircuit};
use sim_core::{Bounded, Failure, Host, Recorded, Tool};

use super::inspect::{Shape, read, short_names};
use crate::circuit::settings::Settings;
use crate::editor::check_size;
use crate::journal::fetch_record;
use crate::worker::{Job, from_json, to_json};

/// The largest state vector that is simulated as it is typed.
pub const PREVIEW_QUBITS: usize = 20;
const PREVIEW_SECONDS: f64 = 20.0;
/// For the methods whose time the number of qubits does not foretell.
const TRIAL_SECONDS: f64 = 3.0;

/// How many outcomes, amplitudes and exact probabilities reach the page. A record has all the counts.
const MOST_ROWS: usize = 256;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub source: Arc<str>,
    pub settings: Settings,
}

/// A circuit's shape and the names of its first qubits.
type Known = (Shape, Vec<String>);

fn get_to_know(source: &str) -> Result<Known, Failure> {
    let circuit = read(source)?.circuit;
    Ok((Shape::of(&circuit), short_names(&circuit)))
}

#[derive(Serialize, Deserialize)]
pub struct Simulation {
    /// Its counts are in `counts`.
    pub run: CircuitRun,
    /// The most frequent outcomes, most frequent first.
    pub counts: Vec<(String, u64)>,
    pub shape: Shape,
    pub qubit_names: Vec<String>,
    pub is_noisy: bool,
    /// What was asked for, whether or not the method could give it.
    pub has_state_views: bool,
    pub has_entanglement_views: bool,
    /// Why the result may not be what it seems.
    pub caveat: Option<String>,
    /// `None` in a preview.
    pub run_id: Option<RunId>,
    /// The whole call, with the writing of its record. `None` for a run taken from the journal.
    pub elapsed_ms: Option<f64>,
}

impl Simulation {
    fn new(
        request: &RunCircuit,
        mut run: CircuitRun,
        (shape, qubit_names): Known,
        run_id: Option<RunId>,
    ) -> Self {
        let mut counts: Vec<_> = std::mem::take(&mut run.counts).into_iter().collect();
        counts.sort_by_key(|&(_, count)| Reverse(count));
        counts.truncate(MOST_ROWS);
        let is_noisy = request.noise_p > 0.0;
        let kept = run.mps.as_ref().map_or(1.0, |mps| mps.mps_fidelity_estimate);
        let caveat = if kept < 0.999 {
            Some(format!(
                "The state was truncated to an estimated fidelity of {kept:.4}, so every figure is \
                 approximate. A larger Max bond truncates less."
            ))
        } else {
            let misses = is_noisy && shape.is_dynamic && request.noise_placement == Placement::End;
            misses.then(|| {
                "Noise at the end reaches only the final measurements. For noise all through this \
                 circuit, choose After each gate."
                    .to_owned()
            })
        };
        Self {
            run,
            counts,
            shape,
            qubit_names,
            is_noisy,
            has_state_views: request.include_state_views,
            has_entanglement_views: request.include_entanglement_views,
            caveat,
            run_id,
            elapsed_ms: None,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Simulate {
    pub inputs: Inputs,
    /// From the text's outline, which saves reading it again. A run may start before there is one.
    pub known: Option<Known>,
    /// Asks for the density matrix and the entanglement even where they would slow the run.
    pub costly_views: bool,
    pub record: bool,
}

impl Simulate {
    fn request(
        &self,
        Shape { n_qubits, n_bits, is_dynamic }: Shape,
    ) -> Result<RunCircuit, Failure> {
        const MOST_CHEAP_CUTS: usize = 1024;
        let Inputs { source, settings } = &self.inputs;
        let (is_small, is_dense) =
            (n_qubits <= MAX_DENSITY_QUBITS, settings.may_be_dense(n_qubits));
        let is_plain = is_dense && (is_small || !settings.has_gate_noise());
        let seconds = if is_plain { PREVIEW_SECONDS } else { TRIAL_SECONDS };
        let request = settings.request()?;
        let is_ideal = request.noise_p == 0.0 && request.readout_error.is_none();
        // Following every branch can cost far more than the shots do, or be refused.
        let exact_distribution = !is_dynamic
            && (is_plain || is_small && !settings.has_gate_noise())
            && n_qubits <= PREVIEW_QUBITS
            && (is_ideal || n_bits <= MAX_NOISY_DISTRIBUTION_BITS);
        Ok(RunCircuit {
            qasm: Some(source.to_string()),
            top_k: Bounded(MOST_ROWS as u64),
            exact_distribution,
            include_state_views: true,
            include_entanglement_views: self.costly_views
                || is_small
                || !is_dense && n_qubits <= MOST_CHEAP_CUTS,
            max_counts: (!self.record).then_some(Bounded(MOST_ROWS as u64)),
            max_seconds: (!self.record).then_some(seconds),
            ..request
        })
    }
}

impl Job for Simulate {
    const NAME: &'static str = "page.simulate";
    type Output = Simulation;

    async fn run(mut self, host: &dyn Host) -> Result<Simulation, Failure> {
        let known = self.known.take().map_or_else(|| get_to_know(&self.inputs.source), Ok)?;
        let request = self.request(known.0)?;
        let arguments = to_json(&request)?;
        let started_ms = Date::now();
        let (run, run_id) = if self.record {
            let result = sim_core::call(host, RunCircuit::NAME, arguments).await;
            let recorded: Recorded<CircuitRun> = from_json(result.map_err(in_browser_terms)?)?;
            (recorded.output, Some(recorded.run_id))
        } else {
            let result = sim_core::preview(host, RunCircuit::NAME, arguments).await;
            (from_json(result.map_err(in_browser_terms)?)?, None)
        };
        Ok(Simulation {
            elapsed_ms: Some(Date::now() - started_ms),
            ..Simulation::new(&request, run, known, run_id)
        })
    }
}

/// The page has no flags to raise a limit with, so its way forward is the command line.
fn in_browser_terms(failure: Failure) -> Failure {
    let message = match failure.code.as_str() {
        "too_large" => format!(
            "{failure}. A browser tab holds less than your machine, which `ketlab run FILE` uses"
        ),
        "out_of_time" => {
            "it takes longer than a tab allows; `ketlab run FILE` can take any time".to_owned()
        }
        _ => return failure,
    };
    Failure { message, ..failure }
}

/// Whether [`OpenRun`] takes the records of `tool`.
pub fn opens_runs_of(tool: &str) -> bool {
    [RunCircuit::NAME, QiRunLocal::NAME].contains(&tool)
}

/// Gives a record's inputs, and its result if that is of the kind that the screen shows.
#[derive(Serialize, Deserialize)]
pub struct OpenRun {
    pub run_id: String,
}

impl Job for OpenRun {
    const NAME: &'static str = "page.open_run";
    type Output = (Inputs, Option<Simulation>);

    async fn run(self, host: &dyn Host) -> Result<Self::Output, Failure> {
        let record = fetch_record(host, &self.run_id).await?;
        let inputs = |source: Option<String>, settings| {
            let source = source.unwrap_or_default();
            check_size("its circuit", source.len() as u64)
                .map(|()| Inputs { source: source.into(), settings })
        };
        match record.rerun.tool.as_str() {
            RunCircuit::NAME => {
                let mut request: RunCircuit = from_json(record.rerun.arguments)?;
                let run = from_json(record.outputs)?;
                let inputs = inputs(request.qasm.take(), Settings::of(&request, &run))?;
                let known = get_to_know(&inputs.source)?;
                Ok((inputs, Some(Simulation::new(&request, run, known, Some(record.run_id)))))
            }
            QiRunLocal::NAME => {
                let QiRunLocal { circuit, number_of_shots, seed, .. } =
                    from_json(record.rerun.arguments)?;
                let settings = Settings {
                    shots: number_of_shots.0.to_string(),
                    seed: seed.map(|seed| seed.0.to_string()).unwrap_or_default(),
                    ..Settings::default()
                };
                Ok((inputs(circuit, settings)?, None))
            }
            tool => Err(Failure::argument(
                "run_id",
                format!("{} is a record of {tool}, not of a circuit run", self.run_id),
            )),
        }
    }
}
