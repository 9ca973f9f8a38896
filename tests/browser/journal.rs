//! Records: how the browser stores them, and what the page says when they cannot be stored or trusted.

use serde_json::{Value, json};
use sim_core::record::Record;

use crate::on_static_site;
use crate::page::{Page, visit};
use crate::support::{BELL, User, overwrite};

/// The keys and values of a store, read from IndexedDB by the released names.
pub async fn stored(page: &Page, store: &str) -> (Vec<String>, Vec<Value>) {
    let body = "const done = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
        return done(indexedDB.open('ketlab-journal', 1)).then(database => {
            const store = database.transaction(arguments[0]).objectStore(arguments[0]);
            return Promise.all([done(store.getAllKeys()), done(store.getAll())]);
        })";
    serde_json::from_value(page.script(body, &[store]).await).unwrap()
}

/// Checks each record's hash.
pub async fn stored_records(page: &Page) -> Vec<Record> {
    let (keys, texts) = stored(page, "records").await;
    let open = |(run_id, text): (&String, Value)| {
        Record::open(&run_id.parse().unwrap(), text.as_str().unwrap().as_bytes()).unwrap()
    };
    keys.iter().zip(texts).map(open).collect()
}

#[tokio::test]
async fn two_tabs_that_run_at_once_write_one_unbroken_chain() {
    on_static_site(|page, _| async move {
        page.result("preview").await;
        let race = "const pause = () => new Promise(resolve => setTimeout(resolve, 5));
            const runs = async tab => {
                const shown = () => tab.document.querySelector('#results')?.dataset;
                for (let run = 0; run < 10; run++) {
                    const before = shown().runId;
                    tab.document.querySelector('#run').click();
                    while (shown().runId == before) await pause();
                }
            };
            const other = open(location.href);
            return (async () => {
                while (!other.document.querySelector('#results[data-kind=preview]')) await pause();
                await Promise.all([runs(window), runs(other)]);
            })()";
        page.script(race, &[]).await;

        let mut records = stored_records(&page).await;
        records.sort_by_key(|record| record.writer.sequence);
        assert!(records.iter().map(|record| record.writer.sequence).eq(1..=20));
        for pair in records.windows(2) {
            assert_eq!(pair[1].writer.id, pair[0].writer.id);
            assert_eq!(pair[1].writer.previous, Some(pair[0].link()));
        }
    })
    .await;
}

#[tokio::test]
async fn full_storage_gives_a_message_and_no_result() {
    on_static_site(|page, _| async move {
        page.result("preview").await;
        let quota =
            json!({ "origin": page.script("return location.origin", &[]).await, "quotaSize": 1 });
        page.devtools("Storage.overrideQuotaForOrigin", &quota);
        page.click("#run").await;
        page.sees("#notice [data-code=storage]", "full").await;
        page.result("preview").await;
    })
    .await;
}

#[tokio::test]
async fn a_lost_relay_gives_a_message_and_no_result() {
    let user = User::new();
    let relay = user.serve();
    visit(&relay.url.clone(), |page| async move {
        page.run().await;
        page.fill("#shots", "5").await;
        page.result("preview").await;
        drop(relay);
        page.click("#run").await;
        page.sees("#notice [data-code=relay_lost]", "start `ketlab` again").await;
        page.sees("#relay", "relay lost").await;
        page.result("preview").await;
    })
    .await;
}

#[tokio::test]
async fn an_altered_record_is_marked_and_a_huge_one_is_abridged() {
    let user = User::new();
    let altered = user.call("run_circuit", &json!({ "qasm": BELL }))["run_id"].clone();
    let path = user.record_path(&altered);
    overwrite(&path, std::fs::read_to_string(&path).unwrap().replace("h q[0]", "x q[0]"));
    let uniform = "OPENQASM 2.0; include \"qelib1.inc\"; qreg q[18]; h q;";
    let huge =
        user.call("run_circuit", &json!({ "qasm": uniform, "shots": 200_000 }))["run_id"].clone();

    let relay = user.serve();
    visit(&relay.url, |page| async move {
        page.open_record(altered.as_str().unwrap()).await;
        page.sees("#records [aria-current]", "Damaged").await;
        page.sees("#record [role=alert]", "altered").await;

        page.open_record(huge.as_str().unwrap()).await;
        page.sees("#record", "more bytes").await;
        assert!(page.find("#record").await.text().await.unwrap().len() < 50_000);
        page.click("#open-in-circuit").await;
        page.sees("#counts figcaption", "The 256 most frequent").await;
    })
    .await;
}
