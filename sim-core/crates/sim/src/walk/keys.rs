//! Spells the keys that a finished path can give.

use super::Cursor;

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
        for (column, bit) in cursor.program.reported.iter().rev().enumerate() {
            keys.template.push(b'0' + u8::from(cursor.classical.bits[*bit]));
            if let Some(&wire) = cursor.classical.deferred.get(bit) {
                let rank = keys.wires.iter().position(|&seen| seen == wire).unwrap_or_else(|| {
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

    pub fn spell(&self, outcome: u64) -> String {
        let mut key = self.template.clone();
        for &(column, bit) in &self.columns {
            key[column] = b'0' + (outcome >> bit & 1) as u8;
        }
        String::from_utf8(key).expect("digits are ASCII")
    }
}
