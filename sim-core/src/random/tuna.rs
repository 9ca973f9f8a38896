//! Random bytes from one of Quantum Inspire's Tuna chips: the job, and what its shots give.

use std::cmp::Reverse;
use std::f64::consts::FRAC_PI_2;
use std::fmt::Write;

use super::Supply;
use super::extract::{MIN_SHOTS, YIELD, fair_bytes};
use crate::Failure;
use crate::hardware::{Device, DeviceKind, Job, Measured};

const QUBITS: usize = 8;

/// A job takes about 2.6 s and 0.53 ms a shot: these take 7 s and 16 s of the 30 s that it is given.
const USUAL_SHOTS: u64 = 8192;
const MAX_SHOTS: u64 = 24_576;

pub struct Chip(pub Device);

impl Chip {
    /// Tuna-9 if it is up, or else the largest Tuna that is.
    pub fn choose(mut devices: Vec<Device>) -> Result<Self, Failure> {
        devices.retain(|device| {
            device.kind == DeviceKind::Hardware && device.name.to_lowercase().starts_with("tuna")
        });
        let fault = |device: &Device| match device {
            Device { operational: false, .. } => Some(format!("is {}", device.status)),
            Device { supports_raw_data: false, .. } => Some("gives no raw_data".to_owned()),
            _ => None,
        };
        let usable = devices.iter().filter(|device| fault(device).is_none());
        let rank = |device: &&Device| {
            (!device.name.eq_ignore_ascii_case("Tuna-9"), Reverse(device.n_qubits))
        };
        usable.min_by_key(rank).cloned().map(Self).ok_or_else(|| {
            let state = |device: &Device| Some(format!("{} {}", device.name, fault(device)?));
            let states: Vec<_> = devices.iter().filter_map(state).collect();
            let cause = if states.is_empty() { "none is listed".into() } else { states.join(", ") };
            Failure::new("backend_offline", format!("no Tuna chip can serve: {cause}"))
        })
    }

    fn qubits(&self) -> usize {
        self.0.n_qubits.min(QUBITS)
    }

    fn bytes_per_shot(&self) -> f64 {
        self.qubits() as f64 * YIELD / 8.0
    }

    fn max_shots(&self) -> u64 {
        self.0.max_shots.min(MAX_SHOTS)
    }

    /// What the largest job should give.
    pub fn bytes_per_job(&self) -> usize {
        (self.max_shots() as f64 * self.bytes_per_shot()) as usize
    }

    /// A job that should give `bytes`, or as many as one job can.
    pub fn job(&self, bytes: usize) -> Job {
        let qubits = self.qubits();
        let mut text = format!("version 3.0\n\nqubit[{qubits}] q\nbit[{qubits}] b\n\n");
        // On |0>, this native gate does what H does.
        (0..qubits).for_each(|qubit| _ = writeln!(text, "Ry({FRAC_PI_2}) q[{qubit}]"));
        (0..qubits).for_each(|qubit| _ = writeln!(text, "b[{qubit}] = measure q[{qubit}]"));
        let shots = (bytes as f64 / self.bytes_per_shot()).ceil() as u64;
        Job {
            name: "ketlab_random".into(),
            text,
            shots: shots.max(USUAL_SHOTS).min(self.max_shots()),
            compile_stage: "routing".into(),
            raw_data: true,
            max_qpu_seconds: 0,
        }
    }

    /// The fair bytes in a job's results. No failure quotes a shot.
    pub fn harvest(&self, results: &[Measured]) -> Result<Supply, Failure> {
        let name = &self.0.name;
        let unusable = |cause: &str| Failure::new("unhealthy_source", format!("{name} {cause}"));
        let shots =
            results.first().and_then(|result| result.raw_data.as_deref()).unwrap_or_default();
        if shots.is_empty() {
            return Err(unusable("gave no raw_data, and counts do not hold the order of shots"));
        }
        if shots.len() < MIN_SHOTS {
            return Err(unusable(&format!("gave {} shots, too few to test", shots.len())));
        }
        let width = shots[0].len();
        let is_bits = |shot: &String| {
            shot.len() == width && shot.bytes().all(|digit| matches!(digit, b'0' | b'1'))
        };
        if width > self.0.n_qubits || !shots.iter().all(is_bits) {
            return Err(unusable("gave raw_data that is not one bit for each qubit and shot"));
        }
        let qubit = |at: usize| shots.iter().map(|shot| shot.as_bytes()[at] == b'1').collect();
        let bytes = fair_bytes(&(0..width).map(qubit).collect::<Vec<_>>());
        if bytes.is_empty() {
            return Err(unusable(
                "failed the health tests: each qubit is stuck or follows a pattern",
            ));
        }
        Ok(Supply {
            bytes,
            source: format!("QI {name} (superconducting transmon superposition)"),
            method: "qubits measured in equal superposition, health-tested, and debiased by \
                     iterated von Neumann pairing of each qubit's successive shots"
                .into(),
        })
    }
}
