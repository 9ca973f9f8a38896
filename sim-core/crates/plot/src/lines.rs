//! Series of y against x on linear axes, with reference levels and labelled points.
//!
//! A figure's size is bounded by its pixels, not by its data: a line keeps the ends and the extremes of each column
//! of pixels, which looks the same, and of markers that crowd together only the first is drawn.

use std::collections::HashSet;

use crate::axis::Axis;
use crate::chart::{Frame, Legend, SAMPLE, Style};
use crate::svg::{Anchor, MARGIN, Point, SMALL_SIZE, Svg};
use crate::text::{self, elide, fitted, significant};
use crate::theme::{Canvas, Ink};

/// The most points of one series that get a marker and a readout.
const MOST_MARKS: usize = 500;
/// The height that a label takes above what it names.
const LABEL_ROOM: f64 = 14.0;

#[derive(Clone, Debug, Default)]
pub struct LinePlot {
    /// With its unit, as in "time (fs)".
    pub x_title: String,
    pub y_title: String,
    /// A series' colour, marker and dash follow from its place here. Later ones are drawn on top.
    pub series: Vec<LineSeries>,
    pub levels: Vec<Level>,
    pub callouts: Vec<Callout>,
}

#[derive(Clone, Debug)]
pub struct LineSeries {
    /// A series without one is left out of the legend.
    pub name: String,
    pub trace: Trace,
    /// In any order.
    pub points: Vec<LinePoint>,
}

/// How a series is drawn. A line shows its points' errors as a band, and markers show theirs as bars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trace {
    Line,
    Markers,
    /// A line, with markers while they have room.
    Joined,
}

#[derive(Clone, Copy, Debug)]
pub struct LinePoint {
    pub x: f64,
    /// One that is not finite is missing, and breaks the line.
    pub y: f64,
    /// How far the band or the bar reaches on either side; 0 for none.
    pub error: f64,
}

/// A dashed line across the figure at a value to compare with.
#[derive(Clone, Debug)]
pub struct Level {
    pub label: String,
    pub y: f64,
}

/// A ringed point with its label beside it.
#[derive(Clone, Debug)]
pub struct Callout {
    pub label: String,
    pub at: LinePoint,
}

impl LineSeries {
    /// `points` are `(x, y)`, `(x, y, error)` or [`LinePoint`]s.
    pub fn new(
        name: impl Into<String>,
        trace: Trace,
        points: impl IntoIterator<Item = impl Into<LinePoint>>,
    ) -> Self {
        Self { name: name.into(), trace, points: points.into_iter().map(Into::into).collect() }
    }
}

impl From<(f64, f64)> for LinePoint {
    fn from((x, y): (f64, f64)) -> Self {
        Self { x, y, error: 0.0 }
    }
}

impl From<(f64, f64, f64)> for LinePoint {
    fn from((x, y, error): (f64, f64, f64)) -> Self {
        Self { x, y, error }
    }
}

impl LinePoint {
    fn is_known(&self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }

    fn has_error(&self) -> bool {
        self.error > 0.0 && self.error.is_finite()
    }

    /// The lower and the upper end of its error.
    fn ends(&self) -> [f64; 2] {
        if self.has_error() { [self.y - self.error, self.y + self.error] } else { [self.y; 2] }
    }
}

pub fn lines(plot: &LinePlot, canvas: impl Into<Canvas>) -> String {
    let Canvas { theme, width } = canvas.into();
    let frame = Frame::new(width);
    let legend = Legend::new(plot.series.iter().map(|series| series.name.as_str()), frame);
    let name = format!("{} against {}", elide(&plot.y_title, 200), elide(&plot.x_title, 200));
    let mut svg = Svg::new(theme, (width, legend.below(0) - MARGIN), &name);
    if plot.points().next().is_none() {
        frame.draw(&mut svg, Some(&plot.x_title), &plot.y_title);
        frame.draw_notice(&mut svg, "No values to show");
        return svg.finish();
    }
    let chart = Chart::draw_axes(&mut svg, plot, frame);
    for level in plot.levels() {
        chart.draw_level(&mut svg, level);
    }
    for (index, series) in plot.series.iter().enumerate() {
        chart.draw_series(&mut svg, series, Style(index));
    }
    for callout in plot.callouts.iter().filter(|callout| callout.at.is_known()) {
        chart.draw_callout(&mut svg, callout);
    }
    legend.draw(&mut svg, |svg, style, (x, y)| {
        let series = &plot.series[style.0];
        if series.trace != Trace::Markers {
            style.draw_line(svg, [(x, y), (x + SAMPLE, y)]);
        }
        if chart.has_markers(series) {
            style.draw_marker(svg, (x + SAMPLE / 2.0, y), style.ink());
        }
    });
    svg.finish()
}

