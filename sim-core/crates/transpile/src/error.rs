//! Why a circuit cannot be fitted to a chip.

use ketlab_circuit::{Diagnostic, Span};

use crate::{MAX_CHIP_QUBITS, MAX_INSTRUCTIONS};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the gate set has `{name}`, which is not a known gate")]
    UnknownGate { name: String },
    #[error("the gate set [{}] lacks {lacks}", gates.join(", "))]
    GateSet { gates: Vec<String>, lacks: &'static str },
    #[error("the target has {qubits} qubits, but must have from 1 to {MAX_CHIP_QUBITS}")]
    ChipSize { qubits: usize },
    #[error("the coupler {qubits:?} must join two different qubits below {size}")]
    BadCoupler { qubits: [usize; 2], size: usize },
    #[error("the circuit uses {used} qubits but the target has only {size}")]
    TooManyQubits { used: usize, size: usize },
    #[error("the circuit has two-qubit gates but the target has no working coupler")]
    NoCouplers,
    #[error(
        "the circuit's gates join {joined} qubits, but the target's working couplers join at most \
         {room} that are free"
    )]
    Disconnected { joined: usize, room: usize },
    #[error("the layout has {given} entries but the circuit has {qubits} qubits")]
    LayoutLength { given: usize, qubits: usize },
    #[error("the layout names physical qubit {qubit} twice")]
    LayoutRepeats { qubit: usize },
    #[error("there is no physical qubit {qubit}: the target has qubits 0 to {}", size - 1)]
    NoSuchQubit { qubit: usize, size: usize, span: Option<Span> },
    #[error(
        "the layout puts two qubits of one gate on {} and {}, which no path of working couplers \
         joins", qubits[0], qubits[1]
    )]
    LayoutApart { qubits: [usize; 2] },
    #[error("no working coupler joins qubits {} and {}", qubits[0], qubits[1])]
    Uncoupled { qubits: [usize; 2], span: Span },
    #[error("{what} is classical control, which cannot be transpiled for a chip")]
    ClassicalControl { what: &'static str, span: Span },
    #[error("transpiled, the circuit would pass the limit of {MAX_INSTRUCTIONS} instructions")]
    TooLong,
    #[error(transparent)]
    Circuit(#[from] Diagnostic),
    #[error("the transpiler was stopped")]
    Stopped,
}

impl Error {
    /// A stable name for the kind of fault.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownGate { .. } | Self::GateSet { .. } => "gate_set",
            Self::ChipSize { .. } | Self::BadCoupler { .. } => "coupling_map",
            Self::TooManyQubits { .. } | Self::NoSuchQubit { span: Some(_), .. } => {
                "too_many_qubits"
            }
            Self::NoCouplers | Self::Disconnected { .. } => "disconnected",
            Self::LayoutLength { .. }
            | Self::LayoutRepeats { .. }
            | Self::NoSuchQubit { .. }
            | Self::LayoutApart { .. } => "layout",
            Self::Uncoupled { .. } => "uncoupled",
            Self::ClassicalControl { .. } => "classical_control",
            Self::TooLong => "limit",
            Self::Circuit(diagnostic) => diagnostic.code,
            Self::Stopped => "cancelled",
        }
    }

    /// The statement at fault, if one is.
    pub fn span(&self) -> Option<Span> {
        match self {
            Self::Uncoupled { span, .. } | Self::ClassicalControl { span, .. } => Some(*span),
            Self::NoSuchQubit { span, .. } => *span,
            Self::Circuit(diagnostic) => Some(diagnostic.span),
            _ => None,
        }
    }
}

/// Refuses a form of the circuit that has grown to `length`.
pub(crate) fn check_length(length: usize) -> Result<(), Error> {
    if length > MAX_INSTRUCTIONS { Err(Error::TooLong) } else { Ok(()) }
}
