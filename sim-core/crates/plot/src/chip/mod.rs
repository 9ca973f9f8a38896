//! A chip's coupling map. Qubits are shaded by their readout error and couplers by their gate's, where those are
//! published.

mod layout;

use std::collections::BTreeMap;

use ketlab_circuit::{Coupler, QubitQuality, Target};
use num_complex::Complex64;

use self::layout::Layout;
use crate::cividis::{self, colour};
use crate::svg::{Anchor, MARGIN, Point, SMALL_SIZE, Svg};
use crate::text::{self, significant};
use crate::theme::{Canvas, Ink};

const LEGEND_PITCH: f64 = 20.0;
const LONGEST_COUPLER: f64 = 60.0;
/// The room round the qubits' centres.
const BORDER: f64 = 22.0;

/// The qubits and couplers of `target`, with a ring round each qubit in `used`.
pub fn coupling_map(target: &Target, used: &[usize], canvas: impl Into<Canvas>) -> String {
    let Canvas { theme, width } = canvas.into();
    let (n, couplers) = (target.qubits.len(), undirected(target));
    let pairs: Vec<[usize; 2]> = couplers.iter().map(|coupler| coupler.qubits).collect();
    let tallest = (14.0 * n as f64).clamp(340.0, 620.0);
    let scale_for = |size: Complex64| {
        ((width - 2.0 * BORDER) / size.re).min(tallest / size.im).min(LONGEST_COUPLER)
    };
    let layout = Layout::new(n, &pairs, &scale_for);
    let scale = scale_for(layout.size);
    let left = (width - scale * layout.size.re) / 2.0;
    let at = |qubit: usize| {
        let place = layout.places[qubit] * scale;
        (left + place.re, BORDER + place.im)
    };
    let radius = (0.31 * scale).min(14.0);

    let (dead, live): (Vec<Coupler>, Vec<_>) = couplers.into_iter().partition(Coupler::is_dead);
    let n_dead = dead.len();
    let gate_shades = Shades::over(live.iter().map(|coupler| coupler.error).collect());
    let readout_shades = Shades::over(target.qubits.iter().map(readout_error).collect());
    let ramps = [("qubit readout error", readout_shades), ("coupler gate error", gate_shades)];
    let n_ramps = ramps.iter().filter(|(_, shades)| shades.is_some()).count();
    let n_rows = n_ramps + usize::from(n_dead > 0 || !used.is_empty());

    let bottom = 2.0 * BORDER + scale * layout.size.im;
    let name = format!("Coupling map of {n} qubits and {} couplers, {n_dead} dead", pairs.len());
    let mut svg = Svg::new(theme, (width, bottom + LEGEND_PITCH * n_rows as f64 + MARGIN), &name);
    let thickness = if pairs.len() > 3 * n { 1.0 } else { (0.36 * radius).max(1.0) };
    for coupler in &live {
        draw_coupler(&mut svg, coupler, coupler.qubits.map(at), thickness, gate_shades);
    }
    for (qubit, quality) in target.qubits.iter().enumerate() {
        let is_used = used.contains(&qubit);
        svg.mark(&qubit_readout(qubit, quality, is_used), |svg| {
            if is_used {
                draw_ring(svg, at(qubit), radius + 2.5);
            }
            let shade = readout_shades.and_then(|shades| shades.of(readout_error(quality)));
            draw_qubit(svg, &qubit.to_string(), at(qubit), radius, shade);
        });
    }

    // These come last, so that their crosses show even between close qubits.
    for coupler in &dead {
        let [(x, y), (to_x, to_y)] = coupler.qubits.map(at);
        let share = (radius / (to_x - x).hypot(to_y - y)).min(0.5);
        let (dx, dy) = (share * (to_x - x), share * (to_y - y));
        svg.mark(&format!("{}; dead", coupler_name(coupler)), |svg| {
            draw_dead(svg, (x + dx, y + dy), (to_x - dx, to_y - dy));
        });
    }

    let (x, mut y) = ((width / 2.0 - 132.0).max(MARGIN), bottom + LEGEND_PITCH / 2.0);
    for (label, shades) in ramps {
        if let Some(shades) = shades {
            shades.draw_legend(&mut svg, (x, y), label);
            y += LEGEND_PITCH;
        }
    }
    draw_key(&mut svg, (x, y), !used.is_empty(), n_dead > 0);
    svg.finish()
}

/// Each pair once, with the error of its better direction.
fn undirected(target: &Target) -> Vec<Coupler> {
    let mut errors = BTreeMap::new();
    for &Coupler { qubits: [a, b], error } in &target.couplers {
        if a != b && a.max(b) < target.qubits.len() {
            let least = errors.entry([a.min(b), a.max(b)]).or_insert(error);
            *least = error.min(*least);
        }
    }
    errors.into_iter().map(|(qubits, error)| Coupler { qubits, error }).collect()
}

