use std::collections::BTreeMap;

use ketlab_sim::{MAX_DENSITY_QUBITS, Precision, max_dense_qubits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::memory::{self, KEPT_FREE, MIB};
use crate::{Ceiling, Context, Effect, Failure, Tool, Toolset};

/// Find how many qubits fit in memory now, and the ceilings that calls must keep to.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SystemLimits {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Limits {
    /// Null in a browser.
    pub total_mb: Option<u64>,
    pub available_mb: u64,
    /// The share of available memory that is kept free, from 0 to 1.
    pub threshold_pct: f64,
    /// The largest state vector in f64, working copies counted.
    pub max_qubits_dense: u32,
    pub max_qubits_dense_f32: u32,
    /// Up to here, noise is exact by density matrix. Above, some figures have standard errors.
    pub max_qubits_density_matrix: usize,
    /// Of any circuit. The backends stabilizer and mps go on past the dense limits, as memory allows.
    pub max_qubits: usize,
    pub threads: usize,
    /// Set when ketlab starts; no tool can raise them.
    pub ceilings: BTreeMap<String, u64>,
}

impl Tool for SystemLimits {
    const NAME: &'static str = "system_limits";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Looks;
    type Output = Limits;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Limits, Failure> {
        let (machine, usable) = (cx.host.machine(), memory::usable(cx.host));
        let in_force =
            |ceiling: &Ceiling| (ceiling.name.to_owned(), cx.host.ceilings().get(*ceiling));
        Ok(Limits {
            total_mb: machine.total_memory.map(|bytes| bytes / MIB),
            available_mb: machine.available_memory / MIB,
            threshold_pct: KEPT_FREE,
            max_qubits_dense: max_dense_qubits(usable, Precision::F64),
            max_qubits_dense_f32: max_dense_qubits(usable, Precision::F32),
            max_qubits_density_matrix: MAX_DENSITY_QUBITS,
            max_qubits: ketlab_circuit::limits::MAX_QUBITS,
            threads: machine.threads,
            ceilings: Ceiling::ALL.iter().map(in_force).collect(),
        })
    }
}
