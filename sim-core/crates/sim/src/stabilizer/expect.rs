//! Expectations of Pauli strings: exact on one tableau, and as means over shots that differ.

use super::band::{ones, xor};
use super::frames::pass;
use super::lanes::{Lanes, lanes_of};
use super::plan::{Act, Plan};
use super::shots::Group;
use super::support::{BLOCK, Support};
use super::tableau::{PauliString, Tableau, x_row, z_row};
use crate::meter::Meter;
use crate::noise::Mean;
use crate::walk::{Bits, Outcome, Program, Random};
use crate::{Error, Estimate, Observable, Pauli, Term};

/// A damped string with up to this many coins is summed over all its outcomes.
const SUMMED_COINS: usize = 16;
/// With more, it is sampled this often.
const DAMPED_SAMPLES: u64 = 1 << 14;

/// A Pauli string as a product of rows.
struct Product {
    rows: Vec<usize>,
    /// Y is iXZ.
    turns: u8,
    /// The wires of the Z factors that decay, which `rows` leaves out.
    damped: Vec<usize>,
}

impl Product {
    /// `None` if it flips a qubit that no gate touches, and so gives 0.
    fn new(factors: &[(usize, Pauli)], decay: f64, program: &Program) -> Option<Self> {
        let mut product = Self { rows: Vec::new(), turns: 0, damped: Vec::new() };
        for &(qubit, pauli) in factors {
            match (program.wires()[qubit], pauli) {
                (None, Pauli::Z) => {}
                (None, _) => return None,
                (Some(wire), Pauli::X) => product.rows.push(x_row(wire)),
                (Some(wire), Pauli::Y) => {
                    product.rows.extend([x_row(wire), z_row(wire)]);
                    product.turns = (product.turns + 1) % 4;
                }
                (Some(wire), Pauli::Z) if decay != 0.0 => product.damped.push(wire),
                (Some(wire), Pauli::Z) => product.rows.push(z_row(wire)),
            }
        }
        Some(product)
    }

    fn image(&self, tableau: &Tableau, meter: &Meter) -> Result<PauliString, Error> {
        let mut image = tableau.product(self.rows.iter().copied());
        image.turn(self.turns);
        meter.work(1 + self.rows.len() * image.work())?;
        Ok(image)
    }

    /// The outcomes of `rows` as bit 0 and of the damped factors above it, unless bit 0 is a coin
    /// of its own and the string gives 0.
    fn support(&self, tableau: &Tableau, meter: &Meter) -> Result<Option<Support>, Error> {
        let image = self.image(tableau, meter)?;
        let damped = self.damped.iter().map(|&wire| tableau.z(wire));
        let support = Support::new(&[&image].into_iter().chain(damped).collect::<Vec<_>>(), meter)?;
        let is_alone = support.rank.checked_sub(1).is_some_and(|last| {
            support.bits.iter().rposition(|bit| bit.coins.get(last)) == Some(0)
        });
        Ok((!is_alone).then_some(support))
    }
}

fn sign(negative: bool) -> f64 {
    if negative { -1.0 } else { 1.0 }
}

/// The state of a circuit that is not dynamic: a tableau, and the plan's noise.
pub(super) struct Settled<'p> {
    pub plan: &'p Plan<'p>,
    pub tableau: &'p Tableau,
    pub meter: &'p Meter<'p>,
}

