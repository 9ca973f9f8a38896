//! Gates: the table of named ones, and a gate applied to qubits.

pub(crate) mod matrix;
mod op;
mod table;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Language;
use matrix::Matrix;
pub use op::{Control, GateOp};
pub use table::GATES;

/// Everything about one named gate. Its operands are its controls, then its targets.
#[derive(Clone, Debug)]
pub struct Gate {
    /// Qiskit's name, or Braket's where Qiskit has none.
    pub name: &'static str,
    /// Of what acts on the targets: `X` for `cx`.
    pub label: &'static str,
    pub help: &'static str,
    pub n_params: usize,
    pub n_controls: usize,
    pub n_targets: usize,
    /// Other names that OpenQASM files use.
    pub aliases: &'static [&'static str],
    /// Its name in each of [`Language::ALL`], or "" where the standard library lacks it.
    spellings: [&'static str; 3],
    /// For a gate that only Qiskit's longer `qelib1.inc` has, a definition from the original one.
    pub(crate) qasm2_definition: Option<&'static str>,
    matrix: fn(&[f64]) -> Matrix,
    inverse: Inverse,
    /// Simpler gates with the same matrix on targets 0, 1, …, phase included. Every gate with
    /// several targets has one.
    decomposition: Option<Decomposition>,
}

type Decomposition = fn(&[f64]) -> Vec<GateOp>;

#[derive(Clone, Copy, Debug)]
enum Inverse {
    /// The same gate with its angles, if any, negated.
    Negated,
    Other(&'static str, fn(&[f64]) -> Vec<f64>),
    /// No named gate.
    Adjoint,
}

impl Gate {
    /// The gate with this OpenQASM name or alias.
    pub fn named(name: &str) -> Option<&'static Gate> {
        static BY_NAME: LazyLock<FxHashMap<&str, &Gate>> = LazyLock::new(|| {
            GATES.iter().flat_map(|gate| gate.names().map(move |name| (name, gate))).collect()
        });
        BY_NAME.get(name).copied()
    }

    /// The gate with this name in any language and any letter case.
    pub fn called(name: &str) -> Option<&'static Gate> {
        let is_name = |own: &str| own.eq_ignore_ascii_case(name.trim());
        GATES.iter().find(|gate| gate.names().chain(gate.name_in(Language::Cqasm)).any(is_name))
    }

    /// Its OpenQASM name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Its name in the standard library of `language`.
    pub fn name_in(&self, language: Language) -> Option<&'static str> {
        Some(self.spellings[language as usize]).filter(|name| !name.is_empty())
    }

    pub fn n_qubits(&self) -> usize {
        self.n_controls + self.n_targets
    }

    /// The gate that does the same to its targets under `n_controls` controls.
    pub(crate) fn with_controls(&self, n_controls: usize) -> Option<&'static Gate> {
        let wanted = (n_controls, self.n_params, self.label);
        GATES.iter().find(|gate| (gate.n_controls, gate.n_params, gate.label) == wanted)
    }
}

impl PartialEq for Gate {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The table's gate `name` on `qubits`, for names written in this crate.
pub(crate) fn op(name: &str, params: &[f64], qubits: &[usize]) -> GateOp {
    GateOp::new(Gate::named(name).expect("the name is in the gate table"), params, qubits)
}
