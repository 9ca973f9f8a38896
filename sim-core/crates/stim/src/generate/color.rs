//! The triangular colour code, whose data qubits turn from X to Y to Z from round to round.
//!
//! Places are (2x, y), since odd rows are shifted by half a step.

use std::collections::BTreeMap;

use super::writer::{Writer, back};
use crate::Pauli;

const OFFSETS: [(i32, i32); 6] = [(2, 0), (1, 1), (1, -1), (-2, 0), (-1, 1), (-1, -1)];

pub(super) fn write(out: &mut Writer, distance: i32, rounds: u64) {
    let width = (3 * distance - 1) / 2;
    let rows = (0..width).flat_map(|y| (0..width - y).map(move |i| (2 * i + y, y)));
    let points: Vec<(i32, i32)> = rows.collect();
    let by_place: BTreeMap<(i32, i32), u32> = points.iter().copied().zip(0..).collect();
    let point = |qubit: u32| points[qubit as usize];
    let at = |qubit: u32, time: f64| [f64::from(point(qubit).0) / 2.0, point(qubit).1.into(), time];
    // Column i of row y holds a check when i + 2y is 2 modulo 3, which is when 2i + y is 1.
    let is_check = |qubit: &u32| point(*qubit).0 % 3 == 1;
    let neighbour = |check: u32, (dx, dy): (i32, i32)| {
        by_place.get(&(point(check).0 + dx, point(check).1 + dy)).copied()
    };
    let all: Vec<u32> = (0..points.len() as u32).collect();
    let (checks, data): (Vec<u32>, Vec<u32>) = all.iter().copied().partition(is_check);
    let round = |out: &mut Writer| {
        out.start_round(&data);
        out.layer("C_XYZ", &data);
        for offset in OFFSETS {
            let checks = by_place.values().copied().filter(is_check);
            let pairs = checks.filter_map(|check| Some([neighbour(check, offset)?, check]));
            out.layer("CX", &pairs.flatten().collect::<Vec<_>>());
        }
        out.measure_and_reset(&checks);
    };
    let result =
        |check: u32, rounds_ago: u32| back(&checks, check) + rounds_ago * checks.len() as u32;
    let compare_last = |out: &mut Writer, rounds: u32| {
        for &check in &checks {
            out.detector(&at(check, 0.0), (0..rounds).map(|ago| result(check, ago)));
        }
    };

    for &qubit in &all {
        out.plain("QUBIT_COORDS", &at(qubit, 0.0)[..2], &[qubit]);
    }
    out.reset(Pauli::Z, &all);
    out.repeat(2, round);
    compare_last(out, 2);
    out.repeat(rounds - 2, |out| {
        round(out);
        out.plain("SHIFT_COORDS", &[0.0, 0.0, 1.0], &[]);
        compare_last(out, 3);
    });
    let (basis, rounds_ago) = match rounds % 3 {
        0 => (Pauli::Z, 0..1),
        1 => (Pauli::X, 1..2),
        _ => (Pauli::Y, 0..2),
    };
    out.measure(basis, &data);
    for &check in &checks {
        let around = OFFSETS.iter().filter_map(|&offset| neighbour(check, offset));
        let earlier = rounds_ago.clone().map(|ago| data.len() as u32 + result(check, ago));
        out.detector(&at(check, 1.0), around.map(|qubit| back(&data, qubit)).chain(earlier));
    }
    let first_row = data.iter().filter(|&&qubit| point(qubit).1 == 0);
    out.observable(first_row.map(|&qubit| back(&data, qubit)));
}
