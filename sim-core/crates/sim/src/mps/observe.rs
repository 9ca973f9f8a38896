//! Expectations, overlaps and entropies.

use super::chain::{Bounds, Chain};
use super::errors::matrix;
use super::state::State;
use super::tensor::{adjoint, case, mix, reshape, weight, wide};
use crate::dense::Matrix as Gate;
use crate::walk::{Program, Random};
use crate::{Error, Observable, Pauli, Term};
use ketlab_linalg::{Matrix, View, eigh};
use num_complex::Complex64;
use rand::{RngExt, SeedableRng};

/// The most that putting the wires back in order may cost, as swaps times the cube of the bond.
const SORTING_WORK: u64 = 1 << 29;

/// Takes the overlap of two chains' left parts past one site of each, with `operator` between them.
fn transfer(
    chain: &Chain,
    overlap: View,
    [bra, ket]: [&Matrix; 2],
    operator: Option<&Gate<2>>,
) -> Result<Matrix, Error> {
    let mut part = reshape(chain.product(overlap, wide(ket))?, bra.nrows());
    operator.inspect(|operator| mix(&mut part, &operator.0, ket.ncols()));
    chain.product(adjoint(bra.view()).view(), part.view())
}

pub(super) fn expectations(
    state: &mut State,
    program: &Program,
    observables: &[Observable],
) -> Result<Vec<f64>, Error> {
    let mut values = vec![0.0; observables.len()];
    let mut strings = Vec::new();
    for (index, observable) in observables.iter().enumerate() {
        for Term { weight, factors } in &observable.terms {
            // A qubit without a wire is 0.
            let wire = |qubit: usize| program.wires()[qubit];
            if factors.iter().any(|&(qubit, pauli)| wire(qubit).is_none() && pauli != Pauli::Z) {
                continue;
            }
            let placed = |&(qubit, pauli)| Some((state.site(wire(qubit)?), pauli));
            let mut factors: Vec<_> = factors.iter().filter_map(placed).collect();
            factors.sort_unstable();
            if factors.is_empty() {
                values[index] += weight;
            } else {
                strings.push((factors, *weight, index));
            }
        }
    }

    // With the centre on a string's first site, only the sites that it spans are left to contract.
    strings.sort_by_key(|string| string.0[0].0);
    let chain = &mut state.chain;
    for (factors, coefficient, index) in strings {
        let (first, last) = (factors[0].0, factors[factors.len() - 1].0);
        chain.move_centre(first)?;
        let damped_z = Gate::diagonal([1.0, 2.0 * observables[index].decay - 1.0].map(Into::into));
        let mut factors = factors.into_iter().peekable();
        let mut overlap = Matrix::eye(chain.sites()[first].nrows() / 2);
        for (site, tensor) in (first..=last).zip(&chain.sites()[first..]) {
            let operator =
                factors.next_if(|factor| factor.0 == site).map(|(_, pauli)| match pauli {
                    Pauli::Z => damped_z,
                    _ => matrix(pauli),
                });
            overlap = transfer(chain, overlap.view(), [tensor; 2], operator.as_ref())?;
            if weight(overlap.view()) < 1e-200 {
                overlap.fill(Complex64::ZERO);
                break;
            }
        }
        values[index] += coefficient * overlap.diag().sum().re;
    }
    Ok(values)
}

/// |⟨a|b⟩|² of two chains with their wires in the same order.
pub(super) fn fidelity(a: &Chain, b: &Chain) -> Result<f64, Error> {
    let mut overlap = Matrix::ones((1, 1));
    for (bra, ket) in a.sites().iter().zip(b.sites()) {
        overlap = transfer(a, overlap.view(), [bra, ket], None)?;
    }
    Ok(weight(overlap.view()))
}