impl Settled<'_> {
    /// An observable with a decay needs a plan without noise.
    pub fn estimates(
        &self,
        observables: &[Observable],
        random: &mut Random,
    ) -> Result<Vec<Estimate>, Error> {
        let plain = observables.iter().filter(|one| one.decay == 0.0).flat_map(|one| &one.terms);
        let strings: Vec<_> = plain.map(|term| term.factors.as_slice()).collect();
        let mut values = self.values(&strings)?.into_iter();
        let estimate = |Observable { terms, decay }: &Observable| {
            let (mut value, mut variance) = (0.0, 0.0);
            for Term { weight, factors } in terms {
                let term = if *decay == 0.0 {
                    Estimate::exact(values.next().unwrap_or_default())
                } else {
                    self.damped(factors, *decay, random)?
                };
                value += weight * term.value;
                variance += (weight * term.stderr).powi(2);
            }
            Ok(Estimate { value, stderr: variance.sqrt() })
        };
        observables.iter().map(estimate).collect()
    }

    /// The exact expectation of each string.
    pub fn values(&self, strings: &[&[(usize, Pauli)]]) -> Result<Vec<f64>, Error> {
        let mut values = vec![0.0; strings.len()];
        let mut definite = Vec::new();
        for (factors, value) in strings.iter().zip(&mut values) {
            if let Some(product) = Product::new(factors, 0.0, &self.plan.program)
                && let Some(outcome) = product.image(self.tableau, self.meter)?.outcome()
            {
                *value = sign(outcome);
                definite.push((product, value));
            }
        }
        if self.plan.noise.follows_gates() {
            definite.chunks_mut(BLOCK).try_for_each(|block| self.weaken(block))?;
        }
        Ok(values)
    }

    /// Takes strings back through the circuit, one in each lane. Every fault on the way scales a
    /// string by 1 - 2p, where p is the chance of an error that anticommutes with it.
    fn weaken(&self, block: &mut [(Product, &mut f64)]) -> Result<(), Error> {
        let mut strings = Lanes::new(self.tableau.rows.len(), block.len());
        for (lane, (product, _)) in block.iter().enumerate() {
            // A factor anticommutes with the other row of its wire.
            product.rows.iter().for_each(|row| strings.flip(row ^ 1, lane));
        }
        for acts in self.plan.acts().rev() {
            let mut work = acts.len();
            for &act in acts.iter().rev() {
                let mut scale = |word: usize, lanes: u64, chance: f64| {
                    ones(lanes).for_each(|lane| *block[64 * word + lane].1 *= 1.0 - 2.0 * chance);
                    work += lanes.count_ones() as usize / 4;
                };
                let factors = |wire: u32| {
                    let [x, z] = [z_row, x_row].map(|row| strings.row(row(wire as usize)));
                    x.iter().zip(z)
                };
                match act {
                    Act::Row(op) => pass(&mut strings, op),
                    Act::Fault(wire, &[p_x, p_y, p_z]) => {
                        for (word, (x, z)) in factors(wire).enumerate() {
                            scale(word, x & !z, p_y + p_z);
                            scale(word, x & z, p_x + p_z);
                            scale(word, !x & z, p_x + p_y);
                        }
                    }
                    Act::PairFault([first, second], chance) => {
                        let both = factors(first).zip(factors(second));
                        for (word, ((a, b), (c, d))) in both.enumerate() {
                            scale(word, a | b | c | d, chance * 8.0 / 15.0);
                        }
                    }
                }
            }
            self.meter.work(work)?;
        }
        Ok(())
    }

    /// A damped Z gives 1 for the outcome 0, and 2 decay - 1 for the outcome 1.
    fn damped(
        &self,
        factors: &[(usize, Pauli)],
        decay: f64,
        random: &mut Random,
    ) -> Result<Estimate, Error> {
        let product = Product::new(factors, decay, &self.plan.program);
        let support = product.map(|product| product.support(self.tableau, self.meter));
        let Some(support) = support.transpose()?.flatten() else { return Ok(Estimate::exact(0.0)) };
        let value = |outcome: &Bits| {
            let damped = super::lanes::count(&outcome.0) - usize::from(outcome.bit(0));
            sign(outcome.bit(0)) * libm::pow(2.0 * decay - 1.0, damped as f64)
        };
        if support.rank <= SUMMED_COINS {
            let mut sum = 0.0;
            support.for_lowest(u64::MAX, self.meter, &mut |outcome| sum += value(&outcome))?;
            return Ok(Estimate::exact(sum * support.chance()));
        }
        let mut mean = Mean::default();
        for _ in (0..DAMPED_SAMPLES).step_by(BLOCK) {
            for (outcome, count) in support.sample(BLOCK as u64, random, self.meter)? {
                mean.add(value(&outcome), count as f64);
            }
        }
        Ok(mean.estimate(1.0))
    }
}

/// Adds to `mean` what each shot of a group gives for an observable.
pub(super) fn observe(
    group: &Group,
    Observable { terms, decay }: &Observable,
    program: &Program,
    meter: &Meter,
    mean: &mut Mean,
) -> Result<(), Error> {
    let words = group.live.len();
    let mut sums = vec![0.0; 64 * words];
    for Term { weight, factors } in terms {
        let Some(product) = Product::new(factors, *decay, program) else { continue };
        let Some(reference) = product.support(&group.tableau, meter)? else { continue };
        let outcomes = |bit: usize, rows: &[usize]| {
            let mut outcomes = vec![u64::from(reference.bits[bit].constant).wrapping_neg(); words];
            for &row in rows {
                xor(&mut outcomes, group.frames.row(row));
            }
            outcomes
        };
        let mut values = vec![*weight; 64 * words];
        lanes_of(&outcomes(0, &product.rows)).for_each(|lane| values[lane] = -weight);
        for (bit, &wire) in (1..).zip(&product.damped) {
            let ones = outcomes(bit, &[z_row(wire)]);
            lanes_of(&ones).for_each(|lane| values[lane] *= 2.0 * decay - 1.0);
        }
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        meter.work(words * (8 + 4 * product.damped.len()) + words * product.rows.len() / 32)?;
    }
    lanes_of(&group.live).for_each(|lane| mean.add(sums[lane], 1.0));
    Ok(())
}
