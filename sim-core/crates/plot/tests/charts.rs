//! The figures of error rates and of lines, parsed as XML and measured.

#![cfg(test)]

use std::collections::BTreeSet;

use ketlab_plot::{
    Callout, Level, LinePlot, LineSeries, RatePlot, RatePoint, RateSeries, Theme, Trace, lines,
    rates,
};
use roxmltree::{Document, Node};

fn point(x: f64, best: f64) -> RatePoint {
    let (low, high) = (best / 2.0, (2.0 * best).max(7e-6));
    RatePoint { x, best, low, high, errors: (best * 1e6).round() as u64, shots: 1_000_000 }
}

fn plot(series: impl IntoIterator<Item = (String, Vec<RatePoint>)>) -> RatePlot {
    let series = series.into_iter().map(|(name, points)| RateSeries { name, points }).collect();
    RatePlot { x_title: Some("x".into()), y_title: "rate".into(), factor: 1000.0, series }
}

/// The titles that read out a point.
fn readouts<'a>(figure: &'a Document) -> impl Iterator<Item = Node<'a, 'a>> {
    let titles = figure.descendants().filter(|node| node.has_tag_name("title"));
    titles.filter(|title| title.text().is_some_and(|text| text.ends_with("kept shots")))
}

#[test]
fn equal_ratios_are_equally_far_apart_and_so_are_distances() {
    for xs in [[0.001, 0.003, 0.009], [3.0, 5.0, 7.0]] {
        let points = xs.into_iter().zip([1e-2, 1e-3, 1e-4]).map(|(x, best)| point(x, best));
        let svg = rates(&plot([("a".into(), points.collect())]), Theme::Light);
        let figure = Document::parse(&svg).unwrap();
        for attribute in ["x1", "y1", "y2"] {
            let bars = readouts(&figure).map(|title| title.next_sibling().unwrap());
            let at: Vec<f64> =
                bars.map(|bar| bar.attribute(attribute).unwrap().parse().unwrap()).collect();
            assert!(at[1] - at[0] > 50.0 && (at[2] - 2.0 * at[1] + at[0]).abs() < 0.03, "{at:?}");
        }
    }
}

#[test]
fn no_errors_read_as_an_upper_bound() {
    let svg = rates(&plot([(String::new(), vec![point(3.0, 0.0)])]), Theme::Page);
    let figure = Document::parse(&svg).unwrap();
    let texts: Vec<_> = readouts(&figure).filter_map(|title| title.text()).collect();
    assert_eq!(texts, ["x = 3; at most 7e-6; 0 errors in 1,000,000 kept shots"]);
    assert!(svg.contains("an upper bound"));
    assert!(rates(&plot([]), Theme::Page).contains("No shots to show"));
}

#[test]
fn dozens_of_series_each_look_different_and_their_names_stay_text() {
    let name = |index| format!("</title><script>&\"\0{index}{}", "W".repeat(300));
    let series = (0..70).map(|index| (name(index), vec![point(0.1, 0.01), point(0.2, 0.02)]));
    let svg = rates(&plot(series), Theme::Light.within(300.0));
    let figure = Document::parse(&svg).unwrap();
    assert!(!figure.descendants().any(|node| node.has_tag_name("script")));
    assert!(svg.contains("and 10 more series") && !svg.contains("var("));
    let lines = figure.descendants().filter_map(|node| node.attribute("stroke-dasharray"));
    let markers =
        readouts(&figure).step_by(2).map(|title| title.parent().unwrap().last_child().unwrap());
    let looks =
        markers.zip(lines).map(|(at, dash)| (at.attribute("fill"), at.attribute("points"), dash));
    assert_eq!(looks.collect::<BTreeSet<_>>().len(), 70);
}

#[test]
fn extreme_values_give_finite_places() {
    for xs in [[0.0, 5e-324], [-f64::MAX, f64::MAX], [5e-324, f64::MAX], [1e18, 1e18], [0.0, 0.0]] {
        let points = vec![point(xs[0], 1e-320), point(xs[1], 0.5)];
        let svg = rates(&plot([("a".into(), points)]), Theme::Light.within(0.0));
        assert!(!svg.contains("NaN") && !svg.contains("inf") && svg.len() < 20_000, "{xs:?}");
    }
}

fn line_plot(series: impl IntoIterator<Item = LineSeries>) -> LinePlot {
    let series = series.into_iter().collect();
    LinePlot { x_title: "t".into(), y_title: "v".into(), series, ..LinePlot::default() }
}

fn vertices(polyline: Node) -> Vec<(f64, f64)> {
    let pairs =
        polyline.attribute("points").unwrap().split(' ').map(|pair| pair.split_once(',').unwrap());
    pairs.map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap())).collect()
}

