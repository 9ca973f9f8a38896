//! Extrapolation of the density matrix, and the fidelity of the physical state nearest to the result.

use super::spectrum::Hermitian;
use super::{BaseNoise, Extrapolation, check_unitary, part};
use crate::meter::Meter;
use crate::{Error, MemoryNeed, Progress, density_matrix, state_vector};
use ketlab_circuit::Circuit;
use ndarray::{Array1, Array2};
use num_complex::Complex64;

/// Fidelities with the state that the circuit makes without noise.
#[derive(Clone, Debug)]
pub struct DensityZne {
    /// One for each factor.
    pub noisy: Vec<f64>,
    pub corrected: f64,
}

impl DensityZne {
    pub const EXTRAPOLATION: Extrapolation = Extrapolation::Richardson;

    /// A simulation, its result, and half a matrix for the sum.
    pub fn memory_need(qubits: usize) -> MemoryNeed {
        let bytes = (48 << (2 * qubits)) + (1 << 20);
        MemoryNeed { least: bytes, ample: bytes }
    }

    pub fn run(
        circuit: &Circuit,
        noise: BaseNoise,
        memory_limit: u64,
        progress: Progress,
    ) -> Result<Self, Error> {
        check_unitary(circuit)?;
        let last = Self::EXTRAPOLATION.largest_factor() + 1;
        let ideal = state_vector(circuit, memory_limit, &part(progress, 0, last + 1))?;
        let (mut sum, mut noisy) = (Hermitian::zeros(ideal.len()), Vec::new());
        for (weights, factor) in Self::EXTRAPOLATION.weights().iter().zip(1..) {
            let (noise, progress) =
                (noise.scaled(factor, circuit), part(progress, factor, last + 1));
            let matrix = density_matrix(circuit, &noise, memory_limit, &progress)?;
            noisy.push(fidelity(&ideal, &matrix));
            sum.add(weights[0], &matrix);
        }
        let progress = part(progress, last, last + 1);
        let meter = Meter::start(&progress)?;
        let corrected = projected_fidelity(sum.spectrum(&ideal, &meter)?);
        meter.finish()?;
        Ok(Self { noisy, corrected })
    }
}

fn fidelity(state: &[Complex64], matrix: &Array2<Complex64>) -> f64 {
    let image = matrix.dot(&Array1::from(state.to_vec()));
    state.iter().zip(image).map(|(a, b)| (a.conj() * b).re).sum::<f64>().clamp(0.0, 1.0)
}

/// Lowers all eigenvalues by one threshold, so that those still positive sum to 1 (Smolin, Gambetta
/// and Smith), and weighs them by their overlaps.
fn projected_fidelity(mut spectrum: Vec<(f64, f64)>) -> f64 {
    spectrum.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut excess, mut threshold) = (-1.0, 0.0);
    for (&(value, _), count) in spectrum.iter().zip(1_u32..) {
        excess += value;
        if value > excess / f64::from(count) {
            threshold = excess / f64::from(count);
        }
    }
    let kept = spectrum.iter().map(|(value, overlap)| (value - threshold).max(0.0) * overlap);
    kept.sum::<f64>().min(1.0)
}
