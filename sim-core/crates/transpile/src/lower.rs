//! From a circuit's instructions to turns and CZs.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use ketlab_circuit::{Circuit, Control, Diagnostic, GateOp, Instruction, Op, Span, decompose};

use crate::blocks::Blocks;
use crate::chip::Chip;
use crate::error::check_length;
use crate::native::{self, Speller};
use crate::turn::{NEGLIGIBLE, Turn};
use crate::wires::{Step, Wires};
use crate::{Error, Meter};

/// Up to this many controls, a Gray code's 2^(n+1) - 2 CZs are fewer than [`decompose`] needs.
const GRAY_CONTROLS: usize = 8;

/// A wire and the bit it is measured into.
pub type Measurement = (usize, usize);

/// Wire k starts as qubit k.
pub struct Lowered {
    pub blocks: Blocks,
    pub last_measurements: Vec<Measurement>,
    /// For each qubit, at the end.
    pub wire_of: Vec<usize>,
}

/// If `relabels`, a swap costs nothing: its two qubits exchange wires.
pub fn simplified(circuit: &Circuit, relabels: bool, meter: Meter) -> Result<Lowered, Error> {
    let mut lowering = Lowering::new(circuit, meter);
    let fates = last_measurements(circuit).into_iter().zip(undone(circuit));
    for (instruction, (is_last, is_undone)) in circuit.body.iter().zip(fates) {
        match swapped(instruction) {
            _ if is_undone => {}
            Some([a, b]) if relabels => lowering.wire_of.swap(a, b),
            _ => lowering.instruction(instruction, is_last)?,
        }
    }
    let Lowering { wires, last_measurements, wire_of, .. } = lowering;
    let blocks = Blocks::shortened(wires.finish(), wire_of.len(), meter)?;
    Ok(Lowered { blocks, last_measurements, wire_of })
}

/// The qubits of a plain swap.
pub fn swapped(instruction: &Instruction) -> Option<[usize; 2]> {
    match &instruction.op {
        Op::Gate(gate) if is_swap(gate) => gate.qubits().try_into().ok(),
        _ => None,
    }
}

/// Spells each instruction by itself, on the physical qubits that have its qubits' numbers.
pub fn in_place(
    circuit: &Circuit,
    chip: &Chip,
    speller: &mut Speller,
    meter: Meter,
) -> Result<(), Error> {
    let (mut lowering, size) = (Lowering::new(circuit, meter), chip.size());
    for (instruction, is_last) in circuit.body.iter().zip(last_measurements(circuit)) {
        let Instruction { op, span } = instruction;
        if let Some(&qubit) = op.qubits().iter().find(|&&q| q >= size && lowering.is_used[q]) {
            return Err(Error::NoSuchQubit { qubit, size, span: Some(*span) });
        }
        lowering.instruction(instruction, is_last)?;
        let steps = lowering.wires.take(op.qubits().iter().copied());
        for step in &steps {
            if let Step::Cz(qubits) = *step
                && chip.link(qubits[0], qubits[1]).is_none()
            {
                return Err(Error::Uncoupled { qubits, span: *span });
            }
        }
        speller.spell(&steps, meter)?;
    }
    speller.measure(&lowering.last_measurements)
}

/// For each instruction, whether it is a measurement that can wait until the end.
fn last_measurements(circuit: &Circuit) -> Vec<bool> {
    let (mut qubit_is_needed, mut bit_is_needed) =
        (vec![false; circuit.n_qubits()], vec![false; circuit.n_bits()]);
    let mut can_wait = vec![false; circuit.body.len()];
    for (Instruction { op, .. }, can_wait) in circuit.body.iter().zip(&mut can_wait).rev() {
        match *op {
            Op::Barrier { .. } => {}
            Op::Measure { qubit, bit } => {
                *can_wait = !qubit_is_needed[qubit] && !bit_is_needed[bit];
                bit_is_needed[bit] |= !*can_wait;
            }
            _ => op.qubits().iter().for_each(|&qubit| qubit_is_needed[qubit] = true),
        }
    }
    can_wait
}

