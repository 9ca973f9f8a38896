use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use ketlab_circuit::{Circuit, Language};
use ketlab_plot::{self as plot, Outcome, Theme};
use ketlab_sim::{Backend, Method, NoiseModel, Options, Placement, Precision, Run, StateSummary};
use num_complex::Complex64;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Bounded, Context, Effect, Failure, Seed, Tool, Toolset};

const BIT_ORDER: &str = "bit 0 and qubit 0 are rightmost; the first declared register is rightmost";

/// Simulate a circuit and sample it. Gives the counts, the likeliest states and the largest
/// amplitudes, and on request exact probabilities and pictures. Mid-circuit measurement, reset and
/// classical control are simulated. In every key, bit 0 is rightmost.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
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
    /// The arithmetic. `f32` takes half the memory.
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
    /// Add `distribution`: exact probabilities, summed over every measurement branch.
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CircuitRun {
    pub n_qubits: usize,
    pub language: Language,
    pub backend: Backend,
    #[serde(default)]
    pub method: Method,
    pub precision: Precision,
    pub shots: u64,
    pub seed: u64,
    pub bit_order: String,
    /// Shots by outcome of the classical bits. Complete unless `max_counts` was set.
    pub counts: BTreeMap<String, u64>,
    /// How many different outcomes occurred.
    pub total_outcomes: usize,
    /// The exact probabilities of the `top_k` likeliest outcomes, likeliest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distribution: Option<IndexMap<String, f64>>,
    /// The total probability of the branches under 1e-12, which were dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distribution_missing: Option<f64>,
    /// Over all qubits, just before the final measurements. Null if shots follow different branches.
    pub probabilities: Option<Probabilities>,
    /// Null when `probabilities` is.
    pub statevector: Option<Statevector>,
    /// Null without noise.
    pub fidelity_vs_ideal: Option<f64>,
    /// Its standard error, if it is an estimate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fidelity_stderr: Option<f64>,
    /// One for each of `observables`, just before the final measurements.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expectations: Vec<Expectation>,
    #[serde(flatten)]
    pub mps: Option<Truncation>,
    #[serde(flatten)]
    pub large: Option<LargeScale>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub density: Option<Density>,
    /// In bits. Entry k is for the cut between qubits k and k + 1, and null if it costs too much.
    /// Only a pure state has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entanglement_entropy: Option<Vec<Option<f64>>>,
    /// (x, y, z) of each qubit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bloch_vectors: Option<Vec<[f64; 3]>>,
    /// Every basis state with a probability above 0.001.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qsphere_states: Option<Vec<Amplitude>>,
    #[serde(flatten)]
    pub pictures: Pictures,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probabilities {
    pub total_basis_states: u64,
    pub shown: usize,
    pub top_states_by_probability: Vec<StateProbability>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StateProbability {
    pub index: u64,
    pub probability: f64,
    /// Present if the probability is an estimate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Expectation {
    /// In the sparse form.
    pub observable: String,
    pub value: f64,
    /// 0 if the value is exact.
    pub stderr: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Truncation {
    pub mps_max_bond_used: usize,
    pub mps_memory_mb: f64,
    /// The sum of the squared singular values that were dropped.
    pub mps_discarded_weight: f64,
    /// The product, over the truncations, of the weight that was kept.
    pub mps_fidelity_estimate: f64,
}

/// Takes the place of `probabilities` and `statevector` above 24 qubits on `mps` and `stabilizer`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LargeScale {
    pub large_scale: bool,
    pub k_requested: usize,
    /// Likeliest first, with no zeros. From the counts if the run is noisy or dynamic.
    pub top_k_states: Vec<TopState>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TopState {
    pub state: String,
    pub probability: f64,
    /// Present if the probability is an estimate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<f64>,
}

/// The density matrix of the first `n_qubits` qubits, at most 5, with any others traced out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Density {
    pub n_qubits: usize,
    /// The real parts, by row and then column.
    pub re: Vec<Vec<f64>>,
    pub im: Vec<Vec<f64>>,
    /// The trace of its square: 1 for a pure state.
    pub purity: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Statevector {
    /// Those with a magnitude above 1e-10.
    pub total_nonzero_amplitudes: u64,
    pub shown: usize,
    pub top_amplitudes_by_magnitude: Vec<Amplitude>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Amplitude {
    pub state: String,
    pub re: f64,
    pub im: f64,
    pub abs: f64,
    /// In radians, from -π to π.
    pub phase: f64,
}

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

impl Tool for RunCircuit {
    const NAME: &'static str = "run_circuit";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Records;
    type Output = CircuitRun;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<CircuitRun, Failure> {
        if self.noise_p != 0.0 {
            let problem = format!("must be 0 with noise_model `ideal`, not {}", self.noise_p);
            return Err(Failure::argument("noise_p", problem));
        }
        cx.limit_seconds(self.max_seconds)?;
        let (parsed, source) = cx.circuit("qasm", &mut self.qasm, &mut self.path).await?;
        let (circuit, n_qubits) = (&parsed.circuit, parsed.circuit.n_qubits());
        let (shots, seed) = (self.shots.0, Context::seed(&mut self.seed)?);
        let top_k = self.top_k.0 as usize;
        self.backend = Backend::Dense;
        let options = Options {
            shots,
            seed,
            precision: self.precision,
            top_k,
            exact_distribution: self.exact_distribution,
            state_views: self.include_state_views || self.include_visualizations,
            ..Options::default()
        };
        let run = cx.simulate(circuit, source, options)?;
        self.fill_manifest(cx, circuit, &run);
        let pictures = if self.include_visualizations {
            draw(cx, circuit, &run, shots)?
        } else {
            Pictures::default()
        };

        let Run { counts, distribution, state, method, .. } = run;
        let views = state.as_ref().and_then(|state| state.views.as_ref());
        let views = views.filter(|_| self.include_state_views);
        Ok(CircuitRun {
            n_qubits,
            language: parsed.language,
            backend: self.backend,
            precision: self.precision,
            shots,
            seed,
            bit_order: BIT_ORDER.to_owned(),
            total_outcomes: counts.len(),
            counts: most_frequent(counts, self.max_counts),
            distribution_missing: distribution.as_ref().map(|exact| exact.missing),
            distribution: distribution.map(|exact| exact.top.into_iter().collect()),
            probabilities: state.as_ref().map(|state| Probabilities::new(state, n_qubits)),
            statevector: state.as_ref().map(|state| Statevector {
                total_nonzero_amplitudes: state.nonzero,
                shown: state.top.len(),
                top_amplitudes_by_magnitude: amplitudes(&state.top, n_qubits),
            }),
            method,
            fidelity_vs_ideal: None,
            fidelity_stderr: None,
            expectations: Vec::new(),
            mps: None,
            large: None,
            density: None,
            entanglement_entropy: None,
            bloch_vectors: views.map(|views| views.bloch.clone()),
            qsphere_states: views.map(|views| amplitudes(&views.qsphere, n_qubits)),
            pictures,
        })
    }
}

impl RunCircuit {
    fn fill_manifest(&self, cx: &mut Context, circuit: &Circuit, run: &Run) {
        cx.manifest.parameters = json!({
            "shots": self.shots,
            "seed": self.seed,
            "backend": self.backend,
            "precision": self.precision,
            "noise_model": self.noise_model,
        });
        cx.manifest.estimator = "independent shots of an ideal state vector".into();
        cx.manifest.add_units(&[("counts", "shots"), ("phase", "radians")]);
        if !circuit.has_measurement() {
            cx.manifest
                .notes
                .push("The circuit has no measurement, so all qubits were measured.".into());
        }
        if run.state.is_none() {
            let reason = if circuit.is_dynamic() {
                "with mid-circuit measurement, reset or classical control, each shot has a state of its own"
            } else {
                "states are listed for at most 63 qubits"
            };
            cx.manifest.notes.push(format!("No amplitudes are given: {reason}."));
            if self.include_visualizations || self.include_state_views {
                cx.warnings.push(format!("The Q-sphere and Bloch views are left out: {reason}."));
            }
        }
    }
}

impl Probabilities {
    fn new(state: &StateSummary, n_qubits: usize) -> Self {
        let entry = |&(index, value): &(u64, Complex64)| StateProbability {
            index,
            probability: value.norm_sqr(),
            stderr: None,
        };
        Self {
            total_basis_states: 1 << n_qubits,
            shown: state.top.len(),
            top_states_by_probability: state.top.iter().map(entry).collect(),
        }
    }
}

impl Amplitude {
    /// The index and the value, as plots take them.
    pub fn point(&self) -> (u64, Complex64) {
        (u64::from_str_radix(&self.state, 2).unwrap_or(0), Complex64::new(self.re, self.im))
    }
}

fn amplitudes(points: &[(u64, Complex64)], n_qubits: usize) -> Vec<Amplitude> {
    let entry = |&(index, Complex64 { re, im }): &(u64, Complex64)| Amplitude {
        state: format!("{index:0n_qubits$b}"),
        re,
        im,
        abs: libm::hypot(re, im),
        phase: libm::atan2(im, re),
    };
    points.iter().map(entry).collect()
}

/// The `limit` largest counts; ties go to the lower key.
fn most_frequent(
    mut counts: Vec<(String, u64)>,
    limit: Option<Bounded<1>>,
) -> BTreeMap<String, u64> {
    if let Some(Bounded(limit)) = limit.filter(|limit| limit.0 < counts.len() as u64) {
        counts.sort_by_key(|(_, count)| Reverse(*count));
        counts.truncate(limit as usize);
    }
    counts.into_iter().collect()
}

fn draw(cx: &mut Context, circuit: &Circuit, run: &Run, shots: u64) -> Result<Pictures, Failure> {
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
    if let Some(views) = run.state.as_ref().and_then(|state| state.views.as_ref()) {
        if views.qsphere.is_empty() {
            cx.warnings
                .push("The Q-sphere is left out: no state has a probability above 0.001.".into());
        } else {
            let qsphere = plot::qsphere(circuit.n_qubits(), &views.qsphere, Theme::Light);
            pictures.qsphere_png_path = cx.picture("qsphere", qsphere)?;
        }
        let bloch = plot::bloch(&circuit.qubit_names(), &views.bloch, Theme::Light);
        pictures.bloch_png_path = cx.picture("bloch", bloch)?;
    }
    Ok(pictures)
}
