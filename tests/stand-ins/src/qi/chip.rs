//! Runs a job's cQASM as its backend would.

use std::collections::BTreeMap;

use ketlab_circuit::{BitRegister, Circuit, Instruction, Language, Op, Span};
use ketlab_sim::Options;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use super::catalogue::{QX_EMULATOR, RY_EMULATOR};

/// What the server turns into a Tuna's own gates, unless the text claims to be compiled.
const DECOMPOSED: [&str; 6] = ["H", "Rn", "CNOT", "CR", "CRk", "SWAP"];

/// Each shot's key, or the message of the failed job. A qubit in `shares_of_ones` reads 1 that
/// often, whatever its state.
pub fn run(
    backend: &Value,
    file: &Value,
    shots: u64,
    seed: u64,
    shares_of_ones: &BTreeMap<usize, f64>,
) -> Result<Vec<String>, String> {
    let text = file["content"].as_str().unwrap();
    let parsed = ketlab_circuit::read_as(text, Language::Cqasm).map_err(|fault| fault.message)?;
    let mut circuit = parsed.circuit;
    check(backend, &circuit, text, file["compile_stage"] == "none")?;
    if backend["id"] == QX_EMULATOR || backend["id"] == RY_EMULATOR {
        key_by_qubit(&mut circuit, backend["id"] == RY_EMULATOR);
    }
    let mut sources = vec![None; circuit.n_bits()];
    for instruction in &circuit.body {
        if let Op::Measure { qubit, bit } = instruction.op {
            sources[bit] = Some(qubit);
        }
    }
    let options = Options { shots, seed, ..Options::default() };
    let counts = if circuit.has_measurement() {
        ketlab_sim::run(&circuit, &options, &|_, _| true).map_err(|error| error.to_string())?.counts
    } else {
        vec![("0".repeat(sources.len()), shots)]
    };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut read = |(bit, source): (char, &Option<usize>)| {
        let share = source.and_then(|qubit| shares_of_ones.get(&qubit));
        share.map_or(bit, |&share| if rng.random_bool(share) { '1' } else { '0' })
    };
    let mut keys: Vec<String> = (counts.iter())
        .flat_map(|(key, count)| std::iter::repeat_n(key, *count as usize))
        .map(|key| key.chars().zip(sources.iter().rev()).map(&mut read).collect())
        .collect();
    keys.shuffle(&mut rng);
    Ok(keys)
}

fn check(backend: &Value, circuit: &Circuit, text: &str, compiles: bool) -> Result<(), String> {
    let lists = |field: &str, item| backend[field].as_array().unwrap().contains(&item);
    let is_tuna = backend["id"] != QX_EMULATOR && backend["id"] != RY_EMULATOR;
    if circuit.n_qubits() as u64 > backend["nqubits"].as_u64().unwrap() {
        return Err(format!("The backend has only {} qubits", backend["nqubits"]));
    }
    if backend["id"] == RY_EMULATOR && circuit.n_bits() > 0 {
        return Err("The backend takes no bit and no measure".into());
    }
    if is_tuna && circuit.gate_count() == 0 {
        return Err("The circuit has no gate".into());
    }
    for Instruction { op, span } in &circuit.body {
        let statement = &text[span.start..span.end];
        let name = match op {
            Op::Gate(_) => statement.split([' ', '(']).next().unwrap(),
            Op::Measure { .. } => "measure",
            Op::Reset { .. } => "reset",
            _ => "barrier",
        };
        let known = match name {
            _ if backend["id"] == QX_EMULATOR => true,
            name if is_tuna && DECOMPOSED.contains(&name) => compiles,
            name => lists("gateset", name.into()),
        };
        if !known {
            return Err(format!("Not a native instruction: {statement}"));
        }
        if matches!(op, Op::Gate(_))
            && op.qubits().len() > 1
            && !lists("topology", json!(op.qubits()))
        {
            return Err(format!("The qubits are not connected: {statement}"));
        }
    }
    Ok(())
}

/// Gives each qubit a bit in place of the circuit's own. The Ry emulator measures them all at the
/// end, and puts qubit 0 leftmost.
fn key_by_qubit(circuit: &mut Circuit, is_ry: bool) {
    let size = circuit.n_qubits();
    circuit.bit_registers = vec![BitRegister { name: "b".into(), size, reported: true }];
    for instruction in &mut circuit.body {
        if let Op::Measure { qubit, bit } = &mut instruction.op {
            *bit = *qubit;
        }
    }
    if is_ry {
        circuit.body.extend((0..size).map(|qubit| Instruction {
            op: Op::Measure { qubit, bit: size - 1 - qubit },
            span: Span { start: 0, end: 0 },
        }));
    }
}
