//! What a run's manifest and warnings say of it.

use ketlab_circuit::Circuit;
use ketlab_sim::{
    Backend, MAX_LISTED_QUBITS, Method, MpsReport, Options, Placement, Precision, Run,
    large_backend,
};
use serde_json::json;

use super::RunCircuit;
use crate::{Context, Failure};

const BRANCHES: &str =
    "with mid-circuit measurement, reset or classical control, each shot has a state of its own";
const MIXED: &str = "noise leaves a mixed state, which has no amplitudes";

impl RunCircuit {
    pub(super) fn describe(&self, cx: &mut Context, circuit: &Circuit, run: &Run) {
        self.fill_manifest(cx, circuit, run);
        self.warn_of_views(cx, circuit, run);
        cx.warnings.extend(run.mps.and_then(truncation));
        if run.mps.is_some() && run.top_states.as_ref().is_some_and(Vec::is_empty) {
            let empty = "`top_k_states` is empty: the search found no state likelier than 1e-300.";
            cx.warnings.push(empty.into());
        }
        if self.max_bond.is_some() && run.backend != Backend::Mps {
            cx.warnings.push("`max_bond` had no effect: only the backend mps has bonds.".into());
        }
        if self.precision == Precision::F32 && !run.method.has_f32() {
            cx.warnings.push("The run is in f64: only state vectors have f32.".into());
        }
        if self.is_noisy() && self.noise_placement == Placement::End && circuit.is_dynamic() {
            cx.warnings.push(
                "Noise at the end reaches only the final measurements: those outside every branch \
                 and loop whose qubit and bit nothing uses later. For noise all through a dynamic \
                 circuit, set noise_placement to after_each_gate."
                    .into(),
            );
        }
    }

    /// Adds to a refusal by the dense backend which backend would take the circuit.
    pub(super) fn advise(
        &self,
        mut failure: Failure,
        cx: &Context,
        circuit: &Circuit,
        options: &Options,
    ) -> Failure {
        let auto =
            || cx.choose_backend(circuit, &Options { backend: Backend::Auto, ..options.clone() });
        let is_dense = || cx.choose_backend(circuit, options) == Backend::Dense;
        let advice = match failure.code.as_str() {
            "too_large" if self.backend == Backend::Dense && auto() != Backend::Dense => {
                large_backend(circuit, options)
            }
            "out_of_time"
                if is_dense() && large_backend(circuit, options) == Backend::Stabilizer =>
            {
                Backend::Stabilizer
            }
            _ => return failure,
        };
        failure.message.push_str(if advice == Backend::Stabilizer {
            ". This is a Clifford circuit, which the backend `stabilizer` runs exactly"
        } else {
            ". The backend `mps` takes this many qubits if their entanglement is modest"
        });
        failure
    }

    fn fill_manifest(&self, cx: &mut Context, circuit: &Circuit, run: &Run) {
        let manifest = &mut cx.manifest;
        manifest.parameters = json!({
            "shots": self.shots,
            "seed": self.seed,
            "backend": self.backend,
            "method": run.method,
            "max_bond": self.max_bond,
            "precision": self.precision,
            "noise_model": self.noise_model,
            "noise_p": self.noise_p,
            "noise_placement": self.noise_placement,
            "readout_error": self.readout(),
        });
        manifest.estimator = self.estimator(run.method);
        manifest.add_units(&[("counts", "shots"), ("phase", "radians")]);
        if run.entropies.is_some() {
            manifest.add_units(&[("entanglement_entropy", "bits")]);
        }
        let mut note =
            |applies: bool, note: &str| manifest.notes.extend(applies.then(|| note.into()));
        note(
            !circuit.has_measurement(),
            "The circuit has no measurement, so all qubits were measured.",
        );
        if let Some(reason) = self.why_no_amplitudes(circuit, run) {
            note(true, &format!("No amplitudes are given: {reason}."));
        }
        note(
            self.readout_error.is_some(),
            "Readout error is in the counts and the distribution, but not in the probabilities, \
             fidelity or expectations, which are of the state before it is read.",
        );
        note(
            !self.observables.is_empty() && circuit.is_dynamic(),
            "Each expectation is the mean, over the shots, of its value in that shot's state.",
        );
        note(
            self.is_noisy() && run.top_states.is_some(),
            "The probabilities of states are shares of the shots.",
        );
        note(
            self.is_noisy() && run.noisy.is_none() && !circuit.is_dynamic(),
            "No fidelity is given: this backend does not compare its trajectories with the ideal state.",
        );
        note(
            self.noise_placement == Placement::End
                && run.noisy.as_ref().is_some_and(|noisy| noisy.fidelity.stderr > 0.0),
            "The fidelity is exact for the part without an error, and sampled over the errors.",
        );
    }

