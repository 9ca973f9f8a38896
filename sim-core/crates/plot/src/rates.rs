//! Error rates on a log scale. Each series is a line in a band of likelihood regions, and a point with
//! no errors is an arrow down from its upper bound.

use std::f64::consts::TAU;

use crate::axis::Axis;
use crate::svg::{Anchor, MARGIN, Point, SMALL_SIZE, Svg, TEXT_SIZE};
use crate::text::{self, elide, fitted, grouped, significant};
use crate::theme::{Canvas, Ink};

const LEFT: f64 = 54.0;
const TOP: f64 = 30.0;
const ARROW: f64 = 16.0;
const LEGEND_PITCH: f64 = 18.0;
/// The width of a legend entry before its text.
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

#[derive(Clone, Debug)]
pub struct RatePlot {
    /// With none, the points stand side by side and x is only their place.
    pub x_title: Option<String>,
    pub y_title: String,
    /// The likelihood factor that the regions stand for.
    pub factor: f64,
    pub series: Vec<RateSeries>,
}

#[derive(Clone, Debug)]
pub struct RateSeries {
    pub name: String,
    /// In ascending order of x.
    pub points: Vec<RatePoint>,
}

#[derive(Clone, Copy, Debug)]
pub struct RatePoint {
    pub x: f64,
    pub best: f64,
    pub low: f64,
    pub high: f64,
    pub errors: u64,
    pub shots: u64,
}

/// The x axis is logarithmic, except for small whole numbers such as distances.
pub fn rates(plot: &RatePlot, canvas: impl Into<Canvas>) -> String {
    let Canvas { theme, width } = canvas.into();
    let bottom = TOP + (0.55 * width).clamp(230.0, 380.0);
    let legend = Legend::new(plot, width, bottom + 54.0);
    let name = format!("{}, {} series", plot.y_title, plot.series.len());
    let mut svg = Svg::new(theme, (width, legend.bottom()), &name);
    let right = width - 2.0 * MARGIN;
    let middle = f64::midpoint(LEFT, right);

    let y_title = fitted(&plot.y_title, TEXT_SIZE, right);
    svg.text((MARGIN, TOP / 2.0), Anchor::Start, TEXT_SIZE, &y_title).fill(Ink::Text);
    svg.rect((LEFT, TOP), (right - LEFT, bottom - TOP)).stroke(Ink::Muted, 1.0);
    if let Some(title) = &plot.x_title {
        let title = fitted(title, TEXT_SIZE, right - LEFT);
        svg.text((middle, bottom + 31.0), Anchor::Middle, TEXT_SIZE, &title).fill(Ink::Text);
    }
    if plot.points().next().is_none() {
        let centre = (middle, f64::midpoint(TOP, bottom));
        svg.text(centre, Anchor::Middle, TEXT_SIZE, "No shots to show").fill(Ink::Muted);
        return svg.finish();
    }
    let (x, x_ticks) = plot.x_axis((LEFT, right));
    // The room at the foot is for the arrows.
    let ends = plot.points().flat_map(|point| [point.low, point.high]).filter(|&end| end > 0.0);
    let foot = if plot.has_bounds() { ARROW } else { 0.0 };
    let y = Axis::around(ends, true, (bottom - foot, TOP));
    for tick in x_ticks {
        let (at, label) = (x.pixel(tick), significant(tick, 8));
        svg.line((at, TOP), (at, bottom)).stroke(Ink::Rule, 1.0);
        svg.text((at, bottom + 12.0), Anchor::Middle, SMALL_SIZE, &label).fill(Ink::Muted);
    }
    for tick in y.ticks(24.0).into_iter().filter(|&tick| tick <= 1.0) {
        let (at, label) = (y.pixel(tick), significant(tick, 2));
        svg.line((LEFT, at), (right, at)).stroke(Ink::Rule, 1.0);
        svg.text((LEFT - 5.0, at), Anchor::End, SMALL_SIZE, &label).fill(Ink::Muted);
    }
    let place = |point: &RatePoint, rate: f64| (x.pixel(point.x), y.pixel(rate));
    for (index, series) in plot.series.iter().enumerate() {
        Style(index).draw_curve(&mut svg, &series.points, place);
    }
    for (index, series) in plot.series.iter().enumerate() {
        for point in &series.points {
            svg.mark(&plot.readout(series, point), |svg| {
                Style(index).draw_point(svg, point, place);
            });
        }
    }
    legend.draw(&mut svg);
    svg.finish()
}

