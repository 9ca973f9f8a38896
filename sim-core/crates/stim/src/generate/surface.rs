//! The rotated and unrotated surface codes, which differ only in their layout.

use std::collections::BTreeMap;

use super::writer::{Writer, back};
use crate::Pauli;

type Point = (i32, i32);

/// Qubits by their place, so in order of x and then y.
type Places = BTreeMap<Point, u32>;

#[derive(Default)]
pub(super) struct Layout {
    data: Places,
    x_checks: Places,
    z_checks: Places,
    /// From a check to the data qubit that it meets in each layer.
    x_offsets: [Point; 4],
    z_offsets: [Point; 4],
    /// The x of the first data column and the y of the first data row, which hold the observables.
    edge: i32,
}

fn square(side: i32) -> impl Iterator<Item = Point> {
    (0..side).flat_map(move |x| (0..side).map(move |y| (x, y)))
}

pub(super) fn rotated(d: i32) -> Layout {
    let place = |x: i32, y: i32| ((x, y), (x + (2 * d + 1) * (y / 2)) as u32);
    let checks = |wanted: &dyn Fn(i32, i32) -> bool| {
        square(d + 1).filter(|&(i, j)| wanted(i, j)).map(|(i, j)| place(2 * i, 2 * j)).collect()
    };
    Layout {
        data: square(d).map(|(i, j)| place(2 * i + 1, 2 * j + 1)).collect(),
        x_checks: checks(&|i, j| (i + j) % 2 == 1 && i != 0 && i != d),
        z_checks: checks(&|i, j| (i + j) % 2 == 0 && j != 0 && j != d),
        x_offsets: [(1, 1), (-1, 1), (1, -1), (-1, -1)],
        z_offsets: [(1, 1), (1, -1), (-1, 1), (-1, -1)],
        edge: 1,
    }
}

pub(super) fn unrotated(d: i32) -> Layout {
    let (side, offsets) = (2 * d - 1, [(1, 0), (0, 1), (0, -1), (-1, 0)]);
    let mut layout = Layout { x_offsets: offsets, z_offsets: offsets, ..Layout::default() };
    for (x, y) in square(side) {
        let places = match (x % 2, y % 2) {
            (1, 0) => &mut layout.x_checks,
            (0, 1) => &mut layout.z_checks,
            _ => &mut layout.data,
        };
        places.insert((x, y), (x + side * y) as u32);
    }
    layout
}

/// Some sets of qubits together, in order of index.
fn by_index(sets: &[&Places]) -> (Vec<u32>, Vec<Point>) {
    let qubits = sets.iter().copied().flatten().map(|(&point, &qubit)| (qubit, point));
    qubits.collect::<BTreeMap<_, _>>().into_iter().unzip()
}

impl Layout {
    fn neighbour(&self, (x, y): Point, (dx, dy): Point) -> Option<u32> {
        self.data.get(&(x + dx, y + dy)).copied()
    }

    fn cx_layer(&self, layer: usize) -> Vec<u32> {
        let from_x = self.x_checks.iter().filter_map(|(&point, &check)| {
            Some([check, self.neighbour(point, self.x_offsets[layer])?])
        });
        let onto_z = self.z_checks.iter().filter_map(|(&point, &check)| {
            Some([self.neighbour(point, self.z_offsets[layer])?, check])
        });
        from_x.chain(onto_z).flatten().collect()
    }

    pub fn write(&self, out: &mut Writer, basis: Pauli, rounds: u64) {
        let (data, _) = by_index(&[&self.data]);
        let (x_checks, _) = by_index(&[&self.x_checks]);
        let (checks, check_points) = by_index(&[&self.x_checks, &self.z_checks]);
        let in_basis = if basis == Pauli::X { &self.x_checks } else { &self.z_checks };
        let at = |(x, y): Point, time: f64| [x.into(), y.into(), time];
        let round = |out: &mut Writer| {
            out.start_round(&data);
            out.layer("H", &x_checks);
            (0..4).for_each(|layer| out.layer("CX", &self.cx_layer(layer)));
            out.layer("H", &x_checks);
            out.measure_and_reset(&checks);
        };

        let (all, points) = by_index(&[&self.data, &self.x_checks, &self.z_checks]);
        for (qubit, (x, y)) in all.into_iter().zip(points) {
            out.plain("QUBIT_COORDS", &[x.into(), y.into()], &[qubit]);
        }
        out.reset(basis, &data);
        out.reset(Pauli::Z, &checks);
        round(out);
        for (&point, &check) in in_basis {
            out.detector(&at(point, 0.0), [back(&checks, check)]);
        }
        out.repeat(rounds - 1, |out| {
            round(out);
            out.plain("SHIFT_COORDS", &[0.0, 0.0, 1.0], &[]);
            for (&check, &point) in checks.iter().zip(&check_points) {
                let k = back(&checks, check);
                out.detector(&at(point, 0.0), [k, k + checks.len() as u32]);
            }
        });
        out.measure(basis, &data);
        for (&point, &check) in in_basis {
            let around = self.z_offsets.iter().filter_map(|&offset| self.neighbour(point, offset));
            let last_round = data.len() as u32 + back(&checks, check);
            out.detector(
                &at(point, 1.0),
                around.map(|qubit| back(&data, qubit)).chain([last_round]),
            );
        }
        let on_edge = |&(x, y): &Point| self.edge == if basis == Pauli::X { x } else { y };
        let logical = self.data.iter().filter(|(point, _)| on_edge(point));
        out.observable(logical.map(|(_, &qubit)| back(&data, qubit)));
    }
}
