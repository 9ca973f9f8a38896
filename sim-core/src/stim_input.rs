//! How tools read a Stim circuit, and how a record comes to name and keep it.

use ketlab_stim::{Circuit, MAX_SOURCE_BYTES};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::record::{Artifact, FileHash};
use crate::{Context, Failure};

/// Reads `text`, which errors call `name` if there are several inputs.
pub(crate) fn parse(name: Option<&str>, text: &str) -> Result<Circuit, Failure> {
    let subject = name.unwrap_or("the circuit");
    if text.len() as u64 > MAX_SOURCE_BYTES {
        let message = format!(
            "{subject} has {} bytes, above the limit of {MAX_SOURCE_BYTES}; fold its rounds into \
             a REPEAT block",
            text.len()
        );
        return Err(Failure::new("too_large", message));
    }
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        let message = format!("{subject} is blank; give the text of a Stim circuit");
        return Err(Failure::new("invalid_circuit", message));
    }
    Circuit::parse(text).map_err(|error| {
        Failure::on_line("invalid_circuit", name, error.line.unwrap_or(1), &error.message, text)
    })
}

/// A circuit that this call's record keeps.
pub(crate) struct Registered {
    /// Of the canonical text, as stim would give it.
    pub sha256: String,
    /// Of `exact_text`. It equals `sha256` unless the canonical text loses digits.
    pub exact_sha256: String,
    pub exact_text: String,
    pub artifact: FileHash,
    /// Only if the canonical text loses digits.
    pub exact_artifact: Option<FileHash>,
}

/// Puts the circuit's hash in the manifest and its text among the artifacts.
pub(crate) fn register(cx: &mut Context, circuit: &Circuit) -> Registered {
    let (canonical, exact_text) = (circuit.canonical_text(), circuit.exact_text());
    let mut keep = |text: &str| cx.keep(Artifact::new("circuit", "stim", text.into()));
    let artifact = keep(&canonical);
    let exact_artifact = (exact_text != canonical).then(|| keep(&exact_text));
    let sha256 = artifact.sha256.clone();
    let exact_sha256 = exact_artifact.as_ref().unwrap_or(&artifact).sha256.clone();

    if let Err(index) = cx.manifest.circuit_sha256.binary_search(&sha256) {
        cx.manifest.circuit_sha256.insert(index, sha256.clone());
    }
    let note = format!(
        "The canonical text of circuit {sha256} rounds arguments to 6 significant digits, so \
         other circuits can share its hash. The exact values are used, and are kept with every \
         digit as circuit {exact_sha256}."
    );
    if exact_artifact.is_some() && !cx.manifest.notes.contains(&note) {
        cx.manifest.notes.push(note);
    }
    Registered { sha256, exact_sha256, exact_text, artifact, exact_artifact }
}

/// A Stim circuit's hashes, files and size.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StimSummary {
    /// The SHA-256 of the canonical text, which is `str(stim.Circuit)`.
    pub circuit_sha256: String,
    /// The file that holds the canonical text.
    pub circuit_path: String,
    /// The hash of the text with every digit, if the canonical text rounds an argument.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact_circuit_sha256: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact_circuit_path: Option<String>,
    /// The largest index plus 1.
    pub num_qubits: u32,
    /// Counted through loops. From 2^64 it is rounded, and from 2^128 it is null.
    pub num_measurements: Option<Number>,
    /// Counted as `num_measurements` is.
    pub num_detectors: Option<Number>,
    /// The largest index plus 1.
    pub num_observables: u64,
}

impl StimSummary {
    pub(crate) fn new(cx: &mut Context, circuit: &Circuit, registered: &Registered) -> Self {
        let counts = circuit.counts();
        let mut number = |name: &str, count: u128| match u64::try_from(count) {
            Ok(count) => Some(count.into()),
            Err(_) if count == u128::MAX => {
                cx.warnings.push(format!("{name} is too large to count: about 3.4e38 or more."));
                None
            }
            Err(_) => {
                cx.warnings.push(format!("{name} is rounded; it is exactly {count}."));
                Number::from_f64(count as f64)
            }
        };
        let rounds_digits = registered.exact_artifact.is_some();
        Self {
            circuit_sha256: registered.sha256.clone(),
            circuit_path: registered.artifact.path.clone(),
            exact_circuit_sha256: rounds_digits.then(|| registered.exact_sha256.clone()),
            exact_circuit_path: registered.exact_artifact.as_ref().map(|file| file.path.clone()),
            num_qubits: counts.qubits,
            num_measurements: number("num_measurements", counts.measurements),
            num_detectors: number("num_detectors", counts.detectors),
            num_observables: counts.observables,
        }
    }
}
