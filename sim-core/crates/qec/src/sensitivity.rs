//! What an error would flip if it struck at the present point of a backward pass.

use ketlab_stim::Pauli;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::limits::Meter;
use crate::symptom::{Symptom, xor};

pub(crate) struct Sensitivity<'a> {
    /// Where each qubit's pair starts in `flips`. Qubits not yet met share the empty pair at 0.
    places: Vec<u32>,
    /// The symptoms of an X error and of a Z error, for each qubit met.
    flips: Vec<Symptom>,
    /// The symptoms of a wrong result, for the measurements that something later reads.
    records: FxHashMap<u32, Symptom>,
    /// How many measurements come before this point.
    pub measurements: u32,
    pub meter: Meter<'a>,
}

const RECORD_BYTES: usize = 128;

impl<'a> Sensitivity<'a> {
    pub fn new(qubits: u32, measurements: u32, meter: Meter<'a>) -> Self {
        let (places, flips) = (vec![0; qubits as usize], vec![Symptom::new(); 2]);
        Self { places, flips, records: FxHashMap::default(), measurements, meter }
    }

    /// The symptoms of X and of Z on `qubit`.
    pub fn parts(&self, qubit: u32) -> [&[u32]; 2] {
        let place = self.places[qubit as usize] as usize;
        [&self.flips[place], &self.flips[place + 1]]
    }

    fn set(&mut self, qubit: u32, part: usize, symptom: Symptom) -> Result<(), Error> {
        let place = &mut self.places[qubit as usize];
        if *place == 0 {
            *place = self.flips.len() as u32;
            self.flips.resize(self.flips.len() + 2, Symptom::new());
        }
        replace(&mut self.flips[*place as usize + part], symptom, &mut self.meter)
    }

    /// The symptom of a product of Pauli errors.
    pub fn of(&mut self, product: &[(u32, Pauli)]) -> Result<Symptom, Error> {
        let mut all = Symptom::new();
        for &(qubit, pauli) in product {
            let [x, z] = self.parts(qubit);
            match pauli {
                Pauli::X => all.extend_from_slice(x),
                Pauli::Y => all.extend(xor(x, z)),
                Pauli::Z => all.extend_from_slice(z),
            }
        }
        self.meter.work(all.len())?;
        if product.len() > 1 {
            all.sort_unstable();
            let odd = all.chunk_by(u32::eq).filter(|run| run.len() % 2 == 1);
            return Ok(odd.map(|run| run[0]).collect());
        }
        Ok(all)
    }

    /// Adds `symptom` to every error that anticommutes with `product`.
    pub fn watch(&mut self, product: &[(u32, Pauli)], symptom: &[u32]) -> Result<(), Error> {
        for &(qubit, pauli) in product {
            for (part, commuting) in [Pauli::X, Pauli::Z].into_iter().enumerate() {
                if pauli != commuting {
                    self.set(qubit, part, xor(self.parts(qubit)[part], symptom))?;
                }
            }
        }
        Ok(())
    }

    /// Steps back over a gate: an error before it flips what its image flips after it.
    pub fn undo_gate(&mut self, qubits: &[u32], images: &[u8]) -> Result<(), Error> {
        let mut changed: [Option<Symptom>; 4] = Default::default();
        for (k, &image) in images.iter().enumerate().filter(|&(k, &image)| image != 1 << k) {
            let bits = (0..images.len()).filter(|bit| image >> bit & 1 == 1);
            let mut parts = bits.map(|bit| self.parts(qubits[bit / 2])[bit % 2]);
            let two = xor(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            changed[k] = Some(parts.fold(two, |sum, part| xor(&sum, part)));
        }
        for (k, symptom) in changed.iter_mut().enumerate() {
            if let Some(symptom) = symptom.take() {
                self.set(qubits[k / 2], k % 2, symptom)?;
            }
        }
        Ok(())
    }

    pub fn clear(&mut self, qubit: u32) -> Result<(), Error> {
        (0..2).try_for_each(|part| self.set(qubit, part, Symptom::new()))
    }

    /// Adds `symptom` to a wrong result of `rec[-back]`, which `line` reads.
    pub fn watch_record(&mut self, back: u32, symptom: &[u32], line: usize) -> Result<(), Error> {
        let Some(index) = self.measurements.checked_sub(back).filter(|_| back > 0) else {
            let message = format!(
                "a target looks back {back} in the measurement record, which holds only {} here",
                self.measurements
            );
            return Err(Error::Refused { line: Some(line), message });
        };
        let before = self.records.len();
        let record = self.records.entry(index).or_default();
        replace(record, xor(record, symptom), &mut self.meter)?;
        self.meter.hold(RECORD_BYTES * (self.records.len() - before))
    }

    /// Steps back over one result, and gives the symptom of its being wrong.
    pub fn take_record(&mut self) -> Symptom {
        self.measurements -= 1;
        let record = self.records.remove(&self.measurements);
        record
            .inspect(|record| self.meter.release(RECORD_BYTES + 8 * record.len()))
            .unwrap_or_default()
    }

    /// A qubit whose initial |0> leaves something random, with the detector or observable.
    pub fn random_at_start(&self) -> Option<(u32, u32)> {
        (0..self.places.len() as u32)
            .find_map(|qubit| Some((qubit, *self.parts(qubit)[1].first()?)))
    }
}

fn replace(old: &mut Symptom, new: Symptom, meter: &mut Meter) -> Result<(), Error> {
    meter.release(8 * old.len());
    *old = new;
    meter.hold(8 * old.len())
}
