//! The figure of error rates, parsed as XML and measured.

use std::collections::BTreeSet;

use ketlab_plot::{RatePlot, RatePoint, RateSeries, Theme, rates};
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
