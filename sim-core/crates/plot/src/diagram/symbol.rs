//! How each operation looks.

use std::f64::consts::PI;
use std::ops::Range;

use ketlab_circuit::GateOp;

use super::PITCH;
use crate::phase::toward;
use crate::svg::{Anchor, Point, Svg};
use crate::text;
use crate::theme::Ink;

/// The side of a plain gate's box.
const BOX: f64 = 36.0;
const LABEL_SIZE: f64 = 13.0;
const DETAIL_SIZE: f64 = 10.0;
pub(super) const NOTE_SIZE: f64 = 11.0;

pub(super) struct Symbol {
    pub shape: Shape,
    pub readout: String,
}

pub(super) enum Shape {
    Gate {
        gate: GateOp,
        angles: String,
    },
    Measure {
        wire: usize,
        bit: String,
    },
    Reset {
        wire: usize,
    },
    Barrier(Vec<usize>),
    /// A step that touches no qubit, written above a wire.
    Note {
        wire: usize,
        text: String,
    },
}

/// The middle of a column, and the top of its row of wires.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub x: f64,
    pub top: f64,
}

impl Place {
    pub fn y(self, wire: usize) -> f64 {
        self.top + (wire as f64 + 0.5) * PITCH
    }

    fn on(self, wire: usize) -> Point {
        (self.x, self.y(wire))
    }
}

impl Symbol {
    /// The wires that it covers or crosses, unless it needs a column to itself.
    pub fn wires(&self) -> Option<Range<usize>> {
        match &self.shape {
            Shape::Gate { gate, .. } => extent(gate.qubits()),
            &(Shape::Measure { wire, .. } | Shape::Reset { wire }) => extent(&[wire]),
            Shape::Barrier(wires) => extent(wires),
            Shape::Note { .. } => None,
        }
    }

    /// The width of column that it needs.
    pub fn width(&self) -> f64 {
        PITCH - BOX + self.box_width()
    }

    fn box_width(&self) -> f64 {
        let holding = |text: &str, size: f64| (text::width(text, size) + 8.0).max(BOX).ceil();
        match &self.shape {
            Shape::Gate { gate, .. } if dot_symbol(gate).is_some() => BOX,
            Shape::Gate { gate, angles } => {
                let operand_numbers = if gate.targets().len() > 1 { 16.0 } else { 0.0 };
                holding(gate.label(), LABEL_SIZE).max(holding(angles, DETAIL_SIZE))
                    + operand_numbers
            }
            Shape::Measure { bit, .. } => holding(bit, DETAIL_SIZE),
            Shape::Reset { .. } => BOX,
            Shape::Barrier(_) => 8.0,
            Shape::Note { text, .. } => text::width(text, NOTE_SIZE),
        }
    }

    pub fn draw(&self, svg: &mut Svg, place: Place) {
        let width = self.box_width();
        svg.mark(&self.readout, |svg| match &self.shape {
            Shape::Gate { gate, angles } => draw_gate(svg, place, width, gate, angles),
            Shape::Measure { wire, bit } => {
                draw_box(svg, place, width, &(*wire..wire + 1), (Ink::Panel, Ink::Muted));
                let (x, y) = place.on(*wire);
                let dial = (0..=12).map(|step| toward((x, y), 10.0, PI * f64::from(step) / 12.0));
                svg.polyline(dial).stroke(Ink::Text, 1.25);
                svg.line((x, y), toward((x, y), 14.0, 1.0)).stroke(Ink::Text, 1.25);
                svg.text((x, y + 9.0), Anchor::Middle, DETAIL_SIZE, bit).fill(Ink::Text);
            }
            Shape::Reset { wire } => {
                draw_box(svg, place, width, &(*wire..wire + 1), (Ink::Panel, Ink::Muted));
                svg.text(place.on(*wire), Anchor::Middle, LABEL_SIZE, "|0⟩").fill(Ink::Text);
            }
            Shape::Barrier(wires) => {
                for run in runs(wires) {
                    let (top, bottom) =
                        (place.y(run.start) - PITCH / 2.0, place.y(run.end) - PITCH / 2.0);
                    svg.line((place.x, top + 2.0), (place.x, bottom - 2.0))
                        .stroke(Ink::Muted, 2.0)
                        .dashed();
                }
            }
            Shape::Note { wire, text } => {
                svg.text((place.x, place.y(*wire) - 13.0), Anchor::Middle, NOTE_SIZE, text)
                    .fill(Ink::Muted);
            }
        });
    }
}

