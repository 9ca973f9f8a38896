//! Quantum Inspire: its REST API and its identity provider, each on a port of its own.

mod api;
mod bodies;
mod catalogue;
mod chip;
mod identity;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use self::api::Api;
pub use self::api::Progress;
pub use self::catalogue::{QX_EMULATOR, RY_EMULATOR, TUNA_5, TUNA_9, TUNA_17};
pub use self::identity::{Identity, SECRET_MARK};
use crate::Server;

/// At first Tuna-5 is offline, the other backends are idle and perfect, and a job is done as soon
/// as it is queued. A page holds two items.
pub struct Qi {
    pub server: Server,
    pub identity_server: Server,
    api: Arc<Mutex<Api>>,
    identity: Arc<Mutex<Identity>>,
}

impl Qi {
    pub fn start() -> Self {
        let identity = Arc::new(Mutex::new(Identity::default()));
        let provider = Arc::clone(&identity);
        let identity_server =
            Server::start(move |request| provider.lock().unwrap().answer(request));
        let api = Arc::new(Mutex::new(Api::new(&identity_server.url(), Arc::clone(&identity))));
        let service = Arc::clone(&api);
        let server = Server::start(move |request| service.lock().unwrap().answer(request));
        Self { server, identity_server, api, identity }
    }

    /// Writes the file that `qi login` leaves in a home folder, and gives its path.
    pub fn log_in(&self, home: &Path) -> PathBuf {
        let mut tokens = self.identity().issue();
        tokens.as_object_mut().unwrap().remove("token_type");
        tokens["generated_at"] = identity::now().into();
        let mut auth = self.api().auth_config.clone();
        let rest = json!({
            "scope": identity::SCOPE, "code_challenge_method": "S256", "code_verifyer_length": 64,
            "tokens": tokens, "team_member_id": self.api().member_ids[0],
        });
        auth.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        self.write_config(home, &json!({ self.server.url(): auth }))
    }

    /// Writes a file that names this host and holds no login, and gives its path.
    pub fn set_host(&self, home: &Path) -> PathBuf {
        self.write_config(home, &json!({}))
    }

    pub fn identity(&self) -> MutexGuard<'_, Identity> {
        self.identity.lock().unwrap()
    }

    /// Changes a field of a backend type, such as `status` or `supports_raw_data`.
    pub fn set_backend(&self, id: u64, field: &str, value: impl Into<Value>) {
        self.api().row("backend_types", id).unwrap()[field] = value.into();
    }

    /// How far jobs get: those that wait now, and those still to come.
    pub fn set_progress(&self, progress: Progress) {
        let mut api = self.api();
        api.progress = progress;
        api.advance();
    }

    /// From now on this qubit of every backend reads 1 that often, whatever its state.
    pub fn set_share_of_ones(&self, qubit: usize, share: f64) {
        self.api().shares_of_ones.insert(qubit, share);
    }

    /// From now on every qubit reads 0.
    pub fn stick(&self) {
        self.api().shares_of_ones = (0..17).map(|qubit| (qubit, 0.0)).collect();
    }

    /// The user's memberships of teams. At first there is one, 12.
    pub fn set_members(&self, ids: &[u64]) {
        self.api().member_ids = ids.to_vec();
    }

    /// What was made so far: `projects`, `algorithms`, `commits`, `files`, `batch_jobs`, `jobs` or
    /// `results`.
    pub fn rows(&self, table: &str) -> Vec<Value> {
        self.api().rows(table).to_vec()
    }

    /// Every job that ever reached a queue, as it is now.
    pub fn queued_jobs(&self) -> Vec<Value> {
        self.rows("jobs").into_iter().filter(|job| !job["queued_at"].is_null()).collect()
    }

    fn api(&self) -> MutexGuard<'_, Api> {
        self.api.lock().unwrap()
    }

    fn write_config(&self, home: &Path, auths: &Value) -> PathBuf {
        let path = home.join(".quantuminspire/config.json");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let config = json!({ "default_host": self.server.url(), "auths": auths });
        std::fs::write(&path, config.to_string()).unwrap();
        path
    }
}
