//! Density matrices against the plain reference.

use super::build::{GateSource, circuit};
use super::density;
use super::noisy::random_noise;
use crate::{Channel, Noise, density_matrix, state_vector};

const MEMORY: u64 = 1 << 30;

#[test]
fn the_density_matrix_matches_the_reference_at_both_placements() {
    for seed in 0..60 {
        let used = 1 + seed as usize % 6;
        let mut source = GateSource::new(seed, used);
        let qubits = used + usize::from(used < 4);
        let circuit = circuit(qubits, 0, source.gates(if used < 5 { 30 } else { 12 }));
        let mut noise = random_noise(&mut source.random, qubits);
        if seed % 5 == 0 {
            noise =
                Noise { qubits: vec![crate::QubitNoise::default(); qubits], ..Noise::default() };
        }
        if seed % 5 < 2 {
            noise.at_end = vec![Channel::Pauli([0.02, 0.05, 0.1]), Channel::Damping(0.2)];
        }
        let found = density_matrix(&circuit, &noise, MEMORY, &|_, _| true).unwrap();
        let errors = found - density::matrix(&circuit, &noise);
        assert!(errors.iter().all(|error| error.norm() < 1e-12), "seed {seed}");
    }
}

#[test]
fn the_state_vector_is_that_of_the_matrix_without_noise() {
    for seed in 0..10 {
        let gates = GateSource::new(seed, 4).gates(6);
        let circuit = circuit(5, 0, gates);
        let noise = Noise { qubits: vec![crate::QubitNoise::default(); 5], ..Noise::default() };
        let state = state_vector(&circuit, MEMORY, &|_, _| true).unwrap();
        for ((i, j), entry) in density::matrix(&circuit, &noise).indexed_iter() {
            assert!((state[i] * state[j].conj() - entry).norm() < 1e-12, "seed {seed}");
        }
    }
}
