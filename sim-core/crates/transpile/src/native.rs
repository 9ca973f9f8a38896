//! Turns and CZs spelled in a chip's own gates.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use ketlab_circuit::{Gate, GateOp, Instruction, Op, Span};

use crate::chip::Chip;
use crate::error::check_length;
use crate::lower::Measurement;
use crate::turn::{NEGLIGIBLE, Turn};
use crate::wires::Step;
use crate::{Error, Meter};

/// What chips list among their gates, though it is none.
const NOT_GATES: [&str; 6] = ["measure", "reset", "barrier", "delay", "init", "wait"];

type Named = &'static Gate;

/// The gates for any turn, by Euler angles.
#[derive(Clone, Copy)]
enum Euler {
    AroundZ(Named, Middle),
    XY { x: Named, y: Named },
    Whole(Named),
}

/// What goes between rotations about Z.
#[derive(Clone, Copy)]
enum Middle {
    Y(Named),
    RootX(Named),
    X(Named),
}

#[derive(Clone, Copy)]
pub struct GateSet {
    euler: Euler,
    flip: Option<Named>,
    entangler: Named,
}

/// The table's gate `name`, for names written in this crate.
pub fn gate(name: &str, params: &[f64], qubits: &[usize]) -> GateOp {
    GateOp::new(Gate::named(name).expect("the name is in the gate table"), params, qubits)
}

impl GateSet {
    /// From names in OpenQASM or cQASM, in any letter case.
    pub fn new(names: &[String]) -> Result<Self, Error> {
        let mut known = Vec::new();
        for name in names {
            let lower = name.trim().to_ascii_lowercase();
            match Gate::called(&lower) {
                Some(gate) => known.push(gate),
                None if NOT_GATES.contains(&lower.as_str()) => {}
                None => return Err(Error::UnknownGate { name: name.clone() }),
            }
        }
        let find = |name: &str| known.iter().copied().find(|gate| gate.name == name);
        let lacking = |lacks| Error::GateSet { gates: names.to_vec(), lacks };
        let euler = match [find("rz").or(find("p")), find("sx"), find("ry"), find("rx"), find("u")]
        {
            [.., Some(u)] => Euler::Whole(u),
            [Some(z), _, Some(y), ..] => Euler::AroundZ(z, Middle::Y(y)),
            [Some(z), Some(root_x), ..] => Euler::AroundZ(z, Middle::RootX(root_x)),
            [Some(z), _, _, Some(x), _] => Euler::AroundZ(z, Middle::X(x)),
            [_, _, Some(y), Some(x), _] => Euler::XY { x, y },
            _ => {
                let lacks = "the gates for any one-qubit turn: give u, or rz and sx, or two of rx, \
                             ry and rz";
                return Err(lacking(lacks));
            }
        };
        let entangler = ["cz", "cx", "ecr"].into_iter().find_map(find);
        let entangler = entangler.ok_or_else(|| lacking("a two-qubit gate: give cz, cx or ecr"))?;
        Ok(Self { euler, flip: find("x"), entangler })
    }
}

/// Within (-π, π], and exactly a binary fraction of π if it is as good as one.
fn tidy(angle: f64) -> f64 {
    let angle = angle - libm::rint(angle / TAU) * TAU;
    let near = libm::rint(angle / PI * 1024.0) * PI / 1024.0;
    match (angle - near).abs() < NEGLIGIBLE {
        true if near <= -PI => PI,
        true => near,
        false => angle,
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() < NEGLIGIBLE
}

pub struct Speller<'s> {
    gates: GateSet,
    chip: &'s Chip,
    /// For each qubit, the turn that is still to be written.
    held: Vec<Turn>,
    /// The qubits that may hold one.
    holding: Vec<usize>,
    body: Vec<Instruction>,
}

impl<'s> Speller<'s> {
    pub fn new(gates: GateSet, chip: &'s Chip) -> Self {
        let held = vec![Turn::NONE; chip.size()];
        Self { gates, chip, held, holding: Vec::new(), body: Vec::new() }
    }

    /// Every CZ must be on a link.
    pub fn spell(&mut self, steps: &[Step], meter: Meter) -> Result<(), Error> {
        for (round, step) in steps.iter().enumerate() {
            meter.tick(round + 1)?;
            check_length(self.body.len())?;
            let op = match *step {
                Step::Turn(qubit, turn) => {
                    self.hold(qubit, turn);
                    continue;
                }
                Step::Cz(pair) => {
                    self.cz(pair);
                    continue;
                }
                Step::Measure { wire, bit } => Op::Measure { qubit: wire, bit },
                Step::Reset(qubit) => Op::Reset { qubit },
                Step::Barrier(ref qubits) => Op::Barrier { qubits: qubits.to_vec() },
            };
            step.wires().iter().for_each(|&qubit| self.release(qubit, false));
            self.push(op);
        }
        for qubit in std::mem::take(&mut self.holding) {
            self.release(qubit, false);
        }
        Ok(())
    }

    pub fn measure(&mut self, last: &[Measurement]) -> Result<(), Error> {
        for &(qubit, bit) in last {
            self.push(Op::Measure { qubit, bit });
        }
        check_length(self.body.len())
    }

