//! The QEC screen: campaigns on a pool of workers, and what is made of their rows.

use serde_json::{Value, json};
use sim_core::stats::read_csv;

use crate::journal::{stored, stored_records};
use crate::on_static_site;
use crate::page::{Page, host_files, visit};
use crate::support::User;

/// Each row's shots and errors in the table, in order.
async fn shown_counts(page: &Page) -> Value {
    let body = "return [...document.querySelectorAll('#qec-rows tbody tr')].map(row =>
        ['.shots', '.errors'].map(cell => Number(row.querySelector(cell).textContent.replaceAll(',', ''))))";
    page.script(body, &[]).await
}

fn counts(rows: &Value) -> Value {
    rows.as_array().unwrap().iter().map(|row| json!([row["shots"], row["errors"]])).collect()
}

async fn run_id(page: &Page, css: &str) -> String {
    page.find(&format!("{css}[data-run-id]")).await.attr("data-run-id").await.unwrap().unwrap()
}

async fn open_with(page: &Page, fields: &[(&str, &str)]) {
    page.go_to("qec").await;
    for (name, text) in fields {
        let css = format!("#qec-{name}");
        page.find(&css).await;
        page.fill(&css, text).await;
    }
}

#[tokio::test]
async fn a_seeded_campaign_on_two_workers_gives_the_native_counts() {
    on_static_site(|page, user| async move {
        let fields = [
            ("distances", "3, 5"),
            ("physical-error-rates", "0.003 .008"),
            ("max-shots", "20000"),
            ("max-errors", "300"),
            ("num-workers", "2"),
            ("seed", "7"),
        ];
        open_with(&page, &fields).await;
        page.click("#qec-decoders [value=pymatching-correlated]").await;
        page.click("#qec-run").await;
        let run_id = run_id(&page, "#qec-results").await;
        page.sees("#qec-plot svg", "pymatching-correlated").await;

        let channels = json!({
            "after_clifford_depolarization": 1, "before_round_data_depolarization": 1,
            "before_measure_flip_probability": 1, "after_reset_flip_probability": 1,
        });
        let source = json!({
            "kind": "generator", "code": "surface_code:rotated_memory_z", "distances": [3, 5], "rounds": 5,
            "physical_error_rates": [0.003, 0.008], "noise_model": { "name": "uniform", "channels": channels },
        });
        let request = json!({
            "source": source, "decoders": ["pymatching", "pymatching-correlated"], "max_shots": 20000,
            "max_errors": 300, "max_seconds": 60, "max_tasks": 8, "seed": 7,
        });
        let natively = user.call("run_campaign", &json!({ "request": request }));
        assert_eq!(natively["n_tasks"], 8);
        assert_eq!(shown_counts(&page).await, counts(&natively["rows"]));

        let record = stored_records(&page).await.remove(0);
        let (names, _) = stored(&page, "artifacts").await;
        let circuits = natively["circuit_artifacts"].as_object().unwrap();
        for hash in circuits.keys() {
            assert!(names.contains(&format!("circuit-{hash}.stim")), "{names:?}");
        }
        let csv = record.outputs["stats_csv"]["path"].as_str().unwrap();
        assert!(names.iter().any(|name| csv.ends_with(name)), "{csv} is not in {names:?}");

        page.client.refresh().await.unwrap();
        page.sees("#qec-physical-error-rates", "0.003 .008").await;
        page.find(&format!("#qec-results[data-run-id={run_id}]")).await;
    })
    .await;
}

