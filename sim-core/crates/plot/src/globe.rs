//! The unit sphere in orthographic projection: z points up, y to the right and x towards the reader's left.

use std::f64::consts::{FRAC_PI_2, TAU};

use crate::svg::{Point, Svg};
use crate::theme::Ink;

/// The eye's longitude and latitude, in radians.
const AZIMUTH: f64 = 0.45;
const ELEVATION: f64 = 0.3;

#[derive(Clone, Copy)]
pub(crate) struct Globe {
    pub centre: Point,
    pub radius: f64,
}

impl Globe {
    pub fn project(self, vector @ [x, y, z]: [f64; 3]) -> Point {
        let right = y * AZIMUTH.cos() - x * AZIMUTH.sin();
        let up = z * ELEVATION.cos() - forward(vector) * ELEVATION.sin();
        (self.centre.0 + self.radius * right, self.centre.1 - self.radius * up)
    }

    /// The ball and its equator.
    pub fn draw(self, svg: &mut Svg) {
        svg.circle(self.centre, self.radius).fill(Ink::Panel).stroke(Ink::Rule, 1.5);
        self.draw_latitude(svg, FRAC_PI_2);
    }

    /// The ring at `polar` radians from the north pole, its far half dashed.
    pub fn draw_latitude(self, svg: &mut Svg, polar: f64) {
        let half = |from: f64| {
            (0..=24).map(move |step| {
                self.project(on_sphere(polar, AZIMUTH + from + TAU * f64::from(step) / 48.0))
            })
        };
        svg.polyline(half(-FRAC_PI_2)).stroke(Ink::Rule, 1.0);
        svg.polyline(half(FRAC_PI_2)).stroke(Ink::Rule, 1.0).dashed();
    }
}

pub(crate) fn on_sphere(polar: f64, longitude: f64) -> [f64; 3] {
    [polar.sin() * longitude.cos(), polar.sin() * longitude.sin(), polar.cos()]
}

/// How far `vector` reaches towards the eye.
pub(crate) fn nearness(vector: [f64; 3]) -> f64 {
    forward(vector) * ELEVATION.cos() + vector[2] * ELEVATION.sin()
}

fn forward([x, y, _]: [f64; 3]) -> f64 {
    x * AZIMUTH.cos() + y * AZIMUTH.sin()
}
