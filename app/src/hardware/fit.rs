//! Tries a circuit against chips, in a worker. It asks no service and writes no record.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sim_core::circuit::{self, Language, Target};
use sim_core::hardware::LAYOUT_SEED;
use sim_core::tools::{CircuitSize, Transpilation, TranspileCircuit};
use sim_core::{Bounded, Failure, Host, Tool};

use crate::worker::{Job, from_json, to_json};

#[derive(Serialize, Deserialize)]
pub struct FitTo {
    pub source: Arc<str>,
    pub target: Target,
}

#[derive(Serialize, Deserialize)]
pub struct Fit {
    pub before: CircuitSize,
    pub after: CircuitSize,
    pub swaps: usize,
    /// The physical qubits that hold the circuit's at the start.
    pub layout: Vec<usize>,
    /// Those, and any that a route passes through.
    pub used: Vec<usize>,
}

impl Job for FitTo {
    const NAME: &'static str = "page.fit_to";
    type Output = Fit;

    async fn run(self, host: &dyn Host) -> Result<Fit, Failure> {
        let request = TranspileCircuit {
            qasm: Some(self.source.to_string()),
            path: None,
            backend: None,
            basis_gates: None,
            coupling_map: None,
            target: Some(self.target),
            initial_layout: None,
            seed: Bounded(LAYOUT_SEED),
            language: Some(Language::Qasm3),
            max_seconds: None,
        };
        let fitted = sim_core::preview(host, TranspileCircuit::NAME, to_json(request)?).await?;
        let fitted: Transpilation = from_json(fitted)?;
        let physical = circuit::read(&fitted.text).map_err(Failure::internal)?.circuit;
        let touched = physical.body.iter().flat_map(|instruction| instruction.op.qubits());
        let used: BTreeSet<usize> = touched.chain(&fitted.initial_layout).copied().collect();
        Ok(Fit {
            before: fitted.before,
            after: fitted.after,
            swaps: fitted.swaps,
            layout: fitted.initial_layout,
            used: used.into_iter().collect(),
        })
    }
}
