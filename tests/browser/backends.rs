//! Noise, the backends for large circuits, observables, and the views of mixed and entangled states.

use serde_json::json;

use crate::on_static_site;
use crate::page::Page;
use crate::support::BELL;

fn program(n: usize, body: &str) -> String {
    format!("OPENQASM 3.0;\ninclude \"stdgates.inc\";\nqubit[{n}] q;\n{body}\n")
}

/// `start`, then a chain of CX.
fn chain(n: usize, start: &str) -> String {
    program(n, &format!("{start}\nfor int i in [1:{}] {{ cx q[i - 1], q[i]; }}", n - 1))
}

async fn view(page: &Page, name: &str, css: &str, text: &str) {
    page.click(&format!("[data-view={name}]")).await;
    page.sees(&format!("#results {css}"), text).await;
}

#[tokio::test]
async fn a_noisy_bell_state_shows_its_closed_forms_and_keeps_its_settings() {
    on_static_site(|page, user| async move {
        page.open_file(&user.save("bell.qasm", BELL)).await;
        view(&page, "Entanglement", "svg", "Cut 1: 1.000 bits").await;
        page.choose("#noise-model", "Depolarizing").await;
        page.fill("#noise-p", "1.5").await;
        page.sees("#notice", "Strength: must be from 0 to 1").await;
        page.find("#noise-p[aria-invalid=true]").await;
        page.fill("#noise-p", "0.3").await;
        page.fill("#observables", "ZZ, XX - YY").await;
        page.client.refresh().await.unwrap();

        // Each Pauli shrinks by s = 1 - 4p/3 = 0.6, so ⟨ZZ⟩ = s² and the fidelity is (1 + 3s²)/4.
        for reading in ["ideal0.520000 exact", "⟨Z0 Z1⟩0.360000", "0.720000"] {
            page.sees("#readings div", reading).await;
        }
        page.sees("#results .status", "Dense, density matrix").await;
        page.sees("#results svg", "exact 16.0%").await;
        view(&page, "Density", "svg", "⟨00|ρ|11⟩ = 0.180 + 0.000i").await;
        view(&page, "Probabilities", "#states", "0.34").await;
        view(&page, "Amplitudes", ".absent", "mixed state").await;
        view(&page, "Entanglement", ".absent", "pure state").await;
        page.fill("#observables", "").await;
        page.open_file(&user.save("plus.qasm", program(1, "h q;"))).await;
        view(&page, "Bloch", "svg", "x 0.600, y 0.000, z 0.000, purity 0.680").await;
    })
    .await;
}

#[tokio::test]
async fn a_refusal_offers_a_backend_that_runs_hundreds_of_qubits() {
    on_static_site(|page, user| async move {
        page.choose("#backend", "Dense").await;
        page.open_file(&user.save("cat.qasm", chain(100, "ry(pi/3) q[0];"))).await;
        page.sees("#notice [data-code=too_large]", "100 qubits need").await;
        page.click(".remedy").await;
        page.sees("#results .status", "MPS, matrix product state, bond 2").await;
        view(&page, "Probabilities", "#states tr", "0.75").await;
        page.sees("#states summary", "1¹⁰⁰").await;
        // The entropy of (3/4, 1/4).
        view(&page, "Entanglement", "svg", "Cut 50: 0.811 bits").await;
        view(&page, "Density", "figcaption", "95 qubits traced out").await;
        view(&page, "Amplitudes", ".absent", "too many qubits").await;

        page.choose("#backend", "Stabilizer").await;
        page.sees(".remedy", "Auto").await;
        page.click(".remedy").await;
        page.open_file(&user.save("ghz.qasm", chain(300, "h q[0];"))).await;
        page.fill("#observables", "Z0 Z299").await;
        page.sees("#results .status", "Stabilizer, tableau").await;
        page.sees("#readings", "⟨Z0 Z299⟩1.000000").await;
        page.sees("#diagram .absent", "300 qubits").await;
        view(&page, "Histogram", "svg text", "1³⁰⁰").await;

        page.choose("#examples", "Ising chain on MPS (40 qubit)").await;
        page.fill("#max-bond", "1").await;
        page.sees("#caveat", "truncated").await;
    })
    .await;
}

#[tokio::test]
async fn seeded_counts_are_those_of_the_native_binary_on_every_backend() {
    on_static_site(|page, user| async move {
        let (turned, clifford) = ("ry(0.7) q;", "h q[0]; h q[5];");
        for (n, start, backend, model, placement) in [
            (6, turned, "Dense", "Combined", "After each gate"),
            (12, turned, "Dense", "Amplitude damping", "After each gate"),
            (100, turned, "MPS", "Depolarizing", "At the end"),
            (120, clifford, "Stabilizer", "Depolarizing", "After each gate"),
        ] {
            let source = chain(n, start);
            page.open_file(&user.save("chain.qasm", &source)).await;
            page.sees("#source", &source).await;
            page.choose("#backend", backend).await;
            page.choose("#noise-model", model).await;
            page.choose("#noise-placement", placement).await;
            for (field, text) in
                [("#readout-error", "0.01, 0.02"), ("#shots", "60"), ("#seed", "9")]
            {
                page.fill(field, text).await;
            }
            let run_id = page.run().await;
            let name = |label: &str| label.to_lowercase().replace("at the ", "").replace(' ', "_");
            let request = json!({
                "qasm": source, "shots": 60, "seed": 9, "backend": name(backend),
                "noise_model": name(model), "noise_p": 0.01, "noise_placement": name(placement),
                "readout_error": [0.01, 0.02],
            });
            let natively = user.call("run_circuit", &request);
            assert_eq!(page.counts().await, natively["counts"], "{backend}, {n} qubits");

            page.choose("#noise-model", "None").await;
            page.open_record(&run_id).await;
            page.click("#replay").await;
            page.sees("#verdict", "Reproduced").await;
            page.click("#open-in-circuit").await;
            page.result("run").await;
            page.sees("#noise-p", "0.01").await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_phone_shows_every_screen_and_view_without_scrolling_sideways() {
    on_static_site(|page, _| async move {
        page.choose("#examples", "GHZ state on MPS (100 qubit)").await;
        page.sees("#readings", "Z99").await;
        for width in [320, 375] {
            let phone = json!({ "width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false });
            page.devtools("Emulation.setDeviceMetricsOverride", &phone);
            let overflowing = "return [...document.querySelectorAll('html, nav, nav a, .tabs, .method')]
                .filter(part => part.scrollWidth > part.clientWidth).map(part => part.textContent.slice(0, 40))";
            assert_eq!(page.script(overflowing, &[]).await, json!([]), "at {width} px");
        }
    })
    .await;
}
