//! IBM Quantum, through its REST API and the `sampler` program.

mod account;
mod backends;
mod jobs;
mod results;
mod session;
mod submit;

use std::cell::OnceCell;

use sim_core::circuit::Target;
use sim_core::hardware::{Device, Job, JobState, Measured, Provider};
use sim_core::{Failure, Host, async_trait};

use super::web::Web;
use account::Account;
pub use account::FILE as ACCOUNT_FILE;
use session::Session;

pub struct Ibm<'a> {
    web: Web<'a>,
    account: OnceCell<Result<Account, Failure>>,
}

impl<'a> Ibm<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self { web: Web::new("IBM Quantum", host), account: OnceCell::new() }
    }

    fn session(&self) -> Result<Session<'_>, Failure> {
        let account = self.account.get_or_init(Account::find).as_ref().map_err(Clone::clone)?;
        Ok(Session { web: self.web, account })
    }
}

#[async_trait(?Send)]
impl Provider for Ibm<'_> {
    fn check_login(&self) -> Result<(), Failure> {
        self.session().map(drop)
    }

    async fn devices(&self) -> Result<Vec<Device>, Failure> {
        backends::devices(self.session()?)
    }

    async fn target(&self, device: &Device) -> Result<Target, Failure> {
        backends::target(self.session()?, &device.name)
    }

    async fn submit(&self, device: &Device, job: &Job) -> Result<String, Failure> {
        submit::submit(self.session()?, &device.name, job)
    }

    async fn state(&self, job_id: &str) -> Result<JobState, Failure> {
        jobs::state(self.session()?, job_id)
    }

    async fn results(&self, job_id: &str) -> Result<Vec<Measured>, Failure> {
        jobs::results(self.session()?, job_id)
    }

    async fn cancel(&self, job_id: &str) -> Result<(), Failure> {
        jobs::cancel(self.session()?, job_id)
    }
}
