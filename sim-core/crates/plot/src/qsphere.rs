//! The Q-sphere: basis states on rings by their number of ones, sized by probability and coloured by phase.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use num_complex::Complex64;

use crate::globe::{Globe, nearness, on_sphere};
use crate::phase;
use crate::svg::{Anchor, Point, Svg};
use crate::text::{self, ket};
use crate::theme::{Canvas, Ink};

const MOST_LABELS: usize = 32;
/// The radius of a state that has all the probability.
const FULL_RADIUS: f64 = 30.0;
const LABEL_SIZE: f64 = 11.0;

struct State {
    index: u64,
    amplitude: Complex64,
    position: [f64; 3],
}

impl State {
    fn radius(&self) -> f64 {
        (FULL_RADIUS * self.amplitude.norm()).max(4.0)
    }
}

/// A state with k ones lies π·k/n from the north pole, and those on one ring are spread evenly round it.
pub fn qsphere(n_qubits: usize, states: &[(u64, Complex64)], canvas: impl Into<Canvas>) -> String {
    let Canvas { theme, width } = canvas.into();
    let width = width.min(520.0);
    let radius = 0.33 * width;
    let globe = Globe { centre: (width / 2.0, radius + 48.0), radius };
    let height = 2.0 * globe.centre.1;
    let name = format!("Q-sphere of {} basis states of {n_qubits} qubits", states.len());
    let mut svg = Svg::new(theme, (width, height + phase::LEGEND_HEIGHT), &name);
    globe.draw(&mut svg);

    let mut rings = BTreeMap::<u32, Vec<_>>::new();
    for &state in states {
        rings.entry(state.0.count_ones()).or_default().push(state);
    }
    let mut placed = Vec::new();
    for (ones, ring) in rings {
        let polar = PI * f64::from(ones) / n_qubits.max(1) as f64;
        globe.draw_latitude(&mut svg, polar);
        placed.extend(ring.iter().enumerate().map(|(rank, &(index, amplitude))| State {
            index,
            amplitude,
            position: on_sphere(polar, TAU * rank as f64 / ring.len() as f64),
        }));
    }
    placed.sort_by(|a, b| nearness(a.position).total_cmp(&nearness(b.position)));

    for state in &placed {
        svg.line(globe.centre, globe.project(state.position))
            .stroke(Ink::Muted, 1.0)
            .number("opacity", 0.3);
    }
    for state in &placed {
        svg.mark(&phase::readout(n_qubits, state.index, state.amplitude), |svg| {
            phase::disc(
                svg,
                globe.project(state.position),
                state.radius(),
                state.radius(),
                state.amplitude.arg(),
            );
        });
    }
    if placed.len() <= MOST_LABELS {
        draw_labels(&mut svg, globe, n_qubits, &placed);
    }
    phase::legend(&mut svg, height, &["Area: probability", "Latitude: number of ones"]);
    svg.finish()
}

/// Puts each ket on the side of its disc where it covers least, preferring the side away from the centre.
fn draw_labels(svg: &mut Svg, globe: Globe, n_qubits: usize, states: &[State]) {
    let disc = |state: &State| Patch {
        centre: globe.project(state.position),
        reach: (state.radius(), state.radius()),
    };
    let mut taken: Vec<Patch> = states.iter().map(disc).collect();
    for state in states.iter().rev() {
        let label = ket(n_qubits, state.index, 20);
        let reach = (text::width(&label, LABEL_SIZE) / 2.0, LABEL_SIZE / 2.0 + 1.0);
        let (x, y) = globe.project(state.position);
        let outward = (y - globe.centre.1).atan2(x - globe.centre.0);
        let gap = state.radius() + 3.0;
        let sides = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0].map(|eighths| {
            let (sin, cos) = (outward + eighths * TAU / 8.0).sin_cos();
            let longer = sin.abs().max(cos.abs());
            let x = x + gap * cos + reach.0 * cos / longer;
            let inside = x.min(2.0 * globe.centre.0 - reach.0).max(reach.0);
            Patch { centre: (inside, y + gap * sin + reach.1 * sin / longer), reach }
        });
        let covered =
            |side: &Patch| taken.iter().map(|other| side.overlap(other)).sum::<f64>() as u64;
        let best = sides.into_iter().min_by_key(covered).expect("there are eight sides");
        svg.text(best.centre, Anchor::Middle, LABEL_SIZE, &label).fill(Ink::Text).halo();
        taken.push(best);
    }
}

/// A rectangle, by its centre and half its size.
struct Patch {
    centre: Point,
    reach: Point,
}

impl Patch {
    fn overlap(&self, other: &Self) -> f64 {
        let across = self.reach.0 + other.reach.0 - (self.centre.0 - other.centre.0).abs();
        let down = self.reach.1 + other.reach.1 - (self.centre.1 - other.centre.1).abs();
        across.max(0.0) * down.max(0.0)
    }
}
