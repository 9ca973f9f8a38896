use ketlab_circuit::{GATES, Gate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Effect, Failure, Tool, Toolset};

/// List the gates that `build_circuit` takes, with their numbers of qubits and angles, and the
/// control and target marks of a gate palette.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListGates {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GateList {
    pub gates: Vec<GateEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GateEntry {
    /// The name that `build_circuit` takes, except for the kinds `control` and `target`.
    pub id: String,
    pub label: String,
    pub kind: GateKind,
    /// The gate that a palette draws as a box or a target; null for `control` and `swap`.
    pub gate: Option<String>,
    /// Controls come first.
    pub n_qubits: usize,
    /// Angles, in radians.
    pub n_params: usize,
    pub help: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GateKind {
    Single,
    Multi,
    Swap,
    Control,
    Target,
}

impl Tool for ListGates {
    const NAME: &'static str = "list_gates";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Looks;
    type Output = GateList;

    async fn run(&mut self, _: &mut Context<'_>) -> Result<GateList, Failure> {
        let gates = GATES.iter().filter(|gate| gate.n_qubits() > 0).map(entry);
        let control = GateEntry {
            id: "ctrl".to_owned(),
            label: "●".to_owned(),
            kind: GateKind::Control,
            gate: None,
            n_qubits: 1,
            n_params: 0,
            help: "Makes the target in its column act only where this qubit is 1.".to_owned(),
        };
        let targets = ["x", "y", "z"].into_iter().filter_map(Gate::named).map(|gate| GateEntry {
            id: format!("tgt_{}", gate.name),
            kind: GateKind::Target,
            ..entry(gate)
        });
        Ok(GateList { gates: gates.chain([control]).chain(targets).collect() })
    }
}

fn entry(gate: &Gate) -> GateEntry {
    let kind = match gate.n_qubits() {
        1 => GateKind::Single,
        _ if gate.name == "swap" => GateKind::Swap,
        _ => GateKind::Multi,
    };
    GateEntry {
        id: gate.name.to_owned(),
        label: gate.label.to_owned(),
        kind,
        gate: (kind != GateKind::Swap).then(|| gate.name.to_owned()),
        n_qubits: gate.n_qubits(),
        n_params: gate.n_params,
        help: gate.help.to_owned(),
    }
}
