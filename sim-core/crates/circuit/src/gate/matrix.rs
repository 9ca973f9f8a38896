//! The matrices of the gates, and the little linear algebra that modifiers need.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use ndarray::{Array2, Axis, array, linalg::kron};
use num_complex::Complex64;

use super::GateOp;

pub type Matrix = Array2<Complex64>;

pub const ZERO: Complex64 = Complex64::ZERO;
pub const ONE: Complex64 = Complex64::ONE;
pub const I: Complex64 = Complex64::I;

/// e^(i·angle).
pub fn cis(angle: f64) -> Complex64 {
    let (sin, cos) = libm::sincos(angle);
    Complex64::new(cos, sin)
}

pub fn arg(z: Complex64) -> f64 {
    libm::atan2(z.im, z.re)
}

pub fn abs(z: Complex64) -> f64 {
    z.norm_sqr().sqrt()
}

pub fn x() -> Matrix {
    array![[ZERO, ONE], [ONE, ZERO]]
}

pub fn y() -> Matrix {
    array![[ZERO, -I], [I, ZERO]]
}

pub fn z() -> Matrix {
    phase(-ONE)
}

pub fn h() -> Matrix {
    (x() + z()) * FRAC_1_SQRT_2
}

pub fn phase(factor: Complex64) -> Matrix {
    array![[ONE, ZERO], [ZERO, factor]]
}

pub fn u(theta: f64, phi: f64, lambda: f64) -> Matrix {
    let (s, c) = libm::sincos(theta / 2.0);
    let (left, right) = (cis(phi), cis(lambda));
    array![[ONE * c, -right * s], [left * s, left * right * c]]
}

/// X cos φ + Y sin φ.
pub fn equatorial(phi: f64) -> Matrix {
    array![[ZERO, cis(-phi)], [cis(phi), ZERO]]
}

/// exp(-iθP/2), for a P whose square is the identity.
pub fn rotation(pauli: Matrix, theta: f64) -> Matrix {
    let (s, c) = libm::sincos(theta / 2.0);
    mix(ONE * c, -I * s, pauli)
}

/// The square root of such a P that maps its eigenvalue -1 to `root`.
pub fn square_root(pauli: Matrix, root: Complex64) -> Matrix {
    mix((ONE + root) / 2.0, (ONE - root) / 2.0, pauli)
}

/// a + bP.
fn mix(a: Complex64, b: Complex64, mut pauli: Matrix) -> Matrix {
    pauli *= b;
    pauli.diag_mut().mapv_inplace(|entry| entry + a);
    pauli
}

/// One matrix on each of two targets.
pub fn pair(first: &Matrix, second: &Matrix) -> Matrix {
    kron(second, first)
}

/// Acts on |01⟩ and |10⟩ with these amplitudes for staying and for moving.
pub fn exchange(stay: Complex64, moved: Complex64) -> Matrix {
    let mut matrix = Matrix::eye(4);
    (matrix[[1, 1]], matrix[[2, 2]]) = (stay, stay);
    (matrix[[1, 2]], matrix[[2, 1]]) = (moved, moved);
    matrix
}

/// A phase on one basis state of two targets.
pub fn phase_on(state: usize, angle: f64) -> Matrix {
    let mut matrix = Matrix::eye(4);
    matrix[[state, state]] = cis(angle);
    matrix
}

pub fn adjoint(matrix: &Matrix) -> Matrix {
    Matrix::from_shape_fn(matrix.dim(), |(row, column)| matrix[[column, row]].conj())
}

/// A plain product: `dot` picks its kernel by processor, which would change the last digit.
fn multiply(a: &Matrix, b: &Matrix) -> Matrix {
    Matrix::from_shape_fn(a.dim(), |(row, column)| {
        (0..a.ncols()).map(|k| a[[row, k]] * b[[k, column]]).sum()
    })
}