/// The wires from the least to the greatest of `wires`.
pub(super) fn extent(wires: &[usize]) -> Option<Range<usize>> {
    Some(*wires.iter().min()?..wires.iter().max()? + 1)
}

/// `wires` as runs of neighbours.
fn runs(wires: &[usize]) -> Vec<Range<usize>> {
    let mut sorted = wires.to_vec();
    sorted.sort_unstable();
    sorted.chunk_by(|a, b| b - a <= 1).filter_map(extent).collect()
}

/// The symbol of a target that convention draws without a box.
fn dot_symbol(gate: &GateOp) -> Option<fn(&mut Svg, Point)> {
    match (gate.label(), gate.controls().next()) {
        ("SWAP", _) => Some(draw_cross),
        ("X", Some(_)) => Some(draw_plus),
        ("Z", Some(_)) => Some(|svg, at| draw_control(svg, at, true)),
        _ => None,
    }
}

fn draw_gate(svg: &mut Svg, place: Place, width: f64, gate: &GateOp, angles: &str) {
    let Some(wires) = extent(gate.qubits()) else { return };
    if wires.len() > 1 {
        svg.line(place.on(wires.start), place.on(wires.end - 1)).stroke(Ink::Accent, 2.0);
    }
    for control in gate.controls() {
        draw_control(svg, place.on(control.qubit), control.value);
    }
    let targets = gate.targets();
    if let Some(draw) = dot_symbol(gate) {
        return targets.iter().for_each(|&target| draw(svg, place.on(target)));
    }
    if targets.is_empty() {
        // A controlled global phase has only its controls to show.
        svg.text((place.x, place.y(wires.start) - 14.0), Anchor::Middle, DETAIL_SIZE, angles)
            .fill(Ink::Text);
    }
    // Targets that are not neighbours get a box each, so that no box hides a wire that it leaves alone.
    for run in runs(targets) {
        draw_box(svg, place, width, &run, (Ink::AccentWash, Ink::Accent));
        let y = f64::midpoint(place.y(run.start), place.y(run.end - 1));
        let lift = if angles.is_empty() { 0.0 } else { 6.0 };
        svg.text((place.x, y - lift), Anchor::Middle, LABEL_SIZE, gate.label()).fill(Ink::Text);
        if !angles.is_empty() {
            svg.text((place.x, y + 9.0), Anchor::Middle, DETAIL_SIZE, angles).fill(Ink::Text);
        }
    }
    if targets.len() > 1 {
        for (operand, &target) in targets.iter().enumerate() {
            let at = (place.x - width / 2.0 + 4.0, place.y(target));
            svg.text(at, Anchor::Start, 9.0, &operand.to_string()).fill(Ink::Muted);
        }
    }
}

fn draw_box(
    svg: &mut Svg,
    place: Place,
    width: f64,
    wires: &Range<usize>,
    (fill, border): (Ink, Ink),
) {
    let corner = (place.x - width / 2.0, place.y(wires.start) - BOX / 2.0);
    let height = BOX + (wires.len() - 1) as f64 * PITCH;
    svg.rect(corner, (width, height)).number("rx", 6.0).fill(fill).stroke(border, 1.0);
}

fn draw_control(svg: &mut Svg, at: Point, value: bool) {
    svg.circle(at, 4.5).fill(if value { Ink::Accent } else { Ink::Page }).stroke(Ink::Accent, 2.0);
}

fn draw_plus(svg: &mut Svg, (x, y): Point) {
    svg.circle((x, y), 12.0).fill(Ink::Page).stroke(Ink::Accent, 2.0);
    svg.line((x - 12.0, y), (x + 12.0, y)).stroke(Ink::Accent, 2.0);
    svg.line((x, y - 12.0), (x, y + 12.0)).stroke(Ink::Accent, 2.0);
}

fn draw_cross(svg: &mut Svg, (x, y): Point) {
    for slant in [-7.0, 7.0] {
        svg.line((x - 7.0, y - slant), (x + 7.0, y + slant)).stroke(Ink::Accent, 2.0);
    }
}
