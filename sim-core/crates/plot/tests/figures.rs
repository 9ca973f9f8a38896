//! Each figure is parsed as XML, and its marks are measured against closed forms.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use ketlab_circuit::{
    BitRegister, Circuit, Coupler, Gate, GateOp, Instruction, Op, QubitQuality, Register, Span,
    Target,
};
use ketlab_plot::{
    Outcome, Theme, TooLarge, UNLISTED, abbreviate, amplitudes, bloch, circuit, comparison,
    coupling_map, density, entanglement, histogram, percent, qsphere,
};
use num_complex::Complex64;
use roxmltree::{Document, Node};

fn parse(svg: &str) -> Document<'_> {
    Document::parse(svg).expect("a figure is well-formed XML")
}

fn readouts<'a>(figure: &'a Document) -> Vec<&'a str> {
    figure
        .descendants()
        .filter(|node| node.has_tag_name("title"))
        .filter_map(|title| title.text())
        .collect()
}

/// The elements named `tag` in the mark whose readout begins with `readout`.
fn parts<'a>(figure: &'a Document, readout: &str, tag: &str) -> Vec<Node<'a, 'a>> {
    let is_it = |node: &Node| {
        node.has_tag_name("title") && node.text().is_some_and(|text| text.starts_with(readout))
    };
    let title = figure
        .descendants()
        .find(is_it)
        .unwrap_or_else(|| panic!("no {readout} in {:?}", readouts(figure)));
    title.next_siblings().filter(|node| node.has_tag_name(tag)).collect()
}

fn number(node: Node, attribute: &str) -> f64 {
    node.attribute(attribute).and_then(|value| value.parse().ok()).expect("a numeric attribute")
}

/// A line as (rightwards, upwards).
fn direction(line: Node) -> (f64, f64) {
    (number(line, "x2") - number(line, "x1"), number(line, "y1") - number(line, "y2"))
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 0.03, "found {found}, expected {expected}");
}

fn gate(name: &str, params: &[f64], qubits: &[usize]) -> Op {
    Op::Gate(GateOp::new(Gate::named(name).expect("a known gate"), params, qubits))
}

fn circuit_of(name: &str, size: usize, ops: impl IntoIterator<Item = Op>) -> Circuit {
    Circuit {
        qubit_registers: vec![Register { name: name.to_owned(), size }],
        bit_registers: vec![BitRegister { name: name.to_owned(), size, reported: true }],
        body: ops.into_iter().map(|op| Instruction { op, span: Span::default() }).collect(),
        ..Circuit::default()
    }
}

#[test]
fn bars_and_exact_ticks_share_one_scale() {
    let outcomes = [
        Outcome { key: "0", count: 20, exact: Some(0.25) },
        Outcome { key: "1", count: 80, exact: None },
    ];
    let svg = histogram(&outcomes, 100, Theme::Light);
    let figure = parse(&svg);
    let (short, long) = (parts(&figure, "0:", "rect")[0], parts(&figure, "1:", "rect")[0]);
    assert_near(4.0 * number(short, "width"), number(long, "width"));
    assert_near(
        number(parts(&figure, "0:", "line")[0], "x1") - number(short, "x"),
        1.25 * number(short, "width"),
    );
    // The roots of (0.2 - p)² = 1.96² p (1 - p) / 100.
    assert_eq!(
        readouts(&figure)[0],
        "0: 20 shots, 20.0% (95% interval 13.3% to 28.9%); exact 25.0%"
    );
}

#[test]
fn a_histogram_keeps_the_most_frequent_and_sums_the_rest() {
    let keys: Vec<String> = (0..100).map(|key| format!("{key:07b}")).collect();
    let outcomes: Vec<Outcome> =
        keys.iter().zip(1..).map(|(key, count)| Outcome { key, count, exact: None }).collect();
    let svg = histogram(&outcomes, 5050, Theme::Page);
    let figure = parse(&svg);
    let readouts = readouts(&figure);
    assert_eq!(readouts.len(), 33);
    assert!(readouts[0].starts_with("1000100: 69 shots"), "{readouts:?}");
    assert!(readouts[32].starts_with("other: 2,346 shots"), "68·69/2 are left: {readouts:?}");
    let length = |key| number(parts(&figure, key, "rect")[0], "width");
    assert!(length("other") < 2.0 * length("1100011"), "the rest must not set the scale");
}

