//! A density matrix as a heat map: the shade of an entry is its magnitude and the needle its phase.

use num_complex::Complex64;

use crate::svg::{Anchor, MARGIN, Point, SMALL_SIZE, Svg};
use crate::text::{self, decimal};
use crate::theme::{Canvas, Ink};
use crate::{cividis, phase};

const LARGEST_CELL: f64 = 72.0;
const LARGEST_MAP: f64 = 480.0;
/// An entry below this share of the largest has no needle: its phase would be that of a rounding error.
const FAINT: f64 = 1e-4;

/// The real and imaginary parts by row, with a side that is a power of two. The largest magnitude is yellow.
pub fn density(re: &[Vec<f64>], im: &[Vec<f64>], canvas: impl Into<Canvas>) -> String {
    let Canvas { theme, width } = canvas.into();
    let join = |(re, im): (&Vec<f64>, &Vec<f64>)| {
        re.iter().zip(im).map(|(&re, &im)| Complex64::new(re, im)).collect()
    };
    let rows: Vec<Vec<_>> = re.iter().zip(im).map(join).collect();
    let side = rows.len().max(1);
    let n_qubits = side.ilog2() as usize;
    let key = |index: usize| format!("{index:0n_qubits$b}");
    let label_width = text::width(&key(0), SMALL_SIZE);
    let room = (width - label_width - 2.0 * MARGIN).min(LARGEST_MAP);
    let cell = (room / side as f64).floor().clamp(1.0, LARGEST_CELL);
    let length = cell * side as f64;
    let is_upright = label_width + 4.0 <= cell;

    let width = (length + label_width + 2.0 * MARGIN).max(280.0);
    let left = (width - length + label_width).midpoint(MARGIN / 2.0).floor();
    let top = (if is_upright { SMALL_SIZE } else { label_width } + 1.5 * MARGIN).floor();
    let name = format!("Density matrix of {n_qubits} qubits");
    let mut svg = Svg::new(theme, (width, top + length + 56.0), &name);

    let largest = rows.iter().flatten().map(|entry| entry.norm()).fold(f64::MIN_POSITIVE, f64::max);
    let middle = |index: usize| (index as f64 + 0.5) * cell;
    for (row, entries) in rows.iter().enumerate() {
        for (column, &entry) in entries.iter().enumerate() {
            let readout = format!("⟨{}|ρ|{}⟩ = {}", key(row), key(column), phase::cartesian(entry));
            let centre = (left + middle(column), top + middle(row));
            svg.mark(&readout, |svg| draw_entry(svg, centre, cell, entry / largest));
        }
    }
    let stride = (((SMALL_SIZE + 2.0) / cell).ceil() as usize).next_power_of_two();
    for index in (0..side).step_by(stride) {
        let (label, x, y) = (key(index), left + middle(index), top - MARGIN / 2.0);
        svg.text((left - MARGIN / 2.0, top + middle(index)), Anchor::End, SMALL_SIZE, &label)
            .fill(Ink::Text);
        if is_upright {
            svg.text((x, y - SMALL_SIZE / 2.0), Anchor::Middle, SMALL_SIZE, &label).fill(Ink::Text);
        } else {
            svg.text((x, y), Anchor::Start, SMALL_SIZE, &label)
                .fill(Ink::Text)
                .set("transform", format_args!("rotate(-90 {x} {y})"));
        }
    }

    let (x, y) = (width / 2.0 - 130.0, top + length + 22.0);
    svg.text((x, y), Anchor::Start, SMALL_SIZE, "Magnitude").fill(Ink::Muted);
    cividis::draw_scale(&mut svg, (x + 84.0, y), 135.0, &["0".to_owned(), decimal(largest)]);
    svg.text((x, y + 20.0), Anchor::Start, SMALL_SIZE, "Needle: phase, with 0° right and 90° up")
        .fill(Ink::Muted);
    svg.finish()
}

/// `entry` is scaled so that the largest has magnitude 1.
fn draw_entry(svg: &mut Svg, centre: Point, cell: f64, entry: Complex64) {
    let (shade, size) = (entry.norm().min(1.0), cell - (cell / 16.0).min(1.0));
    svg.rect((centre.0 - cell / 2.0, centre.1 - cell / 2.0), (size, size))
        .set("fill", cividis::colour(shade));
    if shade > FAINT {
        let (ink, thickness) = (cividis::ink_on(shade), (cell / 16.0).clamp(0.75, 2.0));
        svg.line(centre, phase::toward(centre, 0.38 * cell, entry.arg()))
            .set("stroke", ink)
            .number("stroke-width", thickness)
            .set("stroke-linecap", "round");
        svg.circle(centre, 1.4 * thickness).set("fill", ink);
    }
}
