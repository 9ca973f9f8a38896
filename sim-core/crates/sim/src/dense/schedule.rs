//! Cuts a list of operations into as few passes over memory as it can find.
//!
//! A pass works on one cache-sized tile at a time, and can do any operation whose targets vary
//! within a tile and which waits for nothing else. A tile always has the lowest bits of the index,
//! so that it is made of long runs; its other bits are chosen by hill climbing.

use super::bits::ones;
use super::fuse::Fused;
use super::layout::{Layout, Place};
use super::lower::{Drift, PassBuilder, Shape};
use super::matrix::unit;
use super::op::{Op, Order};
use super::step::Plan;

/// How far ahead a pass looks. This keeps planning linear in the number of operations.
const WINDOW: usize = 512;

pub(super) fn plan(fused: Fused, mut layout: Layout, shape: Shape) -> Plan {
    // Until the end, `layout` is by slot.
    let mut upcoming = fused.ops.into_iter();
    let mut window: Vec<Op> = Vec::new();
    let mut passes = Vec::new();
    let mut drift = Drift { growth: 1.0, steps_since_tidy: 0 };
    loop {
        window.extend(upcoming.by_ref().take(WINDOW - window.len()));
        if window.is_empty() {
            break;
        }
        let slots = choose_tile(&window, &layout, shape);
        let mut order = Order::default();
        let ops = window.extract_if(.., |op| order.admits(op, slots)).collect();
        passes.push(PassBuilder::new(&mut layout, &mut drift, shape, ops).build());
    }
    let place = |&slot: &usize| match layout.places[slot] {
        Place::Known(_) => Place::Known(fused.known >> slot & 1 == 1),
        at @ Place::At(_) => at,
    };
    layout.places = fused.slots.iter().map(place).collect();
    Plan { passes, layout, phase: unit(fused.phase), growth: drift.growth }
}

/// How much of the window a tile with these slots would do.
fn score(window: &[Op], slots: u64) -> u32 {
    let mut order = Order::default();
    let mut score = 0;
    for op in window {
        if order.admits(op, slots) {
            score += op.targets.count_ones();
        } else if slots & !order.used == 0 {
            break;
        }
    }
    score
}

/// Adds the targets of each operation that can be done, as long as `fits` says so.
fn first_fit(window: &[Op], mut slots: u64, fits: impl Fn(u64) -> bool) -> u64 {
    let mut order = Order::default();
    for op in window {
        if order.is_free(op) && fits(slots | op.targets) {
            slots |= op.targets;
        }
        order.admits(op, slots);
    }
    slots
}

/// The slots that may be targets in the next pass.
fn choose_tile(window: &[Op], layout: &Layout, shape: Shape) -> u64 {
    let present = layout.present();
    let first = window.iter().map(|op| op.targets).find(|&targets| targets != 0).unwrap_or(0);
    let room = shape.room(first.count_ones());
    let fits = |slots: u64| slots.count_ones() as usize <= room;
    if fits(present | first) {
        return first_fit(window, present, fits);
    }
    // Every slot that joins doubles the cost of what follows, so none does while there is other work.
    let joining = if score(window, present) == 0 { first } else { 0 };
    let fixed = layout.wires_below(shape.run_bits) | joining;
    let mut slots =
        first_fit(window, fixed, |slots| fits(slots) && slots & !(present | joining) == 0);
    let mut best = score(window, slots);
    loop {
        let dropped = ones(slots & !fixed).map(|slot| slots & !(1 << slot)).chain([slots]);
        let neighbours =
            dropped.flat_map(|rest| ones(present & !slots).map(move |slot| rest | 1 << slot));
        match neighbours
            .filter(|&slots| fits(slots))
            .map(|slots| (score(window, slots), slots))
            .max()
        {
            Some((score, better)) if score > best => (best, slots) = (score, better),
            _ => return slots,
        }
    }
}