/// For each instruction, whether it is a gate next to its inverse. Wide gates need this: once
/// lowered they no longer look like each other's inverses.
fn undone(circuit: &Circuit) -> Vec<bool> {
    let (body, mut is_undone) = (&circuit.body, vec![false; circuit.body.len()]);
    if body.iter().all(|instruction| instruction.op.qubits().len() < 3) {
        return is_undone;
    }
    let mut history = vec![Vec::<usize>::new(); circuit.n_qubits()];
    for (index, Instruction { op, .. }) in body.iter().enumerate() {
        let qubits = op.qubits();
        if let Some(&before) = qubits.first().and_then(|&qubit| history[qubit].last())
            && let (Op::Gate(gate), Op::Gate(earlier)) = (op, &body[before].op)
            && earlier.qubits() == qubits
            && qubits.iter().all(|&qubit| history[qubit].last() == Some(&before))
            && gate.clone().inverse() == *earlier
        {
            (is_undone[before], is_undone[index]) = (true, true);
            for &qubit in qubits {
                history[qubit].pop();
            }
        } else {
            for &qubit in qubits {
                history[qubit].push(index);
            }
        }
    }
    is_undone
}

fn is_swap(gate: &GateOp) -> bool {
    gate.powers().is_empty() && gate.gate().is_some_and(|table| table.label == "SWAP")
}

struct Lowering<'l> {
    wires: Wires,
    wire_of: Vec<usize>,
    /// For each qubit, whether more than barriers act on it.
    is_used: Vec<bool>,
    last_measurements: Vec<Measurement>,
    meter: Meter<'l>,
    /// Counting the parts of those that were decomposed.
    gates_seen: usize,
}

impl<'l> Lowering<'l> {
    fn new(circuit: &Circuit, meter: Meter<'l>) -> Self {
        let count = circuit.n_qubits();
        let mut is_used = vec![false; count];
        for Instruction { op, .. } in &circuit.body {
            if !matches!(op, Op::Barrier { .. }) {
                op.qubits().iter().for_each(|&qubit| is_used[qubit] = true);
            }
        }
        let (wires, wire_of) = (Wires::new(count), (0..count).collect());
        Self { wires, wire_of, is_used, last_measurements: Vec::new(), meter, gates_seen: 0 }
    }

    fn instruction(&mut self, instruction: &Instruction, is_last: bool) -> Result<(), Error> {
        let span = instruction.span;
        let refuse = |what| Err(Error::ClassicalControl { what, span });
        match &instruction.op {
            Op::Gate(gate) => return self.gate(gate, span),
            &Op::Measure { qubit, bit } if is_last => {
                self.last_measurements.push((self.wire_of[qubit], bit));
            }
            &Op::Measure { qubit, bit } => {
                self.wires.push(Step::Measure { wire: self.wire_of[qubit], bit });
            }
            Op::Reset { qubit } => self.wires.push(Step::Reset(self.wire_of[*qubit])),
            Op::Barrier { qubits } => {
                let used = qubits.iter().filter(|&&qubit| self.is_used[qubit]);
                let wires: Box<[usize]> = used.map(|&qubit| self.wire_of[qubit]).collect();
                if !wires.is_empty() {
                    self.wires.push(Step::Barrier(wires));
                }
            }
            Op::If { .. } => return refuse("an `if` on a measured value"),
            Op::While { .. } | Op::Break | Op::Continue => {
                return refuse("a loop (`while` or `for`) that depends on a measured value");
            }
            Op::LateGate { .. } => return refuse("an angle that depends on a measured value"),
            Op::SetBit { .. } | Op::SetVariable { .. } => {
                return refuse("an assignment to a bit or variable, other than by `measure`,");
            }
            Op::Fail { message } => return Err(Diagnostic::new("run_time", message, span).into()),
        }
        check_length(self.wires.length())
    }