/// One minus that, summed from its parts so that it keeps its digits when it is small.
pub(super) fn infidelity(mut a: Chain, mut b: Chain) -> Result<f64, Error> {
    a.move_centre(a.sites().len() - 1)?;
    b.move_centre(0)?;
    let (mut overlap, mut lost) = (Matrix::ones((1, 1)), 0.0);
    for (bra, ket) in a.sites().iter().zip(b.sites()) {
        let part = reshape(a.product(overlap.view(), wide(ket))?, bra.nrows());
        overlap = a.product(adjoint(bra.view()).view(), part.view())?;
        lost += weight((part - a.product(bra.view(), overlap.view())?).view());
    }
    Ok(lost)
}

/// The overlap with a product of scrambled states, as its root by the number of sites.
pub(super) fn fingerprint(state: &State) -> Result<f64, Error> {
    let (chain, mut random) = (&state.chain, Random::seed_from_u64(0));
    let mut probes = vec![Complex64::ZERO; chain.sites().len()];
    for site in state.sites() {
        let (sin, cos) = libm::sincos(6.0 * random.random::<f64>());
        probes[site] = Complex64::new(cos, sin);
    }
    let (mut vector, mut logarithm) = (Matrix::ones((1, 1)), 0.0);
    for (tensor, probe) in chain.sites().iter().zip(&probes) {
        let mut probed = case(tensor, false).to_owned();
        probed.scaled_add(*probe, &case(tensor, true));
        vector = chain.product(vector.view(), probed.view())?;
        let length = weight(vector.view()).sqrt().max(f64::MIN_POSITIVE);
        vector.mapv_inplace(|entry| entry / length);
        logarithm += libm::log(length);
    }
    Ok(libm::exp(logarithm / probes.len() as f64))
}

/// As [`crate::Run::entropies`]. They need the wires in order, which may take too large a bond.
pub(super) fn entropies(state: &State, program: &Program) -> Result<Vec<Option<f64>>, Error> {
    let by_wire = match wire_entropies(state) {
        Err(Error::TooEntangled { .. } | Error::BondsTooLarge { .. }) => None,
        entropies => entropies?,
    };
    let before_cuts = program.wires().iter().take(program.wires().len().saturating_sub(1));
    let cuts = before_cuts.scan(0, |left, wire| {
        *left += usize::from(wire.is_some());
        Some(by_wire.as_ref().map(|entropies| entropies[*left]))
    });
    Ok(cuts.collect())
}

/// The entropy of the first 0, 1, 2, ... wires.
fn wire_entropies(state: &State) -> Result<Option<Vec<f64>>, Error> {
    let (sites, old) = (state.sites(), state.chain.bounds);
    let length = sites.len();
    let journeys = |order: &[usize]| -> u64 {
        sites.iter().zip(order).map(|(&from, &to)| from.abs_diff(to) as u64).sum()
    };
    let ascending: Vec<_> = (0..length).collect();
    let descending: Vec<_> = (0..length).rev().collect();
    let is_ascending = journeys(&ascending) < journeys(&descending);
    let order = if is_ascending { ascending } else { descending };
    let affordable = libm::cbrt((SORTING_WORK / journeys(&order).max(1)) as f64) as usize;
    if affordable < 8 {
        return Ok(None);
    }

    let max_bond = state.chain.widest_bond().max(affordable.min(super::BOND_CEILING));
    let bounds =
        Bounds { max_bond, least_fidelity: 1.0 - 1e-9, report: old.report.clone(), ..*old };
    let mut sorted = state.under(&bounds);
    sorted.arrange(&order)?;
    let (chain, mut entropies) = (&mut sorted.chain, vec![0.0; length + 1]);
    for site in 0..length - 1 {
        chain.move_centre(site)?;
        let centre = chain.sites()[site].view();
        let Ok((weights, _)) = eigh(chain.product(adjoint(centre).view(), centre)?.view()) else {
            return Ok(None);
        };
        entropies[site + 1] = crate::dense::entropy(weights);
    }
    if !is_ascending {
        entropies.reverse();
    }
    Ok(Some(entropies))
}
