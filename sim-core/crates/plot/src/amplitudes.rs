//! Amplitudes as discs: the area is the probability and the needle the phase.

use num_complex::Complex64;

use crate::phase;
use crate::svg::{Anchor, Svg};
use crate::text::{self, decimal, ket};
use crate::theme::{Canvas, Ink};

pub const MOST_DISCS: usize = 64;
const RADIUS: f64 = 26.0;
const CELL_HEIGHT: f64 = 108.0;
const KET_DIGITS: usize = 28;

/// The 64 largest of `states`, in order of index. The largest fills its ring.
pub fn amplitudes(
    n_qubits: usize,
    states: &[(u64, Complex64)],
    canvas: impl Into<Canvas>,
) -> String {
    let Canvas { theme, width } = canvas.into();
    let mut shown = states.to_vec();
    shown.sort_by(|a, b| b.1.norm_sqr().total_cmp(&a.1.norm_sqr()).then(a.0.cmp(&b.0)));
    shown.truncate(MOST_DISCS);
    let largest =
        shown.first().map_or(1.0, |(_, amplitude)| amplitude.norm()).max(f64::MIN_POSITIVE);
    shown.sort_by_key(|&(index, _)| index);

    let least_width = (text::width(&ket(n_qubits, 0, KET_DIGITS), 12.0) + 12.0).max(92.0);
    let width = width.min((shown.len() as f64 * least_width).max(phase::LEGEND_WIDTH));
    let per_row = ((width / least_width + 1e-9) as usize).min(shown.len()).max(1);
    let cell_width = width / per_row as f64;
    let grid_height = shown.len().div_ceil(per_row) as f64 * CELL_HEIGHT;
    let name = format!("Amplitudes of {} basis states", shown.len());
    let mut svg = Svg::new(theme, (width, grid_height + phase::LEGEND_HEIGHT), &name);

    for (cell, &(index, amplitude)) in shown.iter().enumerate() {
        let x = ((cell % per_row) as f64 + 0.5) * cell_width;
        let y = (cell / per_row) as f64 * CELL_HEIGHT + RADIUS + 10.0;
        svg.mark(&phase::readout(n_qubits, index, amplitude), |svg| {
            svg.circle((x, y), RADIUS).fill(Ink::Panel).stroke(Ink::Rule, 1.0);
            phase::disc(svg, (x, y), RADIUS * amplitude.norm() / largest, RADIUS, amplitude.arg());
            let polar = format!("{}, {}", magnitude(amplitude.norm()), phase::degrees(amplitude));
            svg.text(
                (x, y + RADIUS + 14.0),
                Anchor::Middle,
                12.0,
                &ket(n_qubits, index, KET_DIGITS),
            )
            .fill(Ink::Text);
            svg.text((x, y + RADIUS + 30.0), Anchor::Middle, 11.0, &polar).fill(Ink::Muted);
        });
    }
    let scale = format!("Full ring: magnitude {}", magnitude(largest));
    phase::legend(&mut svg, grid_height, &["Area: probability", &scale]);
    svg.finish()
}

fn magnitude(value: f64) -> String {
    if value < 0.01 { format!("{value:.1e}") } else { decimal(value) }
}
