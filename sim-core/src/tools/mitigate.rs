use ketlab_sim::mitigation::{BaseNoise, DensityZne, Extrapolation, Parabola, Zne, ZneRun};
use ketlab_sim::{
    Backend, Estimate, MAX_DENSITY_QUBITS, Method, NoiseModel, Observable, Options, Placement, Term,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::truncation;
use crate::{Bounded, Ceiling, Context, Effect, Failure, Seed, Tool, Toolset};

/// What rounding alone may add to an exact value.
const ROUNDING: f64 = 1e-9;

/// Estimate a Pauli string's expectation without noise, by extrapolating from simulations at several
/// noise scales. The values are exact with noise at the end, and up to 10 qubits with noise after each
/// gate. Where they have to come from trajectories, they have standard errors.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MitigateZne {
    /// The circuit, in OpenQASM 2, OpenQASM 3 or cQASM 3.0: unitary up to its final measurements.
    pub qasm: Option<String>,
    /// A file to read in place of `qasm`.
    pub path: Option<String>,
    /// I, X, Y or Z for each qubit, qubit 0 first (`ZZI`), or with the qubits' numbers (`Z0 Z1`).
    pub pauli_string: String,
    /// The noise channel.
    pub noise_model: NoiseModel,
    /// Its strength at scale 1: at most 1/3 for `richardson`, and 1/5 for `polynomial`.
    #[schemars(range(min = 0, max = 1))]
    pub noise_p: f64,
    /// Once on every qubit at the end, or on a gate's qubits after each gate.
    #[serde(default)]
    pub noise_placement: Placement,
    /// `richardson` is the parabola through scales 1 to 3, `polynomial` the best one for 1 to 5.
    #[serde(default)]
    pub extrapolation_method: Extrapolation,
    /// Trajectories for each scale, where the values are not exact.
    #[serde(default = "Bounded::<2, 1_000_000>::of::<1000>")]
    pub shots: Bounded<2, 1_000_000>,
    /// Fixes the trajectories. One is drawn and returned if it is absent.
    pub seed: Option<Seed>,
    /// The simulation method, as in `run_circuit`.
    #[serde(default = "auto")]
    pub backend: Backend,
    /// The largest bond of a matrix product state, as in `run_circuit`.
    pub max_bond: Option<Bounded<1>>,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

fn auto() -> Backend {
    Backend::Auto
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ZneResult {
    pub n_qubits: usize,
    /// As it was given. Character 0 of a dense string is qubit 0.
    pub pauli_string: String,
    /// The same with the qubits' numbers.
    pub pauli_sparse: String,
    pub noise_model: NoiseModel,
    pub noise_p: f64,
    pub noise_placement: Placement,
    pub ideal_expectation: f64,
    pub noise_factors: Vec<u32>,
    pub noisy_expectations: Vec<f64>,
    /// The standard error of each; 0 when exact.
    pub noisy_stderrs: Vec<f64>,
    /// The fit at scale 0. It is not clipped to ±1.
    pub zne_extrapolated: f64,
    /// From sampling alone, so 0 when exact. It leaves out the parabola's bias.
    pub zne_stderr: f64,
    pub extrapolation_method: Extrapolation,
    pub fit: Parabola,
    pub backend: Backend,
    pub method: Method,
    /// Trajectories for each scale. Absent when the values are exact.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shots: Option<u64>,
    pub seed: u64,
    /// The lowest of the runs, on the MPS backend.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mps_fidelity_estimate: Option<f64>,
}

impl Tool for MitigateZne {
    const NAME: &'static str = "mitigate_zne";
    const TOOLSET: Toolset = Toolset::MITIGATION;
    const EFFECT: Effect = Effect::Records;
    type Output = ZneResult;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<ZneResult, Failure> {
        let (extrapolation, shots) = (self.extrapolation_method, self.shots.0);
        let noise =
            BaseNoise { model: self.noise_model, p: self.noise_p, placement: self.noise_placement };
        check_strength(noise, extrapolation)?;
        cx.limit_seconds(self.max_seconds)?;
        let (parsed, source) = cx.circuit("qasm", &mut self.qasm, &mut self.path).await?;
        let (circuit, n_qubits) = (&parsed.circuit, parsed.circuit.n_qubits());
        let term = Term::parse(1.0, &self.pauli_string, n_qubits)
            .map_err(|cause| Failure::argument("pauli_string", cause))?;
        let observable = Observable { terms: vec![term], decay: 0.0 };
        if noise.placement == Placement::AfterEachGate {
            cx.host.ceilings().check(Ceiling::SHOTS, "the number of shots", shots as f64)?;
        }
        let (seed, max_bond) = (Context::seed(&mut self.seed)?, self.max_bond);
        let options = Options {
            shots,
            seed,
            backend: self.backend,
            memory_limit: cx.most_memory(),
            max_bond: max_bond.map(|bond| bond.0.try_into().unwrap_or(usize::MAX)),
            ..Options::default()
        };
        let mut zne = Zne { circuit, observable, noise, extrapolation, options };
        let grant = cx.reserve(&zne.memory_need())?;
        zne.options.memory_limit = grant.limit;
        let run = zne.run(&cx.progress()).map_err(|error| cx.sim_failure(error, source))?;
        self.backend = run.backend;

        let fit = extrapolation.fit(&run.noisy);
        let zero = fit.at(0.0);
        let is_sampled = zero.stderr > 0.0
            || matches!(run.method, Method::Trajectories | Method::MatrixProductTrajectories);
        cx.warnings.extend(doubts(&run, zero, is_sampled));
        describe(cx, noise, extrapolation);
        cx.manifest.parameters["backend"] = json!(run.backend);
        if is_sampled {
            cx.manifest.parameters["shots"] = shots.into();
            cx.manifest.parameters["seed"] = seed.into();
            cx.manifest.ci_method =
                "standard errors of independent trajectories, carried through the fit".into();
        }
        let values = if is_sampled { "means of trajectories" } else { "exact expectations" };
        cx.manifest.estimator = format!("the least-squares parabola of {values}, at scale 0");
        Ok(ZneResult {
            n_qubits,
            pauli_string: self.pauli_string.clone(),
            pauli_sparse: zne.observable.to_string(),
            noise_model: noise.model,
            noise_p: noise.p,
            noise_placement: noise.placement,
            ideal_expectation: run.ideal,
            noise_factors: extrapolation.factors(),
            noisy_expectations: run.noisy.iter().map(|noisy| noisy.value).collect(),
            noisy_stderrs: run.noisy.iter().map(|noisy| noisy.stderr).collect(),
            zne_extrapolated: zero.value,
            zne_stderr: zero.stderr,
            extrapolation_method: extrapolation,
            fit,
            backend: run.backend,
            method: run.method,
            shots: is_sampled.then_some(shots),
            seed,
            mps_fidelity_estimate: run.mps.map(|report| report.fidelity_estimate),
        })
    }
}

/// The reasons not to trust the value at scale 0.
fn doubts(run: &ZneRun, Estimate { value, stderr }: Estimate, is_sampled: bool) -> Vec<String> {
    let (mut doubts, raw) = (Vec::new(), run.noisy[0].value);
    if value.abs() > 1.0 + ROUNDING {
        doubts.push(format!(
            "The extrapolated value {value} is outside ±1, where no expectation can be. It is not clipped."
        ));
    }
    if stderr > (value - raw).abs().max(ROUNDING) {
        doubts.push("The correction is smaller than its standard error; take more shots.".into());
    } else if (value - run.ideal).abs() > (raw - run.ideal).abs() + 2.0 * stderr + ROUNDING {
        doubts.push(
            "The extrapolated value is further from the ideal one than the value at scale 1: a \
             parabola does not describe noise this strong."
                .into(),
        );
    }
    if is_sampled && run.noisy.iter().any(|noisy| noisy.stderr == 0.0) {
        doubts.push(
            "At some scale all trajectories agreed, so its standard error of 0 misses errors that \
             are rarer than one in `shots`."
                .into(),
        );
    }
    doubts.extend(run.mps.and_then(truncation));
    doubts
}

/// Extrapolate the whole density matrix to zero noise from scales 1, 2 and 3, take the nearest
/// physical state, and give its fidelity with the ideal state. Exact, for up to 10 qubits.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MitigateDensityMatrix {
    /// The circuit, in OpenQASM 2, OpenQASM 3 or cQASM 3.0: unitary up to its final measurements.
    pub qasm: Option<String>,
    /// A file to read in place of `qasm`.
    pub path: Option<String>,
    /// The noise channel.
    pub noise_model: NoiseModel,
    /// Its strength at scale 1: at most 1/3.
    #[schemars(range(min = 0, max = 1))]
    pub noise_p: f64,
    /// Once on every qubit at the end, or on a gate's qubits after each gate.
    #[serde(default)]
    pub noise_placement: Placement,
    /// Changes nothing, as nothing is sampled.
    pub seed: Option<Seed>,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DensityMitigation {
    pub n_qubits: usize,
    pub noise_model: NoiseModel,
    pub noise_p: f64,
    pub noise_placement: Placement,
    pub noise_factors: Vec<u32>,
    /// ⟨ψ|ρ|ψ⟩ at each factor, where ψ is the ideal state.
    pub noisy_fidelities: Vec<f64>,
    /// At factor 1.
    pub fidelity_raw: f64,
    /// Of the physical state nearest to the extrapolated matrix.
    pub fidelity_corrected: f64,
}

impl Tool for MitigateDensityMatrix {
    const NAME: &'static str = "mitigate_density_matrix";
    const TOOLSET: Toolset = Toolset::MITIGATION;
    const EFFECT: Effect = Effect::Records;
    type Output = DensityMitigation;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<DensityMitigation, Failure> {
        let noise =
            BaseNoise { model: self.noise_model, p: self.noise_p, placement: self.noise_placement };
        check_strength(noise, DensityZne::EXTRAPOLATION)?;
        cx.limit_seconds(self.max_seconds)?;
        let (parsed, source) = cx.circuit("qasm", &mut self.qasm, &mut self.path).await?;
        let (circuit, n_qubits) = (&parsed.circuit, parsed.circuit.n_qubits());
        if n_qubits > MAX_DENSITY_QUBITS {
            let problem = format!(
                "the circuit has {n_qubits} qubits, and the limit is {MAX_DENSITY_QUBITS}; \
                 mitigate_zne takes larger ones",
            );
            return Err(Failure::argument("qasm", problem));
        }
        let grant = cx.reserve(&DensityZne::memory_need(n_qubits))?;
        let run = DensityZne::run(circuit, noise, grant.limit, &cx.progress())
            .map_err(|error| cx.sim_failure(error, source))?;
        if run.corrected < run.noisy[0] - ROUNDING {
            cx.warnings.push(
                "The correction lowered the fidelity: a parabola does not describe noise this strong."
                    .into(),
            );
        }
        describe(cx, noise, DensityZne::EXTRAPOLATION);
        cx.manifest.estimator =
            "Richardson extrapolation of exact density matrices, projected onto \
                                 the physical states (Smolin, Gambetta and Smith)"
                .into();
        cx.manifest.add_units(&[("fidelity", "Uhlmann fidelity, squared convention")]);
        Ok(DensityMitigation {
            n_qubits,
            noise_model: noise.model,
            noise_p: noise.p,
            noise_placement: noise.placement,
            noise_factors: DensityZne::EXTRAPOLATION.factors(),
            fidelity_raw: run.noisy[0],
            fidelity_corrected: run.corrected,
            noisy_fidelities: run.noisy,
        })
    }
}

fn check_strength(noise: BaseNoise, extrapolation: Extrapolation) -> Result<(), Failure> {
    let (p, factor) = (noise.p, f64::from(extrapolation.largest_factor()));
    let usable = format!("the largest usable p is {} (1/{factor})", factor.recip());
    let problem = if noise.model == NoiseModel::Ideal && p != 0.0 {
        format!("must be 0 with noise_model `ideal`, not {p}")
    } else if p < 0.0 {
        format!("{p} is below 0; {usable}")
    } else if factor * p > 1.0 {
        format!("{p} times the largest noise factor, {factor}, is a rate above 1; {usable}")
    } else {
        return Ok(());
    };
    Err(Failure::argument("noise_p", problem))
}

fn describe(cx: &mut Context, noise: BaseNoise, extrapolation: Extrapolation) {
    cx.manifest.parameters = json!({
        "noise_model": noise.model,
        "noise_p": noise.p,
        "noise_placement": noise.placement,
        "extrapolation_method": extrapolation,
    });
    cx.manifest
        .notes
        .push("Scale λ is the channel at λ times noise_p. No gates are folded.".into());
}
