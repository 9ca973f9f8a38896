//! What a name or an expression stands for.

use std::ops::Range;
use std::rc::Rc;

use num_bigint::BigUint;

use super::number::Number;

#[derive(Clone, Debug)]
pub enum Item {
    Qubits(Wires),
    Bits(Wires),
    Number(Number),
    /// A constant too wide for a number, with its width in bits.
    Wide(Rc<BigUint>, usize),
    /// A classical variable.
    Cell(usize),
    /// Some bits of such a variable.
    CellBits(usize, Wires),
    Array(Rc<[Item]>),
    /// A length of time. It changes no state, so its value is not kept.
    Duration,
    /// The option that this run-time variable counts to.
    Choice(usize, Rc<[Item]>),
}

impl Item {
    /// Its qubits or bits. For a choice, those of every option.
    pub fn wires(&self) -> Wires {
        match self {
            Item::Qubits(wires) | Item::Bits(wires) => wires.clone(),
            Item::Choice(_, options) => {
                options.iter().flat_map(|option| option.wires().into_vec()).collect()
            }
            _ => Wires::Range(0..0),
        }
    }

    /// Itself or, for a choice, an option. All options have one type and size.
    pub fn sample(&self) -> &Item {
        match self {
            Item::Choice(_, options) => options[0].sample(),
            _ => self,
        }
    }

    pub fn describe(&self) -> &'static str {
        match self.sample() {
            Item::Qubits(_) => "a qubit",
            Item::Bits(_) | Item::CellBits(..) => "a bit",
            Item::Wide(..) => "a very large number",
            Item::Array(_) => "an array",
            Item::Duration => "a duration",
            _ => "a number",
        }
    }

    pub fn for_each_cell(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Item::Cell(cell) | Item::CellBits(cell, _) => visit(*cell),
            Item::Array(items) | Item::Choice(_, items) => {
                items.iter().for_each(|item| item.for_each_cell(visit));
            }
            _ => {}
        }
    }
}

/// Numbers of qubits or bits, or positions in something. A range lies within one register.
#[derive(Clone, Debug)]
pub enum Wires {
    Range(Range<usize>),
    List(Rc<[usize]>),
}

impl Wires {
    pub fn one(wire: usize) -> Self {
        Wires::Range(wire..wire + 1)
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Wires::Range(range) => range.len(),
            Wires::List(list) => list.len(),
        }
    }

    #[inline]
    pub fn get(&self, position: usize) -> usize {
        match self {
            Wires::Range(range) => range.start + position,
            Wires::List(list) => list[position],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|position| self.get(position))
    }

    fn into_vec(self) -> Vec<usize> {
        self.iter().collect()
    }

    #[inline]
    pub fn select(&self, positions: &Wires) -> Wires {
        match (self, positions) {
            (Wires::Range(all), Wires::Range(part)) => {
                Wires::Range(all.start + part.start..all.start + part.end)
            }
            _ if positions.len() == 1 => Wires::one(self.get(positions.get(0))),
            _ => positions.iter().map(|position| self.get(position)).collect(),
        }
    }
}

impl FromIterator<usize> for Wires {
    fn from_iter<I: IntoIterator<Item = usize>>(wires: I) -> Self {
        Wires::List(wires.into_iter().collect())
    }
}
