//! Counts as horizontal bars, which leave room for long keys. Each bar has its 95% Wilson interval and, where the
//! exact probability is known, a tick at it.

use std::cmp::Reverse;

use crate::axis::round_step;
use crate::svg::{Anchor, MARGIN, Point, Svg, TEXT_SIZE};
use crate::text::{self, abbreviate, grouped, percent};
use crate::theme::{Canvas, Ink};

const MOST_BARS: usize = 32;

/// One measured bit string.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<'a> {
    pub key: &'a str,
    pub count: u64,
    /// Its exact probability, if known.
    pub exact: Option<f64>,
}

/// The 32 most frequent outcomes in order of key, then one bar for the rest of the `shots`.
pub fn histogram(outcomes: &[Outcome], shots: u64, canvas: impl Into<Canvas>) -> String {
    bars(outcomes, shots, "shots", canvas.into())
}

/// How random values fell into at most 32 bins, in order of key. A bin's `exact` is its share of a fair source.
pub fn spread(bins: &[Outcome], canvas: impl Into<Canvas>) -> String {
    bars(bins, bins.iter().map(|bin| bin.count).sum(), "values", canvas.into())
}

/// `noun` says what was counted.
fn bars(outcomes: &[Outcome], shots: u64, noun: &str, Canvas { theme, width }: Canvas) -> String {
    let mut shown = most_frequent(outcomes);
    let n_keyed = shown.len();
    let rest = shots.saturating_sub(shown.iter().map(|outcome| outcome.count).sum());
    if rest > 0 {
        shown.push(Outcome { key: "other", count: rest, exact: None });
    }
    let most_digits = (0.4 * width / text::width("0", TEXT_SIZE)) as usize;
    let bars: Vec<Bar> =
        shown.iter().map(|&outcome| Bar::new(outcome, shots, most_digits)).collect();

    let widest = |text: for<'a> fn(&'a Bar) -> &'a str| {
        bars.iter().map(|bar| text::width(text(bar), TEXT_SIZE)).fold(0.0, f64::max)
    };
    let left = 2.0 * MARGIN + widest(|bar| &bar.label);
    let counts_end = width - 2.0 * MARGIN - widest(|bar| &bar.percentage);
    let length = (counts_end - widest(|bar| &bar.count) - 1.5 * MARGIN - left).max(MARGIN);
    // The rest may be nearly all the shots, and would leave the other bars too short to see.
    let highest = bars[..n_keyed]
        .iter()
        .map(|bar| bar.interval.1.max(bar.outcome.exact.unwrap_or(0.0)))
        .fold(0.0, f64::max);
    let axis = ShareAxis::new(highest, left, length);

    let pitch = if bars.len() <= 8 { 32.0 } else { 22.0 };
    let bottom = MARGIN + pitch * bars.len() as f64;
    let name = format!(
        "Histogram of {} {noun} over {} outcomes",
        grouped(shots),
        grouped(outcomes.len() as u64)
    );
    let mut svg = Svg::new(theme, (width, bottom + 48.0), &name);

    axis.draw(&mut svg, MARGIN, bottom);
    for (row, bar) in bars.iter().enumerate() {
        let y = MARGIN + pitch * (row as f64 + 0.5);
        let half = pitch / 2.0 - 4.0;
        svg.mark(&bar.readout(noun), |svg| {
            svg.text((left - MARGIN, y), Anchor::End, TEXT_SIZE, &bar.label).fill(Ink::Text);
            let ink = if row < n_keyed { Ink::Accent } else { Ink::Muted };
            svg.rect((left, y - half), (axis.x(bar.share) - left, 2.0 * half))
                .fill(ink)
                .number("fill-opacity", 0.45)
                .stroke(ink, 1.0);
            if axis.holds(bar.interval.1) {
                draw_interval(svg, axis.x(bar.interval.0), axis.x(bar.interval.1), y);
            }
            axis.draw_overrun(svg, bar.share, y);
            if let Some(exact) = bar.outcome.exact {
                draw_tick(svg, axis.x(exact), y, half + 3.0);
            }
            svg.text((counts_end, y), Anchor::End, TEXT_SIZE, &bar.count).fill(Ink::Text);
            svg.text((width - MARGIN, y), Anchor::End, TEXT_SIZE, &bar.percentage).fill(Ink::Muted);
        });
    }
    draw_legend(&mut svg, bottom + 36.0, outcomes.iter().any(|outcome| outcome.exact.is_some()));
    svg.finish()
}

/// Percentages from 0, rightwards.
pub(crate) struct ShareAxis {
    left: f64,
    length: f64,
    step: f64,
    end: f64,
}

