use ketlab_circuit::Language;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Context, Effect, Failure, Tool, Toolset};

/// Translate a circuit between OpenQASM 2, OpenQASM 3 and cQASM 3.0, keeping its distribution.
/// Gates that the target lacks are decomposed; what it cannot express is refused.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConvertCircuit {
    /// The circuit, in any of the three languages.
    pub qasm: Option<String>,
    /// A file to read in place of `qasm`.
    pub path: Option<String>,
    /// The language to write.
    pub to: Language,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Conversion {
    pub text: String,
    pub from: Language,
    pub to: Language,
    pub n_qubits: usize,
}

impl Tool for ConvertCircuit {
    const NAME: &'static str = "convert_circuit";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Records;
    type Output = Conversion;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Conversion, Failure> {
        let (parsed, source) = cx.circuit("qasm", &mut self.qasm, &mut self.path).await?;
        let text = ketlab_circuit::write(&parsed.circuit, self.to)
            .map_err(|fault| Failure::in_source(&fault, source))?;
        cx.manifest.parameters = json!({ "from": parsed.language, "to": self.to });
        cx.manifest
            .notes
            .push("Gate definitions and loops are expanded; comments are left out.".into());
        Ok(Conversion {
            text,
            from: parsed.language,
            to: self.to,
            n_qubits: parsed.circuit.n_qubits(),
        })
    }
}
