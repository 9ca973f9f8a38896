//! The protocol from end to end, and what it costs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::blocks::{Blocks, PANEL, adjoint, both, half, product, product_work, transpose};
use crate::evolution::{EIGH_PRODUCTS, Hamiltonian, Spectrum};
use crate::sides::{COUPLING_WORK, Sides};
use crate::signal::{Probes, Reduced};
use crate::work::{self, Meter, Progress};
use crate::{Ensemble, Error, trotter};

/// Beyond this J·t, rounding leaves a phase fewer than four digits.
const MAX_PHASE: f64 = 1e12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    #[default]
    Fermionic,
    Qubit,
}

impl Model {
    pub fn default_beta(self) -> f64 {
        match self {
            Self::Fermionic => 3.0,
            Self::Qubit => 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    #[default]
    Exact,
    Trotter,
}

#[derive(Clone, Debug)]
pub struct Protocol {
    pub ensemble: Ensemble,
    pub seed: u64,
    /// J.
    pub coupling: f64,
    pub model: Model,
    pub beta: f64,
    pub t0: f64,
    pub with_message: bool,
    pub backend: Backend,
    /// The Trotter steps in each evolution: at least 1.
    pub steps: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub bytes: u64,
    /// Floating-point operations, roughly.
    pub operations: f64,
}

impl Protocol {
    /// Refuses what has no meaningful result. `name` is the argument that holds `times`.
    pub fn check(&self, name: &'static str, times: &[f64]) -> Result<(), Error> {
        if self.beta < 0.0 {
            let problem = format!("must be 0 or more, not {:?}", self.beta);
            return Err(Error::Argument { name: "beta", problem });
        }
        let mut named = [("t0", self.t0)].into_iter().chain(times.iter().map(|&time| (name, time)));
        let Some((name, time)) = named.find(|(_, time)| (time * self.coupling).abs() > MAX_PHASE)
        else {
            return Ok(());
        };
        let problem = format!(
            "{time:?} times J = {:?} is beyond {MAX_PHASE:e}, where rounding swamps the phases; \
             use a shorter time or a smaller J",
            self.coupling
        );
        Err(Error::Argument { name, problem })
    }

    /// The mutual information of P and R0 in nats: for each μ, a value for each t1.
    pub fn information(
        &self,
        mus: &[f64],
        times: &[f64],
        progress: Progress,
    ) -> Result<Vec<Vec<f64>>, Error> {
        if !self.with_message {
            // Nothing ever acts on P or Q, so P shares nothing with R0.
            return Ok(vec![vec![0.0; times.len()]; mus.len()]);
        }
        let meter = &Meter::start(progress, self.cost(mus.len(), times.len()).operations)?;
        let times: Vec<_> = times.iter().map(|time| time * self.coupling.abs()).collect();
        let hamiltonian = Hamiltonian::new(&self.ensemble, self.seed, self.coupling);
        let spectrum = self.needs_spectrum().then(|| hamiltonian.spectrum(meter)).transpose()?;
        let run = Run { protocol: self, hamiltonian, spectrum, meter };
        let basis = run.spectrum.as_ref().filter(|_| self.sweeps(mus.len(), times.len()));
        let states = run.reduced(mus, basis)?;
        let curves = match basis {
            Some(basis) => {
                Probes::before(&basis.vectors, meter)?.sweep(&states, basis, &times, meter)?
            }
            None => run.point_by_point(&states, times)?,
        };
        meter.finish().map(|()| curves)
    }

    /// What [`Self::information`] takes for this many values of μ and of t1.
    pub fn cost(&self, n_mus: usize, n_times: usize) -> Cost {
        if !self.with_message {
            return Cost::default();
        }
        let (size, mus, times) = (self.size(), n_mus as f64, n_times as f64);
        let (unit, entries) = (product_work(size), (size * size) as f64);
        let spectrum = if self.needs_spectrum() { 2.0 * EIGH_PRODUCTS } else { 0.0 };
        let thermal = if self.beta > 0.0 { 6.0 } else { 0.0 };
        let coupling = 4.0 * self.ensemble.n_qubits() as f64 * COUPLING_WORK * entries;
        let shared = (spectrum + thermal + 6.0) * unit
            + self.propagator_work()
            + mus * (coupling + 12.0 * unit);
        let (points, point_entries) = if self.sweeps(n_mus, n_times) {
            ((8.0 * mus + 2.0) * unit + 64.0 * mus * times * entries, 5.0 * times * size as f64)
        } else {
            let at_once = if size > PANEL { 1 } else { work::threads().min(n_times) };
            (times * self.point_work(), 10.0 * entries * (at_once - 1) as f64)
        };
        let bytes = 16.0 * ((20.0 + 6.0 * mus) * entries + point_entries);
        Cost { bytes: bytes as u64, operations: shared + points }
    }

    fn size(&self) -> usize {
        1 << (self.ensemble.n_qubits() - 1)
    }

    fn needs_spectrum(&self) -> bool {
        self.backend == Backend::Exact || self.beta > 0.0
    }

    /// Whether moving the states to the eigenbasis is less work than a propagator for each time.
    fn sweeps(&self, n_mus: usize, n_times: usize) -> bool {
        self.backend == Backend::Exact && n_times > 2 * n_mus
    }

    fn propagator_work(&self) -> f64 {
        2.0 * match self.backend {
            Backend::Exact => product_work(self.size()),
            Backend::Trotter => trotter::plan(self.size(), self.ensemble.k_terms, self.steps).2,
        }
    }

    fn point_work(&self) -> f64 {
        self.propagator_work() + 2.0 * product_work(self.size())
    }
}

/// A protocol under way. Its times are in units of 1/|J|.
struct Run<'a> {
    protocol: &'a Protocol,
    hamiltonian: Hamiltonian,
    spectrum: Option<Spectrum>,
    meter: &'a Meter<'a>,
}

impl Run<'_> {
    fn propagator(&self, time: f64) -> Result<Blocks, Error> {
        match (self.protocol.backend, &self.spectrum) {
            (Backend::Exact, Some(spectrum)) => spectrum.propagator(time, self.meter),
            _ => trotter::propagator(&self.hamiltonian, time, self.protocol.steps, self.meter),
        }
    }