#[test]
fn a_rare_outcome_never_reads_as_none_nor_a_common_one_as_all() {
    assert_eq!(
        [0.0, 2e-6, 0.5, 1.0 - 2e-6, 1.0].map(percent),
        ["0.0%", "0.0002%", "50.0%", "99.9998%", "100.0%"]
    );
}

#[test]
fn a_disc_has_the_area_of_its_probability_and_a_needle_at_its_phase() {
    let svg = amplitudes(
        2,
        &[(1, Complex64::new(0.0, 0.6)), (2, Complex64::new(-0.8, 0.0))],
        Theme::Light,
    );
    let figure = parse(&svg);
    let radius = |ket| number(parts(&figure, ket, "circle")[1], "r");
    assert_near(radius("|01⟩"), radius("|10⟩") * 0.6 / 0.8);
    assert_eq!(direction(parts(&figure, "|01⟩", "line")[0]), (0.0, 26.0));
    assert_near(direction(parts(&figure, "|10⟩", "line")[0]).0, -26.0);
}

#[test]
fn a_qsphere_ring_is_centred_on_the_axis_at_the_cosine_of_its_polar_angle() {
    let states: Vec<_> =
        (0..8).map(|index| (index, Complex64::new(0.125_f64.sqrt(), 0.0))).collect();
    let svg = qsphere(3, &states, Theme::Light);
    let figure = parse(&svg);
    let at = |ket, axis| number(parts(&figure, ket, "circle")[0], axis);
    let ring =
        |axis| ["|001⟩", "|010⟩", "|100⟩"].map(|ket| at(ket, axis)).iter().sum::<f64>() / 3.0;
    let (north, south) = (at("|000⟩", "cy"), at("|111⟩", "cy"));
    assert!(north < south);
    assert_near(ring("cx"), at("|000⟩", "cx"));
    // cos(π/3) is a half: a quarter of the way from pole to pole.
    assert_near(ring("cy"), north + (south - north) / 4.0);
}

#[test]
fn a_qsphere_labels_at_most_32_states() {
    let labels = |n_states: u64| {
        let states: Vec<_> = (0..n_states).map(|index| (index, Complex64::new(0.1, 0.0))).collect();
        let svg = qsphere(6, &states, Theme::Page);
        let is_ket = |node: &Node| {
            node.has_tag_name("text") && node.text().is_some_and(|text| text.starts_with('|'))
        };
        parse(&svg).descendants().filter(is_ket).count()
    };
    assert_eq!((labels(32), labels(33)), (32, 0));
}

#[test]
fn bloch_axes_are_a_right_handed_frame_seen_from_above() {
    let vectors = [
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [0.0, 0.0, 1.0],
        [0.0, 0.0, 0.0],
        [0.5, 0.5, FRAC_1_SQRT_2],
    ];
    let svg = bloch(&["x", "y", "z", "mixed", "pure"].map(String::from), &vectors, Theme::Light);
    let figure = parse(&svg);
    let [x, y, z] = ["x:", "y:", "z:"].map(|name| direction(parts(&figure, name, "line")[3]));
    let radius = number(parts(&figure, "x:", "circle")[0], "r");
    // The rows of an orthographic projection are orthonormal.
    assert_near(x.0.hypot(y.0).hypot(z.0), radius);
    assert_near(x.1.hypot(y.1).hypot(z.1), radius);
    assert_near((x.0 * x.1 + y.0 * y.1 + z.0 * z.1) / radius, 0.0);
    assert!(x.0 < 0.0 && x.1 < 0.0 && y.0 > 0.0 && z.1 > 0.0, "{x:?} {y:?} {z:?}");
    assert!(
        readouts(&figure)[3].ends_with("purity 0.500")
            && readouts(&figure)[4].ends_with("purity 1.000")
    );
}

#[test]
fn gates_share_a_column_only_if_their_wires_do_not_cross() {
    let ops = [gate("cx", &[], &[2, 0]), gate("rz", &[FRAC_PI_2], &[1]), gate("h", &[], &[3])];
    let svg = circuit(&circuit_of("q", 4, ops), Theme::Page).unwrap();
    let figure = parse(&svg);
    let dots = parts(&figure, "X, control q[2], target q[0]", "circle");
    assert_near(number(dots[0], "cy") - number(dots[1], "cy"), 2.0 * 48.0);
    assert_near(number(parts(&figure, "H", "text")[0], "x"), number(dots[0], "cx"));
    assert_near(number(parts(&figure, "RZ(π/2)", "text")[0], "x"), number(dots[0], "cx") + 48.0);
}

