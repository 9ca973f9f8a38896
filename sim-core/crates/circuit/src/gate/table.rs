//! The gate table. Matrices are the textbook ones, phase included, since a phase shows under a
//! control.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};

use super::matrix::{
    I, Matrix, ONE, ZERO, cis, equatorial, exchange, h, of_sequence, pair, phase, phase_on,
    rotation, square_root, u, x, y, z,
};
use super::{Decomposition, Gate, GateOp, Inverse, op};

const X: Gate = gate("x", "X", 0, |_| x(), "Flips the qubit between 0 and 1.");
const Y: Gate = gate("y", "Y", 0, |_| y(), "Turns the qubit half a turn about the Y axis.");
const Z: Gate = gate("z", "Z", 0, |_| z(), "Flips the sign of state 1.");
const H: Gate =
    gate("h", "H", 0, |_| h(), "Exchanges the X and Z axes, so 0 becomes an equal superposition.");
const SX: Gate = gate("sx", "√X", 0, |_| square_root(x(), I), "Is the square root of X.")
    .undone_by(Inverse::Adjoint);
const RX: Gate =
    gate("rx", "RX", 1, |p| rotation(x(), p[0]), "Turns the qubit about the X axis by an angle.");
const RY: Gate =
    gate("ry", "RY", 1, |p| rotation(y(), p[0]), "Turns the qubit about the Y axis by an angle.");
const RZ: Gate =
    gate("rz", "RZ", 1, |p| rotation(z(), p[0]), "Turns the qubit about the Z axis by an angle.");
const P: Gate = gate("p", "P", 1, |p| phase(cis(p[0])), "Adds a phase to state 1.");
const U: Gate =
    gate("u", "U", 3, |p| u(p[0], p[1], p[2]), "Turns the qubit by the Euler angles θ, φ and λ.");
const SWAP: Gate = gate("swap", "SWAP", 0, |_| exchange(ZERO, ONE), "Exchanges two qubits.")
    .made_of(2, |_| vec![cx(0, 1), cx(1, 0), cx(0, 1)]);

