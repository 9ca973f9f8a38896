//! A matrix product state in canonical form, by sites.
//!
//! The tensors on either side of the centre are isometries that point to it. The centre's tensor
//! therefore has the state's norm, and its singular values are the Schmidt coefficients.

use super::split::{Split, split};
use super::tensor::{case, mix, normalise, product, reshape, weight, wide};
use crate::dense::Matrix as Gate;
use crate::meter::Meter;
use crate::{Error, MpsReport};
use ketlab_linalg::{Matrix, View};
use ndarray::array;
use num_complex::Complex64;
use std::cell::Cell;

/// What a site costs beyond its entries.
pub(super) const SITE_BYTES: u64 = 128;
/// The bytes that splitting a matrix takes for each of its entries.
pub(super) const SPLIT_BYTES: u64 = 128;

/// What all the states of a run must keep to, and the most that any of them has come to.
pub(super) struct Bounds<'a> {
    pub meter: &'a Meter<'a>,
    pub max_bond: usize,
    pub least_fidelity: f64,
    /// For one state and the work on it.
    pub bytes: u64,
    /// Of the whole run, for messages.
    pub memory_limit: u64,
    pub report: Cell<MpsReport>,
}

#[derive(Clone)]
pub(super) struct Chain<'a> {
    pub bounds: &'a Bounds<'a>,
    sites: Vec<Matrix>,
    centre: usize,
    entries: usize,
    discarded: f64,
    fidelity: f64,
    /// The squared distance by which rounding has moved the state.
    rounding: f64,
}

impl<'a> Chain<'a> {
    pub fn new(length: usize, bounds: &'a Bounds<'a>) -> Self {
        let sites = vec![array![[Complex64::ONE], [Complex64::ZERO]]; length];
        let entries = 2 * length;
        Self { bounds, sites, centre: 0, entries, discarded: 0.0, fidelity: 1.0, rounding: 0.0 }
    }

    /// The same state under other bounds, with nothing discarded so far.
    pub fn under<'b>(&self, bounds: &'b Bounds<'b>) -> Chain<'b> {
        let Self { centre, entries, rounding, .. } = *self;
        let sites = self.sites.clone();
        Chain { bounds, sites, centre, entries, discarded: 0.0, fidelity: 1.0, rounding }
    }

    pub fn sites(&self) -> &[Matrix] {
        &self.sites
    }

    pub fn centre(&self) -> usize {
        self.centre
    }

    pub fn bytes(&self) -> u64 {
        16 * self.entries as u64 + SITE_BYTES * self.sites.len() as u64
    }

    pub fn widest_bond(&self) -> usize {
        self.sites.iter().map(Matrix::ncols).fold(1, usize::max)
    }

    pub fn noise(&self) -> f64 {
        (4.0 * self.rounding).max(1e-22)
    }

    pub fn product(&self, left: View, right: View) -> Result<Matrix, Error> {
        product(left, right, self.bounds.meter)
    }

    /// Refuses to go on if there is no room to split a matrix of this shape.
    pub fn make_room(&self, rows: usize, columns: usize) -> Result<(), Error> {
        if self.bytes() + SPLIT_BYTES * rows as u64 * columns as u64 <= self.bounds.bytes {
            return Ok(());
        }
        Err(Error::BondsTooLarge { bond: self.widest_bond(), limit: self.bounds.memory_limit })
    }

    /// Stores a tensor whose entries are in the order (left bond, value, right bond).
    pub fn set(&mut self, site: usize, tensor: Matrix, left_bond: usize) {
        self.entries = self.entries - self.sites[site].len() + tensor.len();
        self.sites[site] = reshape(tensor, 2 * left_bond);
    }

    /// Stores the tensor that has become the centre, and makes the state's norm 1.
    pub fn set_centre(&mut self, site: usize, mut tensor: Matrix, left_bond: usize) {
        normalise(&mut tensor);
        self.set(site, tensor, left_bond);
        self.centre = site;
    }