#[test]
fn a_region_follows_its_measurement_and_frames_only_its_body() {
    let source = "OPENQASM 3; include \"stdgates.inc\"; qubit[3] q; bit[2] c;
        h q[0]; c[0] = measure q[0]; if (c < 1) { negctrl @ x q[1], q[2]; } z q[2];";
    let svg = circuit(&ketlab_circuit::read(source).unwrap().circuit, Theme::Page).unwrap();
    let figure = parse(&svg);
    let frame = parts(&figure, "if c < 1", "rect")[0];
    let (left, right) = (number(frame, "x"), number(frame, "x") + number(frame, "width"));
    let meter = parts(&figure, "measure q[0] into c[0]", "rect")[0];
    let control = parts(&figure, "X, negative control q[1], target q[2]", "circle")[0];
    let after = parts(&figure, "Z", "rect")[0];
    assert!(
        [number(meter, "x"), left, number(control, "cx"), right, number(after, "x")].is_sorted()
    );
    assert!(number(frame, "y") > number(meter, "y") + 18.0, "it leaves out the wire of q[0]");
    assert_eq!(control.attribute("fill"), Some("var(--page)"), "a negative control is hollow");
}

#[test]
fn a_long_circuit_folds_in_a_picture_and_loses_no_gate() {
    let long = circuit_of("q", 2, vec![gate("cx", &[], &[0, 1]); 100]);
    let [page, picture] = [Theme::Page, Theme::Light].map(|theme| circuit(&long, theme).unwrap());
    assert!(number(parse(&page).root_element(), "width") > 4800.0);
    let picture = parse(&picture);
    let size = ["width", "height"].map(|side| number(picture.root_element(), side));
    assert!(size[0] < 1500.0);
    let dots: Vec<_> = picture.descendants().filter(|node| node.has_tag_name("circle")).collect();
    assert_eq!(dots.len(), 200);
    assert!(dots.iter().all(|&dot| number(dot, "cx") < size[0] && number(dot, "cy") < size[1]));
}

#[test]
fn a_diagram_past_a_limit_is_refused() {
    let hadamards = |qubits, count| circuit_of("q", qubits, vec![gate("h", &[], &[0]); count]);
    assert!(circuit(&hadamards(256, 5000), Theme::Page).is_ok());
    assert_eq!(circuit(&hadamards(257, 1), Theme::Page), Err(TooLarge::Wires(257)));
    assert_eq!(circuit(&hadamards(1, 5001), Theme::Page), Err(TooLarge::Symbols));
    assert!(matches!(circuit(&hadamards(256, 5000), Theme::Light), Err(TooLarge::Pixels(_))));
}

#[test]
fn hostile_names_stay_text() {
    let name = "\"><b>&'\u{1}";
    for svg in [
        circuit(&circuit_of(name, 1, [Op::Measure { qubit: 0, bit: 0 }]), Theme::Page).unwrap(),
        histogram(&[Outcome { key: name, count: 1, exact: None }], 1, Theme::Page),
        bloch(&[name.to_owned()], &[[0.0; 3]], Theme::Page),
    ] {
        let figure = parse(&svg);
        assert!(!figure.descendants().any(|node| node.has_tag_name("b")), "{svg}");
        assert!(readouts(&figure)[0].contains("\"><b>&'\u{FFFD}"), "{svg}");
    }
}

#[test]
fn figures_of_nothing_are_named_and_pictures_need_no_css() {
    for svg in [
        circuit(&Circuit::default(), Theme::Light).unwrap(),
        histogram(&[], 0, Theme::Light),
        amplitudes(0, &[], Theme::Light),
        qsphere(0, &[], Theme::Light),
        bloch(&[], &[], Theme::Light),
    ] {
        assert!(parse(&svg).root_element().has_attribute("aria-label"));
        assert!(["NaN", "inf", "var(", "oklch"].iter().all(|word| !svg.contains(word)), "{svg}");
    }
}

fn chip(n: usize, pairs: impl IntoIterator<Item = [usize; 2]>) -> Target {
    let both_ways =
        |[a, b]: [usize; 2]| [[a, b], [b, a]].map(|qubits| Coupler { qubits, error: 0.0 });
    Target {
        qubits: vec![QubitQuality::default(); n],
        gates: Vec::new(),
        couplers: pairs.into_iter().flat_map(both_ways).collect(),
    }
}

