//! The relay's HTTP API. Its URLs are relative to the page, which the relay also serves.

use gloo_net::http::{Request, RequestBuilder, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sim_core::Failure;
use sim_core::record::{Draft, RunId};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Relay {
    pub secret: String,
}

impl Relay {
    pub async fn check(&self) -> Result<(), Failure> {
        accepted(self.signed(Request::get("api/health")).send().await.map_err(lost)?)
            .await
            .map(drop)
    }

    /// Has the relay run a tool. Only it can reach a service, and it alone holds the credentials.
    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<Value, Failure> {
        let request = self.signed(Request::post(&format!("api/tools/{tool}")));
        let request = request.json(arguments).map_err(Failure::internal)?;
        accepted(request.send().await.map_err(lost)?).await?.json().await.map_err(lost)
    }

    pub async fn run_ids(&self) -> Result<Vec<RunId>, Failure> {
        let response = self.signed(Request::get("api/records")).send().await.map_err(lost)?;
        accepted(response).await?.json().await.map_err(lost)
    }

    pub async fn stored_record(&self, run_id: &RunId) -> Result<Option<Vec<u8>>, Failure> {
        let response = self
            .signed(Request::get(&format!("api/records/{run_id}")))
            .send()
            .await
            .map_err(lost)?;
        if response.status() == 404 {
            return Ok(None);
        }
        accepted(response).await?.binary().await.map(Some).map_err(lost)
    }

    pub async fn append(&self, draft: &Draft) -> Result<RunId, Failure> {
        let request =
            self.signed(Request::post("api/records")).json(draft).map_err(Failure::internal)?;
        accepted(request.send().await.map_err(lost)?).await?.json().await.map_err(lost)
    }

    fn signed(&self, request: RequestBuilder) -> RequestBuilder {
        request.header(
            "Authorization",
            &format!("Bearer {}", js_sys::encode_uri_component(&self.secret)),
        )
    }
}

async fn accepted(response: Response) -> Result<Response, Failure> {
    if response.ok() {
        return Ok(response);
    }
    let status = response.status();
    Err(response.json().await.unwrap_or_else(|_| lost(format!("status {status}"))))
}

fn lost(cause: impl std::fmt::Display) -> Failure {
    let message = format!(
        "the relay, which keeps the journal, does not answer ({cause}); start `ketlab` again and open the address \
         that it prints"
    );
    Failure::new("relay_lost", message)
}
