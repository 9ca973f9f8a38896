//! The Hardware & randomness screen, against stand-in services and with no relay.

use fantoccini::key::Key;
use ketlab_stand_ins::anu::Anu;
use ketlab_stand_ins::qi::{Progress, Qi, SECRET_MARK, TUNA_9};
use serde_json::{Value, json};

use crate::journal::stored;
use crate::page::{Page, visit};
use crate::support::{BELL, User};
use crate::{SKEWED, on_static_site};

const NEWEST: &str = ".batch:first-of-type";

async fn text(page: &Page, css: &str) -> String {
    page.find(css).await.text().await.unwrap()
}

async fn verdict_id(page: &Page) -> String {
    let verdict = page.find(&format!("{NEWEST} .verdict")).await;
    verdict.attr("data-run-id").await.unwrap().unwrap()
}

async fn toggle(page: &Page, backend: &str) {
    page.click(&format!("#hw-backends input[value='{backend}']")).await;
}

/// The page's markup, and all that it keeps in web storage.
async fn everything(page: &Page) -> String {
    let body = "return document.documentElement.outerHTML + JSON.stringify([localStorage, sessionStorage])";
    page.script(body, &[]).await.to_string()
}

#[tokio::test]
async fn a_bell_circuit_goes_from_the_editor_to_tuna_9_only_once_it_is_confirmed() {
    let qi = Qi::start();
    qi.set_backend(TUNA_9, "messages", json!({ "tuna": { "content": "<img src=x> at noon" } }));
    qi.set_progress(Progress::Hold("planned"));
    let user = User::new().with_qi(&qi);
    let relay = user.serve();
    visit(&relay.url, |page| async move {
        page.open_file(&user.save("bell.qasm", BELL)).await;
        page.sees("#source", "measure q -> c;").await;
        assert_eq!(qi.server.count("*"), 0, "the service was asked before the screen was opened");

        page.go_to("hardware").await;
        page.sees("#hw-qi", "Logged in").await;
        page.sees("#hw-ibm .advice", "QISKIT_IBM_TOKEN").await;
        page.sees("#hw-qi .remark", "<img src=x> at noon").await;
        toggle(&page, "Emulated Tuna-9").await;
        toggle(&page, "Tuna-9").await;
        page.sees(".chip[data-backend=Tuna-9] dl", "1 cz").await;
        page.sees(".chip[data-backend=Tuna-9] svg", "in use").await;
        page.fill("#hw-shots", "200000").await;
        page.click("#hw-submit").await;
        page.sees("#hw-notice", "Tuna-9 takes at most 131,072").await;

        page.fill("#hw-shots", "500").await;
        page.click("#hw-submit").await;
        page.sees("#hw-dialog", "500 shots on Tuna-9, real hardware").await;
        page.sees("#hw-dialog", "uploaded to Quantum Inspire").await;
        page.press("#hw-decline", &Key::Escape).await;
        page.click("#hw-submit").await;
        page.find("#hw-confirm").await;
        assert_eq!(qi.server.count("POST /projects"), 0);
        let twice = "const yes = document.querySelector('#hw-confirm'); yes.click(); yes.click()";
        page.script(twice, &[]).await;
        page.click(".job[data-status=PLANNED] .cancel").await;
        page.sees(".timeline [aria-current]", "Cancelled").await;
        let statuses =
            || qi.queued_jobs().iter().map(|job| job["status"].clone()).collect::<Value>();
        assert_eq!(statuses(), json!(["cancelled"]));

        page.click("#hw-submit").await;
        page.click("#hw-confirm").await;
        page.sees(".job[data-status=PLANNED]", "Queued").await;
        page.client.refresh().await.unwrap();
        page.sees(".job[data-status=PLANNED]", "Queued").await;
        qi.set_progress(Progress::Finish);
        let judged = user.call("journal_get", &json!({ "run_id": verdict_id(&page).await }));
        let job = &judged["outputs"]["jobs"][0];
        let [zeros, ones] = ["00", "11"].map(|key| job["logical_counts"][key].as_u64().unwrap());
        assert_eq!(zeros + ones, 500);
        page.sees(".verdict svg", &format!("11, Tuna-9: {ones} shots")).await;
        page.sees(".verdict svg", "11, ideal: 50.0%").await;
        let distance = f64::from(u32::try_from(ones.abs_diff(250)).unwrap()) / 500.0;
        assert_eq!(text(&page, ".verdict td strong").await, format!("{distance:.3}"));
        assert_eq!(statuses(), json!(["cancelled", "completed"]));
        assert_eq!(page.count("img").await, 0);
        assert!(!everything(&page).await.contains(SECRET_MARK));
    })
    .await;
}

