//! Measured beside ideal: for each outcome a hollow bar at its ideal probability, then a bar for each backend with
//! its 95% Wilson interval. The bars keep the legend's order, so that colour is not all that tells them apart.

use std::collections::BTreeMap;

use crate::histogram::{ShareAxis, draw_interval, draw_interval_key, wilson_interval};
use crate::svg::{Anchor, MARGIN, Point, SMALL_SIZE, Svg, TEXT_SIZE};
use crate::text::{self, elide, fitted, grouped, percent};
use crate::theme::{Canvas, Ink};

const BAR_PITCH: f64 = 15.0;
const GAP: f64 = 10.0;
const LEGEND_PITCH: f64 = 18.0;
/// Shared among the outcomes, of which at least 4 and at most 16 are shown.
const MOST_BARS: usize = 48;
const INKS: [Ink; 5] = [Ink::Accent, Ink::Contrast, Ink::Green, Ink::Pink, Ink::Muted];

/// The key for shots whose outcomes are not given. They are counted with the rest.
pub const UNLISTED: &str = "other";

/// The outcomes that are likeliest, in theory or on any backend, in order of key, then one group for the rest.
///
/// `ideal` gives probabilities by key, and `measured` each backend's name with all its counts by key.
pub fn comparison(
    ideal: &[(String, f64)],
    measured: &[(String, Vec<(String, u64)>)],
    canvas: impl Into<Canvas>,
) -> String {
    let Canvas { theme, width } = canvas.into();
    let totals: Vec<u64> =
        measured.iter().map(|(_, counts)| counts.iter().map(|(_, count)| count).sum()).collect();
    let (groups, n_keyed) = groups(ideal, measured, &totals);

    let most_digits = (0.35 * width / text::width("0", TEXT_SIZE)) as usize;
    let labels: Vec<String> = groups.iter().map(|(key, _)| elide(key, most_digits)).collect();
    let widest = labels.iter().map(|label| text::width(label, TEXT_SIZE)).fold(0.0, f64::max);
    let left = 2.0 * MARGIN + widest;
    let length = width - left - 2.0 * MARGIN - text::width("99.99%", SMALL_SIZE);
    let reach = |(_, group): &(&str, Group)| {
        let intervals = group.counts.iter().zip(&totals).map(|(&n, &shots)| estimate(n, shots).1.1);
        intervals.fold(group.ideal, f64::max)
    };
    let axis =
        ShareAxis::new(groups[..n_keyed].iter().map(reach).fold(0.0, f64::max), left, length);

    let pitch = BAR_PITCH * (measured.len() + 1) as f64 + GAP;
    let top = MARGIN + LEGEND_PITCH * (measured.len() + 1) as f64 + GAP;
    let bottom = top + pitch * groups.len() as f64;
    let name =
        format!("Measured beside ideal, for {} of the backends' outcomes", grouped(n_keyed as u64));
    let mut svg = Svg::new(theme, (width, bottom + 48.0), &name);
    draw_legend(&mut svg, measured, &totals, (left, width - MARGIN));
    axis.draw(&mut svg, top, bottom);

    for (row, ((key, group), label)) in groups.iter().zip(&labels).enumerate() {
        let start = top + pitch * row as f64;
        svg.text((left - MARGIN, start + pitch / 2.0), Anchor::End, TEXT_SIZE, label)
            .fill(Ink::Text);
        let y = |bar: usize| start + GAP / 2.0 + BAR_PITCH * (bar as f64 + 0.5);
        let draw = |svg: &mut Svg, bar: usize, share: f64| {
            draw_bar(svg, bar, (left, y(bar)), axis.x(share) - left);
            svg.text((width - MARGIN, y(bar)), Anchor::End, SMALL_SIZE, &percent(share))
                .fill(Ink::Muted);
            axis.draw_overrun(svg, share, y(bar));
        };
        let key = elide(key, 200);
        svg.mark(&format!("{key}, ideal: {}", percent(group.ideal)), |svg| {
            draw(svg, 0, group.ideal);
        });
        for (index, (&count, &shots)) in group.counts.iter().zip(&totals).enumerate() {
            let (share, (low, high)) = estimate(count, shots);
            let readout = format!(
                "{key}, {}: {} shots, {} (95% interval {} to {})",
                elide(&measured[index].0, 200),
                grouped(count),
                percent(share),
                percent(low),
                percent(high)
            );
            svg.mark(&readout, |svg| {
                draw(svg, index + 1, share);
                if axis.holds(high) {
                    draw_interval(svg, axis.x(low), axis.x(high), y(index + 1));
                }
            });
        }
    }
    draw_interval_key(&mut svg, (left, bottom + 36.0));
    svg.finish()
}

