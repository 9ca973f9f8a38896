//! What a service would accept and then fail, or never run.

use ketlab_circuit::{Instruction, Language, Op, Span, Target, TokenClass, highlight};

use super::logical::Logical;
use super::{Device, DeviceKind, KeyOrder, listing};
use crate::Failure;

/// A Tuna chip's `gateset` may list these, but only the server's compiler takes them.
const COMPILED_ONLY: [&str; 7] = ["H", "Hadamard", "Rn", "CNOT", "CR", "CRk", "SWAP"];

pub(super) fn device_takes(device: &Device, n_qubits: usize, shots: u64) -> Result<(), Failure> {
    let name = &device.name;
    let (code, problem) = if !device.operational {
        let status = &device.status;
        let notices: String = device.notices.iter().flat_map(|notice| [" ", notice]).collect();
        let problem = format!(
            "{name} takes no work now (its status is `{status}`); choose another backend.{notices}"
        );
        ("backend_offline", problem)
    } else if n_qubits > device.n_qubits {
        let most = device.n_qubits;
        let problem = format!(
            "the circuit has {n_qubits} qubits and {name} has {most}; choose a larger backend"
        );
        ("too_many_qubits", problem)
    } else if shots > device.max_shots {
        let most = device.max_shots;
        ("too_many_shots", format!("{shots} shots are more than the {most} that {name} allows"))
    } else {
        return Ok(());
    };
    Err(Failure::new(code, problem))
}

pub(super) fn uncoupled([a, b]: [usize; 2]) -> String {
    format!(
        "no working coupler joins qubits {a} and {b} on this backend; pass `transpile: true` to \
         choose a layout and route the circuit"
    )
}

/// For a circuit that is not transpiled.
pub(super) fn native_and_coupled(
    logical: &Logical,
    device: &Device,
    target: &Target,
) -> Result<(), Failure> {
    let is_chip = device.kind != DeviceKind::RemoteEmulator && device.keys == KeyOrder::Bits;
    let mut native: Vec<&str> = device.gate_set.iter().map(String::as_str).collect();
    native.retain(|name| !(is_chip && COMPILED_ONLY.contains(name)));
    let pairs = listing::working_pairs(target);
    for Instruction { op, span } in &logical.circuit.body {
        let gate = match op {
            Op::Gate(gate) => gate,
            Op::Measure { .. } | Op::Reset { .. } | Op::Barrier { .. } => continue,
            _ => {
                let problem = format!("{} has no classical control", device.name);
                return logical.refuse("classical_control", *span, problem);
            }
        };
        // The text is what is sent, and several of cQASM's words are read as one gate.
        let word = logical.source[span.start..].split(|c: char| !c.is_alphanumeric()).next();
        let is_plain = gate.added_controls().is_empty() && gate.powers().is_empty();
        let spelled = gate.gate().filter(|_| is_plain).and_then(|g| g.name_in(Language::Cqasm));
        let name = if logical.is_cqasm { word } else { spelled };
        if !name.is_some_and(|name| native.contains(&name)) {
            let problem = format!(
                "`{}` is not native on {}, which runs a text at compile_stage `routing` as it is; \
                 use only {}, or leave compile_stage at `none`",
                word.unwrap_or_default(),
                device.name,
                native.join(" "),
            );
            return logical.refuse("not_native", *span, problem);
        }
        if let [a, b] = *gate.qubits()
            && pairs.binary_search(&[a.min(b), a.max(b)]).is_err()
        {
            return logical.refuse("uncoupled", *span, uncoupled([a, b]));
        }
    }
    Ok(())
}

/// For a device that measures by itself, at the end.
pub(super) fn measures_last(logical: &Logical, device: &Device) -> Result<(), Failure> {
    if !logical.circuit.is_dynamic() {
        return Ok(());
    }
    let message = format!(
        "{} measures only at the end, so it cannot run a reset, classical control or a gate after \
         a measurement; choose another backend",
        device.name
    );
    Err(Failure::new("dynamic_circuit", message))
}

/// The first `wait` or `delay`. A circuit does not hold them, so only its text can keep them.
pub(super) fn first_pause(logical: &Logical) -> Option<Span> {
    let (source, word) = (logical.source, if logical.is_cqasm { "wait" } else { "delay" });
    if !source.contains(word) {
        return None;
    }
    let tokens = highlight(source);
    let text =
        |index: usize| tokens.get(index).map_or("", |(span, _)| &source[span.start..span.end]);
    let is_pause = |&index: &usize| {
        let is_call = match text(index + 1) {
            "(" => !matches!(text(index.wrapping_sub(1)), "opaque" | "gate"),
            "[" => tokens[index].1 == TokenClass::Keyword,
            _ => false,
        };
        text(index) == word && is_call
    };
    (0..tokens.len()).find(is_pause).map(|index| tokens[index].0)
}
