//! A program with its gates and their noise spelled on rows, and its control flow sorted by cost.

use super::gates::Recogniser;
use super::tableau::{RowOp, Tableau};
use crate::meter::Meter;
use crate::walk::{Program, Step};
use crate::{Channel, Error, Noise};
use ketlab_circuit::{Circuit, GateOp, Op, Span, format_angle};

#[derive(Clone, Copy)]
pub(super) enum Act<'c> {
    Row(RowOp),
    /// On a wire, the chances of X, Y and Z.
    Fault(u32, &'c [f64; 3]),
    /// On two wires, the chance of one of the 15 errors.
    PairFault([u32; 2], f64),
}

impl Act<'_> {
    pub fn row_op(&self) -> Option<RowOp> {
        if let Act::Row(op) = *self { Some(op) } else { None }
    }

    /// Whether it only multiplies the state by a Pauli operator.
    fn is_pauli(&self) -> bool {
        self.row_op().is_none_or(RowOp::is_pauli)
    }
}

/// What a step needs beyond itself.
pub(super) enum Detail<'c> {
    None,
    Acts(Vec<Act<'c>>),
    /// A measurement that waits for the end.
    Final,
    /// An `if` up to this step that frames alone can follow, as all its gates are Pauli gates.
    Feedback {
        end: usize,
    },
}

pub(super) struct Plan<'c> {
    pub program: Program<'c>,
    pub noise: &'c Noise,
    /// By step.
    pub details: Vec<Detail<'c>>,
    /// For each bit of a key from the right, the wire whose final measurement it shows.
    pub shown: Vec<Option<usize>>,
    /// False if every key comes from measuring the same state.
    pub shots_differ: bool,
}

impl<'c> Plan<'c> {
    pub fn new(circuit: &'c Circuit, noise: &'c Noise, meter: &Meter) -> Result<Self, Error> {
        let is_dynamic = circuit.is_dynamic();
        let shots_differ = is_dynamic || noise.follows_gates();
        let program = Program::new(circuit);
        let mut plan =
            Self { program, noise, details: Vec::new(), shown: Vec::new(), shots_differ };
        let mut recogniser = Recogniser::default();
        let detail = |(step, _): &(Step<'c>, Span)| {
            let Step::Gates(segment) = step else { return Ok(Detail::None) };
            let mut acts = Vec::new();
            for &gate in &segment.gates {
                plan.spell(gate, &mut recogniser, &mut acts, &|| span_of(gate, circuit))?;
            }
            acts.shrink_to_fit();
            meter.work(acts.len() + 4 * segment.gates.len())?;
            Ok(Detail::Acts(acts))
        };
        plan.details = plan.program.steps.iter().map(detail).collect::<Result<_, Error>>()?;
        plan.find_feedback();
        plan.find_finals(is_dynamic);
        Ok(plan)
    }

    /// Appends a gate and the noise after it.
    pub fn spell(
        &self,
        gate: &GateOp,
        recogniser: &mut Recogniser,
        acts: &mut Vec<Act<'c>>,
        span: &dyn Fn() -> Span,
    ) -> Result<(), Error> {
        let ops =
            recogniser.place(gate, &self.program).ok_or_else(|| not_clifford(gate, span()))?;
        acts.extend(ops.map(Act::Row));
        if !self.noise.follows(gate) {
            return Ok(());
        }
        let wire = |qubit| self.program.wire(qubit) as u32;
        if let Some(chance) = self.noise.coupler(gate.qubits()) {
            acts.push(Act::PairFault([0, 1].map(|side| wire(gate.qubits()[side])), chance));
            return Ok(());
        }
        for &qubit in gate.qubits() {
            for channel in self.noise.after_gate(qubit) {
                let Channel::Pauli(chances) = channel else { return Err(damping(span())) };
                acts.push(Act::Fault(wire(qubit), chances));
            }
        }
        Ok(())
    }

    /// Whether any gate or reading can go wrong.
    pub fn is_noisy(&self) -> bool {
        let mut steps = self.program.steps.iter();
        self.noise.follows_gates() || steps.any(|(step, _)| may_misread(step, self.noise))
    }

    /// In the order of the steps.
    pub fn acts(&self) -> impl DoubleEndedIterator<Item = &[Act<'c>]> {
        self.details.iter().filter_map(|detail| match detail {
            Detail::Acts(acts) => Some(acts.as_slice()),
            _ => None,
        })
    }

