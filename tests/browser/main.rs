//! The Composer in Chromium: as the relay serves it, and as static files with no relay.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod backends;
mod editing;
mod hardware;
mod journal;
mod mitigation;
mod page;
mod qec;
mod running;
#[path = "../support/mod.rs"]
mod support;
mod wormhole;

use serde_json::{Value, json};

use self::page::{Page, host_files, visit};
use self::support::User;

/// Gives 001 three times in four and 111 otherwise. It is saved as Windows editors save: with a BOM and CRLF.
const SKEWED: &str = "\u{FEFF}OPENQASM 2.0;\r\ninclude \"qelib1.inc\";\r\nqreg q[3];\r\ncreg c[3];\r\n\
                      x q[0];\r\nry(pi/3) q[1];\r\ncx q[1], q[2];\r\nmeasure q -> c;\r\n";

/// Runs `test` on the output of `ketlab export-site`, served with no relay.
async fn on_static_site<F>(test: impl FnOnce(Page, User) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let publisher = User::new();
    publisher.run(&["export-site", "site"]).unwrap();
    visit(&host_files(&publisher.path("site")).await, |page| test(page, User::new())).await;
}

/// Opens a file, runs it, finds the run in the Journal and replays it. Gives the run's id and counts.
async fn main_journey(page: &Page, user: &User) -> (String, Value) {
    page.result("preview").await;
    page.open_file(&user.save("skewed.qasm", SKEWED)).await;
    page.sees("#diagram svg", "RY(π/3)").await;
    page.fill("#shots", "4000").await;
    page.fill("#seed", "7").await;
    let run_id = page.run().await;

    let counts = page.counts().await;
    let rare = counts["111"].as_u64().unwrap();
    assert_eq!(counts, json!({ "001": 4000 - rare, "111": rare }));
    assert!(rare.abs_diff(1000) < 137, "{rare} is five standard deviations from a quarter");
    page.sees("#results svg", "exact 75.0%").await;
    let natively =
        user.call("run_circuit", &json!({ "path": "skewed.qasm", "shots": 4000, "seed": 7 }));
    assert_eq!(counts, natively["counts"]);

    page.open_record(&run_id).await;
    page.sees("#record", "ry(pi/3) q[1];").await;
    page.click("#replay").await;
    page.sees("#verdict", "Reproduced").await;
    (run_id, counts)
}

async fn journey_with_no_relay(page: Page, user: User) {
    let (run_id, counts) = main_journey(&page, &user).await;
    page.sees("#relay", "relay off").await;
    let requests = page
        .script("return performance.getEntriesByType('resource').map(entry => entry.name)", &[])
        .await;
    assert!(
        requests.to_string().contains("page_bg.wasm") && !requests.to_string().contains("/api/"),
        "{requests}"
    );

    page.client.refresh().await.unwrap();
    page.open_record(&run_id).await;
    page.click("#open-in-circuit").await;
    page.result("run").await;
    page.sees("#shots", "4000").await;
    assert_eq!(page.counts().await, counts);
}

#[tokio::test]
async fn the_relays_page_shares_the_journal_on_disk() {
    let user = User::new();
    let relay = user.serve();
    visit(&relay.url, |page| async move {
        let (run_id, counts) = main_journey(&page, &user).await;
        page.sees("#relay", "relay on").await;
        assert!(!page.client.current_url().await.unwrap().as_str().contains("secret"));
        assert!(user.record_path(&json!(run_id)).is_file());
        assert_eq!(
            user.call("journal_get", &json!({ "run_id": run_id }))["outputs"]["counts"],
            counts
        );

        let by_agent = user.call("run_circuit", &json!({ "qasm": support::BELL }));
        page.client.refresh().await.unwrap();
        page.open_record(by_agent["run_id"].as_str().unwrap()).await;
        page.click("#open-in-circuit").await;
        page.result("run").await;
        assert_eq!(page.source().await, support::BELL);
        assert_eq!(page.counts().await, by_agent["counts"]);
    })
    .await;
}

#[tokio::test]
async fn the_exported_site_keeps_its_records_in_the_browser() {
    on_static_site(journey_with_no_relay).await;
}

#[tokio::test]
#[ignore = "needs the output of `trunk build --release`, named by KETLAB_TRUNK_DIST"]
async fn trunks_build_keeps_its_records_in_the_browser() {
    let dist = std::env::var("KETLAB_TRUNK_DIST").expect("KETLAB_TRUNK_DIST names Trunk's output");
    visit(&host_files(dist.as_ref()).await, |page| journey_with_no_relay(page, User::new())).await;
}
