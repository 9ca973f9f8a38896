//! Carries out passes: finds each tile, gathers it into the cache, and hands it to the kernels.

use super::bits::low;
use super::buffer::Buffer;
use super::kernels::Job;
use super::lower::Shape;
use super::row::{Real, Row};
use super::step::{Pass, Plan};
use crate::meter::Meter;
use crate::{Error, parallel};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

pub(crate) struct Engine<T> {
    pub(super) shape: Shape,
    dispatch: fn(Job<T>),
    /// Room for tiles, kept between passes. There are as many as threads have been busy at once.
    scratch: Mutex<Vec<Vec<Row>>>,
}

impl<T: Real> Default for Engine<T> {
    /// Tiles of 256 KiB in runs of 1 KiB, on the best instruction set at hand.
    ///
    /// The sizes decide where each qubit ends up, and so which outcome a random number picks. They
    /// must not follow the machine.
    fn default() -> Self {
        Self::new(11, 3, |job| pulp::Arch::new().dispatch(job))
    }
}

impl<T: Real> Engine<T> {
    /// The sizes are numbers of row bits.
    pub fn new(tile_bits: usize, run_bits: usize, dispatch: fn(Job<T>)) -> Self {
        let lane_bits = T::LANE_BITS;
        let tidy_every = T::FLUSH_EVERY;
        let shape = Shape {
            tidy_every,
            lane_bits,
            run_bits: lane_bits + run_bits,
            tile_bits: lane_bits + tile_bits,
        };
        Self { shape, dispatch, scratch: Mutex::default() }
    }

    /// Runs the passes of a plan, which make up `share` of the run's progress.
    pub(super) fn execute(
        &self,
        plan: &Plan,
        buffer: &mut Buffer,
        meter: &Meter,
        share: f64,
    ) -> Result<(), Error> {
        let cost = |pass: &Pass| (pass.steps.len() + 4) as f64 * (1u64 << pass.row_bits) as f64;
        let total: f64 = plan.passes.iter().map(cost).sum();
        for pass in &plan.passes {
            let outer = low(pass.row_bits) & !pass.tile;
            let share = share * cost(pass) / total / (1u64 << outer.count_ones()) as f64;
            let rows = buffer.rows_mut(1 << pass.row_bits);
            Sweep { engine: self, pass, meter, share }.split(vec![rows], outer, 0)?;
        }
        Ok(())
    }
}

struct Sweep<'a, T> {
    engine: &'a Engine<T>,
    pass: &'a Pass,
    meter: &'a Meter<'a>,
    /// Of one tile.
    share: f64,
}

impl<T: Real> Sweep<'_, T> {
    /// Parts `runs` by the highest of the `outer` bits, until they make one tile.
    ///
    /// Dealing out the slices proves that tiles are disjoint, so threads need no `unsafe`.
    fn split(&self, runs: Vec<&mut [Row]>, outer: u64, tile: u64) -> Result<(), Error> {
        let Some(bit) = outer.checked_ilog2() else { return self.tile(runs, tile) };
        let count = (runs.len() * runs[0].len()) >> (bit + 1);
        let (mut zeros, mut ones) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for block in runs.into_iter().flat_map(|run| run.chunks_exact_mut(2 << bit)) {
            let (zero, one) = block.split_at_mut(1 << bit);
            zeros.push(zero);
            ones.push(one);
        }
        let rest = outer & !(1 << bit);
        parallel::both(
            || self.split(zeros, rest, 2 * tile),
            || self.split(ones, rest, 2 * tile + 1),
        )?;
        Ok(())
    }

    fn tile(&self, mut runs: Vec<&mut [Row]>, tile: u64) -> Result<(), Error> {
        let run_length = runs[0].len();
        let length = runs.len() * run_length;
        let used = length >> self.pass.new_bits;
        let steps = &self.pass.steps;
        let work = |rows: &mut [Row]| {
            (self.engine.dispatch)(Job { steps, rows, used, tile, precision: PhantomData });
        };
        if let [rows] = runs.as_mut_slice() {
            work(rows);
        } else {
            // Runs that lie a power of two apart would evict each other from the cache.
            let pool = || self.engine.scratch.lock().unwrap_or_else(PoisonError::into_inner);
            let mut scratch = pool().pop().unwrap_or_default();
            scratch.resize(length, Row::ZERO);
            for (rows, run) in scratch[..used].chunks_exact_mut(run_length).zip(&runs) {
                rows.copy_from_slice(run);
            }
            work(&mut scratch);
            for (rows, run) in scratch.chunks_exact(run_length).zip(runs) {
                run.copy_from_slice(rows);
            }
            pool().push(scratch);
        }
        self.meter.advance(length * (steps.len() + 1), self.share)
    }
}
