//! The backward pass that gives every noise channel its symptoms.

use ketlab_stim::{Action, Circuit, Instruction, Item, Pauli, Target};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::limits::{Meter, check_size};
use crate::model::{Channels, Model};
use crate::noise::{Kind, Noise};
use crate::sensitivity::Sensitivity;
use crate::symptom::{OBSERVABLE, Symptom};

impl Model {
    /// Refuses a circuit that is too large, looks back past its first measurement, or has a
    /// detector or observable that is random without noise.
    pub fn new(circuit: &Circuit, go_on: &dyn Fn() -> bool) -> Result<Self, Error> {
        let counts = circuit.counts();
        check_size(&counts)?;
        let mut pass = Pass {
            state: Sensitivity::new(counts.qubits, counts.measurements as u32, Meter::new(go_on)),
            channels: Channels::default(),
            detectors_left: counts.detectors as usize,
            detector_lines: vec![0; counts.detectors as usize],
            observable_lines: FxHashMap::default(),
            links: Vec::new(),
        };
        pass.undo_block(circuit)?;
        // An ELSE with no E before it starts a chain.
        pass.close_chain(0)?;
        if let Some((qubit, id)) = pass.state.random_at_start() {
            let cause = format!("the start of the circuit, where qubit {qubit} is in |0>");
            return Err(pass.random(id, &cause));
        }
        let (detectors, observables) = (counts.detectors as usize, counts.observables as usize);
        Ok(Self { channels: pass.channels, detectors, observables })
    }
}

struct Pass<'a> {
    state: Sensitivity<'a>,
    channels: Channels,
    detectors_left: usize,
    detector_lines: Vec<usize>,
    observable_lines: FxHashMap<u32, usize>,
    /// The links, last first, of a chain whose `E` is still to come.
    links: Vec<(f64, Symptom)>,
}

fn factor(target: Target) -> Option<(u32, Pauli)> {
    match target {
        Target::Pauli { pauli, qubit, .. } => Some((qubit, pauli)),
        _ => None,
    }
}

fn qubits_backwards(instruction: &Instruction) -> impl Iterator<Item = u32> {
    instruction.targets.iter().rev().filter_map(|target| target.qubit())
}

fn pairs_backwards(instruction: &Instruction) -> impl Iterator<Item = [u32; 2]> {
    instruction
        .targets
        .rchunks_exact(2)
        .filter_map(|pair| Some([pair[0].qubit()?, pair[1].qubit()?]))
}

fn products_backwards(instruction: &Instruction) -> impl Iterator<Item = Vec<(u32, Pauli)>> {
    instruction.products().collect::<Vec<_>>().into_iter().rev()
}

