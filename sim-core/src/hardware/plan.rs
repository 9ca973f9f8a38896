//! Everything that happens before a submission: the checks, the fit to the chip and the text.

use std::collections::BTreeMap;

use ketlab_circuit::{
    self as circuit, BitRegister, Circuit, Diagnostic, Gate, GateOp, Instruction, Language, Op,
    Register, Span, Target,
};
use ketlab_transpile::{self as transpile, Layout, Transpiled};

use super::{Device, DeviceKind, KeyOrder, Readout, Service, catalog, emulated, listing};
use crate::{Context, Failure};

/// The transpiler's seed, unless a caller of `transpile_circuit` gives one.
pub(crate) const LAYOUT_SEED: u64 = 0;

/// A Tuna chip's `gateset` may list these, but only the server's compiler takes them.
const COMPILED_ONLY: [&str; 7] = ["H", "Hadamard", "Rn", "CNOT", "CR", "CRk", "SWAP"];

/// A circuit as its author wrote it, with every qubit measured if it measures none.
pub(crate) struct Logical<'s> {
    pub circuit: Circuit,
    /// What the circuit's spans point into.
    pub source: &'s str,
    is_cqasm: bool,
    is_unmeasured: bool,
}

impl<'s> Logical<'s> {
    pub fn new(parsed: circuit::Parsed, source: &'s str) -> Result<Self, Failure> {
        let mut circuit = parsed.circuit;
        let size = circuit.n_qubits();
        if size == 0 {
            return Err(Failure::new("no_qubits", "the circuit has no qubits; declare some"));
        }
        let is_unmeasured = !circuit.has_measurement();
        if is_unmeasured {
            circuit.bit_registers = vec![BitRegister { name: "b".into(), size, reported: true }];
            circuit.body.extend((0..size).map(|qubit| added(Op::Measure { qubit, bit: qubit })));
        }
        let is_cqasm = parsed.language == Language::Cqasm;
        Ok(Self { circuit, source, is_cqasm, is_unmeasured })
    }

    /// Reads a tool's argument, as [`Context::circuit`] does.
    pub async fn read(
        cx: &mut Context<'_>,
        name: &str,
        text: &'s mut Option<String>,
        path: &mut Option<String>,
    ) -> Result<Self, Failure> {
        let (parsed, source) = cx.circuit(name, text, path).await?;
        let logical = Self::new(parsed, source)?;
        if logical.is_unmeasured {
            let warning = "The circuit measures nothing, so every qubit is measured at the end.";
            cx.warnings.push(warning.into());
        }
        Ok(logical)
    }

    fn refuse<T>(&self, code: &'static str, span: Span, problem: String) -> Result<T, Failure> {
        Err(Failure::in_source(&Diagnostic::new(code, problem, span), self.source))
    }
}

fn added(op: Op) -> Instruction {
    Instruction { op, span: Span::default() }
}

/// How much is left to do to a circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fitting {
    /// Choose qubits, route and decompose.
    Route,
    /// Keep the qubit numbers, and decompose.
    Decompose,
    /// Nothing: it must be native and coupled already.
    Verify,
}

/// A job that has passed every check.
pub(crate) struct Plan {
    pub device: Device,
    pub shots: u64,
    pub text: String,
    /// What `text` says.
    pub physical: Circuit,
    pub circuit_qubits: usize,
    pub initial_layout: Vec<usize>,
    pub final_layout: Vec<usize>,
    pub swaps: usize,
    pub readout: Option<Readout>,
}

