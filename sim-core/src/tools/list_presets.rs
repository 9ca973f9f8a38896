use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Effect, Failure, Tool, Toolset};

/// List example circuits by name, each as OpenQASM 2 text that `run_circuit` takes.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPresets {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Presets {
    pub presets: IndexMap<String, String>,
}

impl Tool for ListPresets {
    const NAME: &'static str = "list_presets";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Looks;
    type Output = Presets;

    async fn run(&mut self, _: &mut Context<'_>) -> Result<Presets, Failure> {
        Ok(Presets { presets: presets() })
    }
}

/// The examples, by name.
pub fn presets() -> IndexMap<String, String> {
    let line = [(0, 1), (1, 2), (2, 3), (3, 4)];
    let all_pairs: Vec<_> = (0..5).flat_map(|a| (a + 1..5).map(move |b| (a, b))).collect();
    IndexMap::from([
        preset("Bell state", 2, &["h q[0]; cx q[0], q[1];"]),
        ghz(3),
        ghz(4),
        ghz(8),
        preset("Superposition", 1, &["h q[0];"]),
        preset("W state", 3, W_STATE),
        preset("Quantum Fourier Transform", 3, FOURIER),
        preset("Random circuit", 3, RANDOM_3),
        preset("Random circuit", 5, RANDOM_5),
        graph_state("linear", &line),
        graph_state("ring", &[&line[..], &[(4, 0)]].concat()),
        graph_state("full", &all_pairs),
        graph_state("star", &all_pairs[..4]),
        graph_state("brick", &[(0, 1), (2, 3), (1, 2), (3, 4)]),
        preset("Grover search for 111", 3, GROVER),
        with_ancilla("Deutsch-Jozsa, balanced", 2, DEUTSCH_JOZSA),
        with_ancilla("Bernstein-Vazirani, secret 101", 3, BERNSTEIN_VAZIRANI),
        preset("Toffoli from T gates", 3, TOFFOLI),
        preset("Teleportation", 3, TELEPORTATION),
        with_ancilla("Phase Estimation of T", 3, PHASE_ESTIMATION),
    ])
}

fn preset(name: &str, qubits: usize, body: &[&str]) -> (String, String) {
    (format!("{name} ({qubits} qubit)"), program(qubits, "", body))
}

/// A preset with one more qubit, `a[0]`, which is not measured.
fn with_ancilla(name: &str, qubits: usize, body: &[&str]) -> (String, String) {
    (format!("{name} ({qubits}+1 qubit)"), program(qubits, "qreg a[1];\n", body))
}

fn program(n: usize, ancilla: &str, body: &[&str]) -> String {
    let body = body.join("\n").replace("; ", ";\n");
    format!(
        "OPENQASM 2.0;\ninclude \"qelib1.inc\";\nqreg q[{n}];\n{ancilla}creg c[{n}];\n{body}\nmeasure q -> c;\n"
    )
}

fn ghz(qubits: usize) -> (String, String) {
    let chain: Vec<_> = (1..qubits).map(|q| format!("cx q[{}], q[{q}];", q - 1)).collect();
    preset("GHZ state", qubits, &["h q[0];", &chain.join(" ")])
}

/// Joins the pairs by `cz`, since `cx` would leave |++⟩ as it is.
fn graph_state(pattern: &str, pairs: &[(usize, usize)]) -> (String, String) {
    let edges: Vec<_> = pairs.iter().map(|(a, b)| format!("cz q[{a}], q[{b}];")).collect();
    preset(&format!("Entangling {pattern}"), 5, &["h q;", &edges.join(" ")])
}

const W_STATE: &[&str] = &[
    "// This angle leaves q[0] at 0 with probability 1/3.",
    "ry(1.9106332362490186) q[0]; ch q[0], q[1]; cx q[1], q[2]; cx q[0], q[1]; x q[0];",
];

const FOURIER: &[&str] = &[
    "// Qubit 0 is the least significant.",
    "h q[2]; cu1(pi/2) q[1], q[2]; cu1(pi/4) q[0], q[2]; h q[1]; cu1(pi/2) q[0], q[1]; h q[0];",
    "swap q[0], q[2];",
];

const RANDOM_3: &[&str] = &[
    "h q[1]; ry(2.214) q[0]; cx q[1], q[2]; t q[2];",
    "rx(0.873) q[2]; cz q[0], q[2]; sx q[0]; cx q[2], q[1];",
];

const RANDOM_5: &[&str] = &[
    "ry(1.139) q[3]; h q[0]; cx q[3], q[1]; rx(2.502) q[4]; s q[0]; cx q[0], q[2];",
    "ry(0.618) q[1]; cz q[4], q[2]; h q[2]; rz(1.947) q[3]; cx q[1], q[4]; sx q[3];",
];

const GROVER: &[&str] = &[
    "h q;",
    "// The oracle flips the sign of 111.",
    "h q[2]; ccx q[0], q[1], q[2]; h q[2];",
    "// Reflect about the mean: 111 then has probability 25/32.",
    "h q; x q; h q[2]; ccx q[0], q[1], q[2]; h q[2]; x q; h q;",
];

const DEUTSCH_JOZSA: &[&str] = &[
    "x a[0]; h a[0]; h q;",
    "// The oracle is x0 xor x1. Any outcome but 00 means balanced.",
    "cx q[0], a[0]; cx q[1], a[0]; h q;",
];

const BERNSTEIN_VAZIRANI: &[&str] = &[
    "x a[0]; h a[0]; h q;",
    "// The oracle is the parity of the bits where the secret has a 1.",
    "cx q[0], a[0]; cx q[2], a[0]; h q;",
];

const TOFFOLI: &[&str] = &[
    "// Set both controls, so that the target flips.",
    "x q[0]; x q[1]; h q[2]; cx q[1], q[2]; tdg q[2]; cx q[0], q[2]; t q[2]; cx q[1], q[2];",
    "tdg q[2]; cx q[0], q[2]; t q[1]; t q[2]; h q[2]; cx q[0], q[1]; t q[0]; tdg q[1];",
    "cx q[0], q[1];",
];

const TELEPORTATION: &[&str] = &[
    "// The message, and a shared Bell pair.",
    "ry(0.9) q[0]; h q[1]; cx q[1], q[2]; cx q[0], q[1]; h q[0];",
    "// The corrections, with the measurements deferred. The message ends on q[2].",
    "cx q[1], q[2]; cz q[0], q[2];",
];

const PHASE_ESTIMATION: &[&str] = &[
    "// T turns |1> by 1/8 of a circle, so the register reads 001.",
    "x a[0]; h q; cu1(pi/4) q[0], a[0]; cu1(pi/2) q[1], a[0]; cu1(pi) q[2], a[0];",
    "// The inverse Fourier transform.",
    "swap q[0], q[2]; h q[0]; cu1(-pi/2) q[0], q[1]; h q[1];",
    "cu1(-pi/4) q[0], q[2]; cu1(-pi/2) q[1], q[2]; h q[2];",
];
