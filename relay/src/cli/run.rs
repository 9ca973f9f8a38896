//! `ketlab run`: a circuit file to a histogram in the terminal.

use std::cmp::Reverse;

use clap::Args;
use serde_json::json;
use sim_core::circuit::limits::MAX_SOURCE_BYTES;
use sim_core::tools::{CircuitRun, RunCircuit};
use sim_core::{Recorded, Tool};

use super::terminal::{self, Complaint, print};
use crate::files;
use crate::lab::Lab;

const ROWS: usize = 32;
const BAR_WIDTH: u64 = 40;

#[derive(Args)]
pub struct Run {
    /// OpenQASM 2, OpenQASM 3 or cQASM 3.0; - reads standard input
    file: String,
    /// How many times to sample the circuit [default: 1000]
    #[arg(long, value_name = "N")]
    shots: Option<u64>,
    /// Fixes the shots [default: drawn, and shown]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// auto, dense, stabilizer or mps [default: auto]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// Caps the bond of mps, which may truncate the state [default: as large as needed]
    #[arg(long, value_name = "N")]
    max_bond: Option<u64>,
    /// `depolarizing`, `bitflip`, `phaseflip`, `amplitude_damping` or `combined` [default: ideal]
    #[arg(long, value_name = "NAME")]
    noise_model: Option<String>,
    /// The strength of the noise, from 0 to 1
    #[arg(long, value_name = "P", value_parser = finite, allow_negative_numbers = true)]
    noise_p: Option<f64>,
    /// `end` or `after_each_gate` [default: end]
    #[arg(long, value_name = "NAME")]
    noise_placement: Option<String>,
    /// The chance of a misread bit, or two chances: that 0 is read as 1, and 1 as 0
    #[arg(long, value_name = "P[,P]", value_parser = finite, value_delimiter = ',')]
    readout_error: Vec<f64>,
    /// A Pauli string or sum whose expectation to show, such as ZZI or "0.5 X0 X2 - Z1"; repeatable
    #[arg(long = "observable", value_name = "SUM", allow_hyphen_values = true)]
    observables: Vec<String>,
    /// f64 or f32 [default: f64]
    #[arg(long, value_name = "NAME")]
    precision: Option<String>,
    /// Also compute the exact probabilities
    #[arg(long, visible_alias = "exact-distribution")]
    exact: bool,
    /// How many states, amplitudes and exact probabilities the result lists [default: 25]
    #[arg(long, value_name = "N")]
    top_k: Option<u64>,
    /// Keep only this many of the most frequent outcomes
    #[arg(long, value_name = "N")]
    max_counts: Option<u64>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS")]
    max_seconds: Option<f64>,
    /// Save the circuit, histogram, Q-sphere and Bloch pictures as PNG files
    #[arg(long)]
    pictures: bool,
    /// Print the tool's whole result as JSON
    #[arg(long)]
    json: bool,
}

/// JSON would turn anything else into null, which means "absent".
fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or("not a finite number")
}

impl Run {
    pub fn execute(self, lab: &Lab) -> Result<(), Complaint> {
        let max_bytes = MAX_SOURCE_BYTES as u64;
        let piped =
            (self.file == "-").then(|| files::read_standard_input(max_bytes)).transpose()?;
        let path = files::follow_link(&self.file);
        let readout_error = match self.readout_error[..] {
            [] => json!(null),
            [both] => json!(both),
            _ => json!(self.readout_error),
        };
        let arguments = json!({
            "qasm": piped,
            "path": piped.is_none().then_some(&path),
            "shots": self.shots,
            "seed": self.seed,
            "backend": self.backend,
            "max_bond": self.max_bond,
            "noise_model": self.noise_model,
            "noise_p": self.noise_p,
            "noise_placement": self.noise_placement,
            "readout_error": readout_error,
            "observables": self.observables,
            "precision": self.precision,
            "exact_distribution": self.exact,
            "top_k": self.top_k,
            "max_counts": self.max_counts,
            "max_seconds": self.max_seconds,
            "include_visualizations": self.pictures,
        });
        let result = terminal::call(lab, RunCircuit::NAME, arguments).map_err(|failure| {
            let text = piped.or_else(|| Some(files::read(&path, max_bytes).ok()?.text));
            Complaint { failure: Box::new(failure), source: text.map(|text| (self.file, text)) }
        })?;
        if self.json {
            return Ok(terminal::print_json(&result)?);
        }
        let result: Recorded<CircuitRun> = terminal::typed(result)?;
        terminal::warn(&result.warnings);
        Ok(print(report(&result).join("\n"))?)
    }
}

