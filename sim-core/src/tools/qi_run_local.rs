use std::collections::BTreeMap;

use ketlab_circuit::{BitRegister, Instruction, Op};
use ketlab_sim::{Backend, Options, Run};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::run_circuit::truncation;
use crate::{Bounded, Context, Effect, Failure, Seed, Tool, Toolset};

const BIT_ORDER: &str = "results: each qubit's last outcome (0 if never measured), q[0] rightmost; \
                         bit_results: the bit variables, bit 0 rightmost";

/// Run a cQASM 3.0 circuit on the local ideal emulator, with no account. `results` is keyed by qubit,
/// as Quantum Inspire's QX emulator reports; `bit_results` by the bit variables, as its Tuna chips do.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QiRunLocal {
    /// The circuit in cQASM 3.0. OpenQASM is read too.
    pub circuit: Option<String>,
    /// A file to read in place of `circuit`.
    pub path: Option<String>,
    /// At most the ceiling `max_shots`.
    #[serde(default = "default_shots")]
    pub number_of_shots: Bounded<1>,
    /// Fixes the shots. One is drawn and returned if it is absent.
    pub seed: Option<Seed>,
    /// As in `run_circuit`. `auto` is the state vector whenever that fits.
    #[serde(default = "auto")]
    pub backend: Backend,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

fn auto() -> Backend {
    Backend::Auto
}

fn state_of(backend: Backend) -> &'static str {
    match backend {
        Backend::Auto | Backend::Dense => "state vector",
        Backend::Stabilizer => "stabilizer tableau",
        Backend::Mps => "matrix product state",
    }
}

fn default_shots() -> Bounded<1> {
    Bounded(1024)
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LocalRun {
    /// Counts, with one character per qubit.
    pub results: BTreeMap<String, u64>,
    /// `results` divided by the shots.
    pub probabilities: BTreeMap<String, f64>,
    /// The same shots, with one character per bit. Empty if the circuit has no bits.
    pub bit_results: BTreeMap<String, u64>,
    pub shots_requested: u64,
    pub shots_done: u64,
    pub backend: String,
    pub seed: u64,
    pub bit_order: String,
}

impl Tool for QiRunLocal {
    const NAME: &'static str = "qi_run_local";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Records;
    type Output = LocalRun;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<LocalRun, Failure> {
        let result = self.emulate(cx).await;
        result.map_err(|failure| Failure { backend: Some(self.backend_name()), ..failure })
    }
}

impl QiRunLocal {
    fn backend_name(&self) -> String {
        format!("ketlab {} (local emulator)", state_of(self.backend))
    }

    async fn emulate(&mut self, cx: &mut Context<'_>) -> Result<LocalRun, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let (parsed, source) = cx.circuit("circuit", &mut self.circuit, &mut self.path).await?;
        let (shots, seed) = (self.number_of_shots.0, Context::seed(&mut self.seed)?);
        let mut circuit = parsed.circuit;
        let (n_qubits, first_copy, measured) =
            (circuit.n_qubits(), circuit.n_bits(), circuit.has_measurement());
        let n_bits = circuit.reported_bits().len();
        // One more register keeps each qubit's last outcome, so both tallies come from the same shots.
        circuit.bit_registers.push(BitRegister {
            name: "outcome".into(),
            size: n_qubits,
            reported: true,
        });
        copy_outcomes(&mut circuit.body, first_copy);
        let mut options = Options { shots, seed, backend: self.backend, ..Options::default() };
        options.backend = cx.choose_backend(&circuit, &options);
        self.backend = options.backend;
        let Run { mut counts, mps, .. } = cx.simulate(&circuit, source, options)?;
        cx.warnings.extend(mps.and_then(truncation));
        if !measured {
            cx.warnings.push("The circuit measures nothing, so every shot reads all zeros.".into());
            counts = vec![("0".repeat(n_qubits + n_bits), shots)];
        }

        let (mut results, mut bit_results) = (BTreeMap::new(), BTreeMap::new());
        for (key, count) in &counts {
            let (qubits, bits) = key.split_at(n_qubits);
            *results.entry(qubits.to_owned()).or_default() += count;
            if !bits.is_empty() {
                *bit_results.entry(bits.to_owned()).or_default() += count;
            }
        }
        cx.manifest.parameters =
            json!({ "number_of_shots": shots, "seed": seed, "precision": "f64" });
        cx.manifest.estimator = format!("independent shots of an ideal {}", state_of(self.backend));
        cx.manifest.add_units(&[("results", "shots"), ("probabilities", "share of the shots")]);
        let share = |(key, count): (&String, &u64)| (key.clone(), *count as f64 / shots as f64);
        Ok(LocalRun {
            probabilities: results.iter().map(share).collect(),
            results,
            bit_results,
            shots_requested: shots,
            shots_done: shots,
            backend: self.backend_name(),
            seed,
            bit_order: BIT_ORDER.to_owned(),
        })
    }
}

/// Repeats every measurement of qubit `q` into bit `first_copy + q`.
fn copy_outcomes(block: &mut Vec<Instruction>, first_copy: usize) {
    for mut instruction in std::mem::take(block) {
        match &mut instruction.op {
            &mut Op::Measure { qubit, .. } => {
                let op = Op::Measure { qubit, bit: first_copy + qubit };
                block.push(Instruction { op, span: instruction.span });
            }
            Op::If { then, otherwise, .. } => {
                copy_outcomes(then, first_copy);
                copy_outcomes(otherwise, first_copy);
            }
            Op::While { body, .. } => copy_outcomes(body, first_copy),
            _ => {}
        }
        block.push(instruction);
    }
}
