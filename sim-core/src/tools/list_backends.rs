use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hardware::{BackendInfo, BackendSource, Backends, Service, listing};
use crate::{Context, Effect, Failure, Tool, Toolset};

/// List Quantum Inspire's backends with their status, gates and couplers, and the emulated Tuna chips
/// that are built in and need no account.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QiListBackends {
    /// With `all`, a service that fails gives the emulated devices and `service_error`.
    #[serde(default)]
    pub source: BackendSource,
    /// Adds each backend's `target`.
    #[serde(default)]
    pub include_targets: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QiBackend {
    /// The `backend_type_id` to submit to.
    pub id: u64,
    pub status: String,
    pub number_of_qubits: usize,
    #[serde(flatten)]
    pub info: BackendInfo,
}

impl Tool for QiListBackends {
    const NAME: &'static str = "qi_list_backends";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Asks;
    type Output = Backends<QiBackend>;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        listing::list(cx, Service::Qi, self.source, self.include_targets, |device, info| {
            QiBackend {
                id: device.id.unwrap_or_default(),
                status: device.status,
                number_of_qubits: device.n_qubits,
                info,
            }
        })
        .await
    }
}

/// List the IBM Quantum backends of your account with their queues, and the emulated heavy-hex chip
/// that is built in and needs no account.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IbmListBackends {
    /// With `all`, no account or a service that fails gives the emulated device and `service_error`.
    #[serde(default)]
    pub source: BackendSource,
    /// Adds gates, couplers and calibration, at two more requests for each chip.
    #[serde(default)]
    pub include_targets: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IbmBackend {
    pub num_qubits: usize,
    pub status_msg: String,
    #[serde(flatten)]
    pub info: BackendInfo,
}

impl Tool for IbmListBackends {
    const NAME: &'static str = "ibm_list_backends";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Asks;
    type Output = Backends<IbmBackend>;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        listing::list(cx, Service::Ibm, self.source, self.include_targets, |device, info| {
            IbmBackend { num_qubits: device.n_qubits, status_msg: device.status, info }
        })
        .await
    }
}
