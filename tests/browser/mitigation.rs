//! The Mitigation screen: extrapolations against closed forms, and healing from each source.

use std::fmt::Write;

use fantoccini::key::Key;
use serde_json::{Value, json};

use crate::journal::stored_records;
use crate::on_static_site;
use crate::page::Page;
use crate::support::BELL;

/// Presses Ctrl+Enter in `field`, and gives the id of the record that `outcome` then shows.
async fn run(page: &Page, field: &str, outcome: &str) -> String {
    page.press(field, &(Key::Control + &Key::Enter)).await;
    let fresh = page.find(&format!("{outcome}[data-run-id][data-stale=false]")).await;
    fresh.attr("data-run-id").await.unwrap().unwrap()
}

async fn cells(page: &Page, table: &str) -> Value {
    let body = "return [...document.querySelectorAll(arguments[0] + ' tbody tr')]
        .map(row => [...row.cells].map(cell => cell.textContent))";
    page.script(body, &[table]).await
}

/// The table's values, from scale 0.
async fn assert_values(page: &Page, outcome: &str, expected: &[f64]) {
    let rows = cells(page, outcome).await;
    let shown: Vec<f64> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row[2].as_str().unwrap().parse().unwrap())
        .collect();
    assert_eq!(shown.len(), expected.len());
    assert!(
        shown.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6),
        "{shown:?} {expected:?}"
    );
}

#[tokio::test]
async fn a_bell_pair_extrapolates_as_its_closed_forms_say() {
    on_static_site(|page, user| async move {
        page.result("preview").await;
        page.open_file(&user.save("bell.qasm", BELL)).await;
        page.go_to("mitigation").await;
        page.sees("#mit-circuit", "2 qubits").await;
        // Depolarizing noise shrinks each of ⟨XX⟩, ⟨YY⟩ and ⟨ZZ⟩ by this, which is a parabola.
        let shrunk = |p: f64| (1.0 - 4.0 * p / 3.0).powi(2);
        let run_id = run(&page, "#mit-noise-p", "#mit-zne").await;
        assert_values(&page, "#mit-zne", &[0.0, 0.05, 0.1, 0.15].map(shrunk)).await;
        page.sees("#mit-zne svg", "ideal: 1").await;
        assert_eq!(stored_records(&page).await[0].run_id.as_str(), run_id);

        page.choose("#mit-extrapolation-method", "Least squares, scales 1 to 5").await;
        page.fill("#mit-noise-p", "0.25").await;
        page.click("#mit-run").await;
        page.sees(
            "label:has(#mit-noise-p[aria-invalid=true]:focus) + .error",
            "largest usable p is 0.2",
        )
        .await;
        page.sees("#mit-zne", "Stale").await;
        page.fill("#mit-noise-p", ".1").await;
        page.fill("#mit-pauli-string", "XXX").await;
        page.click("#mit-run").await;
        page.sees("label:has(#mit-pauli-string) + .error", "Pauli string: ").await;

        // Three flips can turn the sign of ⟨XX⟩: one after H, and one on each qubit after CX.
        page.fill("#mit-pauli-string", "XX").await;
        page.choose("#mit-noise-model", "Phase flip").await;
        page.choose("#mit-noise-placement", "After each gate").await;
        run(&page, "#mit-noise-p", "#mit-zne").await;
        let noisy = [0.1, 0.2, 0.3, 0.4, 0.5].map(|p: f64| (1.0 - 2.0 * p).powi(3));
        let zero: f64 =
            noisy.iter().zip([1.8, 0.0, -0.8, -0.6, 0.6]).map(|(y, weight)| y * weight).sum();
        assert_values(&page, "#mit-zne", &[&[zero][..], &noisy].concat()).await;

        page.click("#mit-show-density").await;
        page.choose("#mit-noise-model", "Depolarizing").await;
        page.choose("#mit-noise-placement", "Once, at the end").await;
        page.client.refresh().await.unwrap();
        run(&page, "#mit-noise-p", "#mit-density").await;
        let fidelity = |p| (1.0 + 3.0 * shrunk(p)) / 4.0;
        assert_values(&page, "#mit-density", &[0.0, 0.1, 0.2, 0.3].map(fidelity)).await;
        page.sees("#mit-density .before", "0.813333").await;
        page.sees("#mit-density .after", "1.000000").await;
    })
    .await;
}

