//! The chips that are emulated: real shapes with invented error rates.

use ketlab_circuit::{Coupler, QubitQuality, Target};

use crate::hardware::{Device, DeviceKind, KeyOrder, Service};

#[rustfmt::skip]
const TUNA_9: [[usize; 2]; 12] = [
    [0, 1], [0, 2], [1, 3], [1, 4], [2, 4], [2, 5], [3, 6], [4, 6], [4, 7], [5, 7], [6, 8], [7, 8],
];
#[rustfmt::skip]
const TUNA_17: [[usize; 2]; 24] = [
    [0, 1], [0, 2], [1, 4], [2, 4], [2, 5], [3, 5], [3, 6], [4, 7], [4, 8], [5, 8], [5, 9], [6, 9],
    [7, 10], [7, 11], [8, 11], [8, 12], [9, 12], [10, 13], [11, 13], [11, 14], [12, 14], [12, 15],
    [14, 16], [15, 16],
];
const HEAVY_HEX_DEAD: [[usize; 2]; 5] = [[30, 31], [49, 50], [92, 93], [104, 105], [143, 144]];

#[rustfmt::skip]
const TUNA_INSTRUCTIONS: [&str; 22] = [
    "I", "H", "X", "Y", "Z", "X90", "mX90", "Y90", "mY90", "S", "Sdag", "T", "Tdag", "Rx", "Ry", "Rz",
    "CZ", "init", "measure", "reset", "barrier", "wait",
];

/// What chips of one make have in common. An error rate is given by its least and its most.
struct Make {
    service: Service,
    status: &'static str,
    max_shots: u64,
    gates: &'static [&'static str],
    instructions: &'static [&'static str],
    gate_error: [f64; 2],
    coupler_error: [f64; 2],
    readout_error: [[f64; 2]; 2],
}

const TUNA: Make = Make {
    service: Service::Qi,
    status: "idle",
    max_shots: 131_072,
    gates: &["cz", "ry", "rz", "x"],
    instructions: &TUNA_INSTRUCTIONS,
    gate_error: [0.001, 0.008],
    coupler_error: [0.025, 0.07],
    readout_error: [[0.004, 0.014], [0.028, 0.085]],
};

const HERON: Make = Make {
    service: Service::Ibm,
    status: "active",
    max_shots: 100_000,
    gates: &["cz", "id", "rz", "sx", "x"],
    instructions: &[],
    gate_error: [0.000_15, 0.000_6],
    coupler_error: [0.002_5, 0.01],
    readout_error: [[0.002, 0.016], [0.005, 0.03]],
};

/// The built-in devices. Their figures are part of what a seed fixes.
pub fn devices() -> Vec<Device> {
    vec![
        TUNA.device(Some(9009), "Emulated Tuna-9", "Tuna-9", &TUNA_9, &[]),
        TUNA.device(Some(9017), "Emulated Tuna-17", "Tuna-17", &TUNA_17, &[]),
        HERON.device(
            None,
            "emulated_heavy_hex",
            "an IBM heavy-hex chip",
            &heavy_hex(),
            &HEAVY_HEX_DEAD,
        ),
    ]
}

/// Eight lines of 16 qubits. Four more qubits bridge each line to the next, at every fourth column.
fn heavy_hex() -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for line in 0..8 {
        let first = 20 * line;
        pairs.extend((first..first + 15).map(|qubit| [qubit, qubit + 1]));
        for k in (0..4).filter(|_| line < 7) {
            let (above, bridge) = (first + 4 * k + 3 - 2 * (line % 2), first + 16 + k);
            pairs.extend([[above, bridge], [bridge, above + 20]]);
        }
    }
    pairs.sort_unstable();
    pairs
}

impl Make {
    fn device(
        &self,
        id: Option<u64>,
        name: &str,
        model: &str,
        pairs: &[[usize; 2]],
        dead: &[[usize; 2]],
    ) -> Device {
        let n_qubits = pairs.as_flattened().iter().max().map_or(0, |last| last + 1);
        let quality = |qubit| QubitQuality {
            gate_error: invent(self.gate_error, qubit, 2.0),
            readout_error: [
                invent(self.readout_error[0], qubit, 3.0),
                invent(self.readout_error[1], qubit, 7.0),
            ],
        };
        let both_ways = |(index, &[a, b]): (usize, &[usize; 2])| {
            let error =
                if dead.contains(&[a, b]) { 1.0 } else { invent(self.coupler_error, index, 13.0) };
            [[a, b], [b, a]].map(|qubits| Coupler { qubits, error })
        };
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Device {
            service: self.service,
            id,
            name: name.to_owned(),
            description: format!(
                "Emulated, not hardware: a local noisy simulation with the couplers of {model} and \
                 invented error rates of a realistic size."
            ),
            status: self.status.to_owned(),
            operational: true,
            kind: DeviceKind::Emulated,
            n_qubits,
            max_shots: self.max_shots,
            pending_jobs: Some(0),
            supports_raw_data: false,
            keys: KeyOrder::Bits,
            gate_set: names(self.instructions),
            notices: Vec::new(),
            target: Some(Target {
                qubits: (0..n_qubits).map(quality).collect(),
                gates: names(self.gates),
                couplers: pairs.iter().enumerate().flat_map(both_ways).collect(),
            }),
        }
    }
}

/// A rate for part number `index`, more often low than high. Multiples of the root of a prime
/// scatter evenly, and differently for each prime.
fn invent([least, most]: [f64; 2], index: usize, prime: f64) -> f64 {
    let place = ((index + 1) as f64 * prime.sqrt()).fract();
    ((least + (most - least) * place * place) * 1e5).round() / 1e5
}
