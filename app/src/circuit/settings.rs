//! How a circuit is to be run, as it was typed. The tool's own argument types do the checking.

use serde::{Deserialize, Serialize};
use sim_core::Failure;
use sim_core::sim::{Backend, NoiseModel, Placement, Precision};
use sim_core::tools::{CircuitRun, ObservableInput, ReadoutError, RunCircuit};

use crate::arguments::{argument, list};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub shots: String,
    /// Blank draws one.
    pub seed: String,
    pub precision: Precision,
    pub backend: Backend,
    /// Counts only on the backend `mps`.
    pub max_bond: String,
    pub noise_model: NoiseModel,
    /// Counts only with a model.
    pub noise_p: String,
    pub noise_placement: Placement,
    /// One chance or two.
    pub readout_error: String,
    /// Set apart by commas or semicolons.
    pub observables: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            shots: "1024".to_owned(),
            seed: String::new(),
            precision: Precision::default(),
            backend: Backend::Auto,
            max_bond: String::new(),
            noise_model: NoiseModel::Ideal,
            noise_p: "0.01".to_owned(),
            noise_placement: Placement::default(),
            readout_error: String::new(),
            observables: String::new(),
        }
    }
}

impl Settings {
    /// Those of a recorded run.
    pub fn of(request: &RunCircuit, run: &CircuitRun) -> Self {
        let observables: Vec<_> = run.expectations.iter().map(|one| &*one.observable).collect();
        let plain = Self::default();
        let is_ideal = request.noise_model == NoiseModel::Ideal;
        Self {
            shots: run.shots.to_string(),
            seed: run.seed.to_string(),
            precision: request.precision,
            backend: run.backend,
            max_bond: request.max_bond.map(|bond| bond.0.to_string()).unwrap_or_default(),
            noise_model: request.noise_model,
            noise_p: if is_ideal { plain.noise_p } else { request.noise_p.to_string() },
            noise_placement: request.noise_placement,
            readout_error: match request.readout_error {
                None => String::new(),
                Some(ReadoutError::Both(chance)) => chance.to_string(),
                Some(ReadoutError::Each([zero, one])) => format!("{zero}, {one}"),
            },
            observables: observables.join(", "),
        }
    }

    /// A request with these settings and no circuit.
    pub fn request(&self) -> Result<RunCircuit, Failure> {
        let max_bond = if self.backend == Backend::Mps { &self.max_bond } else { "" };
        let noise_p = if self.noise_model == NoiseModel::Ideal { "0" } else { &self.noise_p };
        let observables = self.observables.split([',', ';']).filter(|text| !text.trim().is_empty());
        Ok(RunCircuit {
            shots: argument("shots", &self.shots)?,
            seed: argument("seed", &self.seed)?,
            precision: self.precision,
            backend: self.backend,
            max_bond: argument("max_bond", max_bond)?,
            noise_model: self.noise_model,
            noise_p: argument("noise_p", noise_p).map_err(|_| no_chance("noise_p", ""))?,
            noise_placement: self.noise_placement,
            readout_error: self.readout_error()?,
            observables: observables.map(|text| ObservableInput::Text(text.to_owned())).collect(),
            ..RunCircuit::default()
        })
    }

    fn readout_error(&self) -> Result<Option<ReadoutError>, Failure> {
        let typed = &self.readout_error;
        // In `0,1` it may be a decimal comma.
        let is_clear = !typed.contains(',') || typed.contains(['.', ' ']);
        match list::<Vec<f64>>("readout_error", typed).as_deref() {
            Ok([]) => Ok(None),
            Ok(&[chance]) => Ok(Some(ReadoutError::Both(chance))),
            Ok(&[zero, one]) if is_clear => Ok(Some(ReadoutError::Each([zero, one]))),
            _ => Err(no_chance("readout_error", ", or two: that 0 is read as 1, and 1 as 0")),
        }
    }

    /// Whether the run may be on a state vector that fits a tab, and so may take all its memory.
    pub fn may_be_dense(&self, n_qubits: usize) -> bool {
        const MOST_DENSE_QUBITS: usize = 27;
        matches!(self.backend, Backend::Auto | Backend::Dense) && n_qubits <= MOST_DENSE_QUBITS
    }

    pub fn has_gate_noise(&self) -> bool {
        self.noise_model != NoiseModel::Ideal && self.noise_placement == Placement::AfterEachGate
    }
}

fn no_chance(name: &str, or_else: &str) -> Failure {
    Failure::argument(name, format!("give a chance from 0 to 1, such as 0.01{or_else}"))
}
