//! A service's backends, as the list tools give them.

use ketlab_circuit::{Coupler, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::catalog::Login;
use super::{Device, DeviceKind, Service, catalog};
use crate::{Context, Failure};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BackendSource {
    #[default]
    All,
    Real,
    Emulated,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Backends<T> {
    pub backends: Vec<T>,
    /// Why the service's own backends are missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service_error: Option<ServiceError>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServiceError {
    pub error: String,
    pub code: String,
}

impl From<Failure> for ServiceError {
    fn from(failure: Failure) -> Self {
        Self { error: failure.message, code: failure.code }
    }
}

/// What both services' listings hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BackendInfo {
    pub name: String,
    pub description: String,
    /// Whether it takes work now.
    pub operational: bool,
    /// True for the noisy simulators built into ketlab.
    pub emulated: bool,
    pub kind: DeviceKind,
    pub pending_jobs: Option<u64>,
    pub max_shots: u64,
    pub supports_raw_data: bool,
    pub key_convention: String,
    /// From its operators.
    pub notices: Vec<String>,
    /// Absent, like `couplers`, for IBM's chips unless `include_targets` is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gates: Option<Vec<String>>,
    /// The pairs that work, each once, lower qubit first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub couplers: Option<Vec<[usize; 2]>>,
    /// With `include_targets`: what the transpiler works from, with error rates and dead couplers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
}

impl BackendInfo {
    fn new(device: &Device, include_target: bool) -> Self {
        let target = device.target.as_ref();
        let listed = Some(&device.gate_set).filter(|gates| !gates.is_empty());
        Self {
            name: device.name.clone(),
            description: device.description.clone(),
            operational: device.operational,
            emulated: device.is_emulated(),
            kind: device.kind,
            pending_jobs: device.pending_jobs,
            max_shots: device.max_shots,
            supports_raw_data: device.supports_raw_data,
            key_convention: device.keys.describe().to_owned(),
            notices: device.notices.clone(),
            gates: listed.or(target.map(|target| &target.gates)).cloned(),
            couplers: target.map(working_pairs),
            target: target.filter(|_| include_target).cloned(),
        }
    }
}

pub(super) fn working_pairs(target: &Target) -> Vec<[usize; 2]> {
    let working = target.couplers.iter().filter(|coupler| !coupler.is_dead());
    let mut pairs: Vec<_> =
        working.map(|&Coupler { qubits: [a, b], .. }| [a.min(b), a.max(b)]).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

pub(crate) async fn list<T>(
    cx: &Context<'_>,
    service: Service,
    source: BackendSource,
    include_targets: bool,
    row: fn(Device, BackendInfo) -> T,
) -> Result<Backends<T>, Failure> {
    let (mut devices, mut service_error) = (Vec::new(), None);
    if source != BackendSource::Emulated {
        match catalog::real_at(cx, service, Login::NotNeeded).await {
            Ok(real) => devices = real,
            Err(failure) if source == BackendSource::Real || failure.code == "cancelled" => {
                return Err(failure);
            }
            Err(failure) => service_error = Some(failure.into()),
        }
    }
    if source != BackendSource::Real {
        devices.extend(catalog::emulated_at(service));
    }
    let mut backends = Vec::new();
    for mut device in devices {
        if include_targets {
            match catalog::target(cx, &device).await {
                Ok(target) => device.target = Some(target),
                Err(failure) if failure.code == "cancelled" => return Err(failure),
                Err(failure) => device.notices.push(format!("Its couplers are unknown: {failure}")),
            }
        }
        let info = BackendInfo::new(&device, include_targets);
        backends.push(row(device, info));
    }
    Ok(Backends { backends, service_error })
}
