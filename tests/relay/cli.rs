//! The command line.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{BELL, User, assert_mentions, outcome};

#[test]
fn run_draws_a_histogram_and_names_its_record() {
    let user = User::new();
    user.save("bell.qasm", BELL);
    let shown = user.run(&["run", "bell.qasm", "--seed", "7", "--exact"]).unwrap();
    let counts = &user.call("run_circuit", &json!({ "qasm": BELL, "seed": 7 }))["counts"];
    assert_mentions(
        &shown,
        &["00  █", "11  █", &counts["00"].to_string(), "exact  50.0000%", "seed 7"],
    );
    let run_id = shown.split_whitespace().last().unwrap();
    assert_mentions(&user.run(&["journal", "list"]).unwrap(), &[run_id]);
    assert_mentions(
        &user.run(&["journal", "show", run_id]).unwrap(),
        &["bell.qasm", "record_sha256"],
    );
}

#[test]
fn a_file_gives_the_same_counts_however_it_was_saved() {
    let user = User::new();
    let utf16: Vec<u8> =
        format!("\u{feff}{BELL}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", BELL.replace('\n', "\r\n"));
    let latin1_comment = [b"// caf\xe9\n", BELL.as_bytes()].concat();
    let expected = user.call("run_circuit", &json!({ "qasm": BELL, "seed": 3 }));
    for content in [&utf16, windows.as_bytes(), &latin1_comment] {
        user.save("bell.qasm", content);
        assert_eq!(
            user.call("run_circuit", &json!({ "path": "bell.qasm", "seed": 3 }))["counts"],
            expected["counts"]
        );
    }
}

#[test]
fn an_error_is_the_same_in_the_terminal_and_over_mcp_where_it_has_no_excerpt() {
    let user = User::new();
    user.save("bad.qasm", BELL.replace("h q[0];", "  hadamard q[0]; // private"));
    let failure =
        Client::start(&user, &[]).call("run_circuit", &json!({ "path": "bad.qasm" })).unwrap_err();
    assert_eq!((&failure["line"], &failure["column"]), (&json!(5), &json!(3)));
    assert!(!failure.to_string().contains("private"));
    let message = failure["error"].as_str().unwrap();
    assert_mentions(message, &["line 5, column 3", "hadamard"]);
    assert_mentions(
        &user.run(&["run", "bad.qasm"]).unwrap_err(),
        &[message, "bad.qasm:5:3", "^^^^^^^^"],
    );
    assert_mentions(
        &user.try_call("run_circuit", &json!({ "path": "bad.qasm" })).unwrap_err(),
        &[message],
    );
}

#[test]
fn threads_do_not_change_a_result() {
    let user = User::new();
    let layers = "for int k in [1:3] { rx(0.4 * k) q; for int i in [0:17] { cx q[i], q[i + 1]; } }";
    user.save("wide.qasm", format!("include \"stdgates.inc\"; qubit[19] q; {layers}"));
    let [one, three] = ["1", "3"].map(|threads| {
        let text =
            user.run(&["--threads", threads, "run", "wide.qasm", "--seed", "5", "--json"]).unwrap();
        let result: Value = serde_json::from_str(&text).unwrap();
        (result["counts"].clone(), result["statevector"].clone())
    });
    assert_eq!(one, three);
}

#[test]
fn a_flag_wins_over_the_environment() {
    let user = User::new();
    let ceiling = |flags: &[&str]| {
        let mut command = user.command(&[&["call", "system_limits"], flags].concat());
        let text =
            outcome(command.env("KETLAB_CEILING_MAX_MEMORY_MB", "1200").output().unwrap()).unwrap();
        serde_json::from_str::<Value>(&text).unwrap()["ceilings"]["max_memory_mb"].clone()
    };
    assert_eq!(ceiling(&[]), 1200);
    assert_eq!(ceiling(&["--ceiling-max-memory-mb", "300"]), 300);
}

#[test]
fn export_site_repeats_but_spares_other_files() {
    let user = User::new();
    for _ in 0..2 {
        user.run(&["export-site", "site"]).unwrap();
    }
    assert!(std::fs::read(user.path("site/worker_bg.wasm")).unwrap().starts_with(b"\0asm"));
    let own = user.save("blog/index.html", "mine");
    assert_mentions(&user.run(&["export-site", "blog"]).unwrap_err(), &["index.html"]);
    assert_eq!(std::fs::read_to_string(own).unwrap(), "mine");
}
