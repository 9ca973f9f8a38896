//! Messages, limits, and text that is not a program.

use std::fmt::Write;

use ketlab_circuit::{Diagnostic, Language, highlight, read, write};
use rand::{RngExt, SeedableRng};

fn rendered(source: &str, diagnostic: &Diagnostic) -> String {
    let (line, column) = diagnostic.span.line_column(source);
    format!("{line}:{column} {diagnostic}")
}

#[test]
fn errors_name_the_fault_and_the_fix() {
    for (source, expected) in [
        ("qubit q;\nh q\nx q;", "2:3 expected `;` after `q`, found `x`"),
        (
            "\u{feff}qubit\u{a0}q; // one\rH q;\rgate g a {}",
            "2:1 unknown gate `H`; names are case-sensitive, so did you mean `h`?",
        ),
        ("qubit[2] data;\r\nx dta[0];", "2:3 `dta` is not declared; did you mean `data`?"),
        ("qubit q;\nrx(−1) q;", "2:4 unexpected character `−` (U+2212); use `-`"),
        (
            "version 3\nqubit[2] q\ncx q[0], q[1]",
            "3:1 unknown instruction `cx`; cQASM calls it `CNOT`",
        ),
        (
            "qubit q;\nwhile (true) {}",
            "2:8 this `while` loop never ends: `true` stays true and nothing leaves the loop",
        ),
    ] {
        assert_eq!(rendered(source, &read(source).unwrap_err()), expected);
    }
}

#[test]
fn doubtful_readings_are_warned_of() {
    let codes = |body| {
        read(&format!("qubit a; qubit b; {body}"))
            .unwrap()
            .warnings
            .iter()
            .map(|w| w.code)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        codes("pow(1/2) @ x a; ctrl @ U(1, 0, 0) a, b;"),
        ["integer_division", "controlled_phase"]
    );
    assert!(codes("rx(4/2) a; ctrl @ U(0, 1, 2) a, b; ctrl @ u3(1, 2, -2) a, b;\n#pragma braket verbatim\nbox { x a; }").is_empty());
}

fn definitions(levels: usize, first: &str, calls: usize) -> String {
    let mut source = format!("gate g0 a {{ {first} }}");
    for level in 1..=levels {
        _ = write!(source, "gate g{level} a {{ {} }}", format!("g{} a;", level - 1).repeat(calls));
    }
    format!("{source} g{levels} q;")
}

#[test]
fn limits_hold_within_the_stack_of_a_browser() {
    // Unoptimised frames are several times larger.
    let stack = if cfg!(debug_assertions) { 16 << 20 } else { 900 << 10 };
    let check = || {
        let deep = 100_000;
        for body in [
            format!("rx({}1) q;", "(".repeat(deep)),
            format!("rx({}1) q;", "-".repeat(deep)),
            format!("rx({}1) q;", "1**".repeat(deep)),
            format!("x q{};", "[0]".repeat(deep)),
            "if (c) {".repeat(deep),
            "qubit[4000000000] r;".to_owned(),
            "for int i in [0:1000000000000] {}".to_owned(),
            "for int i in [0:100000] for int j in [0:100000] {}".to_owned(),
            "def f(int n) -> int { if (c) { return f(n) + 1; } return 0; } f(0);".to_owned(),
            "def f() { while (c) { for int i in [0:1] f(); } } f();".to_owned(),
            definitions(60, "x a;", 2),
            definitions(60, "", 2),
            definitions(1000, "x a;", 1),
        ] {
            assert_eq!(
                read(&format!("qubit q; bit c; {body}")).unwrap_err().code,
                "limit",
                "{body:.80}"
            );
        }
        for body in [
            format!("rx({}1) q;", "1+".repeat(deep)),
            format!("rx({}1) q;", "c+".repeat(deep)),
            definitions(120, "x a;", 1),
            "if (c) ".repeat(60) + "x q;",
        ] {
            assert_eq!(
                read(&format!("qubit q; bit c; {body}")).unwrap().circuit.gate_count(),
                1,
                "{body:.80}"
            );
        }
    };
    std::thread::Builder::new().stack_size(stack).spawn(check).unwrap().join().unwrap();
}

#[test]
fn no_mutation_of_a_program_panics() {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/circuits");
    let files = ["qasm2", "qasm3", "cqasm"]
        .iter()
        .flat_map(|language| folder.join(language).read_dir().unwrap());
    let mut sources: Vec<String> = files
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .filter(|s| s.len() < 700)
        .collect();
    sources.extend(
        crate::classical::CASES
            .iter()
            .map(|case| format!("qubit[4] q; bit[4] c = measure q; int n = c; {}", case.0)),
    );
    sources.sort();
    let tokens: Vec<Vec<_>> = sources
        .iter()
        .map(|source| highlight(source).iter().map(|(span, _)| span.start..span.end).collect())
        .collect();
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(5);
    for _ in 0..30_000 {
        let [(to, at), (from, piece)] = [(); 2].map(|()| {
            let file = rng.random_range(0..sources.len());
            (file, tokens[file][rng.random_range(0..tokens[file].len())].clone())
        });
        let odd =
            ["", "0", "-1", "{}", "\"", "é", "0x7fffffffffffffffffffffffffffffff", "1e308", "127"];
        let mut source = sources[to].clone();
        source
            .replace_range(at, odd.get(rng.random_range(0..20)).unwrap_or(&&sources[from][piece]));
        let outcome = std::panic::catch_unwind(|| match read(&source) {
            Ok(parsed) => drop(Language::ALL.map(|language| write(&parsed.circuit, language))),
            Err(error) => assert!(source.get(error.span.start..error.span.end).is_some()),
        });
        assert!(outcome.is_ok(), "{source}");
    }
}