    pub fn move_centre(&mut self, to: usize) -> Result<(), Error> {
        while self.centre < to {
            let (site, next) = (self.centre, self.centre + 1);
            let Split { left, right, .. } = self.cut(site, |chain| chain.sites[site].t())?;
            let tensor = self.product(left.t(), wide(&self.sites[next]))?;
            self.set(site, right.reversed_axes(), self.sites[site].nrows() / 2);
            self.set_centre(next, tensor, left.ncols());
        }
        while self.centre > to {
            let (site, next) = (self.centre, self.centre - 1);
            let Split { left, right, .. } = self.cut(next, |chain| wide(&chain.sites[site]))?;
            let tensor = self.product(self.sites[next].view(), left.view())?;
            self.set(site, right, left.ncols());
            self.set_centre(next, tensor, self.sites[next].nrows() / 2);
        }
        Ok(())
    }

    /// Splits a view of the centre across the bond to the right of `site`.
    fn cut(&mut self, site: usize, view: impl Fn(&Self) -> View) -> Result<Split, Error> {
        let split = self.split(view(self), site)?;
        self.account(&split)?;
        Ok(split)
    }

    fn split(&self, matrix: View, site: usize) -> Result<Split, Error> {
        let Bounds { max_bond, meter, .. } = *self.bounds;
        let crowded = self.discarded > 1e-9 && self.sites[site].ncols() >= max_bond;
        split(matrix, max_bond, crowded, meter)
    }

    fn account(&mut self, split: &Split) -> Result<(), Error> {
        self.discarded += split.discarded;
        self.fidelity *= 1.0 - split.discarded;
        self.rounding += split.rounding + 1e-30;
        let mut report = self.bounds.report.get();
        report.max_bond_used = report.max_bond_used.max(split.right.nrows());
        if self.discarded > report.discarded_weight {
            (report.discarded_weight, report.fidelity_estimate) = (self.discarded, self.fidelity);
        }
        self.bounds.report.set(report);
        if self.fidelity < self.bounds.least_fidelity {
            return Err(Error::TooEntangled { ceiling: self.bounds.max_bond });
        }
        Ok(())
    }

    /// Enters the state's present size in the report.
    pub fn note_size(&self) {
        self.bounds.report.update(|report| MpsReport {
            memory_bytes: report.memory_bytes.max(16 * self.entries as u64),
            ..report
        });
    }

    /// Applies a unitary to one site, which leaves the form canonical.
    pub fn turn(&mut self, site: usize, gate: &Gate<2>) {
        let tensor = &mut self.sites[site];
        let run = tensor.ncols();
        mix(tensor, &gate.0, run);
    }

    /// Applies any operator to one site, and makes the norm 1 again.
    pub fn filter(&mut self, site: usize, operator: &Gate<2>) -> Result<(), Error> {
        self.move_centre(site)?;
        self.turn(site, operator);
        normalise(&mut self.sites[site]);
        Ok(())
    }

    /// Applies an operator whose high bit is `site` and whose low bit is the next site. The centre
    /// ends on the second of them if `rightwards`, or else on the first.
    pub fn apply_pair(
        &mut self,
        site: usize,
        gate: &Gate<4>,
        rightwards: bool,
    ) -> Result<(), Error> {
        let next = site + 1;
        self.move_centre(self.centre.clamp(site, next))?;
        let (left_bond, right_bond) = (self.sites[site].nrows() / 2, self.sites[next].ncols());
        self.make_room(2 * left_bond, 2 * right_bond)?;
        let mut pair = self.product(self.sites[site].view(), wide(&self.sites[next]))?;
        mix(&mut pair, &gate.0, right_bond);
        let split = self.split(if rightwards { pair.t() } else { pair.view() }, site)?;
        self.account(&split)?;
        let Split { left, right, .. } = split;
        let bond = right.nrows();
        if rightwards {
            self.set(site, right.reversed_axes(), left_bond);
            self.set_centre(next, left.reversed_axes(), bond);
        } else {
            self.set(next, right, bond);
            self.set_centre(site, left, left_bond);
        }
        self.note_size();
        Ok(())
    }

    /// Of a site's tensor where its wire is 0, and 1.
    pub fn weights(&self, site: usize) -> [f64; 2] {
        [false, true].map(|value| weight(case(&self.sites[site], value)))
    }

    /// The probabilities of 0 and 1 at a site. One that is only rounding noise is exactly zero.
    pub fn chances(&mut self, site: usize) -> Result<[f64; 2], Error> {
        self.move_centre(site)?;
        let weights =
            self.weights(site).map(|weight| if weight > self.noise() { weight } else { 0.0 });
        Ok(weights.map(|weight| weight / (weights[0] + weights[1])))
    }
}
