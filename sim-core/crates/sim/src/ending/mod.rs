//! What is the same for every engine: noise at the end, and readout error on final measurements.
//!
//! The engine runs without them. They act on its counts as chances that bits flip, and are folded into
//! its observables, so they are exact and cost little at any size.

mod fidelity;
mod finals;
mod flips;
mod squeeze;
pub(crate) mod tomography;

pub use flips::{MAX_NOISY_DISTRIBUTION_BITS, commonest};
pub(crate) use squeeze::Squeeze;

use crate::memory::{self, KEY_OVERHEAD, power_of_two};
use crate::meter::{Meter, stage};
use crate::walk::{Program, Random};
use crate::{
    Backend, DensityView, Distribution, Error, MAX_DENSITY_QUBITS, MAX_LISTED_QUBITS, MemoryNeed,
    Noise, NoisyState, Options, Progress, Run, dispatch, ideal,
};
use fidelity::Fidelity;
use finals::Finals;
use flips::{Flips, Tally};
use ketlab_circuit::Circuit;
use rand::SeedableRng;

/// A run, cut into what engines do and what is done after them.
pub(crate) struct Ending<'a> {
    circuit: &'a Circuit,
    options: &'a Options,
    noise: &'a Noise,
    squeeze: Squeeze,
    wires: usize,
    /// Whether one state, pure or mixed, comes before the final measurements.
    is_static: bool,
    /// Whether a density matrix is computed beside the engine's shots.
    has_density: bool,
    /// Whether the likeliest states have to come from the shots.
    counts_states: bool,
    finals: Finals,
}

impl<'a> Ending<'a> {
    /// `None` if the engine can do the whole run by itself.
    pub fn new(circuit: &'a Circuit, options: &'a Options) -> Option<Self> {
        let noise = options.noise.as_ref().unwrap_or(Noise::none());
        let (is_dense, qubits) = (options.backend == Backend::Dense, circuit.n_qubits());
        let observes_branches = !options.observables.is_empty() && circuit.is_dynamic();
        let wants_more = if noise.follows_gates() { !is_dense } else { options.entanglement_views };
        if noise.at_end.is_empty() && !noise.misreads() && !observes_branches && !wants_more {
            return None;
        }
        let wires = Program::new(circuit).n_wires();
        let is_static = !circuit.is_dynamic();
        let is_mixed = is_static && noise.mixes();
        let is_small = wires <= MAX_DENSITY_QUBITS && qubits <= MAX_LISTED_QUBITS;
        let has_density = is_mixed && is_small && !(is_dense && noise.at_end.is_empty());
        let counts_states = is_mixed && !is_small && !(is_dense && qubits < 64);

        let observed = options.observables.iter().filter(|_| !is_static).flat_map(|sum| &sum.terms);
        let observed = observed.flat_map(|term| &term.factors).map(|&(qubit, _)| qubit);
        let mut finals =
            Finals::new(circuit, observed.chain((0..qubits).filter(|_| counts_states)));
        if observes_branches {
            finals.collapse_for(&options.observables);
        }
        let squeeze = Squeeze::new(&noise.at_end);
        Some(Self {
            circuit,
            options,
            noise,
            squeeze,
            wires,
            is_static,
            has_density,
            counts_states,
            finals,
        })
    }

    /// Whether the counts differ from the engine's.
    fn flips_bits(&self) -> bool {
        !self.noise.at_end.is_empty() || self.noise.misreads()
    }

    /// If not, the engine gets the circuit as it is.
    fn rewrites(&self) -> bool {
        let observes_branches = !self.is_static && !self.options.observables.is_empty();
        self.flips_bits() || self.counts_states || observes_branches
    }

    fn engine_circuit(&self) -> &Circuit {
        if self.rewrites() { &self.finals.circuit } else { self.circuit }
    }