impl Plan {
    pub async fn new(
        cx: &Context<'_>,
        logical: &Logical<'_>,
        device: Device,
        fitting: Fitting,
        shots: u64,
    ) -> Result<Self, Failure> {
        let circuit_qubits = logical.circuit.n_qubits();
        check_device(&device, circuit_qubits, shots)?;
        if !device.is_emulated() {
            cx.host.provider(device.service)?.check_login()?;
        }
        let target = catalog::target(cx, &device).await?;
        if device.keys == KeyOrder::QubitsLeftmostFirst {
            check_measures_last(logical, &device)?;
        }
        let layout = if fitting == Fitting::Route { Layout::Choose } else { Layout::Keep };
        let Transpiled { circuit: mut physical, initial_layout, final_layout, swaps } =
            if fitting == Fitting::Verify {
                as_it_is(logical, &device, &target)?
            } else {
                fit(cx, &logical.circuit, logical.source, &target, layout, LAYOUT_SEED)?
            };

        join_registers(&mut physical, device.service, circuit_qubits);
        let mut readout = Readout::new(device.keys, &physical, &logical.circuit.reported_bits());
        let text = match device.service {
            Service::Ibm => transpile::isa_text(&physical),
            Service::Qi => {
                if device.keys == KeyOrder::QubitsLeftmostFirst {
                    keep_only_gates(&mut physical);
                }
                let Logical { circuit, source, is_cqasm, is_unmeasured } = logical;
                let is_plain = circuit.bit_registers.len() == 1
                    && circuit.qubit_registers.len() == 1
                    && circuit.gate_count() > 0;
                let is_whole = !is_unmeasured && physical.has_measurement();
                if fitting == Fitting::Verify && *is_cqasm && is_plain && is_whole {
                    Ok(source.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
                } else {
                    transpile::cqasm_text(&physical)
                }
            }
        };
        let text = text.map_err(|fault| Failure::in_source(&fault, logical.source))?;
        let physical = read_sent(&text)?;
        if let Some(readout) = &mut readout {
            // A writer renames what its language reserves.
            for (register, sent) in readout.registers.iter_mut().zip(&physical.bit_registers) {
                register.0.clone_from(&sent.name);
            }
        }
        if device.is_emulated() {
            emulated::check(cx, &device, &physical, shots)?;
        }
        Ok(Self {
            device,
            shots,
            text,
            physical,
            circuit_qubits,
            initial_layout,
            final_layout,
            swaps,
            readout,
        })
    }
}

/// Reads a text that was made for a device.
pub(super) fn read_sent(text: &str) -> Result<Circuit, Failure> {
    Ok(circuit::read(text).map_err(Failure::internal)?.circuit)
}

fn check_device(device: &Device, n_qubits: usize, shots: u64) -> Result<(), Failure> {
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

/// Transpiles, with faults placed in `source`.
pub(crate) fn fit(
    cx: &Context,
    circuit: &Circuit,
    source: &str,
    target: &Target,
    layout: Layout,
    seed: u64,
) -> Result<Transpiled, Failure> {
    let options = transpile::Options { layout, seed };
    transpile::transpile(circuit, target, &options, &cx.progress()).map_err(|error| {
        let message = match error {
            transpile::Error::Stopped => return cx.stopped(),
            transpile::Error::Uncoupled { qubits, .. } => uncoupled(qubits),
            _ => error.to_string(),
        };
        match error.span() {
            Some(span) => Failure::in_source(&Diagnostic::new(error.code(), message, span), source),
            None => Failure::new(error.code(), message),
        }
    })
}

fn uncoupled([a, b]: [usize; 2]) -> String {
    format!(
        "no working coupler joins qubits {a} and {b} on this backend; pass `transpile: true` to \
         choose a layout and route the circuit"
    )
}

/// A circuit that is declared as routed, if it is.
fn as_it_is(logical: &Logical, device: &Device, target: &Target) -> Result<Transpiled, Failure> {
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
    let layout: Vec<_> = (0..logical.circuit.n_qubits()).collect();
    let circuit = logical.circuit.clone();
    Ok(Transpiled { circuit, initial_layout: layout.clone(), final_layout: layout, swaps: 0 })
}

/// For a device that measures by itself, at the end.
fn check_measures_last(logical: &Logical, device: &Device) -> Result<(), Failure> {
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

fn keep_only_gates(physical: &mut Circuit) {
    physical.bit_registers.clear();
    physical.body.retain(|instruction| matches!(instruction.op, Op::Gate(_)));
    if physical.body.is_empty() {
        let idle = Gate::named("rz").map(|rz| added(Op::Gate(GateOp::new(rz, &[0.0], &[0]))));
        physical.body.extend(idle);
    }
}

/// Quantum Inspire documents keys for one register of each kind, and an emulator's keys are as wide
/// as the qubit register. IBM returns each register by name, and none that is local to a block.
fn join_registers(physical: &mut Circuit, service: Service, circuit_qubits: usize) {
    if service == Service::Qi {
        let used = physical.body.iter().flat_map(|instruction| instruction.op.qubits());
        let size = used.map(|qubit| qubit + 1).fold(circuit_qubits, usize::max);
        physical.qubit_registers = vec![Register { name: "q".into(), size }];
        let size = physical.n_bits();
        physical.bit_registers = vec![BitRegister { name: "b".into(), size, reported: true }];
    }
    physical.bit_registers.retain(|register| register.size > 0);
    physical.bit_registers.iter_mut().for_each(|register| register.reported = true);
}

/// How often each gate, `measure`, `reset` and `barrier` occurs.
pub(crate) fn operation_counts(circuit: &Circuit) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::<&str, u64>::new();
    for Instruction { op, .. } in circuit.instructions() {
        let name = match op {
            Op::Gate(gate) => gate.gate().map_or(gate.label(), |named| named.name),
            Op::Measure { .. } => "measure",
            Op::Reset { .. } => "reset",
            Op::Barrier { .. } => "barrier",
            _ => continue,
        };
        *counts.entry(name).or_default() += 1;
    }
    counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}
