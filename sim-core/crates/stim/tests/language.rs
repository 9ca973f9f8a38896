//! Reading and printing: errors, limits, counts and damaged texts.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use ketlab_stim::{Channels, Circuit, Code, Item, MAX_NESTING, Pauli, generate, sample_frames};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn parse(text: &str) -> Circuit {
    Circuit::parse(text).unwrap()
}

fn refusal(text: &str) -> String {
    Circuit::parse(text).unwrap_err().to_string()
}

fn nested(depth: usize, count: u64, body: &str) -> String {
    format!("REPEAT {count} {{\n").repeat(depth) + body + &"\n}".repeat(depth)
}

#[test]
fn errors_give_the_line_and_the_cause() {
    for (text, expected) in [
        ("H 0\r\n\r\nDEPOLARISE1(0.1) 0", "line 3: unknown instruction; did you mean DEPOLARIZE1?"),
        ("OPENQASM 2.0;", "line 1: unknown instruction; this looks like OpenQASM"),
        ("error(0.1) D0", "line 1: unknown instruction; this looks like a detector error model"),
        ("cnot 0 1 2", "line 1: CX takes its targets in pairs, but has 3"),
        ("MXX 0 1 2 !2", "line 1: MXX needs two different targets in pair 2"),
        ("CX 0 rec[-1]", "line 1: CX cannot change a classical bit; put it first in pair 1"),
        ("MPP Z1 X0*Z0", "line 1: MPP needs Hermitian products, but product 2 has a factor of i"),
        ("M(0.1, 0.1) 0", "line 1: M takes at most 1 argument in parentheses, not 2"),
        ("X_ERROR(1e999) 0", "line 1: argument 1 must be a finite number"),
        ("OBSERVABLE_INCLUDE(0.5)", "line 1: OBSERVABLE_INCLUDE takes a whole number"),
        ("DETECTOR rec[-1] 0", "line 1: DETECTOR takes only rec[-k] targets, so target 2"),
        ("DETECTOR rec[-0]", "line 1: at target 1: write rec[-k], with k from 1"),
        ("H 0\nREPEAT 2 {\nREPEAT 2 {\n}", "line 2: this REPEAT block is never closed"),
        ("REPEAT 9223372036854775808 {\n}", "line 1: a loop starts `REPEAT n {`"),
        ("# title\rH 0\rM 0\r", "line 1: lines end in CR alone"),
    ] {
        assert!(refusal(text).starts_with(expected), "{text:?} gave {}", refusal(text));
    }
}

#[test]
fn errors_never_quote_the_text() {
    let texts =
        ["secret 0", "H secret", "H(secret) 0", "H[secret", "H[secret] !0", "X_ERROR(777) 0"];
    for text in texts.into_iter().chain(["CX 777 777", "H 7777777777", "REPEAT secret {"]) {
        let message = refusal(text).to_lowercase().replace("16777215", "");
        assert!(!message.contains("secret") && !message.contains("777"), "{message}");
    }
}

#[test]
fn a_file_as_saved_reads_as_the_clean_one() {
    let saved = "\u{feff}# title\r\n\th\t0  1 \r\n\r\nrepeat 2{ # loop\r\nM( .5 ) 0\r\n}\r\n";
    assert_eq!(parse(saved).canonical_text(), "H 0 1\nREPEAT 2 {\n    M(0.5) 0\n}");
}

#[test]
fn loops_are_counted_without_unrolling() {
    let count = 10_u64.pow(18);
    let body = "MPP X0*X7 Z1\nMZZ 0 1\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(4)";
    let counts = parse(&nested(2, count, body)).counts();
    assert_eq!((counts.measurements, counts.detectors), (3 * 10_u128.pow(36), 10_u128.pow(36)));
    assert_eq!((counts.qubits, counts.observables), (8, 5));
    assert_eq!(parse(&nested(3, count, body)).counts().detectors, u128::MAX);
    let refused = sample_frames(&parse(&nested(1, count, "")), 0, 1).unwrap_err();
    assert!(refused.message.contains("unrolled"));
}

