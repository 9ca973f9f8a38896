//! The backend types of October 2026.

use serde_json::{Value, json};

pub const QX_EMULATOR: u64 = 1;
pub const TUNA_5: u64 = 4;
pub const RY_EMULATOR: u64 = 5;
pub const TUNA_9: u64 = 6;
pub const TUNA_17: u64 = 7;

const QX_GATES: &str = "H I S Sdag T Tdag X X90 Y Y90 Z Z90 mX90 mY90 mZ90 Rx Ry Rz U Rn CNOT CR \
                        CRk CZ SWAP init measure reset barrier wait";
const TUNA_GATES: &str =
    "I Rx X X90 mX90 Ry Y Y90 mY90 Rz Z S T Sdag Tdag H CZ init measure reset barrier wait";
const RY_GATES: &str = "X Z Rx Rz T S H CNOT";

const TUNA_5_PAIRS: &str = "0-2 1-2 2-3 2-4";
const TUNA_9_PAIRS: &str = "0-1 0-2 1-3 1-4 2-4 2-5 3-6 4-6 4-7 5-7 6-8 7-8";
const TUNA_17_PAIRS: &str = "0-1 0-2 1-4 2-4 2-5 3-5 3-6 4-7 4-8 5-8 5-9 6-9 7-10 7-11 8-11 8-12 \
                             9-12 10-13 11-13 11-14 12-14 12-15 14-16 15-16";

pub fn backend_types() -> Vec<Value> {
    let emulator = |id, name, identifier, n, gates, shots| {
        let pairs = (0..n).flat_map(|a| (0..a).map(move |b| [a, b])).collect();
        backend_type(id, [name, identifier, gates], n, pairs, [1024, shots])
    };
    let tuna = |id, n, pairs: &str| {
        let pair =
            |pair: &str| pair.split_once('-').map(|(a, b)| [a, b].map(|q| q.parse().unwrap()));
        let (name, identifier) = (format!("Tuna-{n}"), format!("tuna_{n}"));
        let pairs = pairs.split(' ').filter_map(pair).collect();
        backend_type(id, [&name, &identifier, TUNA_GATES], n, pairs, [8192, 131_072])
    };
    let mut tuna_5 = tuna(TUNA_5, 5, TUNA_5_PAIRS);
    tuna_5["status"] = "offline".into();
    vec![
        emulator(QX_EMULATOR, "QX emulator", "QXsinglenodesimulator", 10, QX_GATES, 2048),
        tuna_5,
        emulator(RY_EMULATOR, "Ry emulator", "Rydberg", 9, RY_GATES, 1024),
        tuna(TUNA_9, 9, TUNA_9_PAIRS),
        tuna(TUNA_17, 17, TUNA_17_PAIRS),
    ]
}

fn backend_type(
    id: u64,
    [name, identifier, gates]: [&str; 3],
    n_qubits: u64,
    pairs: Vec<[u64; 2]>,
    [default_shots, max_shots]: [u64; 2],
) -> Value {
    json!({
        "id": id, "name": name, "identifier": identifier, "nqubits": n_qubits,
        "description": format!("A stand-in for {name}"),
        "infrastructure": "Loopback", "image_id": format!("1700000000-{identifier}_schematic.svg"),
        "is_hardware": id != QX_EMULATOR, "supports_raw_data": true, "enabled": true,
        "features": [], "default_compiler_config": {}, "protocol_version": null,
        "gateset": gates.split(' ').collect::<Vec<_>>(),
        "topology": pairs.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]).collect::<Vec<_>>(),
        "status": "idle", "messages": { name: { "content": "" } },
        "default_number_of_shots": default_shots, "max_number_of_shots": max_shots,
        "job_execution_time_limit": 300.0, "max_jobs_per_batch_job": 5, "batchjobs_per_queue_limit": 5,
    })
}
