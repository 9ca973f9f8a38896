//! The protocol as it is defined: one vector of N + 2 qubits, and operators applied one at a time.
//! It shares only the drawn modes and signs with the engine. Qubit q is bit q.

use ketlab_linalg::{Matrix, eigh};
use ndarray::Array1;
use num_complex::Complex64;

use crate::{Backend, Model, Protocol};

type State = Array1<Complex64>;
type Operator<'a> = &'a dyn Fn(&State) -> State;

const I: Complex64 = Complex64::I;

/// A Majorana, counted from 0, of the chain that starts at qubit `start`.
fn majorana(state: &State, start: usize, mode: usize) -> State {
    let (qubit, mut result) = (start + mode / 2, State::zeros(state.len()));
    for (index, &amplitude) in state.iter().enumerate() {
        let string = (start..qubit).filter(|below| index >> below & 1 == 1).count();
        let own = if mode.is_multiple_of(2) { Complex64::ONE } else { [I, -I][index >> qubit & 1] };
        result[index ^ 1 << qubit] = amplitude * own * [1.0, -1.0][string % 2];
    }
    result
}

/// exp(`factor` `operator`) by Taylor series, for an operator whose norm is at most `norm`.
fn exponential(operator: Operator, factor: Complex64, norm: f64, mut state: State) -> State {
    let slices = (factor.norm() * norm / 3.0).ceil().max(1.0);
    for _ in 0..slices as usize {
        let mut term = state.clone();
        for order in 1..28 {
            term = operator(&term) * (factor / slices / f64::from(order));
            state += &term;
        }
    }
    state
}

fn entropy(state: &State, qubits: &[usize]) -> f64 {
    let spread = |value: usize| -> usize {
        qubits.iter().enumerate().map(|(bit, qubit)| (value >> bit & 1) << qubit).sum()
    };
    let size = 1 << qubits.len();
    let rest = (0..state.len()).filter(|index| index & spread(size - 1) == 0);
    let density = Matrix::from_shape_fn((size, size), |(row, column)| {
        rest.clone().map(|at| state[at | spread(row)] * state[at | spread(column)].conj()).sum()
    });
    eigh(density.view()).unwrap().0.iter().filter(|&&e| e > 1e-14).map(|e| -e * e.ln()).sum()
}

pub fn information(protocol: &Protocol, mu: f64, t1: f64) -> f64 {
    let &Protocol { model, beta, t0, coupling, backend, steps, .. } = protocol;
    let modes = protocol.ensemble.n_majorana;
    let (n, p, q, fermionic) = (modes / 2, modes, modes + 1, model == Model::Fermionic);
    let on_side = |state: &State, side: usize, mode: usize| match model {
        Model::Fermionic => majorana(state, 0, side * modes + mode),
        Model::Qubit => majorana(state, side * n, mode),
    };
    let link = |state: &State, mode| {
        on_side(&on_side(state, 1, mode), 0, mode) * if fermionic { I } else { Complex64::ONE }
    };

    let drawn = protocol.ensemble.terms(protocol.seed, coupling);
    let strength = coupling / (drawn.len() as f64).sqrt();
    let terms: Vec<_> =
        (0..2).flat_map(|side| drawn.iter().map(move |term| (side, term))).collect();
    let signed_product = |state: &State, index: usize| {
        let (side, term) = terms[index];
        let apply = |state, &mode: &u8| on_side(&state, side, usize::from(mode) - 1);
        term.modes.iter().rev().fold(state * f64::from(term.sign), apply)
    };
    let zeros = || State::zeros(4 << modes);
    let hamiltonian = |state: &State| {
        (0..terms.len()).fold(zeros(), |sum, index| sum + signed_product(state, index)) * strength
    };
    let norm = strength.abs() * terms.len() as f64;
    let evolve = |state: State, time: f64, inverse: bool| {
        let time = if inverse { -time } else { time };
        if backend == Backend::Exact {
            return exponential(&hamiltonian, -I * time, norm, state);
        }
        let (sin, cos) = (strength * time / steps as f64).sin_cos();
        let mut gates: Vec<_> = (0..steps).flat_map(|_| 0..terms.len()).collect();
        if inverse {
            gates.reverse();
        }
        gates
            .iter()
            .fold(state, |state, &gate| &state * cos - signed_product(&state, gate) * (I * sin))
    };

    let mut state = zeros();
    for pair in [0, 1 << p | 1 << q] {
        if fermionic {
            state[pair | ((1 << n) - 1) << n] = Complex64::ONE;
        } else {
            (0..1 << n).for_each(|both| state[pair | both << n | both] = Complex64::ONE);
        }
    }
    if fermionic {
        state = (0..modes).fold(state, |state, mode| link(&state, mode) + state);
    }
    state = exponential(&hamiltonian, (-beta / 4.0).into(), norm, state);
    state = &state / state.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
    if fermionic {
        state = evolve(state, t0, true);
    }
    if protocol.with_message {
        let swapped = |index: usize| index ^ (((index ^ index >> q) & 1) * (1 | 1 << q));
        state = State::from_shape_fn(state.len(), |index| state[swapped(index)]);
    }
    state = evolve(state, t0, false);
    let links = |state: &State| (0..modes).fold(zeros(), |sum, mode| sum + link(state, mode));
    state = exponential(&links, -I * mu / (4 * modes) as f64, modes as f64, state);
    state = evolve(state, t1, false);
    for (index, amplitude) in state.iter_mut().enumerate() {
        if fermionic && index >> n & 1 == 1 && (index % (1 << n)).count_ones() % 2 == 1 {
            *amplitude = -*amplitude;
        }
    }
    entropy(&state, &[p]) + entropy(&state, &[n]) - entropy(&state, &[p, n])
}
