//! The journal in IndexedDB. A browser profile is one writer.
//!
//! This layout is released. A change to it needs a new [`VERSION`] and a tested migration.
//!
//! | Store | Key | Value |
//! |---|---|---|
//! | `records` | run id | the sealed text, exactly |
//! | `artifacts` | artifact name | its bytes, as a `Uint8Array` |
//! | `writer` | `"next"` | the next record's [`Writer`], as JSON text |

use idb::{Database, ObjectStore, Transaction};
use js_sys::{JSON, Uint8Array};
use sim_core::Failure;
use sim_core::record::{Draft, RunId, Writer};
use wasm_bindgen::prelude::*;

const DATABASE: &str = "ketlab-journal";
const VERSION: u32 = 1;
const RECORDS: &str = "records";
const ARTIFACTS: &str = "artifacts";
const WRITER: &str = "writer";
const NEXT: &str = "next";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] idb::Error),
    #[error("{0}")]
    Aborted(String),
    #[error("the head of the chain cannot be read: {0}")]
    Head(#[from] serde_json::Error),
    #[error(transparent)]
    Sealing(#[from] Failure),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = format!(
            "this browser's storage, which keeps the journal, is full or blocked ({error}); free some space, allow \
             this site to store data, or start `ketlab` to keep the journal on disk"
        );
        if let Error::Sealing(failure) = error { failure } else { Self::new("storage", message) }
    }
}

pub async fn run_ids() -> Result<Vec<RunId>, Error> {
    let keys = Connection::open().await?.records()?.get_all_keys(None, None)?.await?;
    Ok(keys.iter().filter_map(|key| key.as_string()?.parse().ok()).collect())
}

pub async fn stored_record(run_id: &RunId) -> Result<Option<Vec<u8>>, Error> {
    let stored = Connection::open().await?.records()?.get(JsValue::from(run_id.as_str()))?.await?;
    Ok(stored.map(|text| text.as_string().unwrap_or_default().into_bytes()))
}

/// Reads the chain's head and moves it in one transaction, so two tabs never take the same place in the chain.
pub async fn append(draft: &Draft) -> Result<RunId, Error> {
    let connection = Connection::open().await?;
    let transaction = connection.transaction(&[RECORDS, ARTIFACTS, WRITER], "readwrite")?;
    let head = transaction.object_store(WRITER)?;
    let writer = match head.get(JsValue::from(NEXT))?.await? {
        Some(text) => serde_json::from_str(&text.as_string().unwrap_or_default())?,
        None => Writer::start()?,
    };
    let sealed = draft.seal(&writer)?;
    let next = serde_json::to_string(&sealed.next)?;

    let artifacts = transaction.object_store(ARTIFACTS)?;
    for artifact in &draft.artifacts {
        let name = JsValue::from(artifact.name.as_str());
        if artifacts.get_key(name.clone())?.await?.is_none() {
            artifacts.add(&Uint8Array::from(&artifact.bytes[..]), Some(&name))?.await?;
        }
    }
    transaction
        .object_store(RECORDS)?
        .add(&sealed.text.into(), Some(&sealed.link.run_id.as_str().into()))?
        .await?;
    head.put(&next.into(), Some(&NEXT.into()))?.await?;

    // A full disk shows only here, as an abort.
    let outcome = head.transaction();
    if transaction.await?.is_committed() {
        Ok(sealed.link.run_id)
    } else {
        Err(Error::Aborted(
            outcome
                .error()
                .map_or_else(|| "the write was aborted".to_owned(), |error| error.name()),
        ))
    }
}

/// Open for one operation only, so that it never holds up another tab's upgrade.
struct Connection(JsDatabase);

#[wasm_bindgen]
extern "C" {
    /// `idb` has no way to ask for durability.
    type JsDatabase;

    #[wasm_bindgen(method, catch)]
    fn transaction(
        this: &JsDatabase,
        stores: Vec<String>,
        mode: &str,
        options: JsValue,
    ) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    fn close(this: &JsDatabase);
}

impl Connection {
    async fn open() -> Result<Self, idb::Error> {
        let builder = Database::builder(DATABASE).version(VERSION);
        let stores = [RECORDS, ARTIFACTS, WRITER].map(ObjectStore::builder);
        let database = stores
            .into_iter()
            .fold(builder, idb::builder::DatabaseBuilder::add_object_store)
            .build()
            .await?;
        Ok(Self(JsValue::from(database).unchecked_into()))
    }

    fn records(&self) -> Result<ObjectStore, idb::Error> {
        self.transaction(&[RECORDS], "readonly")?.object_store(RECORDS)
    }

    /// A transaction that completes only once its writes are on disk.
    fn transaction(&self, stores: &[&str], mode: &str) -> Result<Transaction, idb::Error> {
        let stores = stores.iter().map(|&store| store.to_owned()).collect();
        JSON::parse(r#"{"durability": "strict"}"#)
            .and_then(|options| self.0.transaction(stores, mode, options))
            .map_err(idb::Error::TransactionOpenFailed)?
            .try_into()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.close();
    }
}