#[test]
fn nesting_is_limited() {
    let deepest = parse(&nested(MAX_NESTING, 1, "M 0"));
    assert_eq!(parse(&deepest.canonical_text()), deepest);
    assert_eq!(
        refusal(&nested(100_000, 1, "")),
        "line 101: REPEAT blocks may nest at most 100 deep"
    );
    assert!(refusal(&nested(MAX_NESTING, 1, &"TICK\n".repeat(60_000))).contains("less deeply"));
}

#[test]
fn products_are_multiplied_out() {
    let Item::Instruction(mpp) = &parse("MPP X1*Z0*Z1*X0 Y2*Y2 !Z3").items[0] else { panic!() };
    let expected = [vec![(0, Pauli::Y), (1, Pauli::Y)], vec![], vec![(3, Pauli::Z)]];
    assert_eq!(mpp.products().collect::<Vec<_>>(), expected);
}

#[test]
fn the_exact_text_keeps_every_digit_and_adds_none() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..5000 {
        let value = (rng.random::<f64>() - 0.5) * 10_f64.powi(rng.random_range(-30..30));
        let circuit = parse(&format!("DETECTOR({value:.*e})", rng.random_range(0..18)));
        let canonical = circuit.canonical_text();
        assert_eq!(parse(&circuit.exact_text()), circuit);
        assert_eq!(circuit.exact_text() == canonical, parse(&canonical) == circuit, "{canonical}");
    }
}

#[test]
fn generated_lines_are_those_of_the_printed_text() {
    for &code in Code::ALL {
        let circuit = generate(code, 3, 5, Channels::default()).unwrap();
        let text = circuit.canonical_text();
        let lines: Vec<_> = text.lines().collect();
        for item in &circuit.items {
            let (line, name) = match item {
                Item::Instruction(instruction) => (instruction.line, instruction.gate.name),
                Item::Repeat { line, .. } => (*line, "REPEAT"),
            };
            assert!(lines[line - 1].starts_with(name), "{code}, line {line}");
        }
        assert!(generate(code, u32::MAX, 5, Channels::default()).is_err());
    }
}

#[test]
fn frames_show_random_detectors_and_missing_records() {
    let shots = sample_frames(
        &parse("H 0\nCX 0 1\nM 0 1\nDETECTOR rec[-1]\nDETECTOR rec[-1] rec[-2]"),
        0,
        400,
    );
    let fired: Vec<_> = shots.unwrap().into_iter().flat_map(|shot| shot.detectors).collect();
    assert!((150..250).contains(&fired.len()) && !fired.contains(&1));
    assert_eq!(sample_frames(&parse("M 0\nCX rec[-2] 0"), 0, 1).unwrap_err().line, Some(2));
}

#[test]
fn damaged_texts_are_refused_or_survive_printing() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/qec/language");
    let alphabet: Vec<char> = "0129 \t\r\n#*!(),.-e[]{}\\XYZ_é\u{feff}\0".chars().collect();
    let (mut accepted, mut refused) = (0, 0);
    for file in fs::read_dir(folder).unwrap() {
        let original = fs::read_to_string(file.unwrap().path()).unwrap();
        for seed in 0..300 {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let mut chars: Vec<char> = original.chars().collect();
            for _ in 0..rng.random_range(1..4) {
                let start = rng.random_range(0..chars.len());
                let end = chars.len().min(start + rng.random_range(0..3));
                chars.splice(start..end, alphabet.get(rng.random_range(0..40)).copied());
            }
            let text = String::from_iter(chars);
            let result = Circuit::parse(&text).and_then(|circuit| {
                let again = parse(&circuit.exact_text());
                assert_eq!(again.canonical_text(), circuit.canonical_text(), "seed {seed}\n{text}");
                sample_frames(&circuit, seed, 1)
            });
            match result {
                Ok(_) => accepted += 1,
                Err(error) => {
                    assert!((1..=text.lines().count()).contains(&error.line.unwrap()), "{text}");
                    refused += 1;
                }
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted, {refused} refused");
}

#[test]
fn a_null_channel_is_off() {
    let channels = serde_json::from_str::<Channels>(r#"{"after_reset_flip_probability": null}"#);
    assert_eq!(channels.unwrap(), Channels::default());
}
