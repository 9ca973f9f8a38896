//! The Composer in a headless Chromium with a profile of its own.

use std::io::{BufRead, BufReader};
use std::panic::resume_unwind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use axum::Router;
use fantoccini::elements::Element;
use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

use crate::support::Process;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Page {
    pub client: Client,
    /// The driver's address for this browser.
    session: String,
}

/// Runs `test` on the page at `url`, and closes the browser even if it fails.
pub async fn visit<F>(url: &str, test: impl FnOnce(Page) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let mut command = Command::new("chromedriver");
    let driver = command.arg("--port=0").stdout(Stdio::piped()).spawn();
    let mut driver = Process(driver.expect("chromedriver is not on PATH; tests/run installs it"));
    let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    let started = |line: String| {
        line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok()
    };
    let port = lines.find_map(started).expect("chromedriver names its port");

    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                 --disable-background-networking --disable-component-update --window-size=1440,1000";
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let flags: Vec<_> = flags.split(' ').chain(is_root.then_some("--no-sandbox")).collect();
    let address = format!("http://127.0.0.1:{port}");
    let client = ClientBuilder::new(HttpConnector::new())
        .capabilities(
            [("goog:chromeOptions".to_owned(), json!({ "args": flags }))].into_iter().collect(),
        )
        .connect(&address)
        .await
        .unwrap();

    let session = format!("{address}/session/{}", client.session_id().await.unwrap().unwrap());
    let body = test(Page { client: client.clone(), session });
    let (page, url) = (client.clone(), url.to_owned());
    let outcome = tokio::spawn(async move {
        page.goto(&url).await.unwrap();
        body.await;
    })
    .await;
    client.close().await.unwrap();
    if let Err(failure) = outcome {
        resume_unwind(failure.into_panic());
    }
}

/// Serves `folder` under a sub-path, as a plain file host would, and gives its address.
pub async fn host_files(folder: &Path) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/some/lab/", listener.local_addr().unwrap());
    let files = Router::new().nest_service("/some/lab", ServeDir::new(folder));
    tokio::spawn(async move { axum::serve(listener, files).await });
    url
}

impl Page {
    /// Sends a command of Chromium's own debugging protocol.
    pub fn devtools(&self, command: &str, parameters: &Value) {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let request = agent.post(format!("{}/goog/cdp/execute", self.session));
        request.send_json(json!({ "cmd": command, "params": parameters })).unwrap();
    }

    /// The value of a JavaScript function body, which may return a promise.
    pub async fn script(&self, body: &str, arguments: &[&str]) -> Value {
        self.client
            .execute(body, arguments.iter().map(|&text| text.into()).collect())
            .await
            .unwrap()
    }

    /// Waits until `body` returns something other than null or false.
    async fn until(&self, body: &str, arguments: &[&str]) -> Value {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            match self.script(body, arguments).await {
                Value::Null | Value::Bool(false) => {
                    tokio::time::sleep(Duration::from_millis(30)).await;
                }
                value => return value,
            }
        }
        let shown = self.script("return document.body.innerText", &[]).await;
        panic!(
            "gave up waiting for {arguments:?}; the page shows:\n{:.3000}",
            shown.as_str().unwrap()
        );
    }

    /// Waits until an element that `css` selects is on show with `text` in it.
    pub async fn sees(&self, css: &str, text: &str) {
        let body = "return [...document.querySelectorAll(arguments[0])].some(element =>
            element.checkVisibility({ visibilityProperty: true })
            && (element.matches('textarea, input') ? element.value : element.textContent).includes(arguments[1]))";
        self.until(body, &[css, text]).await;
    }

    pub async fn find(&self, css: &str) -> Element {
        self.sees(css, "").await;
        self.client.find(Locator::Css(css)).await.unwrap()
    }

    pub async fn count(&self, css: &str) -> usize {
        self.client.find_all(Locator::Css(css)).await.unwrap().len()
    }

    pub async fn click(&self, css: &str) {
        let element = self.find(css).await;
        // The driver would scroll it only to the edge, where a toolbar may cover it.
        self.script(
            "document.querySelector(arguments[0]).scrollIntoView({ block: 'nearest' })",
            &[css],
        )
        .await;
        element.click().await.unwrap();
    }

    pub async fn press(&self, css: &str, keys: &str) {
        self.find(css).await.send_keys(keys).await.unwrap();
    }

    /// Types over what a field holds.
    pub async fn fill(&self, css: &str, text: &str) {
        self.script("document.querySelector(arguments[0]).select()", &[css]).await;
        self.press(css, &(Key::Delete + text)).await;
    }

    pub async fn choose(&self, css: &str, label: &str) {
        self.sees(css, label).await;
        self.find(css).await.select_by_label(label).await.unwrap();
    }

    pub async fn open_file(&self, path: &Path) {
        self.press("#file", path.to_str().unwrap()).await;
    }

    /// Presses a button that saves a file with the name of `path`, and gives the file's text.
    pub async fn download(&self, css: &str, path: &Path) -> String {
        let downloads = json!({ "behavior": "allow", "downloadPath": path.parent() });
        self.devtools("Browser.setDownloadBehavior", &downloads);
        self.click(css).await;
        let deadline = Instant::now() + PATIENCE;
        while !path.exists() && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
        std::fs::read_to_string(path).unwrap()
    }

    pub async fn source(&self) -> String {
        self.find("#source").await.prop("value").await.unwrap().unwrap()
    }

    /// Waits for a result of the present inputs: `preview` or `run`.
    pub async fn result(&self, kind: &str) -> Element {
        self.find(&format!("#results[data-kind={kind}][data-stale=false]")).await
    }

    /// Presses Run, and gives the id of the new record.
    pub async fn run(&self) -> String {
        let run_id = "const id = document.querySelector('#results').dataset.runId; return id != arguments[0] && id";
        self.find("#run").await;
        let before = self.script(run_id, &[""]).await;
        self.click("#run").await;
        self.until(run_id, &[before.as_str().unwrap_or_default()])
            .await
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// The table of counts, by key.
    pub async fn counts(&self) -> Value {
        let body = "return Object.fromEntries([...document.querySelectorAll('#counts tbody tr')]
            .map(row => [row.querySelector('.key').textContent, Number(row.cells[1].textContent.replaceAll(',', ''))]))";
        self.script(body, &[]).await
    }

    pub async fn go_to(&self, screen: &str) {
        self.click(&format!("nav a[href='#{screen}']")).await;
    }

    pub async fn open_record(&self, run_id: &str) {
        self.go_to("journal").await;
        self.click(&format!("#records a[data-run-id={run_id}]")).await;
        self.sees("#record", run_id).await;
    }
}
