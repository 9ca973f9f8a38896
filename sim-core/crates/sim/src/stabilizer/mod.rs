//! Clifford circuits on thousands of qubits.
//!
//! `gates` spells each gate as operations on the rows of a `tableau`. Final measurements need one
//! elimination, which gives their `support`. Noise, earlier measurements and classical control are
//! for `shots`, which runs the tableau once for thousands of Pauli `frames`.

mod amplitudes;
mod band;
mod condition;
mod exact;
mod expect;
mod frames;
mod gates;
mod lanes;
mod memory;
mod plan;
mod shots;
mod support;
mod tableau;
mod tally;
mod views;

pub(crate) use memory::memory_need;

use crate::meter::Meter;
use crate::walk::{self, Bits, Cursor, Random};
use crate::{
    Backend, Channel, Distribution, Error, MAX_LISTED_QUBITS, Method, Noise, NoisyState, Options,
    Progress, Run,
};
use exact::Walker;
use expect::Settled;
use gates::Recogniser;
use ketlab_circuit::{Circuit, Op};
use memory::Room;
use plan::Plan;
use rand::SeedableRng;
use support::Support;
use tally::{Tally, spell};

/// Whether every gate is known to be Clifford, and every channel after one to be a Pauli channel.
pub(crate) fn accepts(circuit: &Circuit, options: &Options) -> bool {
    let qubits = options.noise.iter().flat_map(|noise| &noise.qubits);
    let mut channels = qubits.flat_map(|qubit| &qubit.after_gate);
    let mut recogniser = Recogniser::default();
    channels.all(|channel| matches!(channel, Channel::Pauli(_)))
        && circuit.instructions().all(|instruction| match &instruction.op {
            Op::Gate(gate) => recogniser.spell(gate).is_some(),
            op => !matches!(op, Op::LateGate { .. }),
        })
}

/// The counts depend on the circuit, the noise, `shots` and `seed`, and on nothing else.
pub(crate) fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    let meter = Meter::start(progress)?;
    let noise = options.noise.as_ref().unwrap_or(Noise::none());
    noise.check()?;
    let plan = Plan::new(circuit, noise, &meter)?;
    let job = Job { plan: &plan, options, room: Room::new(circuit, options)?, meter: &meter };
    if options.exact_distribution && plan.is_noisy() {
        return Err(Error::Unsupported(
            "the stabilizer backend only samples noise after gates and misread mid-circuit \
             measurements; leave out exact_distribution, or use the dense backend"
                .into(),
        ));
    }
    let run = if plan.shots_differ { job.with_frames(circuit)? } else { job.on_one_state()? };
    meter.finish()?;
    Ok(Run { backend: Backend::Stabilizer, method: Method::Tableau, ..run })
}

struct Job<'p> {
    plan: &'p Plan<'p>,
    options: &'p Options,
    room: Room,
    meter: &'p Meter<'p>,
}

impl Job<'_> {
    fn on_one_state(&self) -> Result<Run, Error> {
        let &Self { plan, options, meter, .. } = self;
        let (tableau, qubits) = (plan.tableau(meter, 0.5)?, plan.program.wires());
        let mut random = Random::seed_from_u64(options.seed);
        let support = Support::new(&tableau.readings(&plan.shown), meter)?;
        self.room.check_keys(options.shots.min(support.size()))?;
        let counts = support.sample(options.shots, &mut random, meter)?;
        let mut run =
            Run { counts: spell(counts, plan.shown.len(), meter, 0.5)?, ..Run::default() };
        if options.exact_distribution {
            run.distribution = Some(Distribution {
                top: self.lowest(&support, options.listed_outcomes())?,
                missing: 0.0,
            });
        }

        let state = Settled { plan, tableau: &tableau, meter };
        let support = if plan.shown == qubits {
            support
        } else {
            drop(support);
            Support::new(&tableau.readings(qubits), meter)?
        };
        if qubits.len() <= MAX_LISTED_QUBITS {
            run.state = Some(state.summary(&support, options)?);
        } else {
            run.top_states = Some(self.lowest(&support, options.top_k)?);
            run.wide_bloch = options.state_views.then(|| state.bloch()).transpose()?;
        }
        run.expectations = state.estimates(&options.observables, &mut random)?;
        run.entropies = options.entanglement_views.then(|| state.entropies()).transpose()?;
        Ok(run)
    }

    fn lowest(&self, support: &Support, most: usize) -> Result<Vec<(String, f64)>, Error> {
        let lowest: Vec<(Bits, f64)> = support.lowest(most, self.meter)?;
        spell(lowest, support.bits.len(), self.meter, 0.0)
    }

    fn with_frames(&self, circuit: &Circuit) -> Result<Run, Error> {
        let &Self { plan, options, meter, .. } = self;
        let (program, is_dynamic) = (&plan.program, circuit.is_dynamic());
        let mut run = Run::default();
        let mut random = Random::seed_from_u64(options.seed);
        let is_exact = !is_dynamic && options.observables.iter().all(|sum| sum.decay == 0.0);
        let sampled = if is_exact { &[] } else { options.observables.as_slice() };
        let mut tally = Tally::new(plan, sampled, !is_dynamic, &self.room, meter);
        let sampler = shots::Sampler::new(plan, meter, &mut random);
        sampler.run(options.shots, &mut |group| tally.add(group))?;
        run.expectations = tally.expectations();
        if !is_dynamic {
            let tableau = plan.tableau(meter, 0.0)?;
            let state = Settled { plan, tableau: &tableau, meter };
            if is_exact {
                run.expectations = state.estimates(&options.observables, &mut random)?;
            }
            let bloch = options.state_views.then(|| state.bloch()).transpose()?;
            run.noisy = Some(NoisyState { top: Vec::new(), fidelity: tally.fidelity(), bloch });
        }
        if options.exact_distribution {
            let (cursor, mut walker) = (Cursor::new(program), Walker::new(plan, meter));
            let budget = self.room.for_branches();
            run.distribution =
                Some(walk::distribution(cursor, &mut walker, options.listed_outcomes(), budget)?);
        }
        run.counts = tally.counts()?;
        Ok(run)
    }
}
