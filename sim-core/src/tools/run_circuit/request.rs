//! The arguments, and their checks.

use ketlab_sim::{
    Backend, BadObservable, Noise, NoiseModel, Observable, Options, Placement, Precision, Term,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Bounded, Failure, Seed};

/// Over all the observables of a call.
pub(crate) const MAX_OBSERVABLE_TERMS: usize = 100_000;

/// Simulate a circuit and sample it. Gives the counts, the likeliest states and the largest
/// amplitudes, and on request exact probabilities, expectations and pictures. Noise, mid-circuit
/// measurement, reset and classical control are simulated. In every key, bit 0 is rightmost.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "each is an argument of the tool")]
pub struct RunCircuit {
    /// The circuit, in OpenQASM 2, OpenQASM 3 or cQASM 3.0. With no `measure`, all qubits are measured.
    pub qasm: Option<String>,
    /// A file to read in place of `qasm`.
    pub path: Option<String>,
    /// How many times to sample the circuit.
    pub shots: Bounded<1, 1_000_000>,
    /// Fixes the shots. One is drawn and returned if it is absent.
    pub seed: Option<Seed>,
    /// `dense` is the state vector or density matrix, `stabilizer` takes Clifford circuits, and `mps`
    /// takes large circuits of modest entanglement. `auto` picks an exact one whenever one fits.
    pub backend: Backend,
    /// Caps the bond of `mps`, which may truncate the state. Without it the bond grows as needed.
    pub max_bond: Option<Bounded<1>>,
    /// The arithmetic. `f32` halves the memory of a state vector; other methods use f64.
    pub precision: Precision,
    /// The channel on one qubit; see `list_noise_models`.
    pub noise_model: NoiseModel,
    /// The strength of the noise, from 0 to 1. It must be 0 with `ideal`.
    #[schemars(range(min = 0, max = 1))]
    pub noise_p: f64,
    /// `end`: once on every qubit, before the final measurements. `after_each_gate`: on each qubit
    /// that a gate touches.
    pub noise_placement: Placement,
    /// The chance that a measurement is misread, or the pair [0 read as 1, 1 read as 0].
    pub readout_error: Option<ReadoutError>,
    /// Adds `expectations`. Each is a Pauli string, dense with qubit 0 FIRST ("ZZI") or sparse
    /// ("X0 X2"), or a weighted sum: "0.5 ZZI - X0 X2", or a list of {pauli, coefficient}.
    pub observables: Vec<ObservableInput>,
    /// How many states, amplitudes and exact probabilities to list.
    pub top_k: Bounded<1, 500>,
    /// List only this many of the most frequent outcomes in `counts`.
    pub max_counts: Option<Bounded<1>>,
    /// Add `distribution`: exact probabilities, summed over every measurement branch. With noise at
    /// the end or readout error it covers 20 measured bits; with noise after each gate, 10 qubits.
    pub exact_distribution: bool,
    /// Add `bloch_vectors` and `qsphere_states`, the numbers behind those two pictures.
    pub include_state_views: bool,
    /// Add `density` and `entanglement_entropy`.
    pub include_entanglement_views: bool,
    /// Save the circuit, histogram, Q-sphere and Bloch pictures as PNG files, and give their paths.
    pub include_visualizations: bool,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

impl Default for RunCircuit {
    fn default() -> Self {
        Self {
            qasm: None,
            path: None,
            shots: Bounded(1000),
            seed: None,
            backend: Backend::Auto,
            precision: Precision::F64,
            noise_model: NoiseModel::Ideal,
            noise_p: 0.0,
            noise_placement: Placement::End,
            readout_error: None,
            observables: Vec::new(),
            max_bond: None,
            include_entanglement_views: false,
            top_k: Bounded(25),
            max_counts: None,
            exact_distribution: false,
            include_state_views: false,
            include_visualizations: false,
            max_seconds: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a chance, or a pair of chances [0 read as 1, 1 read as 0]")]
pub enum ReadoutError {
    Both(f64),
    Each([f64; 2]),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a Pauli string or sum as text, or a list of {pauli, coefficient}")]
pub enum ObservableInput {
    Text(String),
    Term(WeightedPauli),
    Sum(Vec<WeightedPauli>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WeightedPauli {
    pub pauli: String,
    /// 1 if absent.
    pub coefficient: Option<f64>,
}

impl RunCircuit {
    pub(super) fn check_noise(&self) -> Result<(), Failure> {
        check_chance("noise_p", self.noise_p)?;
        if self.noise_model == NoiseModel::Ideal && self.noise_p != 0.0 {
            let problem = format!(
                "must be 0 with noise_model `ideal`, not {}; choose a model such as `depolarizing`",
                self.noise_p
            );
            return Err(Failure::argument("noise_p", problem));
        }
        self.readout().into_iter().try_for_each(|chance| check_chance("readout_error", chance))
    }

    pub(super) fn readout(&self) -> [f64; 2] {
        match self.readout_error {
            None => [0.0; 2],
            Some(ReadoutError::Both(chance)) => [chance; 2],
            Some(ReadoutError::Each(chances)) => chances,
        }
    }

    /// Whether the state is mixed, which readout error alone does not make it.
    pub(super) fn is_noisy(&self) -> bool {
        self.noise_p > 0.0
    }

    pub(super) fn options(&self, n_qubits: usize, seed: u64) -> Result<Options, Failure> {
        let (model, placement, readout) = (self.noise_model, self.noise_placement, self.readout());
        let has_errors = self.is_noisy() || readout.iter().any(|&chance| chance > 0.0);
        Ok(Options {
            shots: self.shots.0,
            seed,
            precision: self.precision,
            top_k: self.top_k.0 as usize,
            exact_distribution: self.exact_distribution,
            state_views: self.include_state_views || self.include_visualizations,
            entanglement_views: self.include_entanglement_views,
            backend: self.backend,
            max_bond: self.max_bond.map(|bond| bond.0.try_into().unwrap_or(usize::MAX)),
            noise: has_errors
                .then(|| Noise::uniform(model, self.noise_p, placement, readout, n_qubits)),
            observables: self.observables(n_qubits)?,
            ..Options::default()
        })
    }

    fn observables(&self, n_qubits: usize) -> Result<Vec<Observable>, Failure> {
        let mut terms = 0;
        let read = |(index, input): (usize, &ObservableInput)| {
            let observable = input
                .read(n_qubits)
                .map_err(|cause| Failure::argument(&format!("observables[{index}]"), cause))?;
            terms += observable.terms.len();
            if terms > MAX_OBSERVABLE_TERMS {
                let problem =
                    format!("have more than {MAX_OBSERVABLE_TERMS} terms; split them among calls");
                return Err(Failure::argument("observables", problem));
            }
            Ok(observable)
        };
        self.observables.iter().enumerate().map(read).collect()
    }
}

impl ObservableInput {
    fn read(&self, n_qubits: usize) -> Result<Observable, BadObservable> {
        let listed = match self {
            Self::Text(text) => return Observable::parse(text, n_qubits),
            Self::Term(term) => std::slice::from_ref(term),
            Self::Sum(terms) if terms.is_empty() => return Err(BadObservable::Missing),
            Self::Sum(terms) => terms,
        };
        let term = |WeightedPauli { pauli, coefficient }: &WeightedPauli| {
            Term::parse(coefficient.unwrap_or(1.0), pauli, n_qubits)
        };
        Ok(Observable { terms: listed.iter().map(term).collect::<Result<_, _>>()?, decay: 0.0 })
    }
}

pub(crate) fn check_chance(name: &str, chance: f64) -> Result<(), Failure> {
    if (0.0..=1.0).contains(&chance) {
        return Ok(());
    }
    Err(Failure::argument(name, format!("must be from 0 to 1, not {chance}")))
}
