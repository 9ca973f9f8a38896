//! Runs that are long, large, refused or cut short.

use fantoccini::key::Key;
use serde_json::json;

use crate::on_static_site;
use crate::support::{BELL, SLOW};

fn flip_last_of(n_qubits: usize) -> String {
    format!(
        "OPENQASM 2.0;\ninclude \"qelib1.inc\";\nqreg q[{n_qubits}];\nh q;\nz q[{}];\ncz q[0], q[1];\nbarrier q;\ncz q[0], q[1];\nh q;\n",
        n_qubits - 1
    )
}

#[tokio::test]
async fn a_stopped_run_leaves_no_record_and_the_next_one_works() {
    on_static_site(|page, user| async move {
        page.open_file(&user.save("slow.qasm", SLOW)).await;
        page.sees("#no-preview", "Press Run").await;
        page.press("#source", &(Key::Control + &Key::Enter.to_string())).await;
        page.sees(".progress", "left").await;
        page.click(".stop").await;
        page.sees("#notice", "stopped").await;
        assert_eq!(page.source().await, SLOW);
        page.go_to("journal").await;
        page.sees("#no-records", "Run").await;

        page.go_to("circuit").await;
        page.open_file(&user.save("bell.qasm", BELL)).await;
        page.result("preview").await;
        page.run().await;
    })
    .await;
}

#[tokio::test]
async fn the_newest_edit_overtakes_a_slow_preview() {
    on_static_site(|page, user| async move {
        page.open_file(
            &user.save("slow.qasm", SLOW.replace("[22]", "[20]").replace("0:20", "0:18")),
        )
        .await;
        page.sees("#diagram", "20 qubits").await;
        page.open_file(&user.save("flip.qasm", flip_last_of(3))).await;
        page.sees("#counts", "100").await;
        assert_eq!(page.counts().await, json!({ "100": 1024 }));
    })
    .await;
}

#[tokio::test]
async fn a_tab_runs_26_qubits_and_refuses_27() {
    on_static_site(|page, user| async move {
        page.choose("#backend", "Dense").await;
        page.open_file(&user.save("27.qasm", flip_last_of(27))).await;
        page.sees("#diagram", "27 qubits").await;
        page.click("#run").await;
        page.sees("#notice [data-code=too_large]", "27 qubits need 2").await;
        page.sees("#notice", "26 qubits in f64").await;

        page.open_file(&user.save("26.qasm", flip_last_of(26))).await;
        page.sees("#diagram", "26 qubits").await;
        page.run().await;
        assert_eq!(page.counts().await, json!({ format!("{:b}", 1 << 25): 1024 }));
    })
    .await;
}

#[tokio::test]
async fn a_drawn_seed_is_shown_and_gives_the_same_counts_again() {
    on_static_site(|page, _| async move {
        page.choose("#examples", "Quantum Fourier Transform (3 qubit)").await;
        page.run().await;
        let (seed, counts) = (
            page.result("run").await.attr("data-seed").await.unwrap().unwrap(),
            page.counts().await,
        );
        page.sees("#results .status", &format!("seed {seed}")).await;
        page.fill("#seed", &seed).await;
        page.result("preview").await;
        assert_eq!(page.counts().await, counts);

        page.fill("#shots", "0").await;
        page.click("#run").await;
        page.sees("#notice", "from 1 to 1000000").await;
    })
    .await;
}

#[tokio::test]
async fn a_dynamic_circuit_says_why_it_has_no_state() {
    on_static_site(|page, user| async move {
        page.open_file(
            &user.save("undo.qasm", format!("{BELL}if (c == 3) x q[0];\nmeasure q -> c;")),
        )
        .await;
        page.sees("#diagram svg", "if c == 3").await;
        page.sees("#counts th.mono", "10").await;
        page.click("[data-view=Bloch]").await;
        page.sees("#results .absent", "mid-circuit measurement").await;
    })
    .await;
}

#[tokio::test]
async fn a_crashed_worker_is_replaced_and_the_inputs_are_kept() {
    on_static_site(|page, user| async move {
        page.result("preview").await;
        page.open_file(&user.save("bell.qasm", BELL)).await;
        page.sees("#source", BELL).await;
        page.result("preview").await;
        let crash_once = "const post = Worker.prototype.postMessage;
            Worker.prototype.postMessage = function () {
                Worker.prototype.postMessage = post;
                setTimeout(() => this.dispatchEvent(new ErrorEvent('error')));
            }";
        page.script(crash_once, &[]).await;
        page.click("#run").await;
        page.sees("#notice", "crashed").await;
        page.run().await;
        assert_eq!(page.source().await, BELL);
    })
    .await;
}
