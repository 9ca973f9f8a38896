//! Zero-noise extrapolation, of one expectation or of the whole density matrix.
//!
//! Scale λ means the channel at λ times its strength. No gates are folded.

mod density;
mod fit;
mod spectrum;
mod zne;

pub use density::DensityZne;
pub use fit::{Extrapolation, Parabola};
pub use zne::{Zne, ZneRun};

use crate::meter::stage;
use crate::{Error, Noise, NoiseModel, Placement, Progress};
use ketlab_circuit::{Circuit, Op};

/// The noise at scale 1.
#[derive(Clone, Copy, Debug)]
pub struct BaseNoise {
    pub model: NoiseModel,
    pub p: f64,
    pub placement: Placement,
}

impl BaseNoise {
    fn scaled(self, factor: u32, circuit: &Circuit) -> Noise {
        let p = f64::from(factor) * self.p;
        Noise::uniform(self.model, p, self.placement, [0.0; 2], circuit.n_qubits())
    }
}

fn check_unitary(circuit: &Circuit) -> Result<(), Error> {
    let Some(instruction) = circuit.first_dynamic() else { return Ok(()) };
    let cause = match instruction.op {
        Op::Gate(_) => "this gate follows a measurement of its qubit",
        Op::Reset { .. } => "this is a reset",
        _ => "this depends on classical values",
    };
    let message = format!(
        "mitigation needs a circuit that is unitary up to its final measurements, but {cause}; \
         remove it, or use run_circuit with `observables`"
    );
    Err(Error::fault("not_unitary", message, instruction.span))
}

/// The progress of one of `count` equal parts, as that of the whole.
fn part(progress: Progress, index: u32, count: u32) -> impl Fn(u64, u64) -> bool + Sync {
    stage(progress, f64::from(index) / f64::from(count), f64::from(index + 1) / f64::from(count))
}