    /// The options of a run that reports nothing but counts.
    fn bare(&self, finals: &Finals) -> Options {
        let mut noise = Noise { at_end: Vec::new(), ..self.noise.clone() };
        noise.exact_bits = finals.bits.clone();
        if !finals.measures_earlier {
            noise.qubits.iter_mut().for_each(|qubit| qubit.readout = [0.0; 2]);
        }
        let Options { shots, seed, precision, memory_limit, backend, max_bond, .. } = *self.options;
        Options {
            shots,
            seed,
            precision,
            memory_limit: memory_limit.saturating_sub(self.bytes()),
            backend,
            max_bond,
            noise: (noise.follows_gates() || noise.misreads()).then_some(noise),
            ..Options::default()
        }
    }

    /// The options of the run that gives the shots, without the observables that are added here.
    fn sampling(&self) -> Options {
        let (options, bare) = (self.options, self.bare(&self.finals));
        if self.has_density {
            return bare;
        }
        Options {
            top_k: options.top_k,
            exact_distribution: options.exact_distribution && !self.rewrites(),
            state_views: options.state_views,
            entanglement_views: options.entanglement_views && self.noise.at_end.is_empty(),
            observables: options.observables.iter().map(|one| self.squeeze.fold(one)).collect(),
            ..bare
        }
    }

    fn density_options(&self) -> Options {
        let mut noise = self.noise.clone();
        noise.qubits.iter_mut().for_each(|qubit| qubit.readout = [0.0; 2]);
        let options = Options { shots: 1, exact_distribution: false, ..self.options.clone() };
        Options { backend: Backend::Dense, noise: Some(noise), ..options }
    }

    /// Of the tallies and tables that are kept beside the engine's.
    fn bytes(&self) -> u64 {
        let Finals { width, bits, readings, measures_earlier, .. } = &self.finals;
        let keys = |random_bits: usize, width: usize| {
            self.options.shots.min(power_of_two(random_bits)) * (width as u64 + KEY_OVERHEAD)
        };
        let random_bits = if *measures_earlier { *width } else { readings.len() };
        let outcomes = power_of_two(random_bits.min(MAX_NOISY_DISTRIBUTION_BITS));
        let exact = u64::from(self.options.exact_distribution) * outcomes * 2 * KEY_OVERHEAD;
        let states = u64::from(self.counts_states) * keys(bits.len(), bits.len());
        u64::from(self.rewrites()) * (keys(random_bits, *width) + states + exact)
    }

    pub fn memory_need(&self) -> MemoryNeed {
        let exact_distribution = self.options.exact_distribution;
        let options = Options { exact_distribution, ..self.sampling() };
        let mut need = dispatch::memory_need(self.engine_circuit(), &options);
        if self.has_density {
            need = need.max(dispatch::memory_need(self.circuit, &self.density_options()));
        }
        let [least, ample] = [need.least, need.ample].map(|n| n.saturating_add(self.bytes()));
        MemoryNeed { least, ample }
    }