impl LinePlot {
    fn points(&self) -> impl Iterator<Item = &LinePoint> {
        let callouts = self.callouts.iter().map(|callout| &callout.at);
        let all = self.series.iter().flat_map(|series| &series.points).chain(callouts);
        all.filter(|point| point.is_known())
    }

    fn levels(&self) -> impl Iterator<Item = &Level> {
        self.levels.iter().filter(|level| level.y.is_finite())
    }
}

/// A plot and its scales.
struct Chart<'a> {
    plot: &'a LinePlot,
    frame: Frame,
    x: Axis,
    y: Axis,
}

impl<'a> Chart<'a> {
    fn draw_axes(svg: &mut Svg, plot: &'a LinePlot, mut frame: Frame) -> Self {
        let has_labels = !(plot.levels.is_empty() && plot.callouts.is_empty());
        let top = frame.top + if has_labels { LABEL_ROOM } else { 0.0 };
        let ys = plot.points().flat_map(LinePoint::ends).chain(plot.levels().map(|level| level.y));
        let y = Axis::around(ys, false, (frame.bottom, top));
        let y_ticks = labelled(&y.ticks(32.0));
        frame.left = (widest(&y_ticks) + MARGIN + 5.0).max(36.0);

        let x = Axis::around(plot.points().map(|point| point.x), false, (frame.left, frame.right));
        let gap = (widest(&labelled(&x.ticks(48.0))) + 2.0 * MARGIN).max(48.0);
        let mut x_ticks = x.ticks(gap);
        if plot.points().all(|point| point.x.fract() == 0.0) {
            x_ticks.retain(|tick| tick.fract() == 0.0);
        }
        for (tick, label) in labelled(&x_ticks) {
            let (at, reach) = (x.pixel(tick), text::width(&label, SMALL_SIZE) / 2.0);
            if (reach..=frame.right + 2.0 * MARGIN - reach).contains(&at) {
                frame.draw_x_tick(svg, at, &label);
            }
        }
        for (tick, label) in y_ticks {
            frame.draw_y_tick(svg, y.pixel(tick), &label);
        }
        frame.draw(svg, Some(&plot.x_title), &plot.y_title);
        Self { plot, frame, x, y }
    }

    fn place(&self, point: &LinePoint) -> Point {
        (self.x.pixel(point.x), self.y.pixel(point.y))
    }

    fn has_markers(&self, series: &LineSeries) -> bool {
        match series.trace {
            Trace::Line => false,
            Trace::Markers => true,
            Trace::Joined => {
                10.0 * series.points.len() as f64 <= self.frame.right - self.frame.left
            }
        }
    }

    fn draw_series(&self, svg: &mut Svg, series: &LineSeries, style: Style) {
        let mut points: Vec<_> = series.points.iter().filter(|point| point.x.is_finite()).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        let has_markers = self.has_markers(series);
        if series.trace != Trace::Markers {
            points = self.outline(&points);
            for run in points.split(|point| !point.is_known()) {
                self.draw_run(svg, run, style, !has_markers);
            }
        }
        points.retain(|point| point.is_known());
        for point in self.spaced(points) {
            svg.mark(&self.readout(&series.name, point), |svg| {
                if has_markers {
                    self.draw_bar(svg, point, style.ink());
                    style.draw_marker(svg, self.place(point), style.ink());
                } else {
                    svg.circle(self.place(point), 5.0).set("pointer-events", "all");
                }
            });
        }
    }

