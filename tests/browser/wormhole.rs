//! The Wormhole screen, against the same tools run natively.

use serde_json::{Value, json};

use crate::journal::stored_records;
use crate::on_static_site;
use crate::page::Page;

/// Presses Sweep, and gives the id of the record that is then on show.
async fn sweep(page: &Page) -> String {
    page.click("#wh-sweep").await;
    let fresh = page.find("#wh-signal[data-run-id][data-stale=false]").await;
    fresh.attr("data-run-id").await.unwrap().unwrap()
}

fn assert_rows(csv: &str, scan: &Value) {
    let rows = scan["results"].as_array().unwrap();
    assert_eq!(csv.lines().count(), rows.len() + 1);
    let names = csv.lines().next().unwrap();
    for (line, row) in csv.lines().skip(1).zip(rows) {
        for (cell, name) in line.split(',').zip(names.split(',')) {
            let off = cell.parse::<f64>().unwrap() - row[name].as_f64().unwrap();
            assert!(off.abs() < 1e-12, "{line} is not {row}");
        }
    }
}

#[tokio::test]
async fn an_instance_is_selected_and_swept_with_no_relay() {
    on_static_site(|page, user| async move {
        page.go_to("wormhole").await;
        page.sees("#wh-note", "no evidence of gravity").await;
        page.fill("#wh-seed", "0").await;
        page.click("#wh-select").await;
        page.sees("#wh-seed", "61").await;
        page.sees("#wh-instance .commuting", "34 of 45").await;
        page.sees("#wh-terms", "XYXX").await;

        let run_id = sweep(&page).await;
        page.sees("#wh-points", "0.60.0427090.0291650.013544").await;
        page.sees("#wh-signal svg", "peak").await;
        assert!(stored_records(&page).await.iter().any(|record| record.run_id.as_str() == run_id));

        page.click("#wh-show-instance").await;
        page.click("#wh-candidates tr:nth-child(2) input").await;
        let seed = &user.call("wormhole_select_instance", &json!({}))["candidates"][1]["seed"];
        page.sees("#wh-seed", &seed.to_string()).await;
        page.choose("#wh-model", "Qubit").await;
        page.sees("#wh-strip", "No rewind").await;
        page.choose("#wh-backend", "Trotter").await;
        page.fill("#wh-n-points", "3").await;
        let run_id = sweep(&page).await;
        let csv = page.download("#wh-export", &user.path(&format!("{run_id}.csv"))).await;
        let arguments =
            json!({ "seed": seed, "model": "qubit", "backend": "trotter", "t1_values": [0, 1, 2] });
        assert_rows(&csv, &user.call("wormhole_scan", &arguments));

        page.fill("#wh-n-majorana", "7").await;
        page.click("#wh-sweep").await;
        page.sees("label:has(#wh-n-majorana[aria-invalid=true]:focus) + .error", "even").await;
        page.sees("#wh-signal", "Stale").await;

        page.fill("#wh-n-majorana", "22").await;
        page.click("#wh-sweep").await;
        page.click("#wormhole-screen .stop").await;
        page.find("#wh-sweep[aria-disabled=false]").await;
        page.fill("#wh-n-majorana", "8").await;
        page.click("#wh-with-message").await;
        sweep(&page).await;
        page.sees("#wh-signal .warn", "no sign of a wormhole").await;
    })
    .await;
}
