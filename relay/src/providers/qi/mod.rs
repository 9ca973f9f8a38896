//! Quantum Inspire.

mod api;
mod backend;
mod config;
mod jobs;
mod login;
mod submit;
mod tokens;

use sim_core::circuit::Target;
use sim_core::hardware::{Device, Job, JobState, Measured, Provider, Service};
use sim_core::{Failure, Host, async_trait};

use self::api::Api;
pub use self::api::Member;
use self::backend::BackendType;
use self::config::Config;
pub use self::login::Account;
use super::web::Web;

pub struct Qi<'a>(Web<'a>);

impl<'a> Qi<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self(Web::new(Service::Qi.name(), host))
    }

    fn api(&self) -> Result<Api<'_>, Failure> {
        Ok(Api::new(self.0, Config::read(self.0)?.default_host()))
    }
}

#[async_trait(?Send)]
impl Provider for Qi<'_> {
    fn check_login(&self) -> Result<(), Failure> {
        let config = Config::read(self.0)?;
        tokens::login(self.0, &config, &config.default_host()).map(drop)
    }

    async fn devices(&self) -> Result<Vec<Device>, Failure> {
        Ok(self.api()?.backend_types()?.iter().map(BackendType::device).collect())
    }

    async fn target(&self, device: &Device) -> Result<Target, Failure> {
        device.target.clone().ok_or_else(not_listed)
    }

    async fn submit(&self, device: &Device, job: &Job) -> Result<String, Failure> {
        Ok(submit::submit(&self.api()?, device.id.ok_or_else(not_listed)?, job)?.to_string())
    }

    async fn state(&self, job_id: &str) -> Result<JobState, Failure> {
        jobs::state(&self.api()?, number(job_id)?)
    }

    async fn results(&self, job_id: &str) -> Result<Vec<Measured>, Failure> {
        jobs::results(&self.api()?, number(job_id)?)
    }

    async fn cancel(&self, job_id: &str) -> Result<(), Failure> {
        jobs::cancel(&self.api()?, number(job_id)?)
    }
}

fn not_listed() -> Failure {
    Failure::internal("the device is not from Quantum Inspire's list")
}

fn number(job_id: &str) -> Result<u64, Failure> {
    let problem = |_| format!("`{job_id}` is not a whole number, as Quantum Inspire's ids are");
    job_id.parse().map_err(|error| Failure::argument("job_id", problem(error)))
}
