//! The noise after gates, as questions with two answers.
//!
//! `walk` shares out the shots at each question as it does at a measurement. So every shot has its own
//! errors, and shots share one state until their errors differ.

use super::fuse::Block;
use super::state::State;
use crate::dense::Matrix;
use crate::walk::{Program, Segment};
use crate::{Channel, Error, Noise, Pauli};
use num_complex::Complex64;
use std::rc::Rc;

/// The gates of a segment, and the channels between them.
#[derive(Default)]
pub(super) struct Script {
    pub gates: Vec<Block>,
    /// Each with its wire, and the number of gates before it.
    channels: Vec<(Channel, usize, usize)>,
}

impl Script {
    pub fn new(segment: &Segment, program: &Program, noise: &Noise) -> Self {
        let mut script = Self::default();
        for gate in &segment.gates {
            script.gates.extend(Block::of(gate, program));
            for &qubit in gate.qubits().iter().filter(|_| noise.follows(gate)) {
                let (wire, before) = (program.wire(qubit), script.gates.len());
                let channels = noise.after_gate(qubit).iter();
                script.channels.extend(channels.map(|&channel| (channel, wire, before)));
            }
        }
        script
    }
}

/// How far a trajectory has come in a script.
#[derive(Clone, Default)]
pub(super) struct Reader {
    script: Rc<Script>,
    gate: usize,
    channel: usize,
    /// The questions of the present channel that have been answered.
    asked: usize,
}

impl Reader {
    pub fn new(script: Rc<Script>) -> Self {
        Self { script, gate: 0, channel: 0, asked: 0 }
    }

    /// Goes on to the next question and gives the chance of yes.
    ///
    /// A Pauli channel asks whether there is an error, then whether it is X, then Y. Damping asks
    /// whether an excited qubit would decay, and only then has to see whether this one is excited.
    pub fn hazard(&mut self, state: &mut State) -> Result<Option<f64>, Error> {
        let next = self.script.channels.get(self.channel);
        let end = next.map_or(self.script.gates.len(), |&(_, _, before)| before);
        for gate in &self.script.gates[std::mem::replace(&mut self.gate, end)..end] {
            state.push(gate.clone())?;
        }
        let Some(&(channel, wire, _)) = next else { return Ok(None) };
        Ok(Some(match (channel, self.asked) {
            (Channel::Pauli([x, y, z]), 0) => x + y + z,
            (Channel::Pauli([x, y, z]), 1) => x / (x + y + z),
            (Channel::Pauli([_, y, z]), _) => y / (y + z),
            (Channel::Damping(decay), 0) => decay,
            (Channel::Damping(_), _) => {
                state.settle()?;
                state.chain.chances(state.site(wire))?[1]
            }
        }))
    }

    pub fn resolve(&mut self, state: &mut State, yes: bool) -> Result<(), Error> {
        let (channel, wire, _) = self.script.channels[self.channel];
        match (channel, self.asked, yes) {
            (_, 0, true) | (Channel::Pauli(_), 1, false) => {
                self.asked += 1;
                return Ok(());
            }
            (Channel::Pauli(_), 0, false) => {}
            (Channel::Pauli(_), asked, _) => {
                let error = [Pauli::X, Pauli::Y, Pauli::Z][asked - usize::from(yes)];
                state.push(Block::single(wire, matrix(error), true))?;
            }
            (Channel::Damping(_), _, true) => {
                state.collapse(wire, true)?;
                state.flip(wire);
            }
            (Channel::Damping(decay), _, false) => {
                let fade = Matrix::diagonal([1.0, (1.0 - decay).sqrt()].map(Into::into));
                state.push(Block::single(wire, fade, false))?;
            }
        }
        (self.channel, self.asked) = (self.channel + 1, 0);
        Ok(())
    }
}

pub(super) fn matrix(pauli: Pauli) -> Matrix<2> {
    let (zero, one, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
    match pauli {
        Pauli::X => Matrix::X,
        Pauli::Y => Matrix([[zero, -i], [i, zero]]),
        Pauli::Z => Matrix::diagonal([one, -one]),
    }
}
