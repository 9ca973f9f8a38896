//! The matrix product state simulator.
//!
//! `fuse` multiplies gates into blocks, `route` brings their wires together, and `chain` applies them
//! and has `split` cut the result in two again. `sample`, `search`, `table` and `observe` read the state.

#![allow(clippy::needless_pass_by_value, reason = "a view is a reference")]

mod backend;
mod chain;
mod errors;
mod factor;
mod fuse;
mod need;
mod observe;
mod route;
mod sample;
mod search;
mod split;
mod state;
mod table;
mod tensor;
mod wide;

use crate::meter::Meter;
use crate::walk::{self, Backend as _, Cursor, Outcome, Program, Shots, Stop};
use crate::{
    Backend, Error, MAX_LISTED_QUBITS, MemoryNeed, Method, MpsReport, Noise, NoisyState,
    Observable, Options, Pauli, Progress, Run, StateSummary,
};
use backend::Mps;
use chain::Bounds;
use ketlab_circuit::Circuit;
use need::Sizes;
use std::cell::Cell;
use table::Table;

/// Without [`Options::max_bond`], bonds grow to this, and a fidelity below the least is refused.
const BOND_CEILING: usize = 256;
const LEAST_FIDELITY: f64 = 0.99;
/// Less likely states are not listed, as their probabilities would lose their digits.
const LEAST_CHANCE: f64 = 1e-300;
/// The share of the progress that is left to sampling.
const SAMPLING: f64 = 0.2;

fn max_bond(options: &Options) -> usize {
    options.max_bond.unwrap_or(BOND_CEILING).max(1)
}

/// The prefixes that the search for the top states keeps.
fn beam(top_k: usize) -> usize {
    (16 * top_k).max(256)
}

pub(crate) fn memory_need(circuit: &Circuit, options: &Options) -> MemoryNeed {
    Sizes::new(&Program::new(circuit), options).need()
}

pub(crate) fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    let noise = options.noise.as_ref().unwrap_or(Noise::none());
    check(options, noise)?;
    let program = Program::new(circuit);
    let (bytes, branch_bytes) = Sizes::new(&program, options).share_out(&program, options)?;
    let meter = Meter::start(progress)?;
    let bounds = Bounds {
        meter: &meter,
        max_bond: max_bond(options),
        least_fidelity: if options.max_bond.is_some() { 0.0 } else { LEAST_FIDELITY },
        bytes,
        memory_limit: options.memory_limit,
        report: Cell::new(MpsReport {
            max_bond_used: 1,
            memory_bytes: 32 * program.n_wires() as u64,
            discarded_weight: 0.0,
            fidelity_estimate: 1.0,
            top_is_unproven: false,
        }),
    };
    let job = Job { circuit, program: &program, options, bounds: &bounds };
    let run = if noise.follows_gates() { job.noisy(noise) } else { job.pure(noise, branch_bytes) }?;
    meter.finish()?;
    Ok(Run { backend: Backend::Mps, mps: Some(bounds.report.get()), ..run })
}

fn check(options: &Options, noise: &Noise) -> Result<(), Error> {
    noise.check()?;
    let refusal = if !noise.couplers.is_empty() {
        "the backend mps has no two-qubit noise channels; use the backend dense"
    } else if options.exact_distribution && noise.follows_gates() {
        "the backend mps samples noise after each gate, so it has no exact distribution; leave out \
         exact_distribution and use the sampled counts"
    } else {
        return Ok(());
    };
    Err(Error::Unsupported(refusal.into()))
}

struct Job<'a> {
    circuit: &'a Circuit,
    program: &'a Program<'a>,
    options: &'a Options,
    bounds: &'a Bounds<'a>,
}

