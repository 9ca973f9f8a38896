//! A backend type, as the service lists it and as the tools see it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use sim_core::circuit::{GATES, Language, Target};
use sim_core::hardware::{Device, DeviceKind, KeyOrder, Service, uncalibrated};

/// What the Tuna chips are known to run without the server's compiler.
const PROVEN_GATES: [&str; 4] = ["cz", "ry", "rz", "x"];

#[derive(Deserialize)]
pub struct BackendType {
    pub id: u64,
    pub name: String,
    pub status: String,
    nqubits: u16,
    identifier: Option<String>,
    description: Option<String>,
    enabled: Option<bool>,
    is_hardware: Option<bool>,
    supports_raw_data: Option<bool>,
    max_number_of_shots: u64,
    gateset: Option<Vec<Option<String>>>,
    topology: Option<Vec<Vec<usize>>>,
    messages: Option<BTreeMap<String, Value>>,
}

impl BackendType {
    pub fn takes_work(&self) -> bool {
        self.enabled != Some(false) && !self.status.eq_ignore_ascii_case("offline")
    }

    /// The Ry emulator claims so too, and the service's limits go by the claim.
    pub fn claims_hardware(&self) -> bool {
        self.is_hardware != Some(false)
    }

    pub fn keys(&self) -> KeyOrder {
        if self.identifier.as_deref() == Some("Rydberg") || self.name == "Ry emulator" {
            KeyOrder::QubitsLeftmostFirst
        } else if self.claims_hardware() {
            KeyOrder::Bits
        } else {
            KeyOrder::Qubits
        }
    }

    pub fn device(&self) -> Device {
        let is_chip =
            self.keys() == KeyOrder::Bits && !self.name.to_lowercase().contains("emulator");
        let notices = self.messages.iter().flatten().filter_map(|(_, message)| {
            Some(message["content"].as_str()?.trim().to_owned()).filter(|text| !text.is_empty())
        });
        Device {
            service: Service::Qi,
            id: Some(self.id),
            name: self.name.clone(),
            description: self.description.clone().unwrap_or_default(),
            status: self.status.clone(),
            operational: self.takes_work(),
            kind: if is_chip { DeviceKind::Hardware } else { DeviceKind::RemoteEmulator },
            n_qubits: self.nqubits.into(),
            max_shots: self.max_number_of_shots,
            pending_jobs: None,
            supports_raw_data: self.supports_raw_data == Some(true),
            keys: self.keys(),
            gate_set: self.instructions().cloned().collect(),
            notices: notices.collect(),
            target: Some(self.target()),
        }
    }

    fn target(&self) -> Target {
        let n_qubits = usize::from(self.nqubits);
        let pairs: BTreeSet<[usize; 2]> = (self.topology.iter().flatten())
            .filter_map(|pair| <[usize; 2]>::try_from(pair.as_slice()).ok())
            .filter(|&[a, b]| a != b && a.max(b) < n_qubits)
            .flat_map(|[a, b]| [[a, b], [b, a]])
            .collect();
        let is_listed =
            |name: &str| self.instructions().any(|listed| listed.eq_ignore_ascii_case(name));
        let mut gates: Vec<&str> = (GATES.iter())
            .filter(|gate| gate.name_in(Language::Cqasm).is_some_and(is_listed))
            .map(|gate| gate.name)
            .collect();
        if gates.is_empty() || PROVEN_GATES.iter().all(|gate| gates.contains(gate)) {
            gates = PROVEN_GATES.into();
        }
        uncalibrated(n_qubits, gates.into_iter().map(str::to_owned).collect(), pairs)
    }

    fn instructions(&self) -> impl Iterator<Item = &String> {
        self.gateset.iter().flatten().flatten()
    }
}
