use std::collections::BTreeSet;
use std::path::Path;

use ketlab_circuit::{Coupler, Target};

use super::*;

const SHOTS: u64 = 20_000;

fn chip(index: usize) -> (Device, Target) {
    let device = devices().swap_remove(index);
    let target = device.target.clone().unwrap();
    (device, target)
}

fn pairs(target: &Target) -> impl Iterator<Item = &Coupler> {
    target.couplers.iter().filter(|coupler| coupler.qubits.is_sorted())
}

/// The share of shots in which two qubits are read alike after `gates`.
fn agreement(device: &Device, gates: &str, [a, b]: [usize; 2]) -> f64 {
    let source = format!(
        "OPENQASM 3.0; include \"stdgates.inc\"; bit[2] c; {gates} \
         c[0] = measure ${a}; c[1] = measure ${b};"
    );
    let (circuit, noise) = (ketlab_circuit::read(&source).unwrap().circuit, noise(device).unwrap());
    let noisy = NoisyCircuit::new(&circuit, &noise, SHOTS).unwrap();
    let counts = noisy.sample(1, 1 << 24, &|_, _| true).unwrap();
    ["00", "11"].iter().filter_map(|&key| counts.get(key)).sum::<u64>() as f64 / SHOTS as f64
}

#[test]
fn each_chip_is_connected_by_live_couplers() {
    for (index, shape) in [(9, 12, 0), (17, 24, 0), (156, 176, 5)].into_iter().enumerate() {
        let (device, target) = chip(index);
        let dead = pairs(&target).filter(|coupler| coupler.is_dead()).count();
        assert_eq!((device.n_qubits, pairs(&target).count(), dead), shape);
        let mut reached = BTreeSet::from([0]);
        for coupler in target.couplers.iter().cycle().take(20_000) {
            if !coupler.is_dead() && reached.contains(&coupler.qubits[0]) {
                reached.insert(coupler.qubits[1]);
            }
        }
        assert_eq!(reached.len(), device.n_qubits, "{}", device.name);
    }
}

#[test]
fn bell_pairs_are_about_as_good_as_on_the_real_chips() {
    for (index, range) in [(0, 0.85..0.95), (1, 0.85..0.95), (2, 0.94..0.995)] {
        let (device, target) = chip(index);
        for &Coupler { qubits: [a, b], .. } in pairs(&target).take(24) {
            let gates = format!("ry(pi/2) ${a}; ry(-pi/2) ${b}; cz ${a}, ${b}; ry(pi/2) ${b};");
            let share = agreement(&device, &gates, [a, b]);
            assert!(range.contains(&share), "{} {a}-{b}: {share}", device.name);
        }
    }
}

#[test]
fn errors_add_up_as_the_calibration_says() {
    let (device, target) = chip(1);
    let Coupler { qubits: [a, b], error } = target.couplers[0];
    let [first, second] = [a, b].map(|qubit| target.qubits[qubit]);
    // The expectation of ZZ, of which each gate with infidelity r leaves 1 - r d / (d - 1).
    let check = |gates: String, left: f64| {
        let [(scale_a, shift_a), (scale_b, shift_b)] =
            [first, second].map(|q| q.readout_error).map(|[up, down]| (1.0 - up - down, down - up));
        let left_b = if gates.contains("cz") { left } else { 1.0 };
        let parity = scale_a * scale_b * left
            + scale_a * shift_b * left
            + shift_a * scale_b * left_b
            + shift_a * shift_b;
        let share = agreement(&device, &gates, [a, b]);
        assert!((share - parity.midpoint(1.0)).abs() < 0.012, "{share} after {gates}");
    };
    check(format!("cz ${a}, ${b};").repeat(12), (1.0 - error * 4.0 / 3.0).powi(12));
    check(format!("x ${a};").repeat(100), (1.0 - 2.0 * first.gate_error).powi(100));
    check(format!("rz(1) ${a};").repeat(100), 1.0);
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_couplers_are_those_of_the_real_chips() {
    let folder = Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("hardware/measured");
    for (index, file, field) in [
        (0, "tuna9-calibration.json", "couplers_with_bell_share_of_00_and_11"),
        (2, "ibm_fez-calibration.json", "couplers_with_cz_error"),
    ] {
        let mut real: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join(file)).unwrap()).unwrap();
        let real: Vec<(usize, usize, f64)> = serde_json::from_value(real[field].take()).unwrap();
        let ours: Vec<_> = pairs(&chip(index).1).map(|coupler| coupler.qubits).collect();
        assert_eq!(ours, real.iter().map(|&(a, b, _)| [a, b]).collect::<Vec<_>>(), "{file}");
    }
}