impl RatePlot {
    fn points(&self) -> impl Iterator<Item = &RatePoint> {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn has_bounds(&self) -> bool {
        self.points().any(|point| point.errors == 0)
    }

    /// The scale and its ticks, which are the sampled values themselves if those have room.
    fn x_axis(&self, pixels: (f64, f64)) -> (Axis, Vec<f64>) {
        let mut xs: Vec<f64> = self.points().map(|point| point.x).collect();
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        if self.x_title.is_none() {
            let places = [xs[0] - 0.5, xs[xs.len() - 1] + 0.5];
            return (Axis::around(places.into_iter(), false, pixels), Vec::new());
        }
        let are_counts = xs.iter().all(|x| x.fract() == 0.0 && *x <= 100.0 * xs[0]);
        let axis = Axis::around(xs.iter().copied(), xs[0] > 0.0 && !are_counts, pixels);
        let label_width = |x: &f64| text::width(&significant(*x, 8), SMALL_SIZE);
        let gap = xs.iter().map(label_width).fold(0.0, f64::max) + MARGIN;
        let ticks = if gap < 56.0 && axis.has_room(&xs, gap) { xs } else { axis.ticks(48.0) };
        (axis, ticks)
    }

    fn readout(&self, series: &RateSeries, point: &RatePoint) -> String {
        let name = Some(elide(&series.name, 200)).filter(|name| !name.is_empty());
        let x = self
            .x_title
            .as_ref()
            .map(|x| format!("{} = {}", elide(x, 60), significant(point.x, 8)));
        let [best, low, high] =
            [point.best, point.low, point.high].map(|rate| significant(rate, 3));
        let rate = match point.errors {
            0 => format!("at most {high}"),
            _ => format!("{best} (likelihood region {low} to {high})"),
        };
        let counts =
            format!("{} errors in {} kept shots", grouped(point.errors), grouped(point.shots));
        [name, x, Some(rate), Some(counts)].into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

/// The look of the series with this index.
#[derive(Clone, Copy)]
struct Style(usize);

impl Style {
    fn ink(self) -> Ink {
        INKS[self.0 % INKS.len()]
    }

    fn draw_line(self, svg: &mut Svg, points: impl IntoIterator<Item = Point>) {
        let dashes = DASHES[self.0 % DASHES.len()];
        svg.polyline(points).stroke(self.ink(), 1.5).set("stroke-dasharray", dashes);
    }

    fn draw_marker(self, svg: &mut Svg, (x, y): Point, inside: Ink) {
        let (corners, turn, radii) = MARKERS[self.0 % MARKERS.len()];
        let outline = (0..=corners).map(|corner| {
            let (sin, cos) = (TAU * (turn + f64::from(corner) / f64::from(corners))).sin_cos();
            let radius = radii[corner as usize % 2];
            (x + radius * sin, y - radius * cos)
        });
        svg.polyline(outline).fill(inside).stroke(self.ink(), 1.0);
    }

    /// No line runs to or past a point without errors, whose rate is not known.
    fn draw_curve(
        self,
        svg: &mut Svg,
        points: &[RatePoint],
        place: impl Fn(&RatePoint, f64) -> Point,
    ) {
        for run in points.split(|point| point.errors == 0).filter(|run| run.len() > 1) {
            let upper = run.iter().map(|point| place(point, point.high));
            let lower = run.iter().rev().map(|point| place(point, point.low));
            svg.polyline(upper.chain(lower)).fill(self.ink()).number("fill-opacity", 0.16);
            self.draw_line(svg, run.iter().map(|point| place(point, point.best)));
        }
    }

    fn draw_point(
        self,
        svg: &mut Svg,
        point: &RatePoint,
        place: impl Fn(&RatePoint, f64) -> Point,
    ) {
        let top = place(point, point.high);
        if point.errors == 0 {
            draw_arrow(svg, top, ARROW, self.ink());
            self.draw_marker(svg, top, Ink::Page);
        } else {
            svg.line(top, place(point, point.low)).stroke(self.ink(), 1.0);
            self.draw_marker(svg, place(point, point.best), self.ink());
        }
    }
}

fn draw_arrow(svg: &mut Svg, (x, y): Point, length: f64, ink: Ink) {
    let tip = (x, y + length);
    svg.polyline([(x, y), tip, (x - 3.5, tip.1 - 5.0), tip, (x + 3.5, tip.1 - 5.0)])
        .stroke(ink, 1.25);
}

/// The series' names in columns, then what the bands and the arrows mean.
struct Legend<'a> {
    plot: &'a RatePlot,
    /// Each named series that is shown, with its index.
    entries: Vec<(usize, &'a str)>,
    n_hidden: usize,
    columns: usize,
    column_width: f64,
    top: f64,
}

impl<'a> Legend<'a> {
    fn new(plot: &'a RatePlot, width: f64, top: f64) -> Self {
        let names = plot.series.iter().map(|series| series.name.as_str());
        let mut named = names.enumerate().filter(|(_, name)| !name.is_empty());
        let entries: Vec<_> = named.by_ref().take(MOST_IN_LEGEND).collect();
        let widest =
            entries.iter().map(|(_, name)| text::width(name, SMALL_SIZE)).fold(0.0, f64::max);
        let room = width - 2.0 * MARGIN;
        let column_width = (SWATCH + widest + 2.0 * MARGIN).min(room);
        let columns = (room / column_width) as usize;
        Self { plot, entries, n_hidden: named.count(), columns, column_width, top }
    }

    fn n_rows(&self) -> usize {
        self.entries.len().div_ceil(self.columns)
    }

    fn y(&self, row: usize) -> f64 {
        self.top + LEGEND_PITCH * row as f64
    }

    fn bottom(&self) -> f64 {
        self.y(self.n_rows()
            + usize::from(self.n_hidden > 0)
            + 1
            + usize::from(self.plot.has_bounds()))
    }

    fn draw(&self, svg: &mut Svg) {
        for (place, &(index, name)) in self.entries.iter().enumerate() {
            let x = MARGIN + self.column_width * (place % self.columns) as f64;
            let (y, style) = (self.y(place / self.columns), Style(index));
            svg.mark(&elide(name, 200), |svg| {
                style.draw_line(svg, [(x, y), (x + 34.0, y)]);
                style.draw_marker(svg, (x + 17.0, y), style.ink());
                let name = fitted(name, SMALL_SIZE, self.column_width - SWATCH);
                svg.text((x + SWATCH, y), Anchor::Start, SMALL_SIZE, &name).fill(Ink::Text);
            });
        }
        let mut row = self.n_rows();
        let mut note = |svg: &mut Svg, text: &str| {
            let y = self.y(row);
            svg.text((MARGIN + SWATCH, y), Anchor::Start, SMALL_SIZE, text).fill(Ink::Muted);
            row += 1;
            y
        };
        if self.n_hidden > 0 {
            note(svg, &format!("and {} more series", grouped(self.n_hidden as u64)));
        }
        let y =
            note(svg, &format!("likelihood region, factor {}", significant(self.plot.factor, 4)));
        svg.rect((MARGIN, y - 5.0), (34.0, 10.0)).fill(Ink::Muted).number("fill-opacity", 0.25);
        if self.plot.has_bounds() {
            let y = note(svg, "no errors seen: an upper bound");
            draw_arrow(svg, (MARGIN + 17.0, y - 6.0), 12.0, Ink::Muted);
        }
    }
}
