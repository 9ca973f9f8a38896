use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hardware::Service;
use crate::{Context, Effect, Failure, Tool, Toolset};

/// See whether there are credentials for Quantum Inspire and for IBM Quantum, and if not, how to log
/// in. It asks no service, so credentials that are present may still be refused.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginStatus {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Logins {
    pub qi: Login,
    pub ibm: Login,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Login {
    pub logged_in: bool,
    /// What is missing, and how to log in. Null if there are credentials.
    pub how_to_log_in: Option<String>,
}

impl Tool for LoginStatus {
    const NAME: &'static str = "login_status";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Looks;
    type Output = Logins;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Logins, Failure> {
        let login = |service| {
            let lack = cx.host.provider(service).and_then(|provider| provider.check_login()).err();
            Login { logged_in: lack.is_none(), how_to_log_in: lack.map(|lack| lack.message) }
        };
        Ok(Logins { qi: login(Service::Qi), ibm: login(Service::Ibm) })
    }
}
