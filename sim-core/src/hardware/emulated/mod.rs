//! Built-in devices that run a chip's circuits locally, with the noise of their calibration.

mod chips;
#[cfg(test)]
mod tests;

pub use chips::devices;

use ketlab_circuit::{Circuit, QubitQuality};
use ketlab_sim::{Channel, Noise, NoisyCircuit, QubitNoise};

use super::{Device, KeyOrder, Measured, Service};
use crate::{Ceiling, Context, Failure, memory};

/// The qubits of the largest chip that has amplitude damping. It makes shots need their own state
/// vectors even in a Clifford circuit, which is cheap only while those are small.
const MOST_DAMPED_QUBITS: usize = 9;

/// Refuses a job that [`run`] would find too large.
pub fn check(cx: &Context, device: &Device, physical: &Circuit, shots: u64) -> Result<(), Failure> {
    let noise = noise(device)?;
    let noisy = prepare(cx, physical, &noise, shots)?;
    noisy.check(memory::usable(cx.host)).map_err(|error| failure(cx, device, error))
}

/// Samples a circuit on the device's physical qubits.
pub fn run(
    cx: &Context,
    device: &Device,
    physical: &Circuit,
    shots: u64,
    seed: u64,
) -> Result<Measured, Failure> {
    let noise = noise(device)?;
    let noisy = prepare(cx, physical, &noise, shots)?;
    let grant = cx.reserve(&noisy.memory_need())?;
    let counts = noisy.sample(seed, grant.limit, &cx.progress());
    let by_bit = physical.has_measurement();
    let registers = physical
        .bit_registers
        .iter()
        .filter(|register| register.reported && by_bit && device.service == Service::Ibm);
    Ok(Measured {
        shots_requested: Some(shots),
        shots_done: Some(shots),
        counts: counts.map_err(|error| failure(cx, device, error))?,
        registers: registers.map(|register| (register.name.clone(), register.size)).collect(),
        raw_data: None,
        keys: Some(if by_bit { KeyOrder::Bits } else { KeyOrder::Qubits }),
    })
}

fn prepare<'c>(
    cx: &Context,
    physical: &'c Circuit,
    noise: &'c Noise,
    shots: u64,
) -> Result<NoisyCircuit<'c>, Failure> {
    cx.host.ceilings().check(Ceiling::SHOTS, "the number of shots", shots as f64)?;
    NoisyCircuit::new(physical, noise, shots).map_err(Failure::internal)
}

fn failure(cx: &Context, device: &Device, error: ketlab_sim::Error) -> Failure {
    match error {
        ketlab_sim::Error::Stopped => cx.stopped(),
        ketlab_sim::Error::Circuit(fault) => Failure::new(fault.code, fault.message),
        other => Failure::new("too_large", format!("{}: {other}", device.name)),
    }
}

/// Channels with the calibration's average infidelities. Depolarizing with chance p has 2p/3 on one
/// qubit and 4p/5 on two; damping with chance p has p/3, to first order.
fn noise(device: &Device) -> Result<Noise, Failure> {
    let target = device.target.as_ref();
    let target = target.ok_or_else(|| Failure::internal("an emulated device has no chip"))?;
    let qubit = |&QubitQuality { gate_error, readout_error }: &QubitQuality| QubitNoise {
        after_gate: if device.n_qubits <= MOST_DAMPED_QUBITS {
            vec![Channel::depolarizing(0.75 * gate_error), Channel::Damping(1.5 * gate_error)]
        } else {
            vec![Channel::depolarizing(1.5 * gate_error)]
        },
        readout: readout_error,
    };
    let pairs = target.couplers.iter().filter(|coupler| coupler.qubits.is_sorted());
    Ok(Noise {
        qubits: target.qubits.iter().map(qubit).collect(),
        // A dead coupler leaves its qubits fully mixed.
        couplers: pairs.map(|pair| (pair.qubits, (1.25 * pair.error).min(15.0 / 16.0))).collect(),
        // A chip does it by shifting the phase of later pulses.
        exact_gates: vec!["rz"],
        ..Noise::default()
    })
}
