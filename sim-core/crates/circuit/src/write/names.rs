//! Names that the target language accepts. A circuit's own names are kept wherever they can be.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::circuit::PHYSICAL;
use crate::lower::OTHER_FUNCTIONS;
use crate::syntax::words::{constant, is_keyword};
use crate::{Circuit, Function, Gate, Instruction, Language, Op};

pub struct Names {
    pub qubit_registers: Vec<String>,
    pub bit_registers: Vec<String>,
    pub variables: Vec<String>,
    pub qubits: Vec<String>,
    pub bits: Vec<String>,
    /// For each qubit and each bit, its register and its index there.
    qubit_places: Vec<(usize, usize)>,
    bit_places: Vec<(usize, usize)>,
}

/// Hands out names, each once.
struct Namer {
    language: Language,
    taken: FxHashSet<String>,
    suffixes: FxHashMap<String, usize>,
}

impl Namer {
    fn is_reserved(&self, name: &str) -> bool {
        let language = self.language;
        // Qiskit keeps the gates of its includes in the same namespace as registers.
        let is_gate = |gate: &Gate| {
            gate.name == name || name.starts_with(['u', 'c', 'C', 'U']) || name == "phase"
        };
        is_keyword(name, language)
            || constant(name, language).is_some()
            || Function::named(name).is_some()
            || OTHER_FUNCTIONS.contains(&name)
            || matches!(name, "delay" | "im")
            || (language != Language::Cqasm && Gate::named(name).is_some_and(is_gate))
    }

    fn name(&mut self, wanted: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let mut stem: String = match wanted {
            PHYSICAL if self.language == Language::Qasm3 => return wanted.to_owned(),
            PHYSICAL => "q".to_owned(),
            _ => wanted.chars().map(plain).collect(),
        };
        if !stem.starts_with(|c: char| {
            c.is_ascii_lowercase() || (self.language != Language::Qasm2 && !c.is_ascii_digit())
        }) {
            stem.insert_str(0, "r_");
        }
        let mut name = stem.clone();
        while self.is_reserved(&name) || !self.taken.insert(name.clone()) {
            let suffix = self.suffixes.entry(stem.clone()).or_default();
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }
}

fn places(sizes: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
    sizes
        .enumerate()
        .flat_map(|(register, size)| (0..size).map(move |index| (register, index)))
        .collect()
}

fn elements(registers: &[String], places: &[(usize, usize)]) -> Vec<String> {
    let element = |&(register, index): &(usize, usize)| match registers[register].as_str() {
        PHYSICAL => format!("${index}"),
        name => format!("{name}[{index}]"),
    };
    places.iter().map(element).collect()
}

impl Names {
    pub fn new(circuit: &Circuit, language: Language) -> Self {
        let mut namer =
            Namer { language, taken: FxHashSet::default(), suffixes: FxHashMap::default() };
        // Reported registers choose first.
        let reported: Vec<_> =
            circuit.bit_registers.iter().map(|r| r.reported.then(|| namer.name(&r.name))).collect();
        let qubit_registers: Vec<_> =
            circuit.qubit_registers.iter().map(|r| namer.name(&r.name)).collect();
        let bit_registers: Vec<_> = reported
            .into_iter()
            .zip(&circuit.bit_registers)
            .map(|(name, r)| name.unwrap_or_else(|| namer.name(&r.name)))
            .collect();
        let qubit_places = places(circuit.qubit_registers.iter().map(|register| register.size));
        let bit_places = places(circuit.bit_registers.iter().map(|register| register.size));
        Self {
            variables: circuit
                .variables
                .iter()
                .map(|variable| namer.name(&variable.name))
                .collect(),
            qubits: elements(&qubit_registers, &qubit_places),
            bits: elements(&bit_registers, &bit_places),
            qubit_registers,
            bit_registers,
            qubit_places,
            bit_places,
        }
    }

    pub fn bit_register(&self, bit: usize) -> usize {
        self.bit_places[bit].0
    }

    /// All the bits of the register that holds `bit`.
    pub fn register_bits(&self, circuit: &Circuit, bit: usize) -> Range<usize> {
        let (register, index) = self.bit_places[bit];
        bit - index..bit - index + circuit.bit_registers[register].size
    }

    /// `c[2]`, `c[0:1]` or `c`.
    pub fn bit_range(&self, circuit: &Circuit, bits: &Range<usize>) -> String {
        let (register, first) = self.bit_places[bits.start];
        let name = &self.bit_registers[register];
        match bits.len() {
            1 => self.bits[bits.start].clone(),
            count if count == circuit.bit_registers[register].size => name.clone(),
            count => format!("{name}[{first}:{}]", first + count - 1),
        }
    }

    /// cQASM operands such as `q[0, 2]`, one for each run of qubits in one register.
    pub fn by_register(&self, qubits: &[usize]) -> impl Iterator<Item = String> {
        qubits.chunk_by(|a, b| self.qubit_places[*a].0 == self.qubit_places[*b].0).map(|run| {
            let indices: Vec<_> =
                run.iter().map(|&qubit| self.qubit_places[qubit].1.to_string()).collect();
            format!("{}[{}]", self.qubit_registers[self.qubit_places[run[0]].0], indices.join(", "))
        })
    }

    /// The two registers and their size, if `block` starts by measuring one into the other in order.
    pub fn measured_registers(
        &self,
        circuit: &Circuit,
        block: &[Instruction],
    ) -> Option<(&str, &str, usize)> {
        let Op::Measure { qubit, bit } = block.first()?.op else { return None };
        let ((qubits, 0), (bits, 0)) = (self.qubit_places[qubit], self.bit_places[bit]) else {
            return None;
        };
        let (size, register) = (circuit.qubit_registers[qubits].size, &circuit.bit_registers[bits]);
        let in_order = |(k, instruction): (usize, &Instruction)| {
            instruction.op == Op::Measure { qubit: qubit + k, bit: bit + k }
        };
        let is_whole =
            register.reported && register.size == size && self.qubit_registers[qubits] != PHYSICAL;
        (is_whole && block.get(..size)?.iter().enumerate().all(in_order)).then(|| {
            (self.qubit_registers[qubits].as_str(), self.bit_registers[bits].as_str(), size)
        })
    }
}