    /// Of each column of pixels, the first, lowest, highest and last point; or a missing one if it has no other.
    fn outline<'p>(&self, sorted: &[&'p LinePoint]) -> Vec<&'p LinePoint> {
        let column = |point: &LinePoint| self.x.pixel(point.x) as u32;
        let mut outline = Vec::new();
        for points in sorted.chunk_by(|a, b| column(a) == column(b)) {
            let known = || (0..points.len()).filter(|&index| points[index].is_known());
            let by_height = |&a: &usize, &b: &usize| points[a].y.total_cmp(&points[b].y);
            let picks = [
                known().next(),
                known().min_by(by_height),
                known().max_by(by_height),
                known().next_back(),
            ];
            let mut picks = picks.map(Option::unwrap_or_default).to_vec();
            picks.sort_unstable();
            picks.dedup();
            outline.extend(picks.into_iter().map(|index| points[index]));
        }
        outline
    }

    /// One point from each cell of the finest grid that leaves at most [`MOST_MARKS`].
    fn spaced<'p>(&self, mut points: Vec<&'p LinePoint>) -> Vec<&'p LinePoint> {
        let mut cell = 1.0;
        while points.len() > MOST_MARKS {
            let mut taken = HashSet::new();
            points.retain(|point| {
                let (x, y) = self.place(point);
                taken.insert(((x / cell) as u32, (y / cell) as u32))
            });
            cell *= 2.0;
        }
        points
    }

    /// A stretch of line without a gap. If it is `bare` of markers, it shows its errors and lone points itself.
    fn draw_run(&self, svg: &mut Svg, run: &[&LinePoint], style: Style, bare: bool) {
        if bare && run.iter().any(|point| point.has_error()) {
            let edge = |point: &LinePoint, end: usize| {
                (self.x.pixel(point.x), self.y.pixel(point.ends()[end]))
            };
            let lower = run.iter().rev().map(|point| edge(point, 0));
            style.draw_band(svg, run.iter().map(|point| edge(point, 1)).chain(lower));
        }
        match run {
            [lone] if bare => {
                svg.circle(self.place(lone), 1.5).fill(style.ink());
            }
            [] | [_] => {}
            _ => style.draw_line(svg, run.iter().map(|point| self.place(point))),
        }
    }

    fn draw_bar(&self, svg: &mut Svg, point: &LinePoint, ink: Ink) {
        if point.has_error() {
            let (x, [low, high]) =
                (self.x.pixel(point.x), point.ends().map(|end| self.y.pixel(end)));
            let cap = |y| [(x, y), (x - 3.0, y), (x + 3.0, y), (x, y)];
            svg.polyline(cap(low).into_iter().chain(cap(high))).stroke(ink, 1.0);
        }
    }

    fn draw_level(&self, svg: &mut Svg, level: &Level) {
        let (Frame { left, right, .. }, y) = (self.frame, self.y.pixel(level.y));
        svg.mark(&format!("{}: {}", elide(&level.label, 200), significant(level.y, 8)), |svg| {
            svg.line((left, y), (right, y)).stroke(Ink::Muted, 1.25).dashed();
            let label = fitted(&level.label, SMALL_SIZE, (right - left) / 2.0 - MARGIN);
            svg.text((right - 5.0, y - 9.0), Anchor::End, SMALL_SIZE, &label)
                .fill(Ink::Muted)
                .halo();
        });
    }

    fn draw_callout(&self, svg: &mut Svg, Callout { label, at }: &Callout) {
        let (x, y) = self.place(at);
        let (anchor, start, room) = if x < self.frame.middle() {
            (Anchor::Start, x + MARGIN, self.frame.right - x)
        } else {
            (Anchor::End, x - MARGIN, x - self.frame.left)
        };
        svg.mark(&self.readout(label, at), |svg| {
            self.draw_bar(svg, at, Ink::Text);
            svg.circle((x, y), 6.5).stroke(Ink::Text, 1.5).set("pointer-events", "all");
            let label = fitted(label, SMALL_SIZE, room - 2.0 * MARGIN);
            svg.text((start, y - 12.0), anchor, SMALL_SIZE, &label).fill(Ink::Text).halo();
        });
    }

    fn readout(&self, name: &str, point: &LinePoint) -> String {
        let name = if name.is_empty() { &self.plot.y_title } else { name };
        let error = if point.has_error() {
            format!(" ± {}", significant(point.error, 2))
        } else {
            String::new()
        };
        let (x, y) = (significant(point.x, 8), significant(point.y, 8));
        format!("{}: {y}{error} at {} = {x}", elide(name, 60), elide(&self.plot.x_title, 60))
    }
}

/// Evenly spaced ticks with their labels, which have the same number of decimals unless they need exponents.
fn labelled(ticks: &[f64]) -> Vec<(f64, String)> {
    let decimals = match ticks {
        [first, second, .., last] if first.abs().max(last.abs()) < 1e7 => {
            Some((-(second - first).log10() - 0.01).ceil().max(0.0) as usize).filter(|&n| n <= 6)
        }
        _ => None,
    };
    let label = |tick: f64| match decimals {
        Some(decimals) => format!("{tick:.decimals$}"),
        None => significant(tick, 10),
    };
    ticks.iter().map(|&tick| (tick, label(tick))).collect()
}

fn widest(ticks: &[(f64, String)]) -> f64 {
    ticks.iter().map(|(_, label)| text::width(label, SMALL_SIZE)).fold(0.0, f64::max)
}
