//! Reads and draws a circuit. A short text can unroll into a great deal, so the page does neither itself.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sim_core::circuit::{self, Circuit, Language, Parsed};
use sim_core::plot::{self, Theme};
use sim_core::sim::{Backend, Options, choose_backend};
use sim_core::{Failure, Host};

use crate::worker::Job;

const MOST_WARNINGS: usize = 50;
const MOST_NAMES: usize = 1024;

#[derive(Serialize, Deserialize)]
pub struct Inspect {
    pub source: Arc<str>,
}

#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub language: Language,
    pub n_qubits: usize,
    pub gate_count: usize,
    pub depth: usize,
    pub shape: Shape,
    pub is_clifford: bool,
    /// Of the first qubits.
    pub qubit_names: Vec<String>,
    /// The first few.
    pub warnings: Vec<Failure>,
    /// SVG, or why there is none.
    pub diagram: Result<String, String>,
}

/// What decides which views a run can have.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shape {
    pub n_qubits: usize,
    pub n_bits: usize,
    pub is_dynamic: bool,
}

impl Shape {
    pub(super) fn of(circuit: &Circuit) -> Self {
        let (n_qubits, n_bits) = (circuit.n_qubits(), circuit.n_bits());
        Self { n_qubits, n_bits, is_dynamic: circuit.is_dynamic() }
    }
}

pub(super) fn short_names(circuit: &Circuit) -> Vec<String> {
    circuit.qubit_names().iter().take(MOST_NAMES).map(|name| plot::elide(name, 24)).collect()
}

impl Job for Inspect {
    const NAME: &'static str = "page.inspect";
    type Output = Outline;

    async fn run(self, _: &dyn Host) -> Result<Outline, Failure> {
        let Parsed { circuit, language, warnings } = read(&self.source)?;
        let no_room = Options { backend: Backend::Auto, memory_limit: 0, ..Options::default() };
        Ok(Outline {
            language,
            n_qubits: circuit.n_qubits(),
            gate_count: circuit.gate_count(),
            depth: circuit.depth(),
            shape: Shape::of(&circuit),
            is_clifford: choose_backend(&circuit, &no_room) == Backend::Stabilizer,
            qubit_names: short_names(&circuit),
            warnings: warnings
                .iter()
                .take(MOST_WARNINGS)
                .map(|warning| Failure::in_source(warning, &self.source))
                .collect(),
            diagram: plot::circuit(&circuit, Theme::Page).map_err(|reason| reason.to_string()),
        })
    }
}

pub(super) fn read(source: &str) -> Result<Parsed, Failure> {
    circuit::read(source).map_err(|fault| Failure::in_source(&fault, source))
}
