//! The editor, the palette and the examples.

use fantoccini::key::Key;
use serde_json::json;

use crate::on_static_site;
use crate::support::BELL;

#[tokio::test]
async fn an_error_is_marked_at_its_place_until_it_is_mended() {
    on_static_site(|page, _| async move {
        page.result("preview").await;
        page.fill("#source", &BELL.replace("h q[0];", "/* π */ hh q[0];")).await;
        page.sees("#problems .error", "line 5, column 9").await;
        assert_eq!(
            page.find(".marks .error").await.prop("textContent").await.unwrap().unwrap(),
            "hh"
        );
        page.sees(".gutter .error", "5").await;
        page.sees("#diagram[data-stale=true] svg", "q[1]").await;

        page.click("#problems .error").await;
        page.client.active_element().await.unwrap().send_keys("x").await.unwrap();
        page.sees("#problems", "No problems").await;
        page.find("#diagram[data-stale=false]").await;
        page.result("preview").await;
        assert_eq!(page.counts().await, json!({ "11": 1024 }));
    })
    .await;
}

#[tokio::test]
async fn the_palette_writes_each_language_before_the_final_measurements() {
    on_static_site(|page, user| async move {
        for (start, added, end) in [
            (
                "OPENQASM 2.0;\ninclude \"qelib1.inc\";\nqreg a[2];\ncreg c[2];\n",
                "rx(pi) a[1];",
                "measure a -> c;\n",
            ),
            (
                "OPENQASM 3.0; // π\ninclude \"stdgates.inc\";\nqubit[2] b;\nbit[2] c;\n",
                "rx(pi) b[1];",
                "for int i in {0, 1} { c[i] = measure b[i]; }\n",
            ),
            ("version 3.0\nqubit[2] d\nbit[2] c\n", "Rx(pi) d[1]", "c = measure d\n"),
        ] {
            page.open_file(&user.save("circuit.txt", format!("{start}{end}"))).await;
            page.click("[data-gate=rx]").await;
            let qubit = added.split([' ', ';']).nth(1).unwrap();
            page.sees("#palette select", qubit).await;
            page.choose("#palette select", qubit).await;
            page.fill("#palette input", "pi").await;
            page.click("#add-gate").await;
            page.sees("#diagram svg", &format!("RX(π), target {qubit}")).await;
            assert_eq!(page.source().await, format!("{start}{added}\n{end}"));
            page.result("preview").await;
            assert_eq!(page.counts().await, json!({ "10": 1024 }));

            page.press("#source", &(Key::Control + "z")).await;
            assert_eq!(page.source().await, format!("{start}{end}"));
        }
        page.click("[data-gate=cx]").await;
        page.choose("[name=qubit1]", "d[0]").await;
        page.click("#add-gate").await;
        page.sees("#palette [role=alert]", "d[0]").await;
    })
    .await;
}

#[tokio::test]
async fn typed_code_outlives_examples_and_a_reload() {
    on_static_site(|page, _| async move {
        page.result("preview").await;
        page.fill("#source", "// <b>mine</b>").await;
        page.choose("#examples", "GHZ state (3 qubit)").await;
        page.choose("#examples", "GHZ state (4 qubit)").await;
        page.sees("#counts", "1111").await;
        for (view, readout) in [
            ("Amplitudes", "|1111⟩: amplitude 0.707"),
            ("Bloch", "purity 0.500"),
            ("Q-sphere", "|0000⟩"),
        ] {
            page.click(&format!("[data-view={view}]")).await;
            page.sees("#results svg", readout).await;
        }
        page.click("#bring-back").await;
        page.sees(".tokens", "// <b>mine</b>").await;
        page.client.refresh().await.unwrap();
        assert_eq!(page.source().await, "// <b>mine</b>");
    })
    .await;
}

#[tokio::test]
async fn a_long_file_is_coloured_only_where_it_shows_and_a_huge_one_is_refused() {
    on_static_site(|page, user| async move {
        let long = format!("{BELL}{}oops q[0];", "x q[0];\n".repeat(10_000));
        page.open_file(&user.save("long.qasm", &long)).await;
        page.click("#problems .error").await;
        page.sees(".gutter .error", "10008").await;
        page.sees(".marks .error", "oops").await;
        assert!(page.count(".editor *").await < 1000);

        page.open_file(&user.save("huge.qasm", " ".repeat(5 << 20))).await;
        page.sees("#notice", "huge.qasm has 5,242,880 bytes").await;
        assert_eq!(page.source().await, long);
    })
    .await;
}
