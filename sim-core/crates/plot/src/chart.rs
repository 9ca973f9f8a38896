//! What the charts of y against x share: the frame with its titles and grid, each series' look, and the legend.

use std::f64::consts::TAU;

use crate::svg::{Anchor, MARGIN, Point, SMALL_SIZE, Svg, TEXT_SIZE};
use crate::text::{self, elide, fitted, grouped};
use crate::theme::Ink;

const LEGEND_PITCH: f64 = 18.0;
/// The length of the sample before a legend entry's text, and the room that it takes.
pub(crate) const SAMPLE: f64 = 34.0;
const SWATCH: f64 = 40.0;
const MOST_IN_LEGEND: usize = 60;

// The three lengths share no factor, so 210 series pass before a look comes again.
const INKS: [Ink; 5] = [Ink::Accent, Ink::Contrast, Ink::Green, Ink::Pink, Ink::Text];
const DASHES: [&str; 6] = ["none", "7 3", "2 3", "8 3 2 3", "4 4", "12 3"];
/// Corners, the turn of the first from straight up, and the radii of even and of odd corners.
const MARKERS: [(u32, f64, [f64; 2]); 7] = [
    (16, 0.0, [3.8, 3.8]),
    (4, 0.125, [4.8, 4.8]),
    (3, 0.0, [5.2, 5.2]),
    (4, 0.0, [4.8, 4.8]),
    (10, 0.0, [5.8, 2.6]),
    (8, 0.125, [6.0, 2.2]),
    (3, 0.25, [5.2, 5.2]),
];

/// The edges of the box that holds the data.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Frame {
    /// The frame of a figure that is `width` pixels wide.
    pub fn new(width: f64) -> Self {
        let top = 30.0;
        let bottom = top + (0.55 * width).clamp(230.0, 380.0);
        Self { left: 54.0, right: width - 2.0 * MARGIN, top, bottom }
    }

    pub fn middle(self) -> f64 {
        f64::midpoint(self.left, self.right)
    }

    pub fn draw(self, svg: &mut Svg, x_title: Option<&str>, y_title: &str) {
        let Self { left, right, top, bottom } = self;
        let y_title = fitted(y_title, TEXT_SIZE, right);
        svg.text((MARGIN, top / 2.0), Anchor::Start, TEXT_SIZE, &y_title).fill(Ink::Text);
        svg.rect((left, top), (right - left, bottom - top)).stroke(Ink::Muted, 1.0);
        if let Some(title) = x_title {
            let (title, at) =
                (fitted(title, TEXT_SIZE, right - left), (self.middle(), bottom + 31.0));
            svg.text(at, Anchor::Middle, TEXT_SIZE, &title).fill(Ink::Text);
        }
    }

    /// Says why the frame is empty.
    pub fn draw_notice(self, svg: &mut Svg, notice: &str) {
        let centre = (self.middle(), f64::midpoint(self.top, self.bottom));
        svg.text(centre, Anchor::Middle, TEXT_SIZE, notice).fill(Ink::Muted);
    }

    pub fn draw_x_tick(self, svg: &mut Svg, at: f64, label: &str) {
        svg.line((at, self.top), (at, self.bottom)).stroke(Ink::Rule, 1.0);
        svg.text((at, self.bottom + 12.0), Anchor::Middle, SMALL_SIZE, label).fill(Ink::Muted);
    }

    pub fn draw_y_tick(self, svg: &mut Svg, at: f64, label: &str) {
        svg.line((self.left, at), (self.right, at)).stroke(Ink::Rule, 1.0);
        svg.text((self.left - 5.0, at), Anchor::End, SMALL_SIZE, label).fill(Ink::Muted);
    }
}

/// The look of the series with this index.
#[derive(Clone, Copy)]
pub(crate) struct Style(pub usize);

impl Style {
    pub fn ink(self) -> Ink {
        INKS[self.0 % INKS.len()]
    }

    pub fn draw_line(self, svg: &mut Svg, points: impl IntoIterator<Item = Point>) {
        let dashes = DASHES[self.0 % DASHES.len()];
        svg.polyline(points).stroke(self.ink(), 1.5).set("stroke-dasharray", dashes);
    }

    pub fn draw_marker(self, svg: &mut Svg, (x, y): Point, inside: Ink) {
        let (corners, turn, radii) = MARKERS[self.0 % MARKERS.len()];
        let outline = (0..=corners).map(|corner| {
            let (sin, cos) = (TAU * (turn + f64::from(corner) / f64::from(corners))).sin_cos();
            let radius = radii[corner as usize % 2];
            (x + radius * sin, y - radius * cos)
        });
        svg.polyline(outline).fill(inside).stroke(self.ink(), 1.0);
    }

    pub fn draw_band(self, svg: &mut Svg, outline: impl IntoIterator<Item = Point>) {
        svg.polyline(outline).fill(self.ink()).number("fill-opacity", 0.16);
    }
}

/// The series' names in columns under a frame, with room for notes below them.
pub(crate) struct Legend<'a> {
    /// Each named series that is shown, with its index.
    entries: Vec<(usize, &'a str)>,
    n_hidden: usize,
    columns: usize,
    column_width: f64,
    top: f64,
}

impl<'a> Legend<'a> {
    pub fn new(names: impl Iterator<Item = &'a str>, frame: Frame) -> Self {
        let mut named = names.enumerate().filter(|(_, name)| !name.is_empty());
        let entries: Vec<_> = named.by_ref().take(MOST_IN_LEGEND).collect();
        let widest =
            entries.iter().map(|(_, name)| text::width(name, SMALL_SIZE)).fold(0.0, f64::max);
        let column_width = (SWATCH + widest + 2.0 * MARGIN).min(frame.right);
        let columns = (frame.right / column_width) as usize;
        Self { entries, n_hidden: named.count(), columns, column_width, top: frame.bottom + 54.0 }
    }

    fn n_rows(&self) -> usize {
        self.entries.len().div_ceil(self.columns)
    }

    fn y(&self, row: usize) -> f64 {
        self.top + LEGEND_PITCH * row as f64
    }

    /// The height of the row that follows the names and `n_notes` notes.
    pub fn below(&self, n_notes: usize) -> f64 {
        self.y(self.n_rows() + usize::from(self.n_hidden > 0) + n_notes)
    }

    /// `sample` draws a series' look rightwards from a point, [`SAMPLE`] pixels long.
    pub fn draw(&self, svg: &mut Svg, sample: impl Fn(&mut Svg, Style, Point)) {
        for (place, &(index, name)) in self.entries.iter().enumerate() {
            let x = MARGIN + self.column_width * (place % self.columns) as f64;
            let y = self.y(place / self.columns);
            svg.mark(&elide(name, 200), |svg| {
                sample(svg, Style(index), (x, y));
                let name = fitted(name, SMALL_SIZE, self.column_width - SWATCH);
                svg.text((x + SWATCH, y), Anchor::Start, SMALL_SIZE, &name).fill(Ink::Text);
            });
        }
        if self.n_hidden > 0 {
            let more = format!("and {} more series", grouped(self.n_hidden as u64));
            draw_note(svg, self.y(self.n_rows()), &more);
        }
    }
}

/// A line of the legend that names no series.
pub(crate) fn draw_note(svg: &mut Svg, y: f64, note: &str) {
    svg.text((MARGIN + SWATCH, y), Anchor::Start, SMALL_SIZE, note).fill(Ink::Muted);
}
