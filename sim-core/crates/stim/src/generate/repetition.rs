//! The repetition code: a line of qubits, with data on the even ones.

use super::writer::{Writer, back};
use crate::Pauli;

pub(super) fn write(out: &mut Writer, distance: i32, rounds: u64) {
    let all: Vec<u32> = (0..2 * distance as u32 - 1).collect();
    let (data, checks): (Vec<u32>, Vec<u32>) = all.iter().partition(|&qubit| qubit % 2 == 0);
    let round = |out: &mut Writer| {
        out.start_round(&data);
        out.layer("CX", &checks.iter().flat_map(|&check| [check - 1, check]).collect::<Vec<_>>());
        out.layer("CX", &checks.iter().flat_map(|&check| [check + 1, check]).collect::<Vec<_>>());
        out.measure_and_reset(&checks);
    };
    let latest = || checks.iter().map(|&check| (check, back(&checks, check)));

    out.reset(Pauli::Z, &all);
    round(out);
    for (check, k) in latest() {
        out.detector(&[check.into(), 0.0], [k]);
    }
    out.repeat(rounds - 1, |out| {
        round(out);
        out.plain("SHIFT_COORDS", &[0.0, 1.0], &[]);
        for (check, k) in latest() {
            out.detector(&[check.into(), 0.0], [k, k + checks.len() as u32]);
        }
    });
    out.measure(Pauli::Z, &data);
    for (check, k) in latest() {
        out.detector(&[check.into(), 1.0], [k, k + 1, k + data.len() as u32]);
    }
    out.observable([1]);
}
