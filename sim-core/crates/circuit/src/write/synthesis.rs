//! Any gate from those that a language has, with no extra qubits and exactly up to a global phase.
//!
//! Several controls follow Barenco et al., "Elementary gates for quantum computation" (1995), at a
//! cost quadratic in their number. A matrix on several targets is split into two-level rotations.

use std::f64::consts::{FRAC_PI_2, TAU};

use ndarray::array;

use crate::diagnostic::{Result, bail};
use crate::gate::matrix::{self, Matrix, abs, adjoint, arg};
use crate::gate::op;
use crate::{Control, Diagnostic, Gate, GateOp, Language, Span};

/// Smaller angles and amplitudes are rounding errors.
const NEGLIGIBLE: f64 = 1e-14;
/// With more controls than this the decomposition would outgrow any file.
const MOST_CONTROLS: usize = 400;

/// Hands `take` the gates of OpenQASM 2's library that make up `gate`, in order, until it fails.
pub fn decompose(
    gate: &GateOp,
    span: Span,
    take: &mut dyn FnMut(&GateOp) -> std::result::Result<(), Diagnostic>,
) -> std::result::Result<(), Diagnostic> {
    let emit = &mut |table, _, params: &[f64], qubits: &[usize]| {
        take(&GateOp::new(table, params, qubits)).map_err(Box::new)
    };
    Synthesis { language: Language::Qasm2, span, emit }.gate(gate).map_err(|fault| *fault)
}

/// Takes a gate that the language has, its number of added controls, its angles and its qubits.
type Emit<'e> = dyn FnMut(&'static Gate, usize, &[f64], &[usize]) -> Result<()> + 'e;

pub(super) struct Synthesis<'s> {
    pub language: Language,
    pub span: Span,
    pub emit: &'s mut Emit<'s>,
}

