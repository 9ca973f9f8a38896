use ketlab_stand_ins::ibm::Ibm;
use ketlab_stand_ins::qi::Qi;
use serde_json::{Value, json};

use super::{LOPSIDED, LOPSIDED_KEY, merged};
use crate::support::{User, assert_mentions};

/// Also checks that the text still computes what the circuit does.
fn transpile(user: &User, arguments: &Value) -> Value {
    let fitted = user.call("transpile_circuit", &merged(json!({ "qasm": LOPSIDED }), arguments));
    let run = user.call("run_circuit", &json!({ "qasm": fitted["text"], "shots": 5 }));
    assert_eq!(run["counts"], json!({ LOPSIDED_KEY: 5 }), "{fitted}");
    fitted
}

#[test]
fn a_tuna_chip_is_known_with_no_service() {
    let user = User::new();
    for (name, backend, size) in [(json!("tuna_5"), "Tuna-5", 5), (json!(7), "Tuna-17", 17)] {
        let fitted = transpile(&user, &json!({ "backend": name }));
        assert_eq!(
            (&fitted["backend"], &fitted["after"]["n_qubits"]),
            (&json!(backend), &json!(size))
        );
        assert_eq!((&fitted["language"], &fitted["emulated"]), (&json!("cqasm"), &json!(false)));
        assert_eq!(fitted["before"]["gate_counts"], json!({ "cx": 3, "x": 2, "measure": 4 }));
        assert_mentions(fitted["warnings"][0].as_str().unwrap(), &["built-in table"]);
        user.reproduces(&fitted);
    }
    let fitted = transpile(&user, &json!({ "backend": "Emulated heavy-hex" }));
    assert_eq!(fitted["emulated"], true);
    assert_mentions(fitted["text"].as_str().unwrap(), &["cz $"]);
    user.reproduces(&fitted);
}

#[test]
fn a_live_chip_is_kept_for_the_replay() {
    let (qi, ibm) = (Qi::start(), Ibm::start());
    let user = User::new().with_qi(&qi).with_ibm(&ibm);
    let fitted =
        ["Tuna 9", "standin_eagle"].map(|name| transpile(&user, &json!({ "backend": name })));
    assert!(fitted[0]["warnings"].is_null());
    assert!(fitted[1]["after"]["gate_counts"]["ecr"].is_u64());
    let asked = || qi.server.count("*") + ibm.api.count("*");
    let before = asked();
    for fitted in &fitted {
        user.reproduces(fitted);
    }
    assert_eq!(asked(), before);
}

#[test]
fn a_described_chip_gets_its_gates_in_the_listed_direction() {
    let user = User::new();
    let gates = json!({ "basis_gates": ["CNOT", "rz", "sx", "x", "measure"] });
    let line = json!({ "coupling_map": [[1, 0], [2, 1], [3, 2]], "initial_layout": [3, 1, 0, 2] });
    let fitted = transpile(&user, &merged(gates.clone(), &line));
    assert_eq!(fitted["initial_layout"], line["initial_layout"]);
    let text = fitted["text"].as_str().unwrap();
    let listed = ["cx q[1], q[0];", "cx q[2], q[1];", "cx q[3], q[2];"];
    let on_listed_pairs = text.lines().filter(|line| listed.contains(line)).count();
    assert_eq!(fitted["after"]["two_qubit_gates"], on_listed_pairs, "{text}");

    let free = transpile(&user, &merged(gates.clone(), &json!({ "language": "qasm2" })));
    assert_eq!((&free["swaps"], &free["after"]["two_qubit_gates"]), (&json!(0), &json!(3)));

    let cases: [(Value, &[&str]); 7] = [
        (json!({ "basis_gates": null }), &["basis_gates", "missing"]),
        (json!({ "basis_gates": ["cz", "warp"] }), &["`warp`"]),
        (json!({ "backend": "Tuna-9" }), &["not both"]),
        (json!({ "coupling_map": [[0, 1]] }), &["4 qubits", "only 2"]),
        (json!({ "coupling_map": [[0, 4_000_000_000u64]] }), &["above the limit"]),
        (json!({ "initial_layout": [0, 0, 1, 2] }), &["twice"]),
        (json!({ "basis_gates": ["ecr", "rz", "sx"], "language": "cqasm" }), &["no `ecr`"]),
    ];
    for (change, words) in cases {
        let arguments = merged(merged(json!({ "qasm": LOPSIDED }), &gates), &change);
        user.is_refused("transpile_circuit", &arguments, words);
    }
}