#[tokio::test]
async fn a_campaign_outlives_other_work_and_stop_keeps_its_shots() {
    on_static_site(|page, _| async move {
        let fields = [
            ("distances", "9, 11"),
            ("physical-error-rates", "0.005"),
            ("rounds", "11"),
            ("max-shots", "1e7"),
            ("max-errors", "100000"),
            ("max-seconds", "600"),
        ];
        open_with(&page, &fields).await;
        page.click("#qec-run").await;
        page.find("#qec-results[data-kind=live] #qec-plot svg").await;
        page.click("#qec-generate").await;
        page.sees("#qec-inspection", "Graphlike distance9").await;
        page.go_to("journal").await;
        page.sees("#records", "inspect_circuit").await;
        page.go_to("qec").await;
        let before = shown_counts(&page).await;
        page.click("#qec-screen .stop").await;

        let run_id = run_id(&page, "#qec-results[data-partial=true]").await;
        let record =
            stored_records(&page).await.into_iter().find(|record| record.tool == "run_campaign");
        let outputs = record.unwrap().outputs;
        assert_eq!(
            (&outputs["partial"], &outputs["terminated_by"]),
            (&json!(true), &json!("cancelled"))
        );
        let kept = counts(&outputs["rows"]);
        assert_eq!(shown_counts(&page).await, kept);
        assert!(before[0][0].as_u64() > Some(0) && kept[0][0].as_u64() >= before[0][0].as_u64());

        page.open_record(&run_id).await;
        page.click("#replay").await;
        page.sees("#verdict", "Reproduced").await;
    })
    .await;
}

#[tokio::test]
async fn faults_show_beside_their_cause_and_can_be_mended() {
    on_static_site(|page, user| async move {
        open_with(&page, &[("distances", "3, 27")]).await;
        page.click("#qec-run").await;
        page.sees("label:has(#qec-distances[aria-invalid=true]) + [role=alert]", "max_distance")
            .await;

        page.fill("#qec-distances", "5").await;
        page.fill("#qec-max-shots", "1000").await;
        page.choose("#qec-code", "color_code:memory_xyz").await;
        page.click("#qec-run").await;
        page.click("#qec-retry-dropping").await;
        run_id(&page, "#qec-results").await;

        page.click("#qec-tab-text").await;
        let file = user.save("typo.stim", "\u{FEFF}R 0\r\nHADAMARD 0\r\n");
        page.press("#qec-stim-file", file.to_str().unwrap()).await;
        page.sees("#qec-problems", "line 2").await;
        page.fill("#qec-stim", "H 0\nM 0\nDETECTOR rec[-1]").await;
        page.click("#qec-inspect").await;
        page.sees("#qec-random", "line 3").await;
        let good =
            "X_ERROR(0.1) 0 1\nM 0 1\nDETECTOR rec[-1] rec[-2]\nOBSERVABLE_INCLUDE(0) rec[-1]";
        page.fill("#qec-stim", good).await;
        page.click("#qec-inspect").await;
        page.sees("#qec-inspection", "Graphlike distance2").await;
        let natively = user.call("inspect_circuit", &json!({ "stim_text": good }));
        page.sees("#qec-inspection", natively["circuit_sha256"].as_str().unwrap()).await;

        page.click("#qec-run").await;
        page.sees("#qec-rows .hint", "1 row").await;
    })
    .await;
}

#[tokio::test]
async fn a_crash_in_the_pool_gives_a_message_and_the_next_campaign_runs() {
    let user = User::new();
    user.run(&["export-site", "site"]).unwrap();
    let boot = std::fs::read_to_string(user.path("site/worker_boot.js")).unwrap();
    let fault = "addEventListener('message', ({ data }) => { if (data.includes('vacuous') && data.includes('Order')) throw 1 });";
    user.save("site/worker_boot.js", boot + fault);
    visit(&host_files(&user.path("site")).await, |page| async move {
        open_with(&page, &[("distances", "3")]).await;
        page.click("#qec-decoders [value=vacuous]").await;
        page.click("#qec-run").await;
        page.sees("#qec-notice", "a worker of the campaign crashed").await;
        page.click("#qec-decoders [value=vacuous]").await;
        page.click("#qec-run").await;
        run_id(&page, "#qec-results").await;
    })
    .await;
}

