use std::collections::BTreeMap;

use ketlab_circuit::{self as circuit, Circuit, GATES, Gate, Language, Op, Target};
use ketlab_transpile::{self as transpile, Layout, MAX_CHIP_QUBITS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::hardware::catalog::Login;
use crate::hardware::plan::{LAYOUT_SEED, fit, operation_counts};
use crate::hardware::{BackendName, Service, catalog};
use crate::{Bounded, Context, Effect, Failure, Seed, Tool, Toolset};

/// Fit a circuit to a chip: choose physical qubits, route around missing couplers, and write it in the
/// chip's native gates. Name a `backend`, or give `basis_gates` and a `coupling_map`. Nothing is submitted.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TranspileCircuit {
    /// The circuit, in any of the three languages, with no classical control.
    pub qasm: Option<String>,
    /// A file to read in place of `qasm`.
    pub path: Option<String>,
    /// A name or id from the list tools, such as `Tuna-17`, `ibm_fez` or `emulated_heavy_hex`.
    pub backend: Option<BackendName>,
    /// In place of `backend`: gates such as `["cz", "rz", "sx", "x"]`.
    pub basis_gates: Option<Vec<String>>,
    /// With `basis_gates`: the pairs that may share a gate. A gate is written in the order of its pair,
    /// so list both orders where both work. If absent, all pairs do.
    pub coupling_map: Option<Vec<[usize; 2]>>,
    /// A chip in full, with error rates, as the list tools give it. No service is then asked.
    pub target: Option<Target>,
    /// The physical qubit for each of the circuit's qubits. If absent, one is chosen.
    pub initial_layout: Option<Vec<usize>>,
    /// Fixes the search for a layout and a route.
    #[serde(default = "default_seed")]
    pub seed: Seed,
    /// The default is what the backend takes or, with `basis_gates`, the circuit's own language.
    pub language: Option<Language>,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

fn default_seed() -> Seed {
    Bounded(LAYOUT_SEED)
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transpilation {
    /// On physical qubits. Measurements keep their bits, so its counts need no undoing.
    pub text: String,
    pub language: Language,
    pub backend: Option<String>,
    pub emulated: bool,
    pub basis_gates: Vec<String>,
    /// The physical qubit of each of the circuit's qubits, at the start.
    pub initial_layout: Vec<usize>,
    /// The same at the end, after the swaps.
    pub final_layout: Vec<usize>,
    pub swaps: usize,
    pub before: CircuitSize,
    pub after: CircuitSize,
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CircuitSize {
    pub n_qubits: usize,
    /// The longest chain of gates, measurements and resets.
    pub depth: usize,
    pub total_gates: usize,
    pub two_qubit_gates: usize,
    /// By name, with `measure`, `reset` and `barrier`.
    pub gate_counts: BTreeMap<String, u64>,
}

impl CircuitSize {
    fn of(circuit: &Circuit) -> Self {
        let on_two = |op: &Op| matches!(op, Op::Gate(gate) if gate.qubits().len() == 2);
        Self {
            n_qubits: circuit.n_qubits(),
            depth: circuit.depth(),
            total_gates: circuit.gate_count(),
            two_qubit_gates: circuit.body.iter().filter(|step| on_two(&step.op)).count(),
            gate_counts: operation_counts(circuit),
        }
    }
}

impl Tool for TranspileCircuit {
    const NAME: &'static str = "transpile_circuit";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Fetches;
    type Output = Transpilation;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let (parsed, _) = cx.circuit("qasm", &mut self.qasm, &mut self.path).await?;
        let (target, emulated) = self.chip(cx, parsed.circuit.n_qubits()).await?;
        let source = self.qasm.as_deref().unwrap_or_default();
        let layout = match &self.initial_layout {
            Some(qubits) => Layout::Given(qubits.clone()),
            None if self.basis_gates.is_some() && self.coupling_map.is_none() => {
                Layout::Given((0..parsed.circuit.n_qubits()).collect())
            }
            None => Layout::Choose,
        };
        let fitted = fit(cx, &parsed.circuit, source, &target, layout, self.seed.0)?;

        let language = *self.language.get_or_insert(parsed.language);
        let after = CircuitSize::of(&fitted.circuit);
        let is_lacking = |gate: &&Gate| {
            gate.name_in(Language::Cqasm).is_none() && after.gate_counts.contains_key(gate.name)
        };
        // The writer would decompose such a gate, and so leave the basis.
        if let Some(gate) = GATES.iter().find(is_lacking).filter(|_| language == Language::Cqasm) {
            let problem = format!("{language} has no `{}`; choose `qasm3` or `qasm2`", gate.name);
            return Err(Failure::argument("language", problem));
        }
        let text = match (language, &self.backend) {
            (Language::Qasm3, Some(_)) => transpile::isa_text(&fitted.circuit),
            (Language::Cqasm, Some(_)) => transpile::cqasm_text(&fitted.circuit),
            _ => circuit::write_for_chip(&fitted.circuit, language),
        };
        let backend = self.backend.as_ref().map(BackendName::to_string);
        cx.manifest.parameters =
            json!({ "backend": backend, "basis_gates": target.gates, "seed": self.seed });
        cx.manifest.notes.push("The unitary is kept up to the layouts and a global phase.".into());
        Ok(Transpilation {
            text: text.map_err(|fault| Failure::in_source(&fault, source))?,
            language,
            backend,
            emulated,
            basis_gates: target.gates,
            initial_layout: fitted.initial_layout,
            final_layout: fitted.final_layout,
            swaps: fitted.swaps,
            before: CircuitSize::of(&parsed.circuit),
            after,
            seed: self.seed.0,
        })
    }
}

impl TranspileCircuit {
    /// The chip, and whether it is an emulated one. What a service says is kept for the rerun.
    async fn chip(
        &mut self,
        cx: &mut Context<'_>,
        n_qubits: usize,
    ) -> Result<(Target, bool), Failure> {
        let is_described = self.basis_gates.is_some() || self.coupling_map.is_some();
        let name = match (&self.backend, &self.target) {
            (None, None) => return Ok((self.described(n_qubits)?, false)),
            _ if is_described => {
                let problem = "give it, or `basis_gates` and `coupling_map`, not both";
                let name = if self.backend.is_some() { "backend" } else { "target" };
                return Err(Failure::argument(name, problem));
            }
            (_, Some(target)) => return Ok((target.clone(), false)),
            (Some(name), None) => name,
        };
        let tuna = catalog::published_tuna(name);
        // Someone who never logged in should not wait for a service to learn a known shape.
        let login = if tuna.is_some() { Login::Needed } else { Login::NotNeeded };
        let ask = async {
            let device = catalog::find(cx, None, name, login).await?;
            let target = catalog::target(cx, &device).await?;
            Ok((target, device.is_emulated(), device.name, device.service))
        };
        let answer: Result<_, Failure> = ask.await;
        let (target, is_emulated, name, service) = match (answer, tuna) {
            (Err(failure), Some((name, target))) if failure.code != "cancelled" => {
                cx.warnings.push(format!(
                    "{name}'s gates and couplers are from the built-in table of 2026-10, not from \
                     the live list ({failure})."
                ));
                (target, false, name.to_owned(), Service::Qi)
            }
            (answer, _) => answer?,
        };
        self.backend = Some(BackendName::Name(name));
        self.target = (!is_emulated).then(|| target.clone());
        self.language.get_or_insert(match service {
            Service::Qi => Language::Cqasm,
            Service::Ibm => Language::Qasm3,
        });
        Ok((target, is_emulated))
    }

    fn described(&self, circuit_qubits: usize) -> Result<Target, Failure> {
        let Some(names) = &self.basis_gates else {
            let problem = "missing; give them, or name a `backend` such as `Emulated Tuna-17`";
            return Err(Failure::argument("basis_gates", problem));
        };
        // The transpiler judges the words that name no gate.
        let own_name = |name: &String| Gate::called(name).map_or(&**name, |gate| gate.name).into();
        let gates = names.iter().map(own_name).collect();
        let named: Vec<usize> = match &self.coupling_map {
            Some(pairs) => pairs.concat(),
            None => self.initial_layout.clone().unwrap_or_default(),
        };
        let least = if self.coupling_map.is_some() { 1 } else { circuit_qubits };
        let size = named.iter().map(|qubit| qubit.saturating_add(1)).fold(least, usize::max);
        if size > MAX_CHIP_QUBITS {
            let message =
                format!("the chip would have {size} qubits, above the limit of {MAX_CHIP_QUBITS}");
            return Err(Failure::new("too_large", message));
        }
        let Some(pairs) = &self.coupling_map else {
            let pairs = (0..size).flat_map(|a| (0..size).map(move |b| [a, b]));
            return Ok(catalog::uncalibrated(size, gates, pairs.filter(|[a, b]| a != b)));
        };
        Ok(catalog::uncalibrated(size, gates, pairs.iter().copied()))
    }
}