/// Every named gate.
#[rustfmt::skip]
pub static GATES: &[Gate] = &[
    gate("id", "I", 0, |_| Matrix::eye(2), "Leaves the qubit as it is.").spelled("id", "id", "I").also(&["i"]),
    H.spelled("h", "h", "H"),
    X.spelled("x", "x", "X"),
    Y.spelled("y", "y", "Y"),
    Z.spelled("z", "z", "Z"),
    gate("s", "S", 0, |_| phase(I), "Adds a phase of π/2 to state 1.")
        .spelled("s", "s", "S").undone_by(other("sdg")),
    gate("sdg", "S†", 0, |_| phase(-I), "Adds a phase of -π/2 to state 1.")
        .spelled("sdg", "sdg", "Sdag").also(&["si"]).undone_by(other("s")),
    gate("t", "T", 0, |_| phase((ONE + I) * FRAC_1_SQRT_2), "Adds a phase of π/4 to state 1.")
        .spelled("t", "t", "T").undone_by(other("tdg")),
    gate("tdg", "T†", 0, |_| phase((ONE - I) * FRAC_1_SQRT_2), "Adds a phase of -π/4 to state 1.")
        .spelled("tdg", "tdg", "Tdag").also(&["ti"]).undone_by(other("t")),
    SX.spelled("sx", "sx", "X90").also(&["v"]).undone_by(other("sxdg"))
        .defined("gate sx a { h a; s a; h a; }"),
    gate("sxdg", "√X†", 0, |_| square_root(x(), -I), "Undoes the square root of X.")
        .spelled("sxdg", "", "mX90").also(&["vi"]).undone_by(other("sx"))
        .defined("gate sxdg a { h a; sdg a; h a; }"),
    gate("sy", "√Y", 0, |_| square_root(y(), I), "Is the square root of Y.")
        .spelled("", "", "Y90").undone_by(other("sydg")),
    gate("sydg", "√Y†", 0, |_| square_root(y(), -I), "Undoes the square root of Y.")
        .spelled("", "", "mY90").undone_by(other("sy")),
    RX.spelled("rx", "rx", "Rx"),
    RY.spelled("ry", "ry", "Ry"),
    RZ.spelled("rz", "rz", "Rz"),
    P.spelled("u1", "p", "").also(&["u1", "phase", "phaseshift"]),
    U.spelled("u3", "U", "U").also(&["u3", "U"]).undone_by(Inverse::Other("u", undo_euler)),
    gate("u2", "U2", 2, |p| u(FRAC_PI_2, p[0], p[1]), "Is U with θ = π/2.")
        .spelled("u2", "u2", "").undone_by(Inverse::Other("u", |p| undo_euler(&[FRAC_PI_2, p[0], p[1]]))),
    gate("u0", "U0", 1, |_| Matrix::eye(2), "Idles for a number of gate lengths."),
    gate("prx", "PRX", 2, |p| rotation(equatorial(p[1]), p[0]), "Turns by θ about the equatorial axis at φ.")
        .undone_by(Inverse::Other("prx", |p| vec![-p[0], p[1]])),
    gate("gpi", "GPI", 1, |p| equatorial(p[0]), "Turns half a turn about the equatorial axis at φ.")
        .undone_by(other("gpi")),
    gate("gpi2", "GPI2", 1, |p| rotation(equatorial(p[0]), FRAC_PI_2), "Turns a quarter turn about the equatorial axis at φ.")
        .undone_by(Inverse::Other("prx", |p| vec![-FRAC_PI_2, p[0]])),
    Gate { n_targets: 0, ..gate("gphase", "GPHASE", 1, |p| Matrix::eye(1) * cis(p[0]), "Adds a phase to the whole state.") }
        .spelled("", "gphase", ""),

    X.under(1, "cx", "Flips the second qubit if the first is 1.").spelled("cx", "cx", "CNOT").also(&["CX", "cnot"]),
    Y.under(1, "cy", "Applies Y to the second qubit if the first is 1.").spelled("cy", "cy", ""),
    Z.under(1, "cz", "Flips the sign of state 11.").spelled("cz", "cz", "CZ"),
    H.under(1, "ch", "Applies H to the second qubit if the first is 1.").spelled("ch", "ch", ""),
    SX.under(1, "csx", "Applies the square root of X to the second qubit if the first is 1.")
        .spelled("csx", "", "").also(&["cv"]).defined("gate csx a,b { h b; cu1(pi/2) a,b; h b; }"),
    RX.under(1, "crx", "Applies RX to the second qubit if the first is 1.")
        .spelled("crx", "crx", "").defined("gate crx(theta) a,b { h b; crz(theta) a,b; h b; }"),
    RY.under(1, "cry", "Applies RY to the second qubit if the first is 1.")
        .spelled("cry", "cry", "").defined("gate cry(theta) a,b { cu3(theta,0,0) a,b; }"),
    RZ.under(1, "crz", "Applies RZ to the second qubit if the first is 1.").spelled("crz", "crz", ""),
    P.under(1, "cp", "Adds a phase to state 11.").spelled("cu1", "cp", "CR").also(&["cu1", "cphase", "cphaseshift"]),
    U.under(1, "cu3", "Applies U to the second qubit if the first is 1.")
        .spelled("cu3", "", "").undone_by(Inverse::Other("cu3", undo_euler)),
    gate("cu", "U", 4, |p| u(p[0], p[1], p[2]) * cis(p[3]), "")
        .under(1, "cu", "Applies U and a phase γ to the second qubit if the first is 1.")
        .spelled("cu", "cu", "").undone_by(Inverse::Other("cu", undo_euler))
        .defined("gate cu(theta,phi,lam,gamma) a,b { u1(gamma) a; cu3(theta,phi,lam) a,b; }"),
    SWAP.spelled("swap", "swap", "SWAP").defined("gate swap a,b { cx a,b; cx b,a; cx a,b; }"),
    gate("iswap", "iSWAP", 0, |_| exchange(ZERO, I), "Exchanges two qubits and multiplies 01 and 10 by i.")
        .made_of(2, |_| vec![on("s", 0), on("s", 1), on("h", 0), cx(0, 1), cx(1, 0), on("h", 1)])
        .undone_by(Inverse::Other("xy", |_| vec![-PI])),
    gate("pswap", "PSWAP", 1, |p| exchange(ZERO, cis(p[0])), "Exchanges two qubits and adds a phase to 01 and 10.")
        .made_of(2, |p| vec![cx(0, 1), op("p", p, &[1]), cx(1, 0), cx(0, 1)]),
    gate("xy", "XY", 1, |p| exchange(ONE * libm::cos(p[0] / 2.0), I * libm::sin(p[0] / 2.0)), "Turns between states 01 and 10 by an angle.")
        .made_of(2, |p| vec![op("rxx", &[-p[0] / 2.0], &[0, 1]), op("ryy", &[-p[0] / 2.0], &[0, 1])]),
    gate("rxx", "RXX", 1, |p| rotation(pair(&x(), &x()), p[0]), "Turns two qubits about XX by an angle.")
        .made_of(2, |p| vec![cx(0, 1), op("rx", p, &[0]), cx(0, 1)])
        .spelled("rxx", "", "").also(&["xx"]).defined("gate rxx(theta) a,b { cx a,b; rx(theta) a; cx a,b; }"),
    gate("ryy", "RYY", 1, |p| rotation(pair(&y(), &y()), p[0]), "Turns two qubits about YY by an angle.")
        .made_of(2, |p| vec![op("cy", &[], &[0, 1]), op("ry", p, &[0]), op("cy", &[], &[0, 1])]).also(&["yy"]),
    gate("rzz", "RZZ", 1, |p| rotation(pair(&z(), &z()), p[0]), "Turns two qubits about ZZ by an angle.")
        .made_of(2, |p| vec![cx(0, 1), op("rz", p, &[1]), cx(0, 1)])
        .spelled("rzz", "", "").also(&["zz"]).defined("gate rzz(theta) a,b { cx a,b; rz(theta) b; cx a,b; }"),
    gate("ecr", "ECR", 0, |_| (pair(&x(), &Matrix::eye(2)) - pair(&y(), &x())) * FRAC_1_SQRT_2, "Is the echoed cross-resonance gate, a CX up to one-qubit gates.")
        .made_of(2, |_| vec![on("s", 0), op("rx", &[FRAC_PI_2], &[1]), cx(0, 1), on("x", 0)]),
    gate("ms", "MS", 3, |p| rotation(pair(&equatorial(p[0]), &equatorial(p[1])), p[2]), "Is the Mølmer-Sørensen gate with two phases and an angle.")
        .made_of(2, molmer_sorensen).undone_by(Inverse::Other("ms", |p| vec![p[0], p[1], -p[2]])),
    gate("cphaseshift00", "P00", 1, |p| phase_on(0, p[0]), "Adds a phase when both qubits are 0.")
        .made_of(2, |p| flipped_phase(&[0, 1], p)),
    gate("cphaseshift01", "P01", 1, |p| phase_on(2, p[0]), "Adds a phase when the first qubit is 0 and the second is 1.")
        .made_of(2, |p| flipped_phase(&[0], p)),
    gate("cphaseshift10", "P10", 1, |p| phase_on(1, p[0]), "Adds a phase when the first qubit is 1 and the second is 0.")
        .made_of(2, |p| flipped_phase(&[1], p)),

    X.under(2, "ccx", "Flips the third qubit if the first two are 1.").spelled("ccx", "ccx", "").also(&["ccnot"]),
    SWAP.under(1, "cswap", "Exchanges the last two qubits if the first is 1.")
        .spelled("cswap", "cswap", "").defined("gate cswap a,b,c { cx c,b; ccx a,b,c; cx c,b; }"),
    gate("rccx", "RCCX", 0, |_| of_sequence(&relative_ccx(), 3), "Is a cheaper CCX that differs by relative phases.")
        .made_of(3, |_| relative_ccx()),
    gate("rc3x", "RC3X", 0, |_| of_sequence(&relative_c3x(), 4), "Is a cheaper C3X that differs by relative phases.")
        .made_of(4, |_| relative_c3x()).also(&["rcccx"]).undone_by(Inverse::Adjoint),
    X.under(3, "c3x", "Flips the fourth qubit if the first three are 1."),
    SX.under(3, "c3sqrtx", "Applies the square root of X to the fourth qubit if the first three are 1.").also(&["c3sx"]),
    X.under(4, "c4x", "Flips the fifth qubit if the first four are 1."),
];