/// The matrix of `gates`, applied in order to qubits numbered below `n_qubits`.
pub fn of_sequence(gates: &[GateOp], n_qubits: usize) -> Matrix {
    gates.iter().fold(Matrix::eye(1 << n_qubits), |before, gate| {
        let (small, targets) = (gate.matrix(), gate.targets());
        let spread =
            |k: usize| targets.iter().enumerate().map(|(j, t)| (k >> j & 1) << t).sum::<usize>();
        let mut after = before.clone();
        for (row, mut entries) in after.rows_mut().into_iter().enumerate() {
            if gate.controls().all(|control| (row >> control.qubit & 1 == 1) == control.value) {
                let small_row: usize =
                    targets.iter().enumerate().map(|(j, t)| (row >> t & 1) << j).sum();
                entries.fill(ZERO);
                for (k, &weight) in small.row(small_row).iter().enumerate() {
                    entries.scaled_add(weight, &before.row(row ^ spread(small_row ^ k)));
                }
            }
        }
        after
    })
}

/// The principal power of a unitary. The eigenvalue -1 counts as e^(iπ).
pub fn power(unitary: &Matrix, exponent: f64) -> Matrix {
    // Small whole powers are multiplied out, which keeps exact entries exact.
    if exponent.fract() == 0.0 && exponent.abs() <= 8.0 {
        let factor = if exponent < 0.0 { adjoint(unitary) } else { unitary.clone() };
        return (0..exponent.abs() as u32)
            .fold(Matrix::eye(unitary.nrows()), |m, _| multiply(&m, &factor));
    }
    let (diagonal, vectors) = diagonalise(unitary);
    let powers = diagonal.diag().mapv(|eigenvalue| {
        let angle = arg(eigenvalue);
        let turns = if angle < 1e-10 - PI { 0.5 } else { angle / (2.0 * PI) };
        cis((turns * exponent).fract() * 2.0 * PI)
    });
    multiply(&(&vectors * &powers), &adjoint(&vectors))
}

/// D and V with `unitary` = V D V†, by Jacobi rotations. These keep V unitary even where
/// eigenvalues repeat, as they do in most gates.
fn diagonalise(unitary: &Matrix) -> (Matrix, Matrix) {
    let n = unitary.nrows();
    let (mut m, mut vectors) = (unitary.clone(), Matrix::eye(n));
    for _sweep in 0..100 {
        let mut settled = true;
        for (p, q) in (0..n).flat_map(|q| (0..q).map(move |p| (p, q))) {
            if m[[p, q]].norm_sqr() + m[[q, p]].norm_sqr() < 1e-29 {
                continue;
            }
            settled = false;
            // Write the 2×2 block as a complex vector of Pauli weights, and turn the real direction
            // that holds most of it onto the z axis.
            let weights =
                [m[[p, q]] + m[[q, p]], I * (m[[p, q]] - m[[q, p]]), m[[p, p]] - m[[q, q]]];
            let align = cis(-arg(weights.iter().map(|w| w * w).sum()) / 2.0);
            let [x, y, z] = weights.map(|w| (w * align).re);
            let length = (x * x + y * y + z * z).sqrt().copysign(z);
            let cos = f64::midpoint(1.0, z / length).sqrt();
            let sin = Complex64::new(x, y) / (2.0 * length * cos);
            rotate(&mut m, Axis(0), [p, q], cos, sin);
            rotate(&mut m, Axis(1), [p, q], cos, sin.conj());
            rotate(&mut vectors, Axis(0), [p, q], cos, sin);
        }
        if settled {
            break;
        }
    }
    (m, vectors)
}

/// Mixes entries `p` and `q` of every row (axis 0) or column (axis 1).
fn rotate(matrix: &mut Matrix, axis: Axis, [p, q]: [usize; 2], cos: f64, sin: Complex64) {
    for mut line in matrix.axis_iter_mut(axis) {
        (line[p], line[q]) = (cos * line[p] + sin * line[q], cos * line[q] - sin.conj() * line[p]);
    }
}