    fn gate(&mut self, gate: &GateOp, span: Span) -> Result<(), Error> {
        self.meter.tick(self.gates_seen)?;
        self.gates_seen += 1;
        check_length(self.wires.length())?;
        if let Some(angle) = gate.params().iter().find(|angle| !angle.is_finite()) {
            let message = format!("`{}` has the angle {angle}, which is not finite", gate.label());
            return Err(Diagnostic::new("type", message, span).into());
        }
        let n_controls = gate.qubits().len() - gate.targets().len();
        match *gate.targets() {
            [target] if n_controls <= GRAY_CONTROLS => self.on_one(gate, self.wire_of[target]),
            [a, b] if is_swap(gate) => {
                // Only the middle CX of the three needs the controls.
                let flip = native::gate("x", &[], &[b]);
                let mut controls: Vec<_> = gate.controls().collect();
                controls.push(Control { qubit: a, value: true });
                self.wires.cx(self.wire_of[b], self.wire_of[a]);
                self.gate(&flip.controlled(&controls), span)?;
                self.wires.cx(self.wire_of[b], self.wire_of[a]);
            }
            _ => return self.in_parts(gate, span),
        }
        Ok(())
    }

    fn in_parts(&mut self, gate: &GateOp, span: Span) -> Result<(), Error> {
        if let Some(parts) = gate.decomposition() {
            let controls: Vec<_> = gate.controls().collect();
            return parts
                .into_iter()
                .try_for_each(|part| self.gate(&part.controlled(&controls), span));
        }
        let mut failure = None;
        let outcome = decompose(gate, span, &mut |part| {
            self.gate(part, span).map_err(|error| {
                let stop = Diagnostic::new(error.code(), error.to_string(), span);
                failure = Some(error);
                stop
            })
        });
        outcome.map_err(|diagnostic| failure.unwrap_or(diagnostic.into()))
    }

    /// A gate with one target, which is on the wire `target`.
    fn on_one(&mut self, gate: &GateOp, target: usize) {
        let is_plain = gate.powers().is_empty() && gate.added_controls().is_empty();
        match (gate.gate().filter(|_| is_plain).map(|table| table.name), gate.params()) {
            (Some("cx"), _) => return self.wires.cx(self.wire_of[gate.qubits()[0]], target),
            (Some("h"), _) => return self.wires.turn(target, Turn::H),
            (Some("rz" | "p"), &[angle]) => return self.wires.turn(target, Turn::Z.by(angle)),
            _ => {}
        }
        let matrix = gate.matrix();
        let (turn, factor) = Turn::from_matrix([0, 1, 2, 3].map(|k| matrix[[k / 2, k % 2]]));
        if gate.qubits().len() == 1 {
            return self.wires.turn(target, turn);
        }
        let controls: Vec<usize> = gate.controls().map(|c| self.wire_of[c.qubit]).collect();
        let flip_zeros = |wires: &mut Wires| {
            let zeros = gate.controls().zip(&controls).filter(|(control, _)| !control.value);
            zeros.for_each(|(_, &wire)| wires.turn(wire, Turn::X));
        };
        let (basis, angle) = turn.diagonalised();
        flip_zeros(&mut self.wires);
        self.wires.turn(target, basis.inverse());
        diagonal(&mut self.wires, &controls, target, angle, libm::atan2(factor.im, factor.re));
        self.wires.turn(target, basis);
        flip_zeros(&mut self.wires);
    }
}

/// e^(i·phase) RZ(angle) on `target` where all `controls` are 1.
fn diagonal(wires: &mut Wires, controls: &[usize], target: usize, angle: f64, mut phase: f64) {
    let Some((&last, others)) = controls.split_last() else {
        return wires.turn(target, Turn::Z.by(angle));
    };
    if others.is_empty() && (angle.abs() - PI).abs() < NEGLIGIBLE {
        wires.cz(last, target);
        phase -= FRAC_PI_2.copysign(angle);
    } else if angle.abs() > NEGLIGIBLE {
        // The target takes on the parity of each subset of the controls, one change at a time.
        let subsets = 1_usize << controls.len();
        for k in 1..=subsets {
            let changed = others.len().saturating_sub(k.trailing_zeros() as usize);
            wires.cx(controls[changed], target);
            let sign = if k % 2 == 0 { 1.0 } else { -1.0 };
            wires.turn(target, Turn::Z.by(sign * angle / subsets as f64));
        }
    }
    let phase = libm::remainder(phase, TAU);
    diagonal(wires, others, last, phase, phase / 2.0);
}