impl Synthesis<'_> {
    pub(super) fn gate(&mut self, gate: &GateOp) -> Result<()> {
        let zeros: Vec<usize> =
            gate.controls().filter(|control| !control.value).map(|control| control.qubit).collect();
        zeros.iter().try_for_each(|&qubit| self.plain("x", &[], &[qubit]))?;
        self.under_ones(gate)?;
        zeros.iter().try_for_each(|&qubit| self.plain("x", &[], &[qubit]))
    }

    fn plain(&mut self, name: &str, params: &[f64], qubits: &[usize]) -> Result<()> {
        self.under_ones(&op(name, params, qubits))
    }

    /// Writes `gate` as if each control had to be 1.
    fn under_ones(&mut self, gate: &GateOp) -> Result<()> {
        let (language, qubits, targets) = (self.language, gate.qubits(), gate.targets());
        let controls = &qubits[..qubits.len() - targets.len()];
        let named = |n_controls| {
            let table = gate.gate().filter(|_| gate.powers().is_empty())?;
            let wanted = if table.n_controls == n_controls {
                table
            } else {
                table.with_controls(n_controls)?
            };
            wanted.name_in(language).map(|_| wanted)
        };
        if let Some(table) = named(controls.len()) {
            return (self.emit)(table, 0, gate.params(), qubits);
        }
        // `U` under `ctrl @` has two readings, so it is written as `cu`.
        let takes_modifier = match language {
            Language::Qasm2 => false,
            Language::Qasm3 => !targets.is_empty() && !gate.label().starts_with('U'),
            Language::Cqasm => qubits.len() == 2 && targets.len() == 1,
        };
        if let Some(base) = named(0).filter(|_| takes_modifier) {
            return (self.emit)(base, controls.len(), gate.params(), qubits);
        }
        if controls.len() > MOST_CONTROLS && language != Language::Qasm3 {
            bail!(
                "limit",
                self.span,
                "`{}` has {} controls, more than the limit of {MOST_CONTROLS} for {language}",
                gate.label(),
                controls.len()
            );
        }
        if let Some(steps) = gate.decomposition() {
            let controls = ones(controls);
            return steps
                .into_iter()
                .try_for_each(|step| self.under_ones(&step.controlled(&controls)));
        }
        match (targets, controls, gate.label()) {
            ([], ..) => self.phase(arg(gate.matrix()[[0, 0]]), controls),
            (&[target], &[a, b], "X") => self.toffoli(a, b, target),
            (&[target], [], "P") => self.plain("rz", gate.params(), &[target]),
            (&[target], ..) => self.unitary(&gate.matrix(), controls, target),
            _ => self.two_level(&gate.matrix(), controls, targets),
        }
    }

    /// A phase on the state in which all `qubits` are 1.
    fn phase(&mut self, angle: f64, qubits: &[usize]) -> Result<()> {
        match qubits.split_last() {
            Some((&last, others)) if libm::remainder(angle, TAU).abs() > NEGLIGIBLE => {
                self.under_ones(&op("p", &[angle], &[last]).controlled(&ones(others)))
            }
            _ => Ok(()),
        }
    }

    fn unitary(&mut self, unitary: &Matrix, controls: &[usize], target: usize) -> Result<()> {
        if controls.len() > 1 && self.language != Language::Qasm3 {
            return self.many_controls(unitary.clone(), controls, target);
        }
        let ([theta, phi, lambda], phase) = euler_angles(unitary);
        let qubits = [controls, &[target]].concat();
        let (gate, n_controls) = match (controls.len(), self.language) {
            (0, _) => (op("u", &[theta, phi, lambda], &[0]), 0),
            (n, Language::Qasm3) => (op("cu", &[theta, phi, lambda, 0.0], &[0, 1]), n - 1),
            (_, Language::Qasm2) => (op("cu3", &[theta, phi, lambda], &[0, 1]), 0),
            (_, Language::Cqasm) => (op("u", &[theta, phi, lambda], &[0]), 1),
        };
        gate.gate()
            .map_or(Ok(()), |table| (self.emit)(table, n_controls, gate.params(), &qubits))?;
        self.phase(phase, controls)
    }

    /// Sheds one control at a time, in exchange for a square root.
    fn many_controls(
        &mut self,
        mut unitary: Matrix,
        mut controls: &[usize],
        target: usize,
    ) -> Result<()> {
        while let [others @ .., last] = controls
            && !others.is_empty()
        {
            unitary = matrix::power(&unitary, 0.5);
            for half in [&unitary, &adjoint(&unitary)] {
                self.unitary(half, &[*last], target)?;
                self.flip(others, *last, &[target])?;
            }
            controls = others;
        }
        self.unitary(&unitary, controls, target)
    }

    /// X under any controls, borrowing at least one `spare` qubit in any state and restoring it.
    fn flip(&mut self, controls: &[usize], target: usize, spare: &[usize]) -> Result<()> {
        let n = controls.len();
        if n <= 2 {
            return self.plain(["x", "cx", "ccx"][n], &[], &[controls, &[target]].concat());
        }
        if spare.len() < n - 2 {
            let (low, high) = controls.split_at(n.div_ceil(2));
            for _ in 0..2 {
                self.flip(low, spare[0], &[high, &[target]].concat())?;
                self.flip(&[high, &spare[..1]].concat(), target, low)?;
            }
            return Ok(());
        }
        let rung = |k: usize| match k {
            0 => [controls[0], controls[1], spare[0]],
            _ => [controls[k + 1], spare[k - 1], if k == n - 2 { target } else { spare[k] }],
        };
        let down_and_up = |top: usize| (0..=top).rev().chain(1..=top);
        down_and_up(n - 2)
            .chain(down_and_up(n - 3))
            .try_for_each(|k| self.plain("ccx", &[], &rung(k)))
    }

    fn toffoli(&mut self, a: usize, b: usize, target: usize) -> Result<()> {
        self.plain("h", &[], &[target])?;
        self.plain("cp", &[FRAC_PI_2], &[b, target])?;
        self.plain("cx", &[], &[a, b])?;
        self.plain("cp", &[-FRAC_PI_2], &[b, target])?;
        self.plain("cx", &[], &[a, b])?;
        self.plain("cp", &[FRAC_PI_2], &[a, target])?;
        self.plain("h", &[], &[target])
    }

    /// Reduces the inverse of `unitary` to the identity; the rotations that do so multiply to
    /// `unitary`. Rows are taken in Gray-code order, so that neighbours differ in one qubit.
    fn two_level(&mut self, unitary: &Matrix, controls: &[usize], targets: &[usize]) -> Result<()> {
        let (mut rest, size) = (adjoint(unitary), unitary.nrows());
        let gray = |k: usize| k ^ k >> 1;
        let holding = |state: usize, skipped: usize| {
            let held = targets.iter().enumerate().filter(|(j, _)| *j != skipped);
            ones(controls)
                .into_iter()
                .chain(held.map(|(j, &qubit)| Control { qubit, value: state >> j & 1 == 1 }))
                .collect::<Vec<_>>()
        };
        for (column, k) in
            (0..size).flat_map(|column| (column + 1..size).rev().map(move |k| (column, k)))
        {
            let (upper, lower) = (gray(k - 1), gray(k));
            let (a, b) = (rest[[upper, gray(column)]], rest[[lower, gray(column)]]);
            if abs(b) < NEGLIGIBLE {
                continue;
            }
            let turn = array![[a.conj(), b.conj()], [-b, a]] / libm::hypot(abs(a), abs(b));
            for mut line in rest.columns_mut() {
                let (x, y) = (line[upper], line[lower]);
                (line[upper], line[lower]) =
                    (turn[[0, 0]] * x + turn[[0, 1]] * y, turn[[1, 0]] * x + turn[[1, 1]] * y);
            }
            let j = (upper ^ lower).trailing_zeros() as usize;
            let turn =
                if upper < lower { turn } else { turn.slice(ndarray::s![..;-1, ..;-1]).to_owned() };
            self.gate(
                &GateOp::from_matrix("", turn, &targets[j..=j]).controlled(&holding(upper, j)),
            )?;
        }
        for state in (0..size).filter(|&state| arg(rest[[state, state]]).abs() > NEGLIGIBLE) {
            self.gate(
                &op("gphase", &[-arg(rest[[state, state]])], &[])
                    .controlled(&holding(state, usize::MAX)),
            )?;
        }
        Ok(())
    }
}

fn ones(qubits: &[usize]) -> Vec<Control> {
    qubits.iter().map(|&qubit| Control { qubit, value: true }).collect()
}

/// θ, φ, λ and γ with `m` = e^(iγ) U(θ, φ, λ). Each phase comes from entries large enough to have one.
fn euler_angles(m: &Matrix) -> ([f64; 3], f64) {
    let (cos, sin) = (abs(m[[0, 0]]), abs(m[[1, 0]]));
    let gamma = if cos > NEGLIGIBLE { arg(m[[0, 0]]) } else { 0.0 };
    let phi = if sin > NEGLIGIBLE { arg(m[[1, 0]]) - gamma } else { 0.0 };
    let lambda = if cos > sin { arg(m[[1, 1]]) - phi - gamma } else { arg(-m[[0, 1]]) - gamma };
    ([2.0 * libm::atan2(sin, cos), phi, lambda], gamma)
}