fn report(Recorded { output: run, run_id, .. }: &Recorded<CircuitRun>) -> Vec<String> {
    let mut rows: Vec<_> = run.counts.iter().map(|(key, count)| (key, *count)).collect();
    if rows.len() > ROWS {
        rows.sort_by_key(|(_, count)| Reverse(*count));
        rows.truncate(ROWS);
    }
    let largest = rows.iter().map(|(_, count)| *count).max().unwrap_or(1);
    let (digits, width) = (largest.to_string().len(), BAR_WIDTH as usize);
    let percent = |count: u64| 100.0 * count as f64 / run.shots as f64;
    let row = |&(key, count): &(&String, u64)| {
        let bar = "█".repeat((count * BAR_WIDTH).div_ceil(largest) as usize);
        let exact = run.distribution.as_ref().and_then(|exact| exact.get(key));
        let exact = exact.map_or_else(String::new, |p| format!("  exact {:8.4}%", 100.0 * p));
        format!("{key}  {bar:width$}  {count:digits$}  {:5.1}%{exact}", percent(count))
    };
    let mut lines: Vec<_> = rows.iter().map(row).collect();
    if run.total_outcomes > rows.len() {
        let rest = run.shots - rows.iter().map(|(_, count)| count).sum::<u64>();
        lines.push(format!(
            "and {} other outcomes: {rest} shots, {:.1}%",
            run.total_outcomes - rows.len(),
            percent(rest)
        ));
    }
    lines.push(String::new());
    lines.extend(figures(run));
    let [backend, method] = [json!(run.backend), json!(run.method)]
        .map(|name| name.as_str().unwrap_or_default().replace('_', " "));
    lines.push(format!(
        "{}; qubits {}, shots {}, seed {}; {backend} ({method}); bit 0 is rightmost",
        run.language, run.n_qubits, run.shots, run.seed
    ));
    lines.push(format!("Recorded as {run_id}"));
    let pictures = &run.pictures;
    let paths = [
        &pictures.circuit_png_path,
        &pictures.histogram_png_path,
        &pictures.qsphere_png_path,
        &pictures.bloch_png_path,
    ];
    lines.extend(paths.into_iter().flatten().cloned());
    lines
}

/// The expectations, the fidelity and the truncation.
fn figures(run: &CircuitRun) -> Vec<String> {
    let estimate = |value: f64, stderr: f64| {
        if stderr > 0.0 { format!("{value:.6} ± {stderr:.6}") } else { format!("{value:.6}") }
    };
    let expectations = run.expectations.iter();
    let mut lines: Vec<_> = expectations
        .map(|one| format!("<{}> = {}", one.observable, estimate(one.value, one.stderr)))
        .collect();
    if let Some(fidelity) = run.fidelity_vs_ideal {
        let fidelity = estimate(fidelity, run.fidelity_stderr.unwrap_or(0.0));
        lines.push(format!("fidelity {fidelity} against the state without noise"));
    }
    if let Some(mps) = &run.mps {
        let (bond, kept) = (mps.mps_max_bond_used, mps.mps_fidelity_estimate);
        lines.push(format!("largest bond {bond}; truncation kept a fidelity of about {kept:.6}"));
    }
    lines
}
