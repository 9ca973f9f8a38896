//! One Bloch sphere for each qubit.

use crate::globe::Globe;
use crate::svg::{Anchor, Svg};
use crate::text::{decimal, elide};
use crate::theme::{Canvas, Ink};

const RADIUS: f64 = 52.0;
const LEAST_CELL_WIDTH: f64 = 140.0;
const CELL_HEIGHT: f64 = 196.0;

/// Each vector is (⟨X⟩, ⟨Y⟩, ⟨Z⟩) of the qubit named beside it.
pub fn bloch(qubit_names: &[String], vectors: &[[f64; 3]], canvas: impl Into<Canvas>) -> String {
    let Canvas { theme, width } = canvas.into();
    let per_row = ((width / LEAST_CELL_WIDTH) as usize).min(vectors.len()).max(1);
    let cell_width = (width / per_row as f64).min(190.0);
    let size =
        (per_row as f64 * cell_width, vectors.len().div_ceil(per_row).max(1) as f64 * CELL_HEIGHT);
    let mut svg = Svg::new(theme, size, &format!("Bloch spheres of {} qubits", vectors.len()));
    for (cell, (name, &vector)) in qubit_names.iter().zip(vectors).enumerate() {
        let x = ((cell % per_row) as f64 + 0.5) * cell_width;
        let y = (cell / per_row) as f64 * CELL_HEIGHT + RADIUS + 26.0;
        draw_qubit(&mut svg, Globe { centre: (x, y), radius: RADIUS }, name, vector);
    }
    svg.finish()
}

fn draw_qubit(svg: &mut Svg, globe: Globe, name: &str, vector: [f64; 3]) {
    let purity = decimal(f64::midpoint(1.0, vector.iter().map(|part| part * part).sum()));
    let [x, y, z] = vector.map(decimal);
    svg.mark(&format!("{}: x {x}, y {y}, z {z}, purity {purity}", elide(name, 200)), |svg| {
        globe.draw(svg);
        for axis in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
            svg.line(globe.project(axis.map(|part: f64| -part)), globe.project(axis))
                .stroke(Ink::Rule, 1.0);
        }
        for (label, at) in [
            ("x", [1.45, 0.0, 0.0]),
            ("y", [0.0, 1.28, 0.0]),
            ("|0⟩", [0.0, 0.0, 1.27]),
            ("|1⟩", [0.0, 0.0, -1.27]),
        ] {
            svg.text(globe.project(at), Anchor::Middle, 11.0, label).fill(Ink::Muted);
        }
        // The way down to the equator's plane tells a near point from a far one.
        let (tip, foot) = (globe.project(vector), globe.project([vector[0], vector[1], 0.0]));
        svg.polyline([globe.centre, foot, tip]).stroke(Ink::Muted, 1.0).dashed();
        svg.line(globe.centre, tip).stroke(Ink::Accent, 2.5).set("stroke-linecap", "round");
        svg.circle(tip, 4.5).fill(Ink::Accent);

        let (middle, below) = (globe.centre.0, globe.centre.1 + RADIUS);
        svg.text((middle, below + 34.0), Anchor::Middle, 13.0, &elide(name, 16)).fill(Ink::Text);
        svg.text((middle, below + 51.0), Anchor::Middle, 11.0, &format!("purity {purity}"))
            .fill(Ink::Muted);
    });
}
