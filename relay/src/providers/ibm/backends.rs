//! The devices, and each one's couplers and calibration.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::thread;

use serde::Deserialize;
use serde_json::Value;
use sim_core::Failure;
use sim_core::circuit::{Coupler, Gate, QubitQuality, Target};
use sim_core::hardware::{Device, DeviceKind, KeyOrder, Service};

use super::session::{Session, words};
use crate::providers::web::Method;

/// IBM's limit on circuits times shots in one job.
const MAX_SHOTS: u64 = 10_000_000;
const MAX_QUBITS: usize = 100_000;
const REQUESTS_AT_ONCE: usize = 8;
const ACTIVE: &str = "active";
const ENTANGLERS: [&str; 3] = ["cz", "ecr", "cx"];

pub fn devices(session: Session) -> Result<Vec<Device>, Failure> {
    #[derive(Deserialize)]
    struct Listing {
        devices: Vec<Value>,
    }
    let listed = session.get::<Listing>(&["backends"])?.devices;
    let mut devices = Vec::new();
    for group in listed.chunks(REQUESTS_AT_ONCE) {
        let found = thread::scope(|scope| {
            let start = |listed| scope.spawn(move || device(session, listed));
            group
                .iter()
                .map(start)
                .collect::<Vec<_>>()
                .into_iter()
                .map(join)
                .collect::<Result<Vec<_>, _>>()
        });
        devices.extend(found?.into_iter().flatten());
    }
    Ok(devices)
}

fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// Where a device's own status cannot be read, the listing's stands.
fn device(session: Session, listed: &Value) -> Result<Option<Device>, Failure> {
    let Some(name) = words(&listed["name"]) else { return Ok(None) };
    let (own, notice) = match session.get::<Value>(&["backends", &name, "status"]) {
        Ok(own) => (own, None),
        Err(failure) if failure.code == "cancelled" => return Err(failure),
        Err(failure) => (Value::Null, Some(failure.message)),
    };
    let listed_status = words(&listed["status"]["name"]).map(|word| word.to_lowercase());
    let listed_status = listed_status.filter(|word| word != "online");
    let is_offline = listed_status.as_deref() == Some("offline");
    // It is active only if neither reply says otherwise.
    let status = words(&own["status"]).filter(|word| !word.eq_ignore_ascii_case(ACTIVE));
    let message = words(&own["message"]).or_else(|| words(&listed["status"]["reason"]));
    let processor = ["family", "revision"].map(|part| words(&listed["processor_type"][part]));
    let is_simulator = listed["is_simulator"] == true;
    Ok(Some(Device {
        service: Service::Ibm,
        id: None,
        name,
        description: processor.into_iter().flatten().collect::<Vec<_>>().join(" r"),
        status: status.or(listed_status).unwrap_or_else(|| ACTIVE.to_owned()),
        operational: own["state"].as_bool().unwrap_or(!is_offline),
        kind: if is_simulator { DeviceKind::RemoteEmulator } else { DeviceKind::Hardware },
        n_qubits: listed["qubits"].as_u64().unwrap_or(0) as usize,
        max_shots: MAX_SHOTS,
        pending_jobs: own["length_queue"].as_u64().or(listed["queue_length"].as_u64()),
        supports_raw_data: false,
        keys: KeyOrder::Bits,
        gate_set: Vec::new(),
        notices: message
            .filter(|message| message != "available")
            .into_iter()
            .chain(notice)
            .collect(),
        target: None,
    }))
}

#[derive(Deserialize)]
struct Configuration {
    n_qubits: usize,
    basis_gates: Vec<String>,
    coupling_map: Option<Vec<[usize; 2]>>,
}

pub fn target(session: Session, name: &str) -> Result<Target, Failure> {
    let (configuration, properties) = thread::scope(|scope| {
        let properties = scope.spawn(|| properties(session, name));
        (session.get(&["backends", name, "configuration"]), join(properties))
    });
    let Configuration { n_qubits, basis_gates, coupling_map } = configuration?;
    let (pairs, properties) = (coupling_map.unwrap_or_default(), properties?);
    if n_qubits > MAX_QUBITS || pairs.iter().any(|&[a, b]| a == b || a.max(b) >= n_qubits) {
        let problem = format!("the couplers of {name} do not fit a chip of {n_qubits} qubits");
        return Err(session.web.failure("bad_reply", problem));
    }

    let calibrated = |qubit: usize| &properties["qubits"][qubit];
    let mut qubits: Vec<_> = (0..n_qubits).map(|qubit| readout(calibrated(qubit))).collect();
    // A coupler has one error, the worse of its two directions.
    let mut errors = HashMap::<[usize; 2], f64>::new();
    for gate in properties["gates"].as_array().into_iter().flatten() {
        let error = chance(&gate["parameters"], "gate_error").unwrap_or(0.0);
        let error = if is_faulty(&gate["parameters"]) { 1.0 } else { error };
        let name = gate["gate"].as_str().unwrap_or_default();
        match Vec::<usize>::deserialize(&gate["qubits"]).unwrap_or_default()[..] {
            [qubit] if name == "sx" && qubit < n_qubits => qubits[qubit].gate_error = error,
            [a, b] if ENTANGLERS.contains(&name) => {
                let worst = errors.entry([a.min(b), a.max(b)]).or_default();
                *worst = worst.max(error);
            }
            _ => {}
        }
    }
    let coupler = |[a, b]: [usize; 2]| {
        let error = errors.get(&[a.min(b), a.max(b)]).copied().unwrap_or(0.0);
        let is_dead = is_faulty(calibrated(a)) || is_faulty(calibrated(b));
        Coupler { qubits: [a, b], error: if is_dead { 1.0 } else { error } }
    };
    // A gate that IBM adds later must not make the chip unusable.
    let gates = basis_gates.into_iter().filter(|name| Gate::named(name).is_some()).collect();
    Ok(Target { qubits, gates, couplers: pairs.into_iter().map(coupler).collect() })
}

/// Null if none are published. Any other fault is an error, or a route might cross a dead coupler.
fn properties(session: Session, name: &str) -> Result<Value, Failure> {
    let reply = session.read(&session.request(Method::GET, &["backends", name, "properties"])?)?;
    if matches!(reply.status, 204 | 404) {
        Ok(Value::Null)
    } else {
        session.successful(reply)?.json()
    }
}

fn readout(parameters: &Value) -> QubitQuality {
    let mean = chance(parameters, "readout_error");
    let error = |name| chance(parameters, name).or(mean).unwrap_or(0.0);
    QubitQuality {
        gate_error: 0.0,
        readout_error: ["prob_meas1_prep0", "prob_meas0_prep1"].map(error),
    }
}

fn is_faulty(parameters: &Value) -> bool {
    chance(parameters, "operational") == Some(0.0)
}

/// The value called `name` in a list of `{name, value}`.
fn chance(parameters: &Value, name: &str) -> Option<f64> {
    let parameter = parameters.as_array()?.iter().find(|parameter| parameter["name"] == name)?;
    Some(parameter["value"].as_f64()?.clamp(0.0, 1.0))
}