impl ShareAxis {
    /// It ends at the first round share that reaches `highest`.
    pub fn new(highest: f64, left: f64, length: f64) -> Self {
        let highest = highest.max(1e-6);
        let step = round_step(highest * 64.0 / length).min(1.0);
        Self { left, length, step, end: ((highest / step - 1e-9).ceil() * step).min(1.0) }
    }

    pub fn x(&self, share: f64) -> f64 {
        self.left + self.length * (share / self.end).min(1.0)
    }

    pub fn holds(&self, share: f64) -> bool {
        share <= self.end + 1e-9
    }

    pub fn draw(&self, svg: &mut Svg, top: f64, bottom: f64) {
        let decimals = (-(100.0 * self.step).log10() - 1e-9).ceil() as usize;
        for line in 0..=(self.end / self.step + 1e-9) as u32 {
            let share = f64::from(line) * self.step;
            let (x, label) = (self.x(share), format!("{:.decimals$}%", 100.0 * share));
            svg.line((x, top), (x, bottom)).stroke(Ink::Rule, 1.0);
            svg.text((x, bottom + 12.0), Anchor::Middle, 11.0, &label).fill(Ink::Muted);
        }
    }

    /// Says so if the bar at `y` was cut short.
    pub fn draw_overrun(&self, svg: &mut Svg, share: f64, y: f64) {
        if !self.holds(share) {
            svg.text((self.x(share) - 4.0, y), Anchor::End, 11.0, "off the scale »")
                .fill(Ink::Text);
        }
    }
}

struct Bar<'a> {
    outcome: Outcome<'a>,
    share: f64,
    interval: (f64, f64),
    label: String,
    count: String,
    percentage: String,
}

impl<'a> Bar<'a> {
    fn new(outcome: Outcome<'a>, shots: u64, most_digits: usize) -> Self {
        let shots = shots.max(outcome.count).max(1) as f64;
        let share = outcome.count as f64 / shots;
        Self {
            outcome,
            share,
            interval: wilson_interval(share, shots),
            label: abbreviate(outcome.key, most_digits),
            count: grouped(outcome.count),
            percentage: percent(share),
        }
    }

    fn readout(&self, noun: &str) -> String {
        let (low, high) = (percent(self.interval.0), percent(self.interval.1));
        let exact = self
            .outcome
            .exact
            .map(|exact| format!("; exact {}", percent(exact)))
            .unwrap_or_default();
        let key = abbreviate(self.outcome.key, 200);
        format!(
            "{key}: {} {noun}, {} (95% interval {low} to {high}){exact}",
            self.count, self.percentage
        )
    }
}

fn most_frequent<'a>(outcomes: &[Outcome<'a>]) -> Vec<Outcome<'a>> {
    let mut shown = outcomes.to_vec();
    if shown.len() > MOST_BARS {
        shown
            .select_nth_unstable_by_key(MOST_BARS, |outcome| (Reverse(outcome.count), outcome.key));
        shown.truncate(MOST_BARS);
    }
    shown.sort_by_key(|outcome| outcome.key);
    shown
}

/// Unlike the normal approximation, it stays inside [0, 1] and does not vanish at either end.
pub(crate) fn wilson_interval(share: f64, shots: f64) -> (f64, f64) {
    const Z: f64 = 1.959_964;
    let pull = Z * Z / shots;
    let centre = (share + pull / 2.0) / (1.0 + pull);
    let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt() / (1.0 + pull);
    ((centre - reach).max(0.0), (centre + reach).min(1.0))
}

pub(crate) fn draw_interval(svg: &mut Svg, low: f64, high: f64, y: f64) {
    let ends =
        [(low, y - 3.0), (low, y + 3.0), (low, y), (high, y), (high, y - 3.0), (high, y + 3.0)];
    svg.polyline(ends).stroke(Ink::Text, 1.25);
}

fn draw_tick(svg: &mut Svg, x: f64, y: f64, reach: f64) {
    svg.line((x, y - reach), (x, y + reach)).stroke(Ink::Contrast, 2.5);
}

pub(crate) fn draw_interval_key(svg: &mut Svg, (x, y): Point) {
    draw_interval(svg, x, x + 18.0, y);
    svg.text((x + 24.0, y), Anchor::Start, 11.0, "95% interval").fill(Ink::Muted);
}

fn draw_legend(svg: &mut Svg, y: f64, with_exact: bool) {
    draw_interval_key(svg, (MARGIN, y));
    if with_exact {
        draw_tick(svg, 128.0, y, 7.0);
        svg.text((136.0, y), Anchor::Start, 11.0, "exact probability").fill(Ink::Muted);
    }
}
