//! Mechanisms against closed forms, and what is refused.

use std::cell::Cell;

use ketlab_qec::{DecoderKind, Error, Experiment, Model};
use ketlab_stim::{Code, generate};

use crate::{model, parse, refusal, try_model, uniform};

/// The independent chances of X, Y and Z that `channel` gets, as a Bell pair reveals them.
fn paulis(channel: &str) -> [f64; 3] {
    let text =
        format!("H 0\nCX 0 1\n{channel} 0\nMPP Z0*Z1 X0*X1\nDETECTOR rec[-2]\nDETECTOR rec[-1]");
    let mechanisms = model(&text).mechanisms(&|| true).expect("a model");
    [&[0][..], &[0, 1], &[1]]
        .map(|set| mechanisms.iter().find(|m| *m.detectors == *set).map_or(0.0, |m| m.probability))
}

#[track_caller]
fn assert_close(found: [f64; 3], expected: [f64; 3]) {
    assert!(
        found.iter().zip(expected).all(|(p, q)| (p - q).abs() <= 1e-9 * q),
        "{found:?}, not {expected:?}"
    );
}

#[test]
fn depolarization_is_three_independent_errors() {
    assert_close(paulis("DEPOLARIZE1(0.3)"), [(1.0 - 0.6_f64.sqrt()) / 2.0; 3]);
    assert_close(paulis("DEPOLARIZE1(3e-30)"), [1e-30; 3]);
    assert_close(paulis("DEPOLARIZE1(0.75)"), [0.5; 3]);
    assert_close(paulis("PAULI_CHANNEL_1(0.25, 0.25, 0.25)"), [0.5; 3]);
}

#[test]
fn a_pauli_channel_made_of_independent_errors_gives_them_back() {
    for [a, b, c] in [
        [0.1, 0.2, 0.3],
        [0.01, 0.0, 0.02],
        [0.9, 0.1, 0.2],
        [0.0, 1.0, 0.0],
        [1e-20, 2e-20, 3e-20],
    ] {
        let exclusive = |a: f64, b: f64, c: f64| a * (1.0 - b) * (1.0 - c) + (1.0 - a) * b * c;
        let (x, y, z) = (exclusive(a, b, c), exclusive(b, a, c), exclusive(c, a, b));
        assert_close(paulis(&format!("PAULI_CHANNEL_1({x}, {y}, {z})")), [a, b, c]);
    }
}

#[test]
fn other_pauli_channels_keep_their_exclusive_chances() {
    for [x, y, z] in [[0.1, 0.0, 0.3], [0.5, 0.0, 0.0], [0.3, 0.3, 0.3], [0.5, 0.5, 0.0]] {
        assert_close(paulis(&format!("PAULI_CHANNEL_1({x}, {y}, {z})")), [x, y, z]);
    }
}

#[test]
fn certain_errors_cancel_and_observables_keep_their_indices() {
    let text = "X_ERROR(1) 0 0 1\nM 0 1\nDETECTOR rec[-2]\nOBSERVABLE_INCLUDE(1000000000) rec[-1]";
    let mechanisms = model(text).mechanisms(&|| true).unwrap();
    assert_eq!(mechanisms.len(), 1);
    assert_eq!(*mechanisms[0].observables, [1_000_000_000]);
}

#[test]
fn wide_mechanisms_can_be_counted_without_being_listed() {
    let model = Model::new(&crate::shots::memory(3, 3, 0.001), &|| true).unwrap();
    let all = model.mechanisms(&|| true).unwrap();
    let (narrow, wide): (Vec<_>, Vec<_>) = all.into_iter().partition(|m| m.detectors.len() <= 2);
    assert!(!wide.is_empty());
    assert_eq!(model.mechanisms_up_to(2, &|| true), Ok((narrow, wide.len())));
}