/// Decoder `<b>old</b>` loses a factor of ten with each step in distance, and `new` is ten times better.
fn two_decoders() -> String {
    let row = |(decoder, d, errors): (&str, u32, u32)| {
        format!(
            "100000000,{errors},0,1.0,{decoder},{decoder}{d},\"{{\"\"d\"\":{d},\"\"r\"\":1}}\"\r\n"
        )
    };
    let steps = [(3, 100_000), (5, 10_000), (7, 1000)];
    let rows = steps
        .into_iter()
        .flat_map(|(d, errors)| [("<b>old</b>", d, errors), ("new", d, errors / 10)]);
    "\u{FEFF}shots,errors,discards,seconds,decoder,strong_id,json_metadata\r\n".to_owned()
        + &rows.map(row).collect::<String>()
}

#[tokio::test]
async fn imported_rows_are_fitted_compared_and_exported() {
    on_static_site(|page, user| async move {
        page.go_to("qec").await;
        let cut = user.save("<i>cut.csv", &two_decoders()[..90]);
        page.press("#qec-import", cut.to_str().unwrap()).await;
        page.sees("#qec-notice", "<i>cut.csv, line 2").await;
        page.press("#qec-import", user.save("two.csv", two_decoders()).to_str().unwrap()).await;
        let imported = run_id(&page, "#qec-results").await;
        page.sees("#qec-rows", "<b>old</b>").await;
        page.sees("#qec-plot svg", "<b>old</b>").await;

        page.choose("#qec-filter select[name=decoder]", "new").await;
        page.sees("#qec-rows .hint", "3 rows").await;

        page.click("#qec-fit").await;
        page.sees("#qec-fitted .lambda", "10.00").await;
        assert_eq!(page.count("#qec-fitted .lambda").await, 2);
        page.click("#qec-fit-group input[value=decoder]").await;
        page.click("#qec-fit").await;
        page.sees("#qec-fitted [role=alert]", "decoder").await;

        page.choose("#qec-side-a select[name=decoder]", "<b>old</b>").await;
        page.choose("#qec-side-b select[name=decoder]", "new").await;
        page.click("#qec-compare").await;
        page.sees("#qec-compared tbody tr:nth-child(3)", "B is lower").await;
        assert_eq!(page.count("#qec-screen :is(b, i)").await, 0);
        let records = stored_records(&page).await;
        let compared = records.iter().find(|record| record.tool == "compare").unwrap();
        assert_eq!(compared.run_id.as_str(), run_id(&page, "#qec-compared").await);
        assert_eq!(compared.parent_run_ids[0].as_str(), imported);

        let saved = page.download("#qec-export", &user.path(&format!("{imported}.csv"))).await;
        let rows = |text: &str| json!(read_csv(text).unwrap());
        assert_eq!(rows(&saved), rows(&two_decoders()));
    })
    .await;
}

#[tokio::test]
async fn the_worked_example_on_the_relays_page_is_on_disk() {
    let user = User::new();
    let relay = user.serve();
    visit(&relay.url, |page| async move {
        page.go_to("qec").await;
        page.click("#qec-run").await;
        let run_id = run_id(&page, "#qec-results[data-partial=false]").await;
        let outputs = &user.call("journal_get", &json!({ "run_id": run_id }))["outputs"];
        assert_eq!(shown_counts(&page).await, counts(&outputs["rows"]));
        page.click("#qec-fit").await;
        page.find("#qec-fitted .lambda").await;
        assert_eq!(page.count("#qec-fitted .lambda").await, 4);
        user.run(&["journal", "verify"]).unwrap();

        page.fill("#qec-distances", "9").await;
        page.open_record(&run_id).await;
        page.click("#open-in-qec").await;
        page.sees("#qec-distances", "3, 5, 7").await;
        page.sees("#qec-seed", &outputs["seed"].to_string()).await;
    })
    .await;
}