fn listed(n: usize, pairs: &str) -> Target {
    let pair = |pair: &str| {
        let (a, b) = pair.split_once('-').expect("two qubits");
        [a, b].map(|qubit| qubit.parse().expect("a number"))
    };
    chip(n, pairs.split_whitespace().map(pair))
}

/// Eight rows of 16 qubits, with four bridges between each row and the next.
fn heavy_hex() -> Target {
    let rows = (0..8).flat_map(|row| (0..15).map(move |at| [20 * row + at, 20 * row + at + 1]));
    let bridges = (0..7).flat_map(|row| (0..4).map(move |at| (row, at))).flat_map(|(row, at)| {
        let (above, bridge) = (20 * row + 4 * at + 3 - 2 * (row % 2), 20 * row + 16 + at);
        [[above, bridge], [bridge, above + 20]]
    });
    chip(156, rows.chain(bridges))
}

fn qubit_centres(figure: &Document) -> Vec<Complex64> {
    let is_qubit = |node: &Node| node.text().is_some_and(|text| text.starts_with("Qubit "));
    let titles = figure.descendants().filter(|node| node.has_tag_name("title")).filter(is_qubit);
    let circles = titles.filter_map(|title| title.next_sibling());
    circles.map(|circle| Complex64::new(number(circle, "cx"), number(circle, "cy"))).collect()
}

#[test]
fn a_coupling_map_puts_coupled_qubits_nearest_and_stays_inside_its_frame() {
    let tuna_17 = "0-1 0-2 1-4 2-4 2-5 3-5 3-6 4-7 4-8 5-8 5-9 6-9 7-10 7-11 8-11 8-12 9-12 10-13 11-13 11-14 \
                   12-14 12-15 14-16 15-16";
    let chips = [
        listed(2, "0-1"),
        listed(5, "0-2 1-2 2-3 2-4"),
        listed(6, "0-1 1-2 3-4"),
        listed(9, "0-1 0-2 1-3 1-4 2-4 2-5 3-6 4-6 4-7 5-7 6-8 7-8"),
        listed(17, tuna_17),
        chip(10, (0..10).flat_map(|a| (0..a).map(move |b| [a, b]))),
        heavy_hex(),
    ];
    for (target, width) in chips.iter().flat_map(|target| [(target, 340.0), (target, 760.0)]) {
        let svg = coupling_map(target, &[], Theme::Light.within(width));
        let figure = parse(&svg);
        let (centres, n) = (qubit_centres(&figure), target.qubits.len());
        assert_eq!(centres.len(), n);
        let height = number(figure.root_element(), "height");
        assert!(
            centres
                .iter()
                .all(|at| (10.0..width - 10.0).contains(&at.re) && (10.0..height).contains(&at.im))
        );
        let gap = |[a, b]: [usize; 2]| (centres[a] - centres[b]).norm();
        let longest = target.couplers.iter().map(|coupler| gap(coupler.qubits)).fold(0.0, f64::max);
        for pair in (0..n).flat_map(|a| (0..a).map(move |b| [a, b])) {
            let is_coupled = target.couplers.iter().any(|coupler| coupler.qubits == pair);
            let least = if is_coupled { 16.0 } else { longest };
            assert!(gap(pair) > least, "{pair:?} of {n} are {} apart at {width}", gap(pair));
        }
    }
    for n in [0, 1, 3] {
        assert_eq!(qubit_centres(&parse(&coupling_map(&chip(n, []), &[7], Theme::Page))).len(), n);
    }
}

#[test]
fn a_coupling_map_tells_errors_dead_couplers_and_qubits_in_use() {
    let mut target = listed(4, "0-1 1-2 2-3 3-9");
    for (coupler, error) in target.couplers.iter_mut().zip([0.002, 0.002, 1.0, 1.0, 1.0, 0.05]) {
        coupler.error = error;
    }
    target.qubits[1].readout_error = [0.01, 0.03];
    let svg = coupling_map(&target, &[1], Theme::Light);
    let figure = parse(&svg);
    let expected = [
        "Coupler 0–1; gate error 0.2%",
        "Coupler 2–3; gate error 5%",
        "Qubit 0",
        "Qubit 1; in use; readout error 2%",
        "Qubit 2",
        "Qubit 3",
        "Coupler 1–2; dead",
    ];
    assert_eq!(readouts(&figure), expected);
    let shade = |coupler| parts(&figure, coupler, "line")[1].attribute("stroke");
    assert_eq!([shade("Coupler 0"), shade("Coupler 2")], [Some("#00224E"), Some("#FEE838")]);
    assert_eq!([0, 1].map(|q| parts(&figure, &format!("Qubit {q}"), "circle").len()), [1, 2]);
}

