//! Phase as a hue and as a needle. Hue alone would fail colour-blind readers, so the two always go together.

use std::f64::consts::TAU;

use num_complex::Complex64;

use crate::svg::{Anchor, Point, Svg};
use crate::text::{decimal, ket, percent};
use crate::theme::{Ink, Theme};

pub(crate) const LEGEND_WIDTH: f64 = 300.0;
pub(crate) const LEGEND_HEIGHT: f64 = 88.0;

/// The point at `radius` from `centre` in the direction of `phase`.
pub(crate) fn toward(centre: Point, radius: f64, phase: f64) -> Point {
    (centre.0 + radius * phase.cos(), centre.1 - radius * phase.sin())
}

/// A disc in the hue of `phase`, with a needle of length `reach`.
pub(crate) fn disc(svg: &mut Svg, centre: Point, radius: f64, reach: f64, phase: f64) {
    let colour = colour(svg.theme, phase);
    svg.circle(centre, radius).set("fill", colour);
    for (ink, width) in [(Ink::Page, 3.0), (Ink::Text, 1.5)] {
        svg.line(centre, toward(centre, reach, phase))
            .stroke(ink, width)
            .set("stroke-linecap", "round");
    }
}

/// The phase in whole degrees, in (-180°, 180°].
pub(crate) fn degrees(amplitude: Complex64) -> String {
    match amplitude.arg().to_degrees().round() as i32 {
        -180 => "180°".to_owned(),
        degrees => format!("{degrees}°"),
    }
}

/// `0.500 - 0.250i`.
pub(crate) fn cartesian(value: Complex64) -> String {
    let (re, im) = (decimal(value.re), decimal(value.im));
    im.strip_prefix('-').map_or_else(|| format!("{re} + {im}i"), |size| format!("{re} - {size}i"))
}

pub(crate) fn readout(n_qubits: usize, index: u64, amplitude: Complex64) -> String {
    let (state, probability) = (ket(n_qubits, index, 64), percent(amplitude.norm_sqr()));
    format!(
        "{state}: amplitude {}, probability {probability}, phase {}",
        cartesian(amplitude),
        degrees(amplitude)
    )
}

/// The phase wheel, with `notes` beside it, in a strip that starts at `top`.
pub(crate) fn legend(svg: &mut Svg, top: f64, notes: &[&str]) {
    const SEGMENTS: u32 = 36;
    let centre = (62.0, top + LEGEND_HEIGHT / 2.0);
    let step = TAU / f64::from(SEGMENTS);
    for phase in (0..SEGMENTS).map(|segment| f64::from(segment) * step) {
        let colour = colour(svg.theme, phase);
        let ends = [-0.6, 0.0, 0.6].map(|side| toward(centre, 16.0, phase + side * step));
        svg.polyline(ends).set("stroke", colour).number("stroke-width", 8.0);
    }
    for (label, (dx, dy), anchor) in [
        ("0°", (25.0, 0.0), Anchor::Start),
        ("90°", (2.0, -30.0), Anchor::Middle),
        ("180°", (-24.0, 0.0), Anchor::End),
        ("-90°", (0.0, 30.0), Anchor::Middle),
    ] {
        svg.text((centre.0 + dx, centre.1 + dy), anchor, 11.0, label).fill(Ink::Muted);
    }
    let lines = || ["Hue and needle: phase"].iter().chain(notes);
    let first = centre.1 - 8.0 * notes.len() as f64;
    for (row, line) in lines().enumerate() {
        svg.text((116.0, first + 16.0 * row as f64), Anchor::Start, 11.0, line).fill(Ink::Muted);
    }
}

/// A hue of constant lightness and chroma, in Oklch.
fn colour(theme: Theme, phase: f64) -> String {
    let hue = (250.0 + phase.to_degrees()).rem_euclid(360.0);
    match theme {
        Theme::Page => format!("light-dark(oklch(0.62 0.10 {hue:.0}), oklch(0.75 0.12 {hue:.0}))"),
        Theme::Light => {
            let [red, green, blue] = oklch_to_srgb(0.62, 0.10, hue);
            format!("#{red:02X}{green:02X}{blue:02X}")
        }
    }
}

/// By the matrices that define Oklab: to cone responses, then to linear sRGB.
fn oklch_to_srgb(lightness: f64, chroma: f64, hue_degrees: f64) -> [u8; 3] {
    let (sin, cos) = hue_degrees.to_radians().sin_cos();
    let [l, m, s] = [
        (0.396_337_78, 0.215_803_76),
        (-0.105_561_35, -0.063_854_17),
        (-0.089_484_18, -1.291_485_55),
    ]
    .map(|(a, b)| (lightness + chroma * (a * cos + b * sin)).powi(3));
    [
        4.076_741_66 * l - 3.307_711_59 * m + 0.230_969_93 * s,
        -1.268_438_00 * l + 2.609_757_40 * m - 0.341_319_40 * s,
        -0.004_196_09 * l - 0.703_418_61 * m + 1.707_614_70 * s,
    ]
    .map(|linear| {
        if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
    })
    .map(|channel| (255.0 * channel).round() as u8)
}

#[cfg(test)]
mod tests {
    use super::oklch_to_srgb;

    #[test]
    fn the_srgb_primaries_come_back_from_their_oklch_coordinates() {
        assert_eq!(oklch_to_srgb(0.627_96, 0.257_68, 29.234), [255, 0, 0]);
        assert_eq!(oklch_to_srgb(0.866_44, 0.294_83, 142.495), [0, 255, 0]);
        assert_eq!(oklch_to_srgb(0.452_01, 0.313_21, 264.052), [0, 0, 255]);
    }
}
