//! The entanglement entropy across each cut of the line of qubits, as bars under the most that each cut can hold.

use crate::axis::round_step;
use crate::svg::{Anchor, MARGIN, SMALL_SIZE, Svg};
use crate::text::{self, decimal, significant};
use crate::theme::{Canvas, Ink};

const LEFT: f64 = 40.0;
const TOP: f64 = 30.0;
const BOTTOM: f64 = 230.0;
const WIDEST_PITCH: f64 = 72.0;

/// `entropies[k]`, in bits, is between the first k + 1 qubits and the rest; an unknown one has no bar. Where cuts
/// are closer than two pixels, one bar shows the largest of several.
pub fn entanglement(entropies: &[Option<f64>], canvas: impl Into<Canvas>) -> String {
    let Canvas { theme, width } = canvas.into();
    let n_cuts = entropies.len();
    let width = width.min((LEFT + MARGIN + WIDEST_PITCH * n_cuts as f64).max(320.0));
    let length = width - LEFT - MARGIN;
    let pitch = length / n_cuts.max(1) as f64;
    let highest = entropies.iter().flatten().copied().fold(1.0, f64::max);
    let step = round_step(highest / 5.0);
    let n_steps = (highest / step + 1e-6).floor() + 1.0;
    let y = |bits: f64| BOTTOM - (BOTTOM - TOP) * (bits / (n_steps * step)).clamp(0.0, 1.0);
    let name = format!("Entanglement entropy across {n_cuts} cuts");
    let mut svg = Svg::new(theme, (width, BOTTOM + 64.0), &name);

    svg.text((MARGIN, MARGIN), Anchor::Start, SMALL_SIZE, "Entropy, bits").fill(Ink::Muted);
    for bits in (0..=n_steps as u32).map(|line| f64::from(line) * step) {
        svg.line((LEFT, y(bits)), (LEFT + length, y(bits))).stroke(Ink::Rule, 1.0);
        svg.text((LEFT - MARGIN, y(bits)), Anchor::End, SMALL_SIZE, &significant(bits, 4))
            .fill(Ink::Muted);
    }
    let per_bar = (2.0 / pitch).ceil() as usize;
    for (bar, group) in entropies.chunks(per_bar).enumerate() {
        let Some(bits) = group.iter().flatten().copied().reduce(f64::max) else { continue };
        let first = bar * per_bar;
        let readout = match group.len() {
            1 => format!("Cut {}: {} bits", first + 1, decimal(bits)),
            n => format!("Cuts {} to {}: at most {} bits", first + 1, first + n, decimal(bits)),
        };
        let (x, span) = (LEFT + pitch * first as f64, pitch * group.len() as f64);
        let inset = if pitch < 5.0 { 0.0 } else { (0.15 * span).max((span - 48.0) / 2.0) };
        svg.mark(&readout, |svg| {
            // A cut with no entanglement keeps a sliver, to be seen and pointed at.
            let height = (BOTTOM - y(bits)).max(1.5);
            let mut bar = svg.rect((x + inset, BOTTOM - height), (span - 2.0 * inset, height));
            bar.fill(Ink::Accent).number("fill-opacity", 0.45);
            if inset > 0.0 {
                bar.stroke(Ink::Accent, 1.0);
            }
        });
    }
    for cut in 1..=n_cuts {
        let most = cut.min(n_cuts + 1 - cut) as f64;
        if most <= n_steps * step {
            let x = LEFT + pitch * (cut as f64 - 0.5);
            let reach = (0.42 * pitch).clamp(1.0, 30.0);
            svg.line((x - reach, y(most)), (x + reach, y(most))).stroke(Ink::Contrast, 2.0);
        }
    }

    let label_width = text::width(&n_cuts.to_string(), SMALL_SIZE);
    let stride = round_step((label_width + 2.0 * MARGIN) / pitch).max(1.0) as usize;
    for cut in (stride..=n_cuts).step_by(stride) {
        let x = (LEFT + pitch * (cut as f64 - 0.5)).min(width - label_width / 2.0);
        svg.text((x, BOTTOM + 12.0), Anchor::Middle, SMALL_SIZE, &cut.to_string()).fill(Ink::Muted);
    }
    let title = "Cut: how many qubits lie before it";
    svg.text((LEFT + length / 2.0, BOTTOM + 30.0), Anchor::Middle, SMALL_SIZE, title)
        .fill(Ink::Muted);
    let key = BOTTOM + 52.0;
    svg.line((MARGIN, key), (MARGIN + 18.0, key)).stroke(Ink::Contrast, 2.0);
    svg.text((MARGIN + 24.0, key), Anchor::Start, SMALL_SIZE, "the most that a cut can hold")
        .fill(Ink::Muted);
    svg.finish()
}