    pub fn finish(self) -> Vec<Instruction> {
        self.body
    }

    fn push(&mut self, op: Op) {
        self.body.push(Instruction { op, span: Span::default() });
    }

    fn hold(&mut self, qubit: usize, turn: Turn) {
        if self.held[qubit] == Turn::NONE {
            self.holding.push(qubit);
        }
        self.held[qubit] = turn * self.held[qubit];
    }

    fn cz(&mut self, [a, b]: [usize; 2]) {
        let [a, b] = if self.chip.allows(a, b) { [a, b] } else { [b, a] };
        // The turns of the two qubits, before and after the native gate, that make it a CZ.
        let (to_x, from_x) = (Turn::ROOT_Y, Turn::ROOT_Y.inverse());
        let (before, after) = match self.gates.entangler.name {
            "cz" => ([Turn::NONE; 2], [Turn::NONE; 2]),
            "cx" => ([Turn::NONE, to_x], [Turn::NONE, from_x]),
            _ => ([Turn::S.inverse(), Turn::ROOT_X.inverse() * to_x], [Turn::X, from_x]),
        };
        for (k, qubit) in [a, b].into_iter().enumerate() {
            self.held[qubit] = before[k] * self.held[qubit];
            self.release(qubit, before[k].is_diagonal());
            let passed = std::mem::replace(&mut self.held[qubit], Turn::NONE);
            self.hold(qubit, passed * after[k]);
        }
        self.push(Op::Gate(GateOp::new(self.gates.entangler, &[], &[a, b])));
    }

    /// Writes the held turn. If `keeps_z`, its last part about Z stays held, to pass through a CZ.
    fn release(&mut self, qubit: usize, keeps_z: bool) {
        let turn = self.held[qubit];
        if turn.is_diagonal() && keeps_z {
            return;
        }
        self.held[qubit] = Turn::NONE;
        match self.gates.euler {
            _ if turn.is_none() => {}
            Euler::Whole(u) => {
                let [lambda, theta, phi] = turn.euler_angles().map(tidy);
                self.push(Op::Gate(GateOp::new(u, &[theta, phi, lambda], &[qubit])));
            }
            Euler::XY { x, y } => {
                let angles = (Turn::ROOT_Y.inverse() * turn * Turn::ROOT_Y).euler_angles();
                let last = self.two_rotations(qubit, [x, y], angles);
                self.rotate(qubit, x, last);
            }
            Euler::AroundZ(z, middle) => match self.all_but_last(qubit, turn, z, middle) {
                last if keeps_z => self.held[qubit] = Turn::Z.by(last),
                last => self.rotate(qubit, z, last),
            },
        }
    }

    /// Writes all of a turn but its last rotation about Z, and gives the angle of that.
    fn all_but_last(&mut self, qubit: usize, turn: Turn, z: Named, middle: Middle) -> f64 {
        if let Some(flip) = self.gates.flip.filter(|_| turn.is_flip()) {
            self.fixed(qubit, flip);
            return (turn * Turn::X).euler_angles()[2];
        }
        match middle {
            _ if turn.is_diagonal() => turn.euler_angles()[2],
            Middle::Y(y) => self.two_rotations(qubit, [z, y], turn.euler_angles()),
            Middle::RootX(root_x) => self.root_xs(qubit, [z, root_x], turn.euler_angles()),
            Middle::X(x) => {
                let angles = (Turn::S * turn * Turn::S.inverse()).euler_angles();
                self.two_rotations(qubit, [z, x], angles)
            }
        }
    }

    /// Writes the first two Euler rotations, and gives the angle of the third.
    fn two_rotations(&mut self, qubit: usize, gates: [Named; 2], angles: [f64; 3]) -> f64 {
        let [mut lambda, mut theta, mut phi] = angles;
        if is_near(tidy(lambda), PI) {
            (lambda, theta, phi) = (0.0, -theta, phi + PI);
        }
        self.rotate(qubit, gates[0], lambda);
        self.rotate(qubit, gates[1], theta);
        phi
    }

    /// The same with one √X or two in place of the rotation about Y.
    fn root_xs(&mut self, qubit: usize, [z, root_x]: [Named; 2], angles: [f64; 3]) -> f64 {
        let [lambda, theta, phi] = angles;
        if is_near(theta, FRAC_PI_2) {
            self.rotate(qubit, z, lambda - FRAC_PI_2);
            self.fixed(qubit, root_x);
            return phi + FRAC_PI_2;
        }
        for angle in [lambda, theta + PI] {
            self.rotate(qubit, z, angle);
            self.fixed(qubit, root_x);
        }
        phi + PI
    }

    fn fixed(&mut self, qubit: usize, gate: Named) {
        self.push(Op::Gate(GateOp::new(gate, &[], &[qubit])));
    }

    fn rotate(&mut self, qubit: usize, gate: Named, angle: f64) {
        let angle = tidy(angle);
        if angle != 0.0 {
            self.push(Op::Gate(GateOp::new(gate, &[angle], &[qubit])));
        }
    }
}
