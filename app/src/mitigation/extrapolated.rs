//! The results of both kinds of extrapolation.

use leptos::prelude::*;
use sim_core::plot::{
    Callout, Canvas, Level, LinePlot, LinePoint, LineSeries, Trace, elide, grouped, lines,
    significant,
};
use sim_core::tools::{DensityMitigation, ZneResult};

use crate::parts::{fixed, headline, table};

/// The fit is drawn through this many points for each unit of scale.
const FIT_STEPS: u32 = 12;

pub fn zne(result: &ZneResult, canvas: Memo<Canvas>) -> AnyView {
    let values =
        result.noise_factors.iter().zip(&result.noisy_expectations).zip(&result.noisy_stderrs);
    let noisy: Vec<LinePoint> =
        values.map(|((&scale, &y), &error)| (f64::from(scale), y, error).into()).collect();
    let fit = (0..=FIT_STEPS * noisy.len() as u32).map(|step| {
        let scale = f64::from(step) / f64::from(FIT_STEPS);
        let at = result.fit.at(scale);
        (scale, at.value, at.stderr)
    });
    let (fit_name, note) = match result.shots {
        None => ("fit", "The values are exact.".to_owned()),
        Some(shots) => (
            "fit, ± 1 standard error",
            format!(
                "{} trajectories a scale, seed {}. A standard error is from sampling alone.",
                grouped(shots),
                result.seed
            ),
        ),
    };
    let curve = Curve {
        quantity: format!("⟨{}⟩", elide(&result.pauli_sparse, 40)),
        p: result.noise_p,
        ideal: result.ideal_expectation,
        zero: (0.0, result.zne_extrapolated, result.zne_stderr).into(),
        fit: Some(LineSeries::new(fit_name, Trace::Line, fit)),
        noisy,
    };
    curve.draw(["With noise", "Extrapolated"], &note, canvas)
}

pub fn density(result: &DensityMitigation, canvas: Memo<Canvas>) -> AnyView {
    let values = result.noise_factors.iter().zip(&result.noisy_fidelities);
    let curve = Curve {
        quantity: "Fidelity".to_owned(),
        p: result.noise_p,
        ideal: 1.0,
        zero: (0.0, result.fidelity_corrected).into(),
        fit: None,
        noisy: values.map(|(&scale, &y)| (f64::from(scale), y).into()).collect(),
    };
    let note = "Each is the exact ⟨ψ|ρ|ψ⟩ with the ideal state ψ. At scale 0, ρ is the physical state nearest to the \
                extrapolated matrix.";
    curve.draw(["Fidelity before", "Fidelity after"], note, canvas)
}

/// A quantity against the scale of the noise.
struct Curve {
    quantity: String,
    /// The strength at scale 1.
    p: f64,
    ideal: f64,
    /// From scale 1.
    noisy: Vec<LinePoint>,
    zero: LinePoint,
    fit: Option<LineSeries>,
}

impl Curve {
    fn draw(self, [before, after]: [&'static str; 2], note: &str, canvas: Memo<Canvas>) -> AnyView {
        let Self { quantity, p, ideal, noisy, zero, fit } = self;
        let numbers = vec![
            ("before", before, estimate(noisy[0])),
            ("after", after, estimate(zero)),
            ("ideal", "Ideal", fixed(ideal)),
        ];
        let row = |point: LinePoint| {
            let scale =
                if point.x == 0.0 { "0, extrapolated".to_owned() } else { point.x.to_string() };
            view! {
                <tr>
                    <td class="text">{scale}</td><td>{significant(point.x * p, 6)}</td>
                    <td class="value">{estimate(point)}</td><td class="muted">{fixed(point.y - ideal)}</td>
                </tr>
            }
            .into_any()
        };
        let rows: Vec<_> = [zero].iter().chain(&noisy).copied().map(row).collect();
        let heads = ["Scale", "Strength", &quantity, "From ideal"].map(str::to_owned).to_vec();
        let plot = LinePlot {
            x_title: "Noise scale, λ".to_owned(),
            y_title: quantity,
            series: [LineSeries::new("with noise", Trace::Markers, noisy)]
                .into_iter()
                .chain(fit)
                .collect(),
            levels: vec![Level { label: "ideal".to_owned(), y: ideal }],
            callouts: vec![Callout { label: "extrapolated".to_owned(), at: zero }],
        };
        view! {
            {headline(numbers)}
            <div class="figure" inner_html=move || lines(&plot, canvas.get())></div>
            {table(None, (heads, 1), rows.into_iter(), ("scale", note))}
        }
        .into_any()
    }
}

/// A sampled value keeps two digits of its standard error.
fn estimate(LinePoint { y, error, .. }: LinePoint) -> String {
    if error < 1e-6 {
        return fixed(y);
    }
    let decimals = (1.0 - error.log10().floor()).max(0.0) as usize;
    format!("{y:.decimals$} ± {error:.decimals$}")
}
