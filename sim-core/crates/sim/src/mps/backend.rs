//! The matrix product state as a [`Backend`].

use super::chain::Bounds;
use super::errors::{Reader, Script};
use super::search::{Found, search};
use super::state::State;
use super::table::Table;
use super::{observe, sample};
use crate::meter::Meter;
use crate::walk::{Backend, Bits, NEGLIGIBLE, Program, Random, Segment};
use crate::{Error, MAX_LISTED_QUBITS, Noise, Observable, rank};
use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::rc::Rc;

/// The scripts that are kept are for at most this many gates in all.
pub(super) const KEPT_GATES: usize = 1 << 16;
/// The widest search for an exact distribution, in prefixes and in entries of their vectors.
const MOST_PREFIXES: usize = 1 << 16;
pub(super) const MOST_ENTRIES: usize = 1 << 20;

pub(super) struct Mps<'a> {
    program: &'a Program<'a>,
    noise: &'a Noise,
    bounds: &'a Bounds<'a>,
    /// Looking at a state moves its centre.
    state: RefCell<State<'a>>,
    reader: Reader,
    /// By segment.
    scripts: HashMap<usize, Rc<Script>>,
    kept_gates: usize,
    /// The share of the run's progress that each finished shot is.
    pub share_per_shot: f64,
    /// If present, the last observable stands for the fidelity with this state.
    pub ideal: Option<State<'a>>,
}

impl<'a> Mps<'a> {
    pub fn new(program: &'a Program<'a>, noise: &'a Noise, bounds: &'a Bounds<'a>) -> Self {
        Self {
            program,
            noise,
            bounds,
            state: RefCell::new(State::new(program.n_wires(), bounds)),
            reader: Reader::default(),
            scripts: HashMap::new(),
            kept_gates: 0,
            share_per_shot: 0.0,
            ideal: None,
        }
    }

    pub fn settled(&self) -> Result<RefMut<'_, State<'a>>, Error> {
        let mut state = self.state.borrow_mut();
        state.settle()?;
        Ok(state)
    }

    fn script(&mut self, segment: &Segment) -> Rc<Script> {
        if let Some(script) = segment.id.and_then(|id| self.scripts.get(&id)) {
            return Rc::clone(script);
        }
        let script = Rc::new(Script::new(segment, self.program, self.noise));
        if let Some(id) = segment.id.filter(|_| self.kept_gates < KEPT_GATES) {
            self.kept_gates += segment.gates.len();
            self.scripts.insert(id, Rc::clone(&script));
        }
        script
    }

    /// Searches with ever wider beams until `finish` has an answer.
    fn exhaust<T>(
        &self,
        wires: &[usize],
        floor: f64,
        finish: impl Fn(Found) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        let mut state = self.settled()?;
        let (bits, bond) =
            (state.bits(wires.iter().copied().enumerate()), state.chain.widest_bond());
        let entries = if wires.len() < bits.len() { bond * bond } else { bond };
        let most = (MOST_ENTRIES / entries).clamp(1, MOST_PREFIXES);
        let mut beam = most.min(1024);
        loop {
            if let Some(answer) =
                finish(search(&mut state.chain, &bits, wires.len(), beam, floor)?)?
            {
                return Ok(answer);
            }
            if beam == most {
                let limit = format!("{most} partial outcomes of this matrix product state");
                return Err(Error::TooManyBranches { limit });
            }
            beam = most.min(8 * beam);
        }
    }
}

impl<'a> Backend for Mps<'a> {
    type Saved = (State<'a>, Reader);
    type Outcome = Bits;

    fn meter(&self) -> &Meter<'_> {
        self.bounds.meter
    }

    fn restart(&mut self) {
        *self.state.get_mut() = State::new(self.program.n_wires(), self.bounds);
        self.reader = Reader::default();
    }

    fn apply(&mut self, segment: &Segment, share: f64) -> Result<(), Error> {
        let script = self.script(segment);
        if self.noise.follows_gates() {
            self.reader = Reader::new(script);
            return Ok(());
        }
        self.state.get_mut().apply(&script.gates, share)
    }

    fn hazard(&mut self) -> Result<Option<f64>, Error> {
        self.reader.hazard(self.state.get_mut())
    }

