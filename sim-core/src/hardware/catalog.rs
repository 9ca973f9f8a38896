//! Finding a device, among the emulated ones first, so that they need no service.

use ketlab_circuit::{Coupler, QubitQuality, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Device, DeviceKind, Service, emulated};
use crate::{Context, Failure};

/// Quantum Inspire's `backend_type_id` as a number, or any backend's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a backend's name, or a Quantum Inspire backend's id")]
pub enum BackendName {
    Id(u64),
    Name(String),
}

impl BackendName {
    /// Whether it names this backend. Only letters and digits count, in either case.
    pub(crate) fn names(&self, id: Option<u64>, name: &str) -> bool {
        let plain = self.plain();
        plain == letters_and_digits(name) || id.is_some_and(|id| plain == id.to_string())
    }

    pub(crate) fn among(&self, devices: &[Device]) -> Option<Device> {
        let exact = devices.iter().find(|device| device.name == self.to_string());
        exact.or_else(|| devices.iter().find(|device| self.names(device.id, &device.name))).cloned()
    }

    fn plain(&self) -> String {
        letters_and_digits(&self.to_string())
    }

    /// The services that may have it, in the order to ask them.
    fn services(&self) -> &'static [Service] {
        let plain = self.plain();
        if plain.is_empty() || plain.starts_with("emulated") {
            &[]
        } else if plain.starts_with("ibm") {
            &[Service::Ibm]
        } else if plain.starts_with("tuna") || plain.parse::<u64>().is_ok() {
            &[Service::Qi]
        } else {
            &[Service::Qi, Service::Ibm]
        }
    }
}

impl std::fmt::Display for BackendName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Id(id) => id.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

fn letters_and_digits(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Device {
    pub fn is_emulated(&self) -> bool {
        self.kind == DeviceKind::Emulated
    }

    /// Such a chip may still be operational: it takes jobs, and runs none.
    pub fn is_paused(&self) -> bool {
        self.service == Service::Ibm && self.status != "active"
    }
}

pub(crate) fn emulated_at(service: Service) -> Vec<Device> {
    emulated::devices().into_iter().filter(|device| device.service == service).collect()
}

/// Whether a missing login is told before a service is asked for its devices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Login {
    Needed,
    NotNeeded,
}

pub(crate) async fn real_at(
    cx: &Context<'_>,
    service: Service,
    login: Login,
) -> Result<Vec<Device>, Failure> {
    let provider = cx.host.provider(service)?;
    if login == Login::Needed {
        provider.check_login()?;
    }
    provider.devices().await
}

/// The device called `name`, at `service` or at whichever has it.
pub(crate) async fn find(
    cx: &Context<'_>,
    service: Option<Service>,
    name: &BackendName,
    login: Login,
) -> Result<Device, Failure> {
    let mut known = service.map_or_else(emulated::devices, emulated_at);
    if let Some(device) = name.among(&known) {
        return Ok(device);
    }
    let likely = name.services();
    let services =
        if service.is_some() && !likely.is_empty() { service.as_slice() } else { likely };
    let mut unasked = Vec::new();
    for &service in services {
        match real_at(cx, service, login).await {
            Ok(devices) => known.extend(devices),
            Err(failure) if services.len() == 1 || failure.code == "cancelled" => {
                return Err(failure);
            }
            Err(failure) => unasked.push(format!(". Not searched: {failure}")),
        }
        if let Some(device) = name.among(&known) {
            return Ok(device);
        }
    }
    let describe = |device: &Device| match device.id {
        Some(id) => format!("{} (id {id})", device.name),
        None => device.name.clone(),
    };
    let known: Vec<_> = known.iter().map(describe).collect();
    let message =
        format!("no backend `{name:.80}`; there are {}{}", known.join(", "), unasked.concat());
    Err(Failure::new("unknown_backend", message))
}

/// The working IBM chip with the shortest queue, among those that are large enough.
pub(crate) async fn least_busy(cx: &Context<'_>, n_qubits: usize) -> Result<Device, Failure> {
    let fits = |device: &Device| {
        let is_working = device.operational && !device.is_paused();
        is_working && device.kind == DeviceKind::Hardware && device.n_qubits >= n_qubits
    };
    let fitting = real_at(cx, Service::Ibm, Login::Needed).await?.into_iter().filter(fits);
    fitting.min_by_key(|device| device.pending_jobs.unwrap_or(u64::MAX)).ok_or_else(|| {
        let message = format!(
            "no working IBM backend has {n_qubits} qubits or more; ibm_list_backends shows them all"
        );
        Failure::new("no_backend", message)
    })
}

pub(crate) async fn target(cx: &Context<'_>, device: &Device) -> Result<Target, Failure> {
    match &device.target {
        Some(target) => Ok(target.clone()),
        None => cx.host.provider(device.service)?.target(device).await,
    }
}

/// A chip with no calibration, whose couplers are these ordered pairs.
pub fn uncalibrated(
    n_qubits: usize,
    gates: Vec<String>,
    pairs: impl IntoIterator<Item = [usize; 2]>,
) -> Target {
    let couplers = pairs.into_iter().map(|qubits| Coupler { qubits, error: 0.0 }).collect();
    Target { qubits: vec![QubitQuality::default(); n_qubits], gates, couplers }
}

/// A Tuna chip's name and shape as Quantum Inspire listed them on 2026-10-16.
pub(crate) fn published_tuna(name: &BackendName) -> Option<(&'static str, Target)> {
    let shape_of = |twin: u64| {
        let target = BackendName::Id(twin).among(&emulated::devices())?.target?;
        Some(target.couplers.iter().map(|coupler| coupler.qubits).collect::<Vec<_>>())
    };
    let (name, n_qubits, pairs) = if name.names(Some(4), "Tuna-5") {
        ("Tuna-5", 5, [0, 1, 3, 4].into_iter().flat_map(|leaf| [[leaf, 2], [2, leaf]]).collect())
    } else if name.names(Some(6), "Tuna-9") {
        ("Tuna-9", 9, shape_of(9009)?)
    } else if name.names(Some(7), "Tuna-17") {
        ("Tuna-17", 17, shape_of(9017)?)
    } else {
        return None;
    };
    Some((name, uncalibrated(n_qubits, ["cz", "ry", "rz", "x"].map(String::from).into(), pairs)))
}