#[tokio::test]
async fn with_no_relay_emulated_devices_and_local_draws_work_and_only_the_jobs_are_kept() {
    on_static_site(|page, user| async move {
        page.open_file(&user.save("skewed.qasm", SKEWED)).await;
        page.sees("#diagram svg", "RY(π/3)").await;
        page.go_to("hardware").await;
        page.sees("#hw-no-relay code", "ketlab").await;
        toggle(&page, "emulated_heavy_hex").await;
        page.sees(".chip[data-backend=emulated_heavy_hex] svg", "in use").await;
        page.click("#hw-submit").await;
        page.sees("#hw-dialog", "not uploaded").await;
        page.click("#hw-confirm").await;
        let run_id = verdict_id(&page).await;
        page.sees(".verdict svg", "001, ideal: 75.0%").await;
        assert_eq!(page.count(".verdict tbody .badge.loud").await, 2);
        let distance: f64 = text(&page, ".verdict td strong").await.parse().unwrap();
        assert!(0.0 < distance && distance < 0.25, "noise gave a distance of {distance}");

        page.click("#hw-show-draws").await;
        page.click("#hw-kind-hex").await;
        page.click("#hw-draw").await;
        page.sees(".draw", "Pseudorandom").await;
        let values = text(&page, ".draw .values").await;
        assert_eq!(values.lines().map(str::len).collect::<Vec<_>>(), [32; 4]);

        page.client.refresh().await.unwrap();
        page.click("#hw-show-jobs").await;
        assert_eq!(verdict_id(&page).await, run_id);
        let records = json!(stored(&page, "records").await.1).to_string();
        assert!(records.contains("quantum_random_hex"));
        assert!(!(records + &everything(&page).await).contains(&values[..32]));
        let requests = "return performance.getEntriesByType('resource').map(entry => entry.name)";
        assert!(!page.script(requests, &[]).await.to_string().contains("/api/"));
    })
    .await;
}

#[tokio::test]
async fn a_draw_names_its_source_and_any_fallback() {
    let anu = Anu::legacy();
    let user = User::new().with("KETLAB_ANU_URL", &anu.url());
    let relay = user.serve();
    visit(&relay.url, |page| async move {
        page.go_to("hardware").await;
        page.sees("#hw-qi code", "ketlab login qi").await;
        page.click("#hw-show-draws").await;
        page.choose("#hw-source", "ANU: vacuum fluctuations").await;
        page.fill("#hw-count", "5000").await;
        page.click("#hw-draw").await;
        page.sees("#hw-draw-notice", "from 1 to 1024").await;
        page.find("#hw-count[aria-invalid=true]:focus").await;
        page.fill("#hw-count", &("8".to_owned() + &Key::Enter)).await;
        page.sees(".draw .badge", "Quantum").await;
        let bytes: Vec<String> = anu.served()[..8].iter().map(u8::to_string).collect();
        assert_eq!(text(&page, ".draw .values").await, bytes.join(" "));

        // This is more than the pool holds, and ANU takes one request a minute.
        page.choose("#hw-source", "ANU, else Tuna, else local").await;
        page.click("#hw-kind-hex").await;
        page.fill("#hw-count", "1024").await;
        page.fill("#hw-block-size", "256").await;
        page.click("#hw-draw").await;
        page.click("#hw-confirm").await;
        page.sees(".draw:first-of-type", "Pseudorandom").await;
        page.sees(".draw:first-of-type", "ANU was skipped").await;
        page.sees(".draw:first-of-type", "Tuna was skipped").await;
    })
    .await;
}
