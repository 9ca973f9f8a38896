//! The amplitudes of a small stabilizer state, with the phase that its gates give it.
//!
//! A tableau fixes only the ratios of amplitudes, so one amplitude is followed through the gates.

use super::band::{Band, is_odd, ones};
use super::gates::Recogniser;
use super::support::Echelon;
use super::tableau::{PauliString, Tableau, x_row, z_row};
use crate::Error;
use crate::conjugate::{TURNS, whole_matrix};
use crate::meter::Meter;
use crate::walk::Program;
use ketlab_circuit::GateOp;
use num_complex::Complex64;

/// Squared sizes here are 0, or at least 1/256.
const VANISHING: f64 = 1e-6;

pub(super) struct Amplitudes<'m> {
    tableau: Tableau,
    /// The values of the wires in a basis state that is present, and the phase of its amplitude.
    anchor: u64,
    phase: Complex64,
    meter: &'m Meter<'m>,
}

impl<'m> Amplitudes<'m> {
    /// Of a program of Clifford gates on at most 64 wires that is not dynamic.
    pub fn new(program: &Program, meter: &'m Meter<'m>) -> Result<Self, Error> {
        let tableau = Tableau::new(program.n_wires());
        let mut state = Self { tableau, anchor: 0, phase: Complex64::ONE, meter };
        let mut recogniser = Recogniser::default();
        // Under more controls a Clifford gate does nothing.
        for gate in program.gates().filter(|gate| gate.controls().count() <= 2) {
            state.follow(gate, program)?;
            let ops = recogniser.place(gate, program).into_iter().flatten();
            meter.work(32 + ops.map(|op| state.tableau.apply(op)).sum::<usize>())?;
        }
        Ok(state)
    }

    /// The phase of each basis state's amplitude, or 0 if it is absent.
    pub fn phases(&self, states: &[u64]) -> Result<Vec<Complex64>, Error> {
        let (mut echelon, wires) = (Echelon::default(), 0..self.tableau.n_wires());
        let flips: Vec<_> = wires.clone().map(|wire| &self.tableau.z(wire).x).collect();
        let sums = echelon.insert(&flips, self.meter)?;
        let free: Vec<_> = wires.filter(|&wire| sums[wire].is_none()).collect();
        // A stabilizer X^u Z^v ties the amplitudes of two states that differ by u.
        let image = |state: &u64| self.tableau.product(ones(state ^ self.anchor).map(x_row));
        let images: Vec<_> = states.iter().map(image).collect();
        let flips: Vec<_> = images.iter().map(|image| &image.x).collect();
        let rests = echelon.reduce(&flips, self.meter)?;
        let phase = |(mut image, (rest, coins)): (PauliString, (Band, Band))| {
            let v: u64 = coins.ones().map(|coin| 1 << free[coin]).sum();
            image.multiply(&self.tableau.product(ones(v).map(z_row)));
            image.turn(2 * u8::from(is_odd(v & self.anchor)));
            self.phase * TURNS[usize::from(image.turns)].conj() * f64::from(rest.is_zero())
        };
        Ok(images.into_iter().zip(rests).map(phase).collect())
    }

    /// Moves the anchor past a gate that the tableau has yet to take.
    fn follow(&mut self, gate: &GateOp, program: &Program) -> Result<(), Error> {
        let matrix = whole_matrix(gate);
        let with = |values: usize| {
            gate.qubits().iter().enumerate().fold(self.anchor, |state, (place, &qubit)| {
                let wire = program.wire(qubit);
                state & !(1 << wire) | ((values >> place & 1) as u64) << wire
            })
        };
        let states: Vec<_> = (0..matrix.nrows()).map(with).collect();
        let own = matrix.column(states.iter().position(|&state| state == self.anchor).unwrap_or(0));
        let after = if own.iter().any(|entry| entry.norm_sqr() > 0.9) {
            own.mapv(|entry| entry * self.phase)
        } else {
            matrix.dot(&ndarray::Array1::from(self.phases(&states)?))
        };
        let mut present = states.into_iter().zip(after);
        if let Some((state, amplitude)) = present.find(|(_, z)| z.norm_sqr() > VANISHING) {
            (self.anchor, self.phase) = (state, amplitude / amplitude.norm_sqr().sqrt());
        }
        Ok(())
    }
}
