use std::f64::consts::FRAC_PI_2;

use ketlab_circuit::limits::MAX_QUBITS;
use ketlab_circuit::{
    BitRegister, Circuit, Gate, GateOp, Instruction, Language, Op, Register, Span,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::record::sha256;
use crate::{Bounded, Context, Effect, Failure, Tool, Toolset};

/// Write a list of gates as OpenQASM 2 that measures every qubit at the end, ready for `run_circuit`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BuildCircuit {
    /// The size of the register.
    pub n_qubits: Bounded<1, { MAX_QUBITS as u64 }>,
    /// The gates, in time order.
    pub ops: Vec<GateStep>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GateStep {
    /// A name from `list_gates`.
    pub gate: String,
    /// Distinct qubits, counted from 0, controls first.
    pub qubits: Vec<Bounded<0>>,
    /// Angles in radians. Without them rx, ry and rz turn by π/2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub params: Option<Vec<f64>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BuiltCircuit {
    pub qasm: String,
}

impl Tool for BuildCircuit {
    const NAME: &'static str = "build_circuit";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Records;
    type Output = BuiltCircuit;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<BuiltCircuit, Failure> {
        let size = self.n_qubits.0 as usize;
        let gates = self.ops.iter().enumerate().map(|(index, step)| {
            let refuse = |problem| Failure::argument(&format!("ops[{index}]"), problem);
            step.to_gate(self.n_qubits.0).map(Op::Gate).map_err(refuse)
        });
        let readout = (0..size).map(|qubit| Ok(Op::Measure { qubit, bit: qubit }));
        let body =
            gates.chain(readout).map(|op| op.map(|op| Instruction { op, span: Span::default() }));
        let circuit = Circuit {
            qubit_registers: vec![Register { name: "q".to_owned(), size }],
            bit_registers: vec![BitRegister { name: "c".to_owned(), size, reported: true }],
            body: body.collect::<Result<_, _>>()?,
            ..Circuit::default()
        };
        let qasm = ketlab_circuit::write(&circuit, Language::Qasm2)
            .map_err(|fault| Failure::argument("ops", fault.message))?;
        cx.manifest.circuit_sha256.push(sha256(qasm.as_bytes()));
        cx.manifest.parameters = json!({ "n_qubits": size, "n_ops": self.ops.len() });
        cx.manifest.add_units(&[("params", "radians")]);
        Ok(BuiltCircuit { qasm })
    }
}

impl GateStep {
    fn to_gate(&self, n_qubits: u64) -> Result<GateOp, String> {
        let name = &self.gate;
        let gate = Gate::named(name).or_else(|| Gate::named(&name.to_lowercase()));
        let gate =
            gate.ok_or_else(|| format!("unknown gate `{name:.60}`; list_gates has the names"))?;
        let params = match self.params.as_deref().unwrap_or_default() {
            [] if matches!(gate.name, "rx" | "ry" | "rz") => &[FRAC_PI_2],
            params => params,
        };
        let counts = [
            ("params", gate.n_params, params.len()),
            ("qubits", gate.n_qubits(), self.qubits.len()),
        ];
        if let Some((field, wanted, given)) =
            counts.iter().find(|(_, wanted, given)| wanted != given)
        {
            return Err(format!("`{name}` takes {wanted} in `{field}`, not {given}"));
        }
        let mut qubits = Vec::new();
        for &Bounded(qubit) in &self.qubits {
            if qubit >= n_qubits {
                let last = n_qubits - 1;
                return Err(format!(
                    "`{name}` acts on qubit {qubit}, but qubits run from 0 to {last}"
                ));
            }
            if qubits.contains(&(qubit as usize)) {
                return Err(format!(
                    "`{name}` has qubit {qubit} twice; its qubits must be distinct"
                ));
            }
            qubits.push(qubit as usize);
        }
        Ok(GateOp::new(gate, params, &qubits))
    }
}