/// The vertices of each stretch of line outside the legend.
fn stretches(figure: &Document) -> Vec<Vec<(f64, f64)>> {
    let children = figure.root_element().children();
    children.filter(|node| node.has_attribute("stroke-dasharray")).map(vertices).collect()
}

/// The first shape of the mark that reads out `readout`.
fn shape<'a>(figure: &'a Document, readout: &str) -> Node<'a, 'a> {
    let title = figure.descendants().find(|node| node.text() == Some(readout));
    title.unwrap_or_else(|| panic!("no {readout}")).next_sibling().unwrap()
}

#[test]
fn lines_bars_levels_and_callouts_share_one_linear_scale() {
    let mut plot = line_plot([
        LineSeries::new("fit", Trace::Line, [(3.0, 0.0), (0.0, 3.0), (1.0, 2.0)]),
        LineSeries::new("seen", Trace::Markers, [(1.0, 1.0, 1.0)]),
    ]);
    plot.levels.push(Level { label: "ideal".into(), y: 3.0 });
    plot.callouts.push(Callout { label: "end".into(), at: (3.0, 0.0).into() });
    let svg = lines(&plot, Theme::Light);
    let figure = Document::parse(&svg).unwrap();
    let [a, b, c] = stretches(&figure)[0][..] else { panic!("{svg}") };
    assert!(b.0 - a.0 > 100.0 && b.1 - a.1 > 50.0);
    assert!(
        (c.0 - 3.0 * b.0 + 2.0 * a.0).abs() < 0.05 && (c.1 - 3.0 * b.1 + 2.0 * a.1).abs() < 0.05
    );
    let bar = vertices(shape(&figure, "seen: 1 ± 1 at t = 1"));
    assert_eq!((bar[0], bar[7]), ((b.0, c.1), b));
    let at =
        |readout, name| shape(&figure, readout).attribute(name).unwrap().parse::<f64>().unwrap();
    assert_eq!((at("ideal: 3", "y1"), at("end: 0 at t = 3", "cx")), (a.1, c.0));
}

#[test]
fn a_missing_value_breaks_a_line() {
    let ys = [1.0, 2.0, f64::NAN, 3.0, 4.0, 5.0, f64::INFINITY, 6.0];
    let points = (0..).map(f64::from).zip(ys);
    let svg = lines(&line_plot([LineSeries::new("", Trace::Line, points)]), Theme::Page);
    let figure = Document::parse(&svg).unwrap();
    assert_eq!(stretches(&figure).iter().map(Vec::len).collect::<Vec<_>>(), [2, 3]);
    assert!(svg.contains("v: 6 at t = 7"));
    let unknown = LineSeries::new("a", Trace::Joined, [(0.0, f64::NAN)]);
    assert!(lines(&line_plot([unknown]), Theme::Page).contains("No values to show"));
}

#[test]
fn a_long_series_makes_a_small_figure_that_keeps_its_spike() {
    let y = |i: i32| match i {
        54_321 => 9.0,
        _ if i % 2 == 0 => f64::NAN,
        _ => f64::from(i).sin(),
    };
    for trace in [Trace::Line, Trace::Markers, Trace::Joined] {
        let points = (0..100_000).map(|i| (f64::from(i), y(i)));
        let svg = lines(&line_plot([LineSeries::new("a", trace, points)]), Theme::Page);
        assert!(
            svg.len() < 250_000 && svg.contains("a: 9 at t = 54321"),
            "{trace:?}: {}",
            svg.len()
        );
    }
}

#[test]
fn any_values_and_names_make_a_sound_figure_of_lines() {
    let name = "</title><script>&\"\0".repeat(30);
    for [a, b] in [[0.0, 5e-324], [-f64::MAX, f64::MAX], [1e18, 1e18], [0.0, 0.0], [1.0, f64::NAN]]
    {
        let series = |trace| LineSeries::new(&name, trace, [(a, a, b), (b, b, a)]);
        let plot = LinePlot {
            x_title: name.clone(),
            y_title: name.clone(),
            series: vec![series(Trace::Line), series(Trace::Joined)],
            levels: vec![Level { label: name.clone(), y: b }],
            callouts: vec![Callout { label: name.clone(), at: (a, b).into() }],
        };
        let svg = lines(&plot, Theme::Light.within(0.0));
        assert!(
            !Document::parse(&svg).unwrap().descendants().any(|node| node.has_tag_name("script"))
        );
        assert!(!svg.contains("NaN") && !svg.contains("inf") && svg.len() < 20_000, "{a} {b}");
    }
}