fn readout_error(quality: &QubitQuality) -> f64 {
    f64::midpoint(quality.readout_error[0], quality.readout_error[1])
}

fn error_text(error: f64) -> String {
    format!("{}%", significant(100.0 * error, 2))
}

fn coupler_name(coupler: &Coupler) -> String {
    format!("Coupler {}–{}", coupler.qubits[0], coupler.qubits[1])
}

fn qubit_readout(qubit: usize, quality: &QubitQuality, is_used: bool) -> String {
    let errors = [("readout", readout_error(quality)), ("gate", quality.gate_error)];
    let known = errors.into_iter().filter(|(_, error)| *error > 0.0);
    let facts = known.map(|(kind, error)| format!("{kind} error {}", error_text(error)));
    let use_ = is_used.then(|| "in use".to_owned());
    [format!("Qubit {qubit}")].into_iter().chain(use_).chain(facts).collect::<Vec<_>>().join("; ")
}

/// A log scale from the least published error to the greatest.
#[derive(Clone, Copy)]
struct Shades {
    low: f64,
    high: f64,
}

impl Shades {
    fn over(mut errors: Vec<f64>) -> Option<Self> {
        errors.retain(|&error| error > 0.0);
        let low = errors.iter().copied().reduce(f64::min)?;
        // Errors that barely differ should not look like the two extremes.
        Some(Self { low, high: errors.into_iter().fold(1.5 * low, f64::max) })
    }

    /// From 0 to 1, unless the error is not published.
    fn of(self, error: f64) -> Option<f64> {
        (error > 0.0).then(|| (error / self.low).ln() / (self.high / self.low).ln())
    }

    fn draw_legend(self, svg: &mut Svg, (x, y): Point, label: &str) {
        svg.text((x, y), Anchor::Start, SMALL_SIZE, label).fill(Ink::Muted);
        let ends = [self.low, self.high].map(error_text);
        cividis::draw_scale(svg, (x + 160.0, y), 60.0, &ends);
    }
}

fn draw_coupler(
    svg: &mut Svg,
    coupler: &Coupler,
    [from, to]: [Point; 2],
    thickness: f64,
    shades: Option<Shades>,
) {
    let name = coupler_name(coupler);
    match shades.and_then(|shades| shades.of(coupler.error)) {
        // The casing keeps both ends of the ramp apart from a light page and a dark one.
        Some(shade) => {
            svg.mark(&format!("{name}; gate error {}", error_text(coupler.error)), |svg| {
                svg.line(from, to).stroke(Ink::Muted, thickness + 1.5);
                svg.line(from, to).set("stroke", colour(shade)).number("stroke-width", thickness);
            });
        }
        None => svg.mark(&name, |svg| {
            svg.line(from, to).stroke(Ink::Muted, thickness.min(2.5));
        }),
    }
}

fn draw_dead(svg: &mut Svg, from: Point, to: Point) {
    svg.line(from, to).stroke(Ink::Muted, 1.0).set("stroke-dasharray", "2 2");
    let (x, y) = (f64::midpoint(from.0, to.0), f64::midpoint(from.1, to.1));
    for (ink, width) in [(Ink::Page, 4.5), (Ink::Contrast, 2.25)] {
        for slope in [-4.0, 4.0] {
            svg.line((x - 4.0, y - slope), (x + 4.0, y + slope)).stroke(ink, width);
        }
    }
}

fn draw_ring(svg: &mut Svg, centre: Point, radius: f64) {
    svg.circle(centre, radius).fill(Ink::Page).stroke(Ink::Contrast, 3.0);
}

fn draw_qubit(svg: &mut Svg, label: &str, centre: Point, radius: f64, shade: Option<f64>) {
    let plain = |ink| svg.theme.colour(ink);
    let (inside, letters) = match shade {
        Some(shade) => (colour(shade), cividis::ink_on(shade)),
        None => (plain(Ink::Panel).to_owned(), plain(Ink::Text)),
    };
    svg.circle(centre, radius).set("fill", inside).stroke(Ink::Muted, 1.0);
    let size = (1.9 * radius / text::width(label, 1.0)).min(1.1 * radius).min(12.0);
    if size >= 6.5 {
        svg.text(centre, Anchor::Middle, size, label).set("fill", letters);
    }
}

fn draw_key(svg: &mut Svg, (mut x, y): Point, with_used: bool, with_dead: bool) {
    if with_used {
        draw_ring(svg, (x + 7.0, y), 5.5);
        svg.text((x + 20.0, y), Anchor::Start, SMALL_SIZE, "qubit in use").fill(Ink::Muted);
        x += 124.0;
    }
    if with_dead {
        draw_dead(svg, (x, y), (x + 24.0, y));
        svg.text((x + 30.0, y), Anchor::Start, SMALL_SIZE, "dead coupler").fill(Ink::Muted);
    }
}
