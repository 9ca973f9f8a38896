//! Error rates on a log scale. Each series is a line in a band of likelihood regions, and a point with
//! no errors is an arrow down from its upper bound.

use crate::axis::Axis;
use crate::chart::{Frame, Legend, SAMPLE, Style, draw_note};
use crate::svg::{MARGIN, Point, SMALL_SIZE, Svg};
use crate::text::{self, elide, grouped, significant};
use crate::theme::{Canvas, Ink};

const ARROW: f64 = 16.0;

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
    let frame = Frame::new(width);
    let legend = Legend::new(plot.series.iter().map(|series| series.name.as_str()), frame);
    let name = format!("{}, {} series", plot.y_title, plot.series.len());
    let height = legend.below(1 + usize::from(plot.has_bounds()));
    let mut svg = Svg::new(theme, (width, height), &name);
    frame.draw(&mut svg, plot.x_title.as_deref(), &plot.y_title);
    if plot.points().next().is_none() {
        frame.draw_notice(&mut svg, "No shots to show");
        return svg.finish();
    }
    let (x, x_ticks) = plot.x_axis((frame.left, frame.right));
    // The room at the foot is for the arrows.
    let ends = plot.points().flat_map(|point| [point.low, point.high]).filter(|&end| end > 0.0);
    let foot = if plot.has_bounds() { ARROW } else { 0.0 };
    let y = Axis::around(ends, true, (frame.bottom - foot, frame.top));
    for tick in x_ticks {
        frame.draw_x_tick(&mut svg, x.pixel(tick), &significant(tick, 8));
    }
    for tick in y.ticks(24.0).into_iter().filter(|&tick| tick <= 1.0) {
        frame.draw_y_tick(&mut svg, y.pixel(tick), &significant(tick, 2));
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
    plot.draw_legend(&mut svg, &legend);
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

    /// The series, then what the bands and the arrows mean.
    fn draw_legend(&self, svg: &mut Svg, legend: &Legend) {
        legend.draw(svg, |svg, style, (x, y)| {
            style.draw_line(svg, [(x, y), (x + SAMPLE, y)]);
            style.draw_marker(svg, (x + SAMPLE / 2.0, y), style.ink());
        });
        let y = legend.below(0);
        draw_note(svg, y, &format!("likelihood region, factor {}", significant(self.factor, 4)));
        svg.rect((MARGIN, y - 5.0), (SAMPLE, 10.0)).fill(Ink::Muted).number("fill-opacity", 0.25);
        if self.has_bounds() {
            let y = legend.below(1);
            draw_note(svg, y, "no errors seen: an upper bound");
            draw_arrow(svg, (MARGIN + SAMPLE / 2.0, y - 6.0), 12.0, Ink::Muted);
        }
    }
}

impl Style {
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
            self.draw_band(svg, upper.chain(lower));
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
