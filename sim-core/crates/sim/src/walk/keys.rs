//! Spells the keys that a finished path can give.

use super::{Cursor, Outcome};

pub(super) struct Keys {
    /// The wires to measure, ordered so that outcomes sort as their keys do.
    pub wires: Vec<usize>,
    /// The key of outcome 0.
    template: Vec<u8>,
    /// The characters that depend on the outcome, each with its bit there.
    columns: Vec<(usize, usize)>,
}

impl Keys {
    pub fn new(cursor: &Cursor) -> Self {
        let mut keys = Self { wires: Vec::new(), template: Vec::new(), columns: Vec::new() };
        let mut ranks = vec![None; cursor.program.n_wires()];
        for (column, bit) in cursor.program.reported.iter().rev().enumerate() {
            keys.template.push(b'0' + u8::from(cursor.classical.bits[*bit]));
            if let Some(&wire) = cursor.classical.deferred.get(bit) {
                let rank = *ranks[wire].get_or_insert_with(|| {
                    keys.wires.push(wire);
                    keys.wires.len() - 1
                });
                keys.columns.push((column, rank));
            }
        }
        keys.wires.reverse();
        keys.columns.iter_mut().for_each(|(_, rank)| *rank = keys.wires.len() - 1 - *rank);
        keys
    }

    pub fn spell(&self, outcome: &impl Outcome) -> String {
        let mut key = self.template.clone();
        for &(column, bit) in &self.columns {
            key[column] = b'0' + u8::from(outcome.bit(bit));
        }
        String::from_utf8(key).expect("digits are ASCII")
    }
}