impl Job<'_> {
    fn pure(&self, noise: &Noise, branch_bytes: u64) -> Result<Run, Error> {
        let Self { circuit, program, options, bounds } = *self;
        let mut mps = Mps::new(program, noise, bounds);
        let mut run = Run { method: Method::MatrixProductState, ..Run::default() };

        // What comes before the first random outcome is common to every shot and every branch.
        let mut cursor = Cursor::new(program);
        let exact = options.exact_distribution;
        let share = if exact && program.may_branch() { 0.5 } else { 1.0 } - SAMPLING;
        let branches = !matches!(cursor.advance(&mut mps, share)?, Stop::End);
        if exact {
            let start = branches.then(|| mps.save()).transpose()?;
            let distribution = walk::distribution(
                cursor.clone(),
                &mut mps,
                options.listed_outcomes(),
                branch_bytes,
            );
            run.distribution = Some(distribution?);
            start.map(|start| mps.restore(&start)).transpose()?;
        }
        if !branches && !circuit.is_dynamic() {
            if circuit.n_qubits() <= MAX_LISTED_QUBITS {
                run.state = Some(self.summary(&mps)?);
            } else {
                run.top_states = Some(self.top_states(&mps)?);
                run.wide_bloch = self.bloch(&mps)?;
            }
            if options.entanglement_views {
                run.entropies = Some(observe::entropies(&*mps.settled()?, program)?);
            }
        }
        let Shots { counts, expectations } = shots(cursor, &mut mps, options, share)?;
        Ok(Run { counts, expectations, ..run })
    }

    /// The Bloch vectors and the fidelity are further means over the trajectories.
    fn noisy(&self, noise: &Noise) -> Result<Run, Error> {
        let Self { circuit, program, bounds, .. } = *self;
        let (mut mps, mut options) = (Mps::new(program, noise, bounds), self.options.clone());
        let has_views = options.state_views;
        if !circuit.is_dynamic() {
            let mut ideal = Mps::new(program, Noise::none(), bounds);
            Cursor::new(program).advance(&mut ideal, 0.0)?;
            mps.ideal = Some(ideal.save()?.0);
            options.observables.extend(self.axes().filter(|_| has_views));
            options.observables.push(Observable::of(vec![(0, Pauli::Z)]));
        }
        let Shots { counts, mut expectations } =
            shots(Cursor::new(program), &mut mps, &options, 0.0)?;
        let further = expectations.split_off(self.options.observables.len());
        let noisy = further.split_last().map(|(&fidelity, axes)| {
            let values: Vec<_> = axes.iter().map(|axis| axis.value).collect();
            NoisyState {
                top: Vec::new(),
                fidelity,
                bloch: has_views.then(|| values.as_chunks().0.to_vec()),
            }
        });
        Ok(Run {
            counts,
            expectations,
            noisy,
            method: Method::MatrixProductTrajectories,
            ..Run::default()
        })
    }

    /// X, Y and Z of each qubit.
    fn axes(&self) -> impl Iterator<Item = Observable> {
        (0..self.circuit.n_qubits()).flat_map(|qubit| {
            [Pauli::X, Pauli::Y, Pauli::Z].map(|pauli| Observable::of(vec![(qubit, pauli)]))
        })
    }

    fn bloch(&self, mps: &Mps) -> Result<Option<Vec<[f64; 3]>>, Error> {
        let values = || mps.expectations(&self.axes().collect::<Vec<_>>());
        let values = self.options.state_views.then(values).transpose()?;
        Ok(values.map(|values| values.as_chunks().0.to_vec()))
    }

    fn summary(&self, mps: &Mps) -> Result<StateSummary, Error> {
        let bloch = self.bloch(mps)?;
        let mut state = mps.settled()?;
        let bits = state.bits(self.program.qubits().into_iter().zip(0..));
        Table::new(&mut state.chain, &bits)?.summary(self.options.top_k, bloch)
    }

    fn top_states(&self, mps: &Mps) -> Result<Vec<(String, f64)>, Error> {
        let (mut state, top_k) = (mps.settled()?, self.options.top_k);
        let wires = self.program.n_wires();
        let bits = state.bits((0..wires).enumerate());
        let found = search::search(&mut state.chain, &bits, wires, beam(top_k), LEAST_CHANCE)?;
        let (top, is_proven) = found.top(top_k, state.chain.noise())?;
        self.bounds.report.update(|report| MpsReport { top_is_unproven: !is_proven, ..report });
        let spell = |(values, chance): (walk::Bits, f64)| {
            let digit = |wire: &Option<usize>| {
                if wire.is_some_and(|wire| values.bit(wire)) { '1' } else { '0' }
            };
            (self.program.wires().iter().rev().map(digit).collect(), chance)
        };
        Ok(top.into_iter().map(spell).collect())
    }
}

/// Gates make up `share` of the progress, and finished shots the rest.
fn shots(cursor: Cursor, mps: &mut Mps, options: &Options, share: f64) -> Result<Shots, Error> {
    mps.share_per_shot = if share > 0.0 { SAMPLING } else { 1.0 } / options.shots as f64;
    // Every fork gets a copy, for which there is room: a path that was retraced would fuse differently.
    walk::counts(cursor, mps, options, u64::MAX, share)
}