/// One outcome.
#[derive(Clone)]
struct Group {
    ideal: f64,
    /// One for each backend.
    counts: Vec<u64>,
}

/// The groups to draw, and how many of them come before the one for the rest.
fn groups<'a>(
    ideal: &'a [(String, f64)],
    measured: &'a [(String, Vec<(String, u64)>)],
    totals: &[u64],
) -> (Vec<(&'a str, Group)>, usize) {
    let empty = Group { ideal: 0.0, counts: vec![0; measured.len()] };
    let mut by_key: BTreeMap<&str, Group> = BTreeMap::new();
    for (key, probability) in ideal {
        by_key.entry(key).or_insert_with(|| empty.clone()).ideal += probability;
    }
    for (index, (_, counts)) in measured.iter().enumerate() {
        for (key, count) in counts {
            by_key.entry(key).or_insert_with(|| empty.clone()).counts[index] += count;
        }
    }
    by_key.remove(UNLISTED);
    let weight = |group: &Group| {
        let shares =
            group.counts.iter().zip(totals).map(|(&n, &shots)| n as f64 / shots.max(1) as f64);
        shares.fold(group.ideal, f64::max)
    };
    let mut groups: Vec<_> = by_key.into_iter().collect();
    groups.sort_by(|a, b| weight(&b.1).total_cmp(&weight(&a.1)));
    groups.truncate((MOST_BARS / (measured.len() + 1)).clamp(4, 16));
    groups.sort_by_key(|(key, _)| *key);

    let mut rest = Group { ideal: 1.0, counts: totals.to_vec() };
    for (_, group) in &groups {
        rest.ideal = (rest.ideal - group.ideal).max(0.0);
        for (left, count) in rest.counts.iter_mut().zip(&group.counts) {
            *left -= count;
        }
    }
    let n_keyed = groups.len();
    if weight(&rest) > 1e-9 {
        groups.push((UNLISTED, rest));
    }
    (groups, n_keyed)
}

/// The share of the shots, and its interval.
fn estimate(count: u64, shots: u64) -> (f64, (f64, f64)) {
    let shots = shots.max(1) as f64;
    (count as f64 / shots, wilson_interval(count as f64 / shots, shots))
}

/// Bar 0 is the ideal.
fn draw_bar(svg: &mut Svg, bar: usize, (x, y): Point, length: f64) {
    let mut rect = svg.rect((x, y - BAR_PITCH / 2.0 + 1.5), (length, BAR_PITCH - 3.0));
    match bar.checked_sub(1).map(|backend| INKS[backend % INKS.len()]) {
        None => rect.fill(Ink::Page).stroke(Ink::Text, 1.0),
        Some(ink) => rect.fill(ink).number("fill-opacity", 0.55).stroke(ink, 1.0),
    };
}

fn draw_legend(
    svg: &mut Svg,
    measured: &[(String, Vec<(String, u64)>)],
    totals: &[u64],
    (left, right): (f64, f64),
) {
    let room = right - left - 24.0;
    let names = measured.iter().zip(totals).map(|((name, _), &shots)| {
        let shots = format!(", {} shots", grouped(shots));
        fitted(name, SMALL_SIZE, (room - text::width(&shots, SMALL_SIZE)).max(0.6 * room)) + &shots
    });
    for (bar, name) in ["Ideal".to_owned()].into_iter().chain(names).enumerate() {
        let y = MARGIN + LEGEND_PITCH * (bar as f64 + 0.5);
        draw_bar(svg, bar, (left, y), 18.0);
        svg.text((left + 24.0, y), Anchor::Start, SMALL_SIZE, &name).fill(Ink::Text);
    }
}