/// A gate on one qubit that negating its angles undoes.
const fn gate(
    name: &'static str,
    label: &'static str,
    n_params: usize,
    matrix: fn(&[f64]) -> Matrix,
    help: &'static str,
) -> Gate {
    Gate {
        name,
        label,
        help,
        n_params,
        n_controls: 0,
        n_targets: 1,
        aliases: &[],
        spellings: [""; 3],
        qasm2_definition: None,
        matrix,
        inverse: Inverse::Negated,
        decomposition: None,
    }
}

impl Gate {
    const fn spelled(self, qasm2: &'static str, qasm3: &'static str, cqasm: &'static str) -> Self {
        Self { spellings: [qasm2, qasm3, cqasm], ..self }
    }

    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn defined(self, definition: &'static str) -> Self {
        Self { qasm2_definition: Some(definition), ..self }
    }

    const fn undone_by(self, inverse: Inverse) -> Self {
        Self { inverse, ..self }
    }

    const fn under(self, n_controls: usize, name: &'static str, help: &'static str) -> Self {
        Self { name, help, n_controls, ..self }
    }

    const fn made_of(self, n_targets: usize, steps: Decomposition) -> Self {
        Self { n_targets, decomposition: Some(steps), ..self }
    }
}

/// Another gate with the same angles.
const fn other(name: &'static str) -> Inverse {
    Inverse::Other(name, <[f64]>::to_vec)
}

