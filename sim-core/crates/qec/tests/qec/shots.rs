//! Sampling against closed forms, and the runner's promises.

use ketlab_qec::{DecoderKind, Experiment, Model, Runner, Sampler, Shot, observable_mask};
use ketlab_stim::{Circuit, Code, generate};

use crate::{assert_rate, count_errors, for_each_shot, model, parse, uniform};

pub fn memory(distance: u32, rounds: u64, p: f64) -> Circuit {
    let code: Code =
        serde_json::from_value("surface_code:rotated_memory_z".into()).expect("a code");
    generate(code, distance, rounds, uniform(p)).expect("a circuit")
}

#[test]
fn a_flip_happens_at_its_rate_for_every_probability() {
    for p in [0.0, 5e-324, 1e-300, 1e-18, 1e-3, 0.2499, 0.25, 0.5, 0.999, 1.0] {
        let circuit = parse(&format!("X_ERROR({p:e}) 0\nM 0\nOBSERVABLE_INCLUDE(0) rec[-1]"));
        assert_rate(count_errors(&circuit, DecoderKind::Vacuous, 200_000), 200_000, p);
    }
}

#[test]
fn many_rare_flips_add_up() {
    let circuit = parse("REPEAT 100000 {\nX_ERROR(1e-7) 0\n}\nM 0\nOBSERVABLE_INCLUDE(0) rec[-1]");
    let p = (1.0 - (1.0 - 2e-7_f64).powi(100_000)) / 2.0;
    assert_rate(count_errors(&circuit, DecoderKind::Vacuous, 500_000), 500_000, p);
}

#[test]
fn an_erasure_never_flips_without_its_herald() {
    for p in [0.24, 0.9] {
        let text =
            format!("HERALDED_ERASE({p}) 0\nM 0\nDETECTOR rec[-2]\nOBSERVABLE_INCLUDE(0) rec[-1]");
        let mut counts = [0; 4];
        for_each_shot(&model(&text), 3, 200_000, |shot| {
            counts[2 * shot.events().len() + shot.observables() as usize] += 1;
        });
        for (count, rate) in counts.into_iter().zip([1.0 - p, 0.0, p / 2.0, p / 2.0]) {
            assert_rate(count, 200_000, rate);
        }
    }
}

#[test]
fn neighbouring_shots_and_streams_are_independent() {
    let coin = model("X_ERROR(0.2) 0\nM 0\nOBSERVABLE_INCLUDE(0) rec[-1]");
    let sampler = Sampler::new(&coin);
    let mut shot = Shot::new(&sampler);
    let mut flip = |stream, number| {
        sampler.sample(stream, number, &mut shot);
        shot.observables()
    };
    let mut both = [0; 3];
    for n in (0..200_000).step_by(2) {
        both[0] += flip(5, n) & flip(5, n + 1);
        both[1] += flip(n, 9) & flip(n + 1, 9);
        both[2] += flip(n, n + 1) & flip(n + 1, n);
    }
    for count in both {
        assert_rate(count, 100_000, 0.04);
    }
}

#[test]
fn matching_a_repetition_code_is_a_majority_vote() {
    let checks = "DETECTOR rec[-1] rec[-2]\nDETECTOR rec[-2] rec[-3]";
    for observable in [0, 63, 64, 4000] {
        let circuit = parse(&format!(
            "X_ERROR(0.1) 0 1 2\nM 0 1 2\n{checks}\nOBSERVABLE_INCLUDE({observable}) rec[-1]"
        ));
        assert_rate(count_errors(&circuit, DecoderKind::Matching, 100_000), 100_000, 0.028);
    }
    assert_eq!(observable_mask([0, 63]), 1 | 1 << 63);
}

#[test]
fn leaving_out_detectors_that_do_not_matter_keeps_the_rate() {
    let (circuit, shots) = (memory(3, 3, 0.01), 50_000);
    let model = Model::new(&circuit, &|| true).unwrap();
    let (graph, _) = model.graph(false, false, &|| true).unwrap();
    assert!((0..24).any(|detector| !graph.matters(detector)));
    let mut decoder = ketlab_matching::Decoder::new(&graph);
    let mut errors = 0;
    for_each_shot(&model, 2, shots, |shot| {
        errors +=
            u64::from(decoder.predict(&graph, shot.events()).ok() != Some(shot.observables()));
    });
    assert!(crate::agree(
        (count_errors(&circuit, DecoderKind::Matching, shots), shots),
        (errors, shots),
        4.0,
        0.0
    ));
}

#[test]
fn errors_do_not_depend_on_how_the_range_is_cut() {
    for decoder in DecoderKind::ALL {
        let experiment =
            Experiment::compile(&memory(5, 5, 0.01), decoder, false, &|| true).unwrap();
        let start = u64::MAX - 2000;
        let whole = Runner::new(&experiment).run(&experiment, 9, start..u64::MAX, &|| true);
        assert!(whole.done == 2000 && whole.errors.len() > 50, "{decoder}");

        let mut runner = Runner::new(&experiment);
        let mut errors = Vec::new();
        for cut in [1203..2000, 1..1203, 0..1, 7..7] {
            errors.extend(
                runner.run(&experiment, 9, start + cut.start..start + cut.end, &|| true).errors,
            );
        }
        errors.sort_unstable();
        assert_eq!(errors, whole.errors, "{decoder}");

        let stopped = runner.run(&experiment, 9, whole.errors[0]..u64::MAX, &|| false);
        assert_eq!((stopped.done, stopped.errors), (1, vec![whole.errors[0]]));
        assert_ne!(runner.run(&experiment, 10, start..u64::MAX, &|| true), whole);
    }
}