    /// The state that the gates of a circuit which is not dynamic leave without noise.
    pub fn tableau(&self, meter: &Meter, share: f64) -> Result<Tableau, Error> {
        let mut tableau = Tableau::new(self.program.n_wires());
        let share = share / self.acts().count() as f64;
        for acts in self.acts() {
            let ops = acts.iter().filter_map(Act::row_op);
            meter.advance(ops.map(|op| tableau.apply(op)).sum(), share)?;
        }
        Ok(tableau)
    }

    fn find_feedback(&mut self) {
        let steps = &self.program.steps;
        for start in (0..steps.len()).rev() {
            if let Step::JumpUnless { to, .. } = steps[start].0
                && let Step::Jump { to: end } = steps[to - 1].0
                && self.is_feedback(start + 1, to - 1)
                && self.is_feedback(to, end)
            {
                self.details[start] = Detail::Feedback { end };
            }
        }
    }

    fn is_feedback(&self, mut step: usize, end: usize) -> bool {
        while step < end {
            step = match (&self.program.steps[step].0, &self.details[step]) {
                (_, Detail::Acts(acts)) if acts.iter().all(Act::is_pauli) => step + 1,
                (_, &Detail::Feedback { end }) => end,
                (Step::SetBit { .. } | Step::SetVariable { .. }, _) => step + 1,
                _ => return false,
            };
        }
        true
    }

    /// A measurement waits if nothing else follows it, and if it is read without error.
    fn find_finals(&mut self, is_dynamic: bool) {
        let steps = &self.program.steps;
        let after = |(here, (step, _)): (usize, &(Step, Span))| match *step {
            Step::Measure { .. } => 0,
            Step::Jump { to } | Step::JumpUnless { to, .. } => to.max(here + 1),
            _ => here + 1,
        };
        let start = steps.iter().enumerate().map(after).max().filter(|_| is_dynamic).unwrap_or(0);
        let mut sources = vec![None; self.program.n_bits];
        for ((step, _), detail) in steps.iter().zip(&mut self.details).skip(start) {
            if let Step::Measure { wire, bit, .. } = *step {
                let waits = !may_misread(step, self.noise);
                sources[bit] = wire.filter(|_| waits);
                *detail = if waits { Detail::Final } else { Detail::None };
                self.shots_differ |= !waits;
            }
        }
        self.shown = self.program.reported.iter().map(|&bit| sources[bit]).collect();
    }
}

fn may_misread(step: &Step, noise: &Noise) -> bool {
    let &Step::Measure { qubit, bit, .. } = step else { return false };
    noise.readout(qubit, bit).iter().any(|&chance| chance > 0.0)
}

fn span_of(gate: &GateOp, circuit: &Circuit) -> Span {
    let holds = |op: &Op| matches!(op, Op::Gate(other) if std::ptr::eq(gate, other));
    circuit.instructions().find(|one| holds(&one.op)).map(|one| one.span).unwrap_or_default()
}

pub(super) fn not_clifford(gate: &GateOp, span: Span) -> Error {
    let plain = gate.added_controls().is_empty() && gate.powers().is_empty();
    let name = match (gate.gate().filter(|_| plain), gate.controls().count()) {
        (Some(named), _) => named.name.to_owned(),
        (None, 0) => gate.label().to_owned(),
        (None, controls) => format!("ctrl({controls}) @ {}", gate.label()),
    };
    let angles: Vec<_> = gate.params().iter().map(|&angle| format_angle(angle)).collect();
    let (angles, advice) = match angles.join(", ") {
        none if none.is_empty() => (none, ""),
        angles => (format!("({angles})"), "; if an angle is meant to be pi/2 or pi, write it so"),
    };
    let message = format!(
        "`{name}{angles}` is not a Clifford gate, and the stabilizer backend runs no others; use \
         the backend auto, dense or mps{advice}"
    );
    Error::fault("not-clifford", message, span)
}

fn damping(span: Span) -> Error {
    let message = "amplitude damping after this gate leaves no stabilizer state; place the noise \
                   at the end, take the model depolarizing, bitflip or phaseflip, or use the \
                   backend auto, dense or mps";
    Error::fault("not-clifford", message.into(), span)
}
