//! A run of channels on one qubit, as what it does to the Bloch ball.

use crate::{Channel, Observable, Pauli, Term};

#[derive(Clone, Copy)]
pub(crate) struct Squeeze {
    /// What multiplies X, Y and Z.
    pub scales: [f64; 3],
    /// What is then added to Z.
    pub lift: f64,
}

impl Squeeze {
    pub fn new(channels: &[Channel]) -> Self {
        channels.iter().fold(Self { scales: [1.0; 3], lift: 0.0 }, |before, channel| {
            let (scales, lift) = match *channel {
                Channel::Pauli([x, y, z]) => ([y + z, x + z, x + y].map(|p| 1.0 - 2.0 * p), 0.0),
                Channel::Damping(p) => ([(1.0 - p).sqrt(), (1.0 - p).sqrt(), 1.0 - p], p),
            };
            Self {
                scales: [0, 1, 2].map(|axis| before.scales[axis] * scales[axis]),
                lift: before.lift * scales[2] + lift,
            }
        })
    }

    /// The chance that 0 becomes 1, and that 1 becomes 0.
    pub fn flips(self) -> [f64; 2] {
        let chances = [-self.lift, self.lift].map(|lift| f64::midpoint(1.0 - self.scales[2], lift));
        // What rounding leaves of a zero would list states that cannot occur.
        chances.map(|chance| if chance < f64::EPSILON { 0.0 } else { chance.min(1.0) })
    }

    pub fn bloch(self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        [x * self.scales[0], y * self.scales[1], z * self.scales[2] + self.lift]
    }

    /// The observable that gives before the channels what `observable` gives after them.
    pub fn fold(self, observable: &Observable) -> Observable {
        let kept = 1.0 - observable.decay;
        let (of_z, of_identity) = (kept * self.scales[2], kept * self.lift + observable.decay);
        let sum = of_z + of_identity;
        let sum = if sum == 0.0 && of_identity != 0.0 { f64::EPSILON } else { sum };
        let scale = |&(_, pauli): &(usize, Pauli)| match pauli {
            Pauli::X => self.scales[0],
            Pauli::Y => self.scales[1],
            Pauli::Z => sum,
        };
        let fold = |Term { weight, factors }: &Term| Term {
            weight: weight * factors.iter().map(scale).product::<f64>(),
            factors: factors.clone(),
        };
        let decay = if of_identity == 0.0 { 0.0 } else { of_identity / sum };
        Observable { terms: observable.terms.iter().map(fold).collect(), decay }
    }
}
