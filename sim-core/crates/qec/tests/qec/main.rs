//! The crate against closed forms, the frame simulator and the peers' recorded results.

mod corpus;
mod frames;
mod graphs;
mod models;
mod shots;

use ketlab_qec::{DecoderKind, Error, Experiment, Model, Runner, Sampler, Shot};
use ketlab_stim::{Channels, Circuit};

fn parse(text: &str) -> Circuit {
    Circuit::parse(text).unwrap_or_else(|error| panic!("{error:?} in\n{text}"))
}

fn uniform(p: f64) -> Channels {
    Channels {
        after_clifford_depolarization: p,
        before_round_data_depolarization: p,
        before_measure_flip_probability: p,
        after_reset_flip_probability: p,
    }
}

fn try_model(text: &str) -> Result<Model, Error> {
    Model::new(&parse(text), &|| true)
}

fn model(text: &str) -> Model {
    try_model(text).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

fn refusal<T>(result: Result<T, Error>) -> Error {
    result.err().expect("a refusal")
}

fn for_each_shot(model: &Model, stream: u64, shots: u64, mut visit: impl FnMut(&Shot)) {
    let sampler = Sampler::new(model);
    let mut shot = Shot::new(&sampler);
    for number in 0..shots {
        sampler.sample(stream, number, &mut shot);
        visit(&shot);
    }
}

fn count_errors(circuit: &Circuit, decoder: DecoderKind, shots: u64) -> u64 {
    let experiment = Experiment::compile(circuit, decoder, true, &|| true).expect("it compiles");
    Runner::new(&experiment).run(&experiment, 1, 0..shots, &|| true).errors.len() as u64
}

/// Whether two counts, each with its number of shots, differ by at most `sigmas` plus `share`.
fn agree((k, n): (u64, u64), (l, m): (u64, u64), sigmas: f64, share: f64) -> bool {
    let [k, n, l, m] = [k, n, l, m].map(|count| count as f64);
    let p = (k + l) / (n + m);
    (k / n - l / m).abs() <= sigmas * (p * (1.0 - p) * (1.0 / n + 1.0 / m)).sqrt() + share * l / m
}

#[track_caller]
fn assert_rate(count: u64, shots: u64, p: f64) {
    let mean = shots as f64 * p;
    let off = (count as f64 - mean).abs();
    assert!(off <= 4.0 * (mean * (1.0 - p)).sqrt(), "{count} of {shots} for a rate of {p}");
}
