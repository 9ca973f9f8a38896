//! Places a chip's qubits from its couplers alone, since no service publishes positions.
//!
//! Classical scaling of the hop distances gives the rough shape, and stress majorisation evens it out. The result is
//! snapped to a square lattice if it lies on one, and turned until its couplers line up with the page and its
//! numbers read downwards.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use num_complex::{Complex, Complex64};

/// The work grows with the square of the qubits, so a larger chip is laid out in rows.
const MOST_RELAXED: usize = 1200;
const MOST_SWEEPS: usize = 200;
/// The pairs of qubits that one stage may visit, over all its sweeps.
const MOST_VISITS: usize = 10_000_000;

/// A place for each qubit, in units of about one coupler. The imaginary part grows downwards.
pub(super) struct Layout {
    pub places: Vec<Complex64>,
    /// From the origin, which is the top left corner.
    pub size: Complex64,
}

impl Layout {
    /// `pairs` are distinct. Of the turns that suit the lattice, the one that `scale` draws largest is taken.
    pub fn new(n: usize, pairs: &[[usize; 2]], scale: &dyn Fn(Complex64) -> f64) -> Self {
        if pairs.is_empty() || n > MOST_RELAXED {
            let columns = n.isqrt().max(1);
            let place = |qubit| Complex64::new((qubit % columns) as f64, (qubit / columns) as f64);
            return Self::of((0..n).map(place).collect());
        }
        // No drawing of so many couplers avoids crossings, and a ring at least keeps them off the qubits.
        if n > 3 && (pairs.len() > 3 * n - 6 || 2 * pairs.len() == n * (n - 1)) {
            let radius = 0.5 / (TAU / 2.0 / n as f64).sin();
            let angle = |qubit| TAU * (qubit as f64 / n as f64 - 0.25);
            return Self::of((0..n).map(|q| Complex64::from_polar(radius, angle(q))).collect());
        }
        let hops = hops(n, pairs);
        let sweeps = (MOST_VISITS / (n * n)).min(MOST_SWEEPS);
        let mut places = principal_plane(&hops, sweeps / 4 + 8);
        for falloff in [2, 4] {
            relax(&mut places, &hops, falloff, sweeps / 2);
        }
        let length: f64 = pairs.iter().map(|&[a, b]| (places[a] - places[b]).norm()).sum();
        let unit = length / pairs.len() as f64;
        for place in &mut places {
            *place /= unit;
        }
        let places = on_square_lattice(&places, pairs).unwrap_or(places);
        let merit = |layout: &Self| ((scale(layout.size) * 2.0).round(), layout.reading_order());
        let turned = turns(&places, pairs).flat_map(|turn| {
            let straight: Vec<_> = places.iter().map(|place| place * turn).collect();
            [straight.iter().map(Complex64::conj).collect(), straight].map(Self::of)
        });
        turned
            .reduce(|best, next| if merit(&next) > merit(&best) { next } else { best })
            .expect("there are always turns")
    }

    fn of(mut places: Vec<Complex64>) -> Self {
        let corner = |places: &[Complex64], pick: fn(f64, f64) -> f64| {
            let both =
                |a: Complex64, b: Complex64| Complex64::new(pick(a.re, b.re), pick(a.im, b.im));
            places.iter().copied().reduce(both).unwrap_or_default()
        };
        let origin = corner(&places, f64::min);
        for place in &mut places {
            *place -= origin;
        }
        Self { size: corner(&places, f64::max), places }
    }

    /// How well the numbers grow downwards, and then rightwards.
    fn reading_order(&self) -> f64 {
        let middle = (self.places.len() - 1) as f64 / 2.0;
        let along = self.places.iter().map(|place| place.im + 0.1 * place.re);
        along.enumerate().map(|(qubit, along)| (qubit as f64 - middle) * along).sum()
    }
}

