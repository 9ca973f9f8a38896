//! The inverse tableau of a stabilizer state U|0⟩: U†PU for the X and the Z of every wire.
//!
//! A gate multiplies a few rows, and a Pauli operator has a definite value exactly if its image has
//! no X factor. Only a measurement with a random outcome looks at every row.

use super::band::{Band, is_odd};
use std::sync::LazyLock;

/// The row of a wire's X. Rows of frames are numbered alike.
pub(super) fn x_row(wire: usize) -> usize {
    2 * wire
}

pub(super) fn z_row(wire: usize) -> usize {
    2 * wire + 1
}

/// i^`turns` X^`x` Z^`z`.
#[derive(Clone, Debug, Default)]
pub(super) struct PauliString {
    /// Below 4.
    pub turns: u8,
    pub x: Band,
    pub z: Band,
}

impl PauliString {
    pub fn turn(&mut self, turns: u8) {
        self.turns = (self.turns + turns) % 4;
    }

    /// By `other` on the right.
    pub fn multiply(&mut self, other: &Self) {
        self.turn(other.turns + 2 * u8::from(self.z.dot(&other.x)));
        self.x.add(&other.x);
        self.z.add(&other.z);
    }

    /// The bit that measuring it on |0⟩ gives, if that is certain.
    pub fn outcome(&self) -> Option<bool> {
        self.x.is_zero().then_some(self.turns == 2)
    }

    /// The cost of multiplying by it, in the meter's units.
    pub fn work(&self) -> usize {
        2 + (self.x.span() + self.z.span()) / 16
    }
}

/// What Clifford gates are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowOp {
    Swap(u32, u32),
    /// The first row by the second.
    Multiply(u32, u32),
    /// Multiplies a row by a power of i. A Pauli gate is nothing but half turns.
    Turn(u32, u8),
}

impl RowOp {
    pub fn is_pauli(self) -> bool {
        matches!(self, Self::Turn(_, 2))
    }

    pub fn map_rows(self, renumber: impl Fn(u32) -> u32) -> Self {
        match self {
            Self::Swap(a, b) => Self::Swap(renumber(a), renumber(b)),
            Self::Multiply(a, b) => Self::Multiply(renumber(a), renumber(b)),
            Self::Turn(row, turns) => Self::Turn(renumber(row), turns),
        }
    }
}

#[derive(Clone)]
pub(super) struct Tableau {
    pub rows: Vec<PauliString>,
}

impl Tableau {
    pub fn new(wires: usize) -> Self {
        let row = |row: usize| {
            let mut string = PauliString::default();
            *(if row == x_row(row / 2) { &mut string.x } else { &mut string.z }) =
                Band::unit(row / 2);
            string
        };
        Self { rows: (0..2 * wires).map(row).collect() }
    }

    /// The most that one can take.
    pub fn bytes(wires: usize) -> u64 {
        2 * wires as u64 * (2 * Band::bytes(wires) + 8)
    }

    pub fn n_wires(&self) -> usize {
        self.rows.len() / 2
    }

    pub fn z(&self, wire: usize) -> &PauliString {
        &self.rows[z_row(wire)]
    }

    /// The images of the Zs of these wires, and the identity where there is no wire.
    pub fn readings(&self, wires: &[Option<usize>]) -> Vec<&PauliString> {
        static IDENTITY: LazyLock<PauliString> = LazyLock::new(PauliString::default);
        wires.iter().map(|wire| wire.map_or(&*IDENTITY, |wire| self.z(wire))).collect()
    }

    /// Returns the work done, in the meter's units.
    pub fn apply(&mut self, op: RowOp) -> usize {
        match op {
            RowOp::Swap(a, b) => self.rows.swap(a as usize, b as usize),
            RowOp::Turn(row, turns) => self.rows[row as usize].turn(turns),
            RowOp::Multiply(a, b) => {
                let rows = self.rows.get_disjoint_mut([a as usize, b as usize]);
                let [row, other] = rows.expect("a gate's qubits are distinct");
                row.multiply(other);
                return other.work();
            }
        }
        1
    }

    /// The image of the product of these rows' operators, in this order.
    pub fn product(&self, rows: impl IntoIterator<Item = usize>) -> PauliString {
        let mut product = PauliString::default();
        rows.into_iter().for_each(|row| product.multiply(&self.rows[row]));
        product
    }

    /// Measures a wire, and takes `outcome` if there is a choice. Returns the work done.
    ///
    /// With the image i^k X^a Z^b, what was |0⟩ becomes |0⟩ ± i^k |a⟩. U is therefore preceded by
    /// H and a power of S on one wire of `a`, and by CX from there to the others.
    pub fn collapse(&mut self, wire: usize, outcome: bool) -> usize {
        let image = self.z(wire);
        let Some(pivot) = image.x.lowest() else { return 1 };
        let turns = (image.turns + 2 * u8::from(outcome)) % 4;
        let flips = image.x.clone();
        // Picking out a few words beats going through all that lie between them.
        let few = flips.filled().collect::<Vec<_>>();
        let few = (4 * few.len() <= 8 + flips.span()).then_some(few);
        for row in &mut self.rows {
            let x = row.x.get(pivot);
            let mut z = few.as_ref().map_or_else(
                || row.z.dot(&flips),
                |few| is_odd(few.iter().fold(0, |sum, &(i, word)| sum ^ row.z.word(i) & word)),
            );
            if x {
                z ^= turns % 2 == 1;
                row.x.add(&flips);
                row.turn(4 - turns + 2 * u8::from(z));
            }
            row.x.set(pivot, z);
            row.z.set(pivot, x);
        }
        self.rows.len() * (1 + flips.span() / 16)
    }

    /// Sets a wire that has a definite value to 0.
    pub fn clear(&mut self, wire: usize) {
        self.rows[z_row(wire)].turns = 0;
    }
}