#[test]
fn a_comparison_scales_each_backend_by_its_own_shots_and_gathers_the_rest() {
    let ideal = [("00000".to_owned(), 0.5), ("11111".to_owned(), 0.5)];
    let listed =
        (0..32).filter(|key| !(20..30).contains(key)).map(|key| (format!("{key:05b}"), 10));
    let spread = listed.chain([(UNLISTED.to_owned(), 100)]).collect();
    let sharp = vec![("00000".to_owned(), 25), ("11111".to_owned(), 75)];
    let measured = [("<a>".to_owned(), sharp), ("b".to_owned(), spread)];
    let svg = comparison(&ideal, &measured, Theme::Light);
    let figure = parse(&svg);
    let length = |readout| number(parts(&figure, readout, "rect")[0], "width");
    assert_near(length("00000, <a>"), length("00000, ideal") / 2.0);
    assert_near(length("11111, b"), length("11111, ideal") / 16.0);
    assert_near(length("other, b: 160 shots"), length("11111, ideal"));
    assert_near(length("other, ideal"), 0.0);
    let wilson = "00000, <a>: 25 shots, 25.0% (95% interval 17.5% to 34.3%)";
    assert!(readouts(&figure).contains(&wilson), "{:?}", readouts(&figure));
    parse(&comparison(&[], &[("none".to_owned(), Vec::new())], Theme::Page));
}

#[test]
fn a_density_matrix_has_shades_for_magnitudes_and_needles_for_phases() {
    let (mut re, mut im) = (vec![vec![0.0; 4]; 4], vec![vec![0.0; 4]; 4]);
    (re[0][0], re[3][3], im[0][3], im[3][0]) = (0.5, 0.5, -0.25, 0.25);
    let svg = density(&re, &im, Theme::Light);
    let figure = parse(&svg);
    let cell = |entry| parts(&figure, entry, "rect")[0];
    let (corner, below) = (cell("⟨00|ρ|11⟩ = 0.000 - 0.250i"), cell("⟨11|ρ|00⟩"));
    assert!(number(corner, "x") > number(below, "x") && number(corner, "y") < number(below, "y"));
    assert_eq!(
        [cell("⟨01|ρ|01⟩"), corner, cell("⟨11|ρ|11⟩")]
            .map(|cell| cell.attribute("fill").unwrap_or("")),
        ["#00224E", "#7D7C78", "#FEE838"]
    );
    let (right, up) = direction(parts(&figure, "⟨11|ρ|00⟩", "line")[0]);
    assert!(right == 0.0 && up > 0.0, "{right}, {up}");
    assert!(parts(&figure, "⟨01|ρ|01⟩", "line").is_empty());
}

#[test]
fn entropies_share_one_scale_and_crowded_cuts_share_a_bar() {
    let svg = entanglement(&[Some(1.0), Some(2.0), Some(0.5), None], Theme::Light);
    let figure = parse(&svg);
    let height = |cut| number(parts(&figure, cut, "rect")[0], "height");
    assert_near(height("Cut 2: 2.000 bits"), 2.0 * height("Cut 1"));
    assert_near(height("Cut 3"), height("Cut 1") / 2.0);
    assert_eq!(readouts(&figure).len(), 3);

    let mut many = vec![Some(0.0); 4999];
    many[2500] = Some(3.0);
    let svg = entanglement(&many, Theme::Page);
    let figure = parse(&svg);
    let bars = readouts(&figure);
    assert!(bars.len() < 400);
    assert_eq!(bars.iter().filter(|bar| bar.ends_with("at most 3.000 bits")).count(), 1);
    parse(&entanglement(&[], Theme::Page));
}

#[test]
fn long_keys_that_differ_in_the_middle_stay_apart() {
    let key = format!("{}101{}", "0".repeat(48), "0".repeat(949));
    assert_eq!(abbreviate(&key, 16), "0⁴⁸ 101 0⁹⁴⁹");
    assert_eq!(abbreviate(&format!("{}{}", "1".repeat(10), "0".repeat(10)), 16), "1¹⁰ 0¹⁰");
    assert_eq!(abbreviate(&"0".repeat(16), 16), "0".repeat(16));
    assert_eq!(abbreviate(&"01".repeat(50), 7), "010…101");
}
