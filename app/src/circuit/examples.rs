//! Examples that come with settings, to show noise and the backends for large circuits.

use std::fmt::Write;

use sim_core::sim::{Backend, NoiseModel, Placement};
use sim_core::tools::presets;

use super::jobs::Inputs;
use super::settings::Settings;

pub fn showcases() -> [(&'static str, Inputs); 4] {
    let example = |source: &str, observables: &str, settings| Inputs {
        source: source.into(),
        settings: Settings { observables: observables.to_owned(), ..settings },
    };
    let noisy = Settings {
        noise_model: NoiseModel::Depolarizing,
        noise_p: "0.05".to_owned(),
        ..Settings::default()
    };
    let mps = Settings { backend: Backend::Mps, ..Settings::default() };
    let stabilizer = Settings {
        backend: Backend::Stabilizer,
        noise_model: NoiseModel::Bitflip,
        noise_p: "0.0002".to_owned(),
        noise_placement: Placement::AfterEachGate,
        ..Settings::default()
    };
    [
        ("Noisy Bell state (2 qubit)", example(&presets()[0], "ZZ, XX", noisy)),
        ("GHZ state on MPS (100 qubit)", example(&ghz(100), "Z0 Z99", mps.clone())),
        ("Ising chain on MPS (40 qubit)", example(&ising_chain(40), "Z19 Z20, X20", mps)),
        ("Noisy GHZ state on stabilizer (1,000 qubit)", example(&ghz(1000), "Z0 Z999", stabilizer)),
    ]
}

fn program(n: usize, body: &str) -> String {
    format!(
        "OPENQASM 3.0;\ninclude \"stdgates.inc\";\nqubit[{n}] q;\nbit[{n}] c;\n{body}c = measure q;\n"
    )
}

fn ghz(n: usize) -> String {
    program(n, &format!("h q[0];\nfor int i in [1:{}] {{ cx q[i - 1], q[i]; }}\n", n - 1))
}

fn ising_chain(n: usize) -> String {
    let mut body = "// Four Trotter steps in a transverse field.\n\
                    gate zz(theta) a, b { cx a, b; rz(theta) b; cx a, b; }\n\
                    for int step in [1:4] {\n  rx(0.5) q;\n"
        .to_owned();
    for first in [0, 1] {
        _ = writeln!(body, "  for int i in [{first}:2:{}] {{ zz(0.6) q[i], q[i + 1]; }}", n - 2);
    }
    program(n, &(body + "}\n"))
}
