//! The probabilities of a channel's cases: exclusive for sampling, independent for decoding.
//!
//! A channel has a few *parts*, and case k flips the parts named by the bits of k. A qubit gives
//! two parts, X then Z; a herald comes last. In a chain, case k is just link k.

use libm::{expm1, log, log1p};

use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Flip,
    Depolarize1,
    Depolarize2,
    Pauli1,
    Pauli2,
    Erase,
    HeraldedPauli,
    Chain,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Noise {
    pub kind: Kind,
    /// The bits of the instruction's arguments, or of each link's.
    args: Box<[u64]>,
}

/// The place among I, X, Y, Z of the Pauli with bits (X, Z), and the other way round.
const PLACE: [usize; 4] = [0, 1, 3, 2];

/// The chance that just one of two independent errors happens.
pub(crate) fn merge(p: f64, q: f64) -> f64 {
    p * (1.0 - q) + q * (1.0 - p)
}

impl Noise {
    pub fn new(kind: Kind, args: impl IntoIterator<Item = f64>) -> Self {
        Self { kind, args: args.into_iter().map(f64::to_bits).collect() }
    }

    fn arg(&self, index: usize) -> f64 {
        f64::from_bits(self.args[index])
    }

    /// The chance of each case, at most one of which happens.
    pub fn exclusive(&self) -> Vec<f64> {
        let cases = |first, end, chance: &dyn Fn(usize) -> f64| {
            (0..end).map(|k| if k < first { 0.0 } else { chance(k) }).collect()
        };
        match self.kind {
            Kind::Flip => vec![0.0, self.arg(0)],
            Kind::Depolarize1 => cases(1, 4, &|_| self.arg(0) / 3.0),
            Kind::Depolarize2 => cases(1, 16, &|_| self.arg(0) / 15.0),
            Kind::Pauli1 => cases(1, 4, &|k| self.arg(PLACE[k] - 1)),
            Kind::Pauli2 => cases(1, 16, &|k| self.arg(4 * PLACE[k % 4] + PLACE[k / 4] - 1)),
            Kind::Erase => cases(4, 8, &|_| self.arg(0) / 4.0),
            Kind::HeraldedPauli => cases(4, 8, &|k| self.arg(PLACE[k % 4])),
            Kind::Chain => {
                let mut reached = 1.0;
                let link = |k| {
                    let chance = reached * self.arg(k);
                    reached *= 1.0 - self.arg(k);
                    chance
                };
                (0..self.args.len()).map(link).collect()
            }
        }
    }

    /// Refuses depolarization past the fully mixed state, which no independent errors can give.
    pub fn check_mixing(&self, line: usize) -> Result<(), Error> {
        let (name, limit) = match self.kind {
            Kind::Depolarize1 => ("DEPOLARIZE1", 0.75),
            Kind::Depolarize2 => ("DEPOLARIZE2", 0.9375),
            _ => return Ok(()),
        };
        if self.arg(0) <= limit {
            return Ok(());
        }
        let message = format!(
            "{name} has no error model above a probability of {limit}; lower it, or use the vacuous decoder"
        );
        Err(Error::Refused { line: Some(line), message })
    }

    /// The chance of each case as an independent error, or `None` where the model is to add up
    /// the exclusive cases of equal symptoms instead.
    pub fn independent(&self) -> Option<Vec<f64>> {
        match self.kind {
            Kind::Flip | Kind::Chain => Some(self.exclusive()),
            Kind::Depolarize1 => Some(depolarizing(self.arg(0), 4)),
            Kind::Depolarize2 => Some(depolarizing(self.arg(0), 16)),
            Kind::Pauli1 => independent_paulis(self.arg(0), self.arg(1), self.arg(2)),
            Kind::Pauli2 | Kind::Erase | Kind::HeraldedPauli => None,
        }
    }
}

fn depolarizing(p: f64, cases: usize) -> Vec<f64> {
    let n = cases as f64;
    let mut chances = vec![-expm1(log1p(-p * n / (n - 1.0)) * 2.0 / n) / 2.0; cases];
    chances[0] = 0.0;
    chances
}

/// Independent X, Z and Y errors that equal the exclusive ones, if there are any.
fn independent_paulis(x: f64, y: f64, z: f64) -> Option<Vec<f64>> {
    if x.to_bits() == y.to_bits() && y.to_bits() == z.to_bits() && x <= 0.25 {
        return Some(depolarizing(3.0 * x, 4));
    }
    // The channel scales each Pauli by 1 - 2s, where s is the chance of the other two.
    // Logarithms keep the digits of small chances.
    let scale = |s: f64| if s < 0.5 { log1p(-2.0 * s) } else { log(2.0 * s - 1.0) };
    if [x + y, x + z, y + z].iter().filter(|&&s| s > 0.5).count() % 2 == 1 {
        return None;
    }
    let solve = |own: f64, u: f64, v: f64| {
        let p = -expm1((scale(own + u) + scale(own + v) - scale(u + v)) / 2.0) / 2.0;
        let rounding = 1e-14 * (x + y + z);
        let p =
            (p >= -rounding).then_some(if p <= rounding && p <= own / 2.0 { 0.0 } else { p })?;
        Some(if own + u > 0.5 && own + v > 0.5 { 1.0 - p } else { p })
    };
    Some(vec![0.0, solve(x, y, z)?, solve(z, x, y)?, solve(y, x, z)?])
}