/// The fewest couplers between each two qubits. Islands are set just beyond the greatest distance.
fn hops(n: usize, pairs: &[[usize; 2]]) -> Vec<Vec<f64>> {
    let mut neighbours = vec![Vec::new(); n];
    for &[a, b] in pairs {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let from = |start: usize| {
        let mut row = vec![f64::INFINITY; n];
        row[start] = 0.0;
        let mut queue = VecDeque::from([start]);
        while let Some(qubit) = queue.pop_front() {
            for &next in &neighbours[qubit] {
                if row[next].is_infinite() {
                    row[next] = row[qubit] + 1.0;
                    queue.push_back(next);
                }
            }
        }
        row
    };
    let mut hops: Vec<Vec<f64>> = (0..n).map(from).collect();
    let widest = hops.iter().flatten().copied().filter(|hop| hop.is_finite()).fold(0.0, f64::max);
    for hop in hops.iter_mut().flatten() {
        *hop = hop.min(widest + 1.0);
    }
    hops
}

/// Classical scaling: the two leading eigenvectors of the centred squared distances, by power iteration.
fn principal_plane(hops: &[Vec<f64>], rounds: usize) -> Vec<Complex64> {
    let n = hops.len();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut axes = [vec![0.0; n], vec![0.0; n]];
    for index in 0..2 {
        let scatter = |qubit: usize| ((qubit * qubit + 7 * index + 1) as f64 * 2.4).sin();
        let mut axis: Vec<f64> = (0..n).map(scatter).collect();
        let mut length = 1.0;
        for _ in 0..rounds {
            let pull = |row: &Vec<f64>| row.iter().zip(&axis).map(|(d, x)| -0.5 * d * d * x).sum();
            axis = hops.iter().map(pull).collect();
            let mean = axis.iter().sum::<f64>() / n as f64;
            let shared = dot(&axis, &axes[0]) / dot(&axes[0], &axes[0]).max(1e-12);
            for (x, first) in axis.iter_mut().zip(&axes[0]) {
                *x -= mean + shared * first;
            }
            length = dot(&axis, &axis).sqrt().max(1e-12);
            for x in &mut axis {
                *x /= length;
            }
        }
        axes[index] = axis.iter().map(|x| x * length.sqrt()).collect();
    }
    // Qubits with the same neighbours land on one spot, from which nothing would push them apart.
    let nudge = |qubit: usize| Complex64::from_polar(0.02, qubit as f64 * 2.4);
    (0..n).map(|qubit| Complex64::new(axes[0][qubit], axes[1][qubit]) + nudge(qubit)).collect()
}

/// Moves each qubit to where the others would have it, each weighted by its distance to the power of `-falloff`.
fn relax(places: &mut [Complex64], hops: &[Vec<f64>], falloff: i32, sweeps: usize) {
    for (qubit, row) in std::iter::repeat_n(hops, sweeps).flat_map(|hops| hops.iter().enumerate()) {
        let (mut sum, mut total) = (Complex64::ZERO, 0.0);
        for (other, &hop) in places.iter().zip(row).filter(|(_, hop)| **hop > 0.0) {
            let (away, weight) = (places[qubit] - other, hop.powi(-falloff));
            sum += (other + away * (hop / away.norm_sqr().sqrt().max(1e-9))) * weight;
            total += weight;
        }
        places[qubit] = sum / total;
    }
}

/// Large if the couplers point in `fold` evenly spaced directions; its phase is `fold` times their tilt.
fn moment(places: &[Complex64], pairs: &[[usize; 2]], fold: u32) -> Complex64 {
    let angles = pairs.iter().map(|&[a, b]| (places[a] - places[b]).arg());
    angles.map(|angle| Complex64::cis(angle * f64::from(fold))).sum()
}

/// The places with each coupler one step along its nearest axis, if that closes every loop and no two qubits meet.
fn on_square_lattice(places: &[Complex64], pairs: &[[usize; 2]]) -> Option<Vec<Complex64>> {
    let level = Complex64::cis(-moment(places, pairs, 4).arg() / 4.0);
    let step = |a: usize, b: usize| match (places[b] - places[a]) * level {
        along if along.re.abs() > along.im.abs() => Complex::new(along.re.signum() as i32, 0),
        along => Complex::new(0, along.im.signum() as i32),
    };
    let mut sites = vec![None; places.len()];
    sites[0] = Some(Complex::ZERO);
    let mut reached = vec![0];
    while let Some(qubit) = reached.pop() {
        for &[a, b] in pairs.iter().filter(|pair| pair.contains(&qubit)) {
            let next = a + b - qubit;
            let site = sites[qubit]? + step(qubit, next);
            match sites[next] {
                None if !sites.contains(&Some(site)) => reached.push(next),
                known if known == Some(site) => {}
                _ => return None,
            }
            sites[next] = Some(site);
        }
    }
    let place = |site: Complex<i32>| Complex64::new(site.re.into(), site.im.into());
    sites.into_iter().map(|site| site.map(place)).collect()
}

/// The rotations that line the couplers up with the page, for a square lattice or a hexagonal one.
fn turns(places: &[Complex64], pairs: &[[usize; 2]]) -> impl Iterator<Item = Complex64> + use<> {
    let moment = |fold| moment(places, pairs, fold);
    let fold = if moment(6).norm() > moment(4).norm() { 6 } else { 4 };
    let tilt = moment(fold).arg();
    (0..2 * fold)
        .map(move |step| Complex64::cis((TAU / 2.0 * f64::from(step) - tilt) / f64::from(fold)))
}
