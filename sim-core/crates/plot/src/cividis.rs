//! Cividis, the colours of a magnitude: dark blue at 0 and yellow at 1, in order for colour-blind readers too.

use crate::svg::{Anchor, Point, SMALL_SIZE, Svg};
use crate::theme::Ink;

/// At even steps.
const RAMP: [[f64; 3]; 5] = [
    [0.0, 34.0, 78.0],
    [67.0, 78.0, 108.0],
    [125.0, 124.0, 120.0],
    [188.0, 174.0, 108.0],
    [254.0, 232.0, 56.0],
];

pub(crate) fn colour(shade: f64) -> String {
    let along = shade * (RAMP.len() - 1) as f64;
    let below = (along as usize).min(RAMP.len() - 2);
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        let (from, to) = (RAMP[below][channel], RAMP[below + 1][channel]);
        (from + (to - from) * (along - below as f64)).round() as u8
    });
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// White or black, whichever stands out from `shade`.
pub(crate) fn ink_on(shade: f64) -> &'static str {
    if shade < 0.47 { "#FFFFFF" } else { "#000000" }
}

/// A strip of all the shades from `start` rightwards, between the names of its `ends`.
pub(crate) fn draw_scale(svg: &mut Svg, (start, y): Point, length: f64, ends: &[String; 2]) {
    let steps = (length / 5.0) as u32;
    let step = length / f64::from(steps);
    for index in (0..steps).map(f64::from) {
        svg.rect((start + step * index, y - 4.0), (length - step * index, 8.0))
            .set("fill", colour(index / f64::from(steps - 1)));
    }
    svg.rect((start, y - 4.0), (length, 8.0)).stroke(Ink::Muted, 0.75);
    svg.text((start - 4.0, y), Anchor::End, SMALL_SIZE, &ends[0]).fill(Ink::Text);
    svg.text((start + length + 4.0, y), Anchor::Start, SMALL_SIZE, &ends[1]).fill(Ink::Text);
}