impl Pass<'_> {
    fn undo_block(&mut self, block: &Circuit) -> Result<(), Error> {
        self.state.meter.work(1)?;
        block.items.iter().rev().try_for_each(|item| match item {
            Item::Instruction(instruction) => self.undo(instruction),
            Item::Repeat { count, body, .. } => (0..*count).try_for_each(|_| self.undo_block(body)),
        })
    }

    fn undo(&mut self, instruction: &Instruction) -> Result<(), Error> {
        let line = instruction.line;
        self.state.meter.work(1 + instruction.targets.len())?;
        match instruction.gate.action {
            Action::Clifford1 { images } => {
                qubits_backwards(instruction).try_for_each(|q| self.state.undo_gate(&[q], &images))
            }
            Action::Clifford2 { images } => {
                let mut pairs = instruction.targets.rchunks_exact(2);
                pairs.try_for_each(|pair| self.undo_pair(pair, images, line))
            }
            Action::PhaseProduct => products_backwards(instruction).try_for_each(|product| {
                let symptom = self.state.of(&product)?;
                self.state.watch(&product, &symptom)
            }),
            Action::Reset(basis) => {
                qubits_backwards(instruction).try_for_each(|q| self.undo_reset(q, basis, line))
            }
            Action::Measure { basis, reset } => {
                let noise = self.noise(Kind::Flip, instruction);
                qubits_backwards(instruction).try_for_each(|q| {
                    if reset {
                        self.undo_reset(q, basis, line)?;
                    }
                    self.undo_measurement(&[(q, basis)], noise, line)
                })
            }
            Action::MeasurePair(basis) => {
                let products = pairs_backwards(instruction).map(|pair| pair.map(|q| (q, basis)));
                self.undo_measurements(instruction, products)
            }
            Action::MeasureProduct => {
                self.undo_measurements(instruction, products_backwards(instruction))
            }
            Action::Pad => {
                self.undo_measurements(instruction, instruction.targets.iter().map(|_| []))
            }
            Action::PauliError(pauli) => {
                let noise = self.noise(Kind::Flip, instruction);
                qubits_backwards(instruction).try_for_each(|q| {
                    let symptom = self.state.of(&[(q, pauli)])?;
                    self.add(noise, &[&symptom])
                })
            }
            Action::Depolarize1 => self.undo_channels(Kind::Depolarize1, instruction),
            Action::Depolarize2 => self.undo_channels(Kind::Depolarize2, instruction),
            Action::PauliChannel1 => self.undo_channels(Kind::Pauli1, instruction),
            Action::PauliChannel2 => self.undo_channels(Kind::Pauli2, instruction),
            Action::HeraldedErase => self.undo_channels(Kind::Erase, instruction),
            Action::HeraldedPauliChannel1 => self.undo_channels(Kind::HeraldedPauli, instruction),
            Action::ElseCorrelated => self.add_link(instruction),
            Action::Correlated => self.add_link(instruction).and_then(|()| self.close_chain(line)),
            Action::Detector => {
                self.detectors_left -= 1;
                self.detector_lines[self.detectors_left] = line;
                self.include(self.detectors_left as u32, instruction)
            }
            Action::Observable => {
                let index = instruction.args[0] as u32;
                self.observable_lines.insert(index, line);
                self.include(OBSERVABLE + index, instruction)
            }
            Action::Annotation => Ok(()),
        }
    }

    fn undo_pair(&mut self, pair: &[Target], images: [u8; 4], line: usize) -> Result<(), Error> {
        // A wrong control bit acts as an X on the control: the target gets its share of X's image.
        let (back, q, share) = match (&pair[0], &pair[1]) {
            (&Target::Qubit { qubit: a, .. }, &Target::Qubit { qubit: b, .. }) => {
                return self.state.undo_gate(&[a, b], &images);
            }
            (&Target::Record(back), &Target::Qubit { qubit, .. }) => (back, qubit, images[0] >> 2),
            (&Target::Qubit { qubit, .. }, &Target::Record(back)) => (back, qubit, images[2] & 3),
            _ => {
                return pair.iter().try_for_each(|target| match *target {
                    Target::Record(back) => self.state.watch_record(back, &[], line),
                    _ => Ok(()),
                });
            }
        };
        let symptom =
            self.state.of(&[(q, [Pauli::X, Pauli::Z, Pauli::Y][usize::from(share) - 1])])?;
        self.state.watch_record(back, &symptom, line)
    }

    fn undo_reset(&mut self, qubit: u32, basis: Pauli, line: usize) -> Result<(), Error> {
        self.check_fixed(&[(qubit, basis)], "reset", line)?;
        self.state.clear(qubit)
    }

    fn undo_measurements(
        &mut self,
        instruction: &Instruction,
        mut products: impl Iterator<Item = impl AsRef<[(u32, Pauli)]>>,
    ) -> Result<(), Error> {
        let noise = self.noise(Kind::Flip, instruction);
        products.try_for_each(|product| {
            self.undo_measurement(product.as_ref(), noise, instruction.line)
        })
    }

    fn undo_measurement(
        &mut self,
        product: &[(u32, Pauli)],
        noise: Option<u32>,
        line: usize,
    ) -> Result<(), Error> {
        self.check_fixed(product, "measurement", line)?;
        let record = self.state.take_record();
        self.add(noise, &[&record])?;
        self.state.watch(product, &record)
    }

    /// Just after a reset or measurement, its own Pauli product does nothing to the state.
    /// Whatever that product would flip therefore has no fixed value.
    fn check_fixed(
        &mut self,
        product: &[(u32, Pauli)],
        event: &str,
        line: usize,
    ) -> Result<(), Error> {
        let Some(&id) = self.state.of(product)?.first() else { return Ok(()) };
        let mut culprit = product[0];
        for &factor in product {
            if self.state.of(&[factor])?.contains(&id) {
                culprit = factor;
                break;
            }
        }
        let (qubit, basis) = culprit;
        let joint = if product.len() > 1 { "joint " } else { "" };
        Err(self.random(
            id,
            &format!("the {joint}{event} of qubit {qubit} in the {basis:?} basis on line {line}"),
        ))
    }

    fn random(&self, id: u32, cause: &str) -> Error {
        let (name, line) = match id.checked_sub(OBSERVABLE) {
            Some(index) => (format!("observable L{index}"), self.observable_lines[&index]),
            None => (format!("detector D{id}"), self.detector_lines[id as usize]),
        };
        let explanation = format!(
            "{name} on line {line} is random even without noise: it anticommutes with {cause}; \
             look for a missing gate, a wrong basis or a wrong record between the two"
        );
        Error::Random { line, explanation }
    }

    fn include(&mut self, id: u32, instruction: &Instruction) -> Result<(), Error> {
        instruction.targets.iter().try_for_each(|target| match *target {
            Target::Record(back) => self.state.watch_record(back, &[id], instruction.line),
            _ => self.state.watch(factor(*target).as_slice(), &[id]),
        })
    }

    /// The number of an instruction's noise, unless it has none.
    fn noise(&mut self, kind: Kind, instruction: &Instruction) -> Option<u32> {
        let Instruction { args, line, .. } = instruction;
        args.iter()
            .any(|&p| p > 0.0)
            .then(|| self.channels.number(Noise::new(kind, args.iter().copied()), *line))
    }

    fn add(&mut self, noise: Option<u32>, parts: &[&[u32]]) -> Result<(), Error> {
        let bytes = self.channels.add(noise, parts);
        self.state.meter.hold(bytes)
    }

    fn undo_channels(&mut self, kind: Kind, instruction: &Instruction) -> Result<(), Error> {
        let noise = self.noise(kind, instruction);
        if matches!(kind, Kind::Depolarize2 | Kind::Pauli2) {
            return pairs_backwards(instruction).try_for_each(|pair| {
                let bytes =
                    self.channels.add(noise, pair.map(|q| self.state.parts(q)).as_flattened());
                self.state.meter.hold(bytes)
            });
        }
        qubits_backwards(instruction).try_for_each(|q| {
            let herald =
                matches!(kind, Kind::Erase | Kind::HeraldedPauli).then(|| self.state.take_record());
            let [x, z] = self.state.parts(q);
            let bytes = match herald {
                Some(herald) => self.channels.add(noise, &[x, z, &herald]),
                None => self.channels.add(noise, &[x, z]),
            };
            self.state.meter.hold(bytes)
        })
    }

    fn add_link(&mut self, instruction: &Instruction) -> Result<(), Error> {
        let symptom = self.state.of(&instruction
            .targets
            .iter()
            .copied()
            .filter_map(factor)
            .collect::<Vec<_>>())?;
        self.state.meter.hold(link_bytes(&symptom))?;
        self.links.push((instruction.args[0], symptom));
        Ok(())
    }

    fn close_chain(&mut self, line: usize) -> Result<(), Error> {
        let links = std::mem::take(&mut self.links);
        self.state.meter.release(links.iter().map(|link| link_bytes(&link.1)).sum());
        let noise = self
            .channels
            .number(Noise::new(Kind::Chain, links.iter().rev().map(|link| link.0)), line);
        self.add(Some(noise), &links.iter().rev().map(|link| &*link.1).collect::<Vec<_>>())
    }
}

fn link_bytes(symptom: &[u32]) -> usize {
    128 + 8 * symptom.len()
}