    pub fn run(&self, progress: Progress) -> Result<Run, Error> {
        let (options, mut sampling) = (self.options, self.sampling());
        self.check_memory()?;
        // Two more streams, far from the engine's and from each other.
        let [mut for_flips, mut for_fidelity] =
            [(); 2].map(|()| Random::seed_from_u64(options.seed));
        for_flips.long_jump();
        for_fidelity.jump();

        let is_apart = self.rewrites() || self.has_density;
        let start = if options.exact_distribution && is_apart { 0.4 } else { 0.0 };
        let distribution = (start > 0.0).then(|| self.distribution(&stage(progress, 0.0, start)));
        let distribution = distribution.transpose()?;

        let is_pure_before = self.is_static && !self.has_density && !self.noise.follows_gates();
        let viewed = self.circuit.n_qubits().min(DensityView::MAX_QUBITS);
        if is_pure_before && options.entanglement_views {
            let probes = tomography::probes(viewed).map(|probe| self.squeeze.fold(&probe));
            sampling.observables.extend(probes);
        }
        let first_probe = sampling.observables.len();
        let fidelity = (is_pure_before && self.noise.mixes()).then(|| {
            Fidelity::new(self.squeeze, self.circuit.n_qubits(), self.samples(), &mut for_fidelity)
        });
        sampling.observables.extend(fidelity.iter().flat_map(|one| one.probes.iter().cloned()));

        let (circuit, to_engine) = (self.engine_circuit(), stage(progress, start, 0.8));
        let mut run = if fidelity.is_some() && !self.counts_states {
            ideal::run_blurred(circuit, &sampling, Some(self.squeeze.flips()), &to_engine)?
        } else {
            dispatch::run(circuit, &sampling, &to_engine)?
        };
        run.distribution = distribution.or(run.distribution);

        let for_fidelity = run.expectations.split_off(first_probe);
        let for_view = run.expectations.split_off(first_probe.min(options.observables.len()));
        if !for_view.is_empty() {
            run.density = Some(tomography::view(viewed, &for_view));
        }
        if self.noise.mixes() {
            let views = run.state.take().and_then(|state| state.views);
            let bloch = views.map(|views| views.bloch).or(run.wide_bloch.take());
            run.top_states = None;
            if !self.noise.at_end.is_empty() && fidelity.is_none() {
                run.noisy = None;
            }
            if let Some(fidelity) = fidelity {
                let after =
                    |bloch: Vec<_>| bloch.into_iter().map(|v| self.squeeze.bloch(v)).collect();
                run.noisy = Some(NoisyState {
                    fidelity: fidelity.estimate(&for_fidelity),
                    bloch: bloch.map(after),
                    ..run.noisy.unwrap_or_default()
                });
            }
        }
        if self.has_density {
            let exact =
                dispatch::run(self.circuit, &self.density_options(), &stage(progress, 0.8, 0.9))?;
            (run.noisy, run.expectations, run.density) =
                (exact.noisy, exact.expectations, exact.density);
            if options.backend == Backend::Dense {
                run.method = exact.method;
            }
        }

        let to_flips = stage(progress, 0.9, 1.0);
        let meter = Meter::start(&to_flips)?;
        if self.rewrites() {
            let mut states = self.counts_states.then(Tally::default);
            let flips = Flips::new(&self.finals, self.noise, self.squeeze.flips());
            run.counts = flips.counts(run.counts, states.as_mut(), &mut for_flips, &meter)?;
            if let Some(states) = states {
                run.top_states = Some(commonest(&states.sorted(), options.top_k));
            }
        }
        meter.finish()?;
        Ok(run)
    }

    /// An engine's own refusal would name a limit that is short of the real one by our share.
    fn check_memory(&self) -> Result<(), Error> {
        let (needed, limit) = (self.memory_need().least, self.options.memory_limit);
        let state = memory::state_bytes(self.wires, self.options.precision);
        if needed <= limit || (self.options.backend == Backend::Dense && state > limit) {
            return Ok(());
        }
        let (shots, bits) = (self.options.shots, self.finals.width);
        Err(Error::TooManyShots { shots, bits, qubits: self.wires, needed, limit })
    }

    /// How many errors the fidelity is estimated from: as many as take a fraction of a second.
    fn samples(&self) -> usize {
        let affordable = match self.options.backend {
            Backend::Mps => 256,
            Backend::Stabilizer => 4096,
            Backend::Auto | Backend::Dense => (1 << 27) / power_of_two(self.wires),
        };
        (affordable as usize).min((1 << 21) / self.circuit.n_qubits().max(1)).clamp(32, 4096)
    }

    /// From a run of its own, which measures no more qubits than the keys show.
    fn distribution(&self, progress: Progress) -> Result<Distribution, Error> {
        let finals = Finals::new(self.circuit, []);
        let mut options = Options { shots: 1, exact_distribution: true, ..self.bare(&finals) };
        if self.has_density {
            options.backend = Backend::Dense;
        }
        let flips = Flips::new(&finals, self.noise, self.squeeze.flips());
        let (circuit, size) = if self.flips_bits() {
            (&finals.circuit, flips.outcomes_needed()?)
        } else {
            (self.circuit, self.options.top_k)
        };
        options.distribution_size = Some(size);
        let run = dispatch::run(circuit, &options, &stage(progress, 0.0, 0.9))?;
        let ideal = run.distribution.ok_or_else(|| {
            Error::Unsupported("this run has no exact distribution; use the sampled counts".into())
        })?;
        if !self.flips_bits() {
            return Ok(ideal);
        }
        flips.distribution(&ideal, self.options.top_k, &Meter::start(&stage(progress, 0.9, 1.0))?)
    }
}
