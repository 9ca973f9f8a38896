//! The fidelity under noise at the end, from expectations in the state without it.
//!
//! With a channel written as Σ χ(P, Q) P ρ Q, the fidelity is Σ χ(P, Q) ⟨P⟩ ⟨Q⟩ over pairs of strings.
//! The part in which no qubit has an error is the square of one expectation. The rest is sampled.

use super::squeeze::Squeeze;
use crate::walk::Random;
use crate::{Estimate, Observable, Pauli, Term};
use rand::RngExt;
use std::collections::BTreeMap;

type Factors = Vec<(usize, Pauli)>;

pub(super) struct Fidelity {
    /// The first is for the part without an error.
    pub probes: Vec<Observable>,
    /// The two probes of each sample, and the real part of its phase.
    samples: Vec<([usize; 2], f64)>,
    /// The sum of |χ| over what is sampled.
    weight: f64,
}

impl Fidelity {
    pub fn new(squeeze: Squeeze, qubits: usize, samples: usize, random: &mut Random) -> Self {
        use Pauli::{X, Y, Z};
        let Squeeze { scales: [x, y, z], lift } = squeeze;
        // Without an error a qubit gets `plain` I + `tilt` Z.
        let plain = ((1.0 + x + y + z) / 4.0).max(0.0).sqrt();
        let tilt = if plain > 0.0 { lift / 4.0 / plain } else { 0.0 };
        // Each error's two operators, its |χ|, and its phase in quarter turns.
        let errors = [
            ([Z, Z], (1.0 - x - y + z) / 4.0 - tilt * tilt, 0),
            ([X, X], (1.0 + x - y - z) / 4.0, 0),
            ([Y, Y], (1.0 - x + y - z) / 4.0, 0),
            ([X, Y], lift.abs() / 4.0, 1),
            ([Y, X], lift.abs() / 4.0, 3),
        ]
        .map(|(pair, size, turns)| (pair, if size < f64::EPSILON { 0.0 } else { size }, turns));
        let (calm, rough) = (plain + tilt.abs(), errors.iter().map(|error| error.1).sum::<f64>());
        let (total, n) = (calm * calm + rough, qubits as f64);
        let log_spared = libm::log1p(-rough / total);
        let some_error = -libm::expm1(n * log_spared);

        let (weight, factors) = if tilt == 0.0 {
            (libm::pow(plain, n), Vec::new())
        } else {
            (libm::pow(plain + tilt, n), (0..qubits).map(|qubit| (qubit, Z)).collect())
        };
        let decay = if tilt == 0.0 { 0.0 } else { plain / (plain + tilt) };
        let mut probes = vec![Observable { terms: vec![Term { weight, factors }], decay }];
        let mut numbers: BTreeMap<Factors, usize> = BTreeMap::new();
        let sample = |_| {
            let first = libm::log1p(-random.random::<f64>() * some_error) / log_spared;
            let first = (first as usize).min(qubits - 1);
            let (mut strings, mut phase) = ([Factors::new(), Factors::new()], 0);
            for qubit in 0..qubits {
                let mut draw = random.random::<f64>() * if qubit == first { rough } else { total };
                let error = errors.iter().filter(|_| qubit >= first).find(|error| {
                    draw -= error.1;
                    draw < 0.0
                });
                for (side, string) in strings.iter_mut().enumerate() {
                    if let Some((pair, ..)) = error {
                        string.push((qubit, pair[side]));
                    } else if tilt != 0.0 && random.random::<f64>() * calm >= plain {
                        string.push((qubit, Z));
                        phase += 2 * usize::from(tilt < 0.0);
                    }
                }
                phase += error.map_or(0, |error| error.2);
            }
            let number = |factors: Factors| {
                *numbers.entry(factors.clone()).or_insert_with(|| {
                    probes.push(Observable::of(factors));
                    probes.len() - 1
                })
            };
            match [1.0, 0.0, -1.0, 0.0][phase % 4] {
                0.0 => ([0, 0], 0.0),
                sign => (strings.map(number), sign),
            }
        };
        let samples =
            (0..if rough > 0.0 && qubits > 0 { samples } else { 0 }).map(sample).collect();
        Self { probes, samples, weight: libm::pow(total, n) * some_error }
    }

    pub fn estimate(&self, values: &[Estimate]) -> Estimate {
        let spared = values[0].value.powi(2);
        let doubt = values[0].stderr * (2.0 * values[0].value.abs() + values[0].stderr);
        if self.samples.is_empty() {
            return Estimate { value: spared.min(1.0), stderr: doubt };
        }
        let count = self.samples.len() as f64;
        let terms =
            self.samples.iter().map(|&([p, q], sign)| sign * values[p].value * values[q].value);
        let mean = terms.clone().sum::<f64>() / count;
        let squares: f64 = terms.map(|term| (term - mean).powi(2)).sum();
        // Counting one more sample that is off by 1 allows for large terms that are too rare to be drawn.
        let stderr = doubt + self.weight * ((squares + 1.0) / (count * (count - 1.0))).sqrt();
        let value = (spared + self.weight * mean).clamp(0.0, 1.0);
        // Damping on many qubits can leave no estimate at all, and a weight that overflows.
        if stderr < 1.0 {
            Estimate { value, stderr }
        } else {
            Estimate { value: spared, stderr: 1.0 }
        }
    }
}