#[test]
fn over_mixing_has_no_model_but_still_samples() {
    let circuit = parse("R 0 1\nDEPOLARIZE2(0.95) 0 1\nM 0\nOBSERVABLE_INCLUDE(0) rec[-1]");
    let error = refusal(Experiment::compile(&circuit, DecoderKind::Matching, true, &|| true));
    assert!(error.to_string().starts_with("line 2: DEPOLARIZE2 has no error model"), "{error}");
    crate::assert_rate(
        crate::count_errors(&circuit, DecoderKind::Vacuous, 50_000),
        50_000,
        0.95 * 8.0 / 15.0,
    );
}

#[test]
fn what_is_random_is_named_with_its_cause() {
    for (text, name, cause) in [
        (
            "R 0 1\nH 1\nM 0 1\nDETECTOR rec[-2]\nDETECTOR rec[-1]",
            "detector D1 on line 5",
            "reset of qubit 1 in the Z basis on line 1",
        ),
        (
            "MX 3\nM 3\nOBSERVABLE_INCLUDE(2) rec[-1]",
            "observable L2 on line 3",
            "measurement of qubit 3 in the X basis on line 1",
        ),
        (
            "MYY 0 4\nM 4\nDETECTOR rec[-1]",
            "detector D0 on line 3",
            "joint measurement of qubit 4 in the Y basis on line 1",
        ),
        ("MX 7\nDETECTOR rec[-1]", "detector D0 on line 2", "start of the circuit, where qubit 7"),
    ] {
        let Error::Random { line, explanation } = refusal(try_model(text)) else {
            panic!("{text}")
        };
        assert_eq!(line, text.lines().count());
        assert!(explanation.starts_with(name) && explanation.contains(cause), "{explanation}");
    }
}

#[test]
fn looking_back_too_far_is_refused_by_line() {
    for reader in
        ["DETECTOR rec[-2]", "OBSERVABLE_INCLUDE(0) rec[-2]", "CX rec[-2] 0", "CZ sweep[0] rec[-2]"]
    {
        let error = refusal(try_model(&format!("REPEAT 3 {{\nM 0\n{reader}\n}}")));
        assert!(matches!(error, Error::Refused { line: Some(3), .. }), "{reader}: {error}");
    }
}

#[test]
fn circuits_too_large_to_unroll_are_refused_before_any_work() {
    for text in [
        "REPEAT 1000000000000000000 {\n}",
        "REPEAT 1000000000000000000 {\nM 0\n}",
        "REPEAT 5000000 {\nDETECTOR\n}",
    ] {
        let error = refusal(Model::new(&parse(text), &|| panic!("work began")));
        assert!(error.to_string().contains("the limit is"), "{error}");
        assert_eq!(Experiment::check_size(&parse(text)), Err(error));
    }
    assert_eq!(
        model("X_ERROR(0.1) 16777215\nM 16777215\nDETECTOR rec[-1]")
            .mechanisms(&|| true)
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn the_limits_admit_large_codes_and_long_memories() {
    for &code in Code::ALL {
        for (distance, rounds) in [(25, 200), (3, 100_000)] {
            assert_eq!(
                Experiment::check_size(&generate(code, distance, rounds, uniform(0.001)).unwrap()),
                Ok(()),
                "{code}"
            );
        }
    }
}

#[test]
fn symptoms_that_grow_with_every_round_meet_the_memory_limit() {
    let error =
        refusal(try_model("REPEAT 100000 {\nDEPOLARIZE2(0.1) 0 1\nM 0\nDETECTOR rec[-1]\n}"));
    assert!(error.to_string().contains("MiB"), "{error}");
}

#[test]
fn compiling_stops_whenever_it_is_told_to() {
    let circuit = crate::shots::memory(5, 40, 0.001);
    let asked = Cell::new(0);
    let compile = |allowed: u32| {
        asked.set(0);
        Experiment::compile(&circuit, DecoderKind::Correlated, false, &|| {
            asked.replace(asked.get() + 1) < allowed
        })
    };
    assert!(compile(u32::MAX).is_ok());
    let all = asked.get();
    assert!(all > 10);
    for allowed in (0..all).step_by(3) {
        assert_eq!(refusal(compile(allowed)), Error::Stopped);
    }
}
