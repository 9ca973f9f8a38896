//! The instruction set: each instruction's names and what it does.

use crate::Pauli::{self, X, Y, Z};

#[derive(Debug, PartialEq, Eq)]
pub struct Gate {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The images of X and Z, without signs. Bit 0 is X and bit 1 is Z.
    Clifford1 {
        images: [u8; 2],
    },
    /// The images of X0, Z0, X1 and Z1, which are also bits 0 to 3. A record or sweep bit may stand
    /// in for a qubit that is a control in the Z basis.
    Clifford2 {
        images: [u8; 4],
    },
    Reset(Pauli),
    Measure {
        basis: Pauli,
        reset: bool,
    },
    MeasurePair(Pauli),
    MeasureProduct,
    /// Records its targets, which are the literals 0 and 1.
    Pad,
    /// Multiplies a product's -1 eigenspace by i or -i.
    PhaseProduct,
    PauliError(Pauli),
    Depolarize1,
    Depolarize2,
    PauliChannel1,
    PauliChannel2,
    Correlated,
    ElseCorrelated,
    HeraldedErase,
    HeraldedPauliChannel1,
    Detector,
    Observable,
    /// Changes no state and records nothing.
    Annotation,
}

impl Gate {
    /// The gate with this name or alias, in any case.
    pub fn named(name: &str) -> Option<&'static Self> {
        GATES.iter().find(|gate| gate.names().any(|known| known.eq_ignore_ascii_case(name)))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

const fn gate(name: &'static str, aliases: &'static [&'static str], action: Action) -> Gate {
    Gate { name, aliases, action }
}

/// The bits of each image, from words such as `XZ` whose first letter is the first qubit's.
const fn images<const N: usize>(words: [&str; N]) -> [u8; N] {
    let (mut images, mut index) = ([0; N], 0);
    while index < N * N / 2 {
        let (word, qubit) = (index % N, index / N);
        if let Some(pauli) = Pauli::from_letter(words[word].as_bytes()[qubit]) {
            images[word] |= pauli.bits() << (2 * qubit);
        }
        index += 1;
    }
    images
}

const fn one(words: [&str; 2]) -> Action {
    Action::Clifford1 { images: images(words) }
}

const fn two(words: [&str; 4]) -> Action {
    Action::Clifford2 { images: images(words) }
}

/// Every instruction of stim 1.16.
pub static GATES: &[Gate] = &[
    gate("DETECTOR", &[], Action::Detector),
    gate("OBSERVABLE_INCLUDE", &[], Action::Observable),
    gate("TICK", &[], Action::Annotation),
    gate("QUBIT_COORDS", &[], Action::Annotation),
    gate("SHIFT_COORDS", &[], Action::Annotation),
    gate("REPEAT", &[], Action::Annotation),
    gate("I_ERROR", &[], Action::Annotation),
    gate("II_ERROR", &[], Action::Annotation),
    gate("R", &["RZ"], Action::Reset(Z)),
    gate("M", &["MZ"], Action::Measure { basis: Z, reset: false }),
    gate("MR", &["MRZ"], Action::Measure { basis: Z, reset: true }),
    gate("MZZ", &[], Action::MeasurePair(Z)),
    gate("RX", &[], Action::Reset(X)),
    gate("MX", &[], Action::Measure { basis: X, reset: false }),
    gate("MRX", &[], Action::Measure { basis: X, reset: true }),
    gate("MXX", &[], Action::MeasurePair(X)),
    gate("RY", &[], Action::Reset(Y)),
    gate("MY", &[], Action::Measure { basis: Y, reset: false }),
    gate("MRY", &[], Action::Measure { basis: Y, reset: true }),
    gate("MYY", &[], Action::MeasurePair(Y)),
    gate("MPP", &[], Action::MeasureProduct),
    gate("MPAD", &[], Action::Pad),
    gate("X_ERROR", &[], Action::PauliError(X)),
    gate("Y_ERROR", &[], Action::PauliError(Y)),
    gate("Z_ERROR", &[], Action::PauliError(Z)),
    gate("DEPOLARIZE1", &[], Action::Depolarize1),
    gate("DEPOLARIZE2", &[], Action::Depolarize2),
    gate("PAULI_CHANNEL_1", &[], Action::PauliChannel1),
    gate("PAULI_CHANNEL_2", &[], Action::PauliChannel2),
    gate("E", &["CORRELATED_ERROR"], Action::Correlated),
    gate("ELSE_CORRELATED_ERROR", &[], Action::ElseCorrelated),
    gate("HERALDED_ERASE", &[], Action::HeraldedErase),
    gate("HERALDED_PAULI_CHANNEL_1", &[], Action::HeraldedPauliChannel1),
    gate("SPP", &[], Action::PhaseProduct),
    gate("SPP_DAG", &[], Action::PhaseProduct),
    gate("C_NXYZ", &[], one(["Y", "X"])),
    gate("C_NZYX", &[], one(["Z", "Y"])),
    gate("C_XNYZ", &[], one(["Y", "X"])),
    gate("C_XYNZ", &[], one(["Y", "X"])),
    gate("C_XYZ", &[], one(["Y", "X"])),
    gate("C_ZNYX", &[], one(["Z", "Y"])),
    gate("C_ZYNX", &[], one(["Z", "Y"])),
    gate("C_ZYX", &[], one(["Z", "Y"])),
    gate("H", &["H_XZ"], one(["Z", "X"])),
    gate("H_NXY", &[], one(["Y", "Z"])),
    gate("H_NXZ", &[], one(["Z", "X"])),
    gate("H_NYZ", &[], one(["X", "Y"])),
    gate("H_XY", &[], one(["Y", "Z"])),
    gate("H_YZ", &[], one(["X", "Y"])),
    gate("I", &[], one(["X", "Z"])),
    gate("S", &["SQRT_Z"], one(["Y", "Z"])),
    gate("SQRT_X", &[], one(["X", "Y"])),
    gate("SQRT_X_DAG", &[], one(["X", "Y"])),
    gate("SQRT_Y", &[], one(["Z", "X"])),
    gate("SQRT_Y_DAG", &[], one(["Z", "X"])),
    gate("S_DAG", &["SQRT_Z_DAG"], one(["Y", "Z"])),
    gate("X", &[], one(["X", "Z"])),
    gate("Y", &[], one(["X", "Z"])),
    gate("Z", &[], one(["X", "Z"])),
    gate("CX", &["CNOT", "ZCX"], two(["XX", "Z_", "_X", "ZZ"])),
    gate("CXSWAP", &[], two(["XX", "_Z", "X_", "ZZ"])),
    gate("CY", &["ZCY"], two(["XY", "Z_", "ZX", "ZZ"])),
    gate("CZ", &["ZCZ"], two(["XZ", "Z_", "ZX", "_Z"])),
    gate("CZSWAP", &["SWAPCZ"], two(["ZX", "_Z", "XZ", "Z_"])),
    gate("II", &[], two(["X_", "Z_", "_X", "_Z"])),
    gate("ISWAP", &[], two(["ZY", "_Z", "YZ", "Z_"])),
    gate("ISWAP_DAG", &[], two(["ZY", "_Z", "YZ", "Z_"])),
    gate("SQRT_XX", &[], two(["X_", "YX", "_X", "XY"])),
    gate("SQRT_XX_DAG", &[], two(["X_", "YX", "_X", "XY"])),
    gate("SQRT_YY", &[], two(["ZY", "XY", "YZ", "YX"])),
    gate("SQRT_YY_DAG", &[], two(["ZY", "XY", "YZ", "YX"])),
    gate("SQRT_ZZ", &[], two(["YZ", "Z_", "ZY", "_Z"])),
    gate("SQRT_ZZ_DAG", &[], two(["YZ", "Z_", "ZY", "_Z"])),
    gate("SWAP", &[], two(["_X", "_Z", "X_", "Z_"])),
    gate("SWAPCX", &[], two(["_X", "ZZ", "XX", "Z_"])),
    gate("XCX", &[], two(["X_", "ZX", "_X", "XZ"])),
    gate("XCY", &[], two(["X_", "ZY", "XX", "XZ"])),
    gate("XCZ", &[], two(["X_", "ZZ", "XX", "_Z"])),
    gate("YCX", &[], two(["XX", "ZX", "_X", "YZ"])),
    gate("YCY", &[], two(["XY", "ZY", "YX", "YZ"])),
    gate("YCZ", &[], two(["XZ", "ZZ", "YX", "_Z"])),
];