    /// The state of P and R after the coupling, for each μ. R is in the eigenbasis, if one is given.
    fn reduced(&self, mus: &[f64], basis: Option<&Spectrum>) -> Result<Vec<Reduced>, Error> {
        let (&Protocol { model, beta, t0, coupling, .. }, meter) = (self.protocol, self.meter);
        let sides = Sides::new(model, self.protocol.ensemble.n_qubits());
        let double = match &self.spectrum {
            Some(spectrum) if beta > 0.0 => {
                sides.thermal(spectrum, beta * coupling.abs(), meter)?
            }
            _ => sides.hottest(),
        };
        // The message touches only L, so R's evolution can come first, where it undoes a rewind.
        let forward = self.propagator(t0 * coupling.abs())?;
        let before = both(|left| match model {
            Model::Fermionic => {
                product(adjoint(forward[left].view()).view(), double[left].view(), meter)
            }
            Model::Qubit => {
                product(double[left].view(), transpose(forward[left].view()).view(), meter)
            }
        })?;
        drop(double);

        let mut states: Vec<_> =
            mus.iter().map(|_| Reduced::zeros(self.hamiltonian.size)).collect();
        for q in 0..2 {
            // The swap hands Q the value q of L0, and L0 the value p of P.
            let sent = both(|p| {
                both(|left| {
                    let columns = half(forward[left].t(), p).reversed_axes();
                    product(columns, half(before[left ^ p ^ q].view(), q), meter)
                })
            })?;
            for (state, &mu) in states.iter_mut().zip(mus) {
                let mut coupled = sent.clone();
                let total = sides.parity() ^ q;
                for (p, blocks) in coupled.iter_mut().enumerate() {
                    sides.couple(blocks, total ^ p, mu, meter)?;
                }
                for (left, right) in [(0, total), (1, total ^ 1)] {
                    let parts = both(|p| {
                        let part = std::mem::take(&mut coupled[p][left]);
                        let Some(basis) = basis else { return Ok(part) };
                        let bras = basis.vectors[right ^ p].mapv(|entry| entry.conj());
                        product(part.view(), bras.view(), meter)
                    })?;
                    state.absorb(&parts, [left, right], model, meter)?;
                }
            }
        }
        Ok(states)
    }

    fn point_by_point(&self, states: &[Reduced], times: Vec<f64>) -> Result<Vec<Vec<f64>>, Error> {
        let point = |time| -> Result<Vec<f64>, Error> {
            let probes = Probes::before(&self.propagator(time)?, self.meter)?;
            Ok(states.iter().map(|state| probes.read(state)).collect())
        };
        // Large points take turns, to bound the memory. The threads share each one's products.
        let points = if self.hamiltonian.size > PANEL {
            times.into_iter().map(point).collect()
        } else {
            work::map(times, self.protocol.point_work(), &point)
        }?;
        Ok((0..states.len()).map(|mu| points.iter().map(|point| point[mu]).collect()).collect())
    }
}