fn undo_euler(angles: &[f64]) -> Vec<f64> {
    let mut undone: Vec<f64> = angles.iter().map(|angle| -angle).collect();
    undone.swap(1, 2);
    undone
}

fn on(name: &str, qubit: usize) -> GateOp {
    op(name, &[], &[qubit])
}

fn cx(control: usize, target: usize) -> GateOp {
    op("cx", &[], &[control, target])
}

fn molmer_sorensen(p: &[f64]) -> Vec<GateOp> {
    let turn = |qubit: usize, sign: f64| op("rz", &[sign * p[qubit]], &[qubit]);
    vec![turn(0, -1.0), turn(1, -1.0), op("rxx", &p[2..], &[0, 1]), turn(0, 1.0), turn(1, 1.0)]
}

fn flipped_phase(flipped: &[usize], angle: &[f64]) -> Vec<GateOp> {
    let flips = || flipped.iter().map(|&qubit| on("x", qubit));
    flips().chain([op("cp", angle, &[0, 1])]).chain(flips()).collect()
}

fn relative_ccx() -> Vec<GateOp> {
    let (t, tdg) = (|| on("t", 2), || on("tdg", 2));
    vec![on("h", 2), t(), cx(1, 2), tdg(), cx(0, 2), t(), cx(1, 2), tdg(), on("h", 2)]
}

fn relative_c3x() -> Vec<GateOp> {
    let outer = [on("h", 3), on("t", 3), cx(2, 3), on("tdg", 3), on("h", 3)];
    let inner = [cx(0, 3), on("t", 3), cx(1, 3), on("tdg", 3)];
    [&outer[..], &inner, &inner, &outer].concat()
}
