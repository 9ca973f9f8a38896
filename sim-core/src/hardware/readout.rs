//! From a device's keys back to the bits of the circuit as its author wrote it.

use std::collections::BTreeMap;

use ketlab_circuit::{Circuit, Op};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{KeyOrder, Measured};

pub(crate) const LOGICAL_KEYS: &str = "the circuit's own bits, bit 0 rightmost; of several registers, the first declared is rightmost";

impl KeyOrder {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Bits => "one character per classical bit, bit 0 of the first register rightmost",
            Self::Qubits => {
                "one character per physical qubit, its last measured value (0 if none), q[0] rightmost"
            }
            Self::QubitsLeftmostFirst => {
                "one character per physical qubit, all measured at the end, q[0] leftmost"
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Readout {
    pub key_order: KeyOrder,
    /// For each of the circuit's bits, the bit or physical qubit of a key that holds it; null for
    /// one that is never written.
    pub sources: Vec<Option<usize>>,
    /// The name and width of each bit register as it was sent.
    pub registers: Vec<(String, usize)>,
}

impl Readout {
    /// Puts the registers of each key in the order of their declaration, which a reply need not keep.
    pub(super) fn order_registers(&self, measured: &mut Measured) {
        let given = &measured.registers;
        if *given == self.registers {
            return;
        }
        let place = |register| given.iter().position(|other| other == register);
        let places: Option<Vec<_>> = self.registers.iter().map(place).collect();
        let Some(places) = places.filter(|places| places.len() == given.len()) else { return };
        let mut counts = BTreeMap::new();
        for (key, &count) in &measured.counts {
            let Some(parts) = split(key, given) else { return };
            counts.insert(places.iter().rev().map(|&place| parts[place]).collect(), count);
        }
        measured.counts = counts;
        measured.registers.clone_from(&self.registers);
    }

    /// Fails with a key that this circuit cannot have given.
    pub(super) fn logical_counts<'m>(
        &self,
        measured: &'m Measured,
    ) -> Result<BTreeMap<String, u64>, &'m str> {
        let width: usize = self.registers.iter().map(|register| register.1).sum();
        let same_registers = measured.registers.len() < 2 || measured.registers == self.registers;
        let mut counts = BTreeMap::new();
        for (key, &count) in measured.counts.iter().filter(|(_, count)| **count > 0) {
            let digit = |source: &Option<usize>| {
                let Some(source) = *source else { return Some('0') };
                let digit = match self.key_order {
                    KeyOrder::QubitsLeftmostFirst => key.as_bytes().get(source).copied(),
                    KeyOrder::Bits | KeyOrder::Qubits => key.bytes().nth_back(source),
                };
                digit.map(char::from).filter(|digit| matches!(digit, '0' | '1'))
            };
            let fits = same_registers && (self.key_order != KeyOrder::Bits || key.len() == width);
            let logical: Option<String> = self.sources.iter().rev().map(digit).collect();
            *counts.entry(logical.filter(|_| fits).ok_or(key.as_str())?).or_default() += count;
        }
        Ok(counts)
    }
}

/// [`Readout::sources`] for the bits of `physical` that are numbered `reported`. `None` if keys by
/// qubit lose one of those, because its qubit is measured again.
pub(super) fn sources(
    key_order: KeyOrder,
    physical: &Circuit,
    reported: &[usize],
) -> Option<Vec<Option<usize>>> {
    let mut last_into_bit = vec![None; physical.n_bits()];
    let mut last_of_qubit = vec![0; physical.n_qubits()];
    // Measurements of a qubit agree until something else acts on it.
    let mut changes = vec![0; physical.n_qubits()];
    for instruction in &physical.body {
        match &instruction.op {
            &Op::Measure { qubit, bit } => {
                last_of_qubit[qubit] = changes[qubit];
                last_into_bit[bit] = Some((qubit, changes[qubit]));
            }
            Op::Barrier { .. } => {}
            op => op.qubits().iter().for_each(|&qubit| changes[qubit] += 1),
        }
    }
    let source = |&bit: &usize| match last_into_bit[bit] {
        None => Some(None),
        Some(_) if key_order == KeyOrder::Bits => Some(Some(bit)),
        Some((qubit, when)) => (last_of_qubit[qubit] == when).then_some(Some(qubit)),
    };
    reported.iter().map(source).collect()
}

/// Each register's part of a key. The first register's is rightmost.
pub(crate) fn split<'k>(mut key: &'k str, registers: &[(String, usize)]) -> Option<Vec<&'k str>> {
    let take = |(_, width): &(String, usize)| {
        let part;
        (key, part) = key.split_at_checked(key.len().checked_sub(*width)?)?;
        Some(part)
    };
    registers.iter().map(take).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_that_come_in_another_order_are_put_back() {
        let [low, high] = [("low".to_owned(), 3), ("high".to_owned(), 2)];
        let readout = Readout {
            key_order: KeyOrder::Bits,
            sources: (0..5).map(Some).collect(),
            registers: vec![low.clone(), high.clone()],
        };
        let counts = |key: &str| BTreeMap::from([(key.to_owned(), 7)]);
        let mut measured =
            Measured { counts: counts("11001"), registers: vec![high, low], ..Measured::default() };
        readout.order_registers(&mut measured);
        assert_eq!(readout.logical_counts(&measured), Ok(counts("01110")));
        measured.counts = counts("001110");
        assert_eq!(readout.logical_counts(&measured), Err("001110"));
    }
}