    fn resolve(&mut self, happens: bool) -> Result<(), Error> {
        self.reader.resolve(self.state.get_mut(), happens)
    }

    fn readout(&self, qubit: usize, bit: usize) -> [f64; 2] {
        self.noise.readout(qubit, bit)
    }

    fn chances(&self, wire: usize) -> Result<[f64; 2], Error> {
        let mut state = self.settled()?;
        let site = state.site(wire);
        state.chain.chances(site)
    }

    fn collapse(&mut self, wire: usize, outcome: bool, _: f64) -> Result<(), Error> {
        self.state.get_mut().collapse(wire, outcome)
    }

    fn clear(&mut self, wire: usize) {
        let state = self.state.get_mut();
        if state.chain.weights(state.site(wire))[0] == 0.0 {
            state.flip(wire);
        }
    }

    fn sample(
        &self,
        wires: &[usize],
        shots: u64,
        random: &mut Random,
    ) -> Result<Vec<(Bits, u64)>, Error> {
        let mut state = self.settled()?;
        let bits = state.bits(wires.iter().copied().enumerate());
        let counts = sample::sample(&mut state.chain, &bits, wires.len(), shots, random)?;
        self.meter().advance(0, self.share_per_shot * shots as f64)?;
        Ok(counts)
    }

    fn for_each_chance(
        &self,
        wires: &[usize],
        mut visit: impl FnMut(Bits, f64),
    ) -> Result<(), Error> {
        let all = self.exhaust(wires, 1e-20, |found| Ok((found.missed == 0.0).then_some(found)))?;
        all.outcomes.into_iter().for_each(|(outcome, chance)| visit(outcome, chance));
        Ok(())
    }

    fn likeliest(&self, wires: &[usize], top_k: usize) -> Result<Vec<(Bits, f64)>, Error> {
        let noise = self.noise();
        if self.program.n_wires() > MAX_LISTED_QUBITS {
            return self.exhaust(wires, NEGLIGIBLE, |found| {
                let (top, is_proven) = found.top(top_k, noise)?;
                Ok(is_proven.then_some(top))
            });
        }
        let mut state = self.settled()?;
        let bits = state.bits(wires.iter().copied().enumerate());
        let chances = Table::new(&mut state.chain, &bits)?.chances(wires.len())?;
        let top = rank::heaviest(top_k, NEGLIGIBLE, noise, |ranking| {
            (0..).zip(&chances).for_each(|(number, &chance)| ranking.offer(&number, chance));
            self.meter().work(chances.len() / 4)
        })?;
        let widen = |(number, chance)| (Bits([number].into_iter().collect()), chance);
        Ok(top.into_iter().map(widen).collect())
    }

    fn expectations(&self, observables: &[Observable]) -> Result<Vec<f64>, Error> {
        let mut state = self.settled()?;
        let own = observables.len() - usize::from(self.ideal.is_some());
        let mut values = observe::expectations(&mut state, self.program, &observables[..own])?;
        if let Some(ideal) = &self.ideal {
            state.arrange(&ideal.sites())?;
            values.push(observe::fidelity(&ideal.chain, &state.chain)?);
        }
        Ok(values)
    }

    fn saved_bytes(&self) -> u64 {
        self.state.borrow().chain.bytes()
    }

    fn save(&self) -> Result<Self::Saved, Error> {
        let state = self.settled()?;
        self.meter().work(state.chain.bytes() as usize / 32)?;
        Ok((state.clone(), self.reader.clone()))
    }

    fn restore(&mut self, (state, reader): &Self::Saved) -> Result<(), Error> {
        self.state.get_mut().clone_from(state);
        self.reader.clone_from(reader);
        Ok(())
    }

    fn noise(&self) -> f64 {
        self.state.borrow().chain.noise()
    }

    fn fingerprint(&self) -> Result<f64, Error> {
        observe::fingerprint(&*self.settled()?)
    }

    fn equals(&self, (other, _): &Self::Saved) -> Result<bool, Error> {
        let state = self.settled()?;
        Ok(state.sites() == other.sites()
            && observe::infidelity(state.chain.clone(), other.chain.clone())?
                <= state.chain.noise().max(other.chain.noise()))
    }
}
