//! Everything that happens before a submission: the checks, the fit to the chip and the text.

use std::collections::BTreeMap;

use ketlab_circuit::{
    self as circuit, Circuit, Diagnostic, Gate, GateOp, Instruction, Op, Register, Target,
};
use ketlab_transpile::{self as transpile, Layout, Transpiled};

use super::logical::{Logical, added};
use super::{Device, DeviceKind, KeyOrder, Readout, Service, catalog, checks, emulated, readout};
use crate::{Context, Failure};

/// The transpiler's seed, unless a caller of `transpile_circuit` gives one.
pub const LAYOUT_SEED: u64 = 0;

const PAUSE_LOST: &str = "transpiling would drop this pause, which matters on a chip; remove it or, \
    for a Tuna chip, write the circuit in cQASM with native gates on coupled qubits, one register \
    of each kind and its own measurements, and leave `transpile` off";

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
        checks::device_takes(&device, circuit_qubits, shots)?;
        if device.keys == KeyOrder::QubitsLeftmostFirst {
            checks::measures_last(logical, &device)?;
        }
        let target = catalog::target(cx, &device).await?;
        let verified = || checks::native_and_coupled(logical, &device, &target);
        let mut is_verbatim = fitting == Fitting::Verify && can_be_sent(logical, &device);
        if device.kind == DeviceKind::Hardware
            && let Some(span) = checks::first_pause(logical)
        {
            is_verbatim = fitting != Fitting::Route && can_be_sent(logical, &device);
            if !is_verbatim || verified().is_err() {
                return logical.refuse("timing", span, PAUSE_LOST.to_owned());
            }
        }
        let Transpiled { circuit: fitted, initial_layout, final_layout, swaps } =
            if is_verbatim || fitting == Fitting::Verify {
                verified()?;
                let (circuit, same) =
                    (logical.circuit.clone(), (0..circuit_qubits).collect::<Vec<_>>());
                Transpiled { circuit, initial_layout: same.clone(), final_layout: same, swaps: 0 }
            } else {
                let layout = if fitting == Fitting::Route { Layout::Choose } else { Layout::Keep };
                fit(cx, &logical.circuit, logical.source, &target, layout, LAYOUT_SEED)?
            };

        let sources = readout::sources(device.keys, &fitted, &logical.circuit.reported_bits());
        let text = match device.service {
            _ if is_verbatim => {
                Ok(logical.source.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
            }
            Service::Qi => qi_text(fitted, circuit_qubits, device.keys),
            Service::Ibm => transpile::isa_text(&fitted),
        };
        let text = text.map_err(|fault| Failure::in_source(&fault, logical.source))?;
        let physical = read_sent(&text)?;
        let registers = physical.bit_registers.iter().map(|bits| (bits.name.clone(), bits.size));
        let readout = sources.map(|sources| Readout {
            key_order: device.keys,
            sources,
            registers: registers.collect(),
        });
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
            transpile::Error::Uncoupled { qubits, .. } => checks::uncoupled(qubits),
            _ => error.to_string(),
        };
        match error.span() {
            Some(span) => Failure::in_source(&Diagnostic::new(error.code(), message, span), source),
            None => Failure::new(error.code(), message),
        }
    })
}

/// cQASM on no more qubits than are declared or used, since an emulator's keys are that wide.
fn qi_text(
    mut physical: Circuit,
    circuit_qubits: usize,
    keys: KeyOrder,
) -> Result<String, Diagnostic> {
    let used = physical.body.iter().flat_map(|instruction| instruction.op.qubits());
    let size = used.map(|qubit| qubit + 1).fold(circuit_qubits, usize::max);
    physical.qubit_registers = vec![Register { name: "q".into(), size }];
    if keys == KeyOrder::QubitsLeftmostFirst {
        physical.bit_registers.clear();
        physical.body.retain(|instruction| matches!(instruction.op, Op::Gate(_)));
        // This device has no Ry, which the writer would add.
        if physical.body.is_empty() {
            let idle = Gate::named("rz").map(|rz| added(Op::Gate(GateOp::new(rz, &[0.0], &[0]))));
            physical.body.extend(idle);
        }
    }
    transpile::cqasm_text(&physical)
}

/// Whether the author's own text is one that the device runs as meant. Quantum Inspire documents
/// keys for only one register of each kind.
fn can_be_sent(logical: &Logical, device: &Device) -> bool {
    let Logical { circuit, is_cqasm, is_unmeasured, .. } = logical;
    let takes_it = device.service == Service::Qi && device.keys != KeyOrder::QubitsLeftmostFirst;
    let is_plain = circuit.bit_registers.len() == 1 && circuit.qubit_registers.len() == 1;
    takes_it && *is_cqasm && !is_unmeasured && is_plain && circuit.gate_count() > 0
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