#[tokio::test]
async fn pasted_opened_and_recorded_series_are_healed() {
    on_static_site(|page, user| async move {
        page.go_to("mitigation").await;
        page.click("#mit-show-healing").await;
        page.find("#mit-csv").await;
        page.fill("#mit-csv", "a,b\n1,2\n3\n").await;
        page.click("#mit-run").await;
        page.sees("#mit-problems", "line 3").await;

        page.fill("#mit-csv", "=1+1,<b>v</b>\n0,1\n1,2\n2,3\n3,90\n4,5\n5,6\n6,\n7,8\n8,9").await;
        let run_id = run(&page, "#mit-csv", "#mit-healing").await;
        let changes = json!([["3", "replaced", "90", "4"], ["6", "filled", "–", "7"]]);
        assert_eq!(cells(&page, "#mit-steps").await, changes);
        page.sees("#mit-healing svg", "<b>v</b>").await;
        page.sees("#mit-healing svg", "replaced: 4 at Step = 3").await;
        assert_eq!(page.count("#mitigation-screen b").await, 0);
        let saved =
            page.download("#mit-download", &user.path(&format!("healed-{run_id}.csv"))).await;
        let lines: Vec<_> = saved.lines().collect();
        assert_eq!([lines[0], lines[4], lines[7]], [r#""'=1+1","<b>v</b>""#, "3.0,4.0", "6.0,7.0"]);

        let mut long = "\u{FEFF}t;height\r\n".to_owned();
        for step in 0..30_000 {
            write!(long, "{step};{},5\r\n", if step == 20_000 { 0 } else { step }).unwrap();
        }
        page.press("#mit-file", user.save("long.csv", &long).to_str().unwrap()).await;
        page.sees("#mit-held", "long.csv").await;
        run(&page, "#mit-radius-baseline", "#mit-healing").await;
        assert_eq!(
            cells(&page, "#mit-steps").await,
            json!([["20000", "replaced", "0.5", "20000.5"]])
        );
        page.choose("#mit-column", "t: 0 changes").await;
        page.click("#mit-changed-only").await;
        page.sees("#mit-steps", "The first 500 of 30,000 steps").await;

        let scan = user.call("wormhole_scan", &json!({ "t1_values": [0.1, 0.2, 0.3, 0.4, 0.5] }));
        let parent = scan["run_id"].as_str().unwrap();
        let store =
            "return new Promise(resolve => indexedDB.open('ketlab-journal', 1).onsuccess = event =>
            event.target.result.transaction('records', 'readwrite').objectStore('records')
                .put(arguments[1], arguments[0]).onsuccess = () => resolve(true))";
        let text = std::fs::read_to_string(user.record_path(&scan["run_id"])).unwrap();
        page.script(store, &[parent, &text]).await;
        page.click("#mit-from-record").await;
        page.sees("#mit-run-id", "wormhole_scan").await;
        assert_eq!(page.count("#mit-run-id option").await, 2);
        page.find("#mit-run-id").await.select_by_index(1).await.unwrap();
        let run_id = run(&page, "#mit-radius-baseline", "#mit-healing").await;
        page.choose("#mit-column", "delta: 0 changes").await;
        page.sees("#mit-healing svg", "delta").await;
        let shown: f64 = cells(&page, "#mit-steps").await[2][3].as_str().unwrap().parse().unwrap();
        assert!((shown - scan["results"][2]["delta"].as_f64().unwrap()).abs() < 1e-9);
        let records = stored_records(&page).await;
        let healed = records.iter().find(|record| record.run_id.as_str() == run_id).unwrap();
        assert_eq!(healed.parent_run_ids[0].as_str(), parent);
    })
    .await;
}