    fn estimator(&self, method: Method) -> String {
        let has_errors = self.is_noisy() || self.readout_error.is_some();
        let flips = self.is_noisy() && self.noise_placement == Placement::End;
        let source = match method {
            Method::StateVector => "an ideal state vector",
            Method::DensityMatrix if flips => "an ideal state vector",
            Method::DensityMatrix => "an exact density matrix",
            Method::Trajectories => "state vectors, each shot on a noise trajectory of its own",
            Method::MatrixProductState => "a matrix product state",
            Method::MatrixProductTrajectories => {
                "matrix product states, each shot on a noise trajectory of its own"
            }
            Method::Tableau if has_errors && !flips => {
                "a stabilizer tableau, each shot with errors of its own"
            }
            Method::Tableau => "a stabilizer tableau",
        };
        let then =
            if flips { ", with the noise at the end drawn for each shot as bit flips" } else { "" };
        format!("independent shots of {source}{then}")
    }

    fn why_no_amplitudes(&self, circuit: &Circuit, run: &Run) -> Option<String> {
        let most = if run.backend == Backend::Dense { 63 } else { MAX_LISTED_QUBITS };
        if run.state.is_some() && circuit.n_qubits() <= most {
            None
        } else if circuit.is_dynamic() {
            Some(BRANCHES.into())
        } else if self.is_noisy() {
            Some(MIXED.into())
        } else {
            Some(format!("states are listed for at most {most} qubits"))
        }
    }

    fn warn_of_views(&self, cx: &mut Context, circuit: &Circuit, run: &Run) {
        let mut left_out =
            |what: &str, why: &str| cx.warnings.push(format!("{what} left out: {why}."));
        if (self.include_visualizations || self.include_state_views)
            && run.state.is_none()
            && let Some(reason) = self.why_no_amplitudes(circuit, run)
        {
            let what = if run.bloch().is_some() {
                "The Q-sphere is"
            } else {
                "The Q-sphere and Bloch views are"
            };
            left_out(what, &reason);
        }
        if !self.include_entanglement_views {
            return;
        }
        if circuit.is_dynamic() && run.density.is_none() {
            return left_out("The density matrix and the entanglement are", BRANCHES);
        }
        if run.density.is_none() {
            left_out("The density matrix is", "trajectories do not give it exactly");
        }
        match &run.entropies {
            None => left_out("The entanglement is", "entropy measures it only in a pure state"),
            Some(cuts) if cuts.contains(&None) => left_out(
                "The entanglement of the middle cuts is",
                "a state vector of this size makes it slow; the backend mps gives every cut",
            ),
            Some(_) => {}
        }
    }
}

/// The warning for a state that was truncated noticeably.
pub(crate) fn truncation(
    MpsReport { fidelity_estimate, max_bond_used, .. }: MpsReport,
) -> Option<String> {
    (fidelity_estimate < 0.999).then(|| {
        format!(
            "The state was truncated at bond {max_bond_used} to an estimated fidelity of \
             {fidelity_estimate:.4}, so every figure is approximate; run_circuit with a larger `max_bond` truncates less."
        )
    })
}
