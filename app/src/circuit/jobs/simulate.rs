//! Runs the screen's inputs through `run_circuit`, or takes them from a record, and keeps what the page can show.

use std::cmp::Reverse;
use std::sync::Arc;

use js_sys::Date;
use serde::{Deserialize, Serialize};
use sim_core::record::RunId;
use sim_core::sim::Precision;
use sim_core::tools::{CircuitRun, QiRunLocal, RunCircuit};
use sim_core::{Bounded, Failure, Host, Recorded, Seed, Tool};

use super::inspect::read;
use crate::arguments::argument;
use crate::editor::check_size;
use crate::journal::fetch_record;
use crate::worker::{Job, from_json, to_json};

/// The largest circuit that is simulated as it is typed.
pub const PREVIEW_QUBITS: usize = 20;
const PREVIEW_SECONDS: f64 = 20.0;

/// How many outcomes, amplitudes and exact probabilities reach the page. A record has all the counts.
const MOST_ROWS: usize = 256;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub source: Arc<str>,
    pub settings: Settings,
}

/// As typed: the tool's own argument types check them.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub shots: String,
    /// Blank draws one.
    pub seed: String,
    pub precision: Precision,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(1024, None, Precision::default())
    }
}

impl Settings {
    fn new(shots: u64, seed: Option<Seed>, precision: Precision) -> Self {
        Self {
            shots: shots.to_string(),
            seed: seed.map(|seed| seed.0.to_string()).unwrap_or_default(),
            precision,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Simulation {
    /// Its counts are in `counts`.
    pub run: CircuitRun,
    /// The most frequent outcomes, most frequent first.
    pub counts: Vec<(String, u64)>,
    pub qubit_names: Vec<String>,
    pub is_dynamic: bool,
    /// `None` in a preview.
    pub run_id: Option<RunId>,
    /// The whole call, with the writing of its record. `None` for a run taken from the journal.
    pub elapsed_ms: Option<f64>,
}

impl Simulation {
    fn new(
        mut run: CircuitRun,
        circuit: &sim_core::circuit::Circuit,
        run_id: Option<RunId>,
    ) -> Self {
        let mut counts: Vec<_> = std::mem::take(&mut run.counts).into_iter().collect();
        counts.sort_by_key(|&(_, count)| Reverse(count));
        counts.truncate(MOST_ROWS);
        let (qubit_names, is_dynamic) = (circuit.qubit_names(), circuit.is_dynamic());
        Self { run, counts, qubit_names, is_dynamic, run_id, elapsed_ms: None }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Simulate {
    pub inputs: Inputs,
    pub record: bool,
}

impl Job for Simulate {
    const NAME: &'static str = "page.simulate";
    type Output = Simulation;

    async fn run(self, host: &dyn Host) -> Result<Simulation, Failure> {
        let Inputs { source, settings } = self.inputs;
        let circuit = read(&source)?.circuit;
        let request = to_json(RunCircuit {
            qasm: Some(source.to_string()),
            shots: argument("shots", &settings.shots)?,
            seed: argument("seed", &settings.seed)?,
            precision: settings.precision,
            top_k: Bounded(MOST_ROWS as u64),
            // Following every branch can cost far more than the shots do, or be refused.
            exact_distribution: !circuit.is_dynamic() && circuit.n_qubits() <= PREVIEW_QUBITS,
            include_state_views: true,
            max_counts: (!self.record).then_some(Bounded(MOST_ROWS as u64)),
            max_seconds: (!self.record).then_some(PREVIEW_SECONDS),
            ..RunCircuit::default()
        })?;
        let started_ms = Date::now();
        let (run, run_id) = if self.record {
            let result =
                sim_core::call(host, RunCircuit::NAME, request).await.map_err(in_browser_terms)?;
            let recorded: Recorded<CircuitRun> = from_json(result)?;
            (recorded.output, Some(recorded.run_id))
        } else {
            (
                from_json(
                    sim_core::preview(host, RunCircuit::NAME, request)
                        .await
                        .map_err(in_browser_terms)?,
                )?,
                None,
            )
        };
        Ok(Simulation {
            elapsed_ms: Some(Date::now() - started_ms),
            ..Simulation::new(run, &circuit, run_id)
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
            "it takes too long; Run allows more time than the preview, and `ketlab run FILE` any"
                .to_owned()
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
                let RunCircuit { qasm, shots, seed, precision, .. } =
                    from_json(record.rerun.arguments)?;
                let inputs = inputs(qasm, Settings::new(shots.0, seed, precision))?;
                let circuit = read(&inputs.source)?.circuit;
                Ok((
                    inputs,
                    Some(Simulation::new(
                        from_json(record.outputs)?,
                        &circuit,
                        Some(record.run_id),
                    )),
                ))
            }
            QiRunLocal::NAME => {
                let QiRunLocal { circuit, number_of_shots, seed, .. } =
                    from_json(record.rerun.arguments)?;
                Ok((
                    inputs(circuit, Settings::new(number_of_shots.0, seed, Precision::default()))?,
                    None,
                ))
            }
            tool => Err(Failure::argument(
                "run_id",
                format!("{} is a record of {tool}, not of a circuit run", self.run_id),
            )),
        }
    }
}
